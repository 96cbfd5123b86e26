"""What commit 98acc1a stored opens whole, answers as it did, and can be trained on."""

import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from promises.released import (
    TOLERANCE,
    assert_answers,
    assert_has_keys,
    assert_same,
    contents,
    expected,
)

import sana
from sana.core.settings import resolve_config

FORMAT = 2
pytestmark = pytest.mark.usefixtures("stored")

SAVED = ["static", "multi_label", "recurrent"]  # By the estimator.
CLASSIFIERS = ["frozen", *SAVED]
KINDS = [*CLASSIFIERS, "seq2seq"]


def assert_estimator_answers(classifier, kind):
    released = expected(kind)
    answers = released["answers"][max(released["answers"])]["default"]
    assert_same([answer.to_dict() for answer in classifier.explain(released["texts"])], answers)
    wanted = [[row["probabilities"][name] for name in classifier.classes_] for row in answers]
    np.testing.assert_allclose(classifier.predict_proba(released["texts"]), wanted, atol=TOLERANCE)
    labels = [row.get("labels", row["label"]) for row in answers]
    assert list(classifier.predict(released["texts"])) == labels


def record(kind):
    version = max(expected(kind)["answers"])
    return json.loads(Path(f"runs/{kind}/records/{version}/record.json").read_text())


@pytest.mark.parametrize("kind", KINDS)
def test_a_run_answers_and_scores_as_it_did(kind):
    released, run = expected(kind), f"runs/{kind}"
    before = contents(run)
    shutil.rmtree("tiny-bert")
    for version in map(int, released["answers"]):
        assert_answers(sana.load(run, version=version), kind, version)
    released["evaluate"].pop("bleu_signature", None)  # It names the installed sacreBLEU.
    assert_same(sana.evaluate(run, released["data"]["test"]), released["evaluate"])
    drift = sana.check(released["data"]["new"], against=run)["drift"]
    assert drift["version"] == released["check"]["drift"].pop("version")
    for name, part in released["check"]["drift"].items():
        assert_same(drift[name], {key: part[key] for key in ("drifted", "published", "new")}, name)
    assert contents(run) == before


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_run_loads_as_an_estimator(kind):
    shutil.rmtree("tiny-bert")
    classifier = sana.Classifier.load(f"runs/{kind}")
    assert_estimator_answers(classifier, kind)
    assert classifier.report_.html == Path(f"runs/{kind}/report.html").read_text()
    assert classifier.report_.validation == record(kind)["validation"]
    assert classifier.settings["model.encoder"] == record(kind)["config"]["model"]["encoder"]
    if "lexicon" in expected(kind)["options"]:
        assert (len(classifier.lexicon.weights), classifier.lexicon.ignored) == (6, ["foot*"])
    else:
        assert classifier.lexicon is None


@pytest.mark.parametrize("name", [*SAVED, "reported"])
def test_a_pickled_estimator_answers_reports_and_saves(name):
    kind = "static" if name == "reported" else name
    classifier = pickle.loads(Path(f"pickles/{name}.pickle").read_bytes())
    assert_estimator_answers(classifier, kind)
    assert classifier.report_.validation == record(kind)["validation"]
    assert classifier.report_.verdict["findings"]
    assert classifier.save("saved", force=True) == 1
    assert_estimator_answers(sana.Classifier.load("saved"), kind)


def test_a_pickle_opens_in_a_process_that_has_imported_nothing():
    script = "import pickle; print(*pickle.load(open('pickles/static.pickle', 'rb')).classes_)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "neg pos\n"


@pytest.mark.parametrize(
    ("kind", "metric", "least"),
    [
        ("frozen", "accuracy", 0.9),
        ("static", "accuracy", 0.9),
        ("recurrent", "accuracy", 0.9),
        ("multi_label", "micro_f1", 0.85),
        ("seq2seq", "bleu", 60),
    ],
)
def test_a_run_is_trained_on_in_place(kind, metric, least):
    """The new rows hold too little to pass the test rows without the stored model."""
    released, run = expected(kind), Path(f"runs/{kind}")
    data, last, before = released["data"], int(max(released["answers"])), contents(run)
    shutil.rmtree("tiny-bert")
    options = {"start_from": run, "test": data["test"], "force": True, "runner": "direct"}
    result = sana.train(data["new"], run, **options)
    assert (result.version, result.is_new) == (last + 1, True)
    assert result.test[metric] > least
    config = json.loads((run / f"records/{result.version}/record.json").read_text())["config"]
    assert_same(config["model"], record(kind)["config"]["model"])
    if kind == "frozen":
        assert_has_keys(vars(result), expected("frozen-train"))
        assert result.lexicon["entries"] == expected("frozen-train")["lexicon"]["entries"]

    after = contents(run)
    kept = [name for name in before if name.startswith(("serving", "records", "audits"))]
    assert [name for name in kept if after.get(name) != before[name]] == []
    assert sana.rollback(run) == last + 2
    assert_answers(sana.load(run), kind, last)


def test_a_new_model_is_judged_by_the_stored_records():
    """The new texts lack four of the six words that decide a stored row's label."""
    frame = pd.read_csv("data/reviews-new.csv")
    settings = expected("recurrent")["options"]["settings"]
    classifier = sana.Classifier(settings=settings).fit(frame["text"], frame["label"])
    with pytest.raises(sana.NotPublishedError, match="worse"):
        classifier.save("runs/frozen")


def test_a_study_opens_and_stays_whole():
    released, before = expected("study"), contents("study")
    found = sana.study(released["data"], "study", estimate_only=True, **released["options"])
    assert_has_keys(found, released["estimate"])
    # Its linear arm learned fewer rows, so none of its results may enter a new verdict.
    assert found["estimate"]["trainings"] == released["estimate"]["estimate"]["trainings"]
    assert before.items() <= contents("study").items()
    assert json.loads(before["study.json"]) == released["result"]


@pytest.mark.parametrize("name", ["every_setting", "recall", "recurrent", "seed"])
def test_a_configuration_means_what_it_did(name):
    released = expected("configurations")[name]
    del released["format_version"]
    assert_same(resolve_config(file=f"configurations/{name}.toml").flat(), released)


@pytest.mark.parametrize("kind", KINDS)
def test_the_settings_in_a_record_mean_what_they_did(kind):
    released = record(kind)["config"]
    found = resolve_config(overrides=released).model_dump()
    del released["format_version"]
    assert_same(found, released)
