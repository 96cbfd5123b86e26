"""The publishing checks, on made-up answers."""

from collections import Counter

import numpy as np
import pytest

from sana import NotPublishedError
from sana.analysis.evaluation.answers import Answer
from sana.analysis.evaluation.validation import validation_metrics
from sana.core.run_folder import RunFolder
from sana.corpus.splits import text_key
from sana.runs import release as releasing
from sana.runs.comparison import compare
from sana.runs.release import Candidate, release
from sana.runs.version_data import VersionData
from sana.serving.runtime.predictor import Predictor


def classifier(classes):
    """It has no graph, so it can give no answer beyond those that were stored."""
    info = {"costly": False, "classes": list(classes), "thresholds": None, "abstain_below": 0}
    return Predictor(info, None)


def judged(true, predicted):
    found = [Answer(f"text {n}", *pair) for n, pair in enumerate(zip(true, predicted, strict=True))]
    return VersionData(found, {text_key(answer.text) for answer in found})


@pytest.fixture
def refusal(tmp_path, monkeypatch):
    """Says why a run's first model would not be published, given its judged answers."""
    (tmp_path / "report.html").write_text("")
    monkeypatch.setattr(releasing, "_is_published", lambda *_: True)
    monkeypatch.setattr(RunFolder, "latest", lambda _: 1)

    def refusal(true, predicted):
        metrics = validation_metrics(Counter(zip(true, predicted, strict=True)), pairs=False)
        record = {"validation": metrics, "labels": Counter(true), "rounds": [{}], "kept_round": 0}
        data = judged(true, predicted)
        candidate = Candidate(export=tmp_path, report=tmp_path, record=record, data=data)
        try:
            release(RunFolder(tmp_path / "run"), candidate, force=False)
        except NotPublishedError as error:
            return str(error)
        return None

    return refusal


@pytest.fixture
def passes(refusal):
    return lambda true, predicted: refusal(true, predicted) is None


def test_class_weights_are_offered_only_for_uneven_labels(refusal):
    assert "training.class_weights=balanced" in refusal("a" * 180 + "b" * 20, "a" * 200)
    assert "class_weights" not in refusal("ab" * 100, "a" * 200)


@pytest.mark.parametrize("rows", [20, 40, 90])
@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.85, 0.15], [0.5, 0.25, 0.1, 0.1, 0.05]])
def test_noise_rarely_passes_with_few_rows(passes, rows, shares):
    random, names = np.random.default_rng(0), list("abcde")[: len(shares)]
    true = np.repeat(names, np.round(np.multiply(shares, rows)).astype(int)).tolist()
    guesses = (random.choice(names, len(true), p=shares).tolist() for _ in range(200))
    assert np.mean([passes(true, guess) for guess in guesses]) < 0.08
    assert passes(true, true)
    assert not passes(true, ["a"] * len(true))


@pytest.mark.parametrize("rows", ["", "aabb"])
def test_too_few_rows_to_check_are_published_with_a_warning(passes, rows, caplog):
    assert passes(rows, rows)
    assert "its accuracy is not checked" in caplog.text


def test_a_class_that_is_no_longer_found_is_lost_though_accuracy_holds():
    true = "a" * 500 + "b" * 500 + "c" * 8
    old, new = judged(true, "b" * 8 + true[8:]), judged(true, true.replace("c", "a"))
    found = compare(classifier("abc"), old, classifier("abc"), new)
    assert (found.rows, found.clearly_worse, found.lost_classes) == (1008, False, ["c"])


def test_a_class_that_the_new_model_lacks_is_lost():
    found = compare(classifier("abc"), judged("abc", "abc"), classifier("AB"), judged("AB", "AB"))
    assert found.lost_classes == ["c"]


def test_a_class_that_was_hardly_found_before_is_not_lost():
    true = "a" * 50 + "b" * 50 + "cc"
    old, new = judged(true, true), judged(true, true.replace("c", "a"))
    assert compare(classifier("abc"), old, classifier("abc"), new).lost_classes == []


def test_a_model_is_never_asked_about_a_text_that_it_trained_on():
    new = judged("abab", "abab")
    old = VersionData(new.judged[:1], new.trained_keys)
    assert compare(classifier("ab"), old, classifier("ab"), new).rows == 1
