"""The terms of a random claim that read no draw: estimated for the search, or computed exactly."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from theorycheck.backends.margins import Margin
from theorycheck.core import arithmetic as ar
from theorycheck.core.errors import Undecided, Undefined
from theorycheck.core.terms import Chance, Term, walk
from theorycheck.core.types import Sizes
from theorycheck.kernel.arrays import whole
from theorycheck.mdp import MDP
from theorycheck.mdp.instance import Instance
from theorycheck.search.statistics.exact import Exact
from theorycheck.search.statistics.intervals import UNKNOWN, Interval, rounded_outward
from theorycheck.search.statistics.reading import Reading, between, event

Indices: TypeAlias = Mapping[Term, int]  # the values of the loop variables that a term reads
NO_INDICES: Indices = {}


@lru_cache(maxsize=4096)
def holds_chance(term: Term) -> bool:
    return any(isinstance(x, Chance) for x in walk(term))


def varies(term: Term) -> bool:
    """Whether the term reads a draw or a loop's variable, or holds a `prob` or a `mean`."""
    return bool(term.free) or holds_chance(term)


class Constants(ABC):
    mdp: MDP  # floats or exact, as the values are
    sizes: Sizes

    @abstractmethod
    def value(self, term: Term, at: Indices = NO_INDICES) -> Any:
        """An array or a model, with no batch axis. Raises `Undefined` if there is none."""

    @abstractmethod
    def whole(self, term: Term, at: Indices = NO_INDICES) -> int:
        """Raises `Undefined` if the value is no whole number."""

    @abstractmethod
    def interval(self, term: Term, at: Indices = NO_INDICES) -> Interval:
        """Ends between which the value lies. They are NaN if it is undefined, or not known.

        They may have length 1 along an axis that the term is only spread over.
        """

    @abstractmethod
    def margin(self, condition: Term, at: Indices = NO_INDICES) -> Margin: ...


class FloatConstants(Constants):
    """Estimates, on which no rejection rests."""

    def __init__(self, reading: Reading) -> None:
        self._reading, self.sizes = reading, reading.batch.sizes
        self.mdp = Instance(reading.batch.mdp, {}).single().mdp

    def value(self, term: Term, at: Indices = NO_INDICES) -> Any:
        x = self._reading.at(at).value(term)
        if isinstance(x.data, MDP):
            return Instance(x.data, {}).single().mdp
        if np.isnan(x.data).any() or not np.isfinite(x.noise).all():
            raise Undefined("a term is undefined")
        return x.data[0, ...]

    def whole(self, term: Term, at: Indices = NO_INDICES) -> int:
        if not abs(x := self._reading.at(at).integers(term).item()) < 2**53:
            raise Undefined("an index or a count is not a whole number")
        return int(x)

    def interval(self, term: Term, at: Indices = NO_INDICES) -> Interval:
        try:
            x = self._reading.at(at).value(term)
        except Undefined:
            return UNKNOWN
        data, noise = ar.unrepeated(x.data), ar.unrepeated(np.asarray(x.noise))
        noise = np.where(np.isfinite(noise), noise, np.nan)
        return data - noise, data + noise

    def margin(self, condition: Term, at: Indices = NO_INDICES) -> Margin:
        try:
            return event(condition, self._reading.at(at))
        except Undefined:
            return between(-1.0, -1.0, defined=False)


class ExactConstants(Constants):
    """Rigorous values. Any method may raise `TooMuchWork`, and the first two also `Undecided`."""

    def __init__(self, exact: Exact) -> None:
        self._exact, self.mdp, self.sizes = exact, exact.instance.mdp, exact.instance.sizes

    def value(self, term: Term, at: Indices = NO_INDICES) -> Any:
        return self._exact.value(term, exact_indices(at))

    def whole(self, term: Term, at: Indices = NO_INDICES) -> int:
        return whole(self.value(term, at)[()])

    def interval(self, term: Term, at: Indices = NO_INDICES) -> Interval:
        try:
            return rounded_outward(ar.unrepeated(self.value(term, at)))
        except (Undefined, Undecided):
            return UNKNOWN

    def margin(self, condition: Term, at: Indices = NO_INDICES) -> Margin:
        try:
            side = -1.0 if self._exact.decide(condition, exact_indices(at)).holds else 1.0
        except (Undefined, Undecided):
            return between(-1.0, -1.0, defined=False)
        return between(side, side)


def exact_indices(at: Indices) -> dict[Term, Any]:
    return {x: ar.exact(k) for x, k in at.items()}
