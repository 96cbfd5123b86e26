"""annotate, fit and adapt: what is judged, what is learned, and what survives a kill."""

import random

import numpy as np
import pytest

from sana import SanaError
from sana.corpus.dataset import Dataset
from sana.corpus.splits import text_key
from sana.serving.runtime.live_predictor import LivePredictor
from sana.training.dashboard import Dashboard
from sana.training.path import Annotated, adapt, annotate, fit
from sana.training.task import Start
from sana.training.workspace import Workspace
from support import CUES, annotated, assert_same_weights, dataset, reviews, tiny_config

QUICK = {"training__epochs": 2, "adaptation__rounds": 1, "adaptation__epochs": 1}


def arbitrary(count, prefix="w"):
    """Each text is a word of its own with a random label, so only memory can get it right."""
    generator = random.Random(prefix)
    return [(f"{prefix}{n}", generator.choice(list(CUES))) for n in range(count)]


def accuracy(model, pairs):
    found = LivePredictor(model).probabilities([text for text, _ in pairs]).argmax(1)
    return np.mean(np.array(model.outline.classes)[found] == [label for _, label in pairs])


def test_out_of_fold_answers_cannot_remember_but_the_model_learns_every_row():
    pairs, config = arbitrary(80) * 3, tiny_config(**QUICK)
    fitted = fit(annotated(pairs, config, []), config)
    assert fitted.history.arrays["probabilities"][0].shape == (240, 2)
    assert fitted.history.rounds[0]["validation"]["accuracy"] < 0.7
    assert accuracy(fitted.model, pairs) == 1
    assert set(fitted.history.trained_keys.tolist()) == {text_key(text) for text, _ in pairs}


def test_validation_rows_change_no_weight():
    """With too few of them to choose an epoch by, only the calibration can differ."""
    config = tiny_config(**QUICK, adaptation__keep="last")
    models = []
    for held in (reviews(30, seed=1), arbitrary(10) * 3):
        rows = annotated(reviews(100), config, validation=held)
        models.append(adapt(rows, fit(rows, config), config).model)
    assert_same_weights(*models)
    np.testing.assert_array_equal(*(model.ngrams.kernel for model in models))
    assert models[0].calibration != models[1].calibration


def test_training_on_judges_only_the_texts_that_the_earlier_model_never_saw():
    config, old, new = tiny_config(**QUICK), arbitrary(60), arbitrary(40, "new")
    earlier = fit(annotated(old, config, []), config)
    start = Start(earlier=earlier.model, seen=set(earlier.history.trained_keys.tolist()))
    history = fit(annotated(old + new, config, []), config, start).history
    assert sorted(history.plan.judged) == list(range(60, 100))
    assert history.plan.trained.all()
    assert history.rounds[0]["validation"]["accuracy"] < 0.75

    # A later model remembers the first one's texts, though its own rows lack them.
    history = fit(annotated(new[:4], config, []), config, start).history
    assert set(history.trained_keys.tolist()) == {text_key(text) for text, _ in old + new[:4]}


def test_distilling_from_an_earlier_model_with_new_words_and_a_new_class(trained):
    config, start = tiny_config(**QUICK, data__folds=1), Start(earlier=trained.model)
    pairs = reviews(120, seed=2) + [(f"strange new tongue {n}", "other") for n in range(40)]
    rows = annotate(dataset(pairs), "distill", config, start=start)
    assert 0 < rows.coverage["word_coverage"] < 0.7
    model = adapt(rows, fit(rows, config, start), config).model
    assert model.outline.classes == ["neg", "other", "pos"]
    assert accuracy(model, pairs) > 0.95


@pytest.mark.parametrize("length", [0, 2, 4])
def test_an_annotation_of_the_wrong_length_is_refused(length):
    config = tiny_config()
    first, *rest = annotated([("a good film", "pos"), *reviews(9)], config).data
    wrong = first._replace(marks={"annotation": np.ones(length, np.float32)})
    with pytest.raises(SanaError, match=f'"a good film" has {length} values .* for 3 words'):
        fit(Annotated(Dataset.of([wrong, *rest])), config)


@pytest.mark.parametrize(("rule", "folds"), [("signed", 3), ("paper", 3), ("signed", 1)])
def test_a_resumed_training_equals_an_uninterrupted_one(rule, folds, tmp_path, monkeypatch, caplog):
    config = tiny_config(adaptation__rule=rule, adaptation__keep="last", data__folds=folds)
    rows = annotated(reviews(120), config, ["good", "awful", "film"])

    def train(workspace):
        return adapt(rows, fit(rows, config, workspace=workspace), config, workspace)

    def interrupt(_, epoch):
        if stops and (epoch["round"], epoch["epoch"]) == stops[0]:
            stops.pop(0)
            raise KeyboardInterrupt

    expected = train(Workspace())
    assert expected.history.plan.is_cross_validated == (folds > 1)
    stops = [(0, 1), (len(expected.history.rounds) - 1, 1)]
    monkeypatch.setattr(Dashboard, "log_epoch", interrupt)
    caplog.set_level("INFO", "sana")
    workspace = Workspace(str(tmp_path / "run"), logs=False)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            train(workspace)
    resumed = train(workspace)
    assert "Resuming training after epoch 1" in caplog.text
    assert f"Resuming round {2 if rule == 'paper' else 1} after epoch 1" in caplog.text
    assert resumed.history.report() == expected.history.report()
    assert resumed.history.entries == expected.history.entries
    assert resumed.model.digest() == expected.model.digest()
