"""From what was found about the theorems to the pages of the site."""

import inspect
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from markupsafe import Markup

from theorycheck import pictures
from theorycheck.apps.derivations import Derivations
from theorycheck.apps.report import notation
from theorycheck.apps.report.course import Course
from theorycheck.apps.report.exhibits import Exhibits, size_of
from theorycheck.apps.report.plain_tests import Run
from theorycheck.apps.report.sliders import Panel, panel
from theorycheck.apps.report.study import Study
from theorycheck.apps.report.symbols import Symbol
from theorycheck.apps.report.templating import render
from theorycheck.apps.teaching.example import ordinary_instance
from theorycheck.core.kinds import SETTINGS
from theorycheck.io import answer, paper, statements
from theorycheck.io.document import Link
from theorycheck.io.prose import inline
from theorycheck.io.tex import as_latex
from theorycheck.search.result import Verdict
from theorycheck.search.scheduler import Budget
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.latex import latex
from theorycheck.syntax.lets import lets
from theorycheck.syntax.symbols import Definition
from theorycheck.syntax.theorem import Entry, Theorem
from theorycheck.verdicts.steps import Report

_PAGES = ("index.html", "notation.html", "dependencies.html", "errata.html")
_ASSETS = ("style.css", "sliders.js")
SHARED = (*_PAGES, *_ASSETS)


@dataclass(frozen=True)
class Summary:
    """What the other pages, and the command, need to know of one theorem."""

    id: str
    verdict: str
    status: int  # as `check` would exit: 0 if all is as the theorem expects
    ratio: float | None  # the largest found
    erratum: Markup  # its section of the errata page
    symbols: list[Symbol]
    files: dict[str, str]


def _panel(theorem: Theorem, report: Report, seed: int) -> Panel | None:
    """On the counterexample of the first false line, or else on an ordinary small instance."""
    claims, broken = [x.result.claim for x in report.lines], report.first_broken
    instance = (
        broken.result.instance if broken else ordinary_instance(claims[-1], theorem.steps, seed)
    )
    return panel(claims, instance, bool(broken), seed) if instance else None


def _numbers(theorem: Theorem, report: Report, exhibits: Exhibits, seed: int) -> dict[str, Any]:
    found = _panel(theorem, report, seed)
    if not found or (report.first_broken and not (found.sliders or report.steps)):
        return {"panel": None}
    if report.first_broken:  # whose counterexample the page shows already
        return {"panel": found, "example": None}
    m, claim = found.instance.mdp, report.conclusion.result.claim
    caption = f"The sliders start from this example, which has {size_of(m)}."
    return {
        "panel": found,
        "example": exhibits.picture("example", pictures.diagram(m), caption),
        "given": [*paper.given(claim, found.instance, [x.name for x in found.sliders])],
    }


def _own_words(theorem: Theorem, lines: list[Claim]) -> dict[str, str]:
    """The LaTeX and the docstring of each word that the theorem's file defines for it."""
    heads = (x.head for x in lets(lines[-1], [x.conclusion for x in lines]))
    found = {
        latex(x): theorem.function.__globals__.get(x.name) for x in heads if x.args is not None
    }
    docs = {key: x.quoted.function.__doc__ for key, x in found.items() if isinstance(x, Definition)}
    return {key: " ".join(doc.split()) for key, doc in docs.items() if doc}


def _links(course: Course, report: Report) -> dict[str, Link]:
    """To each step, and to the page of each theorem that a derivation cites."""
    cited = {x.name for line in report.lines for x in line.uses if x.source == "theorem"}
    return {x.label: Link(x.label, f"#step-{x.number}") for x in report.steps} | {
        key: Link(inline(x.heading), f"../{course.page(key)}")
        for key, x in course.entries.items()
        if key in cited
    }


def _proof_files(report: Report, exhibits: Exhibits) -> list[str]:
    result = report.conclusion.result
    if not (result.verdict is Verdict.PROVED and result.outcome and result.outcome.certificate):
        return []
    stated = as_latex(statements.statement(result.claim, [x.result.claim for x in report.steps]))
    source = f"% Needs \\usepackage{{amsmath, amssymb, amsthm}}.\n{stated}\n{report.latex()}\n"
    return [
        exhibits.add("proof.tex", source),
        exhibits.add("proof.json", answer.dumps(result.to_json())),
    ]


def _evidence(
    course: Course, theorem: Theorem, study: Study, exhibits: Exhibits, seed: int
) -> dict[str, Any]:
    report, tightness, trend = study.report, study.tightness, study.trend
    claim, steps = report.conclusion.result.claim, [x.result.claim for x in report.steps]
    derivations = Derivations(report.lines, _links(course, report))
    variants = (x.mutant.claim for x in (*study.trials, *study.of_steps.values()) if x)
    shown = [x.conclusion for x in steps] + derivations.terms
    further = [y for x in variants for y in (x.conclusion, *x.stated_assumptions)]
    return _numbers(theorem, report, exhibits, seed) | {
        "study": study,
        "statement": [*statements.statement(claim, lean=True)],
        "only_in_steps": [*statements.only_in_steps(claim, steps)],
        "main_symbols": notation.symbols(claim, [x.conclusion for x in steps]),
        "own_words": _own_words(theorem, [*steps, claim]),
        "symbols": notation.symbols(claim, shown + further),
        "derivations": derivations,
        "proof_files": _proof_files(report, exhibits),
        "counterexample": exhibits.exhibit("counterexample", report.conclusion.result),
        "broken": {x.number: exhibits.exhibit(f"step{x.number}", x.result) for x in report.steps},
        "tightest": None if tightness is None else exhibits.exhibit("tightest", tightness),
        "trend": None if trend is None else exhibits.picture("trend", pictures.figure_of(trend)),
    }


def entry_page(course: Course, entry: Entry, found: Study | Run, seed: int = 0) -> Summary:
    exhibits, ratio = Exhibits(entry.id), None
    if isinstance(found, Study):
        assert isinstance(entry, Theorem)
        verdict = str(found.report.conclusion.verdict)
        status = found.report.status_expecting(entry.expect)
        context = _evidence(course, entry, found, exhibits, seed)
        ratio = None if found.tightness is None else found.tightness.ratio
    else:
        verdict, status = found.verdict, found.exit_status
        source = inspect.getsource(entry.function)
        context = {"study": None, "run": found, "source": source, "symbols": []}
    curves = None if course.file else pictures.curves(entry.id)
    order = [None, *course.entries.values(), None]
    related = course.with_premises([entry]) + course.used_by(entry)
    context |= {
        "entry": entry,
        "verdict": verdict,
        "status": status,
        "curves": curves and exhibits.picture("curves", curves),
        "topic": next(x for x in course.topics if entry in x.entries),
        "before": order[order.index(entry) - 1],
        "after": order[order.index(entry) + 1],
        "related": [x for x in order if x in related],
    }
    exhibits.add("html", render("theorem.html", course, "../", **context))
    erratum = Markup(render("erratum.html", course, **context) if entry.erratum else "")
    return Summary(entry.id, verdict, status, ratio, erratum, context["symbols"], exhibits.files)


def shared_pages(course: Course, found: Mapping[str, Summary], budget: Budget) -> dict[str, str]:
    entries = course.entries.values()
    linked = [x for x in entries if course.used_by(x) or set(x.uses) & set(course.entries)]
    groups = {key: [x for x in linked if x.setting == key] for key in SETTINGS}
    context: dict[str, Any] = {
        "found": found,
        "budget": budget,
        "counts": Counter(x.verdict for x in found.values()),
        "surprises": [x for x in entries if found[x.id].status],
        "families": {key: course.with_premises(group) for key, group in groups.items() if group},
        "notation": notation.sections(y for x in found.values() for y in x.symbols),
    }
    templates = files("theorycheck.apps.report") / "templates"
    pages = {name: render(name, course, **context) for name in _PAGES}
    return pages | {name: (templates / name).read_text("utf-8") for name in _ASSETS}
