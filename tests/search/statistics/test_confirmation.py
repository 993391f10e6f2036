"""A rejection rests on exact numbers: true claims that floats fail stand, and false ones fall."""

import json
import os
import random
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from tests.search.statistics import subjects
from tests.support import run
from theorycheck import MDP, check, export
from theorycheck.mdp.average import optimal_gain

THIRD = Fraction(1, 3)
SUBJECTS = Path(subjects.__file__)
ERRATA = Path(__file__).parents[3] / "docs" / "errata"
EMPIRICAL = "M = empirical(49)"
UCBVI = "run = ucbvi(30, bonus=lambda n: 1 / sqrt(n))"
UCRL2 = "run = ucrl2(100, 0.05)"


def exact_mdp(P, r, **parts):
    return MDP(np.array(P, object), np.array(r, object), **parts)


def level_ground(*shape, **parts):
    """Every reward is 1/3, so every action ties in every model."""
    return exact_mdp(np.full((*shape, 3), THIRD), np.full(shape, THIRD), mu=[1, 0, 0], **parts)


def lock(S, chance, steps=0, **parts):
    """Action 0 stays and pays 1/2. Action 1 moves on by chance, or else resets. The end pays 1."""
    P, r = np.zeros((S, 2, S), object), np.zeros((S, 2), object)
    for s in range(S - 1):
        P[s, 0, s], P[s, 1, s + 1], P[s, 1, 0], r[s, 0] = 1, chance, 1 - chance, Fraction(1, 2)
    P[-1, :, -1] = r[-1] = 1
    P, r = (np.stack([x] * steps) if steps else x for x in (P, r))
    return exact_mdp(P, r, mu=[1] + [0] * (S - 1), episodic=bool(steps), **parts)


def leaving(stay, steps=0):
    """State 0 stays with that probability, or else moves to state 1 for good. Only that pays."""
    P, r = np.array([[[stay, 1 - stay]], [[0, 1]]], object), np.array([[0], [1]], object)
    P, r = (np.stack([x] * steps) if steps else x for x in (P, r))
    return exact_mdp(P, r, episodic=bool(steps))


@pytest.fixture
def verdict(tmp_path):
    def checked(claim, draw, m, effort=0.01):
        export(m, path := tmp_path / "mdp.json")
        given = "--mdp", path, "--setting", m.setting, "--import", SUBJECTS, "--effort", effort
        return run("check", claim, "--draw", draw, *given, "--json").json["verdict"]

    return checked


DISCOUNTED = level_ground(3, 2, gamma=Fraction(9, 10))
EPISODIC = level_ground(3, 3, 2, episodic=True)
LOCK = lock(7, Fraction(1, 10**4))
TWINS = exact_mdp([[[[1], [1]]]], [[[Fraction(1, 2)] * 2]], episodic=True)
EXIT = exact_mdp([[[1, 0], [0, 1]], [[0, 1], [0, 1]]], [[0, 0], [1, 1]])
TINY = "(M.P(Vstar) / 10**20)"  # above 0, and lost when it is added to 1
SECOND = "(1 - greedy(0 * r))"  # the policy that plays action 1
QUOTAS = "all(10 * run.visits[k] < max(11 * run.n[k], 10) + 10 for k in range(run.phases))"


@pytest.mark.parametrize(
    "claim",
    [
        f"prob(floor(1 - {TINY}) == 0) >= 0.99",
        f"mean(min(norm(ceil(1 + {TINY}) - 2), 1)) <= 0.01",
        f"prob(greedy(1 + {SECOND} * {TINY}) == {SECOND}) >= 0.99",
        f"prob(ratio(1 + {TINY} - 1, 1 + {TINY} - 1) == 1) >= 0.99",
        f"prob(iterate(lambda x: min(3 * x, 1), 1 + {TINY} - 1, 60) >= 1/2) >= 0.99",
        "prob(greedy(M.Adv(uniform)) == greedy(0 * r)) >= 0.99",
    ],
)
def test_a_true_claim_that_floats_fail_is_settled_exactly(claim, verdict):
    assert verdict(claim, EMPIRICAL, DISCOUNTED, effort=0.004) == "unrefuted"


@pytest.mark.parametrize(
    ("event", "draw", "m"),
    [
        ("run.regret >= 40", UCRL2, LOCK),
        ("run.regret >= 40", "run = play(Stay, 100)", LOCK),
        ("mdp(r=r + run.model[0].r).gainstar >= 0.9", "run = ucrl2(10, 0.05)", LOCK),
        ("M.gainstar >= 0.9", "M = empirical(10**7)", LOCK),
        (f"1 + {TINY} > 1", EMPIRICAL, DISCOUNTED),
        (QUOTAS, "run = ucrl2(3000, 0.05, growth=1.1)", level_ground(3, 2)),
        ("span(run.n[19999]) <= 2", "run = ucbvi(20000, bonus=lambda n: 1 / n**3)", TWINS),
        ("run.pi[29] == greedy(0 * r)", "run = ucbvi(30, bonus=0)", TWINS),
        ("run.model[30].deterministic", UCBVI, lock(2, 1, steps=1)),
        ("run.V[29] + 1e-30 > Vstar", "run = ucbvi(30, bonus=0)", EPISODIC),
        (f"greedy(1 + {SECOND} * run.Q[29] / 10**20) == {SECOND}", UCBVI, EPISODIC),
        ("gain(softmax(1000 * greedy(0 * r + 0 * run.pi[0]))) >= 0.9", UCRL2, EXIT),
        ("gain(run.pi[0]) >= 0.9", UCRL2, leaving(1 - Fraction(1, 10**90))),
        ("d(run.pi[0])**0.001 >= 0.1", UCBVI, leaving(Fraction(1, 100), steps=200)),
    ],
)
def test_a_true_claim_is_not_rejected(event, draw, m, verdict):
    assert verdict(f"prob({event}) >= 0.9", draw, m) in ("unrefuted", "inconclusive")


def test_floats_misjudge_the_lock():
    assert (optimal_gain(LOCK)[0], optimal_gain(LOCK.to_floats())[0]) == (1, 0.5)


def test_the_range_of_a_mean_is_exact_too(verdict):
    """Every run has a regret of 50, and in floats none can have more than 0."""
    assert verdict("mean(run.regret) >= 40", "run = play(Stay, 100)", LOCK) != "rejected"


@pytest.mark.parametrize(
    ("claim", "draw", "m"),
    [
        ("prob(M.Vstar < Vstar) >= 0.5", EMPIRICAL, DISCOUNTED),
        ("prob(run.model[29].Vstar > Vstar) >= 0.5", UCBVI, EPISODIC),
        ("prob(greedy(run.Q[0]) == run.pi[0]) <= 0.5", UCBVI, EPISODIC),
        ("prob(run.model[run.phases - 1].r < 0) >= 0.5", UCRL2, EXIT),
        ("prob(all(run.V[k] >= Vstar for k in range(30))) <= 0.5", UCBVI, lock(3, THIRD, steps=2)),
        ("prob(any(sum(run.n[k]) > 20 for k in range(30))) <= 0.5", UCBVI, EPISODIC),
        ("prob(all(k * H >= run.regret for k in range(-2, 1))) >= 0.5", UCBVI, EPISODIC),
        ("prob(sum(kl(uniform, run.pi[k]) for k in range(3)) <= 99) >= 0.5", UCBVI, EPISODIC),
        ("mean(min(abs(kl(uniform, M.pistar)), 1)) <= 0.5", EMPIRICAL, DISCOUNTED),
        ("mean(sum(J(run.pi[k]) for k in range(30))) <= 29", UCBVI, EPISODIC),
    ],
)
def test_a_false_claim_is_confirmed_even_on_ties(claim, draw, m, verdict):
    assert verdict(claim, draw, m, effort=0.05) == "rejected"


def test_one_turn_confirms_a_loop_too_long_to_evaluate_exactly(verdict):
    turns = "all(sum(run.n[k]) < 150000 for k in range(200000))"
    claim = f"prob(all(run.V[k] >= 0 for k in range(200000)) and {turns}) >= 0.999999"
    assert verdict(claim, "run = ucbvi(200000, bonus=1)", TWINS, effort=0.3) == "rejected"


def test_a_learner_that_ignores_the_state_is_rejected():
    given = "--setting", "episodic", "--for", "N: Count", "--assume", "H == 1 and N == 100"
    learner = "--draw", "run = play(StateBlind, N)", "--import", SUBJECTS
    answer = run("check", "mean(run.regret) <= 0.3 * N", *given, *learner, "--json")
    assert answer.json["verdict"] == "rejected"


@pytest.mark.parametrize(
    "path",
    [x for x in sorted(ERRATA.glob("*.json")) if "statistics" in json.loads(x.read_text("utf-8"))],
    ids=lambda x: x.stem,
)
def test_a_saved_rejection_verifies_on_new_runs(path):
    assert run("verify", path, "--seed", 5).status == 0


# Each holds on every run, on every MDP.
ALWAYS = {
    ("discounted", "M = empirical(300)"): [
        "(1 - gamma) * M.J(uniform) == sum(M.dsa(uniform) * r)",
        "M.Vstar + 1e-40 > M.V(pistar)",
        "M.V(M.pistar) + 1e-40 > M.Vstar",
        "floor((M.T(M.Vstar) - M.Vstar) / 1e-40) == 0",
    ],
    ("average", "M = empirical(300)"): [
        "M.gainstar >= M.gain(uniform)",
        "max(M.gainstar) + 1e-40 > M.lp_value",
    ],
    ("episodic", "run = ucbvi(20, bonus=lambda n: H / n**9)"): [
        "run.regret + 1e-40 > sum(J(pistar) - J(run.pi[k]) for k in range(20))",
        "all(run.V[k] + 1e-40 > run.model[k].Vstar for k in range(20))",
        "all(greedy(run.Q[k]) == run.pi[k] for k in range(20))",
    ],
    ("episodic", "run = play(Dice, 5)"): ["abs(run.regret - 5 * (J(pistar) - J(uniform))) < 1e-40"],
    ("average", "run = ucrl2(30, 0.1, growth=0.1)"): [
        "run.regret >= 30 * J(uniform) - sum(sum(run.visits[k] * r) for k in range(run.phases))",
        "mdp(r=r + run.model[0].r).gainstar >= gain(uniform)",
        "all(run.visits[k] < max(run.n[k] / 10, 1) + 1 for k in range(run.phases))",
    ],
    ("average", "run = play(Stay, 30)"): ["run.regret >= 30 * (J(uniform) - 1/2)"],
    ("average", "run = oreps_bandit(r, 5, 30)"): ["run.regret + 1e-40 > 0"],
}
CASES = [(*key, event) for key, events in ALWAYS.items() for event in events]
ROUNDS = int(os.environ.get("THEORYCHECK_ROUNDS", "2"))  # instances for each case


def badly_conditioned(rng, setting):
    near_one = 1 - Fraction(1, 10 ** rng.choice([3, 9, 14]))
    parts = {"gamma": near_one} if setting == "discounted" else {}
    steps = rng.choice([1, 3]) if setting == "episodic" else 0
    if rng.random() < 0.3:
        shape = (steps, 3, 2) if steps else (3, 2)
        return level_ground(*shape, episodic=bool(steps), **parts)
    return lock(rng.choice([3, 5, 8]), Fraction(1, 10 ** rng.choice([1, 3, 7, 20])), steps, **parts)


@pytest.mark.parametrize("seed", range(ROUNDS * len(CASES)))
def test_no_true_claim_is_rejected_on_a_badly_conditioned_mdp(seed, verdict):
    rng, (setting, draw, event) = random.Random(seed), CASES[seed % len(CASES)]
    claim = rng.choice([f"prob({event}) >= 0.99", f"prob(not ({event})) <= 0.01"])
    found = verdict(claim, draw, badly_conditioned(rng, setting), effort=0.002)
    assert found in ("unrefuted", "proved", "inconclusive")


def test_ties_do_not_save_a_false_claim():
    """Only state 0 has a choice to make, and its two gambles are nearly alike."""
    half, more = Fraction(1, 2), Fraction(51, 100)
    P = [[[0, half, half], [0, more, 1 - more]], [[0, 1, 0]] * 2, [[0, 0, 1]] * 2]
    m = exact_mdp(P, [[0, 0], [1, 1], [0, 0]], gamma=Fraction(9, 10), mu=[1, 0, 0])
    result = check("prob(M.pistar == pistar) >= 0.9", draw=EMPIRICAL, mdp=m, effort=0.03)
    assert result.verdict == "rejected"
