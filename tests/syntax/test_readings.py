"""A term that would mean something else on paper is refused, or has a note in the answer."""

import pytest

from tests.support import claim, run
from theorycheck import InputError
from theorycheck.search.mutants import mutants
from theorycheck.syntax.text import text

VARIABLES = (
    "pi, rho: Policy, f: Table, v: Vector, s: States, a: Actions, M: Model, lam: Pos, "
    "m, n: Array[States, States], K: Set, Phi: Array[States, K], w: Array[K]"
)


@pytest.mark.parametrize(
    ("typed", "offer"),
    [
        ("J(pi) == mu.T * V(pi)", "`mu.T @ V(pi)`"),
        ("inv(m) * m == eye(States)", "`inv(m) @ m`"),
        ("det(eye(K) + w @ w.T) == 1 + w.T @ w", "`outer(w, w)`"),
        ("2 * v * v.T >= 0", "`outer(2 * v, v)`"),
        ("Phi·w <= 1", "`Phi @ w`"),
        ("V(pi) == inv(1 - gamma * chain(pi)) @ sum_a(pi * r)", "`eye(States)`"),
        ("(1 - gamma * chain(pi)) @ V(pi) >= 0", "`eye(States)`"),
        ("eigmin(2 * (Phi.T @ Phi + lam)) > 0", "`lam * eye(K)`"),
        ("solve(B, v) <= 1", "`eye(States)`"),
        ("Vstar[s] == max(Qstar[s, a])", "`max(Qstar[s, a] for a in Actions)`"),
        ("sum(pi[s, a] * f[s, a]) <= 1", "`sum(pi[s, a] * f[s, a] for a in Actions)`"),
        ("max(Qstar, a) == Vstar", "`max_a(f)`"),
        ("indicator(pi[s] == a) <= 1", "`pi[s, a] == 1`"),
        ("pistar == [argmax(Qstar[s]) for s in States]", "`argmax(pi[s])`"),
    ],
)
def test_a_term_that_cannot_be_meant_as_it_reads_is_refused(typed, offer):
    with pytest.raises(InputError) as refusal:
        claim(typed, VARIABLES, let=["B = 1 - gamma * m"])
    assert offer in refusal.value.fix


def test_a_transpose_is_not_read_as_a_power_of_a_declared_horizon():
    with pytest.raises(InputError, match=r"`\.T` for a transpose"):
        claim("v^T @ v >= 0", "v: Vector, T: Count")


@pytest.mark.parametrize(
    ("typed", "offer"),
    [
        ("Vstar == max(Qstar)", "`max_a(Qstar)`"),
        ("V(pi) == sum(pi * Q(pi))", "`sum_a(pi * Q(pi))`"),
        ("J(pi) == dsa(pi) * r / (1 - gamma)", "add the products"),
        ("Phi * w == v", "`@`"),
        ("V(pi)[s] == sum_a(pi[s] * Q(pi))", "index `s`"),
        ("norm(m @ v) <= norm(m) * norm(v)", "`max(norm1(m[s]) for s in States)`"),
        ("norm(P - M.P) <= 1", "operator norm"),
        ("norm2(Phi) <= 1", "`sqrt(eigmax(Phi.T @ Phi))`"),
        ("norm1(pi - rho) <= 2", "every row"),
        ("Phi.T @ diag(mu) @ Phi >= 0", "`eigmin(Phi.T @ diag(mu) @ Phi) >= 0`"),
        ("m < n", "`eigmin(n - m) > 0`"),
        ("m * n == n", "`m @ n`"),
        ("m**2 == n", "`matrix_power`"),
        ("1 / m == n", "`inv(m)`"),
        ("sqrt(m) == n", "each entry"),
        ("T(pi, Q(pi)) == Q(pi)", "`T(Q(pi), pi)`"),
        ("Vstar <= 1/1-gamma", "brackets"),
        ("gamma^1/2 >= gamma", "brackets"),
    ],
)
def test_a_term_of_two_meanings_has_a_note(typed, offer):
    [note] = claim(typed, VARIABLES).notes
    assert offer in note


@pytest.mark.parametrize(
    ("typed", "offer"),
    [
        ("Qstar[k] == r[k] + P(Vstar[k + 1])", "`P(x)[k]`"),
        ("at(Qstar, 0) <= T(at(Qstar, 1))", "`T(x)[k]`"),
        ("J(pistar) == sum(mu * Vstar)", "`start(v)`"),
    ],
)
def test_a_term_that_runs_over_every_step_has_a_note(typed, offer):
    assert any(offer in note for note in claim(typed, "k: Steps", setting="episodic").notes)


@pytest.mark.parametrize(
    "typed",
    [
        "V(pi) <= max(r) / (1 - gamma)",
        "J(pi) == mu.T @ V(pi)",
        "sum(dsa(pi) * r) == (1 - gamma) * J(pi)",
        "norm(f - Qstar) <= norm1(f) + norm2(f)",
        "chain(pi) >= 0",
        "inv(eye(States) - gamma * chain(pi)) >= 0",
        "det(m + (lam + zeros(States, States))) <= 1",
        "(1 - eye(States)) @ v <= 1",
        "((1 - lam) * chain(pi) + lam / S) @ v <= max(v)",
        "max(v[s], 0) <= sum(P[s, a] * v)",
        "argmax(pi[s]) == a",
        "T(f, pi) <= T(f)",
    ],
)
def test_a_plain_claim_has_no_note(typed):
    assert claim(typed, VARIABLES).notes == []


def test_the_answer_shows_its_notes():
    assert "\nnote   `max(Qstar)` is one number" in run("check", "Vstar == max(Qstar)").out


def test_every_mutant_can_be_read_again():
    found = mutants(claim("sum(pi[s, a] * v) <= S * max(v)", VARIABLES))
    assert found
    for mutant in found:
        assert claim(text(mutant.claim.conclusion), VARIABLES).conclusion
