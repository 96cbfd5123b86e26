"""The default model from a word list alone: locally, on Kubeflow, and trained on with labels."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from huggingface_hub import hf_hub_download
from object_store import OURS
from replay import replay

import sana
from news import LIST, news, write_list
from sana.cli.main import main
from sana.core.run_folder import RunFolder
from support import run_job, set_flags, write_csv
from support import sana as command

TEXTS, TOPICS = news(120)
TEST = news(40, seed=1)
QUICK = {"training.epochs": 2, "adaptation.epochs": 2}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("no-labels")
    (inputs := folder / "inputs").mkdir()
    write_csv(inputs / "texts.csv", zip(TEXTS[:80]), ["text"])
    (inputs / "more.txt").write_text("\n".join(TEXTS[80:]))
    write_list(inputs / "words.tsv")
    done = command("train", *options(inputs), "--out", folder / "run", "--runner", "direct")
    (folder / "printed").write_text(done.stderr + done.stdout)
    return folder


def options(inputs):
    files = [f"{inputs}/texts.csv", "--unlabelled", f"{inputs}/more.txt"]
    return [*files, "--lexicon", f"{inputs}/words.tsv", *set_flags(QUICK)]


def test_the_command_publishes_the_estimators_model_and_shows_no_accuracy(folder):
    printed = (folder / "printed").read_text()
    assert "Encoder: intfloat/e5-small-v2, frozen." in printed
    assert "Validation: nothing could be measured" in printed
    assert "accuracy" not in printed.partition("Trainer: done")[0].partition("Runner:")[2]
    record = RunFolder(folder / "run").record(1)
    assert (record["config"]["model"]["encoder"], record["validation"]) == ("bert", {"rows": 0})
    classifier = sana.Classifier(LIST, settings=QUICK).fit(TEXTS[::-1])
    served = sana.load(folder / "run").probabilities(TEST[0])
    np.testing.assert_allclose(served, classifier.predict_proba(TEST[0]), atol=1e-3)
    assert classifier.score(*TEST) > 0.95


def test_kubeflow_gives_the_same_model_without_a_hub(folder, store):
    spec, name = folder / "spec.yaml", "intfloat/e5-small-v2"
    store.upload(Path(hf_hub_download(name, "config.json")).parent, f"{OURS}/models/{name}")
    fixed = ["--image", "sana:1", "--pipeline-root", f"{OURS}/root", "--output", str(spec)]
    fixed += ["--models", f"{OURS}/models", "--gpus", "0"]
    assert main(["compile", *options(store.upload(folder / "inputs", f"{OURS}/in")), *fixed]) == 0
    outputs = replay(yaml.safe_load(spec.read_text()), store, folder / "pods")
    run = store.download(outputs["publisher"]["pushed_model"]["uri"], folder / "replayed")
    found, local = (sana.load(place).probabilities(TEST[0]) for place in (run, folder / "run"))
    np.testing.assert_allclose(found, local, atol=1e-3)


def test_labels_can_be_added_with_from(folder):
    data = write_csv(folder / "some.csv", zip(TEXTS, TOPICS[:24] + [""] * 96, strict=True))
    result = run_job(data, folder / "next", start_from=folder / "run")
    assert result["validation"]["rows"] == 24
    assert [answer.label for answer in sana.load(folder / "next").predict(TEST[0])] == TEST[1]
