"""What the instances on which a conclusion is undefined do to its verdict."""

from dataclasses import replace
from functools import partial

from theorycheck.core.terms import Chance, Drawn, Logic, Term, conjunction, walk
from theorycheck.mdp.instance import Instance
from theorycheck.search.refute import overturned
from theorycheck.search.result import NegativeOperand, Result, Verdict
from theorycheck.search.scheduler import Budget
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.text import text
from theorycheck.verdicts.definedness import (
    Failure,
    Requirement,
    requirements,
    requirements_in_words,
)
from theorycheck.verdicts.vacuity import inquiry

# The sizes that a claim must say something about: the first that its assumptions allow.
_TYPICAL_SIZES = ("S >= 2 and A >= 2", "A >= 2", "S >= 2")
_MOST_EFFORT = 4  # of the search for a negative number under a root or a logarithm


def account_for_undefined(result: Result, budget: Budget, small: bool = True) -> Result:
    """Name the instances that were left out, or withdraw a verdict that rests on leaving them."""
    claim = result.claim
    needed = requirements(claim, partial(inquiry.is_evident, claim=claim))
    unproved = [
        x for x in needed if not _is_random(x) and not inquiry.is_proved(claim, x.condition)
    ]
    roots = [x for x in unproved if x.failure is Failure.NEGATIVE]
    for root in roots:
        work = max(inquiry.BRIEF, inquiry.THOROUGH * min(budget.effort, _MOST_EFFORT) / len(roots))
        if instance := inquiry.find_undefined(claim, root.condition, budget, work, small):
            return _negative(result, root, instance)
    if not result.verdict.meets("holds") or inquiry.only_instance(claim):
        return result
    others = [x for x in unproved if x not in roots]
    broken = [
        x for x in others if inquiry.find_undefined(claim, x.condition, budget, inquiry.BRIEF)
    ]
    named = [x for x in unproved if x in broken or _may_matter(x, result.verdict)]
    conditions = [x.remedy or x.condition for x in named]
    result = replace(result, wherever=_without_implied(conditions))
    if result.verdict is Verdict.PROVED or result.coverage.usable < result.coverage.instances:
        result = replace(result, wherever_in_words=requirements_in_words(claim))
    if not broken or claim.statement.mdp or claim.draws:
        return result
    return _at_typical_sizes(result, budget)


def _is_random(requirement: Requirement) -> bool:
    condition = requirement.condition
    return bool(condition.free) or any(isinstance(x, Drawn | Chance) for x in walk(condition))


def _without_implied(conditions: list[Term]) -> tuple[Term, ...]:
    """Each condition once, and no `x or y` beside an `x`."""

    def is_implied(condition: Term) -> bool:
        is_disjunction = isinstance(condition, Logic) and condition.op == "or"
        return is_disjunction and any(x in conditions for x in condition.children)

    return tuple(x for x in dict.fromkeys(conditions) if not is_implied(x))


def _may_matter(requirement: Requirement, verdict: Verdict) -> bool:
    """Whether to name a requirement that was neither proved nor seen to fail.

    A proof says nothing of where it fails. A search can miss the one point at which `x - 3` is 0.
    """
    if requirement.failure is Failure.MAYBE_UNDEFINED:
        return False
    about_scalars = not any(
        x.type.axes for x in walk(requirement.condition) if x.type.sort == "number"
    )
    return verdict is Verdict.PROVED or (about_scalars and requirement.failure is Failure.UNDEFINED)


def _negative(result: Result, root: Requirement, instance: Instance) -> Result:
    remedy = root.remedy or root.condition
    entry = inquiry.certificate(replace(result.claim, conclusion=root.condition), instance).entry
    reason = (
        "on this instance the claim takes the root or the log of a negative number. "
        f'If you mean to leave such instances out, add --assume "{text(remedy)}".'
    )
    return replace(result.withdrawn(reason), negative=NegativeOperand(instance, entry, remedy))


def _at_typical_sizes(result: Result, budget: Budget) -> Result:
    claim, needs = result.claim, conjunction(result.wherever)
    for sizes in _TYPICAL_SIZES:
        condition = claim.read(sizes)
        usable, counterexample = inquiry.find_usable(claim, condition, budget, inquiry.BRIEF)
        if not usable:
            if not _is_ever_undefined(claim, condition, needs, budget):
                continue
            usable, counterexample = inquiry.find_usable(
                claim, condition, budget, inquiry.decisive(budget)
            )
        if counterexample:
            return overturned(result, counterexample, result.coverage)
        if usable:
            return result
        return result.withdrawn(
            f"the claim was undefined on every instance with {sizes}: it needs `{text(needs)}`."
        )
    return result


def _is_ever_undefined(claim: Claim, sizes: Term, needs: Term, budget: Budget) -> bool:
    narrowed = replace(claim, assumptions=(*claim.assumptions, sizes))
    return inquiry.find_undefined(narrowed, needs, budget, inquiry.BRIEF) is not None
