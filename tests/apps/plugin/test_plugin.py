"""Theorems under pytest, in a project of their own."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from tests.support import run

HEAD = "from theorycheck.discounted import *\n"
TRUE = """
@theorem
def bounded(pi: Policy):
    step(V(pi) <= Vstar, "optimality")
    step(... <= 1 / (1 - gamma), "a geometric series")
    return V(pi) <= 1 / (1 - gamma)
"""
FALSE = """
@theorem
def small(pi: Policy):
    return V(pi) <= 1
"""
PROFILE = """
from hypothesis import Phase, settings
settings.register_profile("mine", {})
settings.load_profile("mine")
"""


@pytest.fixture
def project(pytester, monkeypatch):
    for name in ("CI", "GITHUB_ACTIONS"):  # under these Hypothesis keeps no database
        monkeypatch.delenv(name, raising=False)
    # Rewriting the assertions of Hypothesis would take each process a second.
    pytester.makeini("[pytest]\ntheorycheck_effort = 0.05\naddopts = --assert=plain")
    pytester.makeconftest(PROFILE.format("max_examples=25"))
    return pytester


def test_theorems_are_hypothesis_tests_whose_failures_read_as_mathematics_and_replay(project):
    project.makepyfile(test_mine=HEAD + FALSE + TRUE, test_other="from test_mine import bounded")
    result = project.runpytest_subprocess("-v", "--hypothesis-show-statistics")
    result.assert_outcomes(passed=3, failed=1)
    result.stdout.fnmatch_lines(["*bounded[[]step2[]] PASSED*", "*passing*", "*instance: holds*"])
    result.stdout.fnmatch_lines(["claim  V(pi) <= 1", "*1 state, 1 action*", "*V(pi) = *"])
    output = result.stdout.str()
    assert not re.search(r"\.py:\d+|Traceback|Falsifying", output)
    command = shlex.split(re.search(r"Replay it: (.*)", output)[1])
    assert run(*command[1:]).status == 0

    # The theorem that passed afterwards has not erased the saved counterexample.
    project.makeconftest(PROFILE.format("phases=[Phase.reuse]"))
    result = project.runpytest_subprocess("-k", "small", "--hypothesis-show-statistics")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*during reuse phase*", "*1 failing*"])


def test_expectations_and_checks_that_cannot_fail(project):
    project.makepyfile(
        test_mine=HEAD
        + """
@theorem(expect="refuted")
def rightly_false():
    return Vstar <= 1

@theorem(expect="refuted", effort=0.1)
def wrongly_false():
    return Vstar >= 0

@theorem
def never_met():
    assume(max(r) < 1 / 4 and min(r) > 1 / 2)
    return Vstar <= 1

@theorem
def misspelt():
    return Vstr <= 1
"""
    )
    result = project.runpytest_subprocess("-n", "1", "--hypothesis-show-statistics")
    result.assert_outcomes(passed=1, failed=3)
    for line in ("*recorded as false*", "*inconclusive*", "*Did you mean `Vstar`*"):
        result.stdout.fnmatch_lines([line])
    assert re.search(r"never_met:\s+- during generate.*\n.*\n +- 0 passing", result.stdout.str())


def test_hypothesis_draws_the_instances_of_a_random_claim(project):
    project.makepyfile(
        test_mine=HEAD
        + """
@theorem
def concentrates(n: Count, delta: Prob):
    M = draw(empirical(n))
    return prob(l1(M) <= sqrt(2 * (S + log(S * A / delta)) / n)) >= 1 - delta

@theorem(effort=0.001)
def too_hopeful(n: Count):
    assume(n >= 100)
    M = draw(empirical(n))
    return prob(l1(M) <= 1 / n) >= 0.9
"""
    )
    result = project.runpytest_subprocess("--hypothesis-show-statistics", "--hypothesis-seed=0")
    result.assert_outcomes(passed=1, failed=1)
    for line in ("rejected: *", "*instance: not rejected*", "*instance: fails*", "*nearness*"):
        result.stdout.fnmatch_lines([line])
    command = shlex.split(re.search(r"Replay it: (.*)", result.stdout.str())[1])
    # In this process, pytester would unload SciPy afterwards, and it cannot be loaded twice.
    assert project.run(sys.executable, "-m", *command).ret == 0


def test_a_shaved_constant_in_the_catalogue_is_caught(project):
    source = (Path(__file__).parents[3] / "properties").glob("*.py")
    (project.path / "notes").mkdir()
    for path in source:
        shaved = re.sub(
            r"(return Vstar - V\(greedy\(vi\(f, t\)\)\) <=) 2", r"\1 1.99", path.read_text()
        )
        (project.path / "notes" / path.name).write_text(shaved)
    result = project.runpytest_subprocess("--import-mode=importlib", "notes/planning.py::vi_policy")
    assert result.parseoutcomes()["failed"] == 1
    result.stdout.fnmatch_lines(["*1.99*", "refuted: *certified exactly*"])


def test_other_projects_do_not_import_the_package(project):
    project.makepyfile("import sys\ndef test_it(): assert 'theorycheck' not in sys.modules")
    project.runpytest_subprocess().assert_outcomes(passed=1)
