"""A term as LaTeX, printed from our own tree so that nothing is simplified away.

A word's template has #1 for its first argument, #(1) for the same in brackets if it needs them,
#M for the mark of the model that it is read in, and #I for the indices of its first argument.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from theorycheck.core import terms
from theorycheck.core.analysis import constant, domain_of
from theorycheck.core.kinds import Domain, Kind
from theorycheck.core.rewrite import rebuilt, substitute
from theorycheck.core.terms import Arithmetic, Bound, Clause, Term, conjuncts, walk, written
from theorycheck.core.types import ACTIONS, STATES, STEPS, Axes, Dim, is_standard
from theorycheck.syntax.draws import SAMPLERS
from theorycheck.syntax.text import ATOM, PRODUCT, SUM, chain, inequation, level

_REMEMBERED = 4096  # terms. Each is printed again to decide on its brackets, at every depth.
_MOST_BELOW = 2  # conditions under a maximum; one with more is written as that of a set
_GREEK = "alpha beta gamma delta zeta eta theta kappa mu nu xi pi rho sigma tau phi chi psi omega"
_CAPITAL_GREEK = "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
GREEK_LETTERS = {name: f"\\{name}" for name in f"{_GREEK} {_CAPITAL_GREEK}".split()} | {
    "eps": r"\varepsilon",
    "epsilon": r"\varepsilon",
    "lam": r"\lambda",
    "lambda_": r"\lambda",
}
_SIGNS = {"<=": r"\le", ">=": r"\ge", "==": "=", "and": r"\;\wedge\;", "or": r"\;\vee\;"}
_LOOPS = {"all": r"\bigwedge", "any": r"\bigvee", "argmax": r"\arg\max", "argmin": r"\arg\min"}
_SETS = {STATES: r"\mathcal{S}", ACTIONS: r"\mathcal{A}", STEPS: "[H]"}
_DOMAINS = {
    Domain.UNIT: "[0, 1]",
    Domain.NONNEGATIVE: r"[0, \infty)",
    Domain.POSITIVE: r"(0, \infty)",
    Domain.INSIDE: "(0, 1)",
    Domain.NATURAL: r"\{0, 1, \ldots\}",
    Domain.COUNT: r"\{1, 2, \ldots\}",
}


def name(identifier: str) -> str:
    """An identifier as a symbol: `pi1` and `pi_1` are pi with a subscript."""
    if identifier.endswith("'"):
        return f"{name(identifier[:-1])}'"
    if parts := re.fullmatch(r"([A-Za-z]+)(?:_([A-Za-z0-9]+)|(\d+))", identifier):
        return f"{{{name(parts[1])}_{{{name(parts[2] or parts[3])}}}}}"
    if identifier in GREEK_LETTERS or len(identifier) == 1 or identifier.isdigit():
        return GREEK_LETTERS.get(identifier, identifier.replace("_", r"\_"))
    return r"\mathrm{" + identifier.replace("_", r"\_") + "}"


def bracketed(source: str) -> str:
    return rf"\left({source}\right)"


def _bracketed(term: Term) -> str:
    return bracketed(latex(term))


def _is_open(term: Term) -> bool:
    """Whether it is written as an operator beside its operand, as P v and a sum are."""
    word = getattr(term := written(term), "word", None)
    beside = bool(word and " " in re.sub(r"\\left.*", "", word.latex))
    return beside or isinstance(term, terms.Reduce | terms.Optimise | terms.Derivative)


def at_least(least: int, term: Term) -> str:
    """In brackets, if it binds less tightly than that."""
    if least == ATOM and (_is_open(term) or latex(term).startswith(r"\frac")):
        return _bracketed(term)
    inner = written(term)
    encloses_itself = isinstance(inner, terms.Where) or (
        isinstance(inner, Arithmetic) and inner.op == "/"
    )
    return latex(term) if level(term) >= least or encloses_itself else _bracketed(term)


def factor(term: Term) -> str:
    """A term that something follows. An operator at its end would seem to reach over that too."""
    last = written(term)
    while isinstance(last, Arithmetic | terms.Matrix) and last.op in ("*", "neg", "@"):
        last = written(last.args[-1])
    return _bracketed(term) if _is_open(last) else at_least(PRODUCT, term)


def _listed(items: Iterable[Term]) -> str:
    return ", ".join(map(latex, items))


def _indices(array: Term) -> str:
    """A subscript such as that of a sum over s and a, unless the array has its own use for them."""
    own, axes = [dim.letter for dim in array.type.axes], array.type.axes
    taken = {x.name for x in walk(array) if isinstance(x, terms.Variable)}
    taken |= {x.name for x in array.free}
    return f"_{{{', '.join(own)}}}" if axes and is_standard(axes) and not taken & {*own} else ""


def filled(
    title: str, template: str, args: Sequence[tuple[str, str]] | None, model: str, indices: str = ""
) -> str:
    """A word's template, or a plain call. Each argument is given bare, and as an atom."""
    if not template:
        places = ", ".join(f"#{k + 1}" for k in range(len(args or ())))
        template = name(title) + "#M" + ("" if args is None else bracketed(places))

    def fill(found: re.Match[str]) -> str:
        if found[0] == "#M":
            return f"_{{{model}}}" if model else ""
        if found[0] == "#I":
            return indices
        bare, atom = (args or ())[int(found[0].strip("#()")) - 1]
        shown = atom if "(" in found[0] else bare
        follows_a_letter = re.search(r"[A-Z](#M)? $", template[: found.start()])
        gap = r"\," if follows_a_letter and shown.lstrip("{").startswith(r"\mathrm") else ""
        return f"{gap}{{{shown}}}"

    return re.sub(r"#M|#I|#\d|#\(\d\)", fill, template)


def _call(title: str, template: str, args: tuple[Term, ...] | None, model: Term | None) -> str:
    pieces = None if args is None else [(latex(x), at_least(ATOM, x)) for x in args]
    indices = _indices(args[0]) if args and "#I" in template else ""
    return filled(title, template, pieces, latex(model) if model else "", indices)


def definition(let: terms.Named) -> str:
    """A let and its body. A condition is defined by an equivalence, and not by an equation."""
    relation = r"\iff" if let.type.sort == "condition" else "="
    return f"{latex(let)} {relation} {latex(let.body)}"


def distribution(draw: terms.Drawn | terms.Named) -> str:
    """A draw and what it is drawn from. An option that has its default value is left out."""
    if isinstance(draw, terms.Named):
        return rf"{latex(draw)} \sim {latex(draw.body)}"
    sampler, parts = SAMPLERS[draw.sampler], [name(draw.learner)] if draw.learner else []
    for part, x in draw.arguments.items():
        if part not in sampler.defaults:
            counts = "".join(rf"{latex(n)} \mapsto " for n in x.free)
            parts.append(counts + latex(x))
        elif constant(x) != sampler.defaults[part]:
            parts.append(f"{name(part)} = {latex(x)}")
    return rf"{latex(draw)} \sim {sampler.latex}\left({', '.join(parts)}\right)"


def size(dim: Dim) -> str:
    return "H" if dim == STEPS else rf"\left|{_set(dim)}\right|"


def membership(symbols: str, kind: Kind, setting: str) -> str:
    return rf"{symbols} \in {_kind(kind, kind.type(setting).axes)}"


@lru_cache(_REMEMBERED)
def latex(term: Term) -> str:
    own = level(term)
    match term := written(term):
        case terms.Literal(text=label) if label[0] in "'\"":
            return _label(label[1:-1], term)
        case terms.Literal(text=digits):
            return re.sub(r"[eE]\+?(-?\d+)$", r" \\cdot 10^{\1}", digits.replace("_", ""))
        case terms.Variable(name=title) | Bound(name=title):
            return name(title)
        case terms.Call(word=word, args=args, model=model):
            return _call(word.name, word.latex, None if word.parameters is None else args, model)
        case terms.Named(name=title, args=given):
            return _call(title, "", given, None)
        case terms.Part(model=model, name=title):
            return _call(title, "", None, model)
        case terms.Replace(model=model, names=names, args=args):
            changes = (
                rf"{name(p)} \leftarrow {latex(x)}" for p, x in zip(names, args, strict=True)
            )
            return (latex(model) if model else r"\mathcal{M}") + f"[{', '.join(changes)}]"
        case Arithmetic() | terms.Matrix():
            return _operation(term)
        case terms.Elements():
            return _set(term.type.axes[0])
        case terms.Size(dim=dim):
            return size(dim)
        case terms.Range(start=start, stop=stop):
            return rf"\left[{latex(start)}, {latex(stop)}\right)"
        case terms.Get():
            return _entry(term)
        case terms.Index(sequence=items, position=position):
            return f"{{{latex(items)}}}_{{{latex(position)}}}"
        case terms.Item(record=record, position=k):
            return f"{{{at_least(ATOM, record)}}}_{{{k}}}"
        case terms.Stack(items=items) if (
            all(isinstance(x, terms.Stack) for x in items) and not term.type.axes[2:]
        ):
            rows = r" \\ ".join(" & ".join(map(latex, row.children)) for row in items)
            return rf"\begin{{pmatrix}}{rows}\end{{pmatrix}}"
        case terms.Stack(items=items) | terms.Tuple(items=items):
            return rf"\left({_listed(items)}\right)"
        case terms.Where(condition=condition, then=then, otherwise=otherwise):
            first = rf"{latex(then)} & \text{{if }} {latex(condition)}"
            return (
                rf"\begin{{cases}}{first} \\ {latex(otherwise)} & \text{{otherwise}}\end{{cases}}"
            )
        case terms.Tabulate() | terms.Reduce():
            return _loop(_with_primes(term))
        case terms.Optimise():
            return _loop(term)
        case terms.Values(kind=kind):
            return _kind(kind, term.type.items[0].axes)
        case terms.Fix(state=x, body=body):
            return rf"\left[{latex(x)} \,:\, {latex(x)} = {latex(body)}\right]"
        case terms.Derivative(variable=x, function=body, at=at):
            operator = rf"\nabla_{{{latex(x)}}}" if x.type.axes else rf"\partial_{{{latex(x)}}}"
            return (
                rf"\left.{operator} {at_least(PRODUCT, body)}\right|_{{{latex(x)} = {latex(at)}}}"
            )
        case terms.Programme():
            return r"\mathrm{optimum}"
        case terms.Field(run=run, name=title):
            return f"{name(title)}^{{{name(run.name)}}}"
        case terms.Sample(rows=rows):
            return rf"\mathrm{{sample}}{_bracketed(rows)}"
        case terms.Form(template=template, args=(path,)) if template.startswith("{}."):
            return f"{name(template.removeprefix('{}.'))}^{{{latex(path)}}}"
        case terms.Form(template="{}[{}]", args=(copies, position)):
            return f"{{{latex(copies)}}}_{{{latex(position)}}}"
        case terms.Form(template=template, args=args):
            upright = re.sub(r"[a-z]+", r"\\mathrm{{\g<0>}}", template)
            return upright.format(*map(latex, args))
        case terms.Chance(op=op, body=body):
            return rf"\mathbb{{{'P' if op == 'prob' else 'E'}}}\left[{latex(body)}\right]"
        case terms.Iterate(body=body, start=start, count=count):
            rule = rf"{_listed(term.binds)} \mapsto {latex(body)}"
            return rf"\left[{rule}\right]^{{{latex(count)}}}{_bracketed(start)}"
        case terms.Compare() | terms.Logic() if links := chain(term):
            rest = (f" {_SIGNS.get(x.op, x.op)} {latex(x.right)}" for x in links)
            return latex(links[0].left) + "".join(rest)
        case terms.Logic(op=op, args=args):
            return f" {_SIGNS[op]} ".join(at_least(own + 1, x) for x in args)
        case terms.Not() if equation := inequation(term):
            return rf"{latex(equation.left)} \ne {latex(equation.right)}"
        case terms.Not(term=inner):
            return rf"\neg {at_least(ATOM, inner)}"
    raise TypeError(f"{type(term).__name__} has no LaTeX")


def _label(label: str, term: terms.Literal) -> str:
    """A label with characters that LaTeX would act on is shown as its number."""
    return rf"\text{{{label}}}" if re.fullmatch(r"[A-Za-z0-9 .,()+-]+", label) else str(term.value)


def _set(dim: Dim) -> str:
    return rf"[{latex(dim.length)}]" if dim.length else _SETS.get(dim, name(dim.name))


def _kind(kind: Kind, axes: Axes) -> str:
    """The set of a kind's values."""
    is_rows = kind.domain is Domain.SIMPLEX
    if kind.is_finite or is_rows:
        target = _set(kind.element or axes[-1])
        axes = axes if kind.element else axes[:-1]
        base = rf"\Delta({target})" if is_rows else target
    else:
        base = _DOMAINS.get(kind.domain, r"\mathbb{R}")
    product = r" \times ".join(map(_set, axes))
    return f"{{{base}}}^{{{product}}}" if axes else base


def _after_sign(least: int, term: Term) -> str:
    return _bracketed(term) if latex(term).startswith("-") else at_least(least, term)


def _is_inner_product(term: Arithmetic | terms.Matrix) -> bool:
    return term.op == "@" and all(len(x.type.axes) == 1 for x in term.args)


def _array_products(term: Term) -> set[str]:
    """Of `*` and `@`, those that stand between two arrays in it, outside any brackets."""
    term = written(term)
    if not isinstance(term, Arithmetic | terms.Matrix) or term.op not in ("*", "@", "neg"):
        return set()
    if term.op != "neg" and all(written(x).type.axes for x in term.args):
        return set() if _is_inner_product(term) else {term.op}
    return set[str]().union(*map(_array_products, term.args))


def _product(term: Arithmetic | terms.Matrix) -> str:
    """Factors stand side by side in both kinds of product, so one within the other is bracketed."""
    (x, y), own = term.args, _array_products(term)
    is_of_arrays = all(written(z).type.axes for z in term.args)
    left = _bracketed(x) if is_of_arrays and _array_products(x) - own else factor(x)
    right = _bracketed(y) if is_of_arrays and _array_products(y) - own else _after_sign(PRODUCT, y)
    if term.op == "*":
        if all(len(written(z).type.axes) > 1 for z in (x, y)) and not is_standard(term.type.axes):
            return rf"{left} \odot {right}"
        if re.match(r"[{\d.]|\\frac", right) and not isinstance(written(y), terms.Get):
            return rf"{left} \cdot {right}"
    return rf"{left} \, {right}"


def _operation(term: Arithmetic | terms.Matrix) -> str:
    x, y = term.args[0], term.args[-1]
    match term.op:
        case "neg":
            return f"-{_after_sign(PRODUCT, x)}"
        case "/":
            return rf"\frac{{{latex(x)}}}{{{latex(y)}}}"
        case "**":
            base = _bracketed(x) if "^" in latex(x) else at_least(ATOM, x)
            return f"{{{base}}}^{{{latex(y)}}}"
        case "@" if _is_inner_product(term):
            return rf"\left\langle {latex(x)}, {latex(y)}\right\rangle"
        case "*" | "@":
            return _product(term)
        case "+" | "-":
            return f"{latex(x)} {term.op} {_after_sign(SUM + 1, y)}"
        case op if not op.isalpha():
            return rf"\mathbf{{1}}\left[{latex(x)} {_SIGNS.get(op, op)} {latex(y)}\right]"
    return _call(term.op, "", term.args, None)


def _entry(term: terms.Get) -> str:
    """f(s, a), with a step as a subscript; and for rows of distributions, P(s' | s, a)."""
    array, indices = _flattened(term)
    symbol, axes = at_least(ATOM, array), array.type.axes
    places = [*map(latex, indices), *[r"\cdot"] * len(term.type.axes)]
    if axes[0] == STEPS:
        symbol, places = f"{{{symbol}}}_{{{places[0]}}}", places[1:]
    if places == [r"\cdot"] * len(places):
        return symbol
    if _has_rows(array) and places[1:]:
        return rf"{symbol}({places[-1]} \mid {', '.join(places[:-1])})"
    return f"{symbol}({', '.join(places)})"


def _has_rows(array: Term) -> bool:
    return domain_of(array).stochastic or domain_of(array) is Domain.SUBSIMPLEX


def _flattened(term: terms.Get) -> tuple[Term, tuple[Term, ...]]:
    """`f[s][a]` as f and (s, a)."""
    if not isinstance(inner := written(term.array), terms.Get):
        return inner, term.indices
    array, indices = _flattened(inner)
    return array, indices + term.indices


def _with_primes(loop: Term) -> Term:
    """The loop with an index that stands for the next state of s renamed to s'."""
    taken = {x.name for x in walk(loop) if isinstance(x, Bound)}
    for entry in (x for x in walk(loop) if isinstance(x, terms.Get) and not x.type.axes):
        array, indices = _flattened(entry)
        states = [x for x in indices if x.type.element == array.type.axes[-1]]
        is_transition = _has_rows(array) and array.type.axes.count(array.type.axes[-1]) == 2
        match states:
            case [Bound(name=source) | terms.Variable(name=source), Bound() as successor] if (
                is_transition
            ):
                is_new = f"{source}'" not in taken and not successor.name.endswith("'")
                if successor in loop.binds and successor is not states[0] and is_new:
                    renamed: dict[Term, Term] = {
                        successor: Bound(successor.type, f"{source}'", successor.level)
                    }
                    return rebuilt(loop, lambda part: substitute(part, renamed))  # noqa: B023
    return loop


def _loop(loop: Term) -> str:
    if isinstance(loop, terms.Tabulate):
        return rf"\left({latex(loop.body)}\right)_{{{_range(loop.clause)}}}"
    assert isinstance(loop, terms.Reduce | terms.Optimise)
    body = loop.objective if isinstance(loop, terms.Optimise) else loop.body
    ranges = r",\, ".join(map(_range, loop.clauses))
    guards = r",\, ".join(latex(x.guard) for x in loop.clauses if x.guard)
    conditions = [y for x in loop.clauses if x.guard for y in conjuncts(x.guard)]
    if loop.op in ("max", "min") and len(conditions) > _MOST_BELOW:
        return rf"\{loop.op} \left\{{{latex(body)} \,:\, {ranges},\, {guards}\right\}}"
    below = rf"{ranges} \,:\, {guards}" if guards else ranges
    return _LOOPS.get(loop.op, "\\" + loop.op) + f"_{{{below}}} {at_least(PRODUCT, body)}"


def _range(clause: Clause) -> str:
    """An index over the MDP's own sets needs no range, as in a book."""
    index = latex(clause.index)
    if ends := clause.ends:
        return rf"{latex(ends.start)} \le {index} < {latex(ends.stop)}"
    is_usual = (
        clause.index.name[0]
        in {STATES: "st", ACTIONS: "ab"}.get(clause.index.type.element or STEPS, "")
        and not clause.index.type.axes
    )
    return index if is_usual else rf"{index} \in {latex(clause.over)}"
