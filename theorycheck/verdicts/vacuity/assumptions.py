"""Refuse an assumption that the setting, or the kind of a variable, rules out."""

from dataclasses import replace

from theorycheck.core.errors import InputError
from theorycheck.core.terms import Call, Not, Term, Variable, conjuncts, walk
from theorycheck.core.types import CONDITION
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.text import text
from theorycheck.verdicts.vacuity.inquiry import is_evident, is_proved

# What the settings say of the parts of an MDP, and what to write in order to go beyond that.
_RANGES = {
    "gamma": (
        "`gamma` is at least 0 and below 1. For no discount, use `--setting episodic`, "
        "`--setting average` or `--setting total`; to come near it, assume `gamma >= 0.999`."
    ),
    "r": "Rewards lie in [0, 1]. For others, declare `f: Table` and write `mdp(r=f).Vstar`, say.",
    "mu": "`mu` is a distribution over the states.",
    "h": "`h` runs from 0 to `H - 1`, and a comparison holds at every step.",
    **{size: f"`{size}` is a whole number, 1 or more." for size in "SAH"},
}


def refuse_impossible(claim: Claim, thorough: bool = False) -> None:
    """Raise `InputError` if an assumption can never hold. Only if `thorough` is a solver asked."""
    unconditional = replace(claim, assumptions=())
    for assumption in claim.assumptions[len(claim.greedy) :]:
        for part in conjuncts(assumption):
            if not (ranges := _ranges(part)):
                continue
            denial = Not(CONDITION, part)
            asks_solver = thorough and claim.statement.mdp is None
            if is_evident(denial, claim) or (asks_solver and is_proved(unconditional, denial)):
                problem = f"No {claim.setting} MDP meets the assumption `{text(part)}`."
                raise InputError(problem, " ".join(ranges))


def _ranges(condition: Term) -> list[str]:
    """The range of each part and variable that it reads, or none if it reads more of the MDP."""
    found = []
    for term in walk(condition):
        match term:
            case Call(word=word) if word.name == "r" and word.setting == "total":
                found.append("Rewards lie in [-1, 1].")
            case Call(word=word) if word.name in _RANGES:
                found.append(_RANGES[word.name])
            case Call(word=word) if word.reads_mdp and (word.fast or word.name == "P"):
                return []
            case Variable(name=name, kind=kind):
                meaning = f": {kind.meaning}" if kind.meaning else ""
                found.append(f"`{name}` is of the kind {kind.name}{meaning}.")
    return list(dict.fromkeys(found))
