"""Telling a proof that the kernel has accepted in the order, and the words, of a textbook."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

from theorycheck.core.terms import Compare, Variable, conjuncts, walk
from theorycheck.kernel.proofs.algebra import Atom, Obstacle, Poly, Relation
from theorycheck.kernel.proofs.cases import compared
from theorycheck.kernel.proofs.clauses import GOAL, KIND, Disjunction, normal
from theorycheck.kernel.proofs.knowledge import Line
from theorycheck.kernel.proofs.letters import place_on
from theorycheck.kernel.proofs.replay import Part, Proof
from theorycheck.kernel.proofs.sums import CASE, Ending, Split, Summand
from theorycheck.prover import bounds, chains
from theorycheck.prover.abbreviations import abbreviated, formulas
from theorycheck.prover.derivation import Chain, Link, Passage, Sentence
from theorycheck.prover.grounds import (
    chosen_by,
    is_averaged,
    lines_of,
    origin,
    reasons_of,
    with_grounds,
)
from theorycheck.prover.notation import Notation
from theorycheck.prover.restating import at_any_entry, is_about, with_shown
from theorycheck.syntax.text import text

_LONGEST = 200  # characters of a formula
_LEAST_REPEATED = 2  # links at the end of a chain that are not printed twice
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
        yield from narrator.goal(part.endings, depth + bool(part.values))


class _Narrator:
    def __init__(self, proof: Proof, part: Part, taken: Iterable[str]) -> None:
        self.notation = Notation(proof.problem.plain, taken)
        self._told: set[object] = set()  # places that have been chosen, and lines that were shown
        self._asides = 0  # how deep it is in relations that are shown on the way
        self._told_links: set[tuple[object, ...]] = set()  # the ends of chains
        self._sides: list[list[Poly]] = []  # of each comparison of the goal
        self._comparisons: set[Disjunction] = set()
        self._entries: dict[Atom, list[Poly]] = {}  # the sides at any entry, by what names it
        translation = proof.problem.reading(part.values)
        for x in (x for x in conjuncts(proof.goal) if isinstance(x, Compare)):
            with suppress(Obstacle):
                self._sides.append([translation(side).value for side in x.children])
                self._comparisons.add((normal(compared(x, translation)[1]),))

    def goal(self, endings: Sequence[Ending], depth: int) -> Iterator[Passage]:
        """A comparison of arrays is shown at any entry, if it can be, and else at the worst."""
        restated: list[Ending] = []
        for ending in (with_shown(x, self._comparisons) for x in endings):
            if found := next(filter(None, (at_any_entry(ending, x) for x in self._sides)), None):
                self._entries[found.maximum] = found.sides
            restated += found.endings if found else [ending]
        yield from self.cases(restated, depth)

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
        lines = list(lines_of(ending))
        yield from self._any_entry(ending, depth)
        if not isinstance(ending, Split):
            yield from self._shown_first(lines, depth)
            yield from self._sum(ending, depth)
            return
        yield from self._places(lines, depth)
        possible = [(x, then) for x, then in ending.branches if not _is_impossible(then)]
        if len(possible) <= 1:
            yield from self._ending((possible or ending.branches)[0][1], depth)
            return
        (first, then), *others = possible
        if len(others) == 1 and _reasons(then) == _reasons(others[0][1]):
            words = "Say {}; the other case goes the same way."
            yield Sentence(depth, words, (self._case(first, ending),))
            yield from self._ending(then, depth)
            return
        for x, then in possible:
            yield Sentence(depth, "Case {}.", (self._case(x, ending),))
            before = set(self._told)
            yield from self._ending(then, depth + 1)
            self._told = before

    def _any_entry(self, ending: Ending, depth: int) -> Iterator[Passage]:
        for maximum, sides in self._entries.items():
            if maximum not in self._told and is_about(sides, ending):
                self._told.add(maximum)
                yield Sentence(depth, "Take any {}.", (self._place_of(maximum),))

    def _shown_first(self, lines: Sequence[Line], depth: int) -> Iterator[Passage]:
        """The relations that are shown on the way."""
        for line in map(origin, lines):
            if line.proofs and line.clause not in self._told:
                self._told.add(line.clause)
                yield Sentence(depth, "First, {}.", (self.notation.relation(line.clause[0]),))
                self._asides += 1
                yield from self.cases(line.proofs, depth + 1)
                self._asides -= 1

    def _places(self, lines: Sequence[Line], depth: int) -> Iterator[Passage]:
        """The places at which the lines read their terms."""
        for line in map(origin, lines):
            if line.after is not None and line.after not in self._told:
                self._told.add(line.after)
                axes, x = line.axes, self.notation.relation(line.clause[0])
                where = ", ".join(
                    self.notation.index(axis, place_on(axis, line.after)) for axis in axes
                )
                words = "Suppose that {} fails at {}, and holds at every later step."
                yield Sentence(depth, words, (x, where))
        maxima = [x for x in map(chosen_by, lines) if x is not None]
        for maximum in sorted(dict.fromkeys(maxima), key=lambda x: x.op == "at"):
            if maximum not in self._told:
                self._told.add(maximum)
                yield self._choice(maximum, depth)

    def _place_of(self, maximum: Atom) -> str:
        axes = maximum.base.args[0]
        return ", ".join(self.notation.index(axis, place_on(axis, maximum)) for axis in axes)

    def _case(self, x: Relation, split: Split) -> str:
        """`abs(y) == y` is told as `y >= 0`."""
        sizes = [atom for atom in x.poly.atoms if atom.base.op == "abs"]
        if split.line and split.line.reason.name == "either sign" and len(sizes) == 1:
            c = x.poly.coefficient(sizes[0]).constant or 1
            return f"{self.notation.poly(sizes[0].poly - x.poly * Fraction(1, c))} >= 0"
        return self.notation.relation(x)

    def _choice(self, maximum: Atom, depth: int) -> Sentence:
        places = maximum.args[1] if maximum.op == "at" else ()
        chosen, (_, x) = self._place_of(maximum), maximum.base.args
        if not _is_legible(self.notation.poly(x)):
            return Sentence(depth, "Let {} be where the maximum is attained.", (chosen,))
        if not places:
            return Sentence(
                depth, "Let {} be where {} is largest.", (chosen, self.notation.poly(x))
            )
        fixed = ", ".join(self.notation.index(*place) for place in places)
        words = "Let {} be where {} is largest at {}."
        return Sentence(depth, words, (chosen, self.notation.poly(x), fixed))

    def _untold(self, start: Poly, links: list[chains.Link]) -> list[chains.Link]:
        """The links before the chain joins one that has been printed."""
        told = (k for k, end in enumerate(_ends(start, links)) if k and end in self._told_links)
        return links[: next(told, None)]

    def _words(self, x: Poly) -> set[str]:
        return set(re.findall(r"\w+", self.notation.poly(x))) - {*self.notation.indices.values()}

    def _sum(self, summands: list[Summand], depth: int) -> Iterator[Passage]:
        lines = list(lines_of(summands))
        if several := bounds.by_place(summands, self._entries):
            yield from self._bounds(*several, chains.failure_of(summands), depth)
            return
        yield from self._places(lines, depth)
        if all(line.reason == GOAL for line in lines):
            yield Sentence(depth, "It holds by algebra.")
            return
        every = *self._sides, *self._entries.values()
        sides = next((x for x in every if is_about(x, summands)), ())
        start, links, rest = chains.ordered(summands, sides)
        chain = self._chain(start, links, depth)
        yield from chain or self._one_by_one([x for x in summands if x not in rest], depth)
        if (failure := chains.failure_of(rest)) is None:
            yield Sentence(depth, "That is absurd.")
        elif not links:
            yield Sentence(depth, "It holds by algebra.")
        elif chain and (start - links[-1].right).scaled()[1] == failure.poly:
            return
        elif self._is_whole_goal or _is_equation(summands):
            yield Sentence(depth, "The rest is algebra.")
        else:
            yield Sentence(depth, "Hence {}.", (self._denial(failure),))

    @property
    def _is_whole_goal(self) -> bool:
        return len(self._sides) == 1 and not self._asides

    def _denial(self, failure: Relation) -> str:
        return self.notation.relation(Relation(-failure.poly, ">=" if failure.op == ">" else ">"))

    def _bounds(
        self, each: list[bounds.Bound], others: list[Summand], failure: Relation | None, depth: int
    ) -> Iterator[Passage]:
        for k, (start, summands) in enumerate(each):
            links = chains.in_order(start, summands)
            if k < len(each) - 1 and next(_ends(start, links), None) in self._told_links:
                continue
            places = list(self._places(list(lines_of(summands)), depth))
            yield from places if places or not k else [Sentence(depth, "Next:")]
            yield from self._chain(start, links, depth) or self._one_by_one(summands, depth)
        others = [x for x in others if any(y.reason not in (GOAL, KIND) for y in x.lines)]
        lines = [x for x in lines_of(others) if x.reason not in (GOAL, KIND)]
        yield from self._places(lines, depth)
        why = _why(lines) if lines else "by algebra"
        if is_averaged(lines):  # too much to leave to the reader
            yield from self._one_by_one(others, depth)
            why = "by algebra"
        if failure and not self._is_whole_goal and _is_legible(claim := self._denial(failure)):
            yield Sentence(depth, f"These bounds give {{}}, {why}.", (claim,))
        else:
            yield Sentence(depth, f"The rest follows from these bounds {why}.")

    def _chain(self, start: Poly, links: list[chains.Link], depth: int) -> list[Passage]:
        """Nothing, if it has no links or is too long to read."""
        fresh, write = self._untold(start, links), self.notation.poly
        # The first link is kept if it unfolds a word, or if the chain would only restate the goal.
        skips_choice = len(links) > 2 and self._words(links[0].right) <= self._words(start)
        short = chains.shortened(fresh, skips_choice)
        told = tuple(Link(x.op, write(x.right), _why(x.lines)) for x in short)
        if not (told and _is_legible(write(start), *(x.right for x in told))):
            return []
        if len(fresh) < len(links):
            return [Chain(depth, write(start), told), Sentence(depth, "It goes on as above.")]
        self._told_links.update(_ends(start, links))
        return [Chain(depth, write(start), told)]

    def _one_by_one(self, summands: list[Summand], depth: int) -> Iterator[Sentence]:
        """The relations of a chain that is too long to read, each with its factor."""
        factors: dict[tuple[Line, ...], Poly] = {}
        for x in summands:
            factors[x.lines] = factors.get(x.lines, Poly()) + x.multiplier * x.root * x.root
        if factors:
            yield Sentence(depth, "Add multiples of these:")
        for lines, factor in factors.items():
            written = [self.notation.relation(x.clause[0]) for x in lines]
            words = " and ".join("{}" for _ in lines)
            words += f" multiplied together, {_why(lines)}" if lines[1:] else f", {_why(lines)}"
            if not lines:
                yield Sentence(depth + 1, "{}, by signs.", (f"0 <= {self.notation.poly(factor)}",))
            elif factor.atoms:
                times = self.notation.poly(factor.scaled()[1])
                yield Sentence(depth + 1, f"{words}, times {{}}.", (*written, times))
            elif factor.terms:
                yield Sentence(depth + 1, f"{words}.", (*written,))


def _ends(start: Poly, links: list[chains.Link]) -> Iterator[tuple[object, ...]]:
    """The chain from each of its expressions on, as long as enough links are left."""
    expressions = [start, *(x.right for x in links)]
    for k in range(len(links) + 1 - _LEAST_REPEATED):
        yield expressions[k], *((x.op, x.right, _why(x.lines)) for x in links[k:])


def _is_legible(*written: str) -> bool:
    return all(len(x) <= _LONGEST and "..." not in x for x in written)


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
    phrases = list(dict.fromkeys(map(words, lines)))
    if cited_as("attained") in phrases and len(phrases) > 2:  # the choice then includes the case
        phrases = [x for x in phrases if x != "this case"]
    *most, last = phrases
    reasons = f"{', '.join(most)} and {last}" if most else last
    return f"by {reasons}, averaged" if is_averaged(lines) else f"by {reasons}"
