"""Deriving one line of a proof from those before it, and counting what that takes.

The size of a step is the number of premises in the proof that the kernel accepted. It is no measure
of time, so it is the same on every machine, and a student can count it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from theorycheck.core.arithmetic.work import SECOND
from theorycheck.core.terms import Term
from theorycheck.kernel.proofs.algebra import Atom, Poly
from theorycheck.kernel.proofs.cases import ways
from theorycheck.kernel.proofs.clauses import GOAL, Reason
from theorycheck.kernel.proofs.facts import AXIOMS, DEFINITIONS, FACTS, Fact
from theorycheck.kernel.proofs.moves import Ahead
from theorycheck.kernel.proofs.replay import Proof
from theorycheck.prover import grounds, guesses
from theorycheck.prover.checking import verified
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.text import text

_WORK, _WORK_TO_SHORTEN = 2 * SECOND, 0.3 * SECOND  # for one attempt

# What no reader asks a reason for: order, absolute values, and what a symbol stands for.
_UNCOUNTED = frozenset(
    {
        *("part of a sum", "part of a row", "indicator", "conditional", "floor"),
        *("either sign", "absolute value", "triangle", "sign", "power sign", "small power"),
        *("root", "ratio", "entropy", "cross entropy", "tilt", "one-hot", "whole"),
        *("steps", "last step", "past the end", "one action", "one state"),
        "one state, of a vector",
    }
)


def is_elementary(fact: Fact) -> bool:
    """Whether every proof may use it: a definition, an axiom, or a fact about real numbers."""
    is_about_reals = fact.forall.partition(":")[2].strip() == "Real" and not fact.about_values
    return is_about_reals or fact in DEFINITIONS or fact in AXIOMS


def citable(setting: str) -> dict[str, Fact]:
    """The kernel's theorems, which a proof may use only if its exercise says so."""
    return {x.name: x for x in FACTS if setting in x.settings and not is_elementary(x)}


@dataclass(frozen=True)
class Derived:
    """A line that the kernel has accepted, and its premises."""

    condition: Term
    certificate: Mapping[str, Any]
    lines: tuple[int, ...]  # the earlier lines, by their positions
    assumptions: tuple[str, ...]
    facts: tuple[str, ...]  # a name for each use
    methods: tuple[str, ...]  # such as induction, and averaging over the next state
    further_parts: int  # of earlier lines that say several things at once

    @property
    def size(self) -> int:
        named = self.lines, self.assumptions, self.facts, self.methods
        return sum(map(len, named)) + self.further_parts

    def is_within(self, limit: int) -> bool:
        """Two comparisons may always be combined, through maxima over actions if need be."""
        only_combines = set(self.facts) <= {"greedy"} and not self.methods
        return self.size <= limit or (only_combines and len(self.lines + self.assumptions) <= 2)


def _averages_ahead(proof: Proof, reasons: Sequence[Reason]) -> bool:
    guessed = [proof.lemmas[x] for x in reasons if x.source == "lemma" and x in proof.lemmas]
    endings = (ending for x in (proof, *guessed) for part in x.parts for ending in part.endings)
    lines = grounds.with_grounds(line for x in endings for line in grounds.lines_of(x))
    return any(isinstance(move, Ahead) for line in lines for move in line.moves)


def _further_parts(proof: Proof, used: Iterable[Derived]) -> int:
    """How many absolute values the used lines hold and the goal does not, after the first.

    `abs(x) + abs(y) == 0` and `min(x, y) >= 0` each say two things. If such a line were one
    premise, all that a claim needs could be packed into it.
    """

    def absolute_values(condition: Term, values: Mapping[Term, Poly]) -> set[Atom]:
        reading = proof.problem.reading(values)
        cases = ways(condition, True, reading, GOAL, ())
        return {x for case in cases for x in guesses.atoms_of(case) if x.op == "abs"}

    readings = [{}, *(part.values for part in proof.parts)]
    own = {x for values in readings for x in absolute_values(proof.goal, values)}
    return max(0, len({x for line in used for x in absolute_values(line.condition, {})} - own) - 1)


def _attempt(
    claim: Claim,
    earlier: Mapping[int, Derived],
    facts: Sequence[Fact],
    tried: Sequence[Fact],
    work: float,
) -> Derived | None:
    from theorycheck.prover.size_free import Lemma, prove

    lemmas = [Lemma(f"step {k}", x.condition, x.certificate) for k, x in earlier.items()]
    outcome = prove(claim, work, lemmas, tuple(tried), allowed=tuple(facts))
    if not (outcome.proved and outcome.certificate):
        return None
    proof, _ = verified(claim, outcome.certificate, is_fixed=False)
    reasons = grounds.reasons_of(proof)

    def from_(source: str) -> Iterator[Reason]:
        return (x for x in reasons if x.source == source)

    used = sorted({int(x.name) for x in from_("step")})
    methods = list(dict.fromkeys(x.name for x in from_("hypothesis")))
    methods += ["an average over the next state"] if _averages_ahead(proof, reasons) else []
    return Derived(
        claim.conclusion,
        outcome.certificate,
        tuple(used),
        tuple(
            text(x.claim) if isinstance(x.claim, Term) else str(x.claim)
            for x in from_("assumption")
        ),
        tuple(sorted(x.name for x in from_("fact") if x.name not in _UNCOUNTED)),
        tuple(methods),
        _further_parts(proof, (earlier[k] for k in used)),
    )


def derived_from(
    claim: Claim, links: Mapping[int, Derived], facts: Sequence[Fact]
) -> Derived | None:
    """A derivation from these lines, with no fact that counts as a premise."""
    uncounted = [x for x in facts if x.name in _UNCOUNTED]
    return _attempt(claim, links, facts, uncounted, _WORK)


def derived(
    claim: Claim, earlier: Sequence[Derived], facts: Sequence[Fact], enough: int = 0
) -> Derived | None:
    """The smallest derivation that is found. One within the limit `enough` ends the search.

    The finder takes the first proof that it meets, which may go round an earlier line, or use one
    that it does not need. So it is asked again with less to choose from.
    """
    lines, tried = dict(enumerate(earlier)), list(facts)
    uncounted = [x for x in facts if x.name in _UNCOUNTED]
    best = _attempt(claim, lines, facts, tried, _WORK)
    if best is None and lines:
        tried = uncounted
        best = _attempt(claim, lines, facts, tried, _WORK_TO_SHORTEN)
    dropped: set[str | int] = set()
    while best and not best.is_within(enough):
        premises: list[str | int] = [*best.facts, *best.lines]
        if (premise := next((x for x in premises if x not in dropped), None)) is None:
            break
        dropped.add(premise)
        fewer_lines = {k: x for k, x in lines.items() if k != premise}
        fewer_facts = [x for x in tried if x.name != premise]
        other = _attempt(claim, fewer_lines, facts, fewer_facts, _WORK_TO_SHORTEN)
        if other and (other.size <= best.size or other.is_within(enough)):
            best, lines, tried = other, fewer_lines, fewer_facts
    return best
