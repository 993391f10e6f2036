"""Build an instance that attains a bound."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import islice, pairwise, product
from math import floor
from typing import Any, Unpack

import numpy as np
from flint import fmpq

from theorycheck.apps import blocks
from theorycheck.apps.teaching.example import example
from theorycheck.apps.teaching.exercises.exercise import (
    GRADING,
    Exercise,
    Mark,
    Options,
    without_unread_lets,
)
from theorycheck.apps.teaching.worked import short
from theorycheck.backends.exact import certify
from theorycheck.backends.layout import Layout
from theorycheck.core import arithmetic as ar
from theorycheck.core.arithmetic import as_float, balls
from theorycheck.core.arithmetic.work import SECOND, metered
from theorycheck.core.errors import InputError, TooMuchWork, Undecided
from theorycheck.core.types import ACTIONS, STATES
from theorycheck.io import instances, numbers
from theorycheck.io.document import Block, Verbatim
from theorycheck.kernel.conditions import Entry
from theorycheck.kernel.counterexamples import Status
from theorycheck.mdp.instance import Instance
from theorycheck.search import rendering
from theorycheck.search.tightness import Tightness, tightest
from theorycheck.search.tightness.ratio import Ratio
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.theorem import Theorem

_WORK = 5 * SECOND
_RELABELLINGS = 256
_TOLERANCE = fmpq(1, 10**12)  # for an irrational ratio that intervals cannot tell from the goal
_DENOMINATOR, _FLOAT_DIGITS = 10**4, 14  # of a fraction that a float may stand for


def _relabelled(claim: Claim, instance: Instance) -> Iterator[Instance]:
    """The instance with each state's actions rotated, so that any of them may win a tie."""
    layout, m = Layout(claim), instance.mdp
    arrays, rows = layout.arrays(instance.batched()), np.arange(m.S)[:, None]
    for shifts in islice(product(range(m.A), repeat=m.S), 1, _RELABELLINGS):
        order = (np.arange(m.A) + np.array(shifts)[:, None]) % m.A
        moved = dict(arrays)
        for name, slot in layout.slots.items():
            if (STATES, ACTIONS) in (pairs := list(pairwise(slot.axes))):
                before: list[Any] = [slice(None)] * (1 + pairs.index((STATES, ACTIONS)))
                moved[name] = arrays[name][*before, rows, order]
        yield layout.instance(moved, exact=True).single()


def _unrounded(claim: Claim, instance: Instance) -> Instance:
    """0.3333333333333333 as 1/3, and rows that miss 1 by no more than 1% scaled to it."""

    def simple(x: fmpq) -> Fraction:
        given = Fraction(int(x.p), int(x.q))
        near = given.limit_denominator(_DENOMINATOR)
        is_float = Fraction(repr(as_float(x))) == given
        return near if is_float and abs(near - given) <= abs(given) / 10**_FLOAT_DIGITS else given

    layout = Layout(claim)
    arrays = layout.arrays(instance.batched())
    for name, slot in layout.slots.items():
        x = arrays[name] = ar.exact(np.frompyfunc(simple, 1, 1)(arrays[name]))
        if slot.domain.stochastic:
            total = x.sum(-1, keepdims=True)
            arrays[name] = ar.divide(x, np.where(100 * abs(total - 1) <= 1, total, ar.exact(1)))
    return layout.instance(arrays, exact=True).single()


def _as_data(answer: Any) -> Any:
    if isinstance(answer, str):
        try:
            answer = json.loads(answer, parse_float=str)
        except (ValueError, RecursionError) as error:
            raise InputError(f"The answer is not JSON: {error}.", "Follow the question.") from None
    data = answer.get("instance", answer) if isinstance(answer, dict) else answer
    instances.field(data, "mdp", "The answer")
    return data


def _on_few_lines(data: Any, margin: str = "") -> str:
    """JSON with a line for each key."""
    if not (isinstance(data, dict) and data):
        return json.dumps(data)
    inner = margin + "  "
    rows = (f"{inner}{json.dumps(key)}: {_on_few_lines(x, inner)}" for key, x in data.items())
    return "{\n" + ",\n".join(rows) + f"\n{margin}}}"


def _blanked(data: Any) -> Any:
    """The form of an instance. It keeps no number, since any instance may be an answer."""
    if isinstance(data, dict):
        return {key: _blanked(x) for key, x in data.items() if x != {}}
    return [_blanked(x) for x in data] if isinstance(data, list) else "?"


@dataclass(frozen=True, eq=False, repr=False)
class Attain(Exercise):
    target: Fraction
    kind = "attain"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.target <= 1:
            raise self.flaw(f"its ratio is {self.target}, and not in (0, 1]")
        try:
            Ratio.of(self.claim)
        except InputError:
            raise self.flaw("its claim is not one inequality") from None

    def task(self) -> Iterator[Block]:
        yield blocks.statement(without_unread_lets(self.claim))
        goal = "the two sides are equal"
        if self.target < 1:
            goal = f"the smaller side is at least {self.target} times the larger"
        yield (
            "This is true. Build an instance that meets the assumptions, and on which "
            f"{goal}, in some entry where the larger side is above 0. Half of that ratio earns "
            "nothing, and the mark rises evenly from there. Ties between actions are broken in "
            "your favour."
        )
        if self._form:
            axes = "[h][s][a][s']" if self.claim.setting == "episodic" else "[s][a][s']"
            yield (
                "In place of the answer's quotes, put an object of this form, in any allowed size. "
                f'Each `"?"` is a number such as `0.5` or `"1/3"`. `P` is indexed `{axes}`.'
            )
            yield Verbatim(_on_few_lines(self._form))

    @cached_property
    def _form(self) -> Any:
        ordinary = example(self.claim, ())
        return _blanked(instances.dump(ordinary.instance, self.claim)) if ordinary else None

    def solution(self) -> dict[str, Any]:
        for effort in (0.3, 3):
            found = tightest(self.claim, replace(GRADING, effort=effort))
            if not isinstance(found, Tightness):
                raise self.flaw(f"its claim is {found.verdict}")
            if self._reaches(found.exact):
                return instances.dump(found.instance, self.claim)
        raise self.flaw("the search found no instance that reaches its ratio")

    def _above_goal(self, ratio: balls.Number) -> bool | None:
        """None if intervals cannot tell, as they cannot of two equal irrational numbers."""
        try:
            return balls.compare(ratio, numbers.read(self.target, "`ratio`")) >= 0
        except Undecided:
            return None

    def _reaches(self, ratio: balls.Number) -> bool:
        if (is_above := self._above_goal(ratio)) is None:
            return bool(self._above_goal(balls.divide(ratio, 1 - _TOLERANCE)))
        return is_above

    def _measured(self, instance: Instance) -> tuple[balls.Number, Entry] | Mark:
        """The ratio with its entry, or the mark of an instance that has none."""
        certificate = certify(self.claim, instance)
        if certificate.undecided:
            return Mark(0, "inconclusive", f"The instance cannot be judged: {certificate.reason}.")
        if certificate.status is Status.UNUSABLE:
            return Mark(0, "certified", f"The instance does not count, since {certificate.reason}.")
        if certificate.status is Status.FAILS:
            raise self.flaw("this answer is a counterexample to its claim")
        try:
            found = Ratio.of(self.claim).exactly(instance)
        except Undecided:
            return Mark(0, "inconclusive", "The ratio of the sides could not be computed.")
        return found or Mark(0, "certified", "There is no ratio: the larger side is never above 0.")

    def _mark(self, answer: Any) -> Mark:
        instance, note = instances.load(_as_data(answer), self.claim), ""
        with metered(_WORK):
            best = self._measured(instance)
            if isinstance(best, Mark) or not self._reaches(best[0]):
                meant = self._measured(other := _unrounded(self.claim, instance))
                if not isinstance(meant, Mark) and (
                    isinstance(best, Mark) or self._reaches(meant[0])
                ):
                    instance, best, note = other, meant, " Rounded numbers were read as fractions."
        if isinstance(best, Mark):
            return best
        with suppress(TooMuchWork), metered(_WORK):
            for other in () if self._reaches(best[0]) else _relabelled(self.claim, instance):
                found = self._measured(other)
                if not isinstance(found, Mark) and as_float(found[0]) > as_float(best[0]):
                    instance, best, note = other, found, " Its actions were reordered, for a tie."
        ratio, entry = best
        partial = floor(100 * max(0, 2 * as_float(ratio) / self.target - 1) + 1e-9) / 100
        score = 1 if self._reaches(ratio) else min(partial, 0.99)
        feedback = f"The sides have a ratio of {short(ratio, 8)}, and the goal is {self.target}."
        if score < 1:
            feedback += " The mark rises evenly from nothing, at half of the goal."
        elif self._above_goal(ratio) is None:
            feedback += " Intervals cannot tell them apart, and show that they share 12 digits."
        shown = rendering.witness(self.claim, instance, entry, explained=True)
        return Mark(score, "certified", feedback + note, shown)


def attain(
    ratio: float | Fraction = 1, **options: Unpack[Options]
) -> Callable[[Theorem], Exercise]:
    """Ask for an instance on which the smaller side is at least `ratio` times the larger."""
    if not isinstance(ratio, int | float | Fraction):
        raise InputError(
            "`attain` takes the ratio to reach.", "Write `@attain()` or `@attain(0.9)`."
        )
    return lambda theorem: Attain(theorem, Fraction(str(ratio)), **options)
