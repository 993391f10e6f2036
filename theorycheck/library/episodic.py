"""Words of the episodic setting. Steps run from 0 to H - 1."""

from theorycheck.core import build
from theorycheck.core.spreading import spread
from theorycheck.core.terms import Term
from theorycheck.core.types import STEPS
from theorycheck.library.glossary import Glossary
from theorycheck.mdp import episodic, policies

glossary = Glossary("episodic")
define = glossary.define


def _at(x: Term, k: Term) -> Term:
    build.require("number", x)
    x = x if STEPS in x.type.axes else spread(x, (STEPS, *x.type.axes))
    before = x.type.axes[: x.type.axes.index(STEPS)]
    return build.array_of(before, lambda *place: build.get(x, *place, k), x, k)


define(
    "Steps -> Set",
    lambda call: build.elements(STEPS),
    "The set of steps, numbered from 0.",
    "[H]",
    shared=True,
)
define("H -> Count", "len(Steps)", "The horizon: the number of steps.", "H", shared=True)
define(
    "h -> Vector",
    "[k + zeros(States) for k in Steps]",
    "The number of the step.",
    "h",
    shared=True,
)
define(
    "at(x: Any, k: Nat) -> Any",
    _at,
    "Step `k` of `x` alone.",
    "{#(1)}_{#2}",
    reads_mdp=False,
    typed_by_body=True,
    increasing=True,
)
define(
    "ahead(v: Vector, k: Nat) -> Array[States, Actions]",
    "P[k] @ v[k + 1] if k + 1 < H else zeros(States, Actions)",
    "The mean of v one step after step k, or 0 after the last.",
    internal=True,
)
define(
    "P(v: Vector) -> Table",
    "[ahead(v, k) for k in Steps]",
    "The mean of `v` at the next state, for each state and action. It is read one step later, and "
    "is 0 after the last step.",
    "P#M #(1)",
    fast=episodic.expect,
    increasing=True,
)
define(
    "chain(pi: Policy) -> Simplex[Steps, States, States]",
    "[[pi[k, s] @ P[k, s] for s in States] for k in Steps]",
    "The transition matrix of the states under `pi`, at each step.",
    "P#M^{#1}",
    fast=policies.chain,
)
define("backup(v: Vector) -> Table", "r + P(v)", "One step of lookahead.")
define(
    "V(pi: Policy) -> Vector",
    "iterate(lambda v, j: put(v, H - 1 - j,"
    " sum_a(pi[H - 1 - j] * (r[H - 1 - j] + ahead(v, H - 1 - j)))), zeros(Steps, States), H)",
    "The value of `pi`: its expected sum of rewards, from each step and state on.",
    "V#M^{#1}",
    fast=episodic.value,
    equation="x == T(x, pi)",
)
define(
    "Vstar -> Vector",
    "iterate(lambda v, j: put(v, H - 1 - j, max_a(r[H - 1 - j] + ahead(v, H - 1 - j))),"
    " zeros(Steps, States), H)",
    "The optimal value, by backward induction.",
    r"V#M^{\star}",
    fast=episodic.backward_induction,
    equation="x == T(x)",
)
define(
    "d(pi: Policy) -> Simplex[Steps, States]",
    "iterate(lambda x, k: put(x, k + 1, x[k] @ chain(pi)[k]), [mu for k in Steps], H - 1)",
    "The state distribution of `pi` at each step.",
    "d#M^{#1}",
    fast=episodic.occupancy,
    equation="x[0] == mu and all(x[k + 1] == x[k] @ chain(pi)[k] for k in range(H - 1))",
)
define(
    "start(v: Vector) -> Real",
    "sum(mu * at(v, 0))",
    "The mean of `v` at step 0, under the start distribution.",
    r"\mathbb{E}_{\mu} {#(1)}_0",
    increasing=True,
)
define(
    "J(pi: Policy) -> Real",
    "start(V(pi))",
    "The value of `pi` from the start distribution.",
    r"J#M\left(#1\right)",
)
