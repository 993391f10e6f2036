"""The facts that an atom triggers, and their instances. A poor choice only loses proofs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import permutations
from typing import Any, NamedTuple

from theorycheck.core.analysis import constant
from theorycheck.core.kinds import Domain
from theorycheck.core.terms import Arithmetic, Call, Term
from theorycheck.kernel.proofs.algebra import ONE, Atom, Obstacle, Poly, Relation, Sign, monomial
from theorycheck.kernel.proofs.clauses import Disjunction, Reason
from theorycheck.kernel.proofs.facts import Fact
from theorycheck.kernel.proofs.frames import Frame
from theorycheck.kernel.proofs.instances import of_fact
from theorycheck.kernel.proofs.operators import Model
from theorycheck.kernel.proofs.reading import REDUCTIONS, opened
from theorycheck.kernel.proofs.translate import Translation
from theorycheck.prover.checking import read_fact
from theorycheck.prover.plans import Step

_VECTORS = (
    "V",
    "Vstar",
    "gain",
    "bias",
    "gainstar",
    "variable",
    "max",
    "ratio",
    "iterate",
    "fold",
    "settled",
    "fix",
    "solve",
)


class Trigger(NamedTuple):
    name: str
    args: tuple[Any, ...] = ()
    model: Model | None = None


def triggers_of(atom: Atom, own: Model) -> Iterator[Trigger]:
    match atom.op, atom.args:
        case ("max", ("a", f)) | ("greedy", (f,)):
            yield Trigger("max_a", (f,))
        case "abs", (x,):
            yield Trigger("abs", (x,))
            gain = Poly(term for term in x.terms if term[1] > 0)
            if x.axes and gain.sign and (gain - x).sign:
                yield Trigger("difference", (gain, gain - x))
                yield from (Trigger("off", y) for y in permutations((gain, gain - x)))
            if x.axes in ("s", "hs") and any(_is_occupancy(y) for y in x.atoms):
                yield Trigger("mass", (x,))
                if all(y.sums_to_one("s") for y in x.atoms):
                    yield Trigger("row", ("s", atom.poly))
        case "relent", (p, q):
            yield Trigger("relent", (p, q))
            yield from (Trigger("divergence", (axis, p, q)) for axis in p.axes[-1:])
            if any(y.op == "tilt" and y.sign is not Sign.POSITIVE for y in (*p.atoms, *q.atoms)):
                yield Trigger("diverging", (p,))
        case "opaque", (name, _, _, _, args):
            yield Trigger(name, args)
        case "S" | "A" | "size", _:
            yield Trigger(atom.op)
            if atom.op != "A":
                yield Trigger("size", atom.args or ("s",))
        case "tilt", ("a", pi, f):
            yield Trigger("tilt", (pi, f))
            scale, rest = f.common(x for x in f.atoms if not x.axes)
            yield Trigger("tilted", (pi, scale, rest))
        case "log", (x,):
            yield Trigger("log", (x,))
            match x.atom.args if x.atom is not None and x.atom.op == "sum" else None:
                case "a", factors if powers := [y for y in factors if y.op == "exp"]:
                    weights = monomial(tuple(y for y in factors if y != powers[0]))
                    name = "log-mean-exp" if weights.atoms else "log-sum-exp"
                    yield Trigger(name, (powers[0].args[0], weights))
        case "l1", ((one, other),):
            yield Trigger("l1", (own._replace(kernel=other),), own._replace(kernel=one))
        case "V" | "Vstar" | "d" | "gain" | "bias" | "gainstar" | "pistar", (
            model,
            *args,
        ):
            if atom.op == "V" and model.passive:
                yield Trigger("slope", tuple(args), model)
                return
            if atom.op == "d":
                yield Trigger("occupancy", tuple(args))
            yield Trigger("gain" if atom.op == "bias" else atom.op, tuple(args), model)
        case "sum", (_, inner) if len(set(inner)) < len(inner):
            yield Trigger("square")
        case "at", (_, (("h", Poly() as step), *_)) if step.atoms:
            yield Trigger("last")
            return
        case "P", _:
            yield Trigger("table", (atom.poly,))
            return
        case "sum" | "at", _:
            return
        case op, _ if op != "tilt":
            yield Trigger(atom.op, atom.args)
    if atom.domain is Domain.VERTEX:
        yield Trigger("one-hot", (atom.poly,))
    elif atom.domain.whole and not atom.axes:
        yield Trigger("whole", (atom.poly,))
    if atom.op in _VECTORS and _is_vector(atom.axes) and not atom.domain.stochastic:
        yield Trigger("vector", (atom.poly,))
    if atom.op in ("r", "variable") and "a" in atom.axes:
        yield Trigger("table", (atom.poly,))
    if atom.op in ("exp", "log"):
        yield Trigger("transcendental")
    if atom.op == "bias":
        yield Trigger("potential", (atom.poly,))


def _is_vector(axes: str) -> bool:
    return "s" in axes and "a" not in axes


def _is_occupancy(x: Atom) -> bool:
    return x.op in ("d", "iterate") and x.sums_to_one("s")


def written_triggers(translation: Translation) -> Iterator[Trigger]:
    """Triggers of the terms that a claim holds, which their normal forms no longer show."""
    for (term, value), owner in list(translation.written.items()):
        if not isinstance(term, Call | Arithmetic) or not term.args:
            continue
        if term.args[0].type.sort != "number" or (
            term.free and not owner.indices(term) and owner.level
        ):
            continue
        frame = owner.frame(term)
        try:
            x, axes = frame.read(term.args[0]), frame.letters(term.args[0].type.axes)
        except Obstacle:
            continue
        if isinstance(term, Arithmetic):
            twice = (
                constant(term.args[1]) == 2 if term.op == "**" else term.args[1:] == term.args[:1]
            )
            if twice and term.op in ("*", "**") and x.axes:
                yield Trigger("squared", (x,))
                if x.atom is not None and x.atom.domain is Domain.VERTEX:
                    yield Trigger("square")
            elif twice and term.op in ("*", "**"):
                yield from _inner_products(term.args[0], frame)
            elif term.op == "/" and any(c.denominator % 8 == 0 for _, c in value.terms):
                yield Trigger("eighth")
            elif term.op in ("exp", "log"):
                yield Trigger(term.op, (x,))
                for y in (y for y in value.atoms if y.op == "log" and y.args[0].atom):
                    match y.args[0].atom.args:
                        case "a", (power,) if power.op == "exp":
                            yield Trigger("written-log-sum-exp", power.args)
        elif term.word.name == "P":
            yield Trigger("potential", (x,))
            for factors, _ in x.along("s").terms:
                yield Trigger("vector", (monomial(tuple(y for y in factors if y.axes)),))
        elif term.word.name == "tilt":
            yield Trigger("tilt", (x, frame.read(term.args[1])))
        elif term.word.name == "norm2" and len(axes) == 1:
            yield Trigger("norm2", (axes, x))
        elif REDUCTIONS.get(term.word.name) == "sum" and x.axes:
            yield Trigger("summed", (x,)) if "a" in axes else Trigger("row", (axes[-1:], x))
            for y in (y for y in x.atoms if y.domain.stochastic):
                yield Trigger("weight", (y.row, y.poly))


def _inner_products(term: Term, frame: Frame) -> Iterator[Trigger]:
    """Of a sum that is squared: its last two factors, and the others as their weight."""
    if not (isinstance(term := opened(term), Call) and term.word.name == "sum" and not frame.scope):
        return
    axes, factors = frame.letters(term.args[0].type.axes), list[Poly]()
    rest = term.args[0]
    while len(factors) < 2 and isinstance(x := opened(rest), Arithmetic) and x.op == "*":
        rest, last = x.args
        factors.append(frame.read(last))
    *weight, f, g = [frame.read(rest), *factors, *([] if factors else [ONE])]
    values = weight[0] if weight else ONE, f, g
    if len(axes) == 1:
        yield Trigger("row-product", (axes, *values))
    elif axes == frame.translation.model.table:
        yield Trigger("inner-product", values)


@cache
def wanted(fact: Fact) -> tuple[tuple[str, ...], ...]:
    """Each trigger that the fact waits for: its name, and then the variables that it binds."""
    return tuple(tuple(part.split()) for part in fact.triggers.split(","))


class FactInstance(NamedTuple):
    side_conditions: list[Relation]  # what must be known before the clauses are
    clauses: list[Disjunction]
    reason: Reason
    parts: tuple[Any, ...]  # of its step in a certificate
    origins: Sequence[Step | None] = ()  # through which the kernel knows its model


def instance(fact: Fact, triggers: tuple[Trigger, ...], own: Model) -> FactInstance | None:
    """Instantiate a fact with the terms that matched its triggers, if their kinds fit it."""
    models = {trigger.model for trigger in triggers if trigger.model}
    model = next(iter(models), own)
    if len(models) > 1 or model.setting not in fact.settings:
        return None
    values: dict[str, Any] = {}
    for (_, *names), trigger in zip(wanted(fact), triggers, strict=True):
        for name, value in zip(names, trigger.args, strict=False):
            if values.setdefault(name, value) != value:
                return None
    sequent = read_fact(fact, model.setting)
    if not all(values.get(x.name) for x in sequent.sets):
        return None
    for dim in sequent.sets:  # arrays that are the same along the set say nothing
        if not any(isinstance(x, Poly) and values[dim.name] in x.axes for x in values.values()):
            return None
        if "f" in values and values[dim.name] not in values["f"].axes and "w" not in values:
            return None
    try:
        side_conditions, clauses = of_fact(sequent, model, values)
    except Obstacle:
        return None
    parts = "fact", fact.name, model, values
    return FactInstance(side_conditions, clauses, Reason("fact", fact.name), parts)
