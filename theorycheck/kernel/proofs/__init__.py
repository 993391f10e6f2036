"""The proof kernel: it replays a certificate from a claim's own terms, and has no solver.

A claim's terms become polynomials in `Atom`s (letters, algebra, linear, operators, tangents), term
by term (reading, frames, primitives, indexing, loops, translate). The ways in which it could fail
become cases (limits, clauses, cases, problem). A certificate derives further clauses in each case
(facts, instances, moves, refutations), and ends it with a polynomial identity (sums).
`replay.check` is the only way in. `laws` states the rules that are built in.
"""
