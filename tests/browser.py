"""A real browser for the tests of our pages."""

import contextlib
import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

PHONE = {"width": 390, "height": 844}
# Lists whatever reaches past the screen, or scrolls sideways. Only a grid of figures may scroll.
_OVERFLOWING = """() => [document.documentElement, ...document.querySelectorAll("body *")]
    .filter(e => !e.parentElement?.closest("svg, [role=region][tabindex]"))
    .filter(e => e.getBoundingClientRect().right > innerWidth + 1
        || (e.matches("html, .scroll:not([tabindex])") && e.scrollWidth > e.clientWidth))
    .map(e => e.outerHTML.slice(0, 120))"""


@contextlib.contextmanager
def opened_browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@contextlib.contextmanager
def opened_page(browser=None):
    """Yields a page as wide as a phone's. An error in its script fails the test."""
    with contextlib.nullcontext(browser) if browser else opened_browser() as browser:
        page, errors = browser.new_page(viewport=PHONE), []
        page.on("pageerror", lambda error: errors.append(error))
        with contextlib.closing(page):
            yield page
    assert errors == []


def open_everything(page):
    """Opens each closed part with the keyboard."""
    page.wait_for_load_state()
    closed = page.locator("details:not([open])")
    # A sandboxed frame runs in another process, and a key may arrive before it has the focus.
    for _ in range(2 * closed.count() + 2):
        if closed.count():
            closed.locator("> summary").first.press("Enter")
    assert closed.count() == 0


def overflowing(page):
    return page.evaluate(_OVERFLOWING)


def lines_under(words):
    """Returns each word's underline, which stands in for its colour."""
    return words.evaluate_all(
        "words => words.map(w => getComputedStyle(w))"
        ".map(s => s.textDecorationLine == 'none' ? 'none' : s.textDecorationStyle)"
    )
