"""The symbols that formulas use, each with its meaning and its definition.

A word's entry is made from its definition in the library, so it cannot differ from what is checked.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import product

from theorycheck.apps.report.symbols import (
    ARRAYS,
    CHANCES,
    DRAWN,
    FORMS,
    FUNCTION,
    GENERAL,
    IN_MODEL,
    PATH,
    PATH_FIELDS,
    QUANTIFIERS,
    RANDOM,
    SAMPLE,
    SIMPLEX,
    Symbol,
    described,
)
from theorycheck.core import terms
from theorycheck.core.errors import InputError
from theorycheck.core.kinds import KINDS, SETTINGS, Kind
from theorycheck.core.rewrite import rewrite
from theorycheck.core.terms import Call, Term, written
from theorycheck.core.words import Word
from theorycheck.io import mathml
from theorycheck.io.document import Block, Formula, Math, Span
from theorycheck.io.prose import inline
from theorycheck.io.statements import declarations, listed
from theorycheck.library import read, vocabulary
from theorycheck.syntax.claim import Claim, Statement
from theorycheck.syntax.draws import FIELD_MEANINGS, SAMPLERS
from theorycheck.syntax.latex import latex, name
from theorycheck.syntax.text import chain, text
from theorycheck.syntax.untyped import untyped_latex

_FIRST = ("States", "Actions", "Steps", "S", "A", "H", "h", "P", "P(v)", "r", "gamma", "mu")
_NOT_ELEMENTARY = ("kl", "tv", "norm", "radius", "relent")  # of operations that have a sign


def _shown(roots: Iterable[Term]) -> Iterator[Term]:
    """Every term that is printed, with the definitions of lets but not those of words."""
    seen, pending = set[Term](), list(roots)[::-1]
    while pending:
        if (term := written(pending.pop())) not in seen:
            seen.add(term)
            yield term
            is_hidden = isinstance(term, terms.Defined) and not isinstance(term, terms.Named)
            body = getattr(term, "body", None) if is_hidden else None
            pending += (x for x in reversed(term.children) if x is not body)


def _kinds_for(kind: Kind) -> list[str]:
    """Kinds of variable that a parameter of this kind may take, the most telling first."""
    if kind.name in KINDS or kind.item:
        return [kind.name]
    rows = ["Policy"] if kind.domain.stochastic else []
    return [*rows, "Table", "Vector", "Array[X, X]", "Array[X]"]


def _example(word: Word) -> tuple[Claim, Call] | None:
    """The word applied to variables that are named as its parameters are."""
    parameters = dict(word.parameters or ())
    conditions = {x: f"{x} > 0" for x, kind in parameters.items() if kind.sort == "condition"}
    arguments = ", ".join(conditions.get(x, x) for x in parameters)
    call = word.name if word.parameters is None else f"{word.name}({arguments})"
    for chosen in product(*map(_kinds_for, parameters.values())):
        declared = ["X: Set"] if any("[X" in x for x in chosen) else []
        declared += (
            f"{x}: {'Real' if x in conditions else y}"
            for x, y in zip(parameters, chosen, strict=True)
        )
        with suppress(InputError):
            claim = read(Statement(call, word.setting, ", ".join(declared)), sort=None)
            if isinstance(term := written(claim.conclusion), Call) and term.word is word:
                return claim, term
    return None


def _is_public(term: Term) -> bool:
    return not any(isinstance(x, Call) and x.word.internal for x in _shown([term]))


def _without_backup(term: Term) -> Term | None:
    """A book writes the lookahead out."""
    return term.body if isinstance(term, Call) and term.word.name == "backup" else None


def _defining(call: Call) -> Term | None:
    """The equation that only its value meets, or else its body, if a reader could follow that."""
    if call.word.equation and _is_public(call.equation[1]):
        return call.equation[1]
    is_telling = isinstance(call.word.body, str) and _is_public(call.body)
    if not is_telling or mathml.plain(latex(call.body)).replace(" ", "") == mathml.plain(
        latex(call)
    ):
        return None
    return rewrite(call.body, _without_backup)


def _meaning(word: Word, claim: Claim) -> tuple[tuple[Span, ...], list[Term]]:
    """With each piece of code that is a formula set as maths; and the terms in those."""
    quoted = list[Term]()

    def term(code: str) -> Term:
        quoted.append(claim.read(code))
        return quoted[-1]

    def span(x: Span) -> Span:
        if isinstance(x, str) and x.startswith("`"):
            with suppress(InputError):
                return Math(untyped_latex(x.strip("`"), claim, term))
        return x

    return tuple(map(span, inline(word.meaning))), quoted


def _anchor(word: Word) -> str:
    """A browser tells `A` from `a` in a fragment, so the word's own spelling serves."""
    position = word.library.overloads(word).index(word)
    section = word.setting if word.reads_mdp else GENERAL
    return f"{section}-{word.name}" + (f"-{position + 1}" if position else "")


@cache
def _entry(word: Word) -> tuple[Symbol, list[Term]]:
    """Its entry, but for the symbols that it reads; and the terms in which those are."""
    section = word.setting if word.reads_mdp else GENERAL
    if not (example := _example(word)):
        return Symbol(_anchor(word), section, name(word.name), word.meaning, typed=word.usage), []
    claim, call = example
    meaning, shown = _meaning(word, claim)
    shown += [claim.read("P")] if word.name == "P" else []
    scope = listed(declarations(claim, claim.variables)) if word.reads_mdp else ()
    opening = ("For every ", *scope) if scope else ()
    definition: list[Block] = []
    if term := _defining(call):
        shown.append(term)
        if term.type.sort == call.type.sort:
            sign = r"\iff" if call.type.sort == "condition" else "="
            definition += [(*opening, ":")] if scope else []
            definition.append(Formula(f"{latex(call)} {sign} {latex(term)}"))
        else:
            solves = ", it is the only " if scope else "It is the only "
            definition += [(*opening, solves, Math("x"), " with"), Formula(latex(term))]
    is_elementary = not word.reads_mdp and bool(word.latex) and word.name not in _NOT_ELEMENTARY
    entry = Symbol(_anchor(word), section, latex(call), meaning, (*definition,), text(call))
    return replace(entry, is_elementary=is_elementary), shown


def _of_word(word: Word, around: tuple[Word, ...]) -> Symbol:
    """`around` are the words whose entries led here."""
    symbol, shown = _entry(word)
    reads = () if word in around else _symbols(shown, word.setting, (*around, word))
    return replace(symbol, reads=tuple(x for x in reads if x.anchor != symbol.anchor))


def _of_term(term: Term, setting: str, around: tuple[Word, ...]) -> Iterator[Symbol]:
    if getattr(term, "model", None):
        yield IN_MODEL
    match term:
        case Call(word=word):
            yield _of_word(word, around)
        case terms.Part(name=title):
            yield _of_word(_named(title, setting), around)
        case terms.Drawn(sampler=key) if key in SAMPLERS:
            sampler = SAMPLERS[key]
            yield from (DRAWN, FUNCTION) if any(x.free for x in term.children) else [DRAWN]
            yield described(key, sampler.latex, sampler.meaning, sampler.usage, RANDOM)
        case terms.Field(run=run, name=title):
            typed = f"{run.name}.{title}"
            yield described(typed, latex(term), FIELD_MEANINGS[title], typed, RANDOM)
        case terms.Chance(op=op):
            yield CHANCES[op]
        case terms.Form(template=template) if template.startswith("{}."):
            yield PATH_FIELDS
        case terms.Form(template=template):
            yield from (DRAWN, PATH if template.startswith("rollout") else SAMPLE)
        case terms.Sample():
            yield from (DRAWN, SAMPLE)
        case terms.Logic() if chain(term):
            return
        case terms.Reduce(op="all" | "any"):
            yield QUANTIFIERS
        case _ if type(term) in FORMS:
            yield FORMS[type(term)]


def _named(title: str, setting: str) -> Word:
    return next(x for x in vocabulary()[setting][title] if x.parameters is None)


def _symbols(roots: Iterable[Term], setting: str, around: tuple[Word, ...] = ()) -> list[Symbol]:
    found = (x for term in _shown(roots) for x in _of_term(term, setting, around))
    return [*{x.anchor: x for x in found}.values()]


def symbols(claim: Claim, others: Iterable[Term] = ()) -> list[Symbol]:
    """Those of a claim with the sets of its variables, and then those of the other terms."""
    setting, kinds = claim.setting, [x.kind.innermost for x in claim.variables]
    sets = [_of_word(_named(x, setting), ()) for x in _FIRST[:3] if x in vocabulary()[setting]]
    sets += [ARRAYS] if any(x.axes for x in kinds) else []
    sets += [SIMPLEX] if any(x.domain.stochastic for x in kinds) else []
    own = _symbols(
        [claim.conclusion, *claim.stated_assumptions, *claim.greedy.values(), *others], setting
    )
    return [*{x.anchor: x for x in (*sets, *own)}.values()]


def sections(used: Iterable[Symbol]) -> dict[str, list[Symbol]]:
    """The symbols with all that their entries read, each after those that define it."""
    found: dict[str, Symbol] = {x.anchor: x for x in (ARRAYS, SIMPLEX)}

    def add(symbol: Symbol) -> None:
        for x in symbol.reads:
            add(x)
        found.setdefault(symbol.anchor, symbol)

    for symbol in used:
        add(symbol)
    first = {x: k for k, x in enumerate(_FIRST)}
    ordered = sorted(found.values(), key=lambda x: first.get(x.typed, len(_FIRST)))
    groups = {key: [x for x in ordered if x.section == key] for key in (*SETTINGS, RANDOM, GENERAL)}
    return {key: group for key, group in groups.items() if group}
