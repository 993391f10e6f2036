"""One run, made only as far as it is read, of which only the latest stretch is held."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from flint import arb

from theorycheck.backends.values import Value
from theorycheck.core import arithmetic as ar
from theorycheck.core.arithmetic import Array
from theorycheck.core.arithmetic.balls import Ball
from theorycheck.core.arithmetic.work import charge, spend
from theorycheck.core.errors import InputError, Undefined
from theorycheck.learners.runs import Record, Run
from theorycheck.mdp import MDP, policies

if TYPE_CHECKING:
    from theorycheck.search.statistics.distributions import Learning

_STRETCH = 2**18  # transition probabilities in the episodes of one stretch
_WINDOW = 16  # stretches held
_WINDOW_ENTRIES = 2**22  # and the most entries in them, if there are more than two
_PAUSE = 2e8  # work between two returns to Python, where Ctrl-C is heard
_EXACT_FIELD = 4e5  # work of reading one entry exactly and of using it, beyond the arithmetic


class Trace:
    """Reading back past the window makes the run again from its seed."""

    def __init__(self, distribution: Learning, seed: int) -> None:
        self._distribution, self._seed = distribution, seed
        self._run: Run | None = None
        self._window: deque[tuple[int, int, Record]] = deque(maxlen=_WINDOW)
        self._opening: float | None = None
        self._undefined = False

    @property
    def _held(self) -> int:
        return sum(x.size for _, _, record in self._window for x in record.values())

    def _advance(self) -> bool:
        """Make one more stretch, if there is one."""
        distribution = self._distribution
        if self._run is None:
            spend(distribution.OVERHEAD)
            self._run = distribution.start(np.random.default_rng(self._seed))
        run, time, first = self._run, self._run.time, self._run.entries
        if self._undefined or time >= distribution.length:
            return False
        most = min(int(distribution.entries) + 1, _STRETCH // distribution.m.P.size)
        room, until = max(1, min(4 * first + 1024, most)), distribution.length
        if not distribution.keep:
            until = min(until, time + 1 + int(_PAUSE / distribution.pace))
        try:
            record = distribution.advance(run, until, room)
        except Undefined:
            self._undefined = True
            return False
        spend(distribution.OVERHEAD / 2 + (run.time - time) * distribution.pace)
        self._window.append((first, run.entries, record))
        while len(self._window) > 2 and self._held > _WINDOW_ENTRIES:
            self._window.popleft()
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
        return self._run.regret, self._distribution.regret_error

    def _stretches(self, lowest: int, highest: int) -> Iterator[tuple[int, int, Record]]:
        if self._window and lowest < self._window[0][0]:
            self._run, self._undefined = None, False
            self._window.clear()
        yield from tuple(self._window)
        while (not self._window or self._window[-1][1] <= highest) and self._advance():
            yield self._window[-1]

    def fill(self, parts: Record, found: Array, positions: Array) -> None:
        """Copy each position's entries into the arrays given, and mark those that there are."""
        if not len(wanted := positions[positions >= 0]):
            return
        for first, stop, record in self._stretches(wanted.min(), wanted.max()):
            places = np.flatnonzero((first <= positions) & (positions < stop))
            found[places] = True
            for key, x in parts.items():
                x[places] = record[key].take(positions[places] - first, 0)
            spend(15_000)


@dataclass(frozen=True)
class Runs:
    """A batch whose row i is the run `traces[rows[i]]`. Inside loops, `rows` has more axes."""

    distribution: Learning
    traces: list[Trace]
    rows: Array

    def __getitem__(self, place: Any) -> Runs:
        return Runs(self.distribution, self.traces, self.rows[place])

    def total(self, name: str) -> Value:
        totals = np.array([self.traces[k].total(name) for k in self.rows.flat])
        return Value(*totals.T.reshape(2, *self.rows.shape))

    def _filled(self, blanks: Record, positions: Array) -> tuple[Record, Array]:
        """The entries at the positions, and where there are any. Blanks stand for the others."""
        rows, positions = np.broadcast_arrays(self.rows, positions)
        found = np.zeros(rows.shape, bool)
        parts = {key: np.tile(x, (*rows.shape, *[1] * x.ndim)) for key, x in blanks.items()}
        for i, run in enumerate(self.rows.flat):
            own = {key: x[i, ...].reshape(-1, *blanks[key].shape) for key, x in parts.items()}
            self.traces[run].fill(own, found[i, ...].reshape(-1), positions[i].ravel())
        charge(next(iter(parts.values())), calls=30, passes=20)
        return {key.rpartition(".")[2]: np.asfortranarray(x) for key, x in parts.items()}, found

    def entries(self, name: str, positions: Array, shape: tuple[int, ...]) -> Value:
        """A field at each position. It is undefined below 0, and past the end of the run."""
        x = self._filled({name: np.full(shape, np.nan)}, positions)[0][name]
        return Value(x, self.distribution.error(name, x) + 0 * x)

    def models(self, true: MDP, positions: Array) -> Value:
        """The estimated model at each position. The true MDP has as many leading axes."""
        m = self.distribution.m
        blanks = {"model.P": np.full(m.P.shape, 1 / m.S)}
        blanks |= {} if m.setting == "episodic" else {"model.r": np.zeros(m.r.shape)}
        parts, found = self._filled(blanks, positions)
        return Value(true.replace(**parts), None if found.all() else np.where(found, 0, np.nan))

    def exact_field(self, name: str, position: int | None = None) -> Any:
        """A field of a batch of one run, with no batch axis.

        Counts, policies and models are exact. Any other number is enclosed: a regret by its error
        bound, and a float of the learner's by its rounding, so that a last digit rejects nothing.
        """
        m = self.distribution.m
        spend(_EXACT_FIELD)
        positions = np.array([min(max(position or 0, -1), self.distribution.length)])
        if position is None:
            x = self.total(name)
        elif name == "model":
            x = self.models(self.distribution.batch, positions)
        else:
            shape = {"t": (), "gain": (), "V": m.r.shape[:-1]}.get(name, m.r.shape)
            x = self.entries(name, positions, shape)
        if not np.isfinite(x.noise).all():
            raise Undefined("a run has no such entry")
        if name == "model":
            return self._exact_model(x.data, self.exact_field("n", position))
        if name == "pi":
            return policies.normalize(ar.exact(x.data[0]))
        return _enclosed(x.data[0], np.broadcast_to(x.noise, x.data.shape)[0])

    def _exact_model(self, model: MDP, n: Array) -> MDP:
        """The fractions behind a batch of one estimate. An unvisited row is uniform."""
        m, visits = self.distribution.constants.mdp, ar.floats(n)

        def counts(x: Array) -> Array:
            return ar.exact(np.rint(x).astype(np.int64))

        moves = np.where(visits[..., None] > 0, model.P[0] * visits[..., None], 1)
        P = policies.normalize(counts(moves))
        if m.setting == "episodic":
            return m.replace(P=P)
        return m.replace(P=P, r=counts(model.r[0] * visits) / counts(np.maximum(visits, 1)))


def _enclosed(x: Array, error: Array) -> Array:
    """Floats as exact numbers, give or take their errors. Equal floats stay one number."""
    if not np.any(error):
        return ar.exact(x)
    pairs = list(zip(np.ravel(x).tolist(), np.ravel(error).tolist(), strict=True))
    numbers = {pair: Ball(arb(*pair)) if pair[1] else pair[0] for pair in set(pairs)}
    return ar.exact([numbers[pair] for pair in pairs]).reshape(np.shape(x))
