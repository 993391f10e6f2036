from typing import Annotated

import typer

from theorycheck.cli.options import SOURCES, OutputOptions, SourceOptions


def command(
    theorem: Annotated[str, typer.Argument(help="A theorem's id, or FILE.py[:NAME].")],
    source: SourceOptions,
    output: OutputOptions,
    mdp: Annotated[
        str | None, typer.Option(metavar="SOURCE", help=f"Follow the proof on this MDP. {SOURCES}")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed, another example.")] = 0,
    effort: Annotated[float, typer.Option(metavar="X", help="Search X times as long.")] = 1.0,
) -> None:
    """Walk through a theorem: its proof in numbers, where it is tight, and what breaks it."""
    from theorycheck.teaching.explaining import explain

    about = {"gamma": source.gamma, "horizon": source.horizon, "layout": source.layout}
    found = explain(theorem, mdp=mdp, seed=seed, effort=effort, **about)
    output.emit(found.lesson.to_json(), found.__repr__)
    raise typer.Exit(found.lesson.exit_status)
