"""The only place where a random claim is judged false: on fresh runs, or over all outcomes.

The j-th look at fresh runs is a test of level L / (j (j + 1)), and these sum to L. Each series has
a seed that nothing else uses, and its instance and its lengths are settled before its first run.
So a true claim is rejected with probability at most L, whatever the search did before.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from math import inf

from theorycheck.chance import exact, scrutiny
from theorycheck.chance.experiment import Experiment, Question, Samples, Series
from theorycheck.engine.certify import Certificate, Status
from theorycheck.errors import Undefined
from theorycheck.instances.instance import Instance

SEARCH, TRIAL, CHOICES = range(3)  # a seed's streams of random numbers


@dataclass(frozen=True)
class Evidence:
    """An exact instance that meets the assumptions, and what was found on it."""

    instance: Instance
    experiment: Experiment
    fails: bool
    certificate: Certificate | None = None  # if all outcomes were enumerated
    samples: Samples | None = None  # or else these were sampled
    seed: tuple[int, ...] = ()
    runs: int = 0
    level: float = 0.0
    doubted: bool = False  # they reject the claim at first sight, but rounding may be the cause

    @property
    def hangs_on_ties(self) -> bool:
        """Whether the claim would be rejected, were sides within rounding taken to be equal."""
        samples = {x: found.at_face_value() for x, found in (self.samples or {}).items()}
        return bool(samples) and self.experiment.rejects(samples, self.level)

    @property
    def has_power(self) -> bool:
        """Whether the same test would have rejected the most damning runs."""
        experiment = self.experiment
        if self.samples is None or experiment.unbounded:
            return False
        usable = min(int(x.defined.sum()) for x in self.samples.values())
        return usable > 0 and any(
            experiment.rejects(
                {x: found.diluted(usable, self.runs) for x, found in extreme.items()},
                self.level,
                self.runs,
            )
            for extreme in experiment.extremes
        )


def enumerated(question: Question, instance: Instance, work: float) -> Evidence | None:
    if (certificate := exact.certify_all(question, instance, work)) is None:
        return None
    experiment = Experiment(question, instance.to_floats().batched())
    return Evidence(instance, experiment, certificate.status is Status.FAILS, certificate)


def look(series: Series, instance: Instance, runs: int, level: float) -> Evidence:
    samples = series.extend(runs)
    fails = series.experiment.rejects(samples, level)
    first = Evidence(instance, series.experiment, fails, None, samples, series.seed, runs, level)
    return _scrutinised(first) if fails and scrutiny.is_needed(series.experiment) else first


def _scrutinised(first: Evidence) -> Evidence:
    with suppress(Undefined):
        experiment = scrutiny.Scrutiny(first.experiment, first.instance)
        samples = Series(experiment, first.seed).extend(first.runs)
        if experiment.misread and not first.experiment.underflows:
            # The runs before that showed were taken on trust.
            samples = Series(experiment, first.seed).extend(first.runs)
        fails = experiment.rejects(samples, first.level)
        settled = (
            not any(x.vague_runs() for x in samples.values()) and experiment.lead(samples) > -inf
        )
        return replace(first, fails=fails, samples=samples, doubted=not (fails or settled))
    return replace(first, fails=False, doubted=True)


class Trials:
    """Shares one error level among all the tests of a claim."""

    def __init__(self, question: Question, seed: int, level: float) -> None:
        self.question, self.seed, self.level, self.looks = question, seed, level, 0

    @property
    def next_level(self) -> float:
        return self.level / ((self.looks + 1) * (self.looks + 2))

    def test(self, instance: Instance, runs: int, most: float) -> Evidence | None:
        """Look after so many runs. While they lean against the claim, look again at twice that."""
        try:
            experiment = exact.experiment_on(self.question, instance)
        except Undefined:
            return None
        series, most = (
            Series(experiment, (self.seed, TRIAL, self.looks)),
            min(most, experiment.most_runs),
        )
        while True:
            level, self.looks = self.next_level, self.looks + 1
            evidence = look(series, instance, runs, level)
            hopeless = runs >= 30 and experiment.lead(evidence.samples or {}) <= 0
            if evidence.fails or evidence.doubted or hopeless or 2 * runs > most:
                return evidence
            runs *= 2
