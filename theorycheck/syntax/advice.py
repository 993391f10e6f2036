"""Spellings to offer for a term whose axes do not fit, or whose sign could be misread."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import permutations

from theorycheck.core import build
from theorycheck.core.analysis import constant, domain_of
from theorycheck.core.errors import InputError
from theorycheck.core.programmes import NotConvex, kind_of
from theorycheck.core.spreading import embeddings
from theorycheck.core.terms import Clause, Part, Term, expanded
from theorycheck.core.types import ACTIONS, STATES, STEPS, is_standard, letters
from theorycheck.syntax.scope import Scope
from theorycheck.syntax.text import ATOM, at_least, text

_ARITHMETIC = ("+", "-", "*", "/", "**")


def indexed(op: str, left: Term, right: Term, scope: Scope) -> str:
    """How to write `left op right` entry by entry."""
    small, large = sorted((left, right), key=lambda x: len(x.type.axes))
    axes = large.type.axes
    ways = list(embeddings(small.type.axes, axes))[:2]
    if not ways:  # give the smaller operand's axes places of their own
        ways = [tuple(range(len(axes), len(axes) + len(small.type.axes)))]
        axes += small.type.axes
    names = letters(axes, frozenset(scope.names) | set(filter(scope.is_part_of_mdp, "hrA")))
    loops = [f"for {name} in {dim.name}" for name, dim in zip(names, axes, strict=True)]

    def spelling(places: tuple[int, ...]) -> str:
        own = {small: [names[k] for k in places], large: names[: len(large.type.axes)]}
        entry = f" {op} ".join(f"{at_least(ATOM, x)}[{', '.join(own[x])}]" for x in (left, right))
        if op not in _ARITHMETIC:
            return f"`all({entry} {' '.join(loops)})`"
        return "`" + "[" * len(loops) + entry + "".join(f" {x}]" for x in reversed(loops)) + "`"

    fix = f"Name the entries: {' or '.join(map(spelling, ways))}."
    if op == "*" and left.type.axes[-1:] == right.type.axes[:1]:
        fix += f" The matrix product is `{at_least(ATOM, left)} @ {at_least(ATOM, right)}`."
    return fix


def product(x: Term, y: Term) -> Term:
    """`x @ y`, or an error that offers the transpose with which the axes meet."""
    try:
        return build.product(x, y)
    except InputError as error:
        left, right = at_least(ATOM, x), at_least(ATOM, y)
        if not (x.type.axes and y.type.axes):
            offer = f" With a scalar, write `{left} * {right}`."
            if 1 in (constant(x), constant(y)) and (axes := x.type.axes[-1:] + y.type.axes[:1]):
                offer = f" The vector of ones is `(1 + zeros({axes[0].name}))`."
        elif STEPS in y.type.axes:
            offer = " Here arrays have a step axis: write `P(v)`, `start(v)`, or `x[k] @ y[k]`."
        elif x.type.axes == y.type.axes and is_standard(x.type.axes):
            offer = f" The inner product of tables is `sum({left} * {right})`."
        elif x.type.axes == y.type.axes[:2] == (STATES, ACTIONS):
            offer = f" Over both axes, write `sum({left}[s] @ {right}[s] for s in States)`."
        elif x.type.axes[0] == y.type.axes[0]:
            offer = f" Write `{left}.T @ {right}`."
        elif x.type.axes[-1] == y.type.axes[-1]:
            offer = f" Write `{left} @ {right}.T`."
        elif x.type.axes[0] == y.type.axes[-1]:
            offer = f" Write `{right} @ {left}`."
        else:
            offer = " For another sum, name the entries: `sum(x[s] * y[s] for s in States)`."
        raise InputError(error.problem, error.fix + offer) from None


def refuse_misread_sign(sign: str, x: Term, y: Term) -> None:
    """Refuse a `^` or a `·` that on paper would not work entry by entry."""
    if not sign:
        return
    left, right = at_least(ATOM, x), at_least(ATOM, y)
    are_vectors = len(x.type.axes) == 1 and x.type.axes == y.type.axes
    are_arrays = bool(x.type.axes and y.type.axes)
    has_matrix = are_arrays and not all(is_standard(z.type.axes) for z in (x, y))
    if (sign == "·" and are_vectors) or (sign in "·×" and has_matrix):
        fix = f"Write `{left} @ {right}` to sum the products, or `*` for entry by entry."
        raise InputError(f"`{sign}` between vectors or matrices could be either product.", fix)
    if sign != "^":
        return
    if y.type.axes[-1:] == (ACTIONS,) and domain_of(y).stochastic:
        meant = f"chain({text(y)})" if is_matrix(x) else f"sum_a({right} * {left})"
        fix = f"Write `{meant}` for the mean under it, or `**` for the power of each entry."
        raise InputError("A policy after `^` would read as a power.", fix)
    if is_matrix(x) and not y.type.axes:
        m = "chain(pi)" if x.type.axes[2:] else text(x)
        meant = f"inv({m})" if constant(y) == -1 else f"matrix_power({m}, {text(y)})"
        fix = f"Write `{meant}`, or `**` for the power of each entry."
        raise InputError("`^` on a matrix could be either power.", fix)


def is_matrix(x: Term) -> bool:
    """Whether it is square in its last two axes, or is the P of a model."""
    axes, meaning = x.type.axes, expanded(x)
    is_square = len(axes) > 1 and axes[-1] == axes[-2]
    return is_square or (isinstance(meaning, Part) and meaning.name == "P")


def right_set(array: Term, indices: list[Term], wrong: Term) -> str:
    """What to write where an index is from another set than its axis."""
    for order in permutations(indices):
        with suppress(InputError):
            return f"Write `{text(build.get(array, *order))}`."
    dim = array.type.axes[indices.index(wrong)]
    assert wrong.type.element
    if dim.length:
        return f"Take the index from a range: `for {text(wrong)} in {dim.name}`."
    through = f"`phi: Map[{wrong.type.element.name}, {dim.name}]`"
    return f"Take the index from `{dim.name}`, or map it there by a variable such as {through}."


def not_convex(op: str, clauses: Sequence[Clause], fault: NotConvex) -> tuple[str, str]:
    """The problem with an optimum over a real kind, and the two ways round it."""
    clause = next(x for x in clauses if kind_of(x))
    name = clause.index.name
    cause = f"`{text(fault.term)}` {fault.problem}"
    problem = f"This is no linear or convex quadratic programme in {name}: {cause}."
    fix = (
        f'For a claim about every {name}, declare it: `--for "{name}: {text(clause.over)}"`, '
        f"with the conditions as assumptions. For a claim that some {name} exists, give a witness: "
        f'`--let "{name} = ..."`. Then drop the `{op}`.'
    )
    return problem, fix
