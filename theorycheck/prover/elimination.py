"""Solving equations for atoms, so that the search for multipliers has fewer and smaller rows.

A sum that is found without those atoms is completed by polynomial division, which gives the
multiples of the equations that were used up.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import prod
from typing import Any, NamedTuple

from theorycheck.kernel.proofs.algebra import ONE, ZERO, Atom, Poly, Relation
from theorycheck.kernel.proofs.clauses import Premise

_GROWTH = 3  # how many times as many terms all the relations may have after one substitution


class _Row(NamedTuple):
    """A premise, less multiples of equations."""

    poly: Poly
    premise: Premise
    made_of: dict[Premise, Poly]  # the premises' multipliers, in a sum that gives the polynomial

    def less(self, times: Poly, other: _Row) -> _Row:
        made_of = dict(self.made_of)
        for premise, x in other.made_of.items():
            made_of[premise] = made_of.get(premise, ZERO) - times * x
        return _Row(self.poly - times * other.poly, self.premise, made_of)

    def times(self, x: Poly) -> _Row:
        return _Row(ZERO, self.premise, {}).less(-x, self)

    @property
    def is_equation(self) -> bool:
        return self.premise.clause[0].op == "=="


def _quotient(x: Poly, atom: Atom, equation: Poly) -> Poly:
    """The multiple of the equation, whose term in the atom is that atom, that takes it out of x."""
    quotient = ZERO
    while (step := x.coefficient(atom)).terms:
        quotient, x = quotient + step, x - step * equation
    return quotient


class Elimination:
    def __init__(self, premises: Sequence[Premise]) -> None:
        self._rows = [_Row(x.clause[0].poly, x, {x: ONE}) for x in premises]
        self._solved: list[tuple[Atom, _Row]] = []
        while options := sorted(self._options(), key=lambda x: x[0]):
            size, atom, equation = options[0]
            if size > _GROWTH * sum(len(x.poly.terms) for x in self._rows):
                break
            self._solved.append((atom, equation))
            others = (x for x in self._rows if x.premise != equation.premise)
            self._rows = [x.less(_quotient(x.poly, atom, equation.poly), equation) for x in others]
        self._originals = {
            Premise((Relation(x.poly, x.premise.clause[0].op),), x.premise.reason): x.premise
            for x in self._rows
            if x.poly.terms or x.premise.clause[0].op == ">"
        }
        self.premises = list(self._originals)

    def _options(self) -> Iterator[tuple[int, Atom, _Row]]:
        """Each atom that an equation can be solved for, and about how many terms that adds."""
        atoms = {x for row in self._rows for x in row.poly.atoms}
        inverses = {x.args[0]: x for x in atoms if x.op == "inverse"}
        fixed = {y for base, x in inverses.items() for y in (x, *base.atoms)}
        for row in (x for x in self._rows if x.is_equation):
            for atom in (x for x in row.poly.atoms if x not in fixed):
                if equation := self._solved_for(atom, row, inverses):
                    uses = sum(m.count(atom) ** 2 for x in self._rows for m, _ in x.poly.terms)
                    yield (uses - 1) * (len(equation.poly.terms) - 2), atom, equation

    def _solved_for(self, atom: Atom, row: _Row, inverses: dict[Poly, Atom]) -> _Row | None:
        """The coefficient must be a number, or one whose reciprocal has an equation."""
        coefficient = row.poly.coefficient(atom)
        if coefficient.constant:
            return row.times(Poly.of(1 / Fraction(coefficient.constant)))
        for base, inverse in inverses.items():
            c = Fraction(coefficient.terms[0][1]) / base.terms[0][1]
            if coefficient != base * c:
                continue
            row, unit = row.times(inverse.poly * (1 / c)), inverse.poly * base - 1
            if not unit.terms:
                return row
            for other in (x for x in self._rows if x.is_equation and x.poly in (unit, -unit)):
                return row.less(atom.poly if other.poly == unit else -atom.poly, other)
        return None

    def restored(self, terms: list[Any] | None) -> list[Any] | None:
        """From the terms of a sum over `premises`, those of one over the premises given."""
        if terms is None:
            return None
        found: list[Any] = [
            [x, [self._originals[y] for y in lines], *root] for x, lines, *root in terms
        ]
        left = ZERO
        for x, lines, *root in found:
            left += prod((*root, *root, *(y.clause[0].poly for y in lines)), start=x)
        total = self._rows[0]._replace(poly=left, made_of={})
        for atom, equation in self._solved:
            total = total.less(_quotient(total.poly, atom, equation.poly), equation)
        return found + [[x, [premise]] for premise, x in total.made_of.items() if x.terms]
