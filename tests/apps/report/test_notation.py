"""Every symbol of the catalogue is defined on its page or one link away, and has one meaning."""

import re
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from theorycheck.apps.report import Course, notation, pages
from theorycheck.apps.report.study import Study
from theorycheck.core.terms import Bound, Drawn, Named, Variable, walk
from theorycheck.io import catalogue
from theorycheck.io.document import Math
from theorycheck.io.html import as_html
from theorycheck.io.mathml import inline_mathml
from theorycheck.library import read, vocabulary
from theorycheck.search.result import Result, Verdict
from theorycheck.search.scheduler import Budget
from theorycheck.syntax.latex import name
from theorycheck.verdicts.steps import Line, Report

# The elements of MathML Core, which is what browsers lay out.
CORE = """math mi mn mo mtext mspace mrow mfrac msqrt mroot mstyle mpadded
msub msup msubsup munder mover munderover mtable mtr mtd"""
SCHOOL = set("=<>≤≥≠+−·⋅,:;()[]{}|∣∈×…′ℝ⟺") | {"if", "otherwise", "arg", "max", "min"}
INDICES = set("hsa")  # of a sum or a maximum, as the notation page explains


def formulas(markup):
    return [ElementTree.fromstring(x) for x in re.findall("<math.*?</math>", markup)]


def letters(markup):
    """The names and signs in some HTML, in order."""
    parts = (x for tree in formulas(markup) for x in tree.iter() if x.tag in ("mi", "mo"))
    return [x.text for x in parts if x.text]


def letters_of(names):
    return {y for x in names for y in letters(inline_mathml(name(x)))} - {"′"}


def between(markup, start, end):
    return markup.partition(start)[2].partition(end)[0]


def lines_of(theorem):
    return [read(x.statement) for x in (*theorem.steps, theorem)]


@pytest.fixture(scope="module")
def site():
    """The pages of the whole catalogue, as if each search had found nothing. None is run."""
    course, found = Course(only=tuple(catalogue.theorems())), {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pages, "_panel", lambda *_: None)
        patch.setattr(pages.pictures, "curves", lambda _: None)
        for key, theorem in course.entries.items():
            *steps, last = (Result(x, Verdict.UNREFUTED, "none.") for x in lines_of(theorem))
            lines = tuple(Line(k, "", x) for k, x in enumerate(steps, 1))
            found[key] = pages.entry_page(course, theorem, Study(Report(lines, Line(0, "", last))))
    own = {key: x.files[f"theorems/{key}.html"] for key, x in found.items()}
    return SimpleNamespace(theorems=own, shared=pages.shared_pages(course, found, Budget()))


def stated(page):
    """The statement, and the steps with what they introduce."""
    steps = between(page, 'id="steps"', "</section>")
    steps = re.sub(r"<p>It builds on.*?</p>|<p><strong>Step.*?</p>", "", steps)
    return between(page, '<div class="statement', "<h2>") + steps


def declared(page):
    """What a sentence gives a set or calls a model, and what a formula before the claim defines."""
    opening = re.split("assuming|the claim is", stated(page))[0] + "</p>"
    opening += between(page, 'id="steps"', '<ol class="steps">')
    found = set()
    for block in re.findall(r"<p>.*?</p>|<div class=\"formula\">.*?</div>", opening):
        if block.startswith("<p>"):
            for noun, math in re.findall(r"(model |set )?(<math.*?</math>)", block):
                own = letters(math)
                found |= set(own if noun else own[: own.index("∈")] if "∈" in own else ())
        elif ends := [k for k, x in enumerate(letters(block)) if x in "=∼⟺"]:
            found |= set(letters(block)[: ends[0]])
    return found


def linked(page, notation_page):
    """The letters of each entry of the notation that the page's list of symbols links to."""
    anchors = re.findall(
        r'notation\.html#([^"]+)" title', between(page, 'id="symbols"', "</section>")
    )
    return {x: letters(between(notation_page, f'<div id="{x}">', "</dt>")) for x in anchors}


def undefined(key, page, notation_page):
    terms = [
        *walk(*(y for x in lines_of(catalogue.find(key)) for y in (x.conclusion, *x.assumptions)))
    ]
    printed = set(letters(stated(page)))
    own = letters_of(x.name for x in terms if isinstance(x, Variable | Named | Drawn)) & printed
    bound = letters_of(x.name for x in terms if isinstance(x, Bound))
    known = {x for entry in linked(page, notation_page).values() for x in entry}
    return (own - declared(page)) | (printed - known - declared(page) - bound - SCHOOL - INDICES)


def test_every_symbol_is_defined_on_its_page_or_one_link_away(site):
    found = {
        key: undefined(key, x, site.shared["notation.html"]) for key, x in site.theorems.items()
    }
    assert [f"{key}: {x}" for key, x in found.items() if x] == []


def test_a_missing_definition_is_noticed(site):
    page, notation_page = site.theorems["contraction"], site.shared["notation.html"]
    assert undefined("contraction", page, notation_page.replace("discounted-T", "")) == {"𝒯"}
    assert undefined("contraction", page.replace("∈", ""), notation_page) == {"f", "g"}


def test_no_symbol_has_two_meanings_on_a_page(site):
    """A letter may head several entries only if they are one thing, as V and V* are."""
    families = [
        {"P", "chain"},
        {"Q", "Qstar"},
        {"V", "Vstar"},
        {"T", "vi"},
        {"gain", "gainstar"},
        {"pistar", "uniform"},
        {"fisher", "natgrad"},
    ]
    clashes = []
    for key, page in site.theorems.items():
        heads = {}
        for anchor, entry in linked(page, site.shared["notation.html"]).items():
            word = anchor.split("-")[1] if "-" in anchor else ""
            is_argument = anchor.startswith("general") and entry[:1] in (["x"], ["f"], ["m"], ["u"])
            if word not in ("", "advance") and entry and entry[0].isalpha() and not is_argument:
                heads.setdefault(entry[0], set()).add(word)
        for head, words in heads.items():
            is_family = any(words <= x for x in families) or head in ("max", "min")
            if (len(words) > 1 and not is_family) or head in declared(page) - {"π"}:
                clashes.append((key, head, words))
    assert clashes == []


def test_the_number_of_actions_is_not_the_advantage(site):
    symbols = linked(site.theorems["npg-sketch"], site.shared["notation.html"])
    assert (symbols["discounted-A"], symbols["discounted-Adv"]) == (["|", "𝒜", "|"], ["A", "π"])


def test_a_word_that_a_file_defines_is_listed_with_its_docstring(site):
    assert "backward induction in the model" in between(
        site.theorems["ucbvi-clip"], 'id="symbols"', "</dl>"
    )


def test_every_formula_is_typeset(site):
    for key, page in (site.theorems | site.shared).items():
        for formula in formulas(page):
            assert not re.search(r"\\|&#", "".join(formula.itertext())), key
            assert {x.tag for x in formula.iter()} <= set(CORE.split()), key


def test_no_heading_holds_program_syntax(site):
    for key, page in (site.theorems | site.shared).items():
        for heading in re.findall(r"<(?:h\d|title)>(.*?)</(?:h\d|title)>", page):
            assert not re.search(r"\*\*|<code>|[$\\]|\bgamma\b", heading), (key, heading)


def test_a_false_result_is_listed_as_false_with_its_formula(site):
    for page in ("index.html", "errata.html"):
        (item,) = (
            x
            for x in re.findall("<li>.*?</li>", site.shared[page], re.S)
            if 'class="gist"' in x and "does not depend on the discount" in x
        )
        assert "False claim: " in item and "In fact:" in item and {"≤", "ln"} <= set(letters(item))


def test_a_word_is_defined_by_its_body_or_its_equation(site):
    def definition(anchor):
        entry = between(site.shared["notation.html"], f'<div id="{anchor}">', "</dd>")
        return "".join(letters(between(entry, '<div class="formula">', "</div>")))

    assert definition("discounted-T") == "𝒯f=r+γP(maxaf)"
    assert definition("discounted-V") == "x=𝒯πx"


def test_a_formula_in_the_meaning_of_a_word_is_maths(site):
    meaning = between(site.shared["notation.html"], '<div id="average-oreps">', "</p>")
    assert "<code>" not in meaning and {"exp", "η"} <= set(letters(meaning))


def test_every_word_of_the_language_has_an_entry():
    words = [x for setting in vocabulary().values() for found in setting.values() for x in found]
    own = (x for x in words if not x.internal and (x.reads_mdp or x.setting == "episodic"))
    for word in (x for x in own if x.name != "O"):  # it can stand only in a whole claim
        symbol, _ = notation._entry(word)
        assert symbol.typed != word.usage or word.parameters is None, word.usage
        assert formulas(as_html([(Math(symbol.latex),), *symbol.definition]))
