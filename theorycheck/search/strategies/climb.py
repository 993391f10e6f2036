"""Climbing by gradients from one of the best instances.

One batch gives the finite differences of the score and of the assumptions' slacks. Each step is
then the least move that raises the linearised score, keeps the linearised assumptions, and stays in
the domains. For whatever enters linearly, the step is exact.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from theorycheck.backends.floats import Evaluation
from theorycheck.backends.layout import Slot
from theorycheck.core.arithmetic import Array
from theorycheck.core.arithmetic.work import SECOND, charge, metered
from theorycheck.core.errors import TooMuchWork, TooShort, Undefined
from theorycheck.core.kinds import Domain
from theorycheck.core.terms import Compare, Reduce, Term, conjuncts
from theorycheck.search import tuning
from theorycheck.search.evolution import INFEASIBLE
from theorycheck.search.objectives import TIED, IterationCount, Objective
from theorycheck.search.projection import Constraints, projected
from theorycheck.search.restart import Restart
from theorycheck.search.sampling.mutations import confined
from theorycheck.search.space import Genes, Space

_CLEARANCE = 1e-3  # of a slack that is kept, for each unit of the score that a step aims to gain
_LEAST_WEIGHTS = (1e-12, 1.0)  # of an entry at a bound: one step keeps it there, and one frees it
_LEAST_DISTANCE = 0.01  # of a score from 0, of which the gains are multiples
_STEP_WORK = SECOND / 4
_LOGARITHMIC = (Domain.POSITIVE, Domain.NONNEGATIVE)
_OF_ODDS = (Domain.INSIDE, Domain.DISCOUNT)
_BOUNDED = {Domain.UNIT: (0, 1), Domain.SIGNED: (-1, 1), Domain.REAL: (-1, 1)}


def climb(restart: Restart) -> Iterator[bool]:
    while True:
        objective = restart.choose_objective()
        best = restart.choose_among_best(objective)
        has_slope = not isinstance(objective, IterationCount)
        if (
            best is None
            or not has_slope
            or restart.attained(best.best)
            or INFEASIBLE < best.best < TIED
        ):
            yield False
            continue
        genes, score = restart.space.unfolded(best.genes[np.arange(1)]), best.best
        for _ in range(tuning.CLIMB_STEPS):
            steps = None
            with suppress(TooMuchWork, TooShort, Undefined), metered(_STEP_WORK):
                steps = _steps(restart.space, objective, genes, restart.rng)
            if steps is None:
                break
            moved = restart.ascend(objective, steps, patience=0)
            if not len(moved.scores) or moved.best < score + tuning.CLIMB_GAINS[0] * min(1, -score):
                break
            genes, score = moved.genes[np.arange(1)], moved.best
            yield moved.sets_record
        yield False


@dataclass(frozen=True)
class _Coordinates:
    """One slot's entries as coordinates: themselves, their logarithms or their log odds."""

    slot: Slot
    x: Array  # of one instance

    @property
    def values(self) -> Array:
        x, domain = self.x.ravel(), self.slot.domain
        if domain in _LOGARITHMIC:
            return np.log(x + 1e-300)
        if domain in _OF_ODDS:
            return np.log(x + 1e-300) - np.log1p(-x)
        return x

    @property
    def bounds(self) -> tuple[Array, Array]:
        domain, ones = self.slot.domain, np.ones(self.x.size)
        low, high = _BOUNDED.get(domain, (0, 1) if domain.stochastic else (-np.inf, np.inf))
        if domain is Domain.REAL:  # its genes are of size about 1, or it has no scale of its own
            low, high = (sign * max(1, np.abs(self.x).max()) for sign in (-1, 1))
        return low * ones, high * ones

    def arrays(self, values: Array, gap: float) -> Array:
        x, domain = values.reshape(len(values), *self.x.shape), self.slot.domain
        if domain is Domain.SIMPLEX:  # `confined` would erase tiny probabilities
            x = np.where(x.sum(-1, keepdims=True) > 0, x, self.x)
            return np.asfortranarray(x / x.sum(-1, keepdims=True))
        if domain in _LOGARITHMIC:
            x = np.exp(x)
        elif domain in _OF_ODDS:
            x = 1 / (1 + np.exp(-x))
        return np.asfortranarray(confined(x, domain, gap))


def _steps(
    space: Space, objective: Objective, genes: Genes, rng: np.random.Generator
) -> Genes | None:
    """The genes of one instance after a step of each length, or None if it has no slope."""
    parts = [
        _Coordinates(slot, genes.arrays[name][0])
        for name in space.movable(genes)
        if not ((slot := space.slots[name]).domain.whole or slot.domain is Domain.VERTEX)
    ]
    if not parts:
        return None
    x = np.concatenate([part.values for part in parts])
    low, high = (np.concatenate(ends) for ends in zip(*(p.bounds for p in parts), strict=True))

    def at(points: Array) -> Genes:
        blocks = np.split(points, np.cumsum([part.x.size for part in parts])[:-1], 1)
        moved = {p.slot.name: p.arrays(y, space.gap) for p, y in zip(parts, blocks, strict=True)}
        same = genes[np.zeros(len(points), int)]
        return Genes(genes.shape, genes.anchors, same.arrays | moved)

    # Entries that are off their bounds are the likelier to matter.
    room = np.minimum(np.minimum(x - low, high - x), 1)
    free = np.argsort(rng.random(len(x)) - (room > 0))
    affordable = tuning.MOST_ENTRIES // space.entries(genes.shape) + 1
    free = free[: min(tuning.MOST_COORDINATES, affordable)]
    h = tuning.DIFFERENCE_STEP * np.where(room > 0, room, 1) * np.where(high - x < x - low, -1, 1)
    probes = np.tile(x, (1 + len(free), 1))
    probes[1 + np.arange(len(free)), free] += h[free]
    charge(probes, calls=60, passes=10)
    evaluation = space.express(at(probes)).evaluation
    slacks = [y for whole in space.claim.assumptions for y in _slacks(whole, evaluation)]
    columns = (objective(evaluation).score[:, None], *(y.reshape(len(y), -1) for y in slacks))
    table = np.hstack([np.broadcast_to(y, (len(probes), y.shape[1])) for y in columns])
    slopes = np.nan_to_num((table[1:] - table[:1]) / h[free, None], nan=0, posinf=0, neginf=0).T
    slopes *= np.abs(table[1:] - table[:1]).T < tuning.DIFFERENCE_STEP**0.5  # a jump is no slope
    if not slopes[0].any():
        return None
    rows = np.flatnonzero(slopes.any(1))[: tuning.MOST_COORDINATES]
    distance = min(1, max(abs(table[0, 0]), _LEAST_DISTANCE))
    gains = np.tile(tuning.CLIMB_GAINS, len(_LEAST_WEIGHTS))[:, None] * distance
    wanted = np.where(rows == 0, gains, _CLEARANCE * gains - table[0, rows])
    M, c = -slopes[rows], wanted + slopes[rows] @ x[free]
    points = np.tile(x, (len(gains), 1))
    constraints = Constraints(M[None], c, np.zeros(len(rows), bool))
    weights = np.repeat(_LEAST_WEIGHTS, len(tuning.CLIMB_GAINS))[:, None]
    points[:, free] = projected(points[:, free], constraints, low[free], high[free], weights)
    return at(points)


def _slacks(condition: Term, evaluation: Evaluation) -> Iterator[Array]:
    """Arrays that are at least 0 where the inequalities of a condition hold, relative to size."""
    for part in conjuncts(condition):
        if isinstance(part, Compare) and part.op != "==":
            left, right = (evaluation.value(side).data for side in (part.left, part.right))
            size = (np.abs(left) + np.abs(right))[:1]
            gap = left - right if ">" in part.op else right - left
            yield np.nan_to_num(gap / np.where(size > 0, size, 1), nan=1)
        elif isinstance(part, Reduce) and part.op == "all":
            for turn in evaluation.turns(part.clauses, part.body):
                for x in _slacks(part.body, turn.evaluation) if turn.reached.any() else ():
                    yield np.where(turn.reached[..., *[None] * (x.ndim - turn.reached.ndim)], x, 1)
