"""A claim as a real Hypothesis test, which steers towards instances that nearly fail.

An example is judged exactly, by the fast paths, and the kernel confirms a failure. For a random
claim it is tried on a few runs of a fixed seed, which only proposes it: the caller tests it on
fresh runs, within the claim's error level.
"""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import hypothesis
import numpy as np
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

from theorycheck.backends.exact import certify, is_counterexample
from theorycheck.backends.floats import Evaluation
from theorycheck.backends.layout import Arrays
from theorycheck.backends.margins import Scoring, margin
from theorycheck.core import arithmetic as ar
from theorycheck.core.arithmetic.work import SECOND, metered
from theorycheck.core.errors import TooMuchWork, Undecided, Undefined
from theorycheck.core.types import ACTIONS, STATES
from theorycheck.kernel.counterexamples import PRECISIONS, Status, refined
from theorycheck.mdp.instance import Instance
from theorycheck.search.sampling.rationals import exactly
from theorycheck.search.sampling.strategies import arrays
from theorycheck.search.shapes import Ranges, Shape, counts_in, entries
from theorycheck.search.space import Space
from theorycheck.search.statistics import sequential
from theorycheck.search.statistics.candidates import LENGTHS, Candidates, lengths_in
from theorycheck.search.statistics.exact import unusable
from theorycheck.search.statistics.experiment import Experiment, Question, Series
from theorycheck.syntax.claim import Claim

_WORK = 0.2 * SECOND  # for one example
_ENTRIES = 300  # of P; the directed search takes the larger shapes
_SHAPES = 200  # drawn, so that the commoner ones are repeated
_BY_ENTRY = 4  # one example in so many has its arrays drawn entry by entry
_BATCH = 8  # the least for which the samplers include each of their families
_LENGTH = 10_000  # of a draw, unless an assumption names a longer one
_RUNS_WORK, _RUNS = 0.02 * SECOND, 200  # for one example of a random claim
_PROPOSAL_LEVEL = 1e-3


class Falsified(AssertionError):
    """A certified counterexample, or an instance on which so many runs go against the claim."""

    def __init__(self, instance: Instance, runs: int = 0) -> None:
        super().__init__("the claim fails on this instance")
        self.instance, self.runs = instance, runs


class _Examples:
    """The examples of a claim that has no draws."""

    def __init__(self, claim: Claim) -> None:
        self.claim, self.space = claim, Space(claim, Ranges())
        self.shapes = self.space.shapes

    def count(self, name: str, shape: Shape) -> st.SearchStrategy[int]:
        return st.just(shape[name])

    def drafts(self) -> st.SearchStrategy[Arrays | None]:
        """Exact batches of one instance, or None if the assumptions allow no small shape."""

        @st.composite
        def draft(draw: st.DrawFn, shape: Shape) -> Arrays:
            sizes = self.space.sizes(shape, 1 + max(counts_in(shape).values(), default=3))
            seed = draw(st.integers(0, 2**32))
            sampled = self._sampled(shape, seed) if seed % _BY_ENTRY else {}
            found = {}
            for name, slot in self.space.plan.slots.items():
                if slot.is_count:
                    found[name] = ar.exact([draw(self.count(name, shape))])
                elif sampled and slot.axes:
                    found[name] = sampled[name]
                else:
                    found[name] = np.asarray(draw(arrays(slot, slot.shape(sizes))), object)[None]
            return found

        with np.errstate(all="ignore"):
            drawn = self.shapes.draw(np.random.default_rng(0), 10 * _SHAPES, wide=0)
        shapes = [shape for shape in drawn if entries(shape) <= _ENTRIES][:_SHAPES]
        # Hypothesis favours the first shape, and many claims are trivial with one state or action.
        shapes.sort(key=lambda x: (min(x[STATES], x[ACTIONS]) < 2, entries(x), *x.values()))
        return st.sampled_from(shapes).flatmap(draft) if shapes else st.none()

    def _sampled(self, shape: Shape, seed: int) -> Arrays:
        """Arrays from the search's own samplers, which are seldom 0 and know locks and chains."""
        rng = np.random.default_rng(seed)
        with np.errstate(all="ignore"):
            batch, k = self.space.sample(rng, shape, {}, _BATCH).arrays, rng.integers(_BATCH)
        slots = self.space.plan.slots
        return {name: exactly(batch[name][k : k + 1], slots[name].domain) for name in slots}

    def instance(self, draft: Arrays) -> Instance:
        with metered(_WORK):
            built = refined(lambda: self.space.plan.complete(draft).arrays, PRECISIONS[:1])
        return self.space.layout.instance(built, exact=True).single()

    def nearness(self, instance: Instance) -> float | None:
        """How near the claim is to failing, or None if the instance is unusable."""
        status = certify(self.claim, instance, PRECISIONS[:1], _WORK, confirm=False).status
        if status is Status.FAILS and not is_counterexample(self.claim, instance):
            return None
        if status is Status.UNUSABLE:
            return None
        hypothesis.event(f"instance: {status.value}")
        if status is Status.FAILS:
            raise Falsified(instance)
        floats = Evaluation(instance.to_floats().batched())
        return float(margin(self.claim.conclusion, floats, Scoring(shun_ties=True)).low[0])


class _RandomExamples(_Examples):
    def __init__(self, claim: Claim) -> None:
        super().__init__(claim)
        self._candidates = Candidates(claim, Ranges(), np.random.default_rng(0))
        self._question, self.shapes = Question(claim), self._candidates.shapes

    def count(self, name: str, shape: Shape) -> st.SearchStrategy[int]:
        sets_an_axis = name in self.space.layout.lengths.values()
        if sets_an_axis or name not in [x.name for x in lengths_in(self.claim)]:
            return super().count(name, shape)
        named = self._candidates.named_lengths
        return st.sampled_from(sorted({*named, *(n for n in LENGTHS if n <= _LENGTH)}))

    def nearness(self, instance: Instance) -> float | None:
        with metered(_WORK):
            if unusable(self.claim, instance):
                return None
        experiment = Experiment(self._question, instance.to_floats().batched())
        if experiment.cost > _WORK or not experiment.fits:
            return None
        runs = int(np.clip(_RUNS_WORK / experiment.cost, 1, _RUNS))
        found = sequential.look(Series(experiment, [0]), instance, runs, _PROPOSAL_LEVEL, _WORK)
        samples = found.samples or {}
        if not all(x.defined.any() for x in samples.values()):
            return None
        hypothesis.event(f"instance: {'fails' if found.fails else 'not rejected'}")
        if found.fails:
            raise Falsified(instance, runs)
        return experiment.score(samples)


def as_test(
    read: Callable[[], Claim],
    identity: Callable[..., Any],
    key: str,
    seed: int | None,
    shrinks: bool,
) -> Callable[..., None]:
    """A test that raises `Falsified`, or Hypothesis's `Unsatisfiable` if no example is usable.

    The claim is read when the test runs, and not when it is collected.
    The example database files examples under the source of `identity`, and under the key.
    """

    @cache
    def examples() -> _Examples:
        claim = read()
        return _RandomExamples(claim) if claim.draws else _Examples(claim)

    def test(draft: Arrays | None) -> None:
        nearness = None
        with suppress(TooMuchWork, Undefined, Undecided), np.errstate(all="ignore"):
            if draft is not None:
                nearness = examples().nearness(examples().instance(draft))
        if nearness is None:
            hypothesis.event("instance: unusable")
            hypothesis.reject()
        if np.isfinite(nearness):
            hypothesis.target(nearness, label="nearness to failing")

    # Tests from one factory would share a database key, and erase each other's counterexamples.
    signature = inspect.signature(test)
    test.__dict__.update(__signature__=signature, __wrapped__=identity)
    test.__name__ = test.__qualname__ = key
    left_out = {Phase.explain} if shrinks else {Phase.explain, Phase.shrink}
    configured = settings(
        deadline=None,
        suppress_health_check=list(HealthCheck),
        report_multiple_bugs=False,
        phases=[phase for phase in settings().phases if phase not in left_out],
    )
    result = configured(hypothesis.given(draft=st.deferred(lambda: examples().drafts()))(test))
    return result if seed is None else hypothesis.seed(seed)(result)
