"""What to induct on, and invariants to try. A guess is used only after it has been proved."""

from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from itertools import count, islice, product

from theorycheck.core import build
from theorycheck.core.analysis import constant, domain_of
from theorycheck.core.errors import InputError
from theorycheck.core.kinds import KINDS
from theorycheck.core.terms import (
    Arithmetic,
    Call,
    Iterate,
    Range,
    Term,
    Variable,
    conjuncts,
    literal,
    unfolded,
    walk,
    written,
)
from theorycheck.core.types import ACTIONS, SCALAR
from theorycheck.kernel.proofs import linear
from theorycheck.kernel.proofs import operators as ops
from theorycheck.kernel.proofs.algebra import (
    CLOSED,
    ZERO,
    Atom,
    Obstacle,
    Poly,
    Relation,
    atoms_in,
    monomial,
)
from theorycheck.kernel.proofs.cases import Case
from theorycheck.kernel.proofs.clauses import GOAL
from theorycheck.kernel.proofs.instances import of_kind, of_lemma
from theorycheck.kernel.proofs.translate import Translation
from theorycheck.syntax.claim import Claim

_MOST_VALUES, _MOST_INSTANCES = 3, 6  # for one variable of a lemma, and of one lemma
_MOST_IMPROVEMENTS, _MOST_SHAPINGS = 2, 4  # guesses of each sort, in one case


def _whole_variables(*terms: Term) -> list[Variable]:
    whole = (x for x in walk(*terms) if isinstance(x, Variable) and x.kind.domain.whole)
    return [x for x in whole if x.type == SCALAR]


def counts(goal: Term) -> list[Variable]:
    """The variables that say how long a loop runs, or how high a power is."""
    lengths = []
    for term in walk(goal):
        match term:
            case Iterate(count=n) | Range(stop=n) | Arithmetic(op="**", args=(_, n)):
                lengths.append(n)
    return _whole_variables(*lengths)


def bases(claim: Claim, t: Variable) -> int:
    """How many first values of t to show one by one, at most: enough to pass a `t >= 3`."""
    parts = (x for assumption in claim.assumptions for x in conjuncts(assumption))
    sides = (side for x in parts if t in x.children for side in x.children)
    bounds = [int(n) for n in map(constant, sides) if n is not None and n < ops.UNROLLED]
    return 2 + max([0, *bounds])


def rates(claim: Claim, goal: Term) -> Iterator[tuple[Variable, Term, Term, Term]]:
    """That an iteration nears the optimum by a factor gamma at each step: for every count, which
    is a new variable, and for the count that the goal gives it, which comes last."""
    name = next(x for n in count() if (x := "n" + "_" * n) not in claim.scope.names)
    for loop in walk(goal):
        if not isinstance(loop, Iterate) or loop.free or constant(loop.count) in (0, 1):
            continue
        error = "norm({} - Qstar)" if ACTIONS in loop.type.axes else "norm({} - Vstar)"
        error = "norm(Vstar - V({}))" if domain_of(loop.body).stochastic else error
        rate = f"{error.format('now')} <= gamma**n * {error.format('first')}"
        noise = _noise(loop)
        every = Variable(SCALAR, name, KINDS["Count" if noise else "Nat"])
        with suppress(InputError):
            general, particular = (_about(claim, rate, loop, n, noise) for n in (every, loop.count))
            yield every, general, particular, loop.count


def _noise(loop: Iterate) -> Term | None:
    """What each turn adds to its update, if that depends on the turn alone."""
    if isinstance(body := unfolded(loop.body), Arithmetic) and body.op == "+" and loop.step:
        return next((written(x) for x in body.args if x.free == {loop.step}), None)
    return None


def _about(claim: Claim, rate: str, loop: Iterate, n: Term, noise: Term | None) -> Term:
    now = Iterate(loop.type, loop.state, loop.step, loop.body, loop.start, n)
    if not (noise and loop.step):
        return claim.term(rate, now=now, first=loop.start, n=n)
    turns = build.clause(loop.step, build.whole_range(literal(0), n))
    worst = build.reduction("max", [turns], claim.term("norm(e)", e=noise))
    return claim.term(f"{rate} + worst / (1 - gamma)", now=now, first=loop.start, n=n, worst=worst)


def _closure(atoms: Iterable[Atom], closed: tuple[str, ...] = CLOSED) -> dict[Atom, None]:
    found: dict[Atom, None] = {}
    pending = list(atoms)
    while pending:
        if (atom := pending.pop()) not in found:
            found[atom] = None
            pending += () if atom.op in closed else atoms_in(atom.args)
    return found


def atoms_of(case: Case) -> dict[Atom, None]:
    """The atoms that the case reads, which are therefore defined in it."""
    return _closure(atom for premise in case for x in premise.clause for atom in x.poly.atoms)


def substitutions(
    lemma: Term, goal: Term, fixed: Container[Term], translation: Translation, case: Case
) -> Iterator[dict[Term, Poly]]:
    """Values for a lemma's unfixed variables, at which it is like the goal or the case."""
    free = [x for x in walk(lemma) if isinstance(x, Variable) and x not in fixed]
    if not free:
        return
    says = (x for _, x in of_lemma(lemma, translation))
    patterns, atoms = _closure(y for x in says for y in x.poly.atoms), atoms_of(case)
    choices: dict[Term, list[Poly]] = {}
    for variable in free:
        with suppress(Obstacle):
            own = translation(variable).value
            matches = (x for pattern in patterns for y in atoms for x in _matched(pattern, y, own))
            is_count = isinstance(own, Poly) and own.whole
            counts = (x.poly for x in atoms if is_count and x.op == "variable" and x.domain.whole)
            read = (translation(x).value for x in _in_place_of(variable, lemma, goal))
            held = (x for x in read if isinstance(x, Poly) and all(y in atoms for y in x.atoms))
            optima = (
                x.poly for x in atoms if x.op == "best" and x.axes == getattr(own, "axes", "")
            )
            values = [x for x in dict.fromkeys([*held, *matches, *counts, *optima]) if x != own]
            if values := [x for x in values if may_be(variable, x, translation)][:_MOST_VALUES]:
                choices[variable] = values
    for chosen in islice(product(*choices.values()), _MOST_INSTANCES) if choices else ():
        yield dict(zip(choices, chosen, strict=True))


def _in_place_of(variable: Variable, lemma: Term, goal: Term) -> Iterator[Term]:
    """What the goal has for the variable, in a part that is otherwise as the lemma writes it."""

    def head(x: Term) -> object:
        return x.word if isinstance(x, Call) else x.op if isinstance(x, Arithmetic) else None

    for pattern in (x for x in walk(lemma) if head(x) and variable in x.children):
        for term in (x for x in walk(goal) if head(x) == head(pattern) and not x.free):
            both = zip(pattern.children, term.children, strict=False)
            pairs = [(x, y) for x, y in both if x != y]
            if len(pairs) == 1 and pairs[0][0] is variable:
                yield pairs[0][1]


def _matched(pattern: Atom, atom: Atom, variable: Poly) -> Iterator[Poly]:
    """What the atom has in the place of the variable, if it is otherwise the pattern."""
    if pattern.op == atom.op and len(pattern.args) == len(atom.args) and pattern.op != "abs":
        pairs = [(x, y) for x, y in zip(pattern.args, atom.args, strict=True) if x != y]
        if len(pairs) == 1 and pairs[0][0] == variable and isinstance(pairs[0][1], Poly):
            yield pairs[0][1]


def may_be(variable: Variable, value: Poly, translation: Translation) -> bool:
    with suppress(Obstacle):
        return all(x.evident for x in of_kind(variable, value, translation))
    return False


def invariants(case: Case) -> Iterator[Relation]:
    """Relations between the case's own atoms that might hold, and might help."""
    yield from islice(_improvements(case), _MOST_IMPROVEMENTS)
    yield from _stepwise(case)
    yield from islice(_shapings(case), _MOST_SHAPINGS)


def _shapings(case: Case) -> Iterator[Relation]:
    """That rewards which hold `gamma * P(v) - v` lower the values by v."""
    values = [x for x in atoms_of(case) if x.op in ("V", "Vstar")]
    for x in values:
        m = x.args[0]
        means = [y for y in m.r.atoms if y.op == "P"]
        for v in (monomial(y.args[1]) for y in means):
            for c in (1, -1):
                plain = m.r - (m.gamma * linear.expect((m.kernel,), m.table, v) - v) * c
                others = (y for y in values if y.args[0] == m._replace(r=plain))
                yield from (Relation(x.poly + v * c - y.poly, "==") for y in others)


def _improvements(case: Case) -> Iterator[Relation]:
    """That a policy which is built from another's value is at least as good."""
    for new in (x for x in atoms_of(case) if x.op == "V"):
        for old in _closure(new.args[1].atoms, (*(x for x in CLOSED if x != "best"), "V")):
            if old.op in ("V", "Vstar") and old.args[0] == new.args[0]:
                m, policy = new.args
                if any(x.op == "best" for x in policy.atoms):
                    q = m.r + m.gamma * linear.expect((m.kernel,), m.table, old.poly)
                    yield Relation(linear.total("a", policy * q) - old.poly, ">=")
                yield Relation(new.poly - old.poly, ">=")


def _stepwise(case: Case) -> Iterator[Relation]:
    """The goal with H - h for H, and with each step's value for the first or the largest one."""
    failures = [premise.clause[0].poly for premise in case if premise.reason == GOAL][-1:]
    for gap in [
        -premise.clause[0].poly for premise in case if premise.after is not None
    ] or failures:
        bounds = {atom for factors, c in gap.terms if c < 0 for atom in factors}
        general = _at_each_step(gap, set(gap.atoms) - bounds)
        if "h" in general.axes and general != gap:
            yield Relation(-general, ">=")


def _at_each_step(x: Poly, bounded: Container[Atom] = ()) -> Poly:
    """The maxima among `bounded` are to be bounded from above, which each entry then must be."""
    result = ZERO
    for factors, c in x.terms:
        term = Poly.of(c)
        for atom in factors:
            term *= _opened(atom, atom in bounded)
        result += term
    return result


def _opened(atom: Atom, above: bool) -> Poly:
    match atom.op, atom.args:
        case "H", _:
            return atom.poly - linear.STEP.poly
        case "max", (over, x) if above and "h" in over:
            return x
        case "abs", (x,) if not atom.axes:
            return ops.absolute(_at_each_step(x))
        case "sum", ("s", (x, y)):
            for start, first in ((x, y), (y, x)):
                if start.op == "mu" and first.op == "at" and first.args[1] == (("h", ZERO),):
                    return first.args[0].poly
    return atom.poly
