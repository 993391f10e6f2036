"""Draws, samples, and the means and probabilities over them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from theorycheck.core.kinds import Kind
from theorycheck.core.terms.base import Bound, Term
from theorycheck.core.types import Type


@dataclass(frozen=True, eq=False)
class Drawn(Bound):
    """A random model or run. `prob` and `mean` bind it, as a loop binds its index."""

    sampler: str
    learner: str  # the name of the user's class, for `play`
    names: tuple[str, ...]
    args: tuple[Term, ...]  # a bonus has one free variable: the table of counts

    @property
    def arguments(self) -> dict[str, Term]:
        return dict(zip(self.names, self.args, strict=True))


# The one draw that stands for all of a claim's samples.
SOURCE = Drawn(Type("run"), "sample", -1, "sample", "", (), ())


@dataclass(frozen=True, eq=False)
class Sample(Term):
    """An element drawn from each row. Another site, or another turn, is independent of it."""

    rows: Term
    source: Drawn
    site: int
    turns: tuple[Term, ...]  # the indices of the loops around it


@dataclass(frozen=True, eq=False)
class Field(Term):
    """A part of a run, such as `run.regret`."""

    run: Drawn
    name: str
    kind: Kind


@dataclass(frozen=True, eq=False)
class Chance(Term):
    """`prob` of a condition, or `mean` of a number, over the draws."""

    op: str
    body: Term

    @cached_property
    def free(self) -> frozenset[Bound]:
        return frozenset()
