"""Words for the two settings whose MDP is the same at every step."""

from theorycheck.arithmetic import Array
from theorycheck.language.word import Glossary
from theorycheck.mdp import MDP, policies
from theorycheck.words import noise

glossary = Glossary("discounted", "average")


@glossary.primitive(
    "advance(nu: Dist, pi: Policy) -> Dist",
    r"#(1) P#M^{#2}",
    lambda m, y, nu, pi: noise.worst(nu.noise, y) + noise.worst(pi.noise, y),
)
def advance(m: MDP, nu: Array, pi: Array) -> Array:
    """The state distribution one step after nu, under pi."""
    return policies.push(nu, policies.chain(m, pi))


glossary.derived(
    "state_dist(pi: Policy, t: Nat) -> Dist",
    "iterate(lambda nu: advance(nu, pi), mu, t)",
    "The state distribution after t steps from mu.",
    r"\Pr\nolimits#M^{#1}(s_{#2})",
)
