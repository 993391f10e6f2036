"""The value of a random term on some runs, and whether a random condition holds on them.

The batch axis numbers the runs. A claim that reads the entries of a run is evaluated one run at a
time, and a loop then lays a block of its turns along that axis. So a loop over a million episodes
takes a few dozen NumPy calls, and holds only one block at once.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

import numpy as np

from theorycheck.arithmetic import ROUNDING, Array
from theorycheck.language.kinds import KINDS
from theorycheck.language.tree import (
    Field,
    Fold,
    Index,
    Iterate,
    Logic,
    Named,
    Not,
    Term,
    unfolded,
    walk,
)
from theorycheck.language.word import Value
from theorycheck.mdp import MDP
from theorycheck.readers.evaluate import Evaluation
from theorycheck.readers.margins import Lens, Margin, margin
from theorycheck.readers.operators import operate

_BLOCK = 2**17  # transition probabilities in a block of turns


class Reading(Evaluation):
    """A draw is bound to a batch of models, or to a list of `Trace`s."""

    @cached_property
    def single(self) -> bool:
        """Whether the batch axis is free."""
        values = (x.data.P if isinstance(x.data, MDP) else x.data for x in self.bound.values())
        return all(len(x) == 1 for x in values) and getattr(self.outer, "single", True)

    def _compute(self, term: Term) -> Value:
        match term:
            case Field(run=run, name=name):
                data, error = np.array([x.total(name) for x in self.value(run).data]).T
                return Value(data, error)
            case Index(sequence=items) if isinstance(field := unfolded(items), Field):
                (trace,) = self.value(field.run).data
                x: Value = trace.entries(field.name, self.naturals(term.position))
                x.stochastic = (field.kind.item or field.kind).domain.stochastic
                return x
            case Fold() if self.single:
                return self._fold_blocks(term)
        return super()._compute(term)

    def naturals(self, term: Term) -> Array:
        """As `counts`, with no limit on their size."""
        data = self._checked(self.value(term), KINDS["Nat"]).data
        return np.nan_to_num(data, nan=-1).clip(max=2**62).astype(np.int64)

    def ends(self, fold: Fold) -> range | None:
        start, stop = self.naturals(fold.start)[0], self.naturals(fold.stop)[0]
        return range(start, stop) if min(start, stop) >= 0 else None

    def blocks(self, fold: Fold, turns: range) -> Iterator[tuple[Reading, int]]:
        """Readings for ever longer blocks of turns, and the length of each."""
        longest = 1 if _uneven(fold) else max(1, _BLOCK // self.batch.mdp.P.size)
        start, length = turns.start, min(1024, longest)
        while start < turns.stop:
            index = np.arange(start, min(start + length, turns.stop), dtype=float)
            yield Reading(self.batch, {fold.index: Value(index)}, self, self.noisy), len(index)
            start, length = start + length, min(4 * length, longest)

    def _fold_blocks(self, fold: Fold) -> Value:
        turns, result = self.ends(fold), None
        for block, n in self.blocks(fold, turns or range(0)):
            x = block.value(fold.body)
            data = np.broadcast_to(x.data, (n, *self.shape(fold)))
            error = x.noise + ROUNDING * np.abs(data)
            part = Value(
                getattr(data, fold.op)(0, keepdims=True),
                error.sum(0, keepdims=True) if fold.op == "sum" else error.max(0, keepdims=True),
            )
            op = "+" if fold.op == "sum" else fold.op
            result = operate(op, [result, part], self.noisy) if result else part
        empty = np.full(
            (1, *self.shape(fold)), np.nan if turns is None or fold.op != "sum" else 0.0
        )
        return result or Value(empty, empty)


@lru_cache(maxsize=256)
def _uneven(fold: Fold) -> bool:
    """Whether the turns differ in how long their inner loops are, or in where they read a list."""

    def counts(x: Term) -> tuple[Term, ...]:
        match x:
            case Fold(start=start, stop=stop):
                return start, stop
            case Index(sequence=items) if not isinstance(unfolded(items), Field):
                return (x.position,)
        return (x.count,) if isinstance(x, Iterate) else ()

    return any(fold.index in count.free for x in walk(fold.body) for count in counts(x))


def _in_order(parts: Margin) -> Margin:
    """`and` along the first axis. What follows an undefined part is never reached."""
    holds, low, high, defined = np.broadcast_arrays(
        parts.holds, parts.low, parts.high, parts.defined
    )
    reached = np.logical_and.accumulate(defined, 0)
    worst = np.where(reached, low, -1.0).max(0)
    return Margin(
        (holds | ~reached).all(0),
        worst,
        np.where(reached, high, 1.0).max(0),
        reached[-1] | (worst > 0),
    )


def _fields(x: Margin) -> tuple[Array, ...]:
    return x.holds, x.low, x.high, x.defined


def joined(either: bool, parts: Iterable[Margin]) -> Margin:
    """All of the parts, or any of them. It asks for no more once the answer is sure."""
    total = Margin(np.array([True]), np.array([-1.0]), np.array([-1.0]), np.array([True]))
    for part in parts:
        pairs = zip(_fields(total), _fields(~part if either else part), strict=True)
        total = _in_order(Margin(*(np.stack(np.broadcast_arrays(*pair)) for pair in pairs)))
        if ((total.low > 0) | ~total.defined).all():
            break
    return ~total if either else total


def event(condition: Term, reading: Reading) -> Margin:
    """For each run, how near the condition is to failing. A tie is not near: it cannot move."""
    match condition:
        case Named(body=body):
            return event(body, reading)
        case Not(term=inner):
            return ~event(inner, reading)
        case Logic(op=op, args=args):
            return joined(op == "or", (event(x, reading) for x in args))
        case Fold(op=op, body=body) if reading.single:
            turns, either = reading.ends(condition), op == "any"

            def whole(block: Reading) -> Margin:
                each = ~event(body, block) if either else event(body, block)
                result = _in_order(Margin(*(x[:, None] for x in _fields(each))))
                return ~result if either else result

            found = joined(
                either, (whole(x) for x, _ in reading.blocks(condition, turns or range(0)))
            )
            return Margin(found.holds, found.low, found.high, found.defined & (turns is not None))
    return margin(condition, reading, Lens(shun_ties=True))
