"""`@theorem` and `@define`: functions whose source is read as a claim, and never run."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn, TypedDict, Unpack, overload

from theorycheck.errors import InputError
from theorycheck.language.bodies import Body, Step
from theorycheck.language.claim import Statement
from theorycheck.language.symbols import Definition, Quoted


class Options(TypedDict, total=False):
    expect: str
    source: str
    tight: bool
    effort: float


@dataclass(frozen=True, eq=False)
class Theorem:
    quoted: Quoted
    setting: str
    expect: str = "holds"  # or "refuted", for a claim that is recorded as false
    source: str = ""  # where it is published, and how this departs from it
    tight: bool = False  # whether its bound is attained or approached
    effort: float = 1.0  # multiplies the work of its search under pytest

    def __post_init__(self) -> None:
        if self.expect not in ("holds", "refuted"):
            problem = f"`{self.id}` has expect={self.expect!r}."
            raise InputError(problem, 'Write expect="refuted" for a false claim, or leave it out.')

    @property
    def function(self) -> Callable[..., Any]:
        return self.quoted.function

    @property
    def id(self) -> str:
        return self.function.__name__.replace("_", "-")

    @property
    def doc(self) -> str:
        return inspect.getdoc(self.function) or ""

    @cached_property
    def _body(self) -> Body:
        return Body(self.quoted, self.setting)

    @property
    def statement(self) -> Statement:
        return self._body.conclusion

    @property
    def steps(self) -> tuple[Step, ...]:
        return self._body.steps

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise InputError(
            f"The theorem `{self.id}` is read, and never called.",
            "Run pytest on its file, or pass it to `theorycheck.check`.",
        )


@dataclass(frozen=True)
class Decorator:
    """The `theorem` of one setting."""

    setting: str

    @overload
    def __call__(self, function: Callable[..., Any], /) -> Theorem: ...

    @overload
    def __call__(
        self, /, **options: Unpack[Options]
    ) -> Callable[[Callable[..., Any]], Theorem]: ...

    def __call__(
        self, function: Callable[..., Any] | None = None, /, **options: Unpack[Options]
    ) -> Theorem | Callable[[Callable[..., Any]], Theorem]:
        def decorate(function: Callable[..., Any]) -> Theorem:
            return Theorem(Quoted.of(function), self.setting, **options)

        return decorate(function) if function else decorate


def define(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a new word from others. Its body holds assignments and one `return`."""
    return Definition(Quoted.of(function))
