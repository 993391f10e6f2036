"""How many floats one run of a claim holds at once, foreseen from the shapes of its terms.

An evaluation keeps the value of every subterm, with its rounding error. A comprehension computes
its body for all turns together, and an `argmax` keeps a score for each. Any other loop is taken in
blocks of a bounded size. A compiled loop keeps its buffers only while it runs.
"""

from collections.abc import Callable, Mapping
from math import prod

from theorycheck.backends.compiled.translate import leaves
from theorycheck.core import build, terms
from theorycheck.core.terms import Term
from theorycheck.core.types import Axes
from theorycheck.search.statistics.workload import compiled_source

_WITH_ERROR = 2  # floats for each entry: a value and its error, or the two ends of an interval
_PER_SCORE = 8  # floats for each turn of an `argmax`
_VIEWS = terms.Bound | terms.Variable | terms.Part | terms.Item | terms.Tuple | terms.Clause


def footprint(root: Term, length: Callable[[Term], float]) -> float:
    """`length` gives the value of a count that reads no draw."""
    held: dict[Term, float] = {}
    buffers = [0.0]

    def entries(axes: Axes) -> float:
        return prod(length(build.size(dim)) for dim in axes)

    def visit(term: Term, together: Mapping[Term, float]) -> None:
        """`together` has the number of turns of each index whose turns are all held."""
        if (term := terms.unfolded(term)) in held:
            return
        copies, source = prod(together.get(x, 1) for x in term.free), compiled_source(term, length)
        arrays = (x.axes for x in leaves(term.type) if x.sort == "number")
        held[term] = 0 if isinstance(term, _VIEWS) else _WITH_ERROR * sum(map(entries, arrays))
        if source:
            buffers.append(_WITH_ERROR * sum(map(entries, source.buffers)))
        elif isinstance(term, terms.Tabulate):
            together = {**together, term.clause.index: entries(term.type.axes[:1])}
        elif isinstance(term, terms.Reduce) and term.op in ("argmax", "argmin"):
            stops = (x.ends.stop for x in term.clauses if x.ends and not x.ends.stop.free)
            held[term] += _PER_SCORE * prod(map(length, stops))
        held[term] *= copies
        for child in source.inputs if source else term.children:
            visit(child, together)

    visit(root, {})
    return sum(held.values()) + max(buffers)
