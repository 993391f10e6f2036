"""The outcome of the provers: what a proof uses, or why there is none."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from theorycheck.prover.derivation import Passage, Sentence, lines

_BRIEF_LINES = 12


@dataclass(frozen=True)
class Use:
    """One thing that a proof rests on, in the claim language."""

    source: str  # "fact", "step", "lemma", "assumption" or "hypothesis"
    name: str  # a fact's name, a step's number, or the kind of induction
    claim: str
    where: tuple[str, ...] = ()  # the values of a fact's variables, one text for each use

    @property
    def label(self) -> str:
        return f"step {self.name}" if self.source == "step" else self.name or self.source


@dataclass(frozen=True)
class Outcome:
    uses: tuple[Use, ...] = ()
    obstacle: str = ""  # why there is no proof; empty if there is one
    identity: tuple[Mapping[str, int], ...] = ()  # sizes at which an unproved equality is one
    assumed: tuple[str, ...] = ()  # the theorems that it takes without a derivation
    restates: str = ""  # the fact that the claim only says again
    # None if there is no proof, or if it takes a step on trust.
    certificate: Mapping[str, Any] | None = field(default=None, compare=False, repr=False)
    derivation: tuple[Passage, ...] = field(default=(), repr=False)
    goal: str = ""  # that the derivation ends in
    brief: bool = False  # whether only the start of a long derivation is printed

    @property
    def proved(self) -> bool:
        return not self.obstacle

    @property
    def steps(self) -> tuple[int, ...]:
        """The numbers of the theorem's steps that the proof uses."""
        return tuple(sorted({int(x.name) for x in self.uses if x.source == "step"}))

    def to_json(self) -> dict[str, Any]:
        if self.proved:
            uses = [asdict(x) | {"where": list(x.where)} for x in self.uses]
            return {
                "proof": uses,
                "derivation": list(lines(self.derivation)),
                "assumed": list(self.assumed),
                "certificate": self.certificate,
            }
        sizes = {"identity_at": list(map(dict, self.identity))} if self.identity else {}
        return {"obstacle": self.obstacle, **sizes}

    def account(self) -> str:
        """The derivation and what it takes for granted, or why there is no proof."""
        if not self.proved:
            return f"Not proved: {self.obstacle}. {self.identity_account()}".strip()
        told = list(lines(self.derivation))
        if self.brief and len(told) > _BRIEF_LINES:
            kept = _BRIEF_LINES // 2
            told[kept:] = [f"... `theorycheck prove` prints the other {len(told) - kept} lines."]
        return "\n".join(["Proof.", *told, *lines([Sentence(0, x) for x in self.caveats()])])

    def caveats(self) -> list[str]:
        notes = [f"This restates {self.restates}."] if self.restates else []
        if self.assumed:
            notes.append(f"Assumed, and not derived: {', '.join(self.assumed)}.")
        return notes

    def identity_account(self) -> str:
        sizes = (", ".join(f"{name} = {n}" for name, n in x.items()) for x in self.identity)
        says = f"It is an identity at these sizes, for all entries: {'; '.join(sizes)}."
        return says if self.identity else ""
