"""The quantities of the theory by other means: loops, Fractions, enumeration and limits.

Nothing here imports theorycheck. P[s][a][t], r[s][a] and pi[s][a] are nested sequences.
"""

from fractions import Fraction
from itertools import product


def solve(matrix, right):
    """Gaussian elimination with a search for the pivot."""
    rows = [[*row, b] for row, b in zip(matrix, right, strict=True)]
    for k in range(len(rows)):
        pivot = next(i for i in range(k, len(rows)) if rows[i][k] != 0)
        rows[k], rows[pivot] = rows[pivot], rows[k]
        rows[k] = [x / rows[k][k] for x in rows[k]]
        for i in set(range(len(rows))) - {k}:
            rows[i] = [x - rows[i][k] * y for x, y in zip(rows[i], rows[k], strict=True)]
    return [row[-1] for row in rows]


def chain(P, pi):
    S, A = len(P), len(P[0])
    return [[sum(pi[s][a] * P[s][a][t] for a in range(A)) for t in range(S)] for s in range(S)]


def value(P, r, gamma, pi):
    N, states = chain(P, pi), range(len(P))
    system = [[(s == t) - gamma * N[s][t] for t in states] for s in states]
    return solve(system, [sum(p * x for p, x in zip(pi[s], r[s], strict=True)) for s in states])


def deterministic_policies(S, A):
    for choice in product(range(A), repeat=S):
        yield [[int(a == chosen) for a in range(A)] for chosen in choice]


def best(score, S, A):
    """The entrywise largest of score(pi) over all deterministic policies."""
    return [max(column) for column in zip(*map(score, deterministic_policies(S, A)), strict=True)]


def occupancy(P, gamma, mu, pi):
    """The value of being paid 1 - gamma in one state, for each state."""
    S, A = len(P), len(P[0])
    paid = ([[(1 - gamma) * (s == t)] * A for s in range(S)] for t in range(S))
    return [sum(m * v for m, v in zip(mu, value(P, r, gamma, pi), strict=True)) for r in paid]


def gain_and_bias(P, r, pi):
    """From V = gain / e + bias + O(e), at gamma = 1 - e and 1 - 2e. Good to about 30 digits."""
    e = Fraction(1, 10**60)
    near, nearer = value(P, r, 1 - 2 * e, pi), value(P, r, 1 - e, pi)
    return [e * y for y in nearer], [2 * x - y for x, y in zip(near, nearer, strict=True)]


def reaches(N, s):
    seen, pending = {s}, [s]
    while pending:
        new = {t for t, p in enumerate(N[pending.pop()]) if p} - seen
        seen, pending = seen | new, [*pending, *new]
    return frozenset(seen)


def recurrent_classes(N):
    closures = [reaches(N, s) for s in range(len(N))]
    return {c for s, c in enumerate(closures) if all(s in closures[t] for t in c)}


def diameter(P):
    """None unless every state can reach every other."""
    S, A = len(P), len(P[0])
    longest = 0
    for target in range(S):
        times = []
        for N in (chain(P, pi) for pi in deterministic_policies(S, A)):
            if all(target in reaches(N, s) for s in range(S)):
                system = [[(s == t) - N[s][t] * (s != target) for t in range(S)] for s in range(S)]
                times.append(solve(system, [Fraction(s != target) for s in range(S)]))
        if not times:
            return None
        longest = max(longest, *map(min, zip(*times, strict=True)))
    return longest


def trajectories(P, pi, h, s):
    """Each (probability, [(step, state, action), ...]) from state s at step h."""
    if h == len(P):
        yield 1, []
        return
    for a, t in product(range(len(pi[h][s])), range(len(P[h]))):
        if p := pi[h][s][a] * P[h][s][a][t]:
            yield from ((p * q, [(h, s, a), *rest]) for q, rest in trajectories(P, pi, h + 1, t))


def episodic_value(P, r, pi, h, s):
    return sum(p * sum(r[k][x][a] for k, x, a in path) for p, path in trajectories(P, pi, h, s))
