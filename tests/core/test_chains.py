import numpy as np
import pytest
from flint import fmpq

from theorycheck.core.arithmetic import chains
from theorycheck.core.arithmetic.work import SECOND, metered
from theorycheck.core.errors import TooMuchWork


def value_of_a_uniform_chain(S, gap):
    N = np.full((S, S), (1 - gap) / S, object)
    with metered(SECOND / 100):
        return chains.solve(N, np.full(S, gap, object), np.full((S, 1), fmpq(1), object))


@pytest.mark.parametrize(("S", "digits"), [(12, 6), (3, 4000)])
def test_a_small_chain_or_one_with_short_numbers_takes_little_work(S, digits):
    assert (value_of_a_uniform_chain(S, fmpq(1, 10**digits)) == 10**digits).all()


def test_long_numbers_count_as_work_in_a_chain_of_moderate_size():
    with pytest.raises(TooMuchWork):
        value_of_a_uniform_chain(12, fmpq(1, 10**4000))
