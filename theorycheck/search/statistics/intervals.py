"""Interval arithmetic on float arrays. NaN ends mark a value that might be undefined."""

from functools import reduce
from typing import TypeAlias

import numpy as np
from flint import arb

from theorycheck.core.arithmetic import EPSILON, ROUNDING, Array, balls, unrepeated

Interval: TypeAlias = tuple[Array, Array]  # with a batch axis of length 1, and then a term's axes

SMALLEST = float(np.finfo(float).tiny)  # more than an underflow loses
_LARGEST = float(np.finfo(float).max)


def span(low: float, high: float) -> Interval:
    return np.array(float(low)), np.array(float(high))


UNKNOWN, UNIT = span(np.nan, np.nan), span(0, 1)


def compact(x: Interval) -> Interval:
    """With length 1 along each axis that an end is only broadcast over."""
    return unrepeated(x[0]), unrepeated(x[1])


def widened(x: Interval, lost: float = 0.0) -> Interval:
    """The ends, moved to cover the rounding and the overflow of one operation."""
    low, high = np.minimum(x[0], _LARGEST), np.maximum(x[1], -_LARGEST)
    return low - ROUNDING * np.abs(low) - lost, high + ROUNDING * np.abs(high) + lost


def hull(*points: Array) -> Interval:
    return reduce(np.minimum, points), reduce(np.maximum, points)


def meet(x: Interval, y: Interval) -> Interval:
    """The intersection of two ranges of one value. An unknown end gives way to the other's."""
    return np.fmax(x[0], y[0]), np.fmin(x[1], y[1])


def only(safe: Array, x: Interval) -> Interval:
    return np.where(safe, x[0], np.nan), np.where(safe, x[1], np.nan)


def product(x: Interval, y: Interval) -> Interval:
    """Zero times an infinite end is 0."""
    zero_or_product = (
        np.where((a == 0) | (b == 0), 0 * np.sign(a) * np.sign(b), a * b) for a in x for b in y
    )
    return hull(*zero_or_product)


def magnitude(x: Interval) -> Interval:
    return np.maximum(np.maximum(x[0], -x[1]), 0), np.maximum(-x[0], x[1])


def total(x: Interval, axis: int) -> Interval:
    """The sum along an axis. It errs by at most its length times the sizes of its terms."""
    slips = [EPSILON * (end.shape[axis] + 2) * np.nan_to_num(np.abs(end).sum(axis)) for end in x]
    return x[0].sum(axis) - slips[0], x[1].sum(axis) + slips[1]


def operate(op: str, x: Interval, y: Interval, strict: bool) -> Interval:
    """An operation of `Arithmetic`. Unless `strict`, it covers only the values that are defined."""
    if op in ("sqrt", "log", "relent") and not strict:
        x, y = ((np.maximum(low, 0), high) for low, high in (x, y))
    match op:
        case "neg":
            return -x[1], -x[0]
        case "+":
            return x[0] + y[0], x[1] + y[1]
        case "-":
            return x[0] - y[1], x[1] - y[0]
        case "*":
            return product(x, y)
        case "/" | "ratio":
            return only((y[0] > 0) | (y[1] < 0), product(x, (1 / y[1], 1 / y[0])))
        case "**":
            return _power(x, y)
        case "abs":
            return magnitude(x)
        case "max" | "min":
            choose = np.maximum if op == "max" else np.minimum
            return choose(x[0], y[0]), choose(x[1], y[1])
        case "sqrt" | "exp" | "floor":
            return getattr(np, op)(x[0]), getattr(np, op)(x[1])
        case "log":
            return only((x[0] > 0) | (not strict), (np.log(x[0]), np.log(x[1])))
        case "relent":
            ratios = widened((x[0] / y[1], x[1] / np.abs(y[0])))
            low, high = product(x, (np.log(ratios[0]), np.log(ratios[1])))
            safe = (x[0] >= 0) & (y[0] > 0)
            return only(safe | (not strict), (np.maximum(low, -y[1] / np.e), high))
        case "unless":
            return only((magnitude(y)[1] == 0) | (not strict), x)
    return _indicator(op, *((y, x) if ">" in op else (x, y)))


def _power(x: Interval, y: Interval) -> Interval:
    whole = (y[0] == y[1]) & (y[0] % 1 == 0) & (y[0] >= 0)
    even, size = whole & (y[0] % 2 == 0), magnitude(x)
    base = np.where(even, size[0], x[0]), np.where(even, size[1], x[1])
    safe = whole | (x[0] > 0) | ((x[0] >= 0) & (y[0] >= 0))
    known = ~np.isnan(x[0]) & ~np.isnan(y[0])  # NaN**0 and 1**NaN are 1
    return only(safe & known, hull(*(a**b for a in base for b in y)))


def _indicator(op: str, lesser: Interval, greater: Interval) -> Interval:
    before = np.less_equal if "=" in op else np.less
    surely, possibly = before(lesser[1], greater[0]), before(lesser[0], greater[1])
    if op == "==":
        surely, possibly = surely & (greater[1] <= lesser[0]), possibly & (greater[0] <= lesser[1])
    known = ~np.isnan(hull(*lesser, *greater)[0])
    return only(known, (surely.astype(float), possibly.astype(float)))


def rounded_outward(x: Array) -> Interval:
    """Floats below and above each entry of an exact array."""
    ends = np.array([_float_ends(balls.enclose(y)) for y in x.flat]).T.reshape(2, 1, *x.shape)
    return ends[0], ends[1]


def _float_ends(x: arb) -> tuple[float, float]:
    if arb(float(x)) == x:
        return float(x), float(x)
    return np.nextafter(float(x.lower()), -np.inf), np.nextafter(float(x.upper()), np.inf)
