"""Requirements that are linear in one slot, found from their terms and met by projection."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf, prod

import numpy as np

from theorycheck.backends.layout import Layout, Slot
from theorycheck.backends.values import Value
from theorycheck.core import arithmetic as ar
from theorycheck.core import build, terms
from theorycheck.core.arithmetic import Array
from theorycheck.core.errors import Undefined
from theorycheck.core.kinds import Domain
from theorycheck.core.rewrite import rewrite
from theorycheck.core.spreading import leading_first
from theorycheck.core.terms import Bound, Term
from theorycheck.core.types import POSITIONS, SCALAR, Type, number
from theorycheck.kernel.arrays import is_rational
from theorycheck.search.draft import Draft
from theorycheck.search.projection import Constraints, corrected, projected
from theorycheck.search.requirements import Requirement
from theorycheck.search.sampling import rationals

MOST_UNKNOWNS = 300  # entries of a slot that is solved for
_ROW_SLACK = 1e-9  # by which the sum of a projected distribution may differ from 1
_OUTERMOST = -2  # the level of a variable that is bound around a whole claim
_PROBE = Bound(SCALAR, "probe", _OUTERMOST)
_BOUNDS = {
    Domain.REAL: (-inf, inf),
    Domain.NONNEGATIVE: (0, inf),
    Domain.UNIT: (0, 1),
    Domain.SIGNED: (-1, 1),
    Domain.SIMPLEX: (0, inf),
}


def unknown_for(slot: Slot) -> Bound:
    """The variable that stands for the slot's array while it is varied."""
    type_ = number(*(dim for dim in slot.axes if dim != POSITIONS))
    for _ in range(slot.axes.count(POSITIONS)):
        type_ = Type("sequence", items=(type_,))
    return Bound(type_, "unknown", _OUTERMOST)


def abstracted(term: Term, slot: Slot, layout: Layout) -> Term:
    """The term with the slot's unknown in its place, and the words that read it unfolded."""

    def rule(x: Term) -> Term | None:
        if slot.name not in layout.reads(x):
            return x
        if (own := layout.slot_of(x)) and own.name == slot.name:
            return unknown_for(slot)
        match x:
            case terms.Checked(term=inner) if not x.domain.whole:
                return rewrite(inner, rule)
            case terms.Part(model=terms.Replace() as model, name=name):
                parts = dict(zip(model.names, model.args, strict=True))
                return rewrite(
                    parts.get(name) or terms.Part(x.type, model.model, name, x.domain), rule
                )
            case terms.Defined(body=body):
                return rewrite(body, rule)
            case terms.Call(word=word) if word.body:
                return rewrite(x.body, rule)
            case terms.Call() | terms.Iterate() | terms.Replace() | terms.Fix() | terms.Programme():
                return x
        return None

    with leading_first():
        return rewrite(term, rule)


def linear_residual(requirement: Requirement, slot: Slot, layout: Layout) -> Term | None:
    """The array that must be 0, or at most 0, if it is linear in the slot's unknown."""
    if slot.domain not in _BOUNDS or slot.is_set or not requirement.can_be_tabulated:
        return None
    form = requirement.mirrored if ">" in requirement.op else requirement
    residual = abstracted(
        form.tabulated(build.arithmetic("-", form.left, form.right), 0), slot, layout
    )
    is_linear = (
        slot.name not in layout.reads(residual) and _degree(residual, unknown_for(slot)) == 1
    )
    return residual if is_linear and "=" in form.op else None


def _degree(term: Term, x: Bound) -> float:
    """0 if the term does not read x, 1 if it is affine in x, and more otherwise."""
    if x not in term.free:
        return 0
    match term:
        case Bound():
            return 1
        case terms.Arithmetic(op="*") | terms.Matrix(op="@"):
            return sum(_degree(part, x) for part in term.children)
        case terms.Arithmetic(op="+" | "-" | "neg") | terms.Spread() | terms.Stack():
            linear = term.children
        case terms.Arithmetic(op="/") | terms.Get() | terms.Index():
            linear = term.children[:1]
        case terms.Tabulate() | terms.Reduce(op="sum") | terms.Matrix(op="solve"):
            linear = term.children[-1:]
        case terms.Where():
            linear = term.children[1:]
        case _:
            return inf
    others = list(term.children)
    for part in linear:
        others.remove(part)
    return inf if any(x in part.free for part in others) else max(_degree(y, x) for y in linear)


def solved(residuals: Sequence[tuple[Term, bool]], draft: Draft, slot: Slot) -> Array:
    """The slot's array, moved so that each residual is 0 if marked, and otherwise at most 0."""
    x = draft.arrays[slot.name]
    if prod(x.shape[1:]) > MOST_UNKNOWNS:
        return x
    if draft.exact and all(_is_met(draft, slot, *pair) for pair in residuals):
        return x
    constraints, bounds = _constraints(residuals, draft, slot), _BOUNDS[slot.domain]
    in_floats = Constraints(
        ar.floats(constraints.M), ar.floats(constraints.c), constraints.is_equation
    )
    with np.errstate(all="ignore"):
        near = projected(ar.floats(x).reshape(len(x), -1), in_floats, *bounds).reshape(x.shape)
    if slot.domain.stochastic:
        near = np.where(np.abs(near.sum(-1, keepdims=True) - 1) < _ROW_SLACK, near, ar.floats(x))
    if not draft.exact:
        return near
    if not np.isfinite(near).all():  # its numbers are past the range of floats
        return x
    rational = rationals.exactly(near, slot.domain).ravel()
    return corrected(rational, constraints, *bounds).reshape(x.shape)


def _is_met(draft: Draft, slot: Slot, residual: Term, is_equation: bool) -> bool:
    value = draft.varied(residual, unknown_for(slot), draft.arrays[slot.name])
    return is_rational(value) and bool(np.all(value == 0 if is_equation else value <= 0))


def _constraints(residuals: Sequence[tuple[Term, bool]], draft: Draft, slot: Slot) -> Constraints:
    """The matrix of the residuals, read off their values at 0 and at each unit vector."""
    x = draft.arrays[slot.name]
    n = prod(x.shape[1:])
    probes = ar.like(x, np.eye(n + 1, n, -1, dtype=int)).reshape(n + 1, *x.shape[1:])
    values = [_at_probes(residual, draft, slot, probes) for residual, _ in residuals]
    marks = [is_equation for _, is_equation in residuals]
    if slot.domain.stochastic:
        values, marks = [*values, (probes.sum(-1) - 1).reshape(1, n + 1, -1)], [*marks, True]
    length = max(map(len, values))
    table = np.concatenate([np.broadcast_to(y, (length, *y.shape[1:])) for y in values], -1)
    if draft.exact and not is_rational(table):
        raise Undefined("a constraint has irrational coefficients")
    M, c = (table[:, 1:] - table[:, :1]).swapaxes(1, 2), table[:, 0]
    matters = (M != 0).any((0, 2))
    is_equation = np.repeat(marks, [y.shape[-1] for y in values])
    return Constraints(M[:, matters], c[:, matters], is_equation[matters])


def _at_probes(residual: Term, draft: Draft, slot: Slot, probes: Array) -> Array:
    """Axes: the batch, the probes, and the residual's entries."""
    unknown = unknown_for(slot)
    if draft.exact:
        return np.stack(
            [draft.varied(residual, unknown, x[None]).reshape(1, -1) for x in probes], 1
        )
    inner = draft.evaluation.along(_PROBE, np.arange(len(probes)))
    data = inner.within({unknown: Value(probes[None])}, noisy=False).value(residual).data
    return data.reshape(*data.shape[:2], -1)
