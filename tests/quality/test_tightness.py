from contextlib import nullcontext
from math import e

import pytest

from tests.support import run
from theorycheck.search.tightness.constant import simple_number


@pytest.mark.parametrize(
    ("arguments", "constant"),
    [
        (["contraction"], 1),
        (["bellman-uniqueness"], 1),
        (["greedy-loss"], 1),
        (["vi-policy", "--assume", "t >= 2"], 1),
        (["pi-rate"], 1),
        (["norm(v - Vstar) >= norm(T(v) - v)", "--for", "v: Vector"], 2),  # as gamma nears 1
        (
            ["log(sum_a(pi*exp(x))) - sum_a(pi*x) <= span(x)**2", "--for", "pi: Policy, x: Table"],
            1 / 8,
        ),
        (["t * (1 - gamma) * gamma**t <= 1", "--for", "t: Nat"], 1 / e),  # as t grows
    ],
    ids=lambda x: x[0] if isinstance(x, list) else "",
)
def test_the_best_constant(arguments, constant):
    result = run("tight", *arguments, "--json")
    assert result.status == 0
    assert constant * 0.999 <= result.json["ratio"] <= constant * (1 + 1e-12)
    assert "mdp" in result.json["instance"]


def test_growth_in_a_size_is_measured():
    answer = run(
        "tight", "sum(Vstar) <= 1 / (1 - gamma)", "--over", "S", "--effort", 0.1, "--json"
    ).json
    assert answer["exponent"] == pytest.approx(1, abs=0.01)
    assert answer["ratio"] == pytest.approx(12, rel=1e-3)


def test_a_violation_where_the_bound_is_not_positive_refutes():
    result = run("tight", "J(pistar) <= gamma", "--json")
    assert (result.status, result.json["verdict"]) == (1, "refuted")
    assert result.json["counterexample"]["mdp"]["gamma"] == "0"


def test_a_bound_that_is_never_positive_has_no_ratio():
    assert run("tight", "-Vstar <= 0", "--effort", 0.05).status == 3


@pytest.mark.parametrize("arguments", [["r == r"], ["0 <= r <= 1"], ["r <= 1", "--over", "H"]])
def test_what_has_no_ratio_is_refused(arguments):
    assert run("tight", *arguments).status == 2


@pytest.mark.parametrize(
    ("x", "name"),
    [
        (1.9999, "2"),
        (0.66666, "2/3"),
        (1 / 62.001, "1/62"),
        (0.70711, "1/2 * sqrt(2)"),
        (0.7391, None),
    ],
)
def test_the_simple_number_nearby(x, name):
    assert simple_number(x) == name


def test_a_large_or_negative_number_may_have_no_simple_one_nearby():
    assert simple_number(9999.9) is None
    assert simple_number(-271.3) is None


@pytest.mark.parametrize(
    "arguments",
    [
        ["exp(x) - 1 <= 2*x", "--for", "x: Pos", "--over", "x"],
        ["1 + x <= 200 * (1 - x)", "--for", "x: Prob", "--over", "x"],
        ["1 - x <= 2 + max(x, 0)", "--for", "x: Real", "--over", "x"],
        ["Vstar <= (1 - gamma)**(-0.9)", "--over", "gamma"],
        ["Vstar <= 10 * (1 - gamma)**(-0.999)", "--over", "gamma"],
    ],
    ids=lambda x: x[0],
)
def test_an_unbounded_ratio_is_never_called_right(arguments):
    out = run("tight", *arguments, "--effort", 0.1).out
    assert "right way" not in out
    assert "claim is false" in out


def test_a_ratio_that_levels_off_at_both_ends_is_called_right():
    result = run("tight", "Vstar <= 2 / (1 - gamma)", "--over", "gamma", "--effort", 0.1)
    assert "depends on gamma in the right way." in result.out


@pytest.mark.parametrize(
    "arguments",
    [
        ["Vstar < 1 / (1 - gamma)"],
        ["Vstar <= 1 / (1 - gamma) - 1e-30"],
        ["Vstar <= min(1 / (1 - gamma), 10**20)"],
        ["log(t) <= 100", "--for", "t: Count"],
    ],
    ids=lambda x: x[0],
)
def test_a_false_claim_is_called_false(arguments):
    out = run("tight", *arguments, "--effort", 0.2).out
    assert "claim is false" in out
    assert "is tight" not in out


def test_only_an_attained_bound_is_called_tight():
    assert "is tight" in run("tight", "Vstar <= 1 / (1 - gamma)", "--effort", 0.2).out
    near = run("tight", "Vstar <= 1.0009 / (1 - gamma)", "--effort", 0.2).out
    assert "cannot be cut by more than 0.09%" in near
    assert "no smaller constant" not in near


def test_an_interrupted_trend_prints_its_points(monkeypatch):
    def impatient(share, coverage):
        if share > 0.3:
            raise KeyboardInterrupt

    monkeypatch.setattr("theorycheck.apps.cli.tight.progress_bar", lambda: nullcontext(impatient))
    result = run("tight", "Vstar <= 2 / (1 - gamma)", "--over", "gamma", "--effort", 0.1)
    assert result.status == 130
    assert "0.75   0.5" in result.out
    assert "interrupted" in result.out
    assert "right way" not in result.out


@pytest.mark.parametrize("narrowed", [[], ["--assume", "A >= 2"]])
def test_an_infinite_side_gives_an_unbounded_ratio(narrowed):
    answer = run("tight", "kl(uniform, pistar) <= 1", *narrowed, "--effort", 0.1, "--json").json
    assert (answer["exact"], answer["refutes"]) == ("infinity", True)
    assert "counterexample" in answer


def test_growth_in_a_declared_set_is_measured():
    claim = ["sum(x) <= norm(x)", "--for", "K: Set, x: Array[K]"]
    answer = run("tight", *claim, "--over", "K", "--effort", 0.05, "--json").json
    assert (answer["over"], answer["exponent"]) == ("len(K)", pytest.approx(1, abs=0.01))


def test_an_inequality_under_all_is_measured_where_its_guard_holds():
    claim = "all(v[s] <= 2 * v[t] for s in States for t in States if v[s] <= v[t])"
    result = run("tight", claim, "--for", "v: Vector", "--assume", "v >= 0", "--effort", 0.1)
    assert "found is 1/2." in result.out
    assert "At s = 0, t = 0:" in result.out
