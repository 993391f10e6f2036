"""Repair a false bound.

An answer passes four tests. It is built from the quantities on offer, so that it cannot be the left
side in disguise. It has a value wherever the reference has one, which is the right side of the
instructor's theorem. It is proved, or is proved to be at least the reference: no search could
show that a bound holds at every scale. And it is not far above the reference. Only that last test
is confined to a range of gamma and of counts.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, reduce
from math import inf
from typing import Any, Unpack

import numpy as np

from theorycheck.apps import blocks
from theorycheck.apps.teaching.exercises import looseness
from theorycheck.apps.teaching.exercises.bounds import (
    FUNCTIONS,
    meaning,
    provisos,
    quantities,
    with_unknowns,
)
from theorycheck.apps.teaching.exercises.exercise import (
    BRIEF,
    GRADING,
    Exercise,
    Mark,
    Options,
    without_unread_lets,
)
from theorycheck.apps.teaching.exercises.instances import (
    LONGEST_HORIZON,
    drawn,
    horizons_below,
    judged_on,
    lengthened,
    rescaled,
    small_refutation,
    unevaluable,
)
from theorycheck.apps.teaching.premises import assuming, meeting
from theorycheck.backends.exact import certify
from theorycheck.core.arithmetic.work import SECOND
from theorycheck.core.build import compare
from theorycheck.core.errors import InputError
from theorycheck.core.rewrite import rewrite
from theorycheck.core.terms import Compare, Named, Term, literal, written
from theorycheck.io.document import Block
from theorycheck.kernel.counterexamples import Status
from theorycheck.mdp.instance import Instance
from theorycheck.prover.evident import is_evident
from theorycheck.search.coverage import Coverage
from theorycheck.search.extremes import ExtremePass
from theorycheck.search.refute import refutation, search
from theorycheck.search.result import Result, Verdict
from theorycheck.search.shapes import Ranges
from theorycheck.search.space import Space
from theorycheck.search.tightness import tightest
from theorycheck.syntax.bodies import Step
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.text import text
from theorycheck.syntax.theorem import Theorem
from theorycheck.verdicts.steps import Proof

LOOSEST = 10  # the factor above the reference at which a bound earns nothing

LONG_SEARCH = replace(GRADING, effort=2, ranges=Ranges(gap=1e-12))
_COMPARING = 0.3 * SECOND  # the prover's work on two bounds
_WORST_CASE = replace(GRADING, effort=0.06)
_EXTREME_WORK, _FAR_WORK = SECOND, SECOND / 20  # for all the scales, and for one instance
_HORIZONS_TRIED = 2  # the shortest of those at which a bound is below the reference
_OF_THE_MDP = {"discounted": ("gamma",), "episodic": ("H",)}
_CASES = {
    "discounted": ("gamma == 1/2", "gamma == 999/1000"),
    "episodic": ("H == 2", "H == 5"),
}


def _is_proved(claim: Claim) -> bool:
    from theorycheck.prover.size_free import prove

    if prove(claim, _COMPARING).proved:
        return True
    general = with_unknowns(claim) if isinstance(claim.conclusion, Compare) else claim
    return general.variables != claim.variables and prove(general, _COMPARING).proved


@dataclass(frozen=True, eq=False, repr=False)
class Repair(Exercise):
    false_bound: str
    using: Sequence[str] = ()
    also: Sequence[str] = ()
    gamma: looseness.Range | None = None
    counts: looseness.Range | None = None
    kind = "repair"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_texts("using", self.using)
        self._require_texts("also", self.also)
        for option, given in self._ranges.items():
            if given is not None and not looseness.is_range(option, given):
                example = looseness.USUAL[option]
                raise self.flaw(f"its `{option}` is {given!r}, and not a range such as {example}")
        if not isinstance(x := self.claim.conclusion, Compare) or x.op != "<=":
            raise self.flaw("its claim is not of the form `left <= bound`")
        if self._foreign(self._left) is None:
            raise self.flaw("its left side can be built from the quantities on offer")

    @property
    def _left(self) -> Term:
        return written(self.claim.conclusion.children[0])

    @property
    def _reference(self) -> Term:
        return written(self.claim.conclusion.children[1])

    @property
    def _ranges(self) -> dict[str, looseness.Range | None]:
        return {"gamma": self.gamma, "counts": self.counts}

    @cached_property
    def _full_answers(self) -> tuple[Term, ...]:
        return self._reference, *(written(self.claim.read(x)) for x in self.also)

    @cached_property
    def _measured_where(self) -> tuple[Term, ...]:
        """The ranges over which looseness counts. A usual one gives way to the assumptions."""
        found: tuple[Term, ...] = ()
        for option, given in self._ranges.items():
            more = looseness.conditions(self.claim, option, given or looseness.USUAL[option])
            narrowed = (*self.claim.stated_assumptions, *found, *more)
            if more and meeting(self.claim.revised(assumptions=narrowed), BRIEF):
                found += tuple(more)
            elif more and given:
                raise self.flaw(f"no instance meets its assumptions and its range of {option}")
        return found

    @cached_property
    def _offered(self) -> tuple[Term, ...]:
        """In an order that does not tell which of them the reference holds."""
        extra = (self.false_bound, *_OF_THE_MDP.get(self.claim.setting, ()), *self.using)
        terms = [*self._full_answers, *map(self.claim.read, extra)]
        found = {meaning(x): x for term in terms for x in quantities(term)}.values()
        return tuple(sorted(found, key=lambda x: (len(text(x)), text(x))))

    def _that(self, op: str, left: Term, right: Term) -> Claim:
        return self.claim.revised(compare(op, left, right))

    @cached_property
    def _printed(self) -> Claim:
        """The false claim, as a student has it."""
        claim = self._that("<=", self._left, self.claim.read(self.false_bound))
        return without_unread_lets(claim, self._offered)

    @property
    def _rule(self) -> str:
        offered = ", ".join(f"`{text(x)}`" for x in self._offered)
        return f"Build it from numbers, arithmetic, {', '.join(FUNCTIONS)}, and {offered}."

    def task(self) -> Iterator[Block]:
        yield blocks.statement(self._printed)
        yield f"This is false. Answer with a new right side that makes it true. {self._rule}"
        where = " and ".join(f"`{text(x)}`" for x in self._measured_where)
        yield (
            "A true bound that is at most K times the reference answer earns 1/K of the points, up "
            f"to all of them. From K = {LOOSEST} on it earns nothing."
        ) + (f" K is measured where {where}, but the bound must hold everywhere." if where else "")

    def solution(self) -> str:
        if not search(self._printed, LONG_SEARCH, small=False).counterexample:
            raise self.flaw("the bound to be repaired could not be refuted")
        for other in self._full_answers[1:]:
            self._full_marks(text(self._written_out(other)), f"its other answer `{text(other)}`")
        return text(self._written_out(self._reference))

    def _written_out(self, term: Term) -> Term:
        """The term without the lets that a student does not have."""

        def rule(x: Term) -> Term | None:
            if isinstance(x, Named) and x.name not in self._printed.scope.names:
                return self._written_out(x.body)
            return None

        return rewrite(term, rule)

    @cached_property
    def _worst_cases(self) -> list[Instance]:
        """Where the reference is nearest to failing, anything less is likeliest to fail."""
        cases = [*([x] for x in _CASES.get(self.claim.setting, ("S == 3",))), []]
        narrowed = (assuming(self.claim, *case) for case in cases)
        return self._usable(found for x in narrowed if (found := tightest(x, _WORST_CASE).instance))

    def _usable(self, instances: Iterable[Instance]) -> list[Instance]:
        found = [(x, judged_on(self.claim, x)) for x in instances]
        if any(certificate.status is Status.FAILS for _, certificate in found):
            raise self.flaw("its reference bound is false")
        usable = [x for x, certificate in found if certificate.status is not Status.UNUSABLE]
        signed = self._that(">=", self._reference, literal(0))
        if any(judged_on(signed, x).status is Status.FAILS for x in usable):
            raise self.flaw("its reference bound can be negative, so no ratio to it gives a mark")
        return usable

    @cached_property
    def _ordinary(self) -> list[Instance]:
        return self._usable(drawn(self.claim))

    @cached_property
    def _far(self) -> list[Instance]:
        """The worst cases at scales that no search reaches, where a huge constant runs out."""
        return [y for x in self._worst_cases for y in rescaled(self.claim, x)]

    def _read(self, answer: Any) -> Term:
        if type(answer) not in (str, int, float):
            raise InputError("The answer is not a formula.", "Give the bound as text.")
        match bound := self._printed.read(str(answer)):
            case Compare(_, "<=", left, right) if meaning(left) == meaning(self._left):
                bound = right
        if bound.type.sort != "number":
            fix = (
                f"Give one bound on `{text(self._left)}`, with no `and`, `or` or other comparison."
            )
            raise InputError(f"The answer is {bound.type}, and not a bound.", fix)
        if (foreign := self._foreign(bound)) is not None:
            raise InputError(f"The bound may not use `{text(foreign)}`.", self._rule)
        return written(bound)

    def _foreign(self, term: Term) -> Term | None:
        offered = set(map(meaning, self._offered))
        return next((x for x in quantities(term) if meaning(x) not in offered), None)

    def _undefined(self, bound: Term) -> Mark | None:
        excused = tuple(provisos(self.claim, self._reference))
        for proviso in (x for x in dict.fromkeys(provisos(self.claim, bound)) if x not in excused):
            defined = self.claim.revised(proviso, (*self.claim.stated_assumptions, *excused))
            if not (is_evident(proviso, claim=self.claim) or _is_proved(defined)):
                needs = f"The bound has a value only where `{text(proviso)}`"
                if (result := search(defined, BRIEF)).counterexample:
                    return Mark.shown_by(result, 0, f"{needs}, which fails on this instance.")
                return Mark(0, "inconclusive", f"{needs}, and that was neither proved nor refuted.")
        return None

    def _refuted_on(self, claim: Claim, instances: Iterable[Instance]) -> Result | None:
        """By exact evaluation. A search goes by floats, and `x - x` for a huge x would blind it."""
        for instance in instances:
            certificate = judged_on(claim, instance)
            if certificate.status is Status.FAILS:
                return small_refutation(claim, instance)
            if certificate.status is Status.UNUSABLE:
                raise unevaluable(certificate)
        return None

    def _holds_by_proof(self, bound: Term) -> bool:
        """The instructor's steps and theorem serve as lemmas, if they are proved."""
        lemmas = (*self.theorem.steps, Step(self.claim.statement, ""))
        statement = self._that("<=", self._left, bound).statement
        return Proof(statement, lemmas).quickly_proved(0, GRADING) is not None

    def _soon_refuted(self, claim: Claim) -> Result | None:
        """At the reference's worst cases, by a brief search, or at extreme scales."""
        if (result := self._refuted_on(claim, self._worst_cases)) is not None:
            return result
        if (result := search(claim, BRIEF)).counterexample:
            return result
        if counterexample := self._at_extremes(claim):
            return refutation(claim, counterexample, GRADING.seed, Coverage())
        return None

    @cache  # noqa: B019 (an exercise lasts as long as its module)
    def _standing(self, given: Term) -> Verdict:
        """The verdict on one of the instructor's own bounds."""
        if self._holds_by_proof(given):
            return Verdict.PROVED
        result = self._soon_refuted(claim := self._that("<=", self._left, given))
        verdict = (search(claim, LONG_SEARCH) if result is None else result).verdict
        if verdict is not Verdict.UNREFUTED:
            raise self.flaw(f"its bound `{text(given)}` is {verdict}")
        return verdict

    def _truth(self, bound: Term) -> Verdict | Mark:
        """The verdict on a bound that earns marks, or else its mark."""
        claim = self._that("<=", self._left, bound)
        if (result := self._refuted_on(claim, self._ordinary)) is None:
            below = (x for x in self._full_answers if self._is_at_most(x, bound))
            if (given := next(below, None)) is not None:
                return self._standing(given)
            result = self._soon_refuted(claim)
        if result is None and self._holds_by_proof(bound):
            return Verdict.PROVED
        result = search(claim, LONG_SEARCH) if result is None else result
        if result.counterexample:
            feedback = "The bound is false: on this instance the left side is above it."
            return Mark.shown_by(result, 0, feedback)
        feedback = (
            "No counterexample was found, but the bound was not proved, nor shown to be at least "
            "the reference. It may fail beyond the search, so it earns nothing unless the "
            "instructor accepts it."
        )
        return Mark(0, "inconclusive", feedback)

    def _is_at_most(self, small: Term, large: Term) -> bool:
        return meaning(small) == meaning(large) or _is_proved(self._that("<=", small, large))

    def _at_extremes(self, claim: Claim) -> Instance | None:
        """A counterexample made from the reference's worst cases, at scales past any search."""
        bound = written(claim.conclusion.children[1])
        longer = (
            lengthened(claim, instance, horizon)
            for instance in self._worst_cases
            for horizon in self._horizons_below(bound, instance)[:_HORIZONS_TRIED]
            if horizon <= LONGEST_HORIZON
        )
        for instance in longer:
            if certify(claim, instance, confirm=False).status is Status.FAILS:
                return instance
        extremes = ExtremePass(
            Space(claim, Ranges()), np.random.default_rng(GRADING.seed), Coverage()
        )
        if found := extremes.counterexample(self._worst_cases, _EXTREME_WORK):
            return found
        failing = (x for x in self._far if judged_on(claim, x, _FAR_WORK).status is Status.FAILS)
        return next(failing, None)

    def _horizons_below(self, bound: Term, instance: Instance) -> list[int]:
        """Those at which the bound would be below the reference, if only H changed."""
        if self.claim.setting != "episodic":
            return []
        return horizons_below(self._that(">=", bound, self._reference), instance)

    def _excess(self, bound: Term) -> looseness.Excess | None:
        """Where the bound is furthest above the largest of the answers that earn full marks."""
        largest = reduce(lambda x, y: self.claim.term("max(x, y)", x=x, y=y), self._full_answers)
        narrowed = (*self.claim.stated_assumptions, *self._measured_where)
        claim = self.claim.revised(compare("<=", bound, largest), narrowed)
        return looseness.excess(claim, (*self._worst_cases, *self._ordinary, *self._far), LOOSEST)

    def _mark(self, answer: Any) -> Mark:
        bound = self._read(answer)
        if mark := self._undefined(bound):
            return mark
        if isinstance(verdict := self._truth(bound), Mark):
            return verdict
        holds, basis = "The bound is proved", str(verdict)
        if verdict is not Verdict.PROVED:
            holds = "The bound follows from the instructor's, which is unrefuted and not proved"
        if any(self._is_at_most(bound, x) for x in self._full_answers):
            return Mark(1, basis, f"{holds}. It is as tight as the reference.")
        excess = self._excess(bound)
        if not excess or (score := round(1 / excess.ratio, 2)) == 1:
            return Mark(1, basis, f"{holds}. A search found it no looser than the reference.")
        ratio, earns = excess.ratio, f"so it earns 1/{excess.ratio:.4g} of the points"
        if ratio >= LOOSEST:
            score, earns = 0, f"so it earns nothing: the limit is {LOOSEST} times"
        times = f"{ratio:.4g} times the reference" if ratio < inf else "above a reference of 0"
        feedback = f"{holds}. But on this instance it is {times}, {earns}."
        return Mark(score, basis, feedback, excess.shown(self._printed))


def repair(
    false_bound: str,
    using: Sequence[str] = (),
    *,
    also: Sequence[str] = (),
    gamma: looseness.Range | None = None,
    counts: looseness.Range | None = None,
    **options: Unpack[Options],
) -> Callable[[Theorem], Exercise]:
    """Show the theorem with `false_bound` for its right side, and ask for a true one.

    An answer may use the quantities in the bounds, gamma or H, and the terms in `using`. The bounds
    in `also` earn full marks too. Looseness is measured over the ranges `gamma` and `counts`.
    """
    if not isinstance(false_bound, str):
        fix = 'Write `@repair("eps")`, or `@repair("eps", using=["t"])`.'
        raise InputError("`repair` takes the false bound as text.", fix)
    return lambda theorem: Repair(theorem, false_bound, using, also, gamma, counts, **options)
