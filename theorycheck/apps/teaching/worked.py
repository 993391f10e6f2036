"""A proof's lines, evaluated on one instance: exactly, or from runs if the claim is random."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from theorycheck.backends.exact import certify, interpreter
from theorycheck.core.arithmetic import as_float, balls
from theorycheck.core.arithmetic.work import SECOND, metered
from theorycheck.core.errors import TooMuchWork, Undecided, Undefined
from theorycheck.core.terms import Compare, Named, conjuncts
from theorycheck.io import instances
from theorycheck.io.grids import Column, Notation
from theorycheck.io.numerals import LESSON, digits_apart, number
from theorycheck.kernel.counterexamples import Certificate, Status, refined
from theorycheck.mdp.instance import Instance
from theorycheck.syntax.bodies import Step
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.lets import lets
from theorycheck.syntax.text import text

_WORK = 10 * SECOND  # for one comparison
_RUNS, _RUNS_WORK = 1000, 0.2 * SECOND  # the most, for a random line
_LEVEL = 0.01  # of the intervals round its estimates
_SHOWN = 8  # entries of a let's value


def short(x: balls.Number, digits: int = LESSON.digits) -> str:
    return number(x, LESSON.with_digits(digits))


@dataclass(frozen=True)
class Sides:
    """One comparison of a line, at the entry where it fails or comes nearest to failing."""

    certificate: Certificate

    @property
    def fails(self) -> bool:
        return self.certificate.status is Status.FAILS

    @property
    def slack(self) -> balls.Number | None:
        """The room that is left, which is negative where the comparison fails."""
        if not (entry := self.certificate.entry):
            return None
        if self.certificate.status is Status.TIED:
            return balls.ZERO
        gap: Any = refined(lambda: entry.right - entry.left)
        if entry.comparison.op == "==":
            return -abs(gap)
        return gap if "<" in entry.comparison.op else -gap

    def __str__(self) -> str:
        if self.certificate.status is Status.UNUSABLE:
            return f"no value: {self.certificate.reason}"
        entry, slack = self.certificate.entry, self.slack
        if not entry or slack is None:
            return "FALSE here" if self.fails else "true here"
        place = ", ".join(f"{axis} = {k}" for axis, k in entry.index.items())
        is_tie = balls.is_zero(slack)
        digits = LESSON.digits if is_tie else digits_apart(entry.left, entry.right, LESSON)
        values = f"{short(entry.left, digits)} {entry.comparison.op} {short(entry.right, digits)}"
        if self.fails:
            remark = f" is FALSE, by {short(-slack)}"
        else:
            remark = "" if entry.comparison.op == "==" else f", slack {short(slack)}"
        return f"at {place}: {values}{remark}" if place else values + remark

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {"status": self.certificate.status.value}
        if entry := self.certificate.entry:
            sides = {"left": entry.left, "right": entry.right, "slack": self.slack}
            data |= {"claim": text(entry.comparison), "at": entry.index}
            data |= {name: as_float(x) for name, x in sides.items() if x is not None}
        return data


@dataclass(frozen=True)
class Estimate:
    """A random line, on a few runs. It illustrates, and decides nothing."""

    account: str
    statistics: dict[str, Any]
    fails = False

    def __str__(self) -> str:
        return self.account

    def to_json(self) -> dict[str, Any]:
        return {"status": "estimated", **self.statistics}


@dataclass(frozen=True)
class Line:
    number: int  # of a step, from 1; 0 for the conclusion
    reason: str
    claim: Claim
    parts: tuple[Sides | Estimate, ...]

    @property
    def label(self) -> str:
        return f"step {self.number}" if self.number else "claim"

    @property
    def fails(self) -> bool:
        return any(x.fails for x in self.parts)


@dataclass(frozen=True)
class WorkedExample:
    instance: Instance
    lines: tuple[Line, ...]  # the steps, and then the conclusion

    @property
    def claim(self) -> Claim:
        return self.lines[-1].claim

    @property
    def first_false(self) -> Line | None:
        return next((x for x in self.lines if x.fails), None)

    def named_values(self) -> Iterator[str]:
        """The value of each let that is a few numbers, as in "e = 1/2"."""
        notation = Notation(LESSON, lambda dim, k: str(k))
        for let in lets(self.claim, [x.claim.conclusion for x in self.lines]):
            head = let.head
            if head.args is None and head.type.sort == "number" and _is_fixed(head, self.claim):
                with suppress(Undefined, Undecided, TooMuchWork), metered(_WORK):
                    value = np.asarray(refined(partial(self._value, head)), object)
                    if value.size <= _SHOWN:
                        yield f"{head.name} = {notation.cell(Column(head.name, (), value))}"

    def _value(self, let: Named) -> Any:
        return interpreter(self.instance).value(let)

    def to_json(self) -> dict[str, Any]:
        lines = [
            {
                "step": x.number,
                "why": x.reason,
                "claim": text(x.claim.conclusion),
                "values": [part.to_json() for part in x.parts],
            }
            for x in self.lines
        ]
        return {"instance": instances.dump(self.instance, self.claim), "lines": lines}


def _is_fixed(let: Named, claim: Claim) -> bool:
    return not let.free and not replace(claim, conclusion=let).draws


def _sides(claim: Claim, instance: Instance) -> Iterator[Sides]:
    """The assumptions are ignored, so that an example can show what happens without them."""
    for part in conjuncts(claim.conclusion):
        try:
            alone = replace(claim, assumptions=(), conclusion=part)
            yield (sides := Sides(certify(alone, instance, work=_WORK, hasty=True)))
        except TooMuchWork:
            reason = "it takes too much work to evaluate exactly"
            yield Sides(Certificate(Status.UNUSABLE, reason=reason))
            return
        if sides.fails and not isinstance(part, Compare):
            return  # it may guard the parts after it


def _estimate(claim: Claim, instance: Instance, seed: int) -> Estimate | Sides:
    from theorycheck.search.statistics import result, sequential
    from theorycheck.search.statistics.experiment import Experiment, Question, Series
    from theorycheck.search.statistics.vacuity import vacuity_threshold

    with np.errstate(all="ignore"):
        try:
            experiment = Experiment(Question(claim), instance.to_floats().batched())
        except Undefined as undefined:
            return Sides(Certificate(Status.UNUSABLE, reason=str(undefined)))
        if experiment.cost > _WORK:
            return Sides(Certificate(Status.UNUSABLE, reason="one run takes too much work"))
        runs = int(np.clip(_RUNS_WORK / experiment.cost, 1, min(_RUNS, experiment.most_runs)))
        evidence = sequential.look(Series(experiment, [seed]), instance, runs, _LEVEL)
        found = vacuity_threshold(experiment)
    account = result.estimates(claim, evidence)
    if found and found.length:
        account += (
            f"\nThe worst policy has a regret of {found.worst:,.4g} here, and breaks the bound "
            f"from {found.name} = {found.length:,} on."
        )
    return Estimate(account, result.statistics(evidence))


def work_through(
    claim: Claim, steps: Sequence[Step], instance: Instance, seed: int = 0
) -> WorkedExample:
    def line(number: int, reason: str, own: Claim) -> Line:
        parts = [_estimate(own, instance, seed)] if own.draws else _sides(own, instance)
        return Line(number, reason, own, tuple(parts))

    lines = (
        line(k, step.reason, claim.revised(claim.read(step.statement.claim)))
        for k, step in enumerate(steps, 1)
    )
    return WorkedExample(instance, (*lines, line(0, "", claim)))
