"""The performance difference lemma, and the gradient of a softmax policy's value."""

from theorycheck.discounted import (
    Adv,
    Claim,
    J,
    P,
    Policy,
    Table,
    V,
    d,
    gamma,
    grad,
    r,
    softmax,
    step,
    sum_a,
    theorem,
)


@theorem
def performance_difference(pi: Policy, rho: Policy) -> Claim:
    """Two policies differ by one's advantage, summed along the other's trajectory."""
    step(J(rho) == sum(d(rho) * rho * r) / (1 - gamma), "value as reward under the occupancy")
    step(
        J(pi) == sum(d(rho) * (V(pi) - gamma * sum_a(rho * P(V(pi))))) / (1 - gamma),
        "V(pi) telescopes along rho's trajectory",
    )
    return J(rho) - J(pi) == sum(d(rho) * rho * Adv(pi)) / (1 - gamma)


@theorem
def policy_gradient(theta: Table) -> Claim:
    """The gradient in a logit is that action's advantage, weighted by how often it is played."""
    pi = softmax(theta)
    step(sum_a(grad(theta)) == 0, "raising all of a state's logits changes nothing")
    return grad(theta) == d(pi) * pi * Adv(pi) / (1 - gamma)
