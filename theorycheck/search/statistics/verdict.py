"""From a random claim to a verdict."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from theorycheck.core.analysis import constant
from theorycheck.core.errors import InputError
from theorycheck.core.limits import RANDOM_ROOM
from theorycheck.core.terms import SOURCE, Call, Chance
from theorycheck.mdp import graphs
from theorycheck.mdp.instance import Instance
from theorycheck.search.refute import search
from theorycheck.search.result import Result, Verdict
from theorycheck.search.scheduler import Budget, Progress
from theorycheck.search.statistics import restarts, summed
from theorycheck.search.statistics.candidates import Candidates
from theorycheck.search.statistics.footprint import footprint
from theorycheck.search.statistics.inquiry import inquire
from theorycheck.search.statistics.result import RandomResult
from theorycheck.search.statistics.sequential import CHOICES
from theorycheck.syntax.claim import Claim

_SUMMED = 0.5  # share of the usual effort for the exact search, whose costly steps earn overtime
_DEGENERATE = 0.2  # the same, where only degenerate instances can be summed


def judge(
    claim: Claim,
    budget: Budget,
    progress: Progress | None = None,
    small: bool = True,
    suspect: tuple[Instance, int] | None = None,
) -> Result:
    """A true claim is rejected with probability at most the budget's level.

    A suspect is tested before the search: a usable instance, and the runs that went against it.
    """
    if not claim.draws:
        return search(claim, budget, progress, small)
    _check_diameter(claim)
    if SOURCE in claim.draws and _least_footprint(claim) <= RANDOM_ROOM:
        with np.errstate(all="ignore"):
            rng = np.random.default_rng([budget.seed, CHOICES])
            are_few = summed.has_few_outcomes(claim, Candidates(claim, budget.ranges, rng))
        if summed.applies(claim) and not suspect:
            return _summed_first(claim, budget, progress, small, are_few)
    if suspect:
        return inquire(claim, budget, progress, small, suspect)
    return restarts.tested(claim, budget, progress, small)


def _least_footprint(claim: Claim) -> float:
    """The floats that one run holds, if each size that the claim leaves open is 1."""
    return footprint(claim.conclusion, lambda count: float(constant(count) or 1))


def _summed_first(
    claim: Claim, budget: Budget, progress: Progress | None, small: bool, are_few: bool
) -> Result:
    """Search among the instances with few outcomes, and then test longer runs.

    If even small instances have many, that search sees only degenerate ones, and cannot pass.
    """
    bounds_a_probability = not summed.is_identity(claim) and any(
        isinstance(x, Chance) and x.op == "prob" for x in claim.terms
    )
    share = _DEGENERATE if not are_few else 1 if bounds_a_probability else _SUMMED
    exact = summed.search_exactly(claim, budget.scaled(share), progress, small)
    if exact.is_partial or exact.verdict in (Verdict.REFUTED, Verdict.PROVED):
        return RandomResult(**vars(exact), level=budget.level)
    stands = are_few and exact.verdict is Verdict.UNREFUTED
    if stands and summed.is_identity(claim):
        return exact
    tested = restarts.tested(claim, budget, progress, small)
    is_doubted = tested.is_partial or (tested.evidence and tested.evidence.unconfirmed)
    if stands and tested.verdict is Verdict.INCONCLUSIVE and not is_doubted:
        return replace(exact, reason=f"{exact.reason} On longer runs, {tested.reason}")
    is_unsettled = exact.coverage.unsettled or exact.coverage.tied
    return exact if is_unsettled and tested.verdict.meets("holds") else tested


def _check_diameter(claim: Claim) -> None:
    words = {x.word.name for x in claim.terms if isinstance(x, Call) and x.model is None}
    m = claim.statement.mdp
    if m and "D" in words and "communicating" not in words and not graphs.communicating(m):
        raise InputError(
            "This MDP has no diameter `D`: some state cannot reach another under any policy.",
            "A bound in terms of D speaks only of communicating MDPs.",
        )
