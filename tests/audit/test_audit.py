import json
import re
import runpy
from pathlib import Path

import numpy as np
import pytest

from theorycheck import InputError
from theorycheck.apps.cli import main
from theorycheck.audit import assert_passes, assert_solves, audit

SUBJECTS = Path(__file__).with_name("subjects.py")
DOCS = Path(__file__).parents[2] / "docs" / "audit.md"


def audited(name, **options):
    return audit(f"{SUBJECTS}:{name}", **options)


def failed(report):
    return {check for check, verdict in report.verdicts.items() if verdict == "failed"}


def paste(test):
    names = {}
    exec(test, names)
    next(x for name, x in names.items() if name.startswith("test_"))()


@pytest.mark.parametrize("name", ["ours", "last_tie_and_messy", "UCBVI", "Optimist"])
def test_sound_code_passes(name):
    assert set(audited(name).verdicts.values()) == {"passed"}


@pytest.mark.parametrize(
    ("name", "checks", "size", "words"),
    [
        ("myopic_policy", {"policy"}, (2, 2), "which is worth"),
        ("never_negative", {"value", "shift"}, (1, 1), "where V* is [-"),
        ("nan_on_three_states", {"value"}, (3, 1), "NaN"),
        ("exits", {"termination"}, (1, 3), "called sys.exit(0)"),
        ("dies", {"termination"}, (1, 1), "exit status 7"),
        ("returns_nothing", {"termination"}, (1, 1), "and not V, Q or a policy"),
        ("short_value", {"value"}, (1, 1), "shape (0,)"),
        ("worst_rows", {"policy", "shift"}, (1, 2), "which is worth"),
        ("first_two_actions_of_q", {"value", "policy", "shift"}, (1, 3), "where Q* is"),
        ("one_based", {"policy"}, (1, 1), "one action from 0 to 0"),
        ("drops_rare_moves", {"value", "policy"}, (2, 1), "where V* is"),
        ("Restless", {"regret"}, (1, 1, 2), "has regret"),
        ("Uniform", {"regret"}, (1, 1, 2), "has regret"),
        ("FirstAction", {"regret"}, (1, 2), "steps"),
        ("CappedByRange", {"shift"}, (1, 1, 2), "has regret"),
        ("NoBonus", {"regret"}, (2, 2, 2), "has regret"),
        ("Raises", {"termination"}, (2, 1, 2), "raised KeyError at subjects.py"),
        ("NoPolicy", {"termination"}, (1, 1, 1), "no policy"),
    ],
)
def test_a_fault_is_found_small_and_its_test_fails(name, checks, size, words):
    needs_few_mdps = name.islower() and name != "worst_rows"  # a learner takes no `cases`
    report = audited(name, **({"cases": 50} if needs_few_mdps else {}))
    assert (failed(report), report.exit_status) == (checks, 1)
    assert report.findings[0].mdp.r.shape == size
    assert words in report.findings[0].message
    with pytest.raises(AssertionError, match=re.escape(words)):
        paste(report.tests()[0])


@pytest.mark.parametrize(
    ("name", "checks"),
    [
        ("value_only", {"value"}),
        ("q_only", {"value", "policy"}),
        ("policy_dict_first", {"value", "policy"}),
        ("rows_and_extras", {"value", "policy"}),
    ],
)
def test_answers_are_read_in_their_usual_forms(name, checks):
    verdicts = audited(name, cases=15).verdicts
    assert verdicts == dict.fromkeys({*checks, "termination", "shift"}, "passed")


def test_a_part_that_may_be_a_faulty_policy_is_not_skipped_in_silence():
    report = audited("max_for_argmax", cases=5)
    assert (report.verdicts["policy"], report.exit_status) == ("unchecked", 3)
    assert "--returns" in report.scope
    assert failed(audited("max_for_argmax", cases=5, returns="V,policy")) == {"policy"}
    assert audited("max_for_argmax", cases=5, returns="V,_").exit_status == 0


def test_only_picks_checks():
    assert audited("myopic_policy", only="value", cases=15).verdicts == {"value": "passed"}
    assert audited("value_only", only=["policy"], cases=5).verdicts == {"policy": "unchecked"}


def test_sizes_stay_fixed_while_a_fault_shrinks():
    report = audited("never_negative", states=3, actions=2, cases=10)
    assert {x.mdp.r.shape for x in report.findings} == {(3, 2)}


def test_a_given_mdp():
    assert audited("policy_dict_first", mdp="forest").exit_status == 0
    assert failed(audited("myopic_policy", mdp="riverswim")) == {"policy"}


def test_gamma_1_has_episodes_that_end():
    assert audited("sweeps_1000", min_gamma=1, cases=30).exit_status == 0
    (finding,) = (report := audited("singular_at_1", max_gamma=1, cases=30)).findings
    assert (finding.arguments["gamma"], finding.arguments["r"][-1]) == (1, [0])
    with pytest.raises(AssertionError, match="Singular"):
        paste(report.tests()[0])


def test_true_values_at_gamma_1():
    P = [[[0.5, 0, 0.5], [0, 1, 0]], [[0, 0.75, 0.25], [0, 0, 1]], [[0, 0, 1], [0, 0, 1]]]
    r = [[1, -1], [1, 3], [0, 0]]
    assert_solves(lambda P, r, gamma: ([3, 4, 0], [1, 0, 0]), P, r, 1, returns="V,policy")
    with pytest.raises(AssertionError, match=r"worth \[2, 3, 0\]"):
        assert_solves(lambda P, r, gamma: [0, 1, 0], P, r, 1, returns="policy")


@pytest.mark.parametrize("name", ["TwoActions", "BlindToState", "BlindToStep"])
def test_random_mdps_catch_a_learner_that_misses_an_index(name):
    (finding,) = audited(name, bound="8 * H * sqrt(S*A*N)", only="regret", actions=3).findings
    assert (finding.check, finding.mdp.A) == ("regret", 3)


def test_a_pasted_test_passes_once_the_code_is_fixed():
    tests = audited("never_negative", cases=30).tests()
    assert len(tests) == 2
    for test in tests:
        paste(test.replace(":never_negative", ":ours"))


def test_policy_iteration_that_cycles_among_ties_hangs():
    (finding,) = audited("switches_for_ever", timeout=1).findings
    assert "did not return within 1 s" in finding.message
    assert finding.mdp.S <= 4


def test_a_learner_that_hangs():
    assert "did not return" in audited("Hangs", timeout=0.5).findings[0].message


def test_options_narrow_the_cases():
    assert failed(audited("sweeps_1000", cases=60)) >= {"value", "shift"}
    assert audited("sweeps_1000", cases=40, max_gamma=0.99).exit_status == 0
    assert audited("never_negative", cases=40, min_reward=0, max_reward=1).exit_status == 0
    assert audited("nan_on_three_states", cases=40, max_states=2).exit_status == 0


def test_a_bound_that_cannot_fail_says_so():
    report = audited("Uniform", bound="H * N")
    assert (report.verdicts["regret"], report.exit_status) == ("unchecked", 3)
    assert failed(audited("UCBVI", bound="1")) == {"regret"}


def test_a_learner_that_ignores_transitions_is_caught():
    (finding,) = audited("BanditInEachState").findings
    assert (finding.check, finding.mdp.S) == ("regret", 2)


def test_a_tolerance_above_every_value_checks_nothing():
    report = audited("zeros", min_reward=0, max_reward=1e-5, max_gamma=0.8, cases=20)
    assert [x for x, found in report.verdicts.items() if found == "passed"] == ["termination"]
    assert report.exit_status == 3


def slightly_high(P, r, gamma):
    V, policy = runpy.run_path(str(SUBJECTS))["ours"](P, r, gamma)
    return V + 1e-3 * np.maximum(1, abs(V).max()), policy


def test_the_helper_takes_a_function_of_the_test_file_and_a_relative_tolerance():
    assert_passes(slightly_high, tolerance=1.1e-3, cases=20)
    with pytest.raises(AssertionError, match="value: slightly_high returned"):
        assert_passes(slightly_high, tolerance=0.9e-3, cases=20)
    with pytest.raises(AssertionError, match=r"V\* is \[2\]"):
        assert_solves(lambda P, r, gamma: (r[:, 0], [0]), [[[1]]], [[1]], 0.5)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("our", {}, "Did you mean `ours`"),
        ("np", {}, "cannot be called"),
        ("MDP", {}, "no learner"),
        ("AsksTooMuch", {}, "asks for `env`"),
        ("ours", {"bound": "N"}, "no option for a solver"),
        ("Optimist", {"bound": "D * sqrt(N)"}, r"max\(D, 1\)"),
        ("ours", {"max_gamma": 1.5}, "out of range"),
        ("ours", {"only": "valeu"}, "Did you mean `value`"),
        ("ours", {"returns": "W"}, "made of V, Q"),
        ("ours", {"mdp": "forest", "states": 3}, "no effect"),
        ("ours", {"mdp": "forest", "max_gamma": 1}, "never end"),
        ("ours", {"min_reward": 2, "max_reward": 1}, "no range"),
    ],
)
def test_bad_input(name, options, cause):
    with pytest.raises(InputError, match=cause):
        audited(name, **options)


def test_command_line(tmp_path, capfd):
    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(["audit", *arguments, "--cases", "20", "--json"])
        return ended.value.code, capfd.readouterr().out

    status, printed = run(f"{SUBJECTS}:last_tie_and_messy")
    assert (status, json.loads(printed)["findings"]) == (0, [])
    status, printed = run(f"{SUBJECTS}:never_negative")
    assert (status, json.loads(printed)["verdicts"]["value"]) == (1, "failed")
    (tmp_path / "broken.py").write_text("import no_such_module\n")
    assert run(f"{tmp_path / 'broken.py'}:solve")[0] == 2
    assert run("solver.py")[0] == 2


@pytest.fixture
def adapters(tmp_path):
    """The adapters that the manual prints."""
    source = re.search(r"<!-- file: adapters.py -->\n```python\n(.*?)```", DOCS.read_text(), re.S)
    (tmp_path / "adapters.py").write_text(source[1])
    return tmp_path / "adapters.py"


def test_pymdptoolbox_returns_a_wrong_value_and_crashes_on_constant_rewards(adapters):
    report = audit(f"{adapters}:toolbox", min_gamma=0.1, cases=60)
    assert failed(report) >= {"value", "termination"}
    crashes = [x.mdp.r for x in report.findings if x.check == "termination"]
    assert any(r.min() == r.max() for r in crashes)


def test_quantecon_has_no_wrong_value(adapters):
    assert set(audit(f"{adapters}:quantecon", timeout=60).verdicts.values()) == {"passed"}
