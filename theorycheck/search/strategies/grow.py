"""Growth: tune an instance at a moderate size, then double its sizes while the ratio rises.

It starts from fresh patterns, or from a record of the other strategies. It may pass the ranges.
"""

from collections.abc import Generator, Iterator
from math import sqrt

import numpy as np

from theorycheck.backends.layout import GAMMA
from theorycheck.core.types import ACTIONS, STATES
from theorycheck.search import reshaping, tuning
from theorycheck.search.evolution import INFEASIBLE, Evolution
from theorycheck.search.objectives import TIED, Objective, Quantile, is_ratio
from theorycheck.search.restart import Restart
from theorycheck.search.shapes import Key, Shape, counts_in, is_axis
from theorycheck.search.space import Genes

_BASES = 30  # small shapes, of which one is lengthened
_USUAL = (2, 3)  # values of a size that is left short


def grow(restart: Restart) -> Iterator[bool]:
    space, rng = restart.space, restart.rng
    keys: list[Key] = [*space.axes_read(), *(x for x in space.shapes.low if not is_axis(x))]
    while True:
        objective = restart.choose_objective(prefers_loose=True)
        is_enumerated = isinstance(objective, Quantile)  # a long pattern has too many outcomes
        if space.patterns.described and not is_enumerated and rng.random() < tuning.PATTERN_CHANCE:
            shape, long = _start(restart, keys)
            start = _tuned(restart, objective, shape)
            yield start.sets_record
            yield from _doubled(restart, start, long, keys)
        elif (record := restart.choose_among_best(objective)) is not None:
            yield from _nearer_to_one(restart, record)
            record = yield from _stepwise(restart, record)
            yield from _doubled(restart, record, [x for x in keys if x != ACTIONS], keys)
        yield False


def _start(restart: Restart, keys: list[Key]) -> tuple[Shape, list[Key]]:
    """A small shape with some of its sizes made long enough for a pattern to show, and those."""
    rng, small = restart.rng, restart.pool.small
    candidates = [x for x in keys if x != ACTIONS]
    long = [x for x in candidates if rng.random() < tuning.LONG_CHANCE] or candidates
    lengths = {
        key: int(rng.choice(tuning.START_SIZES if is_axis(key) else tuning.START_COUNTS))
        for key in long
    }
    bases = [small[k] for k in rng.integers(len(small), size=_BASES)]
    longer = [x | {key: max(n, x[key]) for key, n in lengths.items()} for x in bases]
    allowed = restart.space.shapes.filter(longer, restart.passes_ranges) or bases
    usual = (x for x in allowed if all(x[key] in _USUAL for key in keys if key not in long))
    return next(usual, allowed[0]), long


def _tuned(restart: Restart, objective: Objective, shape: Shape) -> Evolution:
    """An evolution from the best of several batches of fresh patterns."""
    space, rng, found = restart.space, restart.rng, []
    anchors, began = space.choose_anchors(rng), restart.meter.spent
    for _ in range(tuning.START_BATCHES):
        genes = space.sample_patterns(rng, shape, anchors, 2 * space.batch_size(shape))
        if not len((batch := restart.ascend(objective, genes, patience=0)).scores):
            return batch
        found.append(batch.genes)
        if restart.meter.spent - began > tuning.GROWTH_SHARE * restart.work:
            break
    genes = sum(found[1:], start=found[0])
    return restart.ascend(objective, genes, tuning.GROWTH_PATIENCE, share=tuning.GROWTH_SHARE)


def _stepwise(restart: Restart, best: Evolution) -> Generator[bool, None, Evolution]:
    """Add one state and one to each count, and tune, for as long as that gains. Gives the last."""
    while _is_open(restart, best) and not best.genes.are_patterns:
        shape = best.genes.shape
        if shape[STATES] >= tuning.MOST_STEPWISE:
            break
        counts = {name: n + 1 for name, n in counts_in(shape).items()}
        shapes = [shape | {STATES: shape[STATES] + 1} | x for x in (counts, {})]
        if not (allowed := restart.space.shapes.filter(shapes)):
            break
        genes = reshaping.carried(restart.space, restart.rng, best.genes, allowed[0])
        larger = restart.ascend(
            best.objective, genes, tuning.GROWTH_PATIENCE, share=tuning.GROWTH_SHARE
        )
        if not len(larger.scores) or larger.best < best.best + tuning.RISE:
            break
        best = larger
        yield True
    return best


def _doubled(restart: Restart, best: Evolution, long: list[Key], keys: list[Key]) -> Iterator[bool]:
    """Follow the best to larger shapes, while it is on course to set a record.

    One that is not is followed a little further without tuning, since its ratio may yet turn.
    Where a step breaks the assumptions or takes too much work, a shorter one is tried.
    """
    misses, factor, objective = 0, 2.0, best.objective
    if _is_open(restart, best):
        best, long = _trimmed(restart, best, long, keys)
    while long and _is_open(restart, best) and factor > tuning.LEAST_FACTOR:
        larger = _larger(restart, best, long, keys, factor)
        if larger is None or larger.best <= INFEASIBLE:
            factor = sqrt(factor)
            continue
        if not misses or larger.best > best.best + tuning.RISE:
            patience, share = tuning.GROWTH_PATIENCE, tuning.GROWTH_SHARE
            larger = restart.ascend(objective, larger.genes, patience, share=share)
        if not len(larger.scores):
            return
        restart.coverage.note_growth(best, larger)
        gain, best = larger.best - best.best, larger
        ahead = best.best + tuning.DOUBLINGS_AHEAD * gain
        is_on_course = gain > tuning.RISE and ahead > restart.record(objective)
        yield is_on_course and ahead + tuning.DOUBLINGS_AHEAD * gain > 0
        misses += not is_on_course
        if abs(gain) < tuning.RISE or misses > tuning.MISSES:
            return


def _is_open(restart: Restart, best: Evolution) -> bool:
    """Whether it has a score, and one that could rise."""
    is_scored = len(best.scores) and best.best > (TIED if is_ratio(best.objective) else INFEASIBLE)
    return bool(is_scored) and not restart.attained(best.best)


def _trimmed(
    restart: Restart, best: Evolution, long: list[Key], keys: list[Key]
) -> tuple[Evolution, list[Key]]:
    """The best with each size that makes no difference cut down, and the long sizes that do."""
    for key in keys:
        shape = best.genes.shape
        sizes = (n for n in sorted({1, 2, shape[key] // 2}) if 0 < n < shape[key])
        for smaller in restart.space.shapes.filter([shape | {key: n} for n in sizes], beyond=True):
            trial = _scored(restart, best, smaller)
            if len(trial.scores) and abs(trial.best - best.best) < tuning.RISE:
                best, long = trial, [x for x in long if x != key]
                break
    return best, long


def _larger(
    restart: Restart, best: Evolution, long: list[Key], keys: list[Key], factor: float
) -> Evolution | None:
    """The best genes, scored in the larger shape that suits them most.

    That is the cheapest of those that gain nearly as much as any. If none gains before it is
    tuned, it is the one with all the long sizes doubled.
    """
    shape, is_enumerated = best.genes.shape, isinstance(best.objective, Quantile)
    longer = {x: max(shape[x] + 1, 0 if is_enumerated else round(factor * shape[x])) for x in keys}
    ways = [long, *([key] for key in keys if [key] != long)]
    shapes = [shape | {key: longer[key] for key in way} for way in ways]
    allowed = restart.space.shapes.filter(shapes, restart.passes_ranges)
    if not (trials := [x for y in allowed if len((x := _scored(restart, best, y)).scores)]):
        return None
    if (most := max(x.best for x in trials) - best.best) < tuning.RISE:
        return trials[0]
    rivals = (x for x in trials if x.best - best.best >= tuning.RIVAL_GAIN * most)
    return min(rivals, key=lambda x: x.genes.cost)


def _scored(restart: Restart, best: Evolution, shape: Shape) -> Evolution:
    genes = reshaping.grown(restart.space, restart.rng, best.genes, shape)
    return restart.ascend(best.objective, genes, patience=0)


def _nearer_to_one(restart: Restart, best: Evolution) -> Iterator[bool]:
    """Follow a discount that stands at the edge of its range, for as long as the ratio rises."""
    space, stated = restart.space, restart.space.gap
    while restart.passes_ranges and GAMMA in (genes := best.genes).arrays:
        gap = 1 - genes.arrays[GAMMA][0]
        if not tuning.LEAST_GAP < gap < 3 * stated or restart.attained(best.best):
            return
        nearer = {GAMMA: np.full(len(genes), 1 - gap / tuning.GAP_FACTOR)}
        space.gap = gap / tuning.GAP_FACTOR
        try:
            moved = Genes(genes.shape, genes.anchors, genes.arrays | nearer)
            before, best = best, restart.ascend(best.objective, moved, patience=3)
        finally:
            space.gap = stated
        if not (len(best.scores) and restart.progress(before.best, best.best)):
            return
        yield True
