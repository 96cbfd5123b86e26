"""Binding entries and patterns, from a fit to its report, its run and its server's client."""

import csv
import pickle
from dataclasses import replace

import numpy as np
import pytest

import sana
from sana.analysis.evaluation.answers import score
from sana.cli.prediction_io import write
from sana.core.errors import SanaError
from sana.corpus.lexicons.word_list import word_list_of
from sana.corpus.reading.row import Row
from sana.models.classifier.calibration import Calibration
from sana.models.classifier.text_classifier import TextClassifier
from sana.serving.runtime.live_predictor import LivePredictor
from support import (
    TINY,
    assert_additive,
    reviews,
    run_job,
    serving,
    tiny_config,
    untrained,
    write_csv,
)

ORDER = r"/ORD-\d+/"
LEXICON = [
    {"word": "my lawyer", "category": "neg", "always": True},
    {"word": ORDER, "category": "pos", "always": True},
    {"word": "the ... great", "category": "pos"},
    {"word": "<url>", "category": "ignore"},
]
ROWS = [*reviews(80), ("great <b> says my lawyer", "pos"), ("dull ORD-1, my lawyer", "neg")]
TEXTS = ["great superb good, My lawyer", "awful bad dull ORD-77", "ORD-1 my lawyer", "great", ""]
RULES = ["my lawyer", ORDER, "my lawyer", None, None]


@pytest.fixture(scope="module")
def fitted():
    settings = TINY | {"adaptation.rounds": 1, "data.folds": 2, "training.epochs": 1}
    return sana.Classifier(LEXICON, settings=settings).fit(*zip(*ROWS, strict=True))


@pytest.fixture(scope="module")
def run(fitted, tmp_path_factory):
    fitted.save(folder := tmp_path_factory.mktemp("rules") / "run", force=True)
    return folder


def test_the_first_binding_entry_decides_and_gets_the_evidence(fitted, run):
    assert fitted.predict(TEXTS[:4]).tolist() == ["neg", "pos", "neg", "pos"]
    found = sana.load(run).predict(TEXTS, all_classes=True)
    assert [prediction.rule for prediction in found] == RULES
    for prediction, words in zip(found, ["My lawyer", "ORD - 77", "my lawyer"], strict=False):
        assert prediction.probabilities[prediction.label] == 1
        assert " ".join(w.text for w in prediction.evidence if w.contribution > 5) == words
        assert_additive(prediction)


def test_rules_are_stored(fitted, run):
    loaded = sana.Classifier.load(run)
    assert loaded.lexicon == word_list_of(LEXICON)
    model = pickle.loads(pickle.dumps(fitted))._bundle.model
    assert model.rules == loaded._bundle.model.rules == fitted._bundle.model.rules


def test_training_on_keeps_them(run, tmp_path):
    data, settings = write_csv(tmp_path / "more.csv", reviews(20, 2)), {"adaptation.rounds": 0}
    run_job(data, tmp_path / "next", start_from=run, settings=settings, force=True)
    assert [found.rule for found in sana.load(tmp_path / "next").predict(TEXTS)] == RULES


def test_a_server_gives_the_rule(run):
    with serving(run, "--embedded") as (rest, rpc):
        for address in (rest, f"grpc://{rpc}"):
            assert [found.rule for found in sana.connect(address).predict(TEXTS)] == RULES


def test_the_report_lists_contradicted_labels_and_tests_patterns(fitted):
    report = fitted.report_
    assert '"my lawyer" gives "neg" to 1 text labelled otherwise, of 2 labelled' in str(report)
    assert "great &lt;b&gt; says my lawyer" in report.html
    assert "<bdi>the ... great</bdi> <small>" in report.html
    answers = {answer.text: answer.predicted for answer in fitted._bundle.data.judged}
    assert answers["great <b> says my lawyer"] == "neg"


def test_suggestions_leave_binding_entries_alone(fitted):
    texts, labels = zip(*[(f"{text} my lawyer", "pos") for text, _ in ROWS[:30]], strict=True)
    texts, labels = [*texts, *(text for text, _ in reviews(30, 1))], [*labels, *["neg"] * 30]
    dropped = fitted.suggest(texts, y=labels)["drop_words"]
    assert "my lawyer" not in [entry["word"] for entry in dropped]


def test_the_command_shows_the_rule(run, tmp_path, capsys):
    answers = list(
        zip((Row(0, text) for text in TEXTS), sana.load(run).predict(TEXTS), strict=True)
    )
    write(iter(answers), tmp_path / "out.csv", False, False)
    with (tmp_path / "out.csv").open() as stream:
        assert [row["rule"] or None for row in csv.DictReader(stream)] == RULES
    write(iter(answers[1:2]), None, False, False)
    assert f"rule: {ORDER}" in capsys.readouterr().out


@pytest.mark.parametrize("multi_label", [False, True])
def test_no_threshold_offset_or_abstention_overrules_one(multi_label):
    model = untrained(tiny_config(), ("neg", "other", "pos"), word_list_of(LEXICON))
    model = TextClassifier(model.encoder, replace(model.outline, multi_label=multi_label))
    thresholds = {"other": 1e-30, "neg": 1 - 1e-7}
    model.complete(None, Calibration(1.0, 0.0, [-50.0, 5.0, -50.0], [0.5] * 3, thresholds))
    predictor = LivePredictor(model, abstain_below=1.0)
    found = predictor.predict(TEXTS[:4])
    assert [prediction.label for prediction in found] == ["neg", "pos", "neg", "other"]
    assert [prediction.abstained for prediction in found[:3]] == [False] * 3
    rows = [Row(0, text, ("neg",) if multi_label else "neg") for text in TEXTS[:4]]
    answered = np.mean([not prediction.abstained for prediction in found])
    assert score(predictor, rows)["abstaining"]["answered"] == answered
    given = predictor.decision.given(np.array([[*p.probabilities.values()] for p in found]))
    assert given[2].tolist() == [True, multi_label, multi_label]
    assert found[2].labels == (["neg", "other", "pos"] if multi_label else None)
    for prediction in found:
        assert_additive(prediction)


def test_a_binding_entry_needs_a_class():
    with pytest.raises(SanaError, match="names no class"):
        untrained(tiny_config(), word_list=word_list_of([{"word": "good", "always": True}]))
