"""Policy gradient.

`grad` differentiates the computation of the value, and knows nothing of advantages. So these
results are checked against a derivative, and not against themselves.
"""

from theorycheck.discounted import (
    Actions,
    Adv,
    Array,
    Claim,
    Count,
    J,
    P,
    Policy,
    Pos,
    Q,
    S,
    Set,
    States,
    Table,
    V,
    assume,
    d,
    derivative,
    dsa,
    gamma,
    grad,
    log,
    mu,
    norm2,
    pg,
    pistar,
    r,
    softmax,
    sqrt,
    step,
    sum_a,
    theorem,
    zeros,
)

from .slides import TUTORIAL

SOFTMAX = TUTORIAL["Consider tabular MDPs"]


@theorem(
    name="Performance difference lemma",
    slide=TUTORIAL["Proof Sketch for NPG's global optimality"],
    source="The slide credits Kakade and Langford.",
    uses=["occupancy-flow", "value-occupancy"],
)
def performance_difference(pi: Policy, rho: Policy) -> Claim:
    r"""Two policies differ by one's advantage, summed along the other's trajectory.

    Hand the run over from $\pi$ to $\rho$ one step at a time. Each handover changes the value by
    $\pi$'s advantage of $\rho$'s action, in a state that $\rho$ has led to.
    """
    step(J(rho) == sum(d(rho) * rho * r) / (1 - gamma), "value as reward under the occupancy")
    step(
        J(pi) == sum(d(rho) * (V(pi) - gamma * sum_a(rho * P(V(pi))))) / (1 - gamma),
        "V(pi) telescopes along rho's trajectory",
    )
    return J(rho) - J(pi) == sum(d(rho) * rho * Adv(pi)) / (1 - gamma)


@theorem(
    name="Policy gradient theorem",
    slide=TUTORIAL["Policy Optimization Motivation: Simple"],
    source="The slide credits Sutton, McAllester, Singh and Mansour.",
    uses=["performance-difference"],
    effort=0.5,
)
def policy_gradient_score(
    theta: Table,
    K: Set,
    Phi: Array[States, Actions, "K"],  # type: ignore[name-defined]  # noqa: F821
    f: Table,
) -> Claim:
    r"""The gradient is the mean of the score times the advantage.

    In the performance difference, the change of the occupancy multiplies a mean advantage of 0, and
    so drops out. This covers any differentiable parametrisation with positive probabilities: to
    first order, a change $x$ of its parameters moves its logits $\theta$ by $\Phi x$.
    """
    pi = softmax(theta)
    score = derivative(lambda x: log(softmax(theta + Phi @ x)), zeros(K))
    gradient = derivative(lambda x: J(softmax(theta + Phi @ x)), zeros(K))
    weight = dsa(pi) * Adv(pi) / (1 - gamma)
    centred = f - sum_a(pi * f)
    step(
        sum_a(pi * centred * Adv(pi)) == sum_a(pi * centred * Q(pi)),
        "each entry of the score is a centred table, so a baseline changes nothing",
    )
    return gradient == sum(weight[s, a] * score[s, a] for s in States for a in Actions)


@theorem(
    name="Softmax policy gradient",
    slide=SOFTMAX,
    uses=["policy-gradient-score", "bellman-equations", "occupancy-flow"],
)
def policy_gradient(theta: Table, x: Table) -> Claim:
    """The gradient in a logit is that action's advantage, weighted by how often it is played.

    An action that is seldom played, or a state that is seldom reached, therefore learns slowly
    however large its advantage is.
    """
    pi = softmax(theta)
    dV = derivative(lambda c: V(softmax(theta + c * x)), 0)
    g = d(pi) * pi * Adv(pi) / (1 - gamma)
    step(
        dV == sum_a(pi * x * Adv(pi)) + gamma * sum_a(pi * P(dV)),
        "differentiate Bellman's equation along any x",
    )
    step(sum(x * grad(theta)) == sum(x * g), "sum it under the occupancy; then take x one-hot")
    return grad(theta) == d(pi) * pi * Adv(pi) / (1 - gamma)


@theorem(
    name="The value is concave in the logits",
    expect="refuted",
    slide=SOFTMAX,
    source="The slide says that it is not.",
)
def non_concavity(theta: Table, x: Table) -> Claim:
    """The value is not concave in the logits.

    Already with one state and two actions it is a sigmoid, which is convex where the policy is bad.
    So convergence cannot come from convex optimisation.
    """
    return J(softmax((theta + x) / 2)) >= (J(softmax(theta)) + J(softmax(x))) / 2


@theorem(
    name="Monotone improvement of softmax policy gradient",
    slide=SOFTMAX,
    source="Not on the slide, which leaves the step size open.",
    uses=["policy-gradient", "performance-difference"],
    tight=True,
)
def pg_monotone(theta: Table, eta: Pos) -> Claim:
    """A step of gradient ascent improves every state, however long the step is.

    It raises the logit of every action of positive advantage, and lowers the others. The new
    policy thus has a mean advantage of at least 0 in each state.
    """
    old, new = softmax(theta), softmax(pg(theta, eta, 1))
    step(sum_a(new * Adv(old)) >= 0, "mass moves only towards positive advantages")
    return V(new) >= V(old)


@theorem(
    name="Vanishing gradients in rarely visited states",
    slide=SOFTMAX,
    source=r"Why the slide assumes that $\mu > 0$.",
    uses=["policy-gradient", "value-range"],
    tight=True,
)
def pg_convergence_coverage(theta: Table) -> Claim:
    """A state learns no faster than it is visited, and one that is never visited never learns.

    An action's advantage is small if it is nearly always played, and its weight is small if it
    seldom is. Their product is largest at one half.
    """
    pi = softmax(theta)
    room = 1 / (1 - gamma) - Q(pi)
    step(pi * Q(pi) >= 0 and pi * room >= 0, "the range of values")
    step(
        pi * Q(pi) <= sum_a(pi * Q(pi)) and pi * room <= sum_a(pi * room),
        "a sum of such terms bounds each",
    )
    step(abs(Adv(pi)) <= (1 - pi) / (1 - gamma), "only the other actions can differ from this one")
    step(pi * (1 - pi) <= 1 / 4, "complete the square")
    step(pi * abs(Adv(pi)) <= 1 / (4 * (1 - gamma)), "the two together")
    step(abs(grad(theta)) == dsa(pi) * abs(Adv(pi)) / (1 - gamma), "the size of the gradient")
    return abs(grad(theta)) <= d(pi) / (4 * (1 - gamma) ** 2)


@theorem(
    name="Global convergence of softmax policy gradient",
    slide=SOFTMAX,
    source="The slide states convergence, after Agarwal, Kakade, Lee and Mahajan and after Mei, "
    "Xiao, Szepesvari and Schuurmans. No instance can refute a limit, so this is a rate.",
    uses=["policy-gradient", "performance-difference", "occupancy"],
    loose="The step is so short that, for every $t$ in reach, the bound survives being halved or "
    r"losing a power of $1 - \gamma$.",
)
def pg_convergence(theta: Table, x: Table, t: Count) -> Claim:
    """Gradient ascent converges at rate $1/t$, if every state may be the start.

    The value is smooth, so a short step gains the square of the gradient. The gradient is large
    while the loss is, provided that the optimal actions keep a probability of at least $c$.
    """
    assume(mu > 0)
    eta, pi = (1 - gamma) ** 3 / 8, softmax(theta)
    c = min(min(sum_a(pistar * softmax(pg(theta, eta, k)))) for k in range(t))
    step(
        norm2(grad(theta) - grad(x)) <= 8 * norm2(theta - x) / (1 - gamma) ** 3,
        "the value is smooth",
    )
    step(
        J(softmax(pg(theta, eta, 1))) - J(pi) >= eta * norm2(grad(theta)) ** 2 / 2,
        "so a step gains the square of the gradient",
    )
    step(
        min(sum_a(pistar * pi)) * (J(pistar) - J(pi))
        <= sqrt(S) * max(d(pistar) / d(pi)) * norm2(grad(theta)),
        "the gradient dominates the loss",
    )
    loss, mismatch = J(pistar) - J(softmax(pg(theta, eta, t))), max(d(pistar) / mu)
    return loss <= 16 * S * mismatch**2 / (c**2 * (1 - gamma) ** 5 * t)
