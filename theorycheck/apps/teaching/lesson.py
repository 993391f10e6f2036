"""What there is to show about a theorem. All of it is found by searching, and evaluated exactly."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from theorycheck.apps.teaching.example import example
from theorycheck.apps.teaching.premises import Without, assuming, each_dropped, unmet
from theorycheck.apps.teaching.worked import WorkedExample, work_through
from theorycheck.backends.exact import certify
from theorycheck.core import build
from theorycheck.core.terms import literal
from theorycheck.io import answer
from theorycheck.kernel.counterexamples import Status
from theorycheck.library import read
from theorycheck.search import statistics
from theorycheck.search.refute import refutation
from theorycheck.search.result import Result
from theorycheck.search.scheduler import Budget
from theorycheck.search.shapes import Ranges
from theorycheck.search.tightness import Tightness, tightest
from theorycheck.search.tightness.ratio import inequalities
from theorycheck.syntax.claim import Claim, Statement
from theorycheck.syntax.theorem import Entry, Theorem
from theorycheck.verdicts.mutation import Trial, first_killed
from theorycheck.verdicts.steps import Proof, Report

TIGHT = 0.99  # the ratio from which a bound counts as tight

_SMALL = Ranges(states=4, actions=3, horizon=4, count=12)
_BRIEF, _THOROUGH = 0.1, 0.5  # shares of the budget
IF_FALSE = 10  # the share for a claim that is recorded as false, whose search stops on success


@dataclass(frozen=True)
class Lesson:
    """A plain test has its entry, and nothing else."""

    entry: Entry
    budget: Budget
    claim: Claim | None = None
    example: WorkedExample | None = None
    refutation: Result | None = None  # if it is recorded as false, or turns out to be
    tightness: Tightness | None = None
    dropped: tuple[Without, ...] = ()
    variant: Trial | None = None  # a false one, for a theorem with nothing to attain or to drop
    unmet: tuple[str, ...] = ()  # the assumptions that leave it without an example
    on: Statement | None = None  # the theorem's statement with an MDP fixed, for the example

    @cached_property
    def proof(self) -> Report | None:
        """What the prover makes of each line. None for a claim that is false or random."""
        theorem = self.entry
        if (
            not isinstance(theorem, Theorem)
            or self.refutation is not None
            or theorem.statement.draw
        ):
            return None
        return Proof.of(theorem).proof_report(self.budget)

    def worked_on(self, found: Result) -> WorkedExample:
        """The whole proof, on an instance that a search found."""
        assert isinstance(self.entry, Theorem) and found.instance
        return work_through(read(self.entry.statement), self.entry.steps, found.instance)

    @property
    def exit_status(self) -> int:
        """1 if a theorem or a step that should hold is false, and 3 if nothing could be shown."""
        if self.entry.expect == "refuted" and self.refutation is not None:
            return 0 if self.refutation.counterexample else 3
        worked = [self.example, None if self.tightness is None else self.worked_on(self.tightness)]
        if self.refutation is not None or any(x and x.first_false for x in worked):
            return 1
        return 3 if self.claim and not self.example else 0

    def to_json(self) -> dict[str, Any]:
        entry = self.entry
        return {
            "id": entry.id,
            "expect": entry.expect,
            "title": entry.title,
            "idea": entry.idea,
            "source": entry.citation,
            "uses": list(entry.uses),
            "erratum": entry.erratum and vars(entry.erratum),
            "claim": self.claim and answer.dump_statement(self.claim.statement),
            "example": self.example and self.example.to_json(),
            "proof": self.proof and self.proof.to_json(),
            "unmet": list(self.unmet),
            "refutation": self.refutation.to_json() if self.refutation is not None else None,
            "tightness": self.tightness.to_json() if self.tightness is not None else None,
            "dropped": [
                {"without": x.dropped, "undefined": bool(x.meaningless)} | x.result.to_json()
                for x in self.dropped
            ],
            "variant": self.variant and self.variant.result.to_json(),
        }


def _nontrivial(claim: Claim) -> Claim:
    """The claim without the degenerate instances, on which any bound is tight."""
    size = {"discounted": "gamma == 1/2", "episodic": "H >= 2"}.get(claim.setting, "S >= 2")
    counts = [x for x in claim.variables if x.kind.domain.whole and not x.kind.element]
    large = [build.compare(">=", x, literal(2)) for x in (*counts, *map(build.size, claim.sets))]
    claim = assuming(claim, "A >= 2", size)
    return claim.revised(assumptions=(*claim.stated_assumptions, *large))


def _attempts(theorem: Theorem, bound: Claim, budget: Budget) -> Iterator[Result]:
    brief = replace(budget, effort=budget.effort * _BRIEF, ranges=_SMALL)
    if theorem.tight:
        yield tightest(_nontrivial(bound), brief)
    yield tightest(bound, brief)
    if theorem.tight:
        yield tightest(bound, budget.scaled(_THOROUGH))


def extreme(theorem: Theorem, budget: Budget) -> Result | None:
    """The `Tightness` of the conclusion's last inequality, or else a refutation if one is met."""
    claim, best = read(theorem.statement), None
    if not (bounds := inequalities(claim)):
        return None
    for found in _attempts(theorem, bounds[-1], budget):
        if found.instance and certify(claim, found.instance).status is Status.FAILS:
            return refutation(claim, found.instance, budget.seed, found.coverage)
        if isinstance(found, Tightness) and (best is None or found.ratio > best.ratio):
            best = replace(found, claim=bounds[-1])  # without what only steered the search
        if best is not None and best.ratio >= TIGHT:
            break
    return best


def lesson(entry: Entry, budget: Budget, on: Statement | None = None) -> Lesson:
    if not isinstance(entry, Theorem):
        return Lesson(entry, budget)
    claim, is_false = read(entry.statement), entry.expect == "refuted"
    told = Lesson(entry, budget, claim, on=on)
    if on or not is_false:
        given = read(on) if on else claim
        shown = example(given, entry.steps, budget.seed)
        obstacles = () if shown else unmet(given, budget.scaled(_BRIEF))
        told = replace(told, example=shown, unmet=obstacles)
    if is_false:
        return replace(told, refutation=statistics.judge(claim, budget.scaled(IF_FALSE)))
    if not isinstance(found := extreme(entry, budget), Tightness | None):
        return replace(told, refutation=found)
    dropped = tuple(each_dropped(claim, budget.scaled(_BRIEF if claim.draws else _THOROUGH)))
    bare = found is None and not (dropped or claim.draws)
    variant = first_killed(claim, budget.scaled(_BRIEF), small=True) if bare else None
    return replace(told, tightness=found, dropped=dropped, variant=variant)
