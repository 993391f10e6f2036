"""Fixed points, against plain iteration, and what a box does and does not show."""

from dataclasses import replace
from fractions import Fraction as F

import numpy as np
import pytest
from flint import fmpq

from tests.backends.test_meaning import DISCOUNTED
from tests.support import claim, fractions, random_mdp, value
from theorycheck.backends.exact import certify
from theorycheck.core import arithmetic as ar
from theorycheck.core.arithmetic.work import SECOND, metered
from theorycheck.core.errors import TooMuchWork
from theorycheck.kernel import matrices
from theorycheck.kernel.counterexamples import Status
from theorycheck.kernel.fixed_points import Box
from theorycheck.kernel.slopes import Sloped
from theorycheck.mdp.instance import Instance

PLAIN = Instance(DISCOUNTED, {})
UPDATES = [
    "T(v)",
    "T(v, uniform) + entropy(uniform)",
    "logsumexp(3 * backup(v)) / 3",
    "max_a(r + sqrt(2) + gamma * P(v))",
    "max_a(r + gamma * [[min(q @ v for q in Dist if tv(q, P[s, a]) <= 1/5)"
    " for a in Actions] for s in States])",
]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("update", UPDATES)
def test_a_contraction_agrees_with_its_iteration(update, seed):
    m = random_mdp(np.random.default_rng(seed), "discounted").replace(gamma=F(1, 2))
    expected = value(f"iterate(lambda v: {update}, 0 * mu, 45)", m.to_floats())
    for each in (m, m.to_floats()):
        np.testing.assert_allclose(
            ar.floats(value(f"fix(lambda v: {update}, 0 * mu)", each)), expected, atol=1e-9
        )


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("fix(lambda x: 2 * x - 3, 0)", 3),  # iteration does not reach it
        ("fix(lambda x: x * x - 2, 3)", 2),
        ("sum(fix(lambda x: Qstar, r))", 4),
        ("fix(lambda z: (z[1] / 2 + r, sum(z[0]) / 4), (0 * r, 0))[1]", F(1, 2)),
    ],
)
def test_a_rational_solution_is_exact(term, expected):
    assert fractions(value(term, DISCOUNTED)) == expected
    assert value(term, DISCOUNTED.to_floats()) == pytest.approx(float(expected))


@pytest.mark.parametrize(
    "update", ["x + 1", "x * x + 1", "1 - indicator(x > 1/2)", "x + exp(-x**2)"]
)
def test_no_solution_is_no_counterexample(update):
    certificate = certify(claim(f"fix(lambda x: {update}, 0) == 77"), PLAIN, precisions=(128,))
    assert certificate.status is Status.UNUSABLE
    assert "fix(lambda x" in certificate.reason


@pytest.mark.parametrize(
    ("update", "centre", "radius"),
    [
        ("exp(-x)", "0.5", "0.01"),  # the solution is 0.567...
        ("exp(-x)", "0.567143", "0"),
        ("x + x * x + 1e-30", "0", "0.001"),  # a near miss
        ("x - ratio(x, abs(x)) / 10 + indicator(x == 0)", "0", "0.5"),  # a jump over the diagonal
    ],
)
def test_a_box_with_no_solution_does_not_verify(update, centre, radius):
    box = Box(ar.exact([centre]), ar.exact(radius)[()])
    certificate = certify(
        claim(f"fix(lambda x: {update}, 0) == 77"), replace(PLAIN, solutions=(box,))
    )
    assert certificate.status is Status.UNUSABLE


def test_entries_of_a_box_with_equal_centres_are_not_taken_as_equal():
    """The equation has no solution: [1/10, 0] maps to [5, 0] and [5, 0] to [1/10, 0]."""
    first = "1/10 if x[0] == x[1] or x[0] > 2 else 5"
    false = claim(f"fix(lambda x: [{first}, 0], [0, 0])[0] == 77")
    instance = replace(PLAIN, solutions=(Box(ar.exact([0, 0]), fmpq(1)),))
    assert certify(false, instance, precisions=(128,)).status is Status.UNUSABLE


def test_a_saved_box_verifies():
    false = claim("fix(lambda x: exp(-x), 0) <= 1/2")
    assert (
        certify(false, replace(PLAIN, solutions=certify(false, PLAIN).solutions)).status
        is Status.FAILS
    )


def test_equal_equations_share_a_solution_whatever_is_proposed():
    read = claim("root(0 * gamma) == root(0)", let=["root(c) = fix(lambda x: x * x + c, 5)"])
    boxes = tuple(Box(ar.exact([x]), ar.exact(0)[()]) for x in (0, 1))
    assert certify(read, replace(PLAIN, solutions=boxes)).status is Status.HOLDS


@pytest.mark.parametrize(
    ("x", "kind", "status"),
    [
        ("1.414213562", "Real", Status.FAILS),
        ("-1.414213562", "Real", Status.HOLDS),
        ("1.4", "Real", Status.UNUSABLE),  # too far from the solution to stand for it
    ],
)
def test_a_variable_may_stand_for_the_irrational_solution_of_an_assumption(x, kind, status):
    read = claim("x <= 1", f"x: {kind}", ["x * x == 2"])
    assert certify(read, Instance(DISCOUNTED, {"x": ar.exact(x)})).status is status


def test_elimination_keeps_the_slope_of_an_entry_that_is_zero():
    """x = ([[1, y], [y, 1]]^-1 [1, 1])[0] = 1 / (1 + y), whose slope at y = 0 is -1."""
    one = fmpq(1)
    y = Sloped(0 * one, np.array([one], object))
    x = matrices.solve(np.array([[one, y], [y, one]], object), np.array([one, one], object))[0]
    assert x.slopes[0] == -1


def test_eigenvalues_that_are_all_but_equal_are_refused_at_once():
    one, tiny = fmpq(1), fmpq(1, 10**4000)
    m = np.array([[one, tiny, 0 * one], [0 * one, one, tiny], [2 * tiny, 0 * one, one]], object)
    with pytest.raises(TooMuchWork), metered(SECOND):
        matrices.radius(m)
