"""The pages in headless Chromium, opened from disk with no network."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

PHONE, DESK = 360, 1200
OPEN_ALL = "document.querySelectorAll('details').forEach(x => x.open = true)"
SCROLLING = """() => [...document.querySelectorAll('main *')]
    .filter(x => getComputedStyle(x).overflowX == 'auto' && x.scrollWidth > x.clientWidth + 1)
    .map(x => x.textContent)"""
UNSEEN = """() => [
    ...[...document.images].filter(x => !x.naturalWidth),
    ...[...document.querySelectorAll('math')].filter(x => !x.getBoundingClientRect().width),
].map(x => x.outerHTML)"""


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        root = hasattr(os, "geteuid") and os.geteuid() == 0  # whom the sandbox refuses
        yield playwright.chromium.launch(executable_path=program, chromium_sandbox=not root)


@pytest.fixture
def tab(browser):
    """Fails the test if the page complains, opens a dialogue, or asks for anything remote."""
    page, upsets = browser.new_page(offline=True), []
    page.on("console", lambda x: upsets.append(x.text))
    page.on("pageerror", lambda x: upsets.append(x))
    page.on("dialog", lambda x: (upsets.append(x.message), x.dismiss()))
    page.on("requestfailed", lambda x: upsets.append(x.url))
    page.on("request", lambda x: x.url.startswith(("file:", "data:")) or upsets.append(x.url))
    yield page
    page.close()
    assert not upsets


@pytest.mark.parametrize("name", ["notes", "decks"])
def test_every_page_is_whole_and_fits_the_screen(tab, name, request):
    widths = [PHONE, DESK]
    for path in sorted(request.getfixturevalue(name).site.rglob("*.html")):
        tab.goto(path.as_uri())
        tab.evaluate(OPEN_ALL)
        assert tab.title() != "run"
        assert tab.evaluate(UNSEEN) == []
        widths.reverse()  # each page opens at the width of the last
        for width in widths:
            tab.set_viewport_size({"width": width, "height": 800})
            assert tab.evaluate("document.documentElement.scrollWidth") <= width, path.name
            assert tab.evaluate(SCROLLING) == [], path.name


def test_a_reader_gets_from_the_contents_to_a_typeset_theorem(tab, decks):
    tab.goto((decks.site / "index.html").as_uri())
    tab.get_by_role("link", name="Dependencies").click()
    assert not tab.locator(".own:visible").count()
    row = tab.locator(".arcs a", has_text="policy iteration").locator("rect")
    row.hover()
    assert tab.locator(".own.premise:visible").count() == 1
    row.click()
    tab.wait_for_url("**/pi-rate.html")
    base, exponent = (
        x.bounding_box()
        for x in tab.locator(".statement .formula:last-child msup").first.locator("> *").all()
    )
    assert exponent["y"] < base["y"] and exponent["x"] > base["x"]


def test_a_slider_moves_by_keyboard_and_the_page_is_whole_without_scripts(browser, tab, decks):
    """The table for gamma, which needs no script, has what the slider shows at each stop."""
    address = (decks.site / "theorems/contraction.html").as_uri()
    with browser.new_context(java_script_enabled=False) as context:
        (still := context.new_page()).goto(address)
        assert not still.locator("input:visible").count()
        start = still.locator(".gauge").last.inner_text()
        rows = [x.locator("td").all_text_contents() for x in still.locator(".tables tr").all()[1:]]
    tab.goto(address)
    claim = tab.locator(".gauge").last
    assert claim.inner_text() == start and len({x[2] for x in rows}) == len(rows) > 10
    tab.get_by_role("slider", name="gamma").press("Home")
    for row in rows:
        shown = [
            tab.locator("output"),
            *(claim.locator(x) for x in (".value.left", ".value.right", ".slack")),
        ]
        assert [x.text_content() for x in shown] == row
        tab.keyboard.press("ArrowRight")
