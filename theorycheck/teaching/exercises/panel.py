"""Instances on which to evaluate a student's bound exactly."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np
from flint import fmpq

from theorycheck import arithmetic as ar
from theorycheck.engine.certify import refined
from theorycheck.engine.shapes import Ranges
from theorycheck.engine.space import Space
from theorycheck.errors import TooMuchWork, Undecided, Undefined
from theorycheck.instances.instance import Instance, Layout
from theorycheck.language.claim import Claim
from theorycheck.language.kinds import Domain
from theorycheck.teaching.exercises.exercise import GRADING

_DRAWN = 120
_AMOUNTS = (Domain.REAL, Domain.POSITIVE, Domain.UNIT)  # those that scale with the rewards


def drawn(claim: Claim) -> Iterator[Instance]:
    """Small instances of all scales, as a search would start from."""
    space, rng = Space(claim, Ranges()), np.random.default_rng(GRADING.seed)
    for shape in space.shapes.draw(rng, 1000, wide=0)[:_DRAWN]:
        with suppress(Undefined, Undecided, TooMuchWork), np.errstate(all="ignore"):
            genes = space.sample(rng, shape, space.choose_anchors(rng), 1)
            yield refined(partial(space.exact, space.express(genes).arrays, 0))


def rescaled(claim: Claim, instance: Instance) -> Iterator[Instance]:
    """The instance in tiny units, and with gamma all but 1. These may break the assumptions."""
    layout = Layout(claim)
    arrays = layout.arrays(instance.batched())
    for tiny in (fmpq(1, 10**18), fmpq(1, 10**400)):
        amounts = (name for name, slot in layout.slots.items() if slot.domain in _AMOUNTS)
        changes = [{name: arrays[name] * ar.exact([tiny]) for name in amounts}]
        changes += [{".gamma": ar.exact([1 - tiny])}] * (".gamma" in arrays)
        yield from (layout.instance(arrays | x, exact=True).single() for x in changes)
