"""A document is a sequence of blocks. This module defines them, and writes them as plain text.

`io.markdown`, `io.html` and `io.tex` are the other writers. Every writer shows a string as it is,
except that `backticks` mark code. `io.prose` reads an author's Markdown into blocks.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from textwrap import fill, indent
from typing import TypeAlias

from theorycheck.io import tables

WIDTH = 96  # of plain text


@dataclass(frozen=True)
class Strong:
    text: Paragraph


@dataclass(frozen=True)
class Emphasis:
    text: Paragraph


@dataclass(frozen=True)
class Link:
    text: Paragraph
    target: str


@dataclass(frozen=True)
class Math:
    latex: str
    plain: str = ""  # what plain text has, if not a transcription of the LaTeX


Span: TypeAlias = str | Strong | Emphasis | Link | Math
Paragraph: TypeAlias = str | tuple[Span, ...]


@dataclass(frozen=True)
class Heading:
    text: Paragraph
    level: int = 4

    @property
    def anchor(self) -> str:
        """The fragment that links to it, as Jupyter makes it."""
        return "-".join(plain(self.text).split())


@dataclass(frozen=True)
class Verbatim:
    text: str
    language: str = ""


@dataclass(frozen=True)
class Formula:
    latex: str


@dataclass(frozen=True)
class Relations:
    """A chain: its first term, and then a sign, a term and a reason for each link. In LaTeX."""

    first: str
    links: Sequence[tuple[str, str, Paragraph]]


@dataclass(frozen=True)
class Table:
    header: Sequence[Paragraph]
    rows: Sequence[Sequence[Paragraph]]
    keys: int = 0  # the number of leading columns that say which row it is


@dataclass(frozen=True)
class Items:
    items: Sequence[Sequence[Block]]
    numbered: bool = False


@dataclass(frozen=True)
class Indented:
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Image:
    source: str
    description: str


@dataclass(frozen=True)
class Typeset:
    """Blocks that are made only for a writer that typesets, and what plain text has instead."""

    blocks: Callable[[], Iterable[Block]]
    plain: str


Block: TypeAlias = (
    Paragraph
    | Heading
    | Verbatim
    | Formula
    | Relations
    | Table
    | Items
    | Indented
    | Image
    | Typeset
)


def spans(paragraph: Paragraph) -> tuple[Span, ...]:
    return (paragraph,) if isinstance(paragraph, str) else paragraph


def typeset(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from typeset(block.blocks()) if isinstance(block, Typeset) else [block]


def plain(paragraph: Paragraph) -> str:
    """One line of plain text."""
    from theorycheck.io import mathml

    def span(x: Span) -> str:
        if isinstance(x, Math):
            return x.plain or mathml.plain(x.latex)
        return x if isinstance(x, str) else plain(x.text)

    return "".join(map(span, spans(paragraph)))


def bulleted(block: Items, write: Callable[[Sequence[Block]], str]) -> str:
    """A list as plain text and Markdown both have it. `write` gives the text of an item."""
    marks = (f"{k}. " if block.numbered else "- " for k in range(1, len(block.items) + 1))
    return "\n".join(
        mark + indent(write(item), " " * len(mark)).lstrip()
        for mark, item in zip(marks, block.items, strict=True)
    )


def chain_as_lines(chain: Relations) -> list[Block]:
    """For a writer with no columns: each link as a line."""
    links = ((Math(f"{{}} {sign} {x}"), ", ", *spans(why)) for sign, x, why in chain.links)
    return [Indented([(Math(chain.first),), *links])]


def as_text(blocks: Iterable[Block]) -> str:
    def written(block: Block) -> str:
        match block:
            case Heading(title):
                return f"{plain(title)}\n{'-' * min(len(plain(title)), WIDTH)}"
            case Verbatim(lines) | Image(description=lines):
                return indent(lines, "  ")
            case Formula(latex):
                return indent(plain((Math(latex),)), "  ")
            case Relations():
                return as_text(chain_as_lines(block))
            case Table(header, rows):
                return tables.table([*map(plain, header)], ([*map(plain, row)] for row in rows))
            case Items():
                return bulleted(block, as_text)
            case Indented(inner):
                return indent(as_text(inner), "  ")
            case Typeset():
                return block.plain
        return fill(plain(block), WIDTH, break_on_hyphens=False, break_long_words=False)

    return "\n\n".join(filter(None, map(written, blocks)))
