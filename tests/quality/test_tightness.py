from math import e

import pytest

from tests.support import run
from theorycheck.tightness.constant import simple_number


@pytest.mark.parametrize(
    ("arguments", "constant"),
    [
        (["contraction"], 1),
        (["bellman-uniqueness"], 1),
        (["greedy-loss"], 1),
        (["vi-policy", "--assume", "t >= 2"], 1),
        (["pi-rate"], 1),
        (["norm(v - Vstar) >= norm(T(v) - v)", "--for", "v: Vector"], 2),  # as gamma nears 1
        (["tv(p, q)**2 <= kl(p, q)", "--for", "p, q: Policy"], 1 / 2),  # as q nears p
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


def test_a_spare_factor_of_the_horizon_is_named():
    loose = "Vstar - V(greedy(f)) <= norm(f - Qstar) / (1 - gamma)**2"
    result = run("tight", loose, "--for", "f: Table", "--over", "gamma", "--effort", 0.3)
    assert "loose by a factor 1/(1 - gamma)." in result.out
    assert "lower bound on the supremum" in result.out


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
