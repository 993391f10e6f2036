"""Auditing code of any kind, and the assertions that replay a finding."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from math import inf
from typing import Any

from numpy.typing import ArrayLike

from theorycheck.audit import calls, fixed, learners, sampling, solvers
from theorycheck.audit.cases import Case, Cases
from theorycheck.audit.child import Broke, Child
from theorycheck.audit.options import Names, Options, options_for
from theorycheck.audit.problems import Dynamics, Problem, Table
from theorycheck.audit.report import Report
from theorycheck.audit.subject import Subject
from theorycheck.core.errors import InputError
from theorycheck.io import numbers
from theorycheck.io.sources import load
from theorycheck.mdp import MDP

Code = Callable[..., Any] | str


def _child(code: Code, timeout: float | None) -> Child:
    return Child(code, Options().timeout if timeout is None else Options(timeout=timeout).timeout)


def _form(child: Child) -> calls.Form:
    return child.call(calls.form, limit=max(child.timeout, Options.timeout))


def _probed(child: Child, form: calls.Form, problem: Problem) -> calls.Form:
    """Code that takes an environment is run once, to see how it uses it."""
    if form.takes == "env":
        with suppress(Broke):  # the audit itself reports a hang or a crash
            return child.call(calls.probe, form, problem.dynamics, problem.gamma)
    return form


def _subject(child: Child, form: calls.Form, given: dict[str, Any]) -> Subject:
    options = options_for(form.kind, given)
    child.timeout = options.timeout
    return Subject(child, form, options)


def _first_environment(options: Options) -> Problem:
    if options.mdp is not None:
        return fixed.problems(options, "sampler")[0]
    cases = Cases(options, as_tables=True)
    return cases.environment(cases.generic())


def audit(code: Code, **options: Any) -> Report:
    """Audit a function or a learner's class. The options are the fields of `Options`."""
    with _child(code, options.get("timeout")) as child:
        form = _form(child)
        if form.takes == "env":
            form = _probed(child, form, _first_environment(options_for("planner", options)))
        if form.kind == "learner":
            given = options_for(form.kind, options)
            scope, judged, findings = learners.audit(child, form.takes, given)
        else:
            method = sampling.audit if form.samples else solvers.audit
            scope, judged, findings = method(_subject(child, form, options))
    if isinstance(code, str):
        return Report(code.rpartition(":")[2], repr(code), scope, judged, tuple(findings))
    name = getattr(code, "__name__", "")
    name = name if name.isidentifier() else "solve"
    return Report(name, name, scope, judged, tuple(findings))


def assert_passes(code: Code, **options: Any) -> None:
    """Fail, with the report, if the audit has a finding or could not make one of its checks."""
    __tracebackhide__ = True
    if (report := audit(code, **options)).exit_status:
        raise AssertionError(str(report))


def assert_solves(
    code: Code,
    P: ArrayLike,
    r: ArrayLike,
    gamma: float,
    *,
    shift: float = 0,
    returns: Names = (),
    tolerance: float | None = None,
    timeout: float | None = None,
) -> None:
    """Fail unless the solver is right on this MDP, also with the shift added to its rewards."""
    __tracebackhide__ = True
    m = load({"P": P, "r": r}, gamma=0 if gamma == 1 else gamma, layout="SAS")
    if gamma == 1 and shift:
        raise InputError("At gamma = 1 a shift has no known effect.", "Leave `shift` out.")
    exact = MDP(m.P, m.r, 1 if gamma == 1 else m.gamma)
    case = Case(exact, numbers.read(shift, "`shift`"))
    with _child(code, timeout) as child:
        if (form := _form(child)).kind != "solver":
            raise InputError("The code takes no arrays.", "Use `assert_solves_env`.")
        given = {"returns": returns, "tolerance": tolerance, "timeout": timeout}
        subject = _subject(child, form, given)
        subject.learn_roles(Problem.of_arrays(exact))
        faults = solvers.Trials(subject).of_solver(case)
    if faults:
        raise AssertionError("\n".join(f"{x.check}: the solver {x.message}" for x in faults))


def assert_solves_env(
    code: Code,
    P: Table,
    start: Sequence[float],
    gamma: float,
    *,
    time_limit: int = Dynamics.time_limit,
    seed: int = 0,
    returns: Names = (),
    tolerance: float | None = None,
    timeout: float | None = None,
) -> None:
    """Fail unless the code is right on the environment with this table, whether it plans or
    samples. `P[s][a]` lists (probability, next state, reward, terminated)."""
    __tracebackhide__ = True
    dynamics = Dynamics(P, start, time_limit)
    given = {"returns": returns, "tolerance": tolerance, "timeout": timeout}
    with _child(code, timeout) as child:
        if (form := _form(child)).kind != "planner":
            raise InputError("The code takes no environment.", "Use `assert_solves`.")
        form = _probed(child, form, Problem.of_dynamics(dynamics, gamma, sampled=False))
        subject = _subject(child, form, given | {"min_gamma": gamma, "max_gamma": gamma})
        problem = Problem.of_dynamics(dynamics, gamma, form.samples)
        subject.learn_roles(problem)
        if not form.samples:
            messages = [x.message for x in solvers.Trials(subject).solved(problem)[1]]
        else:
            try:
                result = sampling.trial(subject, problem, {"value", "policy"}, seed)
                messages = list(result.faults.values())
                messages += [f"could not be judged. {result.too_short}"] if result.too_short else []
            except Broke as broke:
                messages = [broke.message]
    if messages:
        raise AssertionError("\n".join(f"The code {x}" for x in messages))


def assert_learns(
    code: Code,
    P: ArrayLike,
    r: ArrayLike,
    mu: ArrayLike,
    *,
    length: int,
    bound: float = inf,
    seed: int = 0,
    timeout: float = Options.timeout,
) -> None:
    """Fail unless one run of the learner on this MDP ends, with its regret within the bound."""
    __tracebackhide__ = True
    m = load({"P": P, "r": r, "mu": mu}, layout="SAS")
    with _child(code, timeout) as child:
        try:
            message = learners.run(child, m, length, bound, seed)[1]
        except Broke as broke:
            message = broke.message
    if message:
        raise AssertionError(f"The learner {message}")
