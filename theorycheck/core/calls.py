"""Calls of words: choosing a signature, and the models that words are read in."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from theorycheck.core import build
from theorycheck.core.errors import InputError
from theorycheck.core.kinds import Domain, Kind, part_domain
from theorycheck.core.spreading import common_axes, places_in, spread
from theorycheck.core.terms import Call, Literal, Part, Replace, Term, Variable, expanded
from theorycheck.core.types import (
    ACTIONS,
    MDP_AXES,
    STATES,
    STEPS,
    Axes,
    Dim,
    Type,
    number,
    own_model,
    pairs_of,
    without_steps,
)
from theorycheck.core.words import Word

# In a signature: any leading axes, to which all of the arguments that have it are spread.
LEADING = Dim("...")
PARTS = ("P", "r", "gamma", "mu")


def model_type(model: Term | None, setting: str) -> Type:
    return model.type if model else own_model(setting)


def call(signatures: Sequence[Word], args: Sequence[Term] | None, model: Term | None) -> Call:
    """The first signature that the arguments fit. They are None if no brackets were written."""
    owner = model_type(model, signatures[0].setting)
    candidates = [word for word in signatures if _takes(word, args)]
    for word in candidates:
        if found := _fitted(word, args or (), owner, may_spread=len(candidates) == 1):
            break
    else:
        raise _misuse(signatures, args)
    if word.reads_start and not owner.has_start:
        problem = f"`{word.name}` reads mu, and this model over states of its own has none."
        raise InputError(problem, "Give it one: `mdp(P=..., r=..., mu=...)`.")
    has_own_sets = owner.axes != (STATES, ACTIONS)
    same_as_own = not word.reads_mdp or (word.shared and isinstance(model, Variable))
    term = Call(found[1], word, found[0], None if same_as_own and not has_own_sets else model)
    if not owner.has_start and word.body:
        _ = term.body  # refused here if it reads mu
    return term


def _takes(word: Word, args: Sequence[Term] | None) -> bool:
    if word.parameters is None or args is None:
        return word.parameters is None and args is None
    extra = len(args) - len(word.parameters)
    return extra == 0 or (extra > 0 and word.variadic)


def _misuse(signatures: Sequence[Word], args: Sequence[Term] | None) -> InputError:
    given = " and ".join(str(x.type) for x in args or ()) or "no argument"
    usages = " or ".join(f"`{word.usage}`" for word in signatures)
    has_zero = any(isinstance(x, Literal) and x.value == 0 for x in args or ())
    hint = " For a table of zeros write `0*r`." if has_zero else ""
    if args and args[0].type.element and any(word.parameters is None for word in signatures):
        hint += f" An entry is `{signatures[0].name}[...]`."
    return InputError(f"`{signatures[0].name}` cannot take {given}.", f"Use {usages}.{hint}")


def _fitted(
    word: Word, args: Sequence[Term], owner: Type, may_spread: bool
) -> tuple[tuple[Term, ...], Type] | None:
    """The arguments made ready for the signature, and the result's type. None if they do not fit.

    A word that does not read the MDP has a step axis only if an argument has one.
    """
    if word.typed_by_body:
        assert callable(word.body)
        return tuple(args), word.body(*args).type
    stepped = word.reads_mdp or any(STEPS in x.type.axes for x in args)
    sets = dict(zip(MDP_AXES, (STEPS, *owner.axes), strict=True))
    kinds = [kind for _, kind in word.parameters or ()]
    patterns = [_pattern(kind, word.setting, stepped) for kind in kinds]
    for x, kind, pattern in zip(args, kinds, patterns, strict=True):
        scalar_spreads = may_spread and not (kind.domain.stochastic or x.type.element)
        if not _unify(pattern, x.type, sets, scalar_spreads):
            return None
    fronts = [
        x.type.axes[: len(x.type.axes) + 1 - len(pattern.axes)]
        for x, pattern in zip(args, patterns, strict=True)
        if LEADING in pattern.axes
    ]
    leading = common_axes(*fronts)
    ready = tuple(
        _ready(x, kind, pattern, _filled(pattern, sets, leading))
        for x, kind, pattern in zip(args, kinds, patterns, strict=True)
    )
    return ready, _filled(_pattern(word.result, word.setting, stepped), sets, leading)


def _pattern(kind: Kind, setting: str, stepped: bool) -> Type:
    pattern = kind.type(setting)
    return pattern if stepped else pattern.over(without_steps(pattern.axes))


def _unify(pattern: Type, given: Type, sets: dict[Dim, Dim], scalar_spreads: bool) -> bool:
    """Whether the type fits the pattern. It notes the sets that the pattern's letters stand for."""
    if pattern.sort != given.sort or pattern.setting != given.setting:
        return False
    if pattern.item and given.item:
        return _filled(pattern.item, sets, ()) == given.item
    wanted, axes = pattern.axes, given.axes
    if LEADING in wanted:
        wanted = wanted[1:]
        axes = axes[max(0, len(axes) - len(wanted)) :]
    elif pattern.sort == "number":
        if scalar_spreads and set(axes) <= set(wanted) & {STEPS}:
            return set(wanted) <= set(MDP_AXES)
        wanted = wanted if axes[:1] == (STEPS,) else without_steps(wanted)
    return len(wanted) == len(axes) and all(
        sets.setdefault(letter, dim) == dim for letter, dim in zip(wanted, axes, strict=True)
    )


def _filled(pattern: Type, sets: Mapping[Dim, Dim], leading: Axes) -> Type:
    axes = (dim for x in pattern.axes for dim in (leading if x == LEADING else (sets[x],)))
    items = tuple(_filled(x, sets, leading) for x in pattern.items)
    return replace(pattern, axes=tuple(axes), items=items)


def _ready(x: Term, kind: Kind, pattern: Type, wanted: Type) -> Term:
    """An argument, checked and spread. Its last axes stay the last."""
    if wanted.sort != "number":
        return x
    own, rank = x.type.axes, len(wanted.axes)
    if LEADING in pattern.axes:
        last = len(pattern.axes) - 1
        places = places_in(own[: len(own) - last], wanted.axes[: rank - last])
    else:
        last = len(without_steps(own))
        places = tuple(range(len(own) - last))
    return spread(build.checked(x, kind.domain), wanted.axes, (*places, *range(rank - last, rank)))


def part(name: str, model: Term | None, setting: str) -> Term:
    owner = model_type(model, setting)
    domain = Domain.REAL if name == "r" else part_domain(name, owner.setting)  # a given r is any
    return Part(_part_type(name, owner), model, name, domain)


def _part_type(name: str, model: Type) -> Type:
    states = model.axes[0]
    axes = {"P": (*pairs_of(model), states), "r": pairs_of(model), "gamma": (), "mu": (states,)}
    return number(*axes[name])


def replaced(model: Term | None, setting: str, parts: Mapping[str, Term]) -> Term:
    """`mdp(P=..., r=..., gamma=..., mu=...)`. P may be over other sets than the model's."""
    build.require("number", *parts.values())
    base = model_type(model, setting)
    if "gamma" in parts and base.setting == "episodic":
        raise InputError("An episodic MDP has no gamma.", "Discount the rewards: `0.9**h * r`.")
    sets = _sets_of(parts["P"].type, base.setting) if "P" in parts else base.axes
    if sets != base.axes and "r" not in parts:
        raise InputError("This P is over other sets than r.", "Give both: `mdp(P=..., r=...)`.")
    has_start = "mu" in parts or (base.has_start and sets[0] == base.axes[0])
    setting = "discounted" if "gamma" in parts and base.setting != "total" else base.setting
    type_ = Type("model", sets, setting=setting, has_start=has_start)
    args = tuple(_as_part(name, x, type_) for name, x in parts.items())
    return Replace(type_, model, tuple(parts), args)


def _sets_of(P: Type, setting: str) -> Axes:
    match without_steps(P.axes) if setting == "episodic" and len(P.axes) > 3 else P.axes:
        case (states, actions, successors) if states == successors:
            return states, actions
    fix = "Give an array over [X, B, X]: states, actions and next states."
    raise InputError(f"`P` is {P}.", fix)


def _as_part(name: str, x: Term, model: Type) -> Term:
    wanted = _part_type(name, model)
    if name == "r":
        return spread(x, wanted.axes)
    if x.type.axes not in (wanted.axes, without_steps(wanted.axes)):
        raise InputError(f"`{name}` is {wanted}, and this is {x.type}.")
    x = x if name == "gamma" else build.checked(x, part_domain(name, model.setting))
    return spread(
        x, wanted.axes, tuple(range(len(wanted.axes) - len(x.type.axes), len(wanted.axes)))
    )


def part_of(model: Term, name: str) -> Term:
    """P, r, gamma or mu of a model, as the term that was put there if one was."""
    while isinstance(built := expanded(model), Replace):
        if name in built.names:
            return built.args[built.names.index(name)]
        if built.model is None:
            return part(name, None, built.type.setting)
        model = built.model
    if model.free:
        raise InputError("A model that varies must be built by `mdp(...)` here.")
    return part(name, model, model.type.setting)
