"""What the discounted and the episodic setting both derive from `V` and `Vstar`."""

from theorycheck.language.word import Glossary

glossary = Glossary("discounted", "episodic")
derived = glossary.derived

derived("Q(pi: Policy) -> Table", "backup(V(pi))", "The action value.", "Q#M^{#1}")
derived("Adv(pi: Policy) -> Table", "Q(pi) - V(pi)", "The advantage.", "A#M^{#1}")
derived("Qstar -> Table", "backup(Vstar)", "The optimal action value.", r"Q#M^{\star}")
derived("pistar -> DetPolicy", "greedy(Qstar)", "An optimal policy.", r"\pi#M^{\star}")
derived(
    "howard(pi: Policy, t: Nat) -> Policy",
    "iterate(lambda p: greedy(Q(p)), pi, t)",
    "The policy after t steps of policy iteration.",
)
