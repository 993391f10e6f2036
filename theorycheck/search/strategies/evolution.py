"""Evolution from random instances: in small shapes, across the ranges, and from the best so far."""

from collections.abc import Iterator
from math import isqrt

import numpy as np
from numpy.random import Generator

from theorycheck.core.arithmetic.work import metered
from theorycheck.search import reshaping, tuning
from theorycheck.search.evolution import INFEASIBLE
from theorycheck.search.restart import Restart
from theorycheck.search.shapes import Key, Shape, by_name, cost, distinct

_FIRST_SHAPES = 6  # that get one batch each, before any evolves
_RIVALS = 24  # shapes among which a cheap one is drawn
_BISECTIONS = 6
_COST_POWER = -0.8  # of a shape's cost, to which its odds are proportional


def evolve(restart: Restart) -> Iterator[bool]:
    small = restart.pool.small
    for shape in sorted(distinct(small[:_FIRST_SHAPES]), key=cost):
        restart.explore(shape, patience=0)
    while True:
        yield restart.explore(small[restart.rng.integers(len(small))]).sets_record


def survey(restart: Restart) -> Iterator[bool]:
    """One batch in each of many shapes, first in those at the ends of the ranges."""
    while True:
        if restart.pool.ends:
            restart.explore(restart.pool.ends.pop(), patience=0)
        else:
            restart.explore(_cheaply(restart.rng, restart.pool.large), patience=0)
        yield False


def reach_ends(restart: Restart) -> None:
    """Survey the ends of the ranges that the work did not last for, and approach those missed."""
    with metered() as meter:
        while restart.pool.ends and meter.spent < tuning.ENDS_SHARE * restart.work:
            restart.explore(restart.pool.ends.pop(), patience=0)
    with metered() as meter:
        for key in restart.space.shapes.low:
            for _ in _approach(restart, key):
                if meter.spent > restart.work:
                    return


def _approach(restart: Restart, key: Key) -> Iterator[None]:
    """Bisect towards the end of a range, from the cheapest shape that had a usable instance."""
    [name] = by_name({key: 0})
    kept = (x for archive in restart.archive.values() for x in archive.values())
    usable = (x.genes.shape for x in kept if x.best > INFEASIBLE)
    if name not in restart.coverage.unreached or not (base := min(usable, key=cost, default=None)):
        return
    low, high = restart.coverage.unreached[name]
    n = high
    for _ in range(_BISECTIONS):
        for shape in restart.space.shapes.filter([base | {key: n}]):
            if not len(restart.explore(shape, patience=1).scores):
                restart.explore(shape, patience=0, is_glance=True)
        if name not in restart.coverage.unreached:
            return
        low = restart.coverage.unreached[name][0]
        high = high if low >= n else n
        if (n := max(low + 1, isqrt(low * high))) >= high:
            return
        yield


def revisit(restart: Restart) -> Iterator[bool]:
    """Go on from one of the best instances, mostly in a neighbouring shape."""
    space, rng = restart.space, restart.rng
    while True:
        objective = restart.choose_objective()
        if (chosen := restart.choose_among_best(objective)) is None:
            yield False
            continue
        genes, chosen.visits = chosen.genes, chosen.visits + 1
        if chosen.visits > tuning.VISITS:
            restart.forget(chosen)
        if (near := space.shapes.near(genes.shape)) and rng.random() < tuning.MOVED_ON_VISIT:
            genes = reshaping.carried(space, rng, genes, _cheaply(rng, near))
        yield restart.ascend(objective, genes).sets_record


def _cheaply(rng: Generator, shapes: list[Shape]) -> Shape:
    """One of the shapes, with the costly ones drawn less often."""
    some = [shapes[k] for k in rng.permutation(len(shapes))[:_RIVALS]]
    odds = np.array([cost(shape) for shape in some]) ** _COST_POWER
    return some[rng.choice(len(some), p=odds / odds.sum())]
