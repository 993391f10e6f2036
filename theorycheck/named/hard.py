"""The two-state MDP at the heart of the regret lower bound for average reward.

State 1 pays 1 and state 0 nothing. Every action changes state with probability 1/D, except that in
state 0 the last action does so with 1/D + gap. The diameter is D. A run of T steps cannot tell the
good action from the rest if the gap is about sqrt(A / (D T)), and then loses about sqrt(D A T).
"""

from fractions import Fraction

import numpy as np

from theorycheck import arithmetic as ar
from theorycheck.errors import InputError
from theorycheck.mdp import MDP


def build(*, A: int = 4, D: int = 5, gap: Fraction = Fraction(1, 50)) -> MDP:
    if not (1 <= A <= 10_000 and D >= 1 and 0 <= gap <= 1 - Fraction(1, D)):
        raise InputError(
            "This is no MDP.", "A runs from 1 to 10,000, D from 1, and the gap from 0 to 1 - 1/D."
        )
    leave = np.full((2, A), Fraction(1, D))
    leave[0, -1] += gap
    P = np.stack([np.stack([1 - leave[0], leave[0]], -1), np.stack([leave[1], 1 - leave[1]], -1)])
    return MDP(ar.exact(P), [[0] * A, [1] * A], mu=[1, 0])
