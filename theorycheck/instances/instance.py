"""An MDP with values for a claim's variables, and the same thing as a flat set of arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from theorycheck import arithmetic as ar
from theorycheck.arithmetic import Array
from theorycheck.language.claim import Claim
from theorycheck.language.kinds import Domain
from theorycheck.language.tree import Variable
from theorycheck.mdp import MDP

# Slot name -> array. The first axis of each is the batch.
Arrays: TypeAlias = dict[str, Array]


@dataclass(frozen=True, eq=False)
class Instance:
    """A value is a number, an array, or an `MDP`. A sequence has one more leading axis."""

    mdp: MDP
    values: Mapping[str, Any]

    def map(self, change: Callable[[Array], Any]) -> Instance:
        """The instance with a function applied to each of its arrays."""
        return self._rebuilt(change, lambda m: change(m.P))

    def _rebuilt(self, change: Callable[[Array], Any], P: Callable[[MDP], Any]) -> Instance:
        def model(m: MDP) -> MDP:
            parts = ("r", "mu", "gamma") if m.setting == "discounted" else ("r", "mu")
            return m.replace(P=P(m), **{part: change(getattr(m, part)) for part in parts})

        def value(x: Any) -> Any:
            return model(x) if isinstance(x, MDP) else change(np.asarray(x, self.mdp.r.dtype))

        return Instance(model(self.mdp), {name: value(x) for name, x in self.values.items()})

    def batched(self) -> Instance:
        """This one instance as a batch of one."""
        return self._rebuilt(lambda x: x[None], lambda m: (m.sparse or m.P)[None])

    def single(self) -> Instance:
        """The only instance of a batch."""
        return self._rebuilt(lambda x: x[0], lambda m: (m.sparse or m.P)[0])

    def to_floats(self) -> Instance:
        return self._rebuilt(
            ar.floats, lambda m: m.to_floats().sparse if m.sparse else ar.floats(m.P)
        )


@dataclass(frozen=True)
class Slot:
    """One array of an instance: ".P" for the MDP's own, "f" for a variable, "M.r" for a model's.

    Its axes are letters: k (position in a sequence), h, s, a, and t (next state).
    """

    name: str
    axes: str
    domain: Domain

    @property
    def is_count(self) -> bool:
        return self.domain.whole and not self.axes

    def shape(self, sizes: Mapping[str, int]) -> tuple[int, ...]:
        return tuple(sizes["s" if axis == "t" else axis] for axis in self.axes)


class Layout:
    """The slots of a claim's instances. If the claim fixes its MDP, that has none."""

    def __init__(self, claim: Claim) -> None:
        self.setting, self.variables = claim.setting, claim.variables
        fixed = claim.statement.mdp
        self.fixed = Instance(fixed, {}).batched().mdp if fixed else None
        self.slots = {slot.name: slot for slot in self._slots()}

    @cached_property
    def _fixed_floats(self) -> MDP | None:
        return self.fixed.to_floats() if self.fixed else None

    def _slots(self) -> Iterator[Slot]:
        if not self.fixed:
            yield from self._model_slots("", "")
            yield Slot(".mu", "s", Domain.SIMPLEX)
            if self.setting == "discounted":
                yield Slot(".gamma", "", Domain.DISCOUNT)
        for variable in self.variables:
            yield from self.slots_of(variable)

    def _model_slots(self, name: str, leading: str) -> Iterator[Slot]:
        axes = leading + ("hsa" if self.setting == "episodic" else "sa")
        yield Slot(f"{name}.P", axes + "t", Domain.SIMPLEX)
        yield Slot(f"{name}.r", axes, Domain.UNIT)

    def slots_of(self, variable: Variable) -> Iterator[Slot]:
        kind, leading = variable.kind.item or variable.kind, "k" * bool(variable.kind.item)
        if kind.sort == "model":
            yield from self._model_slots(variable.name, leading)
        else:
            yield Slot(variable.name, leading + kind.type(self.setting).axes, kind.domain)

    def instance(self, arrays: Arrays, exact: bool) -> Instance:
        """The batch of instances that the arrays hold."""
        m = self.fixed if exact else self._fixed_floats
        if m is None:
            parts = arrays[".P"], arrays[".r"], arrays.get(".gamma"), arrays[".mu"]
            m = MDP(*parts, episodic=self.setting == "episodic")

        def value(name: str) -> Any:
            if name in arrays:
                return arrays[name]
            return m.replace(P=arrays[f"{name}.P"], r=arrays[f"{name}.r"])

        return Instance(m, {x.name: value(x.name) for x in self.variables})

    def arrays(self, batch: Instance) -> Arrays:
        """The inverse of `instance`."""

        def array(name: str) -> Array:
            owner, dot, part = name.partition(".")
            return getattr(batch.values.get(owner, batch.mdp), part) if dot else batch.values[name]

        return {name: array(name) for name in self.slots}

    def sizes(self, arrays: Arrays) -> dict[str, int]:
        """The length of each axis."""
        found = sizes_of(self.fixed) if self.fixed else {}
        for name, slot in self.slots.items():
            found |= dict(zip(slot.axes.rstrip("t"), arrays[name].shape[1:], strict=False))
        return found


def sizes_of(m: MDP) -> dict[str, int]:
    return {"s": m.S, "a": m.A} | ({"h": m.H} if m.setting == "episodic" else {})


def _distributions(x: Array) -> bool:
    used = ar.may_be_nonzero(x)
    return bool((x[used] >= 0).all() and np.all(x.sum(-1, where=used, initial=0) == 1))


def outside(x: Array, domain: Domain) -> str:
    """Why an exact array does not lie in the domain, or nothing if it does."""
    match domain:
        case Domain.UNIT if not ((x >= 0) & (x <= 1)).all():
            return "is not in [0, 1]"
        case Domain.POSITIVE if not (x > 0).all():
            return "is not above 0"
        case Domain.INSIDE if not ((x > 0) & (x < 1)).all():
            return "is not strictly between 0 and 1"
        case Domain.DISCOUNT if not ((x >= 0) & (x < 1)).all():
            return "is not in [0, 1)"
        case Domain.SIMPLEX | Domain.VERTEX if not _distributions(x):
            return "has a row that is no distribution"
        case Domain.VERTEX if not ((x == 0) | (x == 1)).all():
            return "has a row that is not one-hot"
        case Domain.NATURAL | Domain.COUNT:
            least = int(domain is Domain.COUNT)
            if not ((x >= least) & (x == ar.floor(x))).all():
                return f"is not a whole number of {least} or more"
    return ""
