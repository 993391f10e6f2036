"""Exercises on average reward, after the lecture."""

from theorycheck.apps.teaching.exercises import attain, false_line, needed, prove, repair
from theorycheck.average import (
    A,
    Claim,
    D,
    J,
    P,
    Policy,
    S,
    T,
    Vector,
    assume,
    bias,
    communicating,
    d,
    gain,
    gainstar,
    greedy,
    lp_value,
    mu,
    r,
    span,
    step,
    sum_a,
    theorem,
    unichain,
)


@false_line
@theorem
def one_gain(pi: Policy) -> Claim:
    """The evaluation equation, with one number for the gain.

    The lecture speaks of the average reward of a policy. Is there just one?
    """
    step(gain(pi) == sum_a(pi * P(gain(pi))), "one step does not change a long-run average")
    step(gain(pi) == J(pi), "so the gain is the same in every state")
    step(J(pi) == sum(d(pi) * pi * r), "it is the mean reward under the long-run distribution")
    step(gain(pi) + bias(pi) == T(bias(pi), pi), "a step earns the gain, and a change of bias")
    return sum(d(pi) * pi * r) + bias(pi) == T(bias(pi), pi)


@needed(accept=[[2], [4]])
@theorem
def trust_the_programme() -> Claim:
    """When does the linear programme give the best gain from every state?

    More than one answer is right.
    """
    assume(mu > 0)
    assume(communicating)
    assume(A >= 2)
    assume(unichain)
    return lp_value == gainstar


@repair("span(T(v) - v) / 2", using=["norm(T(v) - v)"])
@theorem
def span_stopping(v: Vector) -> Claim:
    """When may undiscounted value iteration stop?

    UCRL2 stops it once every state's value rises by nearly the same amount, and acts greedily.
    """
    pi = greedy(v)
    step(gainstar <= max(T(v) - v), "no policy gains more than the largest rise")
    step(gain(pi) >= min(T(v) - v), "the greedy policy gains at least the least")
    return gainstar - gain(pi) <= span(T(v) - v)


@attain()
@theorem
def long_journey(v: Vector) -> Claim:
    """Make values differ by all that the diameter allows.

    This is the step at which D enters the regret of UCRL2.
    """
    assume(communicating and S == 3 and D >= 2)
    return span(v) <= D * max(T(v) - v)


@prove(citing=["flow", "limit"], hints=["Apply the flow identity to the bias, and to v."])
@theorem
def gain_certificate(pi: Policy, v: Vector) -> Claim:
    """Prove that any vector bounds the average reward of every policy.

    This is weak duality for the linear programme.
    """
    step(J(pi) == sum(d(pi) * pi * r), "average the evaluation equation")
    step(J(pi) == sum(d(pi) * (T(v, pi) - v)), "v has the same mean one step on")
    step(T(v, pi) - v <= max(T(v) - v), "no action is better than the best")
    return J(pi) <= max(T(v) - v)
