"""The worst case along one parameter, and the power of it that the ratio follows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from typing import Any

from theorycheck.core import build
from theorycheck.core.terms import literal
from theorycheck.io import instances, tables
from theorycheck.io.numerals import decimal
from theorycheck.library import read
from theorycheck.mdp.instance import Instance
from theorycheck.search.coverage import Coverage
from theorycheck.search.refute import Interrupted, search
from theorycheck.search.result import Result, Verdict
from theorycheck.search.scheduler import Budget, Progress
from theorycheck.search.tightness.constant import Tightness, measured, tightest
from theorycheck.search.tightness.ends import End, Fit, ends_of
from theorycheck.syntax.claim import Claim, Statement
from theorycheck.syntax.orders import with_constant
from theorycheck.syntax.source import Source
from theorycheck.syntax.text import text

_EFFORT = 0.4  # at each point


@dataclass(frozen=True, repr=False, kw_only=True)
class Trend(Result):
    """The worst case at several values of a parameter. Its verdict is that of the worst of all."""

    parameter: str
    ends: list[End]
    points: list[tuple[Fraction, Tightness]]  # in the order of their values
    worst: Tightness
    interrupted: bool = False

    @property
    def instance(self) -> Instance:
        return self.worst.instance

    @property
    def base(self) -> str:
        """What `exponent` is a power of."""
        return self.ends[0].base

    @property
    def exponent(self) -> float | None:
        """Towards the first end."""
        fit = self._fit(self.ends[0])
        return fit.exponent if fit else None

    @property
    def rising(self) -> Fit | None:
        """The fit towards an end at which the ratio is still rising."""
        return next((x for x in map(self._fit, self.ends) if x and x.growth > 0), None)

    def abscissa(self, value: Fraction) -> float:
        return float(1 / (1 - value) if self.parameter == "gamma" else value)

    def _fit(self, end: End) -> Fit | None:
        return end.fit({x: found.ratio for x, found in self.points})

    def to_json(self) -> dict[str, Any]:
        points = [
            {"value": float(x), "ratio": y.ratio, "instance": instances.dump(y.instance, y.claim)}
            for x, y in self.points
        ]
        ends = [
            {"limit": fit.end.limit, "base": fit.end.base, "exponent": fit.exponent}
            for fit in filter(None, map(self._fit, self.ends))
        ]
        over = {"over": self.parameter, "base": self.base, "exponent": self.exponent, "ends": ends}
        stopped = {"interrupted": True} if self.interrupted else {}
        return self.worst.to_json() | over | {"points": points} | stopped

    def _reading(self) -> Iterator[str]:
        if self.interrupted:
            yield "The search was interrupted, so these are only some of the points."
            return
        fits = [self._fit(end) for end in self.ends]
        for end, fit in zip(self.ends, fits, strict=True):
            yield fit.reading() if fit else f"As {end.limit} too few points have a positive ratio."
        level = [fit.end.limit for fit in fits if fit and fit.growth == 0]
        bounded = all(fit and fit.growth <= 0 for fit in fits)
        if self.worst.refutes:
            yield "The claim is false as written: see the instance below."
            if bounded and any(found.refutes for _, found in self.points):
                yield "The ratio seems bounded, so a larger constant may repair it."
        elif level and bounded:
            where = "" if len(level) == len(self.ends) else f", as {' and as '.join(level)}"
            yield f"So the bound depends on {self.parameter} in the right way{where}."

    def table(self) -> str:
        rows = ([decimal(float(x), 6), decimal(found.ratio, 6)] for x, found in self.points)
        return tables.table([self.parameter, "largest ratio found"], rows)

    def paragraphs(self) -> list[str]:
        heading, *rest = self.worst.paragraphs()
        return [heading, self.table(), "\n".join(self._reading()), *rest]


def trend(
    claim: Claim | Statement,
    parameter: str,
    budget: Budget,
    progress: Progress | None = None,
    *,
    is_checked: bool = False,
    first_end_only: bool = False,
) -> Result:
    """A `Trend`, unless the claim fails where its bound is not positive or no ratio was found.

    It also searches for a counterexample between the points, unless the claim `is_checked` already.
    With `first_end_only`, gamma goes towards 1 and not also towards 0.
    """
    claim = read(claim) if isinstance(claim, Statement) else claim
    claim = with_constant(claim, 1)
    varied, ends = ends_of(claim, Source.of(parameter).text, budget.ranges)
    parameter, ends = text(varied), ends[:1] if first_end_only else ends
    values = list(dict.fromkeys(value for end in ends for value in end.abscissas))
    each = budget.scaled(1 / (len(values) + 1) if budget.seconds else _EFFORT)
    points: dict[Fraction, Tightness] = {}
    try:
        for k, value in enumerate(values):

            def report(share: float, coverage: Coverage, k: int = k) -> None:
                if progress:
                    progress((k + share) / len(values), coverage)

            pin = build.compare("==", varied, literal(value))
            pinned = claim.revised(assumptions=(pin, *claim.stated_assumptions))
            found = tightest(pinned, each, report, _nearest(points, value))
            if isinstance(found, Tightness):
                points[value] = found
            elif found.verdict is Verdict.REFUTED:
                return replace(found, claim=claim)
        if not points:
            reason = f"no value of {parameter} that was tried gave a ratio."
            return Result(claim, Verdict.INCONCLUSIVE, reason, budget.seed)
        along = _of_points(claim, parameter, ends, points)
        checking = each if budget.seconds else replace(budget, effort=max(budget.effort, 1))
        return along if is_checked or along.worst.refutes else _checked(along, checking)
    except KeyboardInterrupt as cause:
        if points:
            so_far = replace(_of_points(claim, parameter, ends, points), interrupted=True)
            raise Interrupted(so_far) from None
        if isinstance(cause, Interrupted):
            cause.result = replace(cause.result, claim=claim)
        raise


def _nearest(points: dict[Fraction, Tightness], value: Fraction) -> Instance | None:
    return points[min(points, key=lambda x: abs(x - value))].instance if points else None


def _of_points(
    claim: Claim, parameter: str, ends: list[End], points: dict[Fraction, Tightness]
) -> Trend:
    worst = max(points.values(), key=lambda x: (x.refutes, round(x.ratio, 12)))
    coverage = sum((found.coverage for found in points.values()), Coverage())
    worst = replace(worst, claim=claim, coverage=coverage)
    ordered = sorted(points.items())
    return Trend(**_shared(worst), parameter=parameter, ends=ends, points=ordered, worst=worst)


def _shared(worst: Tightness) -> dict[str, Any]:
    return {x.name: getattr(worst, x.name) for x in fields(Result)}


def _checked(along: Trend, budget: Budget) -> Result:
    """The claim may fail between the points, or beyond them."""
    result = search(along.worst.claim, budget)
    if not result.counterexample:
        return along
    found = measured(result.claim, result.counterexample, budget.seed, along.worst.coverage)
    return replace(along, **_shared(found), worst=found) if isinstance(found, Tightness) else result
