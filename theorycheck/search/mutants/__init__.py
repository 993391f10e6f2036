"""Mutants of a claim: its terms, with one thing changed."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from theorycheck.core.errors import InputError
from theorycheck.core.rewrite import substitute
from theorycheck.core.terms import Bound, Named, Term, walk, written
from theorycheck.search.mutants.edits import Change, Context, Edit, Editor
from theorycheck.search.mutants.positions import remade
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.lets import Let, lets
from theorycheck.syntax.orders import is_misplaced
from theorycheck.syntax.readings import refusal
from theorycheck.syntax.scope import Function
from theorycheck.syntax.text import text

__all__ = ["Change", "Mutant", "mutants"]


@dataclass(frozen=True)
class Mutant:
    claim: Claim
    change: Change
    old: Term
    new: Term | None = None  # None if the old was dropped
    where: str = ""  # the let that was edited, if it was not the conclusion

    @property
    def edits_conclusion(self) -> bool:
        return not self.where and self.change is not Change.ASSUMPTION

    def __str__(self) -> str:
        edit = f"{text(self.old)} -> {text(self.new)}" if self.new else f"without {text(self.old)}"
        return f"in {self.where}: {edit}" if self.where else edit


def mutants(claim: Claim) -> list[Mutant]:
    """Every distinct mutant that is well typed, mildest first."""
    found: dict[tuple[Term, ...], Mutant] = {}
    for mutant in sorted(_candidates(claim), key=lambda x: list(Change).index(x.change)):
        found.setdefault((*mutant.claim.assumptions, mutant.claim.conclusion), mutant)
    found.pop((*claim.assumptions, claim.conclusion), None)
    return [x for x in found.values() if not (is_misplaced(x.claim) or refusal(x.claim))]


def _candidates(claim: Claim) -> Iterator[Mutant]:
    stated, editor = claim.stated_assumptions, Editor(claim)
    for k, assumption in enumerate(stated):
        rest = claim.revised(assumptions=stated[:k] + stated[k + 1 :])
        yield Mutant(rest, Change.ASSUMPTION, assumption)
    for edit in editor.edits(claim.conclusion, Context(claim.scope.names, direction=1)):
        yield Mutant(claim.revised(edit.whole), edit.change, edit.old, edit.new)
    fixed_by_draws = {x.name for x in walk(*claim.draws) if isinstance(x, Named)}
    for let in reversed(lets(claim)):
        name = let.head.name
        for edit in () if name in fixed_by_draws else _of_let(editor, let.head):
            with suppress(InputError):
                edited = _redefined(claim, let, edit.whole)
                yield Mutant(edited, edit.change, edit.old, edit.new, name)


def _of_let(editor: Editor, head: Named) -> Iterator[Edit]:
    """The edits of a let's body, given all the places at which the editor has met the let."""
    uses, names = editor.uses[head.name], editor.claim.scope.names
    parameters = {x.name: x for x in head.args or () if isinstance(x, Bound)}
    own = names[head.name]
    if not uses or (isinstance(own, Function) and tuple(parameters) != own.parameters):
        return
    directions = {x.direction for x in uses}
    direction = directions.pop() if len(directions) == 1 else 0
    context = Context({**names, **parameters}, direction, any(x.is_bounded for x in uses))
    yield from editor.edits(head.body, context)


def _redefined(claim: Claim, let: Let, body: Term) -> Claim:
    """The claim with another body for a let. Raises `InputError` if a use would change its type."""
    head = let.head

    @cache
    def visit(term: Term) -> Term:
        if not any(isinstance(x, Named) and x.name == head.name for x in walk(term)):
            return term
        if not (isinstance(term, Named) and term.name == head.name):
            return remade(term, visit)
        args = term.args and tuple(map(visit, term.args))
        new = written(substitute(body, dict(zip(head.args or (), args or (), strict=True))))
        if new.type != term.type:
            raise InputError(f"`{head.name}` would change its type.")
        return Named(new.type, new, head.name, args)

    lines = list(claim.statement.let)
    lines[let.position] = f"{text(head)} = {text(body)}"
    # A function in a scope is its old text, so each let is replaced there by its edited term.
    names = {name: visit(x) for name, x in claim.scope.names.items() if isinstance(x, Term)}
    names |= {x.head.name: visit(x.head) for x in lets(claim)}
    return replace(
        claim,
        statement=replace(claim.statement, let=tuple(lines)),
        assumptions=tuple(map(visit, claim.assumptions)),
        conclusion=visit(claim.conclusion),
        greedy={policy: visit(table) for policy, table in claim.greedy.items()},
        scope=replace(claim.scope, names=names),
    )
