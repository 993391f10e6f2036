"""Claims for testing the provers: true ones from a file, and random ones of every shape."""

import random
import re
from pathlib import Path

from theorycheck.core.errors import InputError
from theorycheck.io import catalogue
from theorycheck.library import read
from theorycheck.prover.portfolio import attempt
from theorycheck.prover.size_free import step_lemma
from theorycheck.search.scheduler import Budget
from theorycheck.syntax.claim import Statement
from theorycheck.verdicts.judge import work_alone


def _statement(line):
    setting, forall, assumption, claim = (part.strip() for part in line.split("|"))
    return Statement(claim, setting, forall, assume=(assumption,) if assumption else ())


_LINES = Path(__file__).with_name("provable.txt").read_text().splitlines()
PROVABLE = [_statement(line) for line in _LINES if not line.startswith("#")]

_KINDS = {
    "f": "Table",
    "g": "Table",
    "u": "Vector",
    "v": "Vector",
    "p": "Policy",
    "q": "DetPolicy",
    "nu": "Dist",
    "c": "Real",
    "e": "Prob",
    "t": "Nat",
    "n": "Count",
    "M": "Model",
    "w": "Array[States]",
    "row": "Simplex[Actions]",
    "z": "NonNeg",
    "xs": "Seq[Reward]",
}

# A sort's leaves, and its forms. F is a table, V a vector, X a scalar, PI a policy, N a count,
# W a model with its dot, and ANY one of the first three.
_COMMON = {
    "F": (
        "f; g; r; row * f; {W}r; p; l1(M); xs[t]",
        "{W}P({V}); {W}T({F}); T({F}, {PI}); {PI}; {F} + {ANY}; {F} - {ANY}; {X} * {F}; "
        "{PI} * {F}; abs({F}); max({F}, {ANY}); min({F}, {ANY}); vi({F}, {N}); dsa({PI}); "
        "{F}**2; exp(-abs({F})); {F} / {ANY}; ratio({F}, {F}); {PI} - {PI}; log({PI}); "
        "sum({F} * k for k in range({N})); max(xs[k] for k in range({N}, {N})); max_s({F}) + 0 * r",
    ),
    "V": (
        "u; v; w; max_a(r); d(p); d(q)",
        "max_a({F}); min_a({F}); sum_a({F}); sum_a({PI} * {F}); {W}T({V}); T({V}, {PI}); "
        "{V} + {V}; {V} - {V}; {V} - {X}; {X} * {V}; abs({V}); vi({V}, {N}); {W}d({PI}); "
        "tv({PI}, {PI}); kl({PI}, {PI}); entropy({PI}); log(sum_a(exp({F}))); {V} * {V}; "
        "log(sum_a({PI} * exp({F}))); iterate(lambda x, j: T(x, {PI}) / (j + 1), {V}, {N}); "
        "softmax({V}); max({V}, 0); sqrt({V})",
    ),
    "X": (
        "0; 1; 2; 0.5; c; e; z; t; n; A; S; max(l1(M))",
        "norm({ANY}); span({ANY}); max({ANY}); min({ANY}); sum({ANY}); {W}J({PI}); {X} + {X}; "
        "{X} - {X}; {X} * {X}; {X} / {X}; {X}**{N}; e**{X}; sum(d({PI}) * {V}); abs({X}); "
        "sum(dsa({PI}) * {F}); norm1({V}); norm2({V}); log({X}); exp(-abs({X})); floor({X}); "
        "sum(mu * {V}); {X}**(-1); {X}**0.5; exp({N} * log({X})); norm1(d({PI}) - d({PI}))",
    ),
    "PI": (
        "p; q; uniform; pistar",
        "greedy({F}); greedy({V}); softmax({F}); (1 - e) * {PI} + e * {PI}; tilt({PI}, {F}); "
        "normalize({PI} * exp({F})); c * {PI} + (1 - c) * {PI}; normalize(abs({F}))",
    ),
    "N": ("t; n; 0; 1; 2", "t + 1; n - 1; t - 1; t + n; 2 * t; S"),
}
_VALUES = {
    "F": ("Qstar; Q(p)", "{W}Q({PI}); Adv({PI}); {W}Qstar"),
    "V": ("Vstar; V(p); V(q)", "{W}V({PI}); {W}Vstar; Vstar - V({PI})"),
    "PI": ("pistar", "howard({PI}, {N}); {W}pistar"),
}
_OWN = {
    "discounted": {
        "X": ("gamma; (1 - gamma); 1 / (1 - gamma)", "gamma**{N}; {X} / (1 - gamma); gamma * {X}"),
        "V": ("mu; nu", "d({PI}, nu); state_dist({PI}, {N}); advance(d({PI}), {PI})"),
        "PI": ("p", "npg({PI}, e, {N})"),
    },
    "episodic": {
        "X": ("H", "start({V}); max(at({V}, {N})); sum(at({F}, H - 1)); min(at({F}, {N}))"),
        "V": ("h; (H - h); mu", "(H - h) * {V}; {V} + at({V}, 0); {V} - max_s({V}); {V} / (H - h)"),
        "F": ("P(1)", "iterate(lambda y: {F} + P(max_a(y)), {F}, H); P(h * {V}); vi({F}, H)"),
        "N": ("H", "H - 1; H + t"),
    },
    "average": {
        "V": (
            "gain(p); bias(p); gainstar; mu",
            "{W}gain({PI}); {W}bias({PI}); {W}gainstar; state_dist({PI}, {N}); "
            "mdp(gamma=e).V({PI}); advance(d({PI}), {PI})",
        ),
    },
}
_MODELS = ["", "", "", "", "M.", "M.", "mdp(r=f).", "mdp(r=-r).", "M.mdp(r=r + c).", "mdp(mu=nu)."]
_CLAIMS = (
    "{ANY} <= {ANY}; {ANY} < {ANY}; {ANY} == {ANY}; {V} >= 0; {F} > 0; {X} <= {X}; "
    "{same} <= {same} + {X}; {same} <= max({same}) * {X}; {same} < {same} + abs({ANY}); "
    "{same} <= {near}; {same} >= {near}; {same} == {near}; {same} < {near}; "
    "norm({same} - {near}) <= {X} * norm({left} - {right}); {same} * {X} <= {same}; "
    "span({same} - {near}) <= span({left} - {right}); {same} <= {near} + max({left} - {right}); "
    "{same} <= {near} or {same} >= {near}; not {same} > {near}; {X} > 0 or {X} / {X} <= {X}; "
    "all({same} <= {near} + k for k in range({N})); any({X} <= k for k in range({N}))"
)
_ASSUMPTIONS = (
    "{left} <= {right}; {left} == {right}; {X} > 0; {X} == {X}; A == 1; S == 1; t >= 2; "
    "l1(M) == 0; M.r == r; not {same} >= 0; c > 0 or {V} <= 0; f >= 0; deterministic; p == q"
)
_SWAPS = (("f", "g"), ("u", "v"), ("p", "q"), ("r", "M.r"), ("t", "(t + 1)"))


class _Writer(dict):
    def __init__(self, rng, setting, depth):
        self.rng, self.setting, self.depth = rng, setting, depth

    def __missing__(self, sort):
        if sort == "W":
            return self.rng.choice(_MODELS)
        sort = self.rng.choice("FVVX") if sort == "ANY" else sort
        tables = [_COMMON, _OWN[self.setting], {} if self.setting == "average" else _VALUES]
        is_form = self.depth > 0 and self.rng.random() < 0.8
        options = [x for table in tables if sort in table for x in table[sort][is_form].split("; ")]
        inner = _Writer(self.rng, self.setting, self.depth - 1)
        return f"({self.rng.choice(options).format_map(inner)})"


def random_statement(seed):
    """A well-typed claim. Its sides are often alike, so that it is true or nearly so."""
    rng = random.Random(seed)
    while True:
        setting = rng.choice(["discounted", "discounted", "episodic", "average"])
        writer = _Writer(rng, setting, rng.choice([1, 1, 2, 2, 3]))
        same = writer["ANY"]
        swaps = [x for x in _SWAPS if re.search(rf"(?<![.\w]){x[0]}\b", same)] or [("f", "g")]
        left, right = rng.choice(swaps)
        near = re.sub(rf"(?<![.\w]){left}\b(?!=)", right, same)
        writer.update(same=same, near=near, left=left, right=right)
        writer.depth = min(writer.depth, 2)
        claim = rng.choice(_CLAIMS.split("; ")).format_map(writer)
        writer.depth = rng.choice([0, 1])
        chosen = rng.sample(_ASSUMPTIONS.split("; "), rng.choice([0, 0, 1, 1, 2]))
        assume = tuple(x.format_map(writer) for x in chosen)
        names = set(re.findall(r"\w+", " ".join([claim, *assume])))
        forall = ", ".join(f"{name}: {kind}" for name, kind in _KINDS.items() if name in names)
        try:
            read(statement := Statement(claim, setting, forall, assume=assume))
        except InputError:
            continue
        return statement


_OPEN_KINDS = (
    "K: Set, f: Table, v: Vector, p: Policy, q: DetPolicy, nu: Dist, e: Prob, n: Nat, M: Model,"
    " W: Simplex[States, Actions, States], N: Array[States, States], Phi: Array[States, "
    "Actions, K],"
    " w: Array[K], ps: Simplex[K, States, Actions], m: Map[States, K], x: States, b: Actions"
)
# As above. C is a matrix over the states, R is over states, actions and states, and U is over K.
_OPEN = {
    "X": (
        "e; v[x]; f[x, b]; len(K); N[x, x]",
        "{V} @ {V}; {U} @ {U}; trace({C}); {V}[x]; {F}[x, b]; max({F}[x]); p[x] @ {F}[x]; "
        "{R}[x, b] @ {V}; sum({C}); max({R}); "
        "sum({V}[s] * {C}[t, s] for s in States for t in States); "
        "max({V}[s] - {V}[t] for s in States for t in States); {U}[m[x]]; {X} * {X}; "
        "sum({F}[s, a] for a in Actions for s in States if {V}[s] > {X}); "
        "{X} if {X} <= {X} else {X}; "
        "derivative(lambda c: J(softmax(f + c * {F})), e); min(sum({F}[s]) for s in range(S)); "
        "derivative(lambda c: derivative(lambda y: J((1 - y) * p + y * q), c), e); "
        "derivative(lambda c: log(c) * sum(exp(c * {U})) / (1 + c**2), e)",
    ),
    "V": (
        "v; nu; V(p); d(p)",
        "{C} @ {V}; {V} @ {C}; sum_a({F}); {V} * {V}; {V} - {X}; abs({V}); advance(nu, {PI}); "
        "solve(eye(States) - e * chain({PI}), {V}); inv(eye(States) - e * chain({PI})) @ {V}; "
        "[{C}[s, s] for s in States]; [{U}[m[s]] for s in States]; mdp(P=W).V({PI}); "
        "[{F}[s, argmax({F}[s])] for s in States]; [max(abs({V} - {V}[s])) for s in States]; "
        "sum({F}[s, a] * {R}[s, a] for s in States for a in Actions); put({V}, x, {X}); "
        "fix(lambda y: {V} + chain({PI}) @ y / 2, v); mdp(P=e * W + (1 - e) * P).V(p); "
        "[iterate(lambda y: y * {V}[s] + s, 1, n) for s in States]; max({C}[s] for s in States); "
        "derivative(lambda c: mdp(gamma=c, r=c * {F}).V(p), e); "
        "derivative(lambda y: y @ {C} @ y, v); "
        "[P({C}[s])[s, b] for s in States]; sum({U}[k] * V(ps[k]) for k in K); "
        "derivative(lambda c: solve(eye(States) - c * chain(p), {V}), e)",
    ),
    "F": (
        "f; r; p; q",
        "{R} @ {V}; Phi @ {U}; {F} * {F}; q * {F} * {F}; {F} - {V}; P({V}); indicator({F} > {F}); "
        "[[tv(W[s, a], P[s, a]) for a in Actions] for s in States]; grad({F}); fisher(f, {F}); "
        "[[{R}[s, a] @ {R}[s, a] for a in Actions] for s in States]; {C} @ {F}; {U} @ ps; "
        "derivative(lambda y: J(y), p); [softmax({F}[s]) for s in States]; l1(mdp(P=W))",
    ),
    "C": (
        "N; eye(States); chain(p)",
        "{C} @ {C}; {C}.T; diag({V}); outer({V}, {V}); {C} * {C}; {C} - {C}; chain({PI}); "
        "abs({C}); "
        "[[indicator(m[s] == m[t]) for t in States] for s in States]; "
        "inv(eye(States) - e * chain(p)); "
        "[[indicator(s < t) for t in States] for s in States]; [{PI}[s] @ {R}[s] for s in States]",
    ),
    "R": (
        "P; W; M.P",
        "{R} - {R}; {R} @ {C}; {R} * {R}; outer({F}, {V}); derivative(lambda y: mdp(P=y).J(p), W)",
    ),
    "U": (
        "w",
        "{U} * {U}; softmax({U}); [J(ps[k]) for k in K]; "
        "derivative(lambda y: J(softmax(Phi @ y)), w); "
        "sum({F}[s, a] * Phi[s, a] for s in States for a in Actions); "
        "[sum({V}[s] for s in States if m[s] == k) for k in K]",
    ),
    "PI": ("p; q; uniform", "greedy({F}); softmax({F}); softmax({U}) @ ps"),
}


class _OpenWriter(dict):
    def __init__(self, rng, depth):
        self.rng, self.depth = rng, depth

    def __missing__(self, sort):
        options = _OPEN[sort][self.depth > 0 and self.rng.random() < 0.85].split("; ")
        return f"({self.rng.choice(options).format_map(_OpenWriter(self.rng, self.depth - 1))})"


def random_open_statement(seed):
    """A comparison of terms with indices, matrices, declared sets and derivatives."""
    rng = random.Random(seed)
    while True:
        sort, writer = rng.choice("XXVVVFFCRU"), _OpenWriter(rng, rng.choice([1, 2, 2, 3]))
        claim = f"{writer[sort]} {rng.choice(['<=', '<=', '=='])} {_OpenWriter(rng, 1)[sort]}"
        try:
            read(
                statement := Statement(
                    claim, rng.choice(3 * ["discounted"] + ["total"]), _OPEN_KINDS
                )
            )
        except InputError:
            continue
        return statement


def proved_with_steps(name):
    """The outcome of each line of a theorem of the catalogue, from the lines before it."""
    theorem, lemmas, outcomes = catalogue.find(name), [], []
    work = work_alone(Budget(), len(theorem.steps) + 2)
    for k, statement in enumerate([*(x.statement for x in theorem.steps), theorem.statement], 1):
        outcomes.append(attempt(read(statement), work, lemmas))
        lemmas.append(step_lemma(k, read(statement), outcomes[-1].certificate))
    return outcomes
