"""What to induct on, and invariants to try. A guess is used only after it has been proved."""

from collections.abc import Iterator
from contextlib import suppress

from theorycheck.errors import InputError
from theorycheck.language.build import domain_of
from theorycheck.language.claim import Claim
from theorycheck.language.tree import Arithmetic, Fold, Iterate, Term, Variable, walk
from theorycheck.provers import operators as ops
from theorycheck.provers.algebra import ZERO, Atom, Poly, Relation, atoms_in
from theorycheck.provers.cases import Case
from theorycheck.provers.grounding import CLOSED
from theorycheck.provers.rows import GOAL
from theorycheck.readers.text import text


def _whole_variables(*terms: Term) -> list[Variable]:
    return [x for x in walk(*terms) if isinstance(x, Variable) and x.kind.domain.whole]


def counts(goal: Term) -> list[Variable]:
    """The variables that say how long a loop runs, or how high a power is."""
    lengths = []
    for term in walk(goal):
        match term:
            case Iterate(count=n) | Fold(stop=n) | Arithmetic(op="**", args=(_, n)):
                lengths.append(n)
    return _whole_variables(*lengths)


def rates(claim: Claim, goal: Term) -> Iterator[Term]:
    """That an iteration nears the optimum by a factor gamma at each step."""
    for loop in walk(goal):
        if not isinstance(loop, Iterate) or loop.free or not _whole_variables(loop.count):
            continue
        error = "norm({} - Qstar)" if "a" in loop.type.axes else "norm({} - Vstar)"
        error = "norm(Vstar - V({}))" if domain_of(loop.body).stochastic else error
        now, first = (error.format(f"({text(x)})") for x in (loop, loop.start))
        with suppress(InputError):
            yield claim.read(f"{now} <= gamma**({text(loop.count)}) * {first}")


def atoms_of(case: Case) -> set[Atom]:
    found: set[Atom] = set()
    pending = [atom for row in case for x in row.clause for atom in x.poly.atoms]
    while pending:
        if (atom := pending.pop()) not in found:
            found.add(atom)
            pending += () if atom.op in CLOSED else atoms_in(atom.args)
    return found


def stepwise(case: Case) -> Iterator[Relation]:
    """The goal with H - h for H, and with each step's value for the first or the largest one."""
    failures = [row.clause[0].poly for row in case if row.reason == GOAL][-1:]
    for gap in [row.clause[0].poly * -1 for row in case if row.after is not None] or failures:
        general = _at_each_step(gap)
        if "h" in general.axes and general != gap:
            yield Relation(-general, ">=")


def _at_each_step(x: Poly, above: bool = True) -> Poly:
    """`above` says whether x is to be bounded from above, so that its maxima can be dropped."""
    result = ZERO
    for monomial, c in x.terms:
        term = Poly.of(c)
        for atom in monomial:
            term *= _opened(atom, above and c > 0)
        result += term
    return result


def _opened(atom: Atom, above: bool) -> Poly:
    match atom.op, atom.args:
        case "H", _:
            return atom.poly - ops.STEP.poly
        case "max", (over, x) if above and "h" in over:
            return x
        case "abs", (x,) if not atom.axes:
            return ops.absolute(_at_each_step(x, False))
        case "sum", ("s", (x, y)):
            for start, first in ((x, y), (y, x)):
                if start.op == "mu" and first.op == "at" and first.args[1] == (("h", ZERO),):
                    return first.args[0].poly
    return atom.poly
