"""Assumptions that are met by construction, and not by luck.

A bound on a variable clips it, an equation assigns it or is solved for it, and `Greedy` picks
among the best actions. The same steps run in floats and exactly. They are only a means of finding
instances: every assumption is still checked afterwards, so a step that fails does no harm.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from theorycheck import arithmetic as ar
from theorycheck.arithmetic import Array
from theorycheck.errors import Undefined
from theorycheck.instances.instance import Arrays, Layout, Slot
from theorycheck.language import build
from theorycheck.language.claim import Claim
from theorycheck.language.kinds import Domain
from theorycheck.language.tree import (
    Apply,
    Compare,
    Fold,
    Index,
    Literal,
    Term,
    Variable,
    conjuncts,
    unfolded,
    written,
)
from theorycheck.mdp.policies import switch
from theorycheck.readers.evaluate import Evaluation

MIRRORED = {"<=": ">=", "<": ">", ">=": "<=", ">": "<", "==": "=="}
_CLEARANCE = "1/1000000"  # by which a strict bound is kept, relative to its size


class Draft:
    """A batch under construction. Values that a change does not touch are not computed again."""

    def __init__(self, plan: Plan, arrays: Arrays, exact: bool) -> None:
        self.plan, self.arrays, self.exact = plan, dict(arrays), exact
        self.evaluation = Evaluation(plan.layout.instance(arrays, exact))

    def __getitem__(self, term: Term) -> Array:
        return self.bound(term, 0)

    def bound(self, term: Term, side: int) -> Array:
        """A term's value. An enclosure is replaced by a fraction near it, on the side given."""
        data = self.evaluation.value(term).data
        if self.exact and any(isinstance(x, ar.balls.Ball) for x in data.flat):
            near = np.nan_to_num(ar.floats(data))
            return ar.exact(near + side * ar.ROUNDING * np.abs(near))
        return data

    def set(self, name: str, x: Array) -> None:
        old = self.arrays[name]
        if not self.exact:
            x = np.where(np.isfinite(x), x, old)
        self.arrays[name] = np.asfortranarray(np.broadcast_to(x, old.shape))
        batch = self.plan.layout.instance(self.arrays, self.exact)
        self.evaluation = self.evaluation.moved_to(batch, lambda t: name not in self.plan.reads(t))


@dataclass(frozen=True)
class Construction:
    slot: str
    reads: frozenset[str]
    build: Callable[[Draft, Slot], Array]


class Plan:
    """The constructions for a claim, and an order of its slots in which they can run."""

    def __init__(self, claim: Claim) -> None:
        self.layout = Layout(claim)
        self.slots = dict(self.layout.slots)
        self.reads = cache(self._reads)
        self._steps: dict[str, list[Construction]] = {name: [] for name in self.slots}
        for variable, table in claim.greedy.items():
            self._adopt(Construction(variable.name, self.reads(table), partial(_greedy, table)))
        for assumption in claim.assumptions[len(claim.greedy) :]:
            for condition in _bounds(assumption):
                any(map(self._adopt, self._constructions(condition)))
        self.order = sorted(self.slots, key=lambda name: len(self._before(name)))

    def _reads(self, term: Term) -> frozenset[str]:
        """The slots on which the term's value may depend."""
        if name := self._slot(term):
            return frozenset([name])
        found = frozenset().union(*map(self.reads, term.children))
        if isinstance(term, Variable):
            return frozenset(slot.name for slot in self.layout.slots_of(term))
        if term.type.sort == "model" or (
            isinstance(term, Apply) and term.word.reads_mdp and not term.word.shared
        ):
            found |= {name for name in self.slots if name.startswith(".")}
        return found

    def _slot(self, term: Term) -> str | None:
        """The slot whose array the term simply is."""
        match term:
            case Variable(name=name):
                pass
            case Apply(word=word, args=(), model=None):
                name = f".{word.name}"
            case Apply(word=word, args=(), model=Variable(name=owner)):
                name = f"{owner}.{word.name}"
            case _:
                return None
        return name if name in self.slots else None

    def _before(self, name: str) -> set[str]:
        """The slots that must be final before this one is built."""
        needs = {other for step in self._steps[name] for other in step.reads}
        return needs.union(*map(self._before, needs))

    def _adopt(self, step: Construction) -> bool:
        circular = any(step.slot in {name, *self._before(name)} for name in step.reads)
        if usable := not circular and not self.slots[step.slot].is_count:
            self._steps[step.slot].append(step)
        return usable

    def _constructions(self, condition: Term) -> Iterator[Construction]:
        """Ways to make one condition hold, best first."""
        if isinstance(condition, Apply) and condition.word.name == "deterministic":
            name = f"{getattr(condition.model, 'name', '')}.P"
            if name in self.slots:
                self.slots[name] = replace(self.slots[name], domain=Domain.VERTEX)
        if not isinstance(condition, Compare):
            return
        op, left, right = condition.op, condition.left, condition.right
        if model := _same_transitions(condition):
            yield Construction(f"{model}.P", frozenset({".P"} & set(self.slots)), _true_transitions)
        latest_first = list(reversed(self.slots))
        for name in latest_first:
            for side, sign, other in ((left, op, right), (right, MIRRORED[op], left)):
                if self._slot(unfolded(side)) == name:
                    yield Construction(name, self.reads(other), partial(_bounded, sign, other))
        if (capped := _capped_sequence(condition)) and capped[0] in self.slots:
            loop = capped[1]
            reads = self.reads(right) | self.reads(loop.start) | self.reads(loop.stop)
            yield Construction(capped[0], reads, partial(_clipped, loop, unfolded(right)))
        for name in latest_first if op == "==" else ():
            slot, reads = self.slots[name], self.reads(condition)
            free = slot.domain is Domain.REAL or (not slot.axes and not slot.domain.whole)
            if free and name in reads and set(left.type.axes) <= set(slot.axes):
                yield Construction(name, reads - {name}, partial(_solved, condition))

    def finish(self, draft: Draft, name: str) -> None:
        for step in self._steps[name]:
            with suppress(Undefined):
                draft.set(name, step.build(draft, self.slots[name]))

    def complete(self, arrays: Arrays, exact: bool = True) -> Draft:
        """The batch with every construction applied."""
        draft = Draft(self, arrays, exact)
        for name in self.order:
            self.finish(draft, name)
        return draft


def _bounds(assumption: Term) -> Iterator[Term]:
    """Its parts, with `all(x[k] <= c for k in ...)` as `max(x[k] for k in ...) <= c`."""
    for part in conjuncts(assumption):
        if not (isinstance(part, Fold) and part.op == "all"):
            yield part
            continue
        for each in (x for x in _bounds(part.body) if isinstance(x, Compare) and x.op != "=="):
            sides = ((each.left, each.op, each.right), (each.right, MIRRORED[each.op], each.left))
            for side, op, bound in sides:
                if part.index not in bound.free:
                    worst = "max" if "<" in op else "min"
                    fold = Fold(side.type, worst, part.index, side, part.start, part.stop)
                    yield build.compare(op, fold, bound)


def _same_transitions(condition: Compare) -> str | None:
    """M, if the condition is `l1(M) == 0`."""
    match unfolded(condition.left), condition.op, unfolded(condition.right):
        case Apply(word=word, args=(Variable(name=name),)), "==" | "<=", Literal(value=0):
            return name if word.name == "l1" else None
    return None


def _capped_sequence(condition: Compare) -> tuple[str, Fold] | None:
    """e and the loop, if the condition is `max(norm(e[k]) for k in ...) <= c`, or has `abs`."""
    loop, cap = unfolded(condition.left), unfolded(condition.right)
    if not (isinstance(loop, Fold) and loop.op == "max" and condition.op == "<=") or cap.type.axes:
        return None
    inner, words = unfolded(loop.body), list[str]()
    while isinstance(inner, Apply) and len(inner.args) == 1:
        words.append(inner.word.name)
        inner = unfolded(inner.args[0])
    match inner, words:
        case Index(sequence=Variable(name=name), position=k), ["abs"] | ["max", "abs"]:
            return (name, loop) if written(k) is loop.index else None
    return None


def _clipped(loop: Fold, cap: Term, draft: Draft, slot: Slot) -> Array:
    """The sequence, with the entries that the loop reads moved into [-cap, cap]."""
    x, counts = draft.arrays[slot.name], draft.evaluation.counts
    c, start, stop = (
        y.reshape(-1, *[1] * (x.ndim - 1))
        for y in (draft.bound(cap, -1), counts(loop.start), counts(loop.stop))
    )
    k = np.arange(x.shape[1]).reshape(-1, *[1] * (x.ndim - 2))
    clipped = np.where((start <= k) & (k < stop), ar.minimum(ar.maximum(x, -c), c), x)
    return _inside(clipped, x, slot.domain)


def _true_transitions(draft: Draft, slot: Slot) -> Array:
    return draft.evaluation.batch.mdp.P


def _greedy(table: Term, draft: Draft, slot: Slot) -> Array:
    return switch(draft.arrays[slot.name], ar.is_largest(draft[table]))


def _bounded(op: str, term: Term, draft: Draft, slot: Slot) -> Array:
    """The slot's array, moved as little as makes `slot op term` hold."""
    x, bound = draft.arrays[slot.name], draft.bound(term, (">" in op) - ("<" in op))
    extra = tuple(k for k, axis in enumerate(term.type.axes, 1) if axis not in slot.axes)
    if op in ("<=", "<"):
        if slot.domain.stochastic:
            return x
        return _inside(-_at_least(-x, -bound.min(extra), op == "<"), x, slot.domain)
    bound = bound.max(extra)
    if op == "==":
        return _inside(bound + 0 * x, x, slot.domain)
    if not slot.domain.stochastic:
        return _inside(_at_least(x, bound, op == ">"), x, slot.domain)
    meets = (x > bound if op == ">" else x >= bound).all(-1, keepdims=True)
    floor = ar.maximum(bound, 0 * bound) + ar.like(x, ar.exact(_CLEARANCE)) * int(op == ">")
    lifted = np.where(meets, x, floor + (1 - floor.sum(-1, keepdims=True)) * x)
    return _inside(lifted, x, slot.domain)


def _at_least(x: Array, bound: Array, strictly: bool) -> Array:
    if not strictly:
        return ar.maximum(x, bound)
    clearance = ar.like(x, ar.exact(_CLEARANCE))
    above = np.where(bound == 0, np.where(x == 0, clearance, -x), bound + clearance * abs(bound))
    return np.where(x > bound, x, above)


def _inside(new: Array, old: Array, domain: Domain) -> Array:
    """The new array, except where it would leave the domain."""
    match domain:
        case Domain.UNIT:
            return ar.minimum(ar.maximum(new, 0 * new), 0 * new + 1)
        case Domain.SIMPLEX | Domain.VERTEX:
            fits = (new >= 0) & (abs(ar.floats(new.sum(-1, keepdims=True)) - 1) < 1e-12)
            fits &= (domain is Domain.SIMPLEX) | (new == 0) | (new == 1)
            return np.where(fits.all(-1, keepdims=True), new, old)
        case Domain.POSITIVE:
            return np.where(new > 0, new, old)
        case Domain.INSIDE | Domain.DISCOUNT:
            return np.where(
                (new < 1) & (new > 0 if domain is Domain.INSIDE else new >= 0), new, old
            )
    return new


def _solved(equation: Compare, draft: Draft, slot: Slot) -> Array:
    """A secant step, by a shift and else by a scaling. It is exact if the equation is linear."""
    x = best = draft.arrays[slot.name]
    place = (
        slice(None),
        *[slice(None) if a in equation.left.type.axes else None for a in slot.axes],
    )

    def residual(trial: Array) -> Array:
        draft.set(slot.name, trial)
        return (draft[equation.left] - draft[equation.right])[place]

    at_x = least = residual(x)
    for probe in (x / 2 if not slot.axes else x + 1, x / 2):
        slope = residual(probe) - at_x
        trial = x - (probe - x) * ar.divide(at_x, np.where(slope == 0, 1 + slope, slope))
        left = residual(trial := _inside(trial, x, slot.domain))
        better = abs(left) < abs(least)
        best, least = np.where(better, trial, best), np.where(better, left, least)
    return best
