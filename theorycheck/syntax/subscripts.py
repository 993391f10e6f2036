"""Reading `x[i, j]`: entries of arrays, sequences and tuples, by number, element or label."""

import ast
from fractions import Fraction

from theorycheck.core import build, limits, sampling
from theorycheck.core.analysis import constant, domain_of
from theorycheck.core.errors import InputError, did_you_mean
from theorycheck.core.terms import Literal, Term
from theorycheck.core.types import Type
from theorycheck.syntax import advice
from theorycheck.syntax.chances import Reader
from theorycheck.syntax.scope import Scope


def read(reader: Reader, node: ast.Subscript, scope: Scope) -> Term:
    array = reader.term(node.value, scope)
    places = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    if not places:
        raise InputError("An index is missing here.")
    while places and array.type.sort in ("sequence", "tuple"):
        position = reader.of_sort("number", places[0], scope)
        if (constant(position) or 0) > scope.steps:
            raise scope.source.error(places[0], *limits.TOO_LONG)
        entry = sampling.copy_at if array.type.copies else build.get
        array, places = entry(array, position), places[1:]
    indices = [_index(reader, place, array, k, scope) for k, place in enumerate(places)]
    try:
        return build.get(array, *indices)
    except build.WrongSet as wrong:
        place = places[indices.index(wrong.index)]
        raise scope.source.error(
            place, wrong.problem, advice.right_set(array, indices, wrong.index)
        ) from None


def _index(reader: Reader, node: ast.expr, array: Term, axis: int, scope: Scope) -> Term:
    if not (isinstance(node, ast.Constant) and isinstance(node.value, str)):
        index = reader.of_sort("number", node, scope)
        if index.type.axes and domain_of(index).stochastic:
            fix = "Write `sum_a(pi * f)` for the mean under it, or `argmax(pi[s])` for its action."
            raise scope.source.error(node, "A distribution is no index.", fix)
        return index
    label, axes = node.value, array.type.axes
    if not scope.labels:
        fix = "Give the MDP with `--mdp`, or index by a number, as in `Vstar[0]`."
        raise scope.source.error(node, "A label names a state or an action of a given MDP.", fix)
    if axis >= len(axes) or axes[axis] not in scope.labels:
        raise scope.source.error(node, "This axis has no labels.", "Index it by a number.")
    dim, known = axes[axis], scope.labels[axes[axis]]
    if known.count(label) != 1:
        listed = ", ".join(map(repr, known[:8])) + (", ..." if known[8:] else "")
        fix = did_you_mean(label, known) or f"They are {listed}."
        raise scope.source.error(node, f"None of the {dim.name.lower()} is called {label!r}.", fix)
    return Literal(
        Type("number", element=dim), Fraction(known.index(label)), scope.source.segment(node)
    )
