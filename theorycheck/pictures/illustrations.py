"""Which measured curve illustrates which theorem of the catalogue."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from theorycheck.core.errors import InputError
from theorycheck.io import catalogue
from theorycheck.mdp import MDP

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from theorycheck.pictures.subjects import Subject


class Curve(NamedTuple):
    draw: Callable[..., Figure]
    usual: Callable[..., Subject] | None = None  # its MDP; None if it ranges over MDPs of its own


def curves_by_theorem() -> dict[str, Curve]:
    """By theorem. The learners are slow to import, so that waits until here."""
    from theorycheck.pictures import convergence, learning

    found = {
        "vi-policy vi-policy-horizon": Curve(convergence.value_iteration, convergence.river),
        "pi-rate": Curve(convergence.policy_iteration, convergence.river),
        "pg-convergence": Curve(convergence.gradient_ascent, convergence.river),
        "npg-rate": Curve(convergence.natural_gradient, convergence.river),
        "ucbvi-regret ucbvi-regret-whp ucbvi-refined": Curve(learning.ucbvi, learning.short_lock),
        "ucrl-regret": Curve(learning.ucrl2, learning.two_states),
        "oreps-bandit": Curve(learning.oreps, learning.two_states),
        "combination-lock combination-lock-ucbvi": Curve(learning.lock_with_bound),
        "combination-lock-race": Curve(learning.lock_race),
    }
    return {key: curve for keys, curve in found.items() for key in keys.split()}


def curves(theorem_id: str, mdp: MDP | None = None, gamma: Any = None) -> Figure | None:
    """An algorithm's measured progress against the theorem's bound, if one suits the theorem.

    It is measured on `mdp`, or on the usual MDP. A gamma replaces the discount of either. The
    figure's `get_label()` is a caption that is made from what was drawn.
    """
    from theorycheck.io.sources import load
    from theorycheck.pictures.subjects import Subject

    if not (curve := curves_by_theorem().get(theorem_id)) or (mdp is not None and not curve.usual):
        return None
    setting = catalogue.find_entry(theorem_id).setting
    if gamma is not None and setting != "discounted":
        raise InputError(f"`{theorem_id}` is about {setting} MDPs.", "Give no gamma.")
    if not curve.usual:
        return curve.draw()
    if mdp is None:
        return curve.draw(theorem_id, curve.usual() if gamma is None else curve.usual(gamma))
    m = load(mdp, gamma=gamma)
    if m.setting != setting:
        problem = f"`{theorem_id}` is about {setting} MDPs, and this one is {m.setting}."
        raise InputError(problem, "Load it with a gamma, a horizon or neither, to match.")
    return curve.draw(theorem_id, Subject.given(m))
