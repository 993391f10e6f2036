"""Refuting the cases of one claim, and showing the side conditions of what is added to them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from theorycheck.core.terms import Term
from theorycheck.kernel.proofs import cases, instances
from theorycheck.kernel.proofs.algebra import ZERO, Poly, Relation, Sign
from theorycheck.kernel.proofs.cases import Case
from theorycheck.kernel.proofs.clauses import GOAL, KIND, Premise, Reason, normal
from theorycheck.kernel.proofs.problem import Problem
from theorycheck.prover import guesses, instantiation
from theorycheck.prover.attempts import Attempt
from theorycheck.prover.environment import Environment
from theorycheck.prover.plans import Core, Derived, Step, step_of
from theorycheck.prover.solver import Solver
from theorycheck.prover.triggers import Trigger, written_triggers


class Refuter:
    """Keeps its attempt at each case, and resumes it when `limits` have been raised."""

    def __init__(
        self, problem: Problem, environment: Environment, solver: Solver, limits: tuple[int, int]
    ) -> None:
        self._problem, self._environment, self._solver = problem, environment, solver
        self.limits = limits  # see `Attempt.refute`
        self._attempts: dict[Case, Attempt] = {}
        self._differences: list[Trigger] = []  # of an optimum and its rivals

    def rivals(self, case: Case) -> Case:
        """Instances of the case's optima and quantifiers."""
        found, known = list[Premise](), without_goal(case)
        for atom in guesses.atoms_of(case):
            if rule := atom.instance:
                for value, made in instantiation.rivals(atom, case, self._problem.model):
                    found += self.given(("instance", atom, value), *rule(value), known, made)
                    if atom.op == "best":
                        gap = atom.poly - value
                        self._differences += [
                            Trigger("squared", (gap,)),
                            Trigger("summed", (gap * gap,)),
                        ]
        return tuple(found)

    def given(
        self,
        parts: tuple[Any, ...],
        needs: Sequence[Relation],
        says: Sequence[Premise],
        known: Case,
        before: Step | None = None,
    ) -> Case:
        """What a step says, after its side conditions; or nothing, if one cannot be shown."""
        shown: Case = ()
        for x in needs:
            if (cores := self._shown(x, known + shown)) is None:
                return ()
            if cores:
                before = Step(("show", *x, cores), [Step(parts, [before])])
                shown += (Derived((x,), KIND, step=before),)
        grounds = [step_of(x) for x in known if x.clause[0] in needs]
        step = Step(parts, [before, *grounds])
        return (*shown, *(Derived(x.clause, x.reason, x.after, step) for x in says))

    def admitted(
        self,
        lemma: Term,
        values: Mapping[Term, Poly],
        reason: Reason,
        parts: tuple[Any, ...],
        known: Case,
        kinds: Sequence[Relation] = (),
    ) -> Case:
        """The lemma's comparisons, as far as their terms can be shown to be defined."""
        premises: Case = ()
        before: list[Step | None] = []
        needs = list(kinds)
        for side_conditions, says in instances.of_lemma(lemma, self._problem.reading(values)):
            for x in (*needs, *side_conditions):
                if (cores := self._shown(x, known + premises)) is None:
                    return premises
                if cores:
                    earlier = before if x in kinds else [Step(parts, before)]
                    before = [Step(("show", *x, cores), earlier)]
                    premises += (Derived((x,), KIND, step=before[0]),)
            needs, before = [], [Step(parts, before)]
            premises += (Derived((says,), reason, step=before[0]),)
        return premises

    def _shown(self, x: Relation, known: Case) -> list[Core] | None:
        """A refutation of each way for it to fail; or none, if it is evident or known."""
        held = (normal(r.clause[0]) for r in known if not r.clause[1:] and r.after is None)
        if x.evident or normal(x) in held:
            return []
        if x.op in ("whole", "defined"):
            return None
        found = []
        for failure in cases.failing(x, GOAL):
            if not (core := self._refuted(known + failure)):
                return None
            found.append(core)
        return found

    def shown_in_each(self, relations: list[Relation], situations: list[Case]) -> list[Any] | None:
        """Why the relations hold in each case. Each is defined if those before it hold."""
        found: list[Any] = []
        for case in situations:
            found.append([])
            for k, x in enumerate(relations):
                if (cores := self._shown(x, case + cases.defined(relations[:k]))) is None:
                    return None
                found[-1].append(cores)
        return found

    def refuted(self, case: Case, guessing: bool) -> Core | None:
        """Clauses that refute the case: as it stands, or if `guessing` with guessed invariants."""
        ways = [self._refuted, self._with_invariants]
        is_open = case in self._attempts and not self._attempts[case].found
        if is_open and any(x.after is not None for x in case):
            ways.reverse()  # a backward induction that is not quick needs a stronger hypothesis
        return ways[0](case) or (ways[1](case) if guessing else None)

    def _with_invariants(self, case: Case) -> Core | None:
        known = tuple(x for x in without_goal(case) if x.after is None)
        shown: Case = ()
        for guess in guesses.invariants(case):
            if cores := self._shown(guess, known + shown):
                step = Step(("show", *guess, cores), _absolute_values(guess.poly))
                shown += (Derived((guess,), Reason("lemma", "", guess), step=step),)
        return self._refuted(case + shown) if shown else None

    def _refuted(self, case: Case) -> Core | None:
        if case not in self._attempts:
            self._attempts[case] = Attempt(
                self._environment, case, self._triggers(case), self._solver
            )
        return self._attempts[case].refute(*self.limits)

    def _triggers(self, case: Case) -> list[Trigger]:
        atoms = guesses.atoms_of(case)

        def is_defined(x: Poly) -> bool:
            others = [atom for atom in x.atoms if atom not in atoms]
            divisors = [atom.args[0] for atom in others if atom.op == "inverse"]
            safe = all(y.sign is Sign.POSITIVE and is_defined(y) for y in divisors)
            return safe and len(divisors) == len(others)

        translations = self._problem.translations.values()
        written = dict.fromkeys(trigger for x in translations for trigger in written_triggers(x))
        squares = (
            x
            for x in self._differences
            if any(y.op == "sum" and len(set(y.args[1])) < len(y.args[1]) for y in atoms)
        )
        polys = ((x, [y for y in x.args if isinstance(y, Poly)]) for x in (*written, *squares))
        held = (x for x, args in polys if all(map(is_defined, args)))
        return [Trigger("potential", (ZERO,)), *held]


def without_goal(case: Case) -> Case:
    return tuple(x for x in case if x.reason != GOAL)


def _absolute_values(x: Poly) -> list[Step]:
    """Steps that make the absolute values in a guess, which its case may not hold."""
    inside = (atom.args[0] for atom in x.atoms if atom.op == "abs")
    return [Step(("abs", y), _absolute_values(y)) for y in inside]
