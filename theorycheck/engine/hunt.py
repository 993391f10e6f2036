"""One seeded hunt for a counterexample: many short climbs, across shapes and aims.

Its work goes three ways: to fresh climbs in small shapes, to a survey of large ones, and to
growing or trimming the best found so far. A climb goes on for as long as it makes progress.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from theorycheck.arithmetic.work import SECOND, Meter, metered
from theorycheck.engine.aims import Aim
from theorycheck.engine.certify import PRECISIONS, Certificate, Status, certify, refined
from theorycheck.engine.climb import INFEASIBLE, Climb, Generation, assess
from theorycheck.engine.shapes import Shape, entries
from theorycheck.engine.space import Genes, Space
from theorycheck.engine.tally import ENOUGH, Tally
from theorycheck.errors import TooMuchWork, TooShort, Undecided, Undefined
from theorycheck.instances.instance import Arrays, Instance

_ATTAINED = -1e-9  # a score above this has reached the bound, and can rise no further if it is true
_ARCHIVE = 40  # shapes kept for each aim
_EXACT_WORK = 8 * SECOND  # for one instance


@dataclass(frozen=True)
class Finding:
    """A certified counterexample, with the genes and the aim that led to it."""

    instance: Instance
    genes: Genes
    aim: Aim


class Stop(Exception):
    """The hunt is over."""


class Hunt:
    def __init__(
        self,
        space: Space,
        aims: Sequence[Aim],
        rng: Generator,
        watch: Callable[[Hunt], None] = lambda hunt: None,
        longest_climb: float = 0.04,
    ) -> None:
        """`watch` is called after every generation, and may raise `Stop`.

        A climb that sets no record ends once it has used the given share of the work.
        """
        self._longest_climb = longest_climb
        self.space, self.aims, self.rng, self.watch = space, aims, rng, watch
        self.tally, self.meter, self.work = Tally(), Meter(), 0.0
        self.finding: Finding | None = None
        self.archive: dict[Aim, dict[tuple[int, ...], Climb]] = {aim: {} for aim in aims}
        self._aim = aims[0]
        self._exact_work = 0.0
        self._false_alarms = 0
        self._suspects: list[tuple[Generation, int]] = []

    @contextmanager
    def working(self, work: float) -> Iterator[None]:
        """Climbs inside the block share the work, and a finding leaves it at once."""
        self.work = work
        with np.errstate(all="ignore"), metered() as self.meter, suppress(Stop):
            yield

    def run(self, work: float) -> None:
        with self.working(work):
            with suppress(Stop):
                self._search()
            if not self.finding:
                self._examine_near_misses()

    def _search(self) -> None:
        rng, shapes = self.rng, self.space.shapes
        small, large = shapes.draw(rng, 1000, wide=0.03), shapes.draw(rng, 1000, wide=0.45)
        if not (large := large or shapes.draw(rng, 100_000, wide=0.6)):
            return
        small = small or sorted(large, key=_size)[:20]
        opening = sorted({tuple(x.values()): x for x in small[:8]}.values(), key=_size)
        for shape in opening:
            self.explore(shape, patience=0)
        pending = sorted(shapes.landmarks(small + large), key=_size, reverse=True)

        def survey() -> None:
            self.explore(pending.pop() if pending else large[rng.integers(len(large))], patience=0)

        def climb() -> None:
            self.explore(small[rng.integers(len(small))], patience=5)

        spent = {climb: 0.0, survey: 0.0, self._revisit: 0.0}
        shares = {climb: 0.33, survey: 0.25, self._revisit: 0.42}
        while pending or not self.exhausted():
            over = self.meter.spent > self.work
            action = survey if over and pending else min(spent, key=lambda x: spent[x] / shares[x])
            with metered() as meter:
                action()
            spent[action] += meter.spent + 1e5
            if self.meter.spent > 4 * self.work:
                return

    def exhausted(self) -> bool:
        """A hunt that has met few usable instances goes on for longer."""
        return self.meter.spent > self.work * (1 if self.tally.usable >= ENOUGH else 2)

    def explore(self, shape: Shape, patience: int, aim: Aim | None = None) -> None:
        space, rng = self.space, self.rng
        n = space.batch_size(shape) * 2
        genes = space.sample(rng, shape, space.choose_anchors(rng), n)
        self.ascend(aim or self._choose_aim(), genes, patience)

    def _choose_aim(self) -> Aim:
        return self.aims[int(self.rng.integers(len(self.aims)))]

    def ranked(self, aim: Aim) -> list[Climb]:
        """The archive, most promising first. Of two that score alike, the smaller comes first."""

        def promise(climb: Climb) -> tuple[float, float]:
            score = -0.01 if _ATTAINED < climb.best <= 0 else climb.best
            return -float(f"{score:.2e}"), _size(climb.genes.shape)

        return sorted(self.archive[aim].values(), key=promise)

    def _revisit(self) -> None:
        aim, rng = self._choose_aim(), self.rng
        if not (ranked := self.ranked(aim)):
            return
        genes = ranked[min(rng.geometric(0.4), len(ranked)) - 1].genes
        if (near := self.space.shapes.near(genes.shape)) and rng.random() < 0.8:
            odds = np.array([_size(shape) for shape in near]) ** -0.5
            genes = self.carried(genes, near[rng.choice(len(near), p=odds / odds.sum())])
        self.ascend(aim, genes, patience=6)

    def carried(self, genes: Genes, shape: Shape) -> Genes:
        """The best genes in another shape, with a few choices of what to drop or to copy."""
        variants = [
            self.space.resized(self.rng, genes[np.arange(len(genes))[:4]], shape) for _ in range(6)
        ]
        return sum(variants[1:], start=variants[0])

    def ascend(self, aim: Aim, genes: Genes, patience: int) -> None:
        """Climb until progress stalls. A climb that holds the record gets more patience."""
        climb, archive = Climb(self.space, aim, self._review), self.archive[aim]
        record = max(
            (x.best for x in archive.values() if not _ATTAINED < x.best <= 0), default=-np.inf
        )
        self._aim, self._false_alarms, began = aim, 0, self.meter.spent
        try:
            self._bounded(lambda: climb.offer(genes))
            mark, stalled = climb.best, 0
            while self._false_alarms < 3 and not self.exhausted() and not self.attained(climb.best):
                leads = self.progress(record, climb.best)
                share = (self.meter.spent - began) / self.work
                if stalled >= patience + 3 * leads or share > self._longest_climb * (1 + 3 * leads):
                    break
                self._bounded(lambda: climb.step(self.rng))
                mark, stalled = (
                    (climb.best, 0) if self.progress(mark, climb.best) else (mark, stalled + 1)
                )
        except (TooMuchWork, TooShort):
            self.tally.abandoned += 1
            self.watch(self)
        finally:
            key = tuple(genes.shape.values())
            if len(climb.scores) and (key not in archive or climb.best >= archive[key].best):
                archive[key] = climb
        if len(archive) > _ARCHIVE:
            del archive[tuple(self.ranked(aim)[-1].genes.shape.values())]

    def _bounded(self, action: Callable[[], None]) -> None:
        with metered(max(self.work, SECOND) * (0.3 if self.tally.usable >= ENOUGH else 1)):
            action()
        if self._suspects:
            self._try(*self._suspects.pop())
        self.watch(self)

    def attained(self, score: float) -> bool:
        return _ATTAINED < score <= 0

    def progress(self, old: float, new: float) -> bool:
        """Whether a score has closed a fair part of the distance to 0."""
        return new > old + 0.04 * min(1, abs(old) if old > INFEASIBLE else 0.25)

    def _review(self, generation: Generation) -> None:
        """Count a generation, and set its likeliest counterexample aside to be tried exactly."""
        self.tally.count(generation)
        self._suspects = []
        suspects = generation.sure if generation.sure.any() else generation.suspect
        allowance = self.meter.spent * (0.3 if generation.sure.any() else 0.05)
        if suspects.any() and self._exact_work <= allowance:
            among = np.flatnonzero(suspects)
            self._suspects = [(generation, int(among[generation.score[among].argmax()]))]

    def _try(self, generation: Generation, k: int) -> None:
        certificate = self.examine(generation.arrays, k, generation.genes)
        if generation.sure[k]:
            self._false_alarms += 1
            self.tally.unsettled += certificate is None

    def examine(
        self, arrays: Arrays, k: int, genes: Genes, precisions: tuple[int, ...] = PRECISIONS
    ) -> Certificate | None:
        """Judge one instance exactly, and stop the hunt if it is a counterexample."""
        with metered() as meter:
            try:
                with metered(_EXACT_WORK):
                    instance = refined(lambda: self.space.exact(arrays, k), precisions)
                    certificate = certify(self.space.claim, instance, precisions)
            except (Undefined, Undecided):
                return Certificate(Status.UNUSABLE)
            except TooMuchWork:
                return None
            finally:
                self._exact_work += meter.spent
        self.tally.confirmed += certificate.status is not Status.UNUSABLE
        if self.refutes(instance, certificate):
            self.finding = Finding(instance, genes[np.array([k])], self._aim)
            raise Stop
        return certificate

    def refutes(self, instance: Instance, certificate: Certificate) -> bool:
        return certificate.status is Status.FAILS

    def _examine_near_misses(self) -> None:
        """Rounding can hide a tiny violation, and can make an instance seem usable."""
        climbs = [x for archive in self.archive.values() for x in archive.values()]
        climbs = [x for x in climbs if x.best > INFEASIBLE]
        began = self.meter.spent
        for climb in sorted(climbs, key=lambda x: (x.best < _ATTAINED, _size(x.genes.shape))):
            spent = (self.meter.spent - began) / self.work
            if spent > (0.02 if self.tally.confirmed else 0.5):
                return
            genes = climb.genes[np.arange(1)]
            with suppress(TooMuchWork, TooShort):
                self.examine(assess(self.space, climb.aim, genes).arrays, 0, genes, PRECISIONS[:2])


def _size(shape: Shape) -> float:
    return (entries(shape) + 30) * (3 + sum(n for key, n in shape.items() if key.startswith("#")))
