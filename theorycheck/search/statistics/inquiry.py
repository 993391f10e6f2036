"""One statistical search: for suspect instances, and then tests of them on fresh runs."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from theorycheck.backends import compiled
from theorycheck.core.arithmetic.work import SECOND, Meter, metered
from theorycheck.core.errors import TooMuchWork, Undefined
from theorycheck.core.terms import Term
from theorycheck.mdp.instance import Instance
from theorycheck.search.refute import Interrupted
from theorycheck.search.result import Verdict
from theorycheck.search.scheduler import Budget, Progress
from theorycheck.search.statistics import sequential, summed
from theorycheck.search.statistics.candidates import Candidates, Point
from theorycheck.search.statistics.constants import varies
from theorycheck.search.statistics.experiment import Experiment, Question
from theorycheck.search.statistics.halving import Halving, Pilot
from theorycheck.search.statistics.result import RandomResult
from theorycheck.search.statistics.sequential import CHOICES, EXACT_WORK, Evidence, SequentialTest
from theorycheck.search.statistics.shrink import shrink
from theorycheck.search.statistics.vacuity import vacuity_threshold
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.text import text

WORK = 8 * SECOND  # at an effort of 1
_SEARCH = 0.7  # its share of the work; the rest goes to fresh runs on the closest instances
_FINALISTS = 3
_UNBOUNDED = 60  # usable instances; if none of them has a bounded mean, the search is cut short
_SHORT_RUN = 1e5  # work, below which a rejected instance may have few enough outcomes to sum
_LEAST_EXACT = 1 / 8  # share of the work for confirming that the least effort still gets
_OVERRUN = 3  # times the work that a test may take, if no cheaper one could fail
_WIDENING = 1e-9  # a lead below this may only come from rounding a range outward


def inquire(
    claim: Claim,
    budget: Budget,
    progress: Progress | None,
    small: bool,
    suspect: tuple[Instance, int] | None = None,
    share: float = 1.0,
) -> RandomResult:
    """Its tests together have that share of the budget's error level."""
    threads = budget.jobs if budget.jobs > 0 else os.cpu_count() or 1
    with np.errstate(all="ignore"), compiled.shared_among(threads), metered() as meter:
        inquiry = _Inquiry(claim, budget, share, meter, progress)
        try:
            if suspect and (found := inquiry.test_suspect(*suspect)) and found.fails:
                return inquiry.failure(found)
            return inquiry.run(small)
        except KeyboardInterrupt:
            reason = "the search was interrupted before it had a verdict."
            raise Interrupted(inquiry.result(Verdict.INCONCLUSIVE, reason)) from None


class _Inquiry:
    def __init__(
        self, claim: Claim, budget: Budget, share: float, meter: Meter, progress: Progress | None
    ) -> None:
        self.claim, self.budget, self.meter, self.progress = claim, budget, meter, progress
        self.work = budget.seconds * SECOND if budget.seconds else budget.effort * WORK
        self.question = Question(claim)
        exact_work = EXACT_WORK * max(self.work / WORK, _LEAST_EXACT)
        self.tests = SequentialTest(self.question, budget.seed, share * budget.level, exact_work)
        rng = np.random.default_rng([budget.seed, CHOICES])
        self.candidates = Candidates(claim, budget.ranges, rng)
        self.halving = Halving(self.question, self.candidates, self.tests, self.work * _SEARCH)
        self.began = time.monotonic()

    def searched(self) -> bool:
        clock = self.budget.seconds
        share = (time.monotonic() - self.began) / clock if clock else self.meter.spent / self.work
        if self.progress:
            self.progress(min(share, 1), self.halving.coverage)
        coverage = self.halving.coverage
        hopeless = (
            self.halving.unbounded and coverage.usable > _UNBOUNDED and not self._any_bounded()
        )
        return share > _SEARCH or bool(hopeless and share > _SEARCH / 3)

    def _any_bounded(self) -> bool:
        return any(not x.experiment.unbounded for level in self.halving.levels for x in level.best)

    def run(self, small: bool) -> RandomResult:
        if self.claim.statement.mdp and not (self.claim.variables or summed.applies(self.claim)):
            for point in self.candidates.fresh(0):
                instance = self.candidates.exact(point)
                if instance and (
                    found := sequential.enumerated(self.question, instance, 4 * self.work)
                ):
                    if found.fails:
                        return self.failure(found)
                    return self.result(Verdict.PROVED, summed.PROVED)
        tested = []
        for pilot, runs in self.halving.suspects(self.searched):
            if (found := self.confirm(pilot, runs)) and found.fails:
                return self.failure(self.shrunk(pilot, runs, found) if small else found)
            tested += [found] if found and found.unconfirmed else []
        for point, runs, most in () if tested else self.finalists():
            instance = self.candidates.exact(point)
            if instance and (found := self.tests.test(instance, runs, most)):
                if found.fails:
                    return self.failure(found)
                tested.append(found)
        return self.without_failure(tested)

    def test_suspect(self, instance: Instance, runs: int) -> Evidence | None:
        enumerated = sequential.enumerated(self.question, instance, self.work)
        return enumerated or self.tests.test(instance, 3 * runs, 24 * runs)

    def confirm(self, pilot: Pilot, runs: int) -> Evidence | None:
        if not (instance := self.candidates.exact(pilot.point)):
            return None
        if not pilot.enumerated:
            return self.tests.test(instance, int(1.5 * runs) + 1, 6 * runs + 8)
        return sequential.enumerated(self.question, instance, self.work)

    def shrunk(self, pilot: Pilot, runs: int, found: Evidence) -> Evidence:
        """A simpler instance needs a test of its own. If it passes that, the first one stands."""
        simpler, runs = shrink(self.halving, pilot, runs, min(self.work, 4 * WORK) / 2)
        other = self.confirm(simpler, runs) if simpler is not pilot else None
        return other if other and other.fails else found

    def _contenders(self) -> Iterator[tuple[Point, Experiment, float]]:
        """Instances with the cost of a run: the closest to failing, then the least vacuous."""
        levels, candidates = self.halving.levels, self.candidates
        pilots = [x for level in levels for x in level.best[:3]]
        sharpest = [level.sharpest[1] for level in levels if level.sharpest]
        for pilot in sorted(dict.fromkeys(pilots + sharpest), key=lambda x: -x.score):
            yield pilot.point, pilot.experiment, pilot.series.cost
        reached = max((level.length for level in levels if level.best), default=0)
        for length in (
            level.length for level in levels if sharpest and level.length >= reached / 10
        ):
            longer = (x for pilot in sharpest[-2:] for x in candidates.moved(pilot.point, length))
            for point in (*islice(candidates.fresh(length, stark=True), 3), *longer):
                with suppress(Undefined):
                    experiment = Experiment(self.question, candidates.batch(point))
                    if experiment.fits:
                        yield point, experiment, experiment.cost

    def finalists(self) -> Iterator[tuple[Point, int, float]]:
        """Instances on which a test could fail, each with the runs to make, and the most."""
        share, chosen = self.work * (1 - _SEARCH) / _FINALISTS, set()
        costly: list[tuple[float, Point, int]] = []
        alpha = self.tests.next_level / 20  # later looks have lower levels
        for point, experiment, cost in self._contenders():
            if point.key in chosen or cost > _OVERRUN * self.work:
                continue
            most = _OVERRUN * self.work / cost
            if (runs := experiment.runs_to_reject(experiment.extreme, alpha, most)) is None:
                continue
            if runs * cost > 1.5 * share:
                costly.append((runs * cost, point, runs))
                continue
            runs = int(
                min(max(runs, share / cost), experiment.most_runs / 10 + runs / 2, 50_000 + runs)
            )
            yield point, runs, max(2 * share / cost, runs)
            chosen.add(point.key)
            if len(chosen) == _FINALISTS:
                return
        if costly and not chosen:
            _, point, runs = min(costly, key=lambda x: x[0])
            yield point, runs, runs
        elif not chosen and (pilot := self._sharpest()):
            runs = int(np.clip(share / pilot.series.cost, 1, min(1000, pilot.experiment.most_runs)))
            yield pilot.point, runs, runs

    def _sharpest(self) -> Pilot | None:
        levels = self.halving.levels
        if found := [level.sharpest for level in levels if level.sharpest]:
            return max(found, key=lambda x: x[0])[1]
        return max((x for level in levels for x in level.best), key=lambda x: x.score, default=None)

    def result(self, verdict: Verdict, reason: str, shown: Evidence | None = None) -> RandomResult:
        return RandomResult(
            self.claim,
            verdict,
            reason,
            self.budget.seed,
            self.halving.coverage,
            evidence=shown,
            threshold=vacuity_threshold(shown.experiment) if shown else None,
            level=self.budget.level,
        )

    def failure(self, found: Evidence) -> RandomResult:
        is_short = found.experiment.cost < _SHORT_RUN
        if summed.applies(self.claim) and is_short and not found.certificate:
            exact = sequential.enumerated(self.question, found.instance, self.work / 4)
            found = exact if exact and exact.fails else found
        if found.certificate:
            reason = summed.CERTIFIED
            result = replace(
                self.result(Verdict.REFUTED, reason, found), entry=found.certificate.entry
            )
        else:
            reason = (
                "fresh runs on this instance contradict the claim. A true claim is rejected with "
                f"probability at most {self.budget.level:g}."
            )
            result = self.result(Verdict.REJECTED, reason, found)
        return replace(result, counterexample=found.instance)

    def without_failure(self, tested: list[Evidence]) -> RandomResult:
        if unconfirmed := next((x for x in tested if x.unconfirmed), None):
            reason = (
                "the claim fails in floats, but exact arithmetic did not confirm it, so rounding "
                "may be the cause. If its sides can be equal, leave a small gap between them. If "
                "its runs are long, raise `--effort`."
            )
            return self.result(Verdict.INCONCLUSIVE, reason, unconfirmed)
        if able := [x for x in tested if x.has_power]:
            closest = max(able, key=lambda x: x.experiment.score(x.samples or {}))
            would = "the worst policy" if self.question.regrets else "runs that all went against it"
            if (
                self.question.regrets
                and closest.experiment.extreme is not closest.experiment.extremes[0]
            ):
                would = "an optimal policy"
            reason = (
                f"no instance contradicts the claim, and the test would have rejected {would}. "
                f"This is not a proof.{self._left_untested()}"
            )
            return self.result(Verdict.UNREFUTED, reason, closest)
        shown, unbounded = tested[0] if tested else None, self.halving.unbounded
        if unbounded and (not shown or shown.experiment.unbounded):
            cause = _no_range(unbounded)
        else:
            cause = f"{self._cause(shown)}.{self._left_untested()}"
        return self.result(
            Verdict.INCONCLUSIVE, f"this check could not have failed: {cause}", shown
        )

    def _left_untested(self) -> str:
        unbounded = self.halving.unbounded
        return f" Other instances could not be tested: {_no_range(unbounded)}" if unbounded else ""

    def _cause(self, shown: Evidence | None) -> str:
        halving = self.halving
        if shown and shown.samples:
            experiment = shown.experiment
            if not all(x.defined.all() for x in shown.samples.values()):
                return "too many runs had an undefined term"
            if experiment.lead(experiment.extreme) > _WIDENING:
                return "too few runs could be made to reject anything; raise `--effort`"
            if cause := _not_finite(self.claim, experiment):
                return cause
            if self.question.regrets:
                return "the bound is vacuous at the sizes run, since the worst policy meets it too"
            return "no outcome of the draws breaks the claim on the instances tried"
        if halving.coverage.usable:
            return "no instance could be shown exactly to meet the assumptions"
        if isinstance(pilot := halving.unusable, Pilot):
            if cause := _not_finite(self.claim, pilot.experiment):
                return cause
            if all(x.defined.any() for x in pilot.series.samples.values()):
                return (
                    "interval arithmetic cannot carry the estimates through the terms around "
                    "them. Outside `prob` and `mean`, keep to arithmetic, entries and sums"
                )
            return (
                "a term was undefined on every run; entries are numbered from 0, and end with "
                "the run"
            )
        if halving.coverage.abandoned:
            return "one run takes too much work; use a shorter one, or raise `--effort`"
        return str(halving.unusable or "no instance met the assumptions")


def _no_range(experiment: Experiment) -> str:
    return (
        f"no range follows from the form of `{text(experiment.unbounded[0].body)}`, and without "
        "one no number of runs bounds a mean. Clip it with `min` and `max`."
    )


def _not_finite(claim: Claim, experiment: Experiment) -> str:
    """Name the smallest term that reads no draw and has no finite value, if there is one."""

    def is_undefined(term: Term) -> bool:
        with suppress(Undefined, TooMuchWork):
            return not np.isfinite(experiment.constants.interval(term)).all()
        return True

    fixed = (x for x in claim.terms if x.type.sort == "number" and not varies(x))
    if culprit := min(filter(is_undefined, fixed), key=lambda x: x.depth, default=None):
        if text(culprit) == "D":
            return "`D` is infinite, as only a communicating MDP has a finite diameter"
        return f"`{text(culprit)}` is undefined, or beyond floats, on the instances tried"
    return ""
