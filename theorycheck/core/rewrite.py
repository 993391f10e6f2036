"""Rewriting and substitution. Every transformation of a claim is one from terms to terms.

A term is rebuilt by its constructor from its parts as they are written. So a new part may have
other axes than the old one, and the result is the term that reading its text would give. An
ill-typed result raises `InputError`.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import fields, replace
from functools import cache
from typing import Any, TypeAlias

from theorycheck.core import build, calls, sampling
from theorycheck.core.errors import InputError
from theorycheck.core.spreading import spread
from theorycheck.core.terms import (
    Affine,
    Arithmetic,
    Bound,
    Call,
    Chance,
    Checked,
    Clause,
    Compare,
    Derivative,
    Fix,
    Form,
    Get,
    Index,
    Item,
    Iterate,
    Logic,
    Matrix,
    Named,
    Not,
    Optimise,
    Part,
    Programme,
    Range,
    Reduce,
    Replace,
    Sample,
    Spread,
    Stack,
    Tabulate,
    Term,
    Tuple,
    Where,
    level_above,
    literal,
    written,
)
from theorycheck.core.types import number

# Gives what a term becomes, or None to rewrite its parts instead.
Rule: TypeAlias = Callable[[Term], Term | None]


def rewrite(term: Term, rule: Rule) -> Term:
    """The term with the rule applied, from the root down, to each outermost part that it fits."""

    @cache
    def visit(x: Term) -> Term:
        return rule(x) or rebuilt(x, visit)

    return visit(term)


def substitute(term: Term, replacements: Mapping[Term, Term]) -> Term:
    """The term with each key replaced. A bound variable that would capture one is renamed."""
    incoming = frozenset().union(*(x.free for x in replacements.values()))

    def rule(x: Term) -> Term | None:
        if x in replacements:
            return replacements[x]
        if not x.binds:
            return None
        visible = {old: new for old, new in replacements.items() if old.free.isdisjoint(x.binds)}
        level = max(level_above(x, *visible.values()), 1 + max(y.level for y in x.binds))
        renamed: dict[Term, Term] = {
            y: Bound(y.type, y.name, level + k) for k, y in enumerate(x.binds) if y in incoming
        }
        if len(visible) == len(replacements) and not renamed:
            return None
        return rebuilt(x, lambda part: substitute(part, visible | renamed))

    return rewrite(term, rule)


def renamed_apart(term: Term, taken: Collection[Bound]) -> Term:
    """A loop with new variables in place of those of its indices that are taken.

    The body of a word or a let is read apart from its place of use, so its loops may reuse a
    variable from around that place.
    """
    if not isinstance(term, Tabulate | Reduce | Iterate):
        return term
    indices = term.binds[1:] if isinstance(term, Iterate) else term.binds
    if not (clashes := [x for x in indices if x in taken]):
        return term
    level = level_above(term, *term.binds, *taken)
    new: dict[Term, Term] = {x: Bound(x.type, x.name, level + k) for k, x in enumerate(clashes)}
    return rebuilt(term, lambda part: substitute(part, new))


def rebuilt(term: Term, change: Callable[[Term], Term]) -> Term:
    """The term with a function applied to each of its children."""
    new = {x: change(x) for x in term.children}
    if all(x is y for x, y in new.items()):
        return term

    def parts(*old: Term) -> list[Term]:
        """Children that keep their type keep their spreading, which may have been ambiguous."""
        keeps_types = all(new[x].type.axes == x.type.axes for x in old)
        return [new[x] if keeps_types else written(new[x]) for x in old]

    match term:
        case Spread(term=inner, places=places) if new[inner].type.axes == inner.type.axes:
            return spread(new[inner], term.type.axes, places)
        case Spread(term=inner):
            return new[inner]
        case Checked(term=inner, domain=domain):
            return build.checked(new[inner], domain)
        case Arithmetic(op=op, args=args):
            return build.arithmetic(op, *parts(*args))
        case Compare(op=op, left=left, right=right):
            return build.compare(op, *parts(left, right))
        case Logic(op=op, args=args):
            return build.logic(op, *parts(*args))
        case Not(term=inner):
            return build.negation(new[inner])
        case Where(condition=condition, then=then, otherwise=otherwise):
            return build.where(new[condition], *parts(then, otherwise))
        case Get() | Index():
            return build.get(*(new[x] for x in term.children))
        case Item(record=record, position=position):
            return build.get(new[record], literal(position))
        case Stack(items=items):
            return build.stack(*parts(*items))
        case Tuple(items=items):
            record = build.record(*parts(*items))
            return Tuple(replace(term.type, items=record.type.items), record.children)
        case Matrix(op="@", args=args):
            return build.product(*parts(*args))
        case Matrix(op=op, args=args):
            return Matrix(term.type, op, tuple(parts(*args)))
        case Range(start=start, stop=stop):
            return build.whole_range(new[start], new[stop])
        case Clause(index=index, over=over, guard=guard):
            return build.clause(_bound(new[index]), new[over], guard and new[guard])
        case Tabulate(clause=clause, body=body):
            return build.tabulate(_clause(new[clause]), new[body])
        case Reduce(op=op, clauses=clauses, body=body):
            return build.reduction(op, [_clause(new[x]) for x in clauses], new[body])
        case Iterate():
            return _iterate(term, new)
        case Part(model=model, name=name) if model:
            return calls.part(name, new[model], model.type.setting)
        case Replace(model=model, names=names, args=args):
            given = dict(zip(names, parts(*args), strict=True))
            return calls.replaced(model and new[model], term.type.setting, given)
        case Call(word=word, args=args, model=model):
            given_args = None if word.parameters is None else parts(*args)
            return calls.call(word.library.overloads(word), given_args, model and new[model])
        case Named(name=name, args=named_args, body=body):
            new_args = named_args and tuple(new[x] for x in named_args)
            return Named(new[body].type, new[body], name, new_args)
        case Fix(state=state, body=body, start=start, regular=regular):
            bound = _bound(new[state])
            return build.fix(
                bound.name, bound.level, _as_rule(bound, new[body]), new[start], regular
            )
        case Optimise() | Derivative() | Programme() | Affine():
            return _with_children(term, new)
        case Form(body=body, template=template, args=args):
            return Form(new[body].type, new[body], template, tuple(new[x] for x in args))
        case Sample(rows=rows, site=site, turns=turns):
            return sampling.sample(written(new[rows]), site, tuple(new[x] for x in turns))
        case Chance(op=op, body=body):
            return Chance(number(*new[body].type.axes), op, new[body])
    return term  # a draw, or a field of one: its arguments are fixed with it


def _iterate(term: Iterate, new: Mapping[Term, Term]) -> Term:
    state, step = _bound(new[term.state]), term.step and _bound(new[term.step])
    update = _as_rule(state, new[term.body])
    return build.iterate(state.name, state.level, step, update, new[term.start], new[term.count])


def _as_rule(state: Bound, body: Term) -> Callable[[Bound], Term]:
    """The body as a function of its state, whose type may have changed."""
    return lambda other: body if other is state else substitute(written(body), {state: other})


def _with_children(term: Term, new: Mapping[Term, Term]) -> Term:
    """The same form around other children, each of which must keep its axes.

    The body of an optimum or a derivative is rewritten beside what is written. That is right for
    substituting a variable; to edit what is written, build the form anew.
    """
    if any(x.type.axes != y.type.axes for x, y in new.items()):
        raise InputError("A part of an optimum or a derivative cannot change its axes.")

    def changed(part: Any) -> Any:
        return tuple(map(changed, part)) if isinstance(part, tuple) else new.get(part, part)

    return type(term)(*(changed(getattr(term, x.name)) for x in fields(term)))


def _bound(term: Term) -> Bound:
    assert isinstance(term, Bound)
    return term


def _clause(term: Term) -> Clause:
    assert isinstance(term, Clause)
    return term
