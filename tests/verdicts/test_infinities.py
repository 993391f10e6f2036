"""Infinite values and empty ranges, through the public interface."""

import json
import math

import numpy as np
import pytest

from tests.support import run, value
from theorycheck import MDP, check, evaluate
from theorycheck.core.errors import InputError

INFINITE = "ratio(1, 0)"


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("ratio(2, 0)", math.inf),
        ("ratio(-2, 0)", -math.inf),
        ("ratio(0, 0)", 0),
        ("relent(1, 0)", math.inf),
        ("min(kl(uniform, pistar))", math.inf),
        ("0 * inf", 0),
        ("-2 * inf + log(2)", -math.inf),
        ("log(2) - inf", -math.inf),
        ("1 / inf", 0),
        ("exp(-inf)", 0),
        ("sqrt(inf) + log(inf) + floor(inf) + inf**2", math.inf),
        ("0.5**inf", 0),
        ("min(inf, 3)", 3),
        ("sum(k for k in range(-3))", 0),
        ("sum(k for k in range(-3, 2))", -5),
    ],
)
def test_value(term, expected):
    found = evaluate(term, "riverswim", let=f"inf = {INFINITE}", gamma="1/2").to_json()
    assert float(found["value"]) == expected
    json.dumps(found, allow_nan=False)


@pytest.mark.parametrize(
    "term",
    [
        *("inf - inf", "inf / inf", "inf / 0", "ratio(inf, inf)", "sqrt(-inf)", "mdp(r=inf).Vstar"),
        *("max(nothing)", "norm(outer(nothing, mu))", "softmax(nothing)"),
        *("1 / zero", "log(zero)", "zero / (sqrt(3)**2 - 3)", "1 / det([[zero, 0], [1, 1]])"),
    ],
)
def test_undefined(term):
    lets = [f"inf = {INFINITE}", "nothing = zeros(range(0))", "zero = sqrt(2)**2 - 2"]
    with pytest.raises(InputError, match="undefined"):
        evaluate(term, "riverswim", let=lets, gamma="1/2")


@pytest.mark.parametrize(
    ("term", "doubt"),
    [
        ("fix(lambda x: x + exp(-x**2), 0)", "may have no solution"),
        ("floor(sqrt(2)**2) * (exp(1e-20) - 1) * 1e20", "account for all of it"),
        ("floor(sqrt(2)**2) * (exp(1e-11) - 1) * 1e11", "changed it by about"),
    ],
)
def test_a_doubtful_float_says_so(term, doubt):
    assert doubt in " ".join(str(evaluate(term, "riverswim", gamma="1/2")).split())


@pytest.mark.parametrize(
    ("claim", "options"),
    [
        ("kl(pi, pistar) <= log(A)", {"forall": "pi: Policy"}),
        ("kl(uniform, pistar) <= 0", {}),
        ("sum(d(pi) * kl(pi, pistar)) <= 1000", {"forall": "pi: Policy"}),
        ("P(kl(uniform, pistar)) <= 1000", {}),
        ("sqrt(2 * kl(uniform, pistar)) / 3 + 1 <= 1000", {}),
        ("exp(-kl(uniform, pistar)) > 0", {}),
        ("kl(uniform, pistar) < kl(uniform, pistar) + 1", {}),
        ("at(kl(uniform, pistar), 0) <= 0", {"setting": "episodic"}),
        ("max(ratio(pi, pistar)) <= 1", {"forall": "pi: Policy"}),
        ("ratio(-uniform, pistar) >= -1", {}),
        ("max(ratio(Vstar, V(pistar) - Vstar)) <= 5", {}),
        (
            "iterate(lambda x: x + 1, max(kl(uniform, pistar)), t + 2) <= t + 2",
            {"forall": "t: Nat"},
        ),
        ("D <= S", {"setting": "average", "assume": "deterministic"}),
        ("sum(1 for k in range(t - 1)) == t - 1", {"forall": "t: Nat"}),
        ("any(k >= 0 for k in range(t - 1)) or t == 1", {"forall": "t: Nat"}),
        ("all(k >= 0 for k in range(t - 1, t))", {"forall": "t: Nat"}),
    ],
)
def test_refuted(claim, options):
    assert check(claim, effort=0.2, **options).verdict == "refuted"


@pytest.mark.parametrize(
    "claim", ["kl(p, q) <= O(tv(p, q))", "all(O(1) >= relent(p[s], q[s]) for s in States)"]
)
def test_no_constant_bounds_an_infinite_side(claim, tmp_path):
    answer = tmp_path / "answer.json"
    found = run("check", claim, "--for", "p, q: Dist", "--save", answer)
    assert "refuted: here the bound is finite" in found.out
    assert json.loads(answer.read_text())["counterexample"]["values"]["q"] in (
        ["1", "0"],
        ["0", "1"],
    )
    assert run("verify", answer).status == 0


@pytest.mark.parametrize(
    ("condition", "truth"),
    [("inf <= O(5)", False), ("inf <= O(inf)", True), ("[7, -inf] <= O(1)", True)],
)
def test_a_bound_up_to_a_constant_on_one_instance(condition, truth):
    found = evaluate(condition, "riverswim", let=f"inf = {INFINITE}", gamma="1/2")
    assert found.to_json()["value"] is truth


def test_an_infinite_side_is_shown_and_verified(tmp_path):
    answer = tmp_path / "answer.json"
    assert "= infinity" in run("check", "kl(uniform, pistar) <= 0", "--save", answer).out
    assert "= infinity" in run("verify", answer).out


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("prod([0, ratio(1, 0), 2])", 0),
        ("prod([3, ratio(-1, 0)])", -math.inf),
        ("prod(ratio(k, 2 - k) for k in range(3))", 0),
        ("sum(prod(ratio(k, 2 - k) for k in range(n)) for n in range(4))", 1),
        ("iterate(lambda x: 0 * x + 1, ratio(1, 0), 2)", 1),
        ("iterate(lambda x: x + 1, ratio(1, 0), 3)", math.inf),
        ("max(iterate(lambda v: min(T(v), 5), ratio(1 + zeros(States), 0), 1))", 5),
        ("max(iterate(lambda v: T(v), ratio(1 + zeros(States), 0), 2))", math.inf),
        ("iterate(lambda z: (0 * z[1], z[1]), (1, ratio(1, 0)), 2)[0]", 0),
    ],
)
def test_floats_carry_infinity_through_products_and_loops(term, expected):
    P, r, mu = np.eye(2)[:, None], np.ones((2, 1)), np.array([1.0, 0])
    assert value(term, MDP(P, r, np.array(0.5), mu)) == expected
