"""Terms that are printed in one way and mean another: words, lets, spreading and checking."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from theorycheck.core.kinds import Domain
from theorycheck.core.terms.base import Bound, Term, level_above
from theorycheck.core.words import Word


@dataclass(frozen=True, eq=False)
class Spread(Term):
    """A term repeated along the axes that its own type lacks. It is never written."""

    term: Term
    places: tuple[int, ...]  # where the term's own axes stand among the result's


@dataclass(frozen=True, eq=False)
class Checked(Term):
    """A term that is undefined unless it lies in the domain. It is never written."""

    term: Term
    domain: Domain


@dataclass(frozen=True, eq=False)
class Call(Term):
    """A word, read in a model, or in the MDP itself if that is None. It means its body."""

    word: Word
    args: tuple[Term, ...]
    model: Term | None

    @cached_property
    def body(self) -> Term:
        return self.word.library.body(self)

    @cached_property
    def equation(self) -> tuple[Bound, Term]:
        """An unknown, and a condition that only the call's value meets."""
        unknown = Bound(self.type, "x", level_above(self))
        return unknown, self.word.library.equation(self, unknown)

    @property
    def parts(self) -> tuple[Term, ...]:
        return self.children if self.word.fast else (*self.children, self.body)


@dataclass(frozen=True, eq=False)
class Defined(Term):
    """A form that is printed as it was written, and means its body."""

    body: Term


@dataclass(frozen=True, eq=False)
class Named(Defined):
    """A use of a let."""

    name: str
    args: tuple[Term, ...] | None  # None if it is written without brackets


@dataclass(frozen=True, eq=False)
class Form(Defined):
    """`var(x)`, `tau.s` and the like. Its text is the template, filled with the arguments'."""

    template: str
    args: tuple[Term, ...]

    @cached_property
    def free(self) -> frozenset[Bound]:
        return self.body.free


@dataclass(frozen=True, eq=False)
class Derivative(Defined):
    """`derivative(lambda variable: function, at)`."""

    variable: Bound
    function: Term
    at: Term

    @property
    def binds(self) -> tuple[Bound, ...]:
        return (self.variable,)

    @cached_property
    def free(self) -> frozenset[Bound]:
        return (self.function.free - {self.variable}) | self.at.free


def written(term: Term) -> Term:
    """The term without the spreading and checking that were put around it."""
    while isinstance(term, Spread | Checked):
        term = term.term
    return term


def expanded(term: Term) -> Term:
    """The term with a let or a derived word at its head replaced by what it means."""
    while isinstance(term, Defined) or (isinstance(term, Call) and not term.word.fast):
        term = term.body
    return term


def unfolded(term: Term) -> Term:
    """As `expanded`, and without spreading."""
    while isinstance(term := expanded(term), Spread):
        term = term.term
    return term
