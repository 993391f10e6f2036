"""The audited function, seen from the parent: it is given a problem, and its answer is measured."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from theorycheck.audit import answers, calls, deviations
from theorycheck.audit.child import Broke, Child, Hung
from theorycheck.audit.options import DEFAULTS, Options, split
from theorycheck.audit.problems import Dynamics, Problem
from theorycheck.audit.report import Finding
from theorycheck.core.arithmetic import Array
from theorycheck.core.errors import InputError

_SCALES = {
    "solver": "max(1, norm(Vstar))",
    "planner": "max(1/(1 - gamma), norm(Vstar))",
    "sampler": "norm(Vstar)",
}


@dataclass(frozen=True)
class Run:
    deviations: dict[str, deviations.Deviation]
    answer: dict[str, answers.Part]
    tries: Array | None  # how often each action was taken in each state


class Subject:
    """The audited function. It also counts the runs that each check has judged."""

    def __init__(self, child: Child, form: calls.Form, options: Options) -> None:
        self.child, self.form, self.options = child, form, options
        self.roles = tuple(split(options.returns))
        if not set(self.roles) <= set(answers.ROLES) or set(self.roles) == {"_"}:
            fix = 'List the parts in order, with _ for one to skip, as in "policy,V,_" or "Q".'
            raise InputError("`returns` is made of V, Q, policy and _.", fix)
        if not form.takes_gamma and options.min_gamma != options.max_gamma:
            raise InputError(
                "The code has no parameter for the discount, such as `gamma`.",
                "Add one, or give the discount it uses as both `--min-gamma` and `--max-gamma`.",
            )
        self.judged: Counter[str] = Counter()
        self.hangs = self.unanswered = 0
        self._unread = False  # whether a skipped part may be a faulty policy

    @property
    def parts(self) -> set[str]:
        """Which of "value" and "policy" its answers give, as far as that is known."""
        needs = {"value": {"V", "Q"}, "policy": {"policy", "Q"}}
        return {x for x, roles in needs.items() if roles & set(self.roles) or not self.roles}

    def allowed(self, problem: Problem) -> float:
        """The largest error that is tolerated on the problem."""
        size = float(abs(problem.V).max())
        if self.form.kind == "sampler":
            return self.options.tolerance * (size or 1)
        least = problem.horizon if self.form.kind == "planner" else 1
        return self.options.tolerance * max(least, size)

    def run(
        self, problem: Problem, seed: int = 0, limit: float | None = None, generic: bool = False
    ) -> Run:
        """Raises `Broke`. The first answer to a generic problem, whose values cannot be mistaken
        for actions or probabilities, settles what each part of an answer is."""
        m = problem.floats
        posed = problem.dynamics or (np.ascontiguousarray(m.P), np.ascontiguousarray(m.r))
        arguments = self.form, posed, problem.gamma, seed, len(self.roles) > 1
        self.judged["termination"] += 1
        try:
            parts, tries = self.child.call(calls.solve, *arguments, limit=limit)
            roles = self._roles(parts, problem)
        except Broke as broke:
            self.hangs += isinstance(broke, Hung)
            self.unanswered += 1
            raise
        if generic and not self.roles:
            self.roles, self._unread = roles, answers.may_hide_policy(parts, roles, problem.shape)
        answer = {role: x for role, x in zip(roles, parts, strict=False) if role != "_"}
        with np.errstate(all="ignore"):
            return Run(deviations.measure(problem, answer, self.form.samples), answer, tries)

    def learn_roles(self, problem: Problem) -> None:
        """Settle the parts of an answer for a problem of the user's, whose values may be whole."""
        if not self.roles:
            with suppress(Broke):  # the run on the problem itself reports it
                self.run(problem.perturbed(), generic=True)

    def _roles(self, parts: Sequence[answers.Part], problem: Problem) -> tuple[str, ...]:
        roles = self.roles or answers.roles(parts, problem.shape, problem.judged)
        if not self.roles and self.form.kind == "solver":
            roles = answers.as_pair(parts, roles)
        if set(roles) <= {"_"} or set(roles[len(parts) :]) - {"_"}:
            found = " and ".join(x.text for x in parts[:3]) or "nothing"
            wanted = f"({', '.join(self.roles)})" if self.roles else "V, Q or a policy"
            raise Broke("no answer", f"returned {found}, and not {wanted}.")
        return roles

    def can_fail(self, problem: Problem, check: str) -> bool:
        """Whether the tolerance is too small to pass zeros as values, or the worst policy."""
        allowed = self.allowed(problem)
        if check == "value":
            return bool(abs(problem.V).max() > allowed)
        # The worst policy loses at least what one worst action does, and that is quicker to find.
        return bool(
            np.ptp(problem.Q, axis=1).max() > allowed
            or (problem.shape[1] > 1 and (problem.V - problem.worst).max() > allowed)
        )

    def runs(self, checks: Sequence[str], untried: Sequence[str] = ()) -> dict[str, int]:
        """For each check, the runs that it has judged. One that does not apply to this code or to
        these MDPs is left out, unless it was asked for."""
        expected = self.parts | ({"policy"} if self._unread else set())
        skipped = {*untried, *({"value", "policy"} - expected)}
        return {x: self.judged[x] for x in checks if self.options.only or x not in skipped}

    def scope(self) -> str:
        """How the code was called and judged."""
        options = self.options
        said = f"tolerance {options.tolerance:g} of {_SCALES[self.form.kind]}, seed {options.seed}."
        if self.roles:
            said += f" Its answer is read as {', '.join(self.roles)}."
        if self._unread:
            said += (
                " A skipped part has one number for each state, but they are not actions. If it is"
                " meant as the policy, or is not, say so with `--returns`."
            )
        if self.form.old_api:
            said += " It runs only on the API of Gym before 0.26, so it was given that."
        if self.unanswered and options.only and "termination" not in split(options.only):
            said += f" Calls that gave no answer: {self.unanswered}."
        return said

    def finding(self, check: str, message: str, problem: Problem, **extra: Any) -> Finding:
        """With the arguments of the helper that replays it."""
        options, defaults, dynamics = self.options, DEFAULTS[self.form.kind], problem.dynamics
        arguments: dict[str, Any]
        if dynamics:
            arguments = {"P": dynamics.table, "start": list(dynamics.start)}
            if dynamics.time_limit != Dynamics.time_limit:
                extra["time_limit"] = dynamics.time_limit
        else:
            arguments = {"P": problem.floats.P.tolist(), "r": problem.floats.r.tolist()}
        arguments |= {"gamma": problem.gamma} | extra
        if self.roles not in ((), ("V", "policy")):
            arguments["returns"] = ",".join(self.roles)
        for name in ("tolerance", "timeout"):
            if getattr(options, name) != getattr(defaults, name):
                arguments[name] = getattr(options, name)
        helper = "assert_solves_env" if dynamics else "assert_solves"
        return Finding(check, message, problem.mdp, helper, arguments, dynamics)
