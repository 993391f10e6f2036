"""A document as LaTeX that stays within the margins of an article. It needs amsmath and amssymb."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from math import ceil
from typing import TypeAlias

from theorycheck.io import widths
from theorycheck.io.document import (
    Block,
    Emphasis,
    Formula,
    Heading,
    Image,
    Indented,
    Items,
    Link,
    Math,
    Paragraph,
    Relations,
    Span,
    Strong,
    Table,
    Typeset,
    Verbatim,
    spans,
    typeset,
)
from theorycheck.io.mathml import width

# Widths, in ems. A line of `article` has 34.5, and widths are only estimated.
_LINE, _SHORT = 30, 8
_ROWS = 24  # of a table that fits a page
_DIGITS = 20  # after which a number may break
_SPELT = {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
_TOKEN = re.compile(r"\\begin\{(\w+)\}.*?\\end\{\1\}|\\[A-Za-z]+|\\.|\d+|.", re.S)
_LONG_FRACTION = re.compile(
    rf"\\frac\{{(?=\d{{{_DIGITS}}}|\d+\}}\{{\d{{{_DIGITS}}})(\d+)\}}\{{(\d+)\}}"
)
_TAKES_NO_GROUP = re.compile(r"[^\\^_].*|\\[^A-Za-z]|\\(le|ge|cdot|mapsto|in|max|min|sum|sim|iff)|")

Group: TypeAlias = "list[str | Group]"


def escaped(text: str) -> str:
    """Text that LaTeX prints as it is. A character past Latin-1's letters is given by its code."""

    def spelt(c: str) -> str:
        if c in "#$%&_{}":
            return "\\" + c
        known = " " <= c <= "~" or ("À" <= c <= "ÿ" and c.isalpha() and c not in "ÐÞðþ")
        return _SPELT.get(c, c) if known else f"U+{ord(c):04X}"

    return "".join(map(spelt, re.sub(r"\s+", " ", text)))


def _grouped(tokens: Iterator[str]) -> Group:
    group: Group = []
    for token in tokens:
        if token == "}":
            break
        group.append(_grouped(tokens) if token == "{" else token)
    return group


def _whole(x: str | Group) -> str:
    return x if isinstance(x, str) else "{" + "".join(map(_whole, x)) + "}"


def _without_wide_fractions(group: Group) -> Group:
    """A fraction that is wider than a line becomes a quotient in brackets."""
    for k in (k for k, x in enumerate(group[:-2]) if x == r"\frac"):
        if width("".join(map(_whole, group[k : k + 3]))) > _LINE:
            quotient: Group = ["((", group[k + 1], ")", "/", "(", group[k + 2], "))"]
            return [*group[:k], *quotient, *_without_wide_fractions(group[k + 3 :])]
    return group


def _without_wide_roots(group: Group) -> Group:
    """A root that is wider than a line becomes a power."""
    for k in (k for k, x in enumerate(group[:-1]) if x == r"\sqrt"):
        if width(_whole(group[k + 1])) > _LINE:
            power: Group = ["(", group[k + 1], ")^{1/2}"]
            return [*group[:k], *power, *_without_wide_roots(group[k + 2 :])]
    return group


def _loosened(group: Group, size: str) -> str:
    """Without the braces that only group, and with brackets that do not span what they hold."""
    parts, group = [], _without_wide_roots(_without_wide_fractions(group))
    for k, x in enumerate(group):
        before, after = group[k - 1] if k else "", group[k + 1 : k + 2]
        if isinstance(x, list) and before == r"\mbox":
            parts.append(_whole(x).replace(" ", r"}\ \allowbreak\mbox{"))
        elif isinstance(x, list):
            is_argument = isinstance(before, str) and not _TAKES_NO_GROUP.fullmatch(before)
            is_argument = is_argument or group[max(k - 2, 0)] == r"\frac"
            is_base = after in (["^"], ["_"]) and x[-2:-1] != [r"\right"]
            parts.append(_whole(x) if is_argument or is_base else f" {_loosened(x, size)}")
        elif x in (r"\left", r"\right"):
            parts.append(size + x[1])
        elif x.isdigit():
            parts.append(r"\allowbreak ".join(re.findall(rf".{{1,{_DIGITS}}}", x)))
        else:
            parts.append(rf"{x}\allowbreak " if x in (",", r"\,", "/") else x)
    return "".join(parts)


def _breakable(latex: str) -> str:
    """The same formula, which TeX may break inside its brackets too."""
    tokens = (x[0] for x in _TOKEN.finditer(_LONG_FRACTION.sub(r"\1/\2", latex)))
    size = r"\Big" if re.search(r"\\(frac|sum)", latex) else r"\big"
    return re.sub(" +", " ", _loosened(_grouped(tokens), size)).strip()


def _display(latex: str) -> str:
    if width(latex) <= _LINE:
        return f"\\[\n  {latex}\n\\]"
    return f"\\begin{{center}}\n  $\\displaystyle {_breakable(latex)}$\n\\end{{center}}"


def _span(x: Span) -> str:
    match x:
        case Math(latex):
            return f"${latex if width(latex) <= _SHORT else _breakable(latex)}$"
        case Strong(text):
            return rf"\textbf{{{_line(text)}}}"
        case Emphasis(text):
            return rf"\emph{{{_line(text)}}}"
        case Link(text):
            return _line(text)
    parts = re.split(r"`([^`]+)`", x)
    return "".join(
        rf"\texttt{{{escaped(y)}}}" if k % 2 else escaped(y) for k, y in enumerate(parts)
    )


def _line(paragraph: Paragraph) -> str:
    return "".join(map(_span, spans(paragraph)))


def _paragraph(paragraph: Paragraph) -> str:
    """One that holds maths or code is left ragged, since neither can be hyphenated."""
    written = _line(paragraph).strip()
    is_rigid = "$" in written or r"\texttt" in written
    return (
        rf"{{\raggedright {written}\par}}"
        if is_rigid and widths.width(paragraph) > _LINE
        else written
    )


def _chain(chain: Relations) -> str:
    terms = max(map(width, [chain.first, *(f"{sign} {x}" for sign, x, _ in chain.links)]))
    if (
        terms + max((widths.width(why) for *_, why in chain.links), default=0) + widths.GUTTER
        <= _LINE
    ):
        rows = (rf"  &{sign} {x} && \text{{{_line(why)}}}" for sign, x, why in chain.links)
        return _within("align*", " \\\\\n".join([f"  &{chain.first}", *rows]))
    links = (
        rf"  $\displaystyle{{}} {sign} {_breakable(x)}$ \\* \hspace*{{2em}}{{\small {_line(why)}}}"
        for sign, x, why in chain.links
    )
    first = rf"  $\displaystyle {_breakable(chain.first)}$"
    return _within("flushleft", " \\\\[1ex]\n".join([first, *links]))


def _within(environment: str, body: str, options: str = "") -> str:
    return f"\\begin{{{environment}}}{options}\n{body}\n\\end{{{environment}}}"


def _cell(x: Paragraph, room: float) -> str:
    if widths.width(x) > room:
        return rf"\parbox[t]{{{room:.0f}em}}{{\raggedright {_line(x)}\strut}}"
    return "".join(f"${y.latex}$" if isinstance(y, Math) else _span(y) for y in spans(x))


def _height(x: Paragraph, room: float) -> int:
    """In lines, which may be as little as half full."""
    return ceil(2 * widths.width(x) / room) if widths.width(x) > room else 1


def _tabulars(whole: Table) -> Iterator[str]:
    """A table too wide or too long for a page is cut up."""
    for table, rooms in widths.narrowed(whole, _LINE):
        shape = "|".join(filter(None, ["c" * table.keys, "c" * (len(rooms) - table.keys)]))
        heights = (max(map(_height, row, rooms)) for row in table.rows)
        for some in widths.filled(dict(enumerate(heights)), _ROWS):
            lines = [table.header, *(table.rows[k] for k in some)]
            head, *body = ("  " + " & ".join(map(_cell, x, rooms)) + r" \\" for x in lines)
            grid = _within("tabular", "\n".join([head + r" \hline", *body]), f"{{{shape}}}")
            yield _within("center", f"\\renewcommand{{\\arraystretch}}{{1.3}}\n{grid}")


def _block(block: Block) -> str:
    match block:
        case Heading(title):
            return rf"\paragraph{{{_line(title)}}}"
        case Verbatim(lines):
            rows = (rf"\mbox{{}}{escaped(x)}" for x in lines.split("\n"))
            return _within("flushleft", " \\\\\n".join(rows), r"\ttfamily\small")
        case Formula(latex):
            return _display(latex)
        case Relations():
            return _chain(block)
        case Table():
            return "\n".join(_tabulars(block))
        case Items(items, numbered):
            body = "\n".join(rf"\item{{}} {as_latex(x)}" for x in items)
            return _within("enumerate" if numbered else "itemize", body)
        case Indented(inner):
            return as_latex(inner)
        case Image(description=description):
            return _paragraph(description)
    assert not isinstance(block, Typeset)
    return _paragraph(block)


def as_latex(blocks: Iterable[Block]) -> str:
    """A display belongs to the sentences around it, so no empty line parts them."""
    written, was_display = "", False
    for block in typeset(blocks):
        is_display = isinstance(block, Formula | Relations | Table)
        written += ("\n" if is_display or was_display else "\n\n") + _block(block)
        was_display = is_display
    return written.lstrip("\n")
