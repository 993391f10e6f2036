"""A document as Markdown."""

import re
from collections.abc import Iterable
from textwrap import indent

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
    bulleted,
    chain_as_lines,
    spans,
    typeset,
)


def as_markdown(blocks: Iterable[Block], notebook: bool = False) -> str:
    """In GitHub's dialect, or for a notebook in Jupyter's."""
    escape = _as_entity if notebook else _with_backslash

    def prose(text: str) -> str:
        parts = re.split(r"(`[^`|]+`)", re.sub(r"\s+", " ", text))
        parts[::2] = (re.sub(r"[\\`*_\[\]<>$|~&#]", escape, x) for x in parts[::2])
        return "".join(parts)

    def span(x: Span) -> str:
        match x:
            case Link(text, target):
                return f"[{joined(text)}]({target.replace('(', '%28').replace(')', '%29')})"
            case Strong(text):
                return f"**{joined(text)}**"
            case Emphasis(text):
                return f"*{joined(text)}*"
            case Math(latex):
                return (
                    f"${_without_markup(latex)}$" if notebook else f"$`{_without_markup(latex)}`$"
                )
        return prose(x)

    def joined(paragraph: Paragraph) -> str:
        return "".join(map(span, spans(paragraph)))

    def line(paragraph: Paragraph) -> str:
        return re.sub(r"^(\d*)([-+.)])", r"\1\\\2", joined(paragraph).strip())  # or it is a list

    def written(block: Block) -> str:
        match block:
            case Heading(title, level):
                return f"{'#' * level} {joined(title)}"
            case Verbatim(lines, language):
                fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", lines))])
                return f"{fence}{language}\n{lines}\n{fence}"
            case Formula(latex):
                return (
                    f"$$\n{_without_markup(latex)}\n$$"
                    if notebook
                    else written(Verbatim(latex, "math"))
                )
            case Relations():
                return as_markdown(chain_as_lines(block), notebook)
            case Table(header, rows):
                cells = [[*map(joined, header)], ["---"] * len(header)]
                cells += ([*map(line, row)] for row in rows)
                return "\n".join(f"| {' | '.join(row)} |" for row in cells)
            case Items():
                return bulleted(block, lambda item: as_markdown(item, notebook))
            case Indented(inner):
                return indent(as_markdown(inner, notebook), "> ", lambda _: True)
            case Image(source, description):
                return f"![{prose(description)}]({source})"
        assert not isinstance(block, Typeset)
        return line(block)

    return "\n\n".join(map(written, typeset(blocks)))


def _without_markup(latex: str) -> str:
    """The same formula, with no character that could start a tag or end a table's cell."""
    spelt = {r"\|": r"\Vert ", "|": r"\vert ", "<": r"\lt ", ">": r"\gt ", "`": "'"}
    written = re.sub(r"\\.|[|<>`]", lambda x: spelt.get(x[0], x[0]), latex)
    return " ".join(written.split())


def _with_backslash(found: re.Match[str]) -> str:
    return "\\" + found[0]


def _as_entity(found: re.Match[str]) -> str:
    """Jupyter looks for `$` and `\\[` both before and after it reads Markdown."""
    entity = f"&#{ord(found[0])};"
    return f"<span>{entity}</span>" if found[0] in "$\\" else entity
