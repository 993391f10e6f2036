"""Finding proofs for every size of MDP, with z3, and identities at fixed sizes, with sympy.

The kernel splits a claim's failure into cases. Its facts are instantiated at the few points that
each case names (triggers, environment, readings, contexts, grounding), and z3 picks clauses that no
numbers fit (solver, attempts, refuter). Those become a certificate (plans, endings, multipliers,
writing). `size_free` chooses among direct proof, induction and guessed lemmas, and hands the
certificate to the kernel (checking). What the kernel accepted is then ordered into chains
(restating, bounds, chains) and put into words (notation, narration, derivation, typesetting).
"""
