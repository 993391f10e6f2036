"""Try a claim where an array over a range has no entries, in exact arithmetic.

The float search holds no empty array, so it never reaches n = 0 in `[x for i in range(n)]`.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from numpy.random import Generator

from theorycheck.backends.exact import interpreter, is_counterexample
from theorycheck.backends.layout import GAMMA
from theorycheck.core.arithmetic.work import SECOND, metered
from theorycheck.core.errors import TooMuchWork, TooShort, Undecided, Undefined
from theorycheck.core.kinds import Domain
from theorycheck.core.terms import walk
from theorycheck.kernel.counterexamples import refined
from theorycheck.mdp.instance import Instance
from theorycheck.search.sampling import rationals
from theorycheck.search.shapes import Key, Shape, counts_in, dimension
from theorycheck.search.space import Space

_WORK = 0.08 * SECOND
_LOW_VALUES = (0, 1, 2)  # of a size or a count in a range's end
_OTHER_SIZES = (1, 2, 3)
_TRIES = 4  # of each shape
_DENOMINATOR = 4  # of the instances' numbers, since none is shrunk
_DISCOUNT = 0.5  # as gamma = 0 would be blamed for the failure

_UNJUDGED = (TooShort, Undecided, Undefined)


def counterexample(space: Space, rng: Generator) -> Instance | None:
    axes = (dim for x in space.claim.terms if x.type.sort == "number" for dim in x.type.axes)
    lengths = {dim: dim.length for dim in axes if dim.length}
    keys = dict.fromkeys(filter(None, map(dimension, walk(*lengths.values()))))
    with suppress(TooMuchWork), metered(_WORK), np.errstate(all="ignore"):
        for others, key, n in product(_OTHER_SIZES, keys, _LOW_VALUES):
            shape = dict.fromkeys(space.shapes.low, others) | {key: n} | space.shapes.fixed
            for instance in _instances(space, rng, shape) if n or _may_be_zero(space, key) else ():
                with suppress(*_UNJUDGED):
                    if all(map(interpreter(instance).size, lengths)):
                        break
                    if is_counterexample(space.claim, instance):
                        return instance
    return None


def _may_be_zero(space: Space, key: Key) -> bool:
    return isinstance(key, str) and space.slots[key].domain is Domain.NATURAL


def _instances(space: Space, rng: Generator, shape: Shape) -> Iterator[Instance]:
    """One with a count of 0 is sampled with a count of 1, and then emptied."""
    zeros = [name for name, n in counts_in(shape).items() if n == 0]
    for _ in range(_TRIES):
        with suppress(*_UNJUDGED):
            genes = space.sample(rng, shape | dict.fromkeys(zeros, 1), {}, 1)
            rounded = {
                name: rationals.snapped(x, space.slots[name].domain, _DENOMINATOR)
                for name, x in genes.arrays.items()
                if not space.slots[name].is_count
            }
            if GAMMA in rounded:
                rounded[GAMMA] = np.array([_DISCOUNT])
            arrays = space.express(replace(genes, arrays=genes.arrays | rounded)).arrays
            yield _emptied(space, refined(partial(space.exact, arrays, 0)), zeros)


def _emptied(space: Space, instance: Instance, counts: list[str]) -> Instance:
    values = {name: 0 * x if name in counts else x for name, x in instance.values.items()}
    empty = {dim for dim, name in space.layout.lengths.items() if name in counts}
    for slot in (x for x in space.layout.slots.values() if empty.intersection(x.axes)):
        axes = slot.axes[:-1] if slot.is_element else slot.axes
        kept = (slice(0 if dim in empty else None) for dim in axes)
        values[slot.owner] = values[slot.owner][tuple(kept)] if axes else values[slot.owner]
    return replace(instance, values=values)
