"""What all the cases of one claim share: the model, the facts, and the work that they repeat."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from theorycheck.core.arithmetic.work import spend
from theorycheck.kernel.proofs.algebra import Poly
from theorycheck.kernel.proofs.facts import Fact
from theorycheck.kernel.proofs.operators import Model
from theorycheck.prover.contexts import Images
from theorycheck.prover.triggers import FactInstance, Trigger, instance, wanted


class Environment:
    def __init__(
        self, model: Model, facts: Sequence[Fact], reward_range: tuple[Poly, Poly] | None = None
    ) -> None:
        """The range of the rewards is that of a fixed MDP."""
        self.model, self.reward_range = model, reward_range
        self.images: Images = {}
        # By a trigger's name: each fact that waits for it, and its position among the fact's own.
        self.awaiting: dict[str, list[tuple[Fact, int]]] = defaultdict(list)
        for fact in facts:
            for k, (name, *_) in enumerate(wanted(fact)):
                self.awaiting[name].append((fact, k))
        self._instances: dict[tuple[Fact, tuple[Trigger, ...]], FactInstance | None] = {}

    def instance(self, fact: Fact, triggers: tuple[Trigger, ...]) -> FactInstance | None:
        spend(10_000)
        if (key := (fact, triggers)) not in self._instances:
            self._instances[key] = instance(fact, triggers, self.model)
        return self._instances[key]
