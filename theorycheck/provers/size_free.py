"""Proving a claim for every S, A, H and gamma: directly, by induction, or by way of a guess.

What is shown is that no instance meets the assumptions and makes the conclusion false. Whether
any instance meets them at all is for the caller to find out.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from theorycheck.arithmetic.work import Meter, metered
from theorycheck.errors import TooMuchWork
from theorycheck.language.claim import Claim
from theorycheck.language.kinds import Domain
from theorycheck.language.tree import Apply, Compare, Term, Variable, conjuncts, walk
from theorycheck.provers import cases, guesses, telling
from theorycheck.provers.algebra import Obstacle, Poly, Relation
from theorycheck.provers.attempts import Attempt
from theorycheck.provers.cases import Case, both, ways
from theorycheck.provers.facts import FACTS, Fact
from theorycheck.provers.grounding import World
from theorycheck.provers.operators import SIZES, Kernel
from theorycheck.provers.outcome import Outcome
from theorycheck.provers.rows import GOAL, Reason, Row, normal
from theorycheck.provers.solver import Solver
from theorycheck.provers.translate import Translation, own_model
from theorycheck.readers.text import text

_SIZES = (300, 1200, 4000)  # clauses that a case may be grounded to, in each round

Reasons: TypeAlias = list[Reason]


class Lemma(NamedTuple):
    """A condition that is never false where the claim's assumptions hold."""

    condition: Term
    reason: Reason


def prove(
    claim: Claim, work: float, lemmas: Sequence[Lemma] = (), facts: tuple[Fact, ...] = FACTS
) -> Outcome:
    if claim.statement.draw:
        return Outcome(obstacle="the provers have no rule for random draws")
    try:
        with metered(work) as meter:
            prover = _Prover(claim, facts, meter)
            for size in _SIZES:
                prover.size, prover.exhausted = size, True
                if (found := prover.establish(claim.conclusion, lemmas)) is not None:
                    break
                if prover.exhausted:
                    break
    except Obstacle as obstacle:
        return Outcome(obstacle=f"the prover has no rule for {obstacle}")
    except (TooMuchWork, RecursionError):
        return Outcome(obstacle=telling.obstacle(claim, stopped=True))
    if found is None:
        return Outcome(obstacle=telling.obstacle(claim, prover.solver.gave_up))
    return telling.proof(found, prover.plain)


class _Prover:
    def __init__(self, claim: Claim, facts: tuple[Fact, ...], meter: Meter) -> None:
        self.claim, self.solver = claim, Solver(meter)
        self.size, self.exhausted = 0, True
        self.world, self._given = _world(claim, facts)
        self._alike = _alike(claim)
        self.plain = Translation(self.world.model, alike=self._alike)
        self.translations = [self.plain]
        self._shifted: dict[tuple[Variable, Poly], Translation] = {}
        self._attempts: dict[Case, Attempt] = {}
        self._ways: dict[tuple[Term, Translation], list[Case]] = {}

    def establish(self, goal: Term, lemmas: Sequence[Lemma]) -> Reasons | None:
        if (found := self._by_any_rule(goal, lemmas)) is not None:
            return found
        guessed = []
        for guess in guesses.rates(self.claim, goal):
            if (found := self._by_any_rule(guess, ())) is not None:
                guessed.append(Lemma(guess, Reason("lemma", "", text(guess), rests_on=(*found,))))
        return self._directly(goal, self.plain, [*lemmas, *guessed]) if guessed else None

    def _by_any_rule(self, goal: Term, lemmas: Sequence[Lemma]) -> Reasons | None:
        found = self._directly(goal, self.plain, lemmas)
        for count in guesses.counts(goal):
            if found is None:
                found = self._by_induction(goal, count, lemmas)
        return found

    def _by_induction(self, goal: Term, t: Variable, lemmas: Sequence[Lemma]) -> Reasons | None:
        """Show it at the first values of t, and at t + 1 from t. An assumption such as t >= 1
        would not carry down from t + 1 to t, so then one more value is shown apart."""
        least, now = int(t.kind.domain is Domain.COUNT), self.plain(t).value
        narrowed = any(t in walk(x) for x in self.claim.assumptions)
        found = [Reason("hypothesis", f"induction on {t.name}", text(goal))]
        for first in range(least, least + 1 + narrowed):
            if (base := self._directly(goal, self._at(t, Poly.of(first)), lemmas)) is None:
                return None
            found += base
        from_first = (Row((Relation(now - first, ">="),), GOAL),)
        earlier = [Lemma(goal, found[0]), *lemmas]
        step = self._directly(goal, self._at(t, now + 1), lemmas, earlier, from_first)
        return None if step is None else found + step

    def _at(self, t: Variable, value: Poly) -> Translation:
        if (t, value) not in self._shifted:
            self._shifted[t, value] = Translation(self.world.model, {t: value}, self._alike)
            self.translations.append(self._shifted[t, value])
        return self._shifted[t, value]

    def _directly(
        self,
        goal: Term,
        translation: Translation,
        lemmas: Sequence[Lemma],
        earlier: Sequence[Lemma] = (),
        given: Case = (),
    ) -> Reasons | None:
        """`earlier` holds lemmas at the count's previous value, which is its plain reading."""
        if (goal, translation) not in self._ways:
            failures = ways(goal, False, translation, GOAL)
            self._ways[goal, translation] = both(self._assumed(translation), failures)
        found: Reasons = []
        for case in self._ways[goal, translation]:
            case += given
            known = tuple(row for row in case if row.reason != GOAL or row in given)
            for lemma in lemmas:
                case += self._admitted(lemma, translation, known)
            if earlier and (premises := self._premises(known, translation)) is not None:
                found += premises
                for lemma in earlier:
                    case += self._admitted(lemma, self.plain, known)
            if (reasons := self._refuted(case)) is None:
                reasons = self._by_generalising(case)
            if reasons is None:
                return None
            found += reasons
        return found

    def _assumed(self, translation: Translation) -> list[Case]:
        found = [self._given]
        for assumption in self.claim.assumptions:
            reason = Reason("assumption", "", text(assumption))
            with suppress(Obstacle):  # to leave one out only makes the proof harder
                found = both(found, ways(assumption, True, translation, reason))
        return found

    def _premises(self, known: Case, later: Translation) -> Reasons | None:
        """Why the assumptions, which hold at the next count, hold at this one too."""
        found: Reasons = []
        for assumption in self.claim.assumptions:
            if any(t in walk(assumption) for t in later.given):
                for part in conjuncts(assumption):
                    if not isinstance(part, Compare):
                        return None
                    needs, says = cases.compared(part, self.plain)
                    if (reasons := self._shown([*needs, says], known)) is None:
                        return None
                    found += reasons
        return found

    def _admitted(self, lemma: Lemma, translation: Translation, known: Case) -> Case:
        """The lemma's comparisons, as far as their terms can be shown to be defined."""
        rows: Case = ()
        for part in conjuncts(lemma.condition):
            if not isinstance(part, Compare):
                break
            try:
                needs, says = cases.compared(part, translation)
            except Obstacle:
                break
            if (reasons := self._shown(needs, known + rows)) is None:
                break
            reason = replace(lemma.reason, rests_on=(*lemma.reason.rests_on, *reasons))
            rows += (*cases.defined(needs), Row((says,), reason))
        return rows

    def _shown(self, relations: list[Relation], known: Case) -> Reasons | None:
        """Why each holds. Each is defined if those before it hold."""
        found: Reasons = []
        for x in relations:
            held = (normal(r.clause[0]) for r in known if not r.clause[1:] and r.after is None)
            if not x.evident and normal(x) not in held:
                if x.op in ("whole", "defined"):
                    return None
                for failure in cases.failing(x, GOAL):
                    if (reasons := self._refuted(known + failure)) is None:
                        return None
                    found += reasons
            known += cases.defined([x])
        return found

    def _by_generalising(self, case: Case) -> Reasons | None:
        """A bound over the whole horizon may follow from one for each step, by induction."""
        known = tuple(row for row in case if row.reason != GOAL and row.after is None)
        for guess in guesses.stepwise(case):
            if (reasons := self._shown([guess], known)) is not None:
                lemma = Row((guess,), Reason("lemma", "", guess, rests_on=(*reasons,)))
                if (found := self._refuted((*case, lemma))) is not None:
                    return found
        return None

    def _refuted(self, case: Case) -> Reasons | None:
        if case not in self._attempts:
            self._attempts[case] = Attempt(self.world, case, self._vectors(case), self.solver)
        found = self._attempts[case].refute(self.size)
        self.exhausted &= found is not None or self._attempts[case].exhausted
        return found

    def _vectors(self, case: Case) -> list[Poly]:
        """The arguments of P that the case holds, and that are therefore defined in it."""
        atoms = guesses.atoms_of(case)
        found = (
            translation.known[term.args[0]].value
            for translation in self.translations
            for term in translation.known
            if isinstance(term, Apply) and term.word.name == "P"
        )
        return [v for v in dict.fromkeys(found) if v.axes and all(x in atoms for x in v.atoms)]


def _world(claim: Claim, facts: tuple[Fact, ...]) -> tuple[World, Case]:
    """A fixed MDP gives its sizes, its gamma and the range of its rewards, and nothing else."""
    if (m := claim.statement.mdp) is None:
        return World(own_model(claim.setting), facts), ()
    model = own_model(claim.setting, bounded=False)
    low, high = (Poly.of(Fraction(str(x))) for x in (m.r.min(), m.r.max()))
    sizes = {"s": m.S, "a": m.A} | ({"h": m.H} if claim.setting == "episodic" else {})
    known = {f"{axis.upper()} == {n}": SIZES[axis].poly - n for axis, n in sizes.items()}
    if claim.setting == "discounted":
        known[f"gamma == {m.gamma}"] = model.gamma - Fraction(str(m.gamma))
    rows = [Row((Relation(x, "=="),), Reason("assumption", "", says)) for says, x in known.items()]
    rewards = Reason("assumption", "", f"{low.constant} <= r <= {high.constant}")
    rows += [Row((Relation(x, ">="),), rewards) for x in (model.r - low, high - model.r)]
    return World(model, facts, (low, high)), tuple(rows)


def _alike(claim: Claim) -> frozenset[Kernel]:
    """The models that an assumption gives the MDP's own transitions."""
    translation, found = Translation(own_model(claim.setting)), set()
    for part in (x for assumption in claim.assumptions for x in conjuncts(assumption)):
        if isinstance(part, Compare) and part.op == "==":
            with suppress(Obstacle):
                atom = normal(cases.compared(part, translation)[1]).poly.atom
                if atom is not None and atom.op == "l1" and () in atom.args[0]:
                    found |= {kernel for kernel in atom.args[0] if len(kernel) == 1}
    return frozenset(found)
