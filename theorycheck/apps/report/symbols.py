"""An entry of the notation, and the entries for the forms of the language that are not words."""

from __future__ import annotations

from dataclasses import dataclass, replace

from theorycheck.core import terms
from theorycheck.core.terms import Term
from theorycheck.io.document import Block, Paragraph
from theorycheck.io.prose import inline

GENERAL, RANDOM = "general", "random"  # with the settings, the sections of the notation


@dataclass(frozen=True)
class Symbol:
    anchor: str
    section: str
    latex: str
    meaning: Paragraph
    definition: tuple[Block, ...] = ()
    typed: str = ""  # as a claim has it
    reads: tuple[Symbol, ...] = ()  # the symbols of its meaning and its definition
    is_elementary: bool = False  # any reader knows it, so a page need only link to it


def described(
    key: str, symbol: str, meaning: str, typed: str = "", section: str = GENERAL
) -> Symbol:
    return Symbol(key, section, symbol, inline(meaning), typed=typed)


ARRAYS = described(
    "arrays",
    "Y^X",
    r"The arrays with an entry in $Y$ for each element of $X$. A *vector* has an entry for each "
    r"state, and a *table* one for each state and action.",
)
SIMPLEX = described("simplex", r"\Delta(X)", "The probability distributions over $X$.")
IN_MODEL = described(
    "model",
    "P_M, V_M",
    "A model is a second MDP, with its own rewards and transitions. As a subscript, it says that "
    "the symbol is that of the model.",
    "M.P, M.V(pi)",
)
PATH = described(
    "rollout",
    r"\mathrm{rollout}(\pi, n)",
    r"A random trajectory $\tau$ of $n$ steps of $\pi$, from the start distribution.",
    "rollout(pi, n)",
    RANDOM,
)
PATH_FIELDS = described(
    "path",
    r"s^\tau, a^\tau, r^\tau",
    r"The states, actions and rewards of the trajectory $\tau$, step by step.",
    "tau.s, tau.a, tau.r",
    RANDOM,
)
DRAWN = described(
    "draw", r"\sim", "The left side is drawn at random from the right.", "x = draw(...)", RANDOM
)
FUNCTION = described(
    "function", r"x \mapsto y", "The function that takes $x$ to $y$.", "lambda x: y"
)
CHANCES = {
    "prob": described(
        "prob", r"\mathbb{P}[\cdot]", "The probability, over the draws.", "prob", RANDOM
    ),
    "mean": described("mean", r"\mathbb{E}[\cdot]", "The mean, over the draws.", "mean", RANDOM),
}
SAMPLE = described(
    "sample",
    r"\mathrm{sample}(p), \mathrm{iid}(x, n), \mathrm{var}(x)",
    "An element drawn from $p$; $n$ independent copies of a draw; the variance.",
    "sample(p), iid(x, n), var(x)",
    RANDOM,
)
_LOGIC = replace(
    described("logic", r"\wedge, \vee, \neg", "And, or, not.", "and, or, not"),
    is_elementary=True,
)
QUANTIFIERS = described(
    "quantifiers", r"\bigwedge_k, \bigvee_k", "For all $k$; for some $k$.", "all(...), any(...)"
)
_LOOP = replace(
    described(
        "loops",
        r"\sum_{k \,:\, c}, \max_{k \,:\, c}",
        r"A sum, a maximum or the like, over those $k$ that meet the condition $c$. An index $s$ "
        "with no range runs over the states, and $a$ over the actions. A maximum under many "
        r"conditions is written $\max \{y : k, c\}$.",
        "sum(... for k in range(t) if c)",
    ),
    is_elementary=True,
)
FORMS: dict[type[Term], Symbol] = {
    terms.Iterate: described(
        "iterate",
        r"\left[x \mapsto y\right]^{n}(z)",
        "Start from $z$, and replace $x$ by $y$, $n$ times. A second variable before the arrow "
        "counts the turns, from 0.",
        "iterate(lambda x: y, z, n)",
    ),
    terms.Derivative: described(
        "derivative",
        r"\partial_x y, \nabla_x y",
        r"The derivative of $y$ in a number $x$, and in an array $x$. A bar says at which $x$.",
        "derivative(lambda x: y, z)",
    ),
    terms.Fix: described("fix", r"\left[x \,:\, x = y\right]", "A solution of $x = y$.", "fix"),
    terms.Replace: described(
        "replaced",
        r"\mathcal{M}[r \leftarrow x]",
        "The same MDP, with $x$ in place of its rewards.",
        "mdp(r=x)",
    ),
    terms.Tabulate: described(
        "tabulate", "(y)_{k}", "The array that has the entry $y$ for each $k$.", "[y for k in X]"
    ),
    terms.Matrix: described(
        "product",
        r"X \, Y, \langle x, y\rangle",
        "The product of matrices, and the inner product of vectors.",
        "X @ Y",
    ),
    **dict.fromkeys((terms.Logic, terms.Not), _LOGIC),
    **dict.fromkeys((terms.Reduce, terms.Optimise), _LOOP),
}
