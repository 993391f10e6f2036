"""An implication, `implies(p, q)` or `not p or q`, says nothing if its premise never holds."""

from collections.abc import Iterator

from theorycheck.core.terms import Call, Logic, Named, Not, Reduce, Term, conjunction
from theorycheck.core.types import CONDITION
from theorycheck.search.refute import overturned
from theorycheck.search.result import Result
from theorycheck.search.scheduler import Budget
from theorycheck.syntax.text import text
from theorycheck.verdicts.vacuity import inquiry


def account_for_premises(result: Result, budget: Budget) -> Result:
    """Withdraw the verdict unless each implication's premise holds on some certified instance."""
    claim = result.claim
    for premise in premises(claim.conclusion):
        held, counterexample = inquiry.find_usable(claim, premise, budget, inquiry.decisive(budget))
        if counterexample:
            return overturned(result, counterexample, result.coverage)
        if not held:
            return result.withdrawn(
                f"the premise `{text(premise)}` never held, so the implication says nothing. "
                "A comparison holds only if it does in every entry."
            )
    return result


def premises(condition: Term) -> Iterator[Term]:
    """For each implication in the condition, what must hold for its consequence to matter."""
    match condition := _opened(condition):
        case Logic(op="and", args=args):
            for part in args:
                yield from premises(part)
        case Logic(op="or"):
            yield from _of_disjunction(list(_disjuncts(condition)))
        case Reduce(op="all", clauses=clauses, body=body):
            for premise in premises(body):
                yield Reduce(CONDITION, "any", clauses, premise)


def _opened(condition: Term) -> Term:
    """The condition without lets and `implies` at its head. `iff` says something in any case."""
    while isinstance(condition, Named) or (
        isinstance(condition, Call) and condition.word.name == "implies"
    ):
        condition = condition.body
    return condition


def _disjuncts(condition: Term) -> Iterator[Term]:
    if isinstance(condition := _opened(condition), Logic) and condition.op == "or":
        for part in condition.args:
            yield from _disjuncts(part)
    else:
        yield condition


def _of_disjunction(parts: list[Term]) -> Iterator[Term]:
    consequences = [x for x in parts if not isinstance(x, Not)] or parts[-1:]
    given = tuple(x.term for x in parts if isinstance(x, Not) and x not in consequences)
    if given:
        yield conjunction(given)
    for consequence in consequences:
        for inner in premises(consequence):
            yield conjunction((*given, inner))
