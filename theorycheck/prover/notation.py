"""Writing a polynomial as a person would: with indices, and regrouped under its sums and means."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from theorycheck.core.terms import Call, Named
from theorycheck.core.types import letters
from theorycheck.kernel.proofs.algebra import (
    ONE,
    Atom,
    Monomial,
    Poly,
    Rational,
    Relation,
    monomial,
)
from theorycheck.kernel.proofs.letters import pool_of
from theorycheck.kernel.proofs.linear import expect, unplaced
from theorycheck.kernel.proofs.operators import Model
from theorycheck.kernel.proofs.translate import Translation
from theorycheck.prover.printer import Printer, bracketed
from theorycheck.syntax.text import text

_WITH_VALUES = ("discounted", "episodic")


class Notation(Printer):
    def __init__(self, translation: Translation, taken: Iterable[str]) -> None:
        """A term's own text is used only if its axes are those of its polynomial."""
        super().__init__(translation)
        self._names = {x: name for x, name in self._names.items() if not isinstance(x, Poly)}
        self._foldable: dict[Poly, None] = {}
        for term, (x, _) in translation.known.items():
            is_internal = isinstance(term, Call) and term.word.internal
            if not isinstance(x, Poly) or is_internal or term.free or not x.atoms:
                continue
            if term.type.sort == "number" and translation.frame(term).own == _as_indexed(x.axes):
                written = text(term)
                if len(written) < len(self._names.get(x, written + " ")):
                    self._names[x] = written
                if isinstance(term, Call | Named) and x.terms[1:]:
                    self._foldable[x] = None
        if translation.model.setting in _WITH_VALUES:
            self._name_action_values(translation.model)
        self._claimed = set(self._names)
        atoms = (x.atom for x in self._names if isinstance(x, Poly))
        self._renamed = {  # arrays that the claim names under other letters, such as a gradient
            x.args[0].poly: x
            for x in atoms
            if x is not None and x.op == "at" and len(x.axes) == len(x.args[0].axes)
        }
        self._taken = set(taken)
        self.indices: dict[tuple[str, int], str] = {}

    def _name_action_values(self, m: Model) -> None:
        for v in [x.atom for x in self._names if isinstance(x, Poly)]:
            if v is not None and v.op in ("V", "Vstar") and v.args[0] == m:
                q = m.r + m.gamma * expect((m.kernel,), m.table, v.poly)
                self._foldable[q] = None
                self._names.setdefault(q, self._call(v.op.replace("V", "Q"), v.args[1:]))

    def index(self, axis: str, place: Any) -> str:
        if isinstance(place, Poly):
            return self.poly(place)
        if isinstance(place, str):
            return place
        if (key := (pool_of(axis), place)) not in self.indices:
            taken = frozenset([*self._taken, *self.indices.values()])
            self.indices[key] = letters((self.dim(axis),), taken)[0]
        return self.indices[key]

    def relation(self, x: Relation) -> str:
        if x.op == "!=":
            return f"{self.poly(x.poly)} != 0"
        return super().relation(x)

    def _sum(self, x: Poly) -> str:
        if x.constant is not None:
            return str(x.constant)
        options = [_joined(self._parts(x))]
        for gamma in (y for y in x.atoms if y.op == "gamma"):
            rest = Poly(term for term in x.terms if gamma not in term[0])
            if rest.atoms and rest * (ONE - gamma.poly) == x:
                options.append(f"(1 - gamma) * {bracketed(self.poly(rest))}")
        for named in self._foldable:
            if named != x and (c := _share(named, x)):
                own = self._product(c, (), self._names[named])
                options.append(_joined([own, *self._parts(x - named * c)]))
        return min(options, key=len)

    def _parts(self, x: Poly) -> list[str]:
        """Its summands, once those that are under the same linear operator are put together."""
        groups: dict[Any, list[tuple[Monomial, Rational]]] = defaultdict(list)
        parts, apart = [], defaultdict(list)
        for factors, c in x.terms:
            if found := _operator_of(factors):
                groups[found[0]].append((found[1], c))
                apart[found[0]].append((c, factors))
            else:
                parts.append(self._product(c, factors))
        for operator, terms in groups.items():
            inner = Poly(terms)
            factor, inner = inner.common(y for y in inner.atoms if not y.axes)
            sizes = {max(c, -c) for _, c in inner.terms}
            c = sizes.pop() if len(sizes) == 1 else 1
            if all(k < 0 for _, k in inner.terms):
                c = -c
            applied = self._applied(operator, inner * (1 / Fraction(c)))
            together = [self._product(c, factor.terms[0][0], applied)]
            separate = [self._product(*term) for term in apart[operator]]
            parts += min(together, separate, key=lambda texts: len(" + ".join(texts)))
        return parts

    def _product(self, c: Rational, factors: Monomial, last: str = "") -> str:
        def power(x: Atom, base: str) -> str:
            n = factors.count(x)
            if n == 1 and x.op == "power":
                return base
            return bracketed(base) + (f"**{n}" if n > 1 else "")

        atoms = sorted(set(factors), key=lambda x: (bool(x.axes), x.op != "gamma", x))
        above = [power(x, self._atom(x)) for x in atoms if x.op != "inverse"]
        above += [bracketed(last)] if last else []
        below = [power(x, self.poly(x.args[0])) for x in atoms if x.op == "inverse"]
        if abs(c.numerator) != 1 or not above:
            above.insert(0, str(abs(c.numerator)))
        below += [str(c.denominator)] if c.denominator != 1 else []
        return ("-" if c < 0 else "") + " / ".join([" * ".join(above), *below])

    def _applied(self, operator: tuple[Any, ...], x: Poly) -> str:
        match operator:
            case "at", places:
                return self._entry(x, places)
            case "P", (kernel,):
                owner = self._kernel(kernel)
                return f"{owner}.P({self.poly(x)})" if owner else f"P({self.poly(x)})"
            case "P", kernels:
                owners = (f"{name}.P" if name else "P" for name in map(self._kernel, kernels))
                return f"min({', '.join(owners)})({self.poly(x)})"
        _, axis, weight = operator
        if weight is None:
            return f"sum_{axis}({self.poly(x)})"
        return f"sum_{axis}({bracketed(self._atom(weight))} * {bracketed(self.poly(x))})"

    def _entry(self, x: Poly, places: tuple[tuple[str, Any], ...]) -> str:
        given = dict(places)
        if x not in self._claimed and (named := self._renamed.get(x)):
            x, given = named.poly, {y: given.get(z, z) for z, y in unplaced(named)[1].items()}  # type: ignore[misc]
        axes = _as_indexed(x.axes)
        indices = [self.index(axis, given[axis]) if axis in given else ":" for axis in axes]
        while indices and indices[-1] == ":":
            indices.pop()
        return f"{bracketed(self.poly(x))}[{', '.join(indices)}]"

    def _atom(self, x: Atom) -> str:
        if x.poly not in self._names and (found := _operator_of((x,))):
            return self._applied(found[0], monomial(found[1]))
        return super()._atom(x)


def _as_indexed(axes: str) -> str:
    """The next state comes after the action."""
    return axes.replace("ta", "at") if "s" in axes else axes


def _operator_of(factors: Monomial) -> tuple[tuple[Any, ...], Monomial] | None:
    """The linear operator of which a product is a value, and the product that it is applied to."""
    linear = [x for x in factors if x.op in ("at", "P", "sum")]
    others = tuple(x for x in factors if x not in linear)
    if len(linear) != 1 or any(x.axes for x in others):
        return None
    first, second = linear[0].args
    if linear[0].op == "at":
        return ("at", second), tuple(sorted((first, *others)))
    if linear[0].op == "P":
        return ("P", first), tuple(sorted((*second, *others)))
    weight = next((x for x in second if x.sums_to_one(first) and second[1:]), None)
    rest = list(second)
    if weight is not None:
        rest.remove(weight)
    return ("sum", first, weight), tuple(sorted((*rest, *others)))


def _share(part: Poly, x: Poly) -> Rational:
    """The c for which every term of c * part is a term of x, or 0."""
    own = dict(x.terms)
    ratios = {Fraction(own.get(m, 0)) / c for m, c in part.terms}
    return ratios.pop() if len(ratios) == 1 and part != ONE else 0


def _joined(parts: list[str]) -> str:
    first, *rest = sorted(parts, key=lambda x: x[0] == "-")
    return " ".join([first, *(f"- {x[1:]}" if x[0] == "-" else f"+ {x}" for x in rest)])
