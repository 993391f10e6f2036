"""Refuse a sum or an extreme that would run over other entries than it seems to."""

import ast
from collections.abc import Sequence

from theorycheck.core.errors import InputError
from theorycheck.core.terms import Clause, Compare, Logic, Not, Size, Term, unfolded, walk
from theorycheck.core.types import ACTIONS, MDP_AXES, STATES, STEPS, Dim


def refuse_unread_index(op: str, clauses: Sequence[Clause], body: Term) -> None:
    """`sum(f for a in Actions)` is `A * f`, since an array does not depend on the name `a`."""
    axes = _axes(body)
    for k, clause in enumerate(clauses if op != "all" else ()):
        if any(clause.index in x.free for x in (body, *clauses[k + 1 :])):
            continue
        if ends := clause.ends:
            over = {x.dim for x in walk(ends.stop) if isinstance(x, Size)}
            crosses = bool(over) and STEPS not in over and bool(axes & {STATES, ACTIONS})
        else:
            over, crosses = set(clause.over.type.axes), False
        if crosses or over & axes:
            problem = f"This loop never reads `{clause.index.name}`"
            fix = _instead("max" if op == "any" else op, over, clause.index.name)
            raise InputError(f"{problem}, so each turn gives the same whole array.", fix)


def refuse_listed_arrays(op: str, node: ast.expr, array: Term) -> None:
    """Python's `sum([v, w])` is `v + w`, and NumPy's is a scalar."""
    match node:
        case ast.ListComp(elt=item):
            entrywise = f"{op}(e for ...)"
        case ast.List(elts=[item, _, *_]):
            entrywise = {"sum": "x + y", "prod": "x * y"}.get(op, f"{op}(x, y)")
        case _:
            return
    if array.type.axes[1:] and not isinstance(item, ast.List | ast.ListComp):
        fix = f"Write `{entrywise}` for an array, and put `{op}(...)` around that for a scalar."
        raise InputError(f"The `{op}` of a list of arrays could be an array or a scalar.", fix)


def _instead(op: str, over: set[Dim], index: str) -> str:
    if over == {STEPS}:
        return f"Write `at(x, {index})` or `x[{index}]` for one step of x."
    entries = f"Index each array by `{index}`"
    if op not in ("sum", "max", "min") or not over <= set(MDP_AXES):
        return f"{entries}."
    if over in ({ACTIONS}, {STATES}):
        [dim] = over
        meaning = f"the {op} of x over the {dim.name.lower()}"
        return f"{entries}, or write `{op}_{dim.letter}(x)` for {meaning}."
    return f"{entries}, or write `{op}(x)` for the {op} of all the entries of x."


def _axes(term: Term) -> set[Dim]:
    """The axes of a number, or of the numbers that a condition compares."""
    if isinstance(condition := unfolded(term), Compare | Logic | Not):
        return {axis for part in condition.children for axis in _axes(part)}
    return set(term.type.axes)
