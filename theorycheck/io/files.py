"""Reading and writing the user's files, with failures turned into messages."""

import json
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from theorycheck.core.errors import InputError

MAX_TEXT_BYTES = 200_000_000


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from None


def _check_length(path: Path) -> None:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"{path} is larger than {MAX_TEXT_BYTES // 10**6} MB.")


@contextmanager
def opened_text(path: Path) -> Iterator[TextIO]:
    with reading(path):
        _check_length(path)
        try:
            with path.open(encoding="utf-8-sig") as stream:
                yield stream
        except UnicodeDecodeError:
            fix = 'Save it in that encoding: from a spreadsheet, as "CSV UTF-8" or as .xlsx.'
            raise InputError(f"{path} is not UTF-8 text.", fix) from None


def read_text(path: Path) -> str:
    with opened_text(path) as stream:
        return stream.read()


def _unique(path: Path, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(key, value) is not value and found[key] != value:
            raise InputError(f"{path} gives {key[:60]!r} two values.", "Keep one of them.")
    return found


def read_bytes(path: Path) -> bytes:
    with reading(path):
        _check_length(path)
        return path.read_bytes()


def read_json(path: Path, exact: bool = True) -> Any:
    return parse_json(read_bytes(path), path, exact)


def parse_json(content: bytes, path: Path, exact: bool = True) -> Any:
    """If `exact`, decimals stay strings, so that no digit is lost."""
    decimal = str if exact else float
    try:
        return json.loads(content, parse_float=decimal, object_pairs_hook=partial(_unique, path))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text.", "Save it in that encoding.") from None
    except (ValueError, RecursionError) as error:
        fix = "Look there for a stray or missing comma, text outside quotes, or an end cut short."
        raise InputError(f"{path} is not JSON: {error}.", fix) from None


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from None


def _mode(path: Path) -> int | None:
    """The type and permissions of the file, or None if there is none."""
    try:
        return path.stat().st_mode
    except FileNotFoundError:
        return None


def check_writable(path: Path) -> None:
    """Refuse a destination before the work that would be saved there is done."""
    folder = Path(os.path.realpath(path)).parent
    with _writing(path):
        if path.is_dir() or not folder.is_dir():
            raise InputError(f"{path} cannot be written.", "Name a file in a folder that exists.")
        if (mode := _mode(path)) is not None and not stat.S_ISREG(mode):
            raise InputError(f"{path} is not a plain file.", "Use `--json` for standard output.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"{path} cannot be written.", "Name a folder that you may write to.")


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file, which then holds either what it held or all of the new content.

    A file that is replaced keeps its permissions, and a symbolic link is written through.
    """
    check_writable(path)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with _writing(path):
            mode = _mode(target)
            if mode is not None:
                draft.touch(stat.S_IRUSR | stat.S_IWUSR)  # private until it has the old permissions
            draft.write_bytes(content)
            if mode is not None:
                draft.chmod(stat.S_IMODE(mode))
            draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()
