"""Shrinking by small exact edits: drop a state, an action or a step, or shorten a number.

Floats screen the edits a batch at a time, and each one that is kept is certified.
"""

from collections.abc import Callable, Collection, Iterator
from itertools import islice, product
from typing import Any

import numpy as np

from theorycheck.backends.floats import Evaluation
from theorycheck.backends.layout import Arrays, Slot
from theorycheck.backends.margins import margin
from theorycheck.core import arithmetic as ar
from theorycheck.core.arithmetic import Array
from theorycheck.core.arithmetic.work import spend
from theorycheck.core.errors import Undecided, Undefined
from theorycheck.core.kinds import Domain
from theorycheck.core.types import ACTIONS, MDP_AXES, POSITIONS, STATES, STEPS, Dim
from theorycheck.kernel.arrays import outside
from theorycheck.kernel.counterexamples import PRECISIONS, refined
from theorycheck.mdp.instance import Instance
from theorycheck.search.sampling import rationals
from theorycheck.search.sampling.resize import reindexed
from theorycheck.search.space import Space

Size = tuple[float, ...]
Edit = tuple[tuple[int, ...], Any]  # a place in an array, and the row or number to put there

_SINGLE_DROPS = 48  # screened at once, from the last position back
_MOST_EDITS = 3000  # of one slot, screened at once
_DROPS_JUDGED, _EDITS_REFUSED = 3, 8  # the most of one batch, in exact arithmetic
_GRIDS = (1, 2, 4, 10, 100, 10**4)  # the denominators to which a whole array is rounded
_ROW_ENTRIES = 4  # of one distribution, that are edited
_LOW_COUNTS = 6  # the least whole numbers, which are all tried
_STEPS_PER_DIGIT = 4  # of a count, that weigh as much as one digit of a number
_OFFER_WORK, _ENTRY_WORK, _EDIT_WORK = 20_000, 3_000, 15_000


class Simplifier:
    """Holds the smallest instance so far of those that `accepts`, which judges exactly."""

    def __init__(
        self, space: Space, instance: Instance, accepts: Callable[[Instance], bool]
    ) -> None:
        self.space, self.layout, self.accepts = space, space.layout, accepts
        self.arrays = self.layout.arrays(instance.batched())

    @property
    def instance(self) -> Instance:
        return self.layout.instance(self.arrays, exact=True).single()

    def size(self, arrays: Arrays) -> Size:
        """Fewest states, then actions, steps and other elements; then the shortest numbers."""
        sizes = self.layout.sizes(arrays)
        counts = [int(x[0]) for name, x in arrays.items() if self.layout.slots[name].is_count]
        chosen = (x for name, x in arrays.items() if name not in self.space.plan.implicit)
        digits, length = sum(map(rationals.total_length, chosen)), sizes.get(POSITIONS, 0)
        declared = sum(sizes[dim] for dim in (*self.layout.sets, *self.layout.lengths))
        own = (sizes.get(dim, 0) for dim in (STATES, ACTIONS, STEPS))
        return *own, declared, digits + (sum(counts) + length) / _STEPS_PER_DIGIT

    def offer(self, arrays: Arrays) -> bool:
        """Keep the instance, once the constructions are redone, if it is smaller and accepted."""
        try:
            arrays = refined(lambda: self.space.plan.complete(arrays).arrays, PRECISIONS[:2])
        except (Undefined, Undecided):
            return False
        spend(_OFFER_WORK + _ENTRY_WORK * sum(x.size for x in arrays.values()))
        smaller = self.size(arrays) < self.size(self.arrays)
        if kept := smaller and self.accepts(self.layout.instance(arrays, exact=True).single()):
            self.arrays = arrays
        return kept

    def promising(self, evaluation: Evaluation) -> Array:
        """The instances of a float batch that may be accepted."""
        found = margin(self.space.claim.conclusion, evaluation)
        return found.defined & ~found.holds

    def screened(self, floats: Arrays) -> list[int]:
        n = len(next(iter(floats.values())))
        try:
            evaluation = self.space.plan.complete(floats, exact=False).evaluation
            passes = np.broadcast_to(self.promising(evaluation), n)
            for assumption in self.space.claim.assumptions:
                passes = passes & margin(assumption, evaluation).holds
        except Undefined:
            return []
        return np.flatnonzero(passes).tolist()

    def drop_parts(self, along: Collection[Dim] | None = None) -> None:
        """Remove states, actions, steps and entries of sequences, for as long as one can go."""
        axes = [x for x in self.layout.sizes(self.arrays) if along is None or x in along]
        while any(map(self._drop_along, axes)):
            pass

    def _drop_along(self, axis: Dim) -> bool:
        n = self.layout.sizes(self.arrays)[axis]
        if n == 1 or axis in self.layout.constant_sizes or (self.layout.fixed and axis in MDP_AXES):
            return False
        floats = {name: ar.floats(x) for name, x in self.arrays.items()}
        heirs = range(1) if axis in (STEPS, POSITIONS) else sorted({0, (n - 1) // 2, n - 2})
        dropped = islice(product(reversed(range(n)), reversed(heirs)), _SINGLE_DROPS)
        singles = [([k for k in range(n) if k != gone], heir) for gone, heir in dropped]
        halves = [(list(range(n // 2)), 0), (list(range(n - n // 2, n)), 0)]
        for edits in (halves, singles):
            batch = [self._reindexed(floats, axis, *edit) for edit in edits]
            stacked = {name: np.concatenate([x[name] for x in batch]) for name in floats}
            for k in self.screened(stacked)[:_DROPS_JUDGED]:
                if self.offer(self._reindexed(self.arrays, axis, *edits[k])):
                    return True
        return False

    def _reindexed(self, arrays: Arrays, axis: Dim, kept: list[int], heir: int) -> Arrays:
        arrays = reindexed(arrays, self.layout.slots, axis, kept, heir)
        if count := self.layout.lengths.get(axis):
            arrays[count] = 0 * arrays[count] + len(kept)
        return arrays

    def shorten_numbers(self, only_wholes: bool = False) -> None:
        """Replace whole arrays, and then single rows and entries, by simpler ones."""
        while sum(
            self._edit(slot, edits)
            for edits in ((_wholes,) if only_wholes else (_wholes, _parts))
            for slot in self.layout.slots.values()
            if slot.name not in self.layout.lengths.values()
        ):
            pass

    def _edit(self, slot: Slot, edits: Callable[[Array, Domain], Iterator[Edit]]) -> bool:
        """Try the edits of one slot, and keep the first that works at each place."""
        if not (tried := list(islice(edits(self.arrays[slot.name], slot.domain), _MOST_EDITS))):
            return False
        spend(_EDIT_WORK * len(tried))
        floats = {name: ar.floats(x).repeat(len(tried), 0) for name, x in self.arrays.items()}
        for k, (place, new) in enumerate(tried):
            floats[slot.name][k, *place] = ar.floats(new)
        done, failures = set(), 0
        for place, new in (tried[k] for k in self.screened(floats)):
            if place not in done and failures < _EDITS_REFUSED:
                x = self.arrays[slot.name].copy()
                x[0, *place] = new
                if self.offer(self.arrays | {slot.name: x}):
                    done.add(place)
                else:
                    failures += 1
        return bool(done)


def _valid(x: Any, domain: Domain) -> bool:
    return not outside(np.asarray(x), domain)


def _wholes(x: Array, domain: Domain) -> Iterator[Edit]:
    if x.ndim == 1:
        return
    floats, before = ar.floats(x), rationals.total_length(x)
    plain = np.broadcast_to(np.arange(x.shape[-1]) == 0, x.shape) * float(domain.stochastic)
    scaled = [floats / np.abs(floats).max()] if domain is Domain.REAL and floats.any() else []
    grids = [rationals.snapped(y, domain, q) for q in _GRIDS for y in (floats, *scaled)]
    for y in (plain, *grids):
        new = rationals.exactly(y, domain)[0]
        if rationals.total_length(new) < before and _valid(new, domain):
            yield (), new


def _parts(x: Array, domain: Domain) -> Iterator[Edit]:
    for place in np.ndindex(x.shape[1 : x.ndim - domain.stochastic]):
        old = x[0, *place]
        if domain.whole:
            n = int(old)
            tenths = (n * k // 10 for k in range(10))
            lower = ar.exact(sorted({*range(min(n, _LOW_COUNTS)), *tenths, n - 1}))
            yield from ((place, y) for y in lower if y < old and _valid(y, domain))
        elif not domain.stochastic:
            yield from ((place, y) for y in rationals.simpler(old) if _valid(y, domain))
        elif (old != 0).sum() > 1:
            yield from ((place, row) for row in _simpler_rows(old))


def _simpler_rows(row: Array) -> list[Array]:
    """Each action or state that the row reaches, alone; then one entry shortened."""
    support, top = np.flatnonzero(row != 0), int(row.argmax())
    rows = [ar.exact(np.arange(len(row)) == k) for k in (top, *support[:_ROW_ENTRIES])]
    for k in support[support != top][:_ROW_ENTRIES]:
        for y in rationals.simpler(row[k]):
            new = row.copy()
            new[k], new[top] = y, row[top] + row[k] - y
            if (new >= 0).all():
                rows.append(new)
    return sorted(rows, key=rationals.total_length)
