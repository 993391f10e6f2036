import json
import re
from collections import Counter
from dataclasses import replace
from importlib import import_module
from math import inf
from pathlib import Path

import pytest

from theorycheck import InputError
from theorycheck.apps.teaching.exercises import attain, exercises, false_line, needed, repair
from theorycheck.apps.teaching.exercises.exercise import Flawed
from theorycheck.discounted import (
    Count,
    Dist,
    Policy,
    Pos,
    Real,
    S,
    V,
    Vstar,
    assume,
    entropy,
    exp,
    gamma,
    log,
    r,
    step,
    theorem,
)

COURSE = exercises()
FALSE_LINE = import_module("theorycheck.apps.teaching.exercises.false_line")
BOUND = "2 * gamma * eps / (1 - gamma)"


def bandit(rewards, f, gamma="9/10"):
    mdp = {"P": [[[1], [1]]], "r": [rewards], "gamma": gamma, "mu": [1]}
    return {"mdp": mdp, "values": {"f": [f]}}


def lock():
    """Action 0 keeps a run in state 0, where the last step pays."""
    P = [[[1, 0], [0, 1]], [[0, 1], [0, 1]]]
    nothing, key = [[0, 0], [0, 0]], [[1, 0], [1, 0]]
    mdp = {"P": [P] * 3, "r": [nothing, nothing, [[1, 0], [0, 0]]], "mu": [1, 0]}
    return {"mdp": mdp, "values": {"key": [key] * 3}}


# Worked on paper, and not found by the search.
KEY = {
    "hasty-contraction": 3,
    "lookahead-loss": BOUND,
    "stopping-rule": "gamma / (1 - gamma) * max(abs(f - T(f)))",
    "values-from-below": [3],
    "unlucky-greed": bandit([0, 1], ["19/2", "19/2"]),
    "slow-improvement": {
        "mdp": {
            "P": [[[1, 0], [0, 1]], [[0, 1], [0, 1]]],
            "r": [[0, 0], [0, 1]],
            "gamma": "3/4",
            "mu": [1, 0],
        },
        "values": {"pi": [[1, 0], [1, 0]]},
    },
    "free-improvement": "step 4",
    "every-start": "Keep assumptions 2 & 4.",
    "iteration-error": "gamma**t / (1 - gamma)",
    "greedy-improves": [
        "sum_a(rho * Q(pi)) >= V(pi)",
        "V(rho) - V(pi) >= T(V(rho), rho) - T(V(pi), rho)",
        "... >= gamma * min(V(rho) - V(pi))",
    ],
    "npg-improves": [
        "sum_a(new * Q(pi)) >= sum_a(pi * Q(pi))",
        "... == V(pi)",
        "T(V(pi), new) >= V(pi)",
        "V(pi) - V(new) <= T(V(pi), new) - T(V(new), new) <= gamma * max(V(pi) - V(new))",
    ],
    "npg-without-a-price": 3,
    "ucbvi-two-bonuses": 3,
    "ucbvi-episode": [
        "start(Vstar) <= start(v)",
        "start(v) == sum(dsa(pi) * (f - P(v)))",
        "... <= sum(dsa(pi) * (r + b + M.P(v) - P(v)))",
        "sum(dsa(pi) * r) == J(pi)",
        "start(v) - J(pi) <= sum(dsa(pi) * (b + M.P(v) - P(v)))",
    ],
    "gain-certificate": [
        "J(pi) == sum(d(pi) * pi * r) == sum(d(pi) * (T(v, pi) - v)) <= max(T(v) - v)",
        "J(pi) <= sum(d(pi) * (T(v) - v))",
    ],
    "build-a-lock": lock(),
    "one-step-errors": "2",
    "wrong-rewards": "2 * H * norm(r - M.r)",
    "enough-bonus": "4, 2",
    "one-gain": 2,
    "trust-the-programme": [2],
    "span-stopping": "span(T(v) - v)",
    "long-journey": {
        "mdp": {"P": [[[0, 1, 0]], [[0, 0, 1]], [[1, 0, 0]]], "r": [[0]] * 3, "mu": [1, 0, 0]},
        "values": {"v": [0, 1, 2]},
    },
}


def test_every_kind_is_set_on_both_decks():
    counts = Counter((x.kind, x.theorem.setting == "average") for x in COURSE.values())
    assert len(counts) == 10


@pytest.mark.parametrize("key", COURSE)
def test_the_worked_answer_earns_full_marks(key):
    assert key in repr(COURSE[key])
    assert COURSE[key].grade(KEY[key]).score == 1


@pytest.mark.parametrize("key", [key for key, x in COURSE.items() if x.kind == "repair"])
def test_the_bound_to_be_repaired_earns_nothing(key):
    mark = COURSE[key].grade(COURSE[key].false_bound)
    assert (mark.score, mark.basis) == (0, "certified")


@pytest.mark.parametrize(
    "bound",
    [
        f"{BOUND} * (1 - 1e-40)",
        f"{BOUND} - 1e-200",
        f"min({BOUND}, 50 * eps)",
        f"{BOUND} * min(1, 1e15 * eps)",
        "0 * sqrt(-eps)",
        f"{BOUND} / max(gamma - 0.99, 0)",
        f"{BOUND} + 0 * log(gamma - 0.6)",
        f"{BOUND} * (gamma - 0.6)**0.5 / (gamma - 0.6)**0.5",
    ],
)
def test_a_bound_that_is_barely_false_or_partly_undefined_earns_nothing(bound):
    mark = COURSE["lookahead-loss"].grade(bound)
    assert (mark.score, mark.basis) == (0, "certified")


@pytest.mark.parametrize(
    ("bound", "score"),
    [
        ("2 * eps / (1 - gamma)", 0.9),  # at gamma = 0.9, the least at which it is measured
        ("1 / (1 - gamma) + 1e30 / eps**9 - 1e30 / eps**9", 0),  # floats cannot see how loose
    ],
)
def test_a_true_bound_loses_marks_for_being_loose(bound, score):
    mark = COURSE["lookahead-loss"].grade(bound)
    assert (mark.score, mark.basis) == (score, "proved")


@pytest.mark.parametrize(
    "answer",
    [
        "Vstar - V(pi)",
        "norm(Vstar - V(greedy(v))) + 0 * eps",
        "Vstar - V(pi) <= 0 or eps > 0",
        f"0 <= {BOUND}",
        "eps) or (1",
        "sum(eps for k in range(9))",
        "1 / (1 - gamma) + exp(100 / eps**9) - exp(100 / eps**9)",
        f"{BOUND} + 1e-3 + exp(10 / eps) - exp(10 / eps)",  # hides that it is loose for a small eps
        'open("written", "w")',
        ["eps"],
        True,
    ],
)
def test_what_is_not_a_bound_is_refused(answer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError) as refusal:
        COURSE["lookahead-loss"].grade(answer)
    assert not isinstance(refusal.value, Flawed) and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("answer", "score"),
    [
        (bandit([1, 0], [9.5, 9.5]), 1),  # the tie would have gone to the good action
        (bandit([0, 1], ["9.5", "9.4"]), 0.66),  # the error is 0.6, so the ratio is 10/12
        (bandit([0, 1], [f"9.5{'0' * 40}1", "9.5"]), 0.99),
        (bandit([0, 1], [0, 0]), 0),
        (bandit([0, 0], [0, 0]), 0),  # 0 <= 0
        (bandit([0, 1], [0.5, 0.5], gamma=0), 0),
        (bandit([0, 2], [19, 19]), 0),
    ],
)
def test_an_instance_is_marked_by_its_exact_ratio(answer, score):
    assert COURSE["unlucky-greed"].grade(answer).score == score


@pytest.mark.parametrize(
    ("key", "answer", "basis"),
    [
        ("lookahead-loss", "2 * gamma * eps * min(1 / (1 - gamma), 1e50)", "certified"),
        ("wrong-rewards", "2 * min(H, 100) * norm(M.r - r)", "certified"),
        ("wrong-rewards", "2 * min(H, 10**9) * norm(M.r - r)", "inconclusive"),
        # These go wrong only where nothing can be evaluated.
        ("iteration-error", "gamma**t / (1 - gamma) * min(1, 9 / log(log(t + 3)))", "inconclusive"),
        (
            "iteration-error",
            "gamma**t / (1 - gamma) + 0 * sqrt(99 - log(log(t + 3)))",
            "inconclusive",
        ),
    ],
)
def test_a_bound_that_fails_beyond_any_search_earns_nothing(key, answer, basis):
    mark = COURSE[key].grade(answer)
    assert (mark.score, mark.basis) == (0, basis) and len(repr(mark)) < 20_000


def test_looseness_is_measured_over_ranges_and_truth_everywhere():
    usual, textbook = COURSE["iteration-error"], "exp(-(1 - gamma) * t) / (1 - gamma)"
    mark = usual.grade(textbook)
    assert mark.score == 0.85  # exp(-3) / 0.9**30 is 1.174
    assert "t = 30" in mark.evidence and "the reference = " in mark.evidence
    assert "gamma**t" not in repr(mark) and "`t <= 30`" in " ".join(repr(usual).split())
    assert usual.grade("1 / (1 - gamma)").score == 0

    def changed(**options):
        other = replace(usual, **options)
        for instances in "_worst_cases", "_ordinary", "_far":  # the same, and slow to find
            vars(other)[instances] = getattr(usual, instances)
        return other

    assert changed(gamma=(0.5, 0.99), counts=(1, 2)).grade(textbook).score == 0.68  # 4 / e
    assert changed(gamma=(0, 1), counts=(0, inf)).grade(textbook).score == 0
    assert changed(also=[textbook]).grade("exp((gamma - 1) * t) / (1 - gamma)").score == 1
    false_outside = usual.grade("gamma**t / (1 - gamma) * min(1, 40 / max(t, 1))")
    assert (false_outside.score, false_outside.basis) == (0, "certified")


def test_a_usual_range_gives_way_to_the_assumptions_and_a_given_one_does_not():
    @theorem
    def impatient(pi: Policy):
        assume(gamma <= 0.5)
        return V(pi) <= 1 / (1 - gamma)

    assert "is measured" not in " ".join(repr(repair("1")(impatient)).split())
    with pytest.raises(Flawed, match="range of gamma"):
        repr(repair("1", gamma=(0.9, 1))(impatient))


def test_feedback_shows_the_instance_and_both_sides():
    false = repr(COURSE["iteration-error"].grade("2 * gamma**t"))
    assert "The bound is false" in false and "1 state, 1 action, gamma = " in false
    assert re.search(r"Qstar\) += \S+\n +2 \* gamma\*\*t += ", false)
    assert "Proof." in COURSE["hasty-contraction"].grade(2).evidence


@pytest.mark.parametrize(("third", "score"), [(1 / 3, 1), (0.333, 1), (0.3, 0)])
def test_an_instance_may_be_saved_in_rounded_numbers(third, score):
    answer = KEY["long-journey"]
    rounded = answer | {"mdp": answer["mdp"] | {"mu": [third] * 3}}
    assert COURSE["long-journey"].grade(json.dumps(rounded)).score == score


@pytest.mark.parametrize("answer", ["2.0", 2.0, "2.", "{2}", "(2)", "Line #2", "step: 2"])
def test_a_number_may_be_written_as_people_write_it(answer):
    assert COURSE["one-gain"].grade(answer).score == 1


def test_a_let_does_not_give_the_answer_away():
    @repair("top")
    @theorem
    def named(pi: Policy):
        top = max(r)
        secret = top / (1 - gamma)
        return V(pi) <= secret

    assert "top = max(r)" in repr(named) and "secret" not in repr(named)
    with pytest.raises(InputError, match="Unknown name"):
        named.grade("secret")
    assert named.solved()[0] == "top / (1 - gamma)"


def test_either_of_two_sufficient_assumptions_will_do_but_not_both():
    grade = COURSE["trust-the-programme"].grade
    assert [grade(x).score for x in ("2", "4", "2, 4", "1, 3", "none")] == [1, 1, 0, 0, 0]


def marks_of(exercise, *answers):
    return [(x.score, x.basis) for x in map(exercise.grade, answers)]


def test_assumptions_that_are_only_unrefuted_earn_nothing_unless_they_are_accepted():
    @theorem
    def fails_far_away(t: Count):
        assume(t <= 100)
        assume(gamma <= 0.5)
        return log(log(t + 2)) <= 99

    unsettled = 0, "inconclusive"
    assert marks_of(needed(fails_far_away), "none") == [unsettled]
    with pytest.raises(Flawed) as flaw:
        needed(fails_far_away).solved()
    assert "accept=" in flaw.value.fix
    keyed = needed(accept=[[1]])(fails_far_away)
    assert marks_of(keyed, "none", 1, [1, 2]) == [unsettled, (1, "unrefuted"), (0, "unrefuted")]


def test_an_assumption_is_needed_if_the_claim_has_no_value_without_it():
    @theorem
    def pole(x: Real):
        assume(x >= 1)
        assume(gamma <= 0.5)
        return 1 / (x - 1 / 7) ** 2 > 0

    assert marks_of(needed(pole), "none", 1) == [(0, "certified"), (1, "proved")]


@pytest.mark.parametrize("accept", [[[1]], [[1, 3]], [[3], [1, 3]], [[5]], [3], "3"])
def test_an_accepted_answer_that_is_wrong_is_the_instructors_error(accept):
    with pytest.raises(Flawed):
        replace(COURSE["values-from-below"], accept=accept).solved()


def test_a_line_that_is_neither_refuted_nor_proved_is_left_to_the_instructor(monkeypatch):
    @false_line
    @theorem
    def two_false(t: Count):
        step(log(log(t + 2)) <= 99)
        step(t <= 1)
        return t <= 1

    monkeypatch.setattr(FALSE_LINE, "GRADING", replace(FALSE_LINE.GRADING, effort=0.01))
    assert marks_of(two_false, 1) == [(0, "inconclusive")]


def test_an_irrational_ratio_is_certified_to_12_digits_or_is_not_judged():
    @attain()
    @theorem
    def flat(p: Dist):
        return entropy(p) <= log(S)

    @attain()
    @theorem
    def cancels(x: Pos):
        return exp(x) + 1 / 10 - exp(x) * exp(0 * x) <= 1

    mdp = {"P": [[[1, 0]]] * 2, "r": [[0]] * 2, "gamma": 0, "mu": [1, 0]}
    mark = flat.grade({"mdp": mdp, "values": {"p": ["1/2", "1/2"]}})
    assert mark.score == 1 and "12 digits" in mark.feedback
    assert marks_of(cancels, {"mdp": mdp, "values": {"x": 30000}}) == [(0, "inconclusive")]


def test_any_false_line_will_do_and_a_true_one_will_not():
    @false_line
    @theorem
    def twice_wrong(pi: Policy):
        step(V(pi) <= max(r))
        step(V(pi) <= Vstar)
        step(Vstar <= 1)
        return V(pi) <= 1

    marks = [twice_wrong.grade(k) for k in (1, 2, 3)]
    assert [(x.score, x.basis) for x in marks] == [
        (1, "certified"),
        (0, "proved"),
        (1, "certified"),
    ]
    for hedge in ("1, 3", [], "", 4, 1.5, True, {"step": 1}):
        with pytest.raises(InputError):
            twice_wrong.grade(hedge)


def test_a_flawed_exercise_is_the_instructors_error():
    @theorem
    def sound(pi: Policy):
        step(V(pi) <= Vstar)
        step(Vstar <= 1 / (1 - gamma))
        return V(pi) <= 1 / (1 - gamma)

    @theorem
    def unsound(pi: Policy):
        return V(pi) <= 1

    @theorem
    def from_below(pi: Policy):
        return -V(pi) <= -min(r) / (1 - gamma)

    for flawed in (
        lambda: repair("-max(r)")(from_below).grade("-min(r) / (1 - gamma)"),
        lambda: false_line(sound).grade(1),
        lambda: repair("1", using=["V(pi)"])(sound),
        lambda: repair("1/2")(unsound).grade("1 / (1 - gamma)"),
        lambda: attain(2)(sound),
        lambda: attain(points=-1)(sound),
        lambda: attain(hints="one text")(sound),
        lambda: repair("1", gamma=(0.9, 0.5))(sound),
        lambda: repair("1", also=["2"])(sound).solved(),
    ):
        with pytest.raises(Flawed):
            flawed()


def test_an_answer_at_the_command_line(run):
    assert run("exercise", "one-gain", "--answer", "2", "--save", "mark.json")[0] == 0
    Path("evidence.json").write_text(
        json.dumps(json.loads(Path("mark.json").read_text())["evidence"])
    )
    assert run("verify", "evidence.json")[0] == 0
    Path("mine.json").write_text(json.dumps(bandit([0, 1], [0, 0])))
    assert run("exercise", "unlucky-greed", "--answer", "mine.json")[0] == 1
    assert run("exercise", "one-gain", "--answer", "9")[0] == 2
    assert run("exercise", "--answer", "2")[0] == 2
