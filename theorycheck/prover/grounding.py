"""From what holds in every entry to finitely many relations between scalars.

Each maximum gets a place at which it is attained. Each scalar such as "V(pi), one transition after
that place" is split into a context and an atom, and the premises that hold that atom are read in
the same context. That makes new scalars, so a limit on how far ahead to look ends the process.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import filterfalse, product

from theorycheck.core.arithmetic.work import spend
from theorycheck.core.kinds import Domain
from theorycheck.kernel.proofs import linear
from theorycheck.kernel.proofs import operators as ops
from theorycheck.kernel.proofs.algebra import (
    CLOSED,
    ONE,
    ZERO,
    Atom,
    Poly,
    Relation,
    atoms_in,
    omitting,
    parts_of,
    sign_of,
)
from theorycheck.kernel.proofs.clauses import KIND, Disjunction, Premise, Reason, implying, normal
from theorycheck.kernel.proofs.instances import attained, bounded, by_form, why_bounded
from theorycheck.kernel.proofs.moves import Ahead, Mean, Move, Renamed
from theorycheck.kernel.proofs.refutations import nonnegative
from theorycheck.prover.contexts import Agenda, Context
from theorycheck.prover.environment import Environment
from theorycheck.prover.plans import Derived, Step, step_of
from theorycheck.prover.readings import Readings
from theorycheck.prover.triggers import FactInstance, Trigger, triggers_of, wanted

_OF_RANGES = ("part of a sum", "triangle", "whole")
_LINEAR = ("P", "r", "variable", "sum", "iterate", "settled", "max", "fix")


class Grounding:
    """The scalar clauses of one case.

    Every atom in them is defined: it comes from a term that was read, or from a fact whose side
    conditions are known.
    """

    def __init__(
        self,
        environment: Environment,
        premises: Iterable[Premise],
        triggers: Iterable[Trigger],
        lean: bool,
        has_ranges: bool = True,
    ) -> None:
        """If `lean`, a maximum that serves only as an upper bound gets no place of its own.

        A bound that scales with the rewards seldom needs the many clauses about their ranges.
        """
        self.environment, self._lean = environment, lean
        self._has_ranges = has_ranges
        self._sought: set[Atom] = set()  # maxima that some premise wants to be large
        self.unplaced: dict[Atom, list[Atom]] = defaultdict(list)  # entries of the other maxima
        self.scalars: dict[Disjunction, Premise] = {}
        self.known: dict[Relation, Step | None] = {}
        self.atoms: dict[Atom, None] = {}
        self.sources: dict[Atom, Step | None] = {}  # what first shows each atom to be defined
        self._root, self._agenda = Context(environment.images), Agenda()
        self._readings = Readings(environment.model.table, self.knows)
        self._premises: set[tuple[Disjunction, object]] = set()
        self._triggers: dict[str, dict[Trigger, Step | None]] = defaultdict(dict)
        self._fresh_atoms: deque[Atom] = deque()
        self._fresh_scalars: deque[Atom] = deque()
        # Instances of facts, each after the forms of a side condition that is not yet known.
        self._waiting: list[tuple[list[Relation], FactInstance]] = []
        self._needs: dict[Context, list[Step | None]] = {}
        self._source([*linear.SIZES.values(), linear.STEP, *atoms_in(environment.model)], None)
        for premise in premises:
            self.add(premise)
        self._readings.has_ratio = any(x.op == "inverse" and x.axes for x in self.sources)
        for trigger in triggers:
            self._invert(atoms_in(trigger.args))
            self._fire(trigger)
        self._settle()

    def knows(self, x: Relation) -> bool:
        return x.evident or any(form in self.known for form in implying(x))

    def _grounds(self, relations: Iterable[Relation]) -> list[Step | None]:
        """The steps by which the relations are known."""
        forms = (implying(x) for x in relations if not x.evident)
        return [next((self.known[y] for y in x if y in self.known), None) for x in forms]

    def _source(self, atoms: Iterable[Atom], step: Step | None) -> None:
        for atom in atoms:
            if atom not in self.sources:
                self.sources[atom] = step
                self._source(parts_of(atom), step)

    def _invert(self, atoms: Iterable[Atom]) -> None:
        """Account for reciprocals of positive terms that are in the claim, but not in its case."""
        for atom in atoms:
            if atom not in self.sources and atom.op == "inverse":
                self._invert(parts_of(atom))
                self.sources[atom] = Step(("inverse", *atom.args))

    def _largest(self, x: Poly) -> Poly:
        self._source((found := ops.largest(x.axes, x)).atoms, Step(("largest", x)))
        return found

    def is_averaged(self, atom: Atom) -> bool:
        return any(not context.is_point for context in self._agenda.contexts_of(atom))

    def grow(self, depth: int, size: int) -> bool:
        """Read premises that look at most so far ahead. False if it stopped at the size instead."""
        while queue := self._agenda.nearest(depth):
            if len(self.scalars) >= size:
                return False
            context, premise = queue.popleft()
            if context not in self._needs:
                weights = self._grounds(nonnegative(context.moves, self.knows))
                self._needs[context] = [*weights, *context.origins]
            step = Step(("read", premise, context.moves), self._needs[context])
            self._add_if_scalar(Derived(context.read(premise.clause), premise.reason, step=step))
            self._settle()
        return True

    def is_sought(self, x: Poly) -> bool:
        """Whether it already looks at where x is largest."""
        return all(y in self._sought for y in ops.largest(x.axes, x).atoms if y.op == "max")

    def seek_largest(self, x: Poly) -> None:
        """Look also at where x is largest."""
        atoms = self._largest(x).atoms
        self._meet(atoms)
        self._seek(atoms)
        self._settle()

    def add(self, premise: Premise) -> None:
        spend(12_000)
        clause, step = tuple(map(normal, premise.clause)), step_of(premise)
        atoms = [atom for x in clause for atom in x.poly.atoms]
        self._source(atoms, step)
        if len(clause) == 1 and premise.after is None:
            self.known.setdefault(clause[0], step)
        if any(x.op in ("whole", "defined", "!=") for x in clause):
            return
        if any(x.poly.constant is not None and x.evident for x in clause):
            return
        if not any(x.axes for x in atoms):
            if clause not in self.scalars:
                self.scalars[clause] = Derived(clause, premise.reason, premise.after, step)
        elif (clause, premise.after) not in self._premises:
            self._premises.add((clause, premise.after))
            self._readings.note_clause(clause, premise.reason, premise.after is None)
            if not clause[1:] and premise.after is None:
                self._rename(premise, atoms)
            self._agenda.add(premise, atoms)
        self._meet(atoms)
        if not premise.reason.name.startswith(("largest", "kinds", "attained")):
            self._seek(atom for x in clause for atom in _wanted_large(x))

    def _rename(self, premise: Premise, atoms: list[Atom]) -> None:
        """Have the premise also in the letters of each sum that it reads under other letters."""
        step = step_of(premise)
        if step and step.parts[0] == "read":
            return
        for base, places in (linear.unplaced(x) for x in atoms if x.op == "at"):
            names = {y: x for x, y in places.items() if isinstance(y, str)}
            if base.op == "sum" and set(names) == set(premise.axes) and len(names) == len(places):
                moves = (Renamed(tuple(names.items())),)
                clause = tuple(Relation(linear.placed(names, x), op) for x, op in premise.clause)
                self.add(Derived(clause, premise.reason, step=Step(("read", premise, moves))))

    def _bound(self, maximum: Atom) -> None:
        """A bound on a ratio is also cleared of its divisor."""
        _, x = maximum.args
        premise = Derived(
            (bounded(maximum),), why_bounded(maximum), step=Step(("bounded", maximum))
        )
        self.add(premise)
        for y in (y for y in x.atoms if y.op == "inverse" and y.axes and y.args[0].sign):
            moves = (Mean("", y.args[0]),)
            cleared = Relation(premise.clause[0].poly * y.args[0], ">=")
            step = Step(("read", premise, moves))
            self.add(Derived((cleared,), Reason("law", "largest ratio"), step=step))

    def _seek(self, atoms: Iterable[Atom]) -> None:
        for atom in atoms:
            if (base := atom.base).op == "max":
                self._sought.add(base)
                self._fresh_scalars += self.unplaced.pop(base, [])

    def _add_if_scalar(self, premise: Premise) -> None:
        if not premise.axes:
            self.add(premise)

    def _meet(self, atoms: Iterable[Atom]) -> None:
        for atom in atoms:
            if atom not in self.atoms:
                self.atoms[atom] = None
                self._fresh_atoms.append(atom)

    def _settle(self) -> None:
        while self._fresh_atoms or self._fresh_scalars or self._admit():
            if self._fresh_atoms:
                self._study(self._fresh_atoms.popleft())
            elif self._fresh_scalars:
                self._split(self._root, atom := self._fresh_scalars.popleft())
                self._attain(atom)

    def _admit(self) -> bool:
        waiting, self._waiting = self._waiting, []
        for forms, found in waiting:
            if self.known.keys().isdisjoint(forms):
                self._waiting.append((forms, found))
            else:
                self._consider(found)
        return bool(self._fresh_atoms)

    def _consider(self, found: FactInstance) -> None:
        if missing := next(filterfalse(self.knows, found.side_conditions), None):
            self._waiting.append((implying(missing), found))
            return
        step = Step(found.parts, [*self._grounds(found.side_conditions), *found.origins])
        for clause in found.clauses:
            self.add(Derived(clause, found.reason, step=step))

    def _study(self, atom: Atom) -> None:
        spend(10_000)
        if atom.op not in CLOSED:
            self._meet(atoms_in(atom.args[0] if atom.op == "at" else atom.args))
        if not atom.axes:
            self._fresh_scalars.append(atom)
        follows_from_parts = atom.op == "at" or (
            atom.op in ("sum", "P") and atom.axes and atom.args[1]
        )
        step = Step(("form", atom))
        is_left_out = atom.op == "r" and not self._has_ranges
        for x in () if follows_from_parts or is_left_out else by_form(atom):
            self.add(Derived((x,), KIND, step=step))
        if atom.op == "max":
            self._bound(atom)
        if atom.equation is not None:
            settled = Relation(atom.equation, "==")
            self.add(Derived((settled,), Reason("lemma"), step=Step(("settled", atom))))
        self._readings.note_atom(atom)
        is_value = atom.op in ("V", "Vstar") and self._has_ranges
        if is_value and (m := atom.args[0]).setting != "total" and not m.passive:
            self._fire(Trigger("rewards", self._range(m.r), m), atom)
        for trigger in triggers_of(atom, self.environment.model):
            self._fire(trigger, atom)

    def _range(self, r: Poly) -> tuple[Poly, Poly]:
        if r.atom is not None and r.atom.domain is Domain.UNIT:
            return ZERO, ONE
        if r == self.environment.model.r and self.environment.reward_range:
            return self.environment.reward_range
        ends = -self._largest(-r), self._largest(r)
        self._meet(atoms_in(ends))
        return ends

    def _fire(self, trigger: Trigger, atom: Atom | None = None) -> None:
        """A model that the trigger names is known to the kernel through the atom."""
        if trigger in self._triggers[trigger.name]:
            return
        self._triggers[trigger.name][trigger] = (
            self.sources[atom] if atom and trigger.model else None
        )
        for fact, k in self.environment.awaiting.get(trigger.name, ()):
            if not self._has_ranges and fact.name in _OF_RANGES:
                continue
            choices = [[*self._triggers[name]] for name, *_ in wanted(fact)]
            choices[k] = [trigger]
            for triggers in product(*choices):
                if found := self.environment.instance(fact, triggers):
                    origins = [self._triggers[x.name][x] for x in triggers]
                    self._consider(found._replace(origins=origins))

    def _attain(self, scalar: Atom) -> None:
        base = scalar.base
        if base.op == "max" and (base.args[0] != "a" or not _is_linear(base.args[1])):
            if self._lean and base not in self._sought:
                self.unplaced[base].append(scalar)
                return
            step = Step(("attained", scalar))
            self._add_if_scalar(Derived((attained(scalar),), Reason("law", "attained"), step=step))

    def _split(self, context: Context, atom: Atom) -> None:
        """Note that the atom is read in the context, and do the same for what it is a mean of."""
        self._agenda.see(context, atom)
        for moves, inner in self._readings.of(atom):
            within = context
            for move in moves:
                within = self._child(within, move, atom)
            for x in inner:
                (self._split if len(inner) == 1 else self._agenda.see)(within, x)

    def _child(self, context: Context, move: Move, atom: Atom) -> Context:
        if move not in context.children:
            child = context.children[move] = context.then(move)
            child.origins = (*context.origins, *self._origins(move, atom))
            if not isinstance(move, Ahead | Renamed):
                for atom in list(context.seen):
                    self._agenda.see(child, atom)
        return context.children[move]

    def _origins(self, move: Move, atom: Atom) -> list[Step | None]:
        """The steps through which the kernel knows the step or the transitions of a move."""
        if isinstance(move, Ahead) and (pair := move.less or move.kernels)[1:]:
            return [self.sources[x] for x in linear.distance(pair[0], pair[1], move.table).atoms]
        names_part = isinstance(move, Ahead) or isinstance(getattr(move, "place", 0), Poly)
        return [self.sources[atom]] if names_part else []


def _wanted_large(x: Relation) -> Iterator[Atom]:
    for factors, c in x.poly.terms:
        for k, atom in enumerate(factors):
            if x.op == "==" or c > 0 or not sign_of(omitting(factors, k)):
                yield atom


def _is_linear(x: Poly) -> bool:
    along = [[y for y in factors if "a" in y.axes] for factors, _ in x.terms]
    return all(len(factors) == 1 and factors[0].op in _LINEAR for factors in along)
