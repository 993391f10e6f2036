"""Routing labelled arrows between circles, so that nothing is written over anything else.

Lengths are in points, and a position is a complex number. Each arrow has a few dozen candidate
routes, and takes in turn the one that fits best among the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from theorycheck.core.arithmetic import Array

_ALONG = np.linspace(0, 1, 48)
_BENDS = np.array([0, 0.2, -0.2, 0.4, -0.4, 0.6, -0.6, 0.85, -0.85])
_STOPS = np.array([23, 19, 28, 15, 32, 11, 36, 8])  # where along its arrow a label may sit
_TURNS = np.exp(2j * np.pi * np.arange(24) / 24)
_LOOP_REACH = 44  # of a loop's control points, beyond its circle
_LOOP_FOOT, _LOOP_SPREAD = 0.36, 0.42  # half the angle between its ends; its control points
_LEAST_ARROW = 76  # between neighbouring circles
_SCALES = 1.18 ** np.arange(7)  # by which the circles are spread, until the labels fit
_SWEEPS = 4  # over the arrows, at one scale

# The room that is kept clear.
_HEAD = 11  # between a label and a circle, for an arrow's head
_BETWEEN_LABELS, _BESIDE_LABEL = 3, 2.5
_BETWEEN_PATHS, _BETWEEN_HEADS = 6, 5
_MOST_ALONGSIDE = 8  # points of a path, of every third, that may lie that near to another

# Costs. A straight arrow with its label in the middle, and a loop that points outward, cost 0.
_CLASH = 1000.0  # of a collision; all else costs far less
_BEND, _OTHER_SIDE, _OFF_CENTRE, _INWARD, _SHARED_HEAD = 6, 0.3, 0.08, 2, 3


@dataclass(frozen=True)
class Link:
    source: int
    target: int
    size: complex  # of its label: width and height


@dataclass(frozen=True)
class Route:
    path: Array  # from rim to rim
    label: complex  # its centre


@dataclass(frozen=True)
class _Candidates:
    paths: Array  # [path, point]
    labels: Array  # [path, stop]
    costs: Array  # [path, stop]


def _gap(points: Array, centres: Array, size: Any) -> Array:
    """The distance from each point to a box, which is 0 inside it."""
    offset = points - centres
    x, y = abs(offset.real) - np.real(size) / 2, abs(offset.imag) - np.imag(size) / 2
    return np.hypot(np.maximum(x, 0), np.maximum(y, 0))


def _bezier(*controls: Array) -> Array:
    points = [x[:, None] for x in np.broadcast_arrays(*controls)]
    while len(points) > 1:
        points = [a + _ALONG * (b - a) for a, b in pairwise(points)]
    return points[0]


def _loops(at: complex, outward: complex, radius: float, size: complex) -> _Candidates:
    rim, reach = np.exp(1j * _LOOP_FOOT), (radius + _LOOP_REACH) * np.exp(1j * _LOOP_SPREAD)
    ends = (radius * rim, reach, reach.conjugate(), radius / rim)
    paths = _bezier(*(at + _TURNS * x for x in ends))
    clear = _BETWEEN_LABELS + (abs(_TURNS.real) * size.real + abs(_TURNS.imag) * size.imag) / 2
    labels = paths[:, len(_ALONG) // 2] + _TURNS * clear
    costs = _INWARD * abs(_TURNS - outward) + abs(_TURNS.real * _TURNS.imag)
    return _Candidates(paths, labels[:, None], costs[:, None])


def _arcs(start: complex, end: complex, radius: float) -> _Candidates:
    middle = (start + end) / 2 + 1j * _BENDS * (end - start)
    ends = (x + radius * (middle - x) / abs(middle - x) for x in (start, end))
    paths = _bezier(next(ends), middle, next(ends))
    bending = _BEND * abs(_BENDS) + _OTHER_SIDE * (_BENDS < 0)
    costs = bending[:, None] + _OFF_CENTRE * abs(_STOPS - _STOPS[0])
    return _Candidates(paths, paths[:, _STOPS], costs)


def _candidates(link: Link, places: Array, radius: float, share: float) -> _Candidates:
    """A loop points away from the centre, or if it is at the centre, `share` of the way round."""
    at = places[link.source]
    if link.source == link.target:
        away = at - places.mean()
        outward = away / abs(away) if abs(away) > 1 else -np.exp(-2j * np.pi * share)
        found = _loops(at, outward, radius, link.size)
    else:
        found = _arcs(at, places[link.target], radius)
    others = np.delete(places, [link.source, link.target])
    through = (abs(found.paths[..., None] - others) < radius + _BETWEEN_PATHS).any((1, 2))
    covers = (_gap(places, found.labels[..., None], link.size) < radius + _HEAD).any(-1)
    return _Candidates(
        found.paths, found.labels, found.costs + _CLASH * (through[:, None] + 1 * covers)
    )


def _costs(link: Link, own: _Candidates, others: Sequence[tuple[Link, Route]]) -> Array:
    if not others:
        return own.costs
    sizes = np.array([x.size for x, _ in others])
    labels, paths = np.array([x.label for _, x in others]), np.array([x.path for _, x in others])
    overlaps = (_gap(own.labels[..., None], labels, sizes + link.size) < _BETWEEN_LABELS).sum(-1)
    hidden = (_gap(paths, own.labels[..., None, None], link.size) < _BESIDE_LABEL).any(-1).sum(-1)
    strikes = (_gap(own.paths[..., None], labels, sizes) < _BESIDE_LABEL).any(1).sum(-1)
    near = abs(own.paths[:, ::3, None, None] - paths[:, ::2]).min(-1) < _BETWEEN_PATHS
    alongside = near.sum(1)  # [path, other]
    heads = abs(own.paths[:, -1, None, None] - paths[:, [0, -1]]).min(-1) < _BETWEEN_HEADS
    crowding = (alongside + _CLASH * (alongside > _MOST_ALONGSIDE) + _SHARED_HEAD * heads).sum(-1)
    return own.costs + _CLASH * (overlaps + hidden) + (_CLASH * strikes + crowding)[:, None]


def _settle(links: Sequence[Link], places: Array, radius: float) -> list[Route] | None:
    candidates = [_candidates(x, places, radius, k / len(links)) for k, x in enumerate(links)]
    routes: dict[int, Route] = {}

    def choose(k: int) -> bool:
        others = [(links[j], route) for j, route in routes.items() if j != k]
        costs = _costs(links[k], own := candidates[k], others)
        path, stop = np.unravel_index(costs.argmin(), costs.shape)
        routes[k] = Route(own.paths[path], own.labels[path, stop])
        return bool(costs.min() < _CLASH)

    order = sorted(range(len(links)), key=lambda k: links[k].source == links[k].target)
    hopeless = 2 + len(links) / 4  # clashes, which further sweeps would not remove
    for sweep in range(_SWEEPS):
        clashes = sum(not choose(k) for k in order)
        if not clashes and sweep:
            return [routes[k] for k in range(len(links))]
        if clashes > hopeless:
            break
    return None


def route(links: Sequence[Link], unit: Array, radius: float) -> tuple[Array, list[Route]] | None:
    """The circles' places, spread from `unit` as little as will do, and a route for each link.

    None if no spread that is still legible leaves room for all the labels.
    """
    for scale in _SCALES:
        places = unit * (2 * radius + _LEAST_ARROW) * scale
        if routes := _settle(links, places, radius):
            return places, routes
    return None
