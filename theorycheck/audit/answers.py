"""Reading what a function returned: V, Q or a policy, alone or in any order among other things."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from theorycheck.core.arithmetic import Array

ROLES = ("V", "Q", "policy", "_")  # the last is a part that is not read
SUM_TOLERANCE = 1e-6  # a row of float32 probabilities sums to 1 within this


@dataclasses.dataclass(frozen=True)
class Part:
    numbers: Array | None  # NaN in a state that a dict leaves out
    text: str
    is_integer: bool = False  # by its type, and not only by its values


def parts(returned: Any, shape: tuple[int, int], several: bool) -> list[Part]:
    """In the child: the parts of an answer. `several` says that it is known to have some."""
    if dataclasses.is_dataclass(returned) and not isinstance(returned, type):
        returned = vars(returned)
    if isinstance(returned, Mapping) and returned and all(isinstance(x, str) for x in returned):
        return [_part(x, shape) for x in returned.values()]
    if isinstance(returned, tuple | list) and several:
        return [_part(x, shape) for x in returned]
    whole = _part(returned, shape)
    fits = whole.numbers is not None and whole.numbers.shape in (shape, shape[:1])
    is_pair = isinstance(returned, tuple) and not all(map(np.isscalar, returned))
    if is_pair or (isinstance(returned, tuple | list) and returned and not fits):
        return [_part(x, shape) for x in returned]
    return [whole]


def _part(x: Any, shape: tuple[int, int]) -> Part:
    try:
        array = np.asarray(_listed(x, *shape))
        if array.dtype.kind in "biufO" and x is not None:
            numbers = array.astype(float)
            if numbers.size == shape[0] and numbers.shape != shape:  # a column, or a grid
                numbers = numbers.reshape(-1) if numbers.ndim else numbers
            return Part(numbers, f"an array of shape {numbers.shape}", array.dtype.kind in "biu")
    except Exception:  # the user's own function or mapping may raise anything
        pass
    return Part(None, f"{x!r:.60}")


def _listed(x: Any, S: int, A: int) -> Any:
    """A mapping or a function of the state as a list. An action that is left out counts as 0."""

    def row(entry: Any) -> Any:
        if isinstance(entry, Mapping):
            return [_entry(entry, a, 0.0) for a in range(A)]
        return entry

    if isinstance(x, Mapping):
        if x and all(isinstance(key, tuple) for key in x):
            return [[_entry(x, (s, a), 0.0) for a in range(A)] for s in range(S)]
        rows = [row(_entry(x, s, None)) for s in range(S)]
    elif callable(x):
        rows = [row(x(s)) for s in range(S)]
    elif isinstance(x, list | tuple):
        rows = list(map(row, x))
    else:
        return x
    present = [entry for entry in rows if entry is not None]
    return [np.full(np.shape(present[0]), np.nan) if y is None else y for y in rows]


def _entry(x: Mapping[Any, Any], key: Any, missing: Any) -> Any:
    return x[key] if key in x or isinstance(x, defaultdict) else missing


def are_distributions(rows: Array) -> Array:
    return (rows >= 0).all(-1) & (abs(rows.sum(-1) - 1) <= SUM_TOLERANCE)


def _is_whole(x: Array) -> bool:
    return bool((x == np.round(x)).all())


def roles(found: Sequence[Part], shape: tuple[int, int], judged: Array) -> tuple[str, ...]:
    """What each part is, going by its shape and entries. Of two alike, the first is read."""
    chosen = ["_"] * len(found)
    entries = {
        k: x.numbers[judged]
        for k, x in enumerate(found)
        if x.numbers is not None and x.numbers.shape in (shape, shape[:1])
    }

    def likeness(k: int) -> tuple[bool, bool, int]:
        valid = entries[k].ndim == 2 or bool(np.isin(entries[k], np.arange(shape[1])).all())
        return found[k].is_integer or entries[k].ndim == 2, valid, k

    policies = [
        k
        for k, x in entries.items()
        if (_is_whole(x) if x.ndim == 1 else are_distributions(x).all())
    ]
    if policies:
        chosen[max(policies, key=likeness)] = "policy"
    for k, x in entries.items():
        role = "V" if x.ndim == 1 else "Q"
        is_count = k > 0 and found[k].is_integer and x.ndim == 2
        if chosen[k] == "_" and role not in chosen and not is_count:
            chosen[k] = role
    return tuple(chosen)


def as_pair(found: Sequence[Part], chosen: tuple[str, ...]) -> tuple[str, ...]:
    """`solve(P, r, gamma)` returns (V, policy) by default, so a pair with one malformed half is
    still read as that. V with a count of iterations, or with a list of residuals, is not."""
    if chosen == ("V", "_"):
        second = found[1].numbers
        is_policy = second is None or (second.ndim > 0 and _is_whole(second))
        return ("V", "policy") if is_policy else chosen
    return ("V", "policy") if chosen in (("_", "policy"), ("_", "_")) else chosen


def may_hide_policy(found: Sequence[Part], chosen: tuple[str, ...], shape: tuple[int, int]) -> bool:
    """Whether no policy is read, and a skipped part has the shape of one: as when `max` is written
    for `argmax`."""
    skipped = (x.numbers for x, role in zip(found, chosen, strict=False) if role == "_")
    return "policy" not in chosen and any(x is not None and x.shape == shape[:1] for x in skipped)
