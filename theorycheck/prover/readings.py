"""The ways to read an atom as an entry, a weighted sum or a next-state mean of other atoms."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator

from theorycheck.core.kinds import Domain
from theorycheck.kernel.proofs.algebra import (
    AT_MOST_ONE,
    ONE,
    Atom,
    Monomial,
    Poly,
    Relation,
    monomial,
    omitting,
)
from theorycheck.kernel.proofs.clauses import Disjunction, Reason
from theorycheck.kernel.proofs.linear import Kernel
from theorycheck.kernel.proofs.moves import Ahead, AtPlace, Mean, Move, Renamed

_ROW_AND_ONE_HOT = {Domain.SIMPLEX, Domain.VERTEX}  # the distance between them is a polynomial
_OF_RATIOS = ("first visit", "largest ratio")  # facts that compare two distributions


class Readings:
    """Which weights and couplings are worth trying depends on what the case says, so it is told."""

    def __init__(self, table: str, knows: Callable[[Relation], bool]) -> None:
        self._table, self._knows = table, knows
        self.has_ratio = False  # whether the case divides by an array
        self._equated: set[Atom] = set()  # weights that the case gives another form of
        self._pairs: list[tuple[Kernel, ...]] = []  # whose distance the case reads
        # For each distribution, the differences that hold it and are not negative.
        self._differences: dict[Atom, dict[Poly, None]] = defaultdict(dict)

    def note_clause(self, clause: Disjunction, reason: Reason, at_every_step: bool) -> None:
        atoms = [atom for x in clause for atom in x.poly.atoms]
        is_general = reason.source in ("fact", "law")
        if clause[0].op == "==" and not is_general:
            self._equated.update(x for x in atoms if x.domain.stochastic or x.op == "opaque")
        if reason.name == "mean reward" or reason.source == "theorem":
            self._equated.update(x.base for x in atoms if _is_gradient(x.base))
        is_inequality = len(clause) == 1 and clause[0].op != "==" and at_every_step
        if is_inequality and (not is_general or (self.has_ratio and reason.name in _OF_RATIOS)):
            self._note_difference(clause[0].poly)

    def _note_difference(self, x: Poly) -> None:
        """An inequality between distributions makes their difference a weight."""
        varying = [[y for y in factors if y.axes] for factors, _ in x.terms]
        weights = [y for factors in varying for y in factors]
        is_linear = len(varying) > 1 and all(len(y) <= 1 for y in varying)
        if is_linear and all(y.domain.stochastic for y in weights):
            for y in weights:
                self._differences[y][x] = None

    def note_atom(self, atom: Atom) -> None:
        if atom.op == "l1":
            self._pairs.append(atom.args[0])
        if atom.op == "abs":
            (x,) = atom.args
            is_to_one_hot = len(x.terms) == 2 and {y.domain for y in x.atoms} == _ROW_AND_ONE_HOT
            for y in (y for y in x.atoms if y.domain.stochastic):
                if is_to_one_hot:
                    parts = [y.poly * (ONE - z.poly) for z in x.atoms if z != y]
                else:
                    parts = [atom.poly + x, atom.poly - x]
                self._differences[y] |= dict.fromkeys(parts)

    def of(self, atom: Atom) -> Iterator[tuple[list[Move], Monomial]]:
        """Moves, outermost first, and the product that they turn into the atom or a part of it."""
        match atom.op, atom.args:
            case "at", (base, places):
                names = tuple(x for x in places if isinstance(x[1], str))
                fixed: list[Move] = [AtPlace(*x) for x in places if x not in names]
                yield [Renamed(names), *fixed] if names else fixed, (base,)
            case "P", (kernels, inner):
                table = self._table
                if not kernels[1:]:
                    yield [ahead := Ahead(table, kernels)], inner
                    for others, rest in _factorings(inner) if inner[1:] else ():
                        yield [ahead, Mean("", others, signed=True)], rest
                for pair in (x for x in self._pairs if set(kernels) <= set(x)):
                    yield [Ahead(table, pair)], inner
                    for kernel in pair:
                        yield [Ahead(table, (kernel,), pair)], inner
            case "sum", (axis, inner) if not _is_gradient(atom):  # which has a closed form
                yield from self._of_sum(axis, inner)

    def _of_sum(self, axis: str, inner: Monomial) -> Iterator[tuple[list[Move], Monomial]]:
        for k, x in enumerate(inner):
            if x.base in self._equated and inner[1:]:
                others = monomial(omitting(inner, k))
                yield [Mean(axis, others, signed=not others.sign)], (x,)
        if any(x.op == "sum" and any(y.op == "opaque" for y in x.args[1]) for x in inner):
            yield [Mean(axis, ONE)], tuple(x for x in inner if x.op == "sum")
        if sum(not x.sign for x in inner) > 1:
            for others, rest in _factorings(inner):
                yield [Mean(axis, others, signed=True)], rest
        for k in (k for k in range(1, len(inner)) if inner[k] == inner[k - 1]):
            beside = inner[: k - 1] + inner[k + 1 :]
            if all(map(self._is_weight, beside)):
                yield [Mean(axis, monomial(beside))], (inner[k],)
        for weights, rest in self._weightings(axis, inner):
            yield [Mean(axis, monomial(weights))], rest
            for weight in self._compound(axis, weights):
                yield [Mean(axis, weight)], rest

    def _is_weight(self, x: Atom) -> bool:
        return bool(x.sign) or self._knows(Relation(x.poly, ">="))

    def _compound(self, axis: str, weights: Monomial) -> Iterator[Poly]:
        """The product, with one factor replaced by a difference that is not negative."""
        for k, x in enumerate(weights):
            others = monomial(omitting(weights, k))
            if not weights[1:] and x.row == axis:
                yield from self._differences[x]
            elif weights[1:] and x.domain in AT_MOST_ONE and x.domain is not Domain.SIMPLEX:
                yield others * (ONE - x.poly)

    def _weightings(self, axis: str, inner: Monomial) -> Iterator[tuple[Monomial, Monomial]]:
        weights = tuple(filter(self._is_weight, inner))
        if rest := tuple(x for x in inner if x not in weights):
            yield weights, rest
            return
        plain = [k for k, x in enumerate(inner) if not x.sums_to_one(axis)]
        for k in plain or range(len(inner)):
            yield omitting(inner, k), (inner[k],)


def _factorings(inner: Monomial) -> Iterator[tuple[Poly, Monomial]]:
    """Of a product that has a solution of an equation: the other factors, and that one."""
    solutions = [x for x in inner if x.equation is not None or x.op in ("V", "Vstar")]
    for x in dict.fromkeys(solutions):
        yield monomial(omitting(inner, inner.index(x))), (x,)


def _is_gradient(x: Atom) -> bool:
    return x.op == "sum" and any(y.base.op == "V" and y.base.args[0].passive for y in x.args[1])
