from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

from theorycheck import MDP
from theorycheck.apps.teaching.display import markdown
from theorycheck.discounted import Vstar, step, theorem
from theorycheck.io import catalogue
from theorycheck.search.scheduler import Budget
from theorycheck.search.tightness import trend
from theorycheck.syntax.claim import Statement

TUTORIAL = Path(__file__).parents[3] / "docs" / "tutorial.ipynb"


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    """The Markdown that each cell of the tutorial shows, by the cell's id."""
    notebook = nbformat.read(TUTORIAL, as_version=4)
    resources = {"metadata": {"path": tmp_path_factory.mktemp("tutorial")}}
    NotebookClient(notebook, timeout=600, resources=resources).execute()
    return {
        cell.id: output.data.get("text/markdown")
        for cell in notebook.cells
        for output in cell.get("outputs", ())
        if output.output_type == "execute_result"
    }


def test_the_tutorial_is_stored_without_outputs():
    notebook = nbformat.read(TUTORIAL, as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") for cell in notebook.cells)


def test_the_tutorial_gives_the_verdicts_that_its_text_promises(shown):
    assert "**refuted:**" in shown["refute"]
    assert "**proved:**" in shown["repair"]
    assert "**The proof breaks here.**" in shown["hasty-proof"]
    assert "**proved:**" in shown["prove"] and "breaks" not in shown["prove"]
    assert "](#" in shown["repair"] and "Results that are cited" in shown["prove"]
    assert "The bound is attained here." in shown["explain"]
    assert r"\mathrm{once} = V" in shown["explain"]  # a let that only the steps read
    assert shown["answer"].startswith("1 of 1")


def test_everything_is_shown_as_maths_and_diagrams(shown):
    assert all(shown.values())
    for cell in ("refute", "theorem", "prove", "explain", "question"):
        assert "$$" in shown[cell] and r"\gamma" in shown[cell]
    for cell in ("mdp", "refute", "explain"):
        assert "data:image/png;base64," in shown[cell]


def test_a_docstring_has_markdown_and_maths_but_no_html():
    @theorem
    def marked_up():
        """<script>alert(1)</script> costs $1 or $2.

        It is *at least* $0$.
        """
        step(Vstar >= 0, "<img src=x>")
        return Vstar >= 0

    shown = markdown(marked_up)
    assert not any(x in shown for x in ("<script", "<img", "$1"))
    assert "alert(1)" in shown and "It is *at least* $0$." in shown


def test_a_batch_of_mdps_stays_plain_text():
    assert markdown(MDP(np.ones((5, 1, 1, 1)), np.ones((5, 1, 1)))) is None


def test_a_theorem_has_its_name_and_a_formula_for_its_claim_and_each_step():
    shown = markdown(entry := catalogue.find("vi-policy"))
    assert shown.startswith("#### Convergence of value iteration")
    assert shown.count("$$") >= 2 * (1 + len(entry.steps))


def test_a_trend_and_its_worst_case_are_drawn():
    found = trend(
        Statement("Vstar <= 1"), "gamma", Budget(effort=0.02), is_checked=True, first_end_only=True
    )
    assert all("data:image/png" in markdown(x) for x in (found, found.worst))
    assert "no constant can repair" in markdown(found)
