"""The generated pages. If one is out of date, run `python -m theorycheck.apps.pages docs`."""

import json
import re
import shutil
from pathlib import Path

import pytest

from theorycheck import InputError
from theorycheck.apps import blocks
from theorycheck.apps.pages import errata, results, words
from theorycheck.io import catalogue
from theorycheck.io.document import Formula

DOCS = Path(__file__).parents[2] / "docs"
STALE = "out of date: run `python -m theorycheck.apps.pages docs`"


def test_the_catalogue_is_current():
    current = (DOCS / "catalogue.md").read_text(encoding="utf-8") == results.page()
    assert current, STALE


def test_the_errata_are_current_and_their_counterexamples_hold():
    current = (DOCS / "errata.md").read_text(encoding="utf-8") == errata.page(DOCS)
    assert current, STALE


def test_every_link_between_the_pages_has_its_heading():
    pages = {name: (DOCS / name).read_text("utf-8") for name in ("catalogue.md", "errata.md")}
    for own, text in pages.items():
        for page, anchor in re.findall(r"\]\(([\w.]*)#([\w-]+)\)", text):
            assert f"# {anchor}\n" in pages[page or own].lower()


def test_a_false_counterexample_is_never_shown_and_is_searched_for_again(tmp_path, monkeypatch):
    monkeypatch.setattr(errata, "errata", lambda: [catalogue.find("lp-multichain")])
    monkeypatch.setattr(errata, "remarks", list)
    shutil.copytree(DOCS / errata.FOLDER, tmp_path / errata.FOLDER)
    path = tmp_path / errata.FOLDER / "lp-multichain.json"
    saved = json.loads(path.read_text())
    saved["counterexample"]["mdp"]["r"] = [["0"], ["0"]]
    path.write_text(json.dumps(saved))
    with pytest.raises(InputError, match="no current counterexample to `lp-multichain`"):
        errata.page(tmp_path)
    assert list(errata.find_counterexamples(tmp_path)) == [path]
    assert "stationary(x)) = " in errata.page(tmp_path)


def test_a_theorem_is_printed_with_the_words_that_it_defines():
    statement = blocks.theorem_statement(catalogue.find("ucbvi-optimism"))
    *lets, _, conclusion = (x.latex for x in statement.blocks() if isinstance(x, Formula))
    assert [x.partition(" = ")[0] for x in lets] == [r"\mathrm{plan}\left({M}, {b}\right)", "f"]
    assert conclusion == r"f \ge Q^{\star}"


def test_the_page_of_words_lists_each_definition_once_and_sets_some_apart():
    public, _, rest = words.page().partition("## Opaque words")
    opaque, _, internal = rest.partition("## Internal words")
    assert public.count("| `span(x: Any)` |") == 1 and "`max(x) - min(x)` |  |" in public
    assert "sum_a(pi * r))` | yes |" in public and "`Map[X, ..., Z]`" in public
    assert "`unichain`" in opaque and "`Vstar`" not in opaque
    assert "\n| `row_sum(" in internal and "\n| `row_sum(" not in public
