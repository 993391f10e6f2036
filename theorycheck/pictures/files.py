"""A figure as a file. The same figure always gives the same bytes."""

from __future__ import annotations

import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

from theorycheck.errors import InputError
from theorycheck.formats.files import check_writable, write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_UNDATED: dict[str, dict[str, Any]] = {
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
    "png": {},
}


def _rendered(figure: Figure, kind: str) -> bytes:
    from matplotlib import rc_context

    out = io.BytesIO()
    with rc_context({"svg.hashsalt": "theorycheck", "svg.fonttype": "path", "pdf.fonttype": 42}):
        figure.savefig(out, format=kind, dpi=200, metadata=_UNDATED[kind], facecolor="white")
    return out.getvalue()


def svg(figure: Figure) -> str:
    """An `<svg>` element that needs no fonts, for a file or a page."""
    document = _rendered(figure, "svg").decode()
    return document[document.index("<svg") :]


def check_destination(path: str | Path) -> None:
    """Refuse a picture's file name before the work that it would show is done."""
    if Path(path).suffix.lower()[1:] not in _UNDATED:
        raise InputError(f"{path} names no kind of picture.", "End it in .svg, .png or .pdf.")
    check_writable(Path(path))


def save(figure: Figure, path: str | Path) -> None:
    check_destination(path := Path(path))
    write_atomically(path, _rendered(figure, path.suffix.lower()[1:]))
