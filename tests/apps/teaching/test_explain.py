import json
from fractions import Fraction
from pathlib import Path

import pytest

from tests.support import run
from theorycheck import InputError
from theorycheck.apps.derivations import Derivations
from theorycheck.apps.teaching.display import markdown
from theorycheck.apps.teaching.example import example
from theorycheck.apps.teaching.explaining import explain
from theorycheck.apps.teaching.premises import meets
from theorycheck.backends.exact import certify
from theorycheck.core.arithmetic.work import SECOND
from theorycheck.discounted import Policy, V, Vstar, assume, gamma, r, step, theorem
from theorycheck.io import catalogue
from theorycheck.io.document import Link
from theorycheck.io.markdown import as_markdown
from theorycheck.kernel.counterexamples import Status
from theorycheck.library import read
from theorycheck.prover.derivation import Sentence
from theorycheck.prover.outcome import Outcome, Use
from theorycheck.search.result import Result, Verdict
from theorycheck.syntax.text import text
from theorycheck.verdicts.steps import Line

PLAIN = [key for key in catalogue.entries() if key not in catalogue.theorems()]
CERTAIN = [x for x in catalogue.theorems().values() if x.expect == "holds" and not x.statement.draw]


@pytest.mark.parametrize("true", CERTAIN, ids=lambda x: x.id)
def test_every_line_has_values_on_an_instance_that_meets_the_assumptions(true, monkeypatch):
    monkeypatch.setattr("theorycheck.apps.teaching.example._WORK", 0.02 * SECOND)  # to choose one
    claim = read(true.statement)
    found = example(claim, true.steps)
    assert meets(claim, found.instance)
    assert len(found.lines) == len(true.steps) + 1
    statuses = {x.certificate.status for line in found.lines for x in line.parts}
    assert statuses <= {Status.HOLDS, Status.TIED}


def test_values_and_slack_are_those_worked_by_hand():
    """One state pays 1/2 for ever, so V = (1/2) / (1 - 9/10) = 5, against a bound of 10."""
    mdp = {"P": [[[1]]], "r": [[0.5]]}
    found = explain("value-range", mdp=mdp, gamma="9/10", effort=0.02)
    lower, upper = found.lesson.to_json()["example"]["lines"][-1]["values"]
    assert (lower["left"], lower["right"], lower["slack"]) == (0, 5, 5)
    assert (upper["left"], upper["right"], upper["slack"]) == (5, 10, 5)
    assert "5 <= 10, slack 5" in repr(found)


def test_a_tight_instance_has_a_discount_and_no_slack_in_any_line():
    lesson = explain("greedy-loss").lesson
    assert lesson.tightness.exact == 1
    assert lesson.tightness.instance.mdp.gamma[()] > 0
    assert {x.slack for line in lesson.worked_on(lesson.tightness).lines for x in line.parts} == {0}


def test_a_lesson_has_each_derivation_and_states_the_facts_that_it_cites():
    found = explain("contraction", effort=0.3)
    proof = repr(found).partition("\nProof\n")[2].partition("Line by line")[0]
    assert "by step 1" in proof and "The maximum:\n\n  f <= max" in proof
    shown = markdown(found)
    assert "[the maximum](#The-maximum)" in shown and "\n##### The maximum\n" in shown


def test_a_cited_theorem_is_linked_by_its_name():
    stated = read(catalogue.find("contraction").statement)
    use = Use("theorem", "contraction", text(stated.conclusion))
    outcome = Outcome((use,), derivation=(Sentence(0, "It follows by `contraction` and step 1."),))
    line = Line(0, "", Result(stated, Verdict.PROVED, "", outcome=outcome))
    alone, on_a_site = (
        Derivations([line]),
        Derivations([line], {"contraction": Link("it", "c.html")}),
    )
    shown = as_markdown([*alone.of(line), *alone.references()])
    assert "(#Contraction-of-the-Bellman-operator) and step 1." in shown
    assert "##### Contraction of the Bellman operator\n\nFor every discounted MDP" in shown
    assert as_markdown(on_a_site.of(line)) == "It follows by [it](c.html) and step 1."


def test_the_latex_of_a_tight_instance_has_no_condition_that_the_theorem_lacks():
    found = explain("value-range", effort=0.3)
    assert found.lesson.tightness.instance.mdp.A >= 2  # which the search asked for
    assert "assuming" not in found.latex() and "So the bound is attained." in found.latex()


def test_dropping_an_assumption_shows_the_step_that_needed_it():
    found = explain("ucbvi-optimism", effort=0.1)
    (dropped,) = found.lesson.dropped
    assert certify(dropped.result.claim, dropped.result.counterexample).status is Status.FAILS
    assert not meets(found.lesson.claim, dropped.result.counterexample)
    assert "The proof breaks at step 2." in repr(found)


def test_an_assumption_may_be_needed_only_to_define_a_term():
    @theorem
    def reciprocal():
        assume(gamma > 0)
        return r <= 1 / gamma

    assert "says nothing of this instance" in repr(explain(reciprocal, effort=0.05))


def test_an_identity_is_shown_with_a_change_that_breaks_it():
    variant = explain("performance-difference").lesson.variant.result
    assert certify(variant.claim, variant.counterexample).status is Status.FAILS


def test_an_erratum_is_printed_refuted_and_repaired(run):
    status, out, _ = run("explain", "lp-multichain", "--save", "lesson.json")
    places = [out.index(f"\n{x}\n") for x in ("As printed", "Counterexample", "Repair")]
    assert (status, places) == (0, sorted(places))
    assert "max(gainstar)" in out[places[-1] :]
    Path("answer.json").write_text(
        json.dumps(json.loads(Path("lesson.json").read_text())["refutation"])
    )
    assert run("verify", "answer.json")[0] == 0


def test_a_random_claim_is_estimated_from_runs():
    (estimate,) = explain("model-error-whp").lesson.example.lines[-1].parts
    assert estimate.statistics["runs"] >= 100
    assert estimate.statistics["estimates"][0]["estimate"] >= 0.9


@pytest.mark.parametrize("key", PLAIN)
def test_a_plain_test_is_shown_with_its_code(run, key):
    status, out, _ = run("explain", key)
    assert (status, "assert " in out, "pytest " in out) == (0, True, True)
    assert run("explain", key, "--mdp", "forest")[0] == 2


def test_a_users_false_theorem_is_not_taught_as_true():
    @theorem
    def shaved(pi: Policy):
        return V(pi) <= 0.99 / (1 - gamma)

    @theorem
    def sound_but_for_a_step(pi: Policy):
        step(V(pi) <= max(r), "rewards are at most their maximum")
        return V(pi) <= Vstar

    found = explain(shaved).lesson
    assert (found.refutation.verdict, found.exit_status) == ("refuted", 1)
    assert explain(sound_but_for_a_step, effort=0.3).lesson.exit_status == 1


def test_assumptions_that_nothing_meets_give_no_example():
    @theorem
    def vacuous(pi: Policy):
        assume(V(pi) < 0)
        return V(pi) == 7

    found = explain(vacuous, effort=0.02)
    assert (found.lesson.example, found.lesson.exit_status) == (None, 3)


def test_a_gamma_alone_applies_to_the_small_mdp():
    found = explain("value-occupancy", gamma=Fraction(9, 10), effort=0.02).lesson.example
    assert str(found.instance.mdp.gamma[()]) == "9/10"


def test_pictures_and_latex(run):
    status, out, _ = run("explain", "non-concavity", "--latex", "--plot", "mdp.svg")
    assert (status, r"\begin{tabular}" in out) == (0, True)
    assert "<svg" in Path("mdp.svg").read_text()
    assert run("explain", "non-concavity", "--plot", "mdp.txt")[:2] == (2, "")


def test_no_exhibit_reads_as_a_counterexample_to_a_true_theorem():
    def words(found):
        return " ".join(x.get_text() for x in found.figure().axes[0].texts)

    identity, conditional = explain("performance-difference"), explain("lp-value-communicating")
    assert identity.lesson.variant and "fails" not in words(identity)
    with pytest.raises(InputError, match="no counterexample"):
        identity.latex()
    assert "is dropped" in words(conditional) and "is dropped" in conditional.latex()


def test_a_misspelt_id_is_met_with_the_nearest(run):
    status, _, error = run("explain", "gredy-loss")
    assert (status, "`greedy-loss`" in error) == (2, True)


@pytest.mark.parametrize(
    ("key", "about", "unmet"),
    [
        ("npg-equivalence", {"mdp": "riverswim:S=3", "gamma": 0.9}, "mu > 0"),
        ("lp-extraction", {"mdp": "lock:H=2,A=2"}, "communicating"),
    ],
)
def test_an_mdp_that_a_theorem_does_not_cover_is_told_which_assumption_it_misses(key, about, unmet):
    found = explain(key, effort=0.02, **about)
    assert found.lesson.unmet == (unmet,) and f"meets `{unmet}`" in repr(found)


def test_the_command_that_a_lesson_suggests_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    body = "@theorem\ndef is_positive():\n    return Vstar >= 0\n"
    Path("notes.py").write_text(f"from theorycheck.discounted import *\n\n{body}")
    told = " ".join(repr(explain("notes.py:is_positive", effort=0.1)).split())
    command = told.partition("`theorycheck ")[2].partition("`")[0].split()
    assert command[0] == "check" and run(*command, "--effort", "0.05")[0] == 0


@pytest.mark.parametrize("command", [("report", "site"), ("exercise",)])
def test_a_second_file_is_not_dropped_in_silence(command):
    status, _, error = run(*command, "--from", "a.py", "--from", "b.py")
    assert status == 2 and "takes one file" in error
