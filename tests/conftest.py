"""The garbage collector runs less often: a worker holds thousands of tests, and their terms."""

import gc

ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000

gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
