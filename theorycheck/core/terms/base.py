"""What all terms share, and the constants and variables."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar
from weakref import WeakValueDictionary

from theorycheck.core.kinds import Kind
from theorycheck.core.types import SCALAR, Type


class _Interned(type):
    _terms: ClassVar[WeakValueDictionary[tuple[Any, ...], Any]] = WeakValueDictionary()

    def __call__(cls, *parts: Any) -> Any:
        term = _Interned._terms.get((cls, *parts))
        if term is None:
            term = _Interned._terms[cls, *parts] = super().__call__(*parts)
        return term


@dataclass(frozen=True, eq=False)
class Term(metaclass=_Interned):
    """Constructors take positional arguments, and the type is always the first."""

    type: Type

    @cached_property
    def children(self) -> tuple[Term, ...]:
        """The terms among its fields."""
        parts = (getattr(self, part.name) for part in fields(self))
        flat = (x for part in parts for x in (part if isinstance(part, tuple) else (part,)))
        return tuple(x for x in flat if isinstance(x, Term))

    @property
    def parts(self) -> tuple[Term, ...]:
        """Its children, and the body of a derived word."""
        return self.children

    @property
    def binds(self) -> tuple[Bound, ...]:
        return ()

    @cached_property
    def free(self) -> frozenset[Bound]:
        """The lambda and loop variables that it reads but does not bind."""
        return frozenset().union(*(child.free for child in self.children)) - set(self.binds)

    @cached_property
    def depth(self) -> int:
        return 1 + max((part.depth for part in self.parts), default=0)


@dataclass(frozen=True, eq=False)
class Literal(Term):
    """A rational number. The text of a state's or an action's label is in quotes."""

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


def literal(value: int | Fraction) -> Literal:
    return Literal(SCALAR, Fraction(value), str(value))


def level_above(*terms: Term) -> int:
    """The level of a new bound variable that captures nothing in the terms."""
    return 1 + max((x.level for term in terms for x in term.free), default=-1)


def walk(*roots: Term) -> Iterator[Term]:
    """Every distinct term at or under the roots, parents first, through derived words too."""
    seen: set[Term] = set()
    pending = list(reversed(roots))
    while pending:
        if (term := pending.pop()) not in seen:
            seen.add(term)
            yield term
            pending += reversed(term.parts)
