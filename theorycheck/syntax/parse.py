"""From Python's syntax tree to a typed term. Whatever is not listed here is refused."""

import ast
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cache, partial, reduce

from theorycheck.core import build, calls, limits, sampling
from theorycheck.core.analysis import constant, constant_steps
from theorycheck.core.errors import InputError
from theorycheck.core.spreading import AxesMismatch
from theorycheck.core.terms import Call, Literal, Named, Term, conjunction, literal
from theorycheck.core.types import CONDITION, SCALAR
from theorycheck.syntax import advice, chances, loops, samples, subscripts
from theorycheck.syntax.draws import CHANCES, SAMPLERS, SAMPLING
from theorycheck.syntax.indices import refuse_listed_arrays
from theorycheck.syntax.scope import FORMS, REDUCTIONS, Function, Scope
from theorycheck.syntax.source import Source

_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}
_COMPARISONS = {ast.LtE: "<=", ast.Lt: "<", ast.GtE: ">=", ast.Gt: ">", ast.Eq: "=="}
_INSTEAD = {
    ast.Lambda: "A lambda stands only as the first argument of `iterate`, `fix` or `derivative`.",
    ast.GeneratorExp: "Put it in `sum(...)`, or in square brackets to make an array.",
    ast.Slice: "Write `f[s]` for a row, and `[f[s, a] for s in States]` for a column.",
    ast.BinOp: "The operators are + - * / ** and @. For x // y write `floor(x / y)`.",
}
_WRONG_SORT = {
    "condition": "Compare it with something, as in `x <= y`.",
    "number": "A model is read as `M.r`, a sequence or a tuple as `x[k]`, and a set as `len(X)`.",
    "model": 'Declare one with `--for "M: Model"`.',
    "set": "Write `States`, `Actions`, a declared `Set`, or `range(n)`.",
}


@cache
def _template(text: str) -> tuple[Source, ast.expr]:
    source = Source(text)
    return source, source.expression()


def read_template(text: str, scope: Scope, names: Mapping[str, Term]) -> Term:
    """The term of a fixed text of our own, in which the names stand for the given terms."""
    source, node = _template(text)
    try:
        return Parser(limited=False).term(node, replace(scope, source=source, names=names))
    except InputError as error:
        raise InputError(error.problem, error.fix) from None  # so that the use is pointed at


class Parser:
    """Reads the pieces of one claim, and counts their size against the limits."""

    def __init__(self, limited: bool = True) -> None:
        self._limited = limited
        self._terms = self._nesting = 0

    def term(self, node: ast.expr, scope: Scope) -> Term:
        self._terms += 1
        self._nesting += 1
        try:
            if self._nesting > limits.NESTING:
                raise InputError(*limits.TOO_DEEP)
            if self._terms > limits.TERMS:
                raise InputError(*limits.TOO_MANY)
            term = self._read(node, scope)
            if self._limited:
                _check_limits(term, scope)
            return term
        except InputError as error:
            if error.place:
                raise
            if isinstance(node, ast.Call):
                scope.source.refuse_grouped_digits(node.args)
            raise scope.source.error(node, error.problem, error.fix) from None
        finally:
            self._nesting -= 1

    def of_sort(self, sort: str, node: ast.expr, scope: Scope) -> Term:
        return self._checked(sort, self.term(node, scope), node, scope)

    def _checked(self, sort: str, term: Term, node: ast.expr, scope: Scope) -> Term:
        if term.type.sort == sort:
            return term
        if isinstance(node, ast.Tuple):
            scope.source.refuse_grouped_digits(node.elts)
        fix = _WRONG_SORT[sort]
        if term.type == CONDITION:
            fix = "Join conditions with `and` or `or`. For 1 or 0, write `indicator(...)`."
        elif term.type.sort == "run":
            fix = "Read a part of it, such as its `.regret`."
        elif sort == "set" and term.type == SCALAR:
            fix = f"Write `range({scope.source.segment(node)})`."
        raise scope.source.error(node, f"This is {term.type}, where a {sort} belongs.", fix)

    def _read(self, node: ast.expr, scope: Scope) -> Term:
        number, condition = (partial(self.of_sort, x, scope=scope) for x in ("number", "condition"))
        match node:
            case ast.Constant():
                return Literal(SCALAR, scope.source.number(node), scope.source.segment(node))
            case ast.Name(id=name) if name in scope.names:
                if isinstance(found := scope.names[name], Function):
                    usage = f"{name}({', '.join(found.parameters)})"
                    raise InputError(f"`{name}` is a function.", f"Write `{usage}`.")
                return found
            case ast.Name(id=name):
                self._require_word(name, node, scope, scope)
                return self._word(name, None, node, scope)
            case ast.Attribute():
                return self._attribute(node, scope)
            case ast.Call():
                return self._call(node, scope)
            case ast.BinOp(left, ast.MatMult(), right):
                return advice.product(number(left), number(right))
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                x, y = number(left), number(right)
                advice.refuse_misread_sign(scope.source.typed_sign(node), x, y)
                return _entrywise(_OPERATORS[type(op)], x, y, scope)
            case ast.UnaryOp(ast.USub(), operand):
                return build.arithmetic("neg", number(operand))
            case ast.UnaryOp(ast.UAdd(), operand):
                return number(operand)
            case ast.UnaryOp(ast.Not(), operand):
                return build.negation(condition(operand))
            case ast.BoolOp(op, values):
                return build.logic(
                    "and" if isinstance(op, ast.And) else "or", *map(condition, values)
                )
            case ast.Compare(left, ops, others):
                sides = [number(side) for side in (left, *others)]
                return conjunction(tuple(map(partial(_comparison, scope), ops, sides, sides[1:])))
            case ast.IfExp(test, then, otherwise):
                truth = self.of_sort("condition", test, replace(scope, entrywise=False))
                return build.where(truth, self.term(then, scope), self.term(otherwise, scope))
            case ast.Subscript():
                return subscripts.read(self, node, scope)
            case ast.List(items):
                return build.stack(*map(number, items))
            case ast.ListComp():
                return loops.array(self, node, scope)
            case ast.Tuple(items) if items:
                return build.record(*(self.term(x, scope) for x in items))
        fix = _INSTEAD.get(type(node), "A claim holds numbers, words, arithmetic and comparisons.")
        raise InputError("This is Python, but not in the claim language.", fix)

    def _attribute(self, node: ast.Attribute, scope: Scope) -> Term:
        owner = self.term(node.value, scope)
        if owner.type.sort == "run":
            return chances.field(owner, node.attr, scope.setting)
        if owner.type.is_path and not owner.type.copies:
            return sampling.path_field(owner, node.attr)
        if owner.type.sort == "number" and node.attr == "T":
            return self._word("transpose", (owner,), node, scope)
        inner = replace(scope, model=self._checked("model", owner, node.value, scope))
        self._require_word(node.attr, node, scope, inner)
        return self._word(node.attr, None, node, inner)

    def _call(self, node: ast.Call, scope: Scope) -> Term:
        inner = scope
        match node.func:
            case ast.Name(id=name) if name in scope.names:
                return self._own_function(scope.names[name], node, scope)
            case ast.Name(id=name):
                pass
            case ast.Attribute(value=owner, attr=name):
                inner = replace(scope, model=self.of_sort("model", owner, scope))
            case _:
                raise scope.source.error(node.func, "This is no function.", "A product needs `*`.")
        if name == "mdp":
            return self._replace(node, scope, inner.model)
        if name in SAMPLING and inner is scope:
            return samples.read(self, name, node, replace(scope, entrywise=False))
        if name in SAMPLERS:
            fix = f'Name it with `--draw "x = {SAMPLERS[name].usage}"`, or `x = draw(...)`.'
            raise InputError(f"`{name}` is a draw, and needs a name of its own.", fix)
        if name not in FORMS or name in SAMPLING:
            self._require_word(name, node, scope, inner)
        if node.keywords:
            problem = f"`{name}` takes no named arguments."
            raise scope.source.error(node.keywords[0], problem, "Give them in order.")
        scope = replace(scope, entrywise=name == "indicator")
        match name, node.args:
            case _ if name in CHANCES:
                return chances.chance(self, name, node, scope)
            case "iterate", _:
                return loops.iterate(self, node, scope)
            case "fix", _:
                return loops.fixed_point(self, node, scope)
            case "derivative", _:
                return loops.derivative(self, node, scope)
            case _, [ast.GeneratorExp() as loop] if name in REDUCTIONS:
                return loops.reduction(self, name, loop, scope)
            case "all" | "any", [ast.ListComp() as listed]:
                return loops.reduction(self, name, listed, scope)
            case "all" | "any", _:
                fix = (
                    f"Write `{name}(... for s in States)`. A comparison already means every entry."
                )
                raise InputError(f"`{name}` is only for loops.", fix)
            case "range", [_] | [_, _]:
                ends = [literal(0), *(self.of_sort("number", x, scope) for x in node.args)]
                return build.whole_range(*ends[-2:])
            case "range", _:
                raise InputError(
                    "This range is not in the language.", "Write `range(n)` or `range(a, b)`."
                )
        args = tuple(self.term(arg, scope) for arg in node.args)
        if name in ("sum", "prod", "max", "min") and len(args) == 1:
            refuse_listed_arrays(name, node.args[0], args[0])
        if name in ("max", "min") and len(args) > 2:
            scope.source.refuse_grouped_digits(node.args)
            return reduce(lambda x, y: self._word(name, (x, y), node.func, inner), args)
        return self._word(name, args, node.func, inner)

    def _require_word(self, name: str, node: ast.expr, scope: Scope, inner: Scope) -> None:
        """Refuse the name at the head of the node, unless it is a word of the inner scope."""
        if inner.knows(name):
            return
        head = node.func if isinstance(node, ast.Call) else node

        def works(other: str) -> bool:
            is_own = isinstance(head, ast.Name) and other in scope.names
            is_readable = is_own or inner.knows(other) or (head is not node and other in FORMS)
            with suppress(InputError):
                return is_readable and bool(Parser().term(_renamed(node, other), scope))
            return False

        raise inner.unknown(name, head, head is not node, works)

    def _word(self, name: str, args: tuple[Term, ...] | None, at: ast.expr, scope: Scope) -> Call:
        signatures = scope.words[name]
        if args is None and all(word.parameters is not None for word in signatures):
            fix = f"Write `{signatures[0].usage}`, or declare a variable of that name."
            star = f" The optimal one is `{name}star`." if f"{name}star" in scope.words else ""
            transpose = " A transpose is `x.T`." if name == "T" else ""
            raise InputError(f"`{name}` is a function.", fix + star + transpose)
        if args is not None and all(word.parameters is None for word in signatures):
            fix = f"Write `{name}[...]` for an entry, or `{name} * (...)` for a product."
            if name == "A":
                fix = "`A` is the number of actions. The advantage is `Adv(pi)`."
            raise scope.source.error(at, f"`{name}` is no function.", fix)
        return calls.call(signatures, args, scope.model)

    def _own_function(self, function: Term | Function, node: ast.Call, scope: Scope) -> Term:
        name = scope.source.segment(node.func)
        if not isinstance(function, Function):
            fix = f"An entry is `{name}[...]`. " if function.type.axes else ""
            hides = f" It hides the word `{name}`: rename it." if scope.knows(name) else ""
            problem = f"`{name}` is {function.type}, and no function."
            raise scope.source.error(node.func, problem, f"{fix}A product needs `*`.{hides}")
        if node.keywords or len(node.args) != len(function.parameters):
            usage = f"{name}({', '.join(function.parameters)})"
            raise InputError(
                f"These are not the arguments of `{name}`.",
                f"Write `{usage}`, in order and unnamed.",
            )
        return self.call(function, tuple(self.term(x, scope) for x in node.args), scope.drawing)

    def call(
        self, function: Function, args: tuple[Term, ...], drawing: sampling.Drawing | None = None
    ) -> Named:
        inner = function.scope.with_names(dict(zip(function.parameters, args, strict=True)))
        body = self.term(function.body, replace(inner, drawing=drawing))
        return Named(body.type, body, function.name, args)

    def _replace(self, node: ast.Call, scope: Scope, model: Term | None) -> Term:
        names = [keyword.arg or "" for keyword in node.keywords]
        if node.args or not set(names) <= set(calls.PARTS) or len(set(names)) < len(names):
            fix = "Write `mdp(P=..., r=..., gamma=..., mu=...)`, with any of them."
            raise InputError("`mdp` replaces parts by name.", fix)
        parts = {x.arg or "": self.of_sort("number", x.value, scope) for x in node.keywords}
        return calls.replaced(model, scope.setting, parts)


def _check_limits(term: Term, scope: Scope) -> None:
    if term.depth > limits.DEPTH:
        raise InputError(*limits.TOO_DEEP)
    constant(term)
    if constant_steps(term) > scope.steps:
        raise InputError(*limits.TOO_LONG)
    if term.type.sort == "number" and not (isinstance(term, Call) and term.word.name == "P"):
        scope.check_entries(term.type.axes)


def _renamed(node: ast.expr, name: str) -> ast.expr:
    """The node with another name at its head."""
    node = copy(node)
    if isinstance(node, ast.Call):
        node.func = _renamed(node.func, name)
    else:
        setattr(node, "id" if isinstance(node, ast.Name) else "attr", name)
    return node


def _entrywise(op: str, left: Term, right: Term, scope: Scope) -> Term:
    try:
        return (build.arithmetic if op in _OPERATORS.values() else build.compare)(op, left, right)
    except AxesMismatch as mismatch:
        raise InputError(mismatch.problem, advice.indexed(op, left, right, scope)) from None


def _comparison(scope: Scope, op: ast.cmpop, left: Term, right: Term) -> Term:
    if type(op) in _COMPARISONS:
        return _entrywise(_COMPARISONS[type(op)], left, right, scope)
    if not isinstance(op, ast.NotEq):
        raise InputError("This comparison is not in the language.", "Use <=, <, >=, > or ==.")
    if (left.type.axes or right.type.axes) and not scope.entrywise:
        fix = "Write `not x == y` for some entry, or `abs(x - y) > 0` for every entry."
        raise InputError("`!=` between vectors or tables is ambiguous.", fix)
    return build.negation(_entrywise("==", left, right, scope))
