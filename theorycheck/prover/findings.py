"""From a proof that the kernel has accepted to the outcome that is shown and saved."""

from typing import Any

from theorycheck.core.arithmetic.work import SECOND, metered
from theorycheck.core.errors import TooMuchWork
from theorycheck.kernel.proofs.algebra import Obstacle
from theorycheck.kernel.proofs.facts import DEFINITIONS, LEMMAS
from theorycheck.kernel.proofs.replay import Proof
from theorycheck.prover import grounds, printer
from theorycheck.prover.derivation import Sentence
from theorycheck.prover.narration import narrated
from theorycheck.prover.outcome import Outcome
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.text import text

_PRINTING = 2 * SECOND  # the most work for printing one proof


def outcome(claim: Claim, proof: Proof, certificate: dict[str, Any] | None) -> Outcome:
    restates = ""
    if fact := grounds.restated(proof):
        basis = "lemma" if fact in LEMMAS else "assumed theorem"
        restates = f"the {'definition' if fact in DEFINITIONS else basis} `{fact.name}`"
    taken = [*claim.scope.names, *claim.scope.vocabulary[claim.setting]]
    try:
        with metered(_PRINTING):
            derivation = narrated(proof, taken)
    except (TooMuchWork, Obstacle, RecursionError):
        derivation = (Sentence(0, "It is too long to print."),)
    return Outcome(
        printer.uses(proof),
        assumed=tuple(grounds.assumed_in(proof)),
        restates=restates,
        certificate=certificate,
        goal=text(claim.conclusion),
        derivation=derivation,
    )
