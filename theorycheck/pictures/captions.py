"""Lines of text under a drawing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from theorycheck.core.types import STATES
from theorycheck.io.numerals import equation
from theorycheck.mdp import MDP
from theorycheck.pictures import style
from theorycheck.pictures.graph import names
from theorycheck.pictures.style import PLAIN, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MARGIN = 12  # points
_COLUMNS = 58  # letters in a line
_MOST_STARTS = 8  # that are listed


@dataclass(frozen=True)
class Caption:
    text: str
    colour: str = style.INK
    size: float = style.SIZE
    gap: float = 1  # above it, in points


def small_print(*sentences: str, gap: float = Caption.gap) -> Caption:
    """A key or an aside, in grey. An empty sentence is left out."""
    return Caption(" ".join(filter(None, sentences)), style.MUTED, style.SIZE - 2, gap)


def parameters(m: MDP) -> Caption:
    """What no arrow shows: the discount or the horizon, and the start."""
    if m.setting == "discounted":
        parts = [equation("γ", short(m.gamma[()]))]
    else:
        parts = [f"H = {m.H}" if m.setting == "episodic" else f"{m.setting} reward"]
    starts = [(name, p) for name, p in zip(names(m, STATES), m.mu, strict=True) if p != 0]
    if len(starts) == m.S > 1 and (m.mu == m.mu[0]).all():
        parts.append("uniform start")
    elif len(starts) > _MOST_STARTS:
        parts.append(f"starts in one of {len(starts)} states")
    elif m.S > 1:
        shown = (name if p == 1 else f"{name} ({short(p)})" for name, p in starts)
        parts.append(f"starts in {', '.join(shown)}")
    return Caption(",  ".join(parts), gap=6)


def captioned(points: ArrayLike, captions: Sequence[Caption]) -> tuple[Figure, Axes]:
    """A sheet for a drawing that spans the complex points, with the captions centred beneath it."""
    corners = np.asarray(points)
    low, high = (complex(end(corners.real), end(corners.imag)) for end in (np.min, np.max))
    captions = [x for x in captions if x.text]
    texts = [fill(x.text, _COLUMNS) for x in captions]
    sizes = [style.extent(text, x.size) for text, x in zip(texts, captions, strict=True)]
    middle, y = (low.real + high.real) / 2, low.imag - _MARGIN / 2
    half = max(high.real - low.real, *(width for width, _ in sizes)) / 2 + _MARGIN
    bottom = y - sum(x.gap for x in captions) - sum(height for _, height in sizes) - _MARGIN
    figure, axes = style.sheet(middle - half, bottom, middle + half, high.imag + _MARGIN)
    for caption, text, (_, height) in zip(captions, texts, sizes, strict=True):
        look = {"size": caption.size, "color": caption.colour, **PLAIN}
        y -= caption.gap + height
        axes.text(middle, y + height / 2, text, ha="center", va="center", **look)
    return figure, axes
