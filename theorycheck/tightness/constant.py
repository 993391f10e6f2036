"""The best constant for an inequality, with the instance that calls for it."""

from __future__ import annotations

from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from math import e, log, pi, sqrt
from typing import Any

from theorycheck.arithmetic import as_float, balls
from theorycheck.engine import account, workers
from theorycheck.engine.certify import Status, certify
from theorycheck.engine.result import Result, Verdict
from theorycheck.engine.search import refutation, stopped
from theorycheck.engine.tally import Tally
from theorycheck.engine.workers import Budget, Ledger, Progress
from theorycheck.errors import InputError
from theorycheck.formats import instances, tables
from theorycheck.instances.instance import Instance
from theorycheck.language.claim import Claim, Statement
from theorycheck.readers.decide import Entry
from theorycheck.tightness.hunt import hunt_ratio
from theorycheck.tightness.ratio import Ratio
from theorycheck.words import read


@dataclass(frozen=True, repr=False)
class Tightness:
    """The largest ratio found. It is exact, and is a lower bound on the supremum."""

    claim: Claim
    exact: balls.Number
    instance: Instance
    entry: Entry
    seed: int
    tally: Tally

    @property
    def ratio(self) -> float:
        return as_float(self.exact)

    @property
    def near(self) -> str | None:
        return simple_number(self.ratio)

    def to_json(self) -> dict[str, Any]:
        data = Result(self.claim, Verdict.UNREFUTED, "", self.seed, self.tally).to_json()
        found = {"ratio": self.ratio, "near": self.near, "exact": tables.number(self.exact)}
        kept = {key: x for key, x in data.items() if key not in ("verdict", "reason")}
        return kept | found | {"instance": instances.dump(self.instance, self.claim)}

    def paragraphs(self) -> list[str]:
        order = "left / right" if "<" in self.entry.comparison.op else "right / left"
        value = f"{self.ratio:.7g}"
        exact = self.near is not None and self.near == tables.number(self.exact)
        value = (
            f"{self.near}" if exact else value + f", which is near {self.near}" * bool(self.near)
        )
        if self.ratio > 1 + 1e-14:
            meaning = "As written the claim is false: its bound needs at least this factor."
        elif self.ratio > 0.999:
            meaning = "The bound is tight: no smaller constant will do."
        else:
            meaning = "The bound may be loose by that factor, or a worse instance was missed."
        return [
            account.as_read(self.claim),
            f"The largest {order} found is {value}.\n"
            f"That is a lower bound on the supremum, evaluated exactly.\n{meaning}",
            account.witness(self.claim, self.instance, self.entry),
            account.searched(self.tally, self.seed),
        ]

    def __repr__(self) -> str:
        return "\n\n".join(self.paragraphs())


def simple_number(x: float) -> str | None:
    """A number of few symbols within 0.1% of x. One with a root must be nearer still."""
    if not 1e-4 < abs(x) < 1e4:
        return "0" if x == 0 else None
    roots = {f"sqrt({n})": sqrt(n) for n in (2, 3, 5)}
    for name, unit in (
        {"": 1} | roots | {"e": e, "exp(-1)": 1 / e, "log(2)": log(2), "pi": pi}
    ).items():
        ratio = Fraction(x / unit)
        for guess in (
            ratio.limit_denominator(12),
            1 / (1 / ratio).limit_denominator(1 + (ratio > 1) * 9999),
        ):
            tolerance = (3e-4 if name else 1e-3) / max(
                1, abs(guess.numerator) * guess.denominator / 30
            )
            if (
                abs(guess - ratio) <= tolerance * abs(ratio)
                and abs(guess.numerator) * guess.denominator <= 1000
            ):
                return f"{guess} * {name}".removeprefix("1 * ") if name else str(guess)
    return None


def tightest(
    statement: Statement,
    budget: Budget,
    progress: Progress | None = None,
    start: Instance | None = None,
) -> Tightness | Result:
    """A `Result` if the claim fails where its bound is not positive, or if no ratio was found.

    `start` is an instance, of any size, that is likely to be near the extreme.
    """
    if statement.draw:
        raise InputError("`tight` does not measure random claims.", "Use `check`.")
    claim, ledger = read(statement), Ledger(progress)
    aim, found = Ratio.of(claim), list[Instance]()
    if statement.mdp and not claim.variables:
        only = Instance(statement.mdp, {})
        status = certify(aim.claim(claim), only).status
        ledger.tally = Tally(1, int(status is not Status.UNUSABLE))
        if status is Status.FAILS:
            return refutation(claim, only, budget.seed, ledger.tally)
        found = [only] * ledger.tally.usable
    else:
        try:
            with closing(ledger.run(partial(hunt_ratio, statement, start), budget)) as hunts:
                for instance, refutes in filter(None, hunts):
                    if refutes:
                        return refutation(claim, instance, budget.seed, ledger.tally)
                    found.append(instance)
        except (KeyboardInterrupt, workers.WorkersLost) as cause:
            return stopped(claim, budget, ledger, cause)
    measured = [
        Tightness(claim, exact[0], instance, exact[1], budget.seed, ledger.tally)
        for instance in found
        if (exact := aim.exactly(instance))
    ]
    if measured:
        return max(measured, key=lambda x: x.ratio)
    reason = "no instance met the assumptions with a positive bound, so there is no ratio."
    return Result(claim, Verdict.INCONCLUSIVE, reason, budget.seed, ledger.tally)
