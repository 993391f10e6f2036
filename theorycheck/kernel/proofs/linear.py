"""The linear operations on polynomials: entries, renamed axes, sums and means over next states.

They are pushed down to single monomials, so most identities hold by form. A sum over next states
is written as `P` and goes inside any other sum; one over a declared set goes further inside still.
"""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from math import prod
from typing import Any, TypeAlias

from theorycheck.core.kinds import Domain
from theorycheck.kernel.proofs.algebra import (
    ONE,
    ZERO,
    Atom,
    Monomial,
    Obstacle,
    Poly,
    Sign,
    monomial,
    omitting,
    product,
    sign_of,
)
from theorycheck.kernel.proofs.letters import LETTERS, POOLS, joined, pool_of, without

SIZES = {axis: Atom(name, domain=Domain.COUNT) for axis, name in zip("hsa", "HSA", strict=True)}
STEP = Atom("h", (), "h", Domain.NATURAL)
MORE = Atom("more", (), "h", Domain.UNIT)  # P(1) if episodic: 1, and 0 at the last step

# Where an axis is read: another axis, an element as a polynomial, or a number that names some one.
Place: TypeAlias = str | Poly | int

# Whose transitions: () for the MDP's own; a model's name and its place in a sequence; or an array
# over s, a and t.
Kernel: TypeAlias = tuple[Any, ...]


def size(axis: str) -> Poly:
    first = pool_of(axis)[0]
    return (SIZES.get(first) or Atom("size", (first,), domain=Domain.COUNT)).poly


def fresh(axis: str, taken: str) -> str:
    """Another letter for the same set."""
    if not (free := without(pool_of(axis), taken)):
        raise Obstacle("so many axes over one set")
    return free[0]


def placed(places: Mapping[str, Place], x: Poly) -> Poly:
    """x with all these axes read at their places at once."""
    if all(places.get(axis, axis) == axis for axis in x.axes):
        return x
    step, terms = places.get("h"), list[tuple[Monomial, Any]]()
    for factors, c in x.terms:
        steps = factors.count(STEP) if isinstance(step, Poly) else 0
        moved = (_placed(places, y) for y in factors if not (steps and y == STEP))
        term = product(y for y in moved if y is not None), c
        terms += (Poly([term]) * step**steps).terms if isinstance(step, Poly) and steps else [term]
    return Poly(terms)


def entry(axis: str, place: Place, x: Poly) -> Poly:
    return placed({axis: place}, x)


def unplaced(x: Atom) -> tuple[Atom, dict[str, Place]]:
    """The array that x reads, and where it reads each axis."""
    base, places = x.args if x.op == "at" else (x, ())
    return base, {axis: axis for axis in base.axes} | dict(places)


def _placed(places: Mapping[str, Place], x: Atom) -> Atom | None:
    """None stands for 1."""
    if all(places.get(axis, axis) == axis for axis in x.axes):
        return x
    base, old = unplaced(x)
    new = [places.get(y, y) if isinstance(y, str) else y for y in old.values()]
    if base.op == "delta" and new[0] == new[1]:
        return None
    return _at(base, sorted(new, key=_order) if base.op == "delta" else new)


def _order(place: Place) -> tuple[int, str]:
    return (LETTERS.index(place), "") if isinstance(place, str) else (len(LETTERS), repr(place))


def _at(base: Atom, places: list[Place]) -> Atom:
    if not (moved := tuple((x, y) for x, y in zip(base.axes, places, strict=True) if x != y)):
        return base
    row = dict(moved).get(base.row, base.row)
    if not (isinstance(row, str) and places.count(row) == 1):
        row = ""
    domain = Domain.UNIT if base.row and not row else base.domain
    axes = joined(*(y for y in places if isinstance(y, str)))
    return Atom("at", (base, moved), axes, domain, base.sign, base.depth, row)


def delta(axis: str, place: Place) -> Poly:
    """1 where the axis is at the place, and 0 elsewhere."""
    first = pool_of(axis)[0]
    second = fresh(axis, first)
    identity = Atom("delta", (), first + second, Domain.UNIT)
    return placed({first: axis, second: place}, identity.poly)


def total(axes: str, x: Poly) -> Poly:
    """The sum along the axes."""
    for axis in reversed(axes):
        terms = []
        for factors, c in x.terms:
            outer = tuple(y for y in factors if axis not in y.axes)
            summed = _summed(axis, tuple(y for y in factors if axis in y.axes))
            terms += [(product(outer + m), c * k) for m, k in summed.terms]
        x = Poly(terms)
    return x


def _summed(axis: str, inner: Monomial) -> Poly:
    """The sum of a product, each of whose factors varies along the axis."""
    if not inner or (len(inner) == 1 and inner[0].sums_to_one(axis)):
        return ONE if inner else size(axis)
    for rule in (_selected, _ahead, _exchanged):
        for k, x in enumerate(inner):
            if (found := rule(axis, x, omitting(inner, k))) is not None:
                return found
    letters = joined(*(x.axes for x in inner))
    if shared := shared_elements(inner, axis):
        return placed(shared, total(axis, abstracted(shared, monomial(inner))))
    for pool in dict.fromkeys(map(pool_of, letters)):
        used = sorted((x for x in pool if x in letters), key=lambda x: x != axis)
        if "".join(used) != pool[: len(used)]:
            names = dict(zip(used, pool, strict=False))
            renamed = total(names.get(axis, axis), placed(names, monomial(inner)))
            return placed({new: old for old, new in names.items()}, renamed)
    sign, weak = sign_of(inner), [y for y in inner if y.sign is not Sign.POSITIVE]
    if len(weak) == 1 and weak[0].sums_to_one(axis):
        sign = Sign.POSITIVE
    return Atom("sum", (axis, inner), without(letters, axis), sign=sign, depth=_depth(inner)).poly


def _selected(axis: str, x: Atom, rest: Monomial) -> Poly | None:
    """A one-hot row picks one entry, and so one entry of each factor."""
    base, places = unplaced(x)
    if base.op == "delta":
        (other,) = (y for y in places.values() if y != axis)
        return entry(axis, other, monomial(rest))
    if x.domain is Domain.VERTEX and x.row == axis and (rest[1:] or rest == (x,)):
        return prod((_summed(axis, product((x, y))) for y in rest if y != x), start=ONE)
    return None


def _ahead(axis: str, x: Atom, rest: Monomial) -> Poly | None:
    """A sum over the next states of a kernel is its `P`, and one of `abs(P - M.P)` is `l1`."""
    base, places = unplaced(x)
    if base.axes != "sta" or places["t"] != axis or places["s"] == axis:
        return None
    v, pair = monomial(rest), {"s": places["s"], "a": places["a"]}
    if base.op == "abs" and not rest and len(terms := base.args[0].terms) == 2:
        rows = [m[0] for m, _ in terms if len(m) == 1 and m[0].sums_to_one("t")]
        if [y.axes for y in rows] == ["sta"] * 2 and {c for _, c in terms} == {1, -1}:
            return placed(pair, distance(kernel_of(rows[0].poly), kernel_of(rows[1].poly), "sa"))
    if base.row != "t" or "h" in v.axes or any(y in pair.values() for y in v.axes):
        return None
    names = {axis: "s"}
    for y in without(v.axes, axis):
        names[y] = fresh(y, "".join(["sta", v.axes, *names.values()])) if y in "sa" else y
    mean = expect((kernel_of(base.poly),), "sa", placed(names, v))
    return placed({new: old for old, new in names.items()} | pair, mean)


def _exchanged(axis: str, x: Atom, rest: Monomial) -> Poly | None:
    """Two sums in the other order, if that is their normal one."""
    base, places = unplaced(x)
    own = [y for y, place in places.items() if place == axis]
    taken = joined(x.axes, *(y.axes for y in rest))
    if base.op == "P" and not base.args[0][1:] and not set(own) & set("hsa"):
        if "h" in base.axes:
            return None
        (kernel,), inner = base.args
        letter = fresh("s", taken)
        here = {"s": places["s"], "a": places["a"], "t": letter}
        body = placed(here, rows_of(kernel, "sa")) * placed(places | {"s": letter}, monomial(inner))
        return total(letter + axis, body * monomial(rest))
    if base.op != "sum" or any(_arrives(y, base.args[0]) for y in base.args[1]):
        return None
    bound, inner = base.args
    is_alone = not any(y.base.op == "sum" for y in rest)
    is_gradient = any(y.base.op == "V" and set(own) & set(y.axes) for y in inner)
    is_later = POOLS.index(pool_of(axis)) > POOLS.index(pool_of(bound))
    if not (_arrives(x, axis) or (is_alone and is_later and not is_gradient)):
        return None
    letter = fresh(bound, taken)
    return total(letter + axis, placed(places | {bound: letter}, monomial(inner)) * monomial(rest))


def _arrives(x: Atom, axis: str) -> bool:
    """Whether the axis is that of the next state, in some kernel that x sums over."""
    base, places = unplaced(x)
    own = [y for y, place in places.items() if place == axis]
    if base.op in ("sum", "P"):
        inner = [y for y in own if base.op == "sum" or y not in "hsa"]
        return any(_arrives(factor, y) for y in inner for factor in base.args[1])
    return base.axes == "sta" and base.row == "t" and "t" in own


def shared_elements(atoms: Monomial, axes: str) -> dict[str, Poly]:
    """The sets that the atoms read at one element and, but for these axes, nowhere else."""
    read: dict[str, set[Place]] = {}
    for x in atoms:
        for axis, place in unplaced(x)[1].items():
            if not (isinstance(place, str) and place in axes):
                read.setdefault(pool_of(axis), set()).add(place)
    only = ((pool, x) for pool, places in read.items() if len(places) == 1 for x in places)
    return {
        fresh(pool[0], axes): place
        for pool, place in only
        if isinstance(place, Poly) and pool != "h"
    }


def abstracted(elements: Mapping[str, Poly], x: Poly) -> Poly:
    """The array whose entry at those elements is x."""
    letters = {(pool_of(axis), place): axis for axis, place in elements.items()}

    def lifted(y: Atom) -> Atom:
        base, places = unplaced(y)
        return _at(base, [letters.get((pool_of(axis), z), z) for axis, z in places.items()])  # type: ignore[arg-type]

    return Poly((product(map(lifted, factors)), c) for factors, c in x.terms)


def _depth(factors: Monomial) -> int:
    return max((x.depth for x in factors), default=0)


def kernel_of(rows: Poly) -> Kernel:
    is_named = rows.atom is not None and rows.atom.op == "rows" and rows.atom.domain.stochastic
    return rows.atoms[0].args[0] if is_named else (rows,)


def rows_of(kernel: Kernel, table: str) -> Poly:
    if kernel and isinstance(kernel[0], Poly):
        return kernel[0]
    return Atom("rows", (kernel,), joined(table, "t"), Domain.SIMPLEX, depth=1, row="t").poly


def domain_of_rows(kernel: Kernel) -> Domain:
    """SIMPLEX or SUBSIMPLEX; or REAL, if the kernel is an array that is built from others."""
    if not (kernel and isinstance(kernel[0], Poly)):
        return Domain.SIMPLEX
    if (x := kernel[0].atom) is None or x.op == "at" or (x.axes, x.row) != ("sta", "t"):
        return Domain.REAL
    return Domain.SIMPLEX if x.domain.stochastic else Domain.SUBSIMPLEX


def expect(kernels: tuple[Kernel, ...], table: str, v: Poly) -> Poly:
    """P(v) for one kernel. For two, the same with the smaller of their two probabilities."""
    if (domain := domain_of_rows(kernels[0])) is Domain.REAL:
        if kernels[1:]:
            raise Obstacle("a coupling of rows that are built from others")
        rows = rows_of(kernels[0], table)
        letter = fresh("s", rows.axes.replace("t", "") + v.axes + "s")
        return total(letter, entry("t", letter, rows) * entry("s", letter, v))
    terms: list[tuple[Monomial, Any]] = []
    for factors, c in v.terms:
        outer = tuple(y for y in factors if "s" not in y.axes and "h" not in y.axes)
        inner = tuple(y for y in factors if y not in outer and y != STEP)
        if inner:
            sign, axes = min(sign_of(inner), Sign.NONNEGATIVE), (y.axes for y in inner)
            args = (kernels, inner), joined(table, *axes)
            mean = Atom("P", *args, sign=sign, depth=1 + _depth(inner)).poly
        elif domain is Domain.SUBSIMPLEX:
            mean = Atom("P", (kernels, ()), table, Domain.UNIT).poly
        else:
            mean = MORE.poly if "h" in table else ONE
            if kernels[1:]:
                mean -= mean * distance(kernels[0], kernels[1], table) * Fraction(1, 2)
        if steps := factors.count(STEP):
            mean *= (STEP.poly + 1) ** steps
        terms += [(product(m + outer), k * c) for m, k in mean.terms]
    return Poly(terms)


def distance(one: Kernel, other: Kernel, table: str) -> Poly:
    if one == other:
        return ZERO
    if {domain_of_rows(one), domain_of_rows(other)} != {Domain.SIMPLEX}:
        raise Obstacle("`l1` of a model whose rows are built from others")
    return Atom("l1", (tuple(sorted((one, other), key=repr)),), table, sign=Sign.NONNEGATIVE).poly
