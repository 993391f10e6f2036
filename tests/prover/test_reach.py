"""What the provers do prove."""

import pytest

import theorycheck
from benchmarks.claims import CLAIMS
from tests.prover.claims import PROVABLE, proved_with_steps
from theorycheck.core.arithmetic.work import SECOND
from theorycheck.io import catalogue
from theorycheck.library import read
from theorycheck.prover import identities, size_free
from theorycheck.prover.checking import verified
from theorycheck.syntax.claim import Statement
from theorycheck.verdicts.judge import ALONE

BENCHMARK = """
    pdl-identity greedy-q-loss residual-sandwich simulation-tight pi-linear-rate sup-contraction
    vi-rate-through-exp npg-step-improves npg-step-in-logits pinsker-on-occupancies gibbs-identity
    flow-equation episodic-pdl-identity episodic-greedy-loss episodic-simulation poisson-equation
    episodic-value-difference episodic-h-backups-suffice
"""
THEOREMS = """
    bellman-equations bellman-optimality bellman-uniqueness simulation-lemma
"""


@pytest.mark.parametrize("name", BENCHMARK.split())
def test_a_claim_of_the_benchmark(name):
    (case,) = (x for x in CLAIMS if x.id == name)
    assert size_free.prove(read(case.statement), ALONE).proved


@pytest.mark.parametrize("statement", PROVABLE, ids=lambda x: x.claim[:60])
def test_a_textbook_claim(statement):
    outcome = size_free.prove(read(statement), ALONE)
    assert outcome.proved
    assert max(map(len, outcome.account().splitlines())) <= 100


@pytest.mark.parametrize("name", THEOREMS.split())
def test_a_theorem_with_every_step(name):
    assert all(x.certificate for x in proved_with_steps(name))


SMALL, LARGER = {"S": 2, "A": 2}, {"S": 3, "A": 2}


@pytest.mark.parametrize(
    ("setting", "claim", "sizes"),
    [
        ("discounted", "J(p) - J(q) == sum(d(p) * p * Adv(q)) / (1 - gamma)", [SMALL]),
        ("discounted", "sum_a(p * Q(p)) == V(p)", [SMALL, LARGER]),
        (
            "episodic",
            "J(p) - J(q) == sum(d(p) * p * Adv(q))",
            [SMALL | {"H": 2}, LARGER | {"H": 3}],
        ),
        ("discounted", "grad(f) == dsa(softmax(f)) * Adv(softmax(f)) / (1 - gamma)", [SMALL]),
        ("discounted", "fisher(f, Adv(softmax(f))) == (1 - gamma) * grad(f)", [SMALL]),
        ("discounted", "softmax(f + c * natgrad(f)) == npg(softmax(f), c, 1)", [SMALL]),
    ],
)
def test_an_identity(setting, claim, sizes):
    statement = Statement(claim, setting, "p, q: Policy, f: Table, c: Real", assume=("mu > 0",))
    assert list(identities.identity_sizes(read(statement), 1.5 * SECOND)) == sizes


def test_algebra_is_proved_in_the_total_setting():
    statement = Statement("abs(P(v)) + abs(r) >= P(v) - r", "total", "v: Vector")
    assert size_free.prove(read(statement), ALONE).proved


@pytest.mark.parametrize(
    ("claim", "named"),
    [
        ("det(chain(p)) >= 0", "`det(chain(p))`"),
        ("max(V(p)[t] for t in States if t != s) >= 0", "the guard"),
        ("derivative(lambda c: mdp(r=c * r).Vstar, 1) >= 0", "a derivative through a maximum"),
        ("(1 / gamma if gamma > 0 else 0) >= 0", "`1 / gamma if"),
    ],
)
def test_an_obstacle_names_its_term(claim, named):
    statement = Statement(claim, forall="s: States, p: Policy")
    assert named in size_free.prove(read(statement), ALONE).obstacle


def test_a_theorem_is_proved_from_one_that_it_uses(tmp_path):
    (file := tmp_path / "cited.py").write_text(CITED)
    _, alone, citing = catalogue.from_file(str(file))
    assert not theorycheck.prove(alone, effort=0.2).outcome.proved
    result = theorycheck.prove(citing, effort=0.2)
    assert "sums" in [use.name for use in result.outcome.uses]
    assert verified(result.claim, result.outcome.certificate, is_fixed=False)


CITED = """
from theorycheck.discounted import *

@theorem
def sums(x: Pos, n: Nat):
    step(iterate(lambda y: y + x, 0, n) == n * x, "by induction")
    return sqrt(iterate(lambda y: y + x, 0, n)) == sqrt(n * x)

@theorem
def alone(z: Pos):
    return sqrt(iterate(lambda y: y + z, 0, S)) <= sqrt(S * z)

@theorem(uses=["sums"])
def citing(z: Pos):
    return sqrt(iterate(lambda y: y + z, 0, S)) <= sqrt(S * z)
"""


@pytest.mark.parametrize("name", ["policy-gradient", "npg-rate"])
def test_a_theorem_whose_steps_are_used_at_other_terms(name):
    outcomes = proved_with_steps(name)
    assert all(x.certificate for x in outcomes)
    assert set(outcomes[-1].assumed) <= {"occupancies are distributions"}
