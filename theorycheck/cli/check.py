from typing import Annotated

import typer

from theorycheck.cli.options import ClaimOptions, OutputOptions, SearchOptions
from theorycheck.cli.terminal import progress_bar


def command(
    claim: Annotated[str, typer.Argument(help="A claim, a theorem's id, or FILE.py[:NAME].")],
    about: ClaimOptions,
    search: SearchOptions,
    output: OutputOptions,
) -> None:
    """Search for a counterexample, certify it exactly, and shrink it."""
    from theorycheck import catalogue
    from theorycheck.engine.search import Interrupted
    from theorycheck.judging import judge
    from theorycheck.words import read

    theorems, budget = catalogue.from_file(claim), search.budget()
    statements = [*map(about.statement, theorems)] if theorems else [about.statement(claim)]
    for statement in statements:
        read(statement)  # bad input is refused before any search
    results, status = [], None
    try:
        for statement in statements:
            with progress_bar() as progress:
                results.append(judge(statement, budget, progress))
    except Interrupted as interrupted:
        results.append(interrupted.result)
        status = 130
    if theorems is None or not claim.endswith(".py"):
        output.emit(results[0].to_json(), results[0].__str__)
        raise typer.Exit(status or results[0].verdict.exit_status)
    pairs = list(zip(theorems, results, strict=False))
    output.emit(
        [{"id": x.id, "expect": x.expect} | result.to_json() for x, result in pairs],
        lambda: "\n\n\n".join(f"{x.id}\n{'=' * len(x.id)}\n{result}" for x, result in pairs),
    )
    unmet = [
        result.verdict.exit_status or 1 for x, result in pairs if not result.verdict.meets(x.expect)
    ]
    raise typer.Exit(status or min(unmet, default=0))
