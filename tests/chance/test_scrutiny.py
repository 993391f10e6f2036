"""Words that jump, and iterations, can turn a last digit into a whole step."""

from fractions import Fraction

import numpy as np
import pytest

from tests.chance.instances import checked, statement
from theorycheck import arithmetic as ar
from theorycheck.chance import exact, trial
from theorycheck.chance.experiment import Question, Series
from theorycheck.chance.reading import Reading
from theorycheck.instances.instance import Instance
from theorycheck.mdp import MDP
from theorycheck.words import read

THIRD = Fraction(1, 3)
EMPIRICAL, UCBVI = "M = empirical(49)", "run = ucbvi(30, bonus=lambda n: 1 / sqrt(n))"


def level_ground(*shape, **more):
    """Every reward is 1/3, so every action ties in every model."""
    return MDP(np.full((*shape, 3), THIRD), np.full(shape, THIRD), mu=[1, 0, 0], **more)


DISCOUNTED = level_ground(3, 2, gamma=Fraction(9, 10))
EPISODIC = level_ground(3, 3, 2, episodic=True)
TINY = "(M.P(Vstar) / 10**20)"  # above 0, and lost when it is added to 1
SECOND = "(1 - greedy(0 * r))"  # the policy that plays action 1


def looked_at(claim, draw, m):
    """Whether 60 runs reject the claim at first sight, and the evidence that they come to."""
    instance = Instance(m, {})
    with np.errstate(all="ignore"):
        experiment = exact.experiment_on(Question(read(statement(claim, draw, m))), instance)
        series = Series(experiment, (0,))
        found = trial.look(series, instance, 60, 1e-6)
        return experiment.rejects(series.samples, 1e-6), found


@pytest.mark.parametrize(
    "claim",
    [
        f"prob(floor(1 - {TINY}) == 0) >= 0.99",
        f"mean(min(norm(ceil(1 + {TINY}) - 2), 1)) <= 0.01",
        f"prob(greedy(1 + {SECOND} * {TINY}) == {SECOND}) >= 0.99",
        f"prob(ratio(1 + {TINY} - 1, 1 + {TINY} - 1) == 1) >= 0.99",
        f"prob(iterate(lambda x: min(3 * x, 1), 1 + {TINY} - 1, 60) >= 1/2) >= 0.99",
        "prob(greedy(M.Adv(uniform)) == greedy(0 * r)) >= 0.99",
    ],
)
def test_a_true_claim_that_floats_fail_is_settled_exactly(claim):
    at_first_sight, found = looked_at(claim, EMPIRICAL, DISCOUNTED)
    assert at_first_sight
    assert not found.fails and not found.doubted


def test_a_true_claim_about_a_learner_that_floats_fail_is_inconclusive():
    claim = f"prob(greedy(1 + {SECOND} * run.Q[29] / 10**20) == {SECOND}) >= 0.99"
    at_first_sight, found = looked_at(claim, UCBVI, EPISODIC)
    assert at_first_sight and found.doubted and not found.fails
    result = checked(claim, UCBVI, EPISODIC)
    assert result.verdict == "inconclusive" and "rounding may be the cause" in result.reason


@pytest.mark.parametrize("gamma", [Fraction(9, 10), None])
def test_ties_do_not_save_a_false_claim(gamma):
    """Only state 0 has a choice to make, and its two gambles are nearly alike."""
    P = [[[0, "1/2", "1/2"], [0, "51/100", "49/100"]], [[0, 1, 0]] * 2, [[0, 0, 1]] * 2]
    m = MDP(ar.exact(P), [[0, 0], [1, 1], [0, 0]], gamma=gamma, mu=[1, 0, 0])
    assert checked("prob(M.pistar == pistar) >= 0.9", EMPIRICAL, m).verdict == "rejected"


def test_a_wrong_estimate_of_rounding_is_caught_by_exact_runs(monkeypatch):
    monkeypatch.setattr(Reading, "gamma_rounding", 0.0)
    m = level_ground(3, 2, gamma=Fraction(999_999, 10**6))
    claim = "prob((1 - gamma) * M.V(uniform) == 1/3) >= 0.9"
    at_first_sight, found = looked_at(claim, EMPIRICAL, m)
    assert at_first_sight and not found.fails


def leaving(stay, **more):
    """State 0 stays with that probability, or else moves to state 1 for good. Only that pays."""
    P, r = ar.exact([[[stay, 1 - stay]], [[0, 1]]]), ar.exact([[0], [1]])
    steps = 200 if more else 0
    return MDP(*(np.stack([x] * steps) if steps else x for x in (P, r)), **more)


EXIT = MDP(ar.exact([[[1, 0], [0, 1]], [[0, 1], [0, 1]]]), [[0, 0], [1, 1]])
UCRL2 = "run = ucrl2(100, 0.05)"


@pytest.mark.parametrize(
    ("event", "draw", "m"),
    [
        ("gain(softmax(1000 * greedy(0 * r + 0 * run.pi[0]))) >= 0.9", UCRL2, EXIT),
        ("gain(softmax(1000 * greedy(0 * r)) + 0 * run.pi[0]) >= 0.9", UCRL2, EXIT),
        ("gain(run.pi[0]) >= 0.9", UCRL2, leaving(1 - Fraction(1, 10**400))),
        ("d(run.pi[0])**0.001 >= 0.1", UCBVI, leaving(Fraction(1, 100), episodic=True)),
    ],
)
def test_a_true_claim_is_not_rejected_because_a_tiny_number_became_zero(event, draw, m):
    at_first_sight, found = looked_at(f"prob({event}) >= 0.9", draw, m)
    assert at_first_sight and found.doubted and not found.fails
