"""Optima over a kind, against SciPy and enumeration, on seeded degenerate problems."""

from dataclasses import replace
from fractions import Fraction as F
from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linprog

from tests.backends.test_meaning import DISCOUNTED
from tests.support import claim, evaluated, fractions, value
from theorycheck.backends.exact import certify
from theorycheck.core import arithmetic as ar
from theorycheck.core.errors import InputError, Undefined
from theorycheck.core.types import Dim
from theorycheck.kernel.counterexamples import Status
from theorycheck.mdp.instance import Instance

DATA = "N, R, E: Set, c: Array[N], G: Array[R, N], g: Array[R], C: Array[E, N], e: Array[E]"
KNOWN = claim("S >= 1", DATA)


def _problem(seed):
    """Small whole numbers, so that ties, repeated rows and singular matrices are common."""
    rng = np.random.default_rng(seed)
    n, rows, equations = rng.integers(1, 5), rng.integers(1, 6), rng.integers(1, 3)
    shapes = {"c": n, "G": (rows, n), "g": rows, "C": (equations, n), "e": equations}
    data = {name: rng.integers(-1, 2, shape) for name, shape in shapes.items()}
    data["g"] = np.abs(data["g"]) if seed % 3 else data["g"]
    sets = {Dim("N"): int(n), Dim("R"): int(rows), Dim("E"): int(equations)}
    return data, Instance(DISCOUNTED, {name: ar.exact(x) for name, x in data.items()}, sets)


def _both(text, instance):
    term = KNOWN.read(text)
    try:
        exactly = ar.floats(np.asarray(evaluated(term, instance), object))
    except Undefined:
        exactly = np.nan
    return exactly, evaluated(term, instance.to_floats())


@pytest.mark.parametrize("seed", range(80))
def test_a_linear_programme_agrees_with_highs(seed):
    data, instance = _problem(seed)
    constraints = data["G"], data["g"], data["C"], data["e"], (None, None)
    peer, is_feasible = (
        linprog(data["c"], *constraints),
        linprog(0 * data["c"], *constraints).success,
    )
    loop = "for x in Array[N] if G @ x <= g and C @ x == e"
    for found in _both(f"min(c @ x {loop})", instance):
        np.testing.assert_allclose(found, peer.fun if peer.success else np.nan, atol=1e-9)
    assert _both(f"any(c @ x == c @ x {loop})", instance) == (is_feasible, is_feasible)
    bounded = peer.fun >= -1 / 7 if peer.success else not is_feasible
    assert _both(f"all(c @ x >= -1/7 {loop})", instance) == (bounded, bounded)


@pytest.mark.parametrize("seed", range(30))
def test_norms_agree_with_their_epigraphs_in_highs(seed):
    data, instance = _problem(seed)
    G, g = data["G"], data["g"]
    for norm, slack in (("norm1", np.eye(len(g))), ("norm", np.ones((len(g), 1)))):
        cost = np.concatenate([0 * data["c"], np.ones(slack.shape[1])])
        peer = linprog(cost, np.block([[G, -slack], [-G, -slack]]), [*g, *-g], bounds=(None, None))
        for found in _both(f"min({norm}(G @ x - g) for x in Array[N])", instance):
            assert found == pytest.approx(peer.fun, abs=1e-9)


def _least_on_simplex(G, g):
    """The least |G x - g|**2, by least squares on every face."""
    best, n = np.inf, G.shape[1]
    for face in (list(x) for k in range(n) for x in combinations(range(n), k + 1)):
        base, edges = G[:, face[0]], G[:, face[1:]] - G[:, face[:1]]
        weights = np.linalg.lstsq(edges, g - base)[0]
        if (weights >= -1e-12).all() and weights.sum() <= 1 + 1e-12:
            best = min(best, ((base + edges @ weights - g) ** 2).sum())
    return best


@pytest.mark.parametrize("seed", range(40))
def test_a_quadratic_programme_agrees_with_enumeration(seed):
    data, instance = _problem(seed)
    G, g = data["G"], data["g"]
    instance = replace(instance, choice=ar.exact(np.arange(12) * (seed % 2)) / 5)
    free = ((G @ np.linalg.lstsq(G, g)[0] - g) ** 2).sum()
    for kind, expected in (("Simplex[N]", _least_on_simplex(G, g)), ("Array[N]", free)):
        loop = f"(sum((G @ x - g)**2) for x in {kind})"
        for text in (f"min{loop}", f"sum((G @ argmin{loop} - g)**2)"):
            for found in _both(text, instance):
                assert found == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("argmin(sum(v) for v in Vector if v >= T(v))", [1, 2]),
        ("max(sum(abs(r) * x) for x in Reward)", 1),
        ("min(max(x, 0)**2 - 3 * x for x in Real)", F(-9, 4)),
        ("min(max(x, 0)**2 + x for x in Real if x >= -2)", -2),
        ("min(norm([x, x - 2])**2 + abs(x)**2 for x in Real)", 2),
        ("min(norm2(q - 2 * mu)**2 for q in Dist)", 1),
        ("max(sum(mdp(r=x).V(pistar)) for x in Reward)", 4),
        ("min(sum(abs(q[s] - s) for s in States if s > 0) for q in Dist)", 0),
        ("min(norm2([x, x, 3] - [4, 4, 0]) for x in Real)", 3),
        ("max(x + s for s in States for x in Real if 0 <= x <= 1 - 2 * s)", 1),
        ("argmax(x + y for x in NonNeg for y in NonNeg if x + 2 * y <= 2)[0]", 2),
        ("argmax(J(p) for p in DetPolicy)", [[0, 1], [1, 0]]),
        ("argmax(r[s, a] - s for s in States for a in Actions)[1]", 0),
        ("argmin((m[0] - 1)**2 for m in Map[States, Actions])", [1, 0]),
        ("max(V(p) for p in DetPolicy)", [1, 2]),
        ("min(sum(abs(x - i) for j in range(3) for i in range(j, j + 1)) for x in Real)", 2),
        (
            "min(sum(abs(x - i) for j in range(3) for i in range(j, j+1) if S > 0) for x in Real)",
            2,
        ),
        ("min(x for x in Real if all(x >= i for j in range(3) for i in range(j, j + 1)))", 2),
        ("max(x for x in Real if x <= 1 and all(x <= 0 for k in range(S - 2)))", 1),
        ("max(x for x in Real if all(x <= -j for j in range(2) for k in range(1 - j)))", 0),
        (
            "min(sum(max(x+s for s in States if s < t) for t in States if t > 0) for x in NonNeg)",
            0,
        ),
        ("min(sum(norm1(q + 1) for s in States if s > 0) for q in Dist)", 3),
        ("min(max(x + j for j in range(3) for k in range(2 - j)) for x in NonNeg)", 1),
        ("max(min(s - x for s in States for k in range(s)) for x in NonNeg)", 1),
        ("min(sum(sqrt(abs(q)) @ sqrt(abs(q)) + 0 * mu) for q in Dist)", 2),
        ("max(sum(mdp(r=x).r * 2) for x in Real if x <= 1)", 8),
        ("min(sum((mdp(r=x).r + 1)**2) for x in NonNeg)", 4),
        ("max(sum([mdp(r=x).r, mdp(r=2 * x).r][1]) for x in Real if x <= 1)", 8),
        ("min(sum(mdp(r=2 * r).P(v)) for v in Dist)", 2),
        ("sum(1 for p in DetPolicy) + min((x - 1/2)**2 + x for x in Real)", F(17, 4)),
    ],
)
def test_an_optimum(term, expected):
    assert fractions(value(term, DISCOUNTED)).tolist() == expected
    np.testing.assert_allclose(
        value(term, DISCOUNTED.to_floats()), np.array(expected, float), atol=1e-9
    )


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("max(q[0] for q in Dist if all(flat(q) for s in States if s > 0))", 1 / 2),
        ("min(distance(y) + x for y in Real for x in NonNeg)", 2),
        ("derivative(lambda x: iterate(lambda k: k + triple(x), 1, 2), 1)", 6),
        ("indicator(all(flat(q) for q in Dist for s in States if s == 0 and q[s] <= 1/2))", 0),
    ],
)
def test_a_loop_in_a_let_may_reuse_a_name_from_around_its_call(term, expected):
    lets = [
        "flat(q) = all(q[s] <= 1/2 for s in States)",
        "distance(y) = sum(abs(y - x) for x in range(3))",
        "triple(y) = sum(y * k for k in range(3))",
    ]
    tree = claim("S >= 1", let=lets).read(term)
    assert float(evaluated(tree, Instance(DISCOUNTED, {}))) == expected


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("max(x for x in Real if x <= 1 and all(first(x, k) <= 0 for k in range(S - 2)))", 1),
        ("min(sum(first(x - 1, k)**2 for k in range(3)) + x for x in Real)", F(11, 12)),
    ],
)
def test_a_let_may_ignore_the_index_that_it_is_given(term, expected):
    tree = claim("S >= 1", let=["first(x, k) = x"]).read(term)
    assert fractions(evaluated(tree, Instance(DISCOUNTED, {}))) == expected


@pytest.mark.parametrize(
    ("term", "problem"),
    [
        ("max(sum(p) for p in Map[States, later])", "cannot be a variable's set"),
        ("max(x for x in Real if x <= 2 for k in range(floor(x)))", "depends on an unknown"),
    ],
)
def test_an_optimum_over_a_range_that_it_cannot_follow_is_refused(term, problem):
    with pytest.raises(InputError, match=problem):
        claim("S >= 1", let=["later = range(1, 3)"]).read(term)


@pytest.mark.parametrize("empty", ["q[s] for s in States if s > 5", "q[0] for k in range(S - 2)"])
def test_the_max_of_nothing_is_undefined_in_a_programme(empty):
    false = claim(f"all(max({empty}) >= 2 for q in Dist)")
    assert certify(false, Instance(DISCOUNTED, {})).undefined


def test_irrational_data_gives_an_enclosure():
    found = value("max(q @ exp(Vstar) for q in Dist if tv(q, mu) <= 1 / sqrt(5))", DISCOUNTED)
    assert float(found) == pytest.approx(np.e + (np.e**2 - np.e) / 5**0.5)


@pytest.mark.parametrize("part", ["x", "y"])
def test_a_damaged_optimum_does_not_verify(part):
    false = claim("max(q @ Vstar for q in Dist if tv(q, mu) <= 1/4) <= 1")
    [optimum] = certify(false, Instance(DISCOUNTED, {})).solutions
    assert certify(false, Instance(DISCOUNTED, {}, solutions=(optimum,))).status is Status.FAILS
    for k in range(len(getattr(optimum, part))):
        damaged = getattr(optimum, part).copy()
        damaged[k] += ar.exact("1/7")[()]
        instance = Instance(DISCOUNTED, {}, solutions=(replace(optimum, **{part: damaged}),))
        assert certify(false, instance).status is Status.UNUSABLE


def test_equal_problems_share_a_minimiser_whatever_is_proposed():
    lets = ["best(v) = argmax(q @ v for q in Dist)"]
    read = claim("best(0 * Vstar) == best(0 * mu)", let=lets)
    choices = (ar.exact(np.eye(12, dtype=int)[k]) for k in range(2))
    saved = [certify(read, Instance(DISCOUNTED, {}, choice=x)).solutions[0] for x in choices]
    assert saved[0].x.tolist() != saved[1].x.tolist()
    assert certify(read, Instance(DISCOUNTED, {}, solutions=tuple(saved))).status is Status.HOLDS


def test_a_normalised_row_with_no_entries_is_no_distribution():
    false = claim("entropy(normalize(zeros(range(S - 2)))) >= 1")
    assert certify(false, Instance(DISCOUNTED, {})).undefined
