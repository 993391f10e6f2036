"""Refuting one case: the rules by which a certificate derives clauses, before it ends the case."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from theorycheck.core.arithmetic.work import spend
from theorycheck.core.terms import Term, Variable, walk
from theorycheck.kernel.proofs import cases, instances
from theorycheck.kernel.proofs import operators as ops
from theorycheck.kernel.proofs.algebra import Poly, Relation, Sign
from theorycheck.kernel.proofs.clauses import GOAL, KIND, Reason
from theorycheck.kernel.proofs.facts import Fact
from theorycheck.kernel.proofs.instances import Sequent
from theorycheck.kernel.proofs.knowledge import Knowledge, Line, Refused, require
from theorycheck.kernel.proofs.letters import LETTERS, pool_of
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
from theorycheck.kernel.proofs.problem import Problem
from theorycheck.kernel.proofs.sums import Ending, ended

_COMPARISONS = (">", ">=", "==")
_AXES = tuple(LETTERS)
_NO_AXIS = "a fact is read along something that is no axis"


class Lemma(NamedTuple):
    """A condition that is never false where the claim's assumptions hold."""

    condition: Term
    reason: Reason


class Theorem(NamedTuple):
    """A claim about the same MDP, with variables and assumptions of its own."""

    sequent: Sequent
    reason: Reason
    shared: frozenset[Variable]  # those of its variables that the claim has too


@dataclass(frozen=True)
class Rules:
    """What the cases of one part of a proof may use."""

    problem: Problem
    fact: Callable[[str, str], tuple[Fact, Sequent]]  # from its name and a setting
    lemmas: Mapping[str, Lemma]
    theorems: Mapping[str, Theorem]
    values: Mapping[Term, Poly]  # of the variable of an induction, in this part
    hypothesis: Lemma | None = None  # in a step of induction; the assumptions hold for it too

    def refuted(self, known: Knowledge, data: Any) -> Ending:
        for step in data["derive"]:
            spend(10_000)
            self._derive(known, step)
        return ended(known, data["end"])

    def show(self, known: Knowledge, relations: Sequence[Relation], data: Any) -> list[Line]:
        """Add each relation, by refuting its failure. Each is defined if those before it hold."""
        found: list[Line] = []
        for x, proofs in zip(relations, data, strict=True):
            if (lines := known.why(x)) is None:
                require(x.op in (*_COMPARISONS, "!="), "a term is not shown to be defined")
                failures = zip(cases.failing(x, GOAL), proofs, strict=True)
                endings = tuple(self.refuted(known.given(y), proof) for y, proof in failures)
                lines = (Line((x,), Reason("lemma", "", x), proofs=endings),)
                known.add(*lines)
            known.meet(x.poly.atoms)
            found += lines
        return found

    def _derive(self, known: Knowledge, step: Any) -> None:
        match step:
            case ["fact", str(name), model, dict(values)]:
                self._fact(known, name, known.find("model", model), values)
            case ["lemma", str(name), dict(values), bool(is_earlier)]:
                require(self.hypothesis or not is_earlier, "there is no earlier value of a count")
                self._lemma(known, self.lemmas[name], values, {} if is_earlier else self.values)
            case ["theorem", str(name), dict(values)]:
                self._theorem(known, self.theorems[name], values)
            case ["instance", atom, value] if rule := known.find("atom", atom).instance:
                needs, premises = rule(known.poly(value))
                if (grounds := _known(known, needs)) is not None:
                    for y in premises:
                        known.add(Line(y.clause, y.reason, y.after, grounds=grounds))
            case ["hypothesis"] if self.hypothesis:
                self._lemma(known, self.hypothesis, {}, {})
            case ["show", x, op, proofs] if op in (*_COMPARISONS, "!="):
                self.show(known, [Relation(known.poly(x), op)], [proofs])
            case ["read", clause, list(moves)]:
                _read(known, known.find("clause", clause), moves)
            case ["form", atom]:
                for x in instances.by_form(known.find("atom", atom)):
                    known.add(Line((x,), KIND))
            case ["bounded", atom]:
                maximum = known.find("atom", atom)
                known.add(Line((instances.bounded(maximum),), instances.why_bounded(maximum)))
            case ["attained", atom]:
                maximum = known.find("atom", atom)
                reason = Reason("law", "attained", values=(("maximum", maximum),))
                known.add(Line((instances.attained(maximum),), reason))
            case ["settled", atom] if (solution := known.find("atom", atom)).equation is not None:
                x = Relation(solution.equation, "==")
                name = "linear system" if solution.op == "solve" else "fixed point"
                known.add(Line((x,), Reason("lemma", name, x)))
            case ["largest", x]:
                y = known.poly(x)
                known.meet(ops.largest(y.axes, y).atoms)
            case ["abs", x]:
                known.meet(ops.absolute(known.poly(x)).atoms)
            case ["inverse", x] if (y := known.poly(x)).sign is Sign.POSITIVE:
                known.meet(ops.inverse(y).atoms)
            case _:
                raise Refused("a step follows no rule")

    def _fact(self, known: Knowledge, name: str, model: ops.Model, data: Any) -> None:
        fact, sequent = self.fact(name, model.setting)
        values = {x.name: _value(known, x, data[x.name]) for x in sequent.variables}
        axes = {x.name: data[x.name] for x in sequent.sets}
        require(
            all(x in _AXES and (x != "h" or "h" in model.table) for x in axes.values()), _NO_AXIS
        )
        needs, clauses = instances.of_fact(sequent, model, values | axes)
        grounds = known.grounds(needs)
        reason = Reason("fact", fact.name, fact.claim, tuple(values.items()), model)
        for clause in clauses:
            known.add(Line(clause, reason, grounds=grounds))

    def _theorem(self, known: Knowledge, theorem: Theorem, data: Any) -> None:
        """A variable that is given no value keeps its own. A model must be the claim's own."""
        values: dict[Term, Poly] = dict(self.values)
        read = set(walk(*theorem.sequent.assumptions, theorem.sequent.conclusion))
        for x in theorem.sequent.variables:
            if x.name in data or (x in read and x not in theorem.shared):
                values[x] = known.poly(data[x.name])
        needs, clauses = instances.of_sequent(theorem.sequent, self.problem.reading(values, False))
        if (grounds := _known(known, needs)) is not None:
            for clause in clauses:
                known.add(Line(clause, theorem.reason, grounds=grounds))

    def _lemma(self, known: Knowledge, lemma: Lemma, data: Any, now: Mapping[Term, Poly]) -> None:
        """Add its comparisons, up to the first side condition that is not known.

        That condition's terms are defined, so a later step can show it and take the lemma again.
        Only a variable that the assumptions do not read can be given another value.
        """
        fixed, values = set(walk(*self.problem.assumptions)), dict(now)
        free = {x.name: x for x in walk(lemma.condition) if isinstance(x, Variable)}
        grounds: tuple[Line, ...] = ()
        for name, written in data.items():
            require(free[name] not in fixed, "a lemma is used at another value of an assumed term")
            values[free[name]] = known.poly(written)
            grounds += known.grounds(
                instances.of_kind(free[name], values[free[name]], self.problem.plain)
            )
        for needs, says in instances.of_lemma(lemma.condition, self.problem.reading(values)):
            if (lines := _known(known, needs)) is None:
                return
            grounds += lines
            known.add(Line((says,), lemma.reason, grounds=grounds))


def _known(known: Knowledge, needs: Sequence[Relation]) -> tuple[Line, ...] | None:
    """The lines that give the side conditions, or None. The first that is missing is defined."""
    grounds: tuple[Line, ...] = ()
    for x in needs:
        if x.op != "defined":
            known.meet(x.poly.atoms)
        if (lines := known.why(x)) is None:
            return None
        grounds += lines
    return grounds


def _value(known: Knowledge, variable: Variable, data: Any) -> Any:
    return known.find("model", data) if variable.kind.sort == "model" else known.poly(data)


def _read(known: Knowledge, line: Line, data: Sequence[Any]) -> None:
    """Add the line as it reads after some moves. A relation between scalars stays as it is."""
    moves = [_move(known, x) for x in data]
    compares = all(x.op in _COMPARISONS for x in line.clause)
    require(compares and survives(line, moves), "a clause does not hold after its moves")
    grounds = known.grounds(nonnegative(moves, lambda x: known.why(x) is not None))
    is_strict, clause = all(map(keeps_strict, moves)), []
    for x, op in line.clause:
        if x.axes:
            for move in reversed(moves):
                require(not isinstance(move, Ahead) or "a" not in x.axes, "P is given a table")
                x = moved(move, x)
            op = ">=" if op == ">" and not is_strict else op
        clause.append(Relation(x, op))
    known.add(Line(tuple(clause), line.reason, grounds=(line, *grounds), moves=tuple(moves)))


def nonnegative(moves: Sequence[Move], is_known: Callable[[Relation], bool]) -> Iterator[Relation]:
    """What shows that no weight is negative: that itself, or that none of its factors is."""
    for weight in (x.weight for x in moves if isinstance(x, Mean) and not x.signed):
        factor, rest = weight.common(weight.atoms)
        is_whole = is_known(Relation(weight, ">="))
        parts = [weight] if is_whole else [*(x.poly for x in factor.atoms), rest]
        yield from (Relation(x, ">=") for x in parts)


def _move(known: Knowledge, data: Any) -> Move:
    match data:
        case ["element", axis, name] if axis in _AXES:
            return AtPlace(axis, known.find(f"element of {pool_of(axis)[0]}", name))
        case ["renamed", dict(axes)] if all(pool_of(x) == pool_of(y) for x, y in axes.items()):
            return Renamed(tuple(axes.items()))
        case ["at", axis, str(place)] if axis in _AXES and len(place) <= 32:
            return AtPlace(axis, int(place, 16))
        case ["mean", axis, weight, bool(signed)] if axis in ("", *_AXES):
            return Mean(axis, known.poly(weight), signed)
        case ["ahead", list(names), list(others)]:
            kernels, less = (tuple(known.find("kernel", x) for x in y) for y in (names, others))
            is_remainder = len(kernels) == 1 and len(less) == 2 and kernels[0] in less
            most = 1 if known.model.setting == "total" else 2  # only distributions are coupled
            if (is_remainder and most == 2) or (1 <= len(kernels) <= most and not less):
                return Ahead(known.model.table, kernels, less)
    raise Refused("a move follows no rule")
