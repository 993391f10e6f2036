from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from theorycheck.cli.options import ClaimOptions, OutputOptions, SearchOptions
from theorycheck.cli.terminal import progress_bar

if TYPE_CHECKING:
    from theorycheck.proofs import Proof, Report

ClaimArgument = Annotated[str, typer.Argument(help="A claim, a theorem's id, or FILE.py[:NAME].")]


def command(
    claim: ClaimArgument, about: ClaimOptions, search: SearchOptions, output: OutputOptions
) -> None:
    """Search for a counterexample and certify it. If there is none, try to prove the claim.

    A theorem's steps are checked one by one.
    """
    budget = search.budget()

    def check(proof: Proof) -> Report:
        with progress_bar() as progress:
            return proof.report(budget, progress)

    answer(claim, about, output, check)


def answer(
    claim: str, about: ClaimOptions, output: OutputOptions, judge: Callable[[Proof], Report]
) -> NoReturn:
    """Judge the claim, or each theorem of a file, then print and exit."""
    from theorycheck import catalogue
    from theorycheck.engine.search import Interrupted
    from theorycheck.proofs import Proof, Report
    from theorycheck.proving import theorem_of
    from theorycheck.words import read

    listed = catalogue.from_file(claim)
    theorems = listed or [x for x in [theorem_of(claim)] if x]
    proofs = [Proof(about.statement(x), x.steps) for x in theorems]
    proofs = proofs or [Proof(about.statement(claim))]
    for statement in (x for proof in proofs for x in proof.statements):
        read(statement)  # bad input is refused before any search
    reports, status = [], None
    try:
        for proof in proofs:
            reports.append(judge(proof))
    except Interrupted as interrupted:
        reports.append(Report((), proof.line(0, interrupted.result)))
        status = 130
    if listed is None or not claim.endswith(".py"):
        output.emit(reports[0].to_json(), reports[0].__str__)
        raise typer.Exit(status or reports[0].exit_status)
    pairs = list(zip(theorems, reports, strict=False))
    output.emit(
        [{"id": x.id, "expect": x.expect} | report.to_json() for x, report in pairs],
        lambda: "\n\n\n".join(f"{x.id}\n{'=' * len(x.id)}\n{report}" for x, report in pairs),
    )
    unmet = (report.status_expecting(x.expect) for x, report in pairs)
    raise typer.Exit(status or min(filter(None, unmet), default=0))
