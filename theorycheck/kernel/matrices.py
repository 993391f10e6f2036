"""Exact linear algebra: by FLINT on rationals, and in rigorous intervals otherwise."""

from contextlib import suppress
from functools import reduce
from math import prod
from typing import Any

import numpy as np
from flint import acb_mat, arb, arb_mat, fmpq, fmpq_mat

from theorycheck.core.arithmetic import balls, suits_flint
from theorycheck.core.arithmetic.balls import ZERO, Ball, Number
from theorycheck.core.arithmetic.work import afford, longest, price, spend
from theorycheck.core.errors import Undecided, Undefined
from theorycheck.kernel.arrays import (
    ENTRY_WORK,
    allow,
    filled,
    is_rational,
    is_zero,
    midpoints,
    number,
    numbers_in,
    operate,
    require_finite,
    require_plain,
)
from theorycheck.kernel.slopes import plain

_SMALL_PRODUCT = 4096  # multiplications, up to which it does not pay to skip zeros
_FLINT_WORK = 40  # of one multiplication inside FLINT
_as_numbers = np.frompyfunc(number, 1, 1)


def product(x: Any, y: Any) -> Any:
    """The sum of the last axis of x against the first of y. x may list its nonzero entries."""
    shape = allow((*x.shape[:-1], *y.shape[1:]))
    right = y.reshape(len(y), prod(y.shape[1:]))
    if not isinstance(x, np.ndarray):
        return _sum_of_entries(x.s * x.shape[1] + x.a, x.t, x.p, right, shape)
    left = x.reshape(prod(x.shape[:-1]), len(y))
    multiplications = left.size * right.shape[1]
    if multiplications > _SMALL_PRODUCT:
        if min(len(left), right.shape[1]) > 1 and is_rational(left, right):
            spend(_FLINT_WORK * multiplications + ENTRY_WORK * (left.size + right.size))
            return _by_flint(left, right, shape)
        with suppress(Undecided):  # an enclosure may not be known to differ from 0
            spend(_FLINT_WORK * left.size)
            rows, columns = np.nonzero(left)
            if suits_flint(len(rows), left, right):
                spend(len(rows) * right.shape[1] * (ENTRY_WORK + price(right.flat)))
                return _by_flint(left, right, shape)
            return _sum_of_entries(rows, columns, left[rows, columns], right, shape)
    spend(ENTRY_WORK * multiplications)
    return _as_numbers(np.dot(left, right) if len(y) else filled((prod(shape),), ZERO)).reshape(
        shape
    )[()]


def _by_flint(left: Any, right: Any, shape: tuple[int, ...]) -> Any:
    return _array(fmpq_mat(left.tolist()) * fmpq_mat(right.tolist()), shape)


def _sum_of_entries(rows: Any, columns: Any, values: Any, y: Any, shape: tuple[int, ...]) -> Any:
    spend(len(values) * y.shape[1] * (ENTRY_WORK + price(y.flat)))
    total = filled((prod(shape) // y.shape[1], y.shape[1]), ZERO)
    np.add.at(total, rows, values[:, None] * y[columns])
    return _as_numbers(total).reshape(shape)[()]


def _array(matrix: Any, shape: tuple[int, ...]) -> Any:
    return _as_numbers(np.array(matrix.entries(), object)).reshape(shape)[()]


def _charge_elimination(m: Any) -> None:
    """FLINT cannot be stopped, and its numbers grow with the size of the matrix."""
    require_finite(m)
    bits = longest(m.flat)
    work = len(m) ** 3 * (_FLINT_WORK + bits * (1 + bits / 64) / 6) + ENTRY_WORK * m.size
    afford(work)
    spend(work)


def solve(m: Any, b: Any) -> Any:
    """The x with m @ x == b."""
    _charge_elimination(m)
    require_finite(b)
    columns = b.reshape(len(b), prod(b.shape[1:]))
    if b.size and is_rational(m, b):
        try:
            return _array(fmpq_mat(m.tolist()).solve(fmpq_mat(columns.tolist())), b.shape)
        except ZeroDivisionError:
            raise Undefined("a matrix is singular") from None
    tableau, n = np.concatenate([m, columns], 1), len(m)
    for k in range(n):
        pivot = k + _first_nonzero(tableau[k:, k])
        tableau[[k, pivot]] = tableau[[pivot, k]]
        row = operate("/", tableau[k, k + 1 :], tableau[k, k])
        others = [i for i in range(n) if i != k and not _adds_nothing(tableau[i, k])]
        used = np.array([j for j, x in enumerate(row) if not _adds_nothing(x)], int)
        block = np.ix_(others, k + 1 + used)
        spend(ENTRY_WORK * (2 * len(others) * len(used) + n + len(row)))
        tableau[block] = _as_numbers(tableau[block] - tableau[others, k, None] * row[used])
        tableau[k, k + 1 :] = row
    return tableau[:, n:].reshape(b.shape)


def _adds_nothing(x: Any) -> bool:
    """Whether it is the rational 0. A 0 that carries slopes is not."""
    return isinstance(x, fmpq) and x == 0


def _first_nonzero(column: Any) -> int:
    """A pivot. The diagonal comes first, which keeps the exact zeros of a chain's inverse."""
    if all(map(is_zero, column)):
        raise Undefined("a matrix is singular")
    for k, x in enumerate(column):
        with suppress(Undecided):
            if plain(x) != 0:
                return k
    raise Undecided("a matrix cannot be told from a singular one")


def _enclosures(m: Any) -> arb_mat:
    return arb_mat([[balls.enclose(x) for x in row] for row in m])


def det(m: Any) -> Number:
    require_plain(m)
    _charge_elimination(m)
    return (
        balls.number(fmpq_mat(m.tolist()).det()) if is_rational(m) else Ball(_enclosures(m).det())
    )


def _factors(m: Any) -> list[Any]:
    """The irreducible factors of a rational matrix's characteristic polynomial."""
    if not len(m):
        raise Undefined("an empty matrix has no eigenvalue")
    spend(len(m) ** 4 * ENTRY_WORK * (1 + longest(m.flat) / 64))
    return [factor for factor, _ in fmpq_mat(m.tolist()).charpoly().factor()[1]]


def _roots(f: Any) -> list[Any]:
    """FLINT cannot be stopped, and long coefficients allow roots that it is slow to tell apart."""
    afford(f.degree() ** 2 * (longest(f.coeffs()) / f.degree()) ** 3 / 10)
    return [z for z, _ in f.complex_roots()]


def eigmax(m: Any) -> Number:
    """The largest eigenvalue of the symmetric part.

    By Weyl's inequality, it is within the sum of the entries' errors of that of their midpoints.
    """
    require_plain(m)
    _charge_elimination(m)
    symmetric = operate("/", operate("+", m, m.T), fmpq(2))
    centre = midpoints(symmetric)
    centre = (centre + centre.T) / 2
    roots: list[Number] = []
    for f in _factors(centre):
        linear = f.degree() == 1
        roots += [-f[0] / f[1]] if linear else [Ball(z.real) for z in _roots(f)]
    largest = reduce(balls.maximum, roots)
    if is_rational(symmetric):
        return largest
    error = sum((abs(balls.enclose(x)) for x in numbers_in(symmetric - centre)), start=arb(0))
    return largest + Ball(arb(0, error.upper()))


def radius(m: Any) -> Number:
    """The largest modulus of an eigenvalue."""
    require_plain(m)
    _charge_elimination(m)
    if not is_rational(m):
        try:
            eigenvalues = acb_mat(_enclosures(m)).eig(multiple=True)
        except ValueError:
            raise Undecided("the eigenvalues of a matrix could not be enclosed") from None
        enclosures: list[Number] = [Ball(abs(z)) for z in eigenvalues]
        return reduce(balls.maximum, enclosures)
    moduli: list[Number] = []
    for f in _factors(m):
        if f.degree() == 1:
            moduli.append(abs(f[0] / f[1]))
        elif f.degree() == 2 and f[1] ** 2 < 4 * f[0] * f[2]:  # a conjugate pair
            moduli.append(balls.power(f[0] / f[2], fmpq(1, 2)))
        else:
            moduli += [Ball(abs(z)) for z in _roots(f)]
    return reduce(balls.maximum, moduli)
