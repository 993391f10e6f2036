"""Exercises on planning and policy gradients, after the tutorial's first two parts."""

from theorycheck.apps.teaching.exercises import attain, false_line, needed, prove, repair
from theorycheck.discounted import (
    Adv,
    Claim,
    J,
    Nat,
    P,
    Policy,
    Pos,
    Prob,
    Q,
    Qstar,
    T,
    Table,
    V,
    Vector,
    Vstar,
    assume,
    d,
    deterministic,
    dsa,
    exp,
    gamma,
    greedy,
    log,
    max_a,
    mu,
    norm,
    pistar,
    r,
    step,
    sum_a,
    theorem,
    tilt,
    vi,
)


@false_line
@theorem
def hasty_contraction(f: Table, g: Table) -> Claim:
    """A true theorem with a false proof.

    The Bellman operator is a contraction, but not for the reasons given here.
    """
    v = max_a(f) - max_a(g)
    step(norm(T(f) - T(g)) == gamma * norm(P(v)), "the rewards cancel")
    step(norm(P(v)) <= norm(v), "an average is at most the largest entry")
    step(norm(v) <= norm(max_a(f - g)), "a difference of maxima is at most the largest difference")
    step(norm(max_a(f - g)) <= norm(f - g), "a row's maximum is one of the entries")
    return norm(T(f) - T(g)) <= gamma * norm(f - g)


@repair("gamma * eps / (1 - gamma)")
@theorem
def lookahead_loss(v: Vector, eps: Pos) -> Claim:
    """How much does one step of lookahead on a wrong value lose?

    The policy looks one step ahead with the true r and P, and then trusts an estimate v of V*.
    """
    assume(gamma >= 1 / 2)
    assume(norm(v - Vstar) <= eps)
    pi = greedy(v)
    step(T(v, pi) == T(v), "pi is greedy for v")
    step(Vstar - T(Vstar, pi) <= 2 * gamma * eps, "two backups, each off by at most gamma eps")
    step(Vstar - V(pi) == Vstar - T(Vstar, pi) + gamma * sum_a(pi * P(Vstar - V(pi))))
    return Vstar - V(pi) <= 2 * gamma * eps / (1 - gamma)


@repair("norm(T(f) - f)")
@theorem
def stopping_rule(f: Table) -> Claim:
    """When may value iteration stop?

    It has just moved from f to T(f). Bound the error that is left by the length of that move.
    """
    assume(gamma >= 1 / 2)
    step(norm(T(f) - Qstar) <= gamma * norm(f - Qstar), "contraction")
    step(norm(f - Qstar) <= norm(T(f) - f) + norm(T(f) - Qstar), "the triangle inequality")
    return norm(T(f) - Qstar) <= gamma * norm(T(f) - f) / (1 - gamma)


@needed
@theorem
def values_from_below(f: Table) -> Claim:
    """When is a table a lower bound on Q*?"""
    assume(f >= 0)
    assume(f <= 1 / (1 - gamma))
    assume(f <= T(f))
    assume(deterministic)
    return f <= Qstar


@attain()
@theorem
def unlucky_greed(f: Table) -> Claim:
    """Make a greedy policy lose all that the lemma allows.

    You choose both the MDP and the estimate f.
    """
    assume(gamma == 9 / 10)
    return Vstar - V(greedy(f)) <= 2 * norm(f - Qstar) / (1 - gamma)


@attain()
@theorem
def slow_improvement(pi: Policy) -> Claim:
    """Make a step of policy iteration as slow as a step of value iteration.

    With one state, a single step finds the best action. What does it take to hide it?
    """
    assume(gamma == 3 / 4)
    return norm(Vstar - V(greedy(Q(pi)))) <= gamma * norm(Vstar - V(pi))


@false_line
@theorem
def free_improvement(pi: Policy, rho: Policy) -> Claim:
    """A policy that looks better on the old policy's data is better. Or is it?

    This would let a policy gradient method take steps of any length on one batch of samples.
    """
    assume(sum(d(pi) * rho * Adv(pi)) >= 0)
    edge = sum_a(rho * Adv(pi))
    step(edge == T(V(pi), rho) - V(pi), "the advantage is a backup less the value")
    step(V(rho) - V(pi) == edge + gamma * sum_a(rho * P(V(rho) - V(pi))), "Bellman, for rho")
    step(sum(dsa(pi) * Adv(pi)) == 0, "a policy has no advantage over itself")
    step(J(rho) - J(pi) == sum(d(pi) * edge) / (1 - gamma), "unroll step 2")
    return J(rho) >= J(pi)


@needed(accept=[[2, 4]])
@theorem
def every_start(pi: Policy, eps: Pos, c: Prob) -> Claim:
    """When is a policy that is good on average good from every state?

    Gradient ascent raises only J, the mean value under the start distribution.
    """
    assume(gamma <= 9 / 10)
    assume(J(pistar) - J(pi) <= eps)
    assume(pi >= c)
    assume(mu >= c)
    return Vstar - V(pi) <= eps / c


@repair("gamma**t", hints=["How far from Q* is the table of zeros?"])
@theorem
def iteration_error(t: Nat) -> Claim:
    """How near is value iteration after t steps?

    It starts from the table of zeros.
    """
    step(norm(vi(0 * r, t) - Qstar) <= gamma**t * norm(Qstar), "each step contracts")
    step(norm(Qstar) <= 1 / (1 - gamma), "rewards lie in [0, 1]")
    return norm(vi(0 * r, t) - Qstar) <= gamma**t / (1 - gamma)


@prove(hints=["First compare one step of rho, followed by pi, with pi itself."])
@theorem
def greedy_improves(pi: Policy) -> Claim:
    """Prove that a step of policy iteration does no harm."""
    rho = greedy(Q(pi))
    loss = V(pi) - V(rho)
    step(T(V(pi), rho) >= V(pi), "the best action is as good as pi's average")
    step(loss <= gamma * sum_a(rho * P(loss)), "subtract Bellman's equation for rho")
    step(loss <= gamma * max(loss), "an average is at most the largest entry")
    return V(rho) >= V(pi)


@prove(
    citing=["tilting"],
    hints=[
        "What is the mean advantage under pi? And under the new policy?",
        "Write the difference of the two values in terms of itself.",
    ],
)
@theorem
def npg_improves(pi: Policy, eta: Pos) -> Claim:
    """Prove that a step of natural policy gradient does no harm, however long it is.

    The step multiplies each action's probability by the exponential of its scaled advantage.
    """
    new = tilt(pi, eta * Adv(pi))
    rise = V(new) - V(pi)
    step(sum_a(pi * Adv(pi)) == 0, "a policy has no advantage over itself")
    step(sum_a(new * Adv(pi)) >= 0, "tilting towards the advantage raises its mean")
    step(rise == sum_a(new * Adv(pi)) + gamma * sum_a(new * P(rise)), "Bellman, for the new policy")
    step(rise >= gamma * sum_a(new * P(rise)), "drop the advantage")
    step(rise >= gamma * min(rise), "an average is at least the least entry")
    return V(new) >= V(pi)


@false_line(hints=["Which of these functions are convex, and which concave?"])
@theorem
def npg_without_a_price(pi: Policy, eta: Pos) -> Claim:
    """Does natural policy gradient near the optimal policy by the whole of its advantage?

    In each state a step is one of Hedge, with the advantages as rewards. If this were right, its
    regret would not grow with the number of steps.
    """
    score = eta * Adv(pi) / (1 - gamma)
    new, Z = tilt(pi, score), sum_a(pi * exp(score))
    assume(pi > 0)
    step(new * Z == pi * exp(score), "the update, whose logarithm is the claim but for log(Z)")
    step(sum_a(pi * score) == 0, "a policy has no advantage over itself")
    step(log(Z) <= sum_a(pi * score), "Jensen's inequality")
    return sum_a(pistar * score) <= sum_a(pistar * log(new / pi))
