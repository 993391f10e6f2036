"""Try for a proof, and then for an identity at small sizes, within one allowance of work."""

import re
from collections.abc import Sequence
from dataclasses import replace

from theorycheck.core.arithmetic.work import SECOND, metered
from theorycheck.core.terms import Call
from theorycheck.kernel.proofs.facts import FACTS, Fact
from theorycheck.prover import identities, size_free
from theorycheck.prover.outcome import Outcome
from theorycheck.prover.size_free import Lemma, Theorem
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.orders import is_up_to_a_constant

_ELEMENTARY = tuple(fact for fact in FACTS if not fact.about_values)
_FUNCTIONS = {"exp", "log", "relent", "tilt", "softmax", "entropy", "kl"}
_ALGEBRAIC = tuple(x for x in FACTS if _FUNCTIONS.isdisjoint(re.findall(r"\w+", x.claim)))
_FOR_IDENTITY = 0.56 * SECOND  # the least work at which an identity is tried
_RESERVED = 0.32 * SECOND  # for it, of which importing sympy takes some
_IMPORT = 0.2 * SECOND
_PROOF_SHARE = 0.9  # of the work, if an identity is to be tried too
_TRIAL_SHARE = 1 / 3  # for an attempt with fewer facts, or with other theorems


def attempt(
    claim: Claim, work: float, lemmas: Sequence[Lemma] = (), theorems: Sequence[Theorem] = ()
) -> Outcome:
    """A proof from the lemmas and mere algebra is tried first, as it is the one that was meant."""
    if is_up_to_a_constant(claim):
        return Outcome(obstacle="a bound with `O` is proved only once its constant is chosen")
    has_identity = identities.applies(claim) and work > _FOR_IDENTITY
    share = _PROOF_SHARE * work - _RESERVED if has_identity else work
    with metered() as meter:
        if lemmas:
            facts = _few_facts(claim)
            found = size_free.prove(claim, _TRIAL_SHARE * share, lemmas, facts, briefly=True)
            if found.proved:
                return found
        # The search for a certificate has its own allowance, so a vain one takes nothing from this.
        found = size_free.prove(claim, max(share - meter.spent, (1 - _TRIAL_SHARE) * share), lemmas)
    if theorems and not found.proved:  # they get an allowance of their own
        for facts in (_few_facts(claim), FACTS):
            cited = size_free.prove(claim, _TRIAL_SHARE * work, lemmas, facts, theorems=theorems)
            if cited.proved or "follows from" in cited.obstacle:
                return cited
    if found.proved or not has_identity:
        return found
    left = min(work - meter.spent - _IMPORT, work / 2)
    return replace(found, identity=identities.identity_sizes(claim, left))


def _few_facts(claim: Claim) -> tuple[Fact, ...]:
    """The many facts about exp and log slow a proof down, and its steps may have said enough."""
    words = {x.word.name for x in claim.terms if isinstance(x, Call)}
    return _ELEMENTARY if _FUNCTIONS.isdisjoint(words) else _ALGEBRAIC
