"""From a claim to a verdict, by whichever means suit it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from theorycheck.core.arithmetic.work import SECOND
from theorycheck.prover.outcome import Outcome
from theorycheck.search.families.extend import extended
from theorycheck.search.refute import search
from theorycheck.search.result import Result, Verdict
from theorycheck.search.scheduler import Budget, Progress
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.orders import is_up_to_a_constant
from theorycheck.verdicts.vacuity.assumptions import refuse_impossible
from theorycheck.verdicts.vacuity.premises import account_for_premises
from theorycheck.verdicts.vacuity.reach import account_for_reach
from theorycheck.verdicts.vacuity.undefined import account_for_undefined

# The provers' work at the default effort: after a search, and alone.
AFTER_SEARCH, ALONE = 0.65 * SECOND, 5 * SECOND
BEFORE_SEARCH = 0.3 * SECOND
_LINE = 0.4  # the least share of `prove`'s work that each line of a theorem gets

FALSE = Outcome(obstacle="it is false, and `check` shows a counterexample")

_FIRST_LOOK, _SECOND_LOOK = 0.02, 0.6  # the efforts of looking for one usable instance
_FAMILY_WORK = 0.06 * SECOND  # for extending a counterexample to a family


def work_after_search(budget: Budget) -> float:
    work = budget.seconds * SECOND / 4 if budget.seconds else budget.effort * AFTER_SEARCH
    return min(work, ALONE)


def work_before_search(budget: Budget) -> float:
    return min(work_after_search(budget), BEFORE_SEARCH)


def work_at_length(budget: Budget, lines: int = 1) -> float:
    """After a full search, each line gets its share of what `prove` does at the default effort."""
    is_full = not budget.seconds and budget.effort >= 1
    return max(work_after_search(budget), work_alone(Budget(), lines) if is_full else 0)


def work_alone(budget: Budget, lines: int = 1) -> float:
    if budget.seconds:
        return budget.seconds * SECOND / lines
    return budget.effort * ALONE * max(1 / lines, _LINE)


def _attempt(claim: Claim, work: float) -> Outcome:
    from theorycheck.prover.portfolio import attempt

    return attempt(claim, work)


def judge(
    claim: Claim,
    budget: Budget,
    progress: Progress | None = None,
    small: bool = True,
    attempt: Callable[[], Outcome] | None = None,
) -> Result:
    """Search, and where nothing is found try to prove.

    With `small=False` a counterexample is certified, but not shrunk. `attempt` stands in for the
    provers, for a caller that has lemmas to give them.
    """
    refuse_impossible(claim)
    if claim.draws:
        from theorycheck.search import statistics

        tested = statistics.judge(claim, budget, progress, small)
        if tested.verdict.meets("refuted"):
            return tested
        return account_for_undefined(tested, budget, small)
    if is_up_to_a_constant(claim):
        from theorycheck.verdicts import orders

        brief = Budget(budget.seed, work_after_search(budget) / ALONE, ranges=budget.ranges)
        return orders.judged(claim, budget, progress, lambda x: prove(x, brief))
    result = search(claim, budget, progress, small)
    if result.counterexample:
        family = extended(claim, result.counterexample, _FAMILY_WORK) if small else None
        return replace(result, family=family)
    return _qualified(with_proof(result, budget, attempt), budget, small)


def quickly_proved(
    claim: Claim, budget: Budget, attempt: Callable[[], Outcome] | None = None
) -> Result | None:
    """The verdict, if a first look finds a usable instance and then a short proof is found.

    A certificate needs no second opinion, so the full search is then left out, unless the budget
    asks for a longer or a particular one.
    """
    wants_search = budget.effort > 1 or budget != Budget(
        budget.seed, budget.effort, level=budget.level
    )
    if wants_search or claim.draws or (claim.statement.mdp and not claim.variables):
        return None
    refuse_impossible(claim)
    first = Budget(budget.seed, min(_FIRST_LOOK, budget.effort))
    look = search(claim, first, small=False, to_ends=False)
    if look.verdict is Verdict.REFUTED or not _has_instance(look):
        return None
    outcome = attempt() if attempt else _attempt(claim, work_before_search(budget))
    if not outcome.proved:
        return None
    result = _qualified(_proved(look, replace(outcome, brief=True)), budget)
    return result if result.verdict is Verdict.PROVED else None


def checked(claim: Claim, budget: Budget) -> Result:
    """What `check` says: a short proof, or else the search and then a proof with `prove`'s work."""
    if (result := quickly_proved(claim, budget)) is not None:
        return result
    return judge(claim, budget, attempt=partial(_attempt, claim, work_at_length(budget)))


def with_proof(
    result: Result, budget: Budget, attempt: Callable[[], Outcome] | None = None
) -> Result:
    """The result of a search that found nothing, once the provers have tried."""
    if result.verdict is Verdict.PROVED or not _has_instance(result):
        return result
    outcome = attempt() if attempt else _attempt(result.claim, work_after_search(budget))
    outcome = replace(outcome, brief=True)
    return _proved(result, outcome) if outcome.proved else replace(result, outcome=outcome)


def prove(claim: Claim, budget: Budget, attempt: Callable[[], Outcome] | None = None) -> Result:
    """The provers alone. All that is searched for is one instance that meets the assumptions."""
    refuse_impossible(claim)
    if is_up_to_a_constant(claim):
        from theorycheck.verdicts import orders

        return orders.proved(claim, orders.constant_seen(claim, budget), lambda x: prove(x, budget))
    if not claim.draws:
        for effort in (_FIRST_LOOK, _SECOND_LOOK):
            brief = Budget(budget.seed, effort, ranges=budget.ranges)
            look = search(claim, brief, small=False, to_ends=effort > _FIRST_LOOK)
            if _has_instance(look):
                break
        else:
            reason = (
                "no instance was found that meets the assumptions with every term defined. They "
                "may contradict each other, and then anything would follow."
            )
            return _qualified(look.withdrawn(reason), budget)
        if look.verdict is Verdict.PROVED:
            return _qualified(look, budget)
    if not claim.draws and look.verdict is Verdict.REFUTED:
        outcome = FALSE
    else:
        outcome = attempt() if attempt else _attempt(claim, work_alone(budget))
    reason = f"{outcome.obstacle}. {outcome.identity_account()}".strip()
    result = Result(claim, Verdict.UNPROVED, reason, budget.seed, outcome=outcome)
    return _qualified(_proved(result, outcome), budget) if outcome.proved else result


def _qualified(result: Result, budget: Budget, small: bool = True) -> Result:
    """The verdict once it is known what the claim leaves out, and whether it says anything."""
    if not _has_instance(result):
        refuse_impossible(result.claim, thorough=True)
    result = account_for_undefined(result, budget, small)
    result = account_for_reach(result, budget)
    return account_for_premises(result, budget) if result.verdict.meets("holds") else result


def _has_instance(result: Result) -> bool:
    """Whether some instance was certified to meet the assumptions, with every term defined."""
    return result.verdict is not Verdict.INCONCLUSIVE or result.coverage.confirmed > 0


def _proved(result: Result, outcome: Outcome) -> Result:
    claim = result.claim
    sizes = {"discounted": "S, A and gamma", "episodic": "S, A and H"}.get(claim.setting, "S and A")
    scope = "on this MDP" if claim.statement.mdp else f"for every {sizes}"
    narrowed = ", wherever the assumptions hold" if claim.assumptions else ""
    reason = f"it holds {scope}{narrowed}."
    return replace(result, verdict=Verdict.PROVED, reason=reason, outcome=outcome)
