import re

from browser import lines_under, open_everything, opened_page, overflowing

from sana.serving.runtime.notebook import predictions_html
from sana.serving.runtime.prediction import Evidence, Prediction


def prediction(contributions):
    words = re.finditer(r"\S+", " ".join(contributions))
    evidence = [
        Evidence(text=m[0], start=m.start(), end=m.end(), attention=0, contribution=share)
        for m, share in zip(words, contributions.values(), strict=True)
    ]
    unused = {"logits": {}, "bias": {}, "truncated": False}
    return Prediction(label="<i>", probabilities={"<i>": 0.9996}, evidence=evidence, **unused)


def test_predictions_fit_a_phone_and_need_no_mouse_or_colour():
    strong, weak = prediction({"good": 2, "dull": -1, "y" * 200: 0}), prediction({"the": 0.01})
    with opened_page() as page:
        page.set_content(predictions_html([strong, weak, *[prediction({})] * 58]))
        assert page.inner_text("b") == "<i> (>99.9%)"
        assert lines_under(page.locator("span")) == ["solid", "wavy", "none", "none"]
        assert page.locator("summary").last.inner_text() == "and 10 more"
        assert page.locator("b:visible").count() == 50
        open_everything(page)
        assert page.locator("b:visible").count() == 60
        assert "dull\xa0-1.000" in page.inner_text("details")
        assert overflowing(page) == []


def test_a_long_list_says_where_it_stops():
    shown = predictions_html([prediction({"a": 1})] * 2000)
    assert (shown.count("<b>"), "and 450 more" in shown) == (500, True)
    assert "the first 500 of 2,000" in shown
