import random

import numpy as np
import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from tests.support import seeded
from theorycheck import strategies
from theorycheck.mdp import graphs, policies


def is_periodic(m):
    N = policies.chain(m, policies.uniform(m))
    return graphs.communicating(m) and not (np.linalg.matrix_power(N, 60) > 0).all()


CORNERS = {
    "deterministic": lambda m: m.S > 2 and graphs.deterministic(m),
    "sparse": lambda m: (m.P == 0).any() and not graphs.deterministic(m),
    "tied": lambda m: m.A > 1 and 0 < m.r[0, 0] == m.r[0, 1] < 1,
    "zero-one rewards": lambda m: set(m.r.flat) == {0, 1},
    "constant rewards": lambda m: m.r.size > 3 and set(m.r.flat) == {1},
    "one state": lambda m: m.S == 1 < m.A,
    "one action": lambda m: m.A == 1 < m.S,
    "no future": lambda m: m.gamma == 0,
    "long horizon": lambda m: m.gamma > 0.9999,
    "periodic": is_periodic,
    "multichain": lambda m: m.A == 1 and not graphs.unichain(m),
}


@pytest.mark.parametrize("corner", CORNERS)
def test_mdps_reach_the_corner(corner):
    quick = settings(max_examples=600, database=None, phases=[Phase.generate])
    found = find(strategies.mdps(), CORNERS[corner], settings=quick, random=random.Random(0))
    assert CORNERS[corner](found)


@seeded()
@given(st.sampled_from(["discounted", "episodic", "average"]), st.booleans(), st.data())
def test_everything_drawn_is_valid(setting, exact, data):
    m = data.draw(strategies.mdps(setting, exact=exact))
    pi, nu = data.draw(strategies.policies(m)), data.draw(strategies.distributions(m))
    assert m.setting == setting
    assert pi.shape == data.draw(strategies.tables(m)).shape == m.r.shape
    assert data.draw(strategies.vectors(m)).shape == m.r.shape[:-1]
    assert ((m.r >= 0) & (m.r <= 1)).all()
    for rows in (m.P, m.mu, pi, nu):
        assert rows.dtype == (object if exact else float)
        assert (rows >= 0).all()
        assert (abs(rows.sum(-1, keepdims=True) - 1) <= (0 if exact else 1e-12)).all()


@pytest.mark.parametrize("arguments", [{"setting": "finite"}, {"states": 0}, {"actions": (3, 2)}])
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(InvalidArgument):
        strategies.mdps(**arguments)
