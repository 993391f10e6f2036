"""Reading a student's proof: a list of definitions and comparisons, as text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from theorycheck.core.build import compare
from theorycheck.core.errors import InputError
from theorycheck.core.terms import Compare, Term, conjuncts, written
from theorycheck.library import read
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.orders import is_up_to_a_constant
from theorycheck.syntax.scope import FORMS, REDUCTIONS
from theorycheck.syntax.source import Source
from theorycheck.syntax.text import text

MOST_STEPS = 30  # comparisons in one proof; it may have as many definitions

_DEFINITION = re.compile(r"(\w+) ?(?:\([\w, ]*\))? ?:?=(?!=)")
_CONTINUATION = re.compile(r"(?:\.\.\. ?)?(?=[<>=])")
_NUMBERING = re.compile(r"^\d+[.)] +(?=[\w(]|\.\.\.)")
_EQUALS = re.compile(r"(?<![<>=!:])=(?!=)")


@dataclass(frozen=True)
class WrittenStep:
    label: str
    claim: Claim  # the exercise's, with the student's definitions, and one comparison to conclude
    links: tuple[int, ...] = ()  # the positions of the steps of a chain, if this joins its ends


def _lines(answer: Any) -> list[str]:
    """The lines that are not blank, without their numbers and reasons."""
    given = re.split(r"[\n;]", re.sub(r"#.*", "", answer)) if isinstance(answer, str) else answer
    if not isinstance(given, list) or not all(isinstance(x, str) for x in given):
        fix = 'Give a list of texts, such as `["V(pi) <= Vstar  # a reason", "... <= 1"]`.'
        raise InputError("The answer is not a list of steps.", fix)
    lines = [_NUMBERING.sub("", line) for x in given if (line := x.partition("#")[0].strip())]
    if len(lines) > 2 * MOST_STEPS:
        raise _too_long()
    return lines


def _too_long() -> InputError:
    return InputError(f"A proof has at most {MOST_STEPS} comparisons.", "Shorten it.")


def _is_new(name: str, claim: Claim) -> bool:
    """A definition must hide no word, which would change what is assumed or to be proved."""
    return name not in (*claim.scope.names, *claim.scope.words, *FORMS, *REDUCTIONS)


def _with_double_equals(line: str) -> str:
    """Outside brackets, a single `=` that defines nothing is an equation."""

    def doubled(sign: re.Match[str]) -> str:
        before = line[: sign.start()]
        return "=" if before.count("(") > before.count(")") else "=="

    return _EQUALS.sub(doubled, line)


def _comparisons(claim: Claim, line: str) -> list[Compare]:
    step = read(replace(claim.statement, claim=line))
    parts = list(conjuncts(step.conclusion))
    comparisons = [x for x in parts if isinstance(x, Compare)]
    if comparisons != parts or is_up_to_a_constant(step):
        fix = "Use `<=`, `<`, `==`, `>=` or `>`, with no `or`, `not`, `all` or `O`."
        raise InputError("This is not a comparison.", fix)
    return comparisons


def _steps(claim: Claim, lines: list[str]) -> Iterator[WrittenStep]:
    previous: Compare | None = None
    for number, typed in enumerate(lines, 1):
        try:
            line = Source.of(typed).text
            if (head := _DEFINITION.match(line)) and _is_new(head[1], claim):
                claim = read(replace(claim.statement, let=(*claim.statement.let, line)))
                continue
            line = _with_double_equals(line)
            if dots := _CONTINUATION.match(line):
                if previous is None:
                    raise InputError("There is no step to continue.", "Write the left side out.")
                line = f"({text(written(previous.right))}) {line[dots.end() :]}"
            if number == len(lines) and claim.read(line) == claim.conclusion:
                return
            parts = _comparisons(claim, line)
        except InputError as error:
            raise InputError(f"Line {number}: {error.problem}", error.fix, error.place) from None
        for k, previous in enumerate(parts, 1):
            label = f"line {number}, part {k}" if parts[1:] else f"line {number}"
            yield WrittenStep(label, claim.revised(previous))


def _joined(first: Term, second: Term) -> Compare | None:
    """`a <= c`, from `a <= b` and `b <= c`. None if the two form no chain."""
    if not (isinstance(first, Compare) and isinstance(second, Compare)):
        return None
    signs = sorted({first.op, second.op} - {"=="}, key=len)  # a strict one first
    if written(first.right) != written(second.left) or len({x[0] for x in signs}) > 1:
        return None
    try:
        return compare(signs[0] if signs else "==", written(first.left), written(second.right))
    except InputError:  # the ends have axes that do not match
        return None


def with_chains(steps: Sequence[WrittenStep]) -> list[WrittenStep]:
    """The steps, and after each chain of them the comparison of its ends, as a reader takes it."""
    chains: list[tuple[Term, list[WrittenStep]]] = []
    for step in steps:
        if chains and (ends := _joined(chains[-1][0], step.claim.conclusion)) is not None:
            chains[-1] = ends, [*chains[-1][1], step]
        else:
            chains.append((step.claim.conclusion, [step]))
    found: list[WrittenStep] = []
    for whole, links in chains:
        found += links
        if links[1:]:
            label = f"the chain that ends at {links[-1].label}"
            positions = tuple(range(len(found) - len(links), len(found)))
            found.append(WrittenStep(label, links[-1].claim.revised(whole), positions))
    return found


def written_steps(claim: Claim, answer: Any) -> list[WrittenStep]:
    """Each comparison of the proof apart. A last line that repeats the claim is left out."""
    steps = list(_steps(claim, _lines(answer)))
    if len(steps) > MOST_STEPS:
        raise _too_long()
    return steps
