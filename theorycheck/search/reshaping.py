"""Genes carried to another shape: with states, actions, steps or entries added or removed."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from math import log

import numpy as np
from numpy.random import Generator

from theorycheck.backends.layout import P
from theorycheck.core.types import POSITIONS, STATES
from theorycheck.search import tuning
from theorycheck.search.patterns import LENGTH
from theorycheck.search.sampling import continuation, mutations, samplers
from theorycheck.search.sampling.continuation import Link
from theorycheck.search.sampling.resize import reindexed, rows_of
from theorycheck.search.shapes import Shape, counts_in
from theorycheck.search.space import Genes, Space

_CARRIED, _CHOICES = 4, 6  # of the best genes, and of ways to resize them
_GROWN = 16  # copies of the best patterns
_POWERS = [-2, -1, -1, -0.5, 0, 0, 0, 1]  # of the growth of a size, by which a scalar changes


def resized(space: Space, rng: Generator, genes: Genes, shape: Shape) -> Genes:
    """The genes in another shape, with positions dropped or copied at random."""
    arrays = genes.arrays
    arrays = arrays | {name: np.full(len(genes), float(n)) for name, n in counts_in(shape).items()}
    if genes.are_patterns:
        arrays[LENGTH.name] = np.full(len(genes), float(space.sizes(shape)[POSITIONS]))
    before = space.sizes(genes.shape, 1)
    for key, n in space.sizes(shape, 1).items():
        if (old := before[key]) != n:
            copies = rng.integers(old, size=max(0, n - old))
            copies = copies if rng.random() < 0.5 else copies[:1].repeat(len(copies))
            kept = sorted([*rng.permutation(old)[:n].tolist(), *copies.tolist()])
            arrays = reindexed(arrays, space.slots, key, kept, int(rng.integers(n)))
    return Genes(shape, genes.anchors, arrays)


def carried(space: Space, rng: Generator, genes: Genes, shape: Shape) -> Genes:
    """The first few genes in another shape, with several choices of what to drop or to copy."""
    most = max(1, tuning.MOST_ENTRIES // space.entries(shape))
    best = genes[np.arange(len(genes))[: min(most, _CARRIED)]]
    variants: Iterable[Genes] = (resized(space, rng, best, shape) for _ in range(_CHOICES))
    if P in genes.arrays and 1 < genes.shape[STATES] < shape[STATES] <= tuning.MOST_CONTINUED:
        variants = chain(variants, _continued(space, rng, genes, shape))
    first, *others = islice(variants, max(1, most // _CARRIED))
    return sum(others, start=first)


def _continued(space: Space, rng: Generator, genes: Genes, shape: Shape) -> Iterator[Genes]:
    """The best of the genes with some of its chains lengthened to the shape's states."""
    S, rules = genes.shape[STATES], np.arange(continuation.RULES)
    moves = genes.arrays[P][0].sum(-2).reshape(-1, S, S).sum(0) * (1 - np.eye(S)) > 0
    links = np.argwhere(moves | moves.T)
    # The states that were added last stand last, and are the likeliest ends.
    order = np.argsort(rng.random(len(links)) - (links == [S - 1, S - 2]).all(1))
    for end, before in links[order[: tuning.LINKS]].tolist():
        for is_terminal in (False, True):
            arrays, link = rows_of(genes.arrays, 0 * rules), Link(end, before, is_terminal)
            for new in range(S, shape[STATES]):
                arrays = continuation.continued(arrays, space.slots, STATES, link, rules)
                link = Link(new, link.end, is_terminal)
            longer = Genes(genes.shape | {STATES: shape[STATES]}, genes.anchors, arrays)
            yield resized(space, rng, longer, shape)


def grown(space: Space, rng: Generator, genes: Genes, shape: Shape) -> Genes:
    """The first few genes in another shape, and copies whose scalars change with its size."""
    if genes.are_patterns:
        copies = np.arange(min(space.batch_size(shape), _GROWN)) % min(len(genes), _CARRIED)
        moved = resized(space, rng, genes[copies], shape)
    else:
        moved = carried(space, rng, genes, shape)
    factors = (max(1, shape[key]) / max(1, n) for key, n in genes.shape.items())
    factor = max(factors, key=lambda x: abs(log(x)))
    for name in space.movable(moved):
        if (x := moved.arrays[name]).ndim == 1:
            powers = samplers.pick(rng, _POWERS, len(x))
            powers[: len(x) // 4] = 0
            x = mutations.rescaled(x, factor**powers, space.slots[name].domain)
            moved.arrays[name] = mutations.confined(x, space.slots[name].domain, space.gap)
    return moved


def lengthened(space: Space, genes: Genes, length: int) -> Genes:
    """The genes with their sequences repeated up to a length."""
    if genes.are_patterns:
        longer = {LENGTH.name: np.full(len(genes), float(length))}
        return Genes(genes.shape, genes.anchors, genes.arrays | longer)
    old = space.layout.sizes(genes.arrays)[POSITIONS]
    arrays = reindexed(genes.arrays, space.slots, POSITIONS, [k % old for k in range(length)])
    return Genes(genes.shape, genes.anchors, arrays)
