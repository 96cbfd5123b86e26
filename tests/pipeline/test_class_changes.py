"""Classes that are described, renamed, merged and added, from one version to the next."""

import json
import shlex
import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from tiny_checkpoints import write_checkpoint

import sana
from sana.cli.printed_commands import next_training
from sana.core.run_folder import RunFolder
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.reader import Reader
from sana.models.model_file import read_model
from sana.pipeline.job import make_job
from sana.runs.recipe import Recipe
from sana.runs.renames import shared_names
from sana.steps.inheriting import keep_settings, with_inherited
from sana.training.classification.starting_point import starting_model
from sana.training.task import Start
from support import dataset, prepared_job, run_job, tickets, write_csv

RENAMES = {"billing": "payments", "fault": "trouble", "legal": "trouble"}
CLASSES = ["account", "delivery", "payments", "sales", "trouble"]
WORDS = """word,category,always
invoice,billing,
broken,fault,
crash,fault,
lawyer,legal,yes
"""


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    folder = write_checkpoint(tmp_path_factory.mktemp("encoder") / "tiny")
    settings = {"model.encoder": "static", "model.pretrained": str(folder), "data.folds": 2}
    return settings | {"training.epochs": 1, "adaptation.rounds": 0}


@pytest.fixture(scope="module")
def changed(tmp_path_factory, quick):
    """Two versions. Every file has the first one's names."""
    folder = tmp_path_factory.mktemp("classes")
    run, words, classes = folder / "run", folder / "words.csv", folder / "classes.csv"
    words.write_text(WORDS)
    classes.write_text("class,description\nbilling,Invoices\nfault,Crashes\nlegal,Lawsuits\n")
    first, more, test = (write_csv(folder / f"{n}.csv", tickets(150, seed=n)) for n in range(3))
    settings = quick | {"export.thresholds.legal": 0.4, "training.class_weights": {"billing": 2}}
    run_job(first, run, lexicon=words, classes=classes, settings=settings)
    added = {"sales": "Offers"}
    result = run_job(more, run, test=test, start_from=run, rename=RENAMES, classes=added)
    return SimpleNamespace(run=RunFolder(run), first=first, test=test, result=result)


def test_nothing_is_lost_and_the_new_version_is_published(changed):
    run, config = changed.run, changed.run.record(2)["config"]
    assert sana.load(run.path).classes == CLASSES
    assert run.record(2)["labels"] == {"account": 20, "delivery": 38, "payments": 75, "trouble": 18}
    described = {"payments": "Invoices", "sales": "Offers", "trouble": "Crashes; Lawsuits"}
    assert read_model(run.trainable_model()).outline.descriptions == described
    assert config["data"]["descriptions"] == described
    assert config["export"]["thresholds"] == {"trouble": 0.4}
    assert config["training"]["class_weights"] == {"payments": 2}
    word_list = Recipe.read(run.record_folder(2)).word_list
    assert word_list.categories() == {"payments": 1, "trouble": 3}
    assert word_list.binding == [("lawyer", "trouble")]
    assert changed.result["test"]["accuracy"] > 0.9


def test_a_merged_class_starts_from_its_parts(changed):
    earlier = read_model(changed.run.trainable_model(1))
    config = make_job("data.csv", None, start_from=changed.run.path).config
    rows = dataset([("an invoice", "payments")])
    model = starting_model(rows, earlier.outline.word_list, Start(earlier=earlier), config)
    heads = (each.head.get_weights()[0] for each in (earlier, model))
    for old, new in (heads, (earlier.ngrams.kernel, model.ngrams.kernel)):
        np.testing.assert_array_equal(new[:, :3], old[:, [0, 2, 1]])
        np.testing.assert_allclose(new[:, 4], old[:, 3:].mean(1), atol=1e-6)


def test_evaluate_and_diff_compare_across_the_change(changed, tmp_path):
    copy = shutil.copytree(changed.run.model(2), tmp_path / "model")
    scores = sana.evaluate(copy, changed.test)
    assert scores["accuracy"] > 0.9
    found = sana.diff(changed.run.path, data=changed.test)
    assert list(found["classes"]) == CLASSES
    assert found["accuracy"][0] > 0.9
    assert found["accuracy"][1] == pytest.approx(scores["accuracy"])
    back = shared_names(copy, changed.run.model(1))  # As after a rollback.
    assert (back.old.table, back.new.table, back.labels.table) == ({}, RENAMES, RENAMES)


def test_a_sheet_has_the_new_names_and_its_command_renames_again(changed, tmp_path):
    sana.suggest(changed.run.path, changed.first, output=(sheet := tmp_path / "sheet.csv"))
    assert {row.label for row in Reader(sheet)} == {*CLASSES} - {"sales"}
    assert "other_label" not in sheet.read_text()
    command = shlex.split(next_training(changed.run, 2, str(sheet), str(changed.first)))
    assert command[command.index("--rename") + 1] == "billing=payments"
    with prepared_job(sheet, changed.run.path, start_from=changed.run.path, rename=RENAMES) as job:
        assert job.config.data.renamed == RENAMES


def test_renames_chain_and_an_unknown_name_is_refused(changed, tmp_path):
    options = {"start_from": changed.run.path, "read": ReadOptions()}
    with prepared_job(changed.first, tmp_path / "a", rename="payments=money", **options) as job:
        assert job.config.data.renamed == RENAMES | {"billing": "money", "payments": "money"}
        assert job.config.training.class_weights == {"money": 2}
    with pytest.raises(sana.SanaError, match=r'"acount", which is not a class.*"account"'):
        sana.train(changed.first, tmp_path / "b", rename="acount=delivery", **options)


def test_training_again_without_the_descriptions_says_so(changed, quick, caplog):
    with prepared_job(changed.first, changed.run.path, settings=quick):
        assert "Version 2 was trained with class descriptions" in caplog.text


def test_a_clusters_task_inherits_descriptions_or_names_the_missing_renames(changed, tmp_path):
    def config(**options):
        return make_job("data.csv", None, start_from="s3://runs/a", **options).config

    with pytest.raises(sana.SanaError, match="compile again with --rename billing=payments"):
        keep_settings(changed.run, config(), ReadOptions(), tmp_path)
    given = config(rename=RENAMES | {"sales": "offers"}, classes={"account": "Logins"})
    keep_settings(changed.run, given, ReadOptions(), tmp_path)
    described = with_inherited(given, tmp_path).data.descriptions
    assert described.keys() == {"payments", "offers", "trouble", "account"}


def test_a_compiled_pipeline_holds_the_descriptions_and_the_renames(tmp_path):
    from sana.cli.main import main

    (classes := tmp_path / "classes.json").write_text(
        json.dumps({"c1": "Lost parcels", "c2": None})
    )
    flags = f"--classes {classes} --rename c1=parcels --image sana --pipeline-root s3://root/a"
    main(["compile", "s3://data/a.csv", *flags.split(), "--output", str(tmp_path / "spec.yaml")])
    spec = " ".join((tmp_path / "spec.yaml").read_text().replace("\\", "").split())
    assert '"descriptions":{"parcels":"Lost parcels"}' in spec
    assert """renamed: runtimeValue: constant: '{"c1": "parcels"}'""" in spec


def test_the_estimator_learns_from_descriptions_alone_and_keeps_them(quick, tmp_path, caplog):
    texts, classes = [text for text, _ in tickets(40)], {"c1": "Bills", "c2": None, "other": None}
    fitted = sana.Classifier(classes=classes, settings=quick).fit(texts)
    assert caplog.text.count('Nothing explains "c2":') == 1
    fitted.save(tmp_path / "run", force=True)
    loaded = sana.Classifier.load(tmp_path / "run")
    assert (loaded.classes, loaded.settings["data.descriptions"]) == ([*classes], {"c1": "Bills"})
    with pytest.raises(sana.SanaError, match="need a pretrained encoder"):
        sana.Classifier(classes=classes, preset="offline").fit(texts[:2], ["c1", "c2"])


def test_the_estimator_merges_the_columns_of_multi_label_data(quick):
    texts, labels = zip(*tickets(100), strict=True)
    y, settings = pd.get_dummies(pd.Series(labels), dtype=int), quick | {"data.renamed": RENAMES}
    fitted = sana.Classifier({"legal": ["lawyer"]}, settings=settings).fit(texts, y)
    assert fitted.classes_.tolist() == ["account", "payments", "delivery", "trouble"]
    merged = y.assign(fault=y.fault | y.legal).drop(columns="legal").to_numpy()
    assert fitted.score(texts, y) == (fitted.predict(texts) == merged).all(1).mean() > 0.5
    with pytest.raises(sana.SanaError, match="neither is a class"):
        sana.Classifier(settings=quick | {"data.renamed": {"biling": "pay"}}).fit(texts, labels)
