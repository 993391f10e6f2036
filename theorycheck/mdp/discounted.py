"""Discounted MDPs: evaluation, occupancy and planning.

Notation follows Krishnamurthy and Sun, "Statistical Foundations of Reinforcement Learning: I".
Axes are those of `model`.
"""

import numpy as np

from theorycheck import arithmetic as ar
from theorycheck.arithmetic import Array
from theorycheck.mdp.model import MDP
from theorycheck.mdp.policies import chain, expect, greedy, push, settle, switch


def discounted_sum(m: MDP, N: Array, B: Array) -> Array:
    """sum_k gamma^k N^k B = (I - gamma N)^-1 B, for a stochastic matrix N."""
    return ar.solve(m.gamma[..., None, None] * N, 1 - m.gamma[..., None], B)


def value(m: MDP, pi: Array) -> Array:
    """V^pi = (I - gamma P^pi)^-1 r^pi."""
    return discounted_sum(m, chain(m, pi), ar.dot(pi, m.r)[..., None])[..., 0]


def lookahead(m: MDP, v: Array) -> Array:
    """r + gamma P v."""
    return m.r + m.gamma[..., None, None] * expect(m, v)


def action_value(m: MDP, pi: Array) -> Array:
    """Q^pi = r + gamma P V^pi."""
    return lookahead(m, value(m, pi))


def occupancy(m: MDP, pi: Array, nu: Array | None = None) -> Array:
    """d^pi = (1 - gamma) nu (I - gamma P^pi)^-1, from nu or else from mu."""
    visits = discounted_sum(m, chain(m, pi), ar.like(m.r, np.eye(m.S, dtype=int)))
    return (1 - m.gamma[..., None]) * push(m.mu if nu is None else nu, visits)


def bellman(m: MDP, f: Array) -> Array:
    """(T f)[s, a] = r[s, a] + gamma E max_a' f[s', a']."""
    return lookahead(m, ar.largest(f))


def value_iteration(m: MDP, f: Array, steps: int) -> Array:
    """T applied `steps` times to the table f."""
    for _ in range(steps):
        f = bellman(m, f)
    return f


def policy_iteration(m: MDP) -> Array:
    """An optimal deterministic policy: evaluate, improve, and stop when nothing changes."""
    return settle(lambda pi: switch(pi, ar.is_largest(action_value(m, pi))), greedy(m.r))


def optimal_value(m: MDP) -> Array:
    """V*, the value of an optimal policy."""
    return value(m, policy_iteration(m))
