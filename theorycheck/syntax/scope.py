"""What names mean at one place in a claim, and what to say of one that means nothing."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from math import prod

from theorycheck.core import limits
from theorycheck.core.analysis import constant
from theorycheck.core.errors import InputError, near_names, offered
from theorycheck.core.sampling import Drawing
from theorycheck.core.terms import Bound, Term, level_above
from theorycheck.core.types import Axes, Dim, Type
from theorycheck.core.words import Vocabulary, Word
from theorycheck.syntax.draws import CHANCES, SAMPLERS, SAMPLING
from theorycheck.syntax.source import Source

REDUCTIONS = ("sum", "prod", "max", "min", "argmax", "argmin", "all", "any")
# Written as calls, but read by the parser itself.
FORMS = (
    "iterate",
    "fix",
    "derivative",
    "mdp",
    "range",
    "all",
    "any",
    *CHANCES,
    *SAMPLERS,
    *SAMPLING,
)

_LIMITS = ("lim", "limit", "limsup", "liminf", "inf", "infty", "infinity", "oo")
_NO_LIMIT = (
    "State a rate for every t, as in `norm(vi(v, t) - Vstar) <= gamma**t * norm(v - Vstar)`. Or "
    "name the limit, by `fix(lambda v: T(v), v)` or `solve(m, b)`. For an infimum, write `min`."
)
_OTHER_SPELLINGS = {
    "ln": "log(x)",
    "KL": "kl(p, q)",
    "TV": "tv(p, q)",
    "R": "r",
    "E": "P(v)",
    "I": "eye(States)",
    "identity": "eye(States)",
    "dot": "x @ y",
    "matmul": "x @ y",
    "ones": "1 + zeros(States)",
    "sup": "max(e for x in X)",
    "diff": "derivative(lambda x: e, x0)",
    "gradient": "derivative(lambda x: e, x0)",
    "pow": "x**y",
    "e": "exp(x)",
    "sp": "span(x)",
    "Pr": "prob(condition)",
}


@dataclass(frozen=True, eq=False)
class Function:
    """A let with parameters. Its body is read anew at each call, with that call's arguments."""

    name: str
    parameters: tuple[str, ...]
    body: ast.expr
    scope: Scope


@dataclass(frozen=True)
class Scope:
    vocabulary: Vocabulary
    setting: str
    source: Source = field(default=Source(""))
    names: Mapping[str, Term | Function] = field(default_factory=dict)
    model: Term | None = None  # the model that words are read in
    steps: int = limits.STEPS  # the most that constant loops may run
    labels: Mapping[Dim, tuple[str, ...]] = field(default_factory=dict)  # of a fixed MDP's sets
    internal: bool = False  # in the body of a word, which may use internal ones
    entrywise: bool = False  # inside `indicator`, where a comparison is made entry by entry
    drawing: Drawing | None = None  # inside a draw, where a term may sample

    @property
    def words(self) -> Mapping[str, tuple[Word, ...]]:
        return self.vocabulary[self.model.type.setting if self.model else self.setting]

    def knows(self, name: str) -> bool:
        """Whether the name is a word here."""
        return name in self.words and (self.internal or not self.words[name][0].internal)

    def with_names(self, names: Mapping[str, Term | Function]) -> Scope:
        return replace(self, names={**self.names, **names})

    @property
    def level(self) -> int:
        """That of a new lambda or loop variable, which captures nothing that is in reach."""
        in_reach = (*self.names.values(), self.model, *(self.drawing.turns if self.drawing else ()))
        return level_above(*(x for x in in_reach if isinstance(x, Term)))

    def in_loop(self, index: Bound | None) -> Scope:
        """The scope in which each turn samples anew. With no index to count turns, nothing may."""
        return replace(self, drawing=self.drawing.inside(index) if self.drawing and index else None)

    def bound(self, name: str, type_: Type, above: int = 0) -> Bound:
        return Bound(type_, name, self.level + above)

    def least_size(self, dim: Dim) -> int:
        """The size of a set if it is fixed, and otherwise 1."""
        return int(constant(dim.length) or 1) if dim.length else len(self.labels.get(dim, "1"))

    def check_entries(self, axes: Axes) -> None:
        """Refuse an array that passes the limit whatever the searched sizes are."""
        if (entries := prod(map(self.least_size, axes))) > limits.ENTRIES:
            problem = f"This array has {entries:,} entries, and the limit is {limits.ENTRIES:,}."
            raise InputError(problem, "Sum over an axis where it is made: `sum(... for t in X)`.")

    def is_part_of_mdp(self, name: str) -> bool:
        signatures = self.vocabulary[self.setting].get(name, ())
        return any(x.parameters is None and x.result.sort != "set" for x in signatures)

    def check_new(self, name: str, start: int) -> None:
        """Refuse a name that would hide a part of the MDP."""
        if self.is_part_of_mdp(name):
            raise self.source.error_at(
                start,
                start + len(name),
                f"`{name}` belongs to the MDP, so it cannot be declared.",
                "Choose another name. To narrow it, assume something, such as `gamma >= 0.5`.",
            )

    def unknown(
        self, name: str, node: ast.expr, called: bool, works: Callable[[str], bool]
    ) -> InputError:
        """The error for a name that means nothing. It offers only names that work in its place."""
        homes = [
            x
            for x, words in self.vocabulary.items()
            if name in words and not words[name][0].internal
        ]
        if self.model and self.setting in homes:
            problem = f"This model is {self.model.type.setting}, so it has no `{name}`."
            return self.source.error(node, problem, "Only `mdp(gamma=...)` changes the setting.")
        if homes:
            problem = f"`{name}` is not a word of the {self.setting} setting."
            return self.source.error(node, problem, f"Use `--setting {homes[0]}`.")
        if name.lower() in _LIMITS:
            return self.source.error(
                node, "Limits and infinity are not in the language.", _NO_LIMIT
            )
        if name in _OTHER_SPELLINGS:
            fix = f"Write `{_OTHER_SPELLINGS[name]}`."
        else:
            known = dict.fromkeys([*self.names, *filter(self.knows, self.words), *FORMS])
            fix = offered(filter(works, near_names(name, known)))
        if not called:
            kind = "Policy" if name.startswith("pi") else "Nat" if name in "tnk" else "KIND"
            fix += f' If it is a variable, declare it: `--for "{name}: {kind}"`.'
        elif not fix:
            fix = f'If it is your own, define it: `--let "{name}(x) = ..."`.'
        return self.source.error(node, f"Unknown name `{name}`.", fix.strip())
