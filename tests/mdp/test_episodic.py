from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.oracles import by_hand
from tests.support import fractions, seeded
from theorycheck.mdp import episodic
from theorycheck.strategies import mdps, policies


@seeded(25)
@given(mdps("episodic", states=(1, 3), actions=(1, 2), horizon=(1, 3), exact=True), st.data())
def test_value_and_occupancy_are_sums_over_trajectories(m, data):
    pi = data.draw(policies(m))
    P, r, mu, plain = map(fractions, (m.P, m.r, m.mu, pi))
    values = [[by_hand.episodic_value(P, r, plain, h, s) for s in range(m.S)] for h in range(m.H)]
    assert fractions(episodic.value(m, pi)).tolist() == values
    visits = np.zeros((m.H, m.S), object)
    for start in range(m.S):
        for p, path in by_hand.trajectories(P, plain, 0, start):
            for h, s, _ in path:
                visits[h, s] += mu[start] * p
    assert fractions(episodic.occupancy(m, pi)).tolist() == visits.tolist()


@seeded(20)
@given(mdps("episodic", states=(1, 2), actions=(1, 2), horizon=(1, 3), exact=True))
def test_backward_induction_is_the_best_of_all_policies(m):
    P, r = fractions(m.P), fractions(m.r)
    every = list(product(by_hand.deterministic_policies(m.S, m.A), repeat=m.H))
    best = [
        [max(by_hand.episodic_value(P, r, pi, h, s) for pi in every) for s in range(m.S)]
        for h in range(m.H)
    ]
    assert fractions(episodic.backward_induction(m)).tolist() == best
