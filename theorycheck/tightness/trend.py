"""The worst case along one parameter, and the power of it that the ratio follows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from theorycheck.engine.result import Result, Verdict
from theorycheck.engine.shapes import Ranges
from theorycheck.engine.tally import Tally
from theorycheck.engine.workers import Budget, Progress
from theorycheck.errors import InputError, did_you_mean
from theorycheck.formats import instances, tables
from theorycheck.language.claim import Claim, Statement
from theorycheck.language.kinds import SCALAR, Domain
from theorycheck.language.source import Source
from theorycheck.tightness.constant import Tightness, tightest
from theorycheck.words import read

_FITTED = 4  # the points nearest the limit, to which the exponent is fitted
_EFFORT = 0.4  # at each point


@dataclass(frozen=True, repr=False)
class Trend:
    parameter: str
    points: list[tuple[Fraction, Tightness]]  # in order towards the parameter's limit
    worst: Tightness

    @property
    def base(self) -> str:
        """What the exponent is a power of."""
        return "1/(1 - gamma)" if self.parameter == "gamma" else self.parameter

    def abscissa(self, value: Fraction) -> float:
        return float(1 / (1 - value) if self.parameter == "gamma" else value)

    @property
    def exponent(self) -> float | None:
        pairs = [(self.abscissa(x), found.ratio) for x, found in self.points if found.ratio > 0]
        if len(pairs) < 2:
            return None
        x, y = np.log(pairs[-_FITTED:]).T
        return round(float(np.polyfit(x, y, deg=1)[0]), 3) + 0.0

    def to_json(self) -> dict[str, Any]:
        points = [
            {"value": float(x), "ratio": y.ratio, "instance": instances.dump(y.instance, y.claim)}
            for x, y in self.points
        ]
        over = {"over": self.parameter, "base": self.base, "exponent": self.exponent}
        return self.worst.to_json() | over | {"points": points}

    def _reading(self) -> str:
        if (k := self.exponent) is None:
            return "Too few points have a positive ratio to fit an exponent."
        fit = f"At the last points the ratio goes as ({self.base})**{k:.2f}."
        (first, _), (last, _) = self.points[0], self.points[-1]
        if abs(k) < 0.15:
            return f"{fit}\nSo the bound depends on {self.parameter} in the right way."
        if (k > 0) == (last > first):
            return f"{fit}\nIf that goes on, no constant can repair the bound."
        power = round(abs(k) * 2) / 2 if abs(k * 2 - round(k * 2)) < 0.3 else round(abs(k), 1)
        base = self.base if k < 0 else f"1/{self.base}"
        factor = base if power == 1 else f"({base})**{power:g}"
        return f"{fit}\nSo the bound seems loose by a factor {factor}."

    def __repr__(self) -> str:
        rows = ([f"{float(x):g}", f"{found.ratio:.6g}"] for x, found in self.points)
        heading, *rest = self.worst.paragraphs()
        grid = tables.table([self.parameter, "largest ratio found"], rows)
        return "\n\n".join([heading, grid, self._reading(), *rest])


def _sizes(top: int) -> list[Fraction]:
    return [Fraction(n) for n in sorted({round(x) for x in np.geomspace(1, top, 7)})]


def _values(claim: Claim, parameter: str, ranges: Ranges) -> list[Fraction]:
    tenths = [Fraction(1, 10**k) for k in range(1, 5)]
    known = {"S": _sizes(ranges.states), "A": _sizes(ranges.actions)}
    if claim.setting == "discounted":
        known["gamma"] = [Fraction(1, 2), Fraction(3, 4), *(1 - x for x in tenths)]
    if claim.setting == "episodic":
        known["H"] = _sizes(ranges.horizon)
    if claim.statement.mdp:
        known = {}
    for x in claim.variables:
        if x.type == SCALAR:
            small = [Fraction(1, 2), *tenths]
            large = [] if x.kind.domain is Domain.INSIDE else [Fraction(n) for n in (100, 10, 1)]
            known[x.name] = _sizes(ranges.count) if x.kind.domain.whole else large + small
    if parameter not in known:
        fix = did_you_mean(parameter, known) or f"Here it can be: {', '.join(known) or 'nothing'}."
        raise InputError(f"`{parameter}` is no size, discount or scalar variable to vary.", fix)
    return known[parameter]


def trend(
    statement: Statement, parameter: str, budget: Budget, progress: Progress | None = None
) -> Trend | Result:
    """A `Result` if the claim fails where its bound is not positive, or if no ratio was found."""
    claim, parameter = read(statement), Source.of(parameter).text
    values = _values(claim, parameter, budget.ranges)
    each = budget.scaled(1 / len(values) if budget.seconds else _EFFORT)
    points: list[tuple[Fraction, Tightness]] = []
    for k, value in enumerate(values):

        def report(share: float, tally: Tally, k: int = k) -> None:
            if progress:
                progress((k + share) / len(values), tally)

        pinned = replace(statement, assume=(f"{parameter} == {value}", *statement.assume))
        found = tightest(pinned, each, report, points[-1][1].instance if points else None)
        if isinstance(found, Tightness):
            points.append((value, found))
        elif found.verdict is Verdict.REFUTED:
            return replace(found, claim=claim)
    if not points:
        reason = f"no value of {parameter} that was tried gave a ratio."
        return Result(claim, Verdict.INCONCLUSIVE, reason, budget.seed)
    worst = max((found for _, found in points), key=lambda x: round(x.ratio, 12))
    tally = reduce(add, (found.tally for _, found in points))
    return Trend(parameter, points, replace(worst, claim=claim, tally=tally))
