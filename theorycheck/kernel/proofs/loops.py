"""Loops, fixed points, optima and derivatives as polynomials."""

from __future__ import annotations

from contextlib import suppress
from math import prod
from typing import Any

from theorycheck.core import terms
from theorycheck.core.arithmetic.work import spend
from theorycheck.core.kinds import Domain
from theorycheck.core.terms import Clause, Term, conjuncts
from theorycheck.kernel.proofs import linear, tangents
from theorycheck.kernel.proofs import operators as ops
from theorycheck.kernel.proofs.algebra import ZERO, Atom, Obstacle, Poly, Relation, Sign, atoms_in
from theorycheck.kernel.proofs.clauses import Premise, Reason, relation
from theorycheck.kernel.proofs.frames import Frame, Meaning, domain_conditions
from theorycheck.kernel.proofs.letters import joined, without
from theorycheck.kernel.proofs.reading import digest, ends_of, no_rule, outermost, whole_set

# Operations whose value at a step reads that step of their arguments, or later ones.
_STEPWISE = ("P", "V", "sum", "max", "greedy", "tilt", "abs", "exp", "sqrt", "log", "inverse")


def index_shift(start: Poly) -> Poly:
    """What to add to a natural number to get a loop's index, which may be negative."""
    return ZERO if Relation(start, ">=").evident else start


def ends(clause: Clause, frame: Frame) -> tuple[Poly, Poly]:
    """The start and the stop of a range. Either may be negative."""
    start, stop = map(frame.scalar, ends_of(clause))
    frame.require(Relation(start, "whole"), Relation(stop, "whole"))
    return start, stop


def unknown(op: str, args: tuple[Any, ...], frame: Frame, domain: Domain = Domain.REAL) -> Atom:
    """An array with all of the frame's axes."""
    row = frame.own[-1] if domain.stochastic else ""
    return Atom(op, args, joined(frame.axes), domain, row=row)


def _state(frame: Frame, domain: Domain = Domain.REAL) -> Poly:
    return unknown("bound", (f"x{frame.translation.level}",), frame, domain).poly


def _turn(frame: Frame) -> Poly:
    return Atom("bound", (f"k{frame.translation.level}",), "", Domain.NATURAL).poly


def _body(term: Term, frame: Frame, given: dict[Term, Poly], generic: bool = False) -> Meaning:
    inner = frame.aside().within(given, generic)
    return Meaning(inner.read(term), tuple(dict.fromkeys(inner.side_conditions)))


def iterate(term: terms.Iterate, frame: Frame) -> Poly:
    """The steps that are sure to be taken are written out. The rest are one atom."""
    count, x = frame.count(term.count), frame.read(term.start)

    def update(state: Poly, k: Poly, generic: bool = False) -> Meaning:
        steps: dict[Term, Poly] = {term.step: k} if term.step else {}
        return _body(term.body, frame, {term.state: state, **steps}, generic)

    def lies_in(domain: Domain, y: Poly) -> bool:
        has_rows = frame.own or not domain.stochastic
        return bool(has_rows) and all(n.evident for n in domain_conditions(y, domain, frame.own))

    sure = ops.unrolled(count.least)
    if (done := count - sure).terms:
        k = _turn(frame)
        for domain in (y for y in _INVARIANTS if lies_in(y, x)):
            if lies_in(domain, (body := update(state := _state(frame, domain), k, True)).value):
                break
        if not frame.scope and _settles(body, state, k, count - linear.size("h")):
            limit = unknown("settled", (state, k, body), frame, domain)
            limit.equation = limit.poly - update(limit.poly, k).value
            return limit.poly
        x = unknown("iterate", (state, k, body, x, done), frame, domain).poly
        if body.side_conditions:
            frame.require(Relation(x, "defined"))
    for n in range(sure):
        x, more = update(x, done + n)
        frame.require(*more)
    return x


# A loop stays in the first of these that it starts in, and that one turn does not leave.
_INVARIANTS = (Domain.SIMPLEX, Domain.NONNEGATIVE, Domain.REAL)


def _settles(body: Meaning, state: Poly, k: Poly, spare: Poly) -> bool:
    """Whether the loop has reached its one fixed point.

    If each step of the update reads only later steps of the state, a turn settles one more step.
    """
    loop = {*state.atoms, *k.atoms}

    def reads(x: Any) -> bool:
        spend(2_000)
        return any(y in loop or reads(y.args) for y in atoms_in(x))

    def looks_ahead(atom: Atom, behind_p: bool) -> bool:
        spend(5_000)
        if atom in loop:
            return behind_p and atom in state.atoms
        if not reads(atom.args):
            return True
        keeps_step = atom.op in _STEPWISE and "h" in atom.axes
        further = behind_p or atom.op == "P"
        return keeps_step and all(looks_ahead(x, further) for x in atoms_in(atom.args))

    enough = spare.whole and Relation(spare, ">=").evident
    ready = enough and "h" in state.axes and not body.side_conditions
    return ready and all(looks_ahead(x, False) for x in body.value.atoms)


def tabulate(term: terms.Tabulate, frame: Frame) -> Poly:
    if (dim := whole_set(term.clause)) is None:
        raise no_rule(term)
    return frame.along(term.clause.index, dim, frame.own[0]).read(term.body, frame.own[1:])


def fold(term: terms.Reduce, frame: Frame) -> Poly:
    """A sum, max or min: along an axis if it can be, and otherwise over a range."""
    clause, summand = outermost(term)
    if dim := whole_set(clause):
        with suppress(Obstacle):
            axis = frame.letters((dim,), frame.own)
            inner = frame.aside().along(clause.index, dim, axis)
            value = ops.reduced(term.op, axis, inner.read(summand, frame.own))
            frame.require(*inner.side_conditions)
            return value
    start, stop = ends(clause, frame)
    length, is_sum = stop - start, term.op == "sum"
    if length.constant is not None and length.constant <= 0 and is_sum:
        return ZERO
    kept = 0 if is_sum or length.constant is not None else 1  # a maximum needs one turn
    sure = ops.unrolled((length.least or 0) - kept)
    parts = []
    if (length - sure).terms or not sure:
        k, shift = _turn(frame), index_shift(start)
        body = _body(summand, frame, {clause.index: k + shift}, True)
        sign = min(body.value.sign, Sign.NONNEGATIVE)
        args = term.op, k, body, start - shift, stop - sure - shift
        parts.append(Atom("fold", args, body.value.axes, sign=sign).poly)
        if body.side_conditions or not (is_sum or Relation(length - sure, ">").evident):
            frame.require(Relation(parts[0], "defined"))
    for n in range(sure):
        parts.append(frame.within({clause.index: stop - sure + n}).read(summand))
    result = parts[0]
    for x in parts[1:]:
        larger = ZERO if is_sum else ops.maximum(result, x)
        result = larger if term.op == "max" else result + x - larger
    return result


def _choice(term: Term, frame: Frame) -> tuple[Any, ...]:
    """What tells one choice among several solutions from another: the term, and its turn."""
    given, bound = frame.translation.given, sorted(term.free, key=lambda x: (x.level, x.name))
    return digest(term), tuple(frame.read(x) for x in bound if x in given)


def fix(term: terms.Fix, frame: Frame) -> Poly:
    generic = _body(term.body, frame, {term.state: (state := _state(frame))}, True)
    if frame.translation.limits()(term.body):  # its equation need not hold for large reals
        raise no_rule(term)
    x = unknown("fix", (state, generic, frame.read(term.start), _choice(term, frame)), frame)
    frame.require(Relation(x.poly, "defined"))
    x.equation = x.poly - frame.within({term.state: x.poly}).read(term.body)
    return x.poly


def guards(clause: Clause, frame: Frame) -> list[Relation]:
    """What the guard says, each comparison after what it takes to be defined."""
    found = []
    for part in conjuncts(clause.guard) if clause.guard else ():
        if not isinstance(part, terms.Compare):
            raise Obstacle("the guard {}", part)
        aside = frame.aside()
        says = relation(part, aside.read(part.left), aside.read(part.right))
        if frame.translation.limits()(part):
            raise Obstacle("the guard {}, which may compare infinite values", part)
        found += [*aside.side_conditions, says]
    return found


def optimum(term: Term, op: str, clause: Clause, objective: Term, frame: Frame) -> Poly:
    """A max, min, argmax or argmin over a kind, through a value at which it is attained."""
    index, kind = clause.index, terms.expanded(clause.over).kind  # type: ignore[attr-defined]
    if objective.type.axes or index.type.element or index.type.sort != "number":
        raise no_rule(term)
    own = Frame(
        frame.translation, frame.side_conditions, frame.scope, frame.letters(index.type.axes)
    )

    def at(x: Poly, generic: bool = False) -> tuple[Poly, tuple[Relation, ...]]:
        """The objective, and what it takes for x to be a candidate."""
        inner = own.aside().within({index: x}, generic)
        inner.require(*guards(clause, inner))
        return inner.read(objective), tuple(inner.side_conditions)

    def instance(rival: Poly) -> tuple[list[Relation], tuple[Premise, ...]]:
        if not set(rival.axes) <= set(own.axes):
            raise Obstacle("a value of another shape")
        other, needs = at(rival)
        says = Relation(value - other if op.endswith("max") else other - value, ">=")
        kinds = domain_conditions(rival, kind.domain, own.own)
        return [*kinds, *needs], (Premise((says,), Reason("law", "optimum")),)

    state = _state(own, kind.domain)
    best = unknown("best", (op, state, at(state, True), _choice(term, frame)), own, kind.domain)
    value, feasible = at(best.poly)
    if frame.translation.limits()(objective):
        raise no_rule(term)
    best.instance = instance
    frame.require(Relation(best.poly, "defined"), *feasible)
    return best.poly if op.startswith("arg") else value


def derivative(term: terms.Derivative, frame: Frame) -> Poly:
    """The variable moves along one entry. The axes of that entry take their sets' last letters."""
    translation, dims, moved = frame.translation, term.variable.type.axes, ""
    own = frame.letters(dims)
    for dim in dims:
        free = without(translation.pools[dim], translation.passive + moved + frame.axes + own)
        if not free:
            raise no_rule(term)
        moved += free[-1]
    e, rank = tangents.infinitesimal(translation.level), len(term.function.type.axes)
    point = frame.read(term.at) + prod(map(linear.delta, own, moved), start=e.poly)
    inner = frame.aside().within({term.variable: point}, generic=True)
    inner.translation.passive += moved
    x, needs = tangents.slope(inner.read(term.function), inner.side_conditions, e)
    frame.require(*needs)
    return linear.placed(dict(zip(moved, frame.own[rank:], strict=True)), x)
