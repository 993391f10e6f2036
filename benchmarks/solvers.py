"""Optimal values of small random MDPs: how many a second, beside two published solvers."""

import time
from collections.abc import Callable

import mdpsolver
import numpy as np
from quantecon.markov import DiscreteDP

from theorycheck import MDP
from theorycheck.mdp.discounted import optimal_value

S, A, GAMMA, BATCH = 5, 3, 0.9, 2048


def ours(P: np.ndarray, r: np.ndarray) -> np.ndarray:
    return optimal_value(MDP(np.asfortranarray(P), np.asfortranarray(r), GAMMA))


def quantecon(P: np.ndarray, r: np.ndarray) -> np.ndarray:
    return np.array([DiscreteDP(x, p, GAMMA).solve("pi").v for p, x in zip(P, r, strict=True)])


def mdpsolver_(P: np.ndarray, r: np.ndarray) -> np.ndarray:
    values = []
    for p, x in zip(P.tolist(), r.tolist(), strict=True):
        model = mdpsolver.model()
        model.mdp(discount=GAMMA, rewards=x, tranMatWithZeros=p)
        model.solve(parallel=False)
        values.append(model.getValueVector())
    return np.array(values)


def main() -> None:
    rng = np.random.default_rng(0)
    P, r = rng.dirichlet(np.ones(S), (BATCH, S, A)), rng.random((BATCH, S, A))

    def rate(solve: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> float:
        np.testing.assert_allclose(solve(P, r), ours(P, r), atol=1e-2)  # and a warm-up
        times = []
        for _ in range(5):
            began = time.process_time()
            solve(P, r)
            times.append(time.process_time() - began)
        return BATCH / min(times)

    own = rate(ours)
    print(f"(S, A) = ({S}, {A}), MDPs a second: ours {own:,.0f}, in batches of {BATCH}")
    for peer in (quantecon, mdpsolver_):
        print(f"  {peer.__name__.strip('_')}: {(x := rate(peer)):,.0f} (ours is {own / x:.1f}x)")
