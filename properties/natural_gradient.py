"""Natural policy gradient."""

from theorycheck.discounted import (
    A,
    Adv,
    Claim,
    Count,
    Policy,
    Pos,
    V,
    Vstar,
    exp,
    gamma,
    log,
    npg,
    step,
    sum_a,
    theorem,
    uniform,
)


@theorem
def npg_rate(pi: Policy, eta: Pos, t: Count) -> Claim:
    """NPG converges at rate 1/t, whatever the number of states."""
    Z = sum_a(pi * exp(eta * Adv(pi) / (1 - gamma)))
    last = Vstar - V(npg(uniform, eta, t - 1))
    total = sum(Vstar - V(npg(uniform, eta, k)) for k in range(t))
    step(V(npg(pi, eta, 1)) - V(pi) >= (1 - gamma) * log(Z) / eta >= 0, "every step improves")
    step(total <= log(A) / eta + 1 / (1 - gamma) ** 2, "the divergences and the values telescope")
    step(t * last <= total, "the last loss is the least")
    return last <= log(A) / (eta * t) + 1 / ((1 - gamma) ** 2 * t)
