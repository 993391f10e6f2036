"""A claim as a real Hypothesis test, in which every example is judged exactly."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import hypothesis
import numpy as np
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

from theorycheck import arithmetic as ar
from theorycheck.arithmetic.work import SECOND, metered
from theorycheck.engine.certify import PRECISIONS, Status, certify, refined
from theorycheck.engine.shapes import Ranges, Shape, entries
from theorycheck.engine.space import Space
from theorycheck.errors import TooMuchWork, Undecided, Undefined
from theorycheck.instances.instance import Arrays, Instance
from theorycheck.instances.strategies import arrays
from theorycheck.language.claim import Claim

_WORK = 0.2 * SECOND  # for one example
_ENTRIES = 300  # of P; the directed search takes the larger shapes


class Falsified(AssertionError):
    def __init__(self, instance: Instance) -> None:
        super().__init__("a certified counterexample")
        self.instance = instance


def _small_shapes(space: Space) -> list[Shape]:
    with np.errstate(all="ignore"):
        drawn = space.shapes.draw(np.random.default_rng(0), 2000, wide=0)
    distinct = {tuple(shape.values()): shape for shape in drawn if entries(shape) <= _ENTRIES}
    return sorted(distinct.values(), key=lambda shape: (entries(shape), *shape.values()))


def _drafts(space: Space) -> st.SearchStrategy[Arrays | None]:
    """Exact batches of one instance, or None if the assumptions allow no small shape."""

    @st.composite
    def draft(draw: st.DrawFn, shape: Shape) -> Arrays:
        counts = [n for key, n in shape.items() if key.startswith("#")]
        sizes = shape | {"k": 1 + max(counts, default=3)}
        return {
            name: ar.exact([shape[f"#{name}"]])
            if slot.is_count
            else np.asarray(draw(arrays(slot, slot.shape(sizes))), dtype=object)[None]
            for name, slot in space.plan.slots.items()
        }

    shapes = _small_shapes(space)
    return st.sampled_from(shapes).flatmap(draft) if shapes else st.none()


def as_test(
    read: Callable[[], Claim],
    identity: Callable[..., Any],
    key: str,
    seed: int | None,
    shrinks: bool,
) -> Callable[..., None]:
    """A test that raises `Falsified`. The claim is read when it runs, and not when it is collected.

    The example database files examples under the source of `identity`, and under the key.
    """
    space = cache(lambda: Space(read(), Ranges()))

    def test(draft: Arrays | None) -> None:
        status, instance = Status.UNUSABLE, None
        with suppress(TooMuchWork, Undefined, Undecided), metered(_WORK):
            if draft is not None:
                built = refined(lambda: space().plan.complete(draft).arrays, PRECISIONS[:1])
                instance = space().layout.instance(built, exact=True).single()
                status = certify(space().claim, instance, PRECISIONS[:1]).status
        hypothesis.event(f"instance: {status.value}")
        if instance and status is Status.FAILS:
            raise Falsified(instance)

    # Tests from one factory would share a database key, and erase each other's counterexamples.
    signature = inspect.signature(test)
    test.__dict__.update(__signature__=signature, __wrapped__=identity)
    test.__name__ = test.__qualname__ = key
    left_out = {Phase.explain, Phase.target, *([] if shrinks else [Phase.shrink])}
    configured = settings(
        deadline=None,
        suppress_health_check=list(HealthCheck),
        report_multiple_bugs=False,
        phases=[phase for phase in settings().phases if phase not in left_out],
    )
    result = configured(hypothesis.given(draft=st.deferred(lambda: _drafts(space())))(test))
    return result if seed is None else hypothesis.seed(seed)(result)
