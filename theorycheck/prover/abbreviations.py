"""Giving a letter to a long term that the formulas of a derivation repeat."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from graphlib import TopologicalSorter

from theorycheck.core.kinds import KINDS
from theorycheck.prover.derivation import Chain, Passage, Sentence

_LETTERS = [f"U_{k}" for k in range(1, 20)]
_LETTER = re.compile(r"\bU_\d+\b")
_SHORTEST = 30  # characters of a term that is worth a letter
_LEAST_SAVING = 100  # characters


def formulas(passages: Iterable[Passage]) -> Iterator[str]:
    for x in passages:
        yield from (x.left, *(y.right for y in x.links)) if isinstance(x, Chain) else x.formulas


def _rewritten(x: Passage, change: Callable[[str], str]) -> Passage:
    if isinstance(x, Sentence):
        return x._replace(formulas=tuple(map(change, x.formulas)))
    links = tuple(y._replace(right=change(y.right)) for y in x.links)
    return x._replace(left=change(x.left), links=links)


def _parts(formula: str) -> Iterator[str]:
    """All that stands alone in round brackets, and each call."""
    starts, spans = [], dict[tuple[int, int], None]()  # a call may be all that brackets hold
    for found in re.finditer(r"((?<![\w.])\w+)?\(|\)", formula):
        if found[0] != ")":
            starts.append(found)
            continue
        start = starts.pop()
        spans[start.end(), found.start()] = None
        if start[1]:
            spans[start.start(), found.end()] = None
    return (formula[begin:end] for begin, end in spans)


def _outermost(part: str) -> str:
    """Without its brackets and what they hold."""
    while (shorter := re.sub(r"\([^()]*\)|\[[^\[\]]*\]", "", part)) != part:
        part = shorter
    return part


def _is_iteration(part: str) -> bool:
    """It gets a letter even if it stands only once, since it is hard to read within a formula."""
    return _outermost(part) == "iterate"


def _head(letter: str, part: str, known: set[str]) -> str:
    """What would stand for the part, or nothing if it is no term or may change its meaning.

    A name that the claim does not know is a place or an index. An iteration may read one, and is
    then a function of it.
    """
    bound = re.findall(r"\w+", " ".join(re.findall(r"lambda .*?:|for \w+ in", part)))
    free = sorted(set(re.findall(r"\b[A-Za-z_]\w*\b(?!\()", part)) - {*known, *bound})
    if free:
        return f"{letter}({', '.join(free)})" if _is_iteration(part) else ""
    return "" if re.search(r"[,=<>]|\bfor\b", _outermost(part)) else letter


def _replaced(part: str, head: str, formula: str) -> str:
    own = re.escape(part)
    if _outermost(part).isidentifier():
        return re.sub(rf"(?<![\w.]){own}", head, formula)
    # In brackets that it then no longer needs, or as an argument.
    return re.sub(rf"(?<![\w)\]])\({own}\)|(?:(?<=\()|(?<=, )){own}(?=[),])", head, formula)


def abbreviated(passages: Sequence[Passage], taken: Iterable[str]) -> list[Passage]:
    """Each letter is defined at the top. `taken` has the names that the claim can read."""
    known, told = {*taken, *KINDS}, list(passages)
    heads, meanings = dict[str, str](), dict[str, str]()  # by letter
    for letter in [x for x in _LETTERS if x not in known]:
        written = [*meanings.values(), *formulas(told)]
        counts = Counter(x for y in written for x in _parts(y) if len(x) >= _SHORTEST)
        savings = Counter({x: (n - 1) * len(x) for x, n in counts.items()})
        worthwhile = (
            x
            for x, saving in savings.most_common()
            if saving >= _LEAST_SAVING or (_is_iteration(x) and x not in meanings.values())
        )
        if not (part := next((x for x in worthwhile if _head(letter, x, known)), "")):
            break
        heads[letter] = _head(letter, part, known)
        known.add(letter)
        shortened = partial(_replaced, part, heads[letter])
        meanings = {key: shortened(x) for key, x in meanings.items()} | {letter: part}
        told = [_rewritten(x, shortened) for x in told]
    reads = {key: _LETTER.findall(x) for key, x in meanings.items()}
    order = [x for x in TopologicalSorter(reads).static_order() if x in meanings]
    told = [*(Sentence(0, "Write {} for {}.", (heads[x], meanings[x])) for x in order), *told]
    in_order = dict(zip(order, meanings, strict=True))
    renumbered = partial(_LETTER.sub, lambda x: in_order.get(x[0], x[0]))
    return [_rewritten(x, renumbered) for x in told]
