import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

from sana.analysis.evaluation import answers
from sana.analysis.reports.training_report import training_report
from sana.corpus.lexicons.word_list import WordList
from sana.serving.runtime.live_predictor import LivePredictor
from sana.training.classification.entry_records import Record
from support import as_rows, reviews, tiny_config, with_outline

MARKUP = "<img src=x onerror=alert(1)>"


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


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_stands_alone_and_users_text_stays_text(whole, trained, tmp_path):
    model = with_outline(whole, classes=[MARKUP, "pos"])
    rows = [("so good", "pos"), (f"great {MARKUP}", MARKUP), ("", "pos"), ("", MARKUP)]
    path, requests = report(tmp_path, model, rows, trained.history), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert requests == [path.as_uri()]
        assert (page.locator("img").count(), page.locator("svg").count()) == (0, 2)
        assert page.locator("#unseen").inner_text() == MARKUP
        assert "4\t50.0%" in page.locator("#metrics").inner_text()
        assert page.locator(".text").first.inner_text() == f"great {MARKUP}"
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
