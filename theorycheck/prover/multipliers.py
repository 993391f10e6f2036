"""Finding multipliers under which relations between scalars sum to `0 > 0`.

Each candidate product is a column of a linear programme, and each monomial a row. HiGHS finds
which columns to use, and their coefficients are then solved for exactly.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, islice, pairwise
from math import comb
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import fmpq, fmpq_mat

from theorycheck.core.arithmetic.work import spend
from theorycheck.kernel.proofs.algebra import (
    ONE,
    Atom,
    Monomial,
    Poly,
    Rational,
    Sign,
    monomial,
    product,
    sign_of,
)
from theorycheck.kernel.proofs.clauses import GOAL, Premise
from theorycheck.prover.division import degree, divided, square_root
from theorycheck.prover.solver import coefficients

Terms: TypeAlias = dict[Monomial, Rational]

_COLUMNS = (0, 1_000, 3_000, 9_000)  # the sizes of programme to try, in tiers
_HIGHEST_DEGREE = 8
_MOST_COVERS, _COVERS_TRIED = 32, 4
_MOST_SQUARED = 12  # monomials whose sums and differences are squared
_MOST_PAIRED, _DIVISIONS = 20, 2  # inequalities that are multiplied in pairs; rounds of division
_NEGLIGIBLE = 1e-10  # a coefficient that HiGHS leaves in place of 0
_WORTH_A_PASS = 0.9  # columns are pruned again if a pass leaves no more than this share
_BESIDE_THE_GOAL = 4  # how much more a factor costs there
_LARGEST = 10**12  # HiGHS cannot use a column with a larger entry


class Column(NamedTuple):
    """A monomial, times the square of a root, times some premises."""

    terms: Terms  # of the whole product
    op: str
    monomial: Monomial = ()
    premises: tuple[Premise, ...] = ()
    root: Poly = ONE

    def __mul__(self, other: Column) -> Column:  # type: ignore[override]
        spend(4_000 + 1_500 * len(self.terms) * len(other.terms))
        terms: Terms = {}
        for m, c in self.terms.items():
            for n, k in other.terms.items():
                both = product(m + n) if m and n else m or n
                terms[both] = terms.get(both, 0) + c * k
        op = next(x for x in ("==", ">=", ">") if x in (self.op, other.op))
        root = self.root if other.root is ONE else other.root
        return Column(
            terms, op, self.monomial + other.monomial, self.premises + other.premises, root
        )


_UNIT = Column({(): 1}, ">")


def _of_premise(x: Premise) -> Column:
    return Column(dict(x.clause[0].poly.terms), x.clause[0].op, premises=(x,))


def _of_monomial(m: Monomial) -> Column:
    is_positive = all(x.sign is Sign.POSITIVE for x in m)
    return Column({m: 1}, ">" if is_positive else ">=", m)


def _square(x: Poly) -> Column:
    return Column(dict((x * x).terms), ">=", root=x)


class Multipliers:
    def __init__(self, premises: Sequence[Premise], spare: Sequence[Premise] = ()) -> None:
        """The spare premises are not needed, but what they say of one atom may lower the degree."""
        atoms = {x for premise in premises for x in premise.clause[0].poly.atoms}
        bounds = (x for x in spare if len(y := x.clause[0].poly.atoms) == 1 and y[0] in atoms)
        self.premises = list(dict.fromkeys([*premises, *bounds]))
        self._rows = [_of_premise(x) for x in self.premises]
        self._monomials = dict.fromkeys(m for x in self._rows for m in x.terms)
        self._products = [m for m in self._monomials if m[1:]]
        self._coefficients = coefficients(self._products)

    def quickly(self) -> list[Any] | None:
        return _solved([_UNIT, *self._rows])

    def at_low_degree(self) -> list[Any] | None:
        return self._first(self._by_degree(self._coefficients, _COLUMNS[1]))

    def by_division(self) -> list[Any] | None:
        """Each relation, or product of two, times what makes its leading term one of another."""
        rows = [x for x in self._rows if not _is_signed_atom(x)]
        equations, signed = [x for x in rows if x.op == "=="], [x for x in rows if x.op != "=="]
        pairs = [x * y for x, y in combinations_with_replacement(signed[:_MOST_PAIRED], 2)]
        squares = [_square(root) for x in rows if (root := square_root(Poly(x.terms.items())))]
        cleared = [x * _of_monomial((y,)) for x in rows for y in _divisors(x.terms)]
        bases = [(max(x.terms, key=degree, default=()), x) for x in (*signed, *pairs, *squares)]
        columns = [_UNIT, *self._rows, *cleared]
        targets = list(dict.fromkeys(m for x in columns for m in x.terms))
        seen = set(targets)
        for _ in range(_DIVISIONS):
            spend(300 * len(bases) * len(targets))
            quotients = ((divided(m, lead), x) for m in targets for lead, x in bases)
            fresh = [x * _of_monomial(m) for m, x in quotients if m is not None and sign_of(m)]
            columns += fresh + [_of_monomial(m) for m in targets if sign_of(m)]
            if len(columns) > _COLUMNS[2]:
                break
            if found := _solved(_with_equations(columns, equations, [()], _COLUMNS[2])):
                return found
            targets = [m for m in dict.fromkeys(m for x in fresh for m in x.terms) if m not in seen]
            seen.update(targets)
        return None

    def thoroughly(self, tiers: int = len(_COLUMNS)) -> list[Any] | None:
        """Multipliers in the coefficients, in more atoms, and in all; the smallest set first."""
        every = dict.fromkeys(x for m in self._monomials for x in m)
        covers = islice(_covers(self._products, self._coefficients), _MOST_COVERS)
        choices = self._coefficients, *sorted(covers, key=len)[:_COVERS_TRIED], every
        distinct = {frozenset(x): x for x in choices}.values()
        for least, most in pairwise(_COLUMNS[: tiers + 1]):
            for atoms in distinct:
                if found := self._first(self._by_degree(atoms, most, least, squares=True)):
                    return found
        return None

    def _first(self, attempts: Iterable[list[Column]]) -> list[Any] | None:
        return next(filter(None, map(_solved, attempts)), None)

    def _by_degree(
        self, atoms: Mapping[Atom, None], most: int, least: int = 0, squares: bool = False
    ) -> Iterator[list[Column]]:
        """Each relation, times products of more and more of those that read only the atoms."""
        among = [x for x in self._rows if all(y in atoms for m in x.terms for y in m)]
        factors = [x for x in among if x.op != "==" and not _is_signed_atom(x)]
        rows = [_UNIT, *(x for x in self._rows if x not in factors and not _is_signed_atom(x))]
        rows += [x for x in self._rows if _is_signed_atom(x) and x not in among]
        rows += self._squares() if squares else []
        factors += [_of_monomial((x,)) for x in atoms if x.sign]
        equations = [x for x in rows if x.op == "=="]
        columns = [x for x in rows if x.op != "=="]
        layer, monomials = [(0, x) for x in columns], list[Monomial]([()])
        for n in range(1, _HIGHEST_DEGREE + 1):
            size = len(rows) * comb(len(factors) + n, n)
            if size > most or not atoms:
                return
            layer = [(k, x * y) for j, x in layer for k, y in enumerate(factors) if k >= j]
            columns += [x for _, x in layer]
            if len(equations) * comb(len(atoms) + n, n) <= most:
                monomials += map(product, combinations_with_replacement(atoms, n))
            if size > least:
                yield _with_equations(columns, equations, monomials, 2 * most)

    def _squares(self) -> list[Column]:
        """Squares of the halves of the monomials, and of sums and differences of two of them."""
        halves = dict.fromkeys(m[::2] for m in self._products if m[::2] == m[1::2])
        roots = [monomial(m) for m in halves][:_MOST_SQUARED]
        found = [_square(x) for x in roots]
        for x, y in combinations([ONE, *roots], 2):
            found += [_square(x + y), _square(x - y)]
        return found + [_square(x) for row in self._rows for x in _completed(row.terms)]


def _covers(products: list[Monomial], fixed: dict[Atom, None]) -> Iterator[dict[Atom, None]]:
    """Ways to add atoms to those that are fixed, so that every product is linear in the rest."""
    rests = ([x for x in m if x not in fixed] for m in products)
    if (rest := next((x for x in rests if x[1:]), None)) is None:
        yield fixed
    for atom in dict.fromkeys(rest or ()):
        yield from _covers(products, fixed | {atom: None})


def _completed(terms: Terms) -> Iterator[Poly]:
    """The roots that completing the square gives, atom by atom, in a quadratic polynomial."""
    x = Poly(terms.items())
    for atom in x.atoms if all(len(m) <= 2 for m in terms) else ():
        if c := dict(x.terms).get((atom, atom)):
            cross = Poly((m, k) for m, k in x.terms if m.count(atom) == 1)
            root = atom.poly + cross.common([atom])[1] * (1 / Fraction(2 * c))
            x -= root * root * c
            yield root


def _is_signed_atom(x: Column) -> bool:
    atom = x.premises[0].clause[0].poly.atom if x.premises else None
    needed = Sign.POSITIVE if x.op == ">" else Sign.NONNEGATIVE
    return atom is not None and x.op != "==" and atom.sign >= needed


def _with_equations(
    columns: list[Column], equations: list[Column], monomials: Iterable[Monomial], most: int
) -> list[Column]:
    """Add each equation times the monomials, and times whatever cancels its leading product."""
    multiples = {(k, m): x * _of_monomial(m) for k, x in enumerate(equations) for m in monomials}
    leading = defaultdict(list)
    for k, x in enumerate(equations):
        lead = max(x.terms, key=degree, default=())
        if lead[1:] or (lead and len(x.terms) <= 2):
            leading[lead[0]].append((k, lead))
    pending = list(dict.fromkeys(m for x in (*columns, *multiples.values()) for m in x.terms))
    seen = set(pending)
    while pending and len(multiples) < most:
        m = pending.pop()
        spend(2_000)
        for k, lead in (x for atom in dict.fromkeys(m) for x in leading[atom]):
            if (rest := divided(m, lead)) is not None and (k, rest) not in multiples:
                multiples[k, rest] = equations[k] * _of_monomial(rest)
                fresh = [n for n in multiples[k, rest].terms if n not in seen]
                seen.update(fresh)
                pending += fresh
    return [*columns, *multiples.values()]


def _divisors(terms: Terms) -> list[Atom]:
    """The positive atoms whose reciprocals the terms hold."""
    bases = dict.fromkeys(x.args[0].atom for m in terms for x in m if x.op == "inverse")
    return [x for x in bases if x is not None and x.sign is Sign.POSITIVE]


def _solved(columns: list[Column]) -> list[Any] | None:
    """The terms of a sum that is 0, in which the strict columns have total weight 1."""
    columns = _usable(columns)
    if not any(x.op == ">" for x in columns):
        return None
    rows, entries = _entries(columns)
    spend(2_000_000 + 8_000 * len(entries))
    weights = _by_simplex(columns, rows, entries)
    if weights is None:
        return None
    return _exactly([x for x, c in zip(columns, weights, strict=True) if abs(c) > _NEGLIGIBLE])


def _by_simplex(
    columns: list[Column], rows: int, entries: list[tuple[int, int, Rational]]
) -> list[float] | None:
    """The cheapest weights of the columns under which row 0 sums to 1, and every other to 0."""
    import highspy

    i, j, values = zip(*entries, strict=True)
    lp = highspy.HighsLp()
    lp.num_row_, lp.num_col_ = rows, len(columns)
    lp.row_lower_ = lp.row_upper_ = 1.0 * (np.arange(rows) == 0)
    lp.col_cost_ = np.array([_cost(x) for x in columns], float)
    lp.col_lower_ = np.array([-np.inf if x.op == "==" else 0.0 for x in columns])
    lp.col_upper_ = np.full(len(columns), np.inf)
    lp.a_matrix_.start_ = np.searchsorted(j, np.arange(len(columns) + 1)).tolist()
    lp.a_matrix_.index_, lp.a_matrix_.value_ = list(i), list(map(float, values))
    solver = highspy.Highs()  # type: ignore[no-untyped-call]
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("solver", "simplex")
    solver.setOptionValue("simplex_iteration_limit", 4 * rows + 100)
    solver.passModel(lp)
    solver.run()
    spend(40 * rows * max(0, solver.getInfo().simplex_iteration_count))
    is_solved = solver.getModelStatus() == highspy.HighsModelStatus.kOptimal
    return list(solver.getSolution().col_value) if is_solved else None


def _cost(x: Column) -> int:
    """Short products make a proof easier to read, above all beside the failure of the goal."""
    if x.op == "==":
        return 0
    length = len(x.monomial) + len(x.premises)
    return 1 + length * (_BESIDE_THE_GOAL if any(y.reason == GOAL for y in x.premises) else 1)


def _usable(columns: list[Column]) -> list[Column]:
    """Without the columns that hold a monomial that nothing can cancel."""
    columns = [x for x in columns if all(-_LARGEST < c < _LARGEST for c in x.terms.values())]
    while True:
        spend(3_000 * len(columns))
        sides = {(m, c > 0) for x in columns for m, c in x.terms.items() if c}
        sides |= {(m, c < 0) for x in columns if x.op == "==" for m, c in x.terms.items() if c}
        kept = [x for x in columns if all((m, c < 0) in sides for m, c in x.terms.items() if c)]
        if len(kept) > _WORTH_A_PASS * len(columns) or not kept:
            return kept
        columns = kept


def _entries(columns: Sequence[Column]) -> tuple[int, list[tuple[int, int, Rational]]]:
    """The number of rows, and the matrix. Row 0 marks the strict columns."""
    rows: dict[Monomial, int] = {}
    entries: list[tuple[int, int, Rational]] = []
    for j, x in enumerate(columns):
        entries += [(0, j, 1)] if x.op == ">" else []
        entries += [(rows.setdefault(m, len(rows) + 1), j, c) for m, c in x.terms.items() if c]
    return len(rows) + 1, entries


def _exactly(columns: list[Column]) -> list[Any] | None:
    rows, entries = _entries(columns)
    spend(100 * rows * len(columns))
    system = fmpq_mat(rows, len(columns) + 1)
    for i, j, c in [*entries, (0, len(columns), 1)]:
        system[i, j] = fmpq(c.numerator, c.denominator)
    reduced, rank = system.rref()
    summed: dict[tuple[tuple[Premise, ...], Poly], list[tuple[Monomial, Rational]]] = {}
    j = 0
    for i in range(rank):
        while not reduced[i, j]:
            j += 1
        weight = reduced[i, len(columns)]
        if j == len(columns) or (weight < 0 and columns[j].op != "=="):
            return None
        term = product(columns[j].monomial), Fraction(int(weight.p), int(weight.q))
        summed.setdefault((columns[j].premises, columns[j].root), []).append(term)
    found = ((Poly(terms), *key) for key, terms in summed.items())
    return [[x, lines] if root is ONE else [x, lines, root] for x, lines, root in found if x.terms]
