"""The tuning constants of the search. They bear on what it finds, and never on what is certified.

A score is about half the logarithm of the ratio of a claim's sides.
"""

from theorycheck.core.arithmetic.work import SECOND

# The scheduler

# Each strategy's share of a restart's work.
SHARES = {"smallest": 4, "evolve": 26, "survey": 14, "revisit": 28, "climb": 8, "grow": 20}
SHARES_IF_LOOSE = SHARES | {"grow": 60}
NEAR_RATIO = 0.9  # of a bound's sides, below which it is loose
CHARGED_FOR_PROGRESS = 0.25  # the part of a turn's work that counts, if the turn made progress
MOST_EXTENSION = 3  # times its work, that progress can add to a restart
OVERTIME = 2.5  # times its work, for a claim that is slow, has no slope, or is seldom usable
LONG_RESTART = 0.4 * SECOND  # the least work at which progress or a loose bound earns more
# Most of a small batch's time is that of NumPy's calls. So once the quick finds are over, batches
# of small instances are made larger.
BROAD_AFTER, BREADTH, SMALL_INSTANCE = 0.25 * SECOND, 5, 150
GENERATIONS = 130  # that a second of work buys, on a claim that is not slow
TURN_WORK = 1e5  # of a turn, beside what it evaluates
MOST_ENTRIES = 2_000_000  # in a batch of variants of one instance, so that memory stays bounded
CATCH_UP_SHARE = 0.1  # of the work, for suspects that had to wait for their exact check
ENDS_SHARE = 2  # times the work, for the ends of ranges that it did not last for
NEAR_MISS_SHARE = 0.02  # of the work, for judging the best instances exactly at the end
CONFIRMING_SHARE = 0.5  # the same, for as long as no instance is usable in exact arithmetic
LOOSE_WEIGHT = 3  # further chances for a loose bound to be the objective that is grown

# Exact checks

SURE_SHARE = 0.2  # of the work so far, for instances that fail in floats by more than rounding
SUSPECT_SHARE = 0.05  # and for those that fail by less
MOST_WAITING = 8  # of the former, kept for when the restart's work is spent

# Evolution

PATIENCE = 5  # generations without progress that end an evolution
EXTRA_PATIENCE = 3  # for one that holds the record
EVOLUTION_SHARE = 0.04  # of the work, for an evolution that sets no record
LEADER_FACTOR = 4  # times that share, for one that does, or that has only just begun
LEAST_GENERATIONS = 8  # that an evolution needs to get anywhere
SURVIVORS_PER_GENERATION = 5  # for which it needs one more
SURVIVORS_FOR_DOUBLE_PATIENCE = 128
LEAST_CHILDREN = 3  # in a batch, for each survivor
PINNED_CHANCE = 0.5  # that one scalar is held at a random value
SURVIVORS = (16, 16, 64)  # few climb a slope fastest, and many find the way off a plateau
PLATEAU_SURVIVORS = 112
FALSE_ALARMS = 3  # that end an evolution
PROGRESS = 0.04  # the part of its distance to 0 that a score must close
INFEASIBLE_DISTANCE = 0.25  # stands for that distance, while an assumption is broken
ATTAINED = -1e-9  # a score above this has reached the bound, and cannot rise if that is true
PROMISE_OF_ATTAINED = -0.01  # ranks such a score below those that are near 0 and could pass it
BEST_CHANCE = 0.4  # that the best of the archive is chosen; else that the next is, and so on
GENERATION_SHARE = 0.3  # of the work, that one generation may take
ARCHIVE = 40  # shapes kept for each objective
VISITS = 3  # to the best of a shape, before it makes room for a fresh start
MOVED_ON_VISIT = 0.8  # the chance that a visit carries it to a neighbouring shape

# Fresh instances

ANCHOR_CHANCE, POLICY_ANCHOR_CHANCE = 0.75, 0.5  # that a variable is kept near a term
FIRST_SOLUTION_CHANCE = 0.7  # that the first of several solutions is the one chosen
SMALL_CONSTANT = 0.05  # a constant of the claim below this may be the unit of the rewards
# One instance in so many is a chain to a goal, takes a scalar from the constants, or has that unit.
GOAL_CHAINS, NAMED_SCALARS, SMALL_UNITS = 8, 16, 5

# The smallest instances

SMALLEST_SIZES = (1, 2, 3, 4)
SMALLEST_HEAD_START = 0.008  # of the work, before any other strategy has a turn
MOST_ENUMERATED = 4096  # instances of one shape. A larger grid is sampled

# Climbing by gradients

MOST_COORDINATES = 300
DIFFERENCE_STEP = 1e-7  # of a finite difference, relative to the room that a coordinate has
CLIMB_STEPS = 12
CLIMB_GAINS = (1e-3, 0.01, 0.03, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2)  # of the score, tried in each step

# Growth

START_SIZES = (6, 6, 8, 8, 12, 20)  # of a set along which a pattern is first tuned
START_COUNTS = (6, 8, 12, 20)
START_BATCHES = 6  # of fresh patterns, at the most
LONG_CHANCE = 0.6  # that a size or a count starts long
PATTERN_CHANCE = 0.8  # that a search in a long shape starts from patterns
RISE = 0.03  # the least gain of the score at which a ratio counts as rising with the size
DOUBLINGS_AHEAD = 3  # within which a pattern must be on course to set a record
MISSES = 1  # doublings through which one that is not is followed all the same
LEAST_FACTOR = 1.1  # by which a size is raised, where doubling it fails
RIVAL_GAIN = 0.7  # of the best gain, at which a cheaper way to grow is preferred
GROWTH_PATIENCE = 3
GROWTH_SHARE = 0.02  # of the work, for the evolution at each size
MOST_STEPWISE = 8  # states, up to which a record is grown by one at a time
LINKS = 5  # pairs of neighbouring states, at which a chain is tried longer
MOST_CONTINUED = 50  # states, up to which that is done
GAP_FACTOR = 1000  # by which 1 - gamma shrinks when a record stands at the edge of its range
LEAST_GAP = 2e-12
WHITEBOARD = 8  # the longest axis along which a counterexample need keep no pattern
MOST_GROWN = 2000  # of a size or a count
