"""Taking apart a sum that reads several places, into one bound for each place.

A certificate adds the bounds on all its maxima at once, each with a multiplier. Told as one chain,
every line of it would carry all the others.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from theorycheck.core.arithmetic.work import spend
from theorycheck.kernel.proofs.algebra import ONE, ZERO, Atom, Poly, atoms_in
from theorycheck.kernel.proofs.clauses import GOAL
from theorycheck.kernel.proofs.knowledge import Line
from theorycheck.kernel.proofs.letters import place_on
from theorycheck.kernel.proofs.sums import Summand
from theorycheck.prover.division import quotient
from theorycheck.prover.grounds import chosen_by

Multiples = dict[tuple[Line, ...], Poly]


class Bound(NamedTuple):
    """The start is at most itself plus the summands."""

    start: Poly
    summands: list[Summand]


def by_place(
    summands: Sequence[Summand], entries: Mapping[Atom, Sequence[Poly]]
) -> tuple[list[Bound], list[Summand]] | None:
    """The bounds, and the summands that read no place. None unless there are several bounds.

    `entries` has the goal's sides at each entry that is arbitrary, by the maximum that names it.
    """
    chosen = (chosen_by(line) for x in summands for line in x.lines)
    maxima = [*(x for x in chosen if x is not None and x.op == "max"), *entries]
    owners = {place_on(axis, x): x for x in maxima for axis in x.args[0]}
    groups: dict[Atom, Multiples] = defaultdict(dict)
    others: list[Summand] = []
    for x in summands:
        placed = tuple(line for line in x.lines if _read_at(owners, line.clause))
        beside = x._replace(lines=tuple(line for line in x.lines if line not in placed))
        # An assumption may be a factor of a bound, and is then cited with the others.
        others += [Summand(ONE, beside.lines) if placed else x]
        if len(found := _read_at(owners, tuple(line.clause for line in placed))) > 1:
            return None
        for maximum in found:
            groups[maximum][placed] = groups[maximum].get(placed, ZERO) + beside.value
    goal = set(atoms_in(tuple(y.clause for x in summands for y in x.lines if y.reason == GOAL)))
    bounds = []
    for maximum in sorted(groups, key=lambda x: x in goal or x in entries):
        bound = _bound(maximum, groups[maximum], entries.get(maximum))
        if bound is None:
            return None
        bounds.append(bound)
    return (bounds, others) if len(bounds) > 1 else None


def _read_at(owners: Mapping[int, Atom], part: Any) -> set[Atom]:
    """The maxima at whose places the part reads some array."""
    found = set()
    for x in atoms_in(part):
        spend(1_000)
        places = (place for _, place in x.args[1]) if x.op == "at" else ()
        found |= {owners[y] for y in places if y in owners}
        found |= _read_at(owners, x.args) if x.op != "at" else set()
    return found


def _bound(maximum: Atom, multiples: Multiples, sides: Sequence[Poly] | None) -> Bound | None:
    """The multiples, divided by that of the maximum or of the goal."""
    start, weight = maximum.poly, ZERO
    for lines, times in multiples.items():
        poly = lines[0].clause[0].poly
        if len(lines) == 1 and chosen_by(lines[0]) == maximum:
            weight = -times * poly.coefficient(maximum)
        elif len(lines) == 1 and lines[0].reason == GOAL and sides:
            size, unit = (sides[0] - sides[1]).scaled()
            start, weight = sides[unit != poly], times * (1 / Fraction(size))
    found = []
    for lines, times in multiples.items():
        if sides and [x.reason for x in lines] == [GOAL]:
            continue
        is_equation = any(x.clause[0].op == "==" for x in lines)
        if (share := quotient(times, weight)) is None or not (is_equation or share.sign):
            return None
        found += [Summand(share, lines)] if share.terms else []
    return Bound(start, found) if found else None
