"""The one linear system of the theory: X = B + N X, for a chain N that leaks probability.

N[..., i, j] >= 0, and row i sums to 1 - leak[..., i]. Elimination follows Grassmann, Taksar and
Heyman: each pivot is a sum of the row's other entries and its leak, never `1 - N[i, i]`. With no
subtraction, floats keep their relative accuracy as gamma nears 1, and enclosures stay narrow.
"""

from typing import Any

import numpy as np
from flint import fmpq_mat
from numpy.typing import NDArray

from theorycheck.core.arithmetic.balls import Ball
from theorycheck.core.arithmetic.work import charge, longest, price, spend
from theorycheck.core.errors import Undefined

_BLOCK = 48  # states, up to which a chain is eliminated in one piece
_LONG_BITS = 512  # of an entry, past which even a small chain costs more than its size suggests


def solve(N: NDArray[Any], leak: NDArray[Any], B: NDArray[Any]) -> NDArray[Any]:
    """(I - N)^-1 B, with axes N[..., S, S], leak[..., S] and B[..., S, columns]."""
    S, columns = N.shape[-1], B.shape[-1]
    batch = np.broadcast_shapes(N.shape[:-2], leak.shape[:-1], B.shape[:-2])
    W = np.empty((*batch, S, S + 1 + columns), N.dtype, order="F" if S <= _BLOCK else "C")
    W[..., :S], W[..., S], W[..., S + 1 :] = N, leak, B
    if W.dtype != object or S == 0:
        charge(W, calls=6 + 7 * S, passes=1 + min(S, _BLOCK + (S - _BLOCK) / 20))
        return _eliminate_by_blocks(W)
    if any(isinstance(x, Ball) for x in W.flat):
        charge(W, calls=7 * S, passes=4 * S)
        return _eliminate(W)
    charge(W, calls=10, passes=3 + S / 16)
    X = np.empty((*batch, S, columns), object)
    for i in np.ndindex(batch):
        X[i] = solve_rational(W[i][:, :S], W[i][:, S + 1 :])
    return X


def _eliminate(W: NDArray[Any]) -> NDArray[Any]:
    """Gauss-Jordan elimination of the tableau W = [N | leak | B], in place."""
    S = W.shape[-2]
    for k in range(S):
        row = W[..., k, k + 1 :] / W[..., k, k + 1 : S + 1].sum(-1, keepdims=True)
        W[..., k + 1 :] += W[..., k, None] * row[..., None, :]
        W[..., k, k + 1 :] = row
    return W[..., S + 1 :]


def _eliminate_by_blocks(W: NDArray[Any]) -> NDArray[Any]:
    """The same elimination, half of the states at a time, so that large chains run in BLAS."""
    S = W.shape[-2]
    if S <= _BLOCK:
        return _eliminate(W)
    k = S // 2
    leaves = W[..., :k, k : S + 1].sum(-1, keepdims=True)
    top = _eliminate_by_blocks(np.concatenate([W[..., :k, :k], leaves, W[..., :k, k:]], -1))
    rest = _eliminate_by_blocks(W[..., k:, k:] + W[..., k:, :k] @ top)
    return np.concatenate([top[..., S - k + 1 :] + top[..., : S - k] @ rest, rest], -2)


def solve_rational(N: NDArray[Any], B: NDArray[Any]) -> list[list[Any]]:
    """(I - N)^-1 B, for one pair of rational matrices."""
    spend(_work_on_digits(N) * max(1, B.shape[1] / 8))
    system = -fmpq_mat(N.tolist())
    for i in range(len(N)):
        system[i, i] += 1
    try:
        return system.solve(fmpq_mat(B.tolist())).tolist()
    except ZeroDivisionError:
        raise Undefined("a chain never leaks") from None


def _work_on_digits(N: NDArray[Any]) -> float:
    """What a solve costs by the length of its numbers: the size times that of the entries."""
    S, entries = len(N), N[N.astype(bool)]
    bits = longest(entries)
    if S > _BLOCK:
        return S**3 * bits * (1 + bits / 64) / 6
    return S**4 * price(entries) / 10 if bits > _LONG_BITS else 0
