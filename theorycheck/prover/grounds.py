"""What a proof that the kernel has accepted rests on."""

from collections.abc import Iterable, Iterator

from theorycheck.core.arithmetic.work import spend
from theorycheck.kernel.proofs.algebra import Atom, atoms_in
from theorycheck.kernel.proofs.clauses import Reason
from theorycheck.kernel.proofs.facts import ASSUMED, FACTS, Fact
from theorycheck.kernel.proofs.knowledge import Line
from theorycheck.kernel.proofs.moves import Ahead, AtPlace
from theorycheck.kernel.proofs.replay import Proof
from theorycheck.kernel.proofs.sums import Ending, Split

_ORDER = ("either sign", "absolute value")
_LAWS_OF_ATOMS = {
    "d": "occupancies are distributions",
    "settled": "fixed point",
}


def lines_of(ending: Ending) -> Iterator[Line]:
    """The lines that an ending names."""
    if isinstance(ending, Split):
        yield from [ending.line] if ending.line else []
        for _, branch in ending.branches:
            yield from lines_of(branch)
    else:
        yield from (line for summand in ending for line in summand.lines)


def origin(line: Line) -> Line:
    """The line before any moves."""
    return origin(line.grounds[0]) if line.moves else line


def chosen_by(line: Line) -> Atom | None:
    """The maximum that the line says is attained, if it says that."""
    return dict(line.reason.values).get("maximum")


def is_averaged(lines: Iterable[Line]) -> bool:
    return any(not isinstance(move, AtPlace) for line in lines for move in line.moves)


def with_grounds(lines: Iterable[Line]) -> list[Line]:
    """The lines, and all that they were derived from."""
    found: dict[int, Line] = {}
    pending = list(lines)
    while pending:
        spend(500)
        if id(line := pending.pop()) not in found:
            found[id(line)] = line
            pending += [*line.grounds, *(x for ending in line.proofs for x in lines_of(ending))]
    return list(found.values())


def _lines_in(proof: Proof) -> list[Line]:
    named = (line for part in proof.parts for ending in part.endings for line in lines_of(ending))
    return with_grounds([*named, *proof.asides])


def reasons_of(proof: Proof, through: tuple[str, ...] = ("lemma",)) -> list[Reason]:
    """The reasons of its lines, and of those of its lemmas that have one of these sources."""
    found: dict[Reason, None] = {}
    pending = [proof]
    while pending:
        x = pending.pop()
        reasons = [line.reason for line in _lines_in(x)]
        for reason in (*reasons, *([x.hypothesis] if x.hypothesis else [])):
            if reason not in found and reason.source in through and reason in proof.lemmas:
                pending.append(proof.lemmas[reason])
            found[reason] = None
    return list(found)


def assumed_in(proof: Proof) -> list[str]:
    """The theorems that it or its lemmas take without a derivation: facts, and built-in laws."""
    reasons = reasons_of(proof, through=("lemma", "step"))
    facts = {(x.name, x.claim) for x in reasons if x.source == "fact"}
    names = [x.name for x in ASSUMED if (x.name, x.claim) in facts]
    for reason in (x for x in reasons if x.source == "theorem"):
        names += assumed_in(proof.lemmas[reason])
    for x in (proof, *proof.lemmas.values()):
        lines = _lines_in(x)
        read = (y.value for z in x.problem.translations.values() for y in z.known.values())
        ops = {atom.op for atom in atoms_in((*read, *(line.clause for line in lines)))}
        names += [law for op, law in _LAWS_OF_ATOMS.items() if op in ops]
        aheads = (move for line in lines for move in line.moves if isinstance(move, Ahead))
        names += ["coupling" for move in aheads if move.less or move.kernels[1:]]
    return list(dict.fromkeys(names))


def restated(proof: Proof) -> Fact | None:
    """The one fact about values that it uses, if it uses nothing else but the order of reals."""
    reasons = reasons_of(proof, through=("lemma", "step"))
    used = {(x.name, x.claim) for x in reasons if x.source == "fact" and x.name not in _ORDER}
    lines = [line for x in (proof, *proof.lemmas.values()) for line in _lines_in(x)]
    if is_averaged(lines) or any(
        x.source in ("hypothesis", "assumption", "theorem") for x in reasons
    ):
        return None
    return next((x for x in FACTS if x.about_values and used == {(x.name, x.claim)}), None)
