"""Try a claim at scales that floats cannot hold, in exact and interval arithmetic.

A trial takes a small exact instance, pushes it by a few scalings, redoes the constructions that
meet the assumptions, and certifies it. A scaling that proves costly is tried only at lower scales.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from math import inf

import numpy as np
from flint import fmpq
from numpy.random import Generator

from theorycheck.backends.exact import certify, is_counterexample
from theorycheck.backends.layout import Arrays
from theorycheck.core.arithmetic import unchanged
from theorycheck.core.arithmetic.work import SECOND, metered, price, spend
from theorycheck.core.errors import TooMuchWork, TooShort, Undecided, Undefined
from theorycheck.core.kinds import Domain
from theorycheck.core.terms import Call, Term
from theorycheck.core.types import ACTIONS, POSITIONS, STATES
from theorycheck.kernel.counterexamples import Status, refined
from theorycheck.mdp.instance import Instance
from theorycheck.search.constraints import Plan
from theorycheck.search.coverage import Coverage
from theorycheck.search.draft import Draft
from theorycheck.search.evolution import INFEASIBLE, assess
from theorycheck.search.objectives import TIED
from theorycheck.search.restart import Restart
from theorycheck.search.sampling import scalings
from theorycheck.search.sampling.samplers import log_uniform
from theorycheck.search.sampling.scalings import Scaling
from theorycheck.search.shapes import MAX_ENTRIES, cost
from theorycheck.search.simplify import Simplifier
from theorycheck.search.space import Genes, Space

SHARE = 0.08  # of a restart's work, that the pass after it gets
_SHARE_WITHOUT_SLOPE = 0.4  # for switches of policy, if floats gave no ratio to follow

# 10**18 is the last power of ten that can be an exponent. JSON reads integers of 4,300 digits.
_MOST_DIGITS = 4000
FAR_SCALES = (10**18, 10**400, 10**_MOST_DIGITS)
_LEAST_SCALE = 200  # of a random trial: the float search covers what is below
_NEAR_DIGITS = 20  # the most that a random scale has, unless it is drawn as a far one
_FAR_SCALE_CHANCE = 0.3
_NAMED_SCALE_CHANCE = 0.3  # that a scale is near one of the claim's constants
_SHARED_SCALE_CHANCE = 0.5  # that all the scalings of a trial get one scale
_ANCHOR_DRAWS = 3  # of which the one that anchors most slots is kept
_SIZES = (50, 200, 1000, 5000, 25_000, 100_000)
_PRECISIONS = (128, 512, 2048)  # bits

_SIZES_SHARE = 0.4  # of the pass's work, for longer axes
_TRIAL_SHARE = 0.08  # of the pass's work, for one trial that lengthens no axis
_LEAST_TRIAL_WORK = 0.004 * SECOND  # that one trial is allowed, however little the pass has
_TRIALS_PER_SCALING = 60  # after which a cheap claim leaves the rest of its work unspent
_ALONE_PER_RANDOM = 2  # trials of one scaling at a far scale, for each random trial
_TRIAL_WORK, _SLOT_WORK = 100_000.0, 30_000.0  # of a trial, beside that of its evaluation
_SHRINKING_WORK = 0.6 * SECOND  # for each stage
_BASES = 4  # from the restart's best, and as many again at random
_BASE_SHARE = 0.01  # of the restart's work, for making one of them exact
_BASE_COST = 100  # of a shape that is cheap to push: 3 states, 3 actions and a count of 7, say
_SMALL_SIZES = (2, 2, 1, 3)

_UNJUDGED = (TooMuchWork, TooShort, Undecided, Undefined)


@dataclass(frozen=True)
class Trial:
    """A base instance, and the scale at which each scaling is applied to it.

    For a slot with an anchor, the scalings act on its difference from that term. So a vector that
    is near V* stays near it as gamma nears 1.
    """

    base: Arrays
    scales: dict[Scaling, int]
    anchors: dict[str, Term] = field(default_factory=dict)

    def instance(self, space: Space) -> Instance:
        return self._built(space)[0]

    def _built(self, space: Space) -> tuple[Instance, set[str]]:
        """The instance, and the slots that had to be moved to meet the assumptions."""
        arrays, moved = refined(partial(self._arrays, space.plan), _PRECISIONS)
        return space.layout.instance(arrays, exact=True).single(), moved

    def _arrays(self, plan: Plan) -> tuple[Arrays, set[str]]:
        before = Draft(plan.layout, self.base, exact=True)
        arrays = self.base | {name: self.base[name] - before[x] for name, x in self.anchors.items()}
        for scaling, n in self.scales.items():
            arrays = scaling.apply(arrays, n)
        draft, moved = Draft(plan.layout, arrays, exact=True), set()
        for name in plan.order:
            if name in self.anchors:
                draft.set(name, draft[self.anchors[name]] + arrays[name])
            pushed = draft.arrays[name]
            plan.finish(draft, name)
            if draft.arrays[name] is not pushed and not unchanged(pushed, draft.arrays[name]).all():
                moved.add(name)
        return draft.arrays, moved

    def judged(self, space: Space) -> tuple[Status, dict[str, int]]:
        """The status, and the scales that the instance kept, by their `Scaling.reach`.

        Raises `TooMuchWork` if a meter around it runs out.
        """
        long_arithmetic = len(space.claim.terms) * price(map(fmpq, self.scales.values()))
        spend(_TRIAL_WORK + _SLOT_WORK * len(self.base) + long_arithmetic)
        try:
            with np.errstate(all="ignore"):
                instance, moved = self._built(space)
                status = certify(
                    space.claim, instance, _PRECISIONS, hasty=True, confirm=False
                ).status
        except (TooShort, Undecided, Undefined):
            return Status.UNUSABLE, {}
        kept = {}
        for scaling, n in reversed(self.scales.items()):
            if moved.isdisjoint(scaling.slots):
                kept[scaling.reach] = n
            moved.update(scaling.slots)
        return status, kept

    def fails(self, space: Space) -> bool:
        return self.judged(space)[0] is Status.FAILS


class ExtremePass:
    """One pass over a claim. What it covered is added to the coverage."""

    def __init__(self, space: Space, rng: Generator, coverage: Coverage) -> None:
        self.space, self.rng, self.coverage = space, rng, coverage
        self._too_costly: dict[Scaling, int] = {}  # the least scale at which each was

    def counterexample(
        self, bases: Iterable[Instance], work: float, small: bool = True
    ) -> Instance | None:
        """The bases come most promising first. With `small=False` nothing is shrunk."""
        layout = self.space.layout
        if not (arrays := [layout.arrays(x.batched()) for x in bases]):
            return None
        trial = self._push_numbers(arrays, work * (1 - _SIZES_SHARE))
        trial = trial or self._push_sizes(arrays, work * _SIZES_SHARE)
        return self._confirmed(trial, small) if trial else None

    def near_switch(self, bases: Iterable[Instance], work: float, small: bool) -> Instance | None:
        """A counterexample beside a switch of the optimal policy, if the claim picks actions."""
        space, claim = self.space, self.space.claim
        picks = any(isinstance(x, Call) and x.word.name == "greedy" for x in claim.terms)
        if not picks or space.layout.fixed or claim.setting == "average":
            return None
        way = scalings.towards_switch(space.layout, claim.term("Vstar - Qstar"))
        trials = (Trial(space.layout.arrays(x.batched()), {way: FAR_SCALES[1]}) for x in bases)
        failing = None
        with suppress(TooMuchWork), metered(work):
            failing = next((x for x in trials if self._fails(x, work)), None)
        return self._confirmed(failing, small) if failing else None

    def _confirmed(self, trial: Trial, small: bool) -> Instance | None:
        instance = (shrunk(self.space, trial) if small else trial).instance(self.space)
        if is_counterexample(self.space.claim, instance):
            return instance
        self.coverage.unsettled += 1
        return None

    def _fails(self, trial: Trial, work: float) -> bool:
        """Raises `TooMuchWork` if the trial takes more than the work."""
        with metered(work):
            status, scales = trial.judged(self.space)
        if status is not Status.UNUSABLE and scales:
            self.coverage.count_extreme(scales)
        return status is Status.FAILS

    def _push_numbers(self, bases: Sequence[Arrays], work: float) -> Trial | None:
        with metered() as meter:
            for trial in self._trials(bases):
                if meter.spent > work:
                    break
                if any(n >= self._too_costly.get(x, inf) for x, n in trial.scales.items()):
                    continue
                try:
                    if self._fails(trial, max(work * _TRIAL_SHARE, _LEAST_TRIAL_WORK)):
                        return trial
                except TooMuchWork:
                    if len(trial.scales) == 1:
                        self._too_costly |= trial.scales
        return None

    def _trials(self, bases: Sequence[Arrays]) -> Iterator[Trial]:
        """Each scaling alone at the far scales, in turn with a few at once at random scales."""
        ways = scalings.of_numbers(self.space.slots_read())
        alone = self._alone(ways, bases)
        yield from islice(alone, len(ways))
        for _ in range((_TRIALS_PER_SCALING - 1) * len(ways)):
            yield from islice(alone, _ALONE_PER_RANDOM)
            yield self._random_trial(ways, bases)

    def _alone(self, ways: Sequence[Scaling], bases: Sequence[Arrays]) -> Iterator[Trial]:
        """The first base at each far scale, then the others at the middle one, with anchors."""
        middle = FAR_SCALES[1]
        rounds = [(bases[0], n) for n in FAR_SCALES] + [(base, middle) for base in bases[1:]]
        for base, n in rounds:
            for way in ways:
                yield Trial(base, {way: n}, self._most_anchors() if n == middle else {})

    def _random_trial(self, ways: Sequence[Scaling], bases: Sequence[Arrays]) -> Trial:
        rng = self.rng
        chosen = rng.permutation(len(ways))[: rng.geometric(0.5)]
        shared = self._random_scale() if rng.random() < _SHARED_SCALE_CHANCE else None
        scales = {ways[j]: shared or self._random_scale() for j in chosen}
        return Trial(bases[int(rng.integers(len(bases)))], scales, self._anchors())

    def _most_anchors(self) -> dict[str, Term]:
        return max((self._anchors() for _ in range(_ANCHOR_DRAWS)), key=len)

    def _anchors(self) -> dict[str, Term]:
        plan = self.space.plan
        return {
            name: x
            for name, x in self.space.choose_anchors(self.rng).items()
            if isinstance(x, Term)
            and plan.slots[name].domain is Domain.REAL
            and POSITIONS not in plan.slots[name].axes
            and name not in plan.layout.reads(x)
        }

    def _random_scale(self) -> int:
        """Near a large or tiny constant of the claim, or else of a log-uniform number of digits."""
        rng = self.rng
        named = [n for x in self.space.constants if (n := max(abs(x), 1 / abs(x))) > _LEAST_SCALE]
        if named and rng.random() < _NAMED_SCALE_CHANCE:
            return round(named[rng.integers(len(named))]) * int(rng.choice([1, 2, 10]))
        most = _MOST_DIGITS if rng.random() < _FAR_SCALE_CHANCE else _NEAR_DIGITS
        return int(rng.choice([1, 2, 5])) * 10 ** int(log_uniform(rng, 3, most, 1)[0])

    def _push_sizes(self, bases: Sequence[Arrays], work: float) -> Trial | None:
        """Lengthen each axis that the claim reads, for as long as its share of the work lasts."""
        space, axes = self.space, self.space.axes_read()
        for axis in axes:
            way = scalings.of_axis(space.layout, space.plan.slots, axis, spread=True)
            sizes = [n for n in _SIZES if axis != STATES or n * n <= MAX_ENTRIES]
            share = work / len(axes)
            with suppress(TooMuchWork), metered(share):
                for base in bases[:_BASES]:
                    for trial in (Trial(base, {way: n}) for n in sizes):
                        if self._fails(trial, share):
                            return trial
        return None


def after(restart: Restart, work: float, small: bool = True) -> Instance | None:
    """A counterexample at an extreme scale, from the best instances of a failed restart."""
    extremes = ExtremePass(restart.space, restart.rng, restart.coverage)
    found = extremes.counterexample(bases_from(restart, work), work * SHARE, small)
    share = SHARE if restart.coverage.nearest else _SHARE_WITHOUT_SLOPE
    return found or extremes.near_switch(_with_choices(restart, work), work * share, small)


def _with_choices(restart: Restart, work: float, most_cost: float = inf) -> Iterator[Instance]:
    """Random instances, in the smallest usable shapes that have several states and actions."""
    space, rng = restart.space, restart.rng
    kept = (x for archive in restart.archive.values() for x in archive.values())
    usable = (x.genes.shape for x in kept if x.best > INFEASIBLE and x.genes.cost <= most_cost)
    shapes = sorted((x for x in usable if min(x[STATES], x[ACTIONS]) > 1), key=cost)
    for shape in shapes[: 2 * _BASES] * _BASES:
        genes = space.sample(rng, shape, {}, _TRIALS_PER_SCALING)
        with suppress(Undefined), np.errstate(all="ignore"):
            generation = assess(space, restart.objectives[0], genes)
            for k in rng.permutation(np.flatnonzero(generation.usable))[:_BASES]:
                yield from _exact(space, generation.genes[np.array([k])], work)


def _exact(space: Space, genes: Genes, work: float) -> list[Instance]:
    """The first of the genes as an exact instance, unless that fails or takes too much work."""
    with suppress(*_UNJUDGED), np.errstate(all="ignore"), metered(work * _BASE_SHARE):
        arrays = space.express(genes[np.arange(1)]).arrays
        return [refined(partial(space.exact, arrays, 0))]
    return []


def bases_from(restart: Restart, work: float) -> list[Instance]:
    """The restart's best small instances, and some random ones, which may break the assumptions.

    Of the best, the smallest come first, since a trial on them is cheapest. Where floats gave no
    slope the best are arbitrary, often of one state and action, so instances with choices lead.
    """
    space, rng = restart.space, restart.rng
    ranked = [restart.ranked(objective) for objective in restart.archive]
    small = [[x for x in ranking if x.genes.cost <= _BASE_COST] for ranking in ranked]
    best = [x for tier in zip(*small, strict=False) for x in tier][:_BASES]
    if best:
        best.sort(key=lambda x: (x.best <= TIED, x.genes.cost))
    else:
        best = sorted(chain(*ranked), key=lambda x: x.genes.cost)[:1]
    has_slope = any(x.best > TIED for x in best)
    leading = [] if has_slope else list(islice(_with_choices(restart, work, _BASE_COST), _BASES))
    shapes = [dict.fromkeys(space.shapes.low, n) | space.shapes.fixed for n in _SMALL_SIZES]
    chosen = [x.genes for x in best] + [space.sample(rng, shape, {}, 1) for shape in shapes]
    return leading + [x for genes in chosen for x in _exact(space, genes, work)]


class _Unscreened(Simplifier):
    """A simplifier for the base of a trial, of which floats can tell nothing."""

    def screened(self, floats: Arrays) -> list[int]:
        return list(range(len(next(iter(floats.values())))))


def shrunk(space: Space, trial: Trial) -> Trial:
    """A trial that still fails, with lower scales and a simpler base."""

    def fails(candidate: Trial) -> bool:
        """Keeps the candidate if it fails."""
        nonlocal trial
        with suppress(TooMuchWork), metered(_SHRINKING_WORK / 2):
            if candidate.fails(space):
                trial = candidate
        return trial is candidate

    def fails_from(base: Instance) -> bool:
        return fails(replace(trial, base=space.layout.arrays(base.batched())))

    def lower_scales() -> None:
        for way in list(trial.scales):
            if fails(replace(trial, scales={x: n for x, n in trial.scales.items() if x != way})):
                continue
            low, high = 0, _rank(trial.scales[way]) + 1
            while low < high and meter.spent < _SHRINKING_WORK:
                middle = (low + high) // 2
                if fails(replace(trial, scales=trial.scales | {way: _round_number(middle)})):
                    high = middle
                else:
                    low = middle + 1

    def simplify_base() -> None:
        base = _Unscreened(space, space.layout.instance(trial.base, True).single(), fails_from)
        with suppress(TooMuchWork), metered(_SHRINKING_WORK):
            base.drop_parts()
            base.shorten_numbers()

    with np.errstate(all="ignore"):
        for stage in (lower_scales, simplify_base, lower_scales):
            with metered() as meter:
                stage()
    return trial


def _round_number(rank: int) -> int:
    """The numbers 1, 2, ..., 9, 10, 20, ..., 90, 100, 200, ..., counted from 0."""
    zeros, digit = divmod(rank, 9)
    return (digit + 1) * 10**zeros


def _rank(n: int) -> int:
    """The rank of the largest round number that is at most n."""
    digits = str(n)
    return 9 * (len(digits) - 1) + int(digits[0]) - 1
