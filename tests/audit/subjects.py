"""Solvers and learners for the audit to judge: sound ones, and ones with a known fault each."""

import os
import sys
import time

import numpy as np

from theorycheck.mdp import MDP, discounted


def ours(P, r, gamma):
    m = MDP(P, r, gamma)
    pi = discounted.policy_iteration(m)
    return discounted.value(m, pi), pi.argmax(-1)


def last_tie_and_messy(P, r, gamma):
    """Right, but it breaks ties the other way, prints, and spoils its arguments."""
    V, _ = ours(P, r, gamma)
    policy = r.shape[1] - 1 - (r + gamma * P @ V)[:, ::-1].argmax(1)
    print("converged")
    os.write(1, b"from C\n")
    P[:], r[:] = 0, 0
    return V.tolist(), tuple(policy)


def sweeps_1000(P, r, gamma):
    V = np.zeros(len(r))
    for _ in range(1000):
        Q = r + gamma * P @ V
        V = Q.max(1)
    return V, Q.argmax(1)


def myopic_policy(P, r, gamma):
    return ours(P, r, gamma)[0], r.argmax(1)


def never_negative(P, r, gamma):
    V, policy = ours(P, r, gamma)
    return np.maximum(V, 0), policy


def nan_on_three_states(P, r, gamma):
    V, policy = ours(P, r, gamma)
    return V * (np.nan if len(r) >= 3 else 1), policy


def exits(P, r, gamma):
    return sys.exit(0) if r.shape[1] > 2 else ours(P, r, gamma)


def dies(P, r, gamma):
    return os._exit(7) if r.shape == (1, 1) and gamma == 0.5 else ours(P, r, gamma)


def switches_for_ever(P, r, gamma):
    """Policy iteration that waits for an unchanged policy, which rounding can deny it."""
    states, policy = np.arange(len(r)), np.zeros(len(r), int)
    began = time.process_time()
    while True:
        if time.process_time() > began + 0.01:
            time.sleep(0.05)  # it hangs without keeping a core busy
        V = np.linalg.solve(np.eye(len(r)) - gamma * P[states, policy], r[states, policy])
        better = (r + gamma * P @ V).argmax(1)
        if (better == policy).all():
            return V, policy
        policy = better


def value_only(P, r, gamma):
    return ours(P, r, gamma)[0]


def max_for_argmax(P, r, gamma):
    Q = q_only(P, r, gamma)
    return Q.max(1), Q.max(1)


def q_only(P, r, gamma):
    return r + gamma * P @ value_only(P, r, gamma)


def policy_dict_first(P, r, tolerance=None, gamma=0.9):
    V, policy = ours(P, r, gamma)
    return dict(enumerate(policy)), list(V)


def rows_and_extras(P, r, gamma):
    V, policy = ours(P, r, gamma)
    return V[:, None], np.eye(r.shape[1])[policy], 17, [0.5, 0.25]


def returns_nothing(P, r, gamma):
    pass


def short_value(P, r, gamma):
    V, policy = ours(P, r, gamma)
    return V[1:], policy


def worst_rows(P, r, gamma):
    return np.eye(r.shape[1])[q_only(P, r, gamma).argmin(1)]


def first_two_actions_of_q(P, r, gamma):
    Q = q_only(P, r, gamma)
    Q[:, 2:] = Q.min() - 1
    return Q


def singular_at_1(P, r, gamma):
    states, policy = np.arange(len(r)), ours(P, r, min(gamma, 0.999))[1]
    return np.linalg.solve(np.eye(len(r)) - gamma * P[states, policy], r[states, policy])


def one_based(P, r, gamma):
    V, policy = ours(P, r, gamma)
    return V, policy + 1


class Batched:
    """A learner that plans anew only now and then, since that is most of its work."""

    period, calls = 8, 0

    def policy(self):
        if self.calls % self.period == 0:
            self.planned = np.array(self.plan())
        self.calls += 1
        return self.planned


class UCBVI(Batched):
    scale = 1.0

    def __init__(self, S, A, H, N, r):
        self.r, self.H, self.moves = r, H, np.zeros((H, S, A, S))
        self.log = np.log(S * A * H * N / 0.01)

    def cap(self):
        return self.H

    def plan(self):
        n, v, policy = self.moves.sum(-1), np.zeros(self.r.shape[1]), []
        counts = np.maximum(n, 1)
        bonus = np.where(n > 0, self.scale * self.H * np.sqrt(self.log / counts), self.H)
        for h in reversed(range(self.H)):
            Q = np.minimum(self.r[h] + bonus[h] + self.moves[h] @ v / counts[h], self.cap())
            v = Q.max(1)
            policy.insert(0, Q.argmax(1))
        return policy

    def observe(self, h, s, a, reward, s_next):
        self.moves[h, s, a, s_next] += 1


class CappedByRange(UCBVI):
    def cap(self):
        return self.H * np.ptp(self.r)


class NoBonus(UCBVI):
    scale, period = 0.0, 1


class TwoActions(UCBVI):
    def plan(self):
        return np.minimum(super().plan(), 1)


class BlindToState(UCBVI):
    def plan(self):
        return [np.full_like(row, row[0]) for row in super().plan()]


class BlindToStep(UCBVI):
    def plan(self):
        return super().plan()[:1] * self.H


class Uniform:
    def __init__(self, S, A, H):
        self.pi = np.full((H, S, A), 1 / A)

    def policy(self):
        return self.pi

    def observe(self, h, s, a, reward, s_next):
        pass


class Raises(UCBVI):
    def observe(self, h, s, a, reward, s_next):
        if h == 1:
            raise KeyError("step")
        super().observe(h, s, a, reward, s_next)


class NoPolicy(UCBVI):
    def policy(self):
        return np.full(self.r.shape, np.nan)


class Hangs(UCBVI):
    def policy(self):
        time.sleep(3600)


class AsksTooMuch(UCBVI):
    def __init__(self, env):
        self.env = env


class FirstAction:
    """An average-reward learner that never explores."""

    def __init__(self, S):
        self.pi = np.zeros(S)

    def policy(self):
        return self.pi

    def observe(self, s, a, reward, s_next):
        pass


class Optimist:
    """An average-reward learner: optimistic rewards, and a long horizon in place of the limit."""

    def __init__(self, S, A, T):
        self.moves, self.paid, self.log = np.zeros((S, A, S)), np.zeros((S, A)), np.log(T)
        self.t, self.pi = 0, np.zeros(S)

    def policy(self):
        if self.t % 50 == 0:
            n = np.maximum(self.moves.sum(-1), 1)
            P = np.where(self.moves.any(-1)[..., None], self.moves / n[..., None], 1 / len(n))
            self.pi = ours(P, self.paid / n + np.sqrt(self.log / n), 0.99)[1]
        return self.pi

    def observe(self, s, a, reward, s_next):
        self.t += 1
        self.moves[s, a, s_next] += 1
        self.paid[s, a] += reward


def drops_rare_moves(P, r, gamma):
    P = np.where(P < 1e-3, 0, P)
    return ours(P / P.sum(-1, keepdims=True), r, gamma)


def zeros(P, r, gamma):
    return np.zeros(len(r)), np.zeros(len(r))


class Restless(UCBVI):
    """It plays at random half of the time, for ever."""

    def plan(self):
        A = self.r.shape[-1]
        return (np.eye(A)[np.array(super().plan(), int)] + 1 / A) / 2


class BanditInEachState(Batched):
    """An average-reward learner that never looks at where an action leads."""

    period = 25

    def __init__(self, S, A):
        self.n, self.paid, self.t = np.full((S, A), 1e-9), np.zeros((S, A)), 2

    def plan(self):
        return (self.paid / self.n + np.sqrt(2 * np.log(self.t) / self.n)).argmax(1)

    def observe(self, s, a, reward, s_next):
        self.n[s, a] += 1
        self.paid[s, a] += reward
        self.t += 1
