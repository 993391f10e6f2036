"""Lower confidence bounds for the mean of independent draws in [0, 1].

Each exceeds the true mean with probability at most `level`, for every number of draws and every
distribution. An upper bound is 1 less the lower bound for 1 - x.
"""

import numpy as np

from theorycheck.core.arithmetic import Array
from theorycheck.core.arithmetic.work import charge

_STAKES = np.array([0.999, 0.9, 0.75, *(0.5 ** np.arange(1, 12))])
_BISECTIONS = 22
_BET_ENTRIES = 2**15  # that are bounded together; each takes a float for every stake
_SAFETY = 1 - 1e-9  # covers the rounding in the bounds themselves


def binomial_lower(hits: float, n: float, level: float) -> float:
    """Clopper and Pearson's: the p at which this many hits or more have probability `level`."""
    from scipy.special import betaincinv

    return _SAFETY * float(betaincinv(hits, n - hits + 1, level)) if hits > 0 else 0.0


def betting_lower(x: Array, weights: Array, level: float) -> Array:
    """For each column of x, in which row i was drawn weights[i] times.

    If the mean is at most m, staking a share s of one's wealth on each draw multiplies it by
    1 - s + s x / m, whose mean is at most 1. So the wealth, averaged over several stakes, reaches
    1 / level with probability at most `level`, by Markov's inequality. It falls as m rises, and the
    bound is the largest m at which it is that high. Unlike Hoeffding's, it adapts to the variance.
    """
    # A large array's columns are mostly alike, as the zeros of P are. Each is compared as bytes.
    columns = np.ascontiguousarray(x.T).view(f"V{x.itemsize * len(x)}").ravel()
    _, first, places = np.unique(columns, return_index=True, return_inverse=True)
    distinct = x[:, first]
    pieces = np.array_split(distinct, 1 + distinct.size // _BET_ENTRIES, 1)
    charge(x, passes=20)
    return np.concatenate([_bisected(y, weights, level) for y in pieces])[places]


def _bisected(x: Array, weights: Array, level: float) -> Array:
    stakes = _STAKES[:, None, None]
    low, high = np.zeros(x.shape[1]), weights @ x / weights.sum() + 1e-300
    for _ in range(_BISECTIONS):
        m = (low + high) / 2
        growth = weights @ np.log1p(stakes * (x / m - 1))
        rich = np.logaddexp.reduce(growth) >= np.log(len(_STAKES) / level)
        low, high = np.where(rich, m, low), np.where(rich, high, m)
    charge(x, calls=400, passes=_BISECTIONS * 8 * len(_STAKES))
    return _SAFETY * low


def coarsened(x: Array, groups: int) -> tuple[Array, Array]:
    """At most so many rows, with weights. Each draw is lowered to the least of its group."""
    starts = np.unique(np.arange(groups) * len(x) // groups)
    return np.sort(x, 0)[starts], np.diff(starts, append=len(x)).astype(float)
