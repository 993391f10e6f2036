from functools import cache

import numpy as np
import pytest

import theorycheck
from theorycheck import MDP, InputError, pictures
from theorycheck.apps.teaching.explaining import explain
from theorycheck.io import catalogue
from theorycheck.mdp.named import lock
from theorycheck.pictures.cases import Case
from theorycheck.pictures.illustrations import curves_by_theorem
from theorycheck.pictures.subjects import rounded

figure_of = cache(pictures.curves)


def axes_of(theorem_id):
    return figure_of(theorem_id).axes[0]


def line(theorem_id, label):
    (found,) = (x for x in axes_of(theorem_id).lines if x.get_label().startswith(label))
    return found.get_xydata().T


def test_only_theorems_of_the_catalogue_have_curves():
    assert set(curves_by_theorem()) <= set(catalogue.entries())
    assert pictures.curves("occupancy") is None


@pytest.mark.parametrize(
    ("theorem_id", "measured", "bound"),
    [
        ("vi-policy", "loss", "bound"),
        ("vi-policy-horizon", "loss", "bound"),
        ("pi-rate", "policy iteration", "bound"),
        ("npg-rate", "natural", "NPG's bound"),
        ("ucbvi-regret", "measured", "the bound"),
        ("pg-convergence", "the theorem's step", "the bound"),
        ("ucrl-regret", "measured", "the bound"),
        ("oreps-bandit", "measured", "the bound"),
        ("combination-lock", "UCBVI, measured", "UCBVI's bound"),
    ],
)
def test_what_is_measured_lies_under_its_bound(theorem_id, measured, bound):
    (_, low), (_, high) = line(theorem_id, measured), line(theorem_id, bound)
    assert np.nanmax(low) > 1
    assert (np.nan_to_num(low) <= high + 1e-9).all()


def test_the_bound_of_value_iteration_falls_by_gamma_a_step():
    _, bound = line("vi-policy", "bound")
    assert bound[1:] / bound[:-1] == pytest.approx(0.95)


def test_the_natural_gradient_wins():
    (_, natural), (_, plain) = line("npg-rate", "natural"), line("npg-rate", "gradient ascent")
    assert natural[0] == pytest.approx(plain[0])
    assert np.nan_to_num(natural[-1]) < 1e-6 < plain[-1] < plain[0] / 10


@pytest.mark.parametrize("theorem_id", ["ucbvi-regret", "ucrl-regret"])
def test_the_shade_covers_just_the_lengths_at_which_any_policy_meets_the_bound(theorem_id):
    (shade,) = axes_of(theorem_id).patches
    (lengths, bound), (_, worst) = line(theorem_id, "the bound"), line(theorem_id, "the worst")
    shaded = lengths <= shade.get_x() + shade.get_width()
    assert shaded.any() and not shaded.all()
    assert np.array_equal(shaded, bound >= worst)


def test_the_lock_costs_exponentially_or_polynomially():
    steps, blind = line("combination-lock", "uniform")
    assert blind == pytest.approx(3**steps)
    assert line("combination-lock", "UCBVI's bound")[1] == pytest.approx(4 * steps**4 * 2 * 3)


@pytest.mark.parametrize("theorem_id", ["ucbvi-regret-whp", "ucbvi-refined"])
def test_each_regret_theorem_gives_its_own_bound(theorem_id):
    m, values = lock.build(H=2, A=2), {"N": 100, "delta": 0.05}
    assert Case(theorem_id, m, **values).learner()[1] > Case("ucbvi-regret", m, N=10).learner()[1]


def test_a_caption_has_the_numbers_that_are_drawn():
    (_, losses), (_, bounds) = (
        line("pg-convergence", "the theorem's"),
        line("pg-convergence", "the bound"),
    )
    caption = figure_of("pg-convergence").get_label()
    assert (
        f"loses {losses[-1]:.3g}" in caption
        and f"bound of {round(bounds[-1], -5):,.0f}." in caption
    )
    assert "step size of 1.56e-05" in caption  # (1 - 0.95)**3 / 8


def test_a_caption_writes_a_large_number_in_full():
    assert [*map(rounded, (1234567, 0.000012345, 1e-13))] == ["1,230,000", "1.23e-05", "0"]


def test_the_race_is_won_from_the_length_that_its_text_gives():
    assert "for H = 8, 10, 12." in figure_of("combination-lock-race").get_label()
    assert catalogue.find_entry("combination-lock-race").title.startswith("From 8 steps on")


@pytest.mark.parametrize(
    ("about", "described"),
    [({"gamma": "0.8"}, "RiverSwim"), ({"mdp": "forest", "gamma": "0.8"}, "3 states")],
)
def test_explain_draws_the_curve_on_the_given_mdp_and_gamma(about, described):
    figure = explain("vi-policy", effort=0.01, **about).figure()
    bound = figure.axes[0].lines[0].get_ydata()
    assert described in figure.get_label() and bound[1:] / bound[:-1] == pytest.approx(0.8)


@pytest.mark.parametrize("gamma", ["0", "0.999"])
@pytest.mark.parametrize("theorem_id", ["vi-policy-horizon", "pi-rate", "pg-convergence"])
def test_a_curve_survives_any_discount(theorem_id, gamma):
    figure = pictures.curves(theorem_id, MDP([[[1]]], [[1]]), gamma)
    assert "is optimal" in figure.get_label() and pictures.svg(figure)


def test_no_bound_is_drawn_where_the_theorem_gives_none():
    figure = pictures.curves("pg-convergence", theorycheck.load("riverswim:S=2", gamma="0.5"))
    assert "no bound here, since mu > 0 fails" in figure.get_label()
    assert "--" not in [x.get_linestyle() for x in figure.axes[0].lines]
    assert "rewards in [0, 1]" in pictures.curves("pi-rate", MDP([[[1]]], [[2]], 0.5)).get_label()
    with pytest.raises(InputError, match="about discounted MDPs"):
        pictures.curves("pi-rate", lock.build())
