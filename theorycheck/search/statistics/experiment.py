"""A random claim on one float instance: its runs, its test, and whether that test has any power."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import islice, product
from math import prod
from pathlib import Path
from typing import TypeAlias

import numpy as np

from theorycheck.backends.margins import Margin
from theorycheck.backends.values import Value
from theorycheck.core.arithmetic.work import metered, spend
from theorycheck.core.errors import InputError, Undefined, did_you_mean
from theorycheck.core.limits import RANDOM_ROOM
from theorycheck.core.terms import SOURCE, Bound, Call, Chance, Compare, Drawn, Field, Index, Term
from theorycheck.io.imports import import_file
from theorycheck.mdp.instance import Instance
from theorycheck.search.statistics.constants import Constants, FloatConstants, varies
from theorycheck.search.statistics.distributions import DISTRIBUTIONS, Learning, outline
from theorycheck.search.statistics.enclosures import Enclosures
from theorycheck.search.statistics.footprint import footprint
from theorycheck.search.statistics.intervals import Interval
from theorycheck.search.statistics.reading import Reading, between, event
from theorycheck.search.statistics.samples import Sample
from theorycheck.search.statistics.seeds import Sampled
from theorycheck.search.statistics.simulation import float_length
from theorycheck.syntax.claim import Claim

Samples: TypeAlias = Mapping[Chance, Sample]

MAX_RUNS = 1_000_000
_BATCH_ENTRIES = 2**17  # transition probabilities in the runs that are read together
_MOST_EXTREMES = 16  # combinations of the ends of the ranges
MAX_NUMBERS = 2_000_000  # held of the runs of one instance
_FEWEST_RUNS = 30  # below which no mean is rejected
_MDP_COPIES = 32  # of P, that a run on a large MDP may take beyond the room
_BATCH_ROOM = RANDOM_ROOM / 4  # a batch gains no speed by being larger


class Question:
    """A random claim, apart from any instance. Making one runs the files that the claim imports."""

    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self.chances = [x for x in claim.terms if isinstance(x, Chance)]
        fields = [x for x in claim.terms if isinstance(x, Field)]
        self.regrets = [x for x in fields if x.name == "regret"]
        self.keep = {
            draw: frozenset(x.name for x in fields if x.run is draw and x.kind.item)
            for draw in claim.draws
        }
        in_loops = (x for x in claim.terms if any(map(_counts_turns, x.free)))
        self.loop_terms = sum(
            isinstance(x, Index | Compare) or (isinstance(x, Call) and bool(x.word.fast))
            for x in in_loops
        )
        self.models = sum("model" in fields for fields in self.keep.values())
        comparisons = (x for x in claim.terms if isinstance(x, Compare) and not x.free)
        self.is_strict = any(x.op in ("<", ">") and varies(x) for x in comparisons)  # ties fail it
        self.learners = learners_of(claim.draws, claim.statement.imports)


def _counts_turns(x: Bound) -> bool:
    """Whether it may be the index of a loop along a run, and not of one over a set."""
    return not isinstance(x, Drawn) and (x.type.element is None or bool(x.type.element.length))


def learners_of(draws: Sequence[Drawn], imports: Sequence[str]) -> dict[str, type]:
    names = [draw.learner for draw in draws if draw.learner]
    found: dict[str, type] = {}
    for path in imports if names else ():
        found |= {k: x for k, x in vars(import_file(Path(path))).items() if isinstance(x, type)}
    for name in names:
        if name not in found:
            fix = f"{did_you_mean(name, found)} Give the file that defines it with `--import FILE`."
            raise InputError(f"No imported file has a class `{name}`.", fix.strip())
    return found


class Experiment:
    """Raises `Undefined` if nothing can be drawn. `given` overrides the values of some terms."""

    def __init__(
        self,
        question: Question,
        batch: Instance,
        given: Mapping[Term, Value] | None = None,
        constants: Constants | None = None,
    ) -> None:
        spend(300_000)
        self.question, self.batch, self.reading = question, batch, Reading(batch, given)
        self.constants = constants or FloatConstants(self.reading)
        self.distributions = {
            draw: Sampled(question.claim.conclusion, self.reading)
            if draw is SOURCE
            else DISTRIBUTIONS[draw.sampler](draw, batch, self.constants, keep, question.learners)
            for draw, keep in question.keep.items()
        }
        self.held = max(distribution.entries for distribution in self.distributions.values())
        reading = (
            20 * batch.mdp.r.size * question.loop_terms + 25 * batch.mdp.P.size * question.models
        )
        drawing = sum(distribution.cost for distribution in self.distributions.values())
        self.cost = drawing + self.held * reading  # of one run
        self.entries = sum(prod(self.reading.shape(x.type.axes)) for x in question.chances)
        self.most_runs = min(MAX_RUNS, max(_FEWEST_RUNS, MAX_NUMBERS // self.entries))
        self._limits: dict[Chance, Interval] = {}

    @cached_property
    def footprint(self) -> float:
        """The floats that one run holds."""
        return footprint(self.question.claim.conclusion, partial(float_length, self.reading))

    @property
    def fits(self) -> bool:
        """Whether one run, and the samples of enough runs, stay within the memory allowed."""
        spare = _MDP_COPIES * self.batch.mdp.P.size
        return (
            self.footprint <= RANDOM_ROOM + spare
            and _FEWEST_RUNS * self.entries <= MAX_NUMBERS + spare
        )

    @property
    def runs_at_once(self) -> int:
        most = min(
            _BATCH_ENTRIES / (self.batch.mdp.P.size * self.held),
            _BATCH_ROOM / self.footprint,
            256 if self.cost > 50_000 else 4096,
        )
        return max(1, int(most))

    @property
    def outline(self) -> str:
        return outline(self.batch)

    def limits(self, chance: Chance) -> Interval:
        """The least and the greatest value that a run could give it."""
        if chance not in self._limits:  # of each of its kind, so that no enclosure need be kept
            free = Enclosures(self.constants, self.distributions, {}, strict=False)
            self._limits |= {x: _range(x, free) for x in self.question.chances if x.op == chance.op}
        return self._limits[chance]

    @property
    def unbounded(self) -> list[Chance]:
        means = (x for x in self.question.chances if x.op == "mean")
        return [x for x in means if not np.isfinite(self.limits(x)).all()]

    def observe(self, drawn: Mapping[Term, Value], n: int) -> Samples:
        """What n runs show."""
        reading = self.reading.of_runs(drawn, n)

        def sample(chance: Chance) -> Sample:
            nothing = np.array([np.nan])
            try:
                if chance.op == "prob":
                    return Sample.of_condition(event(chance.body, reading), n)
                return Sample.of_number(reading.value(chance.body), n, self.limits(chance))
            except Undefined:
                if chance.op == "prob":
                    return Sample.of_condition(between(nothing, nothing, defined=False), n)
                return Sample.of_number(Value(nothing), n, self.limits(chance))

        spend(60_000)
        return {chance: sample(chance) for chance in self.question.chances}

    def _margin(self, intervals: Mapping[Chance, Interval]) -> Margin:
        known: dict[Term, Interval] = dict(intervals.items())
        enclosures = Enclosures(self.constants, self.distributions, known, strict=True)
        return enclosures.margin(self.question.claim.conclusion)

    def margin(self, intervals: Mapping[Chance, Interval]) -> float:
        """Above 0 only if the claim fails wherever in the intervals the truth lies."""
        found = self._margin(intervals)
        return float(found.low[0]) if found.defined[0] else -np.inf

    def supports(self, samples: Samples, level: float) -> bool:
        """Whether the claim holds wherever in the confidence intervals the truth lies."""
        return bool(self._margin(self.intervals(samples, level)).high[0] < 0)

    def intervals(
        self, samples: Samples, level: float, runs: int | None = None
    ) -> dict[Chance, Interval]:
        """All of them hold at once, except with probability `level`."""
        return {x: found.interval(level / (2 * self.entries), runs) for x, found in samples.items()}

    def rejects(self, samples: Samples, level: float, runs: int | None = None) -> bool:
        return self.margin(self.intervals(samples, level, runs)) > 0

    def lead(self, samples: Samples) -> float:
        """The margin that endless runs like these would give."""
        return self.margin({x: found.average() for x, found in samples.items()})

    def score(self, samples: Samples) -> float:
        """How near the claim is to failing. Where no run has failed yet, how near one came."""
        averages = {x: found.average() for x, found in samples.items()}
        score = self.margin(averages)
        for chance, found in samples.items():
            if found.margin is not None:
                never, always = (self.margin(averages | {chance: (p, p)}) for p in np.eye(2)[:, 1:])
                near = found.margin[:, int(always > never)]
                score += (near.max() + near.mean()) / 2
        return score

    def runs_to_reject(self, samples: Samples, level: float, most: float) -> int | None:
        """About the fewest runs like these that would reject the claim, if that is few enough."""
        low, high = 0, int(min(most, self.most_runs))
        if high < 1 or self.lead(samples) <= 0 or not self.rejects(samples, level, high):
            return None
        while high > 1.15 * low + 1:
            middle = max(low + 1, int((max(low, 1) * high) ** 0.5))
            low, high = (low, middle) if self.rejects(samples, level, middle) else (middle, high)
        return high

    @cached_property
    def extremes(self) -> list[Samples]:
        """The runs that a test must be able to reject, or else it could not have failed.

        For a claim about regret they are those of the worst policy, or of the best if the claim
        bounds regret from below. For any other they are the ends of each range.
        """
        if self.question.regrets:
            return list(self._policies())
        ends = [[self._constant(x, end) for end in self.limits(x)] for x in self.question.chances]
        return [
            dict(zip(self.question.chances, x, strict=True))
            for x in islice(product(*ends), _MOST_EXTREMES)
        ]

    def _constant(self, chance: Chance, x: np.ndarray) -> Sample:
        if chance.op == "mean":
            return Sample.of_number(Value(x), 1, self.limits(chance))
        return Sample.of_condition(between(1 - 2 * x, 1 - 2 * x), 1)

    def _policies(self) -> Iterator[Samples]:
        regrets, rng = self.question.regrets, np.random.default_rng(0)
        drawn: dict[Term, Value] = {
            x: distribution.sample(rng, 1) for x, distribution in self.distributions.items()
        }
        for shares in islice(product((1, 0), repeat=len(regrets)), _MOST_EXTREMES):
            for field, share in zip(regrets, shares, strict=True):
                distribution = self.distributions[field.run]
                assert isinstance(distribution, Learning)
                drawn[field] = Value(
                    np.array([share * distribution.worst_regret]),
                    np.array([distribution.regret_error]),
                )
            yield self.observe(dict(drawn), 1)

    @cached_property
    def extreme(self) -> Samples:
        """The one of the extremes that is hardest on the claim."""
        return max(self.extremes, key=self.lead)


def _range(chance: Chance, free: Enclosures) -> Interval:
    if chance.op == "mean":
        return free(chance.body)
    found = free.margin(chance.body)
    return 1.0 * (found.defined & (found.high < 1e-9)), 1.0 * ~(found.defined & (found.low > 0))


class Series:
    """The runs of one experiment from one seed. Run k is the same however it is reached."""

    def __init__(
        self,
        experiment: Experiment,
        seed: Sequence[int],
        observe: Callable[[Mapping[Term, Value], int], Samples] | None = None,
    ) -> None:
        self._observe = observe or experiment.observe
        self.experiment, self.seed, self.runs, self._work = experiment, tuple(seed), 0, 0.0
        self._rngs = [
            np.random.default_rng([*seed, k]) for k in range(len(experiment.distributions))
        ]
        self.samples: Samples = {}

    @property
    def cost(self) -> float:
        """The work of a run: as it has been, or else as foreseen."""
        return self._work / self.runs if self.runs >= 2 else self.experiment.cost

    def extend(self, runs: int) -> Samples:
        """Go on until so many runs have been made in all."""
        experiment, batch = self.experiment, self.experiment.runs_at_once
        parts = [self.samples] if self.runs else []
        with metered() as meter:
            for done in range(self.runs, runs, batch):
                n, distributions = min(batch, runs - done), experiment.distributions.items()
                drawn: dict[Term, Value] = {
                    x: distribution.sample(rng, n)
                    for (x, distribution), rng in zip(distributions, self._rngs, strict=True)
                }
                parts.append(self._observe(drawn, n))
        self.samples = {x: Sample.joined([part[x] for part in parts]) for x in parts[0]}
        self.runs, self._work = max(runs, self.runs), self._work + meter.spent
        return self.samples
