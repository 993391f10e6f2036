"""Planning and gradient methods against their rates. Each caption is made from what is drawn."""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from theorycheck.core.arithmetic import Array
from theorycheck.mdp import MDP, discounted, policies
from theorycheck.mdp.named import riverswim
from theorycheck.pictures import style
from theorycheck.pictures.cases import Case
from theorycheck.pictures.style import colour
from theorycheck.pictures.subjects import NEGLIGIBLE, Subject, positive, rounded

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STATES, _GAMMA = 8, Fraction(19, 20)  # of the usual MDP
_ETA = Fraction(1, 2)  # the step size of the gradient methods
_HORIZONS = 3  # effective horizons, for which value iteration is followed
_POINTS = 60  # of a curve
_FEWEST_STEPS, _MOST_STEPS = 10, 1000
_MOST_IMPROVEMENTS = 30  # of policy iteration
_LOG_SPAN = 30  # the ratio of the largest value to the least, from which an axis is logarithmic
_STEP_ENTRIES = 10**7  # the steps of a gradient method, times the entries of P


def river(gamma: Any = None) -> Subject:
    m = riverswim.build(S=_STATES).replace(gamma=_GAMMA if gamma is None else gamma, mu=None)
    return Subject(m, f"RiverSwim with {_STATES} states and γ = {float(m.gamma[()]):.10g}")


def _optimal_from(steps: Array, losses: Array) -> int | None:
    """The first of the last several steps, if the loss is 0 at all of them."""
    later = steps[steps > steps[losses > NEGLIGIBLE].max(initial=-1)]
    return int(later[0]) if later.size > 1 else None


def _outcome(steps: Array, losses: Array) -> str:
    if (first := _optimal_from(steps, losses)) is None:
        return f"loses {rounded(losses[-1])} at step {steps[-1]:,}"
    return f"is optimal at each step drawn from {first:,} to {steps[-1]:,}"


def _scale(*curves: Array) -> str:
    """A log axis, if the values span enough powers of ten for one."""
    values = np.concatenate(curves)
    values = values[np.isfinite(values) & (values > NEGLIGIBLE)]
    return "y" if values.size and values.max() > _LOG_SPAN * values.min() else ""


def value_iteration(theorem_id: str, subject: Subject) -> Figure:
    m = subject.m
    last = int(min(max(_HORIZONS / (1 - m.gamma[()]), _FEWEST_STEPS), _MOST_STEPS))
    steps = np.unique(np.linspace(0, last, _POINTS + 1).round().astype(int))
    case = Case(theorem_id, m, steps, f=0 * m.r)
    (losses, bounds), errors = case.sides(), case.largest("norm(vi(f, t) - Qstar)")
    title = f"Value iteration from f = 0\n{subject.description}"
    figure, axes = style.chart(title, "steps t", "largest entry", _scale(losses, errors, bounds))
    note = subject.draw_bound(axes, case, steps, bounds, "bound on the loss")
    label = "loss of the greedy policy"
    axes.plot(steps, positive(losses), "o-", color=colour(0), ms=4, label=label)
    if (first := _optimal_from(steps, losses)) is not None:
        axes.axvline(first, color=colour(0), ls=":", lw=1.2, label=f"optimal from step {first}")
    axes.plot(steps, positive(errors), color=colour(1), label="error of the table")
    return style.with_legend(
        figure,
        f"{subject.description}. The greedy policy {_outcome(steps, losses)}, and the table is "
        f"off by {rounded(errors[-1])} at step {last:,}.{note}",
    )


def policy_iteration(theorem_id: str, subject: Subject) -> Figure:
    m = subject.m
    pi = start = policies.greedy(0 * m.r)
    floats, sides = m.to_floats(), list[tuple[Array, Array]]()
    while len(sides) < _FEWEST_STEPS or (
        len(sides) < _MOST_IMPROVEMENTS and sides[-1][1] > NEGLIGIBLE
    ):
        sides.append(Case(theorem_id, m, pi=pi).sides())
        pi = policies.greedy(discounted.action_value(floats, pi.astype(float))).astype(int)
    (losses, bounds), steps = np.array(sides)[..., 0].T, np.arange(1, len(sides) + 1)
    case = Case(theorem_id, m, pi=start)
    errors = np.concatenate([case.largest(f"norm(Vstar - vi(V(pi), {t}))") for t in steps])
    title = f"Policy iteration, from the first action everywhere\n{subject.description}"
    figure, axes = style.chart(title, "steps", "largest distance from V*")
    note = subject.draw_bound(axes, case, steps, bounds, "bound, from the step before")
    axes.plot(steps, losses, "o-", color=colour(0), ms=4, label="policy iteration")
    axes.plot(steps, errors, color=colour(1), label="value iteration, same start")
    return style.with_legend(
        figure,
        f"{subject.description}. Policy iteration {_outcome(steps, losses)}. Value iteration is "
        f"off by {rounded(errors[-1])} at step {steps[-1]}.{note}",
    )


def _iterates(m: MDP, most: int = _MOST_STEPS) -> Array:
    last = np.clip(_STEP_ENTRIES // (m.r.size * m.S), _FEWEST_STEPS, most)
    return np.unique(np.geomspace(1, last, _POINTS // 2).round().astype(int))


def natural_gradient(theorem_id: str, subject: Subject) -> Figure:
    """NPG against its bound, and against gradient ascent. Both start from the uniform policy."""
    m, steps = subject.m, _iterates(subject.m)
    case = Case(theorem_id, m, steps, eta=_ETA)
    natural, bounds = case.sides()
    plain = case.largest("Vstar - V(softmax(pg(0 * r, eta, t - 1)))")
    title = f"Gradient ascent against NPG, both with η = {float(_ETA)}\n{subject.description}"
    figure, axes = style.chart(
        title, "iterate t", "largest loss of value", "x" + _scale(natural, plain, bounds)
    )
    axes.plot(steps, positive(plain), color=colour(1), label="gradient ascent")
    axes.plot(steps, positive(natural), color=colour(0), label="natural policy gradient")
    note = subject.draw_bound(axes, case, steps, bounds, "NPG's bound")
    return style.with_legend(
        figure,
        f"{subject.description}. Up to rounding, NPG {_outcome(steps, natural)}, and gradient "
        f"ascent {_outcome(steps, plain)}.{note}",
    )


def gradient_ascent(theorem_id: str, subject: Subject) -> Figure:
    """With the step size of the theorem, against its bound and against a longer step."""
    m, steps = subject.m, _iterates(subject.m, _MOST_STEPS // 4)
    case = Case(theorem_id, m, steps, theta=0 * m.r)
    (losses, bounds), eta = case.sides(), rounded(case.largest("eta")[0])
    longer = case.largest(f"J(pistar) - J(softmax(pg(theta, {_ETA}, t)))")
    title = f"Gradient ascent from the uniform policy\n{subject.description}"
    figure, axes = style.chart(
        title, "steps t", "loss of value", "x" + _scale(losses, longer, bounds)
    )
    note = subject.draw_bound(axes, case, steps, bounds, "the bound")
    axes.plot(steps, positive(losses), color=colour(0), label=f"the theorem's step, η = {eta}")
    axes.plot(steps, positive(longer), color=colour(1), label=f"η = {float(_ETA)}, with no bound")
    against = "" if case.unmet else f", against a bound of {rounded(bounds[-1])}"
    return style.with_legend(
        figure,
        f"{subject.description}. With the theorem's step size of {eta}, gradient ascent "
        f"{_outcome(steps, losses)}{against}. With {float(_ETA)} it "
        f"{_outcome(steps, longer)}.{note}",
    )
