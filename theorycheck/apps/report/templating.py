"""The templates, and what they may call. They escape all that is not marked as typeset."""

import re
import shlex
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from theorycheck.apps import blocks, findings
from theorycheck.apps.report.arcs import LINE, arcs
from theorycheck.apps.report.course import Course
from theorycheck.apps.report.gist import gist
from theorycheck.apps.report.symbols import GENERAL, RANDOM
from theorycheck.apps.teaching.lesson import TIGHT
from theorycheck.core.analysis import constant
from theorycheck.core.terms import Compare, Term, written
from theorycheck.core.types import ACTIONS, STATES
from theorycheck.io import tables
from theorycheck.io.document import Block, Formula, Link, Math, Paragraph, Span, Table, plain, spans
from theorycheck.io.html import as_html, inline_html
from theorycheck.io.numerals import number
from theorycheck.io.prose import inline, prose
from theorycheck.io.widths import narrowed
from theorycheck.library import read
from theorycheck.prover.derivation import lines
from theorycheck.prover.outcome import Outcome
from theorycheck.search import rendering
from theorycheck.search.mutants import Mutant
from theorycheck.search.result import Result
from theorycheck.search.statistics.result import RandomResult, vacuity
from theorycheck.syntax.latex import GREEK_LETTERS, definition, latex, size
from theorycheck.syntax.lets import lets
from theorycheck.syntax.theorem import Theorem

_BRIEF_WORDS = 130  # of a derivation that is shown unasked
_PHONE = 21  # ems of a table's type
_SYMBOLS = {"S": size(STATES), "A": size(ACTIONS)} | GREEK_LETTERS
_SECTIONS = {
    "discounted": "Discounted MDPs",
    "episodic": "Episodic MDPs",
    "average": "Average reward",
    "total": "Total reward",
    RANDOM: "Random draws",
    GENERAL: "Sets and operations",
}


def _closest(result: Result) -> list[Block]:
    """For a random claim that stands: the estimates on the instance that came closest."""
    if not isinstance(result, RandomResult) or result.counterexample:
        return []
    found: list[Block] = []
    if (evidence := result.evidence) and evidence.samples:
        found.append(_symbolic(f"The closest instance tested has {evidence.experiment.outline}."))
        found += findings.estimates(result.claim, evidence)
    return [*found, vacuity(result.threshold)] if result.threshold else found


def _edited_let(mutant: Mutant) -> list[Block]:
    heads = (x.head for x in lets(mutant.claim))
    return [Formula(definition(x)) for x in heads if x.name == mutant.where]


def _linked(context: Context, paragraph: Paragraph) -> tuple[Span, ...]:
    """With a link, by its name, for each id of the course that stands in backticks."""
    course = context["course"]

    def span(x: Span) -> Span:
        is_code = isinstance(x, str) and x.startswith("`")
        if is_code and (entry := course.entries.get(str(x).strip("`"))):
            return Link(inline(entry.heading), context["root"] + course.page(entry.id))
        return x

    return tuple(map(span, spans(paragraph)))


def _symbolic(message: str) -> Paragraph:
    """A message of the terminal, in which sizes and Greek letters are set as on the page."""
    greek = "|".join(GREEK_LETTERS)
    parts = re.split(rf"(`[^`]*`|\b(?:{greek})\b|\b[SA](?=[,.]| from | up to | and | = ))", message)
    return tuple(Math(_SYMBOLS[x]) if x in _SYMBOLS else x for x in parts)


def _narrow(found: Iterable[Block]) -> Iterator[Block]:
    """With each table in parts that fit a phone."""
    for block in found:
        yield from (x for x, _ in narrowed(block, _PHONE)) if isinstance(block, Table) else [block]


def _is_brief(outcome: Outcome) -> bool:
    """Whether a derivation is short enough to be shown unasked."""
    return sum(len(x.split()) for x in lines(outcome.derivation)) <= _BRIEF_WORDS


def _is_against_zero(condition: Term) -> bool:
    """Whether it is a comparison with 0, whose slack as a share of its sides says nothing."""
    return isinstance(condition, Compare) and any(
        constant(written(x)) == 0 for x in condition.children
    )


@pass_context
def _line(context: Context, paragraph: Paragraph) -> Markup:
    return Markup(inline_html(_linked(context, paragraph)))


@pass_context
def _inline(context: Context, markdown: str) -> Markup:
    return _line(context, inline(markdown))


@pass_context
def _prose(context: Context, markdown: str) -> Markup:
    return Markup(
        as_html(_linked(context, x) if isinstance(x, tuple) else x for x in prose(markdown))
    )


@cache
def _environment() -> Environment:
    loader = PackageLoader("theorycheck.apps.report")
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters |= {
        "html": lambda found: Markup(as_html(found)),
        "line": _line,
        "narrow": _narrow,
        "formula": lambda term: Markup(as_html([Formula(latex(term))])),
        "math": lambda source: Markup(inline_html((Math(source),))),
        "latex": latex,
        "text": plain,
        "message": lambda text: Markup(inline_html(_symbolic(text))),
        "name": lambda entry: Markup(inline_html(inline(entry.heading))),
        "plain": lambda markdown: plain(inline(markdown)),
        "inline": _inline,
        "prose": _prose,
        "number": number,
        "plural": tables.plural,
        "quoted": shlex.quote,
    }
    environment.tests |= {"brief": _is_brief, "against_zero": _is_against_zero}
    environment.globals |= {
        "arcs": arcs,
        "line_height": LINE,
        "closest": _closest,
        "edited_let": _edited_let,
        "gist": lambda x: gist(read(x.statement)) if isinstance(x, Theorem) else (),
        "remark": blocks.remark,
        "searched": rendering.searched,
        "sections": _SECTIONS,
        "tight": TIGHT,
        "sentence": blocks.summary,
    }
    return environment


def render(template: str, course: Course, root: str = "", **context: Any) -> str:
    return _environment().get_template(template).render(course=course, root=root, **context)
