"""The files that lie beside a theorem's page: pictures, LaTeX, and answers that `verify` reads."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from theorycheck import pictures
from theorycheck.apps.findings import ending, latex_of
from theorycheck.core.errors import InputError
from theorycheck.io import answer, paper, tables
from theorycheck.io.document import Block, plain
from theorycheck.io.statements import listed
from theorycheck.mdp import MDP
from theorycheck.search.result import Result
from theorycheck.syntax.theorem import Entry, Theorem

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FOLDER = "theorems"
_PIXELS_PER_INCH = 96  # in CSS
_SMALL = 8  # pairs, up to which the tables of an instance are shown unasked


@dataclass(frozen=True)
class Picture:
    name: str
    width: int  # in pixels
    height: int
    caption: str


@dataclass(frozen=True)
class Exhibit:
    """An instance, with all that a page shows of it."""

    picture: Picture
    values: list[Block]  # its entries, and what is computed from them
    is_small: bool
    outcome: list[Block]  # the two sides, and what follows
    answer: str  # the name of its JSON
    latex: str  # the name of its LaTeX; empty if it is too large for a paper


def reserved(entry: Entry) -> list[str]:
    """Every name that the entry's files could take."""
    steps = range(1, len(entry.steps) + 1) if isinstance(entry, Theorem) else ()
    instances = ["counterexample", "tightest", *(f"step{k}" for k in steps)]
    ends = ["html", "curves.svg", "trend.svg", "example.svg", "proof.tex", "proof.json"]
    ends += (f"{x}.{y}" for x in instances for y in ("svg", "json", "tex"))
    return [f"{FOLDER}/{entry.id}.{end}" for end in ends]


@dataclass
class Exhibits:
    id: str
    files: dict[str, str] = field(default_factory=dict)

    def add(self, end: str, text: str) -> str:
        self.files[f"{FOLDER}/{self.id}.{end}"] = text
        return f"{self.id}.{end}"

    def picture(self, role: str, figure: Figure, caption: str = "") -> Picture:
        width, height = (round(_PIXELS_PER_INCH * x) for x in figure.get_size_inches())
        name = self.add(f"{role}.svg", pictures.svg(figure))
        return Picture(name, width, height, caption or str(figure.get_label()))

    def exhibit(self, role: str, found: Result) -> Exhibit | None:
        if (instance := found.instance) is None:
            return None
        latex = ""
        values: list[Block] = ["Its tables are too long to show. The saved answer has them."]
        with suppress(InputError):
            latex = self.add(f"{role}.tex", latex_of(found))
            values = [*paper.working(found.claim, instance, found.entry)]
        outcome = [*(paper.sides(found.claim, found.entry) if found.entry else ()), *ending(found)]
        what = "The counterexample" if found.counterexample else "The instance nearest to the bound"
        caption = f"{what} that the search found has {size_of(instance.mdp)}."
        picture = self.picture(role, pictures.figure_of(found, values=False), caption)
        saved = self.add(f"{role}.json", answer.dumps(found.to_json()))
        return Exhibit(picture, values, instance.mdp.r.size <= _SMALL, outcome, saved, latex)


def size_of(m: MDP) -> str:
    """As in "2 states and 1 action"."""
    return plain(listed(tables.outline(m)[: m.r.ndim]))
