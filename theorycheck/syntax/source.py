"""One piece of the user's text: pasted maths read or refused, Python's syntax, located errors."""

import ast
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from theorycheck.core import limits
from theorycheck.core.errors import InputError

_SPELLINGS = str.maketrans(
    dict(zip("γπεϵηδθμµ", "gamma pi eps eps eta delta theta mu mu".split(), strict=True))  # noqa: SIM905
    | {"α": "alpha", "β": "beta", "ρ": "rho", "ν": "nu", "τ": "tau", "σ": "sigma", "φ": "phi"}
    | {"≤": "<=", "≥": ">=", "≠": "!=", "−": "-", "–": "-", "·": "*", "⋅": "*", "×": "*"}
    | {"^": "**"}
)
# The same, but `^` and the signs of products are kept, each as wide as its spelling.
_KEEPING_SIGNS = _SPELLINGS | str.maketrans({"^": "^^", "·": "·", "⋅": "·", "×": "×"})

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹ᵗᵏⁿᴴᵀ"
_LOWERED = str.maketrans(_RAISED, "0123456789tknHT")
_NUMBER = r"(?<![\w.])(?>\d[\d_]*\.?[\d_]*(?:[eE][-+]?\d+)?|\.\d+(?:[eE][-+]?\d+)?)"
_GROUPED_DIGITS = re.compile(r"(?<![\w.])[1-9]\d{0,2}(?:(?:,\d|, 0)\d\d(?![\d_]))+")
_LABEL = re.compile(r"""(?<=[\[,])\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')(?=\s*[\],])""")
_KEYWORD = r"(?:and|or|not|for|in|if|else|is)\b"

# pattern, problem, fix; \1 in the last two stands for the pattern's group
_REFUSED = (
    (
        r"𝔼|\bE(?:_\{|_\w+ ?~)",
        "An expectation sign is not read.",
        "Write `d(pi) @ v` over states, `sum_a(pi * f)` over actions, or `P(v)` over next states.",
    ),
    (r"[⟨〈]", "Angle brackets are not read.", "Write `sum(x * y)`, or `x @ y` for vectors."),
    (r"\b(?:kl|KL)\([^|,]*\|\|", "Bars are not read.", "Write `kl(p, q)`."),
    (
        r"\b(?:P|pi)[(\[] ?\w+'? ?\|",
        "A conditional bar is not read.",
        "Write `P[s, a, t]` with the next state last, or `pi[s, a]`.",
    ),
    (
        r"\\[A-Za-z|]+|\$|[{}]",
        "LaTeX is not read.",
        "Write plain text, such as `norm(f - g) <= gamma**t / (1 - gamma)`.",
    ),
    (
        r"\b(V|Q|pi|gain)(?:\*\*\*|\*(?= ?(?:[-+<>=),/]|$)| \*)|\*?\*?[∗⋆★])",
        r"A star after `\1` reads as a product.",
        r"Write `\1star` for the optimal one, or put brackets around a negative factor.",
    ),
    (r"(\w+)['′’]", "A name cannot hold a prime.", r"Call it `\g<1>2` or `\1_new`."),
    (r"\blambda\b(?! ?\w[\w, ]*:)|λ", "`lambda` is a word of Python's.", "Call it `lam`."),
    (r"\|+|‖", "Bars are not read.", "Write `abs(x)`, or `norm(x)` for the largest entry."),
    (r"&+|∧", "This is not how conditions are joined.", "Write `and`."),
    (r"=>|⇒|->|→", "An arrow is not read.", "Write `implies(c1, c2)`, or `>=`."),
    (r"(?<=[\w)\]]) (implies|iff) (?=[\w(])", "`\\1` is a function.", "Write `\\1(c1, c2)`."),
    (
        r"∞",
        "Infinity is not in the language.",
        "State a rate for every t, or use `fix` or `solve`.",
    ),
    (r"#", "A claim cannot hold a comment.", "Remove it."),
    (r"√", "A root sign is not read.", "Write `sqrt(x)`."),
    (r"[Σ∑]", "A summation sign is not read.", "Write `sum(x)` or `sum(e for k in range(t))`."),
    (r"[^ -~]", "This character is not read.", "Spell it in ASCII."),
    (
        rf"({_NUMBER}) ?(?=[(A-Za-z])(?!{_KEYWORD})",
        "A product needs its sign.",
        r"Write `\1 * ...`.",
    ),
    (
        r"\)(?=_)",
        "A subscript is not read.",
        "Write `x[s]` for an entry, and `norm`, `norm1` or `norm2` for a norm.",
    ),
    (
        r"\)\((\w+(?:, ?\w+)*)\)",
        "Round brackets after a term are not read.",
        r"Write `(...)[\1]` for an entry, or `(...) * ...` for a product.",
    ),
    (rf"\) ?(?=[(\w])(?!{_KEYWORD})", "A product needs its sign.", "Write `(...) * ...`."),
)
_SHOWN, _BEFORE = 100, 40  # characters that an error shows: in all, and before its marks


def spelt(typed: str) -> str:
    """With Greek letters and mathematical signs in ASCII."""
    return typed.translate(_SPELLINGS)


def _normalised(typed: str, table: Mapping[int, str]) -> str:
    """In ASCII and with single spaces. A label, as in `Vstar["low"]`, keeps its meaning."""
    pieces, end = [], 0
    for label in _LABEL.finditer(typed):
        pieces.append(re.sub(r"\s+", " ", typed[end : label.start(1)].translate(table)))
        pieces.append(label[1].encode("ascii", "backslashreplace").decode())
        end = label.end(1)
    return ("".join(pieces) + re.sub(r"\s+", " ", typed[end:].translate(table))).strip()


@dataclass(frozen=True)
class Source:
    text: str  # in ASCII, on one line
    origin: str = ""  # the file and line that it came from, if any
    with_signs: str = ""  # the text, with `^^` where `^` was typed, and products as typed

    @staticmethod
    def of(typed: str, origin: str = "") -> "Source":
        if len(typed) > limits.CHARACTERS:
            raise InputError(
                f"The text has {len(typed):,} characters; the limit is {limits.CHARACTERS:,}.",
                "Name its repeated parts with lets.",
                origin,
            )
        source = Source(_normalised(typed, _SPELLINGS), origin, _normalised(typed, _KEEPING_SIGNS))
        formula = _LABEL.sub(lambda label: "_" * len(label[0]), source.text)
        if found := re.search(rf"(\w*?)([{_RAISED}]+)", formula):
            power = f"{found[1]}**{found[2].translate(_LOWERED)}"
            fix = f"Write `{power}`."
            if found[2] == "ᵀ":
                fix = f"Write `{found[1]}.T @ ...` for a transpose, or `{power}` for a power."
            raise source.error_at(*found.span(), "A superscript is not read.", fix)
        for found in _GROUPED_DIGITS.finditer(formula):
            if re.search(r", ?0", found[0]):  # such a group is no number of its own
                raise source._comma_error(found)
        for pattern, problem, fix in _REFUSED:
            if found := re.search(pattern, formula):
                raise source.error_at(*found.span(), found.expand(problem), found.expand(fix))
        return source

    def error_at(self, start: int, stop: int, problem: str, fix: str = "") -> InputError:
        left = max(0, min(start - _BEFORE, len(self.text) - _SHOWN))
        shown = self.text[left : left + _SHOWN]
        marks = " " * (start - left) + "^" * max(1, min(stop, left + _SHOWN) - start)
        heading = [f"  {self.origin}"] if self.origin else []
        lines = [*heading, f"    {shown}", f"    {marks}"]
        return InputError(problem, fix, "\n".join(lines))

    def error(self, node: ast.expr | ast.keyword, problem: str, fix: str = "") -> InputError:
        return self.error_at(node.col_offset, node.end_col_offset or 0, problem, fix)

    def refuse_grouped_digits(self, items: list[ast.expr]) -> None:
        """Refuse `1,500` if its comma is one of those between the items."""
        commas = {item.end_col_offset for item in items[:-1]}
        for found in _GROUPED_DIGITS.finditer(self.text):
            if commas.intersection(range(*found.span())):
                raise self._comma_error(found)

    def _comma_error(self, found: re.Match[str]) -> InputError:
        digits = re.sub(r"\D", "", found[0])
        fix = f"Write `{digits}`. Between two numbers, put a space after the comma."
        return self.error_at(*found.span(), "A comma splits this number in two.", fix)

    def segment(self, node: ast.expr) -> str:
        return self.text[node.col_offset : node.end_col_offset]

    def typed_sign(self, node: ast.BinOp) -> str:
        """`^`, a dot or a cross, if the operation was typed so; and otherwise nothing."""
        between = self.with_signs[node.left.end_col_offset : node.right.col_offset]
        return next((sign for sign in "^·×" if sign in between), "")

    def expression(self, start: int = 0, stop: int | None = None) -> ast.expr:
        """The syntax tree of a part of the text, with positions in the whole."""
        part = self.text[start:stop]
        start += len(part) - len(part.lstrip())
        if not (part := part.strip()):
            raise self.error_at(start, start, "Something is missing here.", "Write a term.")
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(part, mode="eval").body
        except (RecursionError, MemoryError):
            raise self.error_at(start, start, *limits.TOO_DEEP) from None
        except SyntaxError as failure:
            raise self._syntax_error(start, part, failure) from None
        for node in ast.walk(tree):
            if isinstance(node, ast.expr | ast.keyword | ast.arg):
                node.col_offset += start
                node.end_col_offset = start + (node.end_col_offset or 0)
        return tree

    def _syntax_error(self, start: int, part: str, failure: SyntaxError) -> InputError:
        at = start + (failure.offset or len(part) + 1) - 1
        if "too many" in failure.msg:
            return self.error_at(at, at, *limits.TOO_DEEP)
        if "Exceeds the limit" in failure.msg:
            return self.error_at(start, start, *limits.LONG_NUMBER)
        if found := re.search(r"(?<![<>=!])=(?!=)", part):
            at = start + found.start()
            return self.error_at(at, at, "`=` does not compare.", "Write `==`, `<=` or `>=`.")
        problem = f"This is not a formula: {failure.msg.split('. ')[0]}."
        return self.error_at(at, at, problem, "Write it as Python would, with every `*`.")

    def number(self, node: ast.Constant) -> Fraction:
        """A literal's exact value, from its digits: 0.1 is 1/10."""
        if type(node.value) not in (int, float):
            fix = "Only numbers such as `2`, `0.1` and `1e-6` are constants."
            raise self.error(node, f"`{self.segment(node)}` is not in the language.", fix)
        digits = self.segment(node).lower().replace("_", "")
        if len(digits) > limits.DIGITS or len(digits.partition("e")[2].lstrip("+-0")) > 3:
            raise self.error(node, *limits.LONG_NUMBER)
        return Fraction(digits)
