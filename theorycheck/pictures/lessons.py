"""Which measured curve illustrates which theorem of the catalogue."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def lessons() -> dict[str, Callable[[], Figure]]:
    """By theorem. The learners are slow to import, so that waits until here."""
    from theorycheck.pictures import convergence, learning

    of_own_bound = {
        convergence.value_iteration: "vi-policy vi-policy-horizon",
        convergence.policy_iteration: "pi-rate",
        learning.ucbvi: "ucbvi-regret ucbvi-regret-whp ucbvi-refined",
        learning.ucrl2: "ucrl-regret",
        learning.oreps: "oreps-bandit",
    }
    races = {
        convergence.gradient_race: "pg-convergence npg-rate",
        learning.lock_race: "combination-lock combination-lock-ucbvi combination-lock-race",
    }
    found: dict[str, Callable[[], Figure]] = {
        key: partial(draw, key) for draw, keys in of_own_bound.items() for key in keys.split()
    }
    return found | {key: draw for draw, keys in races.items() for key in keys.split()}


def curves(theorem_id: str) -> Figure | None:
    """An algorithm's measured progress against the theorem's bound, if one suits the theorem."""
    draw = lessons().get(theorem_id)
    return draw() if draw else None
