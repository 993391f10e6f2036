"""Random claims: search on one set of seeds, and confirm on fresh ones.

laws, traces, bonus   what a draw is on one instance
reading, enclosures   a term's value on some runs, and its range on all
statistics, samples   finite-sample confidence bounds
experiment, exact     one instance, sampled or enumerated
candidates, ladder    the search for an instance
trial, shrink         fresh runs, at an error level that is shared out
verdict, result       what it all comes to
"""

from theorycheck.chance.curves import regret_curves
from theorycheck.chance.verdict import judge

__all__ = ["judge", "regret_curves"]
