"""Marking sheets, and opening the marks that were saved."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import inf
from pathlib import Path
from typing import Any

from theorycheck.apps.teaching.exercises.exercise import Exercise, Flawed, Mark
from theorycheck.apps.teaching.exercises.sheets import Response, read_sheet
from theorycheck.core.errors import InputError
from theorycheck.io.files import read_json

# The bases of marks that may be unjust, and what to tell the instructor.
_TO_REVIEW = {
    "invalid": "could not be read",
    "inconclusive": "could not be judged",
    "unproved": "has a step that is too long, or was not derived",
}


@dataclass(frozen=True)
class Marked:
    sheet: str
    name: str = ""
    marks: dict[str, Mark] = field(default_factory=dict)  # none if the sheet cannot be read
    responses: dict[str, Response] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)  # for the instructor to look at
    misread: list[str] = field(default_factory=list)  # those of form, which a student may be told

    @property
    def total(self) -> float | None:
        return round(sum(x.points for x in self.marks.values()), 4) if self.marks else None

    @property
    def out_of(self) -> float | None:
        return round(sum(x.out_of for x in self.marks.values()), 4) if self.marks else None

    def response(self, key: str) -> Response:
        return self.responses.get(key, Response())

    def to_json(self) -> dict[str, Any]:
        def entry(key: str) -> dict[str, Any]:
            given = self.response(key)
            return {"answer": given.answer, "reason": given.reason} | self.marks[key].to_json()

        return {
            "sheet": self.sheet,
            "name": self.name,
            "total": self.total,
            "out_of": self.out_of,
            "marks": {key: entry(key) for key in self.marks},
            "problems": self.problems,
        }


def unread(sheet: str, problem: str) -> Marked:
    return Marked(sheet, problems=[problem], misread=[problem])


class Marker:
    """Marks sheets. An answer that several students give is graded once."""

    def __init__(self, course: Mapping[str, Exercise]) -> None:
        self.course, self._marks = course, dict[tuple[str, str], Mark]()

    def _mark(self, exercise: Exercise, answer: Any) -> Mark:
        if (key := (exercise.id, repr(answer))) not in self._marks:
            self._marks[key] = replace(_graded(exercise, answer), out_of=exercise.points)
        return self._marks[key]

    def marked(self, path: Path) -> Marked:
        try:
            sheet = read_sheet(path, self.course)
        except InputError as error:
            return unread(str(path), f"{error.problem} {error.fix}".strip())
        given = {key: x.answer for key, x in sheet.responses.items() if x.answer is not None}
        marks = {key: self._mark(x, given.get(key)) for key, x in self.course.items()}
        doubts = [
            f"the answer to `{key}` {_TO_REVIEW[marks[key].basis]}."
            for key in given
            if marks[key].basis in _TO_REVIEW
        ]
        problems = [f"{path}: {x}" for x in (*sheet.problems, *doubts)]
        invalid = [f"{key}: {x.feedback}" for key, x in marks.items() if x.basis == "invalid"]
        misread = [*sheet.problems, *invalid]
        return Marked(str(path), sheet.name, marks, sheet.responses, problems, misread)


def _graded(exercise: Exercise, answer: Any) -> Mark:
    if answer is None:
        return Mark(0, "invalid", "There is no answer.")
    try:
        return exercise.grade(answer)
    except Flawed:
        raise
    except InputError as error:
        return Mark(0, "invalid", f"{error.problem} {error.fix}".strip(), error.place)
    except Exception as error:  # a fault of ours on one answer must not cost the class its marks
        return Mark(0, "inconclusive", f"theorycheck failed on this answer: {error!r}")


def _number(given: Any, most: float) -> float:
    if isinstance(given, bool) or not 0 <= (x := float(given)) <= most or x == inf:
        raise ValueError(f"{given!r} is out of range")
    return int(x) if x.is_integer() else x


def _loaded(data: Any) -> Marked:
    marks, responses = {}, {}
    for key, x in data["marks"].items():
        texts = str(x["basis"]), str(x["feedback"]), str(x.get("shown", ""))
        out_of = _number(x.get("out_of", 1), inf)
        marks[key] = Mark(_number(x["score"], 1), *texts, x.get("evidence"), out_of)
        responses[key] = Response(x.get("answer"), str(x.get("reason", "")))
    problems = list(map(str, data["problems"]))
    return Marked(str(data["sheet"]), str(data.get("name", "")), marks, responses, problems)


def saved_marks(path: Path) -> list[Marked]:
    """Marks as `--save` wrote them. Totals are added up again, since a score may be edited."""
    rows = read_json(path, exact=False)
    try:
        if not isinstance(rows, list):
            raise TypeError("it is no list")
        return list(map(_loaded, rows))
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        fix = "Name the JSON file that `--save` wrote. A `score` runs from 0 to 1."
        raise InputError(f"{path} does not hold marks: {error}.", fix) from None
