"""`explain`: the Python interface to lessons."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from theorycheck.apps.checking import statement_of
from theorycheck.apps.teaching.example import standard_mdp
from theorycheck.apps.teaching.lesson import Lesson, lesson
from theorycheck.apps.teaching.lesson_document import document
from theorycheck.core.errors import InputError
from theorycheck.io import catalogue
from theorycheck.io.document import as_text
from theorycheck.search.result import Result
from theorycheck.search.scheduler import Budget
from theorycheck.syntax.theorem import Entry, Theorem

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Explanation:
    lesson: Lesson
    is_usual_mdp: bool = True  # or else the user gave one

    def __repr__(self) -> str:
        return as_text(document(self.lesson))

    def _highlight(self) -> Result | None:
        """A counterexample, or else the instance nearest to the bound, or one that shows a need."""
        lesson = self.lesson
        others = [x.result for x in lesson.dropped]
        found = (x for x in (lesson.refutation, lesson.tightness, *others) if x is not None)
        return next((x for x in found if x.instance), None)

    def _proviso(self, found: Result) -> str:
        """What keeps a counterexample to a weakened claim from reading as one to the theorem."""
        dropped = (x.dropped for x in self.lesson.dropped if x.result is found)
        return "".join(f"Here the assumption {x} is dropped." for x in dropped)

    def figure(self) -> Figure:
        """An algorithm's curve against the bound, the given MDP, or an instance that was found."""
        from theorycheck import pictures

        entry, shown = self.lesson.entry, self.lesson.example
        m = self.lesson.on.mdp if self.lesson.on else None
        gamma = m.gamma[()] if m and self.is_usual_mdp and m.has_gamma else None
        is_ours = catalogue.entries().get(entry.id) is entry
        if is_ours and (curve := pictures.curves(entry.id, m if gamma is None else None, gamma)):
            return curve
        if m:
            return pictures.diagram(m)
        if (found := self._highlight()) is not None:
            return pictures.figure_of(found, self._proviso(found))
        if shown:
            return pictures.diagram(shown.instance.mdp)
        raise InputError(f"`{entry.id}` has no instance or curve to draw.", "Leave `--plot` out.")

    def latex(self) -> str:
        """The most instructive instance, for a paper."""
        from theorycheck.apps.findings import latex_of

        if (found := self._highlight()) is None:
            problem = (
                f"`{self.lesson.entry.id}` has no counterexample or extreme instance to print."
            )
            raise InputError(problem, "Leave `--latex` out.")
        dropped = (x.assumption for x in self.lesson.dropped if x.result is found)
        return latex_of(found, (("Here the assumption ", x, " is dropped.") for x in dropped))


def explain(
    theorem: str | Entry,
    *,
    mdp: Any = None,
    gamma: Any = None,
    horizon: int | None = None,
    layout: str | None = None,
    seed: int = 0,
    effort: float = 1.0,
) -> Explanation:
    """A lesson on a `@theorem`, on the catalogue's of that id, or on that of "FILE.py:NAME".

    Its proof is followed on `mdp`, which is anything that `load` takes, or else on a small MDP.
    A gamma or a horizon applies to whichever it is.
    """
    if isinstance(entry := theorem, str):
        entry = catalogue.one_from_file(entry) or catalogue.find_entry(entry)
    about = {"mdp": mdp, "gamma": gamma, "horizon": horizon, "layout": layout}
    on = None
    if any(x is not None for x in about.values()):
        if not isinstance(entry, Theorem):
            raise InputError(f"`{entry.id}` is a plain test, with MDPs of its own.", "Give no MDP.")
        about["mdp"] = standard_mdp(entry.setting) if mdp is None else mdp
        on = statement_of(entry, **about)
    return Explanation(lesson(entry, Budget(seed, effort), on), mdp is None)
