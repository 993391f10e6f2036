"""The ways to turn a vector or a table into one number without losing its sign.

A context is a chain of moves, outermost first: take one entry, sum with weights that are not
negative, or look one transition ahead. What holds in every entry therefore holds in any context.
"""

from __future__ import annotations

from collections import defaultdict, deque
from typing import NamedTuple, TypeAlias

from theorycheck.core.arithmetic.work import spend
from theorycheck.kernel.proofs.algebra import Atom, Monomial, Poly, Relation, monomial, product
from theorycheck.kernel.proofs.clauses import Disjunction, Premise
from theorycheck.kernel.proofs.moves import (
    Ahead,
    AtPlace,
    Mean,
    Move,
    Renamed,
    keeps_strict,
    moved,
    survives,
)
from theorycheck.prover.plans import Step

# What each product becomes under a chain of moves.
Images: TypeAlias = dict[tuple[Move | None, ...], dict[Monomial, Poly]]


def _cost(move: Move) -> int:
    """How late the move is tried. Weights other than distributions could multiply without end."""
    if not isinstance(move, Mean):
        return int(not isinstance(move, AtPlace | Renamed))
    if move.signed:
        return 1 + max((x.depth for x in move.weight.atoms if move.axis), default=0)
    factors = move.weight.common(move.weight.atoms)[0].terms[0][0]
    return len(factors) - any(x.domain.stochastic for x in factors)


class Context:
    def __init__(
        self, images: Images, parent: Context | None = None, move: Move | None = None
    ) -> None:
        """The `images` are shared by all the contexts of one claim."""
        self.parent, self.move = parent, move
        self.children: dict[Move, Context] = {}
        self.origins: tuple[Step | None, ...] = ()  # that make what its moves name
        self.seen: dict[Atom, None] = {}  # the atoms that are read in it
        self.moves: tuple[Move, ...] = (*parent.moves, move) if parent and move else ()
        self._shared = images
        self._images = images.setdefault(self.moves, {})
        self._steps = images.setdefault((None, move), {})  # under its last move alone
        self.cost: int = parent.cost + _cost(move) if parent and move else 0
        self.weights = {x.weight.atom for x in self.moves if isinstance(x, Mean)}
        self.is_point = all(isinstance(x, AtPlace | Renamed) for x in self.moves)
        self.is_strict: bool = not parent or not move or (parent.is_strict and keeps_strict(move))
        outer = parent.axes if parent else ""
        self.axes: str = outer.replace("a", "")
        if isinstance(move, AtPlace | Mean):
            self.axes = outer + move.axis
        elif isinstance(move, Renamed):
            self.axes = outer + "".join(axis for axis, _ in move.axes)

    def then(self, move: Move) -> Context:
        return Context(self._shared, self, move)

    def of(self, x: Poly) -> Poly:
        if self.parent is None or self.move is None:
            return x
        terms = []
        for factors, c in x.terms:
            scalars = [y for y in factors if not y.axes]
            rest = tuple(y for y in factors if y.axes) if scalars else factors
            if rest not in self._images:
                if rest not in self._steps:
                    self._steps[rest] = moved(self.move, monomial(rest))
                self._images[rest] = self.parent.of(self._steps[rest])
            terms += [
                (product([*m, *scalars]) if scalars else m, c * k)
                for m, k in self._images[rest].terms
            ]
        return Poly(terms)

    def admits(self, premise: Premise, axes: str) -> bool:
        """Whether a premise with these axes holds here, and says more than it does around."""
        is_read = getattr(self.move, "axis", "") in axes and set(axes) <= set(self.axes)
        return is_read and survives(premise, self.moves)

    def read(self, clause: Disjunction) -> Disjunction:
        """A relation between scalars is the same in every entry, and is left as it is."""
        weak = {} if self.is_strict else {">": ">="}
        return tuple(
            Relation(self.of(x.poly), weak.get(x.op, x.op)) if x.poly.axes else x for x in clause
        )


class Agenda:
    """The premises that are still to be read: each in every context that reads one of its atoms."""

    def __init__(self) -> None:
        self._holding: dict[Atom, list[_Entry]] = defaultdict(list)
        self._contexts: dict[Atom, list[Context]] = defaultdict(list)
        self._queues: dict[int, deque[tuple[Context, Premise]]] = defaultdict(deque)  # by depth

    def nearest(self, depth: int) -> deque[tuple[Context, Premise]] | None:
        """Those that look least far ahead, if that is within the depth."""
        return next(filter(None, map(self._queues.get, range(depth + 1))), None)

    def contexts_of(self, atom: Atom) -> list[Context]:
        return self._contexts[atom]

    def add(self, premise: Premise, atoms: list[Atom]) -> None:
        entry = _Entry(premise, premise.axes, set(atoms), max(x.depth for x in atoms), set())
        for atom in _indexing_atoms(atoms):
            self._holding[atom].append(entry)
            for context in self._contexts[atom]:
                self._offer(context, entry)

    def see(self, context: Context, atom: Atom) -> None:
        """Note that the atom is read in the context, and so in its entries and its sums."""
        spend(1_500)
        if atom in context.seen or not atom.axes:
            return
        context.seen[atom] = None
        self._contexts[atom].append(context)
        for entry in self._holding[atom]:
            self._offer(context, entry)
        for move, child in context.children.items():
            if not isinstance(move, Ahead | Renamed):
                self.see(child, atom)

    def _offer(self, context: Context, entry: _Entry) -> None:
        spend(3_000)
        if context in entry.offered:
            return
        entry.offered.add(context)
        if context.admits(entry.premise, entry.axes):
            squares_weight = not entry.atoms.isdisjoint(context.weights)
            queue = self._queues[context.cost + entry.depth + squares_weight]
            (queue.appendleft if context.is_point else queue.append)((context, entry.premise))


class _Entry(NamedTuple):
    premise: Premise
    axes: str
    atoms: set[Atom]
    depth: int
    offered: set[Context]


def _indexing_atoms(atoms: list[Atom]) -> list[Atom]:
    """The atoms that call for a premise. The rewards and the step turn up too often to serve."""
    varying = [x for x in dict.fromkeys(atoms) if x.axes]
    looks_ahead = any(x.depth for x in varying)
    return [x for x in varying if x.axes != "h" and not (looks_ahead and x.op == "r")] or varying
