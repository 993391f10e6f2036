"""Long tables, shortened as on a whiteboard: a progression of rows is written with an ellipsis."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

Row: TypeAlias = Sequence[str]

ELLIPSIS = "..."
_LONGEST_PERIOD = 12  # rows
_SHOWN_PERIODS = 4  # the first three, and the last
_LEAST_HIDDEN = 4  # rows, for which an ellipsis is worth while
_NUMBER = re.compile(r"(?<![\w.~/-])-?\d+(?:/\d+|\.\d+)?(?![\w./])")


class _Parsed(NamedTuple):
    """A row's exact numbers, and the text between them."""

    text: list[str]
    numbers: list[Fraction]


def shortened(rows: Sequence[Row]) -> list[Row]:
    """The rows, with the middle of each progression left out.

    In a progression, each number changes from one period to the next by a fixed step, or else by a
    fixed factor. Its first three periods and its last one stay, so that the rule can be read.
    """
    lines = ["\t".join(row) for row in rows]
    parsed = [_Parsed(_NUMBER.split(x), [*map(Fraction, _NUMBER.findall(x))]) for x in lines]
    kept: list[Row] = []
    k = 0
    while k < len(rows):
        is_inside_a_block = k > 0 and rows[k][0] == rows[k - 1][0]
        periods, p = (0, 1) if is_inside_a_block else _best_progression(parsed, k)
        if _hidden(periods, p) < _LEAST_HIDDEN:
            kept.append(rows[k])
            k += 1
            continue
        end = k + periods * p
        kept += [*rows[k : k + 3 * p], [ELLIPSIS, *[""] * (len(rows[k]) - 1)], *rows[end - p : end]]
        k = end
    return kept


def _hidden(periods: int, p: int) -> int:
    return (periods - _SHOWN_PERIODS) * p


def _best_progression(rows: Sequence[_Parsed], start: int) -> tuple[int, int]:
    """The number of periods, and their length, for which the most rows can be left out."""
    runs = ((_periods(rows, start, p), p) for p in range(1, _LONGEST_PERIOD + 1))
    return max(runs, key=lambda run: _hidden(*run))


def _periods(rows: Sequence[_Parsed], start: int, p: int) -> int:
    """How many whole periods of p rows form one progression from the start."""
    end = start + 2 * p
    while end < len(rows):
        first, second = (rows[start + (end - start) % p + k * p] for k in (0, 1))
        third = rows[start + (end - start) % p + 2 * p]
        if not _continues((first, second, third), rows[end - p], rows[end]):
            break
        end += 1
    return (min(end, len(rows)) - start) // p


def _continues(opening: tuple[_Parsed, ...], last: _Parsed, new: _Parsed) -> bool:
    """Whether the new row follows the last by the rule that the first three show."""
    if any(row.text != new.text for row in opening):
        return False
    columns = zip(*(row.numbers for row in (*opening, last, new)), strict=True)
    return all(
        y - x == b - a if c - b == b - a else a != 0 and y * a == x * b for a, b, c, x, y in columns
    )
