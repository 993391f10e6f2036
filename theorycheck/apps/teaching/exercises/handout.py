"""What students are given: the questions as HTML and LaTeX, a blank sheet, and a practice file.

All of it is made from each exercise's task, which holds no answer. Nothing is solved.
"""

import html
import re
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path

from theorycheck.apps.report.folder import publish
from theorycheck.apps.teaching.exercises.course import Homework
from theorycheck.apps.teaching.exercises.exercise import Exercise, points_text
from theorycheck.apps.teaching.exercises.prove import Prove
from theorycheck.apps.teaching.exercises.sheets import blank_sheet
from theorycheck.core.words import Word
from theorycheck.io.document import Block, Heading, Items, Strong, Typeset, Verbatim, plain
from theorycheck.io.html import as_html
from theorycheck.io.prose import inline, prose
from theorycheck.io.tex import as_latex
from theorycheck.library import vocabulary
from theorycheck.syntax.source import Source

SHEET, PRACTICE = "sheet.json", "practice.py"
_TYPED_ANSWERS = ("repair", "prove")  # the kinds whose answers are formulas
_OF_PROOFS = ("T", "P", "Q", "sum_a", "max_a", "max", "min", "norm")  # words that steps will need
_FAMILIAR = ("abs", "exp", "log", "sqrt")

_PAGE = """\
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>
{style}
</style>
</head>
<body>
<main>
{body}
</main>
</body>
</html>
"""
_ARTICLE = r"""\documentclass{article}
\usepackage{amsmath, amssymb}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\renewcommand{\paragraph}[1]{\subsection*{\raggedright #1}}
\begin{document}

BODY

\end{document}
"""


def _opening(homework: Homework) -> Iterator[Block]:
    yield Heading(inline(homework.title), 1)
    yield from prose(homework.introduction)
    total = points_text(sum(x.points for x in homework.exercises.values()))
    yield (
        f"It is out of {total}. Put your name and your answers into `{SHEET}`, and hand that in. "
        "Type a formula between the quotes as Python would have it, with every `*`, as in "
        '`"3 * x**2 / (1 + x)"`. You may add a `reason`, for your instructor to read. A '
        "comparison of arrays must hold in every entry."
    )
    if proof := next(iter(_proofs(homework)), None):
        yield "If you have theorycheck, you can try a proof before you hand it in:"
        yield Verbatim(f"theorycheck exercise {proof.id} --from {PRACTICE} --answer {SHEET}")


def _question(number: int, exercise: Exercise) -> Iterator[Block]:
    yield Heading((f"{number}. ", *inline(exercise.title or exercise.id)), 2)
    yield Strong(f"{points_text(exercise.points)}."), f" On the sheet: `{exercise.id}`."
    yield from prose(exercise.theorem.idea)
    for block in exercise.task():
        yield block
        if isinstance(block, Typeset) and exercise.kind in _TYPED_ANSWERS:
            yield "As it is typed:"
            yield Verbatim(re.sub(r"(?m)^  ", "", block.plain))


def _names_in(blocks: Iterable[Block]) -> Iterator[str]:
    """Those in formulas and in code."""
    for block in blocks:
        if isinstance(block, Typeset | Verbatim):
            code = block.plain if isinstance(block, Typeset) else block.text
        else:
            code = " ".join(re.findall("`(.*?)`", block)) if isinstance(block, str) else ""
        yield from re.findall(r"[A-Za-z_]\w*", code)


def _definition(word: Word) -> str:
    """Its equation or its body, if that is short and uses only what a student may."""
    given = re.sub(r"\bx\b", _applied(word), word.equation) if word.equation else word.body
    if not isinstance(given, str) or re.search(r" for |len\(|@", given):
        return ""
    words = vocabulary()[word.setting]
    if any(words[x][0].internal for x in re.findall(r"\w+", given) if x in words):
        return ""
    return given if word.equation else f"{_applied(word)} == {given}"


def _applied(word: Word) -> str:
    names = ", ".join(name for name, _ in word.parameters or ())
    return word.name if word.parameters is None else f"{word.name}({names})"


def _words(exercise: Exercise) -> set[Word]:
    """Those that its question shows, and those that define them."""
    words, found = vocabulary()[exercise.claim.setting], set[Word]()
    shown = [*_names_in(exercise.task()), *(_OF_PROOFS if isinstance(exercise, Prove) else ())]
    pending = [x for x in shown if x not in exercise.claim.scope.names]
    while pending:
        for word in words.get(pending.pop(), ()):
            if not (word in found or word.internal or word.name in _FAMILIAR):
                found.add(word)
                parameters = dict(word.parameters or ())
                pending += (x for x in re.findall(r"\w+", _definition(word)) if x not in parameters)
    return found


def _notation(homework: Homework) -> Iterator[Block]:
    words = {word for x in homework.exercises.values() for word in _words(x)}
    settings = dict.fromkeys(x.claim.setting for x in homework.exercises.values())
    for setting in settings:
        yield Heading(f"Notation, in the {setting} setting" if len(settings) > 1 else "Notation", 2)
        entries = []
        for word in sorted(words, key=lambda x: (x.name.lower(), x.usage)):
            if word.setting == setting:
                equals = f" `{equation}`." if (equation := _definition(word)) else ""
                entries.append([f"`{word.usage}`: {word.meaning}{equals}"])
        yield Items(entries)


def _as_page(homework: Homework) -> str:
    """A hint stays folded until it is asked for."""
    parts = [as_html(_opening(homework))]
    for number, exercise in enumerate(homework.exercises.values(), 1):
        parts.append(as_html(_question(number, exercise)))
        parts += (
            f"<details><summary>Hint {k}</summary>{as_html(prose(hint))}</details>"
            for k, hint in enumerate(exercise.hints, 1)
        )
    parts.append(as_html(_notation(homework)))
    style = files("theorycheck.apps.report").joinpath("templates/style.css").read_text("utf-8")
    title = html.escape(plain(inline(homework.title)))
    return _PAGE.format(title=title, style=style, body="\n".join(parts))


def _as_article(homework: Homework) -> str:
    """The hints come last, where they are not read by accident."""
    numbered = list(enumerate(homework.exercises.values(), 1))
    questions = (block for number, x in numbered for block in _question(number, x))
    hints: list[Block] = [
        (Strong(f"Question {number}, hint {k}."), " ", *inline(hint))
        for number, x in numbered
        for k, hint in enumerate(x.hints, 1)
    ]
    ending = [Heading("Hints", 2), *hints] if hints else []
    body = as_latex([*_opening(homework), *questions, *_notation(homework), *ending])
    return _ARTICLE.replace("BODY", body)


def _proofs(homework: Homework) -> list[Prove]:
    return [x for x in homework.exercises.values() if isinstance(x, Prove)]


def _source(exercise: Prove) -> Iterator[str]:
    """The exercise as an instructor would write it, without its steps."""
    given = exercise.shown.statement
    options = f"points={exercise.points}, citing={[*exercise.citing]}"
    yield f"\n\n@prove({options}, limit={exercise.most_premises})\n@{given.setting}.theorem"
    yield f"def {exercise.id.replace('-', '_')}({given.forall}):"
    for let in given.let:
        head, _, body = Source.of(let).text.partition("=")
        name, bracket, parameters = head.strip().removesuffix(")").partition("(")
        yield f"    {name} = lambda {parameters}:{body}" if bracket else f"    {name} ={body}"
    yield from (f"    assume({x})" for x in given.assume)
    yield f"    return {given.claim}"


def _practice(proofs: list[Prove]) -> str:
    """Words need no import, since a theorem is read and never run."""
    settings = sorted({x.claim.setting for x in proofs})
    opening = [
        '"""The proofs of the handout, with no solutions. They are marked here as they will be."""',
        "\nfrom __future__ import annotations\n",
        f"from theorycheck import {', '.join(settings)}",
        "from theorycheck.teaching.exercises import prove",
    ]
    return "\n".join([*opening, *(line for x in proofs for line in _source(x))]) + "\n"


def write(homework: Homework, folder: Path, overwrite: bool = False) -> list[Path]:
    """Only the unedited files of an earlier handout are replaced, unless `overwrite`."""
    contents = {
        "handout.html": _as_page(homework),
        "handout.tex": _as_article(homework),
        SHEET: blank_sheet(homework.exercises),
    }
    if proofs := _proofs(homework):
        contents[PRACTICE] = _practice(proofs)
    publish(folder, contents, overwrite, "handout")
    return [folder / name for name in contents]
