"""The search for an instance on which a random claim fails. Nothing here is evidence.

As in successive halving, each length of run is a level with an equal share of the work. Short runs
are cheap, so many instances are tried on the low levels; the best are mutated, and promoted to the
level above. An instance whose pilot runs go against the claim gets more of them, until it is
cleared or is worth a test on fresh runs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count, islice

import numpy as np

from theorycheck.core.arithmetic.work import SECOND, metered, spend
from theorycheck.core.errors import TooMuchWork, Undefined
from theorycheck.search.coverage import Coverage
from theorycheck.search.statistics.candidates import Candidates, Point
from theorycheck.search.statistics.enumeration import enumerated_margin
from theorycheck.search.statistics.experiment import MAX_NUMBERS, Experiment, Question, Series
from theorycheck.search.statistics.sequential import SEARCH, SequentialTest

_KEPT = 6  # instances on each level
_PILOT = 2e6  # the work of an instance's first runs, if that pays for two
_TIE = 1e-12  # the lead of a tie that breaks a strict inequality
_SUSPECTS = 20  # that may wait for more runs
_PER_LOG_SIZE = 0.05  # the score that an instance loses by the logarithm of its size
_IF_EMPTY = 8  # times its work, that a level with no usable instance is charged
_PURSUIT_SHARE = 0.7  # the most work on suspects, as a share of that on the search
_CLEAR_LEAD = 0.1  # above which the last suspect may take twice the search's work
_PROMOTION, _MUTATION = 0.6, 0.35  # the chances of these steps; the rest draw fresh instances
_LONG = 10_000  # the length from which a level always takes a promotion that is waiting
_SWEEPS = 6  # of the levels, in the opening
_OPENING = 4 * SECOND  # a longer search begins as a short one does, since that often suffices
_CACHED = 2**16  # floats of a run, above which a waiting instance keeps none of its terms' values
_TOO_LARGE = (
    "the arrays of one run would not fit in memory; use shorter ones, or fold the samples "
    "into an `iterate`, which keeps only its state"
)


@dataclass(eq=False)
class Pilot:
    point: Point
    series: Series
    score: float = -np.inf
    lead: float = -np.inf  # above 0 if the runs so far lean against the claim
    enumerated: bool = False
    promoted: bool = False
    made_surer: bool = False

    @property
    def experiment(self) -> Experiment:
        return self.series.experiment

    @property
    def promise(self) -> float:
        """Of two that score alike, the smaller can afford longer runs."""
        return self.score - _PER_LOG_SIZE * np.log(self.experiment.batch.mdp.P.size)

    def extend(self, runs: int) -> None:
        samples = self.series.extend(min(runs, self.experiment.most_runs))
        self.score, self.lead = self.experiment.score(samples), self.experiment.lead(samples)
        if self.experiment.footprint > _CACHED:
            self.experiment.reading.forget()

    @property
    def numbers(self) -> int:
        """How many its samples hold."""
        return self.series.runs * self.experiment.entries

    def halve(self) -> None:
        """Give up the later half of its runs. Its score stays, and they can be made again."""
        runs, self.series = self.series.runs, Series(self.experiment, self.series.seed)
        self.series.extend(runs // 2)


@dataclass
class Level:
    length: int
    spent: float = 0.0
    cheapest: float = np.inf  # cost of a run; a far costlier one would starve the others
    best: list[Pilot] = field(default_factory=list)
    sharpest: tuple[float, Pilot] | None = None  # the one on which the worst policy does worst


class Halving:
    def __init__(
        self, question: Question, candidates: Candidates, tests: SequentialTest, work: float
    ):
        self.question, self.candidates, self.tests, self.work = question, candidates, tests, work
        self.levels, self.coverage = [Level(n) for n in candidates.levels], Coverage()
        self.unusable: Pilot | Undefined | None = None  # the latest cause of that
        self.unbounded: Experiment | None = None
        self._suspects: list[Pilot] = []
        self._seen: set[int] = set()
        self._numbers, self._searched, self._pursued = count(), 0.0, 0.0

    @property
    def _horizon(self) -> float:
        """The work that costs are compared with."""
        return min(self.work, max(_OPENING, 2 * self._searched))

    def suspects(self, over: Callable[[], bool]) -> Iterator[tuple[Pilot, int]]:
        """Instances that are worth a test, each with about the runs that it needs."""
        for sweep in count(1):
            quota = sweep**1.2 * min(self.work, _OPENING) / (_SWEEPS * len(self.levels))
            for k, level in enumerate(self.levels):
                while level.spent < quota:
                    if over():
                        yield from self._last_pursuit()
                        return
                    with metered() as meter:
                        spend(200_000)
                        self._step(k, lambda: level.spent + meter.spent > quota)  # noqa: B023
                    level.spent += meter.spent * (1 if level.best else _IF_EMPTY)
                    self._searched += meter.spent
                    yield from self._pursuits()
                    self._make_room()

    def _make_room(self) -> None:
        """All the waiting instances together hold no more samples than one may."""
        pilots = [x for level in self.levels for x in level.best] + self._suspects
        pilots += [level.sharpest[1] for level in self.levels if level.sharpest]
        pilots = [x for x in dict.fromkeys(pilots) if x.series.runs > 1]
        if sum(x.numbers for x in pilots) > MAX_NUMBERS:
            max(pilots, key=lambda x: x.numbers).halve()
            self._make_room()

    def _pursuits(self) -> Iterator[tuple[Pilot, int]]:
        while self._suspects and self._pursued <= _PURSUIT_SHARE * self._searched:
            pilot = self._suspects.pop()
            with metered() as meter:
                runs = self.pursue(pilot, self._searched / 3 + self._horizon / 15)
            self._pursued += meter.spent
            if runs:
                yield pilot, runs
                self._pursued += 2e7 + 2 * runs * pilot.series.cost

    def _last_pursuit(self) -> Iterator[tuple[Pilot, int]]:
        """Pursue the cheapest suspect that cost too much before. A clear lead may overrun."""
        offers = []
        for pilot in (x for level in self.levels for x in level.best[:2] if not x.enumerated):
            work, series = self.work * (2 if pilot.lead > _CLEAR_LEAD else 0.5), pilot.series
            most, alpha = work / series.cost, self.tests.next_level
            if runs := pilot.experiment.runs_to_reject(series.samples, alpha, most):
                offers.append((runs * series.cost, work, pilot))
        if offers:
            _, work, pilot = min(offers, key=lambda x: x[0])
            if runs := self.pursue(pilot, work):
                yield pilot, runs

    def pursue(self, pilot: Pilot, work: float) -> int | None:
        """Make more runs until they would nearly reject the claim, and say how many would."""
        series, alpha = pilot.series, self.tests.next_level
        if pilot.enumerated:
            return 1
        while True:
            most = max(work / series.cost, 8 if series.cost > self._horizon / 50 else 0)
            runs = pilot.experiment.runs_to_reject(series.samples, alpha, most)
            if runs is None or 2 * series.runs >= runs:
                return runs
            pilot.extend(min(3 * series.runs, runs // 2 + 1))

    def _step(self, k: int, enough: Callable[[], bool]) -> None:
        level = self.levels[k]
        try:
            with metered(self.work * 4):
                for point in islice(self._choose(k), 4):
                    self._offer(level, point)
                    if enough():
                        return
        except TooMuchWork:
            self.coverage.abandoned += 1
        except Undefined as undefined:
            self.unusable = undefined

    def _choose(self, k: int) -> Iterable[Point]:
        level, candidates = self.levels[k], self.candidates
        below = next((x.best for x in reversed(self.levels[:k]) if x.best), [])
        waiting, luck = [x for x in below[:3] if not x.promoted], candidates.rng.random()
        if level.best and (top := level.best[0]).lead > 0 and not top.made_surer:
            top.made_surer = True
            return candidates.surer(top.point)
        if waiting and (luck < _PROMOTION or level.length >= _LONG):
            waiting[0].promoted = True
            return candidates.moved(waiting[0].point, level.length)
        if level.best and candidates.rng.random() < _MUTATION:
            return candidates.offspring(level.best[int(len(level.best) * luck**3)].point)
        return candidates.fresh(level.length)

    def _offer(self, level: Level, point: Point) -> None:
        if pilot := next((x for x in level.best if x.point.key == point.key), None):
            is_full = pilot.series.runs >= pilot.experiment.most_runs
            if pilot.enumerated or is_full or pilot.series.runs * pilot.series.cost > self.work / 4:
                spend(self.work / 500)
                return
            pilot.extend(2 * pilot.series.runs)
        elif point.key in self._seen or not (pilot := self._admit(level, point)):
            return
        else:
            level.best.append(pilot)
            if self.question.regrets:
                worst = pilot.experiment.score(pilot.experiment.extreme)
                if not level.sharpest or worst > level.sharpest[0]:
                    level.sharpest = worst, pilot
        level.best = sorted(level.best, key=lambda x: -x.promise)[:_KEPT]
        if pilot.lead > 0 and pilot not in self._suspects:
            self._suspects = sorted([*self._suspects, pilot], key=lambda x: x.lead)[-_SUSPECTS:]

    def _admit(self, level: Level, point: Point) -> Pilot | None:
        experiment = Experiment(self.question, self.candidates.batch(point))
        level.cheapest = min(level.cheapest, experiment.cost)
        usual = min(max(self._horizon / 300, 4 * level.cheapest), self._horizon / 12)
        if experiment.cost > (usual if self.coverage.usable else 2 * self.work):
            self.coverage.abandoned += not self.coverage.usable
            return None
        if not experiment.fits:
            self.unusable = Undefined(_TOO_LARGE)
            return None
        self._seen.add(point.key)
        self.coverage.instances += 1
        pilot = self.pilot(point, experiment)
        if not all(x.defined.any() for x in pilot.series.samples.values()) or pilot.lead == -np.inf:
            self.unusable = pilot
            return None
        if experiment.unbounded and not pilot.enumerated:
            self.unbounded = experiment
            self.coverage.usable += 1  # no test of it could fail, so its sizes are not covered
            return pilot
        sizes = {x.size_name: n for x, n in experiment.batch.sizes.items()}
        scalars = {k.lstrip("."): float(x[0]) for k, x in point.arrays.items() if x.ndim == 1}
        self.coverage += Coverage(0, 1, ranges={k: (x, x) for k, x in (sizes | scalars).items()})
        return pilot

    def pilot(self, point: Point, experiment: Experiment) -> Pilot:
        pilot = Pilot(point, Series(experiment, (self.tests.seed, SEARCH, next(self._numbers))))
        cost = experiment.cost
        pilot.extend(int(np.clip(_PILOT / cost, 1 if cost > self._horizon / 50 else 2, 400)))
        if (margin := enumerated_margin(experiment)) is not None:
            pilot.score += margin - pilot.lead if pilot.lead > -np.inf else 0
            pilot.enumerated, pilot.lead = True, margin + (_TIE if self.question.is_strict else 0)
        return pilot
