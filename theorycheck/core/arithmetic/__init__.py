"""One set of operations over two kinds of array, so that each algorithm is written once.

A float64 array is fast and approximate, and marks an undefined entry with NaN. An object array
holds rationals and `Ball`s, is rigorous, and raises `Undefined`. `+`, `-`, `*`, `abs`, `sum` and
comparisons are NumPy's own in both. Whatever differs is here, chosen by the array's dtype.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq, fmpq_mat
from numpy.typing import ArrayLike, NDArray

from theorycheck.core.arithmetic import balls
from theorycheck.core.arithmetic.chains import solve as solve
from theorycheck.core.arithmetic.work import charge, price, spend
from theorycheck.core.errors import Undecided, Undefined

Array: TypeAlias = NDArray[Any]
Axis: TypeAlias = int | tuple[int, ...]

# The relative error allowed to one float operation (32 ulps). Floats this close count as tied.
ROUNDING = 2.0**-47
EPSILON = 2.0**-52  # twice the relative error of one correctly rounded float operation

_LARGE = 4096  # entries, from which it pays to skip an exact array's zeros
_DENSE = 0.25  # the share of nonzero entries, from which a matrix is multiplied whole


def is_exact(x: ArrayLike) -> bool:
    return np.asarray(x).dtype == object


def _each(function: Callable[..., Any], *arrays: ArrayLike) -> Array:
    result = np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), dtype=object)
    charge(result, passes=4)
    return result


def _rational(x: Any) -> balls.Number:
    if isinstance(x, balls.Ball | fmpq):
        return x
    return fmpq(*(x if isinstance(x, int | float) else Fraction(x)).as_integer_ratio())


def exact(x: Any) -> Array:
    """Integers, Fractions, strings such as "1/3", or floats bit for bit, as an exact array."""
    return _each(_rational, np.asarray(x, dtype=object))


def _nearest_float(x: Any) -> float:
    try:
        return float(x)
    except OverflowError:
        return np.inf if x > 0 else -np.inf


def unrepeated(x: Array) -> Array:
    """x with length 1 along each axis that it is only broadcast over."""
    return x[*(slice(None if stride else 1) for stride in x.strides), ...]


def may_be_nonzero(x: Array) -> Array:
    """Where an exact array is not known to be 0. Much quicker than a comparison."""
    try:
        return x.astype(bool)
    except Undecided:
        return ~np.frompyfunc(balls.is_zero, 1, 1)(x).astype(bool)


def floats(x: ArrayLike) -> Array:
    if isinstance(x, np.ndarray) and x.dtype == object and x.size >= _LARGE:
        core = unrepeated(x)
        where, result = may_be_nonzero(core), np.zeros(core.shape)
        result[where] = _each(_nearest_float, core[where])
        return result if core.shape == x.shape else np.broadcast_to(result, x.shape)
    return (_each(_nearest_float, x) if is_exact(x) else np.asarray(x)).astype(float, copy=False)


def as_float(x: Any) -> float:
    """The float nearest to one number, kept finite so that JSON can hold it."""
    return min(max(_nearest_float(x), -1e300), 1e300)


def like(model: ArrayLike, x: Any) -> Array:
    """Integers, booleans or Fractions x, in the arithmetic of the model array."""
    return exact(x) if is_exact(model) else floats(x)


def checked(x: ArrayLike) -> Array:
    """An exact result with every entry a Number. A stray float raises TypeError."""
    return _each(balls.number, x)


def require(condition: ArrayLike, x: Array, reason: str) -> Array:
    """x where the condition holds; undefined, for the reason given, elsewhere."""
    if np.all(condition):
        return x
    if is_exact(x):
        raise Undefined(reason)
    return np.where(condition, x, np.nan)


def divide(x: ArrayLike, y: ArrayLike) -> Array:
    return _each(balls.divide, x, y) if is_exact(x) or is_exact(y) else np.true_divide(x, y)


def ratio(x: Array, y: Array) -> Array:
    """x / y, where 0/0 is 0."""
    if is_exact(x):
        return _each(lambda p, q: balls.ZERO if q == 0 and p == 0 else balls.divide(p, q), x, y)
    return x / np.where((x == 0) & (y == 0), 1.0, y)


def power(x: Array, y: Array) -> Array:
    return _each(balls.power, x, y) if is_exact(x) else np.power(x, y)


def sqrt(x: Array) -> Array:
    return _each(balls.power, x, exact("1/2")) if is_exact(x) else np.sqrt(x)


def exp(x: Array) -> Array:
    return _each(balls.exp, x) if is_exact(x) else np.exp(x)


def log(x: Array) -> Array:
    return _each(balls.log, x) if is_exact(x) else np.log(x)


def floor(x: Array) -> Array:
    return _each(balls.floor, x) if is_exact(x) else np.floor(x + ROUNDING * np.abs(x))


def maximum(x: Array, y: Array) -> Array:
    return _each(balls.maximum, x, y) if is_exact(x) else np.maximum(x, y)


def minimum(x: Array, y: Array) -> Array:
    return -maximum(-x, -y) if is_exact(x) else np.minimum(x, y)


def largest(x: Array, axis: Axis = -1) -> Array:
    if not is_exact(x):
        return x.max(axis)
    charge(x, passes=4)
    for k in sorted(np.atleast_1d(axis) % x.ndim, reverse=True):
        x = np.asarray(np.frompyfunc(balls.maximum, 2, 1).reduce(x, int(k)), dtype=object)
    return x


def smallest(x: Array, axis: Axis = -1) -> Array:
    return -largest(-x, axis) if is_exact(x) else x.min(axis)


def near_largest(x: Array) -> Array:
    """About each row's largest entry, for shifts that cancel and only prevent overflow."""
    top = largest(x)[..., None]
    return _each(balls.midpoint, top) if is_exact(x) else top


def is_largest(x: Array, scale: ArrayLike | None = None) -> Array:
    """Which entries of each row tie for its largest. Floats tie within rounding of the scale."""
    charge(x, calls=5, passes=3)
    top = x.max(-1, keepdims=True)
    if is_exact(x):
        return x == top
    return x >= top - ROUNDING * np.abs(top if scale is None else scale)


def first(mask: Array) -> Array:
    """The mask with only the first True of each row kept."""
    charge(mask, calls=3 * mask.shape[-1])
    kept, seen = mask.copy(order="K"), mask[..., 0]
    for k in range(1, mask.shape[-1]):
        kept[..., k] &= ~seen
        seen = seen | mask[..., k]
    return kept


def suits_flint(nonzero: int, matrix: Array, vector: Array) -> bool:
    """Whether their product is dense and rational. FLINT then reduces each sum only once."""
    is_dense = nonzero > _DENSE * matrix.size
    return is_dense and {*map(type, vector.flat), *map(type, matrix.flat)} == {fmpq}


def dot(x: Array, y: Array) -> Array:
    """The sum of x * y along the last axis. Exact arithmetic skips the zeros of a large x."""
    if not is_exact(x) or x.size < _LARGE:
        charge(x if x.size >= y.size else y, calls=4, passes=1.5)
        return np.asarray(np.einsum("...i,...i->...", x, y))
    each = price(unrepeated(y).flat)
    x, y = np.broadcast_arrays(x, y)
    vector = unrepeated(y)
    charge(x, passes=0.1)
    where = np.nonzero(may_be_nonzero(x))
    charge(x, passes=2 * len(where[0]) / x.size)
    spend(len(where[0]) * each)
    is_one_vector = vector.size == vector.shape[-1] == x.shape[-1]
    if is_one_vector and suits_flint(len(where[0]), x, vector):
        sums = fmpq_mat(x.reshape(-1, vector.size).tolist()) * fmpq_mat(
            vector.size, 1, [*vector.flat]
        )
        return np.array(sums.entries(), object).reshape(x.shape[:-1])
    total = np.full((*x.shape[:-1], 1), balls.ZERO, dtype=object)
    np.add.at(total, (*where[:-1], 0 * where[-1]), x[where] * y[where])
    return total[..., 0]


def unchanged(x: Array, y: Array) -> Array:
    """Where x and y are known to be equal. Unlike ==, it never raises Undecided."""
    if not is_exact(x):
        return x == y
    return _each(balls.is_same, x, y).astype(bool)
