"""Bad input gets one message that points at the place and offers the fix."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import claim, seeded
from theorycheck import InputError

VARIABLES = "f: Table, v: Vector, pi: Policy, t: Nat, M: Model"


@pytest.mark.parametrize(
    ("text", "offer"),
    [
        ("nrom(f) <= 1", "`norm`"),
        ("vstar <= 1", "`Vstar`"),
        ("norm(g) <= 1", '--for "g:'),
        ("ln(A) <= 1", "log(x)"),
        ("gain(pi) <= 1", "--setting average"),
        ("M.Vstr <= 1", "`Vstar`"),
        ("V(v) <= 1", "V(pi: Policy)"),
        ("P(f) <= 1", "P(v: Vector)"),
        ("V(pi, 2) <= 1", "V(pi: Policy)"),
        ("vi(0, t) <= 1", "0*r"),
        ("vi(f, v) <= 1", "t: Nat"),
        ("V <= 1", "Vstar"),
        ("norm(f)", "Compare it"),
        ("(f <= 1) + 1 <= 2", "`and`"),
        ("f != 0", "not x == y"),
        ("V* - V(pi) <= 1", "Vstar"),
        ("V^* <= 1", "Vstar"),
        ("pi* - f <= 1", "pistar"),
        ("γᵗ <= 1", "gamma**t"),
        ("r^π <= 1", "`sum_a(pi * r)`"),
        ("M.P^π <= 1", "`chain(pi)`"),
        ("P^t <= 1", "`matrix_power(chain(pi), t)`"),
        ("chain(π)^2 <= 1", "`matrix_power(chain(pi), 2)`"),
        ("(eye(States) − γ·chain(π))^-1 >= 0", "`inv(eye(States) - gamma * chain(pi))`"),
        ("J(π) == μ · V(π)", "`mu @ V(pi)`"),
        ("chain(π)⋅chain(π) <= 1", "`chain(pi) @ chain(pi)`"),
        ("all(P(s) <= 1 for s in States)", "`P[...]`"),
        ("sum([vi(v, k) for k in range(t)]) <= v", "`sum(e for ...)`"),
        ("max([v, Vstar]) <= v", "`max(x, y)`"),
        ("μᵀ v <= 1", "`mu.T @ ...`"),
        ("v^T @ v >= 0", "`x.T`"),
        ("⟨f, r⟩ <= 1", "`sum(x * y)`"),
        ("E_{s~mu}[v] <= 1", "`d(pi) @ v`"),
        ("kl(mu || mu) <= 1", "`kl(p, q)`"),
        ("P(t|s,a) <= 1", "next state last"),
        ("norm(v)_2 <= 1", "`norm2`"),
        ("Q(pi)(s, a) <= 1", "[s, a]`"),
        ("e^-t <= 1", "`exp(x)`"),
        ("f[0, pi[0]] <= 1", "`argmax(pi[s])`"),
        ("chain(pi) * v <= 1", "`chain(pi) @ v`"),
        ("chain(pi) × chain(pi) <= 1", "`chain(pi) @ chain(pi)`"),
        ("chain(pi) @ 1 == 1", "`(1 + zeros(States))`"),
        ("dsa(pi) @ r <= 1", "`sum(dsa(pi) * r)`"),
        ("dsa(pi) @ P <= 1", "`sum(dsa(pi)[s] @ P[s] for s in States)`"),
        ("V(pi') <= 1", "pi2"),
        ("2(1-gamma) <= 2", "2 * ..."),
        ("2gamma <= 2", "2 * ..."),
        ("(1-gamma)(1+gamma) <= 2", "* ..."),
        ("A(pi) <= 1", "Adv(pi)"),
        ("lambda * f <= 1", "`lam`"),
        (r"\gamma \le 1", "LaTeX"),
        ("|v| <= 1", "abs(x)"),
        ("norm(f) = 1", "=="),
        ("f <= 1 # or more", "comment"),
        ("ｆ <= 1", "ASCII"),
        ("f[0, 0, 0] <= 1", "cannot take"),
        ("all(v[a] <= 1 for a in Actions)", "States"),
        ("v @ f.T <= 1", "@"),
        ("v['left'] <= 1", "--mdp"),
        ("lim(vi(v, t)) <= 1", "State a rate"),
        ("max(sum(x**2) for x in Reward) <= 1", '--for "x: Reward"'),
        ("max(J(p) for p in Policy) <= 1", "convex"),
        ("min(x**2 + max(x**2, 1) for x in Real) <= 1", "a square that is not minimised"),
        ("min(x**2 + (x**2)**2 for x in Real) <= 1", "a square that is not minimised"),
        ("min(x for x in Pos) <= 1", "`NonNeg`"),
        ("sum(x for x in Prob) <= 1", "finite set"),
        ("norm(zeros(range(10000), range(10000))) <= 1", "20,000,000"),
        ("prdo(v[s] for s in States) <= 1", "`prod`"),
        ("norm(f <= 1", "never closed"),
        ("f // 2 <= 1", "operators"),
        ("sum(r for r in range(t)) <= 1", "belongs to the MDP"),
        ("True", "Only numbers"),
        ("1j <= 1", "product"),
        ('__import__("os").getcwd() <= 1', "Unknown name"),
        ("f.__class__ <= 1", "a model belongs"),
        ("(lambda x: x)(f) <= 1", "product"),
        ("gamma <= 10**10**10", "100,000 steps"),
        ("gamma <= 1e999", "1e300"),
        ("gamma <= " + "9" * 5000, "100 digits"),
        ("sum(k for k in range(10**9)) <= 1", "100,000 steps"),
        ("vi(f, 10**9) <= 1", "100,000 steps"),
        ("sum(vi(f + k, 1000) for k in range(1000)) <= 1", "100,000 steps"),
        ("(" * 300 + "1" + ")" * 300 + " <= 1", "nested"),
        ("-" * 5000 + "1 <= 1", "nested"),
        ("1" + " + 1" * 2000 + " <= 1", "nested"),
        ("1 <= " + "1 + " * 5000 + "1", "10,000"),
        ("", "missing"),
    ],
    ids=lambda x: ascii(x[:30]),
)
def test_a_bad_claim(text, offer):
    with pytest.raises(InputError) as refusal:
        claim(text, VARIABLES)
    assert offer in str(refusal.value)


@pytest.mark.parametrize(
    ("forall", "let", "offer"),
    [
        ("f", [], "name: Kind"),
        ("f: Tabel", [], "`Table`"),
        ("f: Table, f: Vector", [], "twice"),
        ("gamma: Prob", [], "assume"),
        ("lambda: Pos", [], "`lam`"),
        ("x: Seq[Greedy[r]]", [], "assume the rest"),
        ("pi: Greedy[g]", [], "Unknown name `g`"),
        ("", ["x + 1"], "name = term"),
        ("", ["r = 1"], "belongs to the MDP"),
        ("", ["x = y", "y = 1"], "Unknown name `y`"),
        ("", ["g(x, x) = x"], "twice"),
        (
            "",
            ["g0(x) = x + x"]
            + [f"g{k + 1}(x) = g{k}(x) + g{k}(x + 1)" for k in range(40)]
            + ["y = g40(1)"],
            "terms",
        ),
    ],
)
def test_a_bad_declaration(forall, let, offer):
    with pytest.raises(InputError) as refusal:
        claim("1 <= 2", forall, let=let)
    assert offer in str(refusal.value)


def test_the_marks_stand_under_the_mistake():
    with pytest.raises(InputError) as refusal:
        claim("norm(f - Qstr) <= 1", "f: Table")
    shown, marks = refusal.value.place.split("\n")
    assert shown[marks.index("^") : marks.rindex("^") + 1] == "Qstr"


TOKENS = "f v pi t M . r P V T max sum ( ) , + - * / ** <= == 1 0.5 for k in range lambda : [ ] not"


@seeded(400)
@given(st.lists(st.sampled_from(TOKENS.split()), max_size=12).map(" ".join) | st.text(max_size=20))
def test_any_text_is_read_or_refused(text):
    try:
        assert claim(text, VARIABLES).conclusion.type.sort == "condition"
    except InputError as refusal:
        assert refusal.problem


@pytest.mark.parametrize(
    ("text", "wrong", "right"),
    [
        ("nrom(f) <= 1", "nrom", "norm"),
        ("argmn(v[s] for s in States) <= 1", "argmn", "argmin"),
        ("anny(v[s] > 0 for s in States)", "anny", "any"),
        ("M.Vstr <= 1", "Vstr", "Vstar"),
    ],
)
def test_every_suggestion_works(text, wrong, right):
    with pytest.raises(InputError) as refusal:
        claim(text, VARIABLES)
    suggested = re.findall(r"`(\w+)`", refusal.value.fix)
    assert right in suggested
    for name in suggested:
        assert claim(text.replace(wrong, name), VARIABLES).conclusion.type.sort == "condition"


def test_an_array_over_one_set_twice_does_not_spread_by_guess():
    with pytest.raises(InputError) as refusal:
        claim("W - v <= 1", "W: Array[States, States], v: Vector")
    assert "for " in refusal.value.fix
