"""The derivations of a theorem's lines as blocks, with links to the steps and facts they cite."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from textwrap import indent
from typing import NamedTuple

from theorycheck.apps import blocks
from theorycheck.core.terms import Term
from theorycheck.io import catalogue
from theorycheck.io.document import (
    Block,
    Formula,
    Heading,
    Link,
    Math,
    Paragraph,
    Span,
    Typeset,
    Verbatim,
)
from theorycheck.io.prose import inline
from theorycheck.io.statements import declarations, listed
from theorycheck.kernel.proofs import facts
from theorycheck.kernel.proofs.facts import Fact
from theorycheck.kernel.proofs.laws import LAWS
from theorycheck.library import read
from theorycheck.prover import derivation
from theorycheck.prover.checking import statement_of
from theorycheck.prover.narration import cited_as
from theorycheck.prover.outcome import Outcome, Use
from theorycheck.prover.typesetting import Typesetter
from theorycheck.search.result import Result, Verdict
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.latex import latex
from theorycheck.syntax.text import text
from theorycheck.verdicts.steps import Line

# The reasons that a derivation gives from rules that are built in, and the law that states each.
_LAW_OF = {
    "kinds": "kinds",
    "largest": "largest",
    "largest action": "largest",
    "optimum": "optimum",
}
_MARGIN = "    "
_BASES = {
    "A definition.": facts.DEFINITIONS,
    "An axiom.": (*facts.AXIOMS, *LAWS),
    "A lemma, derived from the definitions and axioms.": facts.LEMMAS,
    "Assumed here, and not derived.": facts.ASSUMED,
}


class Reference(NamedTuple):
    """What a derivation cites by one name."""

    heading: Heading
    statements: list[Block]
    claims: list[Claim]


def _of_facts(phrase: str, group: list[Fact], setting: str) -> Reference:
    claims = [read(statement_of(x, setting)) for x in group]
    title = phrase[0].upper() + phrase[1:]
    return Reference(Heading(title, 3), [*map(_stated, group, claims)], claims)


def _stated(fact: Fact, claim: Claim) -> Typeset:
    basis = next(words for words, group in _BASES.items() if fact in group)

    def typeset() -> Iterator[Block]:
        scope = listed([("every ", *x) for x in declarations(claim, claim.variables)])
        premises = listed([(Math(latex(x)),) for x in claim.assumptions])
        clauses = (" For ", *scope) if scope else ()
        clauses += (", if " if scope else " If ", *premises) if premises else ()
        yield basis, *clauses, ":" if clauses else ""
        yield Formula(latex(claim.conclusion))

    given = "; ".join(filter(None, [fact.forall, *fact.assume]))
    return Typeset(typeset, f"  {fact.claim}\n  {f'For {given}. ' if given else ''}{basis}")


def _of_theorem(use: Use) -> Reference:
    """By its name and its whole statement, if it is the catalogue's."""
    theorem = catalogue.theorems().get(use.name)
    if not theorem or text((claim := read(theorem.statement)).conclusion) != use.claim:
        return Reference(Heading(use.name, 3), [Verbatim(use.claim)], [])
    return Reference(Heading(inline(theorem.heading), 3), [blocks.statement(claim)], [claim])


class Derivations:
    """`elsewhere` has a link for what is stated outside them: a "step 2", or a theorem's id."""

    def __init__(self, lines: Sequence[Line], elsewhere: Mapping[str, Link] | None = None) -> None:
        claim, uses = lines[-1].result.claim, [x for line in lines for x in line.uses]
        used = {(x.name, x.claim) for x in uses}
        groups: dict[str, list[Fact]] = {}
        for reason, law in _LAW_OF.items():
            groups[cited_as(reason)] = [x for x in LAWS if x.name == law]
        for fact in (x for x in facts.FACTS if claim.setting in x.settings):
            if (fact.name, fact.claim) in used:
                groups.setdefault(cited_as(fact.name), []).append(fact)
        self._known = {
            x: partial(_of_facts, x, group, claim.setting) for x, group in groups.items()
        }
        self._known |= {x.name: partial(_of_theorem, x) for x in uses if x.source == "theorem"}
        self._elsewhere = elsewhere or {}
        self._cited: dict[str, Reference] = {}
        self._typesetter = Typesetter(claim, self._with_links)
        self._blocks = {
            x.number: self._typeset(x.result, x.result.outcome)
            for x in lines
            if x.result.outcome and x.verdict is Verdict.PROVED
        }

    def _typeset(self, result: Result, outcome: Outcome) -> Typeset:
        notes = outcome.caveats()
        if result.wherever or result.wherever_in_words:
            notes.append(f"It is {result.headline}.")
        written = [*self._typesetter.blocks(outcome.derivation), *map(self._note, notes)]
        told = "\n".join([*derivation.lines(outcome.derivation, len(_MARGIN)), *notes])
        return Typeset(lambda: written, indent(told, _MARGIN))

    def _note(self, note: str) -> Paragraph:
        """The name of a fact that is restated becomes a link to it."""
        found = re.fullmatch(r"(This restates ).*`(.*)`\.", note)
        if found and cited_as(found[2]) in self._known:
            return found[1], self._link(cited_as(found[2])), "."
        return note

    def _with_links(self, words: str) -> tuple[Span, ...]:
        before, by, reasons = words.partition("by ")
        phrases = [r"step \d+", *map(re.escape, sorted(self._known, key=len, reverse=True))]
        parts = re.split(rf"`?(?<![\w-])({'|'.join(phrases)})(?![\w-])`?", reasons)
        return before + by, *(self._link(x) if k % 2 else x for k, x in enumerate(parts))

    def _link(self, phrase: str) -> Span:
        if phrase in self._elsewhere or phrase not in self._known:
            return self._elsewhere.get(phrase, phrase)
        if phrase not in self._cited:
            self._cited[phrase] = self._known[phrase]()
        heading = self._cited[phrase].heading
        is_theorem = not isinstance(heading.text, str)
        return Link(heading.text if is_theorem else phrase, f"#{heading.anchor}")

    def of(self, line: Line) -> list[Block]:
        """Nothing, if the line is not proved."""
        return [self._blocks[line.number]] if line.number in self._blocks else []

    @property
    def cited(self) -> list[Reference]:
        return [*self._cited.values()]

    @property
    def terms(self) -> list[Term]:
        """All that the derivations and their references show."""
        claims = (x for reference in self.cited for x in reference.claims)
        stated = (y for x in claims for y in (*x.assumptions, x.conclusion))
        return [*self._typesetter.terms, *stated]

    def references(self) -> Iterator[Block]:
        """Under one heading, for the end of a document."""
        if self._cited:
            yield Heading("Results that are cited")
        for phrase, (heading, stated, _) in self._cited.items():
            title = heading.text if isinstance(heading.text, str) else f"`{phrase}`"
            yield Typeset(partial(list, [replace(heading, level=5)]), f"{title}:")
            yield from stated
