"""Evolution within one shape: keep the best few, mutate them, and repeat."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from theorycheck.backends.layout import MU, Arrays, Slot
from theorycheck.backends.margins import Scoring, margin
from theorycheck.core import limits
from theorycheck.core.arithmetic import Array
from theorycheck.core.arithmetic.work import spend
from theorycheck.core.errors import TooShort
from theorycheck.core.terms import conjuncts
from theorycheck.search import reshaping
from theorycheck.search.objectives import Objective, stretched
from theorycheck.search.sampling import mutations, samplers
from theorycheck.search.space import Genes, Space

INFEASIBLE = -100.0  # every instance that meets the assumptions scores more
_MISS_IF_UNDEFINED = 50  # of an assumption, which is more than that of any that is only broken
_BATCH_WORK, _ASSUMPTION_WORK = 60_000, 25_000  # beside that of evaluating them
_STEP_LENGTHS = (0.3, 3)  # as multiples of the difference of two parents
_ODDS_POWER = 0.6  # of a slot's rows, so that a large one leaves the scalars some changes
_ODDS_OF_START = 0.5  # times those of another slot of the size of mu


@dataclass(frozen=True)
class Generation:
    genes: Genes
    arrays: Arrays  # the instances that the genes stand for
    score: Array
    usable: Array
    suspect: Array
    sure: Array


def assess(space: Space, objective: Objective, genes: Genes) -> Generation:
    """Score a batch. One that breaks an assumption scores by how nearly it meets them all."""
    while True:
        try:
            return _assess(space, objective, genes)
        except TooShort as short:
            if short.needed > limits.STEPS // 10:
                raise
            genes = reshaping.lengthened(space, genes, short.needed + short.needed // 2)


def _assess(space: Space, objective: Objective, genes: Genes) -> Generation:
    draft = space.express(genes)
    meets, shortfall = np.ones(len(genes), bool), np.zeros(len(genes))
    for assumption in space.claim.assumptions:
        for condition in conjuncts(assumption):
            found = margin(condition, draft.evaluation, Scoring(wary=True))
            holds = found.holds & found.defined
            miss = 1 + stretched(np.maximum(found.high, 0))
            miss = np.where(found.defined, miss, _MISS_IF_UNDEFINED)
            meets, shortfall = meets & holds, shortfall + np.where(holds, 0, miss)
    spend(_BATCH_WORK + _ASSUMPTION_WORK * len(space.claim.assumptions))
    if not meets.any():
        return Generation(genes, draft.arrays, INFEASIBLE - shortfall, meets, meets, meets)
    reading = objective(draft.evaluation)
    usable = meets & reading.defined
    score = np.where(usable, reading.score, INFEASIBLE - shortfall)
    suspect = usable & reading.suspect
    tested = usable & (suspect | reading.compared)
    return Generation(genes, draft.arrays, score, tested, suspect, suspect & reading.sure)


class Evolution:
    """The best genes so far for one objective, best first."""

    def __init__(
        self, space: Space, objective: Objective, survivors: int = 16, pinned: str = ""
    ) -> None:
        """The pinned slot is never mutated."""
        self.pinned = pinned
        self.space, self.objective, self.survivors = space, objective, survivors
        self.genes: Genes
        self.scores = np.zeros(0)
        self.sets_record = False  # whether it made progress on all that came before it
        self.visits = 0  # how often other evolutions have started from this one

    @property
    def best(self) -> float:
        return float(self.scores[0])

    def offer(self, genes: Genes) -> Generation:
        """Score some genes and keep the best.

        An instance that surely fails in floats is not kept: it either ends the search, or is a
        trick of rounding that would lead it astray.
        """
        generation = assess(self.space, self.objective, genes)
        scores = np.where(generation.sure, 2 * INFEASIBLE, generation.score)
        top = np.argsort(-scores, kind="stable")[: self.survivors]
        genes, scores = generation.genes[top], scores[top]
        if len(self.scores) and _same_sizes(genes, self.genes):
            genes, scores = genes + self.genes, np.concatenate([scores, self.scores])
        # Among equals the newcomers stay, so that the population drifts across a plateau.
        top = np.argsort(-scores, kind="stable")[: self.survivors]
        self.genes, self.scores = genes[top], scores[top]
        return generation

    def offspring(self, rng: Generator) -> Genes:
        n = self.space.batch_size(self.genes.shape)
        return offspring(self.space, rng, self.genes, n, self.pinned)


def offspring(space: Space, rng: Generator, parents: Genes, n: int, pinned: str = "") -> Genes:
    """Mutated copies of parents that are sorted best first.

    The first fifth step along the difference of two parents. The rest of the first third have one
    table swept. Every other child gets one change, and those of the last third get several.
    """
    children = parents[(len(parents) * rng.random(n) ** 2).astype(int)]
    arrays, slots = children.arrays, space.slots
    names = [name for name in space.movable(parents) if name != pinned]
    if not names:
        return children
    stepped, swept = n // 5 if len(parents) > 1 else 0, n // 3

    a, b = (parents[rng.integers(len(parents), size=stepped)] for _ in range(2))
    lengths = samplers.log_uniform(rng, *_STEP_LENGTHS, stepped)
    for name in names if stepped else ():
        x = arrays[name][:stepped]
        x[...] = mutations.extrapolate(
            x, a.arrays[name], b.arrays[name], lengths, slots[name], space.gap
        )

    if tables := [name for name in names if slots[name].axes]:
        name = tables[rng.integers(len(tables))]
        block = arrays[name][stepped:swept]
        block[...] = mutations.sweep(rng, block, slots[name], space.gap)

    weights = np.array([_odds_of_change(slots[name], arrays[name]) for name in names])
    chosen = np.concatenate([np.arange(swept, n), rng.integers(2 * n // 3, n, size=2 * n // 3)])
    which = np.searchsorted(weights.cumsum(), weights.sum() * rng.random(len(chosen)))
    for k, name in enumerate(names):
        mutations.mutate(rng, arrays[name], slots[name], chosen[which == k], space.gap)
    return children


def _odds_of_change(slot: Slot, x: Array) -> float:
    rows = x[0].size / (x.shape[-1] if slot.domain.stochastic else 1)
    return (rows + 1) ** _ODDS_POWER * (_ODDS_OF_START if slot.name == MU else 1)


def _same_sizes(x: Genes, y: Genes) -> bool:
    return x.arrays.keys() == y.arrays.keys() and all(
        x.arrays[name].shape[1:] == y.arrays[name].shape[1:] for name in x.arrays
    )
