"""The directed search beside two ways of testing a claim that people use, at equal CPU time.

Both peers get our evaluator, rounding estimate and certifier for nothing, and the same ranges of
sizes. So only the choice of instances differs. A find counts once it is certified.
"""

import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from hypothesis import HealthCheck, Phase, given, seed, settings, target
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from benchmarks.claims import CLAIMS
from theorycheck.backends.exact import certify
from theorycheck.backends.floats import Evaluation
from theorycheck.backends.layout import Arrays, Slot
from theorycheck.backends.margins import margin
from theorycheck.core.errors import TooMuchWork, Undefined
from theorycheck.core.kinds import Domain
from theorycheck.kernel.counterexamples import Status
from theorycheck.library import read
from theorycheck.search.refute import search
from theorycheck.search.sampling.mutations import confined
from theorycheck.search.sampling.rationals import exactly
from theorycheck.search.scheduler import Budget
from theorycheck.search.shapes import Ranges, Shape, distinct, entries
from theorycheck.search.space import Space
from theorycheck.syntax.claim import Claim

SECONDS = 2.0


class Over(BaseException):
    """A peer has found a counterexample, or has run out of time."""


class Judge:
    def __init__(self, claim: Claim) -> None:
        self.claim, self.space, self.found = claim, Space(claim, Ranges()), False
        self.shapes = self.space.shapes.draw(np.random.default_rng(0), 20_000, wide=0.15)
        self.deadline = time.process_time() + SECONDS

    def __call__(self, shape: Shape, n: int, draw: Callable[[Slot, tuple], np.ndarray]) -> float:
        """The best margin of a batch."""
        layout = self.space.layout
        sizes = self.space.sizes(shape)
        batch: Arrays = {
            name: np.full(n, 1.0 * shape[name])
            if slot.is_count
            else confined(draw(slot, (n, *slot.shape(sizes))), slot.domain, 1e-6)
            for name, slot in layout.slots.items()
        }
        if time.process_time() > self.deadline:
            raise Over
        with np.errstate(all="ignore"), suppress(Undefined, TooMuchWork):
            evaluation = Evaluation(layout.instance(batch, exact=False))
            found = margin(self.claim.conclusion, evaluation)
            usable = np.broadcast_to(found.defined, n)
            for condition in (margin(x, evaluation) for x in self.claim.assumptions):
                usable = usable & condition.holds & condition.defined
            score = np.where(usable, found.low, -2)
            for k in np.flatnonzero(usable & ~found.holds)[:1]:
                exact = {x: exactly(batch[x][k : k + 1], layout.slots[x].domain) for x in batch}
                if (
                    certify(self.claim, layout.instance(exact, True).single()).status
                    is Status.FAILS
                ):
                    self.found = True
                    raise Over
            return float(score.max())
        return -2


def dirichlet(claim: Claim) -> bool:
    """Rows from a flat Dirichlet, uniform rewards and gamma, and normal reals, in batches."""
    judge, rng = Judge(claim), np.random.default_rng(0)

    def draw(slot: Slot, size: tuple) -> np.ndarray:
        if slot.domain.stochastic:
            return rng.dirichlet(np.ones(size[-1]), size[:-1])
        samplers = {Domain.REAL: rng.standard_normal, Domain.POSITIVE: rng.standard_exponential}
        return samplers.get(slot.domain, rng.random)(size)

    with suppress(Over):
        while True:
            shape = judge.shapes[rng.integers(len(judge.shapes))]
            judge(shape, judge.space.batch_size(shape), draw)
    return judge.found


def targeted(claim: Claim) -> bool:
    """Hypothesis's arrays, with `target()` on the margin."""
    judge = Judge(claim)
    shapes = sorted(distinct(judge.shapes[:300]), key=entries)

    def test(data: st.DataObject) -> None:
        def draw(slot: Slot, size: tuple) -> np.ndarray:
            ends = {Domain.REAL: (-10, 10), Domain.POSITIVE: (0, 10)}.get(slot.domain, (0, 1))
            return data.draw(arrays(float, size, elements=st.floats(*ends)))

        target(judge(data.draw(st.sampled_from(shapes)), 1, draw))

    rules = settings(
        max_examples=200,  # so that the targeting phase, its second half, is reached in time
        database=None,
        deadline=None,
        phases=[Phase.generate, Phase.target],
        suppress_health_check=list(HealthCheck),
    )
    with suppress(Over):
        for n in range(10**6):
            seed(n)(rules(given(st.data())(test)))()
    return judge.found


def directed(claim: Claim) -> bool:
    began = time.process_time()

    def watch(*_: object) -> None:
        if time.process_time() > began + SECONDS:
            raise Over

    with suppress(Over):
        return search(claim, Budget(effort=100), watch, small=False).counterexample is not None
    return False


def main() -> None:
    for name in ("classic", "hard"):
        claims = [read(x.statement) for x in CLAIMS if x.set == name and not x.truth]
        ours = sum(map(directed, claims))
        print(f"{name}, {len(claims)} false claims, {SECONDS:g} CPU seconds each: ours {ours}")
        for peer in (dirichlet, targeted):
            found = sum(map(peer, claims))
            print(f"  {peer.__name__}: {found} (ours is {ours / max(found, 1):.1f}x)", flush=True)
