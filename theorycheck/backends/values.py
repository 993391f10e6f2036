"""Float values with an estimate of their rounding error, and moving them along their axes.

The leading axes of a value are the batch of instances and then one for each loop around the term.
Any of them may have length 1. The term's own axes follow.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from theorycheck.core.arithmetic import ROUNDING, Array
from theorycheck.core.arithmetic.work import charge
from theorycheck.mdp import MDP


@dataclass(slots=True)
class Value:
    """The error only steers the search. It is not finite where the term is undefined."""

    data: Any  # an array, an MDP, or a tuple of values
    error: Array | None = None  # None if there is none; a model's has only the leading axes
    stochastic: bool = False  # whether the rows are distributions by construction

    @property
    def noise(self) -> Array | float:
        return 0.0 if self.error is None else self.error

    @property
    def blurred(self) -> Array:
        """Its error as an input to a sum, in which its digits may cancel."""
        return rounded(self.data, self.noise)

    def map(self, change: Callable[[Array], Array]) -> Value:
        """The value with a change made to each of its arrays."""
        if isinstance(self.data, tuple):
            return Value(tuple(x.map(change) for x in self.data))
        error = None if self.error is None else change(self.error)
        return Value(change(self.data), error, self.stochastic)


def leaves(x: Value) -> Iterator[Value]:
    """The arrays of a value, which may be a tuple of tuples."""
    if isinstance(x.data, tuple):
        yield from (leaf for item in x.data for leaf in leaves(item))
    else:
        yield x


def rounded(data: Array, inherited: Array | float) -> Array:
    """The error of a result: what it inherits, and its own rounding."""
    error = np.abs(data)
    error *= ROUNDING
    error += inherited
    return error


def worst(x: Array, lead: int) -> Array:
    """The largest absolute entry at each place of the leading axes."""
    return np.abs(x).max(tuple(range(lead, x.ndim)), initial=0)


def padded(x: Array, ndim: int) -> Array:
    """x with axes of length 1 at its end, up to ndim in all."""
    return x[..., *[None] * (ndim - x.ndim)]


def deepened(x: Value, lead: int, new_lead: int) -> Value:
    """A value from outside some loops, with an axis of length 1 for each."""
    place = (*[slice(None)] * lead, *[None] * (new_lead - lead))
    if not isinstance(m := x.data, MDP):
        return x.map(lambda array: array[place])
    P = m.sparse
    for _ in range(new_lead - lead if P else 0):
        P = P and P[None]
    gamma = {"gamma": m.gamma[place]} if m.has_gamma else {}
    model = m.replace(P=P or m.P[place], r=m.r[place], mu=m.mu[place], **gamma)
    return Value(model, None if x.error is None else x.error[place])


def where(mask: Array, x: Value, y: Value) -> Value:
    """x at the places of the leading axes that are in the mask, and y at the others."""
    if isinstance(x.data, tuple):
        return Value(tuple(where(mask, p, q) for p, q in zip(x.data, y.data, strict=True)))
    mask = padded(mask, x.data.ndim)
    data = np.where(mask, x.data, y.data)
    charge(data, calls=4, passes=4)
    if x.error is None and y.error is None:
        return Value(data, None, x.stochastic and y.stochastic)
    error = np.broadcast_to(np.where(mask, x.noise, y.noise), data.shape)
    return Value(data, error, x.stochastic and y.stochastic)


def defined_where(mask: Array, x: Value) -> Value:
    """x, made undefined at the places of the leading axes that are not in the mask."""
    if mask.all():
        return x
    if isinstance(x.data, tuple):
        return Value(tuple(defined_where(mask, item) for item in x.data))
    poison = padded(np.where(mask, 0.0, np.nan), x.data.ndim)
    data = x.data + poison
    return Value(data, np.broadcast_to(x.noise + poison, data.shape), x.stochastic)


def stacked(items: Sequence[Value], axis: int) -> Value:
    """Values of the same axes, along a new one."""
    if isinstance(items[0].data, tuple):
        return Value(
            tuple(stacked(part, axis) for part in zip(*(x.data for x in items), strict=True))
        )
    shape = np.broadcast_shapes(*(x.data.shape for x in items))

    def stack(arrays: list[Any]) -> Array:
        result = np.empty((*shape[:axis], len(items), *shape[axis:]), order="F")
        for k, array in enumerate(arrays):
            np.moveaxis(result, axis, 0)[k] = array
        charge(result, calls=2 + len(items))
        return result

    error = stack([x.noise for x in items]) if any(x.error is not None for x in items) else None
    return Value(stack([x.data for x in items]), error, all(x.stochastic for x in items))


def taken(x: Array, positions: Array) -> Array:
    """x at the positions along its first own axis. They have its leading axes, and lie inside."""
    lead = positions.ndim
    varying = [k for k, n in enumerate(positions.shape) if n > 1]
    if not varying:
        place: Any = (*[slice(None)] * lead, positions.item())
        return x[place]
    if not varying[1:] and x.shape[axis := varying[0]] == 1:
        order = positions.ravel()
        if not np.array_equal(order, np.arange(x.shape[lead])):
            x = np.asfortranarray(x.take(order, lead))
            charge(x, calls=3, passes=3)
        return x.swapaxes(axis, lead).squeeze(lead)
    result = x[(*np.indices(x.shape[:lead], sparse=True), positions)]
    charge(result, calls=12, passes=14)
    return np.asfortranarray(result)
