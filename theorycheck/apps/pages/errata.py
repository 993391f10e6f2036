"""The errata page: what is printed, the smallest counterexample found, and the repair.

The search finds each counterexample, and it is then kept beside the page as an answer file. So the
page does not change with the search, and a reader can verify it. No property reads those files.
"""

from collections.abc import Iterator
from pathlib import Path
from textwrap import dedent

from theorycheck.apps import blocks
from theorycheck.apps.pages.results import GENERATED, link
from theorycheck.backends.exact import certify
from theorycheck.core.errors import InputError
from theorycheck.io import answer, catalogue
from theorycheck.io.document import Block, Heading, Paragraph, Strong, Table, Verbatim
from theorycheck.io.files import read_json
from theorycheck.io.markdown import as_markdown
from theorycheck.io.prose import inline, prose
from theorycheck.kernel.counterexamples import Status
from theorycheck.library import read
from theorycheck.search import rendering
from theorycheck.search.scheduler import Budget
from theorycheck.search.statistics.replay import replay
from theorycheck.syntax.theorem import Entry, Theorem
from theorycheck.verdicts.judge import judge

FOLDER = "errata"  # of the answer files, beside the page

_INTRODUCTION = """\
Slides compress, and these are the places where the two decks of the [catalogue](catalogue.md) do
not survive a literal reading. A statement is **wrong** if it is false as printed, and **informal**
if the idea is right and only the letter fails. Each has a short repair. The
[remarks](#remarks) at the end are no errata.

Where a slide says that something exists, the claim that is refuted is a consequence of it. Each
counterexample is the smallest that the search and its shrinking reached. It is certified exactly,
or for a claim about random runs, at an error level of 1e-6. The decks were read as text extracted
from the slides, so a slide with no title there is named by its opening words."""

_REMARKS = """\
These claims are false, but no slide makes them. Each is a reading that a student might try."""


def errata() -> list[Entry]:
    """The wrong statements and then the informal ones, each in the order of the catalogue."""
    found = [x for x in catalogue.entries().values() if x.erratum]
    return sorted(found, key=lambda x: bool(x.erratum and x.erratum.informal))


def remarks() -> list[Entry]:
    return [x for x in catalogue.entries().values() if x.remark]


def _saved(theorem: Theorem, docs: Path) -> str | None:
    """The saved counterexample as text, if it still refutes the theorem as it now stands."""
    try:
        data = read_json(docs / FOLDER / f"{theorem.id}.json")
        claim, instance = answer.parse(data)
    except InputError:
        return None
    if claim.statement != theorem.statement:
        return None
    if claim.draws:
        entry, fails = None, replay(claim, instance, data.get("statistics"), seed=0).verified
    else:
        certificate = certify(claim, instance)
        entry, fails = certificate.entry, certificate.status is Status.FAILS
    return dedent(rendering.witness(claim, instance, entry)) if fails else None


def find_counterexamples(docs: Path) -> Iterator[Path]:
    """Search for those that are missing or out of date, and give the files that were written."""
    (docs / FOLDER).mkdir(exist_ok=True)
    for entry in errata() + remarks():
        if isinstance(entry, Theorem) and entry.expect == "refuted" and not _saved(entry, docs):
            result = judge(read(entry.statement), Budget(effort=10))
            if not result.counterexample:
                raise InputError(f"`{entry.id}` is recorded as false, but is {result.verdict}.")
            result.save(path := docs / FOLDER / f"{entry.id}.json", overwrite=True)
            yield path


def _evidence(entry: Entry, docs: Path) -> Iterator[Block]:
    yield from prose(entry.doc.replace("\n\n", " ", 1))
    if not isinstance(entry, Theorem) or entry.expect != "refuted":
        yield "Nothing literal can be refuted. See ", link(entry.id, "catalogue.md"), "."
        return
    if (shown := _saved(entry, docs)) is None:
        problem = f"{docs / FOLDER} has no current counterexample to `{entry.id}`."
        raise InputError(problem, f"Run `python -m theorycheck.apps.pages {docs}`.")
    how = "Replay its random runs" if entry.statement.draw else "Check it exactly"
    yield from ((Strong(inline(entry.heading)),), blocks.theorem_statement(entry))
    yield (
        Strong("Counterexample."),
        f" {how} with `theorycheck verify docs/{FOLDER}/{entry.id}.json`.",
    )
    yield Verbatim(shown, "text")


def _source(entry: Entry) -> str:
    return f"Source: {entry.citation}" if entry.citation else ""


def page(docs: Path) -> str:
    rows, sections = list[list[Paragraph]](), list[Block]()
    for entry in errata():
        erratum = entry.erratum
        assert erratum
        judgement = "informal" if erratum.informal else "wrong"
        repaired = (link(erratum.repaired_by, "catalogue.md"),) if erratum.repaired_by else ()
        rows.append([(link(entry.id),), judgement, inline(entry.heading), repaired])
        sections += [
            Heading(entry.id, 2),
            ("The slide is ", Strong(judgement), *inline(f". {_source(entry)}")),
            (Strong("As printed"), *inline(f", in our words. {erratum.printed}")),
            *_evidence(entry, docs),
            (
                Strong("Repair."),
                " ",
                *inline(erratum.repair),
                *((" See ", *repaired, ".") if repaired else ()),
            ),
        ]
    sections += [Heading("Remarks", 2), _REMARKS]
    for entry in remarks():
        sections += [Heading(entry.id, 3), *prose(_source(entry)), *_evidence(entry, docs)]
    overview = Table(["id", "slide is", "result", "repaired in"], rows)
    return f"{GENERATED}\n\n# Errata\n\n{_INTRODUCTION}\n\n{as_markdown([overview, *sections])}\n"
