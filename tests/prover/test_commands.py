"""`prove`, the provers inside `check`, and proofs checked line by line."""

import json

import pytest

from tests import support
from tests.support import overruns
from theorycheck import Verdict, check
from theorycheck.apps.proving import check_proof, prove
from theorycheck.library import read

CONTRACTION = "norm(T(f) - T(g)) <= gamma * norm(f - g)"
THEOREMS = """
from theorycheck.discounted import *

@theorem
def slip(f: Table):
    pi, e = greedy(f), norm(f - Qstar)
    step(norm(T(f) - Qstar) <= gamma * e, "contraction")
    step(Vstar - sum_a(pi * Qstar) <= e, "one estimate")
    step(Vstar - V(pi) <= e, "and again")
    return Vstar - V(pi) <= 2 * e / (1 - gamma)

@theorem
def beside_the_point(pi: Policy):
    step(r <= 2, "true")
    return V(pi) <= Vstar

@theorem
def on_trust(theta: Table):
    step(norm(natgrad(theta)) <= 1 / (1 - gamma) ** 2, "beyond the prover")
    return natgrad(theta) <= 2 / (1 - gamma) ** 2
"""


@pytest.fixture
def run():
    return lambda *arguments: support.run(*arguments)[:2]


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "lines.py").write_text(THEOREMS)
    return path


def test_a_proof_names_its_facts_in_the_language(run):
    status, out = run("prove", CONTRACTION, "--for", "f, g: Table", "--json")
    answer = json.loads(out)
    assert (status, answer["verdict"]) == (0, "proved")
    assert "sum_a(greedy(f) * f) == max_a(f)" in [use["claim"] for use in answer["proof"]]
    assert len(answer["proof"]) <= 6


def test_the_values_that_a_proof_prints_can_be_read_back():
    result = prove("Vstar - V(greedy(x)) <= 2 * norm(x - Qstar) / (1 - gamma)", "x: Table")
    values = [x.partition(" = ")[2] for use in result.outcome.uses for x in use.where]
    assert len(values) >= 3
    assert all(read(result.claim.statement).read(x).type.sort == "number" for x in values)


def test_check_searches_a_provable_claim_only_when_asked_to():
    quick = check(CONTRACTION, "f, g: Table")
    asked = check(CONTRACTION, "f, g: Table", effort=1.01)
    assert quick.verdict is asked.verdict is Verdict.PROVED
    assert quick.coverage.instances < asked.coverage.instances / 10


def test_prove_prints_a_proof_environment(run, tmp_path):
    status, out = run("prove", "greedy-loss", "--latex")
    assert status == 0 and out.startswith(r"\begin{proof}") and r"\texttt" not in out
    assert out.count(r"\begin{align*}") + out.count(r"\begin{flushleft}") >= 3
    assert overruns([out], tmp_path) == []


def test_one_seed_gives_one_proof():
    first, second = (prove("V(howard(pi, 1)) >= V(pi)", "pi: Policy").to_json() for _ in "12")
    assert first == second


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["lp_value >= 0", "--setting", "average"], "`lp_value`"),
        ([CONTRACTION, "--for", "f, g: Table", "--effort", "0.0001"], "allowance of work"),
        (["Vstar <= 1"], "false"),
        (["prob(M.Vstar >= 0) >= 1", "--draw", "M = empirical(2)"], "random draws"),
    ],
)
def test_unproved_names_the_obstacle(run, arguments, named):
    status, out = run("prove", *arguments, "--json")
    answer = json.loads(out)
    assert (status, answer["verdict"]) == (3, "unproved")
    assert named in answer["obstacle"]


def test_contradictory_assumptions_prove_nothing():
    assert prove("gamma > 2", assume="0.5 < gamma < 0.4").verdict is Verdict.INCONCLUSIVE


def test_an_identity_is_not_a_proof():
    result = prove("sum_a(natgrad(theta)) == 0", "theta: Table", assume="mu > 0", effort=0.3)
    assert result.verdict is Verdict.UNPROVED
    assert "an identity at these sizes" in str(result)
    assert result.to_json()["identity_at"][0] == {"S": 2, "A": 2}


def test_the_first_broken_line_is_shown_though_the_conclusion_is_true(run, file, tmp_path):
    saved = tmp_path / "answer.json"
    status, out = run("check", f"{file}:slip", "--effort", 0.2, "--save", saved)
    answer = json.loads(saved.read_text())
    assert (status, answer["verdict"], answer["first_broken_step"]) == (1, "proved", 2)
    assert [x["verdict"] for x in answer["steps"]] == ["proved", "refuted", "refuted"]
    assert answer["steps"][0]["slack"] == 0 > answer["steps"][1]["slack"]
    assert "The proof breaks at step 2" in out and "breaks at step 3" not in out
    saved.write_text(json.dumps(answer["steps"][1]))
    assert run("verify", saved)[0] == 0


def test_true_lines_need_not_lead_to_the_conclusion(run, file):
    status, out = run("check", f"{file}:beside_the_point", "--effort", 0.2, "--json")
    answer = json.loads(out)
    assert (status, answer["verdict"], answer["derived"]) == (0, "proved", False)
    assert answer["steps"][0]["slack"] == pytest.approx(0.5, abs=0.01)


def test_an_unproved_step_is_no_lemma(run, file):
    status, out = run("check", f"{file}:on_trust", "--effort", 0.2, "--json")
    answer = json.loads(out)
    assert (status, answer["verdict"], answer["derived_from"]) == (0, "unrefuted", [1])


def test_a_report_says_which_steps_were_used():
    report = check_proof("greedy-loss", effort=0.2)
    assert {line.verdict for line in report.lines} == {Verdict.PROVED}
    assert report.derivation.steps == (1, 2) and report.first_broken is None


def test_pytest_reports_each_line(pytester):
    pytester.makeini("[pytest]\ntheorycheck_effort = 0.3")
    pytester.makeconftest(
        "from hypothesis import settings\n"
        "settings.register_profile('few', max_examples=5)\nsettings.load_profile('few')"
    )
    pytester.makepyfile(test_lines=THEOREMS)
    result = pytester.runpytest_subprocess("-v", "-k", "slip or beside")
    result.assert_outcomes(passed=4, failed=2)
    result.stdout.fnmatch_lines(
        [
            "step 2 of slip (one estimate) is refuted. It is the first broken line.",
            "*beside_the_point: proved, slack 0%. The conclusion was not derived from the steps.",
            "*slip[[]step1[]]: proved, slack 0%",
            "*slip[[]step2[]]: refuted, slack -*",
        ]
    )
