"""Answers of format 2, and files of format 1 as the first release wrote them."""

import copy
import json
from pathlib import Path

import pytest

from tests.support import run

FORMAT_1 = Path(__file__).parent / "format_1"
ONE_STATE = {"P": [[["1"], ["1"]]], "r": [["0", "1"]], "gamma": "1/2", "mu": ["1"]}


def answer(claim, forall="", let=(), assume=(), setting="discounted", mdp=ONE_STATE, **instance):
    stated = {"setting": setting, "for": forall, "let": list(let), "assume": list(assume)}
    return {
        "format": 2,
        "claim": stated | {"claim": claim},
        "counterexample": {"mdp": mdp, **instance},
    }


@pytest.fixture
def on(tmp_path):
    """Run `verify` on an answer, or `eval` if a term is given."""

    def command(data, term=None, *options):
        (path := tmp_path / "answer.json").write_text(json.dumps(data))
        return run("eval", term, "--mdp", path, *options) if term else run("verify", path)

    return command


SETS = answer(
    "m[x, phi[0]] + sum(w) <= es[4] + xs[1][0]",
    "X: Set, m: Array[X, X], phi: Map[States, X], x: X, es: Seq[X], xs: Seq[Seq[Real]], "
    "n: Count, w: Array[range(n)]",
    sizes={"X": 2},
    values={
        "m": [["0", "1/2"], ["0", "7"]],
        "phi": [1],
        "x": 1,
        "es": [0, 1, 0, 0, 1],
        "xs": [["0"], ["2"]],
        "n": 2,
        "w": ["1", "-1"],
    },
)


@pytest.mark.parametrize("name", ["every_kind", "fixed_mdp", "average"])
def test_a_released_answer_verifies(name):
    assert json.loads((FORMAT_1 / f"{name}.json").read_text())["format"] == 1
    assert run("verify", FORMAT_1 / f"{name}.json").status == 0


def test_a_released_answer_reads_its_signs_entry_by_entry(on):
    released = answer("sum(μ · Vstar) + max(r^pistar) <= 2") | {"format": 1}
    assert on(released).status == 0


def test_a_released_tight_instance_can_be_evaluated():
    found = run("eval", "max(Vstar) * (1 - gamma)", "--mdp", FORMAT_1 / "tight.json", "--json")
    assert found.json["value"] == pytest.approx(1)


def test_sets_elements_and_maps_are_saved_as_integers(on):
    saved = run("check", "phi[0] == x", "--for", "X: Set, phi: Map[States, X], x: X", "--json").json
    values = saved["counterexample"]["values"]
    assert (saved["format"], saved["counterexample"]["sizes"]) == (2, {"X": 2})
    assert sorted([*values["phi"], values["x"]]) == [0, 1]
    assert on(saved).status == 0


def test_a_matrix_and_a_long_sequence_are_shown_in_rows(on):
    found = on(SETS)
    rows = [line.split(None, 1) for line in found.out.splitlines()]
    assert found.status == 0
    assert "len(X) = 2, x = 1" in found.out
    assert all(x in rows for x in (["0", "[0, 1/2]"], ["k", "es"], ["4", "1"]))


@pytest.mark.parametrize(
    ("key", "change", "message"),
    [
        ("sizes", {"X": 3}, "shape"),
        ("sizes", {"X": 0}, "from 1 to"),
        ("sizes", {"X": 10**12}, "from 1 to"),
        ("sizes", {"X": True}, "integer"),
        ("sizes", {"Y": 2}, "does not declare"),
        ("values", {"n": 3}, "shape"),
        ("values", {"n": 10**12}, "length"),
        ("values", {"phi": 1}, "shape"),
        ("values", {"xs": [["0"], ["2", "3"]]}, "shape"),
    ],
)
def test_a_wrong_size_is_an_error(on, key, change, message):
    damaged = copy.deepcopy(SETS)
    damaged["counterexample"][key] |= change
    found = on(damaged)
    assert (found.status, message in found.err) == (2, True)


@pytest.mark.parametrize("change", [{"x": 2}, {"phi": ["1/2"]}, {"es": [0, 0, 0, 0, -1]}])
def test_an_element_outside_its_set_is_no_counterexample(on, change):
    damaged = copy.deepcopy(SETS)
    damaged["counterexample"]["values"] |= change
    assert on(damaged).status == 1


def test_labels_are_saved_with_a_fixed_mdp(on, tmp_path):
    rows = "low,wait,low,1,1\nlow,go,high,1,0\nhigh,wait,high,1,3\nhigh,go,low,1,0\n"
    (path := tmp_path / "m.csv").write_text("state,action,next_state,probability,reward\n" + rows)
    claim = 'Qstar["low", "wait"] >= max(Qstar["low"])'
    saved = run("check", claim, "--mdp", path, "--gamma", "1/2", "--json").json
    assert on(saved).status == 0
    assert on(saved, 'Qstar["low", "go"]', "--json").json["value"] == 3
    assert on(saved, 'argmax(Qstar["low", a] for a in Actions)').out.split()[-1] == "go"
    saved["counterexample"]["labels"]["states"] = ["low", "low"]
    assert on(saved).status == 2


@pytest.mark.parametrize(
    ("claim", "key"),
    [
        ("fix(lambda x: exp(-x), 1) <= gamma / 2", "centre"),
        ("max(q @ Vstar for q in Dist) <= 1/2", "y"),
    ],
)
def test_saved_solutions_are_checked_and_missing_ones_found(on, claim, key):
    saved = run("check", claim, "--json").json
    assert on(saved).status == 0
    for solution in saved["counterexample"]["solutions"]:
        solution[key] = ["17"] * len(solution[key])
    assert "no solution could be certified" in on(saved).out
    saved["counterexample"]["solutions"][0][key] = ["0"] * 200_000
    assert on(saved).status == 2
    del saved["counterexample"]["solutions"]
    assert on(saved).status == 0


def test_the_saved_solution_is_the_one_that_is_shown_and_evaluated(on):
    let, other = ["z = fix(lambda x: x**2, 0)"], [{"centre": ["1"], "radius": "0"}]
    saved = answer("2 * z <= 1", let=let, solutions=other)
    assert "z = 1" in on(saved).out
    assert on(saved, "z + fix(lambda y: y / 2 + 1, 5)", "--json").json["exact"] == "3"


def test_the_solution_of_an_assumed_equation_is_shown_as_approximate(on):
    found = on(answer("c <= 1", "c: Pos", assume=["c**2 == 2"], values={"c": "1.4142136"}))
    assert found.status == 0
    assert "gamma = 1/2, c = ~1.41421356237" in found.out
    assert "proved to hold" in found.out
    assert "fix(" not in found.out


def test_lets_and_words_explain_a_counterexample(on):
    claim = "Vstar - V(greedy(f)) <= 2 * half and never + slow > 0"
    let = ["half = gamma / 2", "never = 1 / r[0, 0]", "slow = iterate(lambda x: x + 1, 0, 10**5)"]
    found = on(answer(claim, "f: Table", let, values={"f": [["1", "0"]]}))
    lines = [x.split() for x in found.out.partition("Computed from these:")[2].splitlines() if x]
    assert lines[:2] == [["half", "=", "1/4"], ["s", "Vstar", "greedy(f)", "V(greedy(f))"]]
    assert lines[3] == ["0", "2", "0", "0"]


def test_what_a_row_lacks_ends_the_episode(on):
    mdp = {"P": [[["1/4"], ["0"]]], "r": [["-1", "1"]], "mu": ["1"]}
    found = on(answer("Vstar <= 0", setting="total", mdp=mdp))
    assert found.status == 0
    assert "0 (1/4), end (3/4)" in found.out


@pytest.mark.parametrize(
    ("term", "axes", "value"),
    [
        ("m @ m.T", ["x", "y"], [[0.25, 3.5], [3.5, 49]]),
        ("P", ["s", "a", "t"], [[[1], [1]]]),
        ("es", ["k"], [0, 1, 0, 0, 1]),
        ("(x, Vstar)", [[], ["s"]], [1, [2]]),
        ("[k**2 for k in range(3)]", ["i"], [0, 1, 4]),
        ("derivative(lambda g: mdp(gamma=g).Vstar, gamma)", ["s"], [4]),
        ("any(m[i, i] > 6 for i in X)", [], True),
    ],
)
def test_any_term_is_evaluated(on, term, axes, value):
    found = on(SETS, term, "--json").json
    assert (found["axes"], found["value"]) == (axes, value)
    assert on(SETS, term).status == 0


@pytest.mark.parametrize("term", ["X", "(1, mdp(gamma=0))", "m[2, 0]"])
def test_a_term_with_no_numbers_is_refused(on, term):
    assert on(SETS, term).status == 2
