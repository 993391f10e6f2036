"""Finding a proof for every S, A, H and gamma: directly, by induction, or by way of a guess.

What is shown is that no instance meets the assumptions and makes the conclusion false. Whether
any instance meets them at all is for the caller to find out. Nothing here is trusted: a claim is
proved only once the kernel has accepted the certificate.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from types import MappingProxyType
from typing import Any, NamedTuple

from theorycheck.core.arithmetic.work import SECOND, Meter, metered
from theorycheck.core.errors import TooMuchWork
from theorycheck.core.kinds import Domain
from theorycheck.core.terms import Call, Term, Variable, walk
from theorycheck.kernel.proofs import instances, refutations, replay
from theorycheck.kernel.proofs.algebra import Obstacle, Poly
from theorycheck.kernel.proofs.cases import Case
from theorycheck.kernel.proofs.clauses import Premise, Reason
from theorycheck.kernel.proofs.facts import FACTS, Fact
from theorycheck.kernel.proofs.knowledge import Refused, name_of
from theorycheck.kernel.proofs.primitives import opaque_words
from theorycheck.kernel.proofs.problem import Outline, Problem
from theorycheck.prover import findings, guesses, instantiation, printer
from theorycheck.prover.checking import (
    dump_outline,
    dump_theorem,
    outline_of,
    sequent_of,
    subject_of,
)
from theorycheck.prover.environment import Environment
from theorycheck.prover.outcome import Outcome
from theorycheck.prover.plans import Core
from theorycheck.prover.refuter import Refuter, without_goal
from theorycheck.prover.solver import Solver
from theorycheck.prover.writing import Writer
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.text import text

# In each round: the clauses that a case may be grounded to, and the transitions to look ahead.
ROUNDS = ((400, 2), (1200, 3), (4000, 6))

# Finding the certificate of a proof may take so many times the work of a search, up to a limit.
_WRITING_TIMES, _WRITING_LIMIT = 8, 4 * SECOND

Plan = dict[str, Any]  # a part of a certificate, with a `Core` in place of each refutation
Values = Mapping[Term, Poly]


class Lemma(NamedTuple):
    """A condition that is never false where the claim's assumptions hold."""

    name: str
    condition: Term
    certificate: Mapping[str, Any] | None = None  # None if it is taken on trust
    at: Values = MappingProxyType({})  # other values for some of its variables

    @property
    def reason(self) -> Reason:
        return Reason("step", self.name.removeprefix("step "), text(self.condition))


class Theorem(NamedTuple):
    """Another claim. It is proved only if a proof is found that uses it."""

    name: str
    claim: Claim
    certificate: Callable[[], Mapping[str, Any] | None]


def step_lemma(number: int, step: Claim, certificate: Mapping[str, Any] | None = None) -> Lemma:
    """A step must have the variables and the assumptions of the claim that it is given to."""
    return Lemma(f"step {number}", step.conclusion, certificate)


def prove(
    claim: Claim,
    work: float,
    lemmas: Sequence[Lemma] = (),
    facts: tuple[Fact, ...] = FACTS,
    mdp: Outline | None = None,
    allowed: tuple[Fact, ...] = FACTS,
    theorems: Sequence[Theorem] = (),
    briefly: bool = False,
) -> Outcome:
    """The `facts` are tried, and the kernel takes those `allowed`, in the lemmas' proofs too.

    `mdp` says what is known of the MDP, in place of the claim's own. If `briefly`, it stops after
    the first round.
    """
    mdp = mdp or outline_of(claim)
    if claim.draws:
        return Outcome(obstacle="the provers have no rule for random draws")
    try:
        with metered(work) as meter:
            prover = _Prover(claim, facts, mdp, meter, () if mdp else theorems)
            plan = prover.search(lemmas, briefly)
    except Obstacle as obstacle:
        return Outcome(obstacle=f"the prover has no rule for {printer.described(obstacle)}")
    except (TooMuchWork, RecursionError):
        return Outcome(obstacle=printer.obstacle(claim, stopped=True))
    if plan is None:
        return Outcome(obstacle=printer.obstacle(claim, prover.solver.gave_up))
    try:
        with metered(max(work, min(_WRITING_TIMES * work, _WRITING_LIMIT))) as meter:
            prover.solver.renew(meter)
            certificate = prover.certificate(claim.conclusion, plan, lemmas)
    except (TooMuchWork, RecursionError, Obstacle):
        return Outcome(obstacle="z3 finds it true, but no certificate was found for the kernel")
    for name in prover.cited:
        (theorem,) = (x for x in theorems if x.name == name)
        if (own := theorem.certificate()) is None:
            return Outcome(obstacle=f"it follows from `{name}`, which is not proved")
        statement = dump_theorem(theorem.claim.statement)
        prover.theorem_data[name] = {"name": name, "statement": statement, "certificate": own}
    certificate |= {"theorems": [*prover.theorem_data.values()]} if prover.theorem_data else {}
    granted = {
        x.name: refutations.Lemma(x.condition, x.reason) for x in lemmas if not x.certificate
    }
    try:
        proof = replay.check(subject_of(claim, mdp), certificate, allowed, granted)
    except Refused as refusal:
        return Outcome(obstacle=f"the kernel refused the proof that was found: {refusal}")
    certificate |= {"mdp": dump_outline(mdp)} if mdp else {}
    return findings.outcome(claim, proof, None if granted else certificate)


class _Prover:
    def __init__(
        self,
        claim: Claim,
        facts: tuple[Fact, ...],
        mdp: Outline | None,
        meter: Meter,
        theorems: Sequence[Theorem],
    ) -> None:
        self.claim, self.solver = claim, Solver(meter)
        self._theorems = theorems
        self.cited: dict[str, None] = {}  # the theorems that the certificate uses itself
        self.theorem_data: dict[str, Any] = {}
        self.problem = Problem(claim.setting, claim.assumptions, mdp, claim.sets)
        rewards = (
            (Poly.of(mdp.rewards[0]), Poly.of(mdp.rewards[1])) if mdp and mdp.rewards else None
        )
        environment = Environment(self.problem.model, facts, rewards)
        self._refuter = Refuter(self.problem, environment, self.solver, ROUNDS[0])
        self._ways: dict[tuple[Term, Any], list[Case]] = {}
        self._finite: dict[Term, Any] = {}  # the words that cannot be infinite, and why
        self._guessed: dict[str, tuple[Term, Plan]] = {}

    @property
    def _is_first_round(self) -> bool:
        return self._refuter.limits == ROUNDS[0]

    def search(self, lemmas: Sequence[Lemma], briefly: bool) -> Plan | None:
        goal = self.claim.conclusion
        for term in self.problem.maybe_infinite(goal) if self.claim.assumptions else ():
            with suppress(Obstacle):
                if (why := self._why_finite(term)) is not None:
                    self._finite[term] = why
        self.problem.plain.finite = set(self._finite)
        # Of a word that has no rule, only the lemmas, assumptions and theorems could say anything.
        is_opaque = opaque_words(goal) and not (lemmas or self.claim.assumptions or self._theorems)
        ways = [self._outright, self._by_any_induction, self._by_a_guess]
        for self._refuter.limits in ROUNDS[:1] if briefly or is_opaque else ROUNDS:
            if found := next(filter(None, (way(goal, lemmas) for way in ways)), None):
                return found
            if self._is_first_round:  # induction goes first from now on
                ways.append(ways.pop(0))
        return None

    def certificate(self, goal: Term, plan: Plan, lemmas: Sequence[Lemma]) -> dict[str, Any]:
        """The plan as data, after the lemmas that it uses and those that they use."""
        words, writer = self.problem.maybe_infinite(goal), Writer(self.solver)
        finite = [[words.index(x), why] for x, why in self._finite.items() if x in words]
        data, listed = writer.data({"finite": finite} | plan), dict[str, Any]()
        given = {x.name: (x.condition, x.certificate) for x in lemmas}
        self.cited |= writer.theorems
        for name in writer.lemmas:
            if name in self._guessed:
                condition, steps = self._guessed[name]
                given[name] = condition, self.certificate(condition, steps, lemmas)
            condition, certificate = given[name]
            if certificate:
                own = dict(certificate)
                listed |= {x["name"]: x for x in own.pop("lemmas")}
                own.pop("mdp", None)
                self.theorem_data |= {x["name"]: x for x in own.pop("theorems", ())}
                new = (x for x in walk(condition) if isinstance(x, Variable))
                declared = (
                    f"{x.name}: {x.kind.name}" for x in new if x not in self.claim.variables
                )
                heading = {"name": name, "for": ", ".join(declared), "claim": text(condition)}
                listed[name] = heading | own
        return {"lemmas": list(listed.values())} | data

    def _why_finite(self, term: Term) -> list[Any] | None:
        if isinstance(term, Call):
            return [] if self.problem.keeps_finite(term) else None
        nonzero, situations = self.problem.divisor(term)
        return self._refuter.shown_in_each([nonzero], situations)

    def _by_a_guess(self, goal: Term, lemmas: Sequence[Lemma]) -> Plan | None:
        guessed = []
        for count, general, particular, n in guesses.rates(self.claim, goal):
            same = self._failures(particular, {}) == self._failures(goal, {})
            if same and any(t not in walk(*self.claim.assumptions) for t in guesses.counts(goal)):
                continue  # this very induction has just failed
            if found := self._by_induction(general, count, ()):
                self._guessed[name := name_of(text(general))] = general, found
                guessed.append(Lemma(name, general, at={count: self.problem.plain(n).value}))
        cores = self._directly(goal, {}, [*lemmas, *guessed]) if guessed else None
        return None if cores is None else {"cases": cores}

    def _outright(self, goal: Term, lemmas: Sequence[Lemma]) -> Plan | None:
        is_brief = self._is_first_round and bool(guesses.counts(goal))  # an induction is next
        found = self._directly(goal, {}, lemmas, guessing=not is_brief)
        return None if found is None else {"cases": found}

    def _by_any_induction(self, goal: Term, lemmas: Sequence[Lemma]) -> Plan | None:
        inductions = (self._by_induction(goal, t, lemmas) for t in guesses.counts(goal))
        return next(filter(None, inductions), None)

    def _by_induction(self, goal: Term, t: Variable, lemmas: Sequence[Lemma]) -> Plan | None:
        """Show it at the first values of t, and at t + 1 from t.

        An assumption such as t >= 3 does not carry down from t + 1 to t at first. So values are
        shown one by one until it does.
        """
        least, bases = int(t.kind.domain is Domain.COUNT), []
        later: Values = {t: self.problem.plain(t).value + 1}
        for first in range(least, least + guesses.bases(self.claim, t)):
            base = self._directly(goal, {t: Poly.of(first)}, lemmas)
            if base is None or (relations := self.problem.about(t)) is None:
                return None
            bases.append(base)
            onward = self.problem.onward(t, first)
            situations = [x + onward for x in self.problem.assumed(self.problem.reading(later))]
            if (carried := self._refuter.shown_in_each(relations, situations)) is not None:
                step = self._directly(goal, later, lemmas, onward)
                plan = {"induction": t.name, "first": bases, "assumptions": carried, "next": step}
                return None if step is None else plan
        return None

    def _directly(
        self,
        goal: Term,
        values: Values,
        lemmas: Sequence[Lemma],
        onward: Case = (),
        guessing: bool = True,
    ) -> list[Core] | None:
        """With `onward` it is a step of induction, so the goal and lemmas hold one count back."""
        found = []
        for case in self._failures(goal, values):
            case += onward
            known = without_goal(case)
            for lemma in (*lemmas, *self._instances([x for x in lemmas if not x.at], goal, case)):
                case += self._lemma(lemma, values, False, known)
            if onward:
                reason = Reason("hypothesis", "", goal)
                case += self._refuter.admitted(goal, {}, reason, ("hypothesis",), known)
                for lemma in lemmas:
                    case += self._lemma(lemma, {}, True, known)
            for theorem in self._theorems:
                case += self._theorem(theorem, goal, values, known)
            case += self._refuter.rivals(case)
            if not (core := self._refuter.refuted(case, guessing)):
                return None
            found.append(core)
        return found

    def _instances(self, lemmas: Sequence[Lemma], goal: Term, case: Case) -> Iterator[Lemma]:
        """The lemmas, with terms of the case for the variables that only they have."""
        fixed = set(walk(goal, *self.claim.assumptions))
        for lemma in lemmas:
            for at in guesses.substitutions(lemma.condition, goal, fixed, self.problem.plain, case):
                yield lemma._replace(at=at)

    def _failures(self, goal: Term, values: Values) -> list[Case]:
        if (key := (goal, translation := self.problem.reading(values))) not in self._ways:
            self._ways[key] = self.problem.failures(goal, translation)
        return self._ways[key]

    def _lemma(self, lemma: Lemma, values: Values, is_earlier: bool, known: Case) -> Case:
        at = {x: value for x, value in lemma.at.items() if isinstance(x, Variable)}
        parts = "lemma", lemma.name, {x.name: value for x, value in at.items()}, is_earlier
        kinds = [
            need
            for x, value in at.items()
            for need in instances.of_kind(x, value, self.problem.plain)
        ]
        reason = Reason("lemma", lemma.name)
        return self._refuter.admitted(
            lemma.condition, {**values, **lemma.at}, reason, parts, known, kinds
        )

    def _theorem(self, theorem: Theorem, goal: Term, values: Values, known: Case) -> Case:
        sequent, own = sequent_of(theorem.claim), sequent_of(self.claim)._replace(conclusion=goal)
        found, reason = list[Premise](), Reason("theorem", theorem.name)
        for at in instantiation.uses_of(sequent, own, self.problem.reading(values)):
            with suppress(Obstacle):
                translation = self.problem.reading({**values, **at}, False)
                needs, clauses = instances.of_sequent(sequent, translation)
                parts = "theorem", theorem.name, {text(x): value for x, value in at.items()}
                found += self._refuter.given(
                    parts, needs, [Premise(x, reason) for x in clauses], known
                )
        return tuple(found)
