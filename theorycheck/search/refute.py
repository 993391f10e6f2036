"""Search for a counterexample, and say honestly what came of it."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial

from theorycheck.backends.exact import certify
from theorycheck.core import limits
from theorycheck.core.errors import EndlessLoop, InputError, TooMuchWork
from theorycheck.kernel.counterexamples import Status
from theorycheck.library import read
from theorycheck.mdp.instance import Instance
from theorycheck.mdp.total import no_value
from theorycheck.search import degenerate, empty_arrays, extremes, rendering, strategies, ties
from theorycheck.search.coverage import ENOUGH, Coverage
from theorycheck.search.objectives import objectives
from theorycheck.search.padding import padded_counterexample
from theorycheck.search.restart import Restart
from theorycheck.search.result import Result, Verdict
from theorycheck.search.scheduler import Budget, Progress, Scheduler, Task, WorkersLost
from theorycheck.search.shapes import MAX_ENTRIES
from theorycheck.search.space import Space
from theorycheck.syntax.claim import Claim, Statement
from theorycheck.syntax.orders import on_one_instance


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with an account of what was searched before it."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result


def search(
    claim: Claim,
    budget: Budget,
    progress: Progress | None = None,
    small: bool = True,
    to_ends: bool = True,
) -> Result:
    """With `small=False` a counterexample is certified, but not shrunk.

    With `to_ends=False` no work beyond the budget goes to reaching the ends of the ranges.
    """
    if claim.statement.mdp and not claim.variables:
        return _evaluated_once(claim, Instance(claim.statement.mdp, {}), budget.seed)
    scheduler, job = Scheduler(progress), partial(_restart, claim.statement, small, to_ends)
    try:
        with closing(scheduler.run(job, budget)) as restarts:
            if counterexample := next(filter(None, restarts), None):
                result = refutation(claim, counterexample, budget.seed, scheduler.coverage)
                if not small:
                    return result
                cases = degenerate.described(Space(claim, budget.ranges), counterexample)
                return replace(result, degenerate=cases)
    except (KeyboardInterrupt, WorkersLost) as cause:
        return stopped(claim, budget, scheduler, cause)
    return Result(claim, *without_finding(scheduler.coverage), budget.seed, scheduler.coverage)


def stopped(claim: Claim, budget: Budget, scheduler: Scheduler, cause: BaseException) -> Result:
    """A search that was cut short never passes. After Ctrl-C its result is raised."""
    why = "workers kept dying" if isinstance(cause, WorkersLost) else "it was interrupted"
    reason = f"part of the search was not done, because {why}. The rest found nothing."
    result = Result(
        claim, Verdict.INCONCLUSIVE, reason, budget.seed, scheduler.so_far, is_partial=True
    )
    if isinstance(cause, KeyboardInterrupt):
        raise Interrupted(result) from None
    return result


def _restart(
    statement: Statement,
    small: bool,
    to_ends: bool,
    task: Task,
    report: Callable[[Restart], None] | None,
) -> tuple[Coverage, Instance | None]:
    claim, rng = read(statement), task.rng()
    claim = replace(claim, conclusion=on_one_instance(claim.conclusion))
    space = Space(claim, task.ranges)
    restart = Restart(space, objectives(claim), rng, task.watcher(report))
    if padded := padded_counterexample(space, task.rng(), task.work):
        return restart.coverage, padded
    strategies.run(restart, task.work, to_ends)
    if not restart.finding:
        found = extremes.after(restart, task.work, small)
        return restart.coverage, found or empty_arrays.counterexample(space, rng)
    if small:
        spent = restart.meter.spent
        return restart.coverage, degenerate.shrunk_avoiding(space, restart.finding, rng, spent)
    return restart.coverage, restart.finding.instance


def refutation(claim: Claim, counterexample: Instance, seed: int, coverage: Coverage) -> Result:
    """Every `refuted` passes through here, and is certified once more on its way."""
    certificate = certify(claim, counterexample)
    if certificate.status is not Status.FAILS:
        raise RuntimeError("a counterexample did not survive its second certification")
    if certificate.solutions:
        counterexample = replace(counterexample, choice=None, solutions=certificate.solutions)
    reason = "this counterexample is certified exactly."
    return Result(claim, Verdict.REFUTED, reason, seed, coverage, counterexample, certificate.entry)


def overturned(result: Result, counterexample: Instance, coverage: Coverage) -> Result:
    """The verdict once a later search has found what the first did not."""
    if result.verdict is Verdict.PROVED:
        raise RuntimeError("a claim that was proved has a certified counterexample")
    return refutation(result.claim, counterexample, result.seed, coverage)


def without_finding(coverage: Coverage) -> tuple[Verdict, str]:
    if coverage.tied:
        return Verdict.INCONCLUSIVE, ties.REASON
    if coverage.unsettled:
        return Verdict.INCONCLUSIVE, (
            "the claim fails in floating point on some instances that exact arithmetic could not "
            "judge. Try smaller counts, or fewer ties between transcendental terms."
        )
    if coverage.usable >= ENOUGH and coverage.confirmed:
        finding = "no counterexample in the ranges searched"
        if coverage.unreached:
            finding = f"{rendering.shortfall(coverage)}. Within that, no counterexample"
        return Verdict.UNREFUTED, f"{finding}. This is not a proof."
    return Verdict.INCONCLUSIVE, f"too few instances were usable: {why_too_few(coverage)}."


def why_too_few(coverage: Coverage) -> str:
    """Why a search had too few usable instances to say anything."""
    if coverage.abandoned and coverage.usable < ENOUGH:
        return "it takes too much work to evaluate; use smaller sizes or counts, or more effort"
    if not coverage.instances:
        return (
            "no size within the search's limits meets the assumptions. It reaches "
            f"{MAX_ENTRIES:,} entries of P, and counts of {limits.STEPS:,}. Assume less"
        )
    if coverage.usable < ENOUGH:
        return "nearly every instance broke an assumption, or had a term undefined or a loop empty"
    return "no instance could be shown exactly to meet the assumptions; name terms with a let"


def _evaluated_once(claim: Claim, instance: Instance, seed: int) -> Result:
    try:
        certificate = certify(claim, instance)
    except TooMuchWork:
        fix = "Use a smaller MDP, or smaller counts."
        raise InputError("The claim takes too much work to evaluate exactly.", fix) from None
    if isinstance(loop := certificate.undefined, EndlessLoop):
        raise no_value(loop, instance.mdp)
    coverage = Coverage(1, int(certificate.status is not Status.UNUSABLE))
    if certificate.status is Status.FAILS:
        return refutation(claim, instance, seed, coverage)
    if certificate.status is Status.TIED and ties.fails_if_equal(claim, instance):
        return Result(claim, Verdict.INCONCLUSIVE, ties.REASON, seed, coverage)
    verdict, reason = {
        Status.HOLDS: (Verdict.PROVED, "it holds on this MDP, by one exact evaluation."),
        Status.TIED: (Verdict.UNREFUTED, "on this MDP its sides agree to thousands of digits."),
        Status.UNUSABLE: (Verdict.INCONCLUSIVE, f"this MDP is unusable: {certificate.reason}."),
    }[certificate.status]
    return Result(claim, verdict, reason, seed, coverage)
