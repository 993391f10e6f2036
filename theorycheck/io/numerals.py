"""How a number is written for a reader: by `number`, in one of a few named styles."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf, isfinite
from typing import Any

import numpy as np
from flint import arb, fmpq

from theorycheck.core.arithmetic import balls
from theorycheck.io import numbers

SHORT_BITS = 64  # of a fraction that text gives in full
_ROUND_DIGITS = 4  # before the zeros of a number that is written with an exponent
_BRIEF_LENGTH = 9  # characters of a fraction in a caption
_BESIDE_BITS = 40  # of a fraction that is given beside its decimal
_MOST_DIGITS = 16  # that a float tells apart
_FLOAT_RANGE = 1e-300, 1e300


@dataclass(frozen=True)
class Style:
    """A number is written by `in_full` if that gives any text, and otherwise as a decimal."""

    in_full: Callable[[Any], str]
    digits: int
    mark: str = ""  # before a decimal that is rounded
    spelt: Callable[[str], str] = str  # turns ASCII into the medium's own notation

    def with_digits(self, digits: int) -> "Style":
        return replace(self, digits=digits)


def decimal(x: Any, digits: int) -> str:
    """A float, a fraction or an enclosure of any size, rounded to that many digits."""
    if isinstance(x, float):
        return f"{x + 0.0:.{digits}g}"
    interval = balls.enclose(x)
    if interval.contains(0):
        return "0"
    if _FLOAT_RANGE[0] < abs(interval) < _FLOAT_RANGE[1]:
        return f"{float(x):.{digits}g}"
    return re.sub(r"\.0*e|(?<=[1-9])0+e", "e", interval.str(max(digits, 2), radius=False))


def _short(x: fmpq) -> str:
    """As 2/3, 3e40, 5e-41 or 1/(3e40), if it has so few digits; otherwise nothing."""
    if x.height_bits() <= SHORT_BITS:
        return str(x)
    top, bottom = str(x.p), str(x.q)
    lead, divisor = top.rstrip("0"), bottom.rstrip("0")
    if max(len(lead), len(divisor)) > _ROUND_DIGITS:
        return ""
    zeros = len(top) - len(lead) - (len(bottom) - len(divisor))
    if divisor in ("2", "5"):
        return f"{int(lead) * 10 // int(divisor)}e{zeros - 1}"
    if divisor == "1":
        return f"{lead}e{zeros}"
    return f"{top}/({divisor}e{-zeros})" if zeros < 0 else f"{lead}e{zeros}/{divisor}"


def _short_or_round(x: Any) -> str:
    """A short fraction, or leading digits and a short remainder, as in 1 - 5e-41."""
    if not isinstance(x, fmpq):
        return ""
    if written := _short(x):
        return written
    unit = fmpq(10) ** (len(str(abs(x.p))) - len(str(x.q)) - 2)
    head = (x / unit + fmpq(1, 2)).floor() * unit
    leading, remainder = _short(head), _short(abs(x - head))
    return f"{leading} {'+' if x > head else '-'} {remainder}" if leading and remainder else ""


def _any_fraction(x: Any) -> str:
    return str(x) if isinstance(x, fmpq) else ""


def _brief_fraction(x: Any) -> str:
    is_short = isinstance(x, fmpq) and x.height_bits() <= SHORT_BITS
    return str(x) if is_short and len(str(x)) <= _BRIEF_LENGTH else ""


def _simple_fraction(x: Any) -> str:
    """One that a reader takes in at a glance: a whole number, or tenths at the finest."""
    is_simple = isinstance(x, fmpq) and x.q <= 10 and abs(x.p) < (10**6 if x.q == 1 else 100)
    return str(x) if is_simple else ""


def _whole_float(x: Any) -> str:
    return f"{x + 0.0:.0f}" if isinstance(x, float) and x % 1 == 0 and abs(x) < 1e6 else ""


def _grouped(x: Any) -> str:
    return f"{x:,.0f}" if isinstance(x, float) and 1e4 < abs(x) < 1e12 else ""


def _decimal_and_fraction(x: Any) -> str:
    """The fraction follows in brackets, if it is short and the decimal is not all of it."""
    written = decimal(x, VALUE.digits)
    is_short = isinstance(x, fmpq) and x.height_bits() <= _BESIDE_BITS
    return f"{written} ({x})" if is_short and numbers.parse(written) != x else written


def _in_latex(written: str) -> str:
    written = re.sub(r"(\d+)/(\d+)", r"\\frac{\1}{\2}", written.replace("infinity", r"\infty"))
    return re.sub(r"e\+?(-?)0*(\d+)", r" \\cdot 10^{\1\2}", written)


def _in_unicode(written: str) -> str:
    return written.replace(" ", "").replace("-", "−").replace("infinity", "∞")


TEXT = Style(_short_or_round, 12, "~")  # an instance, and the sides of a comparison
BRIEF = Style(_brief_fraction, 6, "~")  # values that are computed from an instance
LESSON = Style(_simple_fraction, 4, "~")  # a worked example
CAPTION = Style(_brief_fraction, 4, "≈", _in_unicode)  # text in a picture
LATEX = Style(_any_fraction, 12, r"{\approx}", _in_latex)
BRIEF_LATEX = replace(LATEX, in_full=_brief_fraction, digits=BRIEF.digits)
VALUE = Style(_decimal_and_fraction, 10)  # what `eval` prints
MEASURED = Style(_whole_float, 3)  # a range that was searched, or a percentage
RATIO = Style(_whole_float, 7)  # of the two sides of a bound
ESTIMATE = Style(_grouped, 5)  # a statistic of many runs
ESTIMATE_LATEX = Style(_whole_float, ESTIMATE.digits, spelt=_in_latex)


def number(x: Any, style: Style = TEXT) -> str:
    """An integer, a fraction, an enclosure or a float."""
    x = fmpq(x) if isinstance(x, int) else x
    if isinstance(x, balls.Infinity) or (isinstance(x, float) and abs(x) == inf):
        return style.spelt("infinity" if x > 0 else "-infinity")
    if written := style.in_full(x):
        return style.spelt(written)
    written = decimal(x, style.digits)
    mark = "" if _is_all_of(written, x) else style.mark
    if written == "1" and not (gap := _gap_from_one(x)).contains(0):
        written = f"1 {'+' if gap > 0 else '-'} {decimal(balls.Ball(abs(gap)), 2)}"
    return mark + style.spelt(written)


def digits_apart(x: Any, y: Any, style: Style) -> int:
    """The fewest digits, from the style's own, with which two numbers are written differently."""
    tried = map(style.with_digits, range(style.digits, _MOST_DIGITS + 1))
    return next((s.digits for s in tried if number(x, s) != number(y, s)), style.digits)


def _is_all_of(written: str, x: Any) -> bool:
    if isinstance(x, float):
        return not isfinite(x) or float(written) == x
    return isinstance(x, fmpq) and numbers.parse(written) == x


def _gap_from_one(x: Any) -> arb:
    return arb(x - 1) if isinstance(x, float) else balls.enclose(x - 1)


def nested(x: Any, show: Callable[[Any], str], comma: str = ", ") -> str:
    """An array on one line, in brackets."""
    if np.ndim(x):
        return f"[{comma.join(nested(row, show, comma) for row in x)}]"
    return show(np.asarray(x, object)[()])


def equation(name: str, written: str) -> str:
    """`name = number`, where a rounding mark that is a sign of its own replaces the `=`."""
    line = f"{name} = {written}"
    return line.replace(f"= {CAPTION.mark}", "≈ ").replace(f"= {LATEX.mark}", r"\approx ")
