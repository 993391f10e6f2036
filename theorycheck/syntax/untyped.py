"""LaTeX for text in the language's syntax that has no type, as some lines of a derivation have not.

The prover may multiply arrays whose axes the language would not align, or bind an index that has no
name. Each part that is a term is printed as one, and the rest by its syntax alone.
"""

import ast
import builtins
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from theorycheck.core.errors import InputError
from theorycheck.core.terms import Term
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.latex import at_least, bracketed, factor, filled, latex, name
from theorycheck.syntax.text import ATOM, PRODUCT

_RELATIONS = {
    ast.Eq: "=",
    ast.NotEq: r"\ne",
    ast.Lt: "<",
    ast.LtE: r"\le",
    ast.Gt: ">",
    ast.GtE: r"\ge",
}
_LOOPS = ("sum", "max", "min", "prod")


class _Piece(NamedTuple):
    """A formula, with the brackets that it needs in each position."""

    bare: str
    summand: str  # after a sign, or as the last factor
    factor: str  # before another factor
    atom: str  # under a power or an index


def _atom(x: str) -> _Piece:
    return _Piece(x, x, x, x)


def _product(x: str) -> _Piece:
    return _Piece(x, x, x, bracketed(x))


def _operator(x: str) -> _Piece:
    """Such as a sum, which would seem to reach over a factor that followed."""
    return _Piece(x, x, bracketed(x), bracketed(x))


def _sum(x: str) -> _Piece:
    return _Piece(x, *[bracketed(x)] * 3)


class _Printer:
    def __init__(self, claim: Claim, read: Callable[[str], Term]) -> None:
        self._words, self._read = claim.scope.vocabulary[claim.setting], read
        self._sequences = {x.name for x in claim.variables if x.kind.item}

    def piece(self, node: ast.expr) -> _Piece:
        with suppress(InputError):
            x = self._read(ast.unparse(node))
            return _Piece(latex(x), at_least(PRODUCT, x), factor(x), at_least(ATOM, x))
        match node:
            case ast.Name(id=title):
                return _atom(name(title))
            case ast.Attribute(value=model, attr=title):
                return _atom(filled(title, "", None, self.piece(model).bare))
            case ast.Slice():
                return _atom(r"\cdot")
            case ast.Constant(value=builtins.Ellipsis):
                return _atom(r"\ldots")
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return _sum(f"-{self.piece(operand).summand}")
            case ast.BinOp(left=left, op=op, right=right):
                return self._operation(self.piece(left), op, self.piece(right))
            case ast.Compare(left=left, ops=[op], comparators=[right]) if type(op) in _RELATIONS:
                sign = _RELATIONS[type(op)]
                return _sum(f"{self.piece(left).bare} {sign} {self.piece(right).bare}")
            case ast.Subscript(value=array, slice=indices):
                places = indices.elts if isinstance(indices, ast.Tuple) else [indices]
                entry = "{{{}}}_{{{}}}" if self._is_sequence(array) else "{}({})"
                return _atom(entry.format(self.piece(array).atom, self._listed(places)))
            case ast.Lambda(args=parameters, body=body):
                variables = ", ".join(name(x.arg) for x in parameters.args)
                return _sum(rf"{variables} \mapsto {self.piece(body).bare}")
            case ast.Call(func=function, args=args, keywords=[]):
                return self._call(function, args)
        raise InputError(f"`{ast.unparse(node)}` has no LaTeX.")

    def _is_sequence(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and node.id in self._sequences

    def _listed(self, nodes: list[ast.expr]) -> str:
        return ", ".join(self.piece(x).bare for x in nodes)

    def _operation(self, x: _Piece, op: ast.operator, y: _Piece) -> _Piece:
        match op:
            case ast.Add() | ast.Sub():
                return _sum(f"{x.bare} {'+' if isinstance(op, ast.Add) else '-'} {y.summand}")
            case ast.Div():
                return _product(rf"\frac{{{x.bare}}}{{{y.bare}}}")
            case ast.Pow():
                return _product(f"{{{x.atom}}}^{{{y.bare}}}")
            case ast.Mult():
                ending = _product if y.factor == y.summand else _operator
                return ending(rf"{x.factor} \, {y.summand}")
        return _product(rf"{x.atom} \, {y.atom}")

    def _call(self, function: ast.expr, args: list[ast.expr]) -> _Piece:
        match function, args:
            case ast.Name(id="iterate"), [rule, start, count]:
                repeated = rf"\left[{self.piece(rule).bare}\right]^{{{self.piece(count).bare}}}"
                return _product(repeated + bracketed(self.piece(start).bare))
            case ast.Name(id=op), [ast.GeneratorExp(elt=body, generators=[loop])] if op in _LOOPS:
                over = rf"{self.piece(loop.target).bare} \in {self.piece(loop.iter).bare}"
                return _operator(rf"\{op}_{{{over}}} {self.piece(body).summand}")
            case ast.Name(id="range"), [_, _]:
                return _atom(rf"\left[{self._listed(args)}\right)")
            case ast.Name(id=title), _:
                return self._word(title, "", args)
            case ast.Attribute(value=model, attr=title), _:
                return self._word(title, self.piece(model).bare, args)
        return _operator(f"{self.piece(function).atom} {bracketed(self._listed(args))}")

    def _word(self, title: str, model: str, args: list[ast.expr]) -> _Piece:
        words = (x for x in self._words.get(title, ()) if len(x.parameters or ()) == len(args))
        template = next((x.latex for x in words), "")
        pieces = [(x.bare, x.atom) for x in map(self.piece, args)]
        written = filled(title, template, pieces, model)
        return (
            _atom(written) if not template or template.startswith(r"\left") else _operator(written)
        )


def untyped_latex(source: str, claim: Claim, read: Callable[[str], Term]) -> str:
    """`read` gives the term of a part, or raises `InputError`. So does this, if it has no LaTeX."""
    with suppress(InputError):
        return latex(read(source))
    try:
        tree = ast.parse(source, mode="eval")
    except SyntaxError:
        raise InputError(f"`{source}` has no LaTeX.") from None
    return _Printer(claim, read).piece(tree.body).bare
