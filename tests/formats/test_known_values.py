"""MDPs whose values are known, among them tiny ones on which published solvers go wrong."""

import json
from pathlib import Path

import numpy as np
import pytest
from mdptoolbox import example

from theorycheck import evaluate, load

THIRD = 0.3333333432674408  # a float32, widened

TRAPS = {
    "a small span, far from V*": (
        [[[0.5, 0.5], [0, 1]], [[0.8, 0.2], [0.1, 0.9]]],
        [[5, 10], [-1, 2]],
        0.99,
        ["87875/224", "21625/56"],
        [1, 0],
    ),
    "constant rewards": ([[[0, 1]], [[1, 0]]], [[0], [0]], 0.9, ["0", "0"], [0, 0]),
    "identical rows": ([[[0.5, 0.5]], [[0.5, 0.5]]], [[0], [1]], 0.9, ["9/2", "11/2"], [0, 0]),
    "ties": (
        [[[0.3, 0.7], [0.2, 0.8]], [[0.4, 0.6], [0.6, 0.4]]],
        [[1, 1], [1, 1]],
        0.99,
        ["100", "100"],
        [0, 0],
    ),
    "an unavailable action": (
        [[[0, 1], [0, 0]], [[0, 1], [0, 1]]],
        [[-1, 0], [-1, -1]],
        0.9,
        ["-10", "-10"],
        [0, 0],
    ),
    "float32": ([[[THIRD] * 3]] * 3, [[0], [1], [2]], 0.9, ["9", "10", "11"], [0, 0, 0]),
    "mixed signs": ([[[1], [1]]], [[1, -2]], 0.5, ["2"], [0]),
}


def exactly(term, source, **options):
    return evaluate(term, source, **options).to_json()["exact"]


@pytest.mark.parametrize("suffix", ["json", "npz"])
@pytest.mark.parametrize("trap", TRAPS)
def test_solver_traps(trap, suffix):
    P, R, gamma, V, policy = TRAPS[trap]
    Path("m.json").write_text(json.dumps({"P": P, "R": R, "gamma": gamma}))
    np.savez("m.npz", P=P, R=R, gamma=gamma, layout="P[s][a][t], R[s][a]")
    assert exactly("Vstar", f"m.{suffix}") == V
    assert evaluate("pistar", f"m.{suffix}").data.argmax(-1).tolist() == policy


def test_one_step_with_shifted_rewards():
    source = {"P": [[[1], [1]]], "R": [[0.5, 0.6]], "gamma": 1}
    assert exactly("Vstar", source, horizon=1) == [["3/5"]]
    assert exactly("pistar", source, horizon=1) == [[["0", "1"]]]


def test_gain_of_a_periodic_chain():
    source = {"P": [[[0, 1]], [[1, 0]]], "R": [[0], [1]], "gamma": None}
    assert exactly("gainstar", source, setting="average") == ["1/2", "1/2"]


@pytest.mark.parametrize(
    ("name", "J"),
    [("Taxi-v4", 6.32746431), ("CliffWalking-v1", -12.2478977), ("FrozenLake-v1", 0.54202593)],
)
def test_toy_text(name, J):
    value = evaluate("J(pistar)", f"gym:{name}", gamma=0.99, exact=True).to_json()["value"]
    assert value == pytest.approx(J, abs=1e-8)


def test_frozen_lake_keeps_its_states_and_gets_exact_thirds():
    m = load("gym:FrozenLake-v1")
    assert (m.S, {str(p) for p in m.P.flat}) == (16, {"0", "1/3", "2/3", "1"})


def test_options_of_an_environment():
    source = "gym:FrozenLake-v1:map_name=8x8,is_slippery=false"
    assert exactly("J(pistar)", source, gamma="1/2") == f"1/{2**13}"


def test_forest():
    assert evaluate("Vstar", "forest", gamma=0.9).to_json()["value"] == [26.244, 29.484, 33.484]


def test_forest_with_parameters_is_the_toolbox_s():
    P, R = example.forest(S=70, r1=5, r2=3, p=0.25)
    m = load("forest:S=70,r1=5,r2=3,p=1/4").to_floats()
    assert np.array_equal(m.P, P.transpose(1, 0, 2))
    assert np.array_equal(m.r, R)


def test_gridworld():
    V = np.reshape(evaluate("Vstar", "gridworld", gamma=0.9).to_json()["value"], (5, 5))
    assert V[0, 1] == pytest.approx(10 / (1 - 0.9**5))  # A, and four steps back to it
    assert V[0].round(1).tolist() == [22.0, 24.4, 22.0, 19.4, 17.5]
    random = evaluate("V(uniform)", "gridworld", gamma=0.9).to_json()["value"]
    assert np.round(random[:5], 1).tolist() == [3.3, 8.8, 4.4, 5.3, 1.5]
