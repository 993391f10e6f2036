"""The primitives that bind no variable: numbers, arrays, records and conditions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from theorycheck.core.kinds import Domain
from theorycheck.core.terms.base import Term
from theorycheck.core.terms.definitions import unfolded
from theorycheck.core.types import CONDITION

# Numbers and arrays


@dataclass(frozen=True, eq=False)
class Arithmetic(Term):
    """An entrywise operation on operands of its own axes.

    Unary: neg, abs, sqrt, exp, log, floor. Binary: + - * / **, max, min, ratio, relent, the
    comparisons, which here give 1 or 0, and unless(x, y), which is x where y is 0 and is
    undefined elsewhere.
    """

    op: str
    args: tuple[Term, ...]


@dataclass(frozen=True, eq=False)
class Get(Term):
    """An array at some of its leading axes. It is undefined outside them."""

    array: Term
    indices: tuple[Term, ...]


@dataclass(frozen=True, eq=False)
class Index(Term):
    """An entry of a sequence."""

    sequence: Term
    position: Term


@dataclass(frozen=True, eq=False)
class Stack(Term):
    """`[x, y, ...]`."""

    items: tuple[Term, ...]


@dataclass(frozen=True, eq=False)
class Matrix(Term):
    """Linear algebra: `@` and solve of two arguments; det, eigmax and radius of one."""

    op: str
    args: tuple[Term, ...]


@dataclass(frozen=True, eq=False)
class Where(Term):
    """`then if condition else otherwise`. Only the branch that is taken must be defined."""

    condition: Term
    then: Term
    otherwise: Term


# Records


@dataclass(frozen=True, eq=False)
class Tuple(Term):
    items: tuple[Term, ...]


@dataclass(frozen=True, eq=False)
class Item(Term):
    """An item of a tuple."""

    record: Term
    position: int


@dataclass(frozen=True, eq=False)
class Part(Term):
    """P, r, gamma or mu of a model, or of the MDP itself if that is None."""

    model: Term | None
    name: str
    domain: Domain


@dataclass(frozen=True, eq=False)
class Replace(Term):
    """`mdp(r=..., gamma=...)`: a model with the named parts replaced."""

    model: Term | None
    names: tuple[str, ...]
    args: tuple[Term, ...]


# Conditions


@dataclass(frozen=True, eq=False)
class Compare(Term):
    """One of <= < >= > ==, in every entry of two sides with the same axes."""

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


def conjunction(conditions: tuple[Term, ...]) -> Term:
    return conditions[0] if len(conditions) == 1 else Logic(CONDITION, "and", conditions)


def conjuncts(condition: Term) -> Iterator[Term]:
    """The parts of a condition that must all hold."""
    condition = unfolded(condition)
    if isinstance(condition, Logic) and condition.op == "and":
        for part in condition.args:
            yield from conjuncts(part)
    else:
        yield condition
