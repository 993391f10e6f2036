"""What the strategies of one restart share: its work, its archive of the best, and its finding."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property

import numpy as np
from numpy.random import Generator

from theorycheck.core.arithmetic.work import SECOND, Meter, metered
from theorycheck.core.errors import TooMuchWork, Undefined
from theorycheck.core.types import SCALAR
from theorycheck.search import tuning
from theorycheck.search.coverage import ENOUGH, Coverage
from theorycheck.search.evolution import INFEASIBLE, Evolution
from theorycheck.search.exact_check import ExactCheck, Finding
from theorycheck.search.objectives import TIED, IterationCount, Objective, Violation
from theorycheck.search.shapes import Pool, Shape
from theorycheck.search.space import Genes, Space

_GLANCE = 4  # instances


class Stop(Exception):
    """The restart is over."""


class Restart:
    passes_ranges = True  # whether growth may leave the ranges

    def __init__(
        self,
        space: Space,
        objectives: Sequence[Objective],
        rng: Generator,
        watch: Callable[[Restart], None] = lambda restart: None,
        longest_evolution: float = tuning.EVOLUTION_SHARE,
        overtime: float = tuning.OVERTIME,
    ) -> None:
        """`watch` is called after every generation, and may raise `Stop`.

        An evolution that sets no record ends once it has used the given share of the work. The
        restart may take `overtime` times its work.
        """
        self.space, self.objectives, self.rng, self.watch = space, objectives, rng, watch
        self.coverage, self.meter, self.work = Coverage(), Meter(), 0.0
        self.exact_check = ExactCheck(space, self.coverage)
        self.archive: dict[Objective, dict[tuple[int, ...], Evolution]] = {
            objective: {} for objective in objectives
        }
        self.longest_evolution, self._overtime, self._generations = longest_evolution, overtime, 0
        self._extension, self._best = 0.0, dict.fromkeys(objectives, -np.inf)

    @cached_property
    def pool(self) -> Pool:
        pool = self.space.shapes.pool(self.rng)
        self.coverage.aim_at(pool.ends)
        return pool

    @property
    def finding(self) -> Finding | None:
        return self.exact_check.finding

    @contextmanager
    def working(self, work: float) -> Iterator[None]:
        """Evolutions inside the block share the work, and a finding leaves it at once."""
        self.work, self._extension = work, 0.0
        with np.errstate(all="ignore"), metered() as self.meter, suppress(Stop):
            yield

    def extend(self, work: float) -> None:
        """Add some work, as a reward for progress."""
        most = tuning.MOST_EXTENSION * self.work if self._is_long else 0
        self._extension = min(self._extension + work, most)

    def exhausted(self) -> bool:
        allowed = self.work * (self._overtime if self._needs_overtime else 1)
        return self.meter.spent > allowed + self._extension

    @property
    def _needs_overtime(self) -> bool:
        is_slow = self._generations < tuning.GENERATIONS * self.work / SECOND
        is_loose = self._is_long and bool(self.loose)
        return is_slow or is_loose or self._lacks_slope or not self._sees_enough

    @cached_property
    def _lacks_slope(self) -> bool:
        """Whether half of the objectives, or more, only count the steps of an iteration."""
        counts = [x for x in self.objectives if isinstance(x, IterationCount)]
        return 2 * len(counts) >= len(self.objectives)

    @property
    def loose(self) -> list[Objective]:
        """The objectives whose bound no instance has come near, so that it may take a large one."""
        near = np.log(tuning.NEAR_RATIO) / 2
        return [
            x for x in self.objectives if isinstance(x, Violation) and TIED < self._best[x] < near
        ]

    @property
    def _is_long(self) -> bool:
        return self._overtime > 1 and self.work >= tuning.LONG_RESTART

    @property
    def _sees_enough(self) -> bool:
        return self.coverage.usable >= ENOUGH

    def explore(
        self, shape: Shape, patience: int = tuning.PATIENCE, is_glance: bool = False
    ) -> Evolution:
        """Evolve from random instances of the shape. A glance takes only a few."""
        space, rng = self.space, self.rng
        n = _GLANCE if is_glance else 2 * space.batch_size(shape)
        is_long = space.longest_pattern(shape) >= tuning.START_SIZES[0]
        by_pattern = is_long and rng.random() < tuning.PATTERN_CHANCE
        sample = space.sample_patterns if by_pattern else space.sample
        genes = sample(rng, shape, space.choose_anchors(rng), n)
        # A step size, say, may do best at first in a range where it can never break the claim.
        # Holding it at a random value makes an evolution start elsewhere.
        scalars = [
            x.name for x in space.claim.variables if x.type == SCALAR and not x.kind.domain.whole
        ]
        pinned = ""
        if patience and scalars and rng.random() < tuning.PINNED_CHANCE:
            pinned = str(rng.choice(scalars))
            genes.arrays[pinned][:] = genes.arrays[pinned][len(genes) // 2]
        return self.ascend(self.choose_objective(), genes, patience, pinned)

    def choose_objective(self, prefers_loose: bool = False) -> Objective:
        options = list(self.objectives)
        if prefers_loose:
            options += self.loose * tuning.LOOSE_WEIGHT
        return options[int(self.rng.integers(len(options)))]

    def ranked(self, objective: Objective) -> list[Evolution]:
        """The archive, most promising first. Of two that score alike, the smaller comes first."""

        def promise(evolution: Evolution) -> tuple[float, float]:
            score = tuning.PROMISE_OF_ATTAINED if self.attained(evolution.best) else evolution.best
            return -float(f"{score:.2e}"), evolution.genes.cost

        return sorted(self.archive[objective].values(), key=promise)

    def record(self, objective: Objective) -> float:
        """The best score, of those that could still rise."""
        scores = (x.best for x in self.archive[objective].values() if not self.attained(x.best))
        return max(scores, default=-np.inf)

    def choose_among_best(self, objective: Objective) -> Evolution | None:
        ranked = self.ranked(objective)
        if not ranked:
            return None
        return ranked[min(self.rng.geometric(tuning.BEST_CHANCE), len(ranked)) - 1]

    def forget(self, evolution: Evolution) -> None:
        """Make room for a fresh start in its shape, unless it is all that there is."""
        if len(archive := self.archive[evolution.objective]) > 1:
            del archive[tuple(evolution.genes.shape.values())]

    def ascend(
        self,
        objective: Objective,
        genes: Genes,
        patience: int = tuning.PATIENCE,
        pinned: str = "",
        share: float | None = None,
    ) -> Evolution:
        """Evolve until progress stalls, or the share of the work is used.

        An evolution that holds the record gets more of both. With no patience, the genes are only
        scored. The result has no scores if that was too much work.
        """
        has_slope = not isinstance(objective, IterationCount)
        options = tuning.SURVIVORS if has_slope else [tuning.PLATEAU_SURVIVORS]
        survivors = int(self.rng.choice(options))
        most = self.space.batch_size(genes.shape) // tuning.LEAST_CHILDREN
        evolution = Evolution(self.space, objective, min(survivors, most), pinned)
        archive, key = self.archive[objective], tuple(genes.shape.values())
        try:
            self._evolve(evolution, genes, survivors, patience, share or self.longest_evolution)
        except (TooMuchWork, Undefined):
            self.coverage.abandoned += 1
            self.watch(self)
        finally:
            better = len(evolution.scores) and (
                key not in archive or evolution.best >= archive[key].best
            )
            if better and self.trusts(evolution):
                archive[key] = evolution
        if len(archive) > tuning.ARCHIVE:
            del archive[tuple(self.ranked(objective)[-1].genes.shape.values())]
        return evolution

    def _evolve(
        self, evolution: Evolution, genes: Genes, survivors: int, patience: int, share: float
    ) -> None:
        began, first = self.meter.spent, self._generations
        patience += patience * survivors // tuning.SURVIVORS_FOR_DOUBLE_PATIENCE
        youth = tuning.LEAST_GENERATIONS + survivors // tuning.SURVIVORS_PER_GENERATION
        record = self.record(evolution.objective)
        alarms = int(self._advance(evolution, genes))
        mark, stalled = evolution.best, 0
        while alarms < tuning.FALSE_ALARMS:
            if self.exhausted() or self.attained(evolution.best):
                break
            leads = self.progress(record, evolution.best)
            is_young = patience > 0 and self._generations - first < youth
            allowed = self.work * share * (tuning.LEADER_FACTOR if leads or is_young else 1)
            tolerated = patience + (tuning.EXTRA_PATIENCE if leads and patience else 0)
            if stalled >= tolerated or self.meter.spent - began > allowed:
                break
            alarms += self._advance(evolution, evolution.offspring(self.rng))
            stalled += 1
            if self.progress(mark, evolution.best):
                mark, stalled = evolution.best, 0
        is_open = record > INFEASIBLE and not self.attained(evolution.best)
        evolution.sets_record = is_open and evolution.best > record + tuning.RISE

    def _advance(self, evolution: Evolution, genes: Genes) -> bool:
        """One generation. Says whether it raised a false alarm."""
        share = tuning.GENERATION_SHARE if self._sees_enough else 1
        with metered(max(self.work, SECOND) * share):
            generation = evolution.offer(genes)
        self.coverage.count(generation, evolution.objective, self.space)
        self._generations += 1
        self._best[evolution.objective] = max(self._best[evolution.objective], evolution.best)
        self.exact_check.review(self.rng, generation, evolution.objective, self.meter.spent)
        if self.finding:
            raise Stop
        self.watch(self)
        return bool(generation.sure.any())

    def trusts(self, evolution: Evolution) -> bool:
        """Whether a finished evolution may enter the archive."""
        return True

    def attained(self, score: float) -> bool:
        return tuning.ATTAINED < score <= 0

    def progress(self, old: float, new: float) -> bool:
        """Whether a score has closed a fair part of the distance to 0."""
        distance = min(1, abs(old)) if old > INFEASIBLE else tuning.INFEASIBLE_DISTANCE
        return new > old + tuning.PROGRESS * distance

    def examine_near_misses(self) -> None:
        """Rounding can hide a tiny violation, and can make an instance seem usable."""
        evolutions = [
            x for kept in self.archive.values() for x in kept.values() if x.best > INFEASIBLE
        ]
        began = self.meter.spent
        for evolution in sorted(evolutions, key=lambda x: (x.best < tuning.ATTAINED, x.genes.cost)):
            share = tuning.NEAR_MISS_SHARE if self.coverage.confirmed else tuning.CONFIRMING_SHARE
            if self.finding or self.meter.spent - began > self.work * share:
                return
            self.exact_check.examine(evolution.genes[np.arange(1)], evolution.objective)
