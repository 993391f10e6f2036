"""From any counterexample to one for a whiteboard.

Edits alone get stuck on a bound that is only just false, where every number matters. So the
search is run again: in smaller shapes, and then on coarse grids of fractions.
"""

from contextlib import nullcontext, suppress
from dataclasses import dataclass
from math import isqrt

import numpy as np
from numpy.random import Generator

from theorycheck.backends.exact import certify, is_counterexample
from theorycheck.backends.floats import Evaluation
from theorycheck.core.arithmetic.work import SECOND, metered
from theorycheck.core.errors import TooMuchWork, Undecided, Undefined
from theorycheck.core.types import ACTIONS, POSITIONS, STATES
from theorycheck.kernel.counterexamples import PRECISIONS, Status, refined
from theorycheck.mdp.instance import Instance
from theorycheck.search import reshaping
from theorycheck.search.evolution import Evolution, assess
from theorycheck.search.exact_check import Finding
from theorycheck.search.objectives import Objective, Reading, objectives
from theorycheck.search.patterns import LENGTH
from theorycheck.search.restart import Restart
from theorycheck.search.sampling import rationals
from theorycheck.search.sampling.mutations import confined
from theorycheck.search.shapes import LEAST_GAP, Shape, is_axis
from theorycheck.search.simplify import Simplifier
from theorycheck.search.space import Genes, Space

# The denominators of the MDP's numbers, and of the variables'.
_FINE_VARIABLES = (2, 10**4)
_GRIDS = (
    (1, 1),
    (2, 2),
    (1, 10),
    (4, 4),
    (10, 10),
    (2, 100),
    (100, 100),
    _FINE_VARIABLES,
    (10**4, 10**4),
)
_ACCEPTED = 1e6  # the score of an accepted instance, less the length of its numbers
_LEAST_ACCEPTED = 1000  # and a score that only such an instance passes
_RATIO_WEIGHT = 0.01  # of its plain score, which so decides only between numbers of one length
_OFFERED = 3  # of the accepted instances on one grid, that are judged exactly
_PATIENCE, _PROGRESS = 4, 1e-3  # generations, and the share of a score that counts as progress
_EVOLUTION_SHARE = 0.25  # of the work of a search in a smaller shape
_LEAST_COUNT_CUT = 0.7  # a count is left once its bisection has closed to this share

# The unit of work is that of one search in a smaller shape. It rises with that of the finding.
_LEAST_WORK, _MOST_WORK, _WORK_PER_EFFORT = 0.04 * SECOND, 0.3 * SECOND, 1 / 3
_SHAPES_UNITS = 14  # for all the searches in smaller shapes
_STAGE_UNITS = 10  # the most for one grid, or for one pass of edits
_RIVAL_UNITS = 3  # for dropping parts of what one such search finds
_GRID_UNITS, _FINE_GRID_UNITS = 0.5, 4  # for evolving on one grid
_ONE_PAIR_UNITS = 0.3  # for a search with one state and one action


def shrink(
    space: Space,
    found: Finding | Instance,
    rng: Generator,
    effort: float = 0,
    interruptible: bool = False,
) -> Instance:
    """A small certified counterexample. One that took more work to find gets more to shrink it.

    Ctrl-C returns the smallest so far, unless the caller is `interruptible` and wants it raised.
    """
    if isinstance(found, Instance):
        found = Finding(found, space.genes_of(found), objectives(space.claim)[0])
    space.admit(found.genes)
    work = min(_LEAST_WORK + effort * _WORK_PER_EFFORT, _MOST_WORK)

    def refutes(instance: Instance) -> bool:
        return certify(space.claim, instance, confirm=False).status is Status.FAILS

    original, best = found.instance, Simplifier(space, found.instance, refutes)
    with np.errstate(all="ignore"), nullcontext() if interruptible else suppress(KeyboardInterrupt):
        if space.are_long_patterns(found.genes):
            tidy(best, found.objective, found.genes, rng, work, keeps_pattern=True)
        else:
            with suppress(TooMuchWork), metered(_STAGE_UNITS * work):
                best.drop_parts()
            found = _in_smaller_shapes(best, found, rng, work)
            tidy(best, found.objective, _genes(best, found), rng, work)
    return best.instance if is_counterexample(space.claim, best.instance) else original


def _genes(best: Simplifier, found: Finding) -> Genes:
    """The finding's own genes, which know its anchors, unless the instance has left their shape."""
    genes = best.space.genes_of(best.instance)
    return found.genes if genes.shape == found.genes.shape else genes


def _in_smaller_shapes(best: Simplifier, found: Finding, rng: Generator, work: float) -> Finding:
    """Bisect the states, the actions and the steps in turn, and then roughly each count."""
    space, failed = best.space, list[Shape]()
    axes = [key for key in space.shapes.low if is_axis(key)]
    counts = [key for key in space.shapes.low if key not in axes]

    def reaches(shape: Shape) -> bool:
        nonlocal found
        is_late = meter.spent > _SHAPES_UNITS * work
        if is_late or shape in failed or not space.shapes.filter([shape]):
            return False
        smaller = _attempt(space, found.objective, _genes(best, found), shape, rng, work)
        if not smaller:
            failed.append(shape)
            return False
        rival = Simplifier(space, smaller.instance, best.accepts)
        with suppress(TooMuchWork), metered(_RIVAL_UNITS * work):
            rival.drop_parts()
        found, best.arrays = smaller, rival.arrays
        return True

    with metered() as meter:
        for key in [*axes, STATES, ACTIONS, *counts]:
            low, cut = space.shapes.low[key], _LEAST_COUNT_CUT if key in counts else 1
            while low < cut * (shape := _genes(best, found).shape)[key]:
                middle = isqrt(low * shape[key]) if key in counts else (low + shape[key]) // 2
                target = shape | {key: middle}
                # Fewer states or actions may take more steps to go wrong.
                longer = {x: min(4 * shape[x] + 4, space.shapes.high[x]) for x in counts}
                if not (reaches(target) or (key in axes and reaches(target | longer))):
                    low = middle + 1
    return found


def _attempt(
    space: Space, objective: Objective, genes: Genes, shape: Shape, rng: Generator, work: float
) -> Finding | None:
    restart = Restart(space, [objective], rng, longest_evolution=_EVOLUTION_SHARE, overtime=1)
    with restart.working(work * (_ONE_PAIR_UNITS if shape[STATES] * shape[ACTIONS] == 1 else 1)):
        while restart.meter.spent < restart.work:
            restart.ascend(objective, reshaping.carried(space, rng, genes, shape), _PATIENCE)
            restart.explore(shape, _PATIENCE)
    return restart.finding


@dataclass(frozen=True)
class _Shortest:
    """Reach an instance that the simplifier may accept, and then shorten its numbers."""

    best: Simplifier
    objective: Objective

    def __call__(self, evaluation: Evaluation) -> Reading:
        reading, accepted = self.objective(evaluation), self.best.promising(evaluation)
        if not accepted.any():
            return reading
        digits = sum(
            map(rationals.rough_length, self.best.layout.arrays(evaluation.batch).values())
        )
        brevity = _ACCEPTED - digits + _RATIO_WEIGHT * reading.score
        score = np.where(accepted, brevity, reading.score)
        return Reading(score, accepted, np.zeros_like(accepted), reading.defined, reading.compared)


def tidy(
    best: Simplifier,
    objective: Objective,
    genes: Genes,
    rng: Generator,
    work: float,
    keeps_pattern: bool = False,
) -> None:
    """Shorten the numbers of the best instance, starting from genes of its shape.

    To keep a pattern, no single row or entry is then changed.
    """
    for grid in _GRIDS:
        with suppress(TooMuchWork, Undefined, Undecided), metered(_STAGE_UNITS * work):
            start, allowed = genes, _GRID_UNITS * work
            if grid == _FINE_VARIABLES:  # nothing coarser did, so this needs careful tuning
                start, allowed = _anchored(best.space, genes, rng), _FINE_GRID_UNITS * work
            if _on_grid(best, _Shortest(best, objective), start, grid, rng, allowed):
                break
    with suppress(TooMuchWork), metered(_STAGE_UNITS * work):
        best.drop_parts([POSITIONS] if keeps_pattern else None)
        best.shorten_numbers(only_wholes=keeps_pattern)


def _anchored(space: Space, genes: Genes, rng: Generator) -> Genes:
    """The genes; or fresh ones with anchors, if these have none and the claim suggests some."""
    anchors = {name: options[0] for name, options in space.anchors.items() if options}
    if genes.anchors or genes.are_patterns or not anchors:
        return genes
    return space.sample(rng, genes.shape, anchors, 1)


def _on_grid(
    best: Simplifier,
    objective: Objective,
    genes: Genes,
    grid: tuple[int, int],
    rng: Generator,
    work: float,
) -> bool:
    space = best.space

    def snapped(genes: Genes) -> Genes:
        def snap(name: str) -> np.ndarray:
            domain, is_of_mdp = space.slots[name].domain, not space.slots[name].owner
            q = grid[0 if is_of_mdp else 1]
            x = confined(rationals.snapped(genes.arrays[name], domain, q), domain, LEAST_GAP)
            return np.asfortranarray(x)

        return Genes(genes.shape, genes.anchors, {name: snap(name) for name in genes.arrays})

    n, evolution = space.batch_size(genes.shape), Evolution(space, objective)
    if genes.are_patterns:
        fresh = space.sample_patterns(rng, genes.shape, genes.anchors, 2 * n)
        fresh = reshaping.lengthened(space, fresh, int(genes.arrays[LENGTH.name][0]))
    else:
        length = space.layout.sizes(genes.arrays).get(POSITIONS, 0)
        fresh = space.sample(rng, genes.shape, genes.anchors, 2 * n, length)
    with metered() as meter:
        evolution.offer(snapped(genes + fresh))
        stalled = 0
        while stalled < _PATIENCE:
            before = evolution.best
            if meter.spent >= work * (2 if before > _LEAST_ACCEPTED else 1):
                break
            evolution.offer(snapped(evolution.offspring(rng)))
            gains = evolution.best > before + _PROGRESS * min(1, abs(before))
            stalled = 0 if gains else stalled + 1
    arrays = assess(space, objective, evolution.genes).arrays
    for k in np.flatnonzero(evolution.scores > _LEAST_ACCEPTED)[:_OFFERED]:
        instance = refined(lambda: space.exact(arrays, k), PRECISIONS[:2])  # noqa: B023
        if best.offer(space.layout.arrays(instance.batched())):
            return True
    return False
