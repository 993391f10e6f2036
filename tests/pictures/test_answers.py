import json
from fractions import Fraction
from pathlib import Path

import pytest
from matplotlib.colors import same_color
from matplotlib.patches import Circle

import theorycheck
from theorycheck import MDP, InputError, pictures
from theorycheck.apps.checking import statement_of
from theorycheck.io import answer
from theorycheck.pictures import style
from theorycheck.search.result import Result, Verdict
from theorycheck.search.scheduler import Budget
from theorycheck.search.tightness import tightest, trend

DOCS = Path(__file__).parents[2] / "docs"
# State 1 pays 1 for ever, and state 0 leads there.
STEP = MDP([[[0, 1]], [[0, 1]]], [[0], [1]], Fraction(1, 2))


def words(figure):
    return [x.get_text() for x in figure.axes[0].texts]


def ringed(figure):
    circles = (x for x in figure.axes[0].patches if isinstance(x, Circle))
    return [same_color(x.get_edgecolor(), style.ALARM) for x in circles]


def test_a_counterexample_shows_where_and_by_how_much_it_fails():
    figure = pictures.figure_of(theorycheck.check("Vstar <= 3 * gamma", mdp=STEP))
    assert {"The claim fails at s₁:", "Vstar = 2", "3 * gamma = 3/2"} <= set(words(figure))
    assert ringed(figure) == [False, True]


def test_a_small_second_model_is_written_out():
    figure = pictures.figure_of(theorycheck.check("M.Vstar <= Vstar", "M: Model"))
    assert {"M.P = [[[1]]]", "M.r = [[1]]"} <= set(words(figure))


def test_close_sides_get_enough_digits_to_differ():
    figure = pictures.figure_of(theorycheck.check("sqrt(max(Vstar)) <= sqrt(1.999999)", mdp=STEP))
    left, right = (x.partition("≈")[2] for x in words(figure) if x.startswith("sqrt"))
    assert float(left) > float(right)


def test_a_claim_that_holds_has_only_its_own_mdp_to_show():
    assert ringed(pictures.figure_of(theorycheck.check("Vstar <= 2", mdp=STEP))) == [False, False]
    with pytest.raises(InputError, match="no counterexample to draw"):
        pictures.figure_of(theorycheck.check("r <= 1", effort=0.02))


def test_the_tightest_instance_of_a_true_claim_is_not_marked_as_failing():
    figure = pictures.figure_of(tightest(statement_of("Vstar <= 4", mdp=STEP), Budget()))
    assert {"The two sides at s₁:", "Vstar = 2"} <= set(words(figure))
    assert not any(ringed(figure))


def test_a_trend_is_drawn_against_the_effective_horizon():
    found = trend(
        statement_of("Vstar <= 1 / (1 - gamma)**2"),
        "gamma",
        Budget(effort=0.02),
        is_checked=True,
        first_end_only=True,
    )
    horizons, ratios = pictures.figure_of(found).axes[0].lines[-1].get_data()
    assert max(horizons) == pytest.approx(10_000)
    assert ratios == pytest.approx(1 / horizons, rel=0.01)


def test_an_episode_that_may_end_has_an_arrow_to_the_end():
    leaky = MDP([[[Fraction(1, 4)]]], [[1]], total=True)
    shown = words(pictures.diagram(leaky))
    assert {"end", "a₀ (3/4)\nr = 1"} <= set(shown)


def test_sets_maps_and_computed_values_are_captions():
    forall = "X: Set, phi: Map[States, X]"
    found = theorycheck.check("V(greedy(r)) <= phi", forall, assume="len(X) == 1", mdp=STEP)
    shown = words(pictures.figure_of(found))
    assert {"|X| = 1", "phi = [0, 0]", "greedy(r) = [a₀, a₀]", "V(greedy(r)) = [1, 2]"} <= set(
        shown
    )


def test_a_learner_that_is_given_its_rewards_is_drawn_with_those():
    saved = json.loads((DOCS / "errata" / "oreps-bandit-slide.json").read_text("utf-8"))
    claim, instance = answer.parse(saved)
    shown = words(pictures.figure_of(Result(claim, Verdict.REJECTED, "", counterexample=instance)))
    assert "The rewards that are drawn are rs[0]." in shown
    assert any(x.endswith(f"r = {instance.values['rs'][0].max()}") for x in shown)
