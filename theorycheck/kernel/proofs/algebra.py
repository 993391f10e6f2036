"""Polynomials with rational coefficients, in atoms that stand for scalars, vectors and tables.

Nothing here knows a size. A polynomial varies along the axes of its atoms, and is the same along
any other, so spreading changes nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from fractions import Fraction
from functools import cached_property
from hashlib import blake2b
from typing import Any, NamedTuple, TypeAlias

from theorycheck.core.arithmetic.work import spend
from theorycheck.core.kinds import Domain
from theorycheck.core.terms import Term
from theorycheck.kernel.proofs.letters import joined

Rational: TypeAlias = int | Fraction

# Operations whose parts may hold loop variables, or be undefined.
CLOSED = ("iterate", "settled", "fold", "fix", "best", "every", "opaque")

_MAX_DEGREE = 64
_MAX_BITS = 8192  # of a numerator or a denominator


class Obstacle(Exception):
    """Something that there is no rule for. In its text, `{}` stands for the term."""

    def __init__(self, what: str, term: Term | None = None) -> None:
        super().__init__(what)
        self.term = term


class Sign(IntEnum):
    ANY = 0
    NONNEGATIVE = 1
    POSITIVE = 2


_SIGNS = {
    **dict.fromkeys([Domain.POSITIVE, Domain.INSIDE, Domain.COUNT], Sign.POSITIVE),
    **dict.fromkeys([Domain.UNIT, Domain.DISCOUNT, Domain.NATURAL], Sign.NONNEGATIVE),
    **dict.fromkeys([Domain.SIMPLEX, Domain.VERTEX, Domain.NONNEGATIVE], Sign.NONNEGATIVE),
    Domain.SUBSIMPLEX: Sign.NONNEGATIVE,
}


class Atom(int):
    """A term that is not taken apart further.

    As an integer it is a 128-bit digest of its parts. So atoms that are built alike are equal, and
    they sort the same way in every run.
    """

    op: str
    args: tuple[Any, ...]
    axes: str
    domain: Domain
    row: str  # the axis along which it sums to 1, or to at most 1
    sign: Sign
    depth: int  # how many transitions ahead it looks, through sums and means
    equation: Poly | None = None  # of a solution: what is 0
    # Of an optimum or a quantifier: what must be known of a value, and the premises that follow.
    instance: Callable[[Poly], tuple[list[Relation], tuple[Any, ...]]] | None = None

    def __new__(
        cls,
        op: str,
        args: tuple[Any, ...] = (),
        axes: str = "",
        domain: Domain = Domain.REAL,
        sign: Sign = Sign.ANY,
        depth: int = 0,
        row: str = "",
    ) -> Atom:
        spend(12_000)
        parts = repr((op, args, axes, domain.name, row)).encode()
        atom = super().__new__(cls, int.from_bytes(blake2b(parts, digest_size=16).digest()))
        atom.op, atom.args, atom.axes, atom.domain, atom.depth = op, args, axes, domain, depth
        atom.sign, atom.row = max(sign, _SIGNS.get(domain, Sign.ANY)), row
        return atom

    @cached_property
    def poly(self) -> Poly:
        return monomial((self,))

    @property
    def base(self) -> Atom:
        """The array that it is an entry of, or else itself."""
        return self.args[0] if self.op == "at" else self

    def sums_to_one(self, axis: str) -> bool:
        return self.domain.stochastic and self.row == axis


Monomial: TypeAlias = tuple[Atom, ...]  # sorted, with repeats


def rational(x: Rational) -> Rational:
    """As an integer if it is one, since those are far quicker."""
    top, bottom = x.as_integer_ratio()
    if top.bit_length() > _MAX_BITS or bottom.bit_length() > _MAX_BITS:
        raise Obstacle("numbers of thousands of digits")
    return top if bottom == 1 else x


def product(atoms: Iterable[Atom]) -> Monomial:
    """An atom cancels its own reciprocal, which exists only where that atom is not 0."""
    factors = sorted(atoms)
    if len(factors) > _MAX_DEGREE:
        raise Obstacle(f"a product of more than {_MAX_DEGREE} factors")
    for atom in [x for x in factors if x.op == "inverse"]:
        if (base := atom.args[0].atom) is not None and base in factors and atom in factors:
            factors.remove(base)
            factors.remove(atom)
    return tuple(factors)


def omitting(factors: Monomial, k: int) -> Monomial:
    return factors[:k] + factors[k + 1 :]


def sign_of(factors: Monomial) -> Sign:
    if any(not x.sign and factors.count(x) % 2 for x in factors):
        return Sign.ANY
    return Sign.POSITIVE if all(x.sign is Sign.POSITIVE for x in factors) else Sign.NONNEGATIVE


class Poly:
    """A sum of monomials with rational coefficients, in one normal form."""

    _hash: int | None = None

    def __init__(self, terms: Iterable[tuple[Monomial, Rational]] = ()) -> None:
        summed: dict[Monomial, Rational] = {}
        for m, c in terms:
            summed[m] = summed[m] + c if m in summed else c
        self.terms = tuple(sorted([(m, rational(c)) for m, c in summed.items() if c]))
        self.atoms = tuple({x: None for m, _ in self.terms for x in m})
        spend(3_000 + 1_500 * len(summed))

    @staticmethod
    def of(x: Poly | Rational) -> Poly:
        return x if isinstance(x, Poly) else Poly([((), x)])

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(self.terms)
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Poly) and self.terms == other.terms

    def __repr__(self) -> str:
        return f"Poly{self.terms}"

    def __add__(self, other: Poly | Rational) -> Poly:
        return Poly(self.terms + Poly.of(other).terms)

    def __neg__(self) -> Poly:
        return self * -1

    def __sub__(self, other: Poly | Rational) -> Poly:
        return self + other * -1

    def __mul__(self, other: Poly | Rational) -> Poly:
        if not isinstance(other, Poly):
            return Poly((m, c * other) for m, c in self.terms)
        spend(3_000 * len(self.terms) * len(other.terms))
        return Poly((product(m + n), c * k) for m, c in self.terms for n, k in other.terms)

    def __pow__(self, n: int) -> Poly:
        if n > _MAX_DEGREE:
            raise Obstacle(f"a power above {_MAX_DEGREE}")
        result = ONE
        for _ in range(n):
            result = result * self
        return result

    @cached_property
    def axes(self) -> str:
        return joined(*[x.axes for x in self.atoms])

    @property
    def atom(self) -> Atom | None:
        """The atom that it is, if it is just one."""
        match self.terms:
            case (((x,), 1),):
                return x
        return None

    @property
    def offset(self) -> Rational:
        return self.terms[0][1] if self.terms and not self.terms[0][0] else 0

    @property
    def constant(self) -> Rational | None:
        return None if self.atoms else self.offset

    def along(self, axes: str) -> Poly:
        """The terms that vary along one of the axes."""
        return Poly(t for t in self.terms if any(a in x.axes for x in t[0] for a in axes))

    def coefficient(self, atom: Atom) -> Poly:
        """The terms that hold the atom, each divided by it once."""
        return Poly((omitting(m, m.index(atom)), c) for m, c in self.terms if atom in m)

    def scaled(self) -> tuple[Rational, Poly]:
        """A positive number, and the polynomial with first coefficient 1 or -1 that it scales."""
        first = self.terms[0][1] if self.terms else 1
        c = max(first, -first)
        return c, self if c == 1 else self * (1 / Fraction(c))

    def common(self, among: Iterable[Atom]) -> tuple[Poly, Poly]:
        """The product of those of the atoms that divide every term, and what is left."""
        factor, rest = [], [(list(m), c) for m, c in self.terms]
        for x in among:
            while rest and all(x in m for m, _ in rest):
                factor.append(x)
                for m, _ in rest:
                    m.remove(x)
        return Poly([(product(factor), 1)]), Poly((tuple(m), c) for m, c in rest)

    @cached_property
    def sign(self) -> Sign:
        """What the form alone shows of every entry."""
        match self.terms:
            case (((), c), ((x,), k)) if c >= -k > 0 and x.domain in BELOW_ONE:
                return Sign.POSITIVE
            case (((), c), ((x,), k)) if c >= -k > 0 and x.domain in AT_MOST_ONE:
                return Sign.NONNEGATIVE
        if any(c < 0 or not sign_of(m) for m, c in self.terms):
            return Sign.ANY
        return max((sign_of(m) for m, _ in self.terms), default=Sign.NONNEGATIVE)

    @property
    def whole(self) -> bool:
        integers = all(c.denominator == 1 for _, c in self.terms)
        return integers and all(x.domain.whole or x.op == "floor" for x in self.atoms)

    @property
    def least(self) -> int | None:
        """Its least value, if it is a whole number that grows with each of its atoms."""
        is_natural = all(x.domain.whole for x in self.atoms) and self.whole
        if not is_natural or any(m and c < 0 for m, c in self.terms):
            return None
        return int(sum(c for m, c in self.terms if all(x.domain is Domain.COUNT for x in m)))


AT_MOST_ONE = (Domain.UNIT, Domain.SIMPLEX, Domain.VERTEX, Domain.SUBSIMPLEX)
BELOW_ONE = (Domain.DISCOUNT, Domain.INSIDE)
ZERO, ONE = Poly(), Poly.of(1)


def monomial(factors: Monomial) -> Poly:
    return Poly([(factors, 1)])


class Relation(NamedTuple):
    """That every entry of a polynomial is >=, >, == or != 0, is "whole", or is "defined"."""

    poly: Poly
    op: str

    @property
    def evident(self) -> bool:
        """Whether it holds by its form alone."""
        x = self.poly
        match self.op:
            case ">=":
                return bool(x.sign) or ((least := x.least) is not None and least >= 0)
            case ">":
                return x.sign is Sign.POSITIVE or (x.least or 0) > 0
            case "!=":
                return Relation(x, ">").evident or Relation(-x, ">").evident
            case "==":
                return not x.terms
        return self.op == "whole" and x.whole


def parts_of(atom: Atom) -> Iterator[Atom]:
    """The atoms that are defined wherever this one is. A loop's body may not be."""
    if atom.op == "iterate":
        return atoms_in(atom.args[-2:])
    return atoms_in(() if atom.op in CLOSED else atom.args)


def atoms_in(part: Any) -> Iterator[Atom]:
    """The outermost atoms in an argument of an atom."""
    if isinstance(part, Atom):
        yield part
    elif isinstance(part, Poly):
        yield from part.atoms
    elif isinstance(part, tuple):
        for x in part:
            yield from atoms_in(x)
