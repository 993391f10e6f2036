"""What can go wrong: in the user's input, and in evaluating a term on one instance."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something the user gave cannot be read. The command line prints it and exits 2."""

    def __init__(self, problem: str, fix: str = "", place: str = "") -> None:
        super().__init__(problem, fix, place)
        self.problem, self.fix, self.place = problem, fix, place

    def __str__(self) -> str:
        return "\n".join(part for part in (self.problem, self.place, self.fix) if part)


class Undefined(ArithmeticError):
    """A term has no value on this instance, which is therefore no counterexample."""


class TooShort(Undefined):
    """A term reads past the entries that the instance gives of a sequence."""

    def __init__(self, needed: int) -> None:
        super().__init__(f"a sequence is read at entry {needed - 1}, past its end")
        self.needed = needed


class Undecided(ArithmeticError):
    """Two enclosures overlap at the working precision, so their order is unknown."""


class TooMuchWork(Exception):
    """An evaluation ran past its allowance of work."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known names, or nothing if none is near."""
    folded: dict[str, list[str]] = {}
    for candidate in known:
        folded.setdefault(candidate.lower(), []).append(candidate)
    near = [c for key in get_close_matches(name.lower(), folded, cutoff=0.65) for c in folded[key]]
    return f"Did you mean {' or '.join(f'`{c}`' for c in near)}?" if near else ""
