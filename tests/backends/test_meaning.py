"""What terms and conditions mean, on MDPs small enough to work by hand."""

from fractions import Fraction as F

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import claim, fractions, seeded, value
from theorycheck import MDP
from theorycheck.backends.exact import certify
from theorycheck.backends.floats import Evaluation
from theorycheck.backends.margins import margin
from theorycheck.core import arithmetic as ar
from theorycheck.kernel.counterexamples import Status
from theorycheck.mdp.instance import Instance
from theorycheck.syntax.latex import latex
from theorycheck.syntax.text import text

# Action 0 stays and action 1 swaps. Only staying in state 1 pays.
STAY_OR_SWAP = ar.exact([[[1, 0], [0, 1]], [[0, 1], [1, 0]]])
PAY = ar.exact([[0, 0], [1, 0]])
DISCOUNTED = MDP(STAY_OR_SWAP, PAY, F(1, 2), [1, 0])
AVERAGE = MDP(STAY_OR_SWAP, PAY, mu=[1, 0])
EPISODIC = MDP(np.stack([STAY_OR_SWAP] * 3), np.stack([PAY] * 3), mu=[1, 0], episodic=True)


@pytest.mark.parametrize(
    ("m", "term", "expected"),
    [
        (DISCOUNTED, "0.1 + 1/3", F(13, 30)),
        (DISCOUNTED, "2^3^2 − γ·2", 511),
        (DISCOUNTED, "-2**2", -4),
        (DISCOUNTED, "grad(0)", [[F(-3, 32), F(3, 32)], [F(5, 32), F(-5, 32)]]),
        (DISCOUNTED, "derivative(lambda x: sum(2 * (x + r)), 1)", 8),
        (DISCOUNTED, "sum_a(pistar · Qstar)^2 + sum(chain(uniform)**2)", [2, 5]),
        (DISCOUNTED, "indicator(Vstar <= 1 if S > 1 else gamma > 0)", [1, 0]),
        (DISCOUNTED, "0**0 + ratio(0, 0) + sum(1 for k in range(3, 1))", 1),
        (DISCOUNTED, "sqrt(9/4) + floor(-1/2) + ceil(1/3)", F(3, 2)),
        (DISCOUNTED, "Vstar", [1, 2]),
        (DISCOUNTED, "r + Vstar", [[1, 1], [3, 2]]),  # a vector spreads over actions, not states
        (DISCOUNTED, "sum(Vstar + 0*r)", 6),
        (DISCOUNTED, "sum_s(Qstar)", [F(5, 2), F(3, 2)]),
        (DISCOUNTED, "greedy(0*r)", [[1, 0], [1, 0]]),
        (DISCOUNTED, "greedy(Vstar)", [[0, 1], [1, 0]]),
        (DISCOUNTED, "dsa(pistar)", [[0, F(1, 2)], [F(1, 2), 0]]),
        (DISCOUNTED, "tv(pistar, uniform)", [F(1, 2), F(1, 2)]),
        (DISCOUNTED, "entropy(pistar) + kl(mu, mu)", [0, 0]),
        (DISCOUNTED, "state_dist(pistar, 1)", [0, 1]),
        (DISCOUNTED, "iterate(lambda x, k: 2*x + k, 1, 3)", 12),
        (DISCOUNTED, "iterate(lambda x: iterate(lambda y: y + x, x, 2), 1, 2)", 9),
        (DISCOUNTED, "sum(j*k for k in range(4) for j in range(k))", 11),
        (DISCOUNTED, "sum(vi(0*Vstar, k) for k in range(3))", [F(1, 2), F(5, 2)]),
        (DISCOUNTED, "mdp(r=-r - 1).Vstar", [-2, -2]),
        (DISCOUNTED, "mdp(gamma=3/4).J(pistar)", 3),
        (EPISODIC, "Vstar", [[2, 3], [1, 2], [0, 1]]),
        (EPISODIC, "at(P(h), 1) + at(P(h), 2)", [[2, 2], [2, 2]]),
        (EPISODIC, "at([Vstar, 2 * Vstar], 1)", [[1, 2], [2, 4]]),
        (EPISODIC, "at(Vstar.T, 1) + at(mu, 2)", [2, 2]),
        (EPISODIC, "J(pistar) + sum(mu + 0*h)", 5),
        (EPISODIC, "tv(d(pistar), mu)", [0, 1, 1]),
        (AVERAGE, "gainstar + lp_value + D", [3, 3]),
        (AVERAGE, "bias(greedy(0*r)) + gain(greedy(0*r))", [0, 1]),
        (AVERAGE, "mdp(gamma=1/2).Vstar", [1, 2]),
    ],
)
def test_a_value(m, term, expected):
    assert fractions(value(term, m)).tolist() == expected
    np.testing.assert_allclose(value(term, m.to_floats()), np.array(expected, float), atol=1e-12)


@pytest.mark.parametrize(
    ("condition", "status"),
    [
        ("0 <= Vstar <= 2", Status.HOLDS),
        ("1 < Vstar <= 2", Status.FAILS),
        ("not Vstar >= 2 and not Vstar < 2", Status.HOLDS),
        ("Vstar <= 1 or Vstar >= 2", Status.FAILS),  # whole comparisons, not entries
        ("any(k == 2 for k in range(3)) and all(k > 9 for k in range(0))", Status.HOLDS),
        ("S == 2 or 1/0 <= 1", Status.HOLDS),
        ("S == 3 and 1/0 <= 1", Status.FAILS),
        ("1/0 <= 1 and S == 3", Status.UNUSABLE),
        ("0 * (1/0) == 1", Status.UNUSABLE),
        ("log(r) <= -9", Status.UNUSABLE),
        ("sqrt(-1) <= -9", Status.UNUSABLE),
        ("kl(uniform, pistar) <= 0", Status.FAILS),
        ("V(r) <= -1", Status.UNUSABLE),
        ("V(2*pistar - uniform) <= -1", Status.UNUSABLE),
        ("vi(r, 1/2) <= -1", Status.UNUSABLE),
        ("vi(r, -1) <= -1", Status.UNUSABLE),
        ("max(k for k in range(0)) <= -1", Status.UNUSABLE),
        ("mdp(gamma=1).r <= -1", Status.UNUSABLE),
        ("iterate(lambda x: 1/0, 5, 0) <= 1", Status.FAILS),
        ("V(0.3*softmax(r) + 0.7*normalize(exp(r))) <= 0", Status.FAILS),
        ("exp(1) <= 2.718281828459045", Status.FAILS),
    ],
)
def test_a_condition(condition, status):
    read, instance = claim(condition), Instance(DISCOUNTED, {})
    assert certify(read, instance).status is status
    with np.errstate(all="ignore"):
        guess = margin(read.conclusion, Evaluation(instance.to_floats().batched()))
    assert guess.defined[0] == (status is not Status.UNUSABLE)
    assert not (guess.defined[0] and guess.low[0] > 0) or status is Status.FAILS


@pytest.mark.parametrize(
    ("condition", "status"),
    [
        ("exp(log(3)) <= 3", Status.TIED),
        ("exp(log(3)) < 3", Status.TIED),
        ("exp(log(3)) <= 3 - 1e-200", Status.FAILS),
        ("exp(log(3)) == 3 and S == 3", Status.FAILS),
        ("greedy(r * (exp(log(3)) - 3)) <= -1", Status.UNUSABLE),
    ],
)
def test_enclosures_never_guess(condition, status):
    assert certify(claim(condition), Instance(DISCOUNTED, {})).status is status


def test_a_function_let_captures_nothing():
    lets = ["g(x) = sum(x * k for k in range(3))", "unread = 1/0"]
    read = claim("sum(g(k) for k in range(4)) == 18", let=lets)
    assert certify(read, Instance(DISCOUNTED, {})).status is Status.HOLDS


def test_a_name_may_hide_a_function_word_without_changing_other_words():
    read = claim("vi(r, T) == r + gamma * P(max_a(r))", "T: Count")
    assert certify(read, Instance(DISCOUNTED, {"T": ar.exact(1)})).status is Status.HOLDS


def test_counts_may_differ_across_a_batch():
    read = claim("sum(k for k in range(t)) + iterate(lambda x: 2*x, 1, t) <= 0", "t: Real")
    batch = Instance(DISCOUNTED.to_floats(), {}).batched()
    batch = Instance(batch.mdp, {"t": np.array([0, 3, 0.5, 5, -1])})
    with np.errstate(all="ignore"):
        found = Evaluation(batch).value(read.conclusion.left).data
    np.testing.assert_array_equal(found, [1, 11, np.nan, 42, np.nan])


def _extended(terms):
    binary = st.tuples(terms, st.sampled_from("+-*/"), terms).map(lambda x: "({} {} {})".format(*x))
    forms = ["-{}", "({})**2", "abs({})", "exp(min({}, 3))", "norm({})", "span({})", "T({} + 0*r)"]
    forms += ["V(softmax({} + 0*r))", "sum(k * {} for k in range(3))", "max_a({} + r)"]
    return binary | st.tuples(st.sampled_from(forms), terms).map(lambda x: x[0].format(x[1]))


TERMS = st.recursive(
    st.sampled_from(["r", "gamma", "Vstar", "mu", "0.1", "3"]), _extended, max_leaves=8
)


@seeded(150)
@given(TERMS, TERMS)
def test_printed_text_reads_back_as_the_same_term(left, right):
    read = claim(f"not {left} <= {right} <= 1 or S == 1 and {right} > 0")
    assert read.read(text(read.conclusion)) is read.conclusion
    typeset = latex(read.conclusion)
    assert typeset.count("{") == typeset.count("}")
    assert typeset.count(r"\left") == typeset.count(r"\right")


@seeded(150)
@given(TERMS)
def test_the_error_estimate_covers_the_real_error(term):
    m = MDP(ar.exact([[["1/3", "2/3"], [0, 1]], [["6/7", "1/7"], [1, 0]]]), PAY / 3, F(7, 8))
    with np.errstate(all="ignore"):
        evaluation = Evaluation(Instance(m, {}).to_floats().batched())
        found = evaluation.value(claim(f"{term} + 0*r <= 1").conclusion.left)
    if np.isfinite(found.error).all():
        truth = ar.floats(value(f"{term} + 0*r", m))
        assert (abs(found.data[0] - truth) <= found.error[0] + 1e-30).all()


def test_latex_keeps_the_brackets_that_matter():
    read = claim("(1 - gamma)**2 * (r - (eps - 1)) <= norm(M.Qstar) / 2", "eps: Pos, M: Model")
    assert latex(read.conclusion) == (
        r"{\left(1 - \gamma\right)}^{2} \, \left(r - \left(\varepsilon - 1\right)\right)"
        r" \le \frac{\left\|{Q_{M}^{\star}}\right\|_\infty}{2}"
    )


def test_latex_parts_an_operator_from_a_name_of_several_letters():
    read = claim("P(loss) <= P(v)", "loss, v: Vector")
    assert latex(read.conclusion) == r"P \,{\mathrm{loss}} \le P {v}"


@pytest.mark.parametrize(
    ("term", "operand"),
    [
        ("P(v)**2", "P(v)"),
        ("T(v)**2", "T(v)"),
        ("at(P(v), 0)", "P(v)"),
        ("P(v) * v", "P(v)"),
        ("2 * sum(v) * S", "2 * sum(v)"),
        ("relent(v, v)**2", "relent(v, v)"),
        ("ratio(v, v)**2", "ratio(v, v)"),
        ("max(k for k in range(S))**2", "max(k for k in range(S))"),
    ],
)
def test_an_operator_does_not_seem_to_reach_past_its_operand(term, operand):
    known = claim("v <= 0", "v: Vector", setting="episodic")
    assert rf"\left({latex(known.read(operand))}\right)" in latex(known.read(term))
