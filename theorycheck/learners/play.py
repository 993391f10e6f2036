"""Running a user's own learner, as `protocol` describes it, and saying what it did wrong."""

import inspect
import sys
import traceback
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from theorycheck.core.arithmetic import Array
from theorycheck.core.errors import InputError
from theorycheck.learners.runs import Record, thresholds
from theorycheck.mdp import MDP, episodic

_SUM_TOLERANCE = 1e-6  # a row of float32 probabilities sums to 1 within this
_KEPT_ENTRIES = 2**12  # of the latest policies, since a learner tends to return to them


class _Policy(NamedTuple):
    probabilities: Array
    thresholds: list[Any]
    loss: float  # in an episode


class Play:
    """A `Run`. `best` is what the optimal policy earns in an episode, or in a step."""

    def __init__(self, m: MDP, best: float, learner: type, length: int, rng: Generator) -> None:
        self.time, self.entries, self.regret = 0, 0, 0.0
        self._m, self._best, self._rng, self._name = m, best, rng, learner.__name__
        self._moves, self._start = thresholds(m.P), thresholds(m.mu).tolist()
        self._rewards = m.r.tolist()
        self._n, self._state = np.zeros(m.r.shape), self._choose(self._start)
        self._seen: dict[tuple[tuple[int, ...], bytes], _Policy] = {}
        offered = {"S": m.S, "A": m.A, "N": length, "T": length, "rng": rng.spawn(1)[0]}
        if m.setting == "episodic":
            offered |= {"H": m.H, "r": m.r.copy()}
        wanted = self._wanted(learner, offered)
        with self._guarded():
            self._learner = learner(**wanted)

    def _wanted(self, learner: type, offered: dict[str, Any]) -> dict[str, Any]:
        for method in ("policy", "observe"):
            if not callable(getattr(learner, method, None)):
                fix = "A learner has `policy()` and `observe(...)`."
                raise InputError(f"`{self._name}` has no method `{method}`.", fix)
        parameters = inspect.signature(learner).parameters.values()
        for x in parameters:
            starred = x.kind in (x.VAR_KEYWORD, x.VAR_POSITIONAL)
            if x.name not in offered and x.default is x.empty and not starred:
                fix = f"A constructor may ask for {', '.join(offered)}. Give the rest defaults."
                raise InputError(f"`{self._name}` asks for `{x.name}`, which is not known.", fix)
        if any(x.kind is x.VAR_KEYWORD for x in parameters):
            return offered
        return {x.name: offered[x.name] for x in parameters if x.name in offered}

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with redirect_stdout(sys.stderr):
                yield
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            own = [x for x in frames if x.filename != __file__]
            own = [x for x in own if x.filename == own[0].filename]
            place = f"  {own[-1].filename}:{own[-1].lineno}\n    {own[-1].line}" if own else ""
            problem = f"`{self._name}` raised {type(error).__name__}: {error}"
            raise InputError(problem, self._when(), place) from None

    def _when(self) -> str:
        m = self._m
        if m.setting == "episodic":
            return f"That was in episode {self.time}, with S = {m.S}, A = {m.A} and H = {m.H}."
        return f"That was at step {self.time}, with S = {m.S} and A = {m.A}."

    def _choose(self, cumulative: Any) -> int:
        return bisect_right(cumulative, self._rng.random())

    def _numbers(self, method: str, refusal: Callable[[str], InputError]) -> Array:
        given = getattr(self._learner, method)()
        try:
            x = np.array(given)
        except ValueError:
            raise refusal("rows of different lengths") from None
        if x.dtype.kind not in "biuf":
            raise refusal(repr(given)[:40])
        return x.astype(float)

    def _no_policy(self, found: str) -> InputError:
        shape = self._m.r.shape
        fix = f"Return actions of shape {shape[:-1]}, or probabilities of shape {shape}."
        problem = f"`{self._name}.policy()` returned {found}, which is no policy."
        return InputError(problem, f"{fix} {self._when()}")

    def _policy(self) -> _Policy:
        given = self._numbers("policy", self._no_policy)
        if (key := (given.shape, given.tobytes())) not in self._seen:
            if len(self._seen) * self._n.size > _KEPT_ENTRIES:
                self._seen.clear()
            self._seen[key] = self._checked(given)
        return self._seen[key]

    def _checked(self, given: Array) -> _Policy:
        m = self._m
        if given.shape == m.r.shape[:-1]:
            pi = 1.0 * (given[..., None] == np.arange(m.A))
            if not pi.any(-1).all():
                raise self._no_policy(f"the action {given[~pi.any(-1)][0]:g}")
        elif given.shape != m.r.shape:
            raise self._no_policy(f"an array of shape {given.shape}")
        elif (given >= 0).all() and (abs(given.sum(-1) - 1) <= _SUM_TOLERANCE).all():
            pi = given / given.sum(-1, keepdims=True)
        else:
            raise self._no_policy("a row that is no distribution")
        loss = self._best - m.mu @ episodic.value(m, pi)[0] if m.setting == "episodic" else 0.0
        return _Policy(pi, thresholds(pi).tolist(), float(loss))

    def _values(self) -> Array:
        shape = self._m.r.shape[:-1]

        def refusal(found: str) -> InputError:
            fix = f"Return finite estimates V[h, s], of shape {shape}. {self._when()}"
            return InputError(f"`{self._name}.values()` returned {found}.", fix)

        if not hasattr(self._learner, "values"):
            problem = f"The claim reads `V`, and `{self._name}` has no method `values`."
            raise InputError(problem, "Add one that returns its estimates V[h, s].")
        V = self._numbers("values", refusal)
        if V.shape != shape or not np.isfinite(V).all():
            raise refusal(f"an array of shape {V.shape}" if V.shape != shape else "inf or nan")
        return V

    def _episode(self, record: dict[str, list[Array]]) -> None:
        pi, cumulative, loss = self._policy()
        for name, entries in record.items():
            entries.append(
                self._values() if name == "V" else pi if name == "pi" else self._n.copy()
            )
        self.regret += loss
        s = self._state
        for h, rewards in enumerate(self._rewards):
            a = self._choose(cumulative[h][s])
            s_next = self._choose(self._moves[h, s, a])
            self._n[h, s, a] += 1
            self._learner.observe(h, s, a, rewards[s][a], s_next)
            s = s_next
        self._state = self._choose(self._start)

    def _step(self) -> None:
        s = self._state
        a = self._choose(self._policy().thresholds[s])
        self._state, mean = self._choose(self._moves[s, a]), self._rewards[s][a]
        self.regret += self._best - mean
        self._learner.observe(s, a, float(self._rng.random() < mean), self._state)

    def advance(self, until: int, keep: Collection[str] = (), room: int = 0) -> Record:
        record: dict[str, list[Array]] = {name: [] for name in keep}
        until = min(until, self.time + room) if keep else until
        is_episodic = self._m.setting == "episodic"
        with self._guarded():
            while self.time < until:
                if is_episodic:
                    self._episode(record)
                else:
                    self._step()
                self.time = self.entries = self.time + 1
        return {name: np.array(entries) for name, entries in record.items()}
