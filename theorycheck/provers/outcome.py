"""What a prover comes to."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Use:
    """One thing that a proof rests on, in the claim language."""

    source: str  # "fact", "step", "lemma", "assumption" or "hypothesis"
    name: str  # a fact's name, a step's number, or the kind of induction
    claim: str
    where: tuple[str, ...] = ()  # the values of a fact's variables, one text for each use

    def to_json(self) -> dict[str, Any]:
        return {"source": self.source, "name": self.name, "claim": self.claim, "where": [*self.where]}


@dataclass(frozen=True)
class Outcome:
    uses: tuple[Use, ...] = ()
    obstacle: str = ""  # why there is no proof; empty if there is one

    @property
    def proved(self) -> bool:
        return not self.obstacle

    @property
    def steps(self) -> tuple[int, ...]:
        """The numbers of the theorem's steps that the proof uses."""
        return tuple(sorted({int(x.name) for x in self.uses if x.source == "step"}))

    def lines(self) -> list[str]:
        """A line for each use, and under a fact the values that it was used at."""
        labels = [f"step {x.name}" if x.source == "step" else x.name or x.source for x in self.uses]
        width, lines = max(map(len, labels), default=0), []
        for label, use in zip(labels, self.uses, strict=True):
            lines.append(f"{label:{width}}  {use.claim}")
            lines += [f"{'':{width}}    at {values}" for values in use.where]
        return lines
