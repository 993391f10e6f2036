"""Runs of a claim's own samples: from a seed, in floats, in intervals or exactly."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from flint import arb, fmpq

from theorycheck.backends import compiled, random_numbers
from theorycheck.backends.floats import Evaluation
from theorycheck.backends.values import Value, rounded
from theorycheck.core.arithmetic import Array, balls
from theorycheck.core.arithmetic.work import spend
from theorycheck.core.errors import TooMuchWork, Undefined
from theorycheck.core.terms import SOURCE, Term
from theorycheck.core.types import Dim, Type
from theorycheck.kernel.interpreter import Interpreter
from theorycheck.kernel.outcomes import Address
from theorycheck.search.statistics.intervals import rounded_outward
from theorycheck.search.statistics.workload import compiled_source, workload

FLOAT_WORK, _INTERVAL_WORK = 0.7, 4.0  # of one compiled operation
_CALL_WORK = 100_000
_DISTINCT = 500_000  # exact numbers in one array


@dataclass(frozen=True)
class Seeded:
    """One run, as the exact interpreter takes it: it picks the element of each sample."""

    seed: int

    def __call__(self, address: Address, row: Array) -> int:
        key = random_numbers.keys(self.seed, (address.site, *address.place))
        u = fmpq(*float(random_numbers.uniform(key)).as_integer_ratio())
        spend(10_000 * (2 + len(address.place)))
        return sum(total <= u for total in row[:-1].cumsum())


def float_length(evaluation: Evaluation, term: Term) -> float:
    """The value of a count, or 0 where it has none."""
    return max(0.0, float(evaluation.value(term).data.max()))


def in_floats(term: Term, evaluation: Evaluation) -> Value | None:
    """The value on a batch of runs, or None if the term is not one to compile."""
    length = partial(float_length, evaluation)
    if not (source := compiled_source(term, length)):
        return None

    def size(dim: Dim) -> int:
        if (n := int(length(dim.length)) if dim.length else evaluation.size(dim)) < 1:
            raise Undefined("an array is empty")
        return n

    seeds, work = evaluation.value(SOURCE).data, workload(term, length)
    spend(_CALL_WORK + len(seeds) * work.operations * FLOAT_WORK)
    inputs = [evaluation.value(x).data[0, ...] for x in source.inputs]
    arrays = compiled.evaluate(term, seeds, size, inputs, rigorous=False)
    values = (Value(x, rounded(x, 0) * work.steps**0.5) for x in arrays)
    return _assembled(term.type, values, Value)


def in_intervals(term: Term, interpreter: Interpreter) -> Any:
    """An enclosure of the value on one run, or None if the compiled code gives none."""

    def length(count: Term) -> float:
        return max(0.0, float(interpreter.value(count)))

    try:
        if not (source := compiled_source(term, length)):
            return None
        ends = [rounded_outward(np.asarray(interpreter.value(x), object)) for x in source.inputs]
    except Undefined:  # perhaps only in a branch that is not taken
        return None
    spend(_CALL_WORK + workload(term, length).operations * _INTERVAL_WORK)
    inputs = [(low + 1j * high)[0, ...] for low, high in ends]
    seeds = np.array([interpreter.value(SOURCE).seed])
    arrays = compiled.evaluate(term, seeds, interpreter.size, inputs, rigorous=True)
    if any(np.isnan(x).any() for x in arrays):
        return None
    spend(3_000 * sum(x.size for x in arrays))
    return _assembled(term.type, (_enclosures(x[0]) for x in arrays), tuple)


def _enclosures(x: Array) -> Any:
    """Equal entries share one exact number, which takes far more memory than a float."""
    distinct, places = np.unique(x, return_inverse=True)
    if len(distinct) > _DISTINCT:
        raise TooMuchWork(f"an array has more than {_DISTINCT:,} distinct entries")
    return np.frompyfunc(_enclosure, 1, 1)(distinct)[places.reshape(np.shape(x))]


def _enclosure(x: complex) -> balls.Number:
    if x.real == x.imag:
        return fmpq(*x.real.as_integer_ratio())
    return balls.Ball(arb(x.real).union(arb(x.imag)))


def _assembled(type_: Type, leaves: Iterator[Any], record: Any) -> Any:
    if not type_.items:
        return next(leaves)
    return record(tuple(_assembled(item, leaves, record) for item in type_.items))
