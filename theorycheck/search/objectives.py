"""What an evolution tries to raise. A claim has several objectives, since no one score suits all.

A score is about half the logarithm of left / right: 0 where a bound is attained, above 0 where it
fails, and with a slope however loose the bound is.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from theorycheck.backends.floats import Evaluation
from theorycheck.backends.margins import Scoring, margin
from theorycheck.backends.samples import outcomes_of
from theorycheck.backends.values import Value, where
from theorycheck.core import build
from theorycheck.core.analysis import domain_of
from theorycheck.core.arithmetic import Array
from theorycheck.core.kinds import Domain
from theorycheck.core.spreading import spread
from theorycheck.core.terms import (
    Arithmetic,
    Call,
    Chance,
    Compare,
    Iterate,
    Logic,
    Not,
    Reduce,
    Term,
    conjuncts,
    expanded,
    literal,
    unfolded,
    walk,
    written,
)
from theorycheck.core.types import is_standard
from theorycheck.syntax.claim import Claim


@dataclass(frozen=True)
class Reading:
    score: Array
    suspect: Array  # where floats say that the claim fails, or ties where it may not
    sure: Array  # and by more than rounding
    defined: Array
    compared: Array  # False where nothing is compared, because a loop is empty


TIED = -17  # a score below this means that the sides are equal, or one of them is 0
_WATCHED_STEPS = 4  # of an iteration that has no one count
_MOST_PARTS, _MOST_SUMMANDS, _MOST_LOOPS = 8, 8, 2  # of a conclusion, that are looked at
_MOST_UNITS, _UNITS_PER_COMPARISON = 6, 4
_MOST_IDLE = 50  # steps that are counted, so that a score stays above that of a broken assumption
_ROOM_DIGITS = 12  # of the failure before an iteration's last change, that break a tie
# How often an objective stands: a quantile, and a count of steps where the claim has no other
# slope, or has one.
_QUANTILE_WEIGHT, _COUNT_WEIGHT_ALONE, _COUNT_WEIGHT = 9, 12, 2

Objective: TypeAlias = Callable[[Evaluation], Reading]


def stretched(x: Array) -> Array:
    return np.arctanh(np.clip(x, -1 + 1e-15, 1 - 1e-15))


@dataclass(frozen=True)
class Violation:
    """Make a condition fail."""

    condition: Term
    scoring: Scoring

    def __call__(self, evaluation: Evaluation) -> Reading:
        found = margin(self.condition, evaluation, self.scoring)
        return Reading(
            stretched(found.low), ~found.holds, found.low > 0, found.defined, found.compared
        )


@dataclass(frozen=True)
class IterationCount:
    """Keep a discrete iteration, such as policy iteration, from settling.

    Once it has settled, a claim about it holds with no slope at all. So count the idle steps. Among
    equals, prefer the instance on which the claim failed by most just before the last change.
    """

    violation: Violation
    loop: Iterate

    def __call__(self, evaluation: Evaluation) -> Reading:
        loop, batch = self.loop, evaluation.batch
        known: dict[Term, Value] = {
            x: evaluation.value(x) for x in walk(self.violation.condition) if _is_constant(x)
        }
        quiet, steps = Evaluation(batch, known, noisy=False), evaluation.counts(loop.count)
        before = now = evaluation.value(loop.start)
        idle = steps
        for k in range(steps.max()):
            bound: dict[Term, Value] = {loop.state: now}
            if loop.step:
                bound[loop.step] = Value(quiet.constant(k))
            new = quiet.within(bound).value(loop.body)
            moved = (new.data != now.data).any(tuple(range(1, new.data.ndim))) & (k < steps)
            if not moved.any():
                break
            before, now, idle = where(moved, now, before), where(moved, new, now), idle - moved
        reading, earlier = (
            self.violation(Evaluation(batch, known | {loop: x})) for x in (now, before)
        )
        room = np.log10(np.maximum(earlier.score, 10.0**-_ROOM_DIGITS)) / _ROOM_DIGITS
        nearness = np.where(reading.score > TIED, np.tanh(reading.score), room.clip(-1, 0) - 1)
        score = np.nan_to_num(nearness, nan=-2) / 3 - np.minimum(idle, _MOST_IDLE)
        return replace(reading, score=np.where(reading.sure, reading.score, score))


@dataclass(frozen=True)
class Quantile:
    """Make `prob(event) >= least` fail, where the outcomes are enumerated.

    A probability has no slope until some outcome breaks the event. So the score is the margin that
    the outcomes stay under with just that probability, which is above 0 where the claim fails.
    """

    violation: Violation
    chance: Chance
    event: Term
    least: Term

    def __call__(self, evaluation: Evaluation) -> Reading:
        reading, outcomes = self.violation(evaluation), outcomes_of(self.chance, evaluation)
        found = outcomes.evaluate(lambda inner: margin(self.event, inner))
        margins = np.where(outcomes.weights > 0, found.low, np.inf)
        order = margins.argsort(1)
        mass = np.take_along_axis(outcomes.weights, order, 1).cumsum(1)
        least = np.minimum(evaluation.value(self.least).data[:, None], mass[:, -1:])
        score = np.where(mass >= least, np.take_along_axis(margins, order, 1), np.inf).min(1)
        return replace(reading, score=np.where(reading.sure, 1, stretched(score.clip(max=0))))


def _quantiles(violation: Violation) -> Iterator[Quantile]:
    if not isinstance(claim := violation.condition, Compare) or claim.left.type.axes:
        return
    for side, other, above in ((claim.left, claim.right, ">"), (claim.right, claim.left, "<")):
        chance = unfolded(side)
        if isinstance(chance, Chance) and chance.op == "prob" and claim.op != "==":
            if above in claim.op:
                yield Quantile(violation, chance, chance.body, other)
            else:
                rest = build.arithmetic("-", literal(1), other)
                yield Quantile(violation, chance, build.negation(chance.body), rest)


def _is_constant(term: Term) -> bool:
    return (
        isinstance(term, Call)
        and bool(term.word.fast)
        and not term.children
        and term.type.sort == "number"
    )


def objectives(claim: Claim) -> list[Objective]:
    """The objectives for a claim. One that stands twice gets twice the effort."""
    found: list[Objective] = []
    for part in list(conjuncts(claim.conclusion))[:_MOST_PARTS]:
        comparisons = list(_comparisons(part))
        units = [(x, unit) for x in comparisons for unit in _units(x)][:_MOST_UNITS]
        plain, untied = Violation(part, Scoring()), Violation(part, Scoring(shun_ties=True))
        own: list[Objective] = [plain, untied, untied]
        own += [Violation(part, Scoring(unit, shun_ties=True)) for unit in units]
        own += [*_quantiles(plain)] * _QUANTILE_WEIGHT
        loops = [_closed(x) for x in walk(part) if isinstance(x, Iterate) and _is_discrete(x)]
        passes_or_fails = all(x.op == "==" for x in comparisons)
        repeats = _COUNT_WEIGHT_ALONE if passes_or_fails else _COUNT_WEIGHT
        found += own + [IterationCount(untied, x) for x in loops[:_MOST_LOOPS]] * repeats
    return found


@lru_cache(maxsize=256)
def is_ratio(objective: Objective) -> bool:
    """Whether its score is half the logarithm of the ratio of an inequality's sides."""
    if not isinstance(objective, Violation) or objective.scoring.unit:
        return False
    operators = {x.op for x in _comparisons(objective.condition)}
    return bool(operators) and "==" not in operators


def _is_discrete(loop: Iterate) -> bool:
    return not loop.path_free and domain_of(loop.body) is Domain.VERTEX


def _closed(loop: Iterate) -> Iterate:
    """The loop, with a fixed count if its own varies with a loop around it."""
    count = literal(_WATCHED_STEPS) if loop.free else loop.count
    return Iterate(loop.type, loop.state, loop.step, loop.body, loop.start, count)


def _comparisons(condition: Term) -> Iterator[Compare]:
    condition = unfolded(condition)
    if isinstance(condition, Compare):
        yield condition
    elif isinstance(condition, Reduce):
        yield from _comparisons(condition.body)
    elif isinstance(condition, Logic | Not):
        for part in condition.children:
            yield from _comparisons(part)


def _units(comparison: Compare) -> list[Term]:
    """The terms that a side is a sum of, if it is one.

    In `x <= y + c*z`, x and y may dwarf z, and the plain score then rewards making z vanish.
    Measured in units of c*z, the score is the constant that the instance calls for.
    """
    sides = [x for x in (comparison.right, comparison.left) if not _is_a_gap(x)]
    terms = [x for summands in map(_summands, sides) if summands[1:] for x in reversed(summands)]
    return [spread(term, comparison.left.type.axes) for term in terms[:_UNITS_PER_COMPARISON]]


def _is_a_gap(term: Term) -> bool:
    """Whether it is one word's value less another's, as `Vstar - V(pi)` is."""
    term = written(term)
    words = all(getattr(written(x), "word", None) for x in term.children)
    return isinstance(term, Arithmetic) and term.op == "-" and words


def _summands(term: Term, is_factor: bool = False) -> list[Term]:
    """A factor that is a difference of plain scalars, such as 1 - gamma, stays whole."""
    term = unfolded(term) if is_standard(term.type.axes) else expanded(term)
    if is_factor and getattr(term, "op", "") == "-" and not any(x.type.axes for x in walk(term)):
        return [term]
    match term:
        case Arithmetic(op="+" | "-" | "neg", args=args):
            return [x for arg in args for x in _summands(arg)][:_MOST_SUMMANDS]
        case Arithmetic(op="*" | "/" as op, args=(x, y)):
            rights = _summands(y, True) if op == "*" else [y]
            terms = [build.arithmetic(op, a, b) for a in _summands(x, True) for b in rights]
            return terms[:_MOST_SUMMANDS]
    return [term]
