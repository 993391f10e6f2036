"""Every outcome of the `empirical` draws, where they are few. Then nothing is left to chance."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import combinations_with_replacement, product
from math import comb, factorial, prod

import numpy as np

from theorycheck import arithmetic as ar
from theorycheck.arithmetic import Array, balls
from theorycheck.arithmetic.work import SECOND, charge, metered, spend
from theorycheck.chance.enclosures import varies
from theorycheck.chance.experiment import Experiment, Question
from theorycheck.chance.laws import length_of
from theorycheck.chance.reading import TINY
from theorycheck.engine.certify import WORK, Certificate, Status, certify, refined
from theorycheck.errors import TooMuchWork, Undecided, Undefined
from theorycheck.instances.instance import Instance
from theorycheck.language import build
from theorycheck.language.claim import Claim
from theorycheck.language.tree import Chance, Drawn, Term, literal, written
from theorycheck.language.word import Value
from theorycheck.readers.decide import decide
from theorycheck.readers.evaluate import Evaluation

FEW = 1024
_MAX_NUMBERS = 2**18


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
    m, lengths = experiment.batch.mdp, [law.length for law in experiment.laws.values()]
    if not are_few(experiment.question, m.P, lengths):
        return None
    models, weights = outcomes(m.P[0], lengths)
    drawn: dict[Term, Value] = {
        x: Value(m.replace(P=P)) for x, P in zip(experiment.laws, models, strict=True)
    }
    intervals = {}
    for chance, sample in experiment.observe(drawn, len(weights)).items():
        if not sample.defined.all():
            return None
        ends = (sample.guess,) * 2 if chance.op == "prob" else (sample.low, sample.high)
        low, high = (np.tensordot(weights, x, 1)[None] for x in ends)
        intervals[chance] = low - 1e-13 * abs(low), high + 1e-13 * abs(high)
    return experiment.margin(intervals)


def experiment_on(question: Question, instance: Instance) -> Experiment:
    """The experiment on an exact instance. Terms that read no draw are evaluated exactly first.

    So only the runs themselves are left to floats. A term that defies that is left to them too.
    """
    batch, given = instance.batched(), {}
    parts = (written(x) for term in question.claim.terms if varies(term) for x in term.children)
    with suppress(TooMuchWork), metered(SECOND):
        for term in dict.fromkeys(x for x in parts if x.type.sort == "number" and not varies(x)):
            with suppress(Undecided):
                given[term] = refined(partial(_rounded, term, batch), (128, 1024))
    experiment = Experiment(question, batch.to_floats(), given)
    m, floats = batch.mdp, experiment.batch.mdp
    pairs = (m.P, floats.P), (m.r, floats.r), (m.mu, floats.mu), (m.gamma, floats.gamma)
    experiment.underflows = any((x[np.abs(y) < TINY] != 0).any() for x, y in pairs)
    return experiment


def _rounded(term: Term, batch: Instance) -> Value:
    evaluation = Evaluation(batch)
    try:
        x = evaluation.value(term).data
    except Undefined:
        nothing = np.full((1, *evaluation.shape(term)), np.nan)
        return Value(nothing, nothing)
    return replace(rounded(x), stochastic=evaluation.value(term).stochastic)


def rounded(x: Array) -> Value:
    """An exact array in floats, with its error. Raises `Undecided` if that is not small."""
    data = ar.floats(x)
    if not np.isfinite(data).all():
        raise Undecided
    slips = [abs(balls.enclose(y)).upper() for y in (x - ar.exact(data)).flat]
    error = np.array([2 * float(y) for y in slips]).reshape(data.shape)
    underflows = any(y > 0 and float(y) < TINY**2 for y in slips)
    if underflows or error.max() > 1e-12 * (1 + np.abs(data).max()):
        raise Undecided
    return Value(data, error if error.any() else None)


def on_outcome(chance: Chance, models: Mapping[Drawn, Array], root: Evaluation) -> Array:
    """What a `prob` or a `mean` averages, exactly, when each draw gives that estimate of P."""
    drawn: dict[Term, Value] = {x: Value(root.batch.mdp.replace(P=P)) for x, P in models.items()}
    outcome = Evaluation(root.batch, drawn, root)
    if chance.op == "mean":
        return np.asarray(outcome.value(chance.body).data)
    if (holds := decide(chance.body, outcome).holds) is None:
        raise Undecided
    return ar.exact([int(holds)])


def unusable(claim: Claim, instance: Instance) -> str:
    """Why the exact instance is not one that the claim speaks of, or nothing if it is."""
    if claim.statement.mdp and not (claim.variables or claim.assumptions):
        return ""
    trivial = build.compare("<=", literal(0), literal(1))
    premises = Claim(
        claim.statement, claim.variables, claim.assumptions, trivial, claim.greedy, claim.scope
    )
    certificate = certify(premises, instance)
    return certificate.reason if certificate.status is Status.UNUSABLE else ""


def certify_all(question: Question, instance: Instance, work: float = WORK) -> Certificate | None:
    """Judge a usable exact instance over all outcomes. None if they are many, or one is unclear."""
    claim, batch = question.claim, instance.batched()

    def judge() -> Certificate | None:
        root = Evaluation(batch)
        lengths = [int(root.value(length_of(x)).data[0]) for x in claim.draws]
        if not are_few(question, instance.mdp.P, lengths):
            return None
        models, weights = outcomes(instance.mdp.P, lengths)

        def terms(chance: Chance) -> Iterator[Array]:
            for k, weight in enumerate(weights):
                drawn = {x: P[k : k + 1] for x, P in zip(claim.draws, models, strict=True)}
                yield on_outcome(chance, drawn, root) * np.array([weight], object)

        known: dict[Term, Value] = {x: Value(np.asarray(sum(terms(x)))) for x in question.chances}
        decision = decide(claim.conclusion, Evaluation(batch, known))
        if decision.holds is None:
            raise Undecided
        return Certificate(Status.HOLDS if decision.holds else Status.FAILS, decision.entry)

    if not only_empirical(question):
        return None
    try:
        with metered(work):
            return refined(judge, (128, 1024))
    except (Undecided, Undefined, TooMuchWork):
        return None
