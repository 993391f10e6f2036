"""One restart of the search for the largest ratio."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from theorycheck.backends.exact import certify
from theorycheck.core.arithmetic import as_float
from theorycheck.core.arithmetic.work import SECOND, metered
from theorycheck.core.errors import TooMuchWork, Undecided, Undefined
from theorycheck.kernel.counterexamples import Status, refined
from theorycheck.library import read
from theorycheck.mdp.instance import Instance
from theorycheck.search import extremes, reshaping, strategies, tuning
from theorycheck.search.coverage import Coverage
from theorycheck.search.evolution import INFEASIBLE, Evolution
from theorycheck.search.exact_check import Finding
from theorycheck.search.objectives import objectives
from theorycheck.search.restart import Restart
from theorycheck.search.scheduler import Task
from theorycheck.search.shapes import counts_in, is_axis
from theorycheck.search.shrink import shrink
from theorycheck.search.space import Space
from theorycheck.search.tightness.ratio import Ratio, score
from theorycheck.syntax.claim import Claim, Statement

_GIVE = 2e-5  # the share of the ratio that may be given up for a simpler instance
_VIOLATION_SHARE = 0.1  # of the work, for a plain search for a counterexample
_GAIN = 0.05  # the share by which a larger size must raise the ratio, to be enlarged again
_PROGRESS, _FINE_PROGRESS = 2e-3, 1e-6  # the least rise of a score that counts, and in `polish`
_AT_EDGE = 0.8  # of its range, from which a count is followed past it
_POLISHED, _POLISHING_PATIENCE = 2, 12  # evolutions that are refined, and their patience
_AGREEMENT = 1e-6  # by which a score in floats may pass the exact one
_EXACT_WORK = 8 * SECOND  # for judging one record
# Shares of a task's work: for the instance that it starts from, the search, and `polish`.
_START_SHARE, _SEARCH_SHARE, _POLISH_SHARE = 0.25, 0.75, 0.3
_FOR_COUNTS = 4  # times the work for a larger count, which makes every generation longer


class RatioRestart(Restart):
    """A ratio has no level at which to stop, and its last digits matter."""

    passes_ranges = False  # so that a ratio which grows with the sizes has a known meaning

    def __init__(
        self, space: Space, objective: Ratio, task: Task, watch: Callable[[Restart], None]
    ) -> None:
        super().__init__(space, [objective], task.rng(), watch, overtime=1.5)
        self.objective, self.threshold = objective, _PROGRESS
        self.best: Finding | None = None
        self.ratio = -np.inf  # of the best, evaluated exactly

    def attained(self, score: float) -> bool:
        return False

    def progress(self, old: float, new: float) -> bool:
        return new > old + self.threshold

    def trusts(self, evolution: Evolution) -> bool:
        """A record stands only if exact arithmetic agrees. A smaller shape may equal one."""
        genes = evolution.genes[np.arange(1)]
        smaller = self.best is not None and genes.cost < self.best.genes.cost
        to_beat = score(self.ratio) + _GIVE / 8 * (-1 if smaller else 1)
        if evolution.best <= INFEASIBLE or (self.best and evolution.best <= to_beat):
            return True
        with suppress(Undefined, Undecided, TooMuchWork), metered(_EXACT_WORK):
            instance = refined(partial(self.space.exact, self.space.express(genes).arrays, 0))
            usable = certify(self.space.claim, instance, hasty=True).status is not Status.UNUSABLE
            if usable and (found := self.objective.exactly(instance)):
                ratio = as_float(found[0])
                if not self.best or score(ratio) > to_beat:
                    self.best, self.ratio = Finding(instance, genes, self.objective), ratio
                return bool(score(ratio) > evolution.best - _AGREEMENT)
        return False

    def start_from(self, instance: Instance, work: float) -> None:
        with self.working(work):
            genes = self.space.genes_of(instance)
            shapes = self.space.shapes.draw(self.rng, 2000, 0.3)
            if shapes and all(x.size for x in genes.arrays.values()):  # an empty one cannot grow
                nearest = min(
                    shapes, key=lambda x: sum(abs(x[k] - n) for k, n in genes.shape.items())
                )
                self.ascend(self.objective, reshaping.carried(self.space, self.rng, genes, nearest))

    def climb(self, work: float) -> None:
        """A search too short for `run`: a few small shapes, each for as long as it gains."""
        self.longest_evolution = 0.08
        with self.working(work):
            shapes = self.space.shapes
            for shape in shapes.draw(self.rng, 200, 0.1) or shapes.draw_rare(self.rng):
                if self.meter.spent > work:
                    break
                self.explore(shape)

    def enlarge(self, work: float) -> None:
        """Double each size of the record, for as long as that pays. Each step may take the work."""
        shapes, self.longest_evolution = self.space.shapes, 0.25
        for key in sorted(shapes.low, key=is_axis):
            before = -np.inf
            while self.best and not self.finding and self.ratio > before + _GAIN * abs(self.ratio):
                before, genes = self.ratio, self.best.genes
                larger = genes.shape | {key: min(2 * genes.shape[key] + 1, shapes.high[key])}
                if larger != genes.shape and shapes.filter([larger]):
                    with self.working(work * (1 if is_axis(key) else _FOR_COUNTS)):
                        self.ascend(
                            self.objective, reshaping.carried(self.space, self.rng, genes, larger)
                        )

    def polish(self, work: float) -> None:
        """Refine the best few to their last digits, and follow a count that runs off its range."""
        self.threshold, self.longest_evolution, self.watch = _FINE_PROGRESS, 0.2, lambda _: None
        with self.working(work):
            for evolution in self.ranked(self.objective)[:_POLISHED]:
                self.ascend(self.objective, evolution.genes, _POLISHING_PATIENCE)
            genes, high = None, self.space.shapes.high
            while self.best and self.best.genes is not genes and not self.exhausted():
                genes = self.best.genes
                for name, n in counts_in(genes.shape).items():
                    if _AT_EDGE * high[name] <= n <= tuning.MOST_GROWN // 2:
                        high[name] *= 2
                        for shape in self.space.shapes.filter([genes.shape | {name: high[name]}]):
                            further = reshaping.carried(self.space, self.rng, genes, shape)
                            self.ascend(self.objective, further, _POLISHING_PATIENCE)


def search_ratio(
    statement: Statement,
    start: Instance | None,
    task: Task,
    report: Callable[[Restart], None] | None,
) -> tuple[Coverage, tuple[Instance, bool] | None]:
    """The extremal instance; or, marked True, a violation where the ratio has no meaning."""
    claim = read(statement)
    objective = Ratio.of(claim)
    restart = RatioRestart(
        Space(objective.claim(claim), task.ranges), objective, task, task.watcher(report)
    )
    if start:
        restart.start_from(start, _START_SHARE * task.work)
    if not restart.finding:
        strategies.run(restart, _SEARCH_SHARE * task.work, to_ends=True)
    if not restart.finding:
        restart.polish(_POLISH_SHARE * task.work)
    if restart.finding:
        violation = shrink(restart.space, restart.finding, restart.rng, interruptible=True)
        return restart.coverage, (violation, True)
    if not restart.best:
        counterexample = _counterexample(claim, restart, task)
        return restart.coverage, (counterexample, False) if counterexample else None
    threshold = Fraction(restart.ratio - _GIVE * abs(restart.ratio) - 1e-90)
    if restart.ratio > 1:
        threshold = max(threshold, Fraction(1))
    elif counterexample := _counterexample(claim, restart, task):
        return restart.coverage, (counterexample, False)
    beat = replace(objective, threshold=threshold)
    space, found = Space(beat.claim(claim), task.ranges), replace(restart.best, objective=beat)
    return restart.coverage, (shrink(space, found, restart.rng, interruptible=True), False)


def _counterexample(claim: Claim, restart: RatioRestart, task: Task) -> Instance | None:
    """One that a ratio in floats does not show: a tie, a tiny gap, or a huge or infinite side."""
    space, rng = Space(claim, task.ranges), task.rng()
    best = [restart.best.instance] if restart.best else []
    if best and certify(claim, best[0], hasty=True).status is Status.FAILS:
        return shrink(space, best[0], rng, interruptible=True)
    violation = Restart(space, objectives(claim), rng, overtime=1)
    strategies.run(violation, _VIOLATION_SHARE * task.work)
    if violation.finding:
        return shrink(space, violation.finding, rng, interruptible=True)
    bases = [*best, *extremes.bases_from(violation, task.work)]
    work = extremes.SHARE * task.work
    return extremes.ExtremePass(space, rng, restart.coverage).counterexample(bases, work)
