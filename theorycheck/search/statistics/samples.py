"""What some runs showed of one `prob` or `mean`, and the confidence interval that follows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from theorycheck.backends.margins import Margin
from theorycheck.backends.values import Value
from theorycheck.core.arithmetic import Array
from theorycheck.search.statistics import confidence
from theorycheck.search.statistics.intervals import Interval


@dataclass(frozen=True)
class Sample:
    """A row for each run. Its value lies between `low` and `high`: surely, once `confirmed`.

    So rounding, ties and undefined runs can only widen an interval, whichever way the claim points.
    """

    low: Array
    high: Array
    guess: Array  # NaN for an undefined run
    limits: Interval  # of every possible run
    margin: Array | None = None  # for a condition: how near it is to failing, and to holding

    @staticmethod
    def of_condition(found: Margin, n: int) -> Sample:
        holds, low, high, defined = (
            np.broadcast_to(x, n) for x in (found.holds, found.low, found.high, found.defined)
        )
        return Sample(
            1.0 * (defined & (high < 0)),
            1.0 * ~(defined & (low > 0)),
            np.where(defined, holds, np.nan),
            (np.zeros(1), np.ones(1)),
            np.where(defined[:, None], np.stack([low, -high], 1), -1.0),
        )

    @staticmethod
    def of_number(x: Value, n: int, limits: Interval) -> Sample:
        shape = (n, *limits[0].shape[1:])
        low, high = (np.broadcast_to(y, shape) for y in (x.data - x.noise, x.data + x.noise))
        defined = np.isfinite(low + high).all(tuple(range(1, low.ndim)), keepdims=True)
        return Sample(
            np.where(defined, low, -np.inf).clip(*limits),
            np.where(defined, high, np.inf).clip(*limits),
            np.where(defined, np.broadcast_to(x.data, shape), np.nan),
            limits,
        )

    @staticmethod
    def joined(parts: list[Sample]) -> Sample:
        low, high, guess = (
            np.concatenate([getattr(x, name) for x in parts]) for name in ("low", "high", "guess")
        )
        margins = [x.margin for x in parts if x.margin is not None]
        return Sample(
            low, high, guess, parts[0].limits, np.concatenate(margins) if margins else None
        )

    def diluted(self, usable: int, runs: int) -> Sample:
        """One run, repeated, among as many undefined ones as leave about the share usable."""
        kept = (np.arange(64) < 64 * usable // runs).reshape(-1, *[1] * (self.low.ndim - 1))
        low, high = (
            np.where(kept, *x) for x in zip((self.low, self.high), self.limits, strict=True)
        )
        return Sample(low, high, np.where(kept, self.guess, np.nan), self.limits, self.margin)

    def at_face_value(self) -> Sample:
        """With each run taken to be as it seems, ties included. It is no evidence."""
        guess = self.guess.clip(*self.limits)
        low, high = (np.where(np.isnan(guess), x, guess) for x in (self.low, self.high))
        return replace(self, low=low, high=high)

    def confirmed(self, known: Mapping[int, Interval]) -> Sample:
        """With rigorous ends for some runs. Every other run spans the whole range."""
        low, high = (np.array(np.broadcast_to(x, self.low.shape)) for x in self.limits)
        guess = np.array(self.guess)
        for run, (below, above) in known.items():
            low[run], high[run], guess[run] = below[0], above[0], (below[0] + above[0]) / 2
        return replace(self, low=low.clip(*self.limits), high=high.clip(*self.limits), guess=guess)

    def __len__(self) -> int:
        return len(self.low)

    @property
    def defined(self) -> Array:
        return ~np.isnan(self.guess.reshape(len(self), -1)[:, 0])

    def estimate(self) -> Array:
        """The mean over the runs that are defined."""
        return self.guess[self.defined].sum(0, keepdims=True) / np.float64(self.defined.sum())

    def average(self) -> Interval:
        """The interval that endless runs like these would give."""
        return self.low.mean(0, keepdims=True), self.high.mean(0, keepdims=True)

    def interval(self, level: float, runs: int | None = None) -> Interval:
        """Each end of each entry is wrong with probability at most `level`.

        With `runs`, it is a forecast: the interval that so many runs like these would give.
        """
        n = runs or len(self)
        if self.margin is not None:
            hits, misses = self.low.sum() * n / len(self), (1 - self.high).sum() * n / len(self)
            low, high = (confidence.binomial_lower(x, n, level) for x in (hits, misses))
            return np.array([low]), np.array([1 - high])
        least, most = self.limits
        width = most - least
        bounded = np.isfinite(width) & (width > 0)
        ends = np.stack([self.low - least, most - self.high], 1) / width
        shares = np.where(bounded, ends, 0).clip(0, 1).reshape(len(self), -1)
        x, weights = confidence.coarsened(shares, 64 if runs else 2048)
        if runs:  # coarse groups would bias a forecast
            x = (x + shares.mean(0) - weights @ x / len(self)).clip(0, 1)
        bounds = confidence.betting_lower(x, weights * n / len(self), level)
        gains = np.where(bounded, bounds.reshape(2, *width.shape) * width, 0)
        low, high = np.nextafter(least + gains[0], -np.inf), np.nextafter(most - gains[1], np.inf)
        return np.maximum(low, least), np.minimum(high, most)
