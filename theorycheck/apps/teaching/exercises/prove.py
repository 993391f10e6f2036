"""Prove a claim, in small steps.

The kernel derives each line from the assumptions and the lines before it, so no proof is circular.
It is given no theorem but those that the exercise names. And a line may take fewer premises than
the claim itself would, so the work cannot be left to the prover.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice, product
from math import ceil
from textwrap import fill, indent
from typing import Any, ClassVar, Unpack, overload

from theorycheck.apps import blocks
from theorycheck.apps.teaching.exercises.exercise import (
    BRIEF,
    Exercise,
    Mark,
    Options,
    without_unread_lets,
)
from theorycheck.apps.teaching.exercises.instances import drawn, judged_on, small_refutation
from theorycheck.apps.teaching.exercises.small_steps import (
    Derived,
    citable,
    derived,
    derived_from,
    is_elementary,
)
from theorycheck.apps.teaching.exercises.written_steps import (
    WrittenStep,
    with_chains,
    written_steps,
)
from theorycheck.core.errors import InputError, did_you_mean
from theorycheck.io.document import WIDTH, Block, Verbatim
from theorycheck.io.tables import plural
from theorycheck.kernel.counterexamples import Status
from theorycheck.kernel.proofs.facts import FACTS, Fact
from theorycheck.mdp.instance import Instance
from theorycheck.search import rendering
from theorycheck.search.refute import search
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.text import text
from theorycheck.syntax.theorem import Theorem

USUAL_LIMIT = 3  # premises of one step
_TESTS = 12  # instances on which each step is evaluated before it is derived
_CONCLUSION = "the claim"


class _BrokenChain(Exception):
    """A chain's ends were not derived from its links. The student did not write that line."""


@dataclass(frozen=True, eq=False, repr=False)
class Prove(Exercise):
    citing: Sequence[str] = ()
    limit: int | None = None
    kind = "prove"
    if_too_hard = "Mend or add a `step`. `limit=` allows longer steps, and `citing=` theorems."
    blank: ClassVar[Any] = ["", ""]

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_texts("citing", self.citing)
        known = citable(self.claim.setting)
        for name in (x for x in self.citing if x not in known):
            fix = did_you_mean(name, known) or f"They are: {', '.join(known)}."
            raise InputError(f"`{self.id}` cites `{name}`, which is no theorem of the kernel.", fix)
        if self.limit is not None and (type(self.limit) is not int or self.limit < 1):
            raise self.flaw(f"its limit is {self.limit!r}, and not a whole number of 1 or more")

    @cached_property
    def shown(self) -> Claim:
        """The claim as a student has it."""
        return without_unread_lets(self.claim)

    @cached_property
    def _facts(self) -> list[Fact]:
        cited = [citable(self.claim.setting)[name] for name in self.citing]
        return [x for x in FACTS if is_elementary(x) or x in cited]

    @cached_property
    def most_premises(self) -> int:
        """The limit on a step. The usual one is at most half of what the claim takes at once."""
        whole = derived(self.shown, (), self._facts)
        limit = self.limit or min(USUAL_LIMIT, ceil(whole.size / 2) if whole else USUAL_LIMIT)
        if whole and whole.is_within(limit):
            raise self.flaw(f"its claim follows in one small step, from {_premises(whole, [])}")
        return limit

    def task(self) -> Iterator[Block]:
        yield blocks.statement(self.shown)
        yield (
            "Prove this. Answer with a list of lines. Each is a comparison, or a definition such "
            "as `u = 2 * r`, and may end in `# a reason`. A line that starts with `... <=` "
            "continues the comparison before it."
        )
        yield (
            "Each comparison, and then the claim, must follow from at most "
            f"{plural(self.most_premises, 'premise')}. These count as one each: an earlier "
            "comparison or a whole chain of them, an assumption, one use of a Bellman equation, "
            "the choice of a greedy action, one use of a standard inequality, an average over the "
            "next state, and an induction. Algebra, and bounding an entry by the maximum, are "
            "free, and two comparisons may always be combined. Only a whole proof earns marks."
        )
        if self.citing:
            yield "You may also cite, as one premise each:"
            yield Verbatim("\n".join(_cited(citable(self.claim.setting)[x]) for x in self.citing))

    def solution(self) -> list[str]:
        if not self.theorem.steps:
            raise self.flaw("it has no steps to make a solution of")
        hidden = [x for x in self.claim.statement.let if x not in self.shown.statement.let]
        steps = (
            f"{x.statement.claim}  # {x.reason}" if x.reason else x.statement.claim
            for x in self.theorem.steps
        )
        return [*hidden, *steps]

    @cached_property
    def _tests(self) -> list[Instance]:
        """Small instances that meet the assumptions, so nothing is proved from a contradiction."""
        judged = ((x, judged_on(self.shown, x).status) for x in drawn(self.shown))
        usable = list(islice((x for x in judged if x[1] is not Status.UNUSABLE), _TESTS))
        if not usable:
            raise self.flaw("no instance was found that meets its assumptions")
        if any(status is Status.FAILS for _, status in usable):
            raise self.flaw("its claim is false")
        return [instance for instance, _ in usable]

    def _evaluated(self, steps: Sequence[WrittenStep]) -> Mark | None:
        """The mark of a proof that has a step which is false or undefined on a test instance."""
        for step, instance in product(steps, self._tests):
            certificate = judged_on(step.claim, instance)
            if certificate.status is Status.FAILS:
                return Mark.shown_by(small_refutation(step.claim, instance), 0, _is_false(step))
            if certificate.undefined:
                feedback = f"{_quoted(step)} has no value on this instance: {certificate.reason}."
                return Mark(0, "certified", feedback, rendering.witness(step.claim, instance, None))
        return None

    def _underived(self, step: WrittenStep, account: str) -> Mark:
        if (result := search(step.claim, BRIEF)).counterexample:
            if step.label == _CONCLUSION:
                raise self.flaw("its claim is false")
            return Mark.shown_by(result, 0, _is_false(step))
        feedback = (
            f"{_quoted(step)} was not derived from what comes before it, though no counterexample "
            "was found. Put in the steps that lead to it."
        )
        return Mark(0, "unproved", feedback, account)

    def _mark(self, answer: Any) -> Mark:
        limit, steps = self.most_premises, written_steps(self.shown, answer)
        if mark := self._evaluated(steps):
            return mark
        with_definitions = steps[-1].claim if steps else self.shown
        conclusion = WrittenStep(_CONCLUSION, with_definitions.revised(self.shown.conclusion))
        mark = self._derived([*steps, conclusion], limit)
        if mark.basis == "unproved" and (chained := with_chains(steps)) != steps:
            with suppress(_BrokenChain):
                return self._derived([*chained, conclusion], limit)
        return mark

    def _derived(self, steps: Sequence[WrittenStep], limit: int) -> Mark:
        lines: list[Derived] = []
        for step in steps:
            if step.links:
                line = derived_from(step.claim, {k: lines[k] for k in step.links}, self._facts)
            else:
                line = derived(step.claim, lines, self._facts, limit)
            if not line:
                if step.links:
                    raise _BrokenChain
                return self._underived(step, _account(steps, lines))
            lines.append(line)
            if not (step.links or line.is_within(limit)):
                feedback = (
                    f"{_quoted(step)} is true, but is too long a step: it takes "
                    f"{plural(line.size, 'premise')}, and the limit is {limit}. Put in a line "
                    "that leads to it."
                )
                return Mark(0, "unproved", feedback, _account(steps, lines))
        if _is_one_step(lines):
            feedback = "All of the work is in one step. Split it."
            return Mark(0, "unproved", feedback, _account(steps, lines))
        feedback = "The kernel derived each line from those before it, and then the claim."
        return Mark(1, "proved", feedback, _account(steps, lines))


def _is_one_step(lines: Sequence[Derived]) -> bool:
    """Whether the last line uses no other, or only rewrites one that uses no other."""
    line = lines[-1]
    while line.size == len(line.lines) == 1:
        line = lines[line.lines[0]]
    return not line.lines


def _quoted(step: WrittenStep) -> str:
    if step.label == _CONCLUSION:
        return "The claim"
    return f"{step.label.capitalize()}, `{text(step.claim.conclusion)}`,"


def _is_false(step: WrittenStep) -> str:
    return f"{_quoted(step)} is false, as this instance shows."


def _cited(fact: Fact) -> str:
    given = f", if {' and '.join(fact.assume)}" if fact.assume else ""
    quantifier = f"for all {fact.forall}" if fact.forall else "always"
    return f"{fact.name}: {quantifier}{given},\n  {fact.claim}"


def _premises(line: Derived, steps: Sequence[WrittenStep]) -> str:
    named = [steps[k].label for k in line.lines]
    named += [f"the assumption {x}" for x in line.assumptions]
    if line.further_parts:
        named.append(f"{plural(line.further_parts, 'further part')} of those lines")
    return "; ".join([*named, *line.facts, *line.methods]) or "algebra"


def _account(steps: Sequence[WrittenStep], lines: Sequence[Derived]) -> str:
    """Each step that was derived, with its premises."""
    rows = (
        f"{step.label}: {text(line.condition)}\n"
        + indent(fill(f"by {_premises(line, steps)}", WIDTH), "    ")
        for step, line in zip(steps, lines, strict=False)
    )
    return indent("\n".join(rows), "  ")


@overload
def prove(theorem: Theorem, /) -> Exercise: ...
@overload
def prove(
    *, citing: Sequence[str] = (), limit: int | None = None, **options: Unpack[Options]
) -> Callable[[Theorem], Exercise]: ...
def prove(theorem: Theorem | None = None, /, **options: Any) -> Any:
    """Ask for a proof of the theorem. Its steps are the solution, and are not shown.

    `citing` names the kernel's theorems that a proof may use. `limit` is the most premises that
    one step may take.
    """
    return partial(Prove, **options) if theorem is None else Prove(theorem, **options)
