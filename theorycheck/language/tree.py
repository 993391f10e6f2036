"""The typed tree that every reader walks.

Terms are interned: two that are built alike are one object. So `is` decides equality, and a
reader that keeps a dictionary of results does the work for a repeated term once.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar
from weakref import WeakValueDictionary

from theorycheck.language.kinds import CONDITION, SCALAR, Kind, Type
from theorycheck.language.word import Word


class _Interned(type):
    _terms: ClassVar[WeakValueDictionary[tuple[Any, ...], Any]] = WeakValueDictionary()

    def __call__(cls, *parts: Any) -> Any:
        term = _Interned._terms.get((cls, *parts))
        if term is None:
            term = _Interned._terms[cls, *parts] = super().__call__(*parts)
        return term


@dataclass(frozen=True, eq=False)
class Term(metaclass=_Interned):
    """Build terms with positional arguments. The type is always the first."""

    type: Type

    @cached_property
    def children(self) -> tuple[Term, ...]:
        parts = (getattr(self, part.name) for part in fields(self))
        flat = (x for part in parts for x in (part if isinstance(part, tuple) else (part,)))
        return tuple(x for x in flat if isinstance(x, Term))

    @cached_property
    def free(self) -> frozenset[Bound]:
        """The lambda and loop variables that it reads but does not bind."""
        return frozenset().union(*(child.free for child in self.children))

    @cached_property
    def depth(self) -> int:
        return 1 + max((child.depth for child in self.children), default=0)


@dataclass(frozen=True, eq=False)
class Literal(Term):
    value: Fraction
    text: str


@dataclass(frozen=True, eq=False)
class Variable(Term):
    name: str
    kind: Kind


@dataclass(frozen=True, eq=False)
class Bound(Term):
    """The variable of a lambda or a loop. Its level is above that of every variable around it."""

    name: str
    level: int

    @cached_property
    def free(self) -> frozenset[Bound]:
        return frozenset([self])


@dataclass(frozen=True, eq=False)
class Drawn(Bound):
    """A random model or run. `prob` and `mean` bind it, as a loop binds its index."""

    sampler: str
    learner: str  # the name of the user's class, for `play`
    parts: tuple[str, ...]
    args: tuple[Term, ...]  # a bonus has one free variable: the table of counts

    @property
    def arguments(self) -> dict[str, Term]:
        return dict(zip(self.parts, self.args, strict=True))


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


@dataclass(frozen=True, eq=False)
class Arithmetic(Term):
    """One of + - * / ** on two operands of its own type, or "neg" on one."""

    op: str
    args: tuple[Term, ...]


@dataclass(frozen=True, eq=False)
class Apply(Term):
    """A primitive word, read in a model, or in the MDP itself if that is None."""

    word: Word
    args: tuple[Term, ...]
    model: Term | None


@dataclass(frozen=True, eq=False)
class Named(Term):
    """A let or a derived word. It prints as its name and arguments, and means its body."""

    name: str
    args: tuple[Term, ...] | None  # None if it is written without brackets
    body: Term
    word: Word | None
    model: Term | None


@dataclass(frozen=True, eq=False)
class Spread(Term):
    """A term repeated along the axes that its own type lacks. It is never written."""

    term: Term


@dataclass(frozen=True, eq=False)
class Checked(Term):
    """A term that is undefined unless it is of the kind: a policy, say. It is never written."""

    term: Term
    kind: Kind


@dataclass(frozen=True, eq=False)
class Replace(Term):
    """`mdp(r=..., gamma=...)`: a model with the named parts replaced."""

    model: Term | None
    parts: tuple[str, ...]
    args: tuple[Term, ...]


@dataclass(frozen=True, eq=False)
class Index(Term):
    sequence: Term
    position: Term


@dataclass(frozen=True, eq=False)
class Iterate(Term):
    """x[0] = start, x[k + 1] = body at state = x[k] and step = k. The value is x[count]."""

    state: Bound
    step: Bound | None
    body: Term
    start: Term
    count: Term

    @cached_property
    def free(self) -> frozenset[Bound]:
        return (self.body.free - {self.state, self.step}) | self.start.free | self.count.free


@dataclass(frozen=True, eq=False)
class Fold(Term):
    """sum, max, min, all or any of the body, for the index in range(start, stop)."""

    op: str
    index: Bound
    body: Term
    start: Term
    stop: Term

    @cached_property
    def free(self) -> frozenset[Bound]:
        return (self.body.free - {self.index}) | self.start.free | self.stop.free


@dataclass(frozen=True, eq=False)
class Compare(Term):
    """One of <= < >= > ==, in every entry of two sides of one type."""

    op: str
    left: Term
    right: Term


@dataclass(frozen=True, eq=False)
class Logic(Term):
    """`and` or `or`, which stop early. A chain of comparisons is an `and`."""

    op: str
    args: tuple[Term, ...]


@dataclass(frozen=True, eq=False)
class Not(Term):
    term: Term


def literal(value: int | Fraction) -> Literal:
    return Literal(SCALAR, Fraction(value), str(value))


def conjunction(conditions: tuple[Term, ...]) -> Term:
    return conditions[0] if len(conditions) == 1 else Logic(CONDITION, "and", conditions)


def walk(*roots: Term) -> Iterator[Term]:
    """Every distinct term at or under the roots, parents first."""
    seen: set[Term] = set()
    pending = list(reversed(roots))
    while pending:
        if (term := pending.pop()) not in seen:
            seen.add(term)
            yield term
            pending += reversed(term.children)


def written(term: Term) -> Term:
    """The term without the spreading and checking that the parser put around it."""
    while isinstance(term, Spread | Checked):
        term = term.term
    return term


def unfolded(term: Term) -> Term:
    """The term without spreading, and with a name at its head replaced by what it means."""
    while isinstance(term, Spread | Named):
        term = term.term if isinstance(term, Spread) else term.body
    return term


def conjuncts(condition: Term) -> Iterator[Term]:
    """The parts of a condition that must all hold."""
    condition = unfolded(condition)
    if isinstance(condition, Logic) and condition.op == "and":
        for part in condition.args:
            yield from conjuncts(part)
    else:
        yield condition
