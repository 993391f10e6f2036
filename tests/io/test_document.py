"""The writers of a document. Text stays text in each."""

import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.support import claim
from theorycheck.apps import blocks
from theorycheck.io.document import Formula, Link, Math, Strong, Table, Typeset, Verbatim, as_text
from theorycheck.io.html import as_html
from theorycheck.io.markdown import as_markdown
from theorycheck.io.prose import prose
from theorycheck.io.tex import as_latex
from theorycheck.syntax.latex import name


def parsed(document):
    return ElementTree.fromstring(f"<div>{as_html(document)}</div>".replace("<wbr>", ""))


@pytest.mark.parametrize(
    "text", ["V* and Q*", "<script>x</script>", "[a](b) $x$ _y_ | &amp;", "# 1", "- a", "1. `b"]
)
def test_prose_stays_text(text):
    _, line, _ = MarkdownIt().parse(as_markdown([text]))
    assert [(x.type, x.content) for x in line.children] == [("text", text)]
    in_notebook = ElementTree.fromstring(MarkdownIt().render(as_markdown([text], notebook=True)))
    assert "".join(in_notebook.itertext()) == "".join(parsed([text]).itertext()) == text


def test_a_fence_cannot_be_closed_from_inside():
    (block,) = MarkdownIt().parse(as_markdown([Verbatim("```\n# heading")]))
    assert block.content == "```\n# heading\n"


def test_backticks_mark_code():
    assert as_html(["<b> `a<b`"]) == "<p>&lt;b&gt; <code>a&lt;b</code></p>"


def test_a_docstring_is_markdown_with_maths():
    written = (
        "A *b* **$x^2$** [c](d.html) `a<b`\n\n- one\n- two\n\n$$\ny\n$$\n\n| h |\n|-|\n| $z$ |"
    )
    tree = parsed(prose(written))
    assert [x.tag for x in tree] == ["p", "ul", "div", "div"]
    assert [x.tag for x in tree[0]] == ["em", "strong", "a", "code"]
    assert tree.find("p/strong/math/msup") is not None and tree.find(".//td/math") is not None
    assert as_text(prose(written)).startswith("A b x^2 c `a<b`\n\n- one\n- two\n\n  y")
    again = prose(as_markdown(prose(written), notebook=True))
    assert as_html(again) == as_html(prose(written))


@pytest.mark.parametrize("text", ["V* and Q*", "<b>x</b>", "$1 or $2", "[a](javascript:b)"])
def test_what_is_no_markdown_in_a_docstring_stays_text(text):
    (paragraph,) = parsed(prose(text))
    assert (paragraph.text, len(paragraph)) == (text, 0)


@pytest.mark.parametrize(
    "text", [r"$\href{page.html}{y}$", r"$\style{color:red}{y}$", r"$\text{<b>}$", r"$\left( x^$"]
)
def test_a_formula_holds_no_markup_and_may_be_malformed(text):
    tree = parsed(prose(text))
    assert "".join(tree.itertext())
    assert not any(x.tag == "b" or {"href", "style"} & set(x.attrib) for x in tree.iter())
    assert "<b" not in as_markdown(prose(text), notebook=True)


def test_an_image_is_not_loaded():
    assert as_html(prose("![a](b.png)")) == '<p><a href="b.png">a</a></p>'


def test_maths_in_a_terminal_keeps_its_meaning():
    written = r"$\frac{\ln |\mathcal A|}{\eta T} + e^{-(1 - \gamma) t} \le \sqrt{Q^\star}$"
    assert as_text(prose(written)) == "(ln |A|)/(ηT) + e^(-(1 - γ)t) ≤ sqrt(Q*)"


def test_a_name_with_underscores_is_shown_as_typed():
    assert "".join(parsed([Formula(name("gap_to_best"))]).itertext()) == "gap_to_best"


def test_a_fraction_that_no_page_holds_becomes_a_quotient():
    wide = Formula(rf"x \frac{{{' + '.join('abcdefghijklmnopqrstuv')}}}{{2}}")
    assert re.fullmatch(r"x\(\(a(\+\w)+\)/\(2\)\)", "".join(parsed([wide]).itertext()))
    assert re.search(r"x \(\( a \+ b.* v\)/\\allowbreak \( 2\)\)", as_latex([wide]))


def test_the_symbols_in_a_reason_are_typeset_and_its_words_are_not():
    about = claim("V(pi) <= t + new", "pi: Policy, t: Nat", let=["new = 1"])
    found = blocks.remark("V(pi) is new, t times, as pi's f(x) isn't", about)
    assert [x.latex for x in found if isinstance(x, Math)] == [r"V^{{\pi}}", "t", r"\pi"]


def test_a_long_bracket_is_cut_for_a_phone():
    long = " + ".join("abcdefghijklmnop")
    pieces = list(parsed([Formula(rf"{{\left({long}\right)}}^2")]).iter("math"))
    assert len(pieces) == 16 and pieces[-1].find("msup") is not None


def test_each_writer_has_its_own_form_of_a_block():
    document = [
        (Strong("See"), " ", Link("it", "#it")),
        Typeset(lambda: [Formula("x^2")], "x**2"),
        Table(["a"], [["1|2"]]),
    ]
    assert as_text(document).split() == ["See", "it", "x**2", "a", "---", "1|2"]
    assert as_markdown(document) == (
        "**See** [it](#it)\n\n```math\nx^2\n```\n\n| a |\n| --- |\n| 1\\|2 |"
    )
    assert {"strong", "a", "msup", "td"} <= {x.tag for x in parsed(document).iter()}


def test_a_formula_may_break_at_relations_and_sums_but_not_after_a_sign():
    tree = parsed([Formula(r"a + b < -c - \left(d + e\right)")])
    assert ["".join(x.itertext()) for x in tree.iter("math")] == ["a", "+b", "<−c", "−(d+e)"]
