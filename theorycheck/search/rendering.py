"""The paragraphs of an answer in plain text."""

from textwrap import fill, indent

from flint import fmpq

from theorycheck.io import computed, grids, tables
from theorycheck.io.numerals import MEASURED, SHORT_BITS, TEXT, decimal, number
from theorycheck.kernel.conditions import Entry
from theorycheck.mdp import MDP
from theorycheck.mdp.instance import Instance
from theorycheck.search.coverage import Coverage
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.source import Source
from theorycheck.syntax.text import text

_READABLE_FRACTION = 7  # characters; a longer one gets its decimal too
_WIDEST_NAME, _PROSE_WIDTH = 70, 86
_MOSTLY = 0.8  # the share of usable instances below which the others are explained


def as_read(claim: Claim, sought: bool = False) -> str:
    """The statement. If `sought`, its conclusion is a condition of which an example is wanted."""
    statement = claim.statement
    quantifier, label = ("some", "find") if sought else ("every", "claim")
    about = f"{'this' if statement.mdp else quantifier} {claim.setting} MDP"
    if claim.variables or claim.sets:
        about += f", {Source.of(statement.forall).text}"
    lines = [
        ("for", about),
        *(("let", Source.of(x).text) for x in statement.let),
        *(("draw", Source.of(x).text) for x in statement.draw),
        *(("assume", text(x)) for x in claim.stated_assumptions),
        (label, text(claim.conclusion)),
        *(("note", note) for note in claim.notes),
    ]
    return "\n".join(f"{label:7}{line}" for label, line in lines)


def sides(entry: Entry, m: MDP | None = None) -> str:
    """The two sides of a comparison at one entry. The MDP lends its labels."""
    names = text(entry.comparison.left), text(entry.comparison.right)
    values = [number(x) for x in (entry.left, entry.right)]
    for k, x in enumerate((entry.left, entry.right)):
        is_in_full = isinstance(x, fmpq) and x.height_bits() <= SHORT_BITS
        if is_in_full and len(values[k]) > _READABLE_FRACTION:
            values[k] += f"  (about {decimal(x, 9)})"
    width = min(max(map(len, names)), _WIDEST_NAME)
    lines = [f"{name:{width}} = {value}" for name, value in zip(names, values, strict=True)]
    if values[0] == values[1] and values[0].startswith(TEXT.mark):
        lines.append(f"{'left - right':{width}} = {number(entry.left - entry.right)}")
    place = ", ".join(f"{name} = {tables.label(m, dim, k)}" for name, dim, k in grids.place(entry))
    return (f"At {place}:" if place else "There:") + "\n" + indent("\n".join(lines), "  ")


def witness(claim: Claim, instance: Instance, entry: Entry | None, explained: bool = False) -> str:
    """The instance and the two sides. If `explained`, also the values that lead to those."""
    instance, solved = computed.with_solved_variables(claim, instance)
    parts = [tables.show(instance, claim)]
    if solved:
        parts.append(fill(computed.solved_note(solved), _PROSE_WIDTH))
    if explained and (columns := computed.computed_columns(claim, instance, entry)):
        parts.append(tables.show_computed(claim, columns))
    if entry:
        parts.append(sides(entry, claim.statement.mdp))
    return indent("\n\n".join(parts), "  ")


def _span(name: str, low: float, high: float) -> str:
    first, last = (number(float(x), MEASURED) for x in (low, high))
    return f"{name} = {first}" if low == high else f"{name} from {first} to {last}"


def _scale(n: int) -> str:
    """A long number, rounded down to a power of ten."""
    digits = str(n)
    return digits if len(digits) <= 6 else f"1e{len(digits) - 1}"


def extremes(coverage: Coverage) -> list[str]:
    """What the exact pass at extreme scales covered."""
    return [
        reach.format(_scale(n)).replace("1/1e", "1e-")
        for reach, n in sorted(coverage.scales.items())
    ]


def _sizes(sizes: dict[str, int]) -> str:
    return ", ".join(f"{name} = {n}" for name, n in sizes.items())


def shortfall(coverage: Coverage) -> str:
    """The ranges that no usable instance reached the end of."""
    ends = (f"{name} = {n} (of {aim})" for name, (n, aim) in coverage.unreached.items())
    return f"the usable instances reached only {' and '.join(ends)}"


def _approach(coverage: Coverage) -> list[str]:
    if not (nearest := coverage.rising or coverage.nearest):
        return []
    ratio, place = f"{nearest.ratio:.3g}", _sizes(nearest.sizes)
    lines = [f"The ratio of the sides came nearest to 1 at {ratio}, with {place}."]
    if coverage.rising:
        grown = " and ".join(nearest.doubled)
        lines.append(f"That ratio was still rising with {grown} when the search ended.")
    return lines


def searched(coverage: Coverage, seed: int, ranges: bool = True) -> str:
    count = tables.plural(coverage.instances, "instance")
    lines = [f"Searched {count}, {coverage.usable:,} of them usable, with seed {seed}."]
    if ranges and coverage.ranges:
        spans = (_span(name, *ends) for name, ends in coverage.ranges.items())
        lines.append(f"The usable ones had {', '.join(spans)}.")
    if ranges and coverage.grown:
        largest = ", ".join(f"{name} up to {n}" for name, n in coverage.grown.items())
        lines.append(f"A few were grown past the ranges: {largest}.")
    if ranges and coverage.usable < _MOSTLY * coverage.instances:
        lines.append("The others broke an assumption, or had a term undefined or a loop empty.")
    if ranges and coverage.abandoned:
        lines.append(f"Left out, as too much work: {tables.plural(coverage.abandoned, 'shape')}.")
    if ranges and coverage.extreme:
        count = tables.plural(coverage.extreme, "usable instance")
        lines.append(
            f"An exact pass at extreme scales tried {count}: {', '.join(extremes(coverage))}."
        )
    return "\n".join(lines + _approach(coverage) if ranges else lines)
