"""One MDP as a function is given it, and the true values that its answer is held to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from theorycheck.audit.answers import SUM_TOLERANCE
from theorycheck.core import arithmetic as ar
from theorycheck.core.arithmetic import Array
from theorycheck.core.errors import InputError
from theorycheck.mdp import MDP, discounted

Outcome = tuple[float, int, float, bool]  # probability, next state, reward, terminated
Table = dict[int, dict[int, list[Outcome]]]

_TIME_LIMIT = 200  # steps, unless an environment has a limit of its own
_SWEEPS = 12  # of value iteration in floats, before policy iteration


@dataclass(frozen=True)
class Dynamics:
    """What an environment is made from."""

    table: Table
    start: Sequence[float]
    time_limit: int = _TIME_LIMIT
    attributes: Mapping[str, Any] = field(default_factory=dict)  # such as FrozenLake's `desc`


@dataclass(frozen=True)
class Problem:
    """Without dynamics, the code is given the MDP's arrays. With them, the MDP may have one more
    state than the code sees, in which episodes end."""

    mdp: MDP
    judged: Array  # the states in which the answer counts
    dynamics: Dynamics | None = None

    @classmethod
    def of_arrays(cls, m: MDP) -> "Problem":
        return cls(m, np.arange(m.S))

    @classmethod
    def of_dynamics(cls, dynamics: Dynamics, gamma: float, sampled: bool) -> "Problem":
        """An answer counts where episodes start. A planner's also counts in every state that no
        episode ends in: code differs on what such a state is worth, and it never matters."""
        table = dynamics.table
        S, A = len(table), len(table[0])
        P, r, final = np.zeros((S + 1, A, S + 1)), np.zeros((S + 1, A)), np.zeros(S, bool)
        P[S, :, S] = 1
        for s, a in np.ndindex(S, A):
            for p, t, reward, terminated in table[s][a]:
                P[s, a, S if terminated else t] += p
                r[s, a] += p * reward
                final[t] |= terminated
            if abs(P[s, a].sum() - 1) > SUM_TOLERANCE:
                raise InputError(f"The probabilities of state {s}, action {a} do not sum to 1.")
        counts = np.array(dynamics.start) > 0
        judged = np.flatnonzero(counts if sampled else counts | ~final)
        return cls(MDP(P / P.sum(-1, keepdims=True), r, gamma), judged, dynamics)

    def __post_init__(self) -> None:
        if self.gamma == 1 and not surely_ends(self.mdp):
            problem = "gamma is 1, but under some policy this MDP's episodes never end."
            raise InputError(problem, "Give a `--max-gamma` below 1.")

    @property
    def gamma(self) -> float:
        return float(self.mdp.gamma[()])

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of states and actions that the code sees."""
        return len(self.dynamics.table) if self.dynamics else self.mdp.S, self.mdp.A

    @cached_property
    def floats(self) -> MDP:
        return self.mdp.to_floats()

    @cached_property
    def _optimal_q(self) -> Array:
        return optimal_q(self.mdp)

    @cached_property
    def Q(self) -> Array:
        """Q* in the judged states, as floats."""
        return ar.floats(self._optimal_q)[self.judged]

    @cached_property
    def V(self) -> Array:
        return self.Q.max(1)

    @cached_property
    def worst(self) -> Array:
        """The value of the worst policy in the judged states."""
        m = self.floats
        return -optimal_q(m.replace(r=-m.r)).max(1)[self.judged]

    @cached_property
    def horizon(self) -> float:
        """1 / (1 - gamma), or at gamma = 1 the longest expected episode."""
        if self.gamma < 1:
            return 1 / (1 - self.gamma)
        m = self.floats
        return float(optimal_q(m.replace(r=np.outer(~terminal_states(m), np.ones(m.A)))).max())

    def perturbed(self) -> "Problem":
        """The same moves, with rewards that make no value a whole number."""
        m, dynamics = self.floats, self.dynamics
        cost = np.pi * ~terminal_states(m)
        if dynamics:
            table = {
                s: {a: [(p, t, x - float(cost[s]), done) for p, t, x, done in row[a]] for a in row}
                for s, row in dynamics.table.items()
            }
            dynamics = replace(dynamics, table=table)
        return Problem(m.replace(r=m.r - cost[:, None]), self.judged, dynamics)

    def earned(self, pi: Array) -> Array:
        """The value in the judged states of a policy, given as rows of probabilities."""
        m, Q = self.mdp, self._optimal_q
        pi = np.vstack([pi, np.eye(m.A)[[0] * (m.S - len(pi))]])
        if (Q.max(1, keepdims=True) == Q)[pi > 0].all():  # it plays only optimal actions
            return self.V
        rows = ar.like(m.r, pi)
        return ar.floats(_value(m, rows / rows.sum(1, keepdims=True)))[self.judged]


def terminal_states(m: MDP) -> Array:
    """Which states are absorbing and pay 0."""
    states = np.arange(m.S)
    return ((m.P[states, :, states] == 1) & (m.r == 0)).all(1)


def surely_ends(m: MDP) -> bool:
    """Whether every policy reaches a terminal state with probability 1."""
    moves, ending = m.P != 0, terminal_states(m)
    while (more := moves[:, :, ending].any(2).all(1) & ~ending).any():
        ending = ending | more
    return bool(ending.all())


def _value(m: MDP, pi: Array) -> Array:
    if m.gamma[()] < 1:
        return discounted.value(m, pi)
    # Without the columns of the terminal states, the rows of P^pi are substochastic.
    P, terminal = (pi[..., None] * m.P).sum(1), terminal_states(m)
    leak = P[:, terminal].sum(1)
    P[:, terminal] *= 0
    return ar.solve(P, leak, (pi * m.r).sum(1, keepdims=True))[:, 0]


def _guess(m: MDP) -> Array:
    """A table to start policy iteration from. A good one saves exact solves, and any would do."""
    P, r = float(m.gamma[()]) * ar.floats(m.P), ar.floats(m.r)
    Q = r
    for _ in range(_SWEEPS):
        Q = r + P @ Q.max(1)
    return Q


def optimal_q(m: MDP) -> Array:
    """Q*, by policy iteration. At gamma = 1 every episode has to end."""
    if m.gamma[()] < 1 and not ar.is_exact(m.r):
        return discounted.lookahead(m, discounted.optimal_value(m))
    Q, seen = _guess(m), set()
    while (actions := tuple(Q.argmax(1))) not in seen:
        seen.add(actions)
        pi = ar.like(m.r, np.eye(m.A, dtype=int)[list(actions)])
        Q = discounted.lookahead(m, _value(m, pi))
    return Q


def dynamics_of(m: MDP, start: Array) -> Dynamics:
    """The MDP as an environment, in which a move to a terminal state is flagged. No episode
    starts in one. If no start would be left, nothing is flagged."""
    terminal, P, r = terminal_states(m), ar.floats(m.P), ar.floats(m.r)
    terminal &= start[~terminal].any()
    table: Table = {s: {} for s in range(m.S)}
    for s, a in np.ndindex(m.S, m.A):
        reached = np.flatnonzero(P[s, a]).tolist()
        table[s][a] = [(float(P[s, a, t]), t, float(r[s, a]), bool(terminal[t])) for t in reached]
    weights = start * ~terminal
    return Dynamics(table, (weights / weights.sum()).tolist())
