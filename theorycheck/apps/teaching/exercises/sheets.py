"""A student's sheet: a JSON object with a name, and an answer for each id. It is only data."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from theorycheck.apps.teaching.exercises.course import find, look_up
from theorycheck.apps.teaching.exercises.exercise import Exercise
from theorycheck.apps.teaching.exercises.typed_json import read_typed_json
from theorycheck.core.errors import InputError

NAME = "name"
_LONGEST_NAME, _DEEPEST = 200, 30


@dataclass(frozen=True)
class Response:
    answer: Any = None  # None if it was left blank
    reason: str = ""  # for the instructor to read; it is not marked


@dataclass(frozen=True)
class Sheet:
    name: str
    responses: dict[str, Response]
    problems: list[str]  # parts that were not understood


def blank_sheet(course: Mapping[str, Exercise]) -> str:
    rows = [] if look_up(NAME, course) else [f'  "{NAME}": ""']
    rows += [
        f'  {json.dumps(key)}: {{\n    "answer": {json.dumps(x.blank)},\n    "reason": ""\n  }}'
        for key, x in course.items()
    ]
    return "{\n" + ",\n".join(rows) + "\n}\n"


def as_typed(value: Any) -> str:
    """Any JSON value as text."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def _is_blank(answer: Any) -> bool:
    """An empty list is not blank: it keeps no assumption."""
    texts = answer if isinstance(answer, list) and answer else [answer]
    return all(x is None or (isinstance(x, str) and not x.strip()) for x in texts)


def response(given: Any) -> Response:
    """From an answer alone, or from an object with an `answer` and a `reason`."""
    parts = {key.strip().lower(): x for key, x in given.items()} if isinstance(given, dict) else {}
    if "answer" in parts or parts.keys() == {"reason"}:
        given, reason = parts.get("answer"), as_typed(parts.get("reason")).strip()
        return Response(None if _is_blank(given) else given, reason)
    return Response(None if _is_blank(given) else given)


def _savable(value: Any, depth: int = 0) -> Any:
    """The value as one that can be saved with the marks. NaN and Infinity become text."""
    if depth > _DEEPEST:
        raise InputError(f"An answer is nested more than {_DEEPEST} deep.", "It was left out.")
    if isinstance(value, dict):
        return {key: _savable(x, depth + 1) for key, x in value.items()}
    if isinstance(value, list):
        return [_savable(x, depth + 1) for x in value]
    return str(value) if isinstance(value, float) else value


def on_one_line(text: str) -> str:
    """With a space for each character that would break a line, or steer a terminal."""
    return "".join(c if c.isprintable() else " " for c in text)


def read_sheet(path: Path, course: Mapping[str, Exercise]) -> Sheet:
    if not isinstance(given := read_typed_json(path), dict):
        raise InputError(f"{path} is not a JSON object of answers by id.")
    name, responses, problems = "", dict[str, Response](), []
    for key, value in given.items():
        try:
            if key.strip().lower() == NAME and not look_up(NAME, course):
                name = " ".join(on_one_line(as_typed(_savable(value))[:_LONGEST_NAME]).split())
                continue
            key, new = find(key, course).id, response(_savable(value))
        except InputError as error:
            problems.append(on_one_line(f"{error.problem} {error.fix}"))
            continue
        if responses.get(key, Response()).answer is None:
            responses[key] = new
        elif new.answer not in (None, responses[key].answer):
            problems.append(f"`{key}` is answered twice. The first answer was marked.")
    return Sheet(name, responses, problems)


def has_sheet_name(path: Path | str) -> bool:
    """Notepad and TextEdit add `.txt` to a name."""
    return str(path).lower().endswith((".json", ".json.txt"))


def files_in(folder: Path) -> list[Path]:
    """The files at any depth, but for hidden ones and links, which may lead to the key."""

    def is_handed_in(path: Path) -> bool:
        inside = path.relative_to(folder)
        is_hidden = any(part.startswith(".") for part in inside.parts)
        is_direct = path.resolve() == folder.resolve() / inside
        return path.is_file() and is_direct and not is_hidden

    return sorted(filter(is_handed_in, folder.rglob("*")))
