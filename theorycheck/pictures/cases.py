"""Numbers for the curves. A bound is read from its theorem, so a picture cannot misquote it."""

from dataclasses import replace
from typing import Any

import numpy as np

from theorycheck.backends.exact import interpreter
from theorycheck.backends.floats import Evaluation
from theorycheck.core import arithmetic as ar
from theorycheck.core.arithmetic import Array
from theorycheck.core.terms import Compare, Term, walk
from theorycheck.io import catalogue
from theorycheck.kernel.conditions import decide
from theorycheck.library import read
from theorycheck.mdp import MDP
from theorycheck.mdp.instance import Instance
from theorycheck.search.statistics.distributions import Learning
from theorycheck.search.statistics.experiment import Experiment, Question
from theorycheck.syntax.text import text


class Case:
    """A catalogue theorem `left <= right` on an exact MDP, with values for its variables.

    With `steps`, it is evaluated for each of them as the variable t, which no assumption may read.
    """

    def __init__(self, theorem_id: str, m: MDP, steps: Array | None = None, **values: Any) -> None:
        self.claim = read(catalogue.find(theorem_id).statement)
        names = {x.name for x in self.claim.variables}
        exact = Instance(m, {name: ar.exact(x) for name, x in values.items() if name in names})
        checker = interpreter(exact)
        self.unmet = [text(x) for x in self.claim.assumptions if not decide(x, checker).holds]
        self.batch = exact.to_floats().batched()
        if steps is not None:
            self.batch = replace(self.batch, values={**self.batch.values, "t": steps * 1.0})
        self._evaluation = Evaluation(self.batch, noisy=False)

    def largest(self, term: Term | str) -> Array:
        """The largest entry of a term, at each of the steps."""
        term = self.claim.read(term) if isinstance(term, str) else term
        with np.errstate(all="ignore"):
            data = self._evaluation.value(term).data
        return np.broadcast_to(data.reshape(len(data), -1).max(-1), self.batch.length)

    def sides(self) -> tuple[Array, Array]:
        """The bound is NaN if an assumption fails."""
        inequality = self.claim.conclusion
        assert isinstance(inequality, Compare)
        left = self.largest(inequality.left)
        return left, np.full_like(left, np.nan) if self.unmet else self.largest(inequality.right)

    def learner(self) -> tuple[Learning, float]:
        """For a theorem on regret: the law of its run, and its bound."""
        question = Question(self.claim)
        comparisons = (x for x in self.claim.terms if isinstance(x, Compare) and x.op == "<=")
        bound = next(x.right for x in comparisons if question.regrets[0] in walk(x.left))
        with np.errstate(all="ignore"):
            (run,) = Experiment(question, self.batch).distributions.values()
        assert isinstance(run, Learning)
        return run, float(self.largest(bound)[0])
