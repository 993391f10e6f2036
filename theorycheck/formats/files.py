"""Reading and writing the user's files, with failures turned into messages."""

import json
import secrets
from pathlib import Path
from typing import Any

from theorycheck.errors import InputError

MAX_JSON_BYTES = 200_000_000


def read_json(path: Path) -> Any:
    """Decimals stay strings, so that they can be read exactly."""
    try:
        if path.stat().st_size > MAX_JSON_BYTES:
            raise InputError(f"{path} is larger than {MAX_JSON_BYTES // 10**6} MB.")
        return json.loads(path.read_bytes(), parse_float=str)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        if isinstance(error, InputError):
            raise
        fix = "It may be cut short, or hold other text too. `--save FILE` writes a clean one."
        raise InputError(f"{path} is not JSON: {error}.", fix) from None


def check_writable(path: Path) -> None:
    """Refuse a destination before the work that would be saved there is done."""
    if path.is_dir() or not path.absolute().parent.is_dir():
        raise InputError(f"{path} cannot be written.", "Name a file in a folder that exists.")


def write_atomically(path: Path, content: bytes) -> None:
    """Whatever happens, the file holds either what it held or all of the new content."""
    path = path.resolve()
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a plain file.", "Use `--json` for standard output.")
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)
