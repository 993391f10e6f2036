"""What a climb tries to raise. One claim has several aims, since no single score suits them all.

A score is about half the logarithm of left / right: 0 where a bound is attained, above 0 where it
fails, and with a slope however loose the bound is.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from theorycheck.arithmetic import Array
from theorycheck.language import build
from theorycheck.language.claim import Claim
from theorycheck.language.tree import (
    Arithmetic,
    Compare,
    Fold,
    Iterate,
    Logic,
    Not,
    Term,
    conjuncts,
    unfolded,
    walk,
)
from theorycheck.readers.evaluate import Evaluation
from theorycheck.readers.margins import Lens, margin


@dataclass(frozen=True)
class Reading:
    score: Array
    suspect: Array  # where floats say that the claim fails, or ties where it may not
    sure: Array  # and by more than rounding
    defined: Array


Aim: TypeAlias = Callable[[Evaluation], Reading]


def stretched(x: Array) -> Array:
    return np.arctanh(np.clip(x, -1 + 1e-15, 1 - 1e-15))


@dataclass(frozen=True)
class Violate:
    """Make a condition fail. With `prolong`, first keep its iterations from settling."""

    condition: Term
    lens: Lens = Lens()  # noqa: RUF009
    prolong: bool = False

    def __call__(self, evaluation: Evaluation) -> Reading:
        evaluation.activity = np.zeros(1) if self.prolong else None
        found = margin(self.condition, evaluation, self.lens)
        score = stretched(found.low)
        if evaluation.activity is not None:
            score = np.where(found.low > 0, score, found.low / 1e6 - 1 / (1 + evaluation.activity))
        return Reading(score, ~found.holds, found.low > 0, found.defined)


def aims(claim: Claim) -> list[Violate]:
    """The aims for a claim. One that stands twice gets twice the effort."""
    found = []
    for part in list(conjuncts(claim.conclusion))[:8]:
        own = [Violate(part), Violate(part, Lens(shun_ties=True))]
        comparisons = list(_comparisons(part))
        units = [(x, unit) for x in comparisons for unit in _units(x)][:6]
        own += [Violate(part, Lens(unit, shun_ties=True)) for unit in units]
        if any(isinstance(x, Iterate) and _is_discrete(x.body) for x in walk(part)):
            passes_or_fails = all(x.op == "==" for x in comparisons)
            own += [Violate(part, Lens(shun_ties=True), prolong=True)] * (
                8 if passes_or_fails else 1
            )
        found += own
    return found


def _is_discrete(term: Term) -> bool:
    return any(build.domain_of(x).name == "VERTEX" and x.free for x in walk(term))


def _comparisons(condition: Term) -> Iterator[Compare]:
    condition = unfolded(condition)
    if isinstance(condition, Compare):
        yield condition
    elif isinstance(condition, Logic | Not | Fold):
        for part in condition.children:
            yield from _comparisons(part)


def _units(comparison: Compare) -> list[Term]:
    """The terms that a side is a sum of, if it is one.

    In `x <= y + c*z`, x and y may dwarf z, and the plain score then rewards making z vanish.
    Measured in units of c*z, the score is the constant that the instance calls for.
    """
    sides = (_summands(side) for side in (comparison.right, comparison.left))
    terms = [term for summands in sides if len(summands) > 1 for term in reversed(summands)]
    return [build.spread(term, comparison.left.type) for term in terms[:4]]


def _summands(term: Term) -> list[Term]:
    term = unfolded(term)
    match term:
        case Arithmetic(op="+" | "-" | "neg", args=args) if not _is_horizon(term):
            return [x for arg in args for x in _summands(arg)][:8]
        case Arithmetic(op="*" | "/" as op, args=(x, y)):
            rights = _summands(y) if op == "*" else [y]
            return [build.arithmetic(op, a, b) for a in _summands(x) for b in rights][:8]
    return [term]


def _is_horizon(term: Arithmetic) -> bool:
    """Whether it is a constant plus or minus one plain scalar, as 1 - gamma is."""
    parts = list(map(unfolded, term.args))
    return all(not x.children for x in parts) and any(build.constant(x) for x in parts)
