"""Terms that a variable is kept close to, while the rest of an instance changes.

A worst case often has one variable close to another term: f near Q*, a model near the MDP. The
genes of an anchored slot are a direction and a distance from its anchor. An anchor that reads its
own slot is applied to the genes instead: they are then a Bellman residual, and the slot is what has
that residual.
"""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from theorycheck.core.arithmetic import Array
from theorycheck.core.errors import InputError
from theorycheck.core.kinds import Domain
from theorycheck.core.terms import Arithmetic, Call, Compare, Index, Term, Variable, unfolded
from theorycheck.core.types import ACTIONS, POSITIONS, Type
from theorycheck.search.constraints import Plan
from theorycheck.syntax.claim import Claim

# slot -> a term, or the name of a part of the MDP
Anchors: TypeAlias = dict[str, Term | str]

# How often an anchor is listed, and so its odds: what the slot is compared with, and a residual.
_COMPARED_WEIGHT, _RESIDUAL_WEIGHT = 3, 4


def candidates(claim: Claim, plan: Plan, name: str) -> Iterator[Term | str]:
    """Anchors for a slot: what the claim compares it with, and other terms of its type."""
    slot = plan.slots[name]
    variable = next((x for x in claim.variables if x.name == slot.owner), None)
    if (
        not (variable and slot.axes)
        or slot.axes.count(POSITIONS) > 1
        or slot.domain is Domain.VERTEX
    ):
        return
    if POSITIONS in slot.axes and not slot.part:
        yield from _for_sequence(claim, variable, slot.domain)
        return
    if slot.part or slot.domain is Domain.UNIT:
        if claim.setting != "total":
            yield slot.part or "r"
        return
    earlier = set(plan.order[: plan.order.index(name)])
    others: list[Term] = [
        x
        for x in claim.variables
        if x.kind.domain.stochastic == slot.domain.stochastic and x.kind.sort == "number"
    ]
    for term in claim.terms:
        if isinstance(term, Compare) or (isinstance(term, Arithmetic) and term.op == "-"):
            sides = list(map(unfolded, term.children))
            if variable in sides and not slot.domain.stochastic:
                others += sides * _COMPARED_WEIGHT
    optimal = _optimal(variable.type, slot.domain)
    if any(isinstance(x, Call) and x.word.name == "Vstar" for x in claim.terms):
        others += _term(claim, optimal)
    if slot.domain.stochastic:
        others += _term(claim, "mu") + _term(claim, "P")
    differences = (x for x in others if x is not variable and name in plan.layout.reads(x))
    if any(differences) and slot.domain is Domain.REAL:  # it is compared with its own backup
        residual = _term(claim, f"mdp(r=r + x).{optimal}", x=variable)
        yield from [x for x in residual if x.type == variable.type] * _RESIDUAL_WEIGHT
    for other in others:
        if other.type == variable.type and not other.free and plan.layout.reads(other) <= earlier:
            yield other


def _optimal(type_: Type, domain: Domain) -> str:
    return "pistar" if domain.stochastic else "Qstar" if ACTIONS in type_.axes else "Vstar"


def _for_sequence(claim: Claim, variable: Variable, domain: Domain) -> Iterator[Term]:
    """Every entry may be near the optimum, if it is a policy or stands in a difference."""
    differences = (x for x in claim.terms if isinstance(x, Arithmetic) and x.op == "-")
    sides = (unfolded(side) for x in differences for side in x.children)
    is_compared = any(isinstance(x, Index) and x.sequence is variable for x in sides)
    if (item := variable.type.item) and (
        domain.stochastic or (is_compared and domain is Domain.REAL)
    ):
        yield from (x for x in _term(claim, _optimal(item, domain)) if x.type == item)


def _term(claim: Claim, template: str, **terms: Term) -> list[Term]:
    """The term, unless the setting lacks one of its words or its axes do not fit."""
    try:
        return [claim.term(template, **terms)]
    except InputError:
        return []


def displaced(centre: Array, x: Array, distance: Array, domain: Domain) -> Array:
    centre = centre if centre.ndim == x.ndim else centre[:, None]  # of a sequence
    if domain is Domain.REAL:
        return centre + distance * x
    if domain is Domain.UNIT:
        return np.clip(centre + distance * (2 * x - 1), 0, 1)
    return centre + distance * (x - centre)
