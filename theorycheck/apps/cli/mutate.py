from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import typer

from theorycheck.apps.cli import INTERRUPTED
from theorycheck.apps.cli.options import ClaimOptions, OutputOptions, SearchOptions
from theorycheck.apps.cli.terminal import progress_bar
from theorycheck.core.errors import InputError

if TYPE_CHECKING:
    from theorycheck.search.scheduler import Budget
    from theorycheck.syntax.claim import Claim, Statement
    from theorycheck.syntax.theorem import Theorem
    from theorycheck.verdicts.mutation import Trial

_KILLED = "refuted, so the search can find such a fault, or the assumption is needed"
_SURVIVED = "not refuted: each is a possible sharpening, or says no more than the claim"
_UNSURE = "could not be judged"


def command(
    about: ClaimOptions,
    search: SearchOptions,
    output: OutputOptions,
    claim: Annotated[
        str | None, typer.Argument(help="A theorem's id, a claim, or FILE.py[:NAME].")
    ] = None,
) -> None:
    """Change a claim in small ways, and show which of these mutants are refuted.

    For a whole file, or with no argument for the catalogue, show each theorem's first refuted one.
    Exits 3 if a claim has no mutant that is refuted.
    """
    from theorycheck.io import catalogue

    budget, found = search.budget(), None if claim is None else catalogue.from_file(claim)
    report = _Report()
    try:
        if claim is None or (found and claim.endswith(".py")):
            if about != ClaimOptions():
                raise InputError("These options belong to one claim.", "Name it, or drop them.")
            report.survey(found or list(catalogue.theorems().values()), budget)
        else:
            theorem = (
                found[0] if found else catalogue.find(claim) if catalogue.is_id(claim) else None
            )
            report.examine(theorem, about.statement(theorem or claim), budget)
    except KeyboardInterrupt:
        report.paragraphs.append("Interrupted, so the other mutants were not checked.")
        report.status = INTERRUPTED
    output.emit(report.rows, lambda: "\n\n".join(report.paragraphs))
    raise typer.Exit(report.status)


class _Report:
    """What has been found so far, so that it can be printed after Ctrl-C too."""

    def __init__(self) -> None:
        self.rows: list[dict[str, Any]] = []
        self.paragraphs: list[str] = []
        self.status = 0

    def _record(self, theorem: Theorem | None, step: int, trial: Trial | None) -> None:
        row = {"id": theorem and theorem.id, "step": step, "refuted": bool(trial and trial.killed)}
        if trial:
            edit = {"change": str(trial.mutant.change), "edit": str(trial.mutant)}
            row |= edit | trial.result.to_json()
        self.rows.append(row)

    def examine(self, theorem: Theorem | None, statement: Statement, budget: Budget) -> None:
        from theorycheck.library import read
        from theorycheck.search.rendering import as_read
        from theorycheck.verdicts.judge import judge
        from theorycheck.verdicts.mutation import required

        with progress_bar() as progress:
            own = judge(read(statement), budget, progress)
        if not own.verdict.meets("holds"):
            self.rows.append({"id": theorem and theorem.id, "step": 0} | own.to_json())
            self.paragraphs += [str(own), "The claim itself does not pass, so it is not mutated."]
            self.status = own.verdict.exit_status
            return
        self.paragraphs.append(as_read(own.claim))
        killed = {0: self._check_all(theorem, 0, own.claim, budget)}
        for step, line in required(theorem).items() if theorem else ():
            if step:
                self.paragraphs.append(f"step {step} {line.claim}")
                narrowed = own.claim.revised(own.claim.read(line.claim))
                killed[step] = self._check_all(theorem, step, narrowed, budget)
        if theorem and theorem.loose:
            self.paragraphs.append(f"The bound is recorded as loose. {theorem.loose}")
        if not all(killed[step] for step in (required(theorem) if theorem else [0])):
            self.paragraphs.append(
                "inconclusive: no mutant was refuted, so the check may be too weak."
            )
            self.status = 3

    def _check_all(self, theorem: Theorem | None, step: int, claim: Claim, budget: Budget) -> bool:
        from theorycheck.verdicts.mutation import trials

        groups: dict[str, list[Trial]] = {_KILLED: [], _SURVIVED: [], _UNSURE: []}
        try:
            with progress_bar("checking mutants") as progress:
                for trial in trials(claim, budget, progress):
                    self._record(theorem, step, trial)
                    holds = trial.result.verdict.meets("holds")
                    title = _KILLED if trial.killed else _SURVIVED if holds else _UNSURE
                    groups[title].append(trial)
        finally:
            total = sum(map(len, groups.values()))
            for title, group in groups.items():
                if group:
                    heading = f"{len(group)} of {total} {title}."
                    self.paragraphs.append("\n".join([heading, *map(_line, group)]))
        return bool(groups[_KILLED])

    def survey(self, theorems: list[Theorem], budget: Budget) -> None:
        from theorycheck.io.tables import plural, table
        from theorycheck.library import read
        from theorycheck.verdicts.mutation import first_killed, required

        chosen = [x for x in theorems if x.expect == "holds" and not x.statement.draw]
        lines = []
        try:
            for theorem in chosen:
                for step, statement in required(theorem).items():
                    name = f"{theorem.id}, step {step}" if step else theorem.id
                    with progress_bar(name):
                        trial = first_killed(read(statement), budget, theorem.tight and not step)
                    self._record(theorem, step, trial)
                    if trial:
                        lines.append([name, "refuted", str(trial.mutant.change), str(trial.mutant)])
                    else:
                        lines.append([name, "not refuted", "shave" if theorem.tight else "all", ""])
                        self.status = 3
        finally:
            self.paragraphs.append(table(["id", "mutant", "change", "edit"], lines))
        if left_out := len(theorems) - len(chosen):
            self.paragraphs.append(f"Left out, as false or random: {plural(left_out, 'claim')}.")
        self.paragraphs.append("`theorycheck mutate ID` checks every mutant of one theorem.")


def _line(trial: Trial) -> str:
    from theorycheck.syntax.text import text

    mutant = trial.mutant
    edit = text(mutant.claim.conclusion) if mutant.edits_conclusion else str(mutant)
    return f"  {trial.result.verdict:13}{mutant.change:11}{edit}"
