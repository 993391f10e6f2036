"""Exact numbers: rationals, and rigorous enclosures once a transcendental appears.

FLINT's balls answer False to every comparison when they overlap, which would let NumPy pick a
wrong maximum in silence. `Ball` raises `Undecided` instead, so any code that runs on it is sound.
Floats are refused as operands, so none can leak into a certificate.
"""

from __future__ import annotations

from typing import Any, TypeAlias

from flint import arb, fmpq, fmpz

from theorycheck.core.errors import Undecided, Undefined

# A rational longer than this becomes an enclosure, or repeated squaring would exhaust memory.
MAX_BITS = 60_000

_ROOT_DEGREE = 64  # below which a rational root is looked for
_EXPONENT_BITS = 64  # the most that a whole exponent may have

ZERO, ONE = fmpq(0), fmpq(1)


class Ball:
    """A real number known to lie in an interval.

    One object is one number, so x - x is exactly 0. Adding 0 or multiplying by 1 keeps the object.
    """

    __slots__ = ("interval",)

    def __init__(self, interval: arb) -> None:
        if not interval.is_finite():
            raise Undecided("an enclosure is unbounded")
        self.interval = interval

    def __add__(self, other: Any) -> Number:
        if not is_number(other):
            return NotImplemented
        return self if is_zero(other) else Ball(self.interval + enclose(other))

    def __sub__(self, other: Any) -> Number:
        if not is_number(other):
            return NotImplemented
        return ZERO if other is self else self + -other

    def __rsub__(self, other: Any) -> Number:
        return -self + other

    def __mul__(self, other: Any) -> Number:
        if not is_number(other):
            return NotImplemented
        if not isinstance(other, Ball) and other in (0, 1):
            return self if other else ZERO
        return Ball(self.interval * enclose(other))

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Any) -> Number:
        return divide(self, other) if is_number(other) else NotImplemented

    def __rtruediv__(self, other: Any) -> Number:
        return divide(other, self) if is_number(other) else NotImplemented

    def __neg__(self) -> Ball:
        return Ball(-self.interval)

    def __abs__(self) -> Ball:
        return Ball(abs(self.interval))

    def __lt__(self, other: Any) -> bool:
        return compare(self, other) < 0

    def __le__(self, other: Any) -> bool:
        return compare(self, other) <= 0

    def __gt__(self, other: Any) -> bool:
        return compare(self, other) > 0

    def __ge__(self, other: Any) -> bool:
        return compare(self, other) >= 0

    def __eq__(self, other: object) -> bool:
        return compare(self, other) == 0

    def __bool__(self) -> bool:
        return self != 0

    def __float__(self) -> float:
        return float(self.interval)

    def __repr__(self) -> str:
        return f"Ball({self.interval})"


class Infinity(Ball):
    """Plus or minus infinity. Each equals itself, and 0 times either is 0.

    The difference of two equal ones, and the quotient of any two, are undefined.
    """

    __slots__ = ()

    def __init__(self, interval: arb) -> None:
        self.interval = interval

    def __add__(self, other: Any) -> Number:
        if not is_number(other):
            return NotImplemented
        if isinstance(other, Infinity) and other != self:
            raise Undefined("infinity minus infinity")
        return self

    def __sub__(self, other: Any) -> Number:
        return self + -other if is_number(other) else NotImplemented

    def __mul__(self, other: Any) -> Number:
        return (
            infinity(compare(self, 0) * compare(other, 0)) if is_number(other) else NotImplemented
        )

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Ball:
        return Infinity(-self.interval)

    def __abs__(self) -> Ball:
        return INFINITY

    def __repr__(self) -> str:
        return "infinity" if self > 0 else "-infinity"


class Symbolic(Ball):
    """An exact expression in a parameter. It knows its own sign, which no enclosure tells."""

    __slots__ = ()

    def sign(self) -> int:
        raise NotImplementedError

    def reciprocal(self) -> Number:
        raise NotImplementedError


INFINITY = Infinity(arb.pos_inf())

Number: TypeAlias = fmpq | Ball


def infinity(sign: int) -> Number:
    """Infinity times the sign."""
    if sign == 0:
        return ZERO
    return INFINITY if sign > 0 else -INFINITY


def is_number(x: Any) -> bool:
    return isinstance(x, Ball | fmpq | int | fmpz)


def is_zero(x: Any) -> bool:
    """Whether x is the rational zero. An enclosure never is."""
    return not isinstance(x, Ball) and x == 0


def is_same(x: Any, y: Any) -> bool:
    """Whether x and y are known to be equal. Two enclosures are only if they are one object."""
    if isinstance(x, Infinity) and isinstance(y, Infinity):
        return x == y
    return is_zero(x - y)


def number(x: Any) -> Number:
    """An integer, rational or ball as a Number of bounded length."""
    if isinstance(x, Ball):
        return x
    rational = x if isinstance(x, fmpq) else fmpq(x)
    return rational if rational.height_bits() <= MAX_BITS else Ball(arb(rational))


def enclose(x: Any) -> arb:
    return x.interval if isinstance(x, Ball) else arb(fmpq(x))


def compare(x: Any, y: Any) -> int:
    """The sign of x - y."""
    if x is y:
        return 0
    if not isinstance(x, Ball) and not isinstance(y, Ball):
        return int(fmpq(x) > fmpq(y)) - int(x < y)
    if isinstance(x, Symbolic) or isinstance(y, Symbolic):
        gap = x - y
        return gap.sign() if isinstance(gap, Symbolic) else compare(gap, ZERO)
    a, b = enclose(x), enclose(y)
    if a < b:
        return -1
    if a > b:
        return 1
    if a.is_exact() and b.is_exact():
        return 0
    raise Undecided("two enclosures overlap")


def divide(x: Any, y: Any) -> Number:
    if y == 0:
        raise Undefined("division by zero")
    if type(x) is fmpq and type(y) is fmpq:
        return x / y
    if isinstance(x, Infinity):
        if isinstance(y, Infinity):
            raise Undefined("infinity divided by infinity")
        return x * y
    if isinstance(y, Infinity):
        return ZERO
    if x is y:
        return ONE
    if is_zero(x) or is_zero(y - 1):
        return number(x)
    if isinstance(x, Symbolic) or isinstance(y, Symbolic):
        return x * (y.reciprocal() if isinstance(y, Symbolic) else divide(ONE, y))
    if isinstance(x, Ball) or isinstance(y, Ball):
        return Ball(enclose(x) / enclose(y))
    return fmpq(x) / y


def ratio(x: Number, y: Number) -> Number:
    """x / y, where x / 0 is infinity times the sign of x."""
    return INFINITY * x if y == 0 else divide(x, y)


def maximum(x: Any, y: Any) -> Number:
    try:
        return x if compare(x, y) >= 0 else y
    except Undecided:
        return Ball(enclose(x).max(enclose(y)))


def exp(x: Number) -> Number:
    if isinstance(x, Infinity):
        return maximum(x, ZERO)
    return ONE if is_zero(x) else Ball(enclose(x).exp())


def log(x: Number) -> Number:
    if x <= 0:
        raise Undefined("log of a number that is not positive")
    if isinstance(x, Infinity):
        return x
    return ZERO if is_zero(x - 1) else Ball(enclose(x).log())


def power(x: Any, y: Any) -> Number:
    """x to the y. A negative base needs a whole exponent, and 0**0 is 1."""
    x, y = number(x), number(y)
    if isinstance(y, fmpq) and y.q == 1:
        return _whole_power(x, int(y.p))
    if x < 0:
        if type(y) is Ball and y.interval.contains_integer():
            raise Undecided("an exponent may be whole")
        raise Undefined("a root or fractional power of a negative number")
    if x == 0:
        if y < 0:
            raise Undefined("division by zero")
        return ZERO if y > 0 else ONE
    if isinstance(x, fmpq) and isinstance(y, fmpq) and y.q < _ROOT_DEGREE:
        root = fmpq(x.p.root(int(y.q)), x.q.root(int(y.q)))
        if root ** int(y.q) == x:
            return _whole_power(root, int(y.p))
    return exp(y * log(x))


def _whole_power(x: Number, n: int) -> Number:
    if n < 0:
        return divide(ONE, _whole_power(x, -n))
    if n.bit_length() > _EXPONENT_BITS:
        raise Undecided("an exponent is too large to enclose")
    result: Number = ONE
    for bit in f"{n:b}":
        result = number(result * result * (x if bit == "1" else 1))
    return result


def floor(x: Number) -> Any:
    if isinstance(x, Infinity):
        return x
    if isinstance(x, Ball) and abs(x.interval) > arb(2) ** MAX_BITS:
        raise Undecided("a whole number is too long to write out")
    whole = x.floor() if isinstance(x, fmpq) else x.interval.floor().unique_fmpz()
    if whole is None:
        raise Undecided("an enclosure straddles a whole number")
    return fmpq(whole)


def midpoint(x: Number) -> Number:
    """A number near x with no width, so that subtracting it widens nothing."""
    return Ball(x.interval.mid()) if isinstance(x, Ball) else x
