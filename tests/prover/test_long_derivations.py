"""A derivation whose chain would be too long to read, or that the language cannot type."""

import pytest

from tests.support import claim
from theorycheck.apps.derivations import Derivations
from theorycheck.io.document import Math
from theorycheck.io.html import as_html
from theorycheck.io.mathml import plain
from theorycheck.library import read
from theorycheck.prover import narration
from theorycheck.prover.abbreviations import abbreviated, formulas
from theorycheck.prover.derivation import Chain, Link, Sentence, lines
from theorycheck.prover.typesetting import Typesetter
from theorycheck.search.scheduler import Budget
from theorycheck.syntax.claim import Statement
from theorycheck.verdicts.steps import Proof

GAP = "gamma * now + d(pi, now) - gamma * d(pi, later)"
NAMES = ["gamma", "now", "pi", "later"]


def proved(stated, forall):
    return Proof(Statement(stated, forall=forall)).proof_report(Budget())


def test_a_chain_that_is_too_long_is_told_as_the_relations_that_it_adds(monkeypatch):
    monkeypatch.setattr(narration, "_LONGEST", 1)
    report = proved("gamma * long_name * r <= long_name", "long_name: Pos")
    told = " ".join(" ".join(lines(report.conclusion.result.outcome.derivation)).split())
    assert "Add multiples of these:" in told and "too long" not in told
    assert "r[s, a] <= 1" in told and "by the kinds" in told


def test_a_repeated_argument_gets_a_letter_that_is_not_taken():
    chain = Chain(0, f"abs({GAP})", (Link("<=", f"ratio({GAP}, abs({GAP})) * ({GAP} + 1)", ""),))
    told = abbreviated(
        [chain, Sentence(0, "So {}.", (f"({GAP})[s] <= max({GAP})",))], [*NAMES, "U_1"]
    )
    assert [*formulas(told)] == [
        *("U_2", GAP, "abs(U_2)"),
        *(f"ratio(U_2, abs(U_2)) * ({GAP} + 1)", "U_2[s] <= max(U_2)"),
    ]


def test_a_loop_gets_a_letter_before_the_term_that_reads_it():
    loop = "iterate(lambda x0, k0: gamma * x0 + now[k0], 0, later)"
    term = f"{loop} / 2 + abs({GAP} - {loop})"
    told = abbreviated([Sentence(0, "{}", (f"sqrt({term}) * {loop}[s]",))] * 3, NAMES)
    defined = [x.formulas for x in told[:-3]]
    assert defined[0][1] == loop and all("iterate" not in x for _, x in defined[1:])
    written = told[-1].formulas[0]
    for letter, meaning in reversed(defined):
        written = written.replace(letter, meaning)
    assert written == f"sqrt({term}) * {loop}[s]"


def test_an_iteration_that_reads_an_index_is_a_function_of_it():
    loop = "iterate(lambda x0, k0: gamma * x0 + now[k0], 0, j)"
    told = abbreviated([Sentence(0, "{}", (f"2 * {loop}",))] * 4, NAMES)
    assert [*formulas(told)][:3] == ["U_1(j)", loop, "2 * U_1(j)"]


@pytest.mark.parametrize("formula", [f"abs({GAP} + k)", f"abs({GAP}[s])"])
def test_what_reads_a_bound_variable_or_a_place_gets_no_letter(formula):
    passages = [Sentence(0, "{}", (formula,))] * 5
    assert abbreviated(passages, NAMES) == passages


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("abs(U - V(pi))[s, a] <= (U + 1)**2", "|U-V^π|(s,a)≤(U+1)^2"),
        ("sum_a(U * pi) * (U - (r - U))", "(∑_a(Uπ))(U-(r-U))"),
        ("iterate(lambda x: x / 2, U, 3)", "[x↦x/2]^3(U)"),
        ("sum(U + k for k in range(1, 3))", "∑_(k∈[1,3))(U+k)"),
    ],
)
def test_a_formula_with_no_type_is_still_maths(written, shown):
    found = Typesetter(read(Statement("V(pi) >= 0", forall="pi: Policy"))).formula(written)
    assert isinstance(found, Math) and plain(found.latex).replace(" ", "") == shown


def test_text_that_is_no_formula_is_code():
    assert Typesetter(claim("r >= 0")).formula("x for x") == "`x for x`"


@pytest.mark.parametrize(
    ("stated", "forall", "link"),
    [
        ("nu @ v <= max(p @ v for p in Dist)", "nu: Dist, v: Vector", '-optimum">the optimum</a>'),
        ("V(p) == T(V(p), p)", "p: Policy", "This restates <a "),
    ],
)
def test_a_law_or_a_restated_fact_is_a_link(stated, forall, link):
    report = proved(stated, forall)
    assert link in as_html(Derivations(report.lines).of(report.conclusion))
