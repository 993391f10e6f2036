"""The value of a random term on some runs, and whether a random condition holds, in floats.

The batch axis numbers the runs. A loop is taken a block at a time and in order, so one over a
million episodes takes few NumPy calls, and reads each stretch of a run once.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np

from theorycheck.backends.floats import Evaluation, Turn
from theorycheck.backends.margins import Margin, Scoring, margin
from theorycheck.backends.values import Value
from theorycheck.core import limits, terms
from theorycheck.core.analysis import domain_of
from theorycheck.core.arithmetic import Array
from theorycheck.core.arithmetic.work import charge
from theorycheck.core.errors import TooMuchWork
from theorycheck.core.kinds import Domain
from theorycheck.core.terms import Compare, Field, Index, Reduce, Term, expanded, unfolded
from theorycheck.search.statistics import simulation

_LARGEST_WHOLE = 2**53  # above which floats skip whole numbers
_BLOCK_TERMS = 48  # subterms of a loop's body, for which a block has its full length
_KEEP_WHOLE = ("+", "-", "*", "neg", "abs", "max", "min")


class Reading(Evaluation):
    """A draw is bound to a batch of models, or to `Runs`."""

    def compute(self, term: Term) -> Value:
        match term:
            case Field(run=run, name=name):
                return self.value(run).data.total(name)
            case Index(sequence=items) if isinstance(field := unfolded(items), Field):
                runs, positions = self.value(field.run).data, self._naturals(term.position)
                if term.type.sort == "model":
                    return runs.models(self.model(None).data, positions)
                x = runs.entries(field.name, positions, self.shape(term.type.axes))
                return replace(x, stochastic=field.kind.innermost.domain.stochastic)
        return simulation.in_floats(term, self) or super().compute(term)

    def of_runs(self, drawn: Mapping[Term, Value], n: int) -> Reading:
        """The reading with n runs bound to the draws."""
        inner = self.within(drawn)
        inner.extent = n
        return inner

    def forget(self) -> None:
        """Free the values that have been computed."""
        self._enter(self.outer, self.bound)

    def at(self, indices: Mapping[Term, int]) -> Reading:
        """The reading at one turn of some loops."""
        return self.within({x: Value(self.constant(k)) for x, k in indices.items()})

    def _naturals(self, term: Term) -> Array:
        """A whole number of any size, which is -1 where it is undefined or negative."""
        x = self.integers(term)
        return np.where(x >= 0, self._limited(x), -1).astype(np.int64)

    def _limited(self, n: Array) -> Array:
        """A range may be as long as a run, since only a block of it is held."""
        return n.clip(-_LARGEST_WHOLE, _LARGEST_WHOLE)

    def counts(self, term: Term) -> Array:
        if (n := self._naturals(term)).max() > limits.STEPS:
            raise TooMuchWork(f"a count is above {limits.STEPS:,}")
        return n if (n != n[:1]).any() else n[:1]

    def widest(self, body: Term) -> int:
        """A run is made, and its models are held, in stretches that are measured in P's.

        A block holds the value of each subterm, so a body with many takes shorter blocks.
        """
        own = super().widest(body) * (1 + _varying_terms(body) // _BLOCK_TERMS)
        return max(own, self.batch.mdp.P.size) if _reads_run(body) else own


@lru_cache(maxsize=1024)
def _varying_terms(term: Term) -> int:
    return sum(bool(x.free) and unfolded(x) is x for x in terms.walk(term))


@lru_cache(maxsize=1024)
def _reads_run(term: Term) -> bool:
    return any(isinstance(x, Field) for x in terms.walk(term))


def between(low: Array | float, high: Array | float, defined: Array | bool = True) -> Margin:
    """The margin that lies between two ends."""
    below, above = np.atleast_1d(low, high)
    return Margin(below <= 0, below, above, np.atleast_1d(defined), np.array([True]))


def joined(either: bool, parts: Iterable[Margin]) -> Margin:
    """All of the parts, or any. What follows an undefined part is never reached."""
    total = between(-1.0, -1.0)
    for given in parts:
        part = ~given if either else given
        counts = total.defined & part.defined
        total = Margin(
            total.holds & (part.holds | ~counts),
            np.where(counts, np.maximum(total.low, part.low), total.low),
            np.where(counts, np.maximum(total.high, part.high), 1.0),
            counts | (total.low > 0),
            total.compared,
        )
        if ((total.low > 0) | ~total.defined).all():
            break
    return ~total if either else total


def event(condition: Term, reading: Reading) -> Margin:
    """For each run, how near the condition is to failing. A tie is not near: it cannot move."""
    match condition := expanded(condition):
        case terms.Not(term=inner):
            return ~event(inner, reading)
        case terms.Logic(op=op, args=args):
            return joined(op == "or", (event(x, reading) for x in args))
        case Reduce(op=op):
            found = joined(False, (_of_block(*x) for x in _blocks(condition, reading)))
            return ~found if op == "any" else found
        case Compare(left=left, right=right) if _is_whole(left) and _is_whole(right):
            return _between_whole_numbers(condition, reading)
    return margin(condition, reading, Scoring(shun_ties=True))


def _blocks(loop: Reduce, reading: Reading) -> Iterator[tuple[Turn, Margin, Array]]:
    """Each block, with the margin of each turn, negated in an `any`, and whether it is reached.

    The last axis of these lists the block's turns in order. None past an undefined one is reached.
    """
    for turn in reading.turns(loop.clauses, loop.body):
        assert isinstance(turn.evaluation, Reading)
        found = event(loop.body, turn.evaluation) if turn.reached.any() else between(-1.0, -1.0)
        found = ~found if loop.op == "any" else found
        usable = turn.defined & (found.defined | ~turn.reached)
        holds, low, high, usable, reached = (
            x.reshape(*x.shape[: reading.lead], -1)
            for x in np.broadcast_arrays(found.holds, found.low, found.high, usable, turn.reached)
        )
        charge(low, calls=40, passes=20)
        usable = np.logical_and.accumulate(usable, -1)
        yield turn, Margin(holds, low, high, usable, found.compared), reached & usable


def _of_block(turn: Turn, turns: Margin, reached: Array) -> Margin:
    low, complete = turns.low.max(-1, where=reached, initial=-1.0), turns.defined[..., -1]
    high = np.where(complete, turns.high.max(-1, where=reached, initial=-1.0), 1.0)
    holds = np.asarray((turns.holds | ~reached).all(-1))
    return replace(between(low, high, complete | (low > 0)), holds=holds)


def deciding_turn(loop: Reduce, reading: Reading) -> dict[Term, int] | None:
    """On one run, indices at which an `all` seems to fail, or an `any` to hold.

    A clear turn is preferred to a tie. None is sought past an undefined turn, or among arrays.
    """
    if any(x.type.axes for x in loop.binds):
        return None

    def first(turn: Turn, among: Array) -> dict[Term, int]:
        indices = np.broadcast_arrays(
            *(turn.evaluation.value(x).data for x in loop.binds), turn.reached
        )
        return {x: int(k.flat[among.argmax()]) for x, k in zip(loop.binds, indices, strict=False)}

    tie = None
    for turn, turns, reached in _blocks(loop, reading):
        if (clear := reached & (turns.low > 0)).any():
            return first(turn, clear)
        if tie is None and (ties := reached & ~turns.holds).any():
            tie = first(turn, ties)
        if not turns.defined.all():
            break
    return tie


@lru_cache(maxsize=1024)
def _is_whole(term: Term) -> bool:
    """Whether the term's form shows that its entries are whole numbers."""
    if domain_of(term).whole or domain_of(term) is Domain.VERTEX:
        return True
    match term:
        case terms.Literal(value=number):
            return number.denominator == 1
        case Index(sequence=items) if isinstance(field := unfolded(items), Field):
            return field.name in ("n", "visits")
        case terms.Arithmetic(op=op, args=args) if op in _KEEP_WHOLE:
            return all(map(_is_whole, args))
        case terms.Arithmetic(op=op):
            return op in ("floor", "<=", "<", ">=", ">", "==")
        case terms.Where(then=then, otherwise=otherwise):
            return _is_whole(then) and _is_whole(otherwise)
        case terms.Call(word=word) if word.fast and word.reads_mdp:
            return False
        case terms.Spread(term=x) | terms.Get(array=x) | terms.Tabulate(body=x) | Reduce(body=x):
            return _is_whole(x)
        case terms.Defined(body=x) | terms.Call(body=x):
            return _is_whole(x)
    return False


def _between_whole_numbers(comparison: Compare, reading: Reading) -> Margin:
    """Here a tie is no accident of rounding, so the line is drawn half way to the next number."""
    left, right = reading.aligned(comparison.left), reading.aligned(comparison.right)
    gap = right.data - left.data if ">" in comparison.op else left.data - right.data
    gap = np.abs(gap) if comparison.op == "==" else gap
    gap, noise = gap + (-0.5 if "=" in comparison.op else 0.5), left.noise + right.noise
    size = np.abs(left.data) + np.abs(right.data) + 1
    entries = tuple(range(reading.lead, gap.ndim))
    charge(gap, calls=20, passes=14)
    low, high = (((gap + sign * noise) / size).max(entries) for sign in (-1, 1))
    return between(low, high, np.isfinite(high))
