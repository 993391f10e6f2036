"""What a fact or a lemma says of given values, and what must be known before it does."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

from theorycheck.core.analysis import domain_of
from theorycheck.core.kinds import Domain
from theorycheck.core.terms import Call, Compare, Logic, Term, Variable, conjuncts, unfolded
from theorycheck.core.types import Dim
from theorycheck.kernel.proofs import cases, linear
from theorycheck.kernel.proofs.algebra import (
    AT_MOST_ONE,
    BELOW_ONE,
    ONE,
    Atom,
    Obstacle,
    Poly,
    Relation,
    Sign,
)
from theorycheck.kernel.proofs.clauses import Disjunction, Reason
from theorycheck.kernel.proofs.frames import domain_conditions, pools_of
from theorycheck.kernel.proofs.letters import joined, place_on, pool_of, without
from theorycheck.kernel.proofs.operators import Model
from theorycheck.kernel.proofs.reading import no_rule
from theorycheck.kernel.proofs.translate import Translation


class Sequent(NamedTuple):
    """For all values of the variables that meet the assumptions, the conclusion is not false."""

    variables: tuple[Variable, ...]
    assumptions: tuple[Term, ...]
    conclusion: Term
    sets: tuple[Dim, ...] = ()


def of_fact(
    fact: Sequent, model: Model, values: Mapping[str, Any]
) -> tuple[list[Relation], list[Disjunction]]:
    """The side conditions and the clauses of a fact that is read in the model.

    Its set, if it has one, is given as an axis. The values may vary along axes that the fact never
    reads, and it then holds at each place along those.
    """
    pools = pools_of()
    if fact.sets:
        (dim,) = fact.sets
        pools = {dim: pool_of(values[dim.name]) and values[dim.name]}
    given: dict[Term, Any] = {x: values[x.name] for x in fact.variables}
    plain, passive = Translation(model, pools=pools), model.passive
    for x, value in given.items():
        passive += (
            value.passive if isinstance(value, Model) else without(value.axes, plain.frame(x).own)
        )
    return of_sequent(fact, Translation(model, given, pools=pools, passive=joined(passive)))


def of_sequent(fact: Sequent, translation: Translation) -> tuple[list[Relation], list[Disjunction]]:
    given = translation.given
    needs = [n for x in fact.variables if x in given for n in of_kind(x, given[x], translation)]
    for premise in fact.assumptions:
        clauses = _clauses(premise, translation, needs)
        if any(len(x) != 1 for x in clauses) or translation.limits()(premise):
            raise no_rule(premise)
        needs += [x for (x,) in clauses]
    clauses = _clauses(fact.conclusion, translation, needs)
    return [x for x in needs if not x.evident], clauses


def of_lemma(lemma: Term, translation: Translation) -> Iterator[tuple[list[Relation], Relation]]:
    """A lemma's first comparisons. Each holds if its side conditions and all earlier ones do."""
    for part in conjuncts(lemma):
        try:
            side_conditions, says = cases.throughout(part, translation)
        except Obstacle:
            return
        yield from ((side_conditions, x) for _, x in says)


def of_kind(variable: Variable, value: Poly | Model, translation: Translation) -> list[Relation]:
    """What it takes for the value to be of the variable's kind."""
    if isinstance(value, Model) and variable.kind.name == "Model":
        return []
    if isinstance(value, Model) or variable.type.element or variable.type.sort != "number":
        raise Obstacle("a value of another kind")
    axes = translation.frame(variable).own
    if without(value.axes, axes + translation.passive):
        raise Obstacle("a value of another shape")
    return domain_conditions(value, domain_of(variable), axes)


def _clauses(condition: Term, translation: Translation, needs: list[Relation]) -> list[Disjunction]:
    """`x or y`, of whole comparisons, implies that one of them holds in each entry."""
    match unfolded(condition):
        case Compare() as comparison:
            side_conditions, says = cases.compared(comparison, translation)
            needs += side_conditions
            return [(says,)]
        case Logic(op=op, args=args):
            parts = [_clauses(x, translation, needs) for x in args]
            if op == "and":
                return [clause for part in parts for clause in part]
            return [sum(choice, start=()) for choice in product(*parts)]
        case Call() as word:
            truth, more = translation(word)
            needs += more
            return [(Relation(truth - 1, "=="),)]
    raise no_rule(condition)


def by_form(atom: Atom) -> Iterator[Relation]:
    """What an atom's sign and domain say, and the equation of a reciprocal."""
    if atom.sign:
        yield Relation(atom.poly, ">" if atom.sign is Sign.POSITIVE else ">=")
    if atom.domain is Domain.COUNT:
        yield Relation(atom.poly - 1, ">=")
    if atom.domain in (*AT_MOST_ONE, *BELOW_ONE):
        yield Relation(ONE - atom.poly, ">=" if atom.domain in AT_MOST_ONE else ">")
    if atom.domain is Domain.SIGNED:
        yield from (Relation(ONE - x, ">=") for x in (atom.poly, -atom.poly))
    if atom.op == "inverse":  # written out, since a product would cancel
        terms = [(tuple(sorted((*m, atom))), c) for m, c in atom.args[0].terms]
        yield Relation(Poly(terms) - 1, "==")


def bounded(maximum: Atom) -> Relation:
    """A maximum bounds each entry."""
    if maximum.op != "max":
        raise Obstacle("a bound by something that is no maximum")
    return Relation(maximum.poly - maximum.args[1], ">=")


def why_bounded(maximum: Atom) -> Reason:
    return Reason("law", "largest action" if maximum.args[0] == "a" else "largest")


def attained(scalar: Atom) -> Relation:
    """A maximum, or one entry of an array of maxima, is attained at a place named after it."""
    base, places = scalar.args if scalar.op == "at" else (scalar, ())
    if base.op != "max" or scalar.axes:
        raise Obstacle("a place of something that is not one maximum")
    over, x = base.args
    for axis, place in (*((axis, place_on(axis, scalar)) for axis in over), *places):
        x = linear.entry(axis, place, x)
    return Relation(x - scalar.poly, "==")
