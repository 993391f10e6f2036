"""Fixed points and optima on float batches.

Where there are several, the instance's `choice` picks one. It moves the first guess of Newton's
method, and the centre to which a minimiser is nearest.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import TYPE_CHECKING

import numpy as np

from theorycheck.backends import lemke
from theorycheck.backends.values import Value, leaves, padded
from theorycheck.core import limits
from theorycheck.core.analysis import solves_for_distributions
from theorycheck.core.arithmetic import ROUNDING, Array
from theorycheck.core.arithmetic.work import charge
from theorycheck.core.errors import TooMuchWork
from theorycheck.core.terms import Affine, Bound, Fix, Programme, Term
from theorycheck.core.types import SCALAR, Type
from theorycheck.kernel.programmes import Problem

if TYPE_CHECKING:
    from theorycheck.backends.floats import Evaluation

_PROBE = Bound(SCALAR, "unit direction", 0)
_NEWTON_STEPS = 24
_DIFFERENCE = 2.0**-25  # the relative step of a finite difference
# On a kink, differences mix the slopes of both sides. So a slow instance is moved off it.
_OFF_KINK, _OFF_KINK_EVERY = 64, 4  # in finite-difference steps, and in Newton steps
_CONVERGED, _USABLE = ROUNDING, 1e-9  # relative residuals
_SINGULAR = 2e7  # the size of an inverse Jacobian that finite differences cannot tell from infinite
_RUNAWAY = 1e7  # this far from its start, rounding may seem to solve a singular equation
_STRAGGLERS = 0.03  # the share of a batch that is not waited for
_STUCK = 100  # a singular Newton step this many times shorter than the residual makes no progress
_PIVOTING_ERROR = 2.0**-42  # the relative error allowed to Lemke's method


def offsets(choice: Array | None, n: int, lead: int) -> Array:
    """n numbers of each instance's choice, after the leading axes."""
    if choice is None:
        return np.zeros((*[1] * lead, n))
    return choice[:, *[None] * (lead - 1), np.arange(n) % choice.shape[1]]


def _flat(values: Sequence[Value], lead: int, errors: bool = False) -> Array:
    """All the entries of the values, or their errors, along one axis after the leading ones."""
    arrays = [y.blurred if errors else y.data for x in values for y in leaves(x)]
    rows = [x.reshape(*x.shape[:lead], prod(x.shape[lead:])) for x in arrays]
    front = np.broadcast_shapes(*(x.shape[:lead] for x in rows), [1] * lead)
    columns = [np.broadcast_to(x, (*front, x.shape[-1])) for x in rows]
    return np.concatenate([np.zeros((*front, 0)), *columns], -1)


def _unflattened(x: Value, types: Sequence[Type], evaluation: Evaluation) -> list[Value]:
    start = 0

    def take(type_: Type) -> Value:
        nonlocal start
        if type_.sort == "tuple":
            return Value(tuple(map(take, type_.items)))
        shape = evaluation.shape(type_.axes)
        part, start = slice(start, start + prod(shape)), start + prod(shape)
        return x.map(lambda y: np.asfortranarray(y[..., part].reshape(*y.shape[:-1], *shape)))

    return [*map(take, types)]


def _check_size(n: int, evaluation: Evaluation) -> None:
    if n > limits.UNKNOWNS or 4 * evaluation.extent * n * n > limits.ENTRIES:
        raise TooMuchWork("a fixed point or a programme has too many unknowns")


def fixed_point(term: Fix, evaluation: Evaluation) -> Value:
    """Newton's method, with finite differences. A singular Jacobian gives the shortest step."""
    lead, start = evaluation.lead, _flat([evaluation.value(term.start)], evaluation.lead)
    n, normalises = start.shape[-1], solves_for_distributions(term)
    _check_size(n, evaluation)

    def image(x: Array, frame: Evaluation, noisy: bool) -> list[Value]:
        [state] = _unflattened(Value(x), [term.type], frame)
        if normalises:
            state = Value(state.data / state.data.sum(-1, keepdims=True))
        return [frame.within({term.state: state}, noisy).value(term.body)]

    probing, units = evaluation.along(_PROBE, np.arange(n + 1.0)), np.eye(n + 1, n, -1)
    x = start if term.regular else start + offsets(evaluation.batch.choice, n, lead)
    for step in range(_NEWTON_STEPS):
        size = np.abs(x).max(-1, keepdims=True)
        h = _DIFFERENCE * np.where(size > 0, size, 1)[..., None]
        probes = x[..., None, :] + h * units
        images = _flat(image(probes, probing, False), lead + 1)
        images = np.broadcast_to(images, np.broadcast(images, probes).shape)  # F may not read x
        residual = images[..., 0, :] - x
        slopes = np.eye(n) - ((images[..., 1:, :] - images[..., :1, :]) / h).swapaxes(-1, -2)
        inverse, is_singular = _inverse(slopes)
        unsettled = (np.abs(residual) > _CONVERGED * size).any(-1, keepdims=True)
        if unsettled.mean() <= _STRAGGLERS * min(step / 6, 1) ** 4:
            break
        newton = (inverse @ residual[..., None])[..., 0]
        stuck = is_singular[..., None] & (np.abs(newton) < np.abs(residual) / _STUCK).all(
            -1, keepdims=True
        )
        move = np.where(stuck, residual, newton)
        if step % _OFF_KINK_EVERY == 2:
            move = move + _OFF_KINK * h[..., 0] * np.sin(np.arange(n) ** 2 + 1)
        x = x + np.where(unsettled, move, 0)
    final = image(x, evaluation, evaluation.noisy)
    miss, noise = np.abs(_flat(final, lead) - x), _flat(final, lead, errors=True)
    start_size = np.abs(start).max(-1, keepdims=True)
    size = np.abs(x).max(-1, keepdims=True) + start_size
    ran_away = (size > _RUNAWAY * (1 + start_size))[..., 0]
    usable = (miss <= _USABLE * size + 4 * noise).all(-1)
    usable &= ~(is_singular & (term.regular | ran_away))
    x = np.where(usable[..., None], x, np.nan)
    error = (np.abs(inverse) @ (2 * miss + noise)[..., None])[..., 0] + ROUNDING * size + 0 * x
    return _unflattened(Value(x, error), [term.type], evaluation)[0]


def _inverse(slopes: Array) -> tuple[Array, Array]:
    """The inverse of each matrix, or the pseudo-inverse; and which are singular."""
    identity = np.eye(slopes.shape[-1])
    slopes = np.where(np.isfinite(slopes).all((-2, -1), keepdims=True), slopes, identity)
    is_singular = np.linalg.slogdet(slopes).sign == 0
    inverse = np.linalg.inv(np.where(is_singular[..., None, None], identity, slopes))
    is_singular |= ~(np.abs(inverse).max((-2, -1)) < _SINGULAR)
    charge(slopes, calls=60, passes=100)
    if is_singular.any():
        u, values, vt = np.linalg.svd(slopes[is_singular])
        kept = np.where(values > 2 / _SINGULAR, 1 / values, 0)
        inverse[is_singular] = vt.swapaxes(1, 2) @ (kept[..., None] * u.swapaxes(1, 2))
        charge(u, calls=20, passes=500)
    return inverse, is_singular


def optimum(term: Programme, evaluation: Evaluation) -> Value:
    choice = evaluation.batch.choice if term.type.sort == "tuple" else None
    is_chosen = choice is not None and choice.any()
    instances = offsets(choice if is_chosen else None, 1, evaluation.lead).shape[:-1]
    problem, front, slip = _problem(term, evaluation, instances)
    H, c, k, G, h = problem[:5]
    centre = None
    if is_chosen:
        shifts = offsets(choice, c.shape[1], evaluation.lead)
        centre = np.broadcast_to(shifts, (*front, c.shape[1])).reshape(c.shape)
    found, x, y, _ = lemke.minimise(problem, centre)
    size = np.abs(x).max(-1) + np.abs(h).max(-1, initial=0)
    rows = (G @ x[..., None])[..., 0] + h
    violation = np.where(problem.is_equation, np.abs(rows), rows).clip(min=0)
    found &= (violation <= _USABLE * (np.abs(G).max(-1, initial=0) + 1) * size[:, None]).all(-1)
    x = np.where((found & np.isfinite(slip))[:, None], x, np.nan)
    if term.type.sort == "tuple":
        error = ((slip + _PIVOTING_ERROR) * size)[:, None] + 0 * x
        point = Value(x, error).map(lambda z: z.reshape(*front, -1))
        return Value(tuple(_unflattened(point, term.type.items, evaluation)))
    curvature = (H @ x[..., None])[..., 0] / 2
    value = ((curvature + c) * x).sum(-1) + k
    scale = (np.abs(curvature) + np.abs(c)).sum(-1) * size + np.abs(k) + np.abs(y).sum(-1) * size
    error = (slip + _PIVOTING_ERROR) * scale + (np.abs(y) * violation).sum(-1)
    if term.extended and (failed := ~found & np.isfinite(slip)).any():
        rest = (np.zeros_like(H[failed]), 0 * c[failed], k[failed], G[failed], h[failed])
        is_feasible = lemke.minimise(Problem(*rest, *problem[5:])).found
        value[failed], error[failed] = np.where(is_feasible, -np.inf, np.inf), 0
    return Value(value.reshape(front), error.reshape(front))


def _problem(
    term: Programme, evaluation: Evaluation, least: tuple[int, ...]
) -> tuple[Problem, tuple[int, ...], Array]:
    """A flat batch of problems, its leading shape (`least` or wider), and their relative errors."""
    lead, types = evaluation.lead, [x.type for x in term.unknowns]
    sizes = [prod(evaluation.shape(x.axes)) for x in types]
    n, total = sum(sizes[: len(term.nonnegative)]), sum(sizes)
    _check_size(n, evaluation)

    def bound(variables: Sequence[Term], x: Array) -> dict[Term, Value]:
        return dict(zip(variables, _unflattened(Value(x), types, evaluation), strict=True))

    origin = evaluation.within(bound(term.unknowns, np.zeros((*[1] * lead, total))))
    units = origin.along(_PROBE, np.arange(float(total)))
    units = units.within(bound(term.directions, np.eye(total)[*[None] * lead]))
    slips = []

    def affine(rows: Sequence[Affine]) -> Array:
        """[..., row, unknown], with the constant after the last unknown."""
        values, linear = (
            [origin.value(x.value) for x in rows],
            [units.value(x.linear) for x in rows],
        )
        constant, slopes = _flat(values, lead)[..., None], _flat(linear, lead + 1).swapaxes(-1, -2)
        size = np.abs(constant).max((-2, -1), initial=0) + np.abs(slopes).max((-2, -1), initial=0)
        error = _flat(values, lead, True).max(-1, initial=0) + _flat(linear, lead + 1, True).max(
            (-2, -1), initial=0
        )
        slips.append(error / np.where(size > 0, size, 1))
        shape = np.broadcast_shapes(constant.shape[:-1], slopes.shape[:-1])
        return np.concatenate(
            [np.broadcast_to(slopes, (*shape, total)), np.broadcast_to(constant, (*shape, 1))], -1
        )

    blocks = [affine(x) for x in ([term.objective], term.roots, term.equations, term.inequalities)]
    slip = sum(slips[1:], start=slips[0])
    slip = slip + np.zeros(least)
    front = slip.shape
    is_defined = padded(np.isfinite(slip), lead + 2)
    cost, roots, E, G = (
        np.where(is_defined, x, 0).reshape(slip.size, *x.shape[-2:]) for x in blocks
    )
    weighted = 2 * roots.swapaxes(1, 2) * cost[:, :, n:-1]
    squares, rows = weighted @ roots, np.concatenate([E, G], 1)
    is_equation = np.arange(rows.shape[1]) < E.shape[1]
    matters = rows[..., :n].any((0, 2)) | (rows[..., -1] != 0).any(0)
    charge(rows, calls=90, passes=12)
    problem = Problem(
        squares[:, :n, :n],
        cost[:, 0, :n] + squares[:, :n, -1],
        cost[:, 0, -1] + squares[:, -1, -1] / 2,
        rows[:, matters, :n],
        rows[:, matters, -1],
        is_equation[matters],
        np.repeat(term.nonnegative, sizes[: len(term.nonnegative)]),
    )
    return problem, front, slip.ravel()
