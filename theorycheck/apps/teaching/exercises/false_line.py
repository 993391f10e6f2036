"""Find the false line of a proof."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain
from textwrap import indent
from typing import Any, Unpack, overload

from theorycheck.apps import blocks
from theorycheck.apps.teaching.exercises.exercise import (
    GRADING,
    Exercise,
    Mark,
    Options,
    choices,
    fails_at_once,
)
from theorycheck.core.errors import InputError
from theorycheck.io.document import Block
from theorycheck.search.result import Result, Verdict
from theorycheck.syntax.theorem import Theorem
from theorycheck.verdicts.steps import Proof

_LONGER = 4  # times the usual search


@cache
def _checked(theorem: Theorem, number: int) -> Result:
    """A line that stands unproved gets a longer search, since a student may know better."""
    proof = Proof(theorem.statement, theorem.steps)
    result = proof.check(number, GRADING).result
    if result.verdict in (Verdict.REFUTED, Verdict.PROVED):
        return result
    return proof.check(number, replace(GRADING, effort=_LONGER * GRADING.effort)).result


@dataclass(frozen=True, eq=False, repr=False)
class FalseLine(Exercise):
    kind = "false-line"

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.theorem.steps) < 2:
            raise self.flaw("it needs at least two steps to choose from")

    def task(self) -> Iterator[Block]:
        yield blocks.theorem_statement(self.theorem)
        yield "Each line of this proof is meant to hold wherever the claim is made."
        yield from blocks.steps(self.theorem)
        yield "Answer with the number of one step that is false."

    def solution(self) -> int:
        numbers = range(1, len(self.theorem.steps) + 1)
        plainly_false = (k for k in numbers if fails_at_once(self.theorem.steps[k - 1].statement))
        for number in chain(plainly_false, numbers):
            if _checked(self.theorem, number).counterexample:
                return number
        raise self.flaw("none of its steps could be refuted")

    def _mark(self, answer: Any) -> Mark:
        if len(named := choices(answer, len(self.theorem.steps), "step")) != 1:
            raise InputError(f"The answer names {len(named)} steps.", "Name exactly one.")
        step, result = f"Step {named[0]}", _checked(self.theorem, named[0])
        if result.counterexample:
            return Mark.shown_by(result, 1, f"{step} is false, as this instance shows.")
        self.solution()
        if result.verdict is Verdict.PROVED:
            proof = indent(result.outcome.account(), "  ") if result.outcome else ""
            feedback = f"{step} is {result.headline}, so the fault is in another step."
            return Mark(0, "proved", feedback, proof)
        feedback = f"{step} was neither refuted nor proved, and another step has a counterexample."
        return Mark(0, "inconclusive", feedback)


@overload
def false_line(theorem: Theorem, /) -> Exercise: ...
@overload
def false_line(**options: Unpack[Options]) -> Callable[[Theorem], Exercise]: ...
def false_line(theorem: Theorem | None = None, /, **options: Any) -> Any:
    """Ask for a false step of the theorem's proof. If there are several, any will do."""
    return partial(FalseLine, **options) if theorem is None else FalseLine(theorem, **options)
