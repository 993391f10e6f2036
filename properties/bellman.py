"""Bellman's equations and operator, in the discounted setting."""

from theorycheck.discounted import (
    Adv,
    Claim,
    P,
    Policy,
    Q,
    Qstar,
    T,
    Table,
    V,
    Vector,
    Vstar,
    gamma,
    max_a,
    norm,
    pistar,
    r,
    step,
    sum_a,
    theorem,
)


@theorem
def bellman_equations(pi: Policy) -> Claim:
    """A policy's value is one step of reward and then its own discounted value."""
    step(V(pi) == sum_a(pi * Q(pi)), "average over the first action")
    step(Q(pi) == r + gamma * P(sum_a(pi * Q(pi))), "then over the next state")
    return V(pi) == sum_a(pi * (r + gamma * P(V(pi)))) and sum_a(pi * Adv(pi)) == 0


@theorem(tight=True)
def contraction(f: Table, g: Table) -> Claim:
    """The Bellman operator contracts the largest error by gamma."""
    v = max_a(f) - max_a(g)
    step(norm(T(f) - T(g)) == gamma * norm(P(v)), "the rewards cancel")
    step(... <= gamma * norm(v), "an average is at most the largest entry")
    step(... <= gamma * norm(f - g), "a maximum moves no more than its entries")
    return norm(T(f) - T(g)) <= gamma * norm(f - g)


@theorem
def bellman_optimality() -> Claim:
    """Q* is a fixed point of the Bellman operator."""
    step(max_a(Qstar) == Vstar, "no action improves on an optimal policy")
    return T(Qstar) == Qstar


@theorem(tight=True)
def bellman_uniqueness(f: Table) -> Claim:
    """A table that is nearly a fixed point is near Q*, so no other is a fixed point."""
    step(norm(f - Qstar) <= norm(T(f) - f) + norm(T(f) - T(Qstar)), "the triangle inequality")
    step(... <= norm(T(f) - f) + gamma * norm(f - Qstar), "contraction")
    return norm(f - Qstar) <= norm(T(f) - f) / (1 - gamma)


@theorem
def optimal_policy(pi: Policy, v: Vector) -> Claim:
    """The policy that is greedy for Q* is optimal from every state at once."""
    step(T(Vstar, pi) <= Vstar, "an average over actions is at most their maximum")
    step(T(v, pi) <= T(v + abs(v), pi), "the operator is monotone, so this can be iterated")
    return V(pi) <= V(pistar) == Vstar
