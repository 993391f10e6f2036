"""A second reading of runs that reject a claim, if rounding may have done more than blur them.

A value's estimated error covers a smooth term. But the last digit of its argument can move `floor`
or `greedy` by a whole step, and an iteration can magnify it. Here a run with any such doubt is
undefined, and so counts in the claim's favour, unless exact arithmetic can settle it.

Where runs can be evaluated exactly, the estimates themselves are put to the test, on the runs with
the least and the greatest values. If one is wrong there, no run is taken on trust. Nor is
one after an underflow, since 0 and a tiny probability can give quite different chains.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from theorycheck import arithmetic as ar
from theorycheck.arithmetic import Array
from theorycheck.arithmetic.work import SECOND, metered
from theorycheck.chance import exact
from theorycheck.chance.enclosures import Interval
from theorycheck.chance.experiment import Experiment, Question, Samples
from theorycheck.chance.reading import Reading
from theorycheck.chance.samples import Sample
from theorycheck.engine.certify import refined
from theorycheck.errors import TooMuchWork, Undecided, Undefined
from theorycheck.instances.instance import Instance
from theorycheck.language.tree import Apply, Chance, Iterate, Term
from theorycheck.language.word import Value
from theorycheck.readers.evaluate import Evaluation

_EXACT_WORK = 3 * SECOND  # for all the runs of one test


def is_needed(first: Experiment) -> bool:
    return first.underflows or _may_jump(first.question) or exact.only_empirical(first.question)


def _may_jump(question: Question) -> bool:
    terms = question.claim.terms
    return any(isinstance(x, Iterate) or (isinstance(x, Apply) and x.word.doubt) for x in terms)


class _Wary(Reading):
    def _apply(self, term: Apply) -> Value:
        y = super()._apply(term)
        if not term.word.doubt:
            return y
        doubtful = term.word.doubt(y.data, *map(self.value, term.args))
        return replace(y, error=y.noise + np.where(doubtful, np.nan, 0 * y.data))

    def _iterated(self, term: Iterate, n: int) -> Value:
        """Every step hands its error on to the next."""
        x = self.value(term.start)
        for k in range(n):
            bound: dict[Term, Value] = {term.state: x}
            if term.step:
                bound[term.step] = Value(self.constant(k))
            x = _Wary(self.batch, bound, self).value(term.body)
        return x


class Scrutiny(Experiment):
    """The experiment on an exact instance again. One seed gives both the same runs."""

    reader = _Wary

    def __init__(self, first: Experiment, instance: Instance) -> None:
        super().__init__(first.question, first.batch, first.reading.bound)
        self._root, self._work_left = Evaluation(instance.batched()), _EXACT_WORK
        self._settled: dict[tuple[Chance, bytes], Interval | None] = {}
        self.misread = first.underflows  # whether floats are not to be trusted

    def observe(self, drawn: Mapping[Term, Value], n: int) -> Samples:
        samples = dict(super().observe(drawn, n))
        if not exact.only_empirical(self.question):
            return {x: found.unknown() if self.misread else found for x, found in samples.items()}
        counts = np.stack([drawn[x].data.P * law.length for x, law in self.laws.items()], 1)
        for chance, sample in samples.items():
            self.misread = self.misread or not self._bears_out(chance, sample, counts)
            if self.misread or _may_jump(self.question):
                sample = sample.unknown() if self.misread else sample
                found = {k: self._settle(chance, counts[k]) for k in sample.vague_runs()}
                samples[chance] = sample.narrowed({k: x for k, x in found.items() if x})
        return samples

    def _bears_out(self, chance: Chance, sample: Sample, counts: Array) -> bool:
        """Whether the exact values of the extreme runs lie where floats put them."""
        for k in sample.extreme_runs():
            found = self._settle(chance, counts[k])
            if found and ((found[1] < sample.low[k]) | (found[0] > sample.high[k])).any():
                return False
        return True

    def _settle(self, chance: Chance, counts: Array) -> Interval | None:
        """The exact value on the run whose draws have these counts, while the work lasts."""
        counts = np.rint(counts).astype(np.int64)
        if (key := (chance, counts.tobytes())) not in self._settled and self._work_left > 0:
            self._settled[key] = None
            with metered(self._work_left) as meter, suppress(TooMuchWork, Undecided, Undefined):
                self._settled[key] = refined(partial(self._exactly, chance, counts), (128, 1024))
            self._work_left -= meter.spent
        return self._settled.get(key)

    def _exactly(self, chance: Chance, counts: Array) -> Interval:
        laws = zip(self.laws.items(), counts, strict=True)
        models = {x: ar.exact(n[None]) / law.length for (x, law), n in laws}
        x = exact.rounded(exact.on_outcome(chance, models, self._root))
        return (x.data - x.noise)[0], (x.data + x.noise)[0]
