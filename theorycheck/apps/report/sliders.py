"""A theorem's lines on one instance, at each position of some sliders.

All of it is computed beforehand, in floating point: it illustrates, and certifies nothing.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np

from theorycheck.backends.floats import Evaluation
from theorycheck.backends.margins import margin
from theorycheck.backends.values import Value
from theorycheck.core.arithmetic import Array, as_float
from theorycheck.core.arithmetic.work import SECOND, metered
from theorycheck.core.errors import InputError, TooMuchWork, TooShort, Undefined
from theorycheck.core.kinds import Domain
from theorycheck.core.terms import (
    SOURCE,
    Compare,
    Part,
    Term,
    Variable,
    conjunction,
    conjuncts,
    walk,
)
from theorycheck.core.types import STEPS, letters
from theorycheck.mdp import MDP
from theorycheck.mdp.instance import Instance
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.latex import name

_GAMMAS = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_HORIZONS = (1, 2, 3, 4, 6, 10)
_PATHS = (1, 2, 3, 4)  # the stops of a count, in a claim that sums over trajectories
_RUNS = (10, 100, 1000, 10_000)  # and in one that runs a learner
_SIZES = (0.01, 0.03, 0.1, 0.3, 1, 3, 10)
_STOPS: dict[Domain, tuple[float, ...]] = {
    Domain.NATURAL: (0, 1, 2, 3, 5, 8, 13, 20),
    Domain.COUNT: (1, 2, 3, 5, 8, 13, 20),
    Domain.POSITIVE: _SIZES,
    Domain.NONNEGATIVE: (0, *_SIZES),
    Domain.INSIDE: (0.01, 0.1, 0.5, 0.9),
    Domain.REAL: (-10, -3, -1, -0.3, 0, 0.3, 1, 3, 10),
}
_MOST_POSITIONS = 8000  # of all the sliders together; a further variable gets none
_WORK, _POSITION_WORK = 10 * SECOND, SECOND  # in all, and at one position
_MOST_RUNS, _RUNS_WORK = 200, 0.03 * SECOND  # for one estimate
_DIGITS = 4
_LARGEST_IN_FULL = 1e7  # a larger number is written with an exponent
_NO_VALUE = (Undefined, TooMuchWork, TooShort, InputError)


@dataclass(frozen=True)
class Slider:
    name: str
    stops: tuple[float, ...]
    start: int  # among the stops
    is_batched: bool  # or else each stop is evaluated apart, since it may change a shape

    @property
    def latex(self) -> str:
        return name(self.name)

    @property
    def labels(self) -> list[str]:
        return [f"{x:,.10g}" if x >= 1 or len(f"{x}") < 10 else shown(x) for x in self.stops]


class Reading(NamedTuple):
    """A condition at one position. The bars are in hundredths of a common axis."""

    status: str  # "holds", "fails", "seems to fail" or "no value"
    left: str = ""
    right: str = ""
    slack: str = ""
    place: str = ""
    bars: tuple[int, int, int] = (0, 0, 0)  # where 0, the left side and the right side lie


@dataclass(frozen=True)
class Gauge:
    """A condition, at each position of the sliders that it depends on. The last varies fastest."""

    condition: Term
    sliders: tuple[int, ...]
    readings: list[Reading]


@dataclass(frozen=True)
class Panel:
    instance: Instance
    sliders: list[Slider]
    assumptions: Gauge | None
    lines: list[list[Gauge]]  # the steps, and then the conclusion

    def reading(self, gauge: Gauge, moved: int | None = None, stop: int = 0) -> Reading:
        """With the sliders at their start, but for one that is moved to a stop."""
        position = 0
        for k in gauge.sliders:
            slider = self.sliders[k]
            position = position * len(slider.stops) + (stop if k == moved else slider.start)
        return gauge.readings[position]


def shown(x: float) -> str:
    is_whole = 10**_DIGITS <= abs(x) < _LARGEST_IN_FULL
    written = f"{x:,.0f}" if is_whole else f"{x + 0.0:.{_DIGITS}g}"
    return written.replace("-", "−").replace("inf", "∞")


def _is_simulated(claim: Claim) -> bool:
    return any(x is not SOURCE for x in claim.draws)


def _slider(title: str, stops: Sequence[float], own: float, keep: bool, is_batched: bool) -> Slider:
    """It starts at the instance's value, unless that is out of range and need not be kept."""
    start = own if keep or min(stops) <= own <= max(stops) else stops[len(stops) // 2]
    every = sorted({*stops, start})
    return Slider(title, tuple(every), every.index(start), is_batched)


def _sliders(claim: Claim, instance: Instance, keep: bool) -> Iterator[Slider]:
    is_simulated, m = _is_simulated(claim), instance.mdp
    if m.setting == "discounted":
        yield _slider("gamma", _GAMMAS, as_float(m.gamma[()]), True, not is_simulated)
    for x in claim.variables:
        if x.type.sort == "number" and not (x.type.axes or x.kind.element):
            is_whole, stops = x.kind.domain.whole, _STOPS[x.kind.domain]
            if is_whole and claim.draws:
                stops = _RUNS if is_simulated else _PATHS
            own = as_float(np.asarray(instance.values[x.name], object)[()])
            yield _slider(x.name, stops, own, keep, not (is_whole or is_simulated))
    if m.setting == "episodic" and not is_simulated:
        yield _slider("H", _HORIZONS, m.H, True, False)


def _with_horizon(claim: Claim, instance: Instance, H: int) -> Instance:
    """The steps of the MDP and of the variables repeat, or are cut short."""
    steps = np.arange(H) % instance.mdp.H

    def model(m: MDP) -> MDP:
        return m.replace(P=np.take(m.P, steps, -4), r=np.take(m.r, steps, -3))

    def value(x: Variable) -> Any:
        own, axes = instance.values[x.name], (x.type.item or x.type).axes
        if isinstance(own, MDP):
            return model(own)
        return np.take(own, steps, axes.index(STEPS) - len(axes)) if STEPS in axes else own

    return replace(
        instance, mdp=model(instance.mdp), values={x.name: value(x) for x in claim.variables}
    )


def _batch(claim: Claim, start: Instance, positions: list[dict[str, float]]) -> Instance:
    """The instance at each position. A sequence repeats as often as a count may need."""
    instance = _with_horizon(claim, start, int(positions[0]["H"])) if "H" in positions[0] else start
    values, longest = dict(instance.values), int(max(_STOPS[Domain.COUNT])) + 2
    for x in (x for x in claim.variables if x.kind.item and not _is_simulated(claim)):
        if isinstance(own := values[x.name], np.ndarray) and 0 < len(own) < longest:
            values[x.name] = own[np.arange(longest) % len(own)]
    batch = (
        replace(instance, values=values).batched().map(lambda x: np.repeat(x, len(positions), 0))
    )
    moved = {key: np.array([x[key] for x in positions], float) for key in positions[0]}

    def discounted(x: Any) -> Any:
        return x.replace(gamma=moved["gamma"]) if isinstance(x, MDP) and "gamma" in moved else x

    values = {key: moved.get(key, discounted(x)) for key, x in batch.values.items()}
    return replace(batch, mdp=discounted(batch.mdp), values=values)


def _estimates(claim: Claim, batch: Instance, seed: int) -> dict[Term, Value]:
    """Each probability and mean of a claim about runs, from a few of them."""
    from theorycheck.search.statistics.experiment import Experiment, Question, Series

    experiment = Experiment(Question(claim), batch)
    if experiment.cost > _POSITION_WORK:
        raise TooMuchWork("one run takes too much work")
    runs = int(np.clip(_RUNS_WORK / experiment.cost, 1, min(_MOST_RUNS, experiment.most_runs)))
    return {
        x: Value(found.estimate()) for x, found in Series(experiment, [seed]).extend(runs).items()
    }


def _compared(comparison: Compare, left: Array, right: Array, noise: Array, status: str) -> Reading:
    """At the entry that is nearest to failing; of an equation that holds, at its largest."""
    gaps = np.nan_to_num(right - left if "<" in comparison.op else left - right, posinf=np.inf)
    gaps = -abs(gaps) if comparison.op == "==" else gaps
    gaps = np.where(abs(gaps) <= noise, 0, gaps)
    nearest = np.where(gaps == gaps.min(), abs(left) + abs(right), -1)
    at = np.unravel_index(nearest.argmax(), gaps.shape)
    x, y = (0.0 if abs(side[at]) <= noise[at] else float(side[at]) for side in (left, right))
    place = ", ".join(
        f"{i} = {k}" for i, k in zip(letters(comparison.left.type.axes), at, strict=True)
    )
    ends = np.nan_to_num(np.array([0, x, y])) / 4  # so that the span of infinities is finite
    zero, low, high = (
        (100 * ((ends - ends.min()) / (np.ptp(ends) or 1))).round().astype(int).tolist()
    )
    return Reading(status, shown(x), shown(y), shown(gaps[at]), place, (zero, low, high))


def _readings(condition: Term, evaluation: Evaluation, is_estimate: bool) -> Iterator[Reading]:
    """For each instance of a batch."""
    found, n = margin(condition, evaluation), evaluation.batch.length
    verdicts = np.where(found.holds, "holds", "seems to fail" if is_estimate else "fails")
    statuses = np.broadcast_to(np.where(found.defined, verdicts, "no value"), n).tolist()
    if not isinstance(condition, Compare):
        yield from map(Reading, statuses)
        return
    left, right = (evaluation.aligned(x) for x in condition.children)
    shape = (n, *evaluation.shape(condition.left.type.axes))
    noise = np.nan_to_num(left.noise + right.noise, posinf=0)
    arrays = (np.broadcast_to(x, shape) for x in (left.data, right.data, noise))
    for status, *parts in zip(statuses, *arrays, strict=True):
        x, y, error = map(np.asarray, parts)
        yield (
            Reading(status) if status == "no value" else _compared(condition, x, y, error, status)
        )


class _Evaluator:
    """Evaluates conditions at positions. Those that differ only in real numbers are a batch."""

    def __init__(self, claim: Claim, instance: Instance, sliders: list[Slider], seed: int) -> None:
        self._claim, self._start, self._seed = claim, instance.to_floats(), seed
        self._sliders = sliders
        self._evaluation = cache(self._new_evaluation)

    def _new_evaluation(
        self, positions: tuple[tuple[int, ...], ...], runs_of: Term | None
    ) -> Evaluation:
        values = [
            {x.name: x.stops[k] for x, k in zip(self._sliders, at, strict=True)} for at in positions
        ]
        batch = _batch(self._claim, self._start, values)
        known = _estimates(self._claim.revised(runs_of), batch, self._seed) if runs_of else None
        return Evaluation(batch, known)

    def _moves(self, slider: Slider, condition: Term) -> bool:
        terms = [*walk(condition)]
        if slider.name == "gamma":
            words = (getattr(x, "word", None) for x in terms)
            reads_mdp = any(x and x.reads_mdp and x.fast for x in words)
            return reads_mdp or any(isinstance(x, Part) and x.name == "gamma" for x in terms)
        return slider.name == "H" or any(
            isinstance(x, Variable) and x.name == slider.name for x in terms
        )

    def gauge(self, condition: Term) -> Gauge:
        moving = [k for k, x in enumerate(self._sliders) if self._moves(x, condition)]
        stops = (
            range(len(x.stops)) if k in moving else [x.start] for k, x in enumerate(self._sliders)
        )
        readings = dict.fromkeys(product(*stops), Reading("no value"))
        batches: dict[tuple[int, ...], list[tuple[int, ...]]] = {}
        for at in readings:
            apart = tuple(k for k, x in zip(at, self._sliders, strict=True) if not x.is_batched)
            batches.setdefault(apart, []).append(at)
        is_estimate = _is_simulated(replace(self._claim, assumptions=(), conclusion=condition))
        for positions in batches.values():
            with suppress(*_NO_VALUE), metered(_POSITION_WORK), np.errstate(all="ignore"):
                evaluation = self._evaluation(tuple(positions), condition if is_estimate else None)
                found = [*_readings(condition, evaluation, is_estimate)]
                readings |= zip(positions, found, strict=True)
        return Gauge(condition, tuple(moving), [*readings.values()])


def panel(lines: Sequence[Claim], instance: Instance, is_counterexample: bool, seed: int) -> Panel:
    """The lines are a theorem's steps, and then its conclusion."""
    claim, sliders = lines[-1], list[Slider]()
    for slider in _sliders(claim, instance, is_counterexample):
        if prod(len(x.stops) for x in (*sliders, slider)) <= _MOST_POSITIONS:
            sliders.append(slider)
    evaluator = _Evaluator(claim, instance, sliders, seed)
    with metered(_WORK):
        # The conclusion comes first, in case the work runs out.
        gauges = [[*map(evaluator.gauge, conjuncts(x.conclusion))] for x in reversed(lines)]
    assumptions = evaluator.gauge(conjunction(claim.assumptions)) if claim.assumptions else None
    return Panel(instance, sliders, assumptions, gauges[::-1])
