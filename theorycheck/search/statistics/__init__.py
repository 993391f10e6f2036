"""Random claims: search on one set of seeds, and confirm on fresh ones.

distributions, traces, bonus  what a draw is on one instance
reading, exact                a term's value on some runs in floats, and on one run exactly
seeds, simulation, workload   runs of a claim's own samples, and which loops to compile
footprint                     the memory that one run takes
summed                        the exact search, where those samples have few outcomes
constants                     the terms that read no draw
enclosures, intervals         a term's range on all runs, with `known_ranges` and `invariants`
confidence, samples           finite-sample confidence bounds
experiment                    one instance, sampled in floats
confirmation                  the same runs, checked exactly
enumeration                   every outcome, where they are few
candidates, halving, shrink   the search for an instance
sequential                    tests on fresh runs, which share one error level
vacuity                       the length at which a regret bound stops being vacuous
inquiry, restarts             one search with its tests; and several, here or on workers
verdict, result, replay       the verdict, its report, and checking a saved one
"""

from theorycheck.search.statistics.curves import regret_curves
from theorycheck.search.statistics.verdict import judge

__all__ = ["judge", "regret_curves"]
