"""An MDP as a shaded matrix: a row for each state and action, and a column for each next state."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from theorycheck.core import arithmetic as ar
from theorycheck.core.arithmetic import Array
from theorycheck.core.errors import InputError
from theorycheck.core.types import ACTIONS, STATES
from theorycheck.mdp import MDP
from theorycheck.pictures import style
from theorycheck.pictures.captions import Caption, captioned, small_print
from theorycheck.pictures.graph import END, names, with_ending
from theorycheck.pictures.style import PLAIN, SIZE, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_ENTRIES = 1_000_000
_WRITTEN_ROWS, _WRITTEN_STATES = 48, 12  # up to which the entries are written out
_ROW, _GUTTER = 17, 8  # points
_MOST_HEIGHT, _MOST_WIDTH = 420, 320  # of a P that is only shaded, in points
_LIGHTEST, _DARKEST = 0.12, 0.52  # the tints of the entries that are not 0


def _write(axes: Axes, x: float, y: float, text: str, ha: str = "center") -> None:
    axes.text(x, y, text, ha=ha, va="center", size=SIZE - 1, color=style.INK, **PLAIN)


def _shade(axes: Axes, block: Array, left: float, right: float, height: float, k: int) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    tints = LinearSegmentedColormap.from_list("tints", ["white", style.colour(k)])
    size = abs(ar.floats(block))
    depth = _LIGHTEST * (size > 0) + (_DARKEST - _LIGHTEST) * size / max(1, size.max())
    box = (left, right, -height, 0)
    axes.imshow(depth, tints, vmin=0, vmax=1, extent=box, aspect="auto", interpolation="nearest")
    x, y = [left, right, right, left, left], [0, 0, -height, -height, 0]
    axes.plot(x, y, color=style.MUTED, lw=0.6)


def matrix(m: MDP, policy: Array | None, captions: Sequence[Caption]) -> Figure:
    if m.r.size * m.S > MAX_ENTRIES:
        problem = f"An MDP of {m.S:,} states and {m.r.size:,} rewards is too large to draw."
        raise InputError(problem, f"A picture holds {MAX_ENTRIES:,} entries of P.")
    states, actions, rows = [*names(m, STATES), END], names(m, ACTIONS), list(np.ndindex(m.r.shape))
    written = len(rows) <= _WRITTEN_ROWS and m.S <= _WRITTEN_STATES
    P = with_ending(m)
    targets = P.shape[-1]
    blocks = [("next state", P.reshape(-1, targets)), ("r", m.r.reshape(-1, 1))]
    blocks += [] if policy is None else [("π", policy.reshape(-1, 1))]
    row = _ROW if written else min(_ROW, _MOST_HEIGHT / len(rows))
    labelled = range(0, len(rows), int(np.ceil(_ROW / row)))
    labels = {
        k: "  ".join([*(f"h={h}" for h in rows[k][:-2]), states[rows[k][-2]], actions[rows[k][-1]]])
        for k in labelled
    }
    entries = [short(x) for _, block in blocks for x in block.flat] if written else ["0.000"]
    cell = _GUTTER + max(style.extent(x, SIZE - 1)[0] for x in {*entries, *states[:targets]})
    column = cell if written else min(cell, _MOST_WIDTH / targets)
    lefts = [0, *(targets * column + _GUTTER + k * (cell + _GUTTER) for k in range(len(blocks)))]
    margin = _GUTTER + max(style.extent(x, SIZE - 1)[0] for x in labels.values())
    height = row * len(rows)
    key = "A blank is 0." if written else "A blank is 0, and a darker entry is larger in size."
    corners = [complex(-margin, -height), complex(lefts[-1], 2 * _ROW)]
    figure, axes = captioned(corners, [small_print(key), *captions])
    axes.set_autoscale_on(False)
    for k, (title, block) in enumerate(blocks):
        left, right = lefts[k], lefts[k + 1] - _GUTTER
        _shade(axes, block, left, right, height, k)
        _write(axes, (left + right) / 2, _ROW * (0.5 if k else 1.4), title)
        for i, j in np.argwhere(block != 0) if written else ():
            _write(axes, left + (j + 0.5) * cell, -(i + 0.5) * row, short(block[i, j]))
    for s in range(0, targets, int(np.ceil(cell / column))):
        _write(axes, (s + 0.5) * column, _ROW / 2, states[s])
    for k, label in labels.items():
        _write(axes, -_GUTTER, -(k + 0.5) * row, label, "right")
    for k in range(m.A, len(rows), m.A) if written else ():
        axes.plot([-margin, lefts[-1] - _GUTTER], [-k * row] * 2, color=style.MUTED, lw=0.4)
    return figure
