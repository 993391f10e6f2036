"""Exploration, and what UCBVI guarantees on every run.

UCBVI plans in an estimated model $M$, with a bonus $b$ added to the known rewards. These lemmas
hold for every $M$ and $b$. Chance enters only in showing that the bonus is large enough.
"""

from fractions import Fraction

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from theorycheck.episodic import (
    A,
    Claim,
    Count,
    DetPolicy,
    H,
    J,
    Model,
    Nat,
    P,
    Qstar,
    Reward,
    S,
    Seq,
    T,
    Table,
    V,
    Vstar,
    assume,
    define,
    dsa,
    greedy,
    h,
    iterate,
    max_a,
    pistar,
    r,
    sqrt,
    start,
    step,
    sum_a,
    sum_s,
    theorem,
    uniform,
)
from theorycheck.mdp import MDP, episodic, policies
from theorycheck.syntax.theorem import Erratum

from .slides import TUTORIAL

LOCK = TUTORIAL["The combination lock problem"]
PLANNING = TUTORIAL["UCBVI Part 2: Reward Bonus Design and Value Iteration"]
INTUITION = TUTORIAL["Key Intuition behind the theorem"]


@theorem(name="Cost of uniform exploration", slide=LOCK, uses=["finite-horizon-value"], tight=True)
def combination_lock(key: DetPolicy, k: Nat) -> Claim:
    r"""Uniform play is sure of only a share $|\mathcal A|^{-H}$ of a policy's value.

    It agrees with the policy at each step with probability $1 / |\mathcal A|$, and must do so $H$
    times running. A lock that pays only at the end attains this, so it takes $|\mathcal A|^H$
    episodes on average to open.
    """
    opened = iterate(lambda v: T(v, key), 0 * h, k)
    tried = iterate(lambda v: T(v, uniform), 0 * h, k)
    step(key <= A * uniform, "each step agrees with probability one over the number of actions")
    step(opened <= A**k * tried, "so the next k rewards lose that factor k times at most")
    step(iterate(lambda v: T(v, key), 0 * h, H) == V(key), "H rewards are all of them")
    step(iterate(lambda v: T(v, uniform), 0 * h, H) == V(uniform), "under either policy")
    return J(uniform) >= J(key) / A**H


@theorem.plain(name="The combination lock", slide=LOCK, uses=["combination-lock"])
@given(st.data(), st.integers(2, 4), st.integers(1, 8))
def test_combination_lock_instance(data: st.DataObject, actions: int, steps: int) -> None:
    r"""Whatever its combination, uniform play opens a lock with probability $|\mathcal A|^{-H}$.

    The right action keeps the run on track, and any other ends it. The last right action pays 1,
    and a run that has gone astray gets 1/10, so nothing on the way points to the goal.
    """
    key = data.draw(st.lists(st.integers(0, actions - 1), min_size=steps, max_size=steps))
    right = np.zeros((steps, 2, actions), int)  # state 0 is on track, and state 1 astray
    right[range(steps), 0, key] = 1
    rewards = np.zeros(right.shape, object)
    rewards[-1] = (1 + 9 * right[-1].astype(object)) * Fraction(1, 10)
    moves = np.stack([right, 1 - right], -1).astype(object)
    lock = MDP(moves, rewards, mu=[1, 0], episodic=True)

    assert episodic.backward_induction(lock)[0, 0] == 1
    random_value = episodic.value(lock, policies.uniform(lock))[0, 0]
    assert (10 * random_value - 1) / 9 * actions**steps == 1


@define
def plan(M: Model, b: Table) -> Table:
    """UCBVI's table: backward induction in the model, with the bonus, clipped at $H$."""
    return iterate(lambda f: min(r + b + M.P(max_a(f)), H), 0 * r, H)


@theorem(name="Range of the optimistic values", slide=PLANNING, tight=True, effort=0.5)
def ucbvi_clip(M: Model, b: Table) -> Claim:
    """The optimistic values never exceed $H$.

    Without the clip, large bonuses would pile up over the steps, and the model's error in the mean
    of these values would have no bound.
    """
    return max_a(plan(M, b)) <= H


@theorem(
    name="Optimism at unvisited pairs",
    slide=TUTORIAL["UCBVI: Put All Together"],
    erratum=Erratum(
        printed="The bonus and the estimated model divide by the number of visits, which is 0 at "
        "first. One slide also plans from $h = 1$, where the episode begins at $h = 0$.",
        repair="Give an unvisited pair an infinite bonus, so that its value is $H$ whatever "
        "model is put there. Plan from $h = 0$.",
        informal=True,
    ),
    tight=True,
    effort=0.5,
)
def ucbvi_unvisited(M: Model, b: Table) -> Claim:
    """A pair whose bonus is $H$ or more is valued at $H$, whatever the model says of it.

    As printed, the first episode divides by zero. That is undefined rather than false, so this
    checks the repair.
    """
    assume(b >= 0)
    step(plan(M, b) >= 0, "by induction from the last step")
    return plan(M, b) >= min(b, H)


@theorem(
    name="Optimism lemma",
    slide=INTUITION,
    source="Key lemma 1.",
    uses=["finite-horizon-optimal"],
    tight=True,
)
def ucbvi_optimism(M: Model, b: Table) -> Claim:
    r"""A bonus that covers the model's error on $V^\star$ makes every value optimistic.

    By induction from the last step. The bonus need cover the error on one fixed function, and not
    on the learner's own values, which depend on the data.
    """
    assume(b >= P(Vstar) - M.P(Vstar))
    f = plan(M, b)
    step(f == min(r + b + M.P(max_a(f)), H), "H backups reach the fixed point")
    step(min(r + b + M.P(Vstar), H) >= Qstar, "if the next step is optimistic, so is this one")
    return f >= Qstar


@theorem(
    name="Simulation lemma with a bonus",
    slide=INTUITION,
    source="Key lemma 2.",
    uses=["finite-horizon-flow"],
    tight=True,
)
def ucbvi_decomposition(M: Model, b: Table) -> Claim:
    """The plan overrates its own policy by at most the bonuses and model errors that it meets.

    This is the simulation lemma for the model with the bonus. The clip can only lower the plan,
    and where nothing is clipped the two sides are equal.
    """
    f = plan(M, b)
    v, pi = max_a(f), greedy(f)
    step(start(v) - J(pi) == sum(dsa(pi) * (f - r - P(v))), "v telescopes along the episode")
    step(f <= r + b + M.P(v), "the clip only lowers")
    return start(v) - J(pi) <= sum(dsa(pi) * (b + M.P(v) - P(v)))


@theorem(
    name="Regret decomposition of UCBVI",
    slide=INTUITION,
    source="The two lemmas together.",
    uses=["ucbvi-optimism", "ucbvi-decomposition"],
    tight=True,
)
def ucbvi_decomposition_regret(M: Model, b: Table) -> Claim:
    r"""An episode either is nearly optimal, or visits a pair that is poorly known.

    Optimism replaces the unknown $V^\star$ by the plan's own value. What remains is measured along
    the learner's own trajectory, which is where its next data come from.
    """
    assume(b >= P(Vstar) - M.P(Vstar))
    f = plan(M, b)
    v, pi = max_a(f), greedy(f)
    step(J(pistar) <= start(v), "optimism")
    return J(pistar) - J(pi) <= sum(dsa(pi) * (b + M.P(v) - P(v)))


@define
def visit(w: Reward) -> Table:
    """An episode's visits: $w$, scaled down to at most one visit a step."""
    return w / max(1, sum_s(sum_a(w)))


@define
def counts(ws: Seq[Reward], k: Nat) -> Table:
    """The visits before episode $k$."""
    return iterate(lambda n, j: n + visit(ws[j]), 0 * r, k)


@theorem(
    name="Pigeonhole lemma for visit counts",
    slide=TUTORIAL["Theorem: UCBVI Regret Bound"],
    source=r"Where the slide's $\sqrt{N}$ comes from. Here visits may also be fractions.",
)
def count_sum(ws: Seq[Reward], N: Count) -> Claim:
    r"""However the visits fall, the bonuses of $N$ episodes sum to about $\sqrt{N}$.

    Each episode spreads at most one visit over each step's pairs. A pair's $n$-th visit costs
    $1 / \sqrt{n}$, so $n$ visits cost $2 \sqrt{n}$, and the total is largest when all pairs have as
    many.
    """
    cost: Table = sum(visit(ws[k]) / sqrt(max(1, counts(ws, k))) for k in range(N))
    final = counts(ws, N)
    step(cost <= 2 * sqrt(final), "for each pair, compare the sum with an integral")
    step(sum(sqrt(final)) <= H * sqrt(S * A * N), "Cauchy and Schwarz, over each step's pairs")
    return sum(cost) <= 2 * H * sqrt(S * A * N)
