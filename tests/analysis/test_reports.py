import html
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from browser import lines_under, open_everything, opened_browser, opened_page, overflowing

from sana.analysis.evaluation.answers import Answer, answers
from sana.analysis.reports.pair_report import write_pair_report
from sana.analysis.reports.training_report import training_report
from sana.analysis.reports.verdict import verdict_text
from sana.corpus.lexicons.word_list import WordList
from sana.runs.bundle import Report
from sana.serving.runtime.live_predictor import LivePredictor
from sana.serving.runtime.predictor import Translator
from sana.serving.runtime.translation import Translation, Word
from sana.studies.arms import TITLES
from sana.studies.label_curve import ARMS
from sana.studies.report import study_report
from sana.training.classification.entry_records import Record
from support import as_rows, reviews, tiny_config, with_outline

MARKUP = "<img src=x onerror=alert(1)>"
LONG = "Donaudampfschifffahrtsgesellschaft" * 3
DIRT = "<br /><BR>\x00\x1b\x85\u202e\u2067"
DIRTY = re.compile("(?i)<br|/>|[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffd]")


@pytest.fixture(scope="module")
def browser():
    with opened_browser() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with opened_page(browser) as page:
        yield page


def report(folder, model, validation, history):
    predictor = LivePredictor(model)
    files = training_report(
        predictor,
        train_texts=(f"{text} {MARKUP}" for text, _ in reviews(40)),
        validation=list(answers(predictor, as_rows(validation))),
        test_metrics=None,
        history=replace(history, entries={MARKUP: Record(0, 0, 0)}),
        config=tiny_config().model_dump(),
        word_list=WordList({MARKUP: 1.0}, {MARKUP: ("+", 1.0)}),
    )
    (folder / "report.html").write_bytes(files["report.html"])
    return folder / "report.html"


def test_the_page_stands_alone_and_users_text_stays_text(page, whole, trained, tmp_path):
    model = with_outline(whole, classes=[MARKUP, "pos"])
    opening = f"great {MARKUP[:-1]}"  # A whole tag has no words, so a snippet leaves it out.
    rows = [("so good", "pos"), (opening, MARKUP), ("", "pos"), ("", MARKUP)]
    path, requests = report(tmp_path, model, rows, trained.history), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert requests == [path.as_uri()]
    assert (page.locator("img").count(), page.locator("svg").count()) == (0, 2)
    assert page.locator("#unseen").inner_text() == MARKUP
    assert "4\n50.0%" in page.locator("#metrics").inner_text()
    assert MARKUP in page.locator("#verdict").inner_text()
    assert page.locator(".text").first.inner_text() == opening
    assert page.locator(".text mark").first.inner_text() == "great"


def test_with_several_labels_a_mistake_explains_the_wrong_one(whole, trained, tmp_path):
    rows = [("so good", ("pos",)), ("so dull", ()), ("a " * 300, ("neg", "pos", "new"))]
    page = report(
        tmp_path, with_outline(whole, multi_label=True), rows, trained.history
    ).read_text()
    assert "Micro F1" in page
    assert "Confusion matrix" not in page
    assert "<bdi>no label</bdi>" in page
    assert "The colours are for <b><bdi>neg" in page


@pytest.fixture(scope="module")
def crowded(whole, trained):
    """A report with too many classes and entries to show at once, long names and dirty texts."""
    names = ["neg", "pos", *(f"{LONG}{n}\x07" for n in range(33))]
    validation = [Answer(f"film {n}", name, name, 0.7) for n, name in enumerate(names * 3)]
    validation += [Answer(f"plot {n}", name, "pos", 0.6) for n, name in enumerate(names[2:])]
    validation += [Answer(f"great{DIRT}but dull {LONG}", "neg", "pos", 0.9996)]
    validation += [Answer("the", "neg", "pos", 0.99)]
    entries = [f"entry{n}" for n in range(99)] + [LONG]
    predictor = LivePredictor(whole)
    return training_report(
        predictor,
        # Contexts are cut at every place within a tag.
        train_texts=(f"{DIRT}{'.' * n}{t}{'.' * n}{DIRT}" for n, (t, _) in enumerate(reviews(40))),
        validation=validation,
        test_metrics=None,
        history=replace(trained.history, entries=dict.fromkeys(entries, Record(3, 3, 0))),
        config=tiny_config().model_dump(),
        word_list=WordList(dict.fromkeys(entries, 1.0)),
    )


def study_page():
    gain = {"mean": 0.031, "low": -0.012, "high": 0.074}
    pairs = ["adapted - none", "adapted - list", "adapted - random", "none - linear"]
    accuracy = {arm: {"mean": 0.9996, "by_seed": [0.9992, 1]} for arm in TITLES}
    scores = {"rows": 2500, "accuracy": accuracy, "differences": dict.fromkeys(pairs, gain)}
    few = {"accuracy": dict.fromkeys(ARMS, 0.8), "differences": dict.fromkeys([*ARMS][1:], gain)}
    figures = {"texts": 100, "comprehensiveness": 0.3, "sufficiency": 0.1, "auprc": 0.5}
    faithful = {
        "explainers": {"Evidence": figures, "Leave one out": figures},
        "permutation_tvd": 0.2,
        "shapley_kl": {"attention": 0.5, "even": 1.0},
    }
    tests = ("test", "other_domain", "before_attack", "after_attack")
    study = {
        "verdict": ["There is no clear sign that the word list helped.", "More rows would tell."],
        "data": f"{LONG}{DIRT}.csv",
        "lexicon": LONG,
        "rows": 900,
        "seeds": [0, 1],
        "coverage": {"list": 0.1, "random": 0.1},
        "arms": TITLES,
        "tests": {key: {"title": key.replace("_", " ")} | scores for key in tests},
        "learning_curve": [{"training_rows": rows} | scores for rows in (100, 300, 900)],
        "label_curve": [{"labels": labels} | few for labels in (0, 4, 32)],
        "faithfulness": {"adapted": faithful},
    }
    return study_report(study).decode()


class Echo(Translator):
    """Writes its source again, and attends mostly to the word that it copies."""

    def predict(self, texts):
        for text in texts:
            words = [Word(text=m[0], start=m.start(), end=m.end()) for m in re.finditer("a+", text)]
            shares = (0.75 * np.eye(len(words)) + 0.25 / len(words)).tolist()
            sides = {"source_words": words, "output_words": words}
            yield Translation(output=text, alignment=shares, truncated=False, **sides)


def pairs_page(folder, history):
    texts = [f"aa{DIRT}a", " ".join("a" * n for n in range(1, 31)), "a" * 200]
    validation = [Answer(text, text, text) for text in texts]
    adaptation = history.report() | {"config": tiny_config().model_dump()}
    write_pair_report(
        folder, Echo({}, None), validation=validation, test_metrics=None, adaptation=adaptation
    )
    return (folder / "report.html").read_text()


@pytest.mark.parametrize("kind", ["training", "study", "pairs", "notebook"])
def test_a_page_is_clean_fits_a_phone_and_needs_no_mouse(kind, page, crowded, trained, tmp_path):
    training = crowded["report.html"].decode()
    pages = {
        "training": lambda: training,
        "study": study_page,
        "pairs": lambda: pairs_page(tmp_path, trained.history),
        "notebook": lambda: Report(training, {})._repr_html_(),
    }
    page.set_content(pages[kind]())
    shown = page.frames[-1]
    open_everything(shown)
    assert not DIRTY.search(shown.inner_text("body"))
    assert shown.locator("[title]").count() == 0
    assert shown.locator("svg").count() == shown.locator("[role=img][aria-label]").count() > 1
    for width in (390, 760, 1280):
        page.set_viewport_size({"width": width, "height": 844})
        assert overflowing(shown) == []
    page.set_viewport_size({"width": 390, "height": 844})
    heights = "labels => labels.map(label => label.getBoundingClientRect().height)"
    assert min(shown.locator("svg text:not([transform*='-90'])").evaluate_all(heights)) >= 10


def test_the_first_screen_holds_the_verdict_that_is_printed(page, crowded):
    page.set_content(crowded["report.html"].decode())
    box, verdict = page.locator("#verdict").bounding_box(), json.loads(crowded["verdict.json"])
    assert box["y"] + box["height"] <= page.viewport_size["height"]
    assert page.locator("#verdict li").count() == 3
    printed = re.sub(r"(?m)^\d\. |`|(?<=next):", "", verdict_text(verdict))
    assert page.inner_text("#verdict").split() == printed.split()


def test_every_and_n_more_opens_on_that_many(page, crowded):
    page.set_content(crowded["report.html"].decode())
    promised = re.findall(r"and (\d+) more", page.inner_text("body"))
    assert {"70", "5"} <= set(promised)  # Entries and classes.
    assert not page.get_by_text("entry98").first.is_visible()
    open_everything(page)
    opened = [more.locator("li:visible, tbody tr:visible") for more in page.locator(".more").all()]
    assert [str(items.count()) for items in opened] == promised


def test_a_mistake_can_be_read_without_colour(page, crowded):
    page.set_content(crowded["report.html"].decode())
    mixed, weak = page.locator(".mistake").all()[:2]
    assert ">99.9% confidence" in mixed.inner_text()
    words = mixed.locator("mark", has_text=re.compile("great|dull"))
    assert lines_under(words) == ["solid", "wavy"]
    assert re.search(r"great \+\d\.\d\d", figures := mixed.locator(".chips").first.inner_text())
    assert re.search(r"dull -\d\.\d\d", figures)
    # "the" is its text's strongest word, but says next to nothing.
    assert float(re.search(r"[\d.]+", weak.locator("mark").get_attribute("style"))[0]) < 0.5


def test_charts_and_heat_maps_give_their_figures(page, trained, tmp_path):
    page.set_content(study_page())
    open_everything(page)
    assert "+3.1\t−1.2 to +7.4" in page.locator(".figures").first.inner_text()
    assert ">99.9%" in page.inner_text("#accuracy")
    page.set_content(pairs_page(tmp_path, trained.history))
    assert ["88", "12", "12", "88"] in [
        [cell.strip() for cell in table.locator("td[style]").all_inner_texts()]
        for table in page.locator(".heat").all()
    ]


def test_without_labels_the_page_claims_no_accuracy(whole, trained, tmp_path):
    rounds = [entry | {"validation": {}} for entry in trained.history.rounds]
    page = report(tmp_path, whole, [], replace(trained.history, rounds=rounds)).read_text()
    body = html.unescape(page.partition("</style>")[2].partition('id="audit"')[0])
    assert "could not be measured" in body
    assert "not calibrated" in body
    assert not re.search(r"<svg|Calibration|accuracy|\d%(?! intervals)", body)
