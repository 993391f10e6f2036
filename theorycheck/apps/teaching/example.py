"""An ordinary small instance of a theorem, on which its lines say something.

Every lesson of a setting uses the same MDP if its assumptions allow, so a reader learns it once.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

import numpy as np
from numpy.random import Generator

from theorycheck.apps.teaching.premises import assuming, meeting, meets
from theorycheck.apps.teaching.worked import Sides, WorkedExample, work_through
from theorycheck.backends.layout import Slot
from theorycheck.core import arithmetic as ar
from theorycheck.core.arithmetic import Array, as_float
from theorycheck.core.arithmetic.work import SECOND, metered
from theorycheck.core.errors import TooMuchWork, Undecided, Undefined
from theorycheck.core.kinds import Domain
from theorycheck.core.types import POSITIONS
from theorycheck.kernel.counterexamples import refined
from theorycheck.mdp import MDP
from theorycheck.mdp.instance import Instance, sizes_of
from theorycheck.search.constraints import Plan
from theorycheck.search.scheduler import Budget
from theorycheck.syntax.bodies import Step
from theorycheck.syntax.claim import Claim

_TRIES = 24  # values for the variables
_SEARCH_EFFORT = 0.05  # if none of them meets the assumptions
_NO_VALUE_COST = 100  # outweighs all that the other lines of an example can earn
_VISIBLE = 1e-3  # the least side or gap that a reader would not take for 0
_WORK, _COMPLETING_WORK = 0.2 * SECOND, 10 * SECOND  # to choose among instances; to build one
_COUNT = _SET_SIZE = 2
_LONG_RUN = 10_000  # in a random claim


@cache
def standard_mdp(setting: str) -> MDP:
    """State 0 offers a small sure reward, or a gamble on reaching state 1, which pays more.

    gamma is not 1/2, where it could not be told from 1 - gamma.
    """
    P = ar.exact([[[4, 0], [2, 2]], [[4, 0], [1, 3]]]) / 4
    r, mu = ar.exact([[1, 0], [2, 4]]) / 4, ar.exact([3, 1]) / 4
    if setting == "episodic":
        return MDP(np.stack([P, P]), np.stack([r, r]), None, mu, episodic=True)
    if setting == "total":
        return MDP(P * 3 / 4, r, None, mu, total=True)
    return MDP(P, r, ar.exact("3/4") if setting == "discounted" else None, mu)


def _simple(rng: Generator, slot: Slot, size: tuple[int, ...], count: int) -> Array:
    """Small whole numbers and quarters."""
    match slot.domain:
        case Domain.VERTEX:
            return ar.exact(np.eye(size[-1], dtype=int)[rng.integers(size[-1], size=size[:-1])])
        case Domain.SIMPLEX | Domain.SUBSIMPLEX:
            weights = 1 + rng.multinomial(2, [1 / size[-1]] * size[-1], size[:-1])
            return ar.exact(weights) / (size[-1] + 2)
        case Domain.UNIT | Domain.SIGNED:
            return ar.exact(rng.integers(5, size=size)) / 4
        case Domain.POSITIVE:
            return ar.exact(np.full(size, 1)) / 2
        case Domain.INSIDE:
            return ar.exact(np.full(size, 1)) / 10
        case Domain.NATURAL | Domain.COUNT:
            return ar.exact(np.full(size, count))
    return ar.exact(rng.integers(4, size=size)) / int(rng.choice([1, 4]))


def _with_simple_values(claim: Claim, m: MDP, seed: int) -> Iterator[Instance]:
    """The MDP with values for the variables, moved if need be to meet the assumptions."""
    plan = Plan(replace(claim, statement=replace(claim.statement, mdp=m)))
    rng, count = np.random.default_rng(seed), _LONG_RUN if claim.draws else _COUNT
    sizes = plan.layout.with_ranges(
        sizes_of(m) | dict.fromkeys(claim.sets, _SET_SIZE) | {POSITIONS: _COUNT + 1},
        dict.fromkeys(plan.layout.lengths.values(), count),
    )

    def attempt() -> Instance | None:
        arrays = {
            name: _simple(rng, slot, (1, *slot.shape(sizes)), count)
            for name, slot in plan.slots.items()
        }
        with suppress(Undefined, Undecided, TooMuchWork), metered(_COMPLETING_WORK):
            built = refined(partial(plan.complete, arrays)).arrays
            instance = plan.layout.instance(built, exact=True).single()
            return instance if meets(claim, instance) else None
        return None

    return filter(None, (attempt() for _ in range(_TRIES if claim.variables else 1)))


def _interest(found: WorkedExample) -> float:
    """Lines with a value come first, then those with sides that are not 0, and then near bounds."""
    total = 0.0
    for part in (x for line in found.lines for x in line.parts if isinstance(x, Sides)):
        total -= _NO_VALUE_COST if part.certificate.reason else 0
        if entry := part.certificate.entry:
            small, large = sorted(abs(as_float(x)) for x in (entry.left, entry.right))
            total += (small > _VISIBLE) + (large > _VISIBLE)
            total += (1 + small / large) / 2 if large - small > _VISIBLE else 0
    return total


def _searched(claim: Claim, seed: int) -> Instance | None:
    """The smallest instance would have one state and no reward, so more is asked for first."""
    choice = "A >= 2 and sum(r) > sum(r * r) > 0"
    for more in [()] if claim.statement.mdp else [(choice, "S >= 2"), (choice,), ()]:
        if instance := meeting(assuming(claim, *more), Budget(seed, _SEARCH_EFFORT)):
            return instance
    return None


def ordinary_instance(claim: Claim, steps: Sequence[Step], seed: int = 0) -> Instance | None:
    """On the claim's own MDP, if it fixes one. None if nothing found meets the assumptions."""
    examples, m = [], claim.statement.mdp or standard_mdp(claim.setting)
    with metered() as meter:
        for instance in _with_simple_values(claim, m, seed):
            if claim.draws:
                return instance
            examples.append(work_through(claim, steps, instance, seed))
            if meter.spent > _WORK:
                break
    return max(examples, key=_interest).instance if examples else _searched(claim, seed)


def example(claim: Claim, steps: Sequence[Step], seed: int = 0) -> WorkedExample | None:
    found = ordinary_instance(claim, steps, seed)
    return work_through(claim, steps, found, seed) if found else None
