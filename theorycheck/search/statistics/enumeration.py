"""Every outcome of the `empirical` draws, where they are few. Then nothing is left to chance."""

from contextlib import suppress
from itertools import combinations_with_replacement, product
from math import comb, factorial, prod
from typing import Any

import numpy as np

from theorycheck.backends.exact import WORK, certify
from theorycheck.backends.values import Value
from theorycheck.core import arithmetic as ar
from theorycheck.core.arithmetic import Array
from theorycheck.core.arithmetic.work import charge, metered, spend
from theorycheck.core.errors import TooMuchWork, Undecided, Undefined
from theorycheck.core.limits import RANDOM_ROOM
from theorycheck.core.terms import SOURCE, Chance, Term
from theorycheck.kernel.counterexamples import Certificate, Status
from theorycheck.kernel.interpreter import Interpreter
from theorycheck.mdp.instance import Instance
from theorycheck.search.statistics.distributions import length_of
from theorycheck.search.statistics.exact import Exact
from theorycheck.search.statistics.experiment import Experiment, Question

FEW = 1024
_MAX_NUMBERS = 2**18
_SUM_ERROR = 1e-13  # relative, of a float sum over the outcomes


def only_empirical(question: Question) -> bool:
    return all(draw.sampler == "empirical" for draw in question.claim.draws)


def are_few(question: Question, P: Array, lengths: list[int]) -> bool:
    if not only_empirical(question):
        return False
    count = 1
    for n, support in product(lengths, (P != 0).sum(-1).ravel().tolist()):
        if (count := count * comb(n + support - 1, support - 1)) > min(FEW, _MAX_NUMBERS / P.size):
            return False
    return True


def _row_outcomes(p: Array, n: int) -> tuple[Array, Array]:
    """Each row of counts that n samples can give, and its probability."""
    if len(support := np.flatnonzero(p != 0)) == 1:
        return n * (p != 0)[None], ar.like(p, [1])
    picks = combinations_with_replacement(support, n)
    counts = np.array([np.bincount(pick, minlength=len(p)) for pick in picks])
    spend(3_000 * len(counts) * (3 + n / 10))
    ways = [factorial(n) // prod(map(factorial, row)) for row in counts.tolist()]
    powers = p ** (counts.astype(object) if ar.is_exact(p) else counts)
    return counts, ar.like(p, np.array(ways, object)) * powers.prod(-1)


def outcomes(P: Array, lengths: list[int]) -> tuple[list[Array], Array]:
    """For each draw, a batch of estimates of P; and the probability of each place in the batch."""
    rows = [_row_outcomes(p, n) for n in lengths for p in P.reshape(-1, P.shape[-1])]
    places = np.array(list(product(*(range(len(weights)) for _, weights in rows)))).T
    counts = np.stack([row[k] for (row, _), k in zip(rows, places, strict=True)], 1)
    weights = prod(w[k] for (_, w), k in zip(rows, places, strict=True))
    charge(counts, calls=10 * len(rows), passes=40)
    tables = counts.reshape(-1, len(lengths), *P.shape)
    return [ar.like(P, tables[:, k]) / n for k, n in enumerate(lengths)], np.asarray(weights)


def enumerated_margin(experiment: Experiment) -> float | None:
    """The claim's margin over all outcomes, in floats, if they are few and all are defined."""
    if not only_empirical(experiment.question):
        return None
    m = experiment.batch.mdp
    lengths = [distribution.length for distribution in experiment.distributions.values()]
    if not are_few(experiment.question, m.P, lengths):
        return None
    models, weights = outcomes(m.P[0], lengths)
    if len(weights) * experiment.footprint > RANDOM_ROOM:
        return None
    drawn: dict[Term, Value] = {
        x: Value(m.replace(P=P)) for x, P in zip(experiment.distributions, models, strict=True)
    }
    intervals = {}
    for chance, sample in experiment.observe(drawn, len(weights)).items():
        if not sample.defined.all():
            return None
        ends = (sample.guess,) * 2 if chance.op == "prob" else (sample.low, sample.high)
        low, high = (np.tensordot(weights, x, 1)[None] for x in ends)
        intervals[chance] = low - _SUM_ERROR * abs(low), high + _SUM_ERROR * abs(high)
    return experiment.margin(intervals)


def certify_all(question: Question, instance: Instance, work: float) -> Certificate | None:
    """Judge a usable exact instance over all outcomes. None if they are many, or one is unclear.

    The fast paths take the first look, and the kernel then confirms a counterexample on its own.
    """
    if question.claim.draws == (SOURCE,):
        with suppress(TooMuchWork):
            found = certify(question.claim, instance, work=work)
            return found if found.status in (Status.FAILS, Status.HOLDS) else None
    if not only_empirical(question):
        return None
    try:
        with metered(work):
            certificate = _summed(question, Exact(instance))
        if certificate and certificate.status is Status.FAILS:
            with metered(WORK):
                kernel = Exact(instance, Interpreter)
                is_usable = all(kernel.decide(x).holds for x in question.claim.assumptions)
                return _summed(question, kernel) if is_usable else None
    except (Undecided, Undefined, TooMuchWork):
        return None
    return certificate


def _summed(question: Question, exact: Exact) -> Certificate | None:
    claim, m = question.claim, exact.instance.mdp
    lengths = [int(exact.value(length_of(x))[()]) for x in claim.draws]
    if not are_few(question, m.P, lengths):
        return None
    models, weights = outcomes(m.P, lengths)

    def on_outcome(chance: Chance, k: int) -> Any:
        drawn: dict[Term, Any] = {
            x: m.replace(P=P[k]) for x, P in zip(claim.draws, models, strict=True)
        }
        if chance.op == "mean":
            return exact.value(chance.body, drawn)
        return ar.exact(1 if exact.decide(chance.body, drawn).holds else 0)

    totals: dict[Term, Any] = {
        x: sum(on_outcome(x, k) * weights[k, ...] for k in range(len(weights)))
        for x in question.chances
    }
    decision = exact.decide(claim.conclusion, totals)
    return Certificate(Status.HOLDS if decision.holds else Status.FAILS, decision.entry)
