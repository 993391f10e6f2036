"""All that a file of discounted theorems imports: `theorem`, `define`, and every word and kind."""

from typing import Any

from theorycheck.language.theorem import Decorator
from theorycheck.language.theorem import define as define
from theorycheck.words import export

theorem = Decorator("discounted")


def __getattr__(name: str) -> Any:
    return export("discounted", name)
