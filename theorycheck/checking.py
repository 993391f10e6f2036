"""`check`: the Python interface, and the statement that its arguments make."""

from collections.abc import Iterable
from dataclasses import replace

from theorycheck import catalogue
from theorycheck.engine.result import Result
from theorycheck.engine.shapes import Ranges
from theorycheck.engine.workers import Budget
from theorycheck.errors import InputError
from theorycheck.judging import judge
from theorycheck.language.claim import Statement
from theorycheck.language.theorem import Theorem


def _texts(given: str | Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def statement_of(
    claim: str | Theorem,
    setting: str | None = None,
    forall: str | Iterable[str] = (),
    let: str | Iterable[str] = (),
    assume: str | Iterable[str] = (),
    draw: str | Iterable[str] = (),
    imports: str | Iterable[str] = (),
) -> Statement:
    """A typed claim, a theorem or a catalogue id, with more variables, lets and assumptions."""
    if isinstance(claim, str) and catalogue.is_id(claim):
        claim = catalogue.find(claim)
    base = Statement(claim, setting or "discounted") if isinstance(claim, str) else claim.statement
    if setting not in (None, base.setting):
        raise InputError(
            f"That theorem is of the {base.setting} setting.", "Leave the setting out."
        )
    return replace(
        base,
        forall=", ".join(filter(None, (base.forall, *_texts(forall)))),
        let=base.let + _texts(let),
        assume=base.assume + _texts(assume),
        draw=base.draw + _texts(draw),
        imports=base.imports + _texts(imports),
    )


def check(
    claim: str | Theorem,
    forall: str | Iterable[str] = (),
    let: str | Iterable[str] = (),
    assume: str | Iterable[str] = (),
    *,
    setting: str | None = None,
    draw: str | Iterable[str] = (),
    imports: str | Iterable[str] = (),
    seed: int = 0,
    effort: float = 1.0,
    seconds: float | None = None,
    jobs: int = 1,
    cluster: str | None = None,
    ranges: Ranges | None = None,
) -> Result:
    """Check a claim given as text, as a `@theorem`, or by its id in the catalogue.

    Raises `InputError` if the claim cannot be read.
    """
    budget = Budget(seed, effort, seconds, jobs, cluster, ranges or Ranges())
    return judge(statement_of(claim, setting, forall, let, assume, draw, imports), budget)
