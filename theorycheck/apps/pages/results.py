"""The catalogue page: each result with its statement, source and steps."""

from collections.abc import Iterator

from theorycheck.apps import blocks
from theorycheck.io import catalogue
from theorycheck.io.document import Block, Heading, Link, Span, Strong, Table
from theorycheck.io.markdown import as_markdown
from theorycheck.io.prose import inline, prose
from theorycheck.io.statements import only_in_steps, statement
from theorycheck.library import read
from theorycheck.syntax.theorem import Entry, Theorem

GENERATED = "<!-- Generated from properties/ by `python -m theorycheck.apps.pages docs`. -->"

_INTRODUCTION = """\
Every result here is a function in `properties/`, and each of its steps is checked as a claim of its
own. A comparison holds in every entry. `theorycheck check ID` searches for a counterexample, and
`pytest properties -k ID` runs the result with its steps.

## Mutation testing

`theorycheck mutate ID` changes a claim in small ways, and checks each of these mutants. One that
is refuted shows that the search can find such a fault, or that an assumption is needed. One that
survives is a possible sharpening, or says no more than the claim. With no id, it shows each
theorem's first refuted mutant. It exits 3 if a theorem has none.

| change | example |
| --- | --- |
| shave, halve | the larger side times 0.99, or times 0.5 |
| assumption | without `communicating` |
| guard | a loop without its `if`; `x` for `x if c else y` |
| constant | `1.98` for `2` |
| exponent | `gamma**(t + 1)` for `gamma**t`; `sqrt(1 - gamma)` for `1 - gamma` |
| count | `vi(f, t - 1)` for `vi(f, t)` |
| index | `P[t, a, s]` for `P[s, a, t]`; `v[s]` for `v[t]` |
| transpose | `m` for `m.T` |
| swap | `d(pi)` for `d(rho)`; `uniform` for a policy; `min` for `max`; `P` for `M.P` |
| term, factor | without one summand, or one factor |

A mutant keeps both sides: neither becomes a constant, and the left side of an inequality loses no
term. `make test` checks what each result's mark requires.

| mark | requires |
| --- | --- |
| none | some mutant is refuted |
| tight | the claim is refuted once 1% is shaved off its larger side |
| loose | the bound is too slack for that, so (if not random) each step has a refuted mutant |
| false | the search refutes the claim itself, with no stored counterexample |
| plain, random | a fault that is planted in the code makes the check fail |

A plain result is an ordinary test, since the language cannot state it. The false results
that a slide prints as true are on the [errata](errata.md) page."""


def marks(entry: Entry) -> list[str]:
    found = {
        "false": entry.expect == "refuted",
        "tight": entry.tight,
        "loose": entry.loose,
        "plain": not isinstance(entry, Theorem),
        "random": isinstance(entry, Theorem) and entry.statement.draw,
    }
    return [mark for mark, applies in found.items() if applies]


def link(key: str, page: str = "") -> Link:
    return Link(key, f"{page}#{key}")


def _notes(entry: Entry) -> Iterator[Span]:
    erratum = f"errata.md#{entry.id}"
    if entry.citation:
        yield from (*inline(f"Source: {entry.citation}"), " ")
    for k, key in enumerate(entry.uses):
        yield from (", " if k else "Uses ", link(key))
    if entry.uses:
        yield ". "
    if entry.erratum:
        yield from ("See its ", Link("erratum", erratum), ". ")
    if entry.remark:
        yield from ("It is a ", Link("remark", erratum), ", and no erratum.")


def _section(entry: Entry) -> Iterator[Block]:
    yield Heading(entry.id, 3)
    yield Strong(inline(entry.heading)), f" ({', '.join(marks(entry))})" if marks(entry) else ""
    yield blocks.summary(entry)
    if isinstance(entry, Theorem):
        claim, steps = read(entry.statement), [read(x.statement) for x in entry.steps]
        yield from (*statement(claim, lean=True), *prose(entry.idea))
        yield from (*only_in_steps(claim, steps), *blocks.steps(entry))
    else:
        yield from prose(entry.idea)
    if entry.loose:
        instead = "" if "random" in marks(entry) else " So each step must have a refuted mutant."
        yield inline(f"Loose: {entry.loose}{instead}")
    if notes := tuple(_notes(entry)):
        yield notes


def page() -> str:
    found: list[Block] = []
    for topic in catalogue.topics():
        found += [Heading(inline(topic.title), 2), *prose(topic.introduction)]
        found.append(
            Table(
                ["id", "result", "mark"],
                [[(link(x.id),), inline(x.heading), ", ".join(marks(x))] for x in topic.entries],
            )
        )
        found += [block for entry in topic.entries for block in _section(entry)]
    return f"{GENERATED}\n\n# The catalogue\n\n{_INTRODUCTION}\n\n{as_markdown(found)}\n"
