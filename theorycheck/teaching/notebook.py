"""Rich display in Jupyter.

The classes are named here and not imported: they need not know of notebooks, and registering them
costs nothing until one is shown.
"""

from typing import Any

_SHOWN = (
    "theorycheck.engine.result.Result",
    "theorycheck.language.theorem.Theorem",
    "theorycheck.mdp.model.MDP",
    "theorycheck.proofs.Report",
    "theorycheck.tightness.constant.Tightness",
    "theorycheck.tightness.trend.Trend",
    "theorycheck.teaching.explaining.Explanation",
    "theorycheck.teaching.exercises.exercise.Exercise",
    "theorycheck.teaching.exercises.exercise.Mark",
)


def _markdown(thing: Any) -> str | None:
    from theorycheck.teaching.display import markdown

    return markdown(thing)


def load_ipython_extension(shell: Any) -> None:
    """A terminal never asks for Markdown, and so keeps the plain text."""
    formatter = shell.display_formatter.formatters["text/markdown"]
    for path in _SHOWN:
        module, _, name = path.rpartition(".")
        formatter.for_type_by_name(module, name, _markdown)
