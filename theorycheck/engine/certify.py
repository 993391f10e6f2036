"""The only place where an instance is judged to be a counterexample. No float takes part."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import TypeVar

from flint import ctx

from theorycheck.arithmetic.work import SECOND, metered
from theorycheck.errors import Undecided, Undefined
from theorycheck.instances.instance import Instance, Layout, outside
from theorycheck.language.claim import Claim
from theorycheck.readers.decide import Entry, decide
from theorycheck.readers.evaluate import Evaluation
from theorycheck.readers.text import text

T = TypeVar("T")

PRECISIONS = (128, 512, 2048, 16384)  # bits
WORK = 60 * SECOND  # for one instance


class Status(Enum):
    FAILS = "fails"  # a counterexample
    HOLDS = "holds"
    TIED = "tied"  # usable; two sides agree to the full precision, so it is no counterexample
    UNUSABLE = "unusable"


@dataclass(frozen=True)
class Certificate:
    status: Status
    entry: Entry | None = None
    reason: str = ""  # why the instance is unusable


def refined(compute: Callable[[], T], precisions: tuple[int, ...] = PRECISIONS) -> T:
    """The result at the first precision at which the computation does not raise `Undecided`."""
    for bits in precisions[:-1]:
        try:
            with ctx.workprec(bits):
                return compute()
        except Undecided:
            continue
    with ctx.workprec(precisions[-1]):
        return compute()


def certify(
    claim: Claim, instance: Instance, precisions: tuple[int, ...] = PRECISIONS, work: float = WORK
) -> Certificate:
    """Judge one exact instance. Raises `TooMuchWork` if that takes more than the work given."""
    batch, layout = instance.batched(), Layout(claim)
    for name, x in layout.arrays(batch).items():
        if problem := outside(x, layout.slots[name].domain):
            return Certificate(Status.UNUSABLE, reason=f"`{name.lstrip('.')}` {problem}")
    unknown = Certificate(Status.UNUSABLE, reason="two numbers are too close to be told apart")

    def judge() -> Certificate:
        nonlocal unknown
        evaluation = Evaluation(batch)
        for assumption in claim.assumptions:
            if (holds := decide(assumption, evaluation).holds) is None:
                raise Undecided
            if not holds:
                return Certificate(Status.UNUSABLE, reason=f"it breaks `{text(assumption)}`")
        decision = decide(claim.conclusion, evaluation)
        if decision.holds is None:
            unknown = Certificate(Status.TIED, decision.entry)
            raise Undecided
        return Certificate(Status.HOLDS if decision.holds else Status.FAILS, decision.entry)

    try:
        with metered(work):
            return refined(judge, precisions)
    except Undecided:
        return unknown
    except Undefined as undefined:
        return Certificate(Status.UNUSABLE, reason=f"a term is undefined on it: {undefined}")
