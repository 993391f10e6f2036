"""The result of a check: its verdict, and what the verdict rests on."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from theorycheck.core.terms import Term, conjunction
from theorycheck.io import answer, instances
from theorycheck.kernel.conditions import Entry
from theorycheck.mdp.instance import Instance
from theorycheck.prover.outcome import Outcome
from theorycheck.search import rendering
from theorycheck.search.coverage import Coverage
from theorycheck.search.families.family import Family
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.text import text


class Verdict(StrEnum):
    REFUTED = "refuted"
    REJECTED = "rejected"
    PROVED = "proved"
    UNREFUTED = "unrefuted"
    UNPROVED = "unproved"
    INCONCLUSIVE = "inconclusive"
    FOUND = "found"  # this and the next two are the verdicts of `find`
    NONE_FOUND = "none found"
    NONE_EXISTS = "none exists"

    @property
    def exit_status(self) -> int:
        if self in ("proved", "unrefuted", "found"):
            return 0
        return 3 if self in ("unproved", "inconclusive") else 1

    def meets(self, expect: str) -> bool:
        """Whether this is what a theorem expects: "holds" or "refuted"."""
        return self.exit_status == int(expect == "refuted")


@dataclass(frozen=True)
class NegativeOperand:
    """A certified instance on which a claim takes the root or the log of a negative number."""

    instance: Instance
    entry: Entry | None
    assumption: Term  # that would leave such instances out


@dataclass(frozen=True, repr=False)
class Result:
    claim: Claim
    verdict: Verdict
    reason: str  # one sentence: what the verdict rests on
    seed: int = 0
    coverage: Coverage = field(default_factory=Coverage)
    counterexample: Instance | None = None
    entry: Entry | None = None  # of the counterexample, where the claim fails
    outcome: Outcome | None = field(default=None, kw_only=True)  # of the provers, if they ran
    # What the conclusion needs in order to be defined. The verdict speaks of no other instances.
    wherever: tuple[Term, ...] = field(default=(), kw_only=True)
    wherever_in_words: tuple[str, ...] = field(default=(), kw_only=True)  # no condition says these
    negative: NegativeOperand | None = field(default=None, kw_only=True)
    is_partial: bool = field(default=False, kw_only=True)  # whether the search was cut short
    degenerate: tuple[str, ...] = field(default=(), kw_only=True)  # such as "gamma = 0"
    family: Family | None = field(default=None, kw_only=True)  # of counterexamples, as formulas

    @property
    def headline(self) -> str:
        """The verdict, and the instances that it is limited to."""
        conditions = [text(conjunction(self.wherever))] if self.wherever else []
        limits = ", and ".join([*conditions, *self.wherever_in_words])
        return f"{self.verdict}, wherever {limits}" if limits else str(self.verdict)

    def withdrawn(self, reason: str) -> Result:
        """The same search, with no verdict and no proof."""
        return Result(self.claim, Verdict.INCONCLUSIVE, reason, self.seed, self.coverage)

    @property
    def instance(self) -> Instance | None:
        """The counterexample, by the name that a `Tightness` gives its own."""
        return self.counterexample

    def to_json(self) -> dict[str, Any]:
        """The answer, as `--json` prints it."""
        data = {
            "format": answer.FORMAT,
            "verdict": str(self.verdict),
            "reason": self.reason,
            "seed": self.seed,
            "instances": self.coverage.instances,
            "usable": self.coverage.usable,
            "searched": {name: list(ends) for name, ends in self.coverage.ranges.items()},
            "claim": answer.dump_statement(self.claim.statement),
        }
        if self.coverage.extreme:
            data["extremes"] = rendering.extremes(self.coverage)
        if self.verdict in (Verdict.UNREFUTED, Verdict.INCONCLUSIVE):
            data |= self.coverage.reach_to_json()
        if self.claim.statement.mdp:
            data["fixed_mdp"] = True
        if notes := self.claim.notes:
            data["notes"] = notes
        if self.counterexample:
            data["counterexample"] = instances.dump(self.counterexample, self.claim)
        if self.family:
            data["family"] = self.family.to_json()
        if self.degenerate:
            data["degenerate"] = list(self.degenerate)
        if self.wherever:
            data["wherever"] = list(map(text, self.wherever))
        if self.wherever_in_words:
            data["wherever_in_words"] = list(self.wherever_in_words)
        if self.negative:
            data["undefined_on"] = instances.dump(self.negative.instance, self.claim)
            data["missing_assumption"] = text(self.negative.assumption)
        return data | (self.outcome.to_json() if self.outcome else {})

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write the answer. Without `overwrite`, only an earlier answer is replaced."""
        answer.save(self.to_json(), Path(path), overwrite=overwrite)

    def paragraphs(self) -> list[str]:
        parts = [rendering.as_read(self.claim), f"{self.headline}: {self.reason}"]
        if self.counterexample:
            parts.append(
                rendering.witness(self.claim, self.counterexample, self.entry, explained=True)
            )
        if self.family:
            parts += self.family.paragraphs(shows_base=not self.counterexample)
        if self.degenerate:
            parts.append(
                f"This counterexample has {' and '.join(self.degenerate)}, and a short search "
                "found none without.\nThe claim may need just that case excluded."
            )
        if self.negative:
            parts.append(rendering.witness(self.claim, self.negative.instance, self.negative.entry))
        if self.outcome and self.verdict is not Verdict.UNPROVED:
            parts.append(self.outcome.account())
        if self.coverage.instances:
            settled = (
                self.counterexample
                or self.family
                or self.negative
                or self.verdict is Verdict.PROVED
            )
            parts.append(rendering.searched(self.coverage, self.seed, ranges=not settled))
        return parts

    def __repr__(self) -> str:
        return "\n\n".join(self.paragraphs())

    def __bool__(self) -> bool:
        raise TypeError("A result is neither true nor false: compare its `verdict`.")
