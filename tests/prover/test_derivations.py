"""Printed proofs are short, fit the page, and say what is true."""

import re

import pytest

from tests.prover.claims import proved_with_steps
from theorycheck.io import catalogue
from theorycheck.library import read
from theorycheck.prover import size_free
from theorycheck.prover.derivation import Chain, Link, Sentence, lines
from theorycheck.search.refute import search
from theorycheck.search.result import Verdict
from theorycheck.search.scheduler import Budget
from theorycheck.syntax.claim import Statement
from theorycheck.verdicts.judge import ALONE
from theorycheck.verdicts.steps import Proof

WIDTH, MOST_LINKS = 100, 12
VARIABLES = "f, g: Table, p, q: Policy, n: Nat"


def chains(outcome):
    return [x for x in outcome.derivation if isinstance(x, Chain)]


def proved(claim):
    return size_free.prove(read(Statement(claim, forall=VARIABLES)), ALONE)


@pytest.mark.parametrize(
    "name", ["contraction", "greedy-loss", "vi-policy", "pi-rate", "performance-difference"]
)
def test_a_classic_theorem_prints_in_a_few_links_with_its_steps(name):
    outcomes = proved_with_steps(name)
    assert all(x.certificate for x in outcomes)
    assert sum(len(x.links) for outcome in outcomes for x in chains(outcome)) <= MOST_LINKS


def test_the_lines_of_a_theorem_fit_the_page():
    report = Proof.of(catalogue.find("greedy-loss")).proof_report(Budget())
    assert {line.verdict for line in report.lines} == {Verdict.PROVED}
    assert max(map(len, str(report).splitlines())) <= WIDTH


@pytest.mark.parametrize(
    ("claim", "most", "says"),
    [
        ("norm(T(f) - T(g)) <= gamma * norm(f - g)", 3, "<= gamma * norm(f - g)"),
        ("V(greedy(Q(p))) >= V(p)", 3, "<= gamma * max(V(p) - V(greedy(Q(p))))"),
        ("norm(vi(f, n) - Qstar) <= gamma**n * norm(f - Qstar)", 4, "by the hypothesis"),
        ("V(p) <= T(V(p))", 2, "Take any s."),
        ("V(p) == sum_a(p * Q(p))", 1, "Take any s."),
        ("V(p) <= T(V(p)) <= V(greedy(Q(p)))", 4, "the comparison above"),
        ("Q(greedy(Q(p))) >= T(Q(p))", 8, "from these bounds"),
    ],
)
def test_a_derivation_is_short_and_its_links_are_true(claim, most, says):
    """A link that does not rest on the choice of its indices holds at every index."""
    outcome = proved(claim)
    assert says in " ".join(outcome.account().split())
    assert sum(len(x.links) for x in chains(outcome)) <= most
    for chain in chains(outcome):
        befores = [chain.left, *(x.right for x in chain.links)]
        for before, link in zip(befores, chain.links, strict=False):
            if "that choice" not in link.reason:
                forall = f"{VARIABLES}, s, t, u, v: States, a: Actions"
                statement = Statement(f"{before} {link.op} {link.right}", forall=forall)
                assert search(read(statement), Budget(effort=0.01)).verdict is not Verdict.REFUTED


def test_an_entry_is_arbitrary_only_if_the_proof_does_not_use_that_it_is_the_worst():
    account = proved("V(greedy(Q(p))) >= V(p)").account()
    assert "is largest" in account and "Take any" not in account


@pytest.mark.parametrize("indent", [0, 9])
@pytest.mark.parametrize(
    "formula", [" + ".join(["gamma * sum_a(p * P(V(q) - V(p)))[s]"] * 5), "x" * 190]
)
def test_long_formulas_and_reasons_are_broken_and_lose_nothing(formula, indent):
    reason = "by " + ", ".join(["Bellman's equation"] * 7)
    passages = [
        Sentence(2, "Hence {}.", (formula,)),
        Chain(2, formula, (Link("<=", formula, reason),)),
    ]
    told = list(lines(passages, indent))
    assert max(map(len, told)) <= WIDTH - indent
    whole = f"Hence {formula}. {formula} <= {formula} {reason}"
    assert re.sub(r"\s", "", "".join(told)) == whole.replace(" ", "")
