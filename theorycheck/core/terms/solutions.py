"""Terms whose value a solver proposes and the kernel checks: fixed points and programmes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from theorycheck.core.terms.base import Bound, Term


@dataclass(frozen=True, eq=False)
class Fix(Term):
    """Any solution of `state == body`. The start gives its shape, and a first guess.

    A regular one is defined only where the equation's Jacobian is not singular.
    """

    state: Bound
    body: Term
    start: Term
    regular: bool

    @property
    def binds(self) -> tuple[Bound, ...]:
        return (self.state,)

    @cached_property
    def free(self) -> frozenset[Bound]:
        return (self.body.free - {self.state}) | self.start.free


@dataclass(frozen=True, eq=False)
class Affine(Term):
    """An array that is affine in a programme's unknowns, and its linear part."""

    value: Term
    linear: Term


@dataclass(frozen=True, eq=False)
class Programme(Term):
    """The minimum of a linear or convex quadratic programme; or, if it is a tuple, a minimiser.

    The last unknowns each stand for the entrywise square of one of the `roots`, and appear only in
    the objective. It is undefined if there is no minimum, unless it is `extended` to infinity.
    """

    unknowns: tuple[Bound, ...]
    directions: tuple[Bound, ...]
    nonnegative: tuple[bool, ...]
    objective: Affine
    roots: tuple[Affine, ...]
    equations: tuple[Affine, ...]  # == 0
    inequalities: tuple[Affine, ...]  # <= 0
    extended: bool

    @property
    def binds(self) -> tuple[Bound, ...]:
        return self.unknowns + self.directions
