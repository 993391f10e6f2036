"""Which assumptions are needed?

A set of assumptions is enough only if the claim is proved from it, or the instructor accepts it. A
search that finds nothing settles nothing, since the claim may fail beyond it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any, TypeAlias, Unpack, overload

from theorycheck.apps import blocks
from theorycheck.apps.teaching.exercises.exercise import (
    BRIEF,
    GLANCE,
    GRADING,
    Exercise,
    Mark,
    Options,
    choices,
    fails_at_once,
    without_unread_lets,
)
from theorycheck.apps.teaching.premises import without
from theorycheck.core.arithmetic.work import SECOND
from theorycheck.core.errors import InputError
from theorycheck.io.document import Block, Items, Math
from theorycheck.library import read
from theorycheck.search import rendering
from theorycheck.search.refute import search
from theorycheck.search.result import Result
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.latex import latex
from theorycheck.syntax.text import text
from theorycheck.syntax.theorem import Theorem
from theorycheck.verdicts.judge import quickly_proved
from theorycheck.verdicts.steps import Proof

Kept: TypeAlias = frozenset[int]  # the numbers of some assumptions

LONG_SEARCH = replace(GRADING, seed=1, effort=1.3)
_PROVING = SECOND  # the prover's work on the claim, and on each of its steps
_FAILS = "They are not enough: this instance meets them, and the claim fails on it."
_ENOUGH = Mark(1, "proved", "With these alone the claim is proved.")
_ACCEPTED = Mark(1, "unrefuted", "The instructor accepts these. No counterexample was found.")


def _unsettled(what: str) -> Mark:
    return Mark(0, "inconclusive", f"{what} So it earns nothing unless the instructor accepts it.")


def _assuming_only(claim: Claim, kept: Kept) -> Claim:
    return claim.revised(assumptions=(claim.stated_assumptions[k - 1] for k in sorted(kept)))


def _is_proved(claim: Claim) -> bool:
    return quickly_proved(claim, GRADING) is not None


def _where_defined(claim: Claim, proved: Result) -> Mark:
    """A proof covers the instances on which the claim has a value, and that must be all of them.

    A condition that fails under all of the assumptions is the instructor's, and is let pass.
    """
    is_settled = not proved.wherever_in_words
    for condition in proved.wherever:
        defined = proved.claim.revised(condition)
        if fails_at_once(claim.revised(condition).statement) or _is_proved(defined):
            continue
        if (found := search(defined, BRIEF)).counterexample:
            needs = f"The claim has a value only where `{text(condition)}`"
            return Mark.shown_by(found, 0, f"They are not enough. {needs}, and they allow this.")
        is_settled = False
    return _ENOUGH if is_settled else _unsettled(f"With these the claim is {proved.headline}.")


@cache
def _sufficiency(theorem: Theorem, kept: Kept, is_accepted: bool) -> Mark:
    """The mark that the assumptions would earn if it were only asked that they are enough."""
    claim = read(theorem.statement)
    dropped = [x for k, x in enumerate(claim.stated_assumptions, 1) if k not in kept]
    found = without(claim, dropped, GLANCE)
    rest, result = found.result.claim, found.result
    if found.meaningless:
        instance, why = found.meaningless
        shown = rendering.witness(rest, instance, None)
        return Mark(0, "certified", f"They are not enough. They allow this, and {why}.", shown)
    if not result.counterexample:
        proof = Proof.of(theorem, rest.statement, _PROVING)
        if not is_accepted and (proved := proof.quickly_proved(0, GRADING)) is not None:
            return _where_defined(claim, proved)
        result = search(rest, LONG_SEARCH)
    if result.counterexample:
        return Mark.shown_by(result, 0, _FAILS)
    if is_accepted:
        return _ACCEPTED
    return _unsettled("With these alone the claim was neither proved nor refuted.")


@dataclass(frozen=True, eq=False, repr=False)
class Needed(Exercise):
    accept: Sequence[Sequence[int]] = ()
    kind = "needed"
    if_too_hard = "Add a `step` for the prover, or list the right answers, as in `accept=[[1, 3]]`."

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(set(self.claim.stated_assumptions)) < max(2, self._count):
            raise self.flaw("it needs at least two assumptions to choose from, and none twice")
        if any(x < y for x in self._accepted for y in self._accepted):
            raise self.flaw("an answer in its `accept` has an assumption to spare, given another")

    @property
    def _count(self) -> int:
        return len(self.claim.stated_assumptions)

    def _read(self, answer: Any) -> Kept:
        return frozenset(choices(answer, self._count, "assumption"))

    @cached_property
    def _accepted(self) -> list[Kept]:
        given = self.accept
        if not isinstance(given, list | tuple) or not all(type(x) in (list, tuple) for x in given):
            raise self.flaw("its `accept` is not a list of answers, such as `[[1, 3], [2]]`")
        try:
            return [self._read(list(x)) for x in given]
        except InputError as error:
            raise self.flaw(f"in its `accept`, {error.problem.rstrip('.')}") from None

    def task(self) -> Iterator[Block]:
        written = self.claim.stated_assumptions
        yield blocks.statement(without_unread_lets(self.claim).revised(assumptions=()))
        yield "This is true under all of these assumptions together:"
        yield Items([[(Math(latex(x), text(x)),)] for x in written], numbered=True)
        yield (
            "Answer with the numbers of those that you keep, as in `1, 3`, or with `none`. They "
            "must be enough, with none to spare."
        )

    def _enough(self, kept: Kept) -> Mark:
        mark = _sufficiency(self.theorem, kept, kept in self._accepted)
        if kept in self._accepted and not mark.score:
            raise self.flaw(f"it accepts {sorted(kept)}, which has a counterexample")
        return mark

    def _is_refuted(self, kept: Kept) -> bool:
        rest = _assuming_only(self.claim, kept)
        return fails_at_once(rest.statement) or self._enough(kept).basis == "certified"

    def solution(self) -> list[int]:
        for kept in self._accepted:
            self._full_marks(sorted(kept), f"its answer {sorted(kept)}")
        if self._accepted:
            return sorted(self._accepted[0])
        kept = frozenset(range(1, self._count + 1))
        for k in sorted(kept, reverse=True):
            kept = kept if self._is_refuted(kept - {k}) else kept - {k}
        if self._is_refuted(kept):
            raise self.flaw("it is false even with all of its assumptions")
        return sorted(kept)

    def _spare(self, kept: Kept, fewer: Kept) -> Mark:
        basis, k = self._enough(fewer).basis, min(kept - fewer)
        if kept in self._accepted:
            raise self.flaw(f"it accepts {sorted(kept)}, of which {k} is to spare")
        how = "the claim is still proved" if basis == "proved" else "an accepted answer is left"
        return Mark(0, basis, f"Assumption {k} is to spare: without it {how}.")

    def _mark(self, answer: Any) -> Mark:
        kept = self._read(answer)
        if (fewer := next((x for x in self._accepted if x < kept), None)) is not None:
            return self._spare(kept, fewer)
        if (mark := self._enough(kept)).basis == "certified":
            return mark
        doubtful = []
        for k in (k for k in sorted(kept) if not self._is_refuted(kept - {k})):
            if self._enough(kept - {k}).score:
                return self._spare(kept, kept - {k})
            doubtful.append(k)
        if doubtful and mark.basis == "proved":
            needs = f"assumption {doubtful[0]} was shown neither to be needed nor to be spare"
            return _unsettled(f"These are enough, but {needs}.")
        if kept and mark.score and not doubtful:
            return replace(mark, feedback=f"{mark.feedback} Dropping any one of them breaks it.")
        return mark


@overload
def needed(theorem: Theorem, /) -> Exercise: ...
@overload
def needed(
    *, accept: Sequence[Sequence[int]] = (), **options: Unpack[Options]
) -> Callable[[Theorem], Exercise]: ...
def needed(theorem: Theorem | None = None, /, **options: Any) -> Any:
    """Ask for enough of the theorem's assumptions, with none to spare. Any such set will do.

    `accept` lists answers that earn full marks on the instructor's word, where no proof is found.
    """
    return partial(Needed, **options) if theorem is None else Needed(theorem, **options)
