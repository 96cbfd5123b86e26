"""Real TFX runs: artifacts, caching, the publishing checks and rollback."""

import json
import os
import random
import shutil

import numpy as np
import pytest
import tensorflow as tf
from tensorboard.backend.event_processing.plugin_event_multiplexer import EventMultiplexer

import sana
from sana.core.run_folder import RunFolder
from sana.corpus.lexicons.list_file import read_word_list
from sana.corpus.reading.reader import Reader
from sana.corpus.splits import text_key
from sana.pipeline.local import run_local
from sana.runs.version_data import VersionData
from sana.serving.export.saved_model import check_servable
from sana.serving.model_info import read_vocabulary
from support import (
    CUES,
    TEXTS,
    assert_additive,
    prepared_job,
    reviews,
    run_here,
    tiny_config,
    write_csv,
    write_cues,
)

ALWAYS = {"DataValidator", "Publisher"}
FROM_ADAPTER = {"CounterfactualAdapter", "Judge", "Evaluator", "Scorer", "Reporter", *ALWAYS}
QUICK = {"adaptation__rounds": 1, "adaptation__epochs": 1}


def ran(result):
    return {step for step, state in result["steps"].items() if state == "done"}


def adapted_examples(run):
    files = [str(path) for path in run.glob("pipeline/*/adapted_examples/*/Split-train/*")]
    records = tf.data.TFRecordDataset(files, "GZIP").as_numpy_iterator()
    return [tf.train.Example.FromString(record).features.feature for record in records]


def edit_in_place(path, old, new):
    """Changes the content, and neither the size nor the time."""
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size


def test_artifacts_hold_the_annotations_and_the_rounds(reference):
    (report,) = reference.run.glob("pipeline/CounterfactualAdapter/rounds/*/report.json")
    rounds = json.loads(report.read_text())["rounds"]
    assert [entry["lambda"] for entry in rounds] == [3, 6, 12]
    rows = adapted_examples(reference.run)
    assert (
        len(rows)
        == rounds[1]["tested_words"]
        == 1200 - RunFolder(reference.run).record(1)["validation"]["rows"]
    )
    decays, written = 0, reviews(1200)
    for row in rows:
        text = row["text"].bytes_list.value[0].decode()
        assert written[int(row["id"].bytes_list.value[0]) - 2][0] == text
        (index,) = np.flatnonzero(row["adapted_annotation"].float_list.value)
        start, end = (row[name].int64_list.value[index] for name in ("starts", "ends"))
        assert text[start:end] in CUES["pos"] + CUES["neg"]
        decays -= np.log2(row["adapted_annotation"].float_list.value[index])
    assert decays == pytest.approx(
        sum((1 - entry["pass_rate"]) * len(rows) for entry in rounds[1:])
    )


def test_the_trainers_output_can_be_served(reference):
    (export,) = reference.run.glob("pipeline/Trainer/model/*/Format-Serving")
    check_servable(export)
    predictions = sana.load(export).predict(TEXTS[:2])
    assert [prediction.label for prediction in predictions] == ["pos", "neg"]
    assert_additive(predictions[0])
    assert predictions != sana.load(reference.run).predict(TEXTS[:2])
    published = RunFolder(reference.run).model(1)
    ours, theirs = (set(tf.saved_model.load(str(path)).signatures) for path in (export, published))
    assert ours == theirs


def test_a_run_has_a_report_and_an_audit_to_feed_back(reference):
    page, (audit,) = reference.run / "report.html", (reference.run / "audits").iterdir()
    assert page.read_bytes() == (reference.run / "records/1/report.html").read_bytes()
    assert f"audits/{audit.name}" in page.read_text()
    assert {f"Report: {page}", f"Word list to edit and give to --lexicon: {audit}"} < set(
        reference.stdout.splitlines()
    )
    assert read_word_list(audit, print) == read_word_list(reference.cues, print)
    passed, _, unseen = audit.read_text().partition("## Never seen")
    assert "good\t1" in passed.partition("## Passed the")[2]
    assert unseen.splitlines()[1:] == ["unheard\t1"]


def test_tensorboard_has_every_round_on_one_axis(reference):
    (folder,) = (reference.run / "tensorboard").iterdir()
    assert folder.name.startswith("v1-")
    logs = EventMultiplexer().AddRunsFromDirectory(str(folder)).Reload()
    rounds = RunFolder(reference.run).record(1)["rounds"]
    steps = [epoch["step"] for entry in rounds for epoch in entry["epochs"]]
    assert steps == sorted(set(steps))
    for split in ("train", "validation"):
        for tag in ("accuracy", "task_loss", "attention_loss"):
            assert [event.step for event in logs.Tensors(split, tag)] == steps
    assert (
        len(logs.Tensors(".", "adaptation/pass_rate"))
        == len(logs.Tensors(".", "adaptation/tvd"))
        == 2
    )
    assert b"**" in logs.Tensors(".", "attention")[-1].tensor_proto.string_val[0]
    assert logs.PluginRunToTagToContent("hparams")


def test_a_change_reruns_just_the_steps_that_it_affects(tmp_path):
    data = write_csv(tmp_path / "train.csv", reviews(300))
    test = write_csv(tmp_path / "test.csv", reviews(20, seed=1))
    cues, run = write_cues(tmp_path / "cues.txt"), tmp_path / "run"

    def rerun(**changes):
        return run_here(data, run, cues, test, force=True, runner="tfx", **QUICK | changes)

    first = rerun()
    everything, audit = ran(first), run / first["audit"]
    audit.write_text("my edits")
    unchanged = rerun()
    assert (unchanged["audit"], audit.read_text()) == (first["audit"], "my edits")
    assert (ran(unchanged), unchanged["version"], unchanged["is_new"]) == (ALWAYS, 1, False)
    edit_in_place(test, b",pos", b",neg")
    assert ran(rerun()) == {"IngestTest", "Scorer", "Reporter", *ALWAYS}
    assert ran(rerun(adaptation__decay=0.25)) == FROM_ADAPTER
    edit_in_place(cues, b"good", b"film")
    assert ran(rerun()) == {"LexiconAnnotator", "Trainer", *FROM_ADAPTER}
    edit_in_place(data, b",pos", b",neg")
    assert ran(rerun()) == everything - {"IngestTest"}


def test_a_model_no_better_than_chance_is_not_published(tmp_path):
    labels = random.Random(0)
    rows = [(text, labels.choice("abc")) for text, _ in reviews(1200)]
    with pytest.raises(sana.NotPublishedError, match="no better than chance"):
        run_here(write_csv(tmp_path / "noise.csv", rows), tmp_path / "run", training__epochs=1)
    assert not RunFolder(tmp_path / "run").versions()
    assert "confidence" in RunFolder(tmp_path / "run").report.read_text()


def test_a_clearly_worse_model_needs_force_and_can_be_rolled_back(reference, tmp_path, caplog):
    run = shutil.copytree(reference.run, tmp_path / "copy")
    # Half of the cue words never occur here, and a third class is new.
    rows = [row for row in reviews(900, seed=2) if "good" in row[0] or "bad" in row[0]]
    rows += [(f"strange new tongue {index % 7} {index}", "other") for index in range(200)]
    data = write_csv(tmp_path / "narrow.csv", rows)
    with pytest.raises(sana.NotPublishedError, match="clearly worse than version 1"):
        run_here(data, run, runner="tfx")
    assert "departs from version 1's schema in label" in caplog.text
    assert 'new labels: "other"' in caplog.text
    assert RunFolder(run).versions() == [1]

    assert run_here(data, run, force=True)["version"] == 2
    assert sana.load(run).classes == ["neg", "other", "pos"]
    assert sana.rollback(run) == 3
    assert sana.load(run).predict(TEXTS) == sana.load(reference.run).predict(TEXTS)
    assert sana.load(run, version=2).classes == ["neg", "other", "pos"]
    with pytest.raises(sana.SanaError, match="no earlier version"):
        sana.rollback(run)


def test_distilling_with_pretrained_vectors_and_a_validation_file(tmp_path):
    vectors = tmp_path / "vectors.txt"
    lines = [
        f"{word} {sign} 0.1 0.2" for sign, name in ((1, "pos"), (-1, "neg")) for word in CUES[name]
    ]
    vectors.write_text("\n".join([*lines, "lovely 1 0.1 0.2", "horrid -1 0.1 0.2"]))
    rows, held = reviews(300), [(f"{text} aside", label) for text, label in reviews(30, seed=1)]
    data, run = write_csv(tmp_path / "train.csv", rows), RunFolder(tmp_path / "run")
    options = {
        "runner": "tfx",
        "vectors": vectors,
        "validation": write_csv(tmp_path / "held.csv", held),
    }
    result = run_here(data, run.path, "distill", ngrams__enabled=False, **options, **QUICK)
    assert 0 < result["lexicon"]["word_coverage"] < 0.6
    unseen = sana.load(run.path).predict(["the plot was lovely", "the plot was horrid"])
    assert [prediction.label for prediction in unseen] == ["pos", "neg"]

    kept = VersionData.read(run.record_folder(1))
    assert sorted((answer.text, answer.true) for answer in kept.judged) == sorted(held)
    assert kept.trained_keys == {text_key(text) for text, _ in rows}
    assert (result["validation"]["rows"], len(adapted_examples(run.path))) == (30, 300)
    assert "aside" not in read_vocabulary(run.model(1))


def test_rationales_numeric_labels_and_wordless_texts_from_one_reading(tmp_path, monkeypatch):
    rows = [(text, {"pos": "007", "neg": "1.0"}[label], "[[0, 1]]") for text, label in reviews(200)]
    rows += [("<br />", "1", ""), ("\u200b", "007", "")]
    data = write_csv(tmp_path / "train.csv", rows, ("text", "label", "rationale"))
    passes, read = [], Reader.__iter__
    monkeypatch.setattr(Reader, "__iter__", lambda self: passes.append(self.source) or read(self))
    settings = tiny_config(model__encoder="lstm", **QUICK).flat()
    options = {"lexicon": "rationales", "force": True, "settings": settings}
    with prepared_job(data, tmp_path / "run", **options) as job:
        data.unlink()
        run_local(job)
    assert passes == [str(data)]
    assert not RunFolder(tmp_path / "run").sources.exists()
    assert sana.load(tmp_path / "run").classes == ["007", "1"]
    marked = [
        np.flatnonzero(row["annotation"].float_list.value)
        for row in adapted_examples(tmp_path / "run")
    ]
    assert {tuple(indices) for indices in marked} == {(0,), ()}
