"""Checking a saved answer to a random claim again."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from theorycheck.arithmetic.work import SECOND
from theorycheck.chance import exact, trial
from theorycheck.chance.experiment import Question, Series
from theorycheck.chance.trial import TRIAL, Evidence
from theorycheck.engine.certify import WORK
from theorycheck.engine.workers import LEVEL
from theorycheck.errors import InputError, Undefined
from theorycheck.instances.instance import Instance
from theorycheck.language.claim import Claim

_LONGEST = 1800 * SECOND  # the most work that an answer may ask for
_FRESH = 5 * SECOND  # for an answer that records no runs


@dataclass(frozen=True)
class Replay:
    verified: bool
    reason: str
    evidence: Evidence | None = None


def _recorded(saved: Any) -> tuple[list[int], int, float]:
    with suppress(KeyError, TypeError, ValueError):
        seed, runs, level = list(saved["seed"]), saved["runs"], float(saved["level"])
        whole = all(type(x) is int and x >= 0 for x in (*seed, runs))
        if whole and runs and 0 < len(seed) <= 8 and 0 < level <= LEVEL:
            return seed, runs, level
    fix = f"It holds a `seed` (a list of whole numbers), `runs`, and a `level` of at most {LEVEL}."
    raise InputError("The answer's `statistics` cannot be read.", fix)


def replay(claim: Claim, instance: Instance, saved: Any, seed: int | None = None) -> Replay:
    """Make the saved runs again, or as many others if a seed is given."""
    question = Question(claim)
    if problem := exact.unusable(claim, instance):
        return Replay(False, f"not a counterexample: {problem}.")
    with np.errstate(all="ignore"):
        try:
            experiment = exact.experiment_on(question, instance)
        except Undefined as undefined:
            return Replay(False, f"not a counterexample: {undefined}.")
        if saved is None and (found := trial.enumerated(question, instance, WORK)):
            if found.fails:
                return Replay(
                    True, "verified: this is a counterexample, in exact arithmetic.", found
                )
            return Replay(False, "not a counterexample: the claim holds on this instance.", found)
        if saved is None:
            cost = experiment.cost
            stream, runs, level = [0, TRIAL], int(np.clip(_FRESH / cost, 30, 20_000)), LEVEL
            runs = min(runs, experiment.most_runs)
        else:
            stream, runs, level = _recorded(saved)
        if runs > experiment.most_runs or runs * experiment.cost > _LONGEST:
            raise InputError("The answer cannot be checked: its runs take too much work.")
        series = Series(experiment, stream if seed is None else [seed, *stream, 1])
        found = trial.look(series, instance, runs, level)
    if found.fails:
        return Replay(
            True, f"verified: these runs reject the claim, at error level {LEVEL}.", found
        )
    return Replay(False, "not verified: these runs do not reject the claim.", found)
