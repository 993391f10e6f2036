"""Counterexamples that a reader would dismiss: at gamma = 0, at H = 1, or on an exact tie."""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from theorycheck.backends.exact import certify
from theorycheck.backends.layout import GAMMA
from theorycheck.core import build
from theorycheck.core.arithmetic.work import SECOND, metered
from theorycheck.core.errors import InputError, TooMuchWork, Undefined
from theorycheck.core.terms import Call, Compare, Term, conjunction, conjuncts, unfolded
from theorycheck.core.types import STEPS
from theorycheck.kernel.counterexamples import PRECISIONS, Status
from theorycheck.mdp.instance import Instance
from theorycheck.search import reshaping
from theorycheck.search.coverage import Coverage
from theorycheck.search.evolution import assess
from theorycheck.search.exact_check import ExactCheck, Finding
from theorycheck.search.objectives import objectives
from theorycheck.search.restart import Restart
from theorycheck.search.sampling.mutations import confined
from theorycheck.search.sampling.rationals import rough_length
from theorycheck.search.shapes import NARROW
from theorycheck.search.shrink import shrink
from theorycheck.search.space import Space
from theorycheck.syntax.claim import Claim

_LEAST_WORK = 0.15 * SECOND  # of a search that leaves one case out
_SHAPES, _EVOLUTION_SHARE = 100, 0.15  # that it draws, and its share of the work for each
_GRIDS = (2, 4, 10, 100)
_VALUES = ("V", "Q", "J", "Adv", "gain")  # of `pistar`, they do not depend on how its ties go


@dataclass(frozen=True)
class Case:
    description: str
    avoided: Term  # the condition that leaves it out

    def status(self, claim: Claim, instance: Instance) -> Status:
        """`FAILS` if the instance is of this case, and `HOLDS` if it surely is not."""
        alone = replace(claim, assumptions=(), conclusion=self.avoided)
        with suppress(TooMuchWork):
            return certify(alone, instance, PRECISIONS[:2], SECOND, confirm=False).status
        return Status.UNUSABLE


def cases(space: Space) -> Iterator[Case]:
    """Those that the claim can depend on, and that it does not ask for."""
    claim = space.claim
    stated = (unfolded(x) for whole in claim.assumptions for x in conjuncts(whole))
    pinned = {
        side for x in stated if isinstance(x, Compare) and x.op == "==" for side in x.children
    }
    if any(x.name == GAMMA for x in space.slots_read()) and claim.term("gamma") not in pinned:
        yield Case("gamma = 0", claim.term("gamma != 0"))
    if STEPS in space.axes_read() and claim.term("H") not in pinned:
        yield Case("H = 1", claim.term("H >= 2"))
    if untied := tuple(_untied(claim)):
        yield Case("a tie between actions", conjunction(untied))
    if isinstance(x := unfolded(claim.conclusion), Compare) and x.op in ("<", ">"):
        yield Case("equal sides", build.negation(build.compare(x.op + "=", x.left, x.right)))


def _untied(claim: Claim) -> Iterator[Term]:
    """For each table that a policy is greedy for, the condition that its best action is unique."""
    tables, seen, pending = list(claim.greedy.values()), set(), [claim.conclusion]
    pending += claim.stated_assumptions
    while pending:
        if (term := pending.pop()) in seen:
            continue
        seen.add(term)
        match term:
            case Call(word=word, args=(Call(args=()) as pi,), model=model) if (
                word.name in _VALUES and pi.word.name == "pistar" and pi.model is model
            ):
                continue
            case Call(word=word, args=(table,)) if word.name == "greedy" and word.fast:
                tables += [] if table.free else [table]
        pending += term.parts
    for table in dict.fromkeys(tables):
        with suppress(InputError):
            yield claim.term("f - greedy(f) < max_a(f)", f=table)


def described(space: Space, counterexample: Instance) -> tuple[str, ...]:
    """The degenerate cases that a counterexample is of."""
    found = (x for x in cases(space) if x.status(space.claim, counterexample) is Status.FAILS)
    return tuple(x.description for x in found)


def shrunk_avoiding(space: Space, found: Finding, rng: Generator, spent: float) -> Instance:
    """A small counterexample, outside as many of the cases as can be.

    The smallest one is found first, since a nudge to its numbers is often all that it needs.
    """
    smallest = shrink(space, found, rng, spent)
    best = Finding(smallest, space.genes_of(smallest), found.objective)
    work = _LEAST_WORK + min(2 * spent, SECOND)
    with suppress(KeyboardInterrupt):  # as `shrink` does, since the verdict is settled
        for case in list(cases(space)):
            narrow = _without(space, case)
            if case.status(space.claim, best.instance) is Status.HOLDS:
                space = narrow
            elif other := _nudged(narrow, best, rng) or _searched(narrow, found, rng, work):
                space, best = narrow, other
        if best.instance is not smallest:
            return shrink(space, best, rng, spent)
    return smallest


def _nudged(space: Space, near: Finding, rng: Generator) -> Finding | None:
    """The counterexample with some of its numbers moved by one step of a grid."""
    exact_check = ExactCheck(space, Coverage())
    movable = [x for x in space.slots_read() if not (x.domain.stochastic or x.domain.whole)]
    for q in _GRIDS if space.shapes.filter([near.genes.shape]) else ():
        genes = near.genes[np.zeros(space.batch_size(near.genes.shape), int)]
        for slot in movable:
            x = genes.arrays[slot.name]
            moved = x + rng.choice([-1, 0, 0, 1], x.shape) / q
            x[...] = np.where(confined(moved, slot.domain, space.gap) == moved, moved, x)
        with suppress(TooMuchWork, Undefined), metered(_LEAST_WORK), np.errstate(all="ignore"):
            generation = assess(space, near.objective, genes)
            length = sum(map(rough_length, generation.arrays.values()))
            if generation.suspect.any():
                shortest = np.argsort(np.where(generation.suspect, length, np.inf))[:1]
                exact_check.examine(generation.genes[shortest], near.objective)
        if exact_check.finding:
            break
    return exact_check.finding


def _without(space: Space, case: Case) -> Space:
    """The same genes and constructions, so that a finding carries over."""
    narrow = copy(space)
    narrow.claim = replace(space.claim, assumptions=(*space.claim.assumptions, case.avoided))
    if STEPS in space.shapes.low and case.avoided is space.claim.term("H >= 2"):
        narrow.shapes = copy(space.shapes)
        narrow.shapes.low = space.shapes.low | {STEPS: 2}
    return narrow


def _searched(space: Space, near: Finding, rng: Generator, work: float) -> Finding | None:
    aims = list(dict.fromkeys([near.objective, *objectives(space.claim)]))
    restart = Restart(space, aims, rng, longest_evolution=_EVOLUTION_SHARE, overtime=1)
    own = {key: max(n, space.shapes.low[key]) for key, n in near.genes.shape.items()}
    with restart.working(work):
        shapes = [*space.shapes.filter([own]), *space.shapes.draw(rng, _SHAPES, NARROW)]
        for shape in shapes[:1]:
            restart.ascend(near.objective, reshaping.carried(space, rng, near.genes, shape))
        for shape in shapes:
            if restart.exhausted():
                break
            restart.explore(shape)
    return restart.finding
