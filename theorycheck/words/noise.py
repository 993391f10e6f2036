"""How rounding error passes through a word, in floats.

A rule takes the MDP, the result y and the arguments' Values, and estimates the error that y
inherits. The evaluator adds y's own rounding. An undefined argument has an error that is not
finite, and every rule must pass that on. These are estimates. They steer the search, and say which
runs count against a random claim; `refuted` and `proved` never rest on them. Where a word jumps,
its rule assumes that floats took the right side, and its `doubt` says where they may not have.
"""

import numpy as np

from theorycheck.arithmetic import ROUNDING, Array
from theorycheck.language.word import Value
from theorycheck.mdp import MDP


def worst(x: Array | float, like: Array) -> Array:
    """Each instance's largest absolute entry, shaped to broadcast against `like`."""
    x = np.abs(np.atleast_1d(x))
    return x.max(tuple(range(1, x.ndim))).reshape(-1, *[1] * (like.ndim - 1))


def blurred(x: Value) -> Array:
    """The error of x as an input to a sum, in which its digits may cancel."""
    return x.noise + ROUNDING * np.abs(x.data)


def none(m: MDP, y: Array, *args: Value) -> Array | float:
    """For a discrete result: right, or undefined."""
    return 0.0 * sum(worst(x.noise, y) for x in args)


def always(y: Array, *args: Value) -> bool:
    """The doubt of an optimiser, which does not tell how near its ties were."""
    return True


def entrywise(m: MDP, y: Array, *args: Value) -> Array | float:
    return sum((x.noise for x in args), start=0.0)


def averaged(m: MDP, y: Array, x: Value) -> Array:
    return worst(blurred(x), y)


def quotient(m: MDP, y: Array, x: Value, d: Value) -> Array:
    return (x.noise + np.abs(y) * d.noise) / np.maximum(np.abs(d.data) - d.noise, 0)


def horizon(m: MDP, like: Array) -> Array | float:
    """How many steps an error of one step is repeated for."""
    return m.H if m.setting == "episodic" else worst(1 / (1 - m.gamma), like)


def drift(m: MDP, y: Array, pi: Value) -> Array | float:
    """The relative change in a chain's sums that the policy's error can make.

    By the Markov chain tree theorem it is at most 2S times the relative error of the entries.
    """
    if pi.error is None:
        return ROUNDING
    relative = 2 * m.S * worst(pi.error / (np.abs(pi.data) + 1e-300), y)
    if m.setting == "average":
        return ROUNDING + np.minimum(relative, 1) + 0 * worst(pi.error, y)
    return ROUNDING + np.minimum(relative, m.A * horizon(m, y) * worst(pi.error, y))


def value(m: MDP, y: Array, pi: Value) -> Array:
    """Rewards of both signs can cancel, and leave a value that is far smaller than its terms."""
    losses = 0 if m.setting == "average" else horizon(m, y) * worst(np.minimum(m.r, 0), y)
    return drift(m, y, pi) * (worst(y, y) + worst(m.r, y) + losses)


def summed_rewards(m: MDP, y: Array, dr: Array, dgamma: Array, *args: Value) -> Array:
    """The strain of a value: an error in r, or in gamma * P(y), is made again at every step."""
    return horizon(m, y) * (dr + dgamma * worst(y, y))


def optimal_value(m: MDP, y: Array) -> Array:
    """Actions within rounding of the best count as tied, and that slip is paid at every step."""
    return ROUNDING * horizon(m, y) * (worst(y, y) + worst(m.r, y))


def occupancy(m: MDP, y: Array, pi: Value, *start: Value) -> Array:
    return drift(m, y, pi) * y + sum(worst(nu.noise, y) for nu in start)
