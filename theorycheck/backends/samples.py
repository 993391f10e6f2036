"""Samples on float batches: drawn from seeds, or enumerated for a `mean` or a `prob`.

To enumerate, the outcomes get the second leading axis. A sample that can go several ways widens
that axis, and the evaluation begins again. Each instance keeps only its possible outcomes.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from theorycheck.backends import random_numbers
from theorycheck.backends.margins import margin
from theorycheck.backends.values import Value, defined_where, padded, rounded
from theorycheck.core import limits
from theorycheck.core.arithmetic import Array
from theorycheck.core.arithmetic.work import charge
from theorycheck.core.errors import InputError, TooMuchWork
from theorycheck.core.terms import SOURCE, Chance, Sample, Term, walk

if TYPE_CHECKING:
    from theorycheck.backends.floats import Evaluation

T = TypeVar("T")

MOST_OUTCOMES = 512  # an instance with more is left out of its batch
MOST_ENTRIES = limits.RANDOM_ROOM // 4  # of one array over the instances and their outcomes
_MOST_WIDENINGS = 20


class _Widened(Exception):
    """There are more outcomes than the evaluation has room for."""


class Outcomes:
    """For each instance and outcome: its probability, and the element drawn at some addresses.

    At any other address that has been met, only one element is possible.
    """

    def __init__(self, outer: Evaluation) -> None:
        self._outer, self._columns = outer, dict[int, int]()
        self.weights, self.errors = (np.full((outer.batch.length, 1), x) for x in (1.0, 0.0))
        self._chosen = np.zeros((*self.weights.shape, 0), np.int32)
        self._inner: Evaluation | None = None

    def evaluate(self, compute: Callable[[Evaluation], T]) -> T:
        for _ in range(_MOST_WIDENINGS):
            if self._inner is None:
                self._inner = self._outer.along(SOURCE, np.zeros(self.weights.shape[1]))
                self._inner.outcomes = self
            with suppress(_Widened):
                return compute(self._inner)
            self._inner = None
        raise TooMuchWork("the samples fork too often")

    def choose(self, keys: Array, p: Array, error: Array) -> Array:
        """The element drawn from each row of p, which is 0 throughout where it is undefined."""
        if keys.shape[:2] != (1, 1):
            raise TooMuchWork("the turns of a loop depend on the outcome")
        shape = np.broadcast_shapes(keys.shape, p.shape[:-1], padded(self.weights, keys.ndim).shape)
        flat = np.broadcast_to(keys[0, 0], shape[2:]).ravel().tolist()
        p, error = (
            np.broadcast_to(x, (*shape, p.shape[-1])).reshape(*shape[:2], len(flat), -1)
            for x in (p, error)
        )
        charge(p, calls=40 + len(flat) / 8, passes=15)
        columns = np.array([self._columns.get(key, -1) for key in flat])
        if (columns >= 0).all():
            return self._chosen[..., columns].reshape(shape)
        forks = (((p > 0).sum(-1) > 1) & (self.weights > 0)[..., None]).any((0, 1))
        if new := {flat[k]: int(k) for k in np.flatnonzero(forks & (columns < 0))}:
            self._widen(new, p, error)
            raise _Widened
        chosen = p.argmax(-1)
        chosen[..., columns >= 0] = self._chosen[..., columns[columns >= 0]]
        return chosen.reshape(shape)

    def _widen(self, new: dict[int, int], p: Array, error: Array) -> None:
        instances, options = np.arange(len(p))[:, None], p.shape[-1]
        origin = np.broadcast_to(np.arange(p.shape[1]), p.shape[:2])
        for key, k in new.items():
            rows = p[instances, origin, k]
            rows[..., 0] += ~rows.any(-1)  # an undefined sample does not fork
            possible = ((self.weights > 0)[..., None] & (rows > 0)).reshape(len(p), -1)
            counts = possible.sum(1)
            fits = (counts <= MOST_OUTCOMES) & (counts > 0)
            if not fits.any():
                raise TooMuchWork(f"the samples have more than {MOST_OUTCOMES} outcomes")
            kept = np.argsort(~possible, 1, kind="stable")[:, : counts[fits].max()]
            parent, element = np.divmod(kept, options)
            live = possible[instances, kept] & fits[:, None]
            before, factor = self.weights[instances, parent], rows[instances, parent, element]
            origin = origin[instances, parent]
            inherited = self.errors[instances, parent] * factor
            self.weights = np.where(live, before * factor, 0.0)
            self.errors = rounded(
                self.weights, inherited + before * error[instances, origin, k, element]
            )
            self._chosen = np.concatenate([self._chosen[instances, parent], element[..., None]], -1)
            self._columns[key] = len(self._columns)
            charge(possible, calls=60, passes=100)

    def average(self, x: Value) -> Value:
        """The weighted sum. It is undefined for an instance that was left out."""
        weights, errors = (padded(y, x.data.ndim) for y in (self.weights, self.errors))
        data = np.where(weights > 0, weights * x.data, 0).sum(1)
        error = np.where(weights > 0, weights * x.blurred + errors * np.abs(x.data), 0)
        charge(error, calls=16, passes=10)
        return defined_where(self.weights.sum(1) > 0, Value(data, error.sum(1)))


def hold(x: Value, owner: Evaluation) -> None:
    """Count a value that is kept. It lives as long as its evaluation, and those inside it, do."""
    arrays = (y for y in (x.data, x.error) if isinstance(y, np.ndarray) and y.base is None)
    owner.held += sum(y.size for y in arrays)
    total = owner.held
    while owner.outer:
        owner = owner.outer
        total += owner.held
    if total > limits.RANDOM_ROOM:
        raise TooMuchWork("the outcomes take too much memory")


@lru_cache(maxsize=1024)
def sites(term: Term) -> frozenset[int]:
    return frozenset(x.site for x in walk(term) if isinstance(x, Sample))


def outcomes_of(term: Chance, evaluation: Evaluation) -> Outcomes:
    """Terms that read the same samples share their outcomes."""
    if term.body.free != {SOURCE}:
        raise InputError(f"`{term.op}` is estimated from runs, and only `check` makes them.")
    if (key := sites(term)) not in evaluation.enumerated:
        evaluation.enumerated[key] = Outcomes(evaluation)
    return evaluation.enumerated[key]


def expectation(term: Chance, evaluation: Evaluation) -> Value:
    def observed(inner: Evaluation) -> Value:
        if term.op == "mean":
            return inner.value(term.body)
        found = margin(term.body, inner)
        truth = np.where(found.defined, found.holds, np.nan)
        return Value(padded(truth, inner.lead))

    outcomes = outcomes_of(term, evaluation)
    return outcomes.average(outcomes.evaluate(observed))


def sampled(term: Sample, evaluation: Evaluation) -> Value:
    rows, lead = evaluation.value(term.rows), evaluation.lead
    rank = lead + len(term.type.axes)
    defined = np.isfinite(rows.data + rows.noise).all(-1)
    p = np.where(defined[..., None], np.maximum(rows.data, 0), 0)
    turns = (padded(evaluation.value(x).data, rank) for x in term.turns)
    own = np.indices((*[1] * lead, *p.shape[lead:-1]), sparse=True)[lead:]
    address = (term.site, *turns, *own)
    if evaluation.outcomes:
        keys = random_numbers.keys(np.zeros([1] * rank), address)
        p = p * padded(evaluation.reached, p.ndim)
        chosen = evaluation.outcomes.choose(keys, p, np.nan_to_num(rows.noise))
    else:
        keys = random_numbers.keys(padded(evaluation.value(SOURCE).data, rank), address)
        below = p.cumsum(-1)
        chosen = (below <= random_numbers.uniform(keys)[..., None] * below[..., -1:]).sum(-1)
    charge(chosen, calls=20 + 12 * len(address), passes=20 + 3 * p.shape[-1])
    return defined_where(defined, Value(chosen * 1.0))
