"""Each strategy finds, alone, the kind of counterexample that it is for."""

import numpy as np
import pytest

from tests.support import claim, run
from theorycheck import Ranges, Verdict, check
from theorycheck.backends.exact import is_counterexample
from theorycheck.core.arithmetic.work import SECOND
from theorycheck.kernel.arrays import outside
from theorycheck.search import strategies
from theorycheck.search.evolution import offspring
from theorycheck.search.objectives import objectives
from theorycheck.search.refute import search
from theorycheck.search.restart import Restart
from theorycheck.search.sampling.rationals import exactly
from theorycheck.search.scheduler import Budget
from theorycheck.search.space import Space
from theorycheck.search.strategies.climb import climb
from theorycheck.search.strategies.smallest import _grid


def restart_of(stated, seed=0):
    return Restart(Space(stated, Ranges()), objectives(stated), np.random.default_rng(seed))


def test_the_grid_of_a_tiny_shape_has_every_instance_once():
    restart = restart_of(claim("Vstar >= 0"))
    shape = dict.fromkeys(restart.space.shapes.low, 2)
    rows = [
        tuple(np.concatenate([genes.arrays[x][k].ravel() for x in (".P", ".r", ".gamma")]))
        for genes in _grid(restart, shape)
        for k in range(len(genes))
    ]
    assert len(set(rows)) == 2**4 * 2**4 * 2


@pytest.mark.parametrize("setting", ["discounted", "episodic", "total"])
def test_patterns_unfold_to_values_of_the_declared_kinds(setting):
    forall = "X: Set, f: Map[States, X], ps: Seq[DetPolicy], nu: Dist, x: Seq[Pos], t: Count"
    space = Space(claim("S >= 1", f"{forall}, M: Model", setting=setting), Ranges())
    rng = np.random.default_rng(0)
    for n in (1, 2, 7):
        shape = dict.fromkeys(space.shapes.low, n)
        genes = offspring(space, rng, space.sample_patterns(rng, shape, {}, 6), 6)
        for name, x in space.unfolded(genes).arrays.items():
            slot = space.slots[name]
            assert x.shape[1:] == slot.shape(space.sizes(shape))
            assert not outside(exactly(x, slot.domain), slot.domain), name


def test_a_chain_is_grown_past_the_range_and_printed_by_its_pattern():
    result = check("D <= 15", setting="average", assume=["deterministic", "communicating"])
    assert result.counterexample.mdp.S == 17
    assert "\n  ...\n" in str(result) and len(str(result).splitlines()) < 70


def test_a_range_that_the_user_narrowed_is_not_passed():
    stated = claim("D <= 30", assume=["deterministic", "communicating"], setting="average")
    result = search(stated, Budget(effort=0.2, ranges=Ranges(states=8)))
    assert result.verdict is Verdict.UNREFUTED and "S" not in result.coverage.grown
    assert result.coverage.nearest.ratio == pytest.approx(7 / 30)


def test_climbing_tunes_many_entries_at_once():
    """The maximum is at x = w, in 30 dimensions, and the claim fails only very near it."""
    let = ["w = [(k + 1) / 31 for k in range(30)]"]
    stated = claim("x @ w <= 0.9999 * norm2(x) * norm2(w)", "x: Array[range(30)]", let=let)
    restart = restart_of(stated)
    restart.objectives = restart.objectives[:1]
    with restart.working(SECOND):
        restart.explore(dict.fromkeys(restart.space.shapes.low, 1), patience=0)
        for _ in zip(range(40), climb(restart), strict=False):
            pass
    assert is_counterexample(stated, restart.finding.instance)


def test_a_gap_that_floats_cannot_hold_is_found_beside_a_switch():
    stated = claim("V(greedy(vi(0 * r, 70))) == Vstar", assume=["gamma == 1/2"])
    assert search(stated, Budget(effort=0.3), small=False).verdict is Verdict.REFUTED


def test_work_goes_to_the_strategy_that_makes_progress(monkeypatch):
    turns = {"evolve": 0, "revisit": 0}

    def strategy(name, progresses):
        def take_turns(restart):
            while True:
                turns[name] += 1
                restart.explore(dict.fromkeys(restart.space.shapes.low, 2), patience=0)
                yield progresses

        take_turns.__name__ = name
        return take_turns

    both = strategy("evolve", True), strategy("revisit", False)
    monkeypatch.setattr(strategies, "_STRATEGIES", both)
    strategies.run(restart_of(claim("Vstar >= 0")), 0.03 * SECOND)
    assert turns["evolve"] > 2 * turns["revisit"] > 0


def test_a_ratio_that_is_still_rising_says_so_with_the_command_that_goes_further():
    arguments = ["--setting", "average", "--assume", "deterministic and communicating"]
    out = run("check", "D <= 10**6", *arguments, "--effort", 0.3).out
    assert "still rising with S" in out
    assert out.rstrip().endswith("--effort 10")


def test_assumptions_that_hold_only_for_small_counts_are_said_first():
    assume = ["sum(2 for k in range(t)) <= 10 * max(r)"]
    stated = claim("gamma**t >= gamma**5", "t: Count", assume)
    assert search(stated, Budget(effort=0.05)).reason.startswith(
        "the usable instances reached only t = 5 (of 200). Within that"
    )
    unfailing = check("t <= 100", forall="t: Count", assume=assume, effort=0.05)
    assert unfailing.verdict is Verdict.INCONCLUSIVE and "could not have failed" in unfailing.reason


def test_raising_a_range_loses_nothing():
    stated = claim("norm(vi(f, t) - Qstar) <= 3 * norm(f - Qstar)", "f: Table, t: Nat")
    usual, wide = (
        search(stated, Budget(effort=0.03, ranges=Ranges(states=n))).coverage for n in (12, 64)
    )
    assert (usual.ranges["S"][1], wide.ranges["S"][1]) == (12, 64)
    assert wide.ranges["t"] == usual.ranges["t"] and wide.instances > usual.instances
