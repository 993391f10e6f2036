"""Reductions and iterations on float batches."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from theorycheck.backends.operators import accumulated, contraction, finite, reduced
from theorycheck.backends.values import (
    Value,
    deepened,
    defined_where,
    leaves,
    rounded,
    stacked,
    taken,
    where,
)
from theorycheck.core import build
from theorycheck.core.analysis import may_be_infinite
from theorycheck.core.arithmetic import Array
from theorycheck.core.arithmetic.work import charge
from theorycheck.core.rewrite import substitute
from theorycheck.core.terms import Arithmetic, Iterate, Reduce, Term, Tuple, expanded, literal

if TYPE_CHECKING:
    from theorycheck.backends.floats import Evaluation, Turn

_KEPT_ITERATES = 4
_CACHED_LOOPS = 256
_PREFIX_ENTRIES = 2**21  # the most that are held, to share the prefixes of an inner loop


def reduce(term: Reduce, evaluation: Evaluation) -> Value:
    if term.op in ("argmax", "argmin"):
        return _best_index(term, evaluation)
    lead, noisy = evaluation.lead, evaluation.noisy
    neutral = evaluation.constant(1 if term.op == "prod" else 0)
    shape = (*neutral.shape, *evaluation.shape(term.type.axes))
    result = Value(np.broadcast_to(neutral.item(), shape))
    if shared := _of_prefixes(term, evaluation):
        prefix, is_empty, is_defined = shared
        is_defined = is_defined & (~is_empty | (term.op in ("sum", "prod")))
        return defined_where(is_defined, where(is_empty, result, prefix))
    begun, defined = neutral < 0, neutral >= 0
    for turn in evaluation.turns(term.clauses, term.body):
        defined = defined & turn.defined.all(turn.axes)
        if not turn.reached.any():
            continue
        block, reached = _of_block(term, turn), turn.reached.any(turn.axes)
        if begun.any():
            both = np.stack(np.broadcast_arrays(begun, reached), -1)
            block = reduced(term.op, stacked([result, block], lead), both, (lead,), noisy)
        result, begun = block, begun | reached
    return defined_where(defined & (begun | (term.op in ("sum", "prod"))), result)


def _of_prefixes(term: Reduce, evaluation: Evaluation) -> tuple[Value, Array, Array] | None:
    """An inner loop of which only one end moves with the loops around, from a single pass.

    With its value come where its range is empty, and where that is defined.
    """
    clause, *others = term.clauses
    if others or clause.guard or not clause.ends or evaluation.outcomes:
        return None
    owner = evaluation.owner(term.body.free - {clause.index})
    if owner.lead == evaluation.lead:
        return None
    start, stop, defined = evaluation.ends(clause)
    start, stop = np.broadcast_arrays(start, stop)
    if (is_empty := start == stop).all():
        return None
    first, last = start[~is_empty].min(), stop[~is_empty].max()
    is_prefix = (is_empty | (start == first)).all()
    is_held = owner.extent * (last - first) * evaluation.widest(term.body) <= _PREFIX_ENTRIES
    if not (is_held and (is_prefix or (is_empty | (stop == last)).all())):
        return None
    inner = owner.along(clause.index, np.arange(first, last)[:: 1 if is_prefix else -1])
    x = inner.value(term.body)
    totals = accumulated(term.op, x, owner.lead, int(last - first), evaluation.noisy)
    positions = np.maximum(stop - start - 1, 0).astype(int)
    picked = deepened(totals, owner.lead, evaluation.lead).map(lambda y: taken(y, positions))
    return picked, is_empty, defined


def _of_block(term: Reduce, turn: Turn) -> Value:
    inner, body = turn.evaluation, expanded(term.body)
    is_product = isinstance(body, Arithmetic) and body.op == "*" and not may_be_infinite(body)
    if term.op == "sum" and is_product and turn.reached.all():
        x, y = map(inner.aligned, body.children)
        lengths = np.broadcast_shapes(x.data.shape, y.data.shape)
        if all(lengths[k] == turn.reached.shape[k] for k in turn.axes):
            return contraction(x, y, turn.axes, inner.noisy)
    return reduced(term.op, inner.value(term.body), turn.reached, turn.axes, inner.noisy)


def _best_index(term: Reduce, evaluation: Evaluation) -> Value:
    """The first index that is within rounding of the best."""
    lead, defined = evaluation.lead, evaluation.constant(0) == 0
    blocks: list[tuple[Array, ...]] = []
    indices = []
    for turn in evaluation.turns(term.clauses, term.body):
        x = turn.evaluation.value(term.body) if turn.reached.any() else Value(0.0)
        score = np.where(turn.reached, x.data if term.op == "argmax" else -x.data, -np.inf)
        blocks.append(np.broadcast_arrays(score, np.where(turn.reached, x.noise, 0), turn.reached))
        indices.append(turn.evaluation.value(term.binds[0]))
        defined = defined & turn.defined.all(-1)
    front = np.broadcast_shapes(*(x[0].shape[:-1] for x in blocks))
    score, error, reached = (
        np.concatenate([np.broadcast_to(x, (*front, x.shape[-1])) for x in column], -1)
        for column in zip(*blocks, strict=True)
    )
    charge(score, calls=40, passes=20)
    contends = reached & (score + error >= (score - error).max(-1, keepdims=True))
    usable = defined & contends.any(-1) & np.isfinite(error).all(-1)
    best = taken(np.concatenate([x.data for x in indices], lead), contends.argmax(-1))
    return defined_where(usable, Value(best, None, indices[0].stochastic))


def iterate(term: Iterate, evaluation: Evaluation) -> Value:
    counts, owner = evaluation.counts(term.count), evaluation.owner(term.path_free)
    lengths = np.unique(np.maximum(counts, 0))
    iterates = [_iterated(term, int(n), owner, evaluation.noisy) for n in lengths]
    result = stacked(iterates, owner.lead) if iterates[1:] else iterates[0]
    result = deepened(result, owner.lead, evaluation.lead)
    if iterates[1:]:
        positions = np.searchsorted(lengths, counts)
        result = result.map(lambda x: taken(x, positions))
    return defined_where(counts >= 0, result)


def _iterated(term: Iterate, n: int, owner: Evaluation, noisy: bool) -> Value:
    """The n-th iterate, continued from the latest one known.

    Worst-case error bounds compound, though real errors seldom do. So errors are estimated for
    the last step alone, and that estimate is charged n times.
    """
    start = owner.value(term.start)
    if n == 0:
        return start
    known = owner.iterates.setdefault((term.state, term.body, term.start), {})
    k = max((k for k in known if k < n), default=0)
    x, infinite = known.get(k, start), may_be_infinite(term)
    while k < n:
        is_last = noisy and k == n - 1
        bound: dict[Term, Value] = {term.state: _restarted(x, is_last, infinite)}
        if term.step:
            bound[term.step] = Value(owner.constant(k))
        has_infinity = infinite and any(np.isinf(leaf.data).any() for leaf in leaves(x))
        update = _extended_update(term) if has_infinity else term.body
        before, x = x, owner.within(bound, is_last).value(update)
        k = max(k + 1, n - 1) if not term.step and _unchanged(before, x) else k + 1
    known[n] = x
    if len(known) > _KEPT_ITERATES:
        del known[next(iter(known))]
    return _accumulated(x, start, n, infinite) if noisy else x


@lru_cache(maxsize=_CACHED_LOOPS)
def _extended_update(term: Iterate) -> Term:
    """The loop's body, with the state in a form that shows that it may be infinite."""
    return substitute(term.body, {term.state: _extended(term.state)})


def _extended(x: Term) -> Term:
    """The same value, as a term that may be infinite."""
    if x.type.sort == "tuple":
        items = (_extended(build.get(x, literal(k))) for k in range(len(x.type.items)))
        return Tuple(x.type, tuple(items))
    return x if x.type.element else build.arithmetic("ratio", x, literal(1))


def _own_error(x: Value, inherited: Array | float, infinite: bool) -> Array:
    """As `rounded`. A true infinity keeps a finite error."""
    return rounded(finite(x).data if infinite else x.data, inherited)


def _restarted(x: Value, noisy: bool, infinite: bool) -> Value:
    """The value with no error but its own rounding."""
    if isinstance(x.data, tuple):
        return Value(tuple(_restarted(item, noisy, infinite) for item in x.data))
    return Value(x.data, _own_error(x, 0, infinite) if noisy else None, x.stochastic)


def _unchanged(x: Value, y: Value) -> bool:
    if isinstance(x.data, tuple):
        return all(map(_unchanged, x.data, y.data))
    charge(y.data, calls=4, passes=2)
    return bool((x.data == y.data).all())


def _accumulated(x: Value, start: Value, n: int, infinite: bool) -> Value:
    if isinstance(x.data, tuple):
        pairs = zip(x.data, start.data, strict=True)
        return Value(tuple(_accumulated(p, q, n, infinite) for p, q in pairs))
    inherited = n * x.noise + start.noise
    data = np.broadcast_to(x.data, np.broadcast(x.data, inherited).shape)
    return Value(data, _own_error(Value(data), inherited, infinite), x.stochastic)
