"""Telling a proof that the kernel has accepted in the order, and the words, of a textbook."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from theorycheck.core.terms import Compare, Variable, conjuncts, walk
from theorycheck.kernel.proofs.algebra import Atom, Obstacle, Poly, Relation
from theorycheck.kernel.proofs.clauses import GOAL
from theorycheck.kernel.proofs.knowledge import Line
from theorycheck.kernel.proofs.letters import place_on
from theorycheck.kernel.proofs.moves import AtPlace
from theorycheck.kernel.proofs.replay import Part, Proof
from theorycheck.kernel.proofs.sums import CASE, Ending, Split, Summand
from theorycheck.prover import chains
from theorycheck.prover.abbreviations import abbreviated, formulas
from theorycheck.prover.derivation import Chain, Link, Passage, Sentence
from theorycheck.prover.grounds import lines_of, reasons_of, with_grounds
from theorycheck.prover.notation import Notation
from theorycheck.syntax.text import text

_LONGEST = 200  # characters of a formula
_WORDS = {
    "largest": "the maximum",
    "optimum": "the optimum",
    "largest action": "the best action",
    "absolute value": "the absolute value",
    "either sign": "the sign",
    "greedy": "greediness",
    "Bellman": "Bellman's equation",
    "Bellman optimality": "Bellman optimality",
    "flow": "the flow identity",
    "kinds": "the kinds",
    "attained": "that choice",
}


def cited_as(name: str) -> str:
    """What a derivation calls the fact or the law of this name."""
    return _WORDS.get(name, name)


def narrated(proof: Proof, taken: Iterable[str]) -> tuple[Passage, ...]:
    """The lemmas that were guessed come first. An author's steps have proofs of their own."""
    passages: list[Passage] = []
    for reason in reasons_of(proof):
        if reason.source == "lemma" and (lemma := proof.lemmas.get(reason)):
            passages.append(Sentence(0, "Lemma: {}.", (text(lemma.goal),)))
            passages += _whole(lemma, taken, 1)
    passages += _whole(proof, taken, 0)
    return tuple(passages if _is_legible(*formulas(passages)) else abbreviated(passages, taken))


def _whole(proof: Proof, taken: Iterable[str], depth: int) -> Iterator[Passage]:
    names = {*taken, *(x.name for x in walk(proof.goal) if isinstance(x, Variable))}
    for part in proof.parts:
        narrator = _Narrator(proof, part, names)
        for t, value in part.values.items():
            if value.atoms:
                words = "Induction step: the hypothesis is {}. Now take {}."
                yield Sentence(depth, words, (text(proof.goal), f"{text(t)} + 1"))
            else:
                yield Sentence(depth, "Base case: {}.", (f"{text(t)} == {value.constant}",))
        yield from narrator.cases(part.endings, depth + bool(part.values))


class _Narrator:
    def __init__(self, proof: Proof, part: Part, taken: Iterable[str]) -> None:
        self.notation = Notation(proof.problem.plain, taken)
        self._told: set[object] = set()  # places that have been chosen, and lines that were shown
        self._asides = 0  # how deep it is in relations that are shown on the way
        self._sides: list[list[Poly]] = []
        translation = proof.problem.reading(part.values)
        for x in conjuncts(proof.goal):
            try:
                if isinstance(x, Compare):
                    self._sides.append([translation(side).value for side in x.children])
            except Obstacle:
                continue

    def cases(self, endings: Sequence[Ending], depth: int) -> Iterator[Passage]:
        """Each way for the goal to fail. An equality that is shown both ways is told once."""
        told: list[Poly] = []
        previous: list[Passage] = []
        for ending in endings:
            goals = [x.clause[0].poly for x in lines_of(ending) if x.reason == GOAL]
            if goals and -goals[0] in told and _is_equation(ending):
                continue
            if _is_equation(ending):
                told += goals
            if (passages := list(self._ending(ending, depth))) != previous:
                yield from passages
            previous = passages

    def _ending(self, ending: Ending, depth: int) -> Iterator[Passage]:
        if not isinstance(ending, Split):
            yield from self._preliminaries(ending, depth)
            yield from self._sum(ending, depth)
            return
        yield from self._preliminaries(ending, depth, places_only=True)
        possible = [(x, then) for x, then in ending.branches if not _is_impossible(then)]
        if len(possible) <= 1:
            yield from self._ending((possible or ending.branches)[0][1], depth)
            return
        (first, then), *others = possible
        if len(others) == 1 and _reasons(then) == _reasons(others[0][1]):
            words = "Say {}; the other case goes the same way."
            yield Sentence(depth, words, (self.notation.relation(first),))
            yield from self._ending(then, depth)
            return
        for x, then in possible:
            yield Sentence(depth, "Case {}.", (self.notation.relation(x),))
            before = set(self._told)
            yield from self._ending(then, depth + 1)
            self._told = before

    def _preliminaries(
        self, ending: Ending, depth: int, places_only: bool = False
    ) -> Iterator[Passage]:
        """The relations that are shown on the way, and the places at which terms are read."""
        lines = list(lines_of(ending))
        for line in () if places_only else map(_origin, lines):
            if line.proofs and line.clause not in self._told:
                self._told.add(line.clause)
                yield Sentence(depth, "First, {}.", (self.notation.relation(line.clause[0]),))
                self._asides += 1
                yield from self.cases(line.proofs, depth + 1)
                self._asides -= 1
        for line in map(_origin, lines):
            if line.after is not None and line.after not in self._told:
                self._told.add(line.after)
                axes, x = line.axes, self.notation.relation(line.clause[0])
                where = ", ".join(
                    self.notation.index(axis, place_on(axis, line.after)) for axis in axes
                )
                words = "Suppose that {} fails at {}, and holds at every later step."
                yield Sentence(depth, words, (x, where))
        maxima = [x for line in lines for name, x in line.reason.values if name == "maximum"]
        for maximum in sorted(dict.fromkeys(maxima), key=lambda x: x.op == "at"):
            if maximum not in self._told:
                self._told.add(maximum)
                yield self._choice(maximum, depth)

    def _choice(self, maximum: Atom, depth: int) -> Sentence:
        base, places = maximum.args if maximum.op == "at" else (maximum, ())
        over, x = base.args
        chosen = ", ".join(self.notation.index(axis, place_on(axis, maximum)) for axis in over)
        if not _is_legible(self.notation.poly(x)):
            return Sentence(depth, "Let {} be where the maximum is attained.", (chosen,))
        if not places:
            return Sentence(
                depth, "Let {} be where {} is largest.", (chosen, self.notation.poly(x))
            )
        fixed = ", ".join(self.notation.index(*place) for place in places)
        words = "Let {} be where {} is largest at {}."
        return Sentence(depth, words, (chosen, self.notation.poly(x), fixed))

    def _sum(self, summands: list[Summand], depth: int) -> Iterator[Passage]:
        goals = [y.clause[0].poly for x in summands for y in x.lines if y.reason == GOAL]
        sides = next((x for x in self._sides if _differ_by(x, goals)), ())
        if all(line.reason == GOAL for x in summands for line in x.lines):
            yield Sentence(depth, "It holds by algebra.")
            return
        start, moves, rest = chains.course(summands, sides)
        write = self.notation.poly
        links = tuple(Link(x.op, write(x.right), _why(x.lines)) for x in moves)
        is_chain = _is_legible(write(start), *(x.right for x in links))
        if links and is_chain:
            yield Chain(depth, write(start), links)
        elif links:
            yield Sentence(depth, "Add multiples of these:")
            yield from self._one_by_one([x for x in summands if x not in rest], depth + 1)
        if (failure := chains.failure_of(rest)) is None:
            yield Sentence(depth, "That is absurd.")
        elif not moves:
            yield Sentence(depth, "It holds by algebra.")
        elif is_chain and (start - moves[-1].right).scaled()[1] == failure.poly:
            return
        elif (len(self._sides) == 1 and not self._asides) or _is_equation(summands):
            yield Sentence(depth, "The rest is algebra.")
        else:
            op = ">=" if failure.op == ">" else ">"
            yield Sentence(
                depth, "Hence {}.", (self.notation.relation(Relation(-failure.poly, op)),)
            )

    def _one_by_one(self, summands: list[Summand], depth: int) -> Iterator[Sentence]:
        """The relations of a chain that is too long to read, each with its factor."""
        factors: dict[tuple[Line, ...], Poly] = {}
        for x in summands:
            factors[x.lines] = factors.get(x.lines, Poly()) + x.multiplier * x.root * x.root
        for lines, factor in factors.items():
            relations = [self.notation.relation(x.clause[0]) for x in lines]
            words = " and ".join("{}" for _ in lines) + (
                " multiplied together" if lines[1:] else ""
            )
            if not lines:
                yield Sentence(depth, "{}, by signs.", (f"0 <= {self.notation.poly(factor)}",))
            elif factor.atoms:
                times = self.notation.poly(factor.scaled()[1])
                yield Sentence(depth, f"{words}, {_why(lines)}, times {{}}.", (*relations, times))
            elif factor.terms:
                yield Sentence(depth, f"{words}, {_why(lines)}.", (*relations,))


def _is_legible(*written: str) -> bool:
    return all(len(x) <= _LONGEST and "..." not in x for x in written)


def _differ_by(sides: list[Poly], goals: list[Poly]) -> bool:
    gap = (sides[0] - sides[1]).scaled()[1]
    return gap in goals or -gap in goals


def _origin(line: Line) -> Line:
    return _origin(line.grounds[0]) if line.moves else line


def _is_equation(ending: Ending) -> bool:
    """Whether only equalities are set against the goal."""
    if isinstance(ending, Split):
        return False
    return all(x.op == "==" or any(y.reason == GOAL for y in x.lines) for x in ending)


def _is_impossible(ending: Ending) -> bool:
    """Whether a case contradicts the kinds of its terms alone."""
    return all(x.reason == CASE or x.reason.name == "kinds" for x in lines_of(ending))


def _reasons(ending: Ending) -> set[tuple[str, str]]:
    return {(x.reason.source, x.reason.name) for x in with_grounds(lines_of(ending))}


def _why(lines: Sequence[Line]) -> str:
    def words(line: Line) -> str:
        match line.reason.source:
            case "step":
                return f"step {line.reason.name}"
            case "theorem":
                return f"`{line.reason.name}`"
            case "fact" | "law":
                return cited_as(line.reason.name)
            case "lemma" if line.reason.name:
                return f"the {line.reason.name}"
        return "this case" if line.reason == CASE else f"the {line.reason.source}"

    if not lines:
        return "by signs"
    is_averaged = any(not isinstance(move, AtPlace) for line in lines for move in line.moves)
    *most, last = dict.fromkeys(map(words, lines))
    reasons = f"{', '.join(most)} and {last}" if most else last
    return f"by {reasons}, averaged" if is_averaged else f"by {reasons}"
