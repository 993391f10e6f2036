"""The strategies of a restart, and the scheduler that shares its work among them.

smallest    every tiny deterministic instance, in order
evolution   evolve random instances, survey the ranges, and revisit the best
climb       follow the gradient from the best
grow        tune a pattern at a moderate size, and double the size while the ratio rises

A strategy is a generator. Each turn does a little work, and yields whether that made progress.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeAlias

from theorycheck.core.arithmetic.work import metered
from theorycheck.search import tuning
from theorycheck.search.restart import Restart, Stop
from theorycheck.search.strategies.climb import climb
from theorycheck.search.strategies.evolution import evolve, reach_ends, revisit, survey
from theorycheck.search.strategies.grow import grow
from theorycheck.search.strategies.smallest import smallest

Strategy: TypeAlias = Callable[[Restart], Iterator[bool]]

_STRATEGIES: tuple[Strategy, ...] = (smallest, evolve, survey, revisit, grow, climb)


def run(restart: Restart, work: float, to_ends: bool = False) -> None:
    """Search until there is a finding, or the work is spent.

    With `to_ends`, further work goes to any end of a range that was not reached.
    """
    with restart.working(work):
        with suppress(Stop):
            if restart.pool:
                _take_turns(restart)
                if to_ends:
                    reach_ends(restart)
        restart.exact_check.catch_up(work * tuning.CATCH_UP_SHARE)
        restart.examine_near_misses()


def _take_turns(restart: Restart) -> None:
    """The strategy that is furthest behind its share goes next.

    A turn that makes progress is charged only in part, to its strategy and to the restart.
    """
    turns = {strategy.__name__: strategy(restart) for strategy in _STRATEGIES}
    charged = dict.fromkeys(turns, 0.0)
    while turns and not restart.exhausted():
        name = min(turns, key=charged.__getitem__)
        share = (tuning.SHARES_IF_LOOSE if restart.loose else tuning.SHARES)[name]
        is_late = restart.meter.spent > tuning.BROAD_AFTER and name != "grow"
        with metered() as meter, _broadened(restart, tuning.BREADTH if is_late else 1):
            progressed = next(turns[name], None)
        charge = meter.spent * (tuning.CHARGED_FOR_PROGRESS if progressed else 1)
        charged[name] += (charge + tuning.TURN_WORK) / share
        restart.extend(meter.spent - charge)
        if progressed is None:
            del turns[name]


@contextmanager
def _broadened(restart: Restart, breadth: int) -> Iterator[None]:
    restart.space.breadth = breadth
    try:
        yield
    finally:
        restart.space.breadth = 1
