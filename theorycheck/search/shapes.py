"""Which sizes to search. A shape gives the length of each axis, and the value of each count."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass
from math import prod
from operator import itemgetter
from typing import TypeAlias, TypeGuard

import numpy as np
from numpy.random import Generator

from theorycheck.backends.floats import Evaluation
from theorycheck.backends.layout import Layout
from theorycheck.backends.margins import margin
from theorycheck.backends.values import Value
from theorycheck.core import limits
from theorycheck.core.analysis import constant, reads_only_sizes
from theorycheck.core.arithmetic import Array
from theorycheck.core.errors import InputError
from theorycheck.core.kinds import Domain
from theorycheck.core.terms import (
    Clause,
    Compare,
    Get,
    Iterate,
    Range,
    Size,
    Term,
    Variable,
    conjunction,
    conjuncts,
    unfolded,
    walk,
    written,
)
from theorycheck.core.types import ACTIONS, MDP_AXES, STATES, STEPS, Dim
from theorycheck.mdp import MDP
from theorycheck.mdp.instance import Instance, sizes_of
from theorycheck.search import tuning
from theorycheck.search.sampling.samplers import log_uniform, pick
from theorycheck.syntax.claim import Claim

# The size of each set, and the value of each count by its name.
Key: TypeAlias = Dim | str
Shape: TypeAlias = dict[Key, int]

MAX_ENTRIES = 1_000_000  # of P in a searched MDP, and of a variable over declared sets
LEAST_GAP = 1e-15  # of 1 - gamma, that floats can hold
FIXED_COST = 60  # of an instance of any size, in entries
_SMALL_SETS = [1, 2, 2, 2, 2, 3, 3, 3, 4]
_SMALL = {ACTIONS: [1, 2, 2, 2, 2, 2, 3], STEPS: [1, 2, 2, 3, 3, 4]}
_OPTIONS: dict[Key, str] = {ACTIONS: "actions", STEPS: "horizon"}
_TRANSITIONS = (STEPS, STATES, ACTIONS, STATES)
_SMALL_COUNTS = [0, 1, 1, 2, 2, 3, 4, 6]
_NAMED_CHANCE = 0.2  # that a size is drawn beside a constant that the claim compares it with
_LONGEST_CHAIN = 60  # steps of an iteration, up to which the states and the horizon reach past them
_POOL, _POOL_IF_RARE = 1000, 100_000  # draws, of which the allowed shapes are kept
_STARTS = 20  # shapes that stand in for the small ones, or that are taken to the ends of ranges

# The chance that a size is drawn from its whole range: for mostly small shapes, for shapes across
# the ranges, and where the assumptions allow only a few.
NARROW, _WIDE, _WIDEST = 0.03, 0.45, 0.6


@dataclass(frozen=True)
class Ranges:
    """How far the search reaches, unless the claim's own constants take it further."""

    states: int = 12
    actions: int = 12
    horizon: int = 40
    count: int = 200
    gap: float = 1e-6  # the least 1 - gamma

    def __post_init__(self) -> None:
        sizes = self.states, self.actions, self.horizon, self.count
        if not (min(sizes) >= 1 and max(sizes) <= limits.STEPS and LEAST_GAP <= self.gap <= 0.5):
            raise InputError(
                "A range of the search is out of bounds.",
                f"Sizes run from 1 to {limits.STEPS:,}, and the least 1 - gamma from "
                f"{LEAST_GAP} to 0.5.",
            )

    def within_defaults(self) -> Ranges:
        states, actions, horizon, count = map(min, astuple(self)[:-1], astuple(Ranges()))
        return Ranges(states, actions, horizon, count, max(self.gap, Ranges.gap))


def is_axis(key: Key) -> TypeGuard[Dim]:
    return isinstance(key, Dim)


def counts_in(shape: Shape) -> dict[str, int]:
    return {key: n for key, n in shape.items() if isinstance(key, str)}


def sizes_in(shape: Shape) -> dict[Dim, int]:
    return {key: n for key, n in shape.items() if is_axis(key)}


def by_name(shape: Shape) -> dict[str, int]:
    """The shape with the names that a claim uses, such as S and `len(X)`."""
    return {key if isinstance(key, str) else key.size_name: n for key, n in shape.items()}


def entries(shape: Shape) -> int:
    """Those of P, times the size of each declared set."""
    declared = (n for dim, n in sizes_in(shape).items() if dim not in MDP_AXES)
    return prod(shape.get(axis, 1) for axis in _TRANSITIONS) * prod(declared)


def cost(shape: Shape) -> float:
    """Roughly how the work of searching a shape grows."""
    return (entries(shape) + FIXED_COST) ** 0.5 * (3 + sum(counts_in(shape).values()))


def distinct(shapes: Iterable[Shape]) -> list[Shape]:
    return list({tuple(x.values()): x for x in shapes}.values())


def dimension(term: Term) -> Key | None:
    """The key of the shape that the term is."""
    match unfolded(term):
        case Variable(name=name, kind=kind) if kind.domain.whole and not kind.element:
            return name
        case Size(dim=dim):
            return dim
    return None


def only_of_axes(condition: Term) -> bool:
    """Whether the condition reads the lengths of axes, and nothing else."""
    keys = list(filter(None, map(dimension, walk(condition))))
    return bool(keys) and all(map(is_axis, keys)) and _only_of_shape(condition)


def _only_of_shape(condition: Term) -> bool:
    """Whether it is fixed by the sizes and the counts, and makes no array of them."""
    has_arrays = any(x.type.axes and x.type.sort == "number" for x in walk(condition))
    has_sets = any(isinstance(x, Clause) and not x.ends for x in walk(condition))
    return reads_only_sizes(condition) and not (has_arrays or has_sets)


def _ranged_sets(claim: Claim) -> list[Dim]:
    return [STATES, ACTIONS, *([STEPS] if claim.setting == "episodic" else []), *claim.sets]


def _sizing(term: Term) -> tuple[Term, ...]:
    """The parts of a term whose constants tell of sizes: a condition on them, or a loop's ends."""
    if isinstance(term, Range):
        return term.start, term.stop
    if isinstance(term, Compare):
        bounds_a_count = any(dimension(written(side)) for side in term.children)
        return (term,) if bounds_a_count or _only_of_shape(term) else ()
    return ()


@dataclass(frozen=True)
class Pool:
    """Allowed shapes to draw from. It is false if there are none."""

    small: list[Shape]
    large: list[Shape]
    ends: list[Shape]  # of the ranges, still to be tried, with the cheapest last

    def __bool__(self) -> bool:
        return bool(self.large)


class Shapes:
    """The shapes that a claim's assumptions allow."""

    def __init__(self, claim: Claim, layout: Layout, ranges: Ranges) -> None:
        self.fixed: Shape = dict(sizes_of(layout.fixed).items()) if layout.fixed else {}
        self.low: Shape = dict.fromkeys(_ranged_sets(claim), 1)
        self.options = {key: _OPTIONS.get(key, "states") for key in self.low}  # of `Ranges`
        for name in (name for name, slot in layout.slots.items() if slot.is_count):
            is_length = name in layout.lengths.values()
            self.low[name] = int(is_length or layout.slots[name].domain is Domain.COUNT)
            self.options[name] = "states" if is_length else "count"
        self.high: Shape = {key: getattr(ranges, x) for key, x in self.options.items()}
        defaults = {key: getattr(Ranges(), x) for key, x in self.options.items()}
        self._narrowed = {key for key, n in defaults.items() if self.high[key] < n}
        self._declared_axes = {x.axes for x in layout.slots.values() if {*x.axes} & {*claim.sets}}
        self._named: dict[Key, list[int]] = {key: [] for key in self.low}
        for term in claim.terms:
            self._widen(term)
        self.low, self.high = self.low | self.fixed, self.high | self.fixed
        conditions = [
            x for whole in claim.assumptions for x in conjuncts(whole) if _only_of_shape(x)
        ]
        self._condition = conjunction(tuple(conditions)) if conditions else None

    def _widen(self, term: Term) -> None:
        """Reach past the constants that sizes are compared with, and the lengths of loops."""
        parts = list(walk(*_sizing(term)))
        keys = list(filter(None, map(dimension, parts)))
        numbers = [int(abs(x)) for x in map(constant, parts) if x and abs(x) <= limits.STEPS]
        for key in (x for x in keys if not is_axis(x) or _only_of_shape(parts[0])):
            self._named[key] += numbers
            self.high[key] = max([self.high[key], *(n + 1 + n // 4 for n in numbers)])
        if (
            isinstance(term, Iterate)
            and 0 < (steps := int(constant(term.count) or 0)) <= _LONGEST_CHAIN
        ):
            for key in self.high.keys() & {STATES, STEPS}:
                self.high[key] = max(self.high[key], steps + 3)
        if isinstance(term, Get):  # `Vstar[37]` needs 38 states
            for index, dim in zip(term.indices, term.array.type.axes, strict=False):
                if dim in self.high and 0 < (k := int(constant(index) or 0)) < limits.STEPS:
                    self._named[dim].append(k + 1)
                    self.high[dim] = max(self.high[dim], k + 3)

    def allowed(self, columns: dict[Key, Array], beyond: bool = False) -> Array:
        """For shapes given as a column for each key: which meet the assumptions and the limits.

        With `beyond` they may pass each range that the user has not narrowed.
        """
        fits = prod(columns.get(axis, 1.0) * 1.0 for axis in _TRANSITIONS) <= MAX_ENTRIES
        fits = np.logical_or(fits, bool(self.fixed))
        for axes in self._declared_axes:
            fits = fits & (prod(columns.get(axis, 1.0) * 1.0 for axis in axes) <= MAX_ENTRIES)
        for key, column in columns.items():
            is_open = beyond and key not in self.fixed and key not in self._narrowed
            high = max(self.high[key], tuning.MOST_GROWN) if is_open else self.high[key]
            fits &= (self.low[key] <= column) & (column <= min(high, limits.STEPS))
        if self._condition is None:
            return fits
        sizes: dict[Term, Value] = {
            x: Value(columns[k] * 1.0) for x in walk(self._condition) if (k := dimension(x))
        }
        nowhere = Instance(MDP([[[[1.0]]]], [[[0.0]]]), {"length": next(iter(columns.values()))})
        with np.errstate(all="ignore"):
            verdict = margin(self._condition, Evaluation(nowhere, sizes))
        return fits & verdict.holds & verdict.defined

    def _among(self, columns: dict[Key, Array], beyond: bool = False) -> list[Shape]:
        rows = np.stack(list(columns.values()), 1)[self.allowed(columns, beyond)].astype(int)
        return [dict(zip(columns, row, strict=True)) for row in rows.tolist()]

    def draw(self, rng: Generator, n: int, wide: float) -> list[Shape]:
        """Up to n shapes. Each size is drawn from its whole range with probability `wide`."""

        def column(key: Key) -> Array:
            if key in self.fixed:
                return np.full(n, self.fixed[key])
            top = self.high[key]
            large = np.minimum(top, np.rint(log_uniform(rng, 2, 1.4 * top + 1, n)))
            small = _SMALL.get(key, _SMALL_SETS) if is_axis(key) else _SMALL_COUNTS
            sizes = np.where(rng.random(n) < wide, large, pick(rng, small, n))
            if self._named[key]:
                named = pick(rng, np.array(self._named[key]), n) + pick(rng, [-1, 0, 0, 1], n)
                sizes = np.where(rng.random(n) < _NAMED_CHANCE, named, sizes)
            return sizes

        return self._among({key: column(key) for key in self.low})

    def draw_rare(self, rng: Generator) -> list[Shape]:
        """Shapes for a claim whose assumptions allow only a few."""
        return self.draw(rng, _POOL_IF_RARE, _WIDEST)

    def near(self, shape: Shape) -> list[Shape]:
        """The shapes that differ from this one by a step or a factor, in one size or in two."""
        changes = [
            {key: size}
            for key, n in shape.items()
            for size in sorted(
                {n - 1, n + 1, n + 2, n // 2, 3 * n // 2, 2 * n, self.high[key]} - {n}
            )
        ]
        steps = [{key: n + step} for key, n in shape.items() for step in (1, -1)]
        changes += [x | y for k, x in enumerate(steps) for y in steps[k + 2 :: 2]]
        return self.filter([shape | change for change in changes])

    def filter(self, shapes: list[Shape], beyond: bool = False) -> list[Shape]:
        columns = {key: np.array([shape[key] for shape in shapes]) for key in self.low}
        return self._among(columns, beyond) if shapes else []

    def contains(self, shape: Shape) -> bool:
        return all(n <= self.high[key] for key, n in shape.items())

    def pool(self, rng: Generator) -> Pool:
        small, large = self.draw(rng, _POOL, NARROW), self.draw(rng, _POOL, _WIDE)
        large = large or self.draw_rare(rng)
        small = small or sorted(large, key=cost)[:_STARTS]
        ends = distinct(self._ends(small + large)) if large else []
        return Pool(small, large, sorted(ends, key=cost, reverse=True))

    def _ends(self, pool: list[Shape]) -> Iterator[Shape]:
        """For each size, an otherwise small shape at either end of its range."""
        plain = {key: 2 if is_axis(key) else 10 for key in self.low} | self.fixed

        def distance(shape: Shape) -> int:
            return sum(abs(shape[key] - plain[key]) for key in plain)

        shapes = distinct(pool)
        for key in self.low:
            ends = [
                x | {key: n}
                for x in (plain, *pool[:_STARTS])
                for n in (self.low[key], self.high[key])
            ]
            ordered = sorted(shapes + self.filter(ends), key=distance)
            yield from (extreme(ordered, key=itemgetter(key)) for extreme in (min, max))
