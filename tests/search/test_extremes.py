"""Claims that fail only at scales past the float search, or under assumptions of large sizes."""

import json
from fractions import Fraction
from functools import cache

import numpy as np
import pytest

from tests.support import claim, run, value
from theorycheck.core import arithmetic as ar
from theorycheck.core.arithmetic.work import SECOND
from theorycheck.mdp.instance import Instance
from theorycheck.mdp.model import MDP
from theorycheck.search.coverage import Coverage
from theorycheck.search.extremes import ExtremePass
from theorycheck.search.refute import search
from theorycheck.search.scheduler import Budget
from theorycheck.search.shapes import Ranges
from theorycheck.search.space import Space

QUICK = ("--effort", 0.1)

FALSE = {
    "count": ["log(t) <= 10", "--for", "t: Count"],
    "count-root": ["sqrt(S*A*N) <= 100 * S * A * log(N + 1)", "--for", "N: Count"],
    "count-twice-logged": ["log(log(t + 2)) <= 6", "--for", "t: Nat"],
    "count-assumed-large": ["sqrt(t) <= 5000", "--for", "t: Count", "--assume", "t >= 10**6"],
    "count-assumed-bounded": ["log(t) <= 13", "--for", "t: Count", "--assume", "t <= 10**6"],
    "exponential": ["1.01**t <= 1000*t", "--for", "t: Count"],
    "probability": ["kl(p, q) <= 100", "--for", "p, q: Policy", "--assume", "q > 0"],
    "confidence": ["log(1 / delta) <= 1000", "--for", "delta: Prob"],
    "overflow": ["log(exp(x) + 1) <= 1000", "--for", "x: Real"],
    "vector": ["log(1 + norm(T(v))) <= 500", "--for", "v: Vector"],
    "discount": ["V(pi) <= 10**30", "--for", "pi: Policy"],
    "actions": ["log(A) <= 6.5"],
    "many-states": ["Vstar <= 1", "--assume", "S >= 100"],
    "many-states-and-a-choice": ["Vstar == V(pi)", "--for", "pi: Policy", "--assume", "S >= 150"],
    "many-states-needed": ["sum(Vstar) <= 90 / (1 - gamma)", "--assume", "S >= 100"],
}
EFFORTS = {"vector": 0.3, "discount": 0.3}  # of those that need more than the quick one
EFFORTS |= dict.fromkeys(("count-assumed-bounded", "probability", "confidence", "actions"), 0.15)


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    """The run of `check` on a false claim, and the answer that it saved."""

    @cache
    def once(name):
        saved = tmp_path_factory.mktemp(name) / "answer.json"
        effort = ("--effort", EFFORTS[name]) if name in EFFORTS else QUICK
        return run("check", *FALSE[name], *effort, "--save", saved), saved

    return once


@pytest.mark.parametrize("name", FALSE)
def test_it_is_refuted_and_the_answer_verifies(name, checked):
    found, saved = checked(name)
    assert found.status == 1
    verified = run("verify", saved)
    assert verified.status == 0, verified.out + verified.err


def test_the_counterexample_is_shrunk_to_round_numbers(checked):
    found = json.loads(checked("count")[1].read_text())["counterexample"]
    assert 22_027 <= found["values"]["t"] <= 30_000
    assert found["mdp"]["r"] == [["0"]]


def test_a_discount_all_but_1_is_written_as_such(checked):
    assert "gamma = 1 - 5e-31" in checked("discount")[0].out


def test_the_verdict_says_which_scales_were_tried():
    result = run("check", "log(t + 1)**3 <= 30 * t", "--for", "t: Count", *QUICK)
    assert result.status == 0
    assert "t up to 1e4000" in result.out


def test_a_count_that_is_a_loop_is_not_said_to_be_covered():
    text = "norm(vi(f, t) - Qstar) <= norm(f - Qstar)"
    answer = search(claim(text, "f: Table, t: Nat"), Budget(effort=0.3)).to_json()
    assert "1 - gamma down to" in " ".join(answer["extremes"])
    assert not [x for x in answer["extremes"] if x.startswith("t up to 1e")]


def test_a_whole_number_too_long_to_write_is_passed_over():
    assert run("check", "floor(2**t) >= 1", "--for", "t: Nat", *QUICK).status == 0


def test_sizes_out_of_reach_are_named():
    result = run("check", "Vstar <= 1", "--assume", "S >= 5000", *QUICK)
    assert result.status == 3
    assert "1,000,000 entries of P" in result.out


def test_a_scale_that_an_assumption_rules_out_is_not_said_to_be_covered():
    answer = search(claim("Vstar <= 2", assume=["gamma <= 1/2"]), Budget(effort=0.3)).to_json()
    assert any(x.startswith("gamma down to") for x in answer["extremes"])
    assert not any(x.startswith("1 - gamma") for x in answer["extremes"])


GREEDY_LOSS = "Vstar - V(greedy(f)) <= 2 * norm(f - Qstar) * min(1 / (1 - gamma), 1e50)"


def misled(gap):
    """An instance of one state, where f prefers the action that is worse by the gap."""
    P, r = ar.exact(np.ones((1, 2, 1), int)), ar.exact(np.array([[gap, 0]]))
    m = MDP.of_setting("discounted", P, r, Fraction(1, 2), P[0, 0])
    return Instance(m, {"f": value("Qstar", m) + ar.exact(np.array([-1, 1]))})


@pytest.mark.parametrize("gaps", [[1], [0, 1]], ids=["on the first base", "on the second"])
@pytest.mark.parametrize("seed", range(4))
def test_a_variable_stays_near_its_term_as_gamma_nears_1(gaps, seed):
    """The bases are given, since those of a search in floats differ between processors."""
    space = Space(claim(GREEDY_LOSS, "f: Table"), Ranges())
    extremes = ExtremePass(space, np.random.default_rng(seed), Coverage())
    assert extremes.counterexample(map(misled, gaps), 0.2 * SECOND, small=False)


def test_a_claim_with_no_slope_in_floats_is_pushed_on_instances_with_choices():
    stated = claim("Vstar - V(pi) <= 10**25", "pi: Policy")
    budgets = (Budget(seed=seed, effort=0.5) for seed in range(4))
    assert any(search(stated, x, small=False).verdict == "refuted" for x in budgets)


def test_an_irrational_bound_past_the_range_of_floats_is_passed_over():
    stated = claim("x > 0", "x, y: Pos", ["x >= y * log(y + 2)"])
    assert search(stated, Budget(effort=0.3)).verdict == "unrefuted"
