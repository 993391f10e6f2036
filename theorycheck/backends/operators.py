"""The numeric primitives in floats, each with a first-order estimate of its rounding error.

A true infinity has a finite error, and an overflow has not. So the error of a term that may be
infinite is estimated as if each infinite entry were 1.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from theorycheck.backends.values import Value, padded, rounded
from theorycheck.core import arithmetic as ar
from theorycheck.core.arithmetic import ROUNDING, Array
from theorycheck.core.arithmetic.work import charge

TINY = 1e-290  # near underflow a float loses its digits


def _relative_entropy(x: Array, y: Array) -> Array:
    result = x * np.log(np.where(x == 0, 1, x / (y + 0.0)))  # -0.0 + 0.0 is 0.0
    return np.where((x >= 0) & (y >= 0), result, np.nan)


_DATA: dict[str, Callable[..., Array]] = {
    "neg": np.negative,
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "floor": ar.floor,
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.true_divide,
    "**": np.power,
    "max": np.maximum,
    "min": np.minimum,
    "ratio": lambda x, y: ar.ratio(x, y + 0.0),
    "relent": _relative_entropy,
}


def _product_error(z: Array, x: Value, y: Value) -> Array | float:
    from_x = 0.0 if x.error is None else x.error * (np.abs(y.data) + y.noise)
    return from_x if y.error is None else from_x + y.error * np.abs(x.data)


def _quotient_error(z: Array, x: Value, y: Value) -> Array:
    return (x.noise + np.abs(z) * y.noise) / np.maximum(np.abs(y.data) - y.noise, 0)


def _power_error(z: Array, x: Value, y: Value) -> Array:
    base, size = np.abs(x.data), np.abs(z)
    error = np.abs((base + x.noise) ** y.data - size) + 0 * x.noise
    if y.error is None:
        return error
    jump = (base <= x.noise) & (np.abs(y.data) < y.error)  # 0**0 is 1, and 0**y is 0 just beside it
    return error + y.error * size * np.abs(np.log(base + TINY)) + jump


def _over_zero(x: Value, y: Value, otherwise: Array) -> Array:
    """The error of a ratio or a divergence. Over a true 0 it is exact, if x has a sure sign."""
    exact_zero = (y.data == 0) & (y.noise == 0) & (np.abs(x.data) > x.noise)
    both_zero = (x.data == 0) & (y.data == 0)
    return np.where(exact_zero, 0, np.where(both_zero, x.noise + y.noise, otherwise))


def _relative_entropy_error(z: Array, x: Value, y: Value) -> Array:
    slope = np.abs(ar.ratio(z, x.data)) + 1
    return _over_zero(x, y, slope * x.blurred + y.noise * ar.ratio(x.data, y.data))


_ERROR: dict[str, Callable[..., Array | float]] = {
    "neg": lambda z, x: x.noise,
    "abs": lambda z, x: x.noise,
    "sqrt": lambda z, x: np.sqrt(x.data + 2 * x.noise) - z,
    "exp": lambda z, x: z * np.expm1(x.noise) + TINY,
    "log": lambda z, x: x.noise / np.maximum(x.data - x.noise, 0),
    "floor": lambda z, x: np.floor(x.noise),
    "+": lambda z, x, y: x.noise + y.noise,
    "-": lambda z, x, y: x.noise + y.noise,
    "*": _product_error,
    "/": _quotient_error,
    "**": _power_error,
    "max": lambda z, x, y: np.maximum(x.data + x.noise, y.data + y.noise) - z,
    "min": lambda z, x, y: z - np.minimum(x.data - x.noise, y.data - y.noise),
    "ratio": lambda z, x, y: _over_zero(x, y, _quotient_error(z, x, y)),
    "relent": _relative_entropy_error,
}


def finite(x: Value) -> Value:
    return Value(np.where(np.isinf(x.data), np.sign(x.data), x.data), x.error)


def operate(op: str, args: list[Value], noisy: bool, infinite: bool = False) -> Value:
    """An operation of `Arithmetic`. With `infinite`, an operand or the result may be."""
    if op == "unless":
        x, obstacle = args
        poison = np.where(
            np.abs(obstacle.data) <= obstacle.noise + TINY, 0 * obstacle.noise, np.nan
        )
        charge(poison, calls=8, passes=6)
        return Value(
            x.data + poison, np.broadcast_to(x.noise + poison, np.broadcast(x.data, poison).shape)
        )
    if op not in _DATA:
        return _indicator(op, *args)
    data = _DATA[op](*[x.data for x in args])
    if infinite and op == "*":
        x, y = (x.data for x in args)
        data = np.where(((x == 0) & np.isinf(y)) | (np.isinf(x) & (y == 0)), 0, data)
    if not noisy:
        charge(data, calls=2)
        return Value(data)
    charge(data, *((20, 16) if infinite else (8, 7)))
    if not infinite:
        return Value(data, rounded(data, _ERROR[op](data, *args)))
    stand_ins = [finite(x) for x in args]
    result = _DATA[op](*[x.data for x in stand_ins]) if op in ("max", "min") else data
    result = finite(Value(result)).data
    return Value(data, rounded(result, _ERROR[op](result, *stand_ins) + 0 * result))


def _indicator(op: str, left: Value, right: Value) -> Value:
    """1 where the comparison holds. Sides within rounding of each other count as equal."""
    gap = np.where(left.data == right.data, 0, left.data - right.data)
    gap, noise = -gap if ">" in op else gap, left.noise + right.noise
    holds = np.abs(gap) <= noise if op == "==" else gap <= noise if "=" in op else gap < -noise
    charge(gap, calls=12, passes=9)
    undefined = np.isnan(gap) | ~np.isfinite(noise)
    if not undefined.any():
        return Value(holds.astype(float))
    poison = np.where(undefined, np.nan, 0)
    return Value(holds + poison, poison)


_NEUTRAL = {"sum": 0.0, "prod": 1.0, "max": -np.inf, "min": np.inf}
_REDUCERS: dict[str, Any] = {
    "sum": np.add,
    "prod": np.multiply,
    "max": np.maximum,
    "min": np.minimum,
}


def reduced(op: str, x: Value, mask: Array, axes: tuple[int, ...], noisy: bool) -> Value:
    """The sum, product, max or min over some leading axes, of the entries in the mask.

    The mask has those axes at full length. With no entry in it, a max or a min is infinite.
    """
    shape = np.broadcast_shapes(x.data.shape, padded(mask, x.data.ndim).shape)
    is_masked = not mask.all()

    def fold(y: Array) -> Array:
        if is_masked:
            y = np.where(padded(mask, y.ndim), y, _NEUTRAL[op])
        return _REDUCERS[op].reduce(np.broadcast_to(y, shape), axes, initial=_NEUTRAL[op])

    charge(np.broadcast_to(x.data, shape), *((16, 6) if noisy else (6, 1.5)))
    return _folded(op, x, fold, noisy)


def accumulated(op: str, x: Value, axis: int, length: int, noisy: bool) -> Value:
    """The sum, product, max or min of each prefix along an axis."""
    shape = (*x.data.shape[:axis], length, *x.data.shape[axis + 1 :])
    charge(np.broadcast_to(x.data, shape), *((16, 12) if noisy else (6, 4)))
    return _folded(
        op, x, lambda y: _REDUCERS[op].accumulate(np.broadcast_to(y, shape), axis), noisy
    )


def _folded(op: str, x: Value, fold: Callable[[Array], Array], noisy: bool) -> Value:
    data = fold(x.data)
    has_infinity = op == "prod" and np.isinf(x.data).any()
    if has_infinity:  # 0 times infinity is 0
        data = np.where(fold(np.sign(x.data)) == 0, 0, data)
    if not noisy or (x.error is None and op in ("max", "min")):
        return Value(data)
    if op in ("max", "min"):
        sign = 1 if op == "max" else -1
        shifted = fold(x.data + sign * x.noise + 0 * x.noise)
        return Value(data, np.where(shifted == data, 0, np.abs(shifted - data)))
    stand_in = finite(x) if has_infinity or np.isinf(data).any() else x
    if op == "sum":
        return Value(data, fold(stand_in.blurred) + 0 * finite(Value(data)).data)
    size = np.abs(stand_in.data)
    return Value(data, fold(size + stand_in.blurred) - fold(size) + TINY)


def contraction(x: Value, y: Value, axes: tuple[int, ...], noisy: bool) -> Value:
    """The sum of x * y over some axes, without making the products. They have as many axes."""
    labels = list(range(x.data.ndim))
    kept = [k for k in labels if k not in axes]
    size = np.broadcast(x.data, y.data).size

    def contract(p: Array, q: Array) -> Array:
        charge(np.broadcast_to(0.0, size), calls=5, passes=1.5)
        return np.einsum(p, labels, q, labels, kept)

    data = contract(x.data, y.data)
    if not noisy:
        return Value(data)
    error = contract(np.abs(x.data), y.blurred)
    if x.error is not None:
        error += contract(x.error, np.abs(y.data))
    return Value(data, error + ROUNDING * np.abs(data))
