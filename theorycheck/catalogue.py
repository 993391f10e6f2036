"""Finding theorems: those that ship in `properties/`, and those in a user's file."""

import pkgutil
import re
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

from theorycheck.errors import InputError, did_you_mean
from theorycheck.imports import import_file
from theorycheck.language.theorem import Theorem
from theorycheck.words import vocabulary


def defined_in(module: ModuleType) -> Iterator[Theorem]:
    """The module's own theorems, in the order written."""
    for x in vars(module).values():
        if isinstance(x, Theorem) and x.function.__module__ == module.__name__:
            yield x


@cache
def theorems() -> Mapping[str, Theorem]:
    package = import_module("theorycheck.properties")
    names = (x.name for x in pkgutil.iter_modules(package.__path__) if x.name != "conftest")
    modules = (import_module(f"{package.__name__}.{name}") for name in names)
    return {theorem.id: theorem for module in modules for theorem in defined_in(module)}


def is_id(text: str) -> bool:
    """Whether the text can only be meant as an id, since it could not be a claim."""
    is_word = any(text in words for words in vocabulary().values())
    return bool(re.fullmatch(r"[A-Za-z][\w-]*", text)) and not is_word


def find(name: str, among: Mapping[str, Theorem] | None = None) -> Theorem:
    known = theorems() if among is None else among
    if (key := name.replace("_", "-")) in known:
        return known[key]
    near = did_you_mean(key, known) or "".join(
        f"Did you mean `{x}`? " for x in [x for x in known if key.lower() in x][:3]
    )
    listing = (
        "`theorycheck list` shows them all." if among is None else f"It has {', '.join(known)}."
    )
    raise InputError(f"No theorem has the id `{name}`.", f"{near.strip()} {listing}".strip())


def from_file(reference: str) -> list[Theorem] | None:
    """The theorems of "FILE.py", or the one of "FILE.py:NAME". None for any other text."""
    if not (parts := re.fullmatch(r"(.*\.py)(?:::?([\w-]+))?", reference)):
        return None
    found = {theorem.id: theorem for theorem in defined_in(import_file(Path(parts[1])))}
    if not found:
        raise InputError(f"{parts[1]} defines no theorem.", "Mark each with `@theorem`.")
    return [find(parts[2], found)] if parts[2] else list(found.values())
