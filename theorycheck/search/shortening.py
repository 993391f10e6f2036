"""A large suspect is made smaller in floats, since judging it exactly would be slow."""

from contextlib import suppress

import numpy as np
from numpy.random import Generator

from theorycheck.core.arithmetic.work import SECOND, metered
from theorycheck.core.errors import TooMuchWork, Undefined
from theorycheck.search import reshaping
from theorycheck.search.evolution import Evolution
from theorycheck.search.objectives import Objective
from theorycheck.search.shapes import Shape
from theorycheck.search.space import Genes, Space

_WORK = 2 * SECOND
_GENERATIONS = 4  # of tuning, in each smaller shape
_SURVIVORS = 8


def shortened(space: Space, objective: Objective, genes: Genes, rng: Generator) -> Genes:
    """Genes on which the claim still fails in floats, with each size bisected twice over."""
    with suppress(TooMuchWork), metered(_WORK):
        for key in 2 * [*space.shapes.low]:
            low = space.shapes.low[key]
            while low < genes.shape[key]:
                shape = genes.shape | {key: (low + genes.shape[key]) // 2}
                fits = space.shapes.filter([shape], beyond=True)
                if fits and (smaller := _failing(space, objective, genes, shape, rng)):
                    genes = smaller
                else:
                    low = shape[key] + 1
    return genes


def _failing(
    space: Space, objective: Objective, genes: Genes, shape: Shape, rng: Generator
) -> Genes | None:
    evolution = Evolution(space, objective, _SURVIVORS)
    offered = reshaping.grown(space, rng, genes, shape)
    with suppress(Undefined):
        for _ in range(_GENERATIONS):
            if (generation := evolution.offer(offered)).sure.any():
                return generation.genes[np.flatnonzero(generation.sure)[:1]]
            offered = evolution.offspring(rng)
    return None
