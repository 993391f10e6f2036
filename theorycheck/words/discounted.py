"""Words of the discounted setting."""

from theorycheck import arithmetic as ar
from theorycheck.arithmetic import ROUNDING, Array
from theorycheck.language.word import Glossary, Value
from theorycheck.mdp import MDP, discounted, gradients, policies
from theorycheck.words import noise

glossary = Glossary("discounted")
primitive, derived = glossary.primitive, glossary.derived


@primitive("gamma -> Real", r"\gamma#M", shared=True, strain=lambda m, y, dr, dgamma: dgamma)
def gamma(m: MDP) -> Array:
    """The discount, in [0, 1)."""
    return m.gamma


@primitive("V(pi: Policy) -> Vector", "V#M^{#1}", noise.value, strain=noise.summed_rewards)
def value(m: MDP, pi: Array) -> Array:
    """The expected discounted sum of rewards."""
    return discounted.value(m, pi)


@primitive("Vstar -> Vector", r"V#M^{\star}", noise.optimal_value, strain=noise.summed_rewards)
def optimal_value(m: MDP) -> Array:
    """The optimal value."""
    return discounted.optimal_value(m)


def _occupancy_strain(m: MDP, y: Array, dr: Array, dgamma: Array, *args: Value) -> Array:
    return 2 * noise.horizon(m, y) * dgamma * (y > 0)


@primitive(
    "d(pi: Policy, nu: Dist) -> Dist", "{d#M^{#1}}_{#2}", noise.occupancy, strain=_occupancy_strain
)
def occupancy(m: MDP, pi: Array, nu: Array) -> Array:
    """The discounted state occupancy from nu. It sums to 1."""
    return discounted.occupancy(m, pi, nu)


derived("d(pi: Policy) -> Dist", "d(pi, mu)", "The occupancy from mu.", "d#M^{#1}")
derived("backup(v: Vector) -> Table", "r + gamma * P(v)", "One step of lookahead.")
derived("J(pi: Policy) -> Real", "sum(mu * V(pi))", "The value from mu.", r"J#M\left(#1\right)")


def _gradient_noise(m: MDP, y: Array, theta: Value) -> Array:
    slip = ROUNDING + 2 * noise.worst(noise.blurred(theta), y)
    return slip * noise.worst(m.r, y) * noise.horizon(m, y) ** 2


def _gradient_strain(m: MDP, y: Array, dr: Array, dgamma: Array, theta: Value) -> Array:
    steps = noise.horizon(m, y)
    return 2 * steps**2 * (dr + dgamma * steps * noise.worst(m.r, y))


@primitive(
    "grad(theta: Table) -> Table",
    r"\nabla J#M\left(#1\right)",
    _gradient_noise,
    strain=_gradient_strain,
)
def gradient(m: MDP, theta: Array) -> Array:
    """The derivative of `J(softmax(theta))`, by automatic differentiation."""
    return gradients.policy_gradient(m, theta)


def _fisher_noise(m: MDP, y: Array, theta: Value, w: Value) -> Array:
    slip = ROUNDING + 2 * noise.worst(noise.blurred(theta), y)
    return slip * noise.worst(w.data, y) + noise.worst(w.noise, y)


def _fisher_strain(m: MDP, y: Array, dr: Array, dgamma: Array, theta: Value, w: Value) -> Array:
    return 2 * noise.horizon(m, y) * dgamma * noise.worst(w.data, y)


@primitive(
    "fisher(theta: Table, w: Table) -> Table",
    "{F#M}_{#1} #(2)",
    _fisher_noise,
    strain=_fisher_strain,
)
def fisher(m: MDP, theta: Array, w: Array) -> Array:
    """The Fisher matrix of `softmax(theta)` under `dsa`, applied to w."""
    return ar.dot(gradients.fisher_matrix(m, theta), w[..., None, :])


def _natural_noise(m: MDP, y: Array, theta: Value) -> Array:
    return _gradient_noise(m, y, theta) / policies.softmax(theta.data).min(-1, keepdims=True)


@primitive(
    "natgrad(theta: Table) -> Table",
    r"F#M^{+} \nabla J\left(#1\right)",
    _natural_noise,
    strain=_gradient_strain,
)
def natural_gradient(m: MDP, theta: Array) -> Array:
    """The Fisher matrix's pseudo-inverse, applied to `grad(theta)`."""
    return gradients.natural_gradient(m, theta)


derived(
    "pg(theta: Table, eta: Real, t: Nat) -> Table",
    "iterate(lambda x: x + eta * grad(x), theta, t)",
    "The logits after t steps of gradient ascent.",
)
derived(
    "npg(pi: Policy, eta: Real, t: Nat) -> Policy",
    "tilt(pi, iterate(lambda x: x + eta * Adv(tilt(pi, x)) / (1 - gamma), 0, t))",
    "t steps of `pi -> normalize(pi * exp(eta * Adv(pi) / (1 - gamma)))`.",
)
