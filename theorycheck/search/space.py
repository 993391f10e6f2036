"""The space that the search moves in: genes, and the instances that they stand for."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np
from numpy.random import Generator

from theorycheck.backends.layout import CHOICE, GAMMA, MU, Arrays, P, R, Slot
from theorycheck.backends.samples import MOST_OUTCOMES
from theorycheck.core.analysis import constant
from theorycheck.core.arithmetic import Array, as_float
from theorycheck.core.arithmetic.work import charge
from theorycheck.core.kinds import Domain
from theorycheck.core.terms import SOURCE, Fix, Programme, Term
from theorycheck.core.types import ACTIONS, MDP_AXES, POSITIONS, STATES, STEPS, Axes, Dim
from theorycheck.mdp.instance import Instance
from theorycheck.search import tuning
from theorycheck.search.anchors import Anchors, candidates, displaced
from theorycheck.search.constraints import Plan
from theorycheck.search.draft import Draft
from theorycheck.search.patterns import LENGTH, Patterns
from theorycheck.search.sampling import families, mutations, rationals, samplers
from theorycheck.search.sampling.resize import joined, rows_of
from theorycheck.search.shapes import (
    FIXED_COST,
    LEAST_GAP,
    Key,
    Ranges,
    Shape,
    Shapes,
    cost,
    counts_in,
    dimension,
    is_axis,
    sizes_in,
)
from theorycheck.syntax.claim import Claim

_BATCH_ENTRIES, _LEAST_BATCH, _LARGEST_BATCH = 40_000, 24, 384
_LARGE_INSTANCE, _SLOW_BATCH = 50_000, 4  # entries, from which a batch holds only so many
_MANY_STATES = 48  # above which solving a full batch of MDPs takes most of a restart's work


@dataclass(frozen=True)
class Genes:
    """A batch of points of the space, all of one shape and with the same anchors."""

    shape: Shape
    anchors: Anchors
    arrays: Arrays

    @property
    def are_patterns(self) -> bool:
        return LENGTH.name in self.arrays

    @cached_property
    def cost(self) -> float:
        return cost(self.shape)

    def __len__(self) -> int:
        return len(next(iter(self.arrays.values())))

    def __getitem__(self, chosen: Array) -> Genes:
        return Genes(self.shape, self.anchors, rows_of(self.arrays, chosen))

    def __add__(self, other: Genes) -> Genes:
        return Genes(self.shape, self.anchors, joined(self.arrays, other.arrays))


class Space:
    def __init__(self, claim: Claim, ranges: Ranges) -> None:
        self.claim, self.gap = claim, ranges.gap
        self.plan = Plan(claim)
        self.layout = self.plan.layout
        self.shapes = Shapes(claim, self.layout, ranges)
        self.anchors = {name: list(candidates(claim, self.plan, name)) for name in self.plan.order}
        self.slots = dict(self.plan.slots)
        self._distances: dict[str, str] = {}  # a slot's name -> that of the slot of its distance
        for name, slot in self.plan.slots.items():
            if _scaled(slot) or self.anchors[name]:
                distance = Slot(
                    f"distance of {name}", (), Domain.POSITIVE if _scaled(slot) else Domain.UNIT
                )
                self.slots[distance.name], self._distances[name] = distance, distance.name
        self._plain = dict(self.slots)
        long = {POSITIONS, *self.layout.lengths, *filter(is_axis, self.shapes.low)}
        self.patterns = Patterns(self.plan.slots, long - {ACTIONS, *self.shapes.fixed})
        self.slots |= self.patterns.slots if self.patterns.described else {}
        self._owners = {x.name: name for name, x in self.patterns.templates.items()}
        self._owners |= {distance: name for name, distance in self._distances.items()}
        self._entries: dict[tuple[int, ...], int] = {}  # of an instance of each shape
        self.breadth = 1  # times the usual batch, for small instances
        self.constants = sorted({x for x in map(constant, claim.terms) if x})
        self._constants = sorted(set(map(float, self.constants)))
        self._read = frozenset().union(
            *map(self.layout.reads, (*claim.assumptions, claim.conclusion))
        )

    def slots_read(self) -> list[Slot]:
        return [
            slot
            for name, slot in self.plan.slots.items()
            if name in self._read and not self._is_structural(slot)
        ]

    def _is_structural(self, slot: Slot) -> bool:
        """Whether it only gives a size, or picks one of several solutions."""
        return slot.is_set or slot is CHOICE or slot.name in self.layout.lengths.values()

    def axes_read(self) -> list[Dim]:
        """The axes whose length is free, and may matter to the claim."""
        read: set[Key] = {axis for slot in self.slots_read() for axis in slot.axes}
        read |= set(filter(None, map(dimension, self.claim.terms)))
        return [
            key
            for key in self.shapes.low
            if key in read and is_axis(key) and key not in self.shapes.fixed
        ]

    def choose_anchors(self, rng: Generator) -> Anchors:
        def chance(name: str) -> float:
            is_policy = self.slots[name].domain.stochastic and self.slots[name].axes[-1] == ACTIONS
            return tuning.POLICY_ANCHOR_CHANCE if is_policy else tuning.ANCHOR_CHANCE

        return {
            name: options[rng.integers(len(options))]
            for name, options in self.anchors.items()
            if options and rng.random() < chance(name)
        }

    def entries(self, shape: Shape) -> int:
        """About the most numbers that one instance holds at a time."""
        if (key := tuple(shape.values())) not in self._entries:
            size = max(self._entries_of_slots(shape), self._widest_term(shape))
            self._entries[key] = size * self._outcomes(shape)
        return self._entries[key]

    def batch_size(self, shape: Shape) -> int:
        """Enough instances to hide the cost of NumPy's calls, and few enough to stay in cache."""
        size, has_many_states = self.entries(shape), shape[STATES] > _MANY_STATES
        is_slow = size > _LARGE_INSTANCE or (has_many_states and not self.layout.fixed)
        least = _SLOW_BATCH if is_slow else _LEAST_BATCH
        n = int(np.clip(_BATCH_ENTRIES // (size + FIXED_COST), least, _LARGEST_BATCH))
        return n * (self.breadth if size <= tuning.SMALL_INSTANCE else 1)

    def is_large(self, genes: Genes) -> bool:
        """Whether they are a long pattern, or have many entries."""
        return self.are_long_patterns(genes) or self.batch_size(genes.shape) <= _LEAST_BATCH

    def are_long_patterns(self, genes: Genes) -> bool:
        return genes.are_patterns and self.longest_pattern(genes.shape) > tuning.WHITEBOARD

    def _outcomes(self, shape: Shape) -> int:
        """About how many outcomes a mean sums over, if every step draws a state and an action."""
        if self.claim.draws != (SOURCE,):
            return 1
        steps = shape.get(STEPS, 1) * prod(counts_in(shape).values())
        return min(MOST_OUTCOMES, (shape[STATES] * shape[ACTIONS]) ** min(steps, 10))

    def sizes(self, shape: Shape, length: int = 0) -> dict[Dim, int]:
        """The length of each axis of a slot. Sequences are as long as the counts, unless given."""
        sizes = self.layout.with_ranges(sizes_in(shape), counts_in(shape))
        return sizes | {POSITIONS: length or _longest_count(shape) + 1}

    def _entries_of_slots(self, shape: Shape) -> int:
        """About the entries of one instance; and of the matrix of a slot that is solved for."""
        sizes, table = self.sizes(shape), prod(shape.get(axis, 1) for axis in MDP_AXES)
        shapes = {name: slot.shape(sizes) for name, slot in self.plan.slots.items()}
        sequences = (
            prod(shapes[name]) for name, x in self.plan.slots.items() if POSITIONS in x.axes
        )
        solved = self.plan.unknowns(shapes) ** 2
        return (
            (table if self.layout.fixed else table * shape[STATES])
            + max(sequences, default=0)
            + solved
        )

    def _widest_term(self, shape: Shape) -> int:
        """The most entries of one value of the claim, over all turns of its loops over sets."""
        sizes = self.sizes(shape)

        def entries_of(axes: Axes) -> int:
            return prod(sizes.get(dim, 2) for dim in axes)

        def width(term: Term) -> int:
            turns = entries_of(tuple(x.type.element for x in term.free if x.type.element))
            if isinstance(term, Programme):
                return turns * 4 * sum(entries_of(x.type.axes) for x in term.unknowns) ** 2
            is_fixed = self.layout.fixed and not self.layout.reads(term) and not term.free
            own = entries_of(term.type.axes) if term.type.sort == "number" and not is_fixed else 1
            return turns * own * (own + 1 if isinstance(term, Fix) else 1)

        return max(map(width, self.claim.terms))

    def sample(
        self, rng: Generator, shape: Shape, anchors: Anchors, n: int, length: int = 0
    ) -> Genes:
        arrays = self._sampled(rng, shape, self._plain, n, length)
        if P in arrays and (some := n // tuning.GOAL_CHAINS):
            goes, r = families.goal_chains(rng, some, shape[STATES], shape[ACTIONS])
            steps = np.s_[:, None] if STEPS in shape else np.s_[:]
            arrays[P][:some] = samplers.one_hot(goes, shape[STATES])[steps]
            arrays[R][:some], arrays[MU][: some // 2] = (
                r[steps],
                samplers.one_hot(0, shape[STATES]),
            )
        return Genes(shape, anchors, self._scaled_down(rng, arrays, n))

    def longest_pattern(self, shape: Shape) -> int:
        """The longest axis along which a pattern would be unfolded."""
        axes = {dim for slot in self.patterns.described.values() for dim in slot.axes}
        return max(
            (n for dim, n in self.sizes(shape).items() if dim in axes & self.patterns.long),
            default=0,
        )

    def sample_patterns(self, rng: Generator, shape: Shape, anchors: Anchors, n: int) -> Genes:
        rest = {name: x for name, x in self._plain.items() if name not in self.patterns.described}
        arrays, sizes = self._sampled(rng, shape, rest, n), self.sizes(shape)
        arrays |= self.patterns.sample(rng, sizes, n, sizes[POSITIONS], self.gap)
        return Genes(shape, anchors, arrays)

    def _sampled(
        self, rng: Generator, shape: Shape, slots: dict[str, Slot], n: int, length: int = 0
    ) -> Arrays:
        sizes = self.sizes(shape, length)
        arrays = {
            name: np.full(n, float(shape[name]))
            if slot.is_count
            else samplers.sample(rng, slot, (n, *slot.shape(sizes)), self.gap)
            for name, slot in slots.items()
        }
        for name, slot in self.plan.slots.items():
            if self._constants and not slot.axes and not slot.is_count:
                named = samplers.pick(rng, self._constants, n // tuning.NAMED_SCALARS)
                arrays[name][: len(named)] = mutations.confined(named, slot.domain, self.gap)
        if CHOICE.name in arrays:
            arrays[CHOICE.name][rng.random(n) < tuning.FIRST_SOLUTION_CHANCE] = 0
        return arrays

    def plainest(self, shape: Shape, n: int) -> Genes:
        """Copies of one instance, with no anchors, and the simplest value in each place."""
        sizes = self.sizes(shape)

        def array(slot: Slot) -> Array:
            zeros = np.zeros((n, *slot.shape(sizes)), order="F")
            if slot.is_count or slot.name in self._distances.values():
                return zeros + shape.get(slot.name, 1)
            half = slot.domain in (Domain.POSITIVE, Domain.INSIDE, Domain.DISCOUNT)
            return np.asfortranarray(mutations.confined(zeros + half / 2, slot.domain, self.gap))

        return Genes(shape, {}, {name: array(slot) for name, slot in self._plain.items()})

    def _scaled_down(self, rng: Generator, arrays: Arrays, n: int) -> Arrays:
        """Put the rewards and the distances of the last instances in units of a small constant."""
        if not (small := [x for x in self._constants if 0 < x < tuning.SMALL_CONSTANT]):
            return arrays
        unit = samplers.pick(rng, small, n // tuning.SMALL_UNITS)
        last = slice(n - len(unit), None)
        for name, x in arrays.items():
            if name == R:
                x[last].T[...] *= unit * samplers.pick(rng, [1, 2, 2, 4, 10], len(unit))
            elif name in self._distances.values() or (
                self.slots[name].domain is Domain.POSITIVE and x.ndim == 1
            ):
                x[last] = unit
        return arrays

    def movable(self, genes: Genes) -> list[str]:
        """The genes that may change within a shape, and may matter."""

        def matters(name: str) -> bool:
            if (slot := self.plan.slots.get(own := self._owners.get(name, name))) is None:
                return name != LENGTH.name
            is_idle = name == self._distances.get(own) and not (
                _scaled(slot) or own in genes.anchors
            )
            is_read = own in self._read or not (slot.owner or is_free)
            return is_read and not (is_idle or slot.is_count or slot.is_set)

        is_free = not genes.anchors  # an anchor may read a part of the MDP that the claim does not
        return list(filter(matters, genes.arrays))

    def admit(self, genes: Genes) -> None:
        """Widen the ranges, so that the first of the genes lies within them."""
        self.shapes.high |= {key: max(n, self.shapes.high[key]) for key, n in genes.shape.items()}
        if GAMMA in genes.arrays:
            self.gap = min(self.gap, max(1 - genes.arrays[GAMMA][0], LEAST_GAP))

    def unfolded(self, genes: Genes) -> Genes:
        """The same instances, with a gene for each entry."""
        if not genes.are_patterns:
            return genes
        sizes = self.sizes(genes.shape, int(genes.arrays[LENGTH.name].max()))
        return Genes(genes.shape, genes.anchors, self.patterns.unfolded(genes.arrays, sizes))

    def express(self, genes: Genes) -> Draft:
        """The instances that the genes stand for."""
        genes = self.unfolded(genes)
        draft = Draft(
            self.layout, {name: genes.arrays[name] for name in self.plan.slots}, exact=False
        )
        for name in self.plan.order:
            slot, anchor = self.slots[name], genes.anchors.get(name)
            if anchor is not None or _scaled(slot):
                x = genes.arrays[name]
                distance = genes.arrays[self._distances[name]].reshape(-1, *[1] * (x.ndim - 1))
                charge(x, calls=25, passes=8)
                if isinstance(anchor, str):
                    centre = getattr(draft.batch.mdp, anchor)
                    draft.set(name, displaced(centre, x, distance, slot.domain))
                elif anchor is None or name in self.layout.reads(anchor):
                    draft.set(name, distance * x)
                    if anchor:
                        draft.set(name, draft[anchor])
                else:
                    draft.set(name, displaced(draft[anchor], x, distance, slot.domain))
            self.plan.finish(draft, name)
        return draft

    def exact(self, arrays: Arrays, k: int) -> Instance:
        """Instance k of a float batch, in fractions, with the constructions redone exactly."""
        exact = {
            n: rationals.exactly(x[k : k + 1], self.slots[n].domain) for n, x in arrays.items()
        }
        return self.layout.instance(self.plan.complete(exact).arrays, exact=True).single()

    def genes_of(self, instance: Instance) -> Genes:
        """Genes, with no anchors, that stand for the instance."""
        arrays = self.layout.arrays(instance.to_floats().batched())
        sizes = self.layout.sizes(arrays)
        shape = {
            key: sizes[key] if isinstance(key, Dim) else int(as_float(arrays[key][0]))
            for key in self.shapes.low
        }
        return Genes(shape, {}, {name: np.ones(1) for name in self._plain} | arrays)


def _scaled(slot: Slot) -> bool:
    """Whether the slot's genes are of size about 1, with a gene for the scale beside them."""
    return slot.domain is Domain.REAL and any(dim != POSITIONS for dim in slot.axes)


def _longest_count(shape: Shape) -> int:
    return max(counts_in(shape).values(), default=1)
