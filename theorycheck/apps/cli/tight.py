from typing import Annotated

import typer

from theorycheck.apps.cli import INTERRUPTED
from theorycheck.apps.cli.options import ClaimOptions, ExhibitOptions, OutputOptions, SearchOptions
from theorycheck.apps.cli.terminal import progress_bar


def command(
    claim: Annotated[str, typer.Argument(help="An inequality, a theorem's id, or FILE.py:NAME.")],
    about: ClaimOptions,
    search: SearchOptions,
    output: OutputOptions,
    exhibit: ExhibitOptions,
    over: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Follow gamma, S, A, H, a declared set or a scalar variable."
        ),
    ] = None,
) -> None:
    """Find the best constant for an inequality, and the instance that calls for it."""
    from theorycheck.io import catalogue
    from theorycheck.library import read
    from theorycheck.search.refute import Interrupted
    from theorycheck.search.tightness import Tightness, Trend, tightest, trend
    from theorycheck.syntax.orders import with_constant
    from theorycheck.verdicts.judge import quickly_proved

    exhibit.check(output)
    statement, budget = about.statement(catalogue.one_from_file(claim) or claim), search.budget()
    try:
        with progress_bar() as bar:
            if over:
                plain = with_constant(read(statement), 1)
                is_proved = quickly_proved(plain, budget) is not None
                found = trend(plain, over, budget, bar, is_checked=is_proved)
            else:
                found = tightest(statement, budget, bar)
        status = 0 if isinstance(found, Tightness | Trend) else found.verdict.exit_status
    except Interrupted as interrupted:
        found, status = interrupted.result, INTERRUPTED
    exhibit.emit(output, found, found)
    raise typer.Exit(status)
