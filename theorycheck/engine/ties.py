"""Claims that fail by equality, which intervals can suggest and never certify."""

from flint import arb

from theorycheck.arithmetic.balls import enclose
from theorycheck.arithmetic.work import SECOND, metered
from theorycheck.engine.certify import refined
from theorycheck.errors import TooMuchWork, Undecided, Undefined
from theorycheck.instances.instance import Instance
from theorycheck.language.claim import Claim
from theorycheck.language.tree import Compare, Not, Term
from theorycheck.language.word import Value
from theorycheck.readers.decide import decide
from theorycheck.readers.evaluate import Evaluation

REASON = (
    "on some instance the sides agree to hundreds of digits, and the claim fails if they are "
    "equal. Intervals cannot certify that. Allow equality, or assume a gap."
)

_BITS = 2048
_EXTREME = 2**64


class _Moderate(Evaluation):
    """Gives up on a huge or a tiny number: `1 - exp(-10**6)` overlaps 1, and is not equal to it."""

    def _compute(self, term: Term) -> Value:
        x = super()._compute(term)
        sizes = (abs(enclose(y)) for y in x.data.flat) if term.type.sort == "number" else ()
        if any(size > _EXTREME or 0 < size < 1 / arb(_EXTREME) for size in sizes):
            raise Undecided
        return x


def fails_if_equal(claim: Claim, tied: Instance) -> bool:
    if not any(
        isinstance(x, Not) or (isinstance(x, Compare) and "=" not in x.op) for x in claim.terms
    ):
        return False
    try:
        with metered(SECOND):
            evaluation = _Moderate(tied.batched())
            return not refined(
                lambda: decide(claim.conclusion, evaluation, guess=True), (_BITS,)
            ).holds
    except (TooMuchWork, Undecided, Undefined):
        return False
