"""A run is read in floats. The exact value must lie within the error that they claim."""

from fractions import Fraction

import numpy as np
import pytest

from tests.chance.instances import checked
from tests.support import value
from theorycheck import arithmetic as ar
from theorycheck import named
from theorycheck.chance.reading import Reading
from theorycheck.instances.instance import Instance
from theorycheck.language.claim import Statement
from theorycheck.mdp import MDP
from theorycheck.words import read

BLURRED = "(r + 10**9 - 10**9)"  # r, with nine digits lost
NEAR_ONE = "(1 - 1 / 3000000)"
EVERYWHERE = [f"mdp(r={BLURRED}).{x}" for x in ("J(uniform)", "dsa(uniform)")]
SUMMED = [
    *(f"mdp(r={BLURRED}).{x}" for x in ("V(uniform)", "Vstar", "Qstar")),
    "mdp(r=Adv(uniform)).V(uniform)",
    "mdp(r=Qstar - Vstar).Vstar",
]
READ_GAMMA = ("V(uniform)", "Vstar", "d(uniform)", "grad(r)", "natgrad(r)", "fisher(r, r)", "gamma")
TERMS = {
    "discounted": [
        *EVERYWHERE,
        *SUMMED,
        *READ_GAMMA,
        *(f"mdp(gamma={NEAR_ONE}).{x}" for x in READ_GAMMA),
        *(f"mdp(r={BLURRED}).{x}" for x in ("grad(r)", "natgrad(r)")),
    ],
    "episodic": EVERYWHERE + SUMMED,
    "average": [
        *EVERYWHERE,
        *(f"mdp(r={BLURRED}).{x}" for x in ("bias(uniform)", "gainstar", "lp_value")),
        f"mdp(gamma={NEAR_ONE}).V(uniform)",
    ],
}


def sticky(rng, setting):
    """Three states that seldom change, so that errors have long to add up."""
    steps = (200,) * (setting == "episodic")
    weights = rng.integers(1, 4, (3, 2, 3)) + 10**6 * np.eye(3, dtype=int)[:, None]
    P = ar.exact(weights) / ar.exact(weights.sum(-1, keepdims=True))
    r = ar.exact(rng.integers(8, size=(3, 2))) / 7
    gamma = 1 - Fraction(1, int(rng.integers(10**5, 10**7))) if setting == "discounted" else None
    P, r = (np.broadcast_to(x, (*steps, *x.shape)).copy() for x in (P, r))
    return MDP(P, r, gamma, episodic=bool(steps))


@pytest.mark.parametrize(("setting", "term"), [(k, x) for k in TERMS for x in TERMS[k]])
def test_the_estimated_error_covers_the_true_one(setting, term):
    tree, rng = read(Statement(term, setting), sort=None).conclusion, np.random.default_rng(0)
    for m in (sticky(rng, setting) for _ in range(3)):
        with np.errstate(all="ignore"):
            found = Reading(Instance(m, {}).batched().to_floats()).value(tree)
        error = np.abs(ar.floats(ar.exact(found.data[0]) - value(term, m)))
        assert (error <= found.error[0]).all()


@pytest.mark.parametrize(
    "event",
    [
        "M.Vstar - V(M.pistar) == gamma * mdp(r=M.P(M.Vstar) - P(M.Vstar)).V(M.pistar)",
        "(1 - gamma) * M.J(uniform) == sum(M.dsa(uniform) * r)",
    ],
)
def test_an_identity_is_not_rejected_at_a_long_horizon(event):
    m = named.build("forest").replace(gamma=Fraction(999_999, 10**6))
    assert checked(f"prob({event}) >= 0.9", "M = empirical(1000)", m).verdict == "unrefuted"
