"""How results rest on each other, as a list in teaching order with arcs down its side."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import wrap

from theorycheck.io.document import plain
from theorycheck.io.prose import inline
from theorycheck.syntax.theorem import Entry

LINE, _PADDING = 16, 12  # pixels: of a line of a name; between two names
_WIDEST, _LETTER = 100, 7.4  # of the arcs; of a letter
_NARROWEST, _MOST_STRETCH = 8, 22.0  # an arc's reach is the first, plus a stretch for its length
_FLATTENING = 0.6  # the power of its length, so that long arcs stay apart without growing wide
_COLUMNS = 33  # letters, so that it fits a phone


@dataclass(frozen=True)
class Row:
    lines: list[str]  # of the result's name
    top: int

    @property
    def height(self) -> int:
        return LINE * len(self.lines) + _PADDING

    @property
    def y(self) -> int:
        """The middle of its first line."""
        return self.top + (LINE + _PADDING) // 2


@dataclass(frozen=True)
class Arc:
    premise: str
    result: str
    path: str  # in SVG, from the premise to the result


@dataclass(frozen=True)
class Arcs:
    rows: dict[str, Row]
    arcs: list[Arc]
    spine: int  # where the arcs meet the list
    width: int
    height: int


def arcs(entries: Sequence[Entry]) -> Arcs:
    rows, height = dict[str, Row](), 0
    for entry in entries:
        rows[entry.id] = Row(wrap(plain(inline(entry.heading)), _COLUMNS), height)
        height += rows[entry.id].height
    links = [(key, x.id) for x in entries for key in x.uses if key in rows and key != x.id]
    lengths = {
        (x, y): (abs(rows[x].y - rows[y].y) / (LINE + _PADDING)) ** _FLATTENING for x, y in links
    }
    stretch = min(_MOST_STRETCH, (_WIDEST - 2 * _NARROWEST) / max(lengths.values(), default=1))
    reach = {link: _NARROWEST + stretch * x for link, x in lengths.items()}
    spine = round(max(reach.values(), default=0)) + _NARROWEST

    def path(premise: str, result: str) -> str:
        x, far = spine - 6, round(spine - 6 - 4 / 3 * reach[premise, result])
        start, end = rows[premise].y + 2, rows[result].y - 2
        return f"M{x},{start} C{far},{start} {far},{end} {x},{end}"

    width = spine + 16 + round(_LETTER * _COLUMNS)
    return Arcs(rows, [Arc(*x, path(*x)) for x in lengths], spine, width, height)
