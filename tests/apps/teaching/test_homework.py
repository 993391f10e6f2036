"""Handing homework out, and marking a class."""

import csv
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from theorycheck.apps.teaching.exercises import exercises
from theorycheck.apps.teaching.exercises.false_line import FalseLine
from theorycheck.io.catalogue import topic_in

RELEASED = Path(__file__).with_name("released")  # saved by version 0.1.0

HOMEWORK = '''"""Homework 1: <b>values</b> & 100% of $\\\\gamma$.

Due on Friday.
"""
from theorycheck.discounted import *
from theorycheck.teaching.exercises import attain, false_line, needed, prove, repair

@false_line(points=2, hints=["Rewards add up."])
@theorem
def one_reward(pi: Policy):
    step(V(pi) >= 0)
    step(V(pi) <= 1)
    return 0 <= V(pi) <= 1

@repair("max(r)", also=["7919 / (1 - gamma)"], points=3)
@theorem
def value_bound(pi: Policy):
    """Bound a value."""
    secret = 7907 * max(r)
    step(V(pi) <= secret / (1 - gamma), "secret reason")
    return V(pi) <= secret / (1 - gamma)

@prove(points=4.5)
@theorem
def upper(v: Vector):
    """Prove that v is an upper bound."""
    moved = lambda x: T(x) - x
    assume(moved(v) <= 0)
    secret = Vstar - v
    step(secret <= T(Vstar) - T(v), "secret reason")
    step(T(Vstar) - T(v) <= gamma * max(secret))
    return v >= Vstar

@attain()
@theorem
def flat(v: Vector):
    secret = 7907
    return norm(P(v)) <= norm(v)

@needed
@theorem
def at_most_two(pi: Policy):
    secret = 7907
    assume(gamma <= 0.5)
    assume(A == 2)
    return V(pi) <= 2
'''
PROOF = ["Vstar - v <= T(Vstar) - T(v)", "... <= gamma * max(Vstar - v)"]


@pytest.fixture
def exercise(run):
    """The command, on the homework."""
    Path("hw.py").write_text(HOMEWORK)
    return lambda *arguments: run("exercise", "--from", "hw.py", *arguments)


def write(name, sheet):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(json.dumps(sheet))


def test_a_handout_holds_no_answer_and_its_sheet_earns_nothing(exercise):
    assert exercise("--handout", "out").status == 0
    texts = {x.name: x.read_text("utf-8") for x in Path("out").iterdir() if x.name[0] != "."}
    assert set(texts) == {"handout.html", "handout.tex", "sheet.json", "practice.py"}
    for text in texts.values():
        assert not re.search(r"secret|7907|7919|T\(Vstar\) -", text)
    for text in texts["handout.html"], texts["handout.tex"]:
        for part in ("Due on Friday", "11.5 points", "Rewards add up", "Bellman optimality oper"):
            assert part in text
        assert not re.search(
            r"\d", re.search(r"mdp.*?values.*?\]", text, re.S)[0].replace("&#", "")
        )
    assert "<b>" not in texts["handout.html"] and "<math" in texts["handout.html"]
    (blank,) = exercise("out/sheet.json", "--json").json
    assert (blank["total"], blank["out_of"], blank["problems"]) == (0, 11.5, [])


def test_a_student_can_try_a_proof_without_the_instructors_file(exercise, run):
    exercise("upper", "--handout", "out")
    for steps, status in (PROOF, 0), (PROOF[:1], 1):
        write("mine.json", {"name": "A", "upper": {"answer": steps}, "flat": ""})
        tried = run("exercise", "upper", "--from", "out/practice.py", "--answer", "mine.json")
        assert tried.status == status
        assert tried.out == exercise("upper", "--answer", "mine.json").out


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_handout_of_every_exercise_compiles_within_its_margins(run):
    assert run("exercise", "--handout", "out").status == 0
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "handout.tex"]
    compiled = subprocess.run(command, cwd="out", capture_output=True, text=True, errors="replace")
    assert compiled.returncode == 0 and "Overfull" not in compiled.stdout, compiled.stdout
    assert list(json.loads(Path("out/sheet.json").read_text())) == ["name", *exercises()]


def test_a_handout_replaces_its_own_files_but_no_sheet_that_was_filled_in(exercise):
    again = ("one-reward", "--handout", "out")
    assert [exercise(*again).status for _ in range(2)] == [0, 0]
    write("out/sheet.json", {"one-reward": 2})
    assert "sheet.json" in exercise(*again).err
    assert json.loads(Path("out/sheet.json").read_text()) == {"one-reward": 2}


def test_points_names_and_reasons_reach_the_marks(exercise):
    reasoned = {"Answer": "step 2", "reason": "Rewards add up."}
    write("class/a/1.JSON", {"Name": " Zoë\n\x1b[2J ", "one-reward": reasoned, "upper": PROOF})
    write("class/b.json", {"upper": {"answer": PROOF[:1]}, "flat": {"reason": "No idea."}})
    Path("class/.hidden.json").write_text("")
    write("key.json", {"one-reward": 2})
    Path("class/link.json").symlink_to("../key.json")
    marked = exercise("class", "--feedback", "--save", "marks.json")
    first, second = json.loads(Path("marks.json").read_text())
    assert (first["name"], first["total"], second["total"]) == ("Zoë [2J", 6.5, 0)
    assert first["marks"]["one-reward"]["reason"] == "Rewards add up."
    assert "too long, or was not derived" in second["problems"][0]
    for part in ("6.5 of 11.5", "Reason: No idea.", "V(pi) = ", "too long a step"):
        assert part in " ".join(marked.out.split())
    assert exercise("--marks", "marks.json", "--json").json == [first, second]


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ('{“one-reward”: {"answer": "2”, “reason": “it’s large”}}', "it’s large"),
        ('{"one-reward": {"answer": [2,], "reason": "a “b”, ]",},\r\n}', "a “b”, ]"),
        (r'{"one-reward": {"answer": 2, "reason": "\gamma \nu \"x\""}}', r'\gamma \nu "x"'),
        ('{"one-reward": {"answer": "2"\n"reason": "one\ntwo"}\n"name": ""}', "one\ntwo"),
    ],
)
def test_a_slip_in_typing_json_costs_no_mark(exercise, typed, reason):
    Path("class").mkdir()
    Path("class/sheet.json.txt").write_text(typed, "utf-8-sig")
    (sheet,) = exercise("class", "--json").json
    assert (sheet["total"], sheet["marks"]["one-reward"]["reason"]) == (2, reason)


def test_what_is_not_marked_is_named(exercise):
    write("class/a.docx", {"one-reward": 2})
    Path("class/b.json").write_text(r"{\rtf1 one-reward: 2}")
    Path("class/c.json").write_text('{"name": "a\nb",\n"one-reward": 1, 2}')
    marked = exercise("class", "--json")
    assert "a.docx" in marked.err and [x["total"] for x in marked.json] == [None, None]
    assert "plain text" in marked.json[0]["problems"][0]
    assert "line 3" in marked.json[1]["problems"][0]


def test_a_students_text_stays_text_in_a_spreadsheet(exercise):
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "1/2", "007", 'a,"b"\r\n=1', "a;=1", "Zoë"]
    for k, text in enumerate(texts):
        write(f"class/{k}.json", {"name": text, "one-reward": {"answer": 2, "reason": text}})
    Path("class/torn.json").write_text("{")
    assert exercise("class", "--save", "marks.CSV").status == 2
    with Path("marks.CSV").open(encoding="utf-8-sig", newline="") as stream:
        *rows, torn = csv.DictReader(stream)
    kept = ["'=1+1", "'+1", "'-1", "'@SUM(A1)", "'=1", "'1/2", "'007", 'a,"b" =1', "a;'=1", "Zoë"]
    assert [x["name"] for x in rows] == [" ".join(x["one-reward reason"].split()) for x in rows]
    assert [x["name"] for x in rows] == kept
    assert {(x["total"], x["out of"], x["one-reward"]) for x in rows} == {("2", "11.5", "2")}
    assert torn["total"] == "" and "not JSON" in torn["problems"]
    assert "--overwrite" in exercise("class", "--save", "marks.CSV").err  # it may have been edited


def test_gradescope_gets_text_and_shows_no_mark_before_it_is_published(exercise):
    write("submission/sheet.json", {"one-reward": 2, "<img src=x>": 1, "value-bound": "2 max(r)"})
    assert exercise("submission", "--gradescope", "results.json").status == 0
    results = json.loads(Path("results.json").read_text())
    form, *tests = results["tests"]
    assert results["score"] == sum(x["score"] for x in tests) == 2
    assert [x["max_score"] for x in tests] == [2, 3, 4.5, 1, 1]
    assert {x["visibility"] for x in tests} == {"after_published"}
    assert {value for key, value in results.items() if key.endswith("format")} == {"text"}
    assert (form["visibility"], form["status"], "score" in form) == ("visible", "failed", False)
    assert "A product needs its sign" in form["output"] and "one-reward:" not in form["output"]

    write("submission/second.json", {"one-reward": 1})
    exercise("submission", "--gradescope", "results.json", "--visibility", "visible")
    results = json.loads(Path("results.json").read_text())
    assert results["score"] == 0 and "Submit one sheet" in results["tests"][0]["output"]
    assert (
        "an input" in exercise("submission/sheet.json", "--gradescope", "submission/sheet.json").err
    )


def test_saved_marks_that_are_handed_in_as_a_sheet_earn_nothing(exercise):
    forged = {"score": 1, "basis": "proved", "feedback": ""}
    write("list.json", [{"sheet": "", "marks": {"upper": forged}, "problems": []}])
    write("object.json", {"upper": forged, "total": 11.5})
    assert [x["total"] for x in exercise("list.json", "object.json", "--json").json] == [None, 0]


def test_a_fault_on_one_answer_is_no_pass_and_stops_no_marking(exercise, monkeypatch):
    monkeypatch.setattr(FalseLine, "_mark", lambda *_: 1 / 0)
    write("a.json", {"one-reward": 2, "upper": PROOF})
    (marked,) = exercise("a.json", "--json").json
    assert marked["total"] == 4.5 and "could not be judged" in marked["problems"][0]


def test_no_sheet_keeps_the_marks_from_being_written(exercise):
    Path("nan.json").write_text('{"name": NaN, "flat": [Infinity], "one-reward": 2}')
    Path("deep.json").write_text(f'{{"flat": {"[" * 900}{"]" * 900}, "one-reward": 2}}')
    write("escape.json", {"value-bound": "\x1b[2J\ud83d", "one-reward": 2})
    for name in "marks.csv", "marks.json":
        marked = exercise("nan.json", "deep.json", "escape.json", "--feedback", "--save", name)
        assert marked.status == 0 and "\x1b" not in marked.out
    assert [x["total"] for x in json.loads(Path("marks.json").read_text())] == [2, 2, 2]


def test_what_the_release_saved_opens_whole(run):
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)
    Path("course.py.txt").rename("course.py")
    saved = json.loads(Path("marks.json").read_text())
    opened = run("exercise", "--marks", "marks.json", "--json").json
    marked = run("exercise", "--from", "course.py", "sheet.json", "key.json", "torn.json", "--json")
    for old, same, new in zip(saved, opened, marked.json, strict=True):
        assert (old | {"marks": None}).items() <= (same | {"marks": None}).items()
        assert (new["total"], new["out_of"]) == (old["total"], old["out_of"])
        for key, mark in old["marks"].items():
            assert mark.items() <= same["marks"][key].items()
            assert new["marks"][key]["score"] == mark["score"]
    write("evidence.json", saved[0]["marks"]["short-sighted"]["evidence"])
    assert run("verify", "evidence.json").status == 0
    run("exercise", "--marks", "marks.json", "--save", "marks.csv")
    assert "sheet.json,2.5,4,1,0.5,0,1," in Path("marks.csv").read_text("utf-8-sig")


def test_check_explain_and_report_take_a_file_of_exercises(run):
    Path("course.py").write_text(INSTRUCTORS)
    checked = run("check", "course.py", "--effort", 0.02)
    assert "full-range" in checked.out and "The proof breaks at step 2" in checked.out
    assert "Earn all that there is" in run("explain", "course.py:full-range", "--effort", 0.02).out
    assert [x.id for x in topic_in(Path("course.py")).entries] == ["full-range", "one-reward"]


INSTRUCTORS = '''
from theorycheck.discounted import *
from theorycheck.teaching.exercises import attain, false_line

@attain()
@theorem
def full_range(pi: Policy):
    """Earn all that there is."""
    return V(pi) <= 1 / (1 - gamma)

@false_line
@theorem
def one_reward(pi: Policy):
    step(V(pi) >= 0)
    step(V(pi) <= 1)
    return 0 <= V(pi) <= 1
'''


def test_an_instructor_marks_sheets_and_one_bad_sheet_spoils_no_other(run):
    Path("course.py").write_text(INSTRUCTORS)
    assert run("exercise", "--from", "course.py", "--solution", "--save", "key.json")[0] == 0
    Path("typos.json").write_text('{"One_Reward": 2, "ful-range": 1}')
    Path("named.json").write_text('{"full-range": "key.json", "one-reward": [1, 2]}')
    Path("torn.json").write_text('{"one-reward": ')
    sheets = ["key.json", "typos.json", "named.json", "torn.json"]
    status, out, _ = run("exercise", "--from", "course.py", *sheets, "--json")
    key, typos, named, torn = marked = json.loads(out)
    assert (status, [x["total"] for x in marked]) == (2, [2, 1, 0, None])
    assert not key["problems"] and "`full-range`" in typos["problems"][0]
    assert {x["basis"] for x in named["marks"].values()} == {"invalid"}
    assert "not JSON" in torn["problems"][0]
    assert len(named["problems"]) == 2


def test_odd_sheets_are_reported_and_the_marks_are_saved(run):
    Path("course.py").write_text(INSTRUCTORS)
    Path("half.json").write_text('{"x\\ud83d": 1, "one-reward": 2, "One_reward": 1}')
    Path("twice.json").write_text('{"one-reward": 1, "one-reward": 2}')
    Path("windows.json").write_bytes('{"one-reward": "2é"}'.encode("cp1252"))
    sheets = ["half.json", "twice.json", "windows.json"]
    assert run("exercise", "--from", "course.py", *sheets, "--save", "marks.json")[0] == 2
    half, twice, windows = json.loads(Path("marks.json").read_text())
    assert half["total"] == 1 and "answered twice" in half["problems"][1]
    assert "two values" in twice["problems"][0] and "UTF-8" in windows["problems"][0]
