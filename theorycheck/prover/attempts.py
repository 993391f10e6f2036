"""Refuting one case: ground it a little further each time, and ask the solver."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from theorycheck.core.kinds import Domain
from theorycheck.kernel.proofs.algebra import Atom, Obstacle, Poly, atoms_in
from theorycheck.kernel.proofs.cases import Case
from theorycheck.kernel.proofs.clauses import GOAL
from theorycheck.prover.environment import Environment
from theorycheck.prover.grounding import Grounding
from theorycheck.prover.plans import Core
from theorycheck.prover.solver import Solver, Values
from theorycheck.prover.triggers import Trigger


class _Style(NamedTuple):
    """A way to ground a case."""

    rank: int  # the lower ranks have the shortest proofs, and go to every depth first
    least_depth: int
    share: float  # of the clauses that a round allows
    has_ranges: bool = True  # of the rewards and the values
    has_differences: bool = False  # whether it also looks where differences of values are largest
    is_lean: bool = True  # see `Grounding`


_PLAIN = _Style(1, 0, 0.6)
_WITH_DIFFERENCES = _Style(2, 1, 1.0, has_differences=True)
_WITH_EVERY_MAXIMUM = _Style(2, 1, 0.3, is_lean=False)
_STYLES = (
    _Style(0, 0, 0.6, has_ranges=False),
    _PLAIN,
    _Style(2, 1, 0.8, has_ranges=False, has_differences=True),
    _WITH_DIFFERENCES,
    _WITH_EVERY_MAXIMUM,
)
_AMPLE = 2000  # clauses; with fewer, a bound that scales has its differences without the ranges
_REGROWTH = 1.2  # a grounding that stopped at its size is solved again if it grew so many times
_CALL = 0.6e6  # the work of one call to z3, for each clause that a grounding may hold


class Attempt:
    """An attempt to refute a case, which can be resumed with larger limits."""

    def __init__(
        self, environment: Environment, case: Case, triggers: Sequence[Trigger], solver: Solver
    ) -> None:
        """The triggers are those of terms that are defined in the case."""
        self._environment, self._case = environment, case
        self._triggers, self._solver = triggers, solver
        self._groundings: dict[_Style, Grounding | None] = {}
        self._tried: dict[_Style, int] = {}  # how many clauses the solver was last given
        self._guess: Values = {}
        self.found: Core | None = None

    def refute(self, size: int, farthest: int) -> Core | None:
        """Clauses that cannot all hold, if there are any among so many that look so far ahead."""
        if _scales(self._case):
            growing = [x for x in _STYLES if size >= _AMPLE or x != _WITH_DIFFERENCES]
        else:
            growing = [x for x in _STYLES if x.has_ranges]
        turns = [(depth, style) for depth in range(farthest + 1) for style in growing]
        for depth, style in sorted(turns, key=lambda x: x[1].rank):
            if self.found or style not in growing or depth < style.least_depth:
                continue
            if not (grounding := self._grounding(style)):
                continue
            if not _grown(grounding, depth, int(size * style.share)):
                growing.remove(style)
            enough = self._tried.get(style, -1) * (1 if style in growing else _REGROWTH)
            if len(grounding.scalars) > enough:
                self._solve(grounding, size)
                self._tried[style] = len(grounding.scalars)
        return self.found

    def _solve(self, grounding: Grounding, size: int) -> None:
        core = self._solver.refute(list(grounding.scalars), _CALL * size, self._guess)
        if core is not None:
            self.found = Core([grounding.scalars[x] for x in core], grounding.sources)

    def _grounding(self, style: _Style) -> Grounding | None:
        """None if it would be the same as the plain one."""
        if style not in self._groundings:
            self._groundings[style], plain, others = None, self._groundings.get(_PLAIN), []
            if plain and style.has_differences:
                others = [x for x in self._differences(plain) if not plain.is_sought(x)]
            has_more = others or (plain and plain.unplaced and not style.is_lean)
            if has_more or (style.is_lean and not style.has_differences):
                grounding = Grounding(
                    self._environment, self._case, self._triggers, style.is_lean, style.has_ranges
                )
                for x in others:
                    grounding.seek_largest(x)
                self._groundings[style] = grounding
        return self._groundings[style]

    def _differences(self, plain: Grounding) -> Iterator[Poly]:
        """Terms whose largest entries the claim does not name, though a proof may need them."""
        values = [x for x in plain.atoms if x.op in ("V", "Vstar") and "h" not in x.axes]
        vectors = [x.args[0] for x in self._triggers if x.name == "potential" and x.args[0].axes]
        others = dict.fromkeys([*(x.poly for x in values), *vectors])
        for x in values:
            for v in others:
                above = v.atom is not None and v.atom.op == "Vstar" and v.atom.args == x.args[:1]
                if not above:
                    yield x.poly - v
                if v.atom not in values:
                    yield v - x.poly
        yield from (x.poly for x in plain.atoms if x.op == "abs" and plain.is_averaged(x))


def _scales(case: Case) -> bool:
    """Whether each term of the goal has a factor that may be of any size."""
    goals = [x.clause[0].poly for x in case if x.reason == GOAL and x.after is None][-1:]
    terms = [factors for x in goals for factors, _ in x.terms]
    return len(terms) > 1 and all(any(map(_is_unbounded, factors)) for factors in terms)


def _is_unbounded(x: Atom) -> bool:
    if x.op in ("max", "abs", "sum", "at", "P", "fold"):
        return any(map(_is_unbounded, atoms_in(x.args)))
    is_free = x.domain in (Domain.REAL, Domain.POSITIVE, Domain.NONNEGATIVE)
    return x.op == "r" or (is_free and x.op not in ("inverse", "power", "l1", "log"))


def _grown(grounding: Grounding, depth: int, size: int) -> bool:
    try:
        return grounding.grow(depth, size)
    except Obstacle:  # a clause too large to write down; the others stand
        return False
