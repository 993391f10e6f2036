"""From a statement to a verdict, by whichever means suit it."""

from importlib import import_module

from theorycheck.engine.result import Result
from theorycheck.engine.search import search
from theorycheck.engine.workers import Budget, Progress
from theorycheck.language.claim import Statement
from theorycheck.words import read


def judge(
    statement: Statement, budget: Budget, progress: Progress | None = None, small: bool = True
) -> Result:
    """With `small=False` a counterexample is certified, but not shrunk."""
    claim = read(statement)
    if statement.draw:
        return import_module("theorycheck.chance").judge(claim, budget, progress, small)
    return search(claim, budget, progress, small)
