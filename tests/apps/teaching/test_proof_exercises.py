"""A proof earns marks only if it is right, and is the student's own work."""

import pytest

from theorycheck import InputError
from theorycheck.apps.teaching.exercises import exercises, prove, small_steps
from theorycheck.apps.teaching.exercises.exercise import Flawed
from theorycheck.apps.teaching.exercises.written_steps import with_chains, written_steps
from theorycheck.discounted import (
    Nat,
    P,
    Policy,
    Q,
    Qstar,
    T,
    Table,
    V,
    Vector,
    Vstar,
    assume,
    gamma,
    greedy,
    max_a,
    norm,
    r,
    step,
    sum_a,
    theorem,
    vi,
)
from theorycheck.kernel.proofs.facts import FACTS
from theorycheck.syntax.text import text

IMPROVES = exercises()["greedy-improves"]
FIRST, SECOND, THIRD = PROOF = [
    "T(V(pi), rho) >= V(pi)",
    "V(pi) - V(rho) <= gamma * sum_a(rho * P(V(pi) - V(rho)))",
    "V(pi) - V(rho) <= gamma * max(V(pi) - V(rho))",
]
OLD, NEW, GREEDY = "V(pi) - T(V(pi), pi)", "V(rho) - T(V(rho), rho)", "T(V(pi)) - T(V(pi), rho)"


@pytest.fixture
def optimality():
    @theorem
    def at_most_optimal(pi: Policy):
        step(V(pi) <= T(V(pi)))
        step(V(pi) - Vstar <= T(V(pi)) - T(Vstar))
        step(T(V(pi)) - T(Vstar) <= gamma * max(V(pi) - Vstar))
        return V(pi) <= Vstar

    return at_most_optimal


@pytest.mark.parametrize("key", [key for key, x in exercises().items() if x.kind == "prove"])
def test_the_instructors_steps_earn_full_marks(key):
    assert exercises()[key].solved()[1].basis == "proved"


@pytest.mark.parametrize(
    "answer",
    [
        f"{FIRST}  # greedy; so it is\n\n{SECOND}; {THIRD}",
        [
            "",
            "u = V(pi) − V(rho)",
            "ahead(x) = γ * sum_a(rho * P(x))",
            FIRST,
            "u ≤ ahead(u)",
            THIRD,
        ],
        ["V(pi) = T(V(pi), pi) <= T(V(pi))", "= T(V(pi), rho)", FIRST, SECOND, THIRD],
        [FIRST, SECOND, "<= gamma * max(V(pi) - V(rho))", "V(rho) >= V(pi)"],
        [f"1. {FIRST}", f"2) {SECOND}", f"3. {THIRD}"],
    ],
)
def test_a_proof_may_be_written_as_people_write_it(answer):
    assert IMPROVES.grade(answer).score == 1


@pytest.mark.parametrize(
    "answer",
    [
        [],
        ["V(rho) >= V(pi)", "V(rho) >= V(pi)"],
        ["2 * V(pi) - 2 * V(rho) <= 0"],
        ["u = V(rho)", "u >= V(pi)"],
        ["V(rho) >= T(V(pi), rho)", FIRST],  # the first is as hard as the claim
        [THIRD, SECOND, FIRST],  # each follows from a later one
        [FIRST],
        ["0 <= 1", "gamma < 1"],
        ["V(pi) == T(V(pi), pi)", "V(rho) == T(V(rho), rho)", "sum_a(rho * Q(pi)) == max_a(Q(pi))"],
        ["V(pi) == T(V(pi), pi) and V(rho) == T(V(rho), rho) and T(V(pi), rho) == T(V(pi))"],
        [f"abs({OLD}) + abs({NEW}) == 0", f"abs({OLD}) + abs({NEW}) + abs({GREEDY}) == 0"],
        [f"max({OLD}, -({NEW})) <= 0", f"max(max({OLD}, -({NEW})), {GREEDY}) <= 0"],
        ["V(pi) - V(rho) == T(V(pi), pi) - T(V(rho), rho)"],
    ],
)
def test_a_circle_or_work_that_is_left_to_the_prover_earns_nothing(answer):
    mark = IMPROVES.grade(answer)
    assert (mark.score, mark.basis) == (0, "unproved")


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("V(rho) > V(pi)", "is false"),
        ("1 <= 0", "is false"),
        ("rho = pi", "is false"),  # an equation, since neither can be defined again
        ("V(pi) <= 1", "is false"),
        ("sqrt(-1 - gamma) <= -1", "has no value"),
    ],
)
def test_a_false_line_spoils_a_proof_that_does_not_need_it(line, says):
    mark = IMPROVES.grade([*PROOF, line])
    assert (mark.score, mark.basis) == (0, "certified")
    assert mark.feedback.startswith("Line 4") and says in mark.feedback and "gamma" in mark.evidence


def test_a_line_that_cannot_be_checked_is_no_pass():
    mark = IMPROVES.grade(["det(chain(pi)) <= 1", *PROOF])
    assert (mark.score, mark.basis) == (0, "unproved") and "not derived" in mark.feedback


@pytest.mark.parametrize(
    "answer",
    [
        ["V(x) = 0 * mu"],  # the claim would read 0 >= 0
        ["rho := pi"],
        ["max(x) = 0"],
        ["loss <= 0"],  # a let of the instructor's solution
        ["V(rho) >= V(pi) or 0 <= 1"],
        ["V(pi) <= O(1)"],
        ["... <= 1"],
        ['open("written", "w") == 0'],
        ["0 <= 1"] * 31,
        [" <= ".join(map(str, range(33)))],
        [["0 <= 1"]],
        {"steps": PROOF},
        3,
    ],
)
def test_what_is_no_proof_is_refused(answer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError) as refusal:
        IMPROVES.grade(answer)
    assert "--" not in refusal.value.fix
    assert not isinstance(refusal.value, Flawed) and not list(tmp_path.iterdir())


def test_the_kernels_own_theorem_cannot_be_cited_for_itself(optimality):
    exercise = prove(optimality)
    assert exercise.solved()[1].score == 1
    assert exercise.grade(["Vstar - V(pi) >= 0  # by optimality"]).score == 0
    with pytest.raises(Flawed, match="one small step, from optimality"):
        prove(citing=["optimality"])(optimality).grade([])


def test_the_textbook_proofs_of_first_exercises_are_accepted():
    @prove
    @theorem
    def largest_value(pi: Policy):
        step(V(pi) <= max_a(Q(pi)))
        step(Q(pi) <= max(r) + gamma * max(V(pi)))
        return V(pi) <= max(r) / (1 - gamma)

    @prove
    @theorem
    def contraction(f: Table, g: Table):
        step(abs(max_a(f) - max_a(g)) <= norm(f - g))
        step(abs(P(max_a(f) - max_a(g))) <= norm(f - g))
        return norm(T(f) - T(g)) <= gamma * norm(f - g)

    @prove
    @theorem
    def rate(v: Vector, u: Vector, t: Nat):
        step(norm(T(u) - T(Vstar)) <= gamma * norm(u - Vstar))
        step(norm(T(u) - Vstar) <= gamma * norm(u - Vstar))
        return norm(vi(v, t) - Vstar) <= gamma**t * norm(v - Vstar)

    @prove
    @theorem
    def greedy_loss(f: Table):
        pi, e = greedy(f), norm(f - Qstar)
        step(Vstar == max_a(Qstar))
        step(Qstar <= f + e)
        step(Vstar <= sum_a(pi * f) + e)
        step(... <= sum_a(pi * Qstar) + 2 * e)
        step(Vstar - V(pi) <= 2 * e + gamma * sum_a(pi * P(Vstar - V(pi))))
        return Vstar - V(pi) <= 2 * e / (1 - gamma)

    for exercise in largest_value, contraction, rate, greedy_loss:
        assert exercise.solved()[1].score == 1


def test_a_chain_is_one_premise_unless_its_signs_disagree():
    @prove(limit=2)
    @theorem
    def improvement(pi: Policy, rho: Policy):
        assume(T(V(pi), rho) >= V(pi))
        return V(rho) >= V(pi)

    chain = [
        "V(rho) - V(pi) = T(V(rho), rho) - V(pi)",
        "... >= T(V(rho), rho) - T(V(pi), rho)",
        "... >= gamma * min(V(rho) - V(pi))",
    ]
    mark = improvement.grade(chain)
    assert mark.score == 1 and "by the chain that ends at line 3" in mark.evidence
    undefined = ["u = V(rho) - V(pi)", "u == sqrt(u)**2 >= 0"]  # only if the claim holds
    assert improvement.grade(undefined).feedback.startswith("The claim is true, but is too long")
    steps = written_steps(improvement.shown, ["0 <= 1 < 2 == 2 >= gamma", "r <= 1"])
    assert [text(x.claim.conclusion) for x in with_chains(steps) if x.links] == ["0 < 2"]


def test_an_exercise_that_no_proof_could_be_fair_to_is_flawed(optimality):
    @theorem
    def false(pi: Policy):
        return V(pi) <= 1

    @theorem
    def vacuous(pi: Policy):
        assume(V(pi) > Vstar)
        return V(pi) <= 1

    for flawed in (prove(false), prove(vacuous), prove(limit=9)(optimality)):
        with pytest.raises(Flawed):
            flawed.grade(["0 <= 1"])
    with pytest.raises(InputError, match="Did you mean `flow`"):
        prove(citing=["flows"])(optimality)


def test_one_step_is_refused_even_if_the_limit_would_allow_it():
    lenient = IMPROVES.worth(1)
    vars(lenient)["most_premises"] = 9  # as if the claim had been found harder than it is
    for answer in [], ["2 * V(pi) <= 2 * V(rho)"]:
        assert "All of the work is in one step" in lenient.grade(answer).feedback


def test_the_facts_that_are_free_are_the_kernels():
    assert {x.name for x in FACTS if not x.about_values} >= small_steps._UNCOUNTED
