import re
from fractions import Fraction

import pytest

import theorycheck
from tests.support import claim, overruns
from theorycheck import MDP, InputError
from theorycheck.apps import blocks
from theorycheck.formats.paper import latex_of
from theorycheck.io import catalogue
from theorycheck.io.loaded import Loaded
from theorycheck.io.prose import prose
from theorycheck.io.tex import as_latex
from theorycheck.prover.derivation import Chain, Link, Sentence
from theorycheck.prover.outcome import Outcome
from theorycheck.prover.typesetting import environment

THIRD = Fraction(1, 3)
CHAIN = MDP([[[THIRD, 1 - THIRD]], [[0, 1]]], [[0], [1]], Fraction(1, 2))
NAMED = Loaded.of(CHAIN, [r"\input{x} 100%", "$é_&#^~ 中"], ["<go>"])
TINY = Fraction(1, 7**90)
WIDE = MDP([[[Fraction(1, 12)] * 12]] * 12, [[1 - TINY]] * 12, Fraction(1, 2))


def latex(stated, *args, **options):
    result = theorycheck.check(stated, *args, **options)
    return latex_of(result)


def test_it_gives_the_claim_the_instance_and_both_sides_exactly():
    found = latex("Vstar >= c", let="c = 2 * gamma", assume="gamma < 1", mdp=CHAIN)
    stated = r"For this discounted MDP, with \[ c = 2 \, \gamma \] assuming \[ \gamma < 1 \]"
    assert stated in " ".join(found.split())
    assert (
        r"$s_{0}$ & $a_{0}$ & $0$ & $s_{0} \colon \frac{1}{3},\ s_{1} \colon \frac{2}{3}$" in found
    )
    assert "at $s = s_{0}$" in found
    ending = r"\[ V^{\star} = \frac{4}{5} \] \[ c = 1 \] So the claim is false."
    assert " ".join(found.split()).endswith(ending)


def test_a_rejection_ends_in_its_estimates_and_its_conclusion():
    found = " ".join(
        latex("mean(l1(M)) <= 1 / n", "n: Count", assume="n >= 50", draw="M = empirical(n)").split()
    )
    assert r"M \sim \mathrm{empirical}" in found and "independent runs" in found
    assert re.search(r"\\approx [\d.]+ \\in \\left\[", found)
    assert found.endswith("so it is rejected.")


def test_an_irrational_side_is_marked_as_rounded():
    assert r"\approx 1.41421356237" in latex("sqrt(Vstar) <= 1", mdp=CHAIN)


def test_names_stay_text():
    found = latex("Vstar <= 1", mdp=NAMED)
    assert r"\mbox{\textbackslash{}input\{x\}" in found and r"100\%" in found
    assert r"\input" not in found


def test_a_table_of_many_pages_is_refused():
    with pytest.raises(InputError, match="too long for a paper"):
        latex("r <= 0", mdp="forest:S=101", gamma="0.5")


def test_it_compiles_within_the_margins(tmp_path):
    bodies = [
        latex("Vstar <= 1", mdp=NAMED),
        latex("Vstar - V(pi) <= eps", "f: Table, pi: Greedy[f], eps: Pos"),
        latex("M.Vstar <= Vstar + l1(M)", "M: Model", setting="episodic"),
        latex("rs[1] <= rs[0] + my_x_1", "rs: Seq[Reward], my_x_1: Pos", setting="average"),
        latex("m[x, x] <= J(pi) + z[0]", "X: Set, m: Array[X, X], x: X, pi: Policy", "z = (1, r)"),
        latex("Vstar <= xs[5]", "xs: Seq[Real]", setting="total"),
        latex("Vstar <= 1", mdp=WIDE),
        latex("r <= 0", mdp="forest:S=60", gamma="0.5"),
        latex(f"norm({' + '.join(f'(gamma + {k}) * Vstar' for k in range(9))}) <= 1", mdp=CHAIN),
        latex(f"sqrt({' + '.join(f'(gamma + {k}) * Vstar' for k in range(9))}) <= 1", mdp=CHAIN),
        latex("mean(l1(M)) <= 0.01", "n: Count", draw="M = empirical(n)"),
    ]
    assert overruns(bodies, tmp_path) == []


def test_every_statement_and_step_of_the_catalogue_fits(tmp_path):
    every = catalogue.theorems().values()
    bodies = [
        as_latex([blocks.theorem_statement(x), *blocks.steps(x), *prose(x.doc)]) for x in every
    ]
    assert overruns(bodies, tmp_path) == []


def test_an_overrun_is_noticed(tmp_path):
    assert overruns([f"\\[{'x + ' * 60} x\\]"], tmp_path)


def test_a_derivation_that_the_language_cannot_read_is_set_as_maths_or_as_code_that_fits(tmp_path):
    unreadable = " + ".join(["min(P, M.P)(v)[:, t]"] * 12)
    chain = Chain(0, "Vstar", (Link("<=", unreadable, "by coupling"),))
    outcome = Outcome(derivation=(Sentence(0, "Say {}.", (f"0 < {unreadable} for x",)), chain))
    proof = environment(claim("Vstar >= 0"), outcome)
    assert r"(\cdot," in proof and proof.count(r"\texttt{") == 1
    assert overruns([proof], tmp_path) == []
