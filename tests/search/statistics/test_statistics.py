"""The bounds miss no more often than they say, and nor does a whole check."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import binom, multinomial

from tests.search.statistics.instances import checked, coin, experiment
from theorycheck.backends.values import Value
from theorycheck.mdp.instance import Instance
from theorycheck.search.statistics import confidence
from theorycheck.search.statistics.experiment import Series
from theorycheck.search.statistics.samples import Sample
from theorycheck.search.statistics.sequential import SequentialTest


@pytest.mark.parametrize(("hits", "n", "level"), [(1, 1, 1e-6), (7, 10, 0.05), (300, 900, 1e-8)])
def test_the_binomial_bound_has_exactly_its_tail(hits, n, level):
    tail = binom.sf(hits - 1, n, confidence.binomial_lower(hits, n, level))
    assert 0.999 * level < tail <= level


@pytest.mark.parametrize("p", [(0.5, 0, 0.5), (0.9, 0.05, 0.05), (0.02, 0.9, 0.08), (0.1, 0, 0.9)])
def test_the_betting_bound_keeps_its_level_summed_over_all_outcomes(p):
    x, n, level = np.array([[0], [0.3], [1]]), 24, 0.2
    outcomes = [
        np.array([i, j, n - i - j]) for i, j in product(range(n + 1), repeat=2) if i + j <= n
    ]
    missed = [c for c in outcomes if confidence.betting_lower(x, c * 1.0, level) > p @ x]
    assert sum(multinomial.pmf(c, n, p) for c in missed) <= level


def test_the_betting_bound_beats_hoeffding_where_the_variance_is_small():
    (low,) = confidence.betting_lower(np.array([[0.4]]), np.array([200.0]), 1e-6)
    assert 0.4 - np.sqrt(np.log(1e6) / 400) / 4 < low < 0.4


def test_columns_that_are_alike_get_the_bounds_that_they_would_get_alone():
    rng = np.random.default_rng(0)
    x, weights = rng.random((30, 4))[:, [2, 0, 2, 3, 1, 0]], np.full(30, 10.0)
    alone = [confidence.betting_lower(column[:, None], weights, 0.01)[0] for column in x.T]
    assert len(set(alone)) == 4
    assert confidence.betting_lower(x, weights, 0.01) == pytest.approx(alone)


def test_coarsening_only_lowers():
    x = np.random.default_rng(0).random((1001, 2))
    groups, weights = confidence.coarsened(x, 64)
    assert (np.repeat(groups, weights.astype(int), 0) <= np.sort(x, 0)).all()


def test_rounding_and_undefined_runs_widen_an_interval_both_ways():
    values = Value(np.array([0.5, np.nan] * 5000), np.array([0.1, np.nan] * 5000))
    (low,), (high,) = Sample.of_number(values, 10_000, (np.zeros(1), np.ones(1))).interval(0.01)
    assert 0.18 < low < 0.2
    assert 0.8 < high < 0.82


# The first row's estimate of a fair coin is k/n. An odd n has no tie, and is too many to enumerate.
HEADS = "sum(mu * M.P(max_a(r)))"
NO_SLACK = [f"prob({HEADS} >= 0.5) >= 0.5", f"prob({HEADS} >= 0.5) <= 0.5", f"mean({HEADS}) == 0.5"]


@pytest.mark.parametrize("claim", NO_SLACK)
def test_a_whole_check_rejects_a_claim_with_no_slack_within_its_level(claim):
    level, seeds = 0.3, 30
    more = {"forall": "c: Pos", "level": level, "effort": 0.004}  # each c is another candidate
    verdicts = [
        checked(claim, "M = empirical(33)", coin(), seed=k, **more).verdict for k in range(seeds)
    ]
    assert set(verdicts) <= {"rejected", "unrefuted"}
    assert verdicts.count("rejected") <= level * seeds


def test_many_looks_at_many_candidates_share_one_level():
    """Were each look made at the whole level, nearly every one of these would reject."""
    question = experiment(NO_SLACK[0], "M = empirical(33)", coin()).question

    def rejected(tests):
        return any(tests.test(Instance(coin(), {}), 4, 64).fails for _ in range(10))

    assert (
        0
        < sum(rejected(SequentialTest(question, seed, level=0.9)) for seed in range(60))
        <= 0.45 * 60
    )


def test_one_look_is_calibrated_and_not_merely_timid():
    found = experiment(NO_SLACK[0], "M = empirical(33)", coin())
    rate = np.mean([found.rejects(Series(found, [k]).extend(400), 0.4) for k in range(600)])
    assert 0.12 < rate < 0.24  # each side has half of the level


# A path's states are fair coins too, and so are those of a loop that is long enough to compile.
SAMPLED = {
    "tau = rollout(uniform, 34)": "sum(tau.r) >= 16.5",
    "x = iid(sample(P[0, 0]), 33)": "sum(x) >= 16.5",
    "x = sum(sample(P[0, 0]) - sample(P[0, 0]) for k in range(2000)) + sample([1/2, 1/2])": "x > 0",
}


@pytest.mark.parametrize(("draw", "event"), SAMPLED.items())
def test_one_look_at_samples_is_calibrated(draw, event):
    found = experiment(f"prob({event}) >= 0.5", draw, coin())
    runs = Series(found, [0]).extend(100 * 400)
    parts = ({x: rows(sample, k) for x, sample in runs.items()} for k in range(0, 100 * 400, 100))
    assert 0.11 < np.mean([found.rejects(part, 0.4) for part in parts]) < 0.25


def rows(sample, first):
    part = slice(first, first + 100)
    return Sample(
        sample.low[part], sample.high[part], sample.guess[part], sample.limits, sample.margin[part]
    )


def test_a_little_slack_the_wrong_way_is_rejected():
    result = checked(f"prob({HEADS} >= 0.5) >= 0.53", "M = empirical(33)", coin(), effort=0.3)
    assert result.verdict == "rejected"
    assert result.to_json()["statistics"]["level"] <= 1e-6
