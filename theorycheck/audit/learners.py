"""Holding a learner to a regret bound, on MDPs and at lengths where the bound can fail.

The default bounds are those that UCBVI and UCRL2 meet with probability 1 - 3*delta and 1 - delta
in a run. With delta this small, one run over the bound is a finding.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from flint import fmpq
from numpy.random import Generator

from theorycheck.audit import calls
from theorycheck.audit.child import Broke, Child
from theorycheck.audit.options import Options
from theorycheck.audit.report import Finding
from theorycheck.backends.floats import Evaluation
from theorycheck.core import arithmetic as ar
from theorycheck.core.arithmetic import Array
from theorycheck.core.errors import InputError
from theorycheck.core.types import SCALAR
from theorycheck.io import numbers
from theorycheck.io.sources import load
from theorycheck.library import read
from theorycheck.mdp import MDP, average, episodic
from theorycheck.mdp.instance import Instance
from theorycheck.syntax.claim import Statement

CHECKS = ("regret", "shift", "termination")
BOUNDS = {
    "episodic": "H**2 * (2 * k * sqrt(S*A*N) + sqrt(N * log(1/delta) / 2))",
    "average": "34 * max(D, 1) * S * sqrt(A * N * log(N/delta))",
}
_LETS = {
    "episodic": ("L = log(S*A*H*N/delta)", "k = sqrt(L/2) + sqrt((S*log(2) + L) / 2)"),
    "average": (),
}
_BLOCK = 100  # episodes or steps in one call
_AT_LEAST = 1_600  # are played of every run
_LONGEST = 10**7
# H, S and A of the random MDPs, and whether their actions pay off only at the next step.
_RANDOM = {
    "episodic": (
        (1, 3, 3, False),
        (1, 2, 6, False),
        (2, 2, 2, False),
        (2, 3, 3, False),
        (3, 2, 2, True),
    ),
    "average": ((1, 1, 3, False), (1, 1, 6, False), (1, 2, 2, False)),
}
_RANDOM_SHARE = 0.3  # below the third that is lost by missing one state or one action of three


@dataclass(frozen=True)
class Scenario:
    """An MDP with rewards in [0, 1]. A run is long enough to catch the loss of `share` of the
    worst policy's regret; with no share it only has to end."""

    mdp: MDP
    share: float = 0
    runs: int = 1
    also_shifted: bool = True


def _fixed_scenarios(setting: str) -> Iterator[Scenario]:
    """Smallest first. Each choice is posed both ways round, so that no tie rule is lucky."""

    def mdp(P: Any, r: Any, H: int, order: int = 1) -> MDP:
        P, r = ar.exact(P)[:, ::order], ar.exact(r)[:, ::order]
        mu = [1] + [0] * (len(r) - 1)
        if setting == "average":
            return MDP(P, r, None, mu)
        return MDP(np.stack([P] * H), np.stack([r] * H), None, mu, episodic=True)

    yield Scenario(mdp([[[1]]], [[0]], 1))
    for H in (1, 2) if setting == "episodic" else (1,):
        yield from (Scenario(mdp([[[1], [1]]], [[0, 1]], H, order), 0.4) for order in (1, -1))
    yield Scenario(mdp([[["1/3"] * 3] * 4] * 3, [[1] * 4] * 3, 5))
    if setting == "episodic":  # a small sure reward, and a large one that a first try may miss
        P, r = [[[1, 0], ["1/3", "2/3"]], [[0, 1], [0, 1]]], [["1/20", 0], [1, 1]]
    else:  # a large reward is one unpaid move away, and a slightly larger one leads back
        P, r = [[[1, 0], [0, 1]], [[0, 1], [1, 0]]], [["1/10", 0], ["9/10", 1]]
    share, runs = (0.75, 6) if setting == "episodic" else (0.5, 1)
    yield from (Scenario(mdp(P, r, 2, order), share, runs) for order in (1, -1))
    # A learner that never stops exploring loses little in each round, and so needs a long run.
    yield Scenario(mdp([[[1], [1]]], [[0, 1]], 1), 0.04 if setting == "episodic" else 0.1)


def _random(rng: Generator, setting: str, H: int, S: int, A: int, delayed: bool) -> MDP:
    """The best action differs from state to state and from step to step, and is somewhere the
    last. It pays 1 at once, or if `delayed` is likely to lead to the one state that pays."""
    best = A - 1 - (np.arange(H)[:, None] + rng.permutation(S)) % A
    is_best = best[..., None] == np.arange(A)
    r = ar.exact(np.where(is_best, 20, rng.integers(0, 2, (H, S, A)))) / 20
    weights = rng.integers(2, 5, (H, S, A, S))
    if delayed:
        paying = np.arange(S) == rng.integers(S)
        r = ar.exact(np.broadcast_to(paying[:, None], (H, S, A)))
        weights = np.where(is_best[..., None] == paying, 10 * weights, 1)
    if setting == "average":  # the other actions surely move on, which keeps the diameter small
        onward = np.roll(np.eye(S, dtype=int), 1, axis=1)[:, None]
        weights = np.where(is_best[..., None], weights + 10 * onward, onward)
    P = ar.exact(weights) / ar.exact(weights.sum(-1, keepdims=True))
    return MDP(P[0], r[0]) if setting == "average" else MDP(P, r, episodic=True)


def _scenarios(rng: Generator, setting: str, options: Options) -> Iterator[Scenario]:
    """The fixed ones and then random MDPs. With a size given, only random ones of that size."""
    if not (options.states or options.actions or options.horizon):
        yield from _fixed_scenarios(setting)
    sizes = [
        (options.horizon or H, options.states or S, options.actions or A, delayed)
        for H, S, A, delayed in _RANDOM[setting]
    ]
    for k, size in enumerate(dict.fromkeys(sizes)):
        is_first_given = k == 0 and bool(options.states or options.actions or options.horizon)
        yield Scenario(_random(rng, setting, *size), _RANDOM_SHARE, also_shifted=is_first_given)


def _given(setting: str, options: Options) -> tuple[Scenario, Any, Any]:
    """The MDP of `--mdp` with its rewards moved into [0, 1], and the range that they come from."""
    m = load(options.mdp, setting=setting, horizon=options.horizon, layout=options.layout)
    low, high = min(m.r.min(), fmpq(0)), max(m.r.max(), fmpq(1))
    return Scenario(m.replace(P=m.P, r=(m.r - low) / (high - low)), _RANDOM_SHARE), low, high


def _best(m: MDP) -> float:
    """What an optimal policy earns in an episode, or in a step."""
    v = episodic.backward_induction(m)[0] if m.setting == "episodic" else average.optimal_gain(m)
    return float(ar.dot(m.mu, v)[()])


def bound_at(text: str | None, m: MDP, lengths: Array) -> Array:
    """The bound for rewards in [0, 1], at each length N. It may also call that T."""
    lets = ("T = N", "delta = 1e-9", *_LETS[m.setting])
    term = read(Statement(text or BOUNDS[m.setting], m.setting, "N: Count", lets), None).conclusion
    if term.type != SCALAR:
        raise InputError(f"The bound is {term.type}.", "Write a number in terms of S, A, H and N.")
    batch = Instance(Instance(m, {}).to_floats().batched().mdp, {"N": lengths * 1.0})
    with np.errstate(all="ignore"):
        bounds = np.broadcast_to(Evaluation(batch).value(term).data, lengths.shape)
    if not (bounds >= 0).all():
        raise InputError(f"The bound is negative or undefined with S = {m.S} and A = {m.A}.")
    return bounds


def run(child: Child, m: MDP, length: int, bound: float, seed: int) -> tuple[int, str]:
    """How many episodes or steps were played, and how the bound was broken, if it was.

    A run ends early once its latest rate of regret would keep it within the bound. That can miss
    a late fault, but cannot invent one. Raises `Broke`.
    """
    child.call(calls.begin, m.to_floats(), _best(m), length, seed)
    unit = "episodes" if m.setting == "episodic" else "steps"
    played, then, before, look = 0, 0, 0.0, _AT_LEAST // 2
    while played < length:
        played = min(played + _BLOCK, length)
        if (regret := child.call(calls.advance, played)) > bound:
            so_far = f"{regret:,.1f} after {played:,} of {length:,} {unit}"
            return played, f"has regret {so_far}, where the bound for all of them is {bound:,.1f}."
        if played >= look:
            expected = regret + (regret - before) / (played - then) * (length - played)
            if played >= _AT_LEAST and expected <= bound:
                break
            then, before, look = played, regret, 2 * look
    return played, ""


def _plan(scenario: Scenario, m: MDP, scale: float, text: str | None) -> tuple[int, float]:
    """The least length at which the bound can fail, and the bound. It is infinite if none can."""
    lengths = np.unique(np.geomspace(100, _LONGEST, 101).astype(int))
    worst = _best(m) + _best(m.replace(r=-m.r))
    bounds = scale * bound_at(text, m, lengths) if scenario.share else np.inf * lengths
    if not bounds.any():
        fix = "Write `max(D, 1)` for D, and `log(1 + S)` for `log(S)`."
        raise InputError(
            f"The bound is 0 with S = {m.S} and A = {m.A}, so no learner meets it.", fix
        )
    failing = np.flatnonzero(bounds < scenario.share * worst * lengths)
    return (
        (int(lengths[failing[0]]), float(bounds[failing[0]])) if len(failing) else (_BLOCK, np.inf)
    )


def audit(
    child: Child, setting: str, options: Options
) -> tuple[str, dict[str, int], list[Finding]]:
    """What was tried, how many runs each check judged, and the findings."""
    checks, rng = options.chosen(CHECKS), np.random.default_rng(options.seed)
    if setting == "average" and options.horizon:
        raise InputError("An average-reward learner has no `horizon`.", "Leave it out.")
    if options.mdp is None:
        low, high = (numbers.read(x, "A reward") for x in (options.min_reward, options.max_reward))
        scenarios = list(_scenarios(rng.spawn(1)[0], setting, options))
    else:
        scenario, low, high = _given(setting, options)
        scenarios = [scenario]
    if setting == "average" and not 0 <= low < high <= 1:
        raise InputError("An average-reward learner's rewards are Bernoulli, with means in [0, 1].")
    judged: Counter[str] = Counter()
    findings: dict[str, Finding] = {}
    played = 0

    def fault(check: str, m: MDP, length: int, bound: float) -> Finding | None:
        nonlocal played
        seed = int(rng.integers(10**6))
        judged["termination"] += 1
        try:
            count, message = run(child, m, length, bound, seed)
        except Broke as broke:
            check, message = "termination", broke.message
        else:
            played += count
            judged[check] += bool(np.isfinite(bound))
        floats = m.to_floats()
        arguments = {key: getattr(floats, key).tolist() for key in ("P", "r", "mu")}
        arguments |= {"length": length, "seed": seed}
        arguments |= {"bound": bound} if check != "termination" else {}
        arguments |= {"timeout": options.timeout} if options.timeout != Options().timeout else {}
        return Finding(check, message, m, "assert_learns", arguments) if message else None

    # Shifted rewards fill the upper half of the range. They are tried where the plain ones pass.
    for scenario in scenarios:
        for check, least in (("regret", low), ("shift", (low + high) / 2)):
            if findings.keys() & {check, "regret", "termination"}:
                continue
            if check == "shift" and not (scenario.also_shifted and check in checks):
                continue
            m = scenario.mdp.replace(r=least + (high - least) * scenario.mdp.r)
            judged_scenario = replace(scenario, share=0) if checks == ["termination"] else scenario
            length, bound = _plan(judged_scenario, m, float(high - low), options.bound)
            for _ in range(scenario.runs if check == "regret" else 1):
                if finding := fault(check, m, length, bound):
                    findings[finding.check] = finding
                    break
    for check in checks:
        if findings and not findings.keys() & set(checks):  # another fault ended the audit early
            judged[check] = 0
    known = "UCBVI's bound" if setting == "episodic" else "UCRL2's bound"
    scope = (
        f"{played:,} {'episodes' if setting == 'episodic' else 'steps'} against "
        f"{f'the bound {options.bound}' if options.bound else known}, rewards from "
        f"{float(low):g} to {float(high):g}, seed {options.seed}. A run ends early once its "
        "latest rate of regret would keep it within the bound."
    )
    return scope, {x: judged[x] for x in checks}, [findings[x] for x in checks if x in findings]
