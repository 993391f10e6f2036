"""Repair a false bound.

An answer passes four gates, in order. It is built from the quantities on offer, so that it cannot
be the left side in disguise. It has a value wherever the reference has one, since a search skips
the rest. It survives exact evaluation on the reference's own worst cases, and then a search. And it
is not far above the reference, which is the right side of the instructor's theorem.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from theorycheck.engine import account
from theorycheck.engine.certify import Status, certify
from theorycheck.engine.result import Result, Verdict
from theorycheck.engine.search import refutation, search
from theorycheck.engine.shapes import Ranges
from theorycheck.engine.tally import Tally
from theorycheck.errors import InputError
from theorycheck.instances.instance import Instance
from theorycheck.language.bodies import Step
from theorycheck.language.claim import Claim
from theorycheck.language.theorem import Theorem
from theorycheck.language.tree import Compare, Term, unfolded, written
from theorycheck.proofs import Proof
from theorycheck.readers.text import text
from theorycheck.teaching.exercises import bounds
from theorycheck.teaching.exercises.exercise import GRADING, Exercise, Mark
from theorycheck.teaching.script import Block
from theorycheck.teaching.walk import short
from theorycheck.tightness import Tightness, tightest
from theorycheck.words import read

LOOSEST = 10  # the factor above the reference at which a bound earns nothing

_BRIEF = replace(GRADING, effort=0.15)
_THOROUGH = replace(GRADING, seed=1, effort=2, ranges=Ranges(gap=1e-12))
_OF_THE_MDP = {
    "discounted": ("gamma", "S", "A"),
    "episodic": ("H", "S", "A"),
    "average": ("S", "A"),
}
_CASES = {
    "discounted": ("gamma == 1/2", "gamma == 999/1000"),
    "episodic": ("H == 2", "H == 5"),
    "average": ("S == 3",),
}


@dataclass(frozen=True, eq=False, repr=False)
class Repair(Exercise):
    false_bound: str
    using: tuple[str, ...]
    kind = "repair"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(x := self.claim.conclusion, Compare) or x.op != "<=":
            raise self.flaw("its claim is not of the form `left <= bound`")
        if all(x in self._offered for x in bounds.quantities(self._left)):
            raise self.flaw("its left side can be built from the quantities on offer")

    @property
    def _left(self) -> Term:
        return written(self.claim.conclusion.children[0])

    @property
    def _reference(self) -> Term:
        return written(self.claim.conclusion.children[1])

    @cached_property
    def _offered(self) -> tuple[Term, ...]:
        """In an order that does not tell which of them the reference holds."""
        extra = (self.false_bound, *_OF_THE_MDP[self.claim.setting], *self.using)
        terms = [self._reference, *map(self.claim.read, extra)]
        found = {x for term in terms for x in bounds.quantities(term)}
        return tuple(sorted(found, key=lambda x: (len(text(x)), text(x))))

    def _that(self, condition: str, *assume: str) -> Claim:
        statement = self.claim.statement
        return read(replace(statement, claim=condition, assume=(*statement.assume, *assume)))

    def _bounded_by(self, bound: Term) -> Claim:
        return self._that(f"{text(self._left)} <= {text(bound)}")

    @cached_property
    def _printed(self) -> Claim:
        return self._bounded_by(self.claim.read(self.false_bound))

    @property
    def _rule(self) -> str:
        offered = ", ".join(f"`{text(x)}`" for x in self._offered)
        return f"Build it from numbers, arithmetic, {', '.join(bounds.FUNCTIONS)}, and {offered}."

    def _task(self) -> Iterator[Block]:
        yield self._printed
        yield f"This is false. Answer with a new right side that makes it true. {self._rule}"
        yield (
            "A true bound that is at most K times the reference answer earns 1/K, up to 1. From "
            f"K = {LOOSEST} on it earns nothing."
        )

    def solution(self) -> str:
        if not search(self._printed, _THOROUGH, small=False).counterexample:
            raise self.flaw("the bound to be repaired could not be refuted")
        return text(self._reference)

    @cached_property
    def _worst_cases(self) -> list[Instance]:
        """Where the reference is nearest to failing, anything less is likeliest to fail."""
        found = []
        for case in [*([x] for x in _CASES[self.claim.setting]), []]:
            extreme = tightest(self._that(self.claim.statement.claim, *case).statement, _BRIEF)
            instance = (
                extreme.instance if isinstance(extreme, Tightness) else extreme.counterexample
            )
            if instance and certify(self.claim, instance).status is Status.FAILS:
                raise self.flaw("its reference bound is false")
            found += [instance] if instance else []
        return found

    def _read(self, answer: Any) -> Term:
        if type(answer) not in (str, int, float):
            raise InputError("The answer is not a formula.", "Give the bound as text.")
        bound = self.claim.read(str(answer))
        if (
            isinstance(bound, Compare)
            and bound.op == "<="
            and unfolded(bound.left) is unfolded(self._left)
        ):
            bound = bound.right
        if bound.type.sort != "number":
            fix = (
                f"Give one bound on `{text(self._left)}`, with no `and`, `or` or other comparison."
            )
            raise InputError(f"The answer is {bound.type}, and not a bound.", fix)
        for x in bounds.quantities(bound):
            if x not in self._offered:
                raise InputError(f"The bound may not use `{text(x)}`.", self._rule)
        return written(bound)

    def _undefined(self, bound: Term) -> Mark | None:
        excused = tuple(bounds.provisos(self._reference))
        for proviso in dict.fromkeys(bounds.provisos(bound)):
            if proviso not in excused:
                result = search(self._that(proviso, *excused), _BRIEF)
                if result.counterexample:
                    return Mark.shown_by(result, 0, "The bound has no value on this instance.")
        return None

    def _judged(self, claim: Claim) -> Result:
        """The instructor's steps and theorem serve as lemmas, if they are proved."""
        for instance in self._worst_cases:
            if certify(claim, instance).status is Status.FAILS:
                return refutation(claim, instance, GRADING.seed, Tally())
        lemmas = (*self.theorem.steps, Step(self.claim.statement, ""))
        result = Proof(claim.statement, lemmas).check(0, GRADING).result
        if result.verdict is not Verdict.UNREFUTED:
            return result
        longer = search(claim, _THOROUGH)
        return longer if longer.counterexample else result

    def _excess(self, bound: Term) -> Tightness | Result:
        """The largest bound / reference found. That instance is why any marks are lost."""
        comparison = self._that(f"{text(bound)} <= {text(self._reference)}")
        return tightest(comparison.statement, replace(GRADING, effort=0.3))

    def _mark(self, answer: Any) -> Mark:
        bound = self._read(answer)
        if mark := self._undefined(bound):
            return mark
        result = self._judged(self._bounded_by(bound))
        if result.counterexample:
            return Mark.shown_by(result, 0, "The bound is false, as this instance shows.")
        if result.verdict is Verdict.INCONCLUSIVE:
            raise InputError(f"The bound cannot be judged, since {result.reason}", "Simplify it.")
        proved, basis = result.verdict is Verdict.PROVED, str(result.verdict)
        holds = "The bound is proved" if proved else "The bound is unrefuted, though not proved"
        excess = self._excess(bound)
        if isinstance(excess, Result):
            if not excess.counterexample:
                raise InputError("The bound cannot be compared with the reference.", "Simplify it.")
            shown = account.witness(excess.claim, excess.counterexample, None)
            return Mark(
                0, basis, f"{holds}, but it is above 0 here, where the reference is not.", shown
            )
        if (score := round(1 / max(excess.ratio, 1), 2)) == 1:
            return Mark(1, basis, f"{holds}, and was nowhere found to be above the reference.")
        feedback = f"{holds}, but here it is {short(excess.exact)} times the reference."
        shown = account.witness(excess.claim, excess.instance, None)
        return Mark(score * (score > 1 / LOOSEST), basis, feedback, shown)


def repair(false_bound: str, using: Sequence[str] = ()) -> Callable[[Theorem], Exercise]:
    """Show the theorem with `false_bound` for its right side, and ask for a true one.

    An answer may use the quantities in either bound, the sizes, gamma, and the terms in `using`.
    """
    if not isinstance(false_bound, str) or isinstance(using, str):
        fix = 'Write `@repair("eps")`, or `@repair("eps", using=["t"])`.'
        raise InputError("`repair` takes the false bound as text, and a list of more terms.", fix)
    return lambda theorem: Repair(theorem, false_bound, tuple(using))
