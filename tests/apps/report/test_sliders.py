from fractions import Fraction

import pytest

from tests.support import claim
from theorycheck import MDP
from theorycheck.apps.report.sliders import panel
from theorycheck.apps.teaching.example import ordinary_instance, standard_mdp
from theorycheck.core import arithmetic as ar
from theorycheck.library import read
from theorycheck.mdp.instance import Instance
from theorycheck.syntax.claim import Statement

# One state that pays 1/2 for ever.
HALF = MDP(ar.exact([[[1]]]), ar.exact([["1/2"]]), Fraction(3, 4))


def moved(stated, m, **values):
    return panel([stated], Instance(m, {x: ar.exact(y) for x, y in values.items()}), False, seed=0)


def at(found, slider, stop, gauge=None):
    k = [x.name for x in found.sliders].index(slider)
    return found.reading(gauge or found.lines[-1][0], k, found.sliders[k].stops.index(stop))


def test_each_position_has_the_sides_that_are_worked_by_hand():
    found = moved(claim("gamma**t * Vstar <= c", "t: Nat, c: Pos"), HALF, t=2, c=1)
    assert [x.stops[x.start] for x in found.sliders] == [0.75, 2, 1]
    assert at(found, "gamma", 0.9)[:5] == ("fails", "4.05", "1", "−3.05", "s = 0")
    assert at(found, "t", 3)[:4] == ("holds", "0.8438", "1", "0.1562")
    assert at(found, "c", 10)[:4] == ("holds", "1.125", "10", "8.875")


def test_a_line_is_stored_only_for_the_sliders_that_it_reads():
    found = moved(claim("0 <= c and Vstar <= 9", "t: Nat, c: Pos"), HALF, t=2, c=1)
    assert [x.sliders for x in found.lines[0]] == [(2,), (0,)]


def test_a_second_model_has_the_same_discount():
    stated = claim("M.Vstar == Vstar", "M: Model")
    found = panel([stated], Instance(HALF, {"M": HALF}), False, seed=0)
    assert at(found, "gamma", 0.9)[:4] == ("holds", "5", "5", "0")


def test_failed_assumptions_and_undefined_terms_are_marked():
    found = moved(claim("1 / gamma >= 1", assume=["gamma >= 1/2"]), HALF)
    assert at(found, "gamma", 0).status == "no value"
    assert [at(found, "gamma", x, found.assumptions).status for x in (0.4, 0.5)] == [
        "fails",
        "holds",
    ]


def test_the_horizon_moves_and_a_sequence_repeats():
    stated = claim(
        "sum(xs[k] for k in range(t)) <= sum(f)",
        "xs: Seq[Real], t: Nat, f: Table",
        setting="episodic",
    )
    found = moved(
        stated, standard_mdp("episodic"), xs=[1, 2], t=2, f=[[[1, 1], [1, 1]], [[0, 0], [0, 0]]]
    )
    assert at(found, "H", 3)[1:3] == ("3", "8")
    assert at(found, "t", 20)[1:3] == ("30", "4")


@pytest.mark.parametrize(
    ("draw", "stated", "stop", "left"),
    [
        ("tau = rollout(uniform, n)", "mean(sum(tau.r[k] for k in range(n))) <= n", 3, "1.5"),
        ("M = empirical(n)", "prob(l1(M) <= 0) >= 1/2", 1000, "1"),
    ],
)
def test_a_random_claim_is_summed_or_estimated(draw, stated, stop, left):
    random = read(Statement(stated, forall="n: Count", draw=(draw,), mdp=HALF))
    found = panel([random], ordinary_instance(random, ()), False, seed=0)
    assert at(found, "n", stop)[:2] == ("holds", left)
