"""What all kinds of exercise share."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cache, cached_property
from math import inf
from typing import Any, ClassVar, Self, TypedDict

from theorycheck.core.errors import InputError, TooMuchWork
from theorycheck.core.terms import Named, Term
from theorycheck.io.document import Block, Heading, as_text
from theorycheck.io.prose import inline, prose
from theorycheck.library import read
from theorycheck.search import rendering
from theorycheck.search.refute import search
from theorycheck.search.result import Result
from theorycheck.search.scheduler import Budget
from theorycheck.syntax.claim import Claim, Statement
from theorycheck.syntax.lets import lets
from theorycheck.syntax.scope import Function
from theorycheck.syntax.theorem import Theorem

GRADING = Budget(seed=0, effort=1)
_NAMES = "Use the names in the question, and functions such as `exp(x)` and `sqrt(x)`."
_FILLERS = ("and", "keep", "only", "line", "number")  # around the numbers of a choice
BRIEF, GLANCE = replace(GRADING, effort=0.15), replace(GRADING, effort=0.03)


@dataclass(frozen=True, repr=False)
class Mark:
    """What an answer earns, and why. docs/exercises.md says what each `basis` means."""

    score: float  # the share of the points, from 0 to 1
    basis: str
    feedback: str
    evidence: str = ""  # an instance or a proof, as text
    counterexample: dict[str, Any] | None = None  # as an answer that `verify` reads
    out_of: float = 1

    @staticmethod
    def shown_by(result: Result, score: float, feedback: str) -> Mark:
        assert result.counterexample
        shown = rendering.witness(result.claim, result.counterexample, result.entry, explained=True)
        return Mark(score, "certified", feedback, shown, result.to_json())

    @property
    def points(self) -> float:
        return round(self.score * self.out_of, 4)

    def to_json(self) -> dict[str, Any]:
        return {
            "score": self.score,
            "out_of": self.out_of,
            "basis": self.basis,
            "feedback": self.feedback,
            **({"shown": self.evidence} if self.evidence else {}),
            **({"evidence": self.counterexample} if self.counterexample else {}),
        }

    @property
    def headline(self) -> str:
        return f"{self.points:g} of {self.out_of:g} ({self.basis}). {self.feedback}"

    def __repr__(self) -> str:
        return "\n\n".join(filter(None, (as_text([self.headline]), self.evidence)))


class Options(TypedDict, total=False):
    """What every kind of exercise takes."""

    points: float
    hints: Sequence[str]


@dataclass(frozen=True, eq=False, repr=False)
class Exercise(ABC):
    theorem: Theorem
    _: KW_ONLY
    points: float = 1
    hints: Sequence[str] = ()
    kind: ClassVar[str]
    if_too_hard: ClassVar[str] = ""  # advice to an instructor whose own solution fails
    blank: ClassVar[Any] = ""  # what a blank sheet has in place of the answer

    def __post_init__(self) -> None:
        if not isinstance(self.theorem, Theorem):
            fix = "Put `@theorem` under its decorator, and name each option, as in `points=2`."
            raise InputError("An exercise is made from a theorem.", fix)
        if self.claim.statement.draw:
            raise self.flaw("it is random, so it cannot be graded exactly")
        if type(self.points) not in (int, float) or not 0 <= self.points < inf:
            raise self.flaw(f"its points are {self.points!r}, and not a number of 0 or more")
        self._require_texts("hints", self.hints)

    def _require_texts(self, option: str, given: Any) -> None:
        if not isinstance(given, list | tuple) or not all(isinstance(x, str) for x in given):
            raise self.flaw(f'its `{option}` is not a list of texts, such as `["..."]`')

    @property
    def id(self) -> str:
        return self.theorem.id

    @property
    def title(self) -> str:
        return self.theorem.title or self.theorem.name

    @cached_property
    def claim(self) -> Claim:
        return read(self.theorem.statement)

    def worth(self, points: float) -> Self:
        """The same exercise, for other points."""
        return replace(self, points=points)

    def flaw(self, what: str) -> Flawed:
        return Flawed(f"The exercise `{self.id}` is flawed: {what}.")

    @abstractmethod
    def task(self) -> Iterator[Block]:
        """What is asked, how to answer, and how the answer is marked. It gives no answer away."""

    @abstractmethod
    def _mark(self, answer: Any) -> Mark: ...

    @abstractmethod
    def solution(self) -> Any:
        """An answer that should earn full marks. Raises `Flawed` if there is none."""

    def question(self, hints: bool = False) -> Iterator[Block]:
        title = (": ", *inline(self.title)) if self.title else ()
        yield Heading(
            (self.id, *title, "" if self.points == 1 else f" ({points_text(self.points)})")
        )
        yield from prose(self.theorem.idea)
        yield from self.task()
        if hints:
            yield from ((f"Hint {k}. ", *inline(hint)) for k, hint in enumerate(self.hints, 1))

    def grade(self, answer: Any) -> Mark:
        """An answer is text or JSON data. Raises `InputError` if it has the wrong form."""
        try:
            return replace(self._mark(answer), out_of=self.points)
        except TooMuchWork:
            raise InputError("The answer takes too much work to check.", "Simplify it.") from None
        except Flawed:
            raise
        except InputError as error:  # a student cannot give the options that the parser offers
            fix = " ".join(x for x in re.split(r"(?<=[.?]) ", error.fix) if "`--" not in x)
            raise InputError(error.problem, fix or (error.fix and _NAMES), error.place) from None

    def solved(self) -> tuple[Any, Mark]:
        """The solution, once it has earned full marks."""
        answer = self.solution()
        return answer, self._full_marks(answer, "its own solution")

    def _full_marks(self, answer: Any, called: str) -> Mark:
        if (mark := self.grade(answer)).score < 1:
            problem = self.flaw(f"{called} earns {mark.headline.rstrip('.')}").problem
            raise Flawed(problem, self.if_too_hard, mark.evidence)
        return mark

    def summary(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "kind": self.kind,
            "setting": self.theorem.setting,
            "points": self.points,
            "title": self.title,
        }

    def __repr__(self) -> str:
        return as_text(self.question())


class Flawed(InputError):
    """The fault is the exercise's, and no student loses a mark by it."""


@cache
def fails_at_once(statement: Statement) -> bool:
    """Whether a very short search finds a counterexample. It is not shrunk."""
    return bool(search(read(statement), GLANCE, small=False).counterexample)


def points_text(points: float) -> str:
    return "1 point" if points == 1 else f"{points:g} points"


def without_unread_lets(claim: Claim, further: Iterable[Term] = ()) -> Claim:
    """The claim with only the lets that it or the further terms read.

    Any other let is a part of the instructor's solution, which a student neither sees nor uses.
    """
    kept = {x.head.name: claim.statement.let[x.position] for x in lets(claim, further)}
    names = {
        name: x
        for name, x in claim.scope.names.items()
        if name in kept or not isinstance(x, Named | Function)
    }
    statement = replace(claim.statement, let=tuple(kept.values()))
    return replace(claim, statement=statement, scope=replace(claim.scope, names=names))


def choices(answer: Any, among: int, noun: str) -> list[int]:
    """The numbers in 2, [1, 3], "keep 1 and 3" or "none"."""
    if isinstance(answer, str):
        typed = re.findall(r"[^\s,;&#:\[\](){}]+", answer.lower().rstrip(". "))
        words = [x for x in typed if x.removesuffix("s") not in (noun, *_FILLERS)]
        answer = [] if words == ["none"] else words or [answer]
    given = answer if isinstance(answer, list) else [answer]
    found = [re.sub(r"\.0*$", "", str(x).strip()) for x in given]
    known = [str(k) for k in range(1, among + 1)]
    if unknown := [x for x in found if x not in known]:
        fix = f"Answer with numbers from 1 to {among}, and put any other text under `reason`."
        raise InputError(f"`{unknown[0][:40]}` is the number of no {noun}.", fix)
    return sorted(set(map(int, found)))
