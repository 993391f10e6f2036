"""Greedy policies, value iteration and policy iteration."""

from theorycheck.discounted import (
    Claim,
    Nat,
    P,
    Policy,
    Qstar,
    T,
    Table,
    V,
    Vstar,
    gamma,
    greedy,
    howard,
    norm,
    step,
    sum_a,
    theorem,
    vi,
)


@theorem(tight=True)
def greedy_loss(f: Table) -> Claim:
    """Acting greedily on a good estimate of Q* loses little."""
    pi, e = greedy(f), norm(f - Qstar)
    step(Vstar - sum_a(pi * Qstar) <= 2 * e, "two estimates, each off by at most e")
    step(
        Vstar - V(pi) == Vstar - sum_a(pi * Qstar) + gamma * sum_a(pi * P(Vstar - V(pi))),
        "the loss is one step's loss, and then the same again, discounted",
    )
    return Vstar - V(pi) <= 2 * e / (1 - gamma)


@theorem(tight=True)
def vi_policy(f: Table, t: Nat) -> Claim:
    """The greedy policy after t steps of value iteration is optimal up to gamma**t."""
    step(norm(vi(f, t) - Qstar) <= gamma**t * norm(f - Qstar), "contraction, t times")
    step(Vstar - V(greedy(vi(f, t))) <= 2 * norm(vi(f, t) - Qstar) / (1 - gamma), "greedy loss")
    return Vstar - V(greedy(vi(f, t))) <= 2 * gamma**t * norm(f - Qstar) / (1 - gamma)


@theorem(tight=True)
def pi_rate(pi: Policy) -> Claim:
    """A step of policy iteration does at least as well as a step of value iteration."""
    better = howard(pi, 1)
    step(T(V(pi), better) == T(V(pi)), "the new policy is greedy for the old value")
    step(V(pi) <= T(V(pi)) <= V(better) <= Vstar, "policy improvement")
    step(norm(Vstar - T(V(pi))) <= gamma * norm(Vstar - V(pi)), "contraction")
    return norm(Vstar - V(better)) <= gamma * norm(Vstar - V(pi))
