"""What is known in one case of a proof, and how a certificate refers to it.

A certificate cannot make up an atom, a model or a clause. It can only name, by a digest, one that
the kernel has made in this case. So every term that it writes is defined, and has its true sign.
"""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from hashlib import blake2b
from typing import Any

from theorycheck.core.arithmetic.work import spend
from theorycheck.kernel.proofs.algebra import Atom, Poly, Relation, parts_of, product
from theorycheck.kernel.proofs.clauses import Disjunction, Premise, implying, normal
from theorycheck.kernel.proofs.letters import pool_of
from theorycheck.kernel.proofs.moves import Move
from theorycheck.kernel.proofs.operators import Model

_NUMBER = re.compile(r"-?[0-9]{1,2500}(/[1-9][0-9]{0,2499})?")


class Refused(Exception):
    """A certificate does not prove its claim."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Refused(problem)


def name_of(x: object) -> str:
    """Two things may share a name without harm: the one that it then finds is known too."""
    written = repr(x).encode()
    spend(2_000 + 20 * len(written))
    return blake2b(written, digest_size=6).hexdigest()


def clause_name(clause: Disjunction, after: Any = None) -> str:
    return name_of((tuple(tuple(normal(x)) for x in clause), after))


def number(data: Any) -> Fraction:
    require(isinstance(data, str) and _NUMBER.fullmatch(data), "a number is not a fraction")
    spend(3_000 + 100 * len(data))
    return Fraction(data)


@dataclass(frozen=True)
class Line(Premise):
    """A clause that the kernel has accepted, and what from."""

    grounds: tuple[Line, ...] = field(default=(), compare=False)
    moves: tuple[Move, ...] = field(default=(), compare=False)  # applied to its first ground
    proofs: tuple[Any, ...] = field(default=(), compare=False)  # that refute its failure


class Knowledge:
    def __init__(self, model: Model, outer: Knowledge | None = None) -> None:
        self.model = model
        self._named: ChainMap[tuple[str, str], Any] = ChainMap()
        if outer:
            self._named = outer._named.new_child()
        self._named["model", name_of(model)] = model

    def given(self, premises: Iterable[Premise]) -> Knowledge:
        """A narrower case, in which the premises hold too."""
        inner = Knowledge(self.model, self)
        for x in premises:
            inner.add(Line(x.clause, x.reason, x.after))
        return inner

    def add(self, line: Line) -> None:
        line = replace(line, clause=tuple(map(normal, line.clause)))
        self._named.setdefault(("clause", clause_name(line.clause, line.after)), line)
        self.meet(atom for x in line.clause for atom in x.poly.atoms)

    def meet(self, atoms: Iterable[Atom]) -> None:
        """Note that the atoms are defined."""
        pending = list(atoms)
        while pending:
            atom = pending.pop()
            if (key := ("atom", name_of(atom))) in self._named:
                continue
            self._named[key] = atom
            pending += parts_of(atom)
            if atom.op == "at":
                for axis, x in atom.args[1]:
                    self._note(f"element of {pool_of(axis)[0]}", [x] if isinstance(x, Poly) else [])
            elif atom.op in ("P", "l1"):
                self._note("kernel", atom.args[0])
                self._note("model", (self.model._replace(kernel=x) for x in atom.args[0]))
            elif atom.op != "opaque":
                self._note("model", (x for x in atom.args if isinstance(x, Model)))

    def _note(self, sort: str, things: Iterable[Any]) -> None:
        self._named.update({(sort, name_of(x)): x for x in things})

    def find(self, sort: str, name: Any) -> Any:
        spend(1_000 + 200 * len(self._named.maps))
        require((sort, name) in self._named, f"it names some {sort} that the proof does not have")
        return self._named[sort, name]

    def poly(self, data: Any) -> Poly:
        """From a list of terms, each a coefficient and then the names of its factors."""
        return Poly(
            (product(self.find("atom", x) for x in factors), number(c)) for c, *factors in data
        )

    def why(self, x: Relation) -> tuple[Line, ...] | None:
        """The line that says that x holds, or no line if it is evident. None if it is unknown."""
        if x.evident:
            return ()
        for form in implying(x):
            line = self._named.get(("clause", clause_name((form,))))
            if line and line.clause == (form,) and line.after is None:
                return (line,)
        return None

    def grounds(self, relations: Iterable[Relation]) -> tuple[Line, ...]:
        found: list[Line] = []
        for x in relations:
            lines = self.why(x)
            require(lines is not None, "a side condition is not shown")
            found += lines or ()
        return tuple(found)
