"""Clauses: what is known in one case of a proof, and why."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from theorycheck.core.terms import Compare, Term
from theorycheck.kernel.proofs.algebra import Poly, Relation
from theorycheck.kernel.proofs.letters import joined
from theorycheck.kernel.proofs.operators import Model

# In every entry, one of these relations holds.
Disjunction: TypeAlias = tuple[Relation, ...]


@dataclass(frozen=True)
class Reason:
    source: str  # "fact", "step", "lemma", "assumption", "hypothesis", "goal", "case" or "law"
    name: str = ""
    claim: str | Relation | Term = ""
    values: tuple[tuple[str, Any], ...] = ()  # of a fact's variables
    model: Model | None = None  # that a fact is read in


GOAL, KIND = Reason("goal"), Reason("law", "kinds")


@dataclass(frozen=True)
class Premise:
    clause: Disjunction
    reason: Reason
    after: Any = None  # if set, the clause is known only at the steps after this place

    @property
    def axes(self) -> str:
        return joined(*[x.poly.axes for x in self.clause])


def relation(comparison: Compare, left: Poly, right: Poly) -> Relation:
    op = comparison.op.replace("<", ">")
    return sharpened(Relation(right - left if "<" in comparison.op else left - right, op))


def sharpened(x: Relation) -> Relation:
    """A whole number above 0 is at least 1."""
    return Relation(x.poly - 1, ">=") if x.op == ">" and x.poly.whole else x


def normal(x: Relation) -> Relation:
    if x.op in ("whole", "defined"):
        return x
    if x.op == "!=" and not x.poly.terms:
        return Relation(x.poly, ">")  # as false, and of use in a sum
    _, unit = x.poly.scaled()
    flips = x.op in ("==", "!=") and unit.terms and unit.terms[0][1] < 0
    return Relation(-unit if flips else unit, x.op)


def implying(x: Relation) -> list[Relation]:
    """The normal forms of the relation, and of a strict one that would serve for it."""
    return [normal(x), normal(Relation(x.poly, ">"))] if x.op in (">=", "!=") else [normal(x)]
