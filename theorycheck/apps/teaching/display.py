"""Theorems, results, lessons and MDPs as Markdown for a notebook, with formulas and diagrams."""

from collections.abc import Iterator, Sequence
from typing import Any

from theorycheck import pictures
from theorycheck.apps import blocks
from theorycheck.apps.derivations import Derivations
from theorycheck.apps.teaching.exercises import Exercise, Mark
from theorycheck.apps.teaching.explaining import Explanation
from theorycheck.apps.teaching.lesson_document import document
from theorycheck.io import tables
from theorycheck.io.document import Block, Strong, Verbatim
from theorycheck.io.markdown import as_markdown
from theorycheck.io.prose import prose
from theorycheck.mdp import MDP
from theorycheck.pictures.states import is_batch
from theorycheck.search.result import Result
from theorycheck.syntax.theorem import Theorem
from theorycheck.verdicts.existence import Existence
from theorycheck.verdicts.steps import Line, Report


def _theorem(theorem: Theorem) -> Iterator[Block]:
    yield from blocks.heading(theorem)
    yield blocks.theorem_statement(theorem)
    yield from prose(theorem.idea)
    yield from blocks.steps(theorem)


def _answer(found: Result, derivation: Sequence[Block] = ()) -> Iterator[Block]:
    """What the terminal says after the claim, with a picture, and with the derivation typeset."""
    _, verdict, *details = found.paragraphs()
    if derivation and found.outcome:
        details = [x for x in details if x != found.outcome.account()]
    word, colon, rest = verdict.partition(":")
    yield from (
        [(Strong(f"{word}:"), rest)] if colon and word.isalpha() else blocks.printed([verdict])
    )
    if found.instance:
        yield blocks.image(pictures.figure_of(found), ", ".join(tables.outline(found.instance.mdp)))
    yield from derivation
    yield from blocks.printed(details)


def _report(report: Report) -> Iterator[Block]:
    conclusion, derivations = report.conclusion.result, Derivations(report.lines)
    yield blocks.statement(conclusion.claim, [x.result.claim for x in report.steps])
    for line in report.steps:
        yield blocks.line(line.label, line.reason, line.result.claim)
        if line is report.first_broken:
            yield (Strong("The proof breaks here."),)
            yield from _answer(line.result)
        else:
            yield from (line.status, *derivations.of(line))
    if report.steps:
        yield (Strong("The conclusion."),)
    yield from _answer(conclusion, derivations.of(report.conclusion))
    if report.steps:
        yield str(report.derivation)
    yield from derivations.references()


def _blocks(thing: Any) -> Iterator[Block]:
    match thing:
        case Theorem():
            yield from _theorem(thing)
        case Existence():
            yield Verbatim(thing.paragraphs()[0])
            yield from _answer(thing)
        case Result():
            yield from _report(Report((), Line(0, "", thing)))
        case Report():
            yield from _report(thing)
        case Explanation(lesson):
            yield from document(lesson)
        case Exercise():
            yield from thing.question()
        case Mark():
            yield thing.headline
            if thing.evidence:
                yield Verbatim(thing.evidence)
        case MDP() as m if not is_batch(m):
            yield blocks.diagram(m)


def markdown(thing: Any) -> str | None:
    """None for what is best left as plain text, such as a batch of MDPs."""
    return as_markdown(_blocks(thing), notebook=True) or None
