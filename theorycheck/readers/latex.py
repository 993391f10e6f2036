"""A term as LaTeX, printed from our own tree so that nothing is simplified away.

A word's template has #1 for its first argument, #(1) for the same in brackets if it needs them,
and #M for the mark of the model that it is read in.
"""

import re

from theorycheck.language.tree import (
    Apply,
    Arithmetic,
    Bound,
    Chance,
    Compare,
    Field,
    Fold,
    Index,
    Iterate,
    Literal,
    Logic,
    Named,
    Not,
    Replace,
    Term,
    Variable,
    written,
)
from theorycheck.readers.text import ATOM, chain, level

_GREEK = "alpha beta gamma delta eta theta kappa mu nu xi pi rho sigma tau phi psi omega"
_LETTERS = {name: f"\\{name}" for name in _GREEK.split()} | {
    "eps": r"\varepsilon",
    "epsilon": r"\varepsilon",
    "lam": r"\lambda",
}
_SIGNS = {"<=": r"\le", ">=": r"\ge", "==": "=", "and": r"\;\wedge\;", "or": r"\;\vee\;"}
_LOOPS = {"all": r"\bigwedge", "any": r"\bigvee"}


def name(identifier: str) -> str:
    """An identifier as a symbol: `pi1` and `pi_1` are pi with a subscript."""
    if parts := re.fullmatch(r"([A-Za-z]+)(?:_([A-Za-z0-9]+)|(\d+))", identifier):
        return f"{{{name(parts[1])}_{{{name(parts[2] or parts[3])}}}}}"
    if identifier in _LETTERS or len(identifier) == 1 or identifier.isdigit():
        return _LETTERS.get(identifier, identifier.replace("_", r"\_"))
    return r"\mathrm{" + identifier.replace("_", r"\_") + "}"


def _bracketed(term: Term) -> str:
    return rf"\left({latex(term)}\right)"


def _is_open(term: Term) -> bool:
    """Whether it is written as an operator beside its operand, as P v and a sum are."""
    word = getattr(term := written(term), "word", None)
    return isinstance(term, Fold) or bool(word and " " in re.sub(r"\\left.*", "", word.latex))


def _at_least(least: int, term: Term) -> str:
    if least == ATOM and (_is_open(term) or latex(term).startswith(r"\frac")):
        return _bracketed(term)
    inner = written(term)
    fraction = isinstance(inner, Arithmetic) and inner.op == "/"
    return latex(term) if level(term) >= least or fraction else _bracketed(term)


def _factor(term: Term) -> str:
    """A term that something follows. An operator at its end would seem to reach over that too."""
    last = written(term)
    while isinstance(last, Arithmetic) and last.op in ("*", "neg"):
        last = written(last.args[-1])
    return _bracketed(term) if _is_open(last) else _at_least(6, term)


def _call(title: str, template: str, args: tuple[Term, ...] | None, model: Term | None) -> str:
    if not template:
        places = ", ".join(f"#{k + 1}" for k in range(len(args or ())))
        template = name(title) + "#M" + ("" if args is None else rf"\left({places}\right)")

    def fill(found: re.Match[str]) -> str:
        if found[0] == "#M":
            return f"_{{{latex(model)}}}" if model else ""
        argument = (args or ())[int(found[0].strip("#()")) - 1]
        shown = _at_least(ATOM, argument) if "(" in found[0] else latex(argument)
        follows_a_letter = re.search(r"[A-Z](#M)? $", template[: found.start()])
        gap = r"\," if follows_a_letter and shown.lstrip("{").startswith(r"\mathrm") else ""
        return f"{gap}{{{shown}}}"

    return re.sub(r"#M|#\d|#\(\d\)", fill, template)


def latex(term: Term) -> str:
    own = level(term)
    match term := written(term):
        case Literal(text=digits):
            return re.sub(r"[eE]\+?(-?\d+)$", r" \\cdot 10^{\1}", digits.replace("_", ""))
        case Variable(name=title) | Bound(name=title):
            return name(title)
        case Apply(word=word, args=args, model=model):
            return _call(word.name, word.latex, None if word.parameters is None else args, model)
        case Named(name=title, args=given, word=derived, model=model):
            return _call(title, derived.latex if derived else "", given, model)
        case Replace(model=model, parts=parts, args=args):
            changes = (
                rf"{name(p)} \leftarrow {latex(x)}" for p, x in zip(parts, args, strict=True)
            )
            return (latex(model) if model else r"\mathcal{M}") + f"[{', '.join(changes)}]"
        case Arithmetic(op="neg", args=(x,)):
            return f"-{_at_least(6, x)}"
        case Arithmetic(op="/", args=(x, y)):
            return rf"\frac{{{latex(x)}}}{{{latex(y)}}}"
        case Arithmetic(op="**", args=(x, y)):
            base = _bracketed(x) if "^" in latex(x) else _at_least(ATOM, x)
            return f"{{{base}}}^{{{latex(y)}}}"
        case Arithmetic(op="*", args=(x, y)):
            right = _bracketed(y) if latex(y).startswith("-") else _at_least(own, y)
            dot = re.match(r"[{\d.]|\\frac", right)
            return _factor(x) + (r" \cdot " if dot else r" \, ") + right
        case Arithmetic(op=op, args=(x, y)):
            return f"{latex(x)} {op} {_at_least(own + 1, y)}"
        case Field(run=run, name=title):
            return f"{name(title)}^{{{name(run.name)}}}"
        case Chance(op=op, body=body):
            return rf"\mathbb{{{'P' if op == 'prob' else 'E'}}}\left[{latex(body)}\right]"
        case Index(sequence=items, position=position):
            return f"{{{latex(items)}}}_{{{latex(position)}}}"
        case Iterate(state=state, step=step, body=body, start=start, count=count):
            names = ", ".join(name(x.name) for x in (state, step) if x)
            return (
                rf"\left[{names} \mapsto {latex(body)}\right]^{{{latex(count)}}}{_bracketed(start)}"
            )
        case Fold(op=op, index=index, body=body, start=start, stop=stop):
            span = rf"{latex(start)} \le {name(index.name)} < {latex(stop)}"
            return _LOOPS.get(op, "\\" + op) + f"_{{{span}}} {_at_least(6, body)}"
        case Compare() | Logic() if links := chain(term):
            rest = (f" {_SIGNS.get(x.op, x.op)} {latex(x.right)}" for x in links)
            return latex(links[0].left) + "".join(rest)
        case Logic(op=op, args=args):
            return f" {_SIGNS[op]} ".join(_at_least(own + 1, x) for x in args)
        case Not(term=inner):
            return rf"\neg {_at_least(ATOM, inner)}"
    raise TypeError(f"{type(term).__name__} has no LaTeX")
