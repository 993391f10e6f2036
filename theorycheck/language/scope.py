"""What names mean at one place in a claim, and what to say of one that means nothing."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from theorycheck.errors import InputError, did_you_mean
from theorycheck.language import limits
from theorycheck.language.draws import CHANCES, SAMPLERS
from theorycheck.language.kinds import Type
from theorycheck.language.source import Source
from theorycheck.language.tree import Bound, Term
from theorycheck.language.word import Vocabulary, Word

# Written as calls, but read by the parser itself.
FORMS = ("iterate", "mdp", "range", "all", "any", *CHANCES, *SAMPLERS)

_OTHER_SPELLINGS = {
    "ln": "log(x)",
    "KL": "kl(p, q)",
    "TV": "tv(p, q)",
    "argmax": "greedy(f)",
    "R": "r",
    "E": "P(v)",
    "pow": "x**y",
    "len": "S",
    "Pr": "prob(condition)",
}


@dataclass(frozen=True, eq=False)
class Function:
    """A let with parameters. Its body is read anew at each call, with that call's types."""

    name: str
    parameters: tuple[str, ...]
    body: ast.expr
    scope: Scope


@dataclass(frozen=True)
class Scope:
    vocabulary: Vocabulary
    setting: str
    source: Source
    names: Mapping[str, Term | Function] = field(default_factory=dict)
    model: Term | None = None  # the model that words are read in
    repeats: int = 1  # how often the loops around this place run, as far as constants tell
    steps: int = limits.STEPS  # the most that they may

    @property
    def words(self) -> Mapping[str, tuple[Word, ...]]:
        return self.vocabulary[self.model.type.setting if self.model else self.setting]

    def with_names(self, names: Mapping[str, Term | Function]) -> Scope:
        return replace(self, names={**self.names, **names})

    def bound(self, name: str, type_: Type, above: int = 0) -> Bound:
        """A new lambda or loop variable, which captures nothing that is in reach."""
        terms = [x for x in (*self.names.values(), self.model) if isinstance(x, Term)]
        level = 1 + max((b.level for term in terms for b in term.free), default=-1)
        return Bound(type_, name, level + above)

    def is_part_of_mdp(self, name: str) -> bool:
        signatures = self.vocabulary[self.setting].get(name, ())
        return name == "P" or any(word.parameters is None for word in signatures)

    def check_new(self, name: str, start: int) -> None:
        """Refuse a name that would hide a part of the MDP."""
        if self.is_part_of_mdp(name):
            raise self.source.error_at(
                start,
                start + len(name),
                f"`{name}` belongs to the MDP, so it cannot be declared.",
                "Choose another name. To narrow it, assume something, such as `gamma >= 0.5`.",
            )

    def unknown(self, name: str, node: ast.expr, called: bool) -> InputError:
        elsewhere = [setting for setting, words in self.vocabulary.items() if name in words]
        if self.model and name in self.vocabulary[self.setting]:
            problem = f"This model is {self.model.type.setting}, so it has no `{name}`."
            return self.source.error(node, problem, "Only `mdp(gamma=...)` changes the setting.")
        if elsewhere:
            problem = f"`{name}` is not a word of the {self.setting} setting."
            return self.source.error(node, problem, f"Use `--setting {elsewhere[0]}`.")
        if name in _OTHER_SPELLINGS:
            fix = f"Write `{_OTHER_SPELLINGS[name]}`."
        else:
            fix = did_you_mean(name, [*self.names, *self.words, *FORMS])
        if not called:
            kind = "Policy" if name.startswith("pi") else "Nat" if name in "tnk" else "KIND"
            fix += f' If it is a variable, declare it: `--for "{name}: {kind}"`.'
        elif not fix:
            fix = f'If it is your own, define it: `--let "{name}(x) = ..."`.'
        return self.source.error(node, f"Unknown name `{name}`.", fix.strip())
