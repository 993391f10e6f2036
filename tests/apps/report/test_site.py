import html
import re
import shlex
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

import pytest

from tests.support import overruns, run
from theorycheck.apps.cli import main
from theorycheck.apps.report import Course, study, templating
from theorycheck.apps.report.pages import entry_page
from theorycheck.apps.report.plain_tests import run_test
from theorycheck.io import catalogue
from theorycheck.io.document import plain
from theorycheck.library import read
from theorycheck.search.mutants import mutants
from theorycheck.search.result import Result, Verdict
from theorycheck.search.scheduler import Budget
from theorycheck.syntax.text import text
from theorycheck.verdicts.mutation import Trial
from theorycheck.verdicts.steps import Line, Report


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.ids, self.links, self.source = set(), [], [], path.read_text("utf-8")
        self.feed(self.source)
        self.text = " ".join(html.unescape(re.sub("<[^>]*>", "", self.source)).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.ids += [x for key, x in attributes if key == "id"]
        self.links += [x for key, x in attributes if key in ("href", "src")]


def page(built, name):
    return Page(built.site / f"{name}.html")


def contents(site):
    return {x.relative_to(site): x.read_bytes() for x in site.rglob("*") if x.is_file()}


@pytest.mark.parametrize("name", ["notes", "decks"])
def test_every_link_leads_somewhere_inside_and_every_file_is_linked(name, request):
    site, reached = request.getfixturevalue(name).site.resolve(), set()
    pages = {x: Page(x) for x in site.rglob("*.html")}
    for path, found in pages.items():
        assert len(set(found.ids)) == len(found.ids)
        for link in (urlsplit(x) for x in found.links if x != "data:,"):
            assert not link.scheme and not link.netloc
            reached.add(
                target := (path.parent / unquote(link.path)).resolve() if link.path else path
            )
            assert not link.fragment or unquote(link.fragment) in pages[target].ids
    assert reached == set(site.rglob("[!.]*.*"))


def test_it_follows_the_decks_and_shows_progress(decks):
    assert decks.status == 0
    listed = [x for x in page(decks, "index").links if x.startswith("theorems/")]
    order = ["contraction", "pi-rate", "npg-sketch", "lp-multichain", "ucrl-regret-slide"]
    assert listed == [f"theorems/{x}.html" for x in order]
    assert re.findall(r"\[(\d)/5\]", decks.err) == list("12345")


def test_a_page_has_steps_verdict_tightness_mutants_and_curves(decks):
    found = page(decks, "theorems/pi-rate")
    assert {
        "symbols",
        "steps",
        "numbers",
        "verdict",
        "tightness",
        "mutants",
        "dependencies",
    } <= set(found.ids)
    assert "math" in found.tags
    assert "policy improvement" in found.text
    assert re.search(
        r"Searched [\d,]+ instances.* had \|𝒮\| from 1 to", page(decks, "theorems/pi-rate").text
    )
    assert re.search(r"mutants, \d+ (was|were) refuted", found.text)
    assert "../theorems/pi-rate.curves.svg" in found.links
    assert "It rests on: Contraction of the Bellman operator; optimal-policy." in found.text
    assert "used by: Convergence of policy iteration." in page(decks, "theorems/contraction").text


def test_a_proof_is_shown_with_a_link_to_each_fact_and_step_that_it_cites(decks):
    found = page(decks, "theorems/contraction")
    assert '<div class="chain">' in found.source
    cited = {x[1:] for x in found.links if x.startswith("#")} & set(found.ids)
    assert {"The-maximum", "step-1"} <= cited
    assert re.search(r'class="why">by .*<a href="#step-\d">step \d</a>', found.source)
    assert "by the maximum" not in found.source  # with no link
    assert "The maximum An axiom. For every f∈ℝ𝒮×𝒜:" in found.text.replace(
        "maximumAn", "maximum An"
    )


def test_latex_and_json_are_plain_links_and_the_latex_fits(decks, tmp_path):
    links = page(decks, "theorems/npg-sketch").links + page(decks, "theorems/contraction").links
    for name in ("npg-sketch.counterexample", "contraction.proof", "contraction.tightest"):
        assert {f"../theorems/{name}.tex", f"../theorems/{name}.json"} <= set(links)
    assert run("verify", decks.site / "theorems/contraction.proof.json").status == 0
    assert overruns([x.read_text("utf-8") for x in decks.site.rglob("*.tex")], tmp_path) == []


def test_a_mutant_of_a_let_is_shown_by_that_let(tmp_path):
    (file := tmp_path / "lets.py").write_text(
        THEOREM.format("a", "r <= c").replace("return", "c = 2 + gamma\n    return")
    )
    course = Course(file)
    claim = read(course.entries["a"].statement)
    changed = next(x for x in mutants(claim) if x.where and x.new and text(x.new) == "1.98")
    stands = Result(claim, Verdict.UNREFUTED, "none.")
    found = study.Study(Report((), Line(0, "", stands)), trials=[Trial(changed, stands)])
    source = entry_page(course, course.entries["a"], found).files["theorems/a.html"]
    assert "The same claim, but with c=1.98" in " ".join(
        re.sub("<[^>]*>", "", source).replace("with", "with ").split()
    )


def test_a_step_has_its_least_slack_unless_it_compares_with_zero(notes, decks):
    assert "least slack found" in page(decks, "theorems/contraction").text
    assert "least slack found" not in page(notes, "theorems/value-bound").text


def test_a_size_in_an_account_of_the_search_is_not_the_advantage():
    account = "A few had S up to 20, A up to 200, eta from 1 to 2, `eta` and theta_1."
    assert plain(templating._symbolic(account)) == (
        "A few had |S| up to 20, |A| up to 200, η from 1 to 2, `eta` and theta_1."
    )


def test_a_rejection_is_not_called_vacuous(decks):
    found = page(decks, "theorems/ucrl-regret-slide").text
    assert "so it is rejected" in found and "worst policy" not in found
    assert "The counterexample that the search found has 2 states and 1 action." in found


def test_a_docstring_has_markdown_maths_and_links_to_results(notes):
    assert "<em>at most</em> <math>" in page(notes, "theorems/index").source
    found = page(notes, "theorems/value-bound")
    assert "<h1>Range of &lt;u&gt;values&lt;/u&gt;</h1>" in found.source
    assert 'by <a href="../theorems/index.html">A reward' in found.source
    assert "gap_to_best" in found.text and "0005F" not in found.source


def test_tightness_is_measured(notes):
    found = page(notes, "theorems/value-bound")
    assert "to the larger is 1. So the bound is tight" in found.text
    assert "../theorems/value-bound.trend.svg" in found.links


def test_each_erratum_has_a_counterexample_that_verifies(decks, monkeypatch):
    found = page(decks, "errata")
    assert found.ids == ["npg-sketch", "lp-multichain", "ucrl-regret-slide"]
    commands = re.findall(r"theorycheck (verify \S+)", found.text)
    assert len(commands) == 3
    monkeypatch.chdir(decks.site)
    for command in commands:
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(command))
        assert stop.value.code == 0


def test_a_false_line_and_a_failing_test_are_reported(notes):
    assert notes.status == 1
    assert "Not as expected: broken-proof, by-hand." in notes.out
    assert "Not as expected: broken-proof; It is a test." in page(notes, "index").text
    broken = page(notes, "theorems/broken-proof")
    assert "The proof breaks at step 1." in broken.text
    assert "../theorems/broken-proof.step1.svg" in broken.links
    assert "with 2 cases" in page(notes, "theorems/by-hand").text


def test_text_stays_text(notes):
    for path in notes.site.rglob("*.html"):
        assert not Page(path).tags & {"b", "i", "u"} and "<script>" not in Page(path).source
        assert "<img src=x" not in Page(path).source
        assert str(notes.file.parent) not in Page(path).source
    found = page(notes, "theorems/value-bound").text
    assert "{{ 7 * 7 }} </p><u>a book</u>" in found
    assert "theorycheck check 'my notes.py:value-bound'" in found


def test_workers_write_the_same_site(notes, report, tmp_path):
    ids = ["--only", "index", "--only", "misprint", "--effort", 0.02]
    for jobs in (1, 2):
        assert report(tmp_path / str(jobs), "--from", notes.file, *ids, "--jobs", jobs).status == 0
    assert contents(tmp_path / "1") == contents(tmp_path / "2")


def test_a_skipped_test_has_not_passed(tmp_path):
    (file := tmp_path / "skips.py").write_text(
        "import pytest\nfrom theorycheck.discounted import theorem\n"
        "@theorem.plain()\ndef test_it():\n    pytest.skip('no time')\n"
    )
    (entry,) = catalogue.entries_in(catalogue.import_file(file))
    assert run_test(entry, seed=0).verdict == "inconclusive"


def test_a_counterexample_met_while_measuring_tightness_overturns_the_verdict(notes, monkeypatch):
    (theorem,) = catalogue.from_file(f"{notes.file}:misprint")
    missed = Line(0, "", Result(read(theorem.statement), Verdict.UNREFUTED, "nothing found."))
    monkeypatch.setattr(study, "_checked", lambda *_: Report((), missed))
    monkeypatch.setattr(study, "_HORIZONS", {})
    assert study.study(theorem, Budget(effort=0.05)).report.conclusion.verdict is Verdict.REFUTED


THEOREM = "from theorycheck.discounted import *\n@theorem\ndef {}() -> Claim:\n    return {}\n"


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("x = 1", [], "defines no theorem"),
        (THEOREM.format("a", "Vstr <= 1"), [], "Vstr"),
        (THEOREM.format("a", "r <= 1") + THEOREM.format("A", "r <= 1"), [], "capital letters"),
        (THEOREM.format("bound", "r <= 1"), ["--only", "bond"], "Did you mean `bound`?"),
        (THEOREM.format("bound", "r <= 1"), ["--jobs", 0], "jobs"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(
    report, tmp_path, source, options, message
):
    (file := tmp_path / "bad.py").write_text(source)
    done = report(tmp_path / "site", "--from", file, *options)
    assert done.status == 2 and message in done.err
    assert not (tmp_path / "site").exists()
