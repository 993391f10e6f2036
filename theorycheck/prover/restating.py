"""Restating the ending of a case, so that it can be told as a direct proof.

The kernel refutes a comparison of arrays at its worst entry. If the proof never uses that the
entry is the worst, then it is a proof about any entry.
"""

from __future__ import annotations

from collections.abc import Callable, Container
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from theorycheck.kernel.proofs import linear
from theorycheck.kernel.proofs.algebra import Atom, Poly, Relation
from theorycheck.kernel.proofs.clauses import GOAL, Disjunction, Reason, normal
from theorycheck.kernel.proofs.knowledge import Line
from theorycheck.kernel.proofs.letters import place_on
from theorycheck.kernel.proofs.sums import Ending, Split, Summand
from theorycheck.prover.grounds import chosen_by, lines_of, origin, with_grounds

SHOWN = Reason("comparison above")


class AtAnyEntry(NamedTuple):
    maximum: Atom  # that names the entry
    sides: list[Poly]  # at that entry
    endings: list[Ending]  # two for an equality: each side may be the larger


def with_shown(ending: Ending, comparisons: Container[Disjunction]) -> Ending:
    """The earlier comparisons of a goal hold in the case of a later one, and are no failures."""

    def cited(line: Line) -> Line:
        is_shown = line.reason == GOAL and origin(line).clause in comparisons
        return replace(line, reason=SHOWN) if is_shown else line

    return _mapped(ending, lambda x: x._replace(lines=tuple(map(cited, x.lines))))


def at_any_entry(ending: Ending, sides: list[Poly]) -> AtAnyEntry | None:
    """None unless the ending refutes the comparison of these arrays, at an entry of any size."""
    gap = sides[0] - sides[1]
    lines = list(lines_of(ending))
    failures = {atom for x in lines if x.reason == GOAL for atom in x.clause[0].poly.atoms}
    for line in lines if gap.axes else ():
        maximum = chosen_by(line)
        if maximum not in failures or maximum.op != "max" or maximum.args[0] != gap.axes:
            continue
        places = {axis: place_on(axis, maximum) for axis in gap.axes}
        entries = [linear.placed(places, x) for x in sides]
        if not (whole := _solved(ending, maximum, line.clause[0].poly)):
            continue
        endings = _by_sign(whole) if _is_absolute(maximum) else [whole]
        if endings and all(is_about(entries, x) for x in endings):
            return AtAnyEntry(maximum, entries, endings)
    return None


def is_about(sides: list[Poly], ending: Ending) -> bool:
    """Whether the ending refutes a comparison of these scalars."""
    gap = (sides[0] - sides[1]).scaled()[1]
    return any(x.reason == GOAL and x.clause[0].poly in (gap, -gap) for x in lines_of(ending))


def _is_absolute(maximum: Atom) -> bool:
    return [x.op for x in maximum.args[1].atoms] == ["abs"]


def _by_sign(ending: Ending) -> list[Ending]:
    """The branches of a split on the sign of an absolute value, each without that value."""
    if not (isinstance(ending, Split) and ending.line and ending.line.reason.name == "either sign"):
        return []
    found = []
    for case, branch in ending.branches:
        size = next((x for x in case.poly.atoms if x.base.op == "abs"), None)
        if size is None or not (solved := _solved(branch, size, normal(case).poly)):
            return []
        found.append(solved)
    return found


def _solved(ending: Ending, atom: Atom, equation: Poly) -> Ending | None:
    """With the equation solved for the atom; or None, if more than the goal speaks of the atom."""
    if not (c := equation.coefficient(atom).constant):
        return None
    for line in with_grounds(lines_of(ending)):
        is_read = any(atom in x.poly.atoms for x in line.clause)
        if is_read and line.reason != GOAL and line.clause != (Relation(equation, "=="),):
            return None
    if any(atom in x.atoms for x in _factors(ending)):
        return None
    value = atom.poly - equation * Fraction(1, c)

    def substituted(x: Summand) -> Summand:
        multiplier, lines = x.multiplier, []
        for line in x.lines:
            ((poly, op),) = line.clause
            size, unit = (poly + poly.coefficient(atom) * (value - atom.poly)).scaled()
            multiplier *= size if unit.terms else 0
            lines.append(replace(line, clause=(Relation(unit, op),)))
        return Summand(multiplier, tuple(lines), x.root)

    return _mapped(ending, substituted)


def _factors(ending: Ending) -> list[Poly]:
    """Its multipliers, its roots, and the polynomials whose signs it splits on."""
    if not isinstance(ending, Split):
        return [y for x in ending for y in (x.multiplier, x.root)]
    return [y for case, branch in ending.branches for y in (case.poly, *_factors(branch))]


def _mapped(ending: Ending, change: Callable[[Summand], Summand]) -> Ending:
    if isinstance(ending, Split):
        branches = tuple((case, _mapped(branch, change)) for case, branch in ending.branches)
        return ending._replace(branches=branches)
    return [x for x in map(change, ending) if x.multiplier.terms]
