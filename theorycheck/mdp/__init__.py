"""Reference implementations, as plain NumPy functions of an `MDP`.

Each runs unchanged on one MDP, on a batch (leading axes), and in exact arithmetic.
"""

from theorycheck.mdp.model import MDP

__all__ = ["MDP"]
