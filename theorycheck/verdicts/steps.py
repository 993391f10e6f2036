"""Checking a theorem line by line: each step apart, and whether the conclusion follows from them.

A step that is proved is a lemma for the lines after it. One that is not is never used in a proof.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from textwrap import wrap
from typing import Any, NamedTuple

from theorycheck.core.errors import InputError
from theorycheck.io import catalogue
from theorycheck.io.numerals import MEASURED, number
from theorycheck.library import read
from theorycheck.prover import derivation
from theorycheck.prover.outcome import Outcome, Use
from theorycheck.search.result import Result, Verdict
from theorycheck.search.scheduler import Budget, Progress
from theorycheck.search.slack import with_slack
from theorycheck.syntax.bodies import Step
from theorycheck.syntax.claim import Statement
from theorycheck.syntax.text import text
from theorycheck.syntax.theorem import Theorem
from theorycheck.verdicts import judge


@dataclass(frozen=True)
class Line:
    number: int  # of a step, from 1; 0 for the conclusion
    reason: str  # as the author gives it
    result: Result
    slack: float | None = None  # see `theorycheck.search.slack`

    @property
    def label(self) -> str:
        return f"step {self.number}" if self.number else "conclusion"

    @property
    def claim(self) -> str:
        return text(self.result.claim.conclusion)

    @property
    def verdict(self) -> Verdict:
        return self.result.verdict

    @property
    def broken(self) -> bool:
        return self.verdict.meets("refuted")

    @property
    def uses(self) -> tuple[Use, ...]:
        """The facts, steps and assumptions that its proof rests on."""
        return self.result.outcome.uses if self.result.outcome else ()

    @property
    def status(self) -> str:
        """The verdict and the slack, in a few words."""
        if self.slack is None:
            return self.result.headline
        return f"{self.result.headline}, slack {number(100 * self.slack, MEASURED)}%"


@dataclass(frozen=True)
class Derivation:
    """The steps from which the conclusion was derived. With none, it was not."""

    steps: tuple[int, ...] = ()
    unproved: tuple[int, ...] = ()  # those of them that were taken on trust
    facts: tuple[Use, ...] = ()  # what else it took

    def __bool__(self) -> bool:
        return bool(self.steps)

    def __str__(self) -> str:
        if not self:
            return "The conclusion was not derived from the steps."
        trust = f" That leaves {_listed(self.unproved)} to be proved." if self.unproved else ""
        return f"The conclusion was derived from {_listed(self.steps)}.{trust}"


def _listed(numbers: tuple[int, ...]) -> str:
    *most, last = map(str, numbers)
    return f"steps {', '.join(most)} and {last}" if most else f"step {last}"


@dataclass(frozen=True, repr=False)
class Report:
    steps: tuple[Line, ...]
    conclusion: Line
    derivation: Derivation = Derivation()

    @property
    def lines(self) -> tuple[Line, ...]:
        return (*self.steps, self.conclusion)

    @property
    def first_broken(self) -> Line | None:
        return next((line for line in self.lines if line.broken), None)

    @property
    def exit_status(self) -> int:
        """1 if any line is false. A step left unproved does not count against a proved claim."""
        steps = [x.verdict.exit_status for x in self.steps if x.verdict is not Verdict.UNPROVED]
        return min(filter(None, [*steps, self.conclusion.verdict.exit_status]), default=0)

    def status_expecting(self, expect: str) -> int:
        """A theorem that is recorded as false passes only if it is refuted, or left unproved."""
        if expect == "holds":
            return self.exit_status
        verdict = self.conclusion.verdict
        if verdict.meets(expect) or verdict is Verdict.UNPROVED:
            return 0
        return verdict.exit_status or 1

    def to_json(self) -> dict[str, Any]:
        """The conclusion's answer. Each of its `steps` is an answer too, which `verify` reads."""
        data = self.conclusion.result.to_json()
        if not self.steps:
            return data
        broken = next((x.number for x in self.steps if x.broken), None)
        steps = [
            {"step": x.number, "why": x.reason, "slack": x.slack} | x.result.to_json()
            for x in self.steps
        ]
        return data | {
            "slack": self.conclusion.slack,
            "steps": steps,
            "first_broken_step": broken,
            "derived": bool(self.derivation),
            "derived_from": list(self.derivation.steps),
        }

    def latex(self) -> str:
        """The proof of a proved conclusion, and those of its steps, as a `proof` environment."""
        from theorycheck.prover.typesetting import environment

        *steps, last = (x.result.outcome or judge.FALSE for x in self.lines)
        if not last.proved:
            raise InputError("The claim is not proved, so there is no proof to print.")
        return environment(self.conclusion.result.claim, last, steps)

    def paragraphs(self) -> list[str]:
        read_as, *rest = self.conclusion.result.paragraphs()
        if not self.steps:
            return [read_as, *rest]
        parts = [read_as, "\n".join(map(_summary, self.steps))]
        if (broken := self.first_broken) and broken.number:
            details = broken.result.paragraphs()[1:]
            parts += [f"The proof breaks at {broken.label}: {broken.claim}", *details[1:]]
            parts.append("The conclusion itself:")
        return [*parts, *rest, str(self.derivation)]

    def __repr__(self) -> str:
        return "\n\n".join(self.paragraphs())


def _summary(line: Line) -> str:
    outcome, indent = line.result.outcome, len(line.label) + 2
    width, status = derivation.WIDTH - indent, line.status
    parts = list(derivation.lines([derivation.Sentence(0, "{}", (line.claim,))], indent))
    if line.reason and len(beside := f"{parts[-1]}  ({line.reason})") <= width:
        parts[-1] = beside
    elif line.reason:
        parts += wrap(f"({line.reason})", width)
    if names := list(dict.fromkeys(x.label for x in line.uses)):
        status += f"; by {', '.join(names)}"
    elif outcome and not outcome.proved:
        status += f"; {outcome.obstacle}. {outcome.identity_account()}"
    parts += wrap(status, width, subsequent_indent="    ")
    if outcome and outcome.proved and not outcome.brief:
        parts += derivation.lines(outcome.derivation, indent)
    return f"{line.label}  " + ("\n" + " " * indent).join(parts)


class Cited(NamedTuple):
    """A theorem that another `uses`: its id, its steps and conclusion, and what it uses itself."""

    name: str
    lines: tuple[Statement, ...]
    uses: tuple[Cited, ...]


def _lines(conclusion: Statement, steps: Sequence[Step]) -> tuple[Statement, ...]:
    return (*(replace(conclusion, claim=x.statement.claim) for x in steps), conclusion)


def _cited_by(theorem: Theorem, above: tuple[str, ...] = ()) -> tuple[Cited, ...]:
    """Those of its own file, or else of the catalogue, that are claims about the same setting."""
    own = {x.id: x for x in theorem.function.__globals__.values() if isinstance(x, Theorem)}
    above = (*above, theorem.id)
    found = (own.get(x) or catalogue.theorems().get(x) for x in theorem.uses if x not in above)
    return tuple(
        Cited(x.id, _lines(x.statement, x.steps), _cited_by(x, above))
        for x in found
        if x and x.setting == theorem.setting and x.expect == "holds" and not x.statement.draw
    )


def _attempt(
    statement: Statement,
    work: float,
    given: Iterable[tuple[int, Statement, Outcome]],
    uses: tuple[Cited, ...],
) -> Outcome:
    """A step that is given with no proof is taken on trust."""
    from theorycheck.prover import size_free
    from theorycheck.prover.portfolio import attempt

    def theorem(x: Cited) -> size_free.Theorem:
        return size_free.Theorem(
            x.name, read(x.lines[-1]), lambda: _outcome(x.lines, work, x.uses).certificate
        )

    lemmas = [size_free.step_lemma(k, read(x), outcome.certificate) for k, x, outcome in given]
    return attempt(read(statement), work, lemmas, [*map(theorem, uses)])


@lru_cache(maxsize=256)
def _outcome(lines: tuple[Statement, ...], work: float, uses: tuple[Cited, ...]) -> Outcome:
    """The provers' outcome for the last line, with those before it that they prove as lemmas."""
    earlier = ((k, x, _outcome(lines[:k], work, uses)) for k, x in enumerate(lines[:-1], 1))
    return _attempt(lines[-1], work, [x for x in earlier if x[-1].proved], uses)


class Proof:
    """A conclusion and its steps, which are all read with the conclusion's assumptions."""

    def __init__(
        self,
        conclusion: Statement,
        steps: Sequence[Step] = (),
        prover_work: float = 0,
        uses: tuple[Cited, ...] = (),
    ) -> None:
        """With `prover_work`, the provers get that much for a line, however short the search."""
        self._prover_work, self._uses = prover_work, uses
        self._reasons = [x.reason for x in steps]
        self.statements = _lines(conclusion, steps)
        self._shares = len(self.statements) + bool(steps)  # of the work; one is for `derivation`

    @classmethod
    def of(
        cls, theorem: Theorem, statement: Statement | None = None, prover_work: float = 0
    ) -> Proof:
        """With its steps, and the theorems that it uses. The statement replaces its own."""
        return cls(statement or theorem.statement, theorem.steps, prover_work, _cited_by(theorem))

    def _outcome(self, number: int, work: float) -> Outcome:
        return _outcome(self.statements[: number or None], self._prover_work or work, self._uses)

    def line(self, number: int, result: Result, slack: float | None = None) -> Line:
        return Line(number, self._reasons[number - 1] if number else "", result, slack)

    def quickly_proved(self, number: int, budget: Budget) -> Result | None:
        """The verdict on one step, or with 0 on the conclusion, if a short proof is found."""
        work = (
            judge.work_after_search(budget) if self._reasons else judge.work_before_search(budget)
        )
        claim = read(self.statements[number - 1])
        return judge.quickly_proved(claim, budget, partial(self._outcome, number, work))

    def check(
        self,
        number: int,
        budget: Budget,
        progress: Progress | None = None,
        small: bool = True,
        at_length: bool = False,
    ) -> Line:
        """One step, or with 0 the conclusion: a short proof or a search, and then the slack.

        With `at_length`, a search that finds nothing is followed by the work of `prove`.
        """
        claim = read(self.statements[number - 1])
        if (result := self.quickly_proved(number, budget)) is None:
            work = judge.work_after_search(budget)
            if at_length:
                work = judge.work_at_length(budget, self._shares)
            attempt = partial(self._outcome, number, work)
            result = judge.judge(claim, budget, progress, small, attempt)
        if not self._reasons:
            return self.line(number, result)
        return self.line(number, *with_slack(result, budget))

    def derivation(self, work: float, broken: Iterable[int] = ()) -> Derivation:
        """Whether the provers reach the conclusion by way of the steps that are not broken."""
        numbers = [k for k in range(1, len(self.statements)) if k not in set(broken)]
        if not numbers or read(self.statements[-1]).draws:
            return Derivation()
        unproved = [k for k in numbers if not self._outcome(k, work).proved]
        outcome = self._outcome(0, work)
        if unproved and not outcome.steps:
            given = [(k, self.statements[k - 1], self._outcome(k, work)) for k in numbers]
            outcome = _attempt(self.statements[-1], work, given, self._uses)
        trusted = tuple(k for k in outcome.steps if k in unproved)
        facts = tuple(x for x in outcome.uses if x.source == "fact" and outcome.steps)
        return Derivation(outcome.steps, trusted, facts)

    def report(self, budget: Budget, progress: Progress | None = None) -> Report:
        """What `check` says of the theorem."""
        steps = [
            self.check(k, budget, progress, at_length=True) for k in range(1, len(self.statements))
        ]
        conclusion = self.check(0, budget, progress, at_length=True)
        work = judge.work_after_search(budget)
        if steps and not conclusion.broken and not self._outcome(0, work).proved:
            work = judge.work_at_length(budget, self._shares)
        return self._report(steps, conclusion, work)

    def proof_report(self, budget: Budget) -> Report:
        """What `prove` says of it."""
        work = judge.work_alone(budget, self._shares)
        *steps, conclusion = (
            self.line(
                k,
                judge.prove(read(self.statements[k - 1]), budget, partial(self._outcome, k, work)),
            )
            for k in (*range(1, len(self.statements)), 0)
        )
        return self._report(steps, conclusion, work)

    def _report(self, steps: list[Line], conclusion: Line, work: float) -> Report:
        unsound = [x.number for x in steps if x.broken or x.verdict is Verdict.INCONCLUSIVE]
        unsound += [x.number for x in steps if x.result.outcome == judge.FALSE]
        derivation = Derivation() if conclusion.broken else self.derivation(work, unsound)
        return Report(tuple(steps), conclusion, derivation)
