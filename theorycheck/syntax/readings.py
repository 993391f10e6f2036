"""Terms that are well typed, but that on paper would mean something else.

One with no other likely purpose is refused. One that may be meant as it is read gets a note.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from theorycheck.core.analysis import constant, domain_of
from theorycheck.core.errors import InputError
from theorycheck.core.terms import (
    Arithmetic,
    Call,
    Checked,
    Compare,
    Defined,
    Get,
    Literal,
    Matrix,
    Named,
    Size,
    Spread,
    Term,
    Variable,
    unfolded,
    written,
)
from theorycheck.core.types import ACTIONS, STATES, STEPS, is_standard, without_steps
from theorycheck.syntax.advice import is_matrix
from theorycheck.syntax.text import ATOM, at_least, text

if TYPE_CHECKING:
    from theorycheck.syntax.claim import Claim

_OF_MATRICES = ("inv", "solve", "det", "eigmin", "eigmax", "radius", "matrix_power", "trace")
_OF_EVERY_ENTRY = ("sum", "max", "min")
_LOOKING_AHEAD = ("P", "T", "backup")


def refusal(claim: Claim) -> InputError | None:
    """The error for the claim's innermost term that cannot be meant as it would be read."""
    for term in sorted(_typed(*_stated(claim)), key=lambda x: x.depth):
        for reading, fix in _refusals(term):
            return InputError(f"`{text(term)}` {reading}.", fix)
    return None


def notes(claim: Claim) -> list[str]:
    """How each term of two likely meanings was read, and how to write the other."""
    return list(dict.fromkeys(note for term in _typed(*_stated(claim)) for note in _notes(term)))


def _refusals(term: Term) -> Iterator[tuple[str, str]]:
    match term:
        case Matrix(op="@", args=(x, y)):
            if len(x.type.axes) == 1 and (v := _transposed_vector(y)):
                yield "would be a scalar, since a vector is its own transpose", _outer(x, v)
            if isinstance(power := _factors(x)[-1], Arithmetic) and _is_power_t(power):
                fix = "Write `.T` for a transpose. For a power, rename `T`."
                yield "would raise each entry to the power T", fix
            yield from (found for side in (x, y) for found in _scalar_for_identity(side))
        case Arithmetic(op="*", args=args) if all(written(x).type.axes for x in args):
            x, y = map(written, args)
            if v := _transposed_vector(y):
                yield "would multiply entry by entry", _outer(x, v)
            elif _transposed_vector(x) or _calls(_factors(x)[-1], "inv") or _calls(y, "inv"):
                yield "would multiply entry by entry", f"Write `{_contracted(x, y)}`."
        case Call(word=word, args=(m, *_)) if word.name in _OF_MATRICES:
            yield from _scalar_for_identity(m)
        case Call(word=word, args=(x,)) if word.name in _OF_EVERY_ENTRY and not x.type.axes:
            if indices := [i for factor in _factors(x) for i in _indices(factor)]:
                loop = f"{text(x)} for {text(indices[-1])} in {_set_of(indices[-1])}"
                yield "runs over nothing: it holds one entry", f"Write `{word.name}({loop})`."
        case Call(word=word, args=(x, y)) if word.name in ("max", "min"):
            x, y = written(x), written(y)
            if y.type.element in x.type.axes and not y.type.axes:
                fix = f"Over the actions, write `{word.name}_a(f)`; over any set, use a `for`."
                yield f"would compare each entry with the number of `{text(y)}`", fix
        case Compare(left=x, right=y) | Arithmetic(op="==", args=(x, y)):
            for rows, element in ((written(x), written(y)), (written(y), written(x))):
                if element.type.element in rows.type.axes[-1:] and domain_of(rows).stochastic:
                    fix = "Write `pi[s, a] == 1`, or `argmax(pi[s])` for the action that is played."
                    yield "compares probabilities with the number of an element", fix


def _scalar_for_identity(m: Term) -> Iterator[tuple[str, str]]:
    """`1 - gamma * m` subtracts from every entry, where paper subtracts from the identity."""
    if not (isinstance(m := _plain(m), Arithmetic) and _is_square(m)):
        return
    arrays = [x for x in m.args if written(x).type.axes]
    scalars = [written(x) for x in m.args if x not in arrays]
    if m.op in ("+", "-") and scalars and not _means_every_entry(scalars[0], arrays[0]):
        c, X = scalars[0], m.type.axes[-1].name
        times = "" if constant(c) == 1 else f"{at_least(ATOM, c)} * "
        ones = f"({text(c)} + zeros({X}, {X}))"
        fix = f"Write `{times}eye({X})` for the identity, or `{ones}` for every entry."
        yield f"would put `{text(c)}` in every entry of the matrix", fix
    elif m.op in ("+", "-", "neg") or (scalars and m.op in ("*", "/")):
        yield from (found for x in arrays for found in _scalar_for_identity(x))


def _means_every_entry(scalar: Term, matrix: Term) -> bool:
    """As in `c + zeros(X, X)`, `1 - eye(X)`, and the uniform jumps of `m + eps / S`."""
    is_share = isinstance(scalar, Arithmetic) and scalar.op == "/"
    is_uniform = is_share and isinstance(unfolded(scalar.children[1]), Size)
    return is_uniform or _calls(matrix, "zeros") or _calls(matrix, "eye")


def _notes(term: Term) -> Iterator[str]:
    match term:
        case Compare(op=op, left=x, right=y):
            for side, other in ((x, y), (y, x)):
                yield from _of_unequal_sides(op, side, other)
            if op != "==" and all(map(_may_be_form, (x, y))) and _is_square(x):
                small, large = (x, y) if "<" in op else (y, x)
                gap = text(large) + ("" if constant(small) == 0 else f" - {at_least(ATOM, small)}")
                sign = op.replace("<", ">")
                yield (
                    f"`{text(term)}` compares entries. For the order of definite matrices, "
                    f"write `eigmin({gap}) {sign} 0`."
                )
        case Call(word=word, args=(x,)) if word.name in ("norm", "norm1", "norm2", "sum"):
            yield from _of_norm(term, written(x))
        case Call(word=word, args=(f, Checked(term=pi))) if word.name == "T":
            if domain_of(f).stochastic:
                yield f"`T` takes the policy last: `T({text(pi)}, {text(f)})`."
        case Call(word=word, args=(x,)) if word.name in ("sqrt", "exp") and _is_square(x):
            yield f"`{text(term)}` is taken of each entry, and is no function of the matrix."
        case Arithmetic(op="+" | "-", args=(x, _)) if _is_one(_second("/", x)):
            yield f"`{text(term)}` divides by 1 alone. A denominator needs brackets."
        case Arithmetic(op="/", args=(x, _)) if _is_one(_second("**", x)):
            yield f"`{text(term)}` has the exponent 1 alone. An exponent needs brackets."
        case Arithmetic(op="/", args=(x, m)) if _is_square(written(m)) and not written(x).type.axes:
            yield f"`{text(term)}` divides by each entry. The inverse is `inv({text(m)})`."
        case Arithmetic(op="**", args=(m, n)) if (
            _is_square(written(m)) and not written(n).type.axes
        ):
            yield f"`{text(term)}` is a power of each entry, and no `matrix_power` or `inv`."
        case Arithmetic(op="*", args=(x, y)) if _is_square(written(x)) and _is_square(written(y)):
            yield f"`{text(term)}` multiplies entries. The matrix product is `{_contracted(x, y)}`."


def _of_unequal_sides(op: str, side: Term, other: Term) -> Iterator[str]:
    """Notes on a comparison in which `side` is repeated along axes that only `other` has."""
    if not isinstance(side, Spread):
        return
    parts = _operands(side)
    if STEPS in other.type.axes and STEPS not in side.term.type.axes:
        for call in (x for x in _operands(other) if isinstance(x, Call)):
            if call.word.name in _LOOKING_AHEAD and call.args and _is_one_step(call.args[0]):
                yield (
                    f"`{text(call)}` has every step, and is compared at each. One step of the "
                    f"lookahead is `{call.word.name}(x)[k]`, which reads x at step k + 1."
                )
    if op != "==" or constant(side) is not None:
        return
    for index in (i for x in parts for i in _indices(x) if i.type.element in other.type.axes):
        if index.type.element not in side.term.type.axes:
            yield (
                f"`{text(other)}` still has an axis over {_set_of(index)}, and `{text(side)}` is "
                f"compared with all of it. Is an index `{text(index)}` missing?"
            )
    for call in (x for x in parts if isinstance(x, Call) and x.word.name in _OF_EVERY_ENTRY):
        is_of_table = len(call.args) == 1 and call.args[0].type.axes[-2:] == (STATES, ACTIONS)
        is_gain = _calls(other, "gain") or _calls(other, "gainstar")  # often one number itself
        if is_of_table and STATES in other.type.axes and not is_gain:
            yield (
                f"`{text(call)}` is one number, over all states and actions. For each state's, "
                f"write `{call.word.name}_a({text(call.args[0])})`."
            )
    for product in (x for x in _operands(other) if isinstance(x, Arithmetic) and x.op == "*"):
        lost = set(other.type.axes) - set(side.term.type.axes) - {STEPS}
        if lost and all(lost <= set(written(x).type.axes) for x in product.args):
            summed = "`@`" if not is_standard(product.type.axes) else "`sum`, `sum_a` or `@`"
            yield (
                f"`{text(product)}` is {product.type}, and each entry is compared with "
                f"`{text(side)}`. To add the products up, use {summed}."
            )


def _of_norm(call: Call, x: Term) -> Iterator[str]:
    name, axes = call.word.name, without_steps(x.type.axes)
    if name == "sum" and STEPS in x.type.axes and any(_calls(y, "mu") for y in _factors(x)):
        yield f"`{text(call)}` adds up every step. The mean of v at the start is `start(v)`."
    if len(axes) < 2:
        return
    row = "[s, a]" if axes[2:] else "[s]"
    loops = "for s in States for a in Actions" if axes[2:] else f"for s in {axes[0].name}"
    in_rows = f"`max(norm1({at_least(ATOM, x)}{row}) {loops})`"
    is_difference = isinstance(x, Arithmetic) and x.op == "-"
    sides = x.children if is_difference else (x,)
    are_rows = all(domain_of(side).stochastic for side in sides)
    if STEPS in x.type.axes:
        in_rows = "`tv`, which is half of each row's distance" if is_difference else "an index"
    if name in ("sum", "norm1") and are_rows:
        yield f"`{text(call)}` adds up every row. To take rows one by one, use {in_rows}."
    elif name == "norm2" and len(axes) == 2 and not is_standard(axes):
        m = at_least(ATOM, x)
        yield f"`{text(call)}` is the Frobenius norm. The spectral is `sqrt(eigmax({m}.T @ {m}))`."
    elif name == "norm" and (_is_square(x) or all(map(is_matrix, sides))):
        yield f"`{text(call)}` is the largest entry. For the operator norm, use {in_rows}."


def _stated(claim: Claim) -> tuple[Term, ...]:
    return *claim.stated_assumptions, claim.conclusion


def _typed(*roots: Term) -> Iterator[Term]:
    """The terms that were written, through lets, but not through what words and forms stand for."""
    seen, pending = set(), list(roots)
    while pending:
        if (term := pending.pop()) not in seen:
            seen.add(term)
            yield term
            hidden = term.body if isinstance(term, Defined) and type(term) is not Named else None
            pending += [x for x in term.children if x is not hidden]


def _plain(term: Term) -> Term:
    """The term without spreading, and with a let replaced by its body."""
    while isinstance(term := written(term), Named):
        term = term.body
    return term


def _operands(term: Term, ops: tuple[str, ...] = ("+", "-", "*", "/", "neg")) -> list[Term]:
    """The term and, from left to right, everything that these operations make it from."""
    term = _plain(term)
    if not (isinstance(term, Arithmetic) and term.op in ops):
        return [term]
    return list(dict.fromkeys([term, *(x for arg in term.args for x in _operands(arg, ops))]))


def _factors(term: Term) -> list[Term]:
    return _operands(term, ("*", "neg"))


def _calls(term: Term, name: str) -> bool:
    return isinstance(call := written(term), Call) and call.word.name == name


def _transposed_vector(term: Term) -> Term | None:
    """v, if the term ends in `v.T`."""
    last = _factors(term)[-1]
    return last.children[0] if _calls(last, "transpose") and len(last.type.axes) == 1 else None


def _is_power_t(x: Arithmetic) -> bool:
    exponent = _second("**", x)
    return isinstance(exponent, Variable) and exponent.name == "T" and bool(x.type.axes)


def _second(op: str, x: Term) -> Term | None:
    """The second operand, if x is that operation."""
    x = written(x)
    return written(x.args[1]) if isinstance(x, Arithmetic) and x.op == op else None


def _is_one(x: Term | None) -> bool:
    return isinstance(x := x and written(x), Literal) and x.value == 1


def _is_square(x: Term) -> bool:
    return len(x.type.axes) == 2 and x.type.axes[0] == x.type.axes[1]


def _may_be_form(x: Term) -> bool:
    """Whether it is 0, or a square matrix with no chain in it: one that may be a quadratic form."""
    is_chain = any(
        _is_square(y) and domain_of(y).stochastic and not _calls(y, "eye") for y in _typed(x)
    )
    return constant(x) == 0 or (_is_square(written(x)) and not is_chain)


def _is_one_step(x: Term) -> bool:
    """Whether it is one step of an array, which is repeated at every step."""
    return isinstance(x, Spread) and (
        _calls(x, "at") or (isinstance(x.term, Get) and STEPS in x.term.array.type.axes)
    )


def _indices(x: Term) -> list[Term]:
    """The named elements at which an entry is read."""
    named = x.indices if isinstance(x, Get) else ()
    return [i for i in named if i.type.element and text(i).isidentifier()]


def _set_of(index: Term) -> str:
    assert index.type.element
    return index.type.element.name


def _contracted(x: Term, y: Term) -> str:
    return f"{at_least(ATOM, x)} @ {at_least(ATOM, y)}"


def _outer(x: Term, v: Term) -> str:
    return f"Write `outer({text(x)}, {text(v)})` for the matrix, or `{_contracted(x, v)}`."
