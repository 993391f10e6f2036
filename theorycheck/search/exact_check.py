"""Which of a restart's instances are judged exactly."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from theorycheck.backends.exact import certify
from theorycheck.core.arithmetic.work import SECOND, metered
from theorycheck.core.errors import TooMuchWork, Undecided, Undefined
from theorycheck.kernel.counterexamples import Certificate, Status, refined
from theorycheck.mdp.instance import Instance
from theorycheck.search import tuning
from theorycheck.search.coverage import Coverage
from theorycheck.search.evolution import Generation
from theorycheck.search.objectives import Objective
from theorycheck.search.shortening import shortened
from theorycheck.search.space import Genes, Space
from theorycheck.search.ties import fails_if_equal

_SURE_WORK, _SUSPECT_WORK = 8 * SECOND, SECOND  # for one instance


@dataclass(frozen=True)
class Finding:
    """A certified counterexample, with the genes and the objective that led to it."""

    instance: Instance
    genes: Genes
    objective: Objective


class ExactCheck:
    """Keeps the first counterexample. False alarms may use only a share of the restart's work."""

    def __init__(self, space: Space, coverage: Coverage) -> None:
        self.space, self.coverage = space, coverage
        self.finding: Finding | None = None
        self.spent = 0.0
        self._waiting: deque[tuple[Genes, Objective]] = deque(maxlen=tuning.MOST_WAITING)

    def review(
        self, rng: Generator, generation: Generation, objective: Objective, so_far: float
    ) -> None:
        """Try one suspect: the worst, or any, in case the worst are all tricks of rounding."""
        sure = bool(generation.sure.any())
        if not (among := np.flatnonzero(generation.sure if sure else generation.suspect)).size:
            return
        worst = among[generation.score[among].argmax()]
        genes = generation.genes[np.array([rng.choice(among) if self.spent else worst])]
        if self.spent <= so_far * (tuning.SURE_SHARE if sure else tuning.SUSPECT_SHARE):
            if sure and self.space.is_large(genes):
                with metered() as meter:
                    smaller = shortened(self.space, objective, genes, rng)
                self.spent += meter.spent
                if smaller is not genes:
                    self.examine(smaller, objective, sure)
            if not self.finding:
                self.examine(genes, objective, sure)
        elif sure:
            self._waiting.append((genes, objective))

    def catch_up(self, work: float) -> None:
        """Try the suspects that had to wait."""
        limit = self.spent + work
        while self._waiting and self.spent < limit and not self.finding:
            self.examine(*self._waiting.pop(), sure=True)

    def examine(self, genes: Genes, objective: Objective, sure: bool = False) -> None:
        with metered() as meter:
            try:
                with metered(_SURE_WORK if sure else _SUSPECT_WORK):
                    arrays = self.space.express(genes).arrays
                    instance = refined(lambda: self.space.exact(arrays, 0))
                    certificate = certify(self.space.claim, instance, hasty=True, confirm=False)
                    if certificate.status is Status.TIED and not self.coverage.tied:
                        self.coverage.tied += fails_if_equal(self.space.claim, instance)
                if certificate.status is Status.FAILS:  # the kernel's own reading may be slower
                    certificate = certify(self.space.claim, instance, hasty=True)
            except Undefined:
                certificate = Certificate(Status.UNUSABLE)
            except (TooMuchWork, Undecided):
                certificate = Certificate(Status.UNUSABLE, undecided=True)
        self.spent += meter.spent
        self.coverage.confirmed += certificate.status is not Status.UNUSABLE
        self.coverage.unsettled += sure and certificate.undecided
        if certificate.status is Status.FAILS:
            self.finding = Finding(instance, genes, objective)
