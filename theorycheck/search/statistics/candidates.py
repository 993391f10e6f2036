"""Instances for a random claim: the search's own, hard families besides, and lengths to 10^8."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from theorycheck.backends.layout import MU, Arrays, P, R
from theorycheck.backends.margins import margin
from theorycheck.core import limits
from theorycheck.core.analysis import constant
from theorycheck.core.errors import Undecided, Undefined
from theorycheck.core.kinds import Domain
from theorycheck.core.terms import (
    SOURCE,
    Chance,
    Compare,
    Index,
    Term,
    Variable,
    conjuncts,
    unfolded,
    walk,
)
from theorycheck.core.types import ACTIONS, MDP_AXES, POSITIONS, in_setting
from theorycheck.kernel.counterexamples import refined
from theorycheck.mdp.instance import Instance
from theorycheck.search.evolution import offspring
from theorycheck.search.sampling.resize import rows_of
from theorycheck.search.shapes import Ranges, Shape, Shapes, counts_in, entries
from theorycheck.search.space import Genes, Space
from theorycheck.search.statistics import families, workload
from theorycheck.search.statistics.constants import varies
from theorycheck.search.statistics.distributions import length_of
from theorycheck.search.statistics.exact import unusable
from theorycheck.syntax.claim import Claim

LENGTHS = (1, 2, 4, *(m * 10**k for k in range(1, 8) for m in (1, 3)), 10**8)
_BATCH = 12
_LONGEST_LIST = 2000  # of a sequence that the claim itself reads


@dataclass(frozen=True)
class Point:
    """One instance that meets the assumptions in floats, and the genes behind it."""

    genes: Genes
    arrays: Arrays

    @cached_property
    def key(self) -> int:
        return hash(tuple((x.shape, x.tobytes()) for x in self.arrays.values()))


def lengths_in(claim: Claim) -> list[Variable]:
    """The counts that the lengths of the draws depend on."""
    lengths = [length_of(x) for x in claim.draws if x is not SOURCE]
    if SOURCE in claim.draws:
        bodies = (x.body for x in claim.terms if isinstance(x, Chance))
        lengths += [
            n for x in bodies for part in workload.parts(x) for sizes in part for n in sizes
        ]
    terms = walk(*lengths)
    return [x for x in terms if isinstance(x, Variable) and x.kind.name in ("Nat", "Count")]


class Candidates:
    def __init__(self, claim: Claim, ranges: Ranges, rng: Generator) -> None:
        self.claim, self.rng, self.space = claim, rng, Space(claim, ranges)
        lengths = lengths_in(claim)
        premises = [x for whole in claim.assumptions for x in conjuncts(whole)]
        on_length = [x for x in premises if not set(lengths).isdisjoint(walk(x))]
        self._equal: dict[str, Term] = {}
        for x in on_length:
            for side, other in (x.children, x.children[::-1]) if _is_equation(x) else ():
                if unfolded(side) in lengths and unfolded(side) not in walk(other):
                    self._equal.setdefault(unfolded(side).name, other)  # type: ignore[attr-defined]
                    break
        taken = {*self._equal, *self.space.layout.lengths.values()}  # or the length of an array
        self.lengths = [x.name for x in lengths if x.name not in taken]
        self.named_lengths = {
            int(x) for x in map(constant, walk(*on_length)) if x and 3 <= x <= limits.LENGTH
        }
        self.levels = sorted({*LENGTHS, *self.named_lengths}) if self.lengths else [0]
        others = tuple(x for x in premises if x not in on_length)
        self.shapes = Shapes(replace(claim, assumptions=others), self.space.layout, ranges)
        self._positions = [  # at which sequences are read, or 0 for one that varies
            min(int(constant(x.position) or 0), _LONGEST_LIST)
            for x in claim.terms
            if isinstance(x, Index) and isinstance(unfolded(x.sequence), Variable)
        ]

    @cached_property
    def pool(self) -> list[Shape]:
        draw, rng = self.shapes.draw, self.rng
        return draw(rng, 1000, wide=0.08) + draw(rng, 60, wide=0.5) or draw(rng, 100_000, wide=0.6)

    def batch(self, point: Point) -> Instance:
        return self.space.layout.instance(point.arrays, exact=False)

    def exact(self, point: Point) -> Instance | None:
        """The point in fractions, if that meets the assumptions exactly."""
        try:
            instance = refined(lambda: self.space.exact(point.arrays, 0))
        except (Undefined, Undecided):
            return None
        return None if unusable(self.claim, instance) else instance

    def points(self, genes: Genes) -> list[Point]:
        """Those of the genes that meet the assumptions."""
        for name, term in self._equal.items():
            length = np.nan_to_num(np.rint(self.space.express(genes)[term]))
            genes = self.changed(
                genes, {name: length.clip(1, limits.LENGTH) + np.zeros(len(genes))}
            )
        draft, fits = self.space.express(genes), np.ones(len(genes), bool)
        for assumption in self.claim.assumptions:
            found = margin(assumption, draft.evaluation)
            fits &= found.holds & found.defined
        return [Point(genes[k], rows_of(draft.arrays, k)) for k in np.argwhere(fits)]

    @staticmethod
    def changed(genes: Genes, arrays: Arrays) -> Genes:
        return Genes(genes.shape, genes.anchors, genes.arrays | arrays)

    def fresh(self, length: int, stark: bool = False) -> Iterator[Point]:
        """With `stark`, the first are the smallest MDP on which a bad policy loses all it can."""
        space, rng = self.space, self.rng
        if not space.slots:
            yield Point(Genes({}, {}, {}), {})
        if not space.slots or not self.pool:
            return
        shape = self.pool[rng.integers(len(self.pool))]
        if stark:
            shape = min(self.pool, key=lambda x: (x[ACTIONS] < 2, entries(x)))
        anchors = space.choose_anchors(rng)
        anchors = {k: x for k, x in anchors.items() if isinstance(x, str) or not varies(x)}
        counts = counts_in(shape).values()
        listed = max([min(length, _LONGEST_LIST), *counts, *self._positions]) + 1
        listed = listed if self._positions else int(rng.choice([1, 1, 2, 3, 40]))
        genes = space.sample(rng, shape, anchors, _BATCH, listed)
        arrays = genes.arrays
        tables = (POSITIONS, *in_setting(MDP_AXES, self.claim.setting))
        for k in range(0, _BATCH, 2) if P in arrays else ():
            hard = families.choose(rng, arrays[R].shape[1:], length or 1000, stark)
            arrays[P][k], arrays[R][k], arrays[MU][k] = hard
            for name, slot in space.plan.slots.items():
                if slot.axes == tables and slot.domain is Domain.UNIT:
                    arrays[name][k] = arrays[R][k]
        shorter = [x for x in self.levels if x <= length]
        for name in self.lengths:
            other = rng.choice(shorter, _BATCH) if len(self.lengths) > 1 else length
            arrays[name][:] = np.where(rng.random(_BATCH) < 0.6, length, other)
        yield from self.points(genes)

    def offspring(self, point: Point) -> list[Point]:
        if not point.arrays:
            return [point]
        children = offspring(self.space, self.rng, point.genes, _BATCH)
        return self.points(children[self.rng.permutation(_BATCH)])

    def surer(self, point: Point) -> list[Point]:
        """The same instance with each `Prob` tiny, so that a few failures would reject it."""
        names = [x.name for x in self.claim.variables if x.kind.name == "Prob"]
        tiny = {name: np.array([1e-9]) for name in names}
        return self.points(self.changed(point.genes, tiny)) if tiny else []

    def moved(self, point: Point, length: int) -> list[Point]:
        """The same instance, with its longest draw at another length."""
        old = {name: point.arrays[name] for name in self.lengths}
        longest = max((x[0] for x in old.values()), default=1)
        new = {name: np.maximum(1, np.rint(x * length / longest)) for name, x in old.items()}
        return self.points(self.changed(point.genes, new)) if new else [point]


def _is_equation(condition: Term) -> bool:
    return isinstance(condition, Compare) and condition.op == "=="
