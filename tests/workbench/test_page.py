"""The page in a browser, on one real workbench with single-label texts."""

import re
from types import SimpleNamespace

import pytest
import requests
from bench_page import (
    add_class,
    button,
    caught_up,
    held,
    labels,
    listed,
    open_id,
    opened_tab,
    saved,
    search,
    submit,
    type_entry,
)
from benches import tiny_settings, wait_for, workbench
from browser import PHONE, lines_under, opened_browser, overflowing
from playwright.sync_api import expect

from support import reviews, serving, write_csv

MARKUP = '<img src=x onerror="alert(1)"><b>bold</b>'
ASTRAL, ARABIC = "😀𝒳 quirky superb", "الفيلم رائع جدا"
TEXTS = [*(text for text, _ in reviews(90)), MARKUP, ASTRAL, ARABIC, "x" * 300 + " long" * 3000]


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    """Revision 0 has nothing but texts, and the last has two classes with a word each."""
    folder = tmp_path_factory.mktemp("page")
    data = write_csv(folder / "texts.csv", [(text,) for text in TEXTS], ["text"])
    with workbench(data, folder / "run", settings=tiny_settings(folder)) as bench:
        for name, word in (("neg", "bad"), ("pos", "good")):
            bench.post("edits", {"kind": "add_class", "name": name})
            bench.post("edits", {"kind": "set_entry", "phrase": word, "class": name})
        yield SimpleNamespace(bench=bench, run=folder / "run", revision=bench.state()["revision"])


@pytest.fixture
def bench(started):
    if started.bench.state()["revision"] != started.revision:
        reply = started.bench.post("edits", {"kind": "return", "revision": started.revision})
        started.revision = reply["revision"]
    wait_for(started.bench.state)
    return started.bench


@pytest.fixture(scope="module")
def browser():
    with opened_browser() as browser:
        yield browser


@pytest.fixture
def page(browser, bench):
    with opened_tab(browser, bench) as page:
        yield page


def test_from_unlabelled_texts_to_a_served_model_that_answers_as_the_page_did(page, bench, started):
    page.keyboard.press("Shift+H")
    button(page, "Return here, to edit 0").click()
    page.keyboard.press("Shift+R")
    expect(page.locator(".first-steps")).to_contain_text("Start by naming your classes")
    for name, word in (("neg", "awful"), ("pos", "great")):
        add_class(page, name)
        type_entry(page, word, name)
        submit(page, "Add to list")
    page.keyboard.press("Shift+Q")
    expect(page.locator(".headline")).to_have_text("Not measured")

    button(page, "Label random texts").click()
    for _ in range(12):
        number = open_id(page)
        expect(page.locator(".card :is(.answer, .word.for)")).to_have_count(0)
        page.keyboard.press("1" if number % 2 else "2")
    saved(page)
    caught_up(page, "Up to date")
    page.keyboard.press("Shift+Q")
    quality = bench.get("quality")
    assert quality["drawn"] == 12
    expect(page.locator(".headline")).to_contain_text(f"{quality['now']['value']:.0%}")

    page.keyboard.press("Shift+R")
    caught_up(page)
    texts = [TEXTS[number] for number in listed(page)]
    shown = page.locator(".row .answer .class").all_text_contents()
    assert set(shown) == {"neg", "pos"}
    page.keyboard.press("Shift+P")
    button(page, "Export files").click()
    expect(page.get_by_label("Export").locator(".command")).to_contain_text("sana train")
    button(page, "Publish version").click()
    outcome = page.get_by_role("region", name="Publish").locator(".success, .problem")
    outcome.wait_for(timeout=600_000)
    if button(page, "Publish anyway").is_visible():  # A random encoder may fail the checks.
        button(page, "Publish anyway").click()
        expect(button(page, "Publish anyway")).to_be_hidden()
        outcome.wait_for(timeout=600_000)
    assert outcome.inner_text() == "Version 1 is published"
    with serving(started.run) as (rest, _):
        reply = requests.post(f"{rest}/v1/models/sana:predict", json={"instances": texts})
    assert [prediction["label"] for prediction in reply.json()["predictions"]] == shown


def test_keys_label_clear_undo_and_redo(page, bench):
    page.keyboard.type("21j2")
    saved(page)
    assert labels(bench) == {0: ["pos"], 1: ["neg"], 3: ["pos"]}
    for keys, left in (("u", [0, 1]), ("Shift+U", [0, 1, 3]), ("k x", [0, 1])):
        for key in keys.split():
            page.keyboard.press(key)
        saved(page)
        assert list(labels(bench)) == left
        expect(page.locator(".row .label")).to_have_count(len(left))


def test_a_key_that_is_held_down_labels_one_text(page, bench):
    for _ in range(3):
        page.keyboard.down("1")
    saved(page)
    assert labels(bench) == {0: ["neg"]}


def test_a_key_labels_nothing_while_the_open_text_is_being_replaced(page, bench):
    with held(page, "texts"):
        button(page, "Unlabelled").click()
        page.keyboard.press("1")
    listed(page)
    saved(page)
    assert labels(bench) == {}


def test_a_key_brings_back_a_text_that_is_out_of_sight_and_does_not_label_it(page, bench):
    page.set_viewport_size(PHONE)
    expect(page.locator(".row .card")).to_be_visible()
    page.locator(".row").last.scroll_into_view_if_needed()
    page.keyboard.press("1")
    expect(page.locator(".card .text")).to_be_in_viewport()
    page.keyboard.press("2")
    saved(page)
    assert labels(bench) == {0: ["pos"]}


def test_another_tabs_edit_shows_but_moves_neither_the_open_text_nor_the_focus(
    page, browser, bench
):
    button(page, "Unlabelled").click()
    before = listed(page)
    page.keyboard.type("lp")
    with opened_tab(browser, bench) as other:
        other.keyboard.press("1")
        saved(other)
    expect(page.locator(".card .label")).to_contain_text("neg")
    expect(button(page, "Update the list")).to_be_visible()
    caught_up(page)
    assert (listed(page), open_id(page)) == (before, 0)
    page.keyboard.type("os\n")
    saved(page)
    assert labels(bench) == {0: ["pos"]}


def test_paging_skips_no_text_when_labelled_ones_leave_the_search(page):
    button(page, "Unlabelled").click()
    first = listed(page)
    page.keyboard.type("121")
    saved(page)
    button(page, "Next").click()
    assert listed(page)[0] == first[-1] + 1


def test_a_whole_search_is_labelled_and_undone_at_once(page, bench):
    found = search(page, "dull")
    assert found == [number for number, text in enumerate(TEXTS) if "dull" in text]
    page.keyboard.press("b")
    page.keyboard.type("neg")
    submit(page, f"Label {len(found)} texts")
    assert labels(bench) == {number: ["neg"] for number in found}
    page.keyboard.press("u")
    saved(page)
    assert labels(bench) == {}


def test_an_entry_shows_its_effect_before_and_after_it_is_added(page, bench):
    wait_for(bench.state, "ready")
    answers = bench.get("texts", q="film", limit=200)["texts"]
    flips = {text["id"] for text in answers if text["answer"] == ["neg"]}
    type_entry(page, "film", "pos", "Always means")
    expect(page.get_by_label("Matches")).to_contain_text(f"{len(answers)} of {len(TEXTS)} texts")
    preview = page.get_by_label("What it would change")
    expect(preview).to_contain_text(re.compile(r"[1-9]\d* answers? flipped"))
    assert bench.get("entries")["total"] == 2
    with held(page, r"texts\?"):
        submit(page, "Add to list")
        expect(page.locator(".tally")).to_contain_text("before your last edit")
    caught_up(page, "Up to date")
    page.get_by_role("button", name=re.compile("answers? flipped")).click()
    assert set(listed(page)) & flips
    expect(page.locator(".row .changed")).to_have_count(len(listed(page)))
    page.locator(".entries .item", has_text="film").click()
    expect(preview).to_contain_text(re.compile(r"Without it\s+[1-9]\d* answers? flipped"))


def test_what_if_strikes_and_retypes_without_saving(page, bench):
    for name, word in (("neg", "quirky"), ("pos", "plain")):
        bench.post("edits", {"kind": "set_entry", "phrase": word, "class": name, "always": True})
    revision = wait_for(bench.state)["revision"]
    search(page, "quirky")
    expect(page.locator(".card")).to_contain_text("always")
    page.keyboard.press("i")
    page.get_by_label("Retype the text").fill("😀𝒳 plain")
    expect(page.locator(".outcome")).to_contain_text(re.compile(r"Flips to\s*pos.*always", re.S))
    page.locator(".what-if .word", has_text="plain").press("Enter")
    expect(page.locator(".what-if .struck")).to_have_text("plain")
    expect(page.locator(".outcome .answer")).to_be_visible()
    expect(page.locator(".outcome")).not_to_contain_text("always")
    assert bench.state()["revision"] == revision


def test_a_click_ignores_the_very_word_though_wide_characters_precede_it(page, bench):
    search(page, "quirky")
    expect(page.locator(".card .text")).to_have_text(ASTRAL)
    button(page, "quirky").click()
    button(page, "Is ignored").click()
    submit(page, "Add to list")
    assert [entry["ignored"] for entry in bench.get("entries", q="quirky")["entries"]] == [True]
    expect(page.locator(".card .text .ignored")).to_have_text("quirky")


def test_classes_are_renamed_and_merged_with_their_labels(page, bench):
    add_class(page, "so-so")
    page.keyboard.press("3")
    page.locator(".classes .item", has_text="so-so").click()
    page.get_by_label("Name").fill("pos")
    button(page, "Save").click()
    expect(page.locator("dialog .notice")).to_contain_text("already")
    page.get_by_label("Name").fill("mixed")
    submit(page, "Save")
    assert labels(bench) == {0: ["mixed"]}
    page.locator(".classes .item", has_text="mixed").click()
    page.get_by_label("Merge into").select_option("neg")
    submit(page, "Merge")
    saved(page)
    assert labels(bench) == {0: ["neg"]}


def test_an_edit_whose_reply_is_lost_is_unconfirmed_and_is_made_once(page, bench):
    revision = bench.state()["revision"]
    page.route("**/api/edits", lambda route: route.fetch() and route.abort(), times=1)
    page.keyboard.press("1")
    expect(page.locator(".notice")).to_contain_text("Not confirmed")
    with held(page, "edits"):
        button(page, "Send again").click()
        expect(page.locator(".row .saving")).to_have_count(1)
    saved(page)
    assert bench.state()["revision"] == revision + 1


def test_markup_stays_text(page):
    add_class(page, MARKUP)
    type_entry(page, MARKUP, MARKUP)
    submit(page, "Add to list")
    search(page, "onerror")
    page.keyboard.press("3")
    for place in (".card .text", ".row .text", ".card .label .class", ".entries .phrase"):
        expect(page.locator(place).first).to_have_text(MARKUP)
    for view in "RLH":
        page.keyboard.press(f"Shift+{view}")
        expect(page.locator("main")).to_contain_text("<img")
        assert page.locator("b, [onerror]").count() == 0


def test_a_suggested_text_is_agreed_with_and_an_empty_queue_says_why(page, bench):
    caught_up(page, "Up to date")
    page.keyboard.press("Shift+L")
    expect(page.get_by_label("Doubtful labels")).to_contain_text("No text has a label")
    page.get_by_label("Suggested texts").get_by_role("button").nth(1).click()
    expect(page.locator(".card .reason")).not_to_be_empty()
    number, answer = open_id(page), page.locator(".card .answer .class").text_content()
    page.keyboard.press("y")
    saved(page)
    assert labels(bench) == {number: [answer]}
    assert bench.get("quality")["drawn"] == 0


def test_evidence_needs_no_colour_and_arabic_runs_right_to_left(page):
    assert lines_under(page.locator(".legend :is(.for, .against)")) == ["solid", "wavy"]
    search(page, "رائع")
    first, second, _ = (word.bounding_box() for word in page.locator(".card .text .word").all())
    box = page.locator(".card .text").bounding_box()
    assert second["x"] < first["x"] > box["x"] + box["width"] / 2


def test_a_phone_never_scrolls_sideways_and_finds_one_of_77_classes_by_typing(page, bench):
    names = [f"a_very_long_name_for_a_class_that_has_no_space_in_it_{n}" for n in range(75)]
    for name in names:
        bench.post("edits", {"kind": "add_class", "name": name})
    page.set_viewport_size(PHONE)
    (number,) = search(page, "long")
    expect(page.locator("select[aria-label=Label] option")).to_have_count(78)
    page.keyboard.type("lvery 74")
    assert overflowing(page) == []
    page.keyboard.press("Enter")
    saved(page)
    assert labels(bench) == {number: [names[74]]}
    button(page, "Label").click()
    drawn = open_id(page)
    page.keyboard.type("lneg\n")
    saved(page)
    assert labels(bench)[drawn] == ["neg"]
    caught_up(page)
    for view in page.locator("nav button").all():
        view.click()
        expect(page.locator("main .working")).to_have_count(0)
        assert overflowing(page) == []
    for key in "ac?":
        page.keyboard.press(key)
        expect(page.locator("dialog")).to_be_visible()
        assert overflowing(page) == []
        page.keyboard.press("Escape")
