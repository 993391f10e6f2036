"""Writing a report or a handout into a folder, where only its own earlier files may be replaced.

A record in the folder holds a digest of each file written. A file that has been edited since no
longer matches, and is then the user's.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from theorycheck.core.errors import InputError
from theorycheck.io.files import read_json, reading, write_atomically
from theorycheck.io.loaded import some

_RECORD = ".theorycheck-{}.json"
_FIX = "A {} replaces only its own files. Move them, or name another folder."


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _record(folder: Path, kind: str) -> dict[str, list[str]]:
    if not os.path.lexists(path := folder / _RECORD.format(kind)):
        return {}
    data = read_json(path) if path.is_file() and not path.is_symlink() else None
    files = data.get("files") if isinstance(data, dict) else None
    if not isinstance(files, dict) or not all(isinstance(x, list) for x in files.values()):
        raise InputError(f"{path} is not the record of a {kind}.", _FIX.format(kind))
    return files


def _is_direct(folder: Path, name: str) -> bool:
    """Whether the name leads into the folder, through no link and no file."""
    path = folder.resolve() / name
    inside = path.resolve() == path and path.is_relative_to(folder.resolve())
    return inside and (path.parent.is_dir() or not path.parent.exists())


def _is_ours(folder: Path, name: str, record: Mapping[str, list[str]]) -> bool:
    if not (name in record and _is_direct(folder, name) and (folder / name).is_file()):
        return False
    with reading(folder / name):
        return _digest((folder / name).read_bytes()) in record[name]


def check_free(
    folder: Path, names: Iterable[str], overwrite: bool = False, kind: str = "report"
) -> None:
    """Refuse if any of the names is taken, or if the folder cannot be written.

    With `overwrite` a plain file may be replaced, but still no link is followed.
    """
    nearest = next(x for x in (folder, *folder.absolute().parents) if os.path.lexists(x))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise InputError(f"{nearest} is not a folder that can be written.", "Name another.")
    record = _record(folder, kind)

    def is_free(name: str) -> bool:
        if not _is_direct(folder, name):
            return False
        if not os.path.lexists(folder / name):
            return True
        return (folder / name).is_file() if overwrite else _is_ours(folder, name, record)

    taken = [name for name in names if not is_free(name)]
    if taken:
        problem = f"{folder} has files that no {kind} wrote, or that were edited: {some(taken)}."
        raise InputError(problem, f"{_FIX.format(kind)} `--overwrite` replaces plain files.")


def _keep(path: Path, record: Mapping[str, list[str]]) -> None:
    write_atomically(path, json.dumps({"files": record}, sort_keys=True).encode())


def publish(
    folder: Path, files: Mapping[str, str], overwrite: bool = False, kind: str = "report"
) -> None:
    """Write the files, and remove those of an earlier one of its kind that this does not have.

    While that goes on the record holds both digests, so a run that is cut short can be repeated.
    """
    check_free(folder, files, overwrite, kind)
    record = folder / _RECORD.format(kind)
    contents = {name: text.encode(errors="replace") for name, text in files.items()}
    before, after = _record(folder, kind), {name: [_digest(x)] for name, x in contents.items()}
    try:
        for parent in sorted({(folder / name).parent for name in files}):
            parent.mkdir(parents=True, exist_ok=True)
        _keep(record, {x: before.get(x, []) + after.get(x, []) for x in before | after})
        for name, content in contents.items():
            write_atomically(folder / name, content)
        for name in before.keys() - after.keys():
            if _is_ours(folder, name, before):
                (folder / name).unlink()
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}.") from None
    _keep(record, after)
