"""Bounds up to a constant: `left <= O(right)`."""

from __future__ import annotations

from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING

from theorycheck.core import build
from theorycheck.core.errors import InputError
from theorycheck.core.rewrite import rewrite
from theorycheck.core.spreading import spread
from theorycheck.core.terms import Call, Compare, Form, Reduce, Term, literal, walk, written

if TYPE_CHECKING:
    from theorycheck.syntax.claim import Claim

_CACHED_CLAIMS = 64
_INFINITY = build.arithmetic("ratio", literal(1), literal(0))


def _uses(*terms: Term) -> list[Call]:
    return [x for x in walk(*terms) if isinstance(x, Call) and x.word.name == "O"]


def is_up_to_a_constant(claim: Claim) -> bool:
    return bool(_uses(claim.conclusion))


def is_misplaced(claim: Claim) -> bool:
    """Whether there is an `O` that is not the whole larger side of the claim's one inequality."""
    if not _uses(*claim.assumptions, claim.conclusion):
        return False
    condition, others = claim.conclusion, list(claim.assumptions)
    while isinstance(condition, Reduce) and condition.op == "all":
        others += condition.clauses
        condition = condition.body
    if not (isinstance(condition, Compare) and condition.op in ("<=", ">=")) or claim.draws:
        return True
    small, large = map(written, condition.children[:: 1 if condition.op == "<=" else -1])
    return large not in _uses(large) or bool(_uses(small, *large.children, *others))


def check_place(claim: Claim) -> None:
    if is_misplaced(claim):
        raise InputError(
            "`O(...)` can only be the whole larger side of one inequality, with no draws.",
            "Write `left <= O(right)`, and move any other term to the left: `x - y <= O(z)`. "
            "That form can be checked and repaired.",
        )


@lru_cache(maxsize=_CACHED_CLAIMS)
def on_one_instance(condition: Term) -> Term:
    """The condition with an `O` that stays finite wherever the smaller side is infinite.

    The word `O(x)` is infinite if x is positive, but no multiple of a finite x reaches infinity.
    """
    match condition:
        case Reduce(op="all", clauses=clauses, body=body) if _uses(body):
            return build.reduction("all", clauses, on_one_instance(body))
        case Compare(op="<=" | ">=" as op):
            direction = 1 if op == "<=" else -1
            small, large = condition.children[::direction]
            if isinstance(order := written(large), Call) and order.word.name == "O":
                bound = spread(order.args[0], large.type.axes)
                is_finite = build.arithmetic("<", small, _INFINITY)
                reach = build.arithmetic("*", large, is_finite)
                finite = Form(
                    large.type, build.arithmetic("max", bound, reach), "O({})", order.args
                )
                return build.compare(op, *(small, finite)[::direction])
    return condition


def with_constant(claim: Claim, c: Fraction | int) -> Claim:
    """The claim with `c * right` for `O(right)`. One with no `O` is left as it is."""
    if not (uses := _uses(claim.conclusion)):
        return claim
    bound = written(uses[0].args[0])
    bound = bound if c == 1 else build.arithmetic("*", literal(c), bound)
    return claim.revised(rewrite(claim.conclusion, lambda x: bound if x is uses[0] else None))
