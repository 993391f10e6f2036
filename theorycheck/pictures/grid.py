"""A grid world as a grid, with a value and the policy's arrows in each cell."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from theorycheck.backends.floats import Evaluation
from theorycheck.core import arithmetic as ar
from theorycheck.core.arithmetic import Array
from theorycheck.core.errors import Undefined
from theorycheck.library import read
from theorycheck.mdp import MDP
from theorycheck.mdp.instance import Instance
from theorycheck.pictures import style
from theorycheck.pictures.captions import Caption, captioned, small_print
from theorycheck.pictures.cells import Cells
from theorycheck.pictures.style import PLAIN, SIZE
from theorycheck.syntax.claim import Statement

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_CELL = 54  # points
_TIE = 1e-9  # the share of the largest value within which an action is optimal too
_MOST_JUMPS = 4  # that are drawn as arrows
_DARKEST = 0.4  # the opacity of the cell with the largest value


def _solved(m: MDP, policy: Array | None) -> tuple[Array, Array, str] | None:
    """The value of each state, the actions that are played there, and what both are."""
    given = {} if policy is None else {"pi": ar.floats(policy)}
    evaluation = Evaluation(Instance(m.to_floats(), given).batched(), noisy=False)

    def value(term: str) -> Array:
        claim = read(Statement(term, m.setting, "pi: Policy" if given else ""), sort=None)
        data = evaluation.value(claim.conclusion).data[0]
        return data[0] if m.setting == "episodic" else data

    pi, whose = ("pi", "the policy") if given else ("pistar", "an optimal policy")
    when = " at step 0" if m.setting == "episodic" else ""
    noun, word = ("bias", "bias") if m.setting == "average" else ("value", "V")
    try:
        with np.errstate(all="ignore"):
            values = value(f"{word}({pi})")
            played = value(pi) > 0
            if not given and m.setting in ("discounted", "episodic"):
                played = value("Qstar - Vstar") >= -_TIE * abs(values).max()
    except Undefined:
        return None
    key = f"Each cell has the {noun} of {whose}{when}, and arrows for its actions."
    return (values, played, key) if np.isfinite(values).all() else None


def _draw_cell(axes: Axes, centre: complex, shade: float, is_final: bool, is_marked: bool) -> None:
    from matplotlib.colors import to_rgba
    from matplotlib.patches import Rectangle

    corner = centre.real - _CELL / 2, centre.imag - _CELL / 2
    fill = style.FAINT if is_final else to_rgba(style.colour(0), _DARKEST * shade)
    edge, width = (style.ALARM, 2.5) if is_marked else (style.MUTED, 0.6)
    axes.add_patch(
        Rectangle(corner, _CELL, _CELL, fc=fill, ec=edge, lw=width, zorder=1 + is_marked)
    )


def _draw_heading(axes: Axes, centre: complex, heading: complex) -> None:
    """An arrowhead at that edge of the cell, or a dot for an action that goes no one way."""
    if heading:
        head = centre + heading * (_CELL / 2 - np.array([1.5, 9 + 4.5j, 9 - 4.5j]))
        axes.fill(head.real, head.imag, color=style.colour(1), lw=0, zorder=3)
    else:
        corner = centre + _CELL / 3 * (1 - 1j)
        axes.plot(corner.real, corner.imag, "o", color=style.colour(1), ms=4, zorder=3)


def _draw_jump(axes: Axes, source: complex, target: complex) -> None:
    from matplotlib.patches import FancyArrowPatch

    ends = [(x.real + _CELL / 3, x.imag + _CELL / 4) for x in (source, target)]
    look: dict[str, Any] = {
        "color": style.colour(2),
        "ls": "--",
        "lw": 1.2,
        "mutation_scale": 12,
        "zorder": 2,
    }
    axes.add_patch(
        FancyArrowPatch(*ends, arrowstyle="-|>", connectionstyle="arc3,rad=-0.1", **look)
    )


def grid(
    m: MDP, cells: Cells, policy: Array | None, marked: int | None, captions: Sequence[Caption]
) -> Figure | None:
    """None if some state has no value."""
    if not (solved := _solved(m, policy)):
        return None
    (values, played, key), centres = solved, cells.places * _CELL
    values = values[: len(centres)]
    shades = (values - values.min()) / (np.ptp(values) or 1)
    has_few_jumps = len(cells.jumps) <= _MOST_JUMPS
    notes = {
        key: True,
        "A dot is an action with no direction.": played[: len(centres), cells.headings == 0].any(),
        "No move leaves a grey cell for another.": cells.final.any(),
        "A dashed arrow is a jump.": cells.jumps and has_few_jumps,
        "Some move from a cell with a star is a jump.": not has_few_jumps,
    }
    legend = small_print(*(x for x, applies in notes.items() if applies))
    half = _CELL / 2 * (1 + 1j)
    figure, axes = captioned([*(centres - half), *(centres + half)], [legend, *captions])
    starred = set() if has_few_jumps else {s for s, _ in cells.jumps}
    for s, centre in enumerate(centres):
        _draw_cell(axes, centre, shades[s], cells.final[s], s == marked)
        value = f"{values[s] + 0.0:.3g}" if abs(values[s]) > _TIE * abs(values).max() else "0"
        look: dict[str, Any] = {"color": style.INK, "size": SIZE - 1, "zorder": 4, **PLAIN}
        axes.text(
            centre.real, centre.imag, value.replace("-", "−"), ha="center", va="center", **look
        )
        corner, number = centre + (_CELL / 2 - 2) * (1j - 1), f"{s}*" if s in starred else str(s)
        look |= {"size": SIZE - 4, "color": style.MUTED}
        axes.text(corner.real, corner.imag, number, va="top", **look)
        for heading in () if cells.final[s] else set(cells.headings[played[s]]):
            _draw_heading(axes, centre, heading)
    for s, t in cells.jumps if has_few_jumps else ():
        _draw_jump(axes, centres[s], centres[t])
    return figure
