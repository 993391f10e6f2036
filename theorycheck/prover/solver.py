"""Showing with z3 that no real numbers meet a set of clauses.

The clauses are many, and linear but for a few coefficients such as gamma. So those are given
values, the linear problem is solved, and only its small core is then decided for all values. If
some values satisfy the core, they are tried next. The clauses that are left then go to `endings`,
which looks for a certificate of their refutation.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from contextvars import copy_context
from fractions import Fraction
from time import process_time
from typing import Any, TypeAlias, TypeVar

from theorycheck.core.arithmetic.work import SECOND, Meter, spend
from theorycheck.core.errors import TooMuchWork
from theorycheck.kernel.proofs.algebra import Atom, Monomial, Rational, Relation, atoms_in, rational
from theorycheck.kernel.proofs.clauses import Disjunction
from theorycheck.kernel.proofs.linear import MORE, STEP

T = TypeVar("T")
Values: TypeAlias = dict[Atom, Fraction]
Linear: TypeAlias = list[tuple[dict[Monomial, Rational], str]]

_ROUNDS = 16  # of giving the coefficients values
_MANY = 300  # clauses, of which the first few are tried alone: they rule out most values
_LONGEST = 2000  # digits of a value to try
_TICK = {"linear": 60.0, "nonlinear": 40.0}  # the work of one unit of z3's resource counter
# The clock is a safety net, at these many times the work of one call and of all calls.
_PATIENCE, _OVERRUN = 2, 1.25
_LEAST_CALL = 1e6  # the work that a call is allowed, however little is left
_POLL_SECONDS = 0.05  # between looks for a signal, and between requests that z3 stop
_FUNCTIONS = ("inverse", "power", "exp", "log", "sqrt")
_NLSAT = ("simplify", "propagate-values", "solve-eqs", "qfnra-nlsat")


class Solver:
    def __init__(self, meter: Meter) -> None:
        import z3

        self.z3 = z3
        self.context = z3.Context()
        self.gave_up = False  # whether z3 has stopped without an answer
        self._interrupted = False
        self._ticks, self._work = 0, 0.0
        self.renew(meter)

    def renew(self, meter: Meter) -> None:
        """Start on another allowance of work."""
        self.meter = meter
        self._deadline = process_time() + 1 + _OVERRUN * meter.limit / SECOND

    def _interruptibly(self, task: Callable[[], T]) -> T:
        """Run a task that uses z3 on another thread, so that this one can take signals.

        On the main thread z3 would turn Ctrl-C into the answer "unknown", and Python would drop
        an exception that a signal raised in one of z3's many destructors.
        """
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(copy_context().run, task)
            try:
                while wait([running], _POLL_SECONDS).not_done:
                    pass
            except BaseException:
                self._interrupted = True
                while wait([running], _POLL_SECONDS).not_done:
                    with suppress(self.z3.Z3Exception):
                        self.context.interrupt()
                raise
            return running.result()

    def refute(
        self, clauses: Sequence[Disjunction], work: float, guess: Values
    ) -> list[Disjunction] | None:
        """Some of the clauses that cannot all hold. One call to z3 does at most that much work.

        `guess` keeps the values at which fewer of the clauses held. They often serve again.
        """
        self._work = work
        spend(8_000 * len(clauses))
        monomials = _products(clauses)
        fixed = coefficients(monomials)
        more = _cover(monomials, fixed)
        if self._interruptibly(lambda: bool(guess) and self._is_satisfied_at(clauses, more, guess)):
            return None
        found = self._interruptibly(lambda: self._refute(clauses, fixed, guess))
        if found is None and len(more) > len(fixed):
            return self._interruptibly(lambda: self._refute(clauses, more, guess))
        return found

    def _is_satisfied_at(
        self, clauses: Sequence[Disjunction], fixed: Mapping[Atom, None], guess: Values
    ) -> bool:
        """With these values, and each product of the other atoms as one unknown."""
        if any(x not in guess for x in fixed):
            base = _about(fixed, clauses)
            pinned = [(Relation(x.poly - c, "=="),) for x, c in guess.items() if x in fixed]
            answer, guess = self._decide([*base, *pinned], fixed)
            if answer != "sat":
                return False
        names, lines = self._linear(clauses, guess)
        solver = self._simple(names, (f"(assert {x})" for x in lines.values()))
        return self._check(solver, "linear", len(lines)) == "sat"

    def _refute(
        self, clauses: Sequence[Disjunction], fixed: Mapping[Atom, None], guess: Values
    ) -> list[Disjunction] | None:
        base = _about(fixed, clauses)
        apart = set(base)
        rest, cores = [c for c in clauses if c not in apart], dict[Disjunction, None]()
        answer, values = self._decide(base, fixed, generic=True)
        if answer != "sat":
            answer, values = self._decide(base, fixed)
        for _ in range(_ROUNDS):
            if answer != "sat":
                return [*cores, *base] if answer == "unsat" else None
            few = rest[: len(rest) // 4] if cores and len(rest) > _MANY else []
            core = (few and self._linear_core(few, values)) or self._linear_core(rest, values)
            if core is None:
                guess.clear()
                guess |= values
            if core is None or all(c in cores for c in core):
                return None
            if cores and self._decide(core + base, fixed)[0] == "unsat":
                return core + base
            cores |= dict.fromkeys(core)
            answer, values = self._decide([*cores, *base], fixed)
        return None

    def is_refuted(self, clauses: Sequence[Disjunction], work: float) -> bool:
        """Whether a few clauses have no solution, by one nonlinear call."""
        self._work, gave_up = work, self.gave_up
        monomials = _products(clauses)
        fixed = _cover(monomials, coefficients(monomials))
        answer, _ = self._interruptibly(lambda: self._decide(clauses, fixed))
        self.gave_up = gave_up
        return answer == "unsat"

    def _decide(
        self, clauses: Iterable[Disjunction], fixed: Mapping[Atom, None], generic: bool = False
    ) -> tuple[str, Values]:
        """For all values of the fixed atoms. Each product of others is one free variable."""
        z3, names = self.z3, _Names()
        for atom in fixed:
            names[(atom,)]

        def term(monomial: Monomial, c: Rational) -> str:
            free = tuple(x for x in monomial if x not in fixed)
            factors = [names[(x,)] for x in monomial if x in fixed]
            factors += [names[free]] if free else []
            return f"(* {_number(c)} {' '.join(factors)})" if factors else _number(c)

        lines = [
            _clause(([term(*t) for t in x.poly.terms], x.op) for x in clause) for clause in clauses
        ]
        if generic:  # values at which little holds by accident
            lines += [f"(distinct {names[(x,)]} 0.0 1.0)" for x in fixed if not _is(x, MORE)]
            lines += [f"(= {names[(x,)]} 1.0)" for x in fixed if _is(x, MORE)]
        solver = z3.Then(*_NLSAT, ctx=self.context).solver()
        solver.from_string(names.declared() + "".join(f"(assert {x})" for x in lines))
        if (answer := self._check(solver, "nonlinear", len(lines))) != "sat":
            return answer, {}
        model, values = solver.model(), {}
        for atom in fixed:
            x = model.eval(z3.Real(names[(atom,)], self.context), model_completion=True)
            digits = (x if z3.is_rational_value(x) else x.approx(12)).as_string()
            if len(digits) > _LONGEST:
                return "unknown", {}
            values[atom] = Fraction(digits)
        spend(150_000 * len(fixed))
        return answer, values

    def _linear(
        self, clauses: Sequence[Disjunction], values: Values
    ) -> tuple[_Names, dict[int, str]]:
        names = _Names()
        linear = _pruned({k: _substituted(clause, values) for k, clause in enumerate(clauses)})

        def terms(x: Mapping[Monomial, Rational]) -> list[str]:
            return [f"(* {_number(c)} {names[m]})" if m else _number(c) for m, c in x.items()]

        return names, {k: _clause((terms(x), op) for x, op in c) for k, c in linear.items()}

    def _simple(self, names: _Names, assertions: Iterable[str]) -> Any:
        solver = self.z3.SimpleSolver(ctx=self.context)
        solver.set("core.minimize", True, "arith.solver", 2)
        solver.from_string(names.declared() + "".join(assertions))
        return solver

    def _linear_core(
        self, clauses: Sequence[Disjunction], values: Values
    ) -> list[Disjunction] | None:
        names, lines = self._linear(clauses, values)
        solver = self._simple(names, (f"(assert {x})" for x in lines.values()))
        if self._check(solver, "linear", len(lines)) != "unsat":
            return None
        marked = (f"(declare-const c{k} Bool)(assert (=> c{k} {x}))" for k, x in lines.items())
        solver = self._simple(names, marked)
        marks = [self.z3.Bool(f"c{k}", self.context) for k in lines]
        if self._check(solver, "linear", 2 * len(lines), marks) != "unsat":
            return None
        return [clauses[k] for k in sorted(int(x.decl().name()[1:]) for x in solver.unsat_core())]

    def _check(self, solver: Any, kind: str, size: int, marks: Sequence[Any] = ()) -> str:
        if self._interrupted:
            raise KeyboardInterrupt
        spend(1_500_000 + 40_000 * size)
        if process_time() > self._deadline:
            raise TooMuchWork("z3 is far slower than its own counter says")
        work = max(min(self._work, self.meter.limit - self.meter.spent), _LEAST_CALL)
        solver.set("ctrl_c", False)
        solver.set("rlimit", int(work / _TICK[kind]))
        solver.set("timeout", int(1000 * (1 + _PATIENCE * work / SECOND)))
        try:
            answer = str(solver.check(*marks))
        except self.z3.Z3Exception:  # some of its limits are raised, and not reported
            answer = "unknown"
        statistics = solver.statistics()
        counted = "rlimit count" in statistics.keys()  # noqa: SIM118
        ticks = statistics.get_key_value("rlimit count") if counted else self._ticks
        used, self._ticks = (ticks - self._ticks) * _TICK[kind], ticks
        self.gave_up |= answer == "unknown"
        spend(work if answer == "unknown" else min(work, max(used, 0)))
        return answer


class _Names(dict[Monomial, str]):
    def __missing__(self, monomial: Monomial) -> str:
        self[monomial] = name = f"x{len(self)}"
        return name

    def declared(self) -> str:
        return "".join(f"(declare-const {name} Real)" for name in self.values())


def _number(x: Rational) -> str:
    x = rational(x)
    size = f"{abs(x)}.0" if x.denominator == 1 else f"(/ {abs(x.numerator)}.0 {x.denominator}.0)"
    return size if x >= 0 else f"(- {size})"


def _clause(relations: Iterable[tuple[list[str], str]]) -> str:
    ops = {">=": ">=", ">": ">", "==": "="}
    parts = (f"({ops[op]} (+ 0.0 {' '.join(terms)}) 0.0)" for terms, op in relations)
    return f"(or false {' '.join(parts)})"


def _products(clauses: Iterable[Disjunction]) -> dict[Monomial, None]:
    return dict.fromkeys(m for c in clauses for x in c for m, _ in x.poly.terms if m[1:])


def _about(atoms: Mapping[Atom, None], clauses: Iterable[Disjunction]) -> list[Disjunction]:
    """The clauses that read only these atoms."""
    return [c for c in clauses if all(a in atoms for x in c for a in x.poly.atoms)]


def _is(atom: Atom, base: Atom) -> bool:
    return atom.op == "at" and atom.args[0] == base


def coefficients(monomials: Iterable[Monomial]) -> dict[Atom, None]:
    """The factors that are the same at every state, and whatever they are functions of."""
    found: dict[Atom, None] = {}

    def include(atom: Atom) -> None:
        found[atom] = None
        for x in atoms_in(atom.args) if atom.op in _FUNCTIONS else ():
            include(x)

    for atom in dict.fromkeys(x for monomial in monomials for x in monomial):
        of_step = _is(atom, STEP) or _is(atom, MORE)
        if of_step or atom.op in (*_FUNCTIONS, "gamma", "variable", "S", "A", "H", "size"):
            include(atom)
    return found


def _cover(monomials: Iterable[Monomial], fixed: Mapping[Atom, None]) -> dict[Atom, None]:
    """Enough more atoms that, with values for them all, every product is linear."""
    found, left = dict(fixed), list(monomials)
    while left := [m for x in left if (m := tuple(y for y in x if y not in found))[1:]]:
        found[Counter(x for m in left for x in m).most_common(1)[0][0]] = None
    return found


def _substituted(clause: Disjunction, values: Values) -> Linear:
    linear: Linear = []
    for x in clause:
        spend(6_000 * len(x.poly.terms))
        summed: dict[Monomial, Rational] = {}
        for monomial, c in x.poly.terms:
            for atom in monomial:
                c = c * values[atom] if atom in values else c
            free = tuple(atom for atom in monomial if atom not in values)
            summed[free] = summed[free] + c if free in summed else c
        linear.append(({m: c for m, c in summed.items() if c}, x.op))
    return linear


def _pruned(clauses: dict[int, Linear]) -> dict[int, Linear]:
    """Without the clauses that one variable can meet by itself, at no cost to any other."""
    wants: dict[Monomial, tuple[set[int], set[int]]] = defaultdict(lambda: (set(), set()))
    for k, clause in clauses.items():
        for terms, op in clause:
            for m, c in terms.items():
                for side in (0, 1) if op == "==" else (int(c > 0),):
                    wants[m][side].add(k)
    wants.pop((), None)
    pending = list(wants)
    while pending:
        down, up = wants[pending.pop()]
        if not down or not up or len(down | up) == 1:
            for k in down | up:
                for m in {m for terms, _ in clauses.pop(k) for m in terms if m}:
                    wants[m][0].discard(k)
                    wants[m][1].discard(k)
                    pending.append(m)
    return clauses
