"""A proof as it is shown: sentences and chains of relations, whose formulas are text."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from textwrap import wrap
from typing import NamedTuple, TypeAlias

WIDTH = 100
_LEAST_COLUMN = 12  # that are kept for formulas, however long their reasons are
_HANGING = "    "
_TIE = "\N{NO-BREAK SPACE}"
# The spaces at which a formula may be broken, those of the loosest operators first.
_BREAKS = (r" [<=>!]", r" [-+] ", r"(?<=[,:]) | for ", r" [*/@] ")


class Sentence(NamedTuple):
    depth: int  # of indentation
    words: str  # with `{}` for each formula
    formulas: tuple[str, ...] = ()


class Link(NamedTuple):
    op: str
    right: str
    reason: str


class Chain(NamedTuple):
    depth: int
    left: str
    links: tuple[Link, ...]


Passage: TypeAlias = Sentence | Chain


def lines(passages: Sequence[Passage], indent: int = 0) -> Iterator[str]:
    """They fit the width when the caller has indented them by so many columns."""
    for x in passages:
        margin, width = "  " * x.depth, WIDTH - indent
        if isinstance(x, Sentence):
            yield from _sentence(x, margin, width)
        else:
            yield from _chain(x, margin, width)


def _sentence(x: Sentence, margin: str, width: int) -> Iterator[str]:
    """A formula is broken only if it is too long for a line of its own."""
    further = margin + _HANGING
    pieces = (_pieces(formula, width - len(further) - 1) for formula in x.formulas)
    kept = (" ".join(piece.replace(" ", _TIE) for piece in formula) for formula in pieces)
    for line in _wrapped(x.words.format(*kept), width, margin, further):
        yield line.replace(_TIE, " ")


def _chain(x: Chain, margin: str, width: int) -> Iterator[str]:
    """A reason stands beside its link, or below it if there is no room."""

    def rows(op: str, formula: str) -> list[str]:
        further = f"{margin}     {_HANGING}"
        first, *rest = _pieces(formula, width - len(further))
        return [f"{margin}  {op:2} {first}", *(further + piece for piece in rest)]

    yield from rows("", x.left)
    links = [(rows(link.op, link.right), link.reason) for link in x.links]

    def is_beside(row: str, reason: str, column: int) -> bool:
        return len(row) + 2 <= column <= width - len(reason)

    columns = sorted(len(x[-1]) + 2 for x, _ in links)
    column = max(columns, key=lambda k: sum(is_beside(x[-1], why, k) for x, why in links))
    below = [len(why) for x, why in links if not is_beside(x[-1], why, column)]
    further = " " * max(min(column, width - max(below, default=0)), len(margin) + _LEAST_COLUMN)
    for (*above, row), reason in links:
        yield from above
        if is_beside(row, reason, column):
            yield f"{row:{column}}{reason}"
        else:
            yield from [row, *_wrapped(reason, width, further, further + _HANGING)]


def _wrapped(words: str, width: int, first: str, further: str) -> list[str]:
    return wrap(
        words, width, initial_indent=first, subsequent_indent=further, break_on_hyphens=False
    )


def _pieces(formula: str, room: int) -> list[str]:
    """A formula is broken before its outermost operator that leaves the line a fifth full."""
    room = max(room, _LEAST_COLUMN)
    if len(formula) <= room:
        return [formula]
    depths = [*accumulate((x in "([") - (x in ")]") for x in formula)]

    def rank(k: int) -> tuple[bool, int, int, int]:
        matches = (n for n, x in enumerate(_BREAKS) if re.compile(x).match(formula, k))
        binds = next(matches, len(_BREAKS))
        return binds == len(_BREAKS), depths[k], binds, -k

    spaces = [k for k in range(room // 5, room + 1) if formula[k] == " "]
    k = min(spaces, key=rank, default=room)
    return [formula[:k], *_pieces(formula[k:].lstrip(), room)]
