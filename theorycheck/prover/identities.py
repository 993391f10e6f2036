"""Equalities as polynomial identities at fixed small sizes, with sympy.

Every entry of P, r, mu, gamma and the variables is a symbol, but for the last of a distribution,
which is 1 less the others. A term that is no rational function of them gets symbols of its own,
and assumptions are not substituted. Both can hide an identity, and neither can make one.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from theorycheck.core import terms
from theorycheck.core.analysis import constant, domain_of
from theorycheck.core.arithmetic import Array
from theorycheck.core.arithmetic.work import metered, spend
from theorycheck.core.errors import TooMuchWork
from theorycheck.core.terms import Term
from theorycheck.core.types import MDP_AXES, STEPS, is_standard
from theorycheck.kernel.proofs.algebra import Obstacle
from theorycheck.kernel.proofs.reading import (
    REDUCTIONS,
    STOCHASTIC_SETTINGS,
    ends_of,
    is_derived,
    no_rule,
    outermost,
)
from theorycheck.prover.quotients import Quotient, solve
from theorycheck.syntax.claim import Claim

_SIZES = ({"s": 2, "a": 2, "h": 2}, {"s": 3, "a": 2, "h": 3})
_SYMBOLS = (24, 48, 96, 192)  # a ring's symbols are fixed in advance, so small rings come first
_GROWTH = 100  # the next sizes are tried only with so many times the work that has been done
_LONGEST = 8  # loop or power


def applies(claim: Claim) -> bool:
    parts = terms.conjuncts(claim.conclusion)
    equalities = all(isinstance(x, terms.Compare) and x.op == "==" for x in parts)
    is_general = not claim.draws and claim.statement.mdp is None
    return equalities and is_general and claim.setting in STOCHASTIC_SETTINGS


def identity_sizes(claim: Claim, work: float) -> tuple[Mapping[str, int], ...]:
    """The sizes at which the conclusion was shown to be an identity."""
    found: list[Mapping[str, int]] = []
    with suppress(Obstacle, TooMuchWork), metered(work) as meter:
        for sizes in _SIZES if applies(claim) else ():
            if meter.spent * _GROWTH > work:
                break
            if not _holds(claim, sizes):
                return ()
            axes = "sah" if claim.setting == "episodic" else "sa"
            found.append({axis.upper(): sizes[axis] for axis in axes})
    return tuple(found)


def axes_of(term: Term) -> str:
    """A number's axes as a part of "hsa". Any other axes, or any other order, are an obstacle."""
    if term.type.sort != "number" or not is_standard(term.type.axes):
        raise no_rule(term)
    return "".join(dim.letter for dim in term.type.axes)


def _reduced_axes(reduction: terms.Call) -> str:
    name, axes = reduction.word.name, axes_of(reduction.args[0])
    return "s" if name.endswith("_s") else axes[-1] if name.startswith("row_") else axes


def _has_formula(term: Term) -> bool:
    """Whether it is a word that is expanded here by a formula, and not by its body."""
    return isinstance(term, terms.Call) and (bool(term.word.fast) or term.word.name == "advance")


class _OutOfSymbols(Exception):
    pass


def _holds(claim: Claim, sizes: Mapping[str, int]) -> bool:
    for n in _SYMBOLS:
        with suppress(_OutOfSymbols):
            symbolic = _Symbolic(claim, sizes, n)
            sides = [x.children for x in terms.conjuncts(claim.conclusion)]
            gaps = (symbolic.value(x, {}) - symbolic.value(y, {}) for x, y in sides)
            return not any(entry for gap in gaps for entry in np.ravel(gap))
    raise Obstacle("so many entries")


class _Model(NamedTuple):
    P: Array
    r: Array
    gamma: Any
    mu: Array
    setting: str


class _Symbolic:
    def __init__(self, claim: Claim, sizes: Mapping[str, int], symbols: int) -> None:
        from sympy import QQ
        from sympy.polys.rings import ring

        self.sizes, self.table = sizes, "hsa" if claim.setting == "episodic" else "sa"
        self._ring, *self._unused = ring([f"x{k}" for k in range(symbols)], QQ)
        self._known: dict[Term, Any] = {}
        self._softmaxes: list[tuple[Array, Array]] = []
        parts = (x for assumption in claim.assumptions for x in terms.conjuncts(assumption))
        self._positive = [x for x in map(_positive, parts) if x]
        gamma = self.fresh("")[()] if claim.setting == "discounted" else self.number(1)
        P, r = self.fresh(self.table + "s", True), self.fresh(self.table)
        self.own = _Model(P, r, gamma, self.fresh("s", True), claim.setting)

    def number(self, x: Any) -> Quotient:
        return Quotient(self._ring(x.numerator)) / x.denominator

    def fresh(self, axes: str, stochastic: bool = False) -> Array:
        x = np.empty([self.sizes[axis] for axis in axes], object)
        for place in np.ndindex(x.shape):
            if stochastic and place[-1] == x.shape[-1] - 1:
                x[place] = 1 - x[place[:-1]][:-1].sum()
            elif not self._unused:
                raise _OutOfSymbols
            else:
                x[place] = Quotient(self._unused.pop())
        return x

    def value(self, term: Term, bound: Mapping[Term, Any]) -> Any:
        if term in bound:
            return bound[term]
        if term.free or term not in self._known:
            spend(20_000)
            if term.type.sort != "model":
                axes_of(term)
            if (x := self._rational(term, bound)) is None:
                x = self.fresh(axes_of(term), domain_of(term).stochastic)
            self._known[term] = x if isinstance(x, _Model) else np.asarray(x, object)
        return self._known[term]

    def _count(self, term: Term, bound: Mapping[Term, Any]) -> int | None:
        entries = np.ravel(self.value(term, bound))
        same = (n for n in range(_LONGEST + 1) if not any(x - n for x in entries))
        return next(same, None)

    def _rational(self, term: Term, bound: Mapping[Term, Any]) -> Any:
        match term:
            case terms.Literal(value=number):
                return self.number(number)
            case terms.Variable(kind=kind) if kind.name == "Model":
                P, r = self.fresh(self.table + "s", True), self.fresh(self.table)
                return self.own._replace(P=P, r=r)
            case terms.Named() | terms.Call() if is_derived(term) and not _has_formula(term):
                return self.value(term.body, bound)
            case terms.Checked(term=inner):
                return self.value(inner, bound)
            case terms.Size(dim=dim) if dim in MDP_AXES:
                return self.number(self.sizes[dim.letter])
            case terms.Part(model=owner, name=name):
                return getattr(self.value(owner, bound) if owner else self.own, name)
            case terms.Get(array=array, indices=(position,)) if array.type.axes[0] == STEPS:
                steps, at = self.value(array, bound), self._count(position, bound)
                return steps[at] if at is not None and at < len(steps) else None
            case terms.Spread(term=inner):
                place = [slice(None) if x in inner.type.axes else None for x in term.type.axes]
                shape = [self.sizes[axis] for axis in axes_of(term)]
                return np.broadcast_to(self.value(inner, bound)[tuple(place)], shape)
            case terms.Arithmetic(op="**", args=(x, y)):
                if (n := self._count(y, bound)) is not None:
                    base = self.value(x, bound)
                    return reduce(np.multiply, [base] * n, base * 0 + 1)
            case terms.Arithmetic(op=op, args=args) if op in _OPERATORS:
                return _OPERATORS[op](*(self.value(x, bound) for x in args))
            case terms.Replace(model=owner, names=parts, args=args):
                m = self.value(owner, bound) if owner else self.own
                new = {part: self.value(x, bound) for part, x in zip(parts, args, strict=True)}
                return m._replace(setting=term.type.setting, **new)
            case terms.Iterate(state=state, step=step, body=body):
                if (n := self._count(term.count, bound)) is not None:
                    now = self.value(term.start, bound)
                    for k in range(n):
                        turn: dict[Term, Any] = {step: np.asarray(self.number(k))} if step else {}
                        now = self.value(body, {**bound, state: now, **turn})
                    return now
            case terms.Reduce(op="sum"):
                clause, body = outermost(term)
                start, stop = (self._count(x, bound) for x in ends_of(clause))
                if start is not None and stop is not None and start < stop:
                    turns = (np.asarray(self.number(k)) for k in range(start, stop))
                    return sum(self.value(body, {**bound, clause.index: k}) for k in turns)
            case terms.Call(model=owner) if all(x.type.sort == "number" for x in term.args):
                m = self.value(owner, bound) if owner else self.own
                return self._word(term, m, bound)
        return None

    def _word(self, term: terms.Call, m: _Model, bound: Mapping[Term, Any]) -> Any:
        name, is_plain = term.word.name, term.model is None
        match name, [self.value(x, bound) for x in term.args]:
            case "uniform", []:
                return (m.r * 0 + 1) / self.sizes["a"]
            case "h", []:
                return m.r[..., 0] * 0 + np.arange(self.sizes["h"], dtype=object)[:, None]
            case _, [x] if REDUCTIONS.get(name) == "sum":
                return x.sum(tuple(map(axes_of(term.args[0]).index, _reduced_axes(term))))
            case "P", [v]:
                later = np.concatenate([v[1:], v[:1] * 0]) if m.setting == "episodic" else v
                return (m.P * later[..., None, None, :]).sum(-1)
            case "advance", [nu, pi]:
                return nu @ _chain(m, pi)
            case "V", [pi]:
                return _value(m, pi)
            case "d", [pi, nu]:
                return _occupancy(m, pi, nu)
            case "d", [pi] if m.setting == "episodic":
                steps = [m.mu]
                for chain in _chain(m, pi)[:-1]:
                    steps.append(steps[-1] @ chain)
                return np.stack(steps)
            case "softmax", [x]:
                return self._softmax(x, axes_of(term))
            case "tilt", [pi, x]:
                bases = [y for y, known in self._softmaxes if _same(known, pi)]
                return self._softmax(bases[0] + x, axes_of(term)) if bases else None
            case "grad", [theta] if is_plain:
                return self._gradient(theta)
            case "fisher", [theta, w] if is_plain:
                pi = self._softmax(theta, "sa")
                return (_covariances(pi) * w[:, None, :]).sum(-1) * _occupancy(m, pi, m.mu)[:, None]
            case "natgrad", [theta] if is_plain and self._visits_all(theta):
                # Each block's kernel is then the constants, to which the gradient is orthogonal.
                pi = self._softmax(theta, "sa")
                blocks = zip(_covariances(pi), self._gradient(theta), strict=True)
                x = np.stack([solve(F + 1, g) for F, g in blocks])
                return x / _occupancy(m, pi, m.mu)[:, None]
        return None

    def _visits_all(self, theta: Array) -> bool:
        """Whether it is assumed that mu, or the occupancy of `softmax(theta)`, is above 0."""
        occupancy = _occupancy(self.own, self._softmax(theta, "sa"), self.own.mu)
        positive = [self.value(x, {}) for x in self._positive]
        return any(_same(x, y) for x in positive for y in (self.own.mu, occupancy))

    def _softmax(self, x: Array, axes: str) -> Array:
        """Symbols of its own, shared by all logits that differ by a constant in each row."""
        for logits, known in self._softmaxes:
            if logits.shape == x.shape and _same(logits - logits[..., :1], x - x[..., :1]):
                return known
        self._softmaxes.append((x, self.fresh(axes, True)))
        return self._softmaxes[-1][1]

    def _gradient(self, theta: Array) -> Array:
        """By the chain rule, with d pi[s, a] / d theta[s, b] = pi[s, a] ([a = b] - pi[s, b])."""
        pi = self._softmax(theta, "sa")
        J: Any = self.own.mu @ _value(self.own, pi)
        slopes = np.array([[J.derivative(x) * x for x in row[:-1]] + [row[0] * 0] for row in pi])
        return slopes - pi * slopes.sum(-1, keepdims=True)


_OPERATORS: dict[str, Any] = {
    "neg": np.negative,
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.true_divide,
}


def _positive(condition: Term) -> Term | None:
    """The x of `x > 0`."""
    if isinstance(condition, terms.Compare) and condition.op in ("<", ">"):
        small, large = condition.children[:: 1 if condition.op == "<" else -1]
        return large if constant(small) == 0 else None
    return None


def _same(x: Array, y: Array) -> bool:
    return x.shape == y.shape and not any((x - y).flat)


def _covariances(pi: Array) -> Array:
    """Of the score, in each state. Weighted by the occupancy, they are the Fisher matrix."""
    score = np.eye(pi.shape[-1], dtype=object) - pi[:, None, :]  # [s, a, b]
    return (pi[:, :, None, None] * score[:, :, :, None] * score[:, :, None, :]).sum(1)


def _chain(m: _Model, pi: Array) -> Array:
    return (pi[..., None] * m.P).sum(-2)


def _resolvent(m: _Model, pi: Array) -> Array:
    return np.eye(len(m.mu), dtype=object) - _chain(m, pi) * m.gamma


def _value(m: _Model, pi: Array) -> Array:
    rewards = (pi * m.r).sum(-1)
    if m.setting == "discounted":
        return solve(_resolvent(m, pi), rewards)
    steps = [m.mu * 0]
    for chain, reward in zip(_chain(m, pi)[::-1], rewards[::-1], strict=True):
        steps.append(reward + chain @ steps[-1])
    return np.stack(steps[:0:-1])


def _occupancy(m: _Model, pi: Array, nu: Array) -> Array:
    return solve(_resolvent(m, pi).T, nu * (1 - m.gamma))
