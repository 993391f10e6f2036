"""Short searches and proofs about conditions on a claim's instances."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from theorycheck.backends.exact import certify
from theorycheck.core.arithmetic.work import SECOND
from theorycheck.core.errors import TooMuchWork
from theorycheck.core.terms import Term
from theorycheck.kernel.counterexamples import Certificate, Status
from theorycheck.mdp.instance import Instance
from theorycheck.search import strategies
from theorycheck.search.objectives import objectives
from theorycheck.search.restart import Restart, Stop
from theorycheck.search.scheduler import RESTART_WORK, Budget
from theorycheck.search.shrink import shrink
from theorycheck.search.space import Space
from theorycheck.syntax.claim import Claim

# The work of a search: where little rests on what it finds, and where the verdict does.
BRIEF, THOROUGH = 0.03 * RESTART_WORK, 0.25 * RESTART_WORK
_PROOF = 0.12 * SECOND
_CERTIFICATE = 2 * SECOND


def decisive(budget: Budget) -> float:
    """The work of a search that withdraws the verdict if it finds nothing."""
    return max(THOROUGH, min(budget.effort, 1) * RESTART_WORK)


def is_evident(condition: Term, claim: Claim) -> bool:
    """The proof kernel is imported only now, since most refutations do without it."""
    from theorycheck.prover import evident

    return evident.is_evident(condition, claim)


def is_proved(claim: Claim, condition: Term) -> bool:
    """Whether a short proof shows that the claim's assumptions imply the condition."""
    from theorycheck.prover.size_free import prove

    return prove(replace(claim, conclusion=condition), _PROOF).proved


def certificate(claim: Claim, instance: Instance) -> Certificate:
    with suppress(TooMuchWork):
        return certify(claim, instance, work=_CERTIFICATE, hasty=True)
    return Certificate(Status.UNUSABLE, undecided=True)


def only_instance(claim: Claim) -> Instance | None:
    """The instance of a claim that fixes the MDP and has no variables."""
    m = claim.statement.mdp
    return Instance(m, {}) if m and not claim.variables else None


def _restart(claim: Claim, budget: Budget, work: float, until_usable: bool = False) -> Restart:
    def watch(restart: Restart) -> None:
        if restart.meter.spent > work or (until_usable and restart.coverage.usable):
            raise Stop

    rng = np.random.default_rng(budget.seed)
    restart = Restart(Space(claim, budget.ranges), objectives(claim), rng, watch)
    strategies.run(restart, work)
    return restart


def find_undefined(
    claim: Claim, condition: Term, budget: Budget, work: float, small: bool = False
) -> Instance | None:
    """An instance that meets the assumptions, breaks the condition, and is given no truth value."""
    probe = replace(claim, conclusion=condition)
    if instance := only_instance(claim):
        found = [instance] if certificate(probe, instance).status is Status.FAILS else []
    elif finding := (restart := _restart(probe, budget, work)).finding:
        found = [finding.instance]
        if small:
            found.insert(0, shrink(restart.space, finding, restart.rng, restart.meter.spent))
    else:
        return None
    return next((x for x in found if claim.draws or certificate(claim, x).undefined), None)


def find_usable(
    claim: Claim, condition: Term, budget: Budget, work: float
) -> tuple[bool, Instance | None]:
    """Whether the claim could be judged where the condition holds, and any counterexample seen."""
    narrowed = replace(claim, assumptions=(*claim.assumptions, condition))
    if instance := only_instance(claim):
        return certificate(narrowed, instance).status is not Status.UNUSABLE, None
    restart = _restart(narrowed, budget, work, until_usable=True)
    # Floats may have accepted what fractions did not.
    if restart.coverage.usable and not restart.coverage.confirmed:
        restart = _restart(narrowed, budget, work)
    return restart.coverage.confirmed > 0, restart.finding.instance if restart.finding else None
