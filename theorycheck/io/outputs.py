"""Deciding whether an output may replace the file that is already at its path.

An earlier output is recognised by its content, so this works on a file that was copied or renamed.
"""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from theorycheck.core.errors import InputError
from theorycheck.io.files import check_writable, read_json

_FIX = "Choose another name, or replace it with `--overwrite` (in Python, `overwrite=True`)."

# The keys by which each command's JSON is recognised. A sheet of answers to exercises has none of
# these sets, even if `exercise --solution` wrote it, since a student may have edited it.
_OUTPUT_KEYS = {
    "check, find, prove, tight, mutate": {"format", "claim", "seed", "instances", "usable"},
    "mutate, with no refuted mutant": {"id", "step", "refuted"},
    "repair": {"format", "claim", "seed", "verdict", "repairs"},
    "verify": {"verified", "reason", "claim"},
    "eval": {"term", "setting", "axes", "value"},
    "audit": {"format", "name", "scope", "verdicts", "findings"},
    "list, explain": {"id", "expect", "title", "source", "uses"},
    "exercise": {"id", "kind", "setting", "title"},
    "exercise --answer": {"id", "score", "basis", "feedback"},
    "exercise SHEET": {"sheet", "total", "out_of", "marks", "problems"},
}


def _is_output(row: Any) -> bool:
    return isinstance(row, dict) and any(keys <= row.keys() for keys in _OUTPUT_KEYS.values())


def is_saved_json(path: Path) -> bool:
    """Whether the file holds JSON as `--save` writes it: an answer, marks or a listing."""
    try:
        data = read_json(path)
    except InputError:
        return False
    rows = data if isinstance(data, list) else [data]
    return bool(rows) and all(map(_is_output, rows))


def same_file(first: Path, second: Path) -> bool:
    """Whether two paths lead to one file, through any links. The file need not exist yet."""
    try:
        return first.samefile(second)
    except (OSError, ValueError):
        return os.path.realpath(first) == os.path.realpath(second)


def check_output(
    path: Path,
    is_earlier_output: Callable[[Path], bool] | None = None,
    *,
    inputs: Iterable[Path] = (),
    overwrite: bool = False,
) -> None:
    """Refuse a path that cannot be written, or whose file would be a loss to the user.

    Without `overwrite`, only an empty file or an earlier output is replaced, and never an input.
    """
    check_writable(path)
    if overwrite or not path.exists():
        return
    if any(same_file(path, x) for x in inputs):
        raise InputError(f"{path} is an input of this command.", _FIX)
    if is_earlier_output is None:
        raise InputError(f"{path} exists.", _FIX)
    if path.stat().st_size and not is_earlier_output(path):
        raise InputError(f"{path} exists, and is not an earlier output of this kind.", _FIX)
