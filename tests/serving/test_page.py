"""The embedded server's page, in a browser. Routes stand in for a slow or failing network."""

import asyncio
import json
import threading

import pytest
from aiohttp import web
from browser import lines_under, open_everything, opened_browser, opened_page, overflowing
from playwright.sync_api import expect

from sana.core.run_folder import RunFolder
from sana.serving.publishing import publish
from sana.serving.server.batcher import Batcher
from sana.serving.server.model_store import ModelStore
from sana.serving.server.rest import make_application

PREDICT = "**/sana:predict"


@pytest.fixture(scope="module")
def address(exported, tmp_path_factory):
    run = RunFolder(tmp_path_factory.mktemp("page"))
    run.create()
    publish(run, exported, None, tmp_path_factory.mktemp("record"), {})
    loop, batcher = asyncio.new_event_loop(), Batcher()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    runner = web.AppRunner(make_application(ModelStore(run), batcher))
    asyncio.run_coroutine_threadsafe(runner.setup(), loop).result()
    asyncio.run_coroutine_threadsafe(web.TCPSite(runner, "127.0.0.1", 0).start(), loop).result()
    yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    batcher.close()


@pytest.fixture(scope="module")
def browser():
    with opened_browser() as browser:
        yield browser


@pytest.fixture
def page(browser, address):
    with opened_page(browser) as page:
        page.goto(address)
        yield page


def ask(page, text):
    page.fill("#text", text)
    page.click("button")


def answer(page, text):
    ask(page, text)
    page.wait_for_selector("#result")


def change_replies(page, change):
    """Passes the real model's prediction through `change`."""

    def reply(route):
        (prediction,) = route.fetch().json()["predictions"]
        route.fulfill(json={"predictions": [prediction | change(prediction)]})

    page.route(PREDICT, reply)


def hold_replies(page):
    """Each real reply, or a failure, then waits for `deliver`, even if the page gave up on it."""
    page.evaluate("""() => {
        const real = fetch;
        window.held = [];
        window.fetch = (url, {signal, ...options}) => new Promise((resolve, reject) => {
            const reply = real(url, options).then(response => response.json());
            held.push(async (fails) => {
                const body = await reply;
                fails ? reject(new TypeError()) : resolve({json: async () => body});
                await new Promise(done => { const c = new MessageChannel();
                    c.port1.onmessage = done; c.port2.postMessage(0); });
            });
        });
    }""")


def deliver(page, request, fails=False):
    page.evaluate("([request, fails]) => held[request](fails)", [request, fails])


def strengths(page):
    script = "marks => marks.map(mark => +mark.style.getPropertyValue('--strength'))"
    return page.locator("#words mark").evaluate_all(script)


def test_it_highlights_words_and_shows_markup_as_text(page):
    text = '😀 <img src=x onerror="document.title=1"> <b>great</b> &amp;'
    answer(page, text)
    assert page.text_content("#words") == text
    assert page.text_content("#label").startswith("pos")
    assert (page.locator("img, b").count(), page.title()) == (0, "SANA")
    assert page.text_content('#words mark.toward[style*="1.000"]') == "great"


def test_an_answer_goes_as_soon_as_its_text_changes(page):
    answer(page, "great")
    page.press("#text", "Backspace")
    assert page.is_hidden("#result")


def test_waiting_shows_and_a_reply_to_an_edited_text_does_not(page):
    hold_replies(page)
    ask(page, "great")
    assert "Waiting" in page.inner_text("#status")
    page.fill("#text", "awful")
    deliver(page, 0)
    assert page.is_hidden("#result")
    assert page.inner_text("#status") == ""


@pytest.mark.parametrize("fails", [False, True])
def test_a_late_reply_or_failure_never_replaces_a_newer_answer(page, fails):
    hold_replies(page)
    ask(page, "great")
    ask(page, "awful")
    deliver(page, 1)
    deliver(page, 0, fails)
    assert page.is_visible("#result")
    assert (page.inner_text("#label")[:3], page.inner_text("#words")) == ("neg", "awful")
    assert page.inner_text("#error") == page.inner_text("#status") == ""


def test_a_timeout_shows_and_the_page_recovers(page):
    page.clock.install()
    hold_replies(page)
    ask(page, "great")
    page.clock.fast_forward(31_000)
    deliver(page, 0)
    assert "Timed out" in page.inner_text("#error")
    assert (page.is_hidden("#result"), page.inner_text("#status")) == (True, "")
    page.click("button")
    deliver(page, 1)
    page.clock.fast_forward(31_000)
    assert (page.is_visible("#result"), page.inner_text("#error")) == (True, "")


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (None, "did not answer"),
        ({"status": 503, "json": {"error": "Too many requests wait."}}, "Too many requests wait."),
        ({"status": 502, "body": "<h1>Bad gateway</h1>"}, "status 502"),
        ({"json": {"predictions": [{"label": "pos"}]}}, "could not be read"),
    ],
)
def test_a_failure_shows_in_place_of_the_last_answer(page, reply, message):
    answer(page, "great")
    page.route(PREDICT, lambda route: route.fulfill(**reply) if reply else route.abort())
    page.click("button")
    expect(page.locator("#error")).to_contain_text(message, timeout=30_000)
    assert (page.is_hidden("#result"), page.inner_text("#status")) == (True, "")


def test_a_text_without_words_is_not_classified(page):
    sent = []
    page.on("request", lambda request: sent.extend(request.post_data_json["instances"]))
    for text in ("", " \n\t\xa0", "\u200b\ufeff", "<br />"):
        ask(page, text)
        expect(page.locator("#status")).to_contain_text("Type a text", timeout=30_000)
        assert page.is_hidden("#result")
    assert sent == ["<br />"]  # Only the model knows that this is no word.


@pytest.mark.parametrize(("share", "shown"), [(0.9996, ">99.9"), (1, ">99.9"), (0.9994, "99.9")])
def test_a_confidence_is_never_rounded_up_to_certainty(page, share, shown):
    change_replies(page, lambda _: {"probabilities": [1 - share, share]})
    answer(page, "great")
    assert page.inner_text("#label") == f"pos ({shown}%)"


def test_each_paragraph_keeps_its_own_direction(page):
    answer(page, "שלום great עולם!\ngood טוב film!\nمرحبا dull!")
    script = "marks => marks.map(mark => mark.getBoundingClientRect().x)"
    places = page.locator("#words mark").evaluate_all(script)
    hebrew, english, arabic = places[:4], places[4:8], places[8:]
    assert english == sorted(english)
    assert (hebrew, arabic) == (sorted(hebrew, reverse=True), sorted(arabic, reverse=True))


@pytest.mark.parametrize(
    ("contributions", "painted", "lines"),
    [
        ([2, -1, 0.02], [1, 0.5, 0.01], ["solid", "wavy", "none"]),
        ([0.02, -0.01, 0], [0.04, 0.02, 0], ["none"] * 3),
    ],
)
def test_weak_words_are_pale_and_strong_ones_need_no_colour(page, contributions, painted, lines):
    def change(prediction):
        words = zip(json.loads(prediction["evidence"]), contributions, strict=True)
        return {"evidence": json.dumps([word | {"contribution": c} for word, c in words])}

    change_replies(page, change)
    answer(page, "good but long")
    assert strengths(page) == painted
    assert lines_under(page.locator("#words mark")) == lines
    assert f"but\t−{-contributions[1]:.3f}" in page.inner_text("#figures")


def test_it_fits_a_phone_and_works_by_keyboard(page):
    change_replies(page, lambda _: {"label": "x" * 99, "classes": ["neg", "x" * 99]})
    page.focus("#text")
    page.keyboard.insert_text(f"great {'y' * 300} " + "film " * 18)
    page.keyboard.press("Control+Enter")
    assert page.inner_text("summary") == "and 12 more"
    open_everything(page)
    assert page.locator("#figures td:first-child:visible").count() == 20
    assert overflowing(page) == []


def test_an_alignment_can_be_read_by_keyboard(page):
    words = json.dumps([{"text": "a", "start": 0, "end": 1}, {"text": "b", "start": 2, "end": 3}])
    reply = {"output": "a b", "alignment": "[[0.1, 0.9], [0.7, 0.3]]", "truncated": False}
    reply |= {"source_words": words, "output_words": words}
    page.route(PREDICT, lambda route: route.fulfill(json={"predictions": [reply]}))
    answer(page, "a b")
    page.keyboard.press("Tab")
    assert strengths(page) == [0.1, 0.9]
    assert "a\tb\t90.0%\nb\ta\t70.0%" in page.inner_text("#figures")
