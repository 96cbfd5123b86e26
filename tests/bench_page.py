"""Opens the workbench's page in a browser, and does there what several tests do."""

import contextlib
import re

from browser import opened_page
from playwright.sync_api import expect

DESKTOP = {"width": 1400, "height": 900}
PATIENCE_MS = 120_000
_WATCH_POLICY = """addEventListener("securitypolicyviolation",
    (event) => { throw new Error(`${event.violatedDirective} blocked ${event.blockedURI}`); })"""

expect.set_options(timeout=PATIENCE_MS)


@contextlib.contextmanager
def opened_tab(browser, bench, size=DESKTOP):
    """A script's error, a breach of the policy or a request to another origin fails the test."""
    with opened_page(browser) as page:
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.add_init_script(_WATCH_POLICY)
        page.set_default_timeout(PATIENCE_MS)
        page.set_viewport_size(size)
        page.emulate_media(reduced_motion="reduce")
        page.goto(bench.address)
        listed(page)
        yield page
    assert asked
    assert [url for url in asked if not url.startswith(f"{bench.root}/")] == []


def listed(page):
    """Waits for the search's results, and returns their ids."""
    expect(page.locator(".rows")).to_have_attribute("aria-busy", "false")
    return page.locator(".row").evaluate_all("rows => rows.map(row => Number(row.dataset.id))")


def search(page, words):
    page.keyboard.press("/")
    page.locator("#search:focus").fill(words)
    page.keyboard.press("Enter")
    return listed(page)


def open_id(page):
    return int(page.locator(".card[data-id]").get_attribute("data-id"))


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def saved(page):
    expect(page.locator("#status")).not_to_have_text("Saving")
    expect(page.locator(".notice")).to_have_count(0)


def caught_up(page, status="Refining|Up to date"):
    expect(page.locator("#status")).to_have_text(re.compile(status))
    expect(page.locator(".stale")).to_have_count(0)


def submit(page, name):
    button(page.locator("dialog"), name).click()
    expect(page.locator("dialog")).to_have_count(0)


def add_class(page, name):
    page.keyboard.press("c")
    page.keyboard.insert_text(name)
    submit(page, "Add class")


def type_entry(page, phrase, name, use="Suggests"):
    page.keyboard.press("a")
    page.keyboard.insert_text(phrase)
    button(page, use).click()
    page.get_by_label("Class", exact=True).select_option(name)


def labels(bench):
    return {t["id"]: t["labels"] for t in bench.get("texts", only="labelled", limit=200)["texts"]}


@contextlib.contextmanager
def held(page, path):
    """Holds back the page's requests for a path, as a slow server would, until the block ends."""
    routes, is_holding = [], True
    page.route(
        re.compile(f"/api/{path}"),
        lambda route: routes.append(route) if is_holding else route.continue_(),
    )
    yield
    is_holding = False
    for route in routes:
        route.continue_()
