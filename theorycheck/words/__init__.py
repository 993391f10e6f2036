"""The words of each setting. Every module here that has a `glossary` contributes it."""

import builtins
import pkgutil
from functools import cache, lru_cache
from importlib import import_module

from theorycheck.errors import did_you_mean
from theorycheck.language import claim
from theorycheck.language.claim import Claim, Statement
from theorycheck.language.kinds import KINDS, SETTINGS
from theorycheck.language.scope import FORMS
from theorycheck.language.symbols import Symbol
from theorycheck.language.word import Vocabulary, Word


@cache
def vocabulary() -> Vocabulary:
    found: dict[str, dict[str, tuple[Word, ...]]] = {setting: {} for setting in SETTINGS}
    for module in pkgutil.iter_modules(__path__):
        if glossary := getattr(import_module(f"{__name__}.{module.name}"), "glossary", None):
            for setting in glossary.settings:
                for word in glossary.words:
                    found[setting][word.name] = (*found[setting].get(word.name, ()), word)
    return found


@lru_cache(maxsize=64)
def read(statement: Statement, sort: str | None = "condition") -> Claim:
    """Parse and type a statement. With `sort=None` its "claim" may be any term."""
    return claim.read(statement, vocabulary(), sort)


def export(setting: str, name: str) -> Symbol | list[str]:
    """What a setting's module gives for a name: the word's or the kind's symbol, or `__all__`."""
    grammar = ("Claim", "Greedy", "Seq", "assume", "step", "draw")
    names = [*vocabulary()[setting], *FORMS, *KINDS, *grammar]
    if name == "__all__":  # `import *` must not replace Python's own sum, max and range
        return [x for x in names if not hasattr(builtins, x)] + ["theorem", "define"]
    if name in names:
        return Symbol(name, setting)
    problem = f"`{name}` is not a word of the {setting} setting. {did_you_mean(name, names)}"
    raise AttributeError(problem.strip())
