"""Typed terms from typed parts: spreading, the choice of a signature, and constants."""

import operator
from fractions import Fraction
from functools import lru_cache

from theorycheck.errors import InputError
from theorycheck.language import limits
from theorycheck.language.kinds import CONDITION, Domain, Kind, Type, number
from theorycheck.language.tree import (
    Apply,
    Arithmetic,
    Checked,
    Compare,
    Field,
    Index,
    Literal,
    Named,
    Spread,
    Term,
    Variable,
    unfolded,
)
from theorycheck.language.word import Word


def spread(term: Term, to: Type) -> Term:
    if term.type == to:
        return term
    return Spread(to, term.term if isinstance(term, Spread) else term)


def aligned(*terms: Term) -> tuple[Term, ...]:
    """Numbers, each spread over the axes of all."""
    common = number(*(term.type.axes for term in terms))
    return tuple(spread(term, common) for term in terms)


def arithmetic(op: str, *operands: Term) -> Term:
    args = aligned(*operands)
    return Arithmetic(args[0].type, op, args)


def compare(op: str, left: Term, right: Term) -> Compare:
    return Compare(CONDITION, op, *aligned(left, right))


def domain_of(term: Term) -> Domain:
    """What the term's kind, or its word's signature, says of its entries."""
    match term:
        case Variable(kind=kind) | Checked(kind=kind) | Field(kind=kind):
            return (kind.item or kind).domain
        case Apply(word=word):
            return (word.result.item or word.result).domain
        case Named(body=body):
            return domain_of(body)
        case Index(sequence=sequence):
            return domain_of(sequence)
    return Domain.REAL


def as_kind(term: Term, kind: Kind, to: Type) -> Term:
    """The term as an argument of the kind: checked, unless it is known to be one, and spread."""
    known = domain_of(term)
    if kind.domain.stochastic and not known.stochastic:
        term = Checked(term.type, term, kind)
    if kind.domain.whole and known not in (kind.domain, Domain.COUNT):
        term = Checked(term.type, term, kind)
    return spread(term, to)


def _fits(given: Type, kind: Kind, setting: str, may_spread: bool) -> bool:
    wanted = kind.type(setting)
    if given.sort != "number" or wanted.sort != "number":
        return given.sort == wanted.sort and given.item == wanted.item
    if kind.name == "Any" or given.axes in (wanted.axes, wanted.axes.lstrip("h")):
        return True
    return may_spread and not kind.domain.stochastic and set(given.axes) <= set(wanted.axes) & {"h"}


def resolve(
    signatures: tuple[Word, ...], args: tuple[Term, ...], setting: str
) -> tuple[Word, tuple[Term, ...], Type]:
    """The signature that the arguments fit, the arguments made ready for it, and its type.

    A scalar spreads only if one signature has that many parameters. A word that does not read the
    MDP has a step axis only if an argument has one, so that it also works on `at(x, k)`.
    """
    candidates = [word for word in signatures if len(word.parameters or ()) == len(args)]
    for word in candidates:
        pairs = [(x, kind) for x, (_, kind) in zip(args, word.parameters or (), strict=True)]
        if all(_fits(x.type, kind, setting, len(candidates) == 1) for x, kind in pairs):
            break
    else:
        given = " and ".join(str(x.type) for x in args) or "no argument"
        usages = " or ".join(f"`{word.usage}`" for word in signatures)
        hint = " For a table of zeros write `0*r`." if any(map(_is_zero, args)) else ""
        raise InputError(f"`{signatures[0].name}` cannot take {given}.", f"Use {usages}.{hint}")

    stepped = word.reads_mdp or any("h" in x.type.axes for x in args)
    common = number(*(x.type.axes for x, kind in pairs if kind.name == "Any"))

    def type_of(kind: Kind) -> Type:
        if kind.name in ("Any", "AnyStep"):
            return common if kind.name == "Any" else number(common.axes.lstrip("h"))
        found = kind.type(setting)
        return found if stepped or found.sort != "number" else number(found.axes.lstrip("h"))

    if word.result.name == "AnyStep":
        common = number("h", common.axes)
    ready = (as_kind(x, k, type_of(k)) if k.sort == "number" else x for x, k in pairs)
    return word, tuple(ready), type_of(word.result)


def _is_zero(term: Term) -> bool:
    return isinstance(term, Literal) and term.value == 0


_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


@lru_cache(maxsize=4096)
def constant(term: Term) -> Fraction | None:
    """The value of a rational term made of literals alone. One past the limits is refused."""
    term = unfolded(term.term if isinstance(term, Checked) else term)
    if isinstance(term, Literal):
        return _within_limits(term.value)
    if not isinstance(term, Arithmetic):
        return None
    x, y = constant(term.args[0]), constant(term.args[-1])
    if term.op == "**" and y is not None and abs(y) > limits.STEPS:
        raise InputError(*limits.TOO_LONG)
    if x is None or y is None or (term.op == "/" and y == 0):
        return None
    if term.op != "**":
        return _within_limits(-x if term.op == "neg" else _OPERATORS[term.op](x, y))
    if y.denominator != 1 or (x == 0 and y < 0):
        return None
    if abs(y) * (max(abs(x.numerator), x.denominator).bit_length() - 1) > limits.STEPS:
        raise InputError(*limits.LONG_NUMBER)
    return _within_limits(x ** int(y))


def _within_limits(x: Fraction) -> Fraction:
    if x and (max(abs(x), 1 / abs(x)) > limits.MAGNITUDE or x.denominator >> limits.STEPS):
        raise InputError(*limits.LONG_NUMBER)
    return x
