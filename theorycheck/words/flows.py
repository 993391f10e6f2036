"""Words for stationary state-action distributions: the linear programme's, and O-REPS."""

import numpy as np

from theorycheck import arithmetic as ar
from theorycheck.arithmetic import ROUNDING, Array
from theorycheck.language.word import Glossary, Value
from theorycheck.mdp import MDP, oreps, policies, programme
from theorycheck.words import noise

glossary = Glossary("average")
primitive = glossary.primitive

_NEGLIGIBLE_MASS = 1e-11  # in floats, the simplex method cannot tell this from 0


def _slip(m: MDP, y: Array) -> Array:
    """A solver's tolerance is magnified by the time that the rarest transition takes."""
    return 16 * ROUNDING * (16 + noise.worst(1 / np.where(m.P > 0, m.P, 1), y))


def _imbalance(P: Array, x: Array) -> Array:
    """A multiple of how far x is from stationary: long Newton steps cost more than rounding."""
    flow = (x[..., None] * P).sum((-3, -2)) - x.sum(-1)
    return 8 * np.abs(flow).max(-1)[..., None, None]


@primitive(
    "lp_solution -> Table",
    r"\rho#M^{\mathrm{LP}}",
    lambda m, y: _slip(m, y) * (y > 0),
    doubt=noise.always,
)
def lp_solution(m: MDP) -> Array:
    """A stationary state-action distribution of mean reward `lp_value`: the simplex method's."""
    x = programme.best_stationary_distribution(m)
    return x if ar.is_exact(x) else np.where(x < _NEGLIGIBLE_MASS, 0, x)


def _conditional_noise(m: MDP, y: Array, x: Value, pi: Value) -> Array:
    mass, blur = x.data.sum(-1, keepdims=True), noise.blurred(x)
    own = ar.ratio(blur + y * blur.sum(-1, keepdims=True), mass)
    return np.where(mass == 0, pi.noise, np.minimum(own, 1)) + noise.none(m, y, x, pi)


def _conditional_doubt(y: Array, x: Value, pi: Value) -> Array:
    mass, blur = (z.sum(-1, keepdims=True) for z in (x.data, x.noise + 0 * x.data))
    return (blur > 0) & (mass <= blur)


@primitive(
    "conditional(x: Table, pi: Policy) -> Policy",
    noise=_conditional_noise,
    doubt=_conditional_doubt,
)
def conditional(x: Array, pi: Array) -> Array:
    """The policy x(a | s) of a state-action distribution, and pi in the states that x misses."""
    return oreps.conditional(x, pi)


def _projection_noise(m: MDP, y: Array, w: Value) -> Array:
    relative = noise.worst(ar.ratio(noise.blurred(w), w.data), y)
    return (_slip(m, y) + _imbalance(m.P, y)) * (w.data > 0) + 2 * relative * y


@primitive("project(w: Table) -> Table", r"\Pi#M\left(#1\right)", _projection_noise)
def project(m: MDP, w: Array) -> Array:
    """The stationary state-action distribution that is nearest in KL to the weights w >= 0."""
    return oreps.project(m, w)


def _potential_noise(m: MDP, y: Array, w: Value) -> Array:
    """The solver settles masses to a tolerance, so v is as uncertain as the least of them."""
    mass = w.data * np.exp(policies.expect(m, y) - y[..., None])
    mass = mass / mass.sum((1, 2), keepdims=True)
    rarest = noise.worst(np.where(w.data > 0, 1 / mass, 0), y)
    slip = _slip(m, y) + np.minimum(_imbalance(m.P, mass)[..., 0], 1)
    relative = noise.worst(ar.ratio(noise.blurred(w), w.data), y)
    return (slip * rarest + relative) * (1 + noise.worst(y, y))


@primitive("potential(w: Table) -> Vector", noise=_potential_noise)
def potential(m: MDP, w: Array) -> Array:
    """The v for which `project(w)` is proportional to `w * exp(P(v) - v)` where it is not 0.

    It is 0 at the lowest of each set of states that can recur together.
    """
    return oreps.potential(m, w)


def _iterates_noise(m: MDP, y: Array, rs: Value, eta: Value) -> Array:
    size, blur = noise.worst(eta.data, y), noise.worst(noise.blurred(eta), y)
    exponent = size * noise.worst(noise.blurred(rs), y) + blur * noise.worst(rs.data, y)
    visited, _ = oreps.end_components(m.P, np.ones((m.S, m.A), bool))  # y may have underflowed
    slip = _slip(m, y) + _imbalance(m.P[:, None], y)
    return (slip + 16 * y.shape[1] * exponent) * visited.reshape(-1, 1, m.S, m.A)


@primitive(
    "oreps(rs: Seq[Table], eta: Real) -> Seq[Table]",
    r"\mathrm{OREPS}#M\left(#1, #2\right)",
    _iterates_noise,
)
def iterates(m: MDP, rs: Array, eta: Array) -> Array:
    """The O-REPS iterates: `project(1)`, and then `project(x * exp(eta * rs[k]))` after x.

    Entry k sees only the rewards before rs[k].
    """
    return oreps.iterates(m, rs, eta)
