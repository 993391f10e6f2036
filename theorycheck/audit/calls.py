"""In the child process: what the code takes, going by its parameters' names, and calling it."""

import inspect
import random
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np

from theorycheck.audit import answers
from theorycheck.audit.child import Broke, Host, broken_by
from theorycheck.audit.problems import Dynamics
from theorycheck.core.arithmetic import Array
from theorycheck.core.errors import InputError
from theorycheck.learners.play import Play
from theorycheck.mdp import MDP

_ENV = re.compile(r"(\w*_)?env(iron(ment)?)?(_\w*|\d*)", re.I)
_NAMES = {
    "gamma": re.compile(r"\w*(gamma|discount)\w*|γ", re.I),
    "S": re.compile(r"n_?S|(n|num|nb)_?states|state_size", re.I),
    "A": re.compile(r"n_?A|(n|num|nb)_?actions|action_size", re.I),
}
_SHORT_FOR_GAMMA = ("g", "y", "df", "disc", "gam", "beta")  # only after an environment
_WRAP = "Wrap it in a function `f(env, gamma)` or `solve(P, r, gamma)`."


@dataclass(frozen=True)
class Form:
    """How the code is called."""

    takes: str  # "arrays", "env", "table", or a learner's setting
    keywords: tuple[tuple[str, str], ...] = ()  # a parameter, and its key in `_NAMES`
    old_api: bool = False
    samples: bool = False

    @property
    def kind(self) -> str:
        if self.takes in ("env", "table"):
            return "sampler" if self.samples else "planner"
        return "solver" if self.takes == "arrays" else "learner"

    @property
    def takes_gamma(self) -> bool:
        return self.takes == "arrays" or "gamma" in dict(self.keywords).values()


def _accepts(function: Any, n: int, *keywords: str) -> bool:
    try:
        inspect.signature(function).bind(*[None] * n, **dict.fromkeys(keywords))
    except TypeError:
        return False
    except ValueError:  # a compiled function may have no signature
        pass
    return True


def _learner_form(learner: type) -> Form:
    for setting, n in (("episodic", 6), ("average", 5)):
        if _accepts(getattr(learner, "observe", None), n):
            return Form(setting)
    raise InputError(
        f"`{learner.__name__}` is a class, but no learner.",
        "A learner has `policy()`, and `observe(h, s, a, reward, s_next)` or the same without h. "
        + _WRAP,
    )


def _keywords(parameters: list[inspect.Parameter], short_names: bool) -> dict[str, str]:
    """For each thing that can be passed, the parameter that asks for it, if there is one."""
    keywords = {}
    for meaning, pattern in _NAMES.items():
        names = [x.name for x in parameters if pattern.fullmatch(x.name)]
        if meaning == "gamma" and short_names and not names:
            names = [x.name for x in parameters if x.name in _SHORT_FOR_GAMMA]
        if names:
            keywords[min(names, key=len)] = meaning
    return keywords


def form(host: Host) -> Form:
    if inspect.isclass(host.subject):
        return _learner_form(host.subject)
    try:
        parameters = list(inspect.signature(host.subject).parameters.values())
    except ValueError:  # a compiled function may have no signature
        return Form("arrays")
    takes_env = bool(parameters and _ENV.fullmatch(parameters[0].name))
    keywords = _keywords(parameters[1:], short_names=takes_env)
    if takes_env or (parameters[1:] and parameters[1].name in keywords):
        for x in parameters[1:]:
            starred = x.kind in (x.VAR_KEYWORD, x.VAR_POSITIONAL)
            if x.default is x.empty and not starred and x.name not in keywords:
                problem = f"The code asks for `{x.name}`, which the audit cannot choose."
                raise InputError(problem, f"Give that parameter a default. Or: {_WRAP}")
        if takes_env:
            _require_gymnasium()
        return Form("env" if takes_env else "table", tuple(keywords.items()))
    if keywords and "gamma" in keywords.values() and _accepts(host.subject, 2, *keywords):
        return Form("arrays", tuple(keywords.items()))
    if _accepts(host.subject, 3):
        return Form("arrays")
    problem = "The solver cannot be called as `solve(P, r, gamma)`, and it takes no `env`."
    raise InputError(problem, _WRAP)


def _require_gymnasium() -> None:
    try:
        import_module("theorycheck.audit.environment")
    except ImportError:
        from theorycheck.io.mdps.gym import HOW_TO_INSTALL

        raise InputError(
            "Code that takes an environment needs Gymnasium.", HOW_TO_INSTALL
        ) from None


def _call(
    code: Callable[..., Any], how: Form, given: list[Any], shape: tuple[int, int], gamma: float
) -> Any:
    known = {"gamma": gamma, "S": shape[0], "A": shape[1]}
    if how.takes == "arrays" and not how.keywords:
        return code(*given, gamma)
    return code(*given, **{name: known[meaning] for name, meaning in how.keywords})


def _seed(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)


def probe(host: Host, how: Form, dynamics: Dynamics, gamma: float) -> Form:
    """The form, with whether the code samples, and whether it runs only on the old Gym API."""
    from theorycheck.audit.environment import Probe, Sampled, only_stepped, tries

    def tables(env: Probe) -> list[Array]:
        shape = env.nS, env.nA
        _seed(0)
        found = answers.parts(_call(host.subject, how, [env], shape, gamma), shape, False)
        numbers = [x.numbers for x in found if x.numbers is not None]
        return [np.nan_to_num(x) for x in numbers if x.shape in (shape, shape[:1])]

    stepped = False
    for old_api in (False, True):
        env = Probe(dynamics, 0, old_api)
        try:
            first = tables(env)
            samples = only_stepped(env)
            if tries(env).any() and not samples:  # it reads `P` too: do the steps matter?
                samples = not all(map(np.array_equal, first, tables(Probe(dynamics, 1, old_api))))
        except Sampled:
            samples = True
        except (Exception, SystemExit):
            stepped |= only_stepped(env)
            continue
        return replace(how, old_api=old_api, samples=samples)
    return replace(how, samples=stepped)


def solve(
    host: Host,
    how: Form,
    posed: Dynamics | tuple[Array, Array],
    gamma: float,
    seed: int,
    several: bool,
) -> tuple[list[answers.Part], Array | None]:
    """The parts of the code's answer, and how often it tried each action in each state."""
    env: Any = None
    given: list[Any]
    if not isinstance(posed, Dynamics):
        given, shape = list(posed), posed[1].shape
    else:
        given, shape = [posed.table], (len(posed.table), len(posed.table[0]))
        if how.takes == "env":
            from theorycheck.audit.environment import Environment, tries

            env = Environment(posed, seed, how.old_api)
            given = [env]
    _seed(seed)
    try:
        returned = _call(host.subject, how, given, shape, gamma)
    except BaseException as error:
        if env is not None and isinstance(error, AttributeError) and error.obj is env:
            raise InputError(
                f"The code reads `env.{error.name}`, which the audit's environment lacks.",
                "It has `P`, `nS`, `nA`, the two spaces, `reset` and `step`. "
                "`--mdp gym:ID` adds that environment's map and shape.",
            ) from None
        raise broken_by(error) from None
    return answers.parts(returned, shape, several), None if env is None else tries(env)


def begin(host: Host, m: MDP, best: float, length: int, seed: int) -> None:
    """Start a run of the learner."""
    try:
        host.state = Play(m, best, host.subject, length, np.random.default_rng(seed))
    except InputError as error:
        if error.__context__ is None:  # the class does not follow the protocol
            raise
        raise broken_by(error.__context__) from None


def advance(host: Host, until: int) -> float:
    """Play up to that time, and give the regret so far."""
    try:
        host.state.advance(until)
    except InputError as error:
        if error.place and error.__context__:  # the learner's own code raised
            raise broken_by(error.__context__) from None
        raise Broke("no policy", f"gave no policy: {error.problem}") from None
    return host.state.regret
