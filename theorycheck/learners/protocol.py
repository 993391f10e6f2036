"""What `play(Learner, N)` asks of a user's class. Nothing is subclassed.

Each run builds a new learner. Its constructor is given, by name, those of these that it lists:

    S, A   the numbers of states and actions
    H      the horizon (episodic only)
    N, T   the length of the run, in episodes or in steps; the two are the same number
    r      the reward table r[h, s, a], which is known in advance (episodic only)
    rng    a `numpy.random.Generator`, for all of the learner's own randomness

A run of a learner in the episodic setting has `run.regret`, the sum of `J(pistar) - J(pi)` over its
policies, and `run.pi[k]` and `run.n[k]`. If the class has a method `values()`, which returns its
estimates V[h, s], the run also has `run.V[k]`; it is called just after `policy()`.

In the average setting rewards are Bernoulli, and the run has `run.regret` alone: T times the best
gain, less the mean rewards of the pairs visited.
"""

from typing import Protocol

from numpy.typing import ArrayLike


class EpisodicLearner(Protocol):
    def policy(self) -> ArrayLike:
        """The policy for the next episode: actions [h, s], or probabilities [h, s, a]."""

    def observe(self, h: int, s: int, a: int, reward: float, s_next: int, /) -> None:
        """Called after each step of the episode, in order."""


class AverageLearner(Protocol):
    def policy(self) -> ArrayLike:
        """The policy for the next step: actions [s], or probabilities [s, a]."""

    def observe(self, s: int, a: int, reward: float, s_next: int, /) -> None:
        """Called after each step."""
