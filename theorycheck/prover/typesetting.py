"""A derivation as the blocks of a document, and as a LaTeX `proof` environment."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, groupby

from theorycheck.core import kinds
from theorycheck.core.errors import InputError
from theorycheck.core.terms import Term, Variable
from theorycheck.core.types import MDP_AXES, SCALAR, STEPS, letters
from theorycheck.io.document import Block, Emphasis, Indented, Math, Relations, Span
from theorycheck.io.tex import as_latex
from theorycheck.prover.derivation import Chain, Passage
from theorycheck.prover.outcome import Outcome
from theorycheck.syntax.claim import Claim
from theorycheck.syntax.latex import name
from theorycheck.syntax.untyped import untyped_latex

_SIGNS = {"==": "=", "<=": r"\le", "<": "<"}
_INDICES = 12  # of each axis


class Typesetter:
    """Sets the derivations of one claim and its steps. `cite` may put links in their words."""

    def __init__(
        self, claim: Claim, cite: Callable[[str], tuple[Span, ...]] = lambda words: (words,)
    ) -> None:
        taken = frozenset([*claim.scope.names, *claim.scope.vocabulary[claim.setting]])
        indices: dict[str, Term] = {
            letter: Variable(kinds.element(dim).type(claim.setting), letter, kinds.element(dim))
            for dim in MDP_AXES
            for letter in letters((dim,) * _INDICES, taken)
        }
        if "n" not in taken:  # the count of a lemma that the prover guesses
            indices["n"] = Variable(SCALAR, "n", kinds.KINDS["Nat"])
        self._reader = replace(claim, scope=claim.scope.with_names(indices))
        self._cite = cite
        self.terms: list[Term] = []  # all that it has set

    def formula(self, written: str) -> Math | str:
        """Text that is not even in the language's syntax is set as code."""
        if re.fullmatch(r"\w+(, \w+)+", written):
            return Math(", ".join(map(name, written.split(", "))))
        with suppress(InputError):
            return Math(untyped_latex(written, self._reader, self._term))
        return f"`{written}`"

    def _term(self, written: str) -> Term:
        self.terms.append(self._read(written))
        return self.terms[-1]

    def _read(self, written: str) -> Term:
        """The language has no `sum_h`, but of an array over the steps alone that is `sum`."""
        for found in re.finditer(r"\bsum_h(?=\()", written):
            rest = written[found.end() :]
            depths = accumulate((x == "(") - (x == ")") for x in rest)
            if self._read(rest[: [*depths].index(0) + 1]).type.axes != (STEPS,):
                raise InputError("This sum over the steps has no term.")
        return self._reader.read(re.sub(r"\bsum_h\(", "sum(", written))

    def blocks(self, passages: Sequence[Passage], depth: int = 0) -> Iterator[Block]:
        for is_deeper, run in groupby(passages, lambda x: x.depth > depth):
            if is_deeper:
                yield Indented([*self.blocks([*run], depth + 1)])
            else:
                yield from map(self._passage, run)

    def _passage(self, x: Passage) -> Block:
        if isinstance(x, Chain):
            return self._chain(x)
        first, *rest = map(self._cite, x.words.split("{}"))
        pairs = zip(x.formulas, rest, strict=True)
        return *first, *(y for term, words in pairs for y in (self.formula(term), *words))

    def _chain(self, chain: Chain) -> Block:
        """One that has code in it is set as lines of text, which may break anywhere."""
        first = self.formula(chain.left)
        links = [(_SIGNS[x.op], self.formula(x.right), self._cite(x.reason)) for x in chain.links]
        typeset = [(sign, x.latex, why) for sign, x, why in links if isinstance(x, Math)]
        if isinstance(first, Math) and len(typeset) == len(links):
            return Relations(first.latex, typeset)
        return Indented([(first,), *((Math(sign), " ", x, ", ", *why) for sign, x, why in links)])


def environment(claim: Claim, outcome: Outcome, steps: Sequence[Outcome] = ()) -> str:
    """The proof of a claim, after those of its steps. It needs amsmath, amssymb and amsthm."""
    typesetter, blocks = Typesetter(claim), list[Block]()
    for k, step in enumerate(steps, 1):
        if step.proved:
            blocks.append((Emphasis(f"Step {k}:"), " ", typesetter.formula(step.goal), "."))
            blocks += typesetter.blocks(step.derivation)
    if blocks:
        blocks.append((Emphasis("The claim."),))
    blocks += [*typesetter.blocks(outcome.derivation), *outcome.caveats()]
    return "\n".join([r"\begin{proof}", as_latex(blocks), r"\end{proof}"])
