"""The reference page of kinds and words, from their declarations."""

from collections.abc import Iterator

from theorycheck.core.kinds import CONSTRUCTORS, KINDS, SETTINGS
from theorycheck.core.words import Word
from theorycheck.io.document import Block, Heading, Table, plain
from theorycheck.io.markdown import as_markdown
from theorycheck.io.statements import listed
from theorycheck.library import vocabulary

_OPENING = """\
<!-- Generated from theorycheck/library/ by `python -m theorycheck.apps.pages docs`. -->

# Kinds and words

[The language](language.md) says how these combine, and [random claims](random-claims.md) lists
the draws. In a signature, `Any` is any array, a capital letter is any set, and `...` is any leading
axes. A leading `Steps` axis is there only in the episodic setting.

A word means its definition, which is what a counterexample is certified against. A word with a
fast path also has NumPy code, which the search runs. An opaque word has only that code."""

_HEADER = ("word", "gives", "meaning", "definition", "fast path")


def _row(word: Word) -> tuple[str, ...]:
    if isinstance(word.body, str):
        definition = f"`{word.body}`"
    else:
        definition = "built in" if word.body else "opaque"
    return f"`{word.usage}`", word.result.name, word.meaning, definition, "yes" if word.fast else ""


def _settings_of(words: list[Word]) -> dict[tuple[str, ...], tuple[str, ...]]:
    """For each distinct row, the settings that have it. Rows are in alphabetical order."""
    found: dict[tuple[str, ...], tuple[str, ...]] = {}
    for word in sorted(words, key=lambda x: x.name.lower()):
        found[_row(word)] = (*found.get(_row(word), ()), word.setting)
    return found


def _in_words(settings: tuple[str, ...]) -> str:
    if settings == SETTINGS:
        return "every setting"
    return f"the {plain(listed(settings))} {'settings' if settings[1:] else 'setting'}"


def _blocks() -> Iterator[Block]:
    kinds = [*((x.name, x.meaning) for x in KINDS.values()), *CONSTRUCTORS.values()]
    yield Heading("Kinds", 2)
    yield Table(["kind", "ranges over"], [(f"`{name}`", meaning) for name, meaning in kinds])
    words = [x for setting in SETTINGS for found in vocabulary()[setting].values() for x in found]
    public = _settings_of([x for x in words if not x.internal])
    for group in sorted(set(public.values()), key=lambda x: (-len(x), [*map(SETTINGS.index, x)])):
        yield Heading(f"Words of {_in_words(group)}", 2)
        yield Table(_HEADER, [row for row in public if public[row] == group])
    opaque = _settings_of([x for x in words if not x.body])
    yield Heading("Opaque words", 2)
    yield "A counterexample that reads one of these rests on its code as well as on the checker."
    yield Table(["word", "in"], [(row[0], _in_words(x)) for row, x in opaque.items()])
    internal = _settings_of([x for x in words if x.internal])
    yield Heading("Internal words", 2)
    yield "The definitions above use these. A claim cannot."
    yield Table([*_HEADER, "in"], [(*row, _in_words(x)) for row, x in internal.items()])


def page() -> str:
    return f"{_OPENING}\n\n{as_markdown(_blocks())}\n"
