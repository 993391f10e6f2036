"""All that a report finds out about one theorem.

A hundred theorems share a few minutes, so each search is shorter than that of its own command. If
the search for the tightest instance happens to refute the theorem, that becomes its verdict.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import ceil

import numpy as np

from theorycheck.apps.teaching.lesson import IF_FALSE
from theorycheck.backends.exact import certify
from theorycheck.core.arithmetic.work import SECOND, metered
from theorycheck.core.errors import TooMuchWork
from theorycheck.core.terms import Call, Term
from theorycheck.kernel.counterexamples import Status
from theorycheck.library import read
from theorycheck.mdp.instance import Instance
from theorycheck.search.mutants import mutants
from theorycheck.search.refute import overturned
from theorycheck.search.result import Result, Verdict
from theorycheck.search.scheduler import Budget
from theorycheck.search.shrink import shrink
from theorycheck.search.space import Space
from theorycheck.search.tightness import Tightness, Trend, tightest, trend
from theorycheck.search.tightness.ratio import inequalities
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.theorem import Theorem
from theorycheck.verdicts.judge import work_at_length
from theorycheck.verdicts.mutation import Trial, required, trials
from theorycheck.verdicts.steps import Proof, Report

# Shares of the budget.
_SEARCH = 0.25
_TIGHTNESS = 0.25
_TREND = 0.1
_MUTANTS = 0.12  # for each

_MOST_MEASURING = 5 * SECOND  # of work, for a ratio and its trend
_BEFORE_TREND = 0.2  # a ratio that takes a larger share of that leaves too little for its trend
_MOST_MUTATING = 1.5 * SECOND
_RANDOM_MUTANTS = 3  # that are tried of a random claim
_HORIZONS = {"discounted": "gamma", "episodic": "H"}


@dataclass(frozen=True)
class Study:
    report: Report
    measurable: bool = False  # whether the claim is one inequality, with no draw
    tightness: Tightness | None = None
    trend: Trend | None = None
    trials: list[Trial] = field(default_factory=list)
    mutants: int = 0  # tried or not
    of_steps: dict[int, Trial | None] = field(default_factory=dict)  # of a loose theorem, by step


def _fails(result: Result, instance: Instance) -> bool:
    with suppress(TooMuchWork):
        return certify(result.claim, instance, hasty=True, work=SECOND).status is Status.FAILS
    return False


def _checked(theorem: Theorem, budget: Budget) -> Report:
    """A short search, and a longer one where that settles nothing or a failure is expected."""
    work = work_at_length(budget, lines=len(theorem.steps) + 1)
    proof = Proof.of(theorem, prover_work=work)
    brief = budget.scaled(_SEARCH * theorem.effort)
    if theorem.expect == "refuted":
        steps = tuple(proof.check(k, brief) for k in range(1, len(theorem.steps) + 1))
        return Report(steps, proof.check(0, budget.scaled(IF_FALSE * theorem.effort)))
    report = proof.report(brief)
    if report.exit_status == Verdict.INCONCLUSIVE.exit_status:
        return proof.report(budget.scaled(theorem.effort))
    return report


def _words(term: Term) -> set[str]:
    """The words that are written in the term, or in its lets."""
    own = {term.word.name} if isinstance(term, Call) else set()
    return own.union(*map(_words, term.children))


def _measured(claim: Claim, budget: Budget, follow: bool) -> list[Result]:
    """The largest ratio, and its trend along the horizon. Either is left out if it takes long."""
    found, over = list[Result](), _HORIZONS.get(claim.setting)
    with suppress(TooMuchWork), metered(_MOST_MEASURING * max(budget.effort, 1)) as meter:
        found.append(tightest(claim, budget.scaled(_TIGHTNESS)))
        follow = follow and meter.spent < _BEFORE_TREND * meter.limit
        if follow and over and over in _words(claim.conclusion):
            along = trend(claim, over, budget.scaled(_TREND), is_checked=True, first_end_only=True)
            if meter.spent < meter.limit:
                found.append(along)
    return found


def _mutated(claim: Claim, budget: Budget, one_will_do: bool = False) -> list[Trial]:
    """Mildest first, until the work runs out. Of a random claim, a few from mild to harsh."""
    brief, tried = budget.scaled(_MUTANTS), []
    if claim.statement.draw:
        every = list(mutants(claim))
        chosen = every[:: -max(1, ceil(len(every) / (_RANDOM_MUTANTS * budget.effort)))][::-1]
        return [Trial.of(x, brief) for x in chosen]
    with metered() as meter:
        for trial in trials(claim, brief):
            tried.append(trial)
            if meter.spent > _MOST_MUTATING * budget.effort or (one_will_do and trial.killed):
                break
    return tried


def _refuted(report: Report, instance: Instance, budget: Budget) -> Report:
    before = report.conclusion.result
    small = shrink(Space(before.claim, budget.ranges), instance, np.random.default_rng(budget.seed))
    result = overturned(before, small, before.coverage)
    return Report(report.steps, replace(report.conclusion, result=result, slack=None))


def _tried_on(trial: Trial, extreme: Instance) -> Trial:
    """The instance that makes a bound tight often kills a mutant that a short search did not."""
    result = trial.result
    if trial.killed or not _fails(result, extreme):
        return trial
    return replace(trial, result=overturned(result, extreme, result.coverage))


def study(theorem: Theorem, budget: Budget) -> Study:
    report = _checked(theorem, budget)
    result = report.conclusion.result
    if not result.verdict.meets("holds"):
        return Study(report)
    bounds = inequalities(result.claim)
    whole = [x.conclusion for x in bounds] == [result.claim.conclusion]
    measured = [x for bound in bounds for x in _measured(bound, budget, follow=whole)]
    along = next((x for x in measured if isinstance(x, Trend)), None)
    extremes = [x.worst if isinstance(x, Trend) else x for x in measured]
    for instance in (x.instance for x in extremes):
        if instance and _fails(result, instance):
            return Study(_refuted(report, instance, budget))
    ratios = [x for x in reversed(extremes) if isinstance(x, Tightness)]  # a trend has gamma > 0
    best = max(ratios, key=lambda x: round(x.ratio, 4), default=None)
    tried = [
        x if best is None else _tried_on(x, best.instance) for x in _mutated(result.claim, budget)
    ]
    of_steps = {
        k: next((x for x in _mutated(read(step), budget, one_will_do=True) if x.killed), None)
        for k, step in required(theorem).items()
        if k and not step.draw
    }
    return Study(report, whole, best, along, tried, len(list(mutants(result.claim))), of_steps)
