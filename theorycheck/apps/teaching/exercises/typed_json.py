"""JSON as people type it in a text editor. Only slips that have one meaning are mended."""

import json
import re
from pathlib import Path
from typing import Any

from theorycheck.core.errors import InputError
from theorycheck.io.files import parse_json, read_bytes

_TOKEN = re.compile(
    r"""
      "(?P<straight>(?:[^"“”\\]|\\.|“[^"“”]*+”)*+)"(?=\s*+[,:\]}]|[ \t\r]*+\n\s*+["“”])
    | ["“”„](?P<curly>(?:[^"“”\\]|\\.)*+)(?:["“”]|(?P<unclosed>\\?\Z))
    | (?P<comma>,(?=\s*+[\]}]))
    | [\]}]
    | \\.
    """,
    re.VERBOSE | re.DOTALL,
)
_NEXT_ITEM = re.compile(r'[ \t\r]*+\n\s*+["“”„]')  # with no comma before it


def _string(typed: str) -> str:
    """If one backslash is no escape of JSON, as in `\\gamma`, then nor is that of `\\nu`."""
    try:
        meant = json.loads(f'"{typed}"', strict=False)
    except ValueError:
        meant = re.sub(r'\\(["\\])', r"\1", typed)
    breaks = "\n" * typed.count("\n")  # so that an error names the right line
    return json.dumps(meant, ensure_ascii=False) + breaks


def _mended(token: re.Match[str]) -> str:
    if token["comma"]:
        return ""
    typed = token["curly"] if token["straight"] is None else token["straight"]
    as_is = typed is None or token["unclosed"] is not None
    comma = "," if _NEXT_ITEM.match(token.string, token.end()) else ""
    return (token[0] if as_is else _string(typed)) + comma


def read_typed_json(path: Path) -> Any:
    """JSON, perhaps with curly quotes, LaTeX or line breaks in a text, or a line's comma amiss."""
    content = read_bytes(path)
    try:
        return parse_json(content, path)
    except InputError as error:
        if content.startswith((rb"{\rtf", b"PK\x03\x04", b"%PDF")):
            raise InputError(f"{path} is a formatted document.", "Save it as plain text.") from None
        try:
            typed = content.decode(json.detect_encoding(content))
        except UnicodeDecodeError:
            raise error from None
    return parse_json(_TOKEN.sub(_mended, typed).encode(errors="surrogatepass"), path)
