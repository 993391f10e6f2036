"""Giving a letter to a long argument that the formulas of a derivation repeat."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from theorycheck.prover.derivation import Chain, Passage, Sentence

_LETTERS = "UWYZ"  # capitals, since most small letters may be an index
_SHORTEST = 30  # characters of an argument that is worth a letter
_LEAST_SAVING = 100  # characters


def formulas(passages: Iterable[Passage]) -> Iterator[str]:
    for x in passages:
        yield from (x.left, *(y.right for y in x.links)) if isinstance(x, Chain) else x.formulas


def _rewritten(x: Passage, change: Callable[[str], str]) -> Passage:
    if isinstance(x, Sentence):
        return x._replace(formulas=tuple(map(change, x.formulas)))
    links = tuple(y._replace(right=change(y.right)) for y in x.links)
    return x._replace(left=change(x.left), links=links)


def _arguments(formula: str) -> Iterator[str]:
    """What stands between brackets or commas, unless it reads a place or a bound variable."""
    bound = set(re.findall(r"\w+", " ".join(re.findall(r"lambda .*?:|for \w+", formula))))
    starts: list[int] = []
    for k, character in enumerate(formula):
        if character in ")]," and starts:
            part = formula[starts.pop() : k].strip()
            if not ("[" in part or "=" in part or bound & set(re.findall(r"\w+", part))):
                yield part
        if character in "([,":
            starts.append(k + 1)


def abbreviated(passages: Sequence[Passage], taken: Iterable[str]) -> list[Passage]:
    """Each letter is defined at the top. The one that saves most is chosen first."""
    used = {*taken, *re.findall(r"\w+", " ".join(formulas(passages)))}
    definitions, rest = list[Passage](), list(passages)
    for letter in (x for x in _LETTERS if x not in used):
        counts = Counter(x for y in formulas(rest) for x in _arguments(y) if len(x) >= _SHORTEST)
        savings = {x: (n - 1) * len(x) for x, n in counts.items()}
        part = max(savings, key=savings.__getitem__, default="")
        if not part or savings[part] < _LEAST_SAVING:
            break
        own = re.escape(part)  # in brackets that it then no longer needs, or as an argument
        whole = re.compile(rf"(?<![\w)\]])\({own}\)|(?:(?<=\()|(?<=, )){own}(?=[),])")
        definitions.append(Sentence(0, "Write {} for {}.", (letter, part)))
        rest = [_rewritten(x, partial(whole.sub, letter)) for x in rest]
    return [*definitions, *rest]
