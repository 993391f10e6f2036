"""Large exact products, by each of their methods, against Python's own fractions."""

import numpy as np
import pytest

from tests.support import fractions
from theorycheck.core import arithmetic as ar
from theorycheck.kernel import matrices


@pytest.mark.parametrize("density", [0.05, 1])
@pytest.mark.parametrize("is_rational", [True, False])
def test_a_large_array_times_a_vector(density, is_rational):
    rng, shape = np.random.default_rng(0), (46, 2, 46)
    x = ar.exact(rng.integers(-9, 10, shape) * (rng.random(shape) < density)) / 7
    v = ar.divide(ar.exact(1), ar.exact(rng.integers(1, 50, shape[-1])))
    expected = fractions(x) @ fractions(v)
    v = v if is_rational else ar.exp(ar.log(v))
    for found in (ar.dot(x, v[None, None]), matrices.product(x, v)):
        if is_rational:
            assert fractions(found).tolist() == expected.tolist()
        else:
            np.testing.assert_allclose(ar.floats(found), expected.astype(float), atol=1e-12)
