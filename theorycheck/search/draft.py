"""A batch of instances while it is being moved to meet the assumptions."""

from __future__ import annotations

import numpy as np

from theorycheck.backends import exact as exact_backend
from theorycheck.backends.floats import Evaluation
from theorycheck.backends.layout import Arrays, Layout
from theorycheck.backends.values import Value
from theorycheck.core import arithmetic as ar
from theorycheck.core.arithmetic import Array
from theorycheck.core.terms import (
    Bound,
    Term,
)
from theorycheck.kernel.arrays import is_rational

_HUGE = 1e300  # a float that can still be moved to one side


class Draft:
    """A batch under construction. Values that a change does not touch are not computed again."""

    def __init__(self, layout: Layout, arrays: Arrays, exact: bool) -> None:
        self.layout, self.arrays, self.exact = layout, dict(arrays), exact
        self.batch = layout.instance(arrays, exact)
        self.evaluation = Evaluation(self.batch)  # in floats only

    def __getitem__(self, term: Term) -> Array:
        return self.bound(term, 0)

    def bound(self, term: Term, side: int) -> Array:
        """A term's value. An enclosure is replaced by a fraction near it, on the side given."""
        if not self.exact:
            return self.evaluation.value(term).data
        data = np.asarray(exact_backend.interpreter(self.batch.single()).value(term), object)[None]
        if is_rational(data):
            return data
        near = np.nan_to_num(ar.floats(data)).clip(-_HUGE, _HUGE)
        return ar.exact(near + side * ar.ROUNDING * np.abs(near))

    def varied(self, term: Term, unknown: Bound, x: Array) -> Array:
        """The value of a term with a batch of arrays for its unknown."""
        if not self.exact:
            return self.evaluation.within({unknown: Value(x)}, noisy=False).value(term).data
        interpreter = exact_backend.interpreter(self.batch.single(), {unknown: x[0]})
        return np.asarray(interpreter.value(term), object)[None]

    def set(self, name: str, x: Array) -> None:
        old, reads = self.arrays[name], self.layout.reads
        if not self.exact:
            x = np.where(np.isfinite(x), x, old)
        self.arrays[name] = np.asfortranarray(np.broadcast_to(x, old.shape))
        self.batch = self.layout.instance(self.arrays, self.exact)
        self.evaluation = self.evaluation.moved_to(self.batch, lambda t: name not in reads(t))
