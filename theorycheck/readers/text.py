"""A term as text of the language. Reading that text gives the same term back."""

from itertools import pairwise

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

_LEVELS = {
    "or": 1,
    "and": 2,
    "not": 3,
    "chain": 4,
    "+": 5,
    "-": 5,
    "*": 6,
    "/": 6,
    "neg": 7,
    "**": 8,
}
ATOM = 9


def chain(term: Term) -> list[Compare]:
    """The links of `a <= b <= c`, or the one of `a <= b`. None, for any other term."""
    parts = term.args if isinstance(term, Logic) and term.op == "and" else (term,)
    links = [part for part in parts if isinstance(part, Compare)]
    joined = all(written(x.right) is written(y.left) for x, y in pairwise(links))
    return links if joined and len(links) == len(parts) else []


def level(term: Term) -> int:
    """How tightly the term's text binds."""
    match term := written(term):
        case Compare() | Logic() if chain(term):
            return _LEVELS["chain"]
        case Arithmetic(op=op) | Logic(op=op):
            return _LEVELS[op]
        case Not():
            return _LEVELS["not"]
        case Literal(text=digits) if "/" in digits or digits.startswith("-"):
            return _LEVELS["/"]
    return ATOM


def _at_least(least: int, term: Term) -> str:
    return text(term) if level(term) >= least else f"({text(term)})"


def _read_in(model: Term | None, name: str, args: list[str] | None) -> str:
    owner = f"{_at_least(ATOM, model)}." if model else ""
    return owner + name + ("" if args is None else f"({', '.join(args)})")


def text(term: Term) -> str:
    own = level(term)
    match term := written(term):
        case Literal(text=name) | Variable(name=name) | Bound(name=name):
            return name
        case Apply(word=word, args=args, model=model):
            return _read_in(
                model, word.name, None if word.parameters is None else [*map(text, args)]
            )
        case Named(name=name, args=given, model=model):
            return _read_in(model, name, None if given is None else [*map(text, given)])
        case Replace(model=model, parts=parts, args=args):
            return _read_in(
                model, "mdp", [f"{p}={text(x)}" for p, x in zip(parts, args, strict=True)]
            )
        case Arithmetic(op="neg", args=(x,)):
            return f"-{_at_least(own + 1, x)}"
        case Arithmetic(op="**", args=(x, y)):
            return f"{_at_least(ATOM, x)}**{_at_least(ATOM, y)}"
        case Arithmetic(op=op, args=(x, y)):
            return f"{_at_least(own, x)} {op} {_at_least(own + 1, y)}"
        case Field(run=run, name=name):
            return f"{run.name}.{name}"
        case Chance(op=op, body=body):
            return f"{op}({text(body)})"
        case Index(sequence=items, position=position):
            return f"{_at_least(ATOM, items)}[{text(position)}]"
        case Iterate(state=state, step=step, body=body, start=start, count=count):
            names = ", ".join(x.name for x in (state, step) if x)
            return f"iterate(lambda {names}: {text(body)}, {text(start)}, {text(count)})"
        case Fold(op=op, index=index, body=body, start=start, stop=stop):
            ends = text(stop) if text(start) == "0" else f"{text(start)}, {text(stop)}"
            return f"{op}({text(body)} for {index.name} in range({ends}))"
        case Compare() | Logic() if links := chain(term):
            return text(links[0].left) + "".join(f" {x.op} {text(x.right)}" for x in links)
        case Logic(op=op, args=args):
            return f" {op} ".join(_at_least(own + 1, x) for x in args)
        case Not(term=inner):
            return f"not {_at_least(own, inner)}"
    raise TypeError(f"{type(term).__name__} has no text")
