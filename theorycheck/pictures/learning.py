"""Learners against their bounds: regret as runs grow, and the cost of opening a lock.

Each caption is made from what is drawn.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from theorycheck.core import arithmetic as ar
from theorycheck.core.arithmetic import Array
from theorycheck.core.arithmetic.work import SECOND
from theorycheck.mdp import MDP, policies
from theorycheck.mdp.named import lock
from theorycheck.pictures import style
from theorycheck.pictures.cases import Case
from theorycheck.pictures.style import colour
from theorycheck.pictures.subjects import NEGLIGIBLE, Subject, positive, rounded
from theorycheck.search.statistics.distributions import Learning

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DELTA = Fraction(1, 20)
_WORK = 4 * SECOND  # for the runs of one length, past which no longer ones are made
_LONG_ENOUGH, _CLEAR_LEAD = 10_000, 2  # nor once the worst policy is that far over the bound
_LOST_EPISODE = 0.5  # an episode that leaves the lock shut has at least this regret
_LOCK_ACTIONS, _LOCK_EPISODES = 3, 10**6


def short_lock() -> Subject:
    return Subject(lock.build(H=2, A=2), "A combination lock of 2 steps and 2 actions")


def two_states() -> Subject:
    """Action 1 changes the state nine times in ten. Action 0 stays, and only that pays."""
    tenths = [[[10, 0], [1, 9]], [[0, 10], [9, 1]]]
    m = MDP(ar.exact(tenths) / 10, ar.exact([[6, 0], [8, 0]]) / 10, mu=[1, 0])
    return Subject(m, "Two states, which pay 0.6 and 0.8 for staying")


def _regret(
    theorem_id: str, subject: Subject, who: str, unit: str, digits: int, runs: int
) -> Figure:
    """Each length has runs of its own, since a learner may be tuned to it."""
    m, rows = subject.m, list[tuple[float, ...]]()
    for n in map(round, np.geomspace(10, 10**digits, 2 * digits - 1)):
        case = Case(theorem_id, m, N=n, T=n, delta=_DELTA, rs=m.r[None])
        law, bound = case.learner()
        if rows[1:] and runs * law.cost > _WORK:
            break
        started = [law.start(np.random.default_rng([n, k])) for k in range(runs)]
        for run in started:
            law.advance(run, n, 0)
        rows.append((n, float(np.mean([run.regret for run in started])), bound, law.worst_regret))
        if n >= _LONG_ENOUGH and law.worst_regret > _CLEAR_LEAD * bound:
            break
    lengths, measured, bounds, worst = np.array(rows).T
    title = f"The regret of {who}\n{subject.description}"
    figure, axes = style.chart(title, f"length of the run, in {unit}", "regret", "xy")
    note = subject.draw_bound(axes, case, lengths, bounds, "the bound")
    label = f"measured, mean of {runs} runs" if runs > 1 else "measured"
    axes.plot(lengths, positive(measured), "o-", color=colour(0), ms=4, label=label)
    axes.plot(lengths, positive(worst), color=colour(1), label="the worst policy")
    if not case.unmet and bounds[0] >= worst[0]:
        lead = np.log(np.maximum(worst, NEGLIGIBLE) / bounds)
        end = np.exp(np.interp(0, np.maximum.accumulate(lead), np.log(lengths)))
        look: dict[str, Any] = {"color": style.MUTED, "alpha": 0.15, "lw": 0}
        axes.axvspan(lengths[0], end, label="the bound is vacuous", **look)
        note += f" In the shade, up to about {rounded(end)} {unit}, even the worst policy meets it."
    axes.margins(x=0.02)
    against = "" if case.unmet else f", against a bound of {rounded(bounds[-1])}"
    return style.with_legend(
        figure,
        f"{subject.description}. After {lengths[-1]:,.0f} {unit} the measured regret is "
        f"{rounded(measured[-1])}{against}.{note}",
    )


def ucbvi(theorem_id: str, subject: Subject) -> Figure:
    return _regret(theorem_id, subject, "UCBVI", "episodes", digits=7, runs=1)


def ucrl2(theorem_id: str, subject: Subject) -> Figure:
    who = f"UCRL2, with δ = {float(_DELTA)}"
    return _regret(theorem_id, subject, who, "steps", digits=7, runs=3)


def oreps(theorem_id: str, subject: Subject) -> Figure:
    return _regret(theorem_id, subject, "O-REPS with bandit feedback", "rounds", digits=4, runs=10)


def _locks(steps: Array, **options: Any) -> Iterator[MDP]:
    return (lock.build(H=int(H), A=_LOCK_ACTIONS, **options) for H in steps)


def _opening(law: Learning) -> int:
    """The first episode of a run that has no regret."""
    run, before = law.start(np.random.default_rng(0)), 0.0
    for episode in count(1):
        law.advance(run, episode, 0)
        if run.regret < before + _LOST_EPISODE:
            break
        before = run.regret
    return episode


def _race(steps: Array, measured: Array, bonus: str, bounds: Array | None = None) -> Figure:
    locks = _locks(steps, consolation=Fraction(0))
    cases = (Case("combination-lock", m, key=policies.greedy(m.r)) for m in locks)
    blind = 1 / np.concatenate([x.largest("J(uniform)") for x in cases])
    title = f"Exponential against polynomial\nOpening a combination lock of {_LOCK_ACTIONS} actions"
    figure, axes = style.chart(title, "steps of the lock, H", "episodes until it first opens", "y")
    axes.plot(steps, blind, "o-", color=colour(1), ms=4, label="uniform play, on average")
    axes.plot(steps, measured, "o-", color=colour(0), ms=4, label="UCBVI, measured")
    if bounds is not None:
        axes.plot(steps, bounds, "--", color=colour(0), label="UCBVI's bound")
    ahead = steps[steps > steps[measured >= blind].max(initial=0)]
    return style.with_legend(
        figure,
        f"With {bonus}, UCBVI opens the lock before uniform play expects to for "
        f"H = {', '.join(map(str, ahead))}. For H = {steps[-1]} it takes {measured[-1]:,} "
        f"episodes, against {blind[-1]:,.0f}.",
    )


def lock_with_bound() -> Figure:
    """Each episode loses 1 until the lock opens. So a regret of c sqrt(N) opens it by N = c**2."""
    steps = np.arange(2, 17, 2)
    locks = _locks(steps, consolation=Fraction(0))
    learners = [Case("combination-lock-ucbvi", m, N=_LOCK_EPISODES).learner() for m in locks]
    measured, bounds = zip(*((_opening(x), c**2 / x.length) for x, c in learners), strict=True)
    return _race(steps, np.array(measured), "the bonus H / √n", np.array(bounds))


def lock_race() -> Figure:
    """On the locks of `combination-lock-race`, and with its bonus."""
    steps, values = np.arange(2, 13, 2), {"N": _LOCK_EPISODES, "delta": Fraction(1, 10)}
    laws = (Case("ucbvi-regret-whp", m, None, **values).learner()[0] for m in _locks(steps))
    return _race(steps, np.array([*map(_opening, laws)]), "Hoeffding's bonus")
