"""From clauses that z3 has refuted to an ending that the kernel accepts: splits, and then sums."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from theorycheck.core.arithmetic.work import SECOND
from theorycheck.core.errors import TooMuchWork
from theorycheck.kernel.proofs.algebra import Atom, Poly, Relation, Sign
from theorycheck.kernel.proofs.clauses import Premise, normal
from theorycheck.kernel.proofs.sums import CASE, signs
from theorycheck.prover.elimination import Elimination
from theorycheck.prover.multipliers import Multipliers
from theorycheck.prover.solver import Solver

_CALL = 0.03 * SECOND  # the work of asking z3 whether a clause can be left out
_FIRST_TIERS = 2  # of the sizes of programme, for what is left once equations are solved
_MOST_SIGNS = 3  # splits on a sign, one inside another


def ending(premises: Sequence[Premise], solver: Solver, signs_left: int = _MOST_SIGNS) -> Any:
    """Raises TooMuchWork if none is found."""
    premises = _connected(premises)
    units = [x for x in premises if len(x.clause) == 1]
    choices = [x for x in premises if len(x.clause) != 1]
    if terms := Multipliers(units).quickly():
        return {"sum": terms}
    if choices := _needed(choices, units, solver):
        split, *others = sorted(choices, key=lambda x: len(x.clause))
        then = [ending([*units, *others, _case(x)], solver, signs_left) for x in split.clause]
        return {"either": split, "then": then}
    if terms := _sum(units):
        return {"sum": terms}
    needed = _needed(units, [], solver)
    if terms := _sum_at_length(needed, units):
        return {"sum": terms}
    for x in _undecided(needed) if signs_left else ():
        then = [ending([*units, _case(y)], solver, signs_left - 1) for y in signs(x)]
        return {"sign": x, "then": then}
    raise TooMuchWork("no sum was found")


def _connected(premises: Sequence[Premise]) -> list[Premise]:
    """Without what the kinds say of atoms that nothing else reads, even by way of other atoms."""
    atoms = {x: {atom for y in x.clause for atom in y.poly.atoms} for x in premises}
    kept = {x for x in premises if x.reason.name not in ("kinds", "whole")}
    while True:
        read = set[Atom]().union(*(atoms[x] for x in kept))
        if not (more := {x for x in premises if x not in kept and atoms[x] & read}):
            return [x for x in premises if x in kept or not kept]
        kept |= more


def _sum(units: list[Premise]) -> list[Any] | None:
    if terms := Multipliers(units).at_low_degree():
        return terms
    reduced = Elimination(units)
    plain = Multipliers(reduced.premises)
    return reduced.restored(plain.by_division() or plain.at_low_degree())


def _sum_at_length(needed: list[Premise], spare: list[Premise]) -> list[Any] | None:
    whole = Multipliers(needed, spare)
    reduced = Elimination(whole.premises)
    plain = Multipliers(reduced.premises)
    found = reduced.restored(plain.by_division() or plain.thoroughly(_FIRST_TIERS))
    return found or whole.thoroughly()


def _case(x: Relation) -> Premise:
    return Premise((normal(x),), CASE)


def _needed(doubtful: list[Premise], kept: list[Premise], solver: Solver) -> list[Premise]:
    """Enough of the doubtful clauses to be refuted along with those that are kept."""
    if not doubtful or (kept and solver.is_refuted([x.clause for x in kept], _CALL)):
        return []
    if len(doubtful) == 1:
        return doubtful
    first, second = doubtful[: len(doubtful) // 2], doubtful[len(doubtful) // 2 :]
    second = _needed(second, kept + first, solver)
    return _needed(first, kept + second, solver) + second


def _undecided(premises: Sequence[Premise]) -> Iterator[Poly]:
    """Factors whose sign is not settled: first those that may be of either sign."""
    relations = [x.clause[0] for x in premises]
    factors = dict.fromkeys(y for x in relations for m, _ in x.poly.terms if m[1:] for y in m)
    weak = [x.poly for x in relations if x.op == ">=" and set(x.poly.atoms) <= set(factors)]
    settled = {z for x in relations if x.op != ">=" for z in (x.poly, -x.poly)}
    unsigned = [x.poly for x in factors if not x.sign and x.poly not in weak]
    unsigned.sort(
        key=lambda x: (x.atoms[0].op != "variable", -sum(x.atom in y.poly.atoms for y in relations))
    )
    candidates = [*unsigned, *weak, *(x.poly for x in factors if x.sign is Sign.NONNEGATIVE)]
    return (x for x in candidates if x not in settled)
