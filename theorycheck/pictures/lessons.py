"""Which measured curve illustrates which theorem of the catalogue."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LESSONS: dict[str, Callable[[], Figure]] = {}


def curves(theorem_id: str) -> Figure | None:
    """An algorithm's measured progress against the theorem's bound, if one suits the theorem."""
    return LESSONS[theorem_id]() if theorem_id in LESSONS else None
