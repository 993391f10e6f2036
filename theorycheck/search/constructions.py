"""Ways to move one slot of a batch so that it meets a requirement, in floats or exactly."""

from __future__ import annotations

from math import prod

import numpy as np

from theorycheck.backends.layout import Slot
from theorycheck.core import arithmetic as ar
from theorycheck.core.arithmetic import Array
from theorycheck.core.errors import Undecided
from theorycheck.core.kinds import Domain
from theorycheck.core.terms import (
    Spread,
    Term,
    unfolded,
)
from theorycheck.mdp.policies import switch
from theorycheck.search import linear
from theorycheck.search.draft import Draft
from theorycheck.search.requirements import Requirement

_CLEARANCE = "1/1000000"  # by which a strict bound is kept, relative to its size
_ROW_SLACK = 1e-12  # by which the sum of a distribution may differ from 1 in floats


def evaluated(term: Term, draft: Draft, slot: Slot) -> Array:
    """The term's value, where it lies in the slot's domain."""
    old = draft.arrays[slot.name]
    try:
        return _inside(draft[term], old, slot.domain)
    except Undecided:  # there is no slope here, and the equation may hold as it is
        return old


def greedy(table: Term, draft: Draft, slot: Slot) -> Array:
    """The slot's policy, switched to the table's best actions."""
    return switch(draft.arrays[slot.name], ar.is_largest(draft[table]))


def bounded(op: str, places: Term, bounds: Term, draft: Draft, slot: Slot) -> Array:
    """The slot's array, moved as little as makes `entry op bound` hold at each of the places."""
    x, sign = draft.arrays[slot.name], -1 if "<" in op else 1
    limits = sign * draft.bound(bounds, 0 if op == "==" else sign)
    bound, is_bounded = _largest_at_each_entry(places, limits, draft, slot)
    if op == "==":
        new = bound
    elif slot.domain.stochastic:
        lifted = _lifted(x, np.where(is_bounded, bound, 0 * x), is_bounded & (op == ">"))
        return _inside(lifted, x, slot.domain)
    else:
        new = sign * _at_least(sign * x, bound, "=" not in op)
    return _inside(np.where(is_bounded, new, x), x, slot.domain)


def _largest_at_each_entry(
    places: Term, limits: Array, draft: Draft, slot: Slot
) -> tuple[Array, Array]:
    """The largest limit on each entry of the slot, and whether it has one.

    To learn which entries the term `places` reads, it is evaluated on their numbers.
    """
    x, unknown = draft.arrays[slot.name], linear.unknown_for(slot)
    if unfolded(places) is unknown:
        own = places.places if isinstance(places, Spread) else range(len(slot.axes))
        spread_over = tuple(k + 1 for k in range(limits.ndim - 1) if k not in own)
        return limits.max(spread_over), np.array(True)
    n = prod(x.shape[1:])
    numbers = ar.floats(
        draft.varied(places, unknown, ar.like(x, np.arange(n)).reshape(1, *x.shape[1:]))
    )
    shape = (len(x), *numbers.shape[1:])
    numbers, limits = (np.broadcast_to(y, shape).reshape(len(x), -1) for y in (numbers, limits))
    rows, columns = np.nonzero(numbers >= 0)
    where, values = (rows, numbers[rows, columns].astype(int)), limits[rows, columns]
    bound, is_bounded = x.reshape(len(x), n).copy(), np.zeros((len(x), n), bool)
    bound[where], is_bounded[where] = values, True
    np.maximum.at(bound, where, values)
    return bound.reshape(x.shape), is_bounded.reshape(x.shape)


def _lifted(x: Array, bound: Array, strictly: Array) -> Array:
    """Distributions, each mixed with the least that its entries may be."""
    meets = np.where(strictly, x > bound, x >= bound).all(-1, keepdims=True)
    clearance = np.where(strictly, ar.like(x, ar.exact(_CLEARANCE)), 0 * x)
    floor = ar.maximum(bound, 0 * bound) + clearance
    return np.where(meets, x, floor + (1 - floor.sum(-1, keepdims=True)) * x)


def _at_least(x: Array, bound: Array, strictly: bool) -> Array:
    if not strictly:
        return ar.maximum(x, bound)
    clearance = ar.like(x, ar.exact(_CLEARANCE))
    above = np.where(bound == 0, np.where(x == 0, clearance, -x), bound + clearance * abs(bound))
    return np.where(x > bound, x, above)


def _inside(new: Array, old: Array, domain: Domain) -> Array:
    """The new array, except where it would leave the domain."""
    match domain:
        case Domain.UNIT | Domain.SIGNED:
            return ar.minimum(ar.maximum(new, 0 * new - int(domain is Domain.SIGNED)), 0 * new + 1)
        case Domain.NONNEGATIVE:
            return ar.maximum(new, 0 * new)
        case Domain.SIMPLEX | Domain.VERTEX:
            fits = (new >= 0) & (abs(ar.floats(new.sum(-1, keepdims=True)) - 1) < _ROW_SLACK)
            fits &= (domain is Domain.SIMPLEX) | (new == 0) | (new == 1)
            return np.where(fits.all(-1, keepdims=True), new, old)
        case Domain.POSITIVE:
            return np.where(new > 0, new, old)
        case Domain.INSIDE | Domain.DISCOUNT:
            is_above_zero = new > 0 if domain is Domain.INSIDE else new >= 0
            return np.where(is_above_zero & (new < 1), new, old)
    return new


def suits_secant(equation: Requirement, slot: Slot) -> bool:
    axes = equation.left.type.axes
    fits = axes == tuple(x for x in slot.axes if x in axes)
    return equation.op == "==" and fits and not (equation.clauses or equation.guards)


def by_secant(equation: Requirement, draft: Draft, slot: Slot) -> Array:
    """A secant step, by a shift and else by a scaling. It is exact if the equation is linear."""
    x = best = draft.arrays[slot.name]
    place = (
        slice(None),
        *[slice(None) if a in equation.left.type.axes else None for a in slot.axes],
    )

    def residual(trial: Array) -> Array:
        draft.set(slot.name, trial)
        return (draft[equation.left] - draft[equation.right])[place]

    at_x = least = residual(x)
    for probe in (x / 2 if not slot.axes else x + 1, x / 2):
        slope = residual(probe) - at_x
        trial = x - (probe - x) * ar.divide(at_x, np.where(slope == 0, 1 + slope, slope))
        left = residual(trial := _inside(trial, x, slot.domain))
        better = abs(left) < abs(least)
        best, least = np.where(better, trial, best), np.where(better, left, least)
    return best
