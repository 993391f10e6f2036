"""The form of a bound: the quantities that it is built from, and where it has a value."""

from collections.abc import Hashable, Iterator
from dataclasses import fields, replace
from functools import lru_cache
from itertools import count
from typing import Any

from theorycheck.core.analysis import constant, domain_of, may_be_infinite, sign_of
from theorycheck.core.kinds import KINDS
from theorycheck.core.rewrite import rewrite
from theorycheck.core.terms import Arithmetic, Bound, Call, Literal, Named, Term, Variable, written
from theorycheck.core.types import SCALAR
from theorycheck.core.words import Word
from theorycheck.library import read
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.text import text

FUNCTIONS = ("sqrt", "exp", "log", "abs", "min", "max")
_EVEN = ("norm", "norm1", "norm2", "span")


def _operands(term: Term) -> tuple[Term, ...] | None:
    """None unless the term is a number, a let, or arithmetic or a function applied entrywise."""
    match term:
        case Literal():
            return ()
        case Named(body=body):
            return (body,)
        case Arithmetic(args=args):
            return args
        case Call(word=word, args=args) if word.name in FUNCTIONS:
            is_reduction = word.name in ("min", "max") and len(args) == 1
            return None if is_reduction else args
    return None


def quantities(term: Term) -> Iterator[Term]:
    """The largest parts of the term that are not elementary."""
    if (operands := _operands(term := written(term))) is None:
        yield term
    for x in operands or ():
        yield from quantities(x)


@lru_cache(maxsize=4096)
def meaning(term: Any, around: tuple[Bound, ...] = ()) -> Hashable:
    """A key that ignores lets, the names of loop variables, and how a norm is spelt."""
    if isinstance(term, tuple):
        return tuple(meaning(x, around) for x in term)
    if not isinstance(term, Term):
        return term
    match term := written(term):
        case Named(body=body):
            return meaning(body, around)
        case Bound() if term in around:
            return Bound, around[::-1].index(term)
        case Call(word=word, args=(x,)) if word.name in _EVEN:
            return word.name, _up_to_sign(x, around)
        case Call(word=Word(name="max"), args=(Call(word=Word(name="abs"), args=(x,)),)):
            return "norm", _up_to_sign(x, around)
    return type(term), *(meaning(getattr(term, x.name), around + term.binds) for x in fields(term))


def _up_to_sign(term: Term, around: tuple[Bound, ...]) -> Hashable:
    if isinstance(term, Arithmetic) and term.op == "-":
        return frozenset(meaning(x, around) for x in term.args)
    return meaning(term, around)


def with_unknowns(claim: Claim) -> Claim:
    """A stronger claim, in which a new variable stands for each quantity that is no plain name.

    The prover cannot read every quantity, and need not in order to compare two bounds.
    """
    unknowns: dict[Hashable, Term] = {}
    names = (f"q{k}" for k in count() if f"q{k}" not in claim.scope.names)
    declared = [claim.statement.forall]
    for x in (x for side in claim.conclusion.children for x in quantities(side)):
        if not (text(x).isidentifier() or meaning(x) in unknowns or may_be_infinite(x)):
            kind = "NonNeg" if sign_of(x) > 0 else "Real"
            unknowns[meaning(x)] = Variable(SCALAR, name := next(names), KINDS[kind])
            declared.append(f"{name}: {kind}")

    def replaced(x: Term) -> Term | None:
        return rewrite(x.body, replaced) if isinstance(x, Named) else unknowns.get(meaning(x))

    conclusion = text(rewrite(claim.conclusion, replaced))
    return read(
        replace(claim.statement, forall=", ".join(filter(None, declared)), claim=conclusion)
    )


def provisos(claim: Claim, term: Term) -> Iterator[Term]:
    """The conditions under which the elementary parts of the term have a value, innermost first."""
    for x in _operands(term := written(term)) or ():
        yield from provisos(claim, x)
    match term:
        case Arithmetic(op="/", args=(_, y)) if not constant(y):
            yield claim.term("abs(y) > 0", y=written(y))
        case Arithmetic(op="**", args=args):
            x, y = map(written, args)
            exponent = constant(y)
            whole = exponent is not None and exponent.denominator == 1
            if not (domain_of(y).whole or (whole and exponent and exponent > 0)):
                base = claim.term("abs(x)", x=x) if whole else x
                yield claim.term("x > 0 or (x >= 0 and y >= 0)", x=base, y=y)
        case Call(word=word, args=(x,)) if word.name in ("sqrt", "log"):
            yield claim.term("x >= 0" if word.name == "sqrt" else "x > 0", x=x)
