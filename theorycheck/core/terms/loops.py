"""Sets, and the terms that run over them or repeat an update."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from theorycheck.core.kinds import Kind
from theorycheck.core.terms.base import Bound, Term
from theorycheck.core.terms.definitions import Defined, unfolded
from theorycheck.core.types import Dim


@dataclass(frozen=True, eq=False)
class Elements(Term):
    """The set that is its type's one dim."""


@dataclass(frozen=True, eq=False)
class Range(Term):
    """The whole numbers from start up to, but without, stop."""

    start: Term
    stop: Term


@dataclass(frozen=True, eq=False)
class Values(Term):
    """The set of all values of a kind. Its type has that of a value as its one item."""

    kind: Kind


@dataclass(frozen=True, eq=False)
class Size(Term):
    """The number of elements of one of the MDP's sets, or of a declared one."""

    dim: Dim


@dataclass(frozen=True, eq=False)
class Clause(Term):
    """`for index in over if guard`. It has no value of its own."""

    index: Bound
    over: Term
    guard: Term | None

    @property
    def ends(self) -> Range | None:
        """Its range, unless it runs over the whole of a set."""
        over = unfolded(self.over)
        return over if isinstance(over, Range) else None


@dataclass(frozen=True, eq=False)
class Tabulate(Term):
    """`[body for ...]`, whose clause has no guard."""

    clause: Clause
    body: Term

    @property
    def binds(self) -> tuple[Bound, ...]:
        return (self.clause.index,)


@dataclass(frozen=True, eq=False)
class Reduce(Term):
    """sum, prod, max, min, argmax, argmin, all or any of the body, over the clauses in turn."""

    op: str
    clauses: tuple[Clause, ...]
    body: Term

    @property
    def binds(self) -> tuple[Bound, ...]:
        return tuple(clause.index for clause in self.clauses)


@dataclass(frozen=True, eq=False)
class Optimise(Defined):
    """As `Reduce`, where that is not enough: over a real kind, or an argmax of several indices."""

    op: str
    clauses: tuple[Clause, ...]
    objective: Term

    @property
    def binds(self) -> tuple[Bound, ...]:
        return tuple(clause.index for clause in self.clauses)


@dataclass(frozen=True, eq=False)
class Iterate(Term):
    """x[0] = start, x[k + 1] = body at state = x[k] and step = k. The value is x[count]."""

    state: Bound
    step: Bound | None
    body: Term
    start: Term
    count: Term

    @property
    def binds(self) -> tuple[Bound, ...]:
        return (self.state, self.step) if self.step else (self.state,)

    @cached_property
    def path_free(self) -> frozenset[Bound]:
        """The variables on which the iterates depend, whatever their count."""
        return (self.body.free - set(self.binds)) | self.start.free

    @cached_property
    def free(self) -> frozenset[Bound]:
        return self.path_free | self.count.free
