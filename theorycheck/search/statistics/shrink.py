"""A smaller, rounder instance that the search's own runs still find against the claim."""

from collections.abc import Iterator
from contextlib import suppress

from theorycheck.core.arithmetic.work import metered
from theorycheck.core.errors import TooMuchWork, Undefined
from theorycheck.search import reshaping
from theorycheck.search.sampling import rationals
from theorycheck.search.shapes import is_axis
from theorycheck.search.statistics.candidates import Candidates, Point
from theorycheck.search.statistics.experiment import Experiment
from theorycheck.search.statistics.halving import Halving, Pilot


def _size(point: Point) -> tuple[float, ...]:
    arrays = [x for x in point.arrays.values() if x.ndim > 1]
    digits = sum(float(rationals.rough_length(x)[0]) for x in point.arrays.values())
    return sum(x.size for x in arrays), digits


def _simpler(candidates: Candidates, point: Point) -> Iterator[Point]:
    space, genes = candidates.space, point.genes
    sizes = [(key, n) for key, n in genes.shape.items() if is_axis(key)]
    less = [genes.shape | {key: m} for key, n in sizes for m in sorted({min(2, n - 1), n - 1})]
    for shape in candidates.shapes.filter(less):
        for _ in range(6):
            smaller = reshaping.resized(space, candidates.rng, genes, shape)
            counts = {k: x for k, x in genes.arrays.items() if space.slots[k].is_count}
            yield from candidates.points(candidates.changed(smaller, counts))
    for q in (1, 2, 4, 10, 100):
        rounded = {
            name: rationals.snapped(x, space.slots[name].domain, q)
            for name, x in genes.arrays.items()
            if not space.slots[name].is_count
        }
        for change in (rounded, *({name: x} for name, x in rounded.items())):
            yield from candidates.points(candidates.changed(genes, change))
    longest = max((point.arrays[name][0] for name in candidates.lengths), default=0)
    shorter = [n for n in candidates.levels if 0 < n < longest]
    for length in dict.fromkeys(shorter[:3] + shorter[-2:]):
        yield from candidates.moved(point, length)


def shrink(halving: Halving, pilot: Pilot, runs: int, work: float) -> tuple[Pilot, int]:
    """The simplest instance found within the work, and about the runs that it needs."""
    candidates, tried = halving.candidates, {pilot.point.key}
    allowance = max(1.5 * runs * pilot.series.cost, work / 20)

    def improved() -> tuple[Pilot, int] | None:
        for point in _simpler(candidates, pilot.point):
            if point.key in tried or _size(point) >= _size(pilot.point):
                continue
            tried.add(point.key)
            with suppress(Undefined):
                if not (experiment := Experiment(halving.question, candidates.batch(point))).fits:
                    continue
                other = halving.pilot(point, experiment)
                if other.lead > 1e-9 and other.enumerated >= pilot.enumerated:
                    needed = halving.pursue(other, allowance)
                    if needed and candidates.exact(point):
                        return other, needed
        return None

    with suppress(TooMuchWork), metered(work):
        while pilot.point.arrays and (found := improved()):
            pilot, runs = found
    return pilot, runs
