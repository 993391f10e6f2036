"""The rules that are built into the kernel, as claims that the tests search for counterexamples.

They are the normal forms of `linear` and `operators`, and the ways in which `moves` and `cases`
carry a comparison from every entry to one entry or to a mean. The kernel does not read this file.
"""

from theorycheck.kernel.proofs.facts import AVERAGE, DISCOUNTED, EPISODIC, TOTAL, Fact
from theorycheck.kernel.proofs.reading import STOCHASTIC_SETTINGS

LAWS = (
    Fact(
        "kinds",
        "pi: Policy, nu: Dist, f: Reward, p: Prob, x: Pos, y: NonNeg, n: Count",
        "0 <= pi <= 1 and 0 <= nu <= 1 and sum_a(pi) == 1 == sum(nu) and 0 <= f <= 1"
        " and 0 <= r <= 1 and 0 < p < 1 and x > 0 and y >= 0 and n >= 1 and uniform * A == 1",
        settings=STOCHASTIC_SETTINGS,
    ),
    Fact("discount", "", "0 <= gamma < 1", settings=DISCOUNTED),
    Fact("reciprocal", "x: Real", "x * (1 / x) == 1"),
    Fact("signs", "x: Real, M: Model", "exp(x) > 0 and sqrt(abs(x)) >= 0 and l1(M) >= 0"),
    Fact(
        "sums are linear",
        "f, g: Table, v: Vector, c: Real",
        "sum_a(v * f + g + c) == v * sum_a(f) + sum_a(g) + A * c"
        " and sum_s(c * v + 1) == c * sum_s(v) + S and sum(f) == sum(sum_s(sum_a(f)))",
    ),
    Fact(
        "means are linear",
        "u, v: Vector, c: Real",
        "P(c * u + v + c) == c * P(u) + P(v) + c * P(1)",
    ),
    Fact(
        "sums exchange",
        "pi: Policy, nu: Dist, v: Vector",
        "(nu @ chain(pi)) @ v == sum(nu * pi * P(v)) and eye(States) @ v == v",
        settings=DISCOUNTED + AVERAGE + TOTAL,
    ),
    Fact(
        "one-hot rows select",
        "e: DetPolicy, f, g: Table",
        "sum_a(e * f * g) == sum_a(e * f) * sum_a(e * g)",
    ),
    Fact("rows sum to one", "", "P(1) == 1", settings=DISCOUNTED + AVERAGE),
    Fact("next step", "v: Vector", "P(h * v) == (h + 1) * P(v)", settings=EPISODIC),
    Fact(
        "means keep order",
        "f, g: Table, v: Vector",
        "P(abs(v)) >= 0 and sum_a(abs(f) * abs(g)) >= 0 and sum_s(abs(f) * abs(g)) >= 0",
    ),
    Fact(
        "coupling",
        "M: Model, u, v: Vector",
        "M.P(u) - P(v) <= P(1) * ((1 - l1(M) / 2) * max(u - v) + l1(M) / 2 * (max(u) - min(v)))",
        settings=STOCHASTIC_SETTINGS,
    ),
    Fact(
        "occupancies are distributions",
        "pi: Policy",
        "d(pi) >= 0 and sum_s(d(pi)) == 1",
        settings=STOCHASTIC_SETTINGS,
    ),
    Fact("largest", "f: Table", "f <= max_a(f) <= max(f) and f <= max_s(f)"),
    Fact(
        "optimum",
        "nu: Dist, u, v: Array[States]",
        "nu @ v <= max(p @ v for p in Dist if p @ u <= 1)",
        assume=("nu @ u <= 1",),
    ),
    Fact("attained", "f: Table", "not f < max(f)"),
    Fact(
        "backward induction",
        "v: Vector",
        "v <= 0 or any(max(at(v, k)) > 0 and at(P(max(v, 0)), k) == 0 for k in range(H))",
        settings=EPISODIC,
    ),
    Fact(
        "fixed point",
        "f, g: Table, n: Nat",
        "iterate(lambda x: T(x * g), f, H + n) == T(iterate(lambda x: T(x * g), r, H) * g)",
        settings=EPISODIC,
    ),
    Fact(
        "shifting and scaling",
        "f: Table, v: Vector, c: Pos",
        "max_a(c * f + v) == c * max_a(f) + v and greedy(c * f + v) == greedy(f)"
        " and abs(-c * f) == c * abs(f) and min(f) == -max(-f)",
    ),
    Fact("larger of two", "x, y: Real", "2 * max(x, y) == x + y + abs(x - y)"),
    Fact(
        "exp and log",
        "x: Real, a, b: Pos, n: Nat",
        "log(a * exp(x) / b) == log(a) + x - log(b) and exp(n * log(a) + x) == a**n * exp(x)"
        " and exp(x + a) == exp(x) * exp(a) and x**(n + 1) == x * x**n",
    ),
    Fact(
        "tilts add",
        "pi: Policy, f, g: Table, v: Vector",
        "tilt(tilt(pi, f), g + v) == tilt(pi, f + g) and tilt(uniform, f) == softmax(f)"
        " and log(softmax(f)) == f - log(sum_a(exp(f)))",
    ),
)
