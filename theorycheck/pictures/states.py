"""An MDP as a state diagram, as a grid, or as a matrix where its arrows would be a tangle."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from theorycheck.core.errors import InputError
from theorycheck.mdp import MDP
from theorycheck.pictures import style
from theorycheck.pictures.captions import Caption, captioned, parameters, small_print
from theorycheck.pictures.cells import cells
from theorycheck.pictures.graph import Arrow, Graph, graph
from theorycheck.pictures.grid import grid
from theorycheck.pictures.matrix import matrix
from theorycheck.pictures.routes import Link, Route, route
from theorycheck.pictures.style import PLAIN, SIZE

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LEAST_RADIUS = 17  # of a state's circle, in points
_PAD = 3  # between a state's name and its circle
_CENTRED = {"ha": "center", "va": "center", "size": SIZE, **PLAIN}


def is_batch(m: MDP) -> bool:
    return m.r.ndim > (3 if m.setting == "episodic" else 2)


def diagram(
    m: MDP,
    policy: Any = None,
    *,
    marked: Mapping[str, int] | None = None,
    captions: Sequence[Caption] = (),
) -> Figure:
    """The MDP, with the policy's actions in bold and the state `marked` ({"s": 0}) ringed.

    A grid world is shown as a grid, with the values and actions of the policy, or of an optimal
    one. Otherwise more than 8 states, 6 differing steps or 36 arrows are shown as a matrix.
    """
    policy = None if policy is None else np.asarray(policy)
    if is_batch(m):
        raise InputError("A batch of MDPs cannot be drawn.", "Pick one of them.")
    if policy is not None and policy.shape != m.r.shape:
        problem = f"The policy has shape {policy.shape}, and the rewards have {m.r.shape}."
        raise InputError(problem, "Give a probability for each state and action.")
    captions = [parameters(m), *captions]
    marked = marked or {}
    if (found := cells(m)) and (figure := grid(m, found, policy, marked.get("s"), captions)):
        return figure
    if not (drawn := graph(m, policy)):
        return matrix(m, policy, captions)
    radius = max(_LEAST_RADIUS, *(abs(complex(*style.extent(x))) / 2 + _PAD for x in drawn.names))
    links = [Link(x.source, x.target, complex(*style.extent(x.label))) for x in drawn.arrows]
    if not (routed := route(links, drawn.places, radius)):
        return matrix(m, policy, captions)
    places, routes = routed
    corners = np.concatenate(
        [
            *(places + sign * radius * (1 + 1j) for sign in (-1, 1)),
            *(x.path for x in routes),
            *(x.label + np.array([-0.5, 0.5]) * y.size for x, y in zip(routes, links, strict=True)),
        ]
    )
    figure, axes = captioned(corners, [_key(m, drawn, policy is not None), *captions])
    for arrow, way in zip(drawn.arrows, routes, strict=True):
        _draw_arrow(axes, arrow, way)
    for k, (name, place) in enumerate(zip(drawn.names, places, strict=True)):
        h, s = divmod(k, m.S)
        ringed = s == marked.get("s") and h == (marked.get("h") if drawn.unrolled else 0)
        _draw_state(axes, name, place, radius, ringed)
    return figure


def _key(m: MDP, drawn: Graph, has_policy: bool) -> Caption:
    parts = {
        "Every step is the same.": m.setting == "episodic" and not drawn.unrolled,
        "Probabilities are in brackets.": ((m.P != 0) & (m.P != 1)).any(),
        "Rewards not shown are 0.": (m.r == 0).any(),
        "The policy is in bold.": has_policy,
    }
    return small_print(*(x for x, applies in parts.items() if applies))


def _draw_state(axes: Axes, name: str, place: complex, radius: float, ringed: bool) -> None:
    from matplotlib.patches import Circle

    edge, fill = (style.ALARM, "#fdecea") if ringed else (style.INK, style.WASH)
    centre = place.real, place.imag
    axes.add_patch(Circle(centre, radius, fc=fill, ec=edge, lw=2 if ringed else 1.2, zorder=3))
    axes.text(*centre, name, color=style.INK, zorder=4, **_CENTRED)


def _draw_arrow(axes: Axes, arrow: Arrow, way: Route) -> None:
    colour, width = style.colour(arrow.action), 2.6 if arrow.played else 1.1
    tip, length = way.path[-1], 6.5 + width
    shaft = way.path[: np.flatnonzero(abs(way.path - tip) > length)[-1] + 1]
    back = (shaft[-1] - tip) / abs(shaft[-1] - tip) * length
    line, head = np.append(shaft, tip + 0.8 * back), tip + back * np.array([0, 1 + 0.4j, 1 - 0.4j])
    axes.plot(line.real, line.imag, color=colour, lw=width, solid_capstyle="butt", zorder=1)
    axes.fill(head.real, head.imag, color=colour, lw=0, zorder=1)
    backing = {"fc": "white", "lw": 0, "pad": 1}
    at = way.label.real, way.label.imag
    axes.text(*at, arrow.label, color=colour, bbox=backing, zorder=2, **_CENTRED)
