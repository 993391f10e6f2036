"""Evolution within one shape: keep the best few, mutate them, and repeat."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from theorycheck.arithmetic import Array
from theorycheck.arithmetic.work import spend
from theorycheck.engine.aims import Aim, stretched
from theorycheck.engine.space import Genes, Space
from theorycheck.errors import TooShort
from theorycheck.instances.instance import Arrays
from theorycheck.language import limits
from theorycheck.language.tree import conjuncts
from theorycheck.readers.margins import Lens, is_idle, margin

INFEASIBLE = -100.0  # every instance that meets the assumptions scores more


@dataclass(frozen=True)
class Generation:
    genes: Genes
    arrays: Arrays  # the instances that the genes stand for
    score: Array
    usable: Array
    suspect: Array
    sure: Array


def assess(space: Space, aim: Aim, genes: Genes) -> Generation:
    """Score a batch. One that breaks an assumption scores by how nearly it meets them all."""
    while True:
        try:
            return _assess(space, aim, genes)
        except TooShort as short:
            if short.needed > limits.STEPS // 10:
                raise
            genes = space.lengthened(genes, short.needed + short.needed // 2)


def _assess(space: Space, aim: Aim, genes: Genes) -> Generation:
    draft = space.express(genes)
    meets, shortfall = np.ones(len(genes), bool), np.zeros(len(genes))
    for assumption in space.claim.assumptions:
        for condition in conjuncts(assumption):
            found = margin(condition, draft.evaluation, Lens(wary=True))
            holds = found.holds & found.defined
            miss = np.where(found.defined, 1 + stretched(np.maximum(found.high, 0)), 50)
            meets, shortfall = meets & holds, shortfall + np.where(holds, 0, miss)
    spend(60_000 + 25_000 * len(space.claim.assumptions))
    if not meets.any():
        return Generation(genes, draft.arrays, INFEASIBLE - shortfall, meets, meets, meets)
    reading = aim(draft.evaluation)
    usable = meets & reading.defined
    score = np.where(usable, reading.score, INFEASIBLE - shortfall)
    suspect = usable & reading.suspect
    tested = usable & (suspect | ~is_idle(space.claim.conclusion, draft.evaluation))
    return Generation(genes, draft.arrays, score, tested, suspect, suspect & reading.sure)


class Climb:
    """The best genes so far for one aim, best first."""

    def __init__(self, space: Space, aim: Aim, survivors: int = 16, pinned: str = "") -> None:
        """The pinned slot is never mutated."""
        self.pinned = pinned
        self.space, self.aim, self.survivors = space, aim, survivors
        self.genes: Genes
        self.scores = np.zeros(0)
        self.visits = 0  # how often other climbs have started from this one

    @property
    def best(self) -> float:
        return float(self.scores[0])

    def offer(self, genes: Genes) -> Generation:
        """Score some genes and keep the best.

        An instance that surely fails in floats is not kept: it either ends the search, or is a
        trick of rounding that would lead it astray.
        """
        generation = assess(self.space, self.aim, genes)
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
        return self.space.offspring(
            rng, self.genes, self.space.batch_size(self.genes.shape), self.pinned
        )


def _same_sizes(x: Genes, y: Genes) -> bool:
    return all(x.arrays[name].shape[1:] == y.arrays[name].shape[1:] for name in x.arrays)
