"""A random claim stays within a fixed amount of memory, however long its runs are."""

import tracemalloc

import numpy as np
import pytest

from theorycheck.backends.floats import Evaluation
from theorycheck.core.errors import TooMuchWork
from theorycheck.library import read
from theorycheck.mdp.instance import Instance
from theorycheck.search.shapes import Ranges
from theorycheck.search.statistics import enclosures, halving
from theorycheck.search.statistics.candidates import Candidates
from theorycheck.search.statistics.experiment import Question, Series
from theorycheck.search.statistics.sequential import SequentialTest

from .instances import checked, coin, experiment, flat, statement

FLOAT, MB = 8, 2**20  # bytes
FLIPS = "x = iid(sample(P[0, 0]), {})"
MODEL, RUN = "M = empirical(9)", "run = ucbvi(10**5, bonus=1)"


def traced(compute):
    """The bytes that are held after it, and at its peak."""
    tracemalloc.start()
    try:
        compute()
        return tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("event", "draw", "m"),
    [
        ("x[0] == 0", FLIPS.format(10**6), coin()),
        ("max([[max(M.P) * i * j for i in range(400)] for j in range(400)]) > 1", MODEL, coin()),
        ("max([max(M.P * i) for i in range(10**5)]) > 1", MODEL, coin()),
        ("argmax(run.V[k][0, 0] for k in range(10**5)) == 0", RUN, flat()),
    ],
)
def test_the_memory_of_a_batch_is_foreseen(event, draw, m):
    claim = f"prob({event}) >= 0.5"
    Series(experiment(claim, draw, m), [0]).extend(1)  # so that nothing is compiled while tracing
    found = experiment(claim, draw, m)
    _, peak = traced(lambda: Series(found, [0]).extend(2 * found.runs_at_once))
    foreseen = FLOAT * found.footprint * found.runs_at_once
    assert found.fits
    assert foreseen / 4 < peak < 3 * foreseen < 130 * MB


def test_the_range_of_a_long_array_is_held_once():
    found = experiment("mean(2 * tau.r + 1) <= 3", "tau = rollout(uniform, 50000)", coin())
    _, peak = traced(lambda: found.limits(found.question.chances[0]))
    low, high = found.limits(found.question.chances[0])
    assert peak < FLOAT * 50_000
    assert low.shape == high.shape == (1, 50_000)
    assert (low[0, -1], high[0, -1]) == pytest.approx((1, 3))


@pytest.mark.parametrize(
    "term",
    [
        "sum(tau.r + 1)",
        "tau.r @ (2 - tau.r)",
        "[[tau.r[k] + s for s in States] for k in range(40)][3, tau.s[1]]",
        "sum([tau.r[k] * k for k in range(40)] * s for s in States)",
        "max(tau.r - s for s in States) if tau.r <= 1/2 else [k for k in range(40)]",
        "[tau.r, [k * k for k in range(40)]]",
    ],
)
def test_a_range_that_is_held_once_is_the_same(term, monkeypatch):
    def limits():
        found = experiment(f"mean({term}) <= 1", "tau = rollout(uniform, 40)", coin())
        return np.array(found.limits(found.question.chances[0]))

    in_full = limits()
    monkeypatch.setattr(enclosures, "_LONG_ARRAY", 0)
    assert np.isfinite(in_full).all()
    assert np.array_equal(limits(), in_full)


@pytest.mark.parametrize(
    ("claim", "length"), [("mean(x[0]) <= 0.9", 15_000_000), ("mean(x) <= 0.9", 90_000)]
)
def test_a_run_that_does_not_fit_is_not_made(claim, length):
    result = checked(claim, FLIPS.format(length), coin(), effort=0.02)
    assert result.verdict == "inconclusive"
    assert "would not fit in memory" in result.reason


@pytest.mark.parametrize(("terms", "too_long"), [(1, 1500), (20, 500)])
def test_the_outcomes_of_a_batch_stay_within_the_room(terms, too_long):
    term = " + ".join(f"(x + {k}) * i * j" for k in range(terms))

    def summed(n):
        table = f"[[{term} for i in range({n})] for j in range({n})]"
        mean = read(statement(f"mean(max({table}))", "x = sample(P[0, 0])"), None).conclusion
        return Evaluation(Instance(coin().to_floats(), {}).batched()).value(mean).data

    assert summed(2) == terms**2 / 2
    with pytest.raises(TooMuchWork):
        summed(too_long)


def test_a_run_that_keeps_only_its_state_fits_at_any_length():
    draw = "x = iterate(lambda y: y + sample(P[0, 0]), 0, 10**8)"
    assert experiment("mean(x) <= 1", draw, coin()).footprint < 100


def test_the_instances_that_wait_share_one_allowance(monkeypatch):
    monkeypatch.setattr(halving, "MAX_NUMBERS", 2000)
    claim = read(statement("mean(M.P) <= P + 0.1", "M = empirical(500)"))
    question, candidates = Question(claim), Candidates(claim, Ranges(), np.random.default_rng(0))
    search = halving.Halving(question, candidates, SequentialTest(question, 0, 1e-6), 1e9)
    list(search.suspects(lambda: search.coverage.usable >= 10))
    waiting = [x for level in search.levels for x in level.best]
    assert len(waiting) > 3
    assert sum(x.numbers for x in waiting if x.series.runs > 1) <= 2000
