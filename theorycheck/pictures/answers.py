"""The picture of an answer: its instance, or its worst case along a parameter."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from theorycheck.core.arithmetic import Array
from theorycheck.core.errors import InputError
from theorycheck.core.terms import Call, Drawn, Variable, written
from theorycheck.core.types import ACTIONS, MDP_AXES, STATES
from theorycheck.io import computed, grids
from theorycheck.io.grids import Column, Notation
from theorycheck.io.loaded import Loaded
from theorycheck.io.numerals import CAPTION, digits_apart, equation
from theorycheck.kernel.conditions import Entry
from theorycheck.mdp import MDP
from theorycheck.mdp.instance import Instance
from theorycheck.pictures import style
from theorycheck.pictures.captions import Caption, small_print
from theorycheck.pictures.graph import label
from theorycheck.pictures.states import diagram
from theorycheck.pictures.style import short
from theorycheck.search.result import Result
from theorycheck.search.tightness import Trend
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.text import text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LONGEST_SIDE = 42  # letters
_SECTION_GAP = 8  # points
_MOST_ENTRIES = 16  # of a variable that is written out under the diagram


def figure_of(found: Result, note: str = "", *, values: bool = True) -> Figure:
    """A counterexample or an extreme instance as a diagram, or a trend as a curve.

    With `values`, the variables and the two sides are written under a diagram.
    """
    if isinstance(found, Trend):
        return _trend(found)
    if instance := found.instance:
        m, entry = found.claim.statement.mdp or instance.mdp, found.entry
        fails = found.counterexample is not None
        if rewards := _given_rewards(found.claim, instance):
            name, first = rewards
            m = Loaded.of(m.replace(r=first), getattr(m, "states", ()), getattr(m, "actions", ()))
            note += f" The rewards that are drawn are {name}."
        captions = [
            Caption(note.strip()),
            *(_values(found.claim, instance, entry) if values else ()),
        ]
        captions += _sides(m, entry, fails) if entry and values else ()
        places = grids.place(entry) if entry and fails else ()
        marked = {dim.letter: k for _, dim, k in reversed(list(places)) if dim in MDP_AXES}
        return diagram(m, marked=marked, captions=captions)
    if given := found.claim.statement.mdp:
        return diagram(given)
    raise InputError(
        f"The claim is {found.verdict}, so there is no counterexample to draw.",
        "`tight` finds the instance that comes closest to failing.",
    )


def _given_rewards(claim: Claim, instance: Instance) -> tuple[str, Array] | None:
    """The name and the first table of the rewards that O-REPS is given in place of the MDP's."""
    for term in claim.terms:
        arguments = term.arguments if isinstance(term, Drawn) else {}
        if isinstance(term, Call):
            arguments = dict(zip(dict(term.word.parameters or ()), term.args, strict=False))
        if "rs" in arguments and isinstance(x := written(arguments["rs"]), Variable):
            own = instance.values[x.name]
            return (f"{x.name}[0]", own[0]) if x.kind.item else (x.name, own)
    return None


def _values(claim: Claim, instance: Instance, entry: Entry | None) -> Iterator[Caption]:
    """The sizes and the variables, and then in grey what is computed from them."""
    instance, solved = computed.with_solved_variables(claim, instance)
    notation = Notation(CAPTION, partial(label, claim.statement.mdp or instance.mdp))
    given = [
        replace(column, name=".".join(filter(None, (column.name, column.part))), part="")
        for x in claim.variables
        for column in grids.columns_of(x.name, x.type, instance.values[x.name])
    ]
    sizes = [f"|{dim.name}| = {n}" for dim, n in instance.sets.items()]
    yield from map(Caption, _equations(sizes, given, notation))
    if rest := [x.name for x in given if x.entries.size > _MOST_ENTRIES]:
        yield small_print(f"Not shown: {', '.join(rest)}.")
    if solved:
        yield small_print(computed.solved_note(solved))
    if lines := _equations([], computed.computed_columns(claim, instance, entry), notation):
        yield small_print("Computed from these:", gap=_SECTION_GAP)
        yield from (Caption(line, style.MUTED) for line in lines)


def _equations(scalars: list[str], columns: list[Column], notation: Notation) -> list[str]:
    """A line for all the scalars, and one for each array that is small enough."""
    small = [x for x in columns if x.entries.size <= _MOST_ENTRIES]
    scalars = scalars + [equation(x.name, notation.cell(x)) for x in small if not x.axes]
    arrays = [equation(x.name, notation.cell(x)) for x in small if x.axes]
    return [",  ".join(scalars), *arrays] if scalars else arrays


def _sides(m: MDP, entry: Entry, fails: bool) -> Iterator[Caption]:
    """The two sides, with as many digits as it takes to tell them apart."""
    comparison, colour = entry.comparison, style.ALARM if fails else style.INK
    place = ", ".join(
        label(m, dim, k)
        if name == dim.letter and dim in (STATES, ACTIONS)
        else f"{name} = {label(m, dim, k)}"
        for name, dim, k in grids.place(entry)
    )
    heading = "The claim fails" if fails else "The two sides"
    yield Caption(f"{heading} at {place}:" if place else f"{heading}:", colour, gap=_SECTION_GAP)
    digits = digits_apart(entry.left, entry.right, CAPTION) if fails else CAPTION.digits
    sides = ("left", comparison.left, entry.left), ("right", comparison.right, entry.right)
    for side, term, x in sides:
        name = text(term) if len(text(term)) <= _LONGEST_SIDE else f"the {side} side"
        yield Caption(equation(name, short(x, digits)), colour)


def _trend(trend: Trend) -> Figure:
    x, y = np.array([(trend.abscissa(at), found.ratio) for at, found in trend.points]).T
    title = f"The worst case against {trend.parameter}"
    log = "".join(axis for axis, values in (("x", x), ("y", y)) if (values > 0).all())
    figure, axes = style.chart(title, trend.base, "bounded side / bound", log)
    axes.axhline(1, color=style.INK, ls="--", lw=1.2, label="the bound")
    slope = "" if trend.exponent is None else f", final slope {round(trend.exponent, 2) + 0:.2f}"
    axes.plot(x, y, "o-", color=style.colour(0), label=f"largest found{slope}")
    low, high = min(y.min(), 1), max(y.max(), 1)
    axes.set_ylim(low / 12 if low > 0 else 1.1 * low - 0.1, 4 * high)
    axes.axhspan(1, 4 * high, color=style.ALARM, alpha=0.07, lw=0, label="the claim is false")
    ends = (f"{y[k]:.3g} at {x[k]:,.6g}" for k in (0, -1))
    caption = f"The largest ratio found, as {trend.base} grows: {', and '.join(ends)}."
    return style.with_legend(figure, caption)
