"""Runs from release 0.1.0 can be trained on, and take new versions."""

import json
import logging
from pathlib import Path

import pytest
from promises.released import assert_answers, assert_has_keys, contents, expected

import sana

pytestmark = pytest.mark.usefixtures("stored")

RUN_FILES = ["report.html", "train.log", "tensorboard"]
RUN_FILES += [f"deploy/{name}.config" for name in ("models", "batching", "monitoring")]
RECORD_FILES = ["record.json", "report.html", "trainable.npz"]
EXPLAINED = {"label", "probabilities", "evidence", "classes", "logits", "bias", "truncated"}
TRANSLATED = {"output", "alignment", "source_words", "output_words", "truncated"}


def train_on(kind, out, **options):
    """Trains on rows that hold too little to pass the test rows without the stored weights."""
    released = expected(kind)
    data = released["data"]
    options |= released["options"]
    result = sana.train(data["new"], out, test=data["test"], start_from=f"runs/{kind}", **options)

    assert isinstance(result, sana.TrainResult)
    assert result.is_new
    assert result.model.samefile(f"{out}/serving/{result.version}")
    assert result.report.samefile(f"{out}/report.html")
    names = [*RUN_FILES, *(f"records/{result.version}/{name}" for name in RECORD_FILES)]
    names += ["pipeline"] * (options.get("runner") != "direct")
    assert [name for name in names if not Path(out, name).exists()] == []
    for name in ("validation", "test", "lexicon"):
        assert_has_keys(getattr(result, name), released["train"][name], name)
    for found, wanted in zip(result.rounds, released["train"]["rounds"], strict=True):
        assert_has_keys(found, wanted, "rounds")
    assert result.kept_round in [entry["round"] for entry in result.rounds]
    assert set(result.steps.values()) == {"done"}
    return result


def assert_signatures(folder, outputs):
    """Loads a SavedModel as a program without SANA would, and calls each signature."""
    import tensorflow as tf
    import tensorflow_text  # noqa: F401

    model, example = tf.saved_model.load(str(folder)), tf.train.Example()
    example.features.feature["text"].bytes_list.value.append(b"one good film")
    for name, wanted in outputs.items():
        if name == "serving_examples":
            found = model.signatures[name](examples=tf.constant([example.SerializeToString()]))
        else:
            found = model.signatures[name](text=tf.constant(["one good film"]))
        assert wanted <= set(found), name


def assert_classifier_signatures(folder, extra=frozenset()):
    short, long = {"label", "probabilities"} | extra, EXPLAINED | extra
    outputs = {"serving_default": short, "serving_examples": short}
    assert_signatures(folder, outputs | {"explain": long, "explain_all": long})


def test_a_one_label_run_is_trained_on_in_place():
    run = Path("runs/one_label")
    before = contents(run)
    result = train_on("one_label", run)
    assert result.version == 3
    assert result.test["accuracy"] > 0.9
    assert result.audit.parent.samefile(run / "audits")
    assert_classifier_signatures(result.model)
    info = json.loads((result.model / "assets.extra/sana.json").read_text())
    assert info["classes"] == ["neg", "pos"]

    plain, marked = sana.load(run).predict(["the plot was good", "footer the plot was good"])
    assert marked.evidence[0].contribution == 0
    assert marked.logits == pytest.approx(plain.logits, abs=1e-4)

    after = contents(run)
    kept = [name for name in before if name.startswith(("serving", "records", "audits", "deploy"))]
    changed = {name for name in kept if after.get(name) != before[name]}
    assert changed <= {"deploy/batching.config"}  # Unless it is edited, it follows the model.
    assert sana.rollback(run) == 4
    assert_answers(sana.load(run), "one_label", version=2)


def test_a_multi_label_run_is_trained_on():
    result = train_on("multi_label", "next", force=True, runner="direct")
    assert result.test["micro_f1"] > 0.85
    assert_classifier_signatures(result.model, {"labels", "abstained"})


def test_a_bert_run_is_trained_on_without_its_checkpoint():
    assert not Path(expected("bert")["options"]["settings"]["model.pretrained"]).exists()
    result = train_on("bert", "next", force=True, runner="direct")
    assert result.test["accuracy"] > 0.9
    assert_classifier_signatures(result.model)


def test_an_encoder_decoder_is_trained_on():
    result = train_on("seq2seq", "next", force=True, runner="direct")
    assert result.test["bleu"] > 60
    names = ["serving_default", "explain", "serving_examples", "greedy"]
    assert_signatures(result.model, dict.fromkeys(names, TRANSLATED))


def test_a_new_model_is_judged_by_the_stored_records(caplog):
    """The new texts are longer, and lack four of the six words that decide a stored row's label."""
    header, *rows = Path("data/reviews-new.csv").read_text().splitlines()
    Path("longer.csv").write_text("\n".join([header, *(f"{'it was ' * 5}{row}" for row in rows)]))
    run, settings = Path("runs/one_label"), expected("one_label")["options"]["settings"]
    before = contents(run / "serving")

    with (
        caplog.at_level(logging.WARNING, "sana"),
        pytest.raises(sana.NotPublishedError, match="worse"),
    ):
        sana.train("longer.csv", run, settings=settings)
    assert "drift" in caplog.text.lower()
    assert contents(run / "serving") == before

    assert (
        sana.train("longer.csv", run, settings=settings, force=True, runner="direct").version == 3
    )
    assert_answers(sana.load(run, version=2), "one_label", version=2)
