"""The operations of the language that are not linear, each with its normal form.

Every rewriting here is one of the `LAWS`. An operation that is partial may be called
only where it is defined: `translate` records what that takes.
"""

from __future__ import annotations

from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from theorycheck.core.kinds import Domain
from theorycheck.kernel.proofs.algebra import ONE, ZERO, Atom, Poly, Relation, Sign, atoms_in
from theorycheck.kernel.proofs.letters import joined, without
from theorycheck.kernel.proofs.linear import (
    STEP,
    Kernel,
    abstracted,
    placed,
    shared_elements,
    size,
    total,
)

UNROLLED = 24  # the most steps of a loop, or factors of a power, that are written out


def unrolled(count: int | None) -> int:
    """How many to write out, of so many steps or factors that are sure to be there."""
    return count if count is not None and 0 <= count <= UNROLLED else 0


class Model(NamedTuple):
    setting: str
    kernel: Kernel
    r: Poly
    gamma: Poly
    mu: Poly

    @property
    def table(self) -> str:
        return "hsa" if self.setting == "episodic" else "sa"

    @property
    def passive(self) -> str:
        """The axes along which it is a family of models."""
        rows = without(joined(*(x.axes for x in atoms_in(self.kernel))), "sta")
        return joined(rows, without(self.r.axes + self.mu.axes, self.table), self.gamma.axes)


def word(name: str, m: Model, args: tuple[Poly, ...], axes: str, row: str = "") -> Atom:
    """A word of the model, with those axes and any others that its arguments vary along."""
    m = m._replace(r=ZERO) if name == "d" else m  # which does not read the rewards
    others = without(joined(*(x.axes for x in args)), "hsa")
    domain = Domain.REAL if not row else Domain.VERTEX if name == "pistar" else Domain.SIMPLEX
    return Atom(name, (m, *args), joined(axes, others, m.passive), domain, row=row)


def position(axis: str) -> Poly:
    """0, 1, 2, ... along the axis."""
    return (STEP if axis == "h" else Atom("position", (), axis, Domain.NATURAL)).poly


def indicator(x: Poly) -> Poly:
    """1 where x >= 0, and 0 elsewhere."""
    if Relation(x, ">=").evident or Relation(-x, ">").evident:
        return Poly.of(int(Relation(x, ">=").evident))
    return Atom("indicator", (x.scaled()[1],), x.axes, Domain.UNIT).poly


def reduced(op: str, axes: str, x: Poly) -> Poly:
    """The sum, max or min along the axes."""
    return (
        total(axes, x) if op == "sum" else largest(axes, x) if op == "max" else -largest(axes, -x)
    )


def largest(axes: str, x: Poly) -> Poly:
    """An array that is not negative, and is the same along the axes, comes out as a factor."""
    varying = x.along(axes)
    if not varying.terms:
        return x
    factor, unit = varying.common(
        y for y in varying.atoms if y.sign and not set(y.axes) & set(axes)
    )
    if not factor.axes:
        factor, unit = ONE, varying
    shared = shared_elements(unit.atoms, axes)
    c, unit = abstracted(shared, unit).scaled() if shared else unit.scaled()
    left = without(unit.axes, axes)
    atom = Atom("max", (without(unit.axes, left), unit), left, sign=unit.sign)
    return x - varying + factor * placed(shared, atom.poly) * c


def absolute(x: Poly) -> Poly:
    factor, x = x.common(y for y in x.atoms if y.sign)
    c, x = x.scaled()
    if x.terms and x.terms[0][1] < 0:
        x = -x
    return factor * (x if x.sign else Atom("abs", (x,), x.axes, sign=Sign.NONNEGATIVE).poly) * c


def maximum(x: Poly, y: Poly) -> Poly:
    return (x + y + absolute(x - y)) * Fraction(1, 2)


def inverse(x: Poly) -> Poly:
    if not x.terms:
        return ZERO  # never defined, so any value will do
    if len(x.terms) > 1:
        c, unit = x.scaled()
        return _inverse(unit) * (1 / Fraction(c))
    ((monomial, c),) = x.terms
    factors = (y.args[0] if y.op == "inverse" else _inverse(y.poly) for y in monomial)
    return reduce(Poly.__mul__, factors, Poly.of(1 / Fraction(c)))


def _inverse(x: Poly) -> Poly:
    return Atom("inverse", (x,), x.axes, sign=Sign.POSITIVE if x.sign else Sign.ANY).poly


def power(x: Poly, n: Poly) -> Poly:
    """If n is a natural number by its form, the factors that it is sure to give are set apart."""
    sure = unrolled(n.least)
    if not (rest := n - sure).terms or x == ONE:
        return x**sure
    return x**sure * Atom("power", (x, rest), joined(x.axes, n.axes), sign=x.sign).poly


def exp(x: Poly) -> Poly:
    for y in x.atoms:
        if y.op == "log":
            n = x.coefficient(y)
            if n.least is not None and n.least >= 0:
                return power(y.args[0], n) * exp(x - n * y.poly)
    by_action = x.along("a")
    return _exp(by_action) * _exp(x - by_action)


def _exp(x: Poly) -> Poly:
    return Atom("exp", (x,), x.axes, sign=Sign.POSITIVE).poly if x.terms else ONE


def log(x: Poly) -> Poly:
    if len(x.terms) != 1 or x.terms[0][1] < 0:
        return _log(x)
    ((monomial, c),) = x.terms
    if not all(y.sign is Sign.POSITIVE for y in monomial):
        return _log(x)
    return sum(map(_log_of_positive, monomial), start=_log(Poly.of(c)))


def _log_of_positive(x: Atom) -> Poly:
    match x.op, x.args:
        case "exp", (y,):
            return y
        case "inverse", (y,) if y.sign is Sign.POSITIVE:
            return -log(y)
        case "tilt", (axis, base, y) if base.sign is Sign.POSITIVE:
            return log(base) + y - log(total(axis, base * exp(y)))
    return _log(x.poly)


def _log(x: Poly) -> Poly:
    return ZERO if x == ONE else Atom("log", (x,), x.axes).poly


def greedy(f: Poly) -> Poly:
    _, f = f.along("a").scaled()
    return Atom("greedy", (f,), joined(f.axes, "a"), Domain.VERTEX, row="a").poly


def uniform(axis: str) -> Poly:
    return inverse(size(axis))


def tilt(axis: str, base: Poly, x: Poly) -> Poly:
    """The distribution along the axis that is proportional to base * exp(x)."""
    if (inner := base.atom) is not None and inner.op == "tilt" and inner.args[0] == axis:
        base, x = inner.args[1], inner.args[2] + x
    if not (x := x.along(axis)).terms:
        return base
    sign = Sign.POSITIVE if base.sign is Sign.POSITIVE else Sign.NONNEGATIVE
    axes = joined(base.axes, x.axes)
    return Atom("tilt", (axis, base, x), axes, Domain.SIMPLEX, sign, row=axis).poly
