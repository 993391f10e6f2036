"""The value of a term on a batch of instances, in floating point.

Each loop around a term gives its index an axis, so the body is evaluated once for all of them. A
long loop is taken in blocks, so that memory stays bounded.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from functools import lru_cache
from math import prod
from typing import NamedTuple, Self

import numpy as np

from theorycheck.backends import fast_paths, loops, matrices, samples, solutions
from theorycheck.backends.margins import margin
from theorycheck.backends.operators import operate
from theorycheck.backends.values import (
    Value,
    deepened,
    defined_where,
    padded,
    rounded,
    stacked,
    taken,
    where,
    worst,
)
from theorycheck.core import limits, terms
from theorycheck.core.analysis import may_be_infinite
from theorycheck.core.arithmetic import ROUNDING, Array
from theorycheck.core.arithmetic.work import charge, spend
from theorycheck.core.errors import TooMuchWork, TooShort, Undefined
from theorycheck.core.kinds import Domain
from theorycheck.core.terms import Bound, Clause, Term
from theorycheck.core.types import Axes, Dim
from theorycheck.mdp import MDP
from theorycheck.mdp.instance import Instance

_TERM_WORK = 2_500
_BLOCK_ENTRIES = 2**17  # that the arrays of one block of a loop aim at, to stay in cache
_UNEVEN_STEPS = 1000  # in a batch whose counts differ, the most that one may make the others wait


class Turn(NamedTuple):
    """One block of the values of some loops' indices."""

    evaluation: Evaluation
    axes: tuple[int, ...]  # those of the indices
    reached: Array  # where the indices are in range and pass their guards
    defined: Array  # False where a range or a guard that is reached is undefined


class Evaluation:
    """Values of terms under one binding of the lambda and loop variables. Each is computed once."""

    def __init__(
        self, batch: Instance, bound: Mapping[Term, Value] | None = None, noisy: bool = True
    ) -> None:
        """Unless `noisy`, no rounding error is estimated."""
        self.batch, self.noisy = batch, noisy
        self.lead, self.extent = 1, batch.length  # the number of leading axes, and their entries
        self.outcomes: samples.Outcomes | None = None  # inside a mean that is enumerated
        self.reached = np.array([True])  # the turns of the loops around that are really taken
        self._enter(None, bound or {})

    def _enter(self, outer: Self | None, bound: Mapping[Term, Value]) -> None:
        self.outer, self.bound = outer, bound
        self._known: dict[Term, Value] = dict(bound)
        self._own_model: Value | None = None
        self.held = 0  # floats in the known values, counted inside a mean that is enumerated
        self.iterates: dict[tuple[Term, ...], dict[int, Value]] = {}
        self.enumerated: dict[frozenset[int], samples.Outcomes] = {}

    def within(self, bound: Mapping[Term, Value], noisy: bool = True) -> Self:
        inner = copy(self)
        inner._enter(self, bound)
        inner.noisy = self.noisy and noisy
        return inner

    def along(self, index: Bound, positions: Array) -> Self:
        """The evaluation inside a loop, with one more leading axis for the index's positions."""
        value = self._enumerated(index, positions) if index.type.axes else Value(positions)
        inner = self.within({index: value.map(lambda x: x[*[None] * self.lead])})
        inner.lead, inner.extent = self.lead + 1, self.extent * len(positions)
        spend(2 * _TERM_WORK)
        return inner

    def _choices(self, index: Bound) -> tuple[list[int], int]:
        """The shape of a map or a deterministic policy, and its number of options at each place."""
        *places, options = self.shape(
            index.type.axes + ((index.type.element,) if index.type.element else ())
        )
        return places, options

    def _enumerated(self, index: Bound, positions: Array) -> Value:
        """The maps or deterministic policies at those positions, in lexicographic order."""
        places, options = self._choices(index)
        weights = options ** np.arange(prod(places) - 1, -1, -1)
        digits = (positions[:, None].astype(int) // weights % options).reshape(-1, *places)
        return (
            Value(digits * 1.0)
            if index.type.element
            else Value(np.eye(options)[digits], None, True)
        )

    def length(self, clause: Clause) -> int:
        """The number of elements of a set, or of values of a finite kind."""
        if not clause.over.type.items:
            return self.size(clause.over.type.axes[0])
        places, options = self._choices(clause.index)
        if (count := options ** prod(places)) > limits.ENUMERATION:
            raise TooMuchWork(f"a kind has more than {limits.ENUMERATION:,} values")
        return count

    def moved_to(self, batch: Instance, keeps: Callable[[Term], bool]) -> Evaluation:
        """An evaluation on a batch that differs a little, with the values that still hold."""
        moved = Evaluation(batch)
        moved._known = {term: x for term, x in self._known.items() if keeps(term)}
        return moved

    def owner(self, free: frozenset[Bound]) -> Self:
        """The outermost evaluation that binds these, so that a loop repeats only what varies."""
        owner = self
        while owner.outer and free.isdisjoint(owner.bound):
            owner = owner.outer
        return owner

    def value(self, term: Term) -> Value:
        owner = self.owner(term.free)
        if (known := owner._known.get(term)) is None:
            spend(_TERM_WORK)
            known = owner._known[term] = owner.compute(term)
            if owner.outcomes:
                samples.hold(known, owner)
        return known if owner.lead == self.lead else deepened(known, owner.lead, self.lead)

    def constant(self, x: float) -> Array:
        return np.full([1] * self.lead, float(x))

    def size(self, dim: Dim) -> int:
        if dim.length is None:
            return self.batch.sizes[dim]
        lengths = np.unique(self.counts(dim.length))
        if len(lengths) > 1 or lengths[0] < 1:
            raise Undefined("an array is empty, or its length differs within a batch")
        return int(lengths[0])

    def shape(self, axes: Axes) -> tuple[int, ...]:
        return tuple(map(self.size, axes))

    def model(self, term: Term | None) -> Value:
        if term:
            return self.value(term)
        if self.outer and self.outer.lead == self.lead:
            return self.outer.model(None)
        if self._own_model is None:
            own = Value(self.batch.mdp)
            self._own_model = deepened(own, 1, self.lead) if self.outer else own
        return self._own_model

    def compute(self, term: Term) -> Value:
        match term:
            case terms.Arithmetic(op=op, args=args):
                self._allow(term)
                x = operate(op, [*map(self.aligned, args)], self.noisy, may_be_infinite(term))
                are_spread = all(isinstance(y, terms.Spread) for y in args)
                return self._broadcast(x, term) if are_spread else x
            case terms.Call():
                return self._call(term)
            case terms.Defined(body=body):
                return self.value(body)
            case terms.Get(array=array, indices=indices):
                x = self.value(array)
                for index in indices:
                    x = self._entry(x, self.integers(index))
                return Value(x.data, x.error, x.stochastic and bool(term.type.axes))
            case terms.Literal(value=number):
                data = self.constant(float(number))
                return Value(data, rounded(data, 0) if self.noisy and number % 1 else None)
            case terms.Variable(name=name, kind=kind):
                return Value(self.batch.values[name], None, kind.innermost.domain.stochastic)
            case terms.Part():
                return self._part(term)
            case terms.Size(dim=dim):
                return Value(self.constant(self.size(dim)))
            case terms.Spread():
                return self._broadcast(self.aligned(term), term)
            case terms.Checked(term=inner, domain=domain):
                return self._checked(self.value(inner), domain)
            case terms.Iterate():
                return loops.iterate(term, self)
            case terms.Reduce() if term.type.sort == "number":
                return loops.reduce(term, self)
            case terms.Tabulate():
                return self._tabulate(term)
            case terms.Stack(items=items):
                return stacked([*map(self.value, items)], self.lead)
            case terms.Where(condition=condition, then=then, otherwise=otherwise):
                test = margin(condition, self)
                chosen = where(test.holds, self.value(then), self.value(otherwise))
                return defined_where(test.defined, chosen)
            case terms.Matrix():
                return self._matrix(term)
            case terms.Index():
                return self._index(term)
            case terms.Tuple(items=items):
                return Value(tuple(map(self.value, items)))
            case terms.Item(record=record, position=k):
                return self.value(record).data[k]
            case terms.Replace():
                return self._replace(term)
            case terms.Fix():
                return solutions.fixed_point(term, self)
            case terms.Programme():
                return solutions.optimum(term, self)
            case terms.Sample():
                return samples.sampled(term, self)
            case terms.Chance():
                return samples.expectation(term, self)
        raise TypeError(f"{type(term).__name__} has no value")

    def _allow(self, term: Term) -> None:
        """Refuse an array past the limit before it is made. One of the MDP's shapes always fits."""
        if self.lead > 1 or len(term.type.axes) > 2:
            rows = self.extent if term.free else self.batch.length
            most = samples.MOST_ENTRIES if self.outcomes else limits.ENTRIES
            if rows * prod(self.shape(term.type.axes)) > most:
                raise TooMuchWork(f"an array has more than {most:,} entries")

    def aligned(self, term: Term) -> Value:
        """The term's value, with length 1 along the axes that it is only spread over."""
        if not isinstance(term, terms.Spread):
            return self.value(term)
        x, place = self.value(term.term), _spreading(term, self.lead)
        error = None if x.error is None else x.error[place]
        return Value(x.data[place], error, x.stochastic and place[-1] is not None)

    def _broadcast(self, x: Value, term: Term) -> Value:
        shape = (*x.data.shape[: self.lead], *self.shape(term.type.axes))
        return x if x.data.shape == shape else x.map(lambda y: np.broadcast_to(y, shape))

    def _call(self, term: terms.Call) -> Value:
        word = term.word
        if word.fast is None or (word.body and any(map(may_be_infinite, term.args))):
            x = self.value(term.body)
            is_distribution = word.result.domain.stochastic
            return Value(x.data, x.error, True) if is_distribution and not x.stochastic else x
        model = self.model(term.model) if word.reads_mdp else Value(None)
        return fast_paths.estimated(
            term, model, [*map(self.value, term.args)], self.lead, self.noisy
        )

    def _part(self, term: terms.Part) -> Value:
        model = self.model(term.model)
        x = Value(padded(getattr(model.data, term.name), self.lead), None, term.domain.stochastic)
        if model.error is None:
            return x
        data, error = np.broadcast_arrays(x.data, padded(model.error, x.data.ndim))
        return Value(data, error * (data != 0) if term.name in ("P", "mu") else error, x.stochastic)

    def _checked(self, x: Value, domain: Domain) -> Value:
        if x.stochastic and not domain.whole:
            return x
        slack = x.noise + ROUNDING * (1 + np.abs(x.data))
        charge(slack, calls=12, passes=8)
        if domain.whole:
            data = np.rint(x.data)
            fits = (np.abs(data - x.data) <= slack) & (data >= (domain is Domain.COUNT))
        else:
            data = np.maximum(x.data, 0)
            excess = x.data.sum(-1) - 1
            sums_fit = (np.abs(excess) if domain.stochastic else excess) <= slack.sum(-1)
            fits = (x.data >= -slack) & sums_fit[..., None]
        fits = (fits & np.isfinite(slack)).all(tuple(range(self.lead, fits.ndim)))
        return defined_where(fits, Value(data, x.error, domain.stochastic))

    def integers(self, term: Term) -> Array:
        """The value of a scalar, with NaN where it is no whole number."""
        x = self.value(term)
        if term.type.element and x.error is None:
            return x.data
        nearest = np.rint(x.data)
        charge(nearest, calls=7, passes=5)
        is_whole = np.abs(nearest - x.data) <= x.noise + ROUNDING * np.abs(nearest)
        return np.where(is_whole & np.isfinite(x.noise), nearest, np.nan)

    def counts(self, term: Term) -> Array:
        """A natural number at each leading place, or one for all; -1 where it is undefined."""
        n = self.integers(term)
        n = self._limited(np.where(n >= 0, n, np.nan))
        return np.nan_to_num(n, nan=-1).astype(int)

    def _limited(self, n: Array) -> Array:
        """Counts or ends of ranges, with NaN for those that would hold up the rest of the batch."""
        if (n != n[:1]).any():
            return np.where(np.abs(n) > _UNEVEN_STEPS, np.nan, n)
        if np.abs(n[:1]).max() > limits.STEPS:
            raise TooMuchWork(f"a count is above {limits.STEPS:,}")
        return n[:1]

    def _entry(self, x: Value, positions: Array) -> Value:
        inside = (positions >= 0) & (positions < x.data.shape[self.lead])
        safe = np.where(inside, positions, 0).astype(int)
        charge(safe, calls=14)
        return defined_where(inside, x.map(lambda y: taken(y, safe)))

    def _index(self, term: terms.Index) -> Value:
        items, positions = self.value(term.sequence), self.counts(term.position)
        m = items.data
        if positions.max() >= (m.r if isinstance(m, MDP) else m).shape[self.lead]:
            raise TooShort(positions.max() + 1)
        if not isinstance(m, MDP):
            return self._entry(items, positions)
        safe = np.maximum(positions, 0)
        undefined = None if (positions >= 0).all() else np.where(positions < 0, np.nan, 0)
        return Value(m.replace(P=taken(m.P, safe), r=taken(m.r, safe)), undefined)

    def ends(self, clause: Clause) -> tuple[Array, Array, Array]:
        """A loop's start and stop, and where both are defined. An empty range is from 0 to 0."""
        if not (ends := clause.ends):
            stop = self.constant(self.length(clause))
            return 0 * stop, stop, stop > 0
        start, stop = np.broadcast_arrays(self.integers(ends.start), self.integers(ends.stop))
        empty, defined = ~(start < stop), ~np.isnan(start + stop)
        start, stop = (self._limited(np.where(empty, 0, x)) for x in (start, stop))
        usable = ~np.isnan(start + stop)
        return np.where(usable, start, 0), np.where(usable, stop, 0), defined & usable

    def turns(self, clauses: tuple[Clause, ...], body: Term) -> Iterator[Turn]:
        """The blocks of some nested loops. There is at least one, though nothing may be reached."""
        clause, rest = clauses[0], clauses[1:]
        start, stop, defined = (x[..., None] for x in self.ends(clause))
        first = int(start.min(where=start < stop, initial=stop.max()))
        last = max(int(stop.max()), first + 1)
        inner_sizes = (self.length(x) for x in rest if not x.ends)
        width = self.extent * prod(inner_sizes) * self.widest(body)
        step = max(1, _BLOCK_ENTRIES // width)
        for low in range(first, last, step):
            k = np.arange(low, min(low + step, last), dtype=float)
            inner = self.along(clause.index, k)
            reached, known = (start <= k) & (k < stop), defined
            if clause.guard:
                guard = margin(clause.guard, inner)
                reached, known = reached & guard.holds, known & (guard.defined | ~reached)
            if self.outcomes:  # a sample at a turn that is not taken need not fork
                inner.reached = padded(self.reached, reached.ndim) & reached
            for turn in inner.turns(rest, body) if rest and reached.any() else ():
                outer_reached, outer_known = (
                    padded(x, turn.reached.ndim) for x in (reached, known)
                )
                yield Turn(
                    turn.evaluation,
                    (self.lead, *turn.axes),
                    outer_reached & turn.reached,
                    outer_known & (turn.defined | ~outer_reached),
                )
            if not rest or not reached.any():
                yield Turn(inner, (self.lead,), reached, known)

    def widest(self, body: Term) -> int:
        """The most entries of a value that is computed for each turn of a loop around the body."""
        return max((prod(self.shape(axes)) for axes in _varying_axes(body)), default=1)

    def _tabulate(self, term: terms.Tabulate) -> Value:
        self._allow(term)
        clause, length = term.clause, self.size(term.type.axes[0])
        inner = self.along(clause.index, np.arange(float(length)))
        if clause.ends:
            positions = inner.bound[clause.index]
            positions.data = positions.data + self.integers(clause.ends.start)[..., None]
        return self._broadcast(inner.value(term.body), term)

    def _matrix(self, term: terms.Matrix) -> Value:
        self._allow(term)
        x, *others = map(self.value, term.args)
        if term.op == "@":
            return matrices.product(x, others[0], self.lead, self.noisy, may_be_infinite(term))
        return matrices.solve(x, others[0], self.lead) if others else matrices.of_square(term.op, x)

    def _replace(self, term: terms.Replace) -> Value:
        """An undefined part is marked in the error, and replaced so that the solvers still end."""
        base = self.model(term.model)
        parts, error = {}, self.constant(0) + base.noise
        for name, x in zip(term.names, map(self.value, term.args), strict=True):
            data = (
                np.where((x.data >= 0) & (x.data < 1), x.data, np.nan)
                if name == "gamma"
                else x.data
            )
            slip = worst(x.noise + 0 * data, self.lead)
            filler = 1 / data.shape[-1] if name in ("P", "mu") else 0
            parts[name] = np.where(padded(np.isfinite(slip), data.ndim), data, filler)
            error = error + (slip / (1 - parts[name]) if name == "gamma" else slip)
            charge(data, calls=14, passes=8)
        if not term.type.has_start:
            states = self.size(term.type.axes[0])
            parts["mu"] = np.full((*[1] * self.lead, states), 1 / states)
        return Value(base.data.replace(**parts), error)


@lru_cache(maxsize=4096)
def _spreading(term: terms.Spread, lead: int) -> tuple[slice | None, ...]:
    own = (slice(None) if k in term.places else None for k in range(len(term.type.axes)))
    return (*[slice(None)] * lead, *own)


@lru_cache(maxsize=4096)
def _varying_axes(body: Term) -> frozenset[Axes]:
    """The axes of the parts that read a loop's variable. A solver's are those of a chain."""
    found = set()
    for part in terms.walk(body):
        if part.free and part.type.sort == "number":
            solves = isinstance(part, terms.Call) and part.word.fast and part.word.reads_mdp
            found.add(part.type.axes + part.type.axes[-1:] if solves else part.type.axes)
    return frozenset(found)
