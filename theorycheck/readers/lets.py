"""A claim's lets as trees, functions included, for readers that print or edit them."""

from collections.abc import Iterable
from dataclasses import dataclass

from theorycheck.language.claim import Claim
from theorycheck.language.parse import Parser
from theorycheck.language.scope import Function
from theorycheck.language.tree import Bound, Named, Term, walk


@dataclass(frozen=True)
class Let:
    position: int  # in the statement's `let`
    head: Named  # prints as the name and its parameters; its body is the definition


def lets(claim: Claim, roots: Iterable[Term] = ()) -> list[Let]:
    """The lets that the claim or the further terms read, in the order written.

    A function has no types of its own, so its parameters take those of one of its calls.
    """
    terms = walk(*claim.assumptions, claim.conclusion, *roots)
    uses = {x.name: x for x in terms if isinstance(x, Named) and not x.word}
    found = []
    for position, line in enumerate(claim.statement.let):
        name = line.partition("=")[0].partition("(")[0].strip(" :")
        if (head := uses.get(name)) is None:
            continue
        if isinstance(function := claim.scope.names[name], Function):
            pairs = zip(head.args or (), function.parameters, strict=True)
            head = Parser().call(function, tuple(Bound(x.type, p, 0) for x, p in pairs))
        found.append(Let(position, head))
    return found
