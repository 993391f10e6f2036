"""The verdict on `left <= O(right)`: that one positive constant serves for every instance."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from theorycheck.backends.exact import certify, is_counterexample
from theorycheck.core.arithmetic import as_float
from theorycheck.core.arithmetic.balls import Infinity
from theorycheck.core.arithmetic.work import SECOND
from theorycheck.core.errors import InputError
from theorycheck.core.types import SCALAR
from theorycheck.io.numerals import MEASURED, number
from theorycheck.mdp.instance import Instance
from theorycheck.search import refute
from theorycheck.search.families.extend import extended
from theorycheck.search.result import Result, Verdict
from theorycheck.search.scheduler import Budget, Progress
from theorycheck.search.tightness import Tightness, Trend, tightest, trend
from theorycheck.search.tightness.constant import constant_above
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.orders import with_constant

_BRIEF = 0.25  # of a search: for an instance that no constant fits, or for a family's base
_TREND = 0.6  # of the effort that `tight --over` has
_FAMILY_WORK = SECOND
_PLAUSIBLE = 1000  # a larger ratio is not taken for a constant
_MULTIPLES = (1, 2, 8)  # of the constant seen, that the prover is asked about
_MODERATE = (1, 10)  # constants whose counterexamples are tried as the base of a family
_LARGE_SIZE, _EXTREME = 4, 0.02  # from which the worst instance may lie at the edge of a range


@dataclass(frozen=True, repr=False, kw_only=True)
class UpToAConstant(Result):
    constant: Fraction | None = None  # that is proved, or that fits all that was seen
    ratio: float | None = None  # the largest that was found
    growth: Trend | None = None

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = super().to_json() | {"ratio": self.ratio}
        if self.constant:
            data["constant"] = float(self.constant)
        if "certificate" in data:
            data["certificate"] = data["certificate"] | {"constant": str(self.constant)}
        if self.growth is not None:
            along = self.growth.to_json()
            data |= {key: along[key] for key in ("over", "base", "exponent", "ends", "points")}
        return data

    def paragraphs(self) -> list[str]:
        heading, verdict, *rest = super().paragraphs()
        table = [] if self.growth is None else [self.growth.table()]
        return [heading, verdict, *table, *rest]


def proved(claim: Claim, seen: Fraction, prove: Callable[[Claim], Result]) -> Result:
    """The first proof with a multiple of the constant; or else the last failure."""
    for c in dict.fromkeys([seen, *(k * max(seen, Fraction(1)) for k in _MULTIPLES)]):
        result = prove(with_constant(claim, c))
        if result.verdict is Verdict.PROVED:
            reason = f"with the constant {c}, {result.reason}"
            return replace(UpToAConstant(**vars(result), constant=c), claim=claim, reason=reason)
        if result.verdict is Verdict.INCONCLUSIVE:
            break
    return replace(result, claim=claim)


def constant_seen(claim: Claim, budget: Budget) -> Fraction:
    """For `prove`, which searches only briefly."""
    brief = Budget(budget.seed, _BRIEF, ranges=budget.ranges)
    return _constant(tightest(with_constant(claim, 1), brief))


def _constant(worst: Result) -> Fraction:
    if isinstance(worst, Tightness) and 1 / _PLAUSIBLE < worst.ratio <= _PLAUSIBLE:
        return constant_above(worst.ratio)
    return Fraction(1)


def judged(
    claim: Claim, budget: Budget, progress: Progress | None, prove: Callable[[Claim], Result]
) -> Result:
    """A plain search finds an instance that no constant fits; then the ratio is maximised."""
    plain = with_constant(claim, 1)
    first = refute.search(claim, budget.scaled(_BRIEF), progress)
    if first.counterexample:
        return _refuted(claim, first.counterexample, first)
    try:
        worst = tightest(plain, budget, progress)
        if worst.counterexample and is_counterexample(claim, worst.counterexample):
            return _refuted(claim, worst.counterexample, worst)
        return _by_ratio(claim, worst, budget, progress, prove)
    except KeyboardInterrupt:
        raise refute.Interrupted(first.withdrawn("it was interrupted.")) from None


def _refuted(claim: Claim, instance: Instance, search: Result) -> Result:
    result = refute.refutation(claim, instance, search.seed, search.coverage)
    entry = certify(claim, instance).entry
    if entry and any(isinstance(x, Infinity) for x in (entry.left, entry.right)):
        why = "the bound is finite and the other side is not"
    else:
        why = "the bound is not positive and the other side is"
    return replace(result, reason=f"here {why}, so no constant will do. This is certified exactly.")


def _by_ratio(
    claim: Claim,
    worst: Result,
    budget: Budget,
    progress: Progress | None,
    prove: Callable[[Claim], Result],
) -> Result:
    ratio, constant = worst.ratio if isinstance(worst, Tightness) else None, _constant(worst)

    def answer(verdict: Verdict, reason: str, **more: Any) -> Result:
        return UpToAConstant(
            claim, verdict, reason, budget.seed, worst.coverage, ratio=ratio, **more
        )

    attempt = proved(claim, constant, prove) if (ratio or 0) <= _PLAUSIBLE else None
    if isinstance(attempt, UpToAConstant):
        searched = worst if worst.coverage.usable else attempt  # a ratio needs a positive bound
        return replace(attempt, coverage=searched.coverage, ratio=ratio)
    if not isinstance(worst, Tightness):
        why = "the bound is negative on some instances, where a larger constant does not help."
        return answer(Verdict.INCONCLUSIVE, why if worst.counterexample else worst.reason)
    for base in _bases(claim, worst, budget):
        if family := extended(claim, base, _FAMILY_WORK * budget.effort):
            reason = "on this family the ratio has no bound, so no constant will do."
            return answer(Verdict.REFUTED, reason, family=family)
    seen = number(worst.ratio, MEASURED)
    for parameter in _at_an_edge(worst):
        with suppress(InputError):  # the MDP is fixed, and the parameter with it
            along = trend(worst.claim, parameter, budget.scaled(_TREND), progress)
            if isinstance(along, Trend) and (fit := along.rising):
                reason = (
                    f"the ratio grows as ({fit.end.base})**{fit.exponent:.2f} as {fit.end.limit}. "
                    "If that goes on no constant will do, but no family certifies it."
                )
                return answer(Verdict.INCONCLUSIVE, reason, growth=along)
    if worst.ratio > _PLAUSIBLE:
        reason = f"the ratio reaches {seen}, but no family certifies that it has no bound."
        return answer(Verdict.INCONCLUSIVE, reason)
    return _tested(claim, constant, answer, budget, progress, seen)


def _tested(
    claim: Claim,
    constant: Fraction,
    answer: Callable[..., Result],
    budget: Budget,
    progress: Progress | None,
    seen: str,
) -> Result:
    """A plain search reaches beyond the ranges. The ratio may not be far larger there."""
    generous = _MULTIPLES[1] * constant
    test = refute.search(with_constant(claim, generous), budget, progress, small=False)
    if test.counterexample and is_counterexample(claim, test.counterexample):
        return _refuted(claim, test.counterexample, test)
    if test.counterexample:
        reason = f"the ratio is {seen} within the ranges, but above {generous} on another instance."
        return answer(Verdict.INCONCLUSIVE, reason)
    if not test.verdict.meets("holds"):
        return answer(Verdict.INCONCLUSIVE, test.reason)
    reason = f"the ratio levels off, and the largest found is {seen}. This is not a proof."
    return answer(Verdict.UNREFUTED, reason, constant=constant)


def _bases(order: Claim, worst: Tightness, budget: Budget) -> Iterator[Instance]:
    """Instances to extend. Those with a moderate ratio or discount have the shortest numbers."""
    claim = worst.claim
    brief = Budget(budget.seed, _BRIEF, ranges=budget.ranges)
    for c in _MODERATE if worst.ratio > _PLAUSIBLE else ():
        yield from filter(None, [refute.search(with_constant(order, c), brief).counterexample])
    if worst.ratio > _PLAUSIBLE and claim.setting == "discounted" and not claim.statement.mdp:
        for condition in ("gamma == 1/2", "gamma == 9/10"):
            pinned = claim.revised(None, (claim.term(condition), *claim.stated_assumptions))
            found = tightest(pinned, brief)
            yield from filter(None, [found.instance])
    yield worst.instance


def _at_an_edge(worst: Tightness) -> Iterator[str]:
    """The parameters whose range may be what limits the ratio. The instance has been shrunk."""
    claim, instance = worst.claim, worst.instance
    sizes = sorted(instance.sizes.items(), key=lambda x: -x[1])
    yield from (dim.size_name for dim, n in sizes if n >= _LARGE_SIZE)
    gamma = as_float(instance.mdp.gamma[()])
    if claim.setting == "discounted" and 0 < min(gamma, 1 - gamma) <= _EXTREME:
        yield "gamma"
    for x in (x for x in claim.variables if x.type == SCALAR):
        value = abs(as_float(instance.values[x.name]))
        is_large = value >= (_LARGE_SIZE if x.kind.domain.whole else 1 / _EXTREME)
        if is_large or any(0 < y <= _EXTREME for y in (value, 1 - value)):
            yield x.name
