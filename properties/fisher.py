"""The Fisher matrix and the trust region."""

from theorycheck.discounted import (
    A,
    Actions,
    Adv,
    Array,
    Claim,
    Policy,
    Pos,
    Real,
    Set,
    States,
    Table,
    assume,
    d,
    define,
    derivative,
    diag,
    dsa,
    exp,
    fisher,
    gamma,
    grad,
    kl,
    log,
    mu,
    natgrad,
    npg,
    outer,
    softmax,
    span,
    sqrt,
    step,
    sum_a,
    theorem,
    tilt,
)
from theorycheck.syntax.theorem import Erratum

from .slides import TUTORIAL

TRUST_REGION = TUTORIAL["NPG as a Trust-region optimization procedure"]
CLOSED_FORM = TUTORIAL["Recall the softmax Policy for Tabular MDPs"]


@define
def pathKL(pi: Policy, rho: Policy) -> Real:
    """The divergence of two policies' trajectories, with its steps discounted."""
    return sum(d(pi) * kl(pi, rho)) / (1 - gamma)


@theorem(
    name="Fisher information matrix of a softmax policy",
    slide=TUTORIAL["Define Fisher information matrix"],
    effort=0.3,
)
def fisher_matrix(K: Set, Phi: Array[States, Actions, "K"], w: Array["K"], u: Array["K"]) -> Claim:  # type: ignore[name-defined]  # noqa: F821
    """The Fisher matrix is the covariance of the features within each state, averaged over states.

    The score of an action is its features less their mean. With a logit for each pair, adding a
    constant to a state's logits changes no probability. So that matrix, which `fisher` applies,
    never has full rank, and its pseudo-inverse is always the one that is meant.
    """
    theta, x = Phi @ w, Phi @ u
    pi = softmax(theta)
    score = derivative(lambda y: log(softmax(Phi @ y)), w)
    centred: Array = [[Phi[s, a] - pi[s] @ Phi[s] for a in Actions] for s in States]
    G = sum(dsa(pi)[s, a] * outer(score[s, a], score[s, a]) for s in States for a in Actions)
    step(
        fisher(theta, x) == d(pi) * pi * (x - sum_a(pi * x)),
        "on logits it centres each row, and weights it by how often it is played",
    )
    step(u @ G @ u == sum(x * fisher(theta, x)), "a step u moves the logits by x")
    return G == sum(d(pi)[s] * centred[s].T @ diag(pi[s]) @ centred[s] for s in States)


@theorem(
    name=r"To second order, the KL divergence of trajectories is $x^\top F x$",
    expect="refuted",
    slide=TRUST_REGION,
    erratum=Erratum(
        printed=r"To second order, the KL divergence between the trajectories of $\theta$ and "
        r"$\theta + x$ is $x^\top F x$.",
        repair=r"It is $x^\top F x / 2$ for each step: $x^\top F x / (2 (1 - \gamma))$ in all if "
        "the steps are discounted, and infinite if they are not. The factor only rescales the "
        "step size.",
        repaired_by="kl-fisher-discounted",
        informal=True,
    ),
)
def kl_quadratic(theta: Table, x: Table) -> Claim:
    r"""The trajectories' divergence is not $x^\top F x$ to second order.

    Along $x$ its value and its slope are 0, so to second order it is half its second derivative.
    The missing half and the missing horizon cancel only at $\gamma = 1/2$.
    """
    pi = softmax(theta)
    curvature = derivative(lambda t: derivative(lambda u: pathKL(pi, softmax(theta + u * x)), t), 0)
    return curvature / 2 == sum(x * fisher(theta, x))


@theorem(
    name="Second-order expansion of the KL divergence",
    slide=TRUST_REGION,
    source="With the remainder made explicit.",
    tight=True,
)
def kl_fisher(theta: Table, x: Table) -> Claim:
    r"""In each state, the divergence of a small step is half the variance of that step.

    The divergence is the cumulant generating function of the centred step. Its second derivative is
    a variance, and its third is at most the cube of the range over $6 \sqrt{3}$.
    """
    pi = softmax(theta)
    centred, divergence = x - sum_a(pi * x), kl(pi, softmax(theta + x))
    step(divergence == log(sum_a(pi * exp(centred))), "a cumulant generating function")
    step(abs(sum_a(pi * centred**3)) <= span(x) ** 3 / sqrt(108), "the third cumulant, at any pi")
    return abs(divergence - sum_a(pi * centred**2) / 2) <= span(x) ** 3 / 62


@theorem(
    name="Second-order expansion of the KL divergence of trajectories",
    slide=TRUST_REGION,
    uses=["kl-fisher", "fisher-matrix"],
    tight=True,
    effort=0.5,
)
def kl_fisher_discounted(theta: Table, x: Table) -> Claim:
    r"""To second order, the discounted divergence is $x^\top F x / (2 (1 - \gamma))$.

    Two policies share the transitions, so their trajectories diverge only through the actions.
    Weighting each state's variance by the occupancy gives the Fisher matrix.
    """
    pi = softmax(theta)
    divergence = pathKL(pi, softmax(theta + x))
    quadratic = sum(x * fisher(theta, x))
    step(quadratic == sum(d(pi) * pi * (x - sum_a(pi * x)) ** 2), "x'Fx is the mean variance")
    return abs(divergence - quadratic / (2 * (1 - gamma))) <= span(x) ** 3 / (62 * (1 - gamma))


@theorem(
    name="Natural gradient as a trust-region step",
    slide=TRUST_REGION,
    uses=["fisher-matrix", "policy-gradient"],
    tight=True,
)
def trust_region(theta: Table, x: Table) -> Claim:
    r"""For its length in the Fisher metric, no step gains more than one along the advantage.

    The gradient is $F w$, so a step $x$ gains the inner product of $x$ and $w$ under $F$. Cauchy
    and Schwarz do the rest. Under $x^\top F x \le \delta$ the best step is therefore
    $w \sqrt{\delta / w^\top F w}$.
    """
    w = Adv(softmax(theta)) / (1 - gamma)
    step(sum(x * grad(theta)) == sum(x * fisher(theta, w)), "so x = w attains the bound")
    pi = softmax(theta)
    u, z = x - sum_a(pi * x), w - sum_a(pi * w)
    step(
        sum(dsa(pi) * u * z) ** 2 <= sum(dsa(pi) * u * u) * sum(dsa(pi) * z * z),
        "Cauchy and Schwarz, since the Fisher matrix is the covariance under the occupancy",
    )
    return sum(x * grad(theta)) ** 2 <= sum(x * fisher(theta, x)) * sum(w * fisher(theta, w))


@theorem(
    name="Both forms of natural policy gradient have the same step size",
    expect="refuted",
    slide=CLOSED_FORM,
    erratum=Erratum(
        printed=r"The step $\theta + \eta F^{-1} \nabla J$ is equivalent to multiplying the "
        r"policy by $\exp(\eta A^\pi)$.",
        repair=r"It multiplies by $\exp(\eta A^\pi / (1 - \gamma))$, in the states that are "
        "visited. Alone this only renames the step size, but it is the cause of "
        "`npg-rate-slide`.",
        repaired_by="npg-closed-form",
        informal=True,
    ),
)
def npg_equivalence(theta: Table, eta: Pos) -> Claim:
    r"""The two forms of natural policy gradient do not share one step size.

    The gradient carries a factor $1 / (1 - \gamma)$, and the Fisher matrix does not.
    """
    assume(mu > 0)
    pi = softmax(theta)
    return softmax(theta + eta * natgrad(theta)) == tilt(pi, eta * Adv(pi))


@theorem(
    name="Closed form of natural policy gradient",
    slide=CLOSED_FORM,
    source=r"With the factor $1 / (1 - \gamma)$ restored.",
    uses=["fisher-matrix", "policy-gradient"],
    effort=0.5,
)
def npg_closed_form(theta: Table, eta: Pos) -> Claim:
    """A natural gradient step multiplies each probability by the exponential of its advantage.

    The gradient and the Fisher matrix carry the same weights, so these cancel. What made plain
    gradient ascent slow in rare states and actions is gone.
    """
    pi = softmax(theta)
    assume(d(pi) > 0)
    w = Adv(pi) / (1 - gamma)
    step(fisher(theta, w) == grad(theta), "the Fisher matrix maps w to the gradient")
    step(natgrad(theta) == w - sum_a(w) / A, "the shortest solution differs by a shift of each row")
    return softmax(theta + eta * natgrad(theta)) == npg(pi, eta, 1)
