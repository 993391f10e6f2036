"""Exact evaluation: the kernel, joined to the instances and fast paths that it cannot import."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, cast

from theorycheck.backends.proposals import Proposals, by_fast_path, plain
from theorycheck.core.analysis import may_be_infinite
from theorycheck.core.arithmetic.work import SECOND, metered
from theorycheck.core.errors import TooMuchWork
from theorycheck.core.rewrite import substitute
from theorycheck.core.terms import Call, Compare, Term
from theorycheck.kernel import counterexamples
from theorycheck.kernel.counterexamples import PRECISIONS, Certificate, Goal, Status
from theorycheck.kernel.interpreter import Interpreter, Point
from theorycheck.mdp.instance import Instance
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.orders import on_one_instance
from theorycheck.syntax.text import text

WORK = 60 * SECOND  # for one instance
_HASTY_TIE_BITS = 256


def point(instance: Instance) -> Point:
    values = {name: plain(x) for name, x in instance.values.items()}
    return Point(instance.sizes, plain(instance.mdp), values)


class Trusting(Interpreter):
    """The kernel's interpreter with every fast path taken on trust. No `refuted` rests on it."""

    def call(self, term: Call) -> Any:
        if term.word.fast is None or self.is_sloped or any(map(may_be_infinite, term.args)):
            return super().call(term)
        if any(0 in self.shape(x.type.axes) for x in term.args if x.type.sort == "number"):
            return super().call(term)
        return by_fast_path(term, self.model(term.model), [*map(self.value, term.args)])


def interpreter(instance: Instance, bound: Mapping[Term, Any] | None = None) -> Interpreter:
    """Exact values of terms on one instance, by the fast paths."""
    return Trusting(point(instance), Proposals(instance.choice, instance.solutions), bound)


def certify(
    claim: Claim,
    instance: Instance,
    precisions: tuple[int, ...] = PRECISIONS,
    work: float = WORK,
    hasty: bool = False,
    confirm: bool = True,
) -> Certificate:
    """Judge one exact instance. Raises `TooMuchWork` if that takes more than the work given.

    The fast paths take the first look, and the kernel then confirms a counterexample on its own.
    Unless `confirm`, that is left to the caller. A hasty judgement calls two sides tied as soon as
    they agree to about 75 digits.
    """
    is_given = claim.statement.mdp is not None
    conclusion = on_one_instance(claim.conclusion)
    goal = Goal(claim.setting, claim.variables, claim.assumptions, conclusion, is_given)
    proposals = Proposals(instance.choice, instance.solutions)
    tie_bits = min(precisions[-1] // 2, _HASTY_TIE_BITS if hasty else precisions[-1])

    def judged_by(kind: type[Interpreter]) -> Certificate:
        fresh = partial(kind, point(instance), proposals)
        return counterexamples.check(goal, fresh, precisions, tie_bits)

    with metered(work):
        certificate = judged_by(Trusting)
        if confirm and certificate.status is Status.FAILS:
            certificate = judged_by(Interpreter)
    if certificate.solved and (entry := certificate.entry):
        names: dict[Term, Term] = {solution: x for x, solution in certificate.solved.items()}
        comparison = cast(Compare, substitute(entry.comparison, names))
        certificate = replace(certificate, entry=replace(entry, comparison=comparison))
    if certificate.unsolved:
        return replace(
            certificate, reason=f"no solution could be certified for `{text(certificate.unsolved)}`"
        )
    if certificate.unmet and not certificate.undecided:
        return replace(certificate, reason=f"it breaks `{text(certificate.unmet)}`")
    return certificate


def is_counterexample(claim: Claim, instance: Instance) -> bool:
    """Whether the kernel confirms it, within the work allowed for one instance."""
    with suppress(TooMuchWork):
        return certify(claim, instance).status is Status.FAILS
    return False
