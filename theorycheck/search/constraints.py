"""Assumptions that are met by construction, and not by luck.

A bound clips what it bounds, an equation is solved, and `Greedy` picks among the best actions.
The same steps run in floats and exactly. They are only a means of finding instances: every
assumption is still checked afterwards, so a step that fails does no harm.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from math import prod

from theorycheck.backends.layout import Arrays, Layout, P, R, Slot
from theorycheck.core.analysis import constant
from theorycheck.core.arithmetic import Array
from theorycheck.core.build import array_of, compare
from theorycheck.core.errors import InputError, Uncertified, Undefined
from theorycheck.core.kinds import Domain
from theorycheck.core.rewrite import substitute
from theorycheck.core.terms import (
    Call,
    Compare,
    Get,
    Index,
    Spread,
    Term,
    Variable,
    conjuncts,
    expanded,
    literal,
    unfolded,
    written,
)
from theorycheck.kernel.implicit import solution_for
from theorycheck.mdp import graphs
from theorycheck.search import constructions, linear
from theorycheck.search.draft import Draft
from theorycheck.search.requirements import Requirement, isolations, requirements, split
from theorycheck.syntax.claim import Claim


@dataclass(frozen=True)
class Construction:
    slot: Slot
    reads: frozenset[str]
    build: Callable[[Draft, Slot], Array] | None  # None if it is one of the slot's linear ones
    requirement: Requirement | None = None
    is_rearranged: bool = False  # whether terms were moved across the comparison
    is_implicit: bool = False  # whether it gives a rational near the solution of an equation


class Plan:
    """The constructions for a claim, and an order of its slots in which they can run."""

    def __init__(self, claim: Claim) -> None:
        self.layout = Layout(claim)
        self.slots = dict(self.layout.slots)
        self._steps: dict[str, list[Construction]] = {name: [] for name in self.slots}
        for variable, table in claim.greedy.items():
            slot = self.slots[variable.name]
            self._adopt(
                Construction(slot, self.layout.reads(table), partial(constructions.greedy, table))
            )
        for assumption in claim.stated_assumptions:
            for part in conjuncts(assumption):
                self._narrow(part)
            for requirement in requirements(assumption):
                if self._make_optimal(claim, requirement):
                    continue
                with suppress(InputError):  # it has more axes than an array may
                    self._meet(requirement)
        self.implicit = {x.slot.name for x in chain(*self._steps.values()) if x.is_implicit}
        self.order = sorted(self.slots, key=lambda name: len(self._before(name)))
        self._residuals = {name: self._linear_system(name) for name in self.slots}

    def _narrow(self, condition: Term) -> None:
        """`deterministic` makes the rows of P one-hot."""
        if isinstance(condition, Call) and condition.word.fast is graphs.deterministic:
            name = getattr(condition.model, "name", "") + P
            if name in self.slots:
                self.slots[name] = replace(self.slots[name], domain=Domain.VERTEX)

    def _make_optimal(self, claim: Claim, requirement: Requirement) -> bool:
        """`V(pi) == Vstar`, in any model, says just that pi is greedy for that model's Qstar."""
        for form in (requirement, requirement.mirrored):
            match written(form.left), written(form.right):
                case Call(word=own, args=(Variable(name=name),), model=m), Call() as best if (
                    (own.name, best.word.name, best.model) == ("V", "Vstar", m)
                    and form.op in ("==", ">=")
                    and claim.setting != "total"
                    and not (form.clauses or form.guards)
                ):
                    table = claim.term("M.Qstar", M=m) if m else claim.term("Qstar")
                    build = partial(constructions.greedy, table)
                    return self._adopt(
                        Construction(self.slots[name], self.layout.reads(table), build)
                    )
        return False

    def _before(self, name: str) -> set[str]:
        """The slots that must be final before this one is built."""
        needs = {other for step in self._steps[name] for other in step.reads}
        return needs.union(*map(self._before, needs))

    def _adopt(self, step: Construction) -> bool:
        name = step.slot.name
        circular = any(name in {other, *self._before(other)} for other in step.reads)
        if usable := not circular and not step.slot.is_count:
            self._steps[name].append(step)
        return usable

    def _meet(self, requirement: Requirement) -> None:
        """Adopt the best way to meet it: by a bound; else part by part; else by solving."""
        bounds = list(self._bounds(requirement))
        # To solve `f == r + x` for r would confine f. So the MDP's parts are the last resort.
        last = [
            x for x in bounds if requirement.op == "==" and not x.slot.owner and x.is_rearranged
        ]
        if any(self._adopt(x) for x in bounds if x not in last):
            return
        parts = split(requirement)
        for part in parts:
            self._meet(part)
        if not parts:
            for step in chain(self._solutions(requirement), last):
                if self._adopt(step):
                    break

    def _bounds(self, requirement: Requirement) -> Iterator[Construction]:
        """Ways to move a slot, or entries of one, to a bound. The last slot comes first."""
        if not requirement.can_be_tabulated:
            return
        for moves, forms in enumerate(isolations(requirement)):
            for slot in reversed(self.slots.values()):
                for form in (x for x in forms if self._can_bound(x, slot)):
                    places = linear.abstracted(form.tabulated(form.left, -1), slot, self.layout)
                    bounds = form.tabulated(form.right, 0)
                    reads = self.layout.reads(bounds) | self.layout.reads(places)
                    build = partial(constructions.bounded, form.op, places, bounds)
                    yield Construction(slot, reads, build, requirement, moves > 0)

    def _can_bound(self, form: Requirement, slot: Slot) -> bool:
        """Whether the left side is entries of the slot. Distributions are only raised or set."""
        owner = self._entries_of(form.left)
        if owner is None or owner.name != slot.name or slot.is_element:
            return False
        is_whole = not (form.clauses or form.guards) and self.layout.slot_of(unfolded(form.left))
        return not slot.domain.stochastic or ">" in form.op or bool(is_whole and form.op == "==")

    def _entries_of(self, term: Term) -> Slot | None:
        """The slot of which the term is the whole, a row or an entry."""
        match term := expanded(term):
            case Spread(term=inner) | Get(array=inner) | Index(sequence=inner):
                return self._entries_of(inner)
        return self.layout.slot_of(term)

    def _solutions(self, requirement: Requirement) -> Iterator[Construction]:
        """Ways to solve an equation, or to meet inequalities between entries."""
        is_equation = requirement.op == "=="
        if not (is_equation or requirement.clauses) or not requirement.can_be_tabulated:
            return
        sides = (requirement.tabulated(x, 0) for x in (requirement.left, requirement.right))
        reads = frozenset().union(*map(self.layout.reads, sides))
        slots = [x for x in reversed(self.slots.values()) if x.name in reads]
        for slot in slots:
            if slot is next((x for x in slots if not x.owner), None):  # after the variables
                yield from self._by_rewards(requirement, reads)
            if linear.linear_residual(requirement, slot, self.layout):
                yield Construction(slot, reads - {slot.name}, None, requirement)
            if solution := self._implicit(requirement, slot):
                yield Construction(
                    slot,
                    reads - {slot.name},
                    partial(constructions.evaluated, solution),
                    is_implicit=True,
                )
            is_free = slot.domain is Domain.REAL or (not slot.axes and not slot.domain.whole)
            if is_free and constructions.suits_secant(requirement, slot):
                yield Construction(
                    slot, reads - {slot.name}, partial(constructions.by_secant, requirement)
                )

    def _by_rewards(self, equation: Requirement, reads: frozenset[str]) -> Iterator[Construction]:
        """A way to give a value a stated number, by shifting or scaling the rewards.

        The number is not 0, which scaling would reach by erasing them. For a whole value function
        its own equation is solved, since there a state's rewards move only that state's entry.
        """
        form = equation.mirrored if constant(equation.left) else equation
        if R not in reads or form.op != "==" or not (number := constant(form.right)):
            return
        slot, value = self.slots[R], unfolded(form.left)
        if linear.linear_residual(equation, slot, self.layout):
            return
        if isinstance(value, Call) and value.word.equation:
            unknown, own = value.equation
            target = array_of(value.type.axes, lambda *_: literal(number), value)
            if isinstance(solved := substitute(own, {unknown: target}), Compare):
                form = form.comparing(solved.left, "==", solved.right)
        if constructions.suits_secant(form, slot):
            yield Construction(slot, reads - {R}, partial(constructions.by_secant, form))

    def _implicit(self, equation: Requirement, slot: Slot) -> Term | None:
        """The solution for the slot's variable, by Newton's method from its present value."""
        variable = next((x for x in self.layout.variables if x.name == slot.name), None)
        if variable is None or equation.clauses or equation.guards:
            return None
        return solution_for(variable, compare(equation.op, equation.left, equation.right))

    def _linear_system(self, name: str) -> list[tuple[Term, bool]]:
        """If the slot is solved for, all its linear requirements, so that none undoes another."""
        steps = self._steps[name]
        if all(step.build for step in steps):
            return []
        stated = (x.requirement for x in steps if x.requirement)
        found = (
            (linear.linear_residual(x, self.slots[name], self.layout), x.op == "==") for x in stated
        )
        return [(residual, is_equation) for residual, is_equation in found if residual]

    def unknowns(self, arrays_of: dict[str, tuple[int, ...]]) -> int:
        """The most entries of a slot that is solved for, given the shape of each."""
        sizes = (prod(arrays_of[name]) for name, system in self._residuals.items() if system)
        return max((n for n in sizes if n <= linear.MOST_UNKNOWNS), default=0)

    def finish(self, draft: Draft, name: str) -> None:
        builds = [step.build for step in self._steps[name] if step.build]
        if self._residuals[name]:
            builds.append(partial(linear.solved, self._residuals[name]))
        for build in builds:
            with suppress(Undefined, Uncertified):
                draft.set(name, build(draft, self.slots[name]))

    def complete(self, arrays: Arrays, exact: bool = True) -> Draft:
        """The batch with every construction applied."""
        draft = Draft(self.layout, arrays, exact)
        for name in self.order:
            self.finish(draft, name)
        return draft
