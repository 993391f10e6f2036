"""Print what a proof uses, or why there is none, in the claim language."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from theorycheck.core.terms import Call, Programme, Term
from theorycheck.core.types import Dim
from theorycheck.kernel.proofs.algebra import Atom, Obstacle, Poly, Relation, monomial
from theorycheck.kernel.proofs.clauses import Reason
from theorycheck.kernel.proofs.letters import pool_of
from theorycheck.kernel.proofs.operators import Model
from theorycheck.kernel.proofs.primitives import opaque_words
from theorycheck.kernel.proofs.problem import Outline
from theorycheck.kernel.proofs.replay import Proof
from theorycheck.kernel.proofs.translate import Translation
from theorycheck.prover.grounds import reasons_of
from theorycheck.prover.outcome import Use
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.text import text

_ORDER = ("assumption", "hypothesis", "step", "theorem", "lemma", "fact")
_OF_A_POLICY = ("V", "Q", "d", "gain", "bias", "tilt")
_MOST_VALUES = 4  # uses of one fact that are listed
_LONGEST_VALUES, _LONGEST_QUOTE, _LONGEST_PART = 160, 60, 10_000  # in characters


def uses(proof: Proof) -> tuple[Use, ...]:
    """What the proof that the kernel accepted uses."""
    printer = Printer(proof.problem.plain)
    used: dict[tuple[str, str, str], dict[str, None]] = {}
    for reason in reasons_of(proof):
        if reason.source in _ORDER:
            key = reason.source, reason.name, printer.statement(reason.claim)
            where = used.setdefault(key, {})
            if 0 < len(values := printer.values(reason)) <= _LONGEST_VALUES and "..." not in values:
                where[values] = None
    found = (Use(*key, _informative(list(where))) for key, where in used.items())
    return tuple(sorted(found, key=lambda x: (_ORDER.index(x.source), x.name)))


def outlined(mdp: Outline) -> str:
    parts = [f"{axis.upper()} = {n}" for axis, n in mdp.sizes.items()]
    parts += [] if mdp.gamma is None else [f"gamma = {mdp.gamma}"]
    parts += [f"rewards in [{mdp.rewards[0]}, {mdp.rewards[1]}]"] if mdp.rewards else []
    return ", ".join(parts)


def described(obstacle: Obstacle) -> str:
    """What there is no rule for. A long term is named by the word at its head."""
    if (term := obstacle.term) is None:
        return str(obstacle)
    if isinstance(term, Programme):
        return "an optimum over a real kind"
    quote = text(term)
    if len(quote) > _LONGEST_QUOTE:
        quote = term.word.name if isinstance(term, Call) else f"{quote[:_LONGEST_QUOTE]}..."
    return str(obstacle).replace("{}", f"`{quote}`", 1)


def _informative(values: list[str]) -> tuple[str, ...]:
    """Nothing, if the fact is used only as it is written."""
    as_written = (len(set(x.split(" = "))) == 1 for use in values for x in use.split(", "))
    return () if all(as_written) else tuple(values[:_MOST_VALUES])


def obstacle(claim: Claim, stopped: bool) -> str:
    opaque = opaque_words(*claim.assumptions, claim.conclusion)
    causes = [f"the prover has no rule for `{'`, `'.join(opaque)}`"] if opaque else []
    if stopped:
        causes.append("the solver ran out of its allowance of work")
    return ", and ".join(causes) or "it does not follow from the facts that the prover knows"


class Printer:
    """Writes a polynomial as the claim does, if it does, and otherwise from its atoms."""

    def __init__(self, translation: Translation) -> None:
        self._own = translation.model
        self._dims = {pool: dim for dim, pool in translation.pools.items()}
        self._names: dict[Any, str] = {}
        for term, meaning in translation.known.items():
            if not (isinstance(term, Call) and term.word.internal):
                written = text(term)
                if len(written) < len(self._names.get(meaning.value, written + " ")):
                    self._names[meaning.value] = written
        self._claimed = set(self._names)

    def dim(self, axis: str) -> Dim:
        return self._dims.get(pool_of(axis), Dim("X"))

    def statement(self, x: str | Relation | Term) -> str:
        if isinstance(x, Term):
            return text(x)
        return x if isinstance(x, str) else self.relation(x)

    def relation(self, x: Relation) -> str:
        left = Poly((m, -c) for m, c in x.poly.terms if c < 0)
        return f"{self.poly(left)} {x.op.replace('>', '<')} {self.poly(x.poly + left)}"

    def values(self, reason: Reason) -> str:
        parts = [
            f"{name} = {self.poly(x) if isinstance(x, Poly) else self._model(x) or 'this MDP'}"
            for name, x in reason.values
        ]
        if reason.model and (model := self._model(reason.model)):
            parts.append(f"the model {model}")
        return ", ".join(parts)

    def poly(self, x: Poly) -> str:
        """Shared parts can make a text exponentially long, so a long one is left out."""
        if x not in self._names:
            written = self._sum(x)
            self._names[x] = written if len(written) <= _LONGEST_PART else "..."
        return self._names[x]

    def _sum(self, x: Poly) -> str:
        if x.constant is not None:
            return str(x.constant)
        if -x in self._claimed:
            return f"-{bracketed(self._names[-x])}"
        parts = []
        for m, c in sorted(x.terms, key=lambda term: term[1] < 0):
            factors = [bracketed(self._atom(y)) for y in m]
            if abs(c) != 1 or not factors:
                factors.insert(0, str(abs(c)))
            parts += ["-" if c < 0 else "+", " * ".join(factors)]
        return ("-" if parts[0] == "-" else "") + " ".join(parts[1:])

    def _model(self, m: Model) -> str:
        if m in self._names or m in (self._own, self._own._replace(r=Poly())):  # the last is d's
            return self._names.get(m, "")
        parts = ((x, getattr(m, x), getattr(self._own, x)) for x in ("r", "gamma", "mu"))
        changed = [f"{x}={self.poly(y)}" for x, y, own in parts if y != own and y.terms]
        if m.kernel == self._own.kernel:
            return f"mdp({', '.join(changed)})"
        return self._kernel(m.kernel)

    def _kernel(self, kernel: tuple[Any, ...]) -> str:
        if kernel and isinstance(kernel[0], Poly):
            return "" if kernel == self._own.kernel else f"mdp(P={self.poly(kernel[0])})"
        places = (f"[{self.poly(x)}]" for x in kernel[1:] if isinstance(x, Poly))
        return "".join([*kernel[:1], *places])

    def _atom(self, x: Atom) -> str:
        if x.poly in self._names:
            return self._names[x.poly]
        match x.op, x.args:
            case "variable", _:
                return self._kernel(x.args)
            case "r", (kernel,):
                return _read_in(self._kernel(kernel), "r")
            case "rows", (kernel,):
                return _read_in(self._kernel(kernel), "P")
            case "delta" | "size" | "position", _:
                dim = self.dim(x.axes[0] if x.axes else x.args[0]).name
                return {"delta": f"eye({dim})", "size": f"len({dim})"}.get(x.op, x.axes)
            case "indicator", (y,):
                return f"indicator({self.poly(y)} >= 0)"
            case "selector", (y,):
                return f"eye({self.dim(x.row).name})[{self.poly(y)}]"
            case "solve", (m, b, *_):
                return self._call("solve", [m, b])
            case "fix", (state, body, start, _):
                return (
                    f"fix(lambda {self.poly(state)}: {self.poly(body.value)}, {self.poly(start)})"
                )
            case "best", (op, state, (objective, _), _):
                return f"arg{op[-3:]}({self.poly(objective)} for {self.poly(state)})"
            case "more", _:
                return "P(1)"
            case "sum", (axis, inner):
                return f"sum{_over(axis)}({self.poly(monomial(inner))})"
            case "max", (over, f):
                return f"max{_over(over) if x.axes else ''}({self.poly(f)})"
            case "P", (kernels, inner):
                return _read_in(self._kernel(kernels[0]), f"P({self.poly(monomial(inner))})")
            case "l1", (kernels,):
                other, owner = sorted(map(self._kernel, kernels), reverse=True)
                return _read_in(owner, f"l1({other})")
            case "inverse", (y,):
                return f"1 / {bracketed(self.poly(y))}"
            case "power", _:
                return "**".join(bracketed(self.poly(y)) for y in x.args)
            case "at", (base, ((_, Poly() as step), *_)):
                return f"at({self._atom(base)}, {self.poly(step)})"
            case "at", (base, _):
                return self._atom(base)
            case "tilt", (axis, base, f):
                return self._call("tilt", [base, f]) if axis == "a" else self._call("softmax", [f])
            case "bound", (name,):
                return name
            case "iterate", (state, k, body, start, count):
                update = f"lambda {self.poly(state)}, {self.poly(k)}: {self.poly(body.value)}"
                return f"iterate({update}, {self.poly(start)}, {self.poly(count)})"
            case "settled", (state, _, body):
                return f"iterate(lambda {self.poly(state)}: {self.poly(body.value)}, 0, H)"
            case "fold", (op, k, body, start, stop):
                ends = self._call("range", [start, stop])
                return f"{op}({self.poly(body.value)} for {self.poly(k)} in {ends})"
            case "opaque", (name, _, _, model, args):
                return _read_in(self._model(model) if model else "", self._call(name, args))
            case _, (Model() as model, *args):
                return _read_in(self._model(model), self._call(x.op, args))
        return self._call(x.op, x.args)

    def _call(self, name: str, args: Sequence[Any]) -> str:
        parts = [self.poly(x) if isinstance(x, Poly) else self._model(x) for x in args]
        if name in _OF_A_POLICY and parts[:1] == ["1 / A"]:
            parts[0] = "uniform"
        return f"{name}({', '.join(parts)})" if args else name


def _over(axis: str) -> str:
    return f"_{axis}" if len(axis) == 1 and axis != "h" else ""


def _read_in(model: str, word: str) -> str:
    return f"{model}.{word}" if model else word


def bracketed(written: str) -> str:
    depth = 0
    for character in written:
        depth += (character in "([") - (character in ")]")
        if depth == 0 and character in " -*/":
            return f"({written})"
    return written
