"""The direct runner gives the TFX runner's run, and TFX's steps use each other's work."""

import inspect

import numpy as np
import pytest
from tiny_checkpoints import write_checkpoint

import sana
from sana.components.examples import serialize
from sana.core.config import LATEST_SPLITTER
from sana.corpus import words
from sana.corpus.reading.row import Row
from sana.pipeline.job import make_job
from support import CUES, TEXTS, assert_same_run, reviews, run_job, write_csv


def test_both_runners_give_the_same_recurrent_run(reference, tmp_path):
    options = {"test": reference.test, "lexicon": reference.cues, "settings": reference.settings}
    assert run_job(reference.data, tmp_path / "run", **options)["runner"] == "direct"
    assert "Runner: tfx" in reference.stderr
    assert_same_run(tmp_path / "run", reference.run, TEXTS)


def test_a_frozen_encoder_trains_on_transforms_words_to_the_same_model(tmp_path, monkeypatch):
    rows = [(f"<b>It&#39;s</b> {text} 😀", label) for text, label in reviews(120)]
    data = write_csv(tmp_path / "train.csv", rows)
    cues = [(cue, name) for name in CUES for cue in CUES[name]]
    cues += [("plot", "ignore"), ("/&#39;s<.b> so/", "ignore"), ("the ... good", "pos")]
    cues += [("/^İ|😀 电/", "neg", "always")]
    cues = write_csv(tmp_path / "cues.csv", cues, ("word", "class", "always"))
    settings = {"model.pretrained": str(write_checkpoint(tmp_path / "bert")), "training.epochs": 2}
    options = {"lexicon": cues, "settings": settings, "force": True}
    split_by_row_words, split = [], words.split_texts

    def recording(texts, *rest, **more):
        if inspect.stack(0)[1].function == "row_words":
            split_by_row_words.extend(texts)
        return split(texts, *rest, **more)

    monkeypatch.setattr(words, "split_texts", recording)
    through_tfx = run_job(data, tmp_path / "tfx", "tfx", **options)
    assert not split_by_row_words
    direct = run_job(data, tmp_path / "direct", **options)
    assert {text for text, _ in rows} <= set(split_by_row_words)

    assert_same_run(tmp_path / "direct", tmp_path / "tfx", TEXTS)
    for name in through_tfx.keys() - {"steps", "runner"}:
        assert direct[name] == through_tfx[name], name
    estimator = sana.Classifier(cues, settings=settings).fit(*zip(*rows, strict=True))
    assert sana.load(tmp_path / "tfx").predict(TEXTS)[3].rule == "/^İ|😀 电/"
    served = sana.load(tmp_path / "tfx").probabilities(TEXTS)
    np.testing.assert_allclose(estimator.predict_proba(TEXTS), served, atol=1e-3)


@pytest.mark.parametrize(("limit", "expected"), [(9, [b"written"]), (2, [b"two", b"words"])])
def test_written_words_are_used_only_if_they_were_split_alike(limit, expected):
    features = {"words": "written", "plain_words": "Written"}
    numbers = {"starts": 0, "ends": 7, "max_words": 9, "splitter": LATEST_SPLITTER}
    record = serialize(features | {name: np.array([n]) for name, n in numbers.items()})
    found = words.row_words([Row(1, "Two words", record=record)], limit, LATEST_SPLITTER)
    assert found.folded.to_list() == [expected]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"runner": "beam"}, '--runner is "beam"; use one of'),
        ({"runner": "direct", "settings": {"runtime.beam_args": ["--a"]}}, "has no Beam"),
    ],
)
def test_a_runner_that_cannot_do_the_job_is_refused(options, message):
    with pytest.raises(sana.SanaError, match=message):
        make_job("train.csv", "run", **options)
