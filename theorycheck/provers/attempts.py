"""Refuting one case: ground it a little further each time, and ask the solver."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from theorycheck.provers.algebra import Poly
from theorycheck.provers.cases import Case
from theorycheck.provers.grounding import Grounding, World
from theorycheck.provers.roles import Role
from theorycheck.provers.rows import Clause, Reason
from theorycheck.provers.solver import Solver

_DEPTH = 6  # the most transitions to look ahead
_CALL = 0.6e6  # the work of one call to z3, for each clause that a grounding may hold


class Attempt:
    """It can be taken up again with a larger size, and goes on from where it stopped."""

    def __init__(self, world: World, case: Case, vectors: Sequence[Poly], solver: Solver) -> None:
        """`vectors` are those that the claim takes the next state's mean of."""
        self._world, self._case, self._vectors, self._solver = world, case, vectors, solver
        self._groundings: dict[bool, Grounding | None] = {}
        self._tried: dict[bool, int] = {}
        self._found: list[Reason] | None = None
        self.exhausted = False  # whether a larger size would change nothing

    def refute(self, size: int) -> list[Reason] | None:
        """Why the case cannot be, if at most so many clauses show that."""
        open_to_more = [False, True]
        for depth in range(_DEPTH + 1):
            for probing in list(open_to_more):
                if self._found is not None:
                    return self._found
                if (probing and not depth) or not (grounding := self._grounding(probing)):
                    continue
                if not grounding.grow(depth, size):
                    open_to_more.remove(probing)
                if len(grounding.scalars) > self._tried.get(probing, -1):
                    self._solve(grounding, size)
                    self._tried[probing] = len(grounding.scalars)
        self.exhausted = len(open_to_more) == 2
        return self._found

    def _solve(self, grounding: Grounding, size: int) -> None:
        core = self._solver.refute(list(grounding.scalars), _CALL * size)
        if core is not None:
            self._found = self._reasons({x: grounding.scalars[x] for x in core})

    def _reasons(self, core: dict[Clause, Reason]) -> list[Reason]:
        """The facts about coefficients came along unasked. Drop those that it can do without."""
        for reason in dict.fromkeys(core.values()):
            own = [x for x in core if core[x] == reason]
            if reason.source in ("law", "goal") or not all(map(_is_scalar_fact, own)):
                continue
            rest = {x: why for x, why in core.items() if why != reason}
            if self._solver.holds_without(list(rest), 2e7):
                core = rest
        return list(dict.fromkeys(core.values()))

    def _grounding(self, probing: bool) -> Grounding | None:
        if probing not in self._groundings:
            plain = self._groundings.get(False)
            probes = [x for x in self._probes(plain) if not plain.probes(x)] if plain else []
            grounding = None
            if probes or not probing:
                grounding = Grounding(self._world, self._case, self._cast())
                for x in probes:
                    grounding.probe(x)
            self._groundings[probing] = grounding
        return self._groundings[probing]

    def _cast(self) -> Iterator[Role]:
        yield Role("potential", (Poly(),))
        for v in self._vectors:
            yield Role("potential", (v,))
            for monomial, _ in v.along("s").terms:
                yield Role("vector", (Poly([(tuple(x for x in monomial if x.axes), 1)]),))

    def _probes(self, plain: Grounding) -> Iterator[Poly]:
        """Terms whose largest entries the claim does not name, though a proof may need them."""
        values = [x for x in plain.atoms if x.op in ("V", "Vstar") and "h" not in x.axes]
        others = dict.fromkeys([*(x.poly for x in values), *self._vectors])
        for x in values:
            for v in others:
                above = v.atom is not None and v.atom.op == "Vstar" and v.atom.args == x.args[:1]
                if not above:
                    yield x.poly - v
                if v.atom not in values:
                    yield v - x.poly
        yield from (x.poly for x in plain.atoms if x.op == "abs" and plain.is_averaged(x))


def _is_scalar_fact(clause: Clause) -> bool:
    return all(x.op not in ("sum", "max") and not x.depth for y in clause for x in y.poly.atoms)
