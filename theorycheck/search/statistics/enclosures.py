"""Interval arithmetic on terms: bounds that a term obeys whatever is drawn.

It serves twice. Inside a `mean` it gives the range of the values, which no sample may be used for.
Outside, it is `strict`: it carries confidence intervals through to the claim, and a term that
might be undefined has no enclosure (NaN).

The ends are floats, moved outward after each operation. So they are rigorous if the constants are.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import copy
from math import prod
from typing import NamedTuple

import numpy as np

from theorycheck.backends.margins import Margin
from theorycheck.core import terms
from theorycheck.core.analysis import domain_of
from theorycheck.core.arithmetic import ROUNDING, Array
from theorycheck.core.arithmetic.work import charge, spend
from theorycheck.core.errors import Undecided, Undefined
from theorycheck.core.kinds import Domain
from theorycheck.core.terms import SOURCE, Clause, Drawn, Term, expanded
from theorycheck.core.types import Dim
from theorycheck.search.statistics import intervals, invariants, known_ranges
from theorycheck.search.statistics.constants import NO_INDICES, Constants, Indices, holds_chance
from theorycheck.search.statistics.distributions import Distribution
from theorycheck.search.statistics.intervals import (
    UNIT,
    UNKNOWN,
    Interval,
    compact,
    hull,
    meet,
    span,
)
from theorycheck.search.statistics.reading import between, joined

_TERM_WORK = 25_000
_ITERATIONS, _SAMPLED_ITERATIONS = 300, 4  # that are enclosed one at a time
_SEPARATE_TURNS = 16  # of nested loops; in longer ones the index is taken as an interval
_STRICT_TURNS = 2000  # outside a `mean`, where each turn must be shown to be defined
_NEGLIGIBLE = 1e-100
_LONG_ARRAY = 1000  # entries
_PRODUCTS = 2**20  # of entries, in one matrix product


class _Turns(NamedTuple):
    """Some turns of a loop that are enclosed together, and bounds on how many they are."""

    enclosures: Enclosures
    fewest: float
    most: float


class Enclosures:
    def __init__(
        self,
        constants: Constants,
        distributions: Mapping[Drawn, Distribution],
        known: Mapping[Term, Interval],
        strict: bool,
    ) -> None:
        self.constants, self.distributions, self.strict = constants, distributions, strict
        self._known = dict(known)
        self._outer: Enclosures | None = None
        self._bound: frozenset[Term] = frozenset()
        self.indices: dict[Term, int] = {}  # the loop variables that have one value
        self._room = _STRICT_TURNS if strict else _SEPARATE_TURNS

    def within(self, ranges: Mapping[Term, Interval], at: Indices = NO_INDICES) -> Enclosures:
        """With ranges for some variables, or for the items of a tuple, and values for others."""
        inner = copy(self)
        inner._outer, inner._bound = self, frozenset(at).union(*(x.free for x in ranges))
        inner._known = {x: self._shaped(x, ends) for x, ends in ranges.items()}
        inner.indices = {x: k for x, k in self.indices.items() if x not in inner._bound} | {**at}
        return inner

    def coarse(self) -> Enclosures:
        """With all the turns of each loop taken together."""
        self._room = 0
        return self

    def is_fixed(self, term: Term) -> bool:
        return term.free <= self.indices.keys() and not holds_chance(term)

    def _whole(self, term: Term) -> int:
        """The value of a count or an index. Raises `Undefined` unless it has just one."""
        if not self.is_fixed(term):
            raise Undefined("a count depends on a draw")
        return self.constants.whole(term, self.indices)

    def _size(self, dim: Dim) -> int:
        if (n := self._whole(dim.length) if dim.length else self.constants.sizes[dim]) < 1:
            raise Undefined("an array is empty")
        return n

    def _shaped(self, term: Term, x: Interval) -> Interval:
        """An array as long as a run mostly has one range for all its entries, held once."""
        shape = (1, *map(self._size, term.type.axes))
        if prod(shape) > _LONG_ARRAY:
            return np.broadcast_to(x[0] + 0.0, shape), np.broadcast_to(x[1] + 0.0, shape)
        zeros = np.zeros(shape)
        return zeros + x[0], zeros + x[1]

    def __call__(self, term: Term) -> Interval:
        """Raises `Undefined` if the term's shape is not known."""
        if self._outer and self._bound.isdisjoint(term.free):
            return self._outer(term)
        if term not in self._known:
            spend(_TERM_WORK)
            is_fixed = self.is_fixed(term)
            x = self.constants.interval(term, self.indices) if is_fixed else self._outward(term)
            x = compact(x)
            if not self.strict:
                x = np.where(x[0] < np.inf, x[0], np.nan), np.where(x[1] > -np.inf, x[1], np.nan)
                x = meet(x, self._of_domain(term))
            elif _is_unknown(x):
                x = UNKNOWN  # an array is undefined if any entry is
            self._known[term] = self._shaped(term, x)
            if SOURCE in term.free:  # its arrays may be as long as a run
                charge(compact(self._known[term])[0], calls=50, passes=30)
        return self._known[term]

    def _of_domain(self, term: Term) -> Interval:
        if (dim := term.type.element) and not dim.length:
            return span(0, self._size(dim) - 1)
        domain = domain_of(term)
        if domain.stochastic or domain in (Domain.UNIT, Domain.INSIDE, Domain.DISCOUNT):
            return UNIT
        return span(-np.inf if dim or domain is Domain.REAL else 0, np.inf)

    def _outward(self, term: Term) -> Interval:
        underflows: list[str] = []
        watching = np.errstate(under="call", call=lambda kind, _: underflows.append(kind))
        with suppress(Undefined, Undecided), watching:
            x = compact(self._enclose(term))
            return intervals.widened(x, intervals.SMALLEST if underflows else 0.0)
        return UNKNOWN

    def _enclose(self, term: Term) -> Interval:
        match term:
            case terms.Sample(rows=rows):
                return span(0, self._size(rows.type.axes[-1]) - 1)
            case terms.Iterate() | terms.Tabulate() if _is_drawn_element(term):
                return UNKNOWN  # its set gives its range
            case terms.Defined() | terms.Call() if expanded(term) is not term:
                return self(term.body)
            case terms.Spread(term=inner, places=places):
                own = (slice(None) if k in places else None for k in range(len(term.type.axes)))
                place = (slice(None), *own)
                return self(inner)[0][place], self(inner)[1][place]
            case terms.Arithmetic(op=op, args=args):
                first, last = compact(self(args[0])), compact(self(args[-1]))
                return intervals.operate(op, first, last, self.strict)
            case terms.Get():
                return self._entry(term)
            case terms.Stack(items=items):
                return _stacked([*map(self, items)])
            case terms.Tabulate(clause=clause, body=body):
                return _stacked([x.enclosures(body) for x in self.turns((clause,))])
            case terms.Reduce():
                return self._reduce(term)
            case terms.Where(condition=condition, then=then, otherwise=otherwise):
                surely, possibly = self._truth(condition)
                branches = (then,) if surely else (then, otherwise) if possibly else (otherwise,)
                return hull(*(end for x in branches for end in self(x)))
            case terms.Matrix(op="@", args=(x, y)):
                return self._matrix_product(x, y)
            case terms.Iterate():
                return self._iterate(term)[0]
            case terms.Item(record=record, position=k):
                return self._item(expanded(record), k)
            case terms.Checked(term=inner) if not self.strict:
                return self(inner)
        return known_ranges.of(term, self)

    def _truth(self, condition: Term) -> tuple[bool, bool]:
        """Whether it surely holds, and whether it possibly does."""
        found = self.margin(condition)
        if not found.defined.all():
            if self.strict:
                raise Undefined("a condition may be undefined")
            return False, True
        if self.is_fixed(condition):
            return bool(found.holds.all()), bool(found.holds.all())
        return bool(found.high[0] < 0), not found.low[0] > 0

    def _entry(self, term: terms.Get) -> Interval:
        low, high = self(term.array)
        for index in term.indices:
            if self.strict:
                first = last = float(self._whole(index))
            else:
                first = max(np.ceil(self(index)[0][0]), 0)
                last = min(np.floor(self(index)[1][0]), low.shape[1] - 1)
            if not 0 <= first <= last < low.shape[1]:
                return UNKNOWN
            among = slice(int(first), int(last) + 1)
            lows, highs = compact((low[:, among], high[:, among]))
            shape = (1, *low.shape[2:])
            low, high = lows.min(1), highs.max(1)
            if (low.shape, high.shape) != (shape, shape):
                low, high = np.broadcast_to(low, shape), np.broadcast_to(high, shape)
        return low, high

    def turns(self, clauses: tuple[Clause, ...]) -> Iterator[_Turns]:
        if not clauses:
            yield _Turns(self, 1, 1)
            return
        guard = clauses[0].guard
        for inner, fewest, most in self._elements(clauses[0]):
            surely, possibly = inner._truth(guard) if guard else (True, True)
            for rest in inner.turns(clauses[1:]) if possibly and most else ():
                yield _Turns(
                    rest.enclosures, fewest * rest.fewest if surely else 0, most * rest.most
                )

    def _elements(self, clause: Clause) -> Iterator[_Turns]:
        """Each value of the index alone, if they are known and few, and otherwise all together."""
        index, ends = clause.index, clause.ends
        values = self._values(clause)
        if values is not None and len(values) <= self._room:
            for k in values:
                inner = self.within({}, {index: k})
                inner._room = self._room // len(values)
                yield _Turns(inner, 1, 1)
        elif self.strict:
            raise Undefined("a loop is too long, or depends on an estimate")
        elif values is not None:
            yield _Turns(self.within({index: span(values[0], values[-1])}), *[len(values)] * 2)
        elif ends:
            start, stop = (
                (np.ceil(low[0]), np.floor(high[0]))
                for low, high in map(self, (ends.start, ends.stop))
            )
            inner = self.within({index: span(start[0], max(start[0], stop[1] - 1))})
            yield _Turns(inner, max(stop[0] - start[1], 0), max(stop[1] - start[0], 0))
        else:  # over the maps, or the deterministic policies
            entries = self._of_domain(index) if index.type.element else UNIT
            yield _Turns(self.within({index: entries}), 1, np.inf)

    def _values(self, clause: Clause) -> range | None:
        if not (ends := clause.ends):
            return None if clause.over.type.items else range(self._size(clause.over.type.axes[0]))
        return (
            range(self._whole(ends.start), self._whole(ends.stop)) if self.is_fixed(ends) else None
        )

    def _reduce(self, term: terms.Reduce) -> Interval:
        op, turns = term.op, list(self.turns(term.clauses))
        if not turns:
            return {"sum": span(0, 0), "prod": span(1, 1)}.get(op, UNKNOWN)
        if op in ("argmax", "argmin"):
            chosen = hull(*(end for x in turns for end in x.enclosures(term.binds[0])))
            return UNKNOWN if self.strict else chosen
        each = [x.enclosures(term.body) for x in turns]
        pairs = list(zip(turns, each, strict=True))
        if op == "sum":
            sums = [intervals.product(y, span(x.fewest, x.most)) for x, y in pairs]
            return intervals.total(_stacked(sums), 1)
        if op == "prod":
            result = span(1, 1)
            for x, y in pairs:
                result = intervals.widened(intervals.product(result, _repeated_product(y, x)))
            return result
        low, high = hull(*(end for y in each for end in y))
        if not (sure := [y for x, y in pairs if x.fewest]):
            return UNKNOWN if self.strict else (low, high)
        lows, highs = _stacked(sure)
        return (lows.max(1), high) if op == "max" else (low, highs.min(1))

    def _matrix_product(self, left: Term, right: Term) -> Interval:
        x, y = self(left), self(right)
        shape, n = (*x[0].shape[:-1], *y[0].shape[2:]), y[0].shape[1]
        if n * prod(shape) > _PRODUCTS:
            return UNKNOWN
        rows = x[0].reshape(-1, n, 1), x[1].reshape(-1, n, 1)
        columns = y[0].reshape(1, n, -1), y[1].reshape(1, n, -1)
        products = intervals.product(rows, columns)
        charge(products[0], calls=40, passes=40)
        result = intervals.total(products, 1)
        for factor, (low, high) in ((left, columns), (right, rows)):
            averages = domain_of(factor).stochastic and (factor is left or y[0].ndim == 2)
            if averages and not self.strict:
                result = meet(result, (low.min(1), high.max(1)))
        return result[0].reshape(shape), result[1].reshape(shape)

    def _item(self, record: Term, k: int) -> Interval:
        if isinstance(record, terms.Iterate):
            return self._iterate(record)[k]
        return self._items(record)[k] if isinstance(record, terms.Tuple) else UNKNOWN

    def _items(self, term: Term) -> list[Interval]:
        items = [*map(self, _numbers(term))]
        if self.strict and any(map(_is_unknown, items)):
            raise Undefined("an item may be undefined")
        return items

    def _iterate(self, term: terms.Iterate) -> list[Interval]:
        """The range of each item of the last iterate."""
        is_short = self.is_fixed(term.count) and self._whole(term.count) <= (
            _SAMPLED_ITERATIONS if SOURCE in term.free else _ITERATIONS
        )
        if not (is_short or self.strict):
            items = zip(*map(_numbers, (term.state, term.start, term.body)), strict=True)
            return invariants.invariant(term, list(items), self)
        if not 0 <= (count := self._whole(term.count)) <= _ITERATIONS:
            raise Undefined("an iteration is too long to enclose")
        x = self._items(term.start)
        for k in range(count):
            state = dict(zip(_numbers(term.state), x, strict=True))
            x = self.within(state, {term.step: k} if term.step else {})._items(term.body)
        return x

    def margin(self, condition: Term) -> Margin:
        """`low` is above 0 if the condition fails throughout, and `high` below 0 if it holds."""
        if self.is_fixed(condition):
            return self.constants.margin(condition, self.indices)
        with suppress(Undefined, Undecided):
            match condition := expanded(condition):
                case terms.Not(term=inner):
                    return ~self.margin(inner)
                case terms.Logic(op=op, args=args):
                    return joined(op == "or", map(self.margin, args))
                case terms.Compare():
                    return self._compare(condition)
                case terms.Reduce(op=op, clauses=clauses, body=body):
                    parts = (_of_turns(x, body, op == "any") for x in self.turns(clauses))
                    return joined(op == "any", parts)
                case terms.Where(condition=test) if len(set(truth := self._truth(test))) == 1:
                    return self.margin(condition.then if truth[0] else condition.otherwise)
        return between(-1.0, 1.0, not self.strict)

    def _compare(self, term: terms.Compare) -> Margin:
        left, right = compact(self(term.left)), compact(self(term.right))
        gap = intervals.operate("-", *((right, left) if ">" in term.op else (left, right)), True)
        gap = intervals.magnitude(gap) if term.op == "==" else gap
        size = intervals.magnitude(left)[1] + intervals.magnitude(right)[1] + _NEGLIGIBLE
        low, high = (np.where(np.isfinite(size), x / size, np.sign(x)).max() for x in gap)
        return between(low - ROUNDING, high + ROUNDING, ~np.isnan(low + high))


def _is_drawn_element(term: Term) -> bool:
    dim = term.type.element
    return bool(dim and not dim.length and SOURCE in term.free)


def _is_unknown(x: Interval) -> bool:
    return bool(np.isnan(x[0]).any() or np.isnan(x[1]).any())


def _stacked(parts: list[Interval]) -> Interval:
    lows, highs = zip(*map(compact, parts), strict=True)
    return np.stack(np.broadcast_arrays(*lows), 1), np.stack(np.broadcast_arrays(*highs), 1)


def _numbers(term: Term) -> list[Term]:
    """A number itself, or the items of a tuple of numbers."""
    items = term.type.items if term.type.sort == "tuple" else ()
    parts: list[Term] = [terms.Item(x, term, k) for k, x in enumerate(items)] or [term]
    if any(x.type.sort != "number" for x in parts):
        raise Undefined("only numbers are enclosed")
    return list(term.items if isinstance(term, terms.Tuple) else parts)


def _repeated_product(each: Interval, turns: _Turns) -> Interval:
    if turns.most == 1:
        return each if turns.fewest else hull(*each, np.array(1.0))
    size: Array = np.maximum(intervals.magnitude(each)[1], 1) ** turns.most
    return np.where(each[0] >= 0, 0, -size), size


def _of_turns(turns: _Turns, body: Term, either: bool) -> Margin:
    """Turns that may not be taken cannot break an `all`, or make an `any` hold."""
    found = turns.enclosures.margin(body)
    if turns.fewest:
        return found
    if either:
        return between(found.low, 1.0, found.defined)
    return between(-1.0, found.high, found.defined)
