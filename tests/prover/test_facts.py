"""Everything that the prover assumes is a claim, and runs here as a property."""

from dataclasses import replace

import pytest

from theorycheck.core.arithmetic.work import SECOND
from theorycheck.core.kinds import SETTINGS
from theorycheck.core.terms import Call
from theorycheck.core.types import STEPS
from theorycheck.kernel.proofs.facts import AXIOMS, DEFINITIONS, FACTS, LEMMAS
from theorycheck.kernel.proofs.laws import LAWS
from theorycheck.kernel.proofs.problem import Outline
from theorycheck.library import read
from theorycheck.prover import size_free
from theorycheck.prover.checking import statement_of
from theorycheck.prover.triggers import wanted
from theorycheck.search.refute import search
from theorycheck.search.result import Verdict
from theorycheck.search.scheduler import Budget


def settings_of(fact):
    """One that reads no part of an MDP differs only by whether its arrays have an axis of steps."""
    claim = read(statement_of(fact, fact.settings[0]))
    reads_mdp = any(
        (isinstance(x, Call) and x.word.reads_mdp) or x.type.sort == "model" for x in claim.terms
    )
    if reads_mdp or fact.settings != SETTINGS:
        return fact.settings
    has_steps = any(STEPS in x.type.axes for x in read(statement_of(fact, "episodic")).terms)
    return ("discounted", "episodic") if has_steps else ("discounted",)


ASSUMED = [
    pytest.param(statement_of(fact, setting), id=f"{fact.name}-{setting}")
    for fact in (*FACTS, *LAWS)
    for setting in settings_of(fact)
]


@pytest.mark.parametrize("statement", ASSUMED)
def test_is_not_refuted(statement):
    result = search(read(statement), Budget(effort=0.03), small=False)
    assert result.verdict is Verdict.UNREFUTED, result


@pytest.mark.parametrize("fact", FACTS, ids=lambda fact: fact.name)
def test_triggers_bind_every_variable(fact):
    claim = read(statement_of(fact, fact.settings[0]))
    declared = {x.name for x in (*claim.variables, *claim.sets)}
    assert {name for _, *names in wanted(fact) for name in names} == declared


INFLOW = "(1 - gamma) * nu + gamma * advance(d(pi, nu), pi)"
MEAN = "sum_a(pi * exp(f))"
SQUARES = [
    f"sum(w * ({x})**2) >= 0"
    for x in (
        "f + g",
        "f - g",
        "sum(w * g * g) * f - sum(w * f * g) * g",
        "sum(w * f * f) * g - sum(w * f * g) * f",
    )
]
PROOFS = {
    ("Jensen", ""): ["sum(p * (f - sum(p * f))**2) >= 0"],
    ("norms", ""): ["sum((len(X) * abs(f) - sum(abs(f)))**2) >= 0", "abs(f)**2 == f**2"],
    ("Cauchy-Schwarz with weights", ""): SQUARES,
    ("Cauchy-Schwarz on tables", ""): SQUARES,
    ("Cauchy-Schwarz", ""): ["sum(f * g)**2 <= sum(f * f) * sum(g * g)"],
    ("distance to a one-hot row", ""): ["e**2 == e"],
    ("entropy above", ""): ["sum(relent(p, 1 / len(X))) >= 0"],
    ("Gibbs", ""): ["kl(p, softmax(f)) >= 0"],
    ("log-sum-exp", ""): [
        "log(softmax(f)) <= softmax(f) - 1 <= 0",
        "kl(softmax(f), uniform) >= 0",
    ],
    ("log-sum-exp does not expand", ""): ["kl(softmax(f), softmax(g)) >= 0"],
    ("Jensen for exp", ""): [
        f"log(exp(f) / {MEAN}) <= exp(f) / {MEAN} - 1",
        "exp(f - max_a(f)) <= 1",
        f"log({MEAN} * exp(-max_a(f))) <= {MEAN} * exp(-max_a(f)) - 1 <= 0",
    ],
    ("divergence of a tilt", ""): ["kl(tilt(pi, f), pi) >= 0"],
    ("tilting further", ""): [
        "kl(tilt(pi, f), tilt(pi, g)) >= 0 and kl(tilt(pi, g), tilt(pi, f)) >= 0"
    ],
    ("flow", "discounted"): [
        f"d(pi, nu) == {INFLOW}",
        f"sum(d(pi, nu) * v) == sum(({INFLOW}) * v)",
    ],
    ("flow", "average"): [
        "d(pi) == advance(d(pi), pi)",
        "sum(d(pi) * v) == sum(advance(d(pi), pi) * v)",
    ],
    ("first visit", ""): [f"d(pi, nu) == {INFLOW}"],
}


@pytest.mark.parametrize("k", range(len(LEMMAS)), ids=lambda k: LEMMAS[k].name)
def test_a_lemma_has_a_certificate_from_what_comes_before_it(k):
    """A fact is used in other models too, so nothing is known of the rewards."""
    fact, earlier = LEMMAS[k], (*DEFINITIONS, *AXIOMS, *LEMMAS[:k])
    for setting in settings_of(fact):
        steps, proved = PROOFS.get((fact.name, setting), PROOFS.get((fact.name, ""), [])), []
        for number, line in enumerate([*steps, fact.claim], 1):
            claim = read(replace(statement_of(fact, setting), claim=line))
            outcome = size_free.prove(claim, 3 * SECOND, proved, earlier, Outline({}), earlier)
            assert outcome.certificate, (setting, line, outcome.obstacle)
            proved.append(size_free.step_lemma(number, claim, outcome.certificate))
        assert not outcome.assumed or outcome.assumed == ("occupancies are distributions",)


def test_a_name_and_a_setting_pick_one_fact():
    keys = [(fact.name, setting) for fact in FACTS for setting in fact.settings]
    assert len(set(keys)) == len(keys)
