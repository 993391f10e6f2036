from pathlib import Path
from typing import Annotated

import typer

from theorycheck.cli.options import SOURCES, OutputOptions
from theorycheck.errors import InputError


def command(
    theorem: Annotated[str, typer.Argument(help="A theorem's id, or FILE.py[:NAME].")],
    output: OutputOptions,
    mdp: Annotated[
        str | None, typer.Option(metavar="SOURCE", help=f"Follow the proof on this MDP. {SOURCES}")
    ] = None,
    layout: Annotated[str | None, typer.Option(metavar="AXES", help="SAS or ASS, for P.")] = None,
    gamma: Annotated[str | None, typer.Option(metavar="NUMBER", help="Its discount.")] = None,
    horizon: Annotated[int | None, typer.Option(metavar="H", help="Its horizon.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed, another example.")] = 0,
    effort: Annotated[float, typer.Option(metavar="X", help="Search X times as long.")] = 1.0,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw a picture: .svg, .png or .pdf.")
    ] = None,
    latex: Annotated[
        bool, typer.Option("--latex", help="Print the counterexample or tight instance as LaTeX.")
    ] = False,
) -> None:
    """Walk through a theorem: its proof in numbers, where it is tight, and what breaks it."""
    from theorycheck import pictures
    from theorycheck.teaching.explaining import explain

    if latex and output.json:
        raise InputError("`--latex` and `--json` both take standard output.", "Use `--save FILE`.")
    if plot:
        pictures.check_destination(plot)
    found = explain(
        theorem, mdp=mdp, gamma=gamma, horizon=horizon, layout=layout, seed=seed, effort=effort
    )
    output.emit(found.lesson.to_json(), found.latex if latex else found.__repr__)
    if plot:
        pictures.save(found.figure(), plot)
    raise typer.Exit(found.lesson.exit_status)
