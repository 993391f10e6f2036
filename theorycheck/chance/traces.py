"""One run, made only as far as it is read, of which only the latest stretch is held."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from theorycheck.arithmetic import Array
from theorycheck.arithmetic.work import charge, spend
from theorycheck.errors import InputError, Undefined
from theorycheck.language.word import Value
from theorycheck.learners.runs import Record, Run

if TYPE_CHECKING:
    from theorycheck.chance.laws import Learning

_STRETCH = 2**18  # transition probabilities in the episodes of one stretch
_WINDOW = 16  # stretches held
_PAUSE = 2e8  # work between two returns to Python, where Ctrl-C is heard


class Trace:
    """Reading back past the window makes the run again from its seed."""

    def __init__(self, law: Learning, seed: int) -> None:
        self._law, self._seed = law, seed
        self._run: Run | None = None
        self._window: deque[tuple[int, int, Record]] = deque(maxlen=_WINDOW)
        self._opening: float | None = None
        self._undefined = False

    def _advance(self) -> bool:
        """Make one more stretch, if there is one."""
        law = self._law
        if self._run is None:
            spend(law.OVERHEAD)
            self._run = law.start(np.random.default_rng(self._seed))
        run, time, first = self._run, self._run.time, self._run.entries
        if self._undefined or time >= law.length:
            return False
        room = max(1, min(4 * first + 1024, _STRETCH // law.m.P.size))
        until = law.length if law.keep else min(law.length, time + 1 + int(_PAUSE / law.pace))
        try:
            record = law.advance(run, until, room)
        except Undefined:
            self._undefined = True
            return False
        spend(law.OVERHEAD / 2 + (run.time - time) * law.pace)
        self._window.append((first, run.entries, record))
        if not time and self._opening not in (None, run.regret):
            fix = "Take all of its randomness from the `rng` that its constructor is given."
            raise InputError("The learner does not repeat itself on the same seed.", fix)
        self._opening = self._opening if time else run.regret
        return True

    def total(self, name: str) -> tuple[float, float]:
        """The regret or the number of phases, and its rounding error."""
        while self._advance():
            pass
        if self._undefined or self._run is None:
            return np.nan, np.nan
        if name == "phases":
            return self._run.entries, 0.0
        return self._run.regret, self._law.regret_error

    def _stretches(self, lowest: int, highest: int) -> Iterator[tuple[int, int, Record]]:
        if self._window and lowest < self._window[0][0]:
            self._run, self._undefined = None, False
            self._window.clear()
        yield from tuple(self._window)
        while (not self._window or self._window[-1][1] <= highest) and self._advance():
            yield self._window[-1]

    def entries(self, name: str, positions: Array) -> Value:
        """A field at each position. It is undefined at -1, and past the end of the run."""
        found, parts = np.zeros(len(positions), bool), {}
        wanted = positions[positions >= 0]
        for first, stop, record in self._stretches(
            wanted.min(initial=2**62), wanted.max(initial=0)
        ):
            places = np.flatnonzero((first <= positions) & (positions < stop))
            found[places] = True
            for key, x in record.items():
                if key.partition(".")[0] == name:
                    if key not in parts:
                        parts[key] = np.zeros((len(positions), *x.shape[1:]), order="F")
                    parts[key][places] = x[positions[places] - first]
                    charge(x[: len(places)], calls=10, passes=8)
        if not parts:
            raise Undefined("the run could not be made")
        missing = np.where(found, 0.0, np.nan)
        if name == "model":
            P = parts["model.P"]
            P[~found] = 1 / P.shape[-1]
            r = parts.get("model.r", self._law.batch.r)
            return Value(self._law.batch.replace(P=P, r=r), None if found.all() else missing)
        x = parts[name]
        missing = missing.reshape(-1, *[1] * (x.ndim - 1))
        return Value(x + missing, self._law.error(name, x) + missing)
