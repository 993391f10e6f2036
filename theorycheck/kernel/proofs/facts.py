"""The facts that a certificate may cite. The tests search each for a counterexample.

`FACTS` are read from this text, so what is tested is what is assumed. A fact is used only if its
kinds and premises are met and its terms are defined. Its values may vary along axes that it does
not read, so a fact about reals serves for each entry of a table. Its `triggers` are for the
prover alone, which tries it when atoms match them all; they bind its variables and its model.
"""

from dataclasses import dataclass

from theorycheck.core.kinds import SETTINGS

DISCOUNTED, EPISODIC, AVERAGE, TOTAL = ((x,) for x in SETTINGS)


@dataclass(frozen=True)
class Fact:
    name: str
    forall: str
    claim: str
    triggers: str = ""  # "trigger variable ...", joined by commas
    settings: tuple[str, ...] = SETTINGS
    assume: tuple[str, ...] = ()
    about_values: bool = False  # says what a value or an occupancy is, and is no mere algebra


def _real(name: str, variables: str, claim: str, triggers: str, *assume: str) -> Fact:
    return Fact(name, f"{variables}: Real", claim, triggers, SETTINGS, assume)


def _row(name: str, forall: str, claim: str, triggers: str, *assume: str) -> Fact:
    """A fact about arrays over any set X."""
    return Fact(name, f"X: Set, {forall}", claim, triggers, SETTINGS, assume)


def _value(
    name: str, forall: str, claim: str, triggers: str, settings: tuple[str, ...], *assume: str
) -> Fact:
    return Fact(name, forall, claim, triggers, settings, assume, about_values=True)


_RANGE = "lo <= r <= hi"

# What the words mean. That the equations of the values have solutions is taken with them.
DEFINITIONS = (
    Fact("greedy", "f: Table", "sum_a(greedy(f) * f) == max_a(f)", "max_a f"),
    Fact("one-hot", "pi: DetPolicy", "pi * pi == pi", "one-hot pi, square"),
    _real("either sign", "x", "abs(x) == x or abs(x) == -x", "abs x"),
    _real(
        "ratio",
        "x, y",
        "(y == 0 or ratio(x, y) * y == x)"
        " and (abs(y) > 0 or x <= 0 or (ratio(x, y) >= x and ratio(x, y) >= 1))"
        " and (abs(y) > 0 or x >= 0 or (ratio(x, y) <= x and ratio(x, y) <= -1))"
        " and (abs(x) > 0 or ratio(x, y) == 0)",
        "ratio x y",
    ),
    _real(
        "indicator",
        "x",
        "(x < 0 or indicator(x >= 0) == 1) and (x >= 0 or indicator(x >= 0) == 0)",
        "indicator x",
    ),
    _real("floor", "x", "x - 1 < floor(x) <= x", "floor x"),
    _real("root", "x", "sqrt(x) * sqrt(x) == x", "sqrt x"),
    _real("entropy", "x", "relent(x, 1) == x * log(x)", "relent x"),
    _real("cross entropy", "x, y", "relent(x, y) == relent(x, 1) - x * log(y)", "relent x y"),
    Fact(
        "tilt",
        "pi: Policy, f: Table",
        "tilt(pi, f) == pi * exp(f) / sum_a(pi * exp(f))",
        "tilt pi f, exp",
    ),
    Fact(
        "conditional",
        "x: Table, pi: Policy",
        "sum_a(x) * conditional(x, pi) == x",
        "conditional x pi",
        AVERAGE,
    ),
    Fact("steps", "", "h <= H - 1", "h", EPISODIC),
    Fact(
        "last step",
        "",
        "P(1) * P(1) == P(1) <= H - 1 - h == P(1) * (H - 1 - h)",
        "more",
        EPISODIC,
    ),
    Fact("past the end", "v: Vector", "P(1) * P(v) == P(v)", "vector v, last", EPISODIC),
    _value("Bellman", "pi: Policy", "V(pi) == T(V(pi), pi)", "V pi", DISCOUNTED + EPISODIC + TOTAL),
    _value("Bellman optimality", "", "Vstar == T(Vstar)", "Vstar", DISCOUNTED + EPISODIC),
    _value(
        "flow into a state",
        "pi: Policy, nu: Dist",
        "d(pi, nu) == (1 - gamma) * nu + gamma * advance(d(pi, nu), pi)",
        "d pi nu, rows",
        DISCOUNTED,
    ),
    _value("stationary", "pi: Policy", "d(pi) == advance(d(pi), pi)", "d pi, rows", AVERAGE),
    _value("gain", "pi: Policy", "gain(pi) == sum_a(pi * P(gain(pi)))", "gain pi", AVERAGE),
    _value("bias", "pi: Policy", "gain(pi) + bias(pi) == T(bias(pi), pi)", "gain pi", AVERAGE),
    _value("best gain", "pi: Policy", "gain(pi) <= gainstar", "gain pi, gainstar", AVERAGE),
    _value("best policy", "", "gain(pistar) == gainstar", "pistar", AVERAGE),
    _value("best value", "pi: Policy", "V(pi) <= Vstar", "V pi, pistar", TOTAL),
)

# Of maxima, finite sums, whole numbers, exp and log.
AXIOMS = (
    Fact("one action", "f: Table", "f == max_a(f)", "table f, A", assume=("A == 1",)),
    Fact("one state", "f: Table", "f == max_s(f)", "table f, S", assume=("S == 1",)),
    Fact("one state, of a vector", "v: Vector", "v == max_s(v)", "vector v, S", assume=("S == 1",)),
    Fact("part of a sum", "f: Table", "f <= sum_a(f) <= sum(f)", "summed f", assume=("f >= 0",)),
    _row("part of a row", "f: Array[X]", "f <= sum(f)", "row X f", "f >= 0"),
    Fact("whole", "n: Nat", "(n == 0 or n >= 1) and (n <= 1 or n >= 2)", "whole n"),
    _real("exp tangent", "x", "exp(x) >= 1 + x and exp(x) * (1 - x) <= 1", "exp x"),
    _real("exp grows", "x, y", "x > y or exp(x) <= exp(y)", "exp x, exp y"),
    _real("log tangent", "x", "log(x) <= x - 1 <= x * log(x)", "log x"),
    _real("relative entropy", "x, y", "relent(x, y) >= x - y", "relent x y"),
    _real("entropy below", "x", "relent(x, 1) <= x * (x - 1)", "relent x"),
    _real("log grows", "x, y", "x > y or log(x) <= log(y)", "log x, log y"),
    _real(
        "exp and log",
        "x, y",
        "(x > log(y) or exp(x) <= y) and (x > -log(y) or y * exp(x) <= 1)",
        "exp x, log y",
    ),
    Fact(
        "logarithm of a tilt",
        "q, pi: Policy, f: Table",
        "relent(q, tilt(pi, f)) == relent(q, pi) - q * (f - log(sum_a(pi * exp(f))))",
        "tilt pi f, diverging q",
    ),
    _real("power sign", "x, y", "(x < 0 or x**y >= 0) and (x <= 0 or x**y > 0)", "power x y"),
)

# Each is derived from the definitions, the axioms and the lemmas before it, for any real rewards.
# The tests find its certificate, and the kernel checks that with no other fact.
LEMMAS = (
    _real("roots grow", "x, y", "x > y or sqrt(x) <= sqrt(y)", "sqrt x, sqrt y"),
    _real("square", "x", "x * x >= 0", "squared x"),
    _real("absolute value", "x", "-abs(x) <= x <= abs(x)", "abs x"),
    _real("triangle", "x, y", "abs(x - y) <= x + y", "difference x y", "x >= 0", "y >= 0"),
    _real("sign", "x", "-1 <= ratio(x, abs(x)) <= 1 and ratio(x, abs(x)) * x == abs(x)", "mass x"),
    _row(
        "Jensen",
        "p: Simplex[X], f: Array[X]",
        "sum(p * f)**2 <= sum(p * f**2)",
        "weight X p, squared f",
    ),
    _row("norms", "f: Array[X]", "sum(abs(f))**2 <= len(X) * sum(f**2)", "squared f, size X"),
    _row(
        "Cauchy-Schwarz with weights",
        "w, f, g: Array[X]",
        "sum(w * f * g)**2 <= sum(w * f**2) * sum(w * g**2)",
        "row-product X w f g",
        "w >= 0",
    ),
    _row(
        "Cauchy-Schwarz",
        "f, g: Array[X]",
        "-norm2(f) * norm2(g) <= sum(f * g) <= norm2(f) * norm2(g)",
        "norm2 X f, norm2 X g",
    ),
    Fact(
        "distance to a one-hot row",
        "p: Policy, e: DetPolicy",
        "abs(p - e) == p + e - 2 * p * e",
        "off p e",
    ),
    Fact(
        "Cauchy-Schwarz on tables",
        "w, f, g: Table",
        "sum(w * f * g)**2 <= sum(w * f**2) * sum(w * g**2)",
        "inner-product w f g",
        assume=("w >= 0",),
    ),
    _row("entropy above", "p: Simplex[X]", "0 <= entropy(p) <= log(len(X))", "divergence X p"),
    Fact(
        "Gibbs",
        "f: Table, p: Policy",
        "sum_a(p * f) + entropy(p) <= log(sum_a(exp(f)))",
        "log-sum-exp f, relent p",
    ),
    Fact(
        "log-sum-exp",
        "f: Table",
        "max_a(f) <= log(sum_a(exp(f))) <= max_a(f) + log(A)",
        "log-sum-exp f",
    ),
    Fact(
        "log-sum-exp does not expand",
        "f, g: Table",
        "log(sum_a(exp(f))) - log(sum_a(exp(g))) <= max_a(f - g)",
        "written-log-sum-exp f, written-log-sum-exp g",
    ),
    Fact(
        "Jensen for exp",
        "f: Table, pi: Policy",
        "sum_a(pi * f) <= log(sum_a(pi * exp(f))) <= max_a(f)",
        "log-mean-exp f pi",
    ),
    Fact(
        "divergence of a tilt",
        "pi: Policy, f: Table",
        "log(sum_a(pi * exp(f))) <= sum_a(tilt(pi, f) * f)",
        "log-mean-exp f pi, tilt pi f",
    ),
    Fact(
        "tilting further",
        "pi: Policy, f, g: Table",
        "sum_a((tilt(pi, f) - tilt(pi, g)) * (f - g)) >= 0",
        "tilt pi f, tilt pi g",
    ),
    _value("optimality", "pi: Policy", "V(pi) <= Vstar", "V pi, Vstar", DISCOUNTED + EPISODIC),
    _value(
        "value range",
        "pi: Policy, lo, hi: Real",
        "lo <= (1 - gamma) * V(pi) <= hi",
        "V pi, rewards lo hi",
        DISCOUNTED,
        _RANGE,
    ),
    _value(
        "value range",
        "pi: Policy, lo, hi: Real",
        "lo * (H - h) <= V(pi) <= hi * (H - h)",
        "V pi, rewards lo hi",
        EPISODIC,
        _RANGE,
    ),
    _value(
        "optimal value range",
        "lo, hi: Real",
        "lo <= (1 - gamma) * Vstar <= hi",
        "Vstar, rewards lo hi",
        DISCOUNTED,
        _RANGE,
    ),
    _value(
        "optimal value range",
        "lo, hi: Real",
        "lo * (H - h) <= Vstar <= hi * (H - h)",
        "Vstar, rewards lo hi",
        EPISODIC,
        _RANGE,
    ),
    _value(
        "flow",
        "pi: Policy, nu: Dist, v: Vector",
        "sum(d(pi, nu) * (v - gamma * sum_a(pi * P(v)))) == (1 - gamma) * sum(nu * v)",
        "d pi nu, vector v",
        DISCOUNTED,
    ),
    _value(
        "flow",
        "pi: Policy, v: Vector",
        "sum(d(pi) * (v - sum_a(pi * P(v)))) == 0",
        "d pi, vector v",
        AVERAGE,
    ),
    _value(
        "mean reward",
        "pi: Policy",
        "(1 - gamma) * J(pi) == sum(d(pi) * pi * r)",
        "slope pi",
        DISCOUNTED,
    ),
    _value(
        "first visit",
        "pi: Policy, nu: Dist",
        "d(pi, nu) >= (1 - gamma) * nu",
        "d pi nu",
        DISCOUNTED,
    ),
)

# Theorems that are not derived. A proof names each one that it rests on.
ASSUMED = (
    Fact("Jensen on next states", "v: Vector", "P(v)**2 <= P(v**2)", "squared v, potential"),
    _real("small power", "x, y", "x < 0 or x > 1 or y < 0 or x**y <= 1", "power x y"),
    _real("large power", "x, y", "x < 1 or y < 0 or x**y >= 1", "power x y"),
    _real(
        "power below exp",
        "x, y",
        "x < 0 or y < 0 or x**y <= exp(y * (x - 1))",
        "power x y, transcendental",
    ),
    _real(
        "powers fall",
        "x, y, z",
        "x < 0 or x > 1 or y < 0 or y > z or x**z <= x**y",
        "power x y, power x z",
    ),
    _row("Pinsker", "p, q: Simplex[X]", "2 * tv(p, q)**2 <= kl(p, q)", "divergence X p q, abs"),
    Fact(
        "Hoeffding's lemma",
        "f: Table, pi: Policy",
        "log(sum_a(pi * exp(f))) <= sum_a(pi * f) + (max_a(f) - min_a(f))**2 / 8",
        "log-mean-exp f pi, eighth",
    ),
    Fact(
        "tilting",
        "pi: Policy, c: Real, f: Table",
        "c < 0 or sum_a(tilt(pi, c * f) * f) >= sum_a(pi * f)",
        "tilted pi c f",
    ),
    Fact("distance", "M: Model", "l1(M) <= 2", "l1 M"),
    _value("optimality of total values", "", "Vstar == T(Vstar)", "pistar", TOTAL),
    _value("no losses", "pi: Policy", "V(pi) >= 0", "V pi", TOTAL, "r >= 0"),
    _value("no losses at best", "", "Vstar >= 0", "pistar", TOTAL, "r >= 0"),
    _value("one class", "pi: Policy", "gain(pi) == J(pi)", "gain pi", AVERAGE, "unichain"),
    _value(
        "one class, if ergodic", "pi: Policy", "gain(pi) == J(pi)", "gain pi", AVERAGE, "ergodic"
    ),
    _value("one best gain", "", "gainstar == J(pistar)", "gainstar", AVERAGE, "communicating"),
    _value(
        "flow",
        "pi: Policy, v: Vector",
        "sum(d(pi) * (v - sum_a(pi * P(v)))) == start(v)",
        "d pi, vector v",
        EPISODIC,
    ),
    _value(
        "limit",
        "pi: Policy",
        "sum(d(pi) * gain(pi)) == J(pi) and sum(d(pi) * bias(pi)) == 0",
        "gain pi, occupancy pi",
        AVERAGE,
    ),
    _value("best gain is kept", "", "gainstar == max_a(P(gainstar))", "gainstar", AVERAGE),
    _value(
        "gain between residuals",
        "pi: Policy, v: Vector",
        "min(T(v, pi) - v) <= gain(pi) <= max(T(v, pi) - v)",
        "gain pi, potential v",
        AVERAGE,
    ),
    _value(
        "best gain between residuals",
        "v: Vector",
        "min(T(v) - v) <= gainstar <= max(T(v) - v)",
        "gainstar, potential v",
        AVERAGE,
    ),
)

FACTS = (*DEFINITIONS, *AXIOMS, *LEMMAS, *ASSUMED)
