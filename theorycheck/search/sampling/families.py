"""The shapes that worst cases tend to have, as small libraries to draw from.

Give each action one move, and chains, locks, cycles, stars and traps result. Multiply one profile
along each axis, and goals, ramps, ladders and bandit rewards result.
"""

from functools import cache

import numpy as np
from numpy.random import Generator

from theorycheck.core.arithmetic import Array


@cache
def moves(S: int) -> Array:
    """Rows next_state[s]. A row that stands twice is drawn twice as often."""
    s, last = np.arange(S), S - 1
    stay, forward, reset = s, np.minimum(s + 1, last), 0 * s
    back, around, leap = np.maximum(s - 1, 0), (s + 1) % S, 0 * s + last
    swap = np.minimum(s ^ 1, last)
    star = np.where(s == 0, last, 0)
    cycle_after_0 = np.where(s == last, min(1, last), forward)
    trap = np.where(s == 0, min(1, last), s)
    common = [stay, stay, stay, forward, forward, forward, forward, reset, reset]
    return np.array([*common, back, around, leap, swap, star, cycle_after_0, trap])


@cache
def profiles(n: int) -> Array:
    """Rows of n numbers in [0, 1]."""
    k = np.arange(n)
    flat, first, last, ramp = np.ones(n), k == 0, k == n - 1, (k + 1) / n
    rising = [last, last, last, ramp, 0.5 ** k[::-1], 1 - 0.5 ** (k + 1), k >= n // 2, k > 0]
    falling = [first, ramp[::-1], 0.5**k, 0.1 ** np.minimum(k, 9), k < max(1, n - 1)]
    return np.array([*[flat] * 6, *rising, *falling, k % 2 == 0, k == min(1, n - 1)], float)


def goal_chains(rng: Generator, n: int, S: int, A: int) -> tuple[Array, Array]:
    """next_state[n, s, a] and r[n, s, a], in which only the last state pays well.

    One action at each state leads on. The others wait, fall back, start again, or end in a trap,
    and may pay a little: chains, combination locks and traps of any depth.
    """
    s, a = np.arange(S)[:, None], np.arange(A)
    key = np.where(
        rng.random((n, 1, 1)) < 0.7,
        rng.integers(A, size=(n, 1, 1)),
        rng.integers(A, size=(n, S, 1)),
    )
    astray = np.array([s, s, 0 * s, np.maximum(s - 1, 0)])[rng.integers(4, size=n)]
    goes = np.where(a == key, np.minimum(s + 1, S - 1), astray)
    goes[rng.random(n) < 0.6, -1] = S - 1
    goes[rng.random(n) < 0.1, 0] = 0
    decoy = np.where(rng.random((n, 1, 1)) < 0.6, 0, 10 ** rng.uniform(-3, 0, (n, 1, 1)))
    prize = (s == S - 1) & ((a == key) | (rng.random((n, 1, 1)) < 0.5))
    return goes, np.where(prize, 1.0, decoy * (a != key))
