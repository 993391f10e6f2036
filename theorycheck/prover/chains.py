"""Ordering the terms of a certificate's sum into a chain, each link of which the kernel checks."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from theorycheck.core.arithmetic.work import spend
from theorycheck.kernel.proofs.algebra import Poly, Relation, Sign
from theorycheck.kernel.proofs.clauses import GOAL
from theorycheck.kernel.proofs.knowledge import Line
from theorycheck.kernel.proofs.sums import Summand, compares
from theorycheck.prover.grounds import chosen_by, is_averaged
from theorycheck.prover.restating import SHOWN

_COEFFICIENTS = ("gamma", "inverse", "S", "A", "H")
_OPS = {"==": "==", ">=": "<=", ">": "<"}

_MOST_REASONS = 3  # of a link that is joined from others, besides the choice of a place

_CHOICE = {"attained", "case", "either sign"}
_BOUNDS = {"absolute value", "largest", "either sign", "kinds"}
# Facts that a textbook uses in one link.
_TOGETHER = (
    _CHOICE,
    _BOUNDS,
    {"greedy", "largest action"},
    {"Bellman", "Bellman optimality"},
)


class Link(NamedTuple):
    op: str
    right: Poly
    lines: tuple[Line, ...]


class Ordering(NamedTuple):
    start: Poly
    links: list[Link]
    rest: list[Summand]  # that set the chain against the failure of the goal


def ordered(summands: Sequence[Summand], sides: Sequence[Poly]) -> Ordering:
    """Start from the lesser of the claim's sides, or else from a maximum that the goal names."""
    rest = [x for x in summands if _closes(x)]
    links = [x for x in summands if not _closes(x)]
    start, scale = _start(links, rest, sides)
    links = [x._replace(multiplier=x.multiplier * (1 / Fraction(scale))) for x in links]
    start *= 1 / Fraction(scale)
    for atom in [y for y in start.atoms if y.sign is Sign.POSITIVE]:
        while links and all(atom in m for x in _multipliers(start, links) for m, _ in x.terms):
            start = start.coefficient(atom)
            links = [x._replace(multiplier=x.multiplier.coefficient(atom)) for x in links]
    return Ordering(start, in_order(start, links), rest)


def shortened(links: Sequence[Link], skips_choice: bool) -> list[Link]:
    """Join each link to the one before it, where a textbook would write only one.

    With `skips_choice`, a first link that only reads a maximum at its place is joined to the next.
    """
    found: list[Link] = []
    for link in links:
        is_after_choice = skips_choice and len(found) == 1 and _labels(found[0].lines) <= _CHOICE
        if found and (is_after_choice or _continues(link, found[-1])):
            before = found.pop()
            op = next(x for x in ("<", "<=", "==") if x in (before.op, link.op))
            link = Link(op, link.right, before.lines + link.lines)
        found.append(link)
    return found


def _continues(link: Link, before: Link) -> bool:
    """Equalities are joined, and so is an inequality with a plain bound or an earlier one."""
    if len(_labels(before.lines + link.lines) - _CHOICE) > _MOST_REASONS:
        return False
    if "==" in (before.op, link.op):
        return before.op == link.op
    labels = _labels(link.lines)
    is_repeated = {SHOWN.source} in (labels, _labels(before.lines))
    return is_repeated or (labels <= _BOUNDS and not is_averaged(link.lines))


def _multipliers(start: Poly, links: list[Summand]) -> list[Poly]:
    return [start, *(x.multiplier for x in links)]


def _closes(x: Summand) -> bool:
    """Whether it holds the goal's failure, or only says how gamma and reciprocals behave."""
    if any(line.reason == GOAL for line in x.lines):
        return True
    is_kind = all(line.reason.name == "kinds" for line in x.lines)
    atoms = (atom for line in x.lines for atom in line.clause[0].poly.atoms)
    is_routine = is_kind and all(atom.op in _COEFFICIENTS for atom in atoms)
    return is_routine and x.op == "=="


def _start(
    links: list[Summand], rest: list[Summand], sides: Sequence[Poly]
) -> tuple[Poly, int | Fraction]:
    """Where the chain starts, and a positive number to divide it by."""
    failure = failure_of(rest)
    failures = [x for x in rest if [line.reason for line in x.lines] == [GOAL]]
    from_side = None
    if failure and sides and len(failures) == 1:
        for left, right in sides, sides[::-1]:
            size, unit = (left - right).scaled()
            if unit == failure.poly:
                times = failures[0].multiplier * (1 / Fraction(size))
                from_side = left * times, times.scaled()[0]
    if from_side and not failures[0].multiplier.atoms:
        return from_side
    for x in links:
        maximum = chosen_by(x.lines[0]) if len(x.lines) == 1 else None
        if failure and maximum in failure.poly.atoms:
            start = -Poly(term for term in x.value.terms if maximum in term[0])
            if start.terms and start.terms[0][1] > 0:
                return start, start.scaled()[0]
    total = Poly(term for x in rest for term in x.value.terms)
    start = Poly(term for term in total.terms if term[1] > 0)
    return from_side or (start, start.scaled()[0])


def _labels(lines: Iterable[Line]) -> set[str]:
    return {x.reason.name or x.reason.source for x in lines}


def in_order(start: Poly, links: list[Summand]) -> list[Link]:
    """At each turn take the link that cancels most, and merge it with its like."""
    values = {k: x.value for k, x in enumerate(links)}
    groups: list[tuple[list[Summand], Poly]] = []
    now = start
    while values:
        last = groups[-1][0] if groups else []
        ranks = {k: _rank(links[k], value, now, last) for k, value in values.items()}
        best = min(ranks, key=ranks.__getitem__)
        x, value = links[best], values.pop(best)
        now += value
        if _goes_with(x, last):
            groups[-1] = [*last, x], now
        else:
            groups.append(([x], now))
    found, now = [], start
    for summands, right in groups:
        lines = tuple(line for x in summands for line in x.lines)
        found.append(Link(_OPS[compares(right - now, summands)], right, lines))
        now = right
    return found


def _rank(x: Summand, value: Poly, now: Poly, last: list[Summand]) -> tuple[int, ...]:
    """A link is due when one of its sides stands whole in the expression."""
    spend(10_000 + 500 * (len(now.terms) + len(value.terms)))
    held = dict(now.terms)
    sides = ([t for t in value.terms if (t[1] > 0) == upper] for upper in (True, False))
    is_due = any(side and all(held.get(m, 0) * c < 0 for m, c in side) for side in sides)
    cancels = any(held.get(m, 0) * c < 0 for m, c in value.terms)
    growth = sum((m not in held) - (held.get(m) == -c) for m, c in value.terms)
    return not cancels, not (is_due or x.op == "=="), not _goes_with(x, last), growth


def _goes_with(x: Summand, others: list[Summand]) -> bool:
    labels = _labels(line for y in (x, *others) for line in y.lines)
    return bool(others) and (len(labels) <= 1 or any(labels <= group for group in _TOGETHER))


def failure_of(rest: Sequence[Summand]) -> Relation | None:
    return next((y.clause[0] for x in rest for y in x.lines if y.reason == GOAL), None)
