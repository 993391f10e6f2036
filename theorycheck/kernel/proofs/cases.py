"""The ways in which a condition can come out true or false, with every term that it read defined.

`and` and `or` stop early, so each way lists only the comparisons that were reached. A list of
ways may say too little, which only makes a proof harder. It never leaves a way out.
"""

from __future__ import annotations

from contextlib import suppress
from typing import TypeAlias

from theorycheck.core import build
from theorycheck.core.kinds import Domain
from theorycheck.core.terms import (
    Arithmetic,
    Call,
    Clause,
    Compare,
    Logic,
    Not,
    Optimise,
    Reduce,
    Term,
    Values,
    expanded,
)
from theorycheck.kernel.proofs import linear, loops
from theorycheck.kernel.proofs import operators as ops
from theorycheck.kernel.proofs.algebra import Atom, Obstacle, Poly, Relation
from theorycheck.kernel.proofs.clauses import KIND, Premise, Reason, relation, sharpened
from theorycheck.kernel.proofs.frames import Indexed, domain_conditions
from theorycheck.kernel.proofs.letters import place_on
from theorycheck.kernel.proofs.limits import Limit
from theorycheck.kernel.proofs.reading import (
    REDUCTIONS,
    ends_of,
    no_rule,
    opened,
    outermost,
    whole_set,
)
from theorycheck.kernel.proofs.translate import Translation

Case: TypeAlias = tuple[Premise, ...]
Path: TypeAlias = tuple[int, ...]

_MOST_CASES = 48
_MOST_TURNS = 12  # of an `all` or an `any` that is written out


def both(first: list[Case], second: list[Case]) -> list[Case]:
    if len(first) * len(second) > _MOST_CASES:
        raise Obstacle(f"more than {_MOST_CASES} cases")
    return [x + y for x in first for y in second]


def defined(side_conditions: list[Relation]) -> Case:
    return tuple(Premise((x,), KIND) for x in side_conditions)


def compared(comparison: Compare, translation: Translation) -> tuple[list[Relation], Relation]:
    """What its sides need to be defined, and what it says."""
    frame = translation.frame(comparison)
    return frame.side_conditions, relation(comparison, *map(frame.read, comparison.children))


def throughout(
    condition: Term, translation: Translation
) -> tuple[list[Relation], list[tuple[Compare, Relation]]]:
    """The same for comparisons that are joined by `and`, and by `all` over whole sets."""
    match condition := opened(condition):
        case Compare():
            side_conditions, says = compared(condition, translation)
            return side_conditions, [(condition, says)]
        case Logic(op="and", args=args):
            parts = [throughout(x, translation) for x in args]
            return [x for needs, _ in parts for x in needs], [x for _, y in parts for x in y]
        case Reduce(op="all"):
            clause, body = outermost(condition)
            if dim := whole_set(clause):
                index = Indexed(None, {clause.index: dim})
                return throughout(body, translation.within({clause.index: index}))
    raise no_rule(condition)


def bounded_ratio(comparison: Compare, translation: Translation) -> list[Relation]:
    """If `ratio(x, y)` is below something finite, x is at most 0 wherever y is 0."""
    sides = comparison.left, comparison.right
    lesser, greater = reversed(sides) if ">" in comparison.op else sides
    bounded_below = False
    while _is_at_least_its_operand(lesser := opened(lesser)):
        bounded_below = isinstance(lesser, Arithmetic) and lesser.op == "abs"
        lesser = lesser.children[0]
    is_ratio = isinstance(lesser, Arithmetic) and lesser.op == "ratio"
    limits = translation.limits()
    if not is_ratio or any(limits(x) is not Limit.CONSTANT for x in (greater, *lesser.children)):
        return []
    x, y = (translation(part).value for part in lesser.children)
    return [Relation(translation(lesser).value * y - x, "==" if bounded_below else ">=")]


def _is_at_least_its_operand(term: Term) -> bool:
    if isinstance(term, Arithmetic):
        return term.op in ("abs", "max")
    return isinstance(term, Call) and REDUCTIONS.get(term.word.name) == "max"


def failing(x: Relation, reason: Reason) -> list[Case]:
    """The ways for the relation to be false in some entry.

    The entry is the worst one. If there are steps, it is one of the last step that has any, so
    the relation holds at all later steps: that is backward induction.
    """
    if x.op == "!=":
        return failing(Relation(ops.absolute(x.poly), ">"), reason)
    axes, op = x.poly.axes, ">=" if x.op == ">" else ">"
    if "h" not in axes:
        gap = ops.absolute(x.poly) if x.op == "==" and axes else -x.poly
        gaps = [gap, -gap] if x.op == "==" and not axes else [gap]
        return [(Premise((sharpened(Relation(ops.largest(axes, y), op)),), reason),) for y in gaps]
    place, there = int(Atom("failure", (x,))), x.poly
    for axis in axes:
        there = linear.entry(axis, place_on(axis, place), there)
    later = Premise((x,), Reason("hypothesis", "backward induction", x), place)
    gaps = [-there, there] if x.op == "==" else [-there]
    return [(Premise((sharpened(Relation(y, op)),), reason), later) for y in gaps]


def ways(
    condition: Term, outcome: bool, translation: Translation, reason: Reason, path: Path
) -> list[Case]:
    """The path says where the condition stands in the claim, and names the unknowns it needs."""
    match condition := opened(condition):
        case Not(term=inner):
            return ways(inner, not outcome, translation, reason, path)
        case Compare():
            side_conditions, x = compared(condition, translation)
            if not translation.limits().keeps(condition, outcome):
                return [()]
            if not outcome:
                return both([defined(side_conditions)], failing(x, reason))
            says = x, *bounded_ratio(condition, translation)
            return [(*defined(side_conditions), *(Premise((y,), reason) for y in says))]
        case Logic(op=op, args=args):
            return _joined([(x, translation) for x in args], op == "or", outcome, reason, path)
        case (
            Optimise(op="all" | "any" as op, clauses=(clause,), objective=body)
            | Reduce(op="all" | "any" as op, clauses=(clause,), body=body)
        ) if clause.over.type.items:
            if outcome is (op == "all"):
                return [_every(clause, body, outcome, translation, reason, path)]
            return _some(build.reduction(op, [clause], body), outcome, translation, reason, path)
        case Reduce(op="all" | "any"):
            return _looped(condition, outcome, translation, reason, path)
        case Call():
            truth, needs = translation(condition)
            if translation.limits()(condition) is not Limit.CONSTANT:
                return [()]
            return [
                (
                    *defined(list(needs)),
                    Premise((Relation(truth - int(outcome), "=="),), reason),
                )
            ]
    raise no_rule(condition)


def _joined(
    parts: list[tuple[Term, Translation]], settles: bool, outcome: bool, reason: Reason, path: Path
) -> list[Case]:
    """Parts are read in order until one comes out as `settles`."""
    found: list[Case] = []
    passed: list[Case] = [()]
    for k, (part, translation) in enumerate(parts):
        if outcome is settles:
            found += both(passed, ways(part, settles, translation, reason, (*path, k)))
            if k == len(parts) - 1:
                break
        passed = both(passed, ways(part, not settles, translation, reason, (*path, k)))
    return both([()], found) if outcome is settles else passed


def _looped(
    loop: Reduce, outcome: bool, translation: Translation, reason: Reason, path: Path
) -> list[Case]:
    with suppress(Obstacle):
        return _entrywise(loop, outcome, translation, reason)
    clause, body = outermost(loop)
    start, stop = loops.ends(clause, frame := translation.frame())
    if max(map(translation.limits(), ends_of(clause))) > Limit.DIVERGES:
        return [()]
    settles, length = loop.op == "any", (stop - start).constant
    if length is not None and length <= _MOST_TURNS:
        turns = [translation.within({clause.index: start + n}) for n in range(int(length))]
        inside = _joined([(body, x) for x in turns], settles, outcome, reason, path)
    elif outcome is not settles:
        first, *others = loop.clauses
        rest = build.reduction(loop.op, others, loop.body) if others else loop.body
        inside = [_every(first, rest, outcome, translation, reason, path)]
    else:  # the turn that settled it
        k = Atom("variable", (clause.index.name, path), "", Domain.NATURAL).poly
        k += loops.index_shift(start)
        frame.side_conditions.extend([Relation(k - start, ">="), Relation(stop - 1 - k, ">=")])
        inside = ways(body, outcome, translation.within({clause.index: k}), reason, (*path, 0))
    return both([defined(frame.side_conditions)], inside)


def _entrywise(loop: Reduce, outcome: bool, translation: Translation, reason: Reason) -> list[Case]:
    """`all` over whole sets, as comparisons of arrays. A false one may have stopped early."""
    side_conditions, says = throughout(loop, translation)
    if not all(translation.limits().keeps(comparison, outcome) for comparison, _ in says):
        raise no_rule(loop)
    if outcome:
        return [(*defined(side_conditions), *(Premise((x,), reason) for _, x in says))]
    if side_conditions and (says[1:] or any(x.poly.axes for x in side_conditions)):
        raise no_rule(loop)
    return both([defined(side_conditions)], [y for _, x in says for y in failing(x, reason)])


def _some(
    loop: Term, outcome: bool, translation: Translation, reason: Reason, path: Path
) -> list[Case]:
    """The ways for one value of a kind to settle a loop."""
    assert isinstance(loop, Reduce)
    clause, body = outermost(loop)
    if clause.index.type.element or not isinstance(over := expanded(clause.over), Values):
        raise no_rule(loop)
    name, frame = (clause.index.name, path), translation.frame(clause.index)
    value = loops.unknown("variable", name, frame, over.kind.domain).poly
    return ways(body, outcome, translation.within({clause.index: value}), reason, (*path, 0))


def _every(
    clause: Clause, body: Term, outcome: bool, translation: Translation, reason: Reason, path: Path
) -> Case:
    """That the body has this outcome in every turn: an atom, of which a proof takes instances."""

    def instance(value: Poly) -> tuple[list[Relation], Case]:
        frame = translation.frame(clause.index)
        if set(value.axes) - set(frame.own):
            raise Obstacle("a value of another shape")
        if isinstance(over := expanded(clause.over), Values) and not clause.index.type.element:
            needs = domain_conditions(value, over.kind.domain, frame.own)
        else:
            start, stop = loops.ends(clause, frame)
            needs = [Relation(x, ">=") for x in (value - start, stop - 1 - value)]
            needs.append(Relation(value, "whole"))
        inner = frame.within({clause.index: value})
        needs += loops.guards(clause, inner)
        side_conditions, says = throughout(body, inner.translation)
        if not all(translation.limits().keeps(comparison, outcome) for comparison, _ in says):
            raise no_rule(body)
        if outcome:
            return needs + side_conditions, tuple(Premise((x,), reason) for _, x in says)
        if len(failures := [y for _, x in says for y in failing(x, reason)]) != 1:
            raise no_rule(body)
        return needs + side_conditions, failures[0]

    atom = Atom("every", (clause.index.name, path))
    atom.instance = instance
    return defined([Relation(atom.poly, "defined")])
