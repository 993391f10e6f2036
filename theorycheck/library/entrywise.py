"""Functions of numbers, applied entry by entry, and the connectives of conditions."""

from functools import partial, reduce

from theorycheck.core import build
from theorycheck.core.terms import Call, Compare, Defined, Logic, Not, Term, Where, literal
from theorycheck.library.glossary import Glossary

glossary = Glossary(reads_mdp=False)
define = glossary.define


def _operation(signature: str, meaning: str, latex: str, increasing: bool = False) -> None:
    op = signature.partition("(")[0]
    define(
        f"{signature} -> Any", partial(build.arithmetic, op), meaning, latex, increasing=increasing
    )


_operation("abs(x: Any)", "The absolute value.", r"\left|#1\right|")
_operation("sqrt(x: Any)", "The square root.", r"\sqrt{#1}", increasing=True)
_operation("exp(x: Any)", "The exponential.", r"\exp\left(#1\right)", increasing=True)
_operation("log(x: Any)", "The natural logarithm.", r"\ln\left(#1\right)", increasing=True)
_operation(
    "floor(x: Any)",
    "The largest whole number that is at most x.",
    r"\left\lfloor #1\right\rfloor",
    increasing=True,
)
_operation(
    "max(x: Any, y: Any)",
    "The larger, entry by entry.",
    r"\max\left\{#1, #2\right\}",
    increasing=True,
)
_operation(
    "min(x: Any, y: Any)",
    "The smaller, entry by entry.",
    r"\min\left\{#1, #2\right\}",
    increasing=True,
)
_operation(
    "ratio(x: Any, y: Any)",
    "x / y, where 0/0 is 0, and any other x / 0 is infinite with the sign of x.",
    r"\frac{#1}{#2}",
)
_operation(
    "relent(x: Any, y: Any)",
    "`x * log(x / y)` if neither is negative. It is 0 if `x` is, and infinite if `y` alone is.",
    r"#(1) \ln\frac{#1}{#2}",
)
define(
    "ceil(x: Any) -> Any",
    "-floor(-x)",
    "The least whole number that is at least x.",
    r"\left\lceil #1\right\rceil",
)


define(
    "O(x: Any) -> Any",
    "ratio(max(x, 0), 0)",  # on one instance, a positive bound can be made as large as one likes
    "In `left <= O(x)`: x times some positive constant, the same on every instance.",
    r"O\left(#1\right)",
)


def _opened(condition: Term) -> Term:
    """What a let or a connective means. A property of the MDP has no entries, so it stays whole."""
    while isinstance(condition, Defined) or (
        isinstance(condition, Call) and not (condition.word.fast or condition.word.reads_mdp)
    ):
        condition = condition.body
    return condition


def _compares_arrays(condition: Term) -> bool:
    match condition := _opened(condition):
        case Compare(left=left):
            return bool(left.type.axes)
        case Logic() | Not():
            return any(map(_compares_arrays, condition.children))
        case Where(then=then, otherwise=otherwise):
            return _compares_arrays(then) or _compares_arrays(otherwise)
    return False


def _indicator(condition: Term) -> Term:
    build.require("condition", condition)
    match _opened(condition):
        case Compare(op=op, left=left, right=right):
            return build.arithmetic(op, left, right)
        case Logic(op=op, args=parts) if _compares_arrays(condition):
            join = partial(build.arithmetic, "min" if op == "and" else "max")
            return reduce(join, map(_indicator, parts))
        case Not(term=inner):
            return build.arithmetic("-", literal(1), _indicator(inner))
        case Where(condition=test, then=then, otherwise=otherwise):
            return build.where(test, _indicator(then), _indicator(otherwise))
    return build.where(condition, literal(1), literal(0))


define(
    "indicator(c: Condition) -> Any",
    _indicator,
    "1 where the condition holds and 0 elsewhere, entry by entry.",
    r"\mathbf{1}\left[#1\right]",
    typed_by_body=True,
)
define(
    "implies(p: Condition, q: Condition) -> Condition",
    "not p or q",
    "q holds if p does.",
    r"\left(#1 \;\Rightarrow\; #2\right)",
)
define(
    "iff(p: Condition, q: Condition) -> Condition",
    "implies(p, q) and implies(q, p)",
    "Both hold, or neither.",
    r"\left(#1 \;\Leftrightarrow\; #2\right)",
)
define(
    "unless(x: Any, obstacle: Any) -> Any",
    partial(build.arithmetic, "unless"),
    "x where the obstacle is 0, and undefined elsewhere.",
    internal=True,
)
