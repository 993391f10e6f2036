"""`check`, `find` and `evaluate`: the Python interface, and the statement that it is given."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from theorycheck.apps import residuals
from theorycheck.backends.exact import WORK, Trusting, point
from theorycheck.backends.floats import Evaluation
from theorycheck.backends.proposals import SavedFirst
from theorycheck.backends.values import Value, leaves
from theorycheck.core import arithmetic as ar
from theorycheck.core.analysis import may_be_infinite
from theorycheck.core.arithmetic import Array
from theorycheck.core.arithmetic.balls import Ball, Infinity
from theorycheck.core.arithmetic.work import SECOND, metered
from theorycheck.core.errors import InputError, TooMuchWork, Uncertified, Undecided, Undefined
from theorycheck.core.terms import Term
from theorycheck.core.types import Type
from theorycheck.io import catalogue, sources
from theorycheck.io.loaded import check_size
from theorycheck.io.settings import with_unit_rewards
from theorycheck.io.values import Evaluated
from theorycheck.kernel.arrays import numbers_in
from theorycheck.kernel.conditions import holds
from theorycheck.kernel.counterexamples import refined
from theorycheck.library import read
from theorycheck.mdp.instance import Instance
from theorycheck.search.result import Result
from theorycheck.search.scheduler import Budget
from theorycheck.search.shapes import Ranges
from theorycheck.syntax.claim import Statement
from theorycheck.syntax.orders import on_one_instance
from theorycheck.syntax.text import text
from theorycheck.syntax.theorem import Theorem
from theorycheck.verdicts import existence
from theorycheck.verdicts.judge import checked

# `evaluate` turns to floats above this many states, or after this much exact work.
EXACT_STATES, EXACT_WORK = 1000, 10 * SECOND
_FLOAT_BITS = 56  # to which an enclosure must be known, so that every digit of its float is right
_NOTABLE_ERROR = 1e-6  # the relative error of a float, from which a remark gives it


def _texts(given: str | Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def statement_of(
    claim: str | Theorem,
    setting: str | None = None,
    forall: str | Iterable[str] = (),
    let: str | Iterable[str] = (),
    assume: str | Iterable[str] = (),
    draw: str | Iterable[str] = (),
    imports: str | Iterable[str] = (),
    *,
    mdp: Any = None,
    gamma: Any = None,
    horizon: int | None = None,
    layout: str | None = None,
) -> Statement:
    """A typed claim, a theorem or a catalogue id, with more variables, lets and assumptions.

    A gamma and a horizon complete the MDP if one is given, and are otherwise assumed.
    """
    if isinstance(claim, str) and catalogue.is_id(claim):
        claim = catalogue.find(claim)
    base = Statement(claim, setting or "discounted") if isinstance(claim, str) else claim.statement
    if setting not in (None, base.setting):
        raise InputError(
            f"That theorem is of the {base.setting} setting.", "Leave the setting out."
        )
    if mdp is not None:
        typed = isinstance(claim, str)
        m = sources.for_claim(
            mdp, setting if typed else base.setting, gamma=gamma, horizon=horizon, layout=layout
        )
        m = m if typed else with_unit_rewards(m)
        base = replace(base, setting=m.setting, mdp=m, remarks=m.remarks)
    elif layout is not None:
        raise InputError("`--layout` describes the arrays of an MDP.", "Name them with `--mdp`.")
    else:
        fixed = [f"{x} == {y}" for x, y in (("gamma", gamma), ("H", horizon)) if y is not None]
        assume = [*fixed, *_texts(assume)]
    return replace(
        base,
        forall=", ".join(filter(None, (base.forall, *_texts(forall)))),
        let=base.let + _texts(let),
        assume=base.assume + _texts(assume),
        draw=base.draw + _texts(draw),
        imports=base.imports + _texts(imports),
    )


def check(
    claim: str | Theorem,
    forall: str | Iterable[str] = (),
    let: str | Iterable[str] = (),
    assume: str | Iterable[str] = (),
    *,
    setting: str | None = None,
    mdp: Any = None,
    gamma: Any = None,
    horizon: int | None = None,
    layout: str | None = None,
    draw: str | Iterable[str] = (),
    imports: str | Iterable[str] = (),
    seed: int = 0,
    effort: float = 1.0,
    seconds: float | None = None,
    jobs: int = 1,
    cluster: str | None = None,
    ranges: Ranges | None = None,
) -> Result:
    """Check a claim given as text, as a `@theorem`, or by its id in the catalogue.

    With `mdp`, which is anything that `load` takes, the claim is about that MDP alone. Raises
    `InputError` if the claim or the MDP cannot be read.
    """
    budget = Budget(seed, effort, seconds, jobs, cluster, ranges or Ranges())
    about = {"mdp": mdp, "gamma": gamma, "horizon": horizon, "layout": layout}
    return checked(
        read(statement_of(claim, setting, forall, let, assume, draw, imports, **about)), budget
    )


def find(
    condition: str,
    forall: str | Iterable[str] = (),
    let: str | Iterable[str] = (),
    assume: str | Iterable[str] = (),
    *,
    setting: str | None = None,
    mdp: Any = None,
    gamma: Any = None,
    horizon: int | None = None,
    layout: str | None = None,
    seed: int = 0,
    effort: float = 1.0,
    seconds: float | None = None,
    jobs: int = 1,
    cluster: str | None = None,
    ranges: Ranges | None = None,
) -> existence.Existence:
    """Search for a small instance on which a condition holds. It is the result's `example`.

    The arguments are those of `check`. The search chooses the variables that `forall` declares.
    """
    budget = Budget(seed, effort, seconds, jobs, cluster, ranges or Ranges())
    about = {"mdp": mdp, "gamma": gamma, "horizon": horizon, "layout": layout}
    statement = statement_of(condition, setting, forall, let, assume, **about)
    return existence.find(read(statement), budget)


def evaluate(
    term: str,
    mdp: Any,
    let: str | Iterable[str] = (),
    *,
    setting: str | None = None,
    gamma: Any = None,
    horizon: int | None = None,
    layout: str | None = None,
    exact: bool = False,
) -> Evaluated:
    """A term's value on anything that `load` takes. A saved answer lends its variables and lets.

    Where exact arithmetic is too slow the value is found in floats, and a remark says so, unless
    `exact` forbids it. An optimal value then has an `error_bound`.
    A condition is always decided exactly.
    """
    about: dict[str, Any]
    about = {"setting": setting, "gamma": gamma, "horizon": horizon, "layout": layout}
    saved, m, instance = sources.opened(mdp, rough=not exact, **about)
    if saved is None:
        m = sources.for_claim(m, setting)
        saved, instance = Statement(term, m.setting), Instance(m, {})
    statement = replace(saved, claim=term, let=saved.let + _texts(let), assume=(), mdp=m)
    root = read(statement, None).conclusion
    _check_printable(root, root.type)
    exact = exact or root.type.sort == "condition"
    if exact and m.rounding:
        return evaluate(term, mdp, let, exact=True, **about)
    obstacle: Exception | None = None  # why there is no exact value, if one was sought
    try:
        if exact or (m.S <= EXACT_STATES and not m.rounding):
            try:
                with metered(WORK if exact else EXACT_WORK):
                    data = refined(lambda: _exactly(root, instance))
                return Evaluated(text(root), data, root.type, m)
            except (TooMuchWork, Undecided) as error:
                if exact:
                    raise
                obstacle = error
        if certified := residuals.certified(root, m):
            data, bound = certified
            remark = f"found in floating point, with a certified error of at most {bound:.1e}."
            return Evaluated(text(root), data, root.type, m.became(m, remark), bound)
        check_size(m.S, m.A)
        with metered(WORK), np.errstate(all="ignore"):
            value = Evaluation(instance.batched().to_floats()).value(root)
            data = _in_floats(value, may_be_infinite(root))
            remark = _float_remark(value, obstacle)
    except Undefined as undefined:
        raise InputError(f"`{text(root)}` is undefined on this MDP: {undefined}.") from None
    except Uncertified:
        problem = f"No solution could be certified for `{text(root)}`."
        raise InputError(problem, "Try another first guess, or leave `--exact` out.") from None
    except Undecided:
        problem = "Two numbers are too close to be told apart in exact arithmetic."
        raise InputError(problem, "Evaluate their difference.") from None
    except TooMuchWork:
        manner = " exactly" if exact else ""
        problem = f"`{text(root)}` takes too much work to evaluate{manner}."
        raise InputError(problem, "Use a smaller MDP, or smaller counts.") from None
    return Evaluated(text(root), data, root.type, m.became(m, remark))


def _check_printable(term: Term, type_: Type) -> None:
    fixes = {"model": "Ask for a part of it, as in `M.r`.", "set": "Ask for its size, with `len`."}
    if type_.sort not in ("number", "condition", "sequence", "tuple"):
        raise InputError(f"`{text(term)}` is {term.type}.", fixes.get(type_.sort, ""))
    for item in type_.items:
        _check_printable(term, item)


def _exactly(term: Term, instance: Instance) -> Any:
    exact = Trusting(point(instance), SavedFirst(saved=instance.solutions))
    if term.type.sort == "condition":
        return np.array(holds(on_one_instance(term), exact))
    value = exact.value(term)
    finite = [x for x in numbers_in(value) if not isinstance(x, Infinity)]
    for interval in (x.interval for x in finite if isinstance(x, Ball)):
        if interval.rel_accuracy_bits() < _FLOAT_BITS and float(interval.rad()) > 0:
            raise Undecided
    _check_size(np.array(finite, object))
    return _as_arrays(value)


def _as_arrays(value: Any) -> Any:
    return tuple(map(_as_arrays, value)) if isinstance(value, tuple) else np.array(value, object)


def _in_floats(value: Value, can_be_infinite: bool) -> Any:
    if isinstance(value.data, tuple):
        return tuple(_in_floats(item, can_be_infinite) for item in value.data)
    if np.isnan(value.data + value.noise).any():
        raise Undefined("floating point finds no value: a part is undefined, or has no solution")
    is_infinite = np.isinf(value.data) & np.isfinite(value.noise) & can_be_infinite
    _check_size(value.data[~is_infinite])
    return value.data[0, ...]


def _float_remark(value: Value, obstacle: Exception | None) -> str:
    """What to say of a value in floats. Raises `Undefined` if it may well have none."""
    error = max(float(np.max(x.noise, initial=0)) for x in leaves(value))
    size = max(np.abs(x.data).max(initial=0, where=np.isfinite(x.data)) for x in leaves(value))
    if np.isinf(error) and isinstance(obstacle, Undecided):
        raise Undefined("a divisor, or the argument of a log, cannot be told from 0")
    remark = "this value is computed in floating point, and is not certified."
    if isinstance(obstacle, Uncertified):
        remark += " It nearly solves its equation or programme, which may have no solution."
    if error >= size > 0 or error >= 1 > size:
        return f"{remark} Rounding may account for all of it."
    if error > _NOTABLE_ERROR * size > 0:
        return f"{remark} Rounding may have changed it by about {error:.0e}."
    return remark


def _check_size(data: Array) -> None:
    if not np.isfinite(ar.floats(data)).all():
        raise InputError("The value is too large to print as a float.")
