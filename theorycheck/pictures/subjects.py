"""The MDP that a curve is measured on, and how a bound is drawn for it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from theorycheck.core.arithmetic import Array
from theorycheck.core.errors import InputError
from theorycheck.io.tables import outline
from theorycheck.mdp import MDP
from theorycheck.pictures.cases import Case
from theorycheck.pictures.style import colour

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_ENTRIES = 4_000_000  # of P
NEGLIGIBLE = 1e-11  # a loss below this is 0


@dataclass(frozen=True)
class Subject:
    m: MDP
    description: str

    @staticmethod
    def given(m: MDP) -> Subject:
        if m.r.size * m.S > MAX_ENTRIES:
            problem = f"An MDP of {m.S:,} states and {m.r.size:,} rewards is too large for a curve."
            raise InputError(
                problem, f"A curve is measured on {MAX_ENTRIES:,} entries of P at most."
            )
        return Subject(m, f"An MDP with {', '.join(outline(m)).replace('gamma', 'γ')}")

    def draw_bound(self, axes: Axes, case: Case, x: Array, bounds: Array, label: str) -> str:
        """Draw a bound if the theorem gives one here. Returns what a caption should add."""
        if case.unmet:
            why = f"{' and '.join(case.unmet)} fails"
            axes.plot([], [], " ", label=f"no bound: {why}")
            return f" The theorem gives no bound here, since {why}."
        is_covered = self.m.r.min() >= 0 and self.m.r.max() <= 1
        label += "" if is_covered else ",\nfor rewards in [0, 1]"
        shown = positive(bounds) if axes.get_yscale() == "log" else bounds
        axes.plot(x, shown, "--", color=colour(0), label=label)
        return "" if is_covered else " The theorem is for rewards in [0, 1], which these are not."


def positive(values: Array) -> Array:
    """With gaps for the zeros, which a log axis cannot show."""
    return np.where(values > NEGLIGIBLE, values, np.nan)


def rounded(x: float) -> str:
    """To three digits, and with no exponent unless it is small."""
    return "0" if abs(x) <= NEGLIGIBLE else f"{float(f'{x:.3g}'):,.15g}"
