"""One pytest item for a theorem's conclusion, and one for each of its steps."""

import hashlib
import os
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from hypothesis import settings

from theorycheck.engine.result import Result
from theorycheck.engine.search import refutation
from theorycheck.engine.shapes import Ranges
from theorycheck.engine.shrink import shrink
from theorycheck.engine.space import Space
from theorycheck.engine.tally import Tally
from theorycheck.engine.workers import Budget
from theorycheck.errors import InputError
from theorycheck.judging import judge
from theorycheck.language.claim import Claim
from theorycheck.language.theorem import Theorem
from theorycheck.plugin.examples import Falsified, as_test
from theorycheck.words import read

_EFFORT_IF_FALSE = 10  # a search that is expected to succeed stops when it does


def items(collector: pytest.Collector, name: str, theorem: Theorem) -> Iterator[pytest.Item]:
    try:
        steps = len(theorem.steps)
    except InputError:
        steps = 0  # the theorem's own item reports it
    for step in (*range(1, steps + 1), 0):
        title = f"{name}[step{step}]" if step else name
        yield TheoremItem.from_parent(collector, name=title, theorem=theorem, step=step)


def _seed(config: pytest.Config) -> int | None:
    given = config.getoption("--hypothesis-seed", None)
    if given is None or str(given).isdecimal():
        return given and int(given)
    return int.from_bytes(hashlib.sha256(str(given).encode()).digest()[:4])


class TheoremItem(pytest.Function):
    def __init__(self, *, theorem: Theorem, step: int, **arguments: Any) -> None:
        self.theorem, self.step = theorem, step
        self.seed = _seed(arguments["parent"].config)
        self.expected_false = theorem.expect == "refuted"
        key = arguments["name"].replace("[", "_").strip("]")
        test = as_test(self.claim, theorem.function, key, self.seed, not self.expected_false)
        test.__dict__["pytestmark"] = getattr(theorem.function, "pytestmark", [])
        super().__init__(callobj=test, **arguments)
        self.extra_keyword_matches.add(theorem.id)

    def claim(self) -> Claim:
        theorem = self.theorem
        return read(theorem.steps[self.step - 1].statement if self.step else theorem.statement)

    def runtest(self) -> None:
        try:
            result = self._result(self.claim())
        except InputError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        self.user_properties.append(("verdict", str(result.verdict)))
        if self.step and self.expected_false:
            if result.verdict.meets("refuted"):
                pytest.xfail("a false line of a claim that is recorded as false")
            expect = "holds"
        else:
            expect = self.theorem.expect
        if not result.verdict.meets(expect):
            pytest.fail(self._account(result, expect), pytrace=False)

    def _result(self, claim: Claim) -> Result:
        seed, small = self.seed or 0, not self.expected_false
        try:
            if not claim.statement.draw:  # one run cannot falsify a claim about chance
                super().runtest()
        except Falsified as falsified:
            found = falsified.instance
        else:
            effort = float(self.config.getini("theorycheck_effort"))
            effort *= self.theorem.effort * max(1, settings().max_examples / 100)
            if self.expected_false and not self.step:
                effort = max(effort, _EFFORT_IF_FALSE)
            return judge(claim.statement, Budget(seed, effort), small=small)
        if small:
            found = shrink(Space(claim, Ranges()), found, np.random.default_rng(seed))
        return refutation(claim, found, seed, Tally())

    def _account(self, result: Result, expect: str) -> str:
        subject = self.theorem.id
        if self.step:
            reason = self.theorem.steps[self.step - 1].reason
            subject = f"step {self.step} of {subject}" + f" ({reason})" * bool(reason)
        surprise = ", but is recorded as false" * (expect == "refuted")
        parts = [f"{subject} is {result.verdict}{surprise}.", str(result)]
        if result.counterexample:
            parts.append(f"Replay it: {shlex.join(['theorycheck', 'verify', self._saved(result)])}")
        return "\n\n".join(parts)

    def _saved(self, result: Result) -> str:
        cache = getattr(self.config, "cache", None)
        folder = cache.mkdir("theorycheck") if cache else Path(tempfile.mkdtemp())
        digest = hashlib.sha256(self.nodeid.encode()).hexdigest()[:6]
        path = folder / f"{self.theorem.id}{f'-step{self.step}' * bool(self.step)}-{digest}.json"
        result.save(path)
        return os.path.relpath(path, self.config.invocation_params.dir)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.theorem.function.__code__.co_firstlineno - 1, self.name
