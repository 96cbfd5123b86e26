"""Wildcards, hashtags and markup, from a list's file to the exported model."""

import tarfile
from pathlib import Path

import numpy as np
import pytest

import sana
from news import news
from sana.core.settings import resolve_config
from support import assert_additive

STEMS = "Sport,Cooking,Weather,ignore\nfootb*,garl*,heavy-rain,advert*\n#derby,ove*,stor*,\n"
STEMS += "zorb*,zorb*,,\n"


def test_a_list_file_steers_the_exported_model(tmp_path):
    (tmp_path / "list.csv").write_text(STEMS)
    classes = ["Cooking", "Sport", "Weather"]
    settings = {"training.epochs": 1, "adaptation.rounds": 0, "data.folds": 2}
    classifier = sana.Classifier(tmp_path / "list.csv", settings=settings, classes=classes)
    classifier.fit([*news(60)[0], "heavy rain"])
    assert classifier.save(tmp_path / "run") == 1
    texts = ["Footbqq", "garlqq", "a #Derby", "<b>heavy</b>&nbsp;rain", "zorbs", "Advertqq garlqq"]
    answers = sana.load(tmp_path / "run").predict(texts, all_classes=True)
    assert [answer.label for answer in answers[:4]] == ["Sport", "Cooking", "Sport", "Weather"]
    assert [(word.text, word.start) for word in answers[3].evidence] == [("heavy", 3), ("rain", 18)]
    assert answers[5].evidence[0].contribution == 0
    assert answers[5].logits == pytest.approx(answers[1].logits, abs=1e-4)
    for answer in answers:
        assert_additive(answer)
    listed = classifier._bundle.model.listed
    assert listed.classes[listed.phrases == "zorb*"].tolist() == [0, 1]


def test_a_format_1_model_keeps_its_splitter(tmp_path):
    with tarfile.open(Path(__file__).parent / "promises/format_1.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    run, texts = tmp_path / "runs/one_label", ["<b>go\u200bod</b> &amp; http://a/dull"]
    (released,) = sana.load(run).predict(texts)
    loaded = sana.Classifier.load(run)
    assert loaded.save(tmp_path / "again", force=True) == 1
    for other in (loaded.explain(texts), sana.load(tmp_path / "again").predict(texts)):
        assert [w.text for w in other[0].evidence] == [w.text for w in released.evidence]
        np.testing.assert_allclose([*other[0].logits.values()], [*released.logits.values()], 1e-4)
    assert released.evidence[0].text == "<"
    assert sana.Classifier.load(tmp_path / "again").explain(texts)[0].evidence[0].text == "<"
    for folder in (run, tmp_path / "again"):
        assert resolve_config(start_from=folder).splitter == 1
