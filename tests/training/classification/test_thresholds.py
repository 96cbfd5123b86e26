import json
import pickle
import random
from dataclasses import replace

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import sana
from sana.cli.main import main
from sana.core.config import ExportSettings
from sana.core.run_folder import RunFolder
from sana.core.settings import parse_assignments, resolve_config
from sana.corpus.words import split_words
from sana.models.classifier.decision import Decision
from sana.runs.version_data import VersionData
from sana.serving.export.signatures import Signatures
from sana.training.classification.thresholds import choose_thresholds
from support import TINY, assert_additive, reviews, tiny_config, untrained, write_csv

NAMES = ["a", "b", "c", "d"]


def drawn(rows, classes=2, seed=0, multi_label=False, sharpness=2):
    """Returns calibrated probabilities, and labels drawn from them."""
    generator = np.random.default_rng(seed)
    logits = sharpness * generator.normal(size=(rows, classes))
    if multi_label:
        return special.expit(logits), special.expit(logits) > generator.random(logits.shape)
    labels = (logits + generator.gumbel(size=logits.shape)).argmax(1)
    return special.softmax(logits, 1), labels[:, None] == np.arange(classes)


def choose(table, multi_label=False, **settings):
    classes = NAMES[: table[0].shape[1]]
    usual = Decision(classes, [0.5] * len(classes) if multi_label else None)
    record = choose_thresholds(*table, usual, ExportSettings(**settings))
    return replace(usual, job_thresholds=record["chosen"]), record["targets"]


def figure(decision, table, name, measure):
    answered, true = (part[:, NAMES.index(name)] for part in (decision.given(table[0]), table[1]))
    return (answered * true).sum() / max((true if measure == "recall" else answered).sum(), 1)


@pytest.mark.parametrize(
    ("thresholds", "answer"),
    [
        ({}, "a"),
        ({"c": 0.125}, "c"),
        ({"c": 0.2}, "a"),
        ({"a": 0.6}, "b"),
        ({"b": 0.25, "c": 0.05}, "c"),
        ({"a": 0.9, "b": 0.5, "c": 0.5}, "b"),
    ],
)
def test_the_rule_for_one_label(thresholds, answer):
    found = Decision(NAMES[:3], None, thresholds).given(np.array([[0.5, 0.375, 0.125]]))
    assert found.tolist() == [[name == answer for name in NAMES[:3]]]


@pytest.mark.parametrize("multi_label", [False, True])
def test_the_graph_has_the_same_rule(multi_label):
    model = untrained(tiny_config(), NAMES)
    model.outline = replace(model.outline, multi_label=multi_label)
    generator = np.random.default_rng(0)
    logits, words = generator.normal(size=(200, 4)).astype("f4"), split_words(tf.fill([200], "a"))
    reading = model.read(words)._replace(logits=tf.constant(logits))
    for size in [1, 2, 3, 4] * 3:
        chosen = {str(n): generator.random() for n in generator.choice(NAMES, size, replace=False)}
        model.calibration = replace(model.calibration, job_thresholds=chosen)
        graph = Signatures(model)
        outputs, column = graph._answer(reading, words)
        wanted = Decision.from_info(graph.facts).given(outputs["probabilities"].numpy())
        assert (wanted[np.arange(200), column] == wanted.any(1)).all()
        if multi_label:
            labels = [json.loads(row) for row in outputs["labels"].numpy()]
            assert labels == [np.compress(row, NAMES).tolist() for row in wanted]


TABLES = st.dictionaries(st.sampled_from("ab"), st.floats(0.3, 0.99))


@given(st.integers(0, 999), st.integers(2, 4), st.booleans(), st.booleans(), TABLES, TABLES)
def test_a_record_says_what_the_thresholds_do(seed, classes, multi_label, ties, recall, precision):
    probabilities, truth = drawn(20 + seed, classes, seed, multi_label)
    table = probabilities.round(1) if ties else probabilities, truth
    decision, entries = choose(table, multi_label, recall=recall, precision=precision)
    assert ExportSettings(thresholds=decision.job_thresholds).thresholds == decision.job_thresholds
    for entry in entries:
        reached = figure(decision, table, entry["class"], entry["measure"])
        assert entry[entry["measure"]] == reached
        assert entry["status"] != "met" or entry["low"] >= entry["target"]
        assert entry["status"] != "uncertain" or reached >= entry["target"] > entry["low"]
        if rows := entry["rows"]:
            interval = stats.binomtest(round(reached * rows), rows).proportion_ci(method="wilson")
            assert (entry["low"], entry["high"]) == pytest.approx(interval, abs=1e-6)


@pytest.mark.parametrize(("classes", "multi_label"), [(2, False), (4, False), (3, True)])
@pytest.mark.parametrize("measure", ["recall", "precision"])
def test_a_met_target_holds_on_new_rows_without_much_excess(classes, multi_label, measure):
    # Calibrated probabilities stand in for the new rows' labels, without their noise.
    fresh, reached = [drawn(20_000, classes, 999, multi_label)[0]] * 2, []
    for seed in range(100):
        table = drawn(2000, classes, seed, multi_label)
        decision, (entry,) = choose(table, multi_label, **{measure: {"b": 0.85}})
        if entry["status"] == "met":
            reached.append(figure(decision, fresh, "b", measure))
    assert len(reached) >= 90
    assert np.mean(np.array(reached) >= 0.85) >= 0.9
    assert np.mean(reached) < 0.91


def test_a_target_that_holds_already_changes_nothing():
    decision, (entry,) = choose(drawn(1000, 3), recall={"a": 0.5})
    assert (decision.job_thresholds, entry["status"], entry["threshold"]) == ({}, "met", None)


def test_targets_of_several_classes_hold_together():
    table = drawn(3000, 4)
    _, entries = choose(table, recall={"a": 0.75, "b": 0.75}, precision={"c": 0.85})
    assert [entry["status"] for entry in entries] == ["met"] * 3
    assert None not in [entry["threshold"] for entry in entries]


def test_too_few_rows_are_all_found_and_prove_nothing():
    _, (entry,) = choose(drawn(40), recall={"a": 0.95})
    assert (entry["status"], entry["recall"]) == ("uncertain", 1)
    assert "takes 73 judged rows" in entry["message"]


@pytest.mark.parametrize(
    ("settings", "statuses"),
    [
        ({"recall": {"a": 0.97, "b": 0.97}}, ["met", "conflict"]),
        ({"recall": {"a": 0.97}, "precision": {"a": 0.9}}, ["met", "conflict"]),
        ({"precision": {"a": 0.95, "b": 0.95}}, ["met", "conflict"]),
    ],
)
def test_a_conflict_keeps_the_earlier_target(settings, statuses):
    assert [entry["status"] for entry in choose(drawn(2000), **settings)[1]] == statuses


def test_an_unreachable_or_unmeasured_target_sets_no_threshold():
    decision, (entry,) = choose(drawn(1000, sharpness=0.1), precision={"a": 0.95})
    assert (decision.job_thresholds, entry["status"]) == ({}, "unreachable")
    assert 0.5 < entry["best"] < 0.95
    decision, (entry,) = choose(drawn(0), recall={"a": 0.9}, thresholds={"B": 0.3})
    assert (decision.job_thresholds, entry["status"]) == ({"b": 0.3}, "unmeasured")


def test_every_way_to_write_a_target(tmp_path):
    (file := tmp_path / "s.toml").write_text("format_version = 2\n[export.recall]\na = 0.9\n")
    flags = ["export.recall.sci.med=.8", 'export.precision={"a b" = 0.7}']
    overrides = parse_assignments(flags) | {"export.thresholds": {1: np.float32(0.25)}}
    export = resolve_config(file=file, overrides=overrides).export
    assert export.recall == {"a": 0.9, "sci.med": 0.8}
    assert (export.precision, export.thresholds) == ({"a b": 0.7}, {"1": 0.25})
    assert not resolve_config(file=file, overrides={"export.recall": {}}).export.has_thresholds


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("export.recall.pso=0.9", '"pso", which is not a class; the nearest is "pos"'),
        ("export.recall.pos=95", 'export.recall of "pos" is "95.0"; give a class a fraction'),
        ("export.precision.pos=95%", "above 0 and below 1"),
        ("export.thresholds.pos=nan", "above 0 and below 1"),
        ("export.recall=0.9", "export.recall.spam=0.95"),
        ("thresholds.recall.pos=0.9", 'nearest is "export.recall"'),
        ("export.recall.pos=0.9 export.thresholds.POS=0.2", "keep one"),
        ("export.recall.pos=0.9 task=seq2seq", "is for a classifier"),
    ],
)
def test_a_mistake_is_refused_before_training(flags, message, tmp_path, capfd):
    data = write_csv(tmp_path / "data.csv", reviews(20))
    settings = [part for flag in flags.split() for part in ("--set", flag)]
    assert main(["train", str(data), "--out", str(tmp_path / "run"), *settings]) == 2
    assert message in capfd.readouterr().err
    assert not (tmp_path / "run").exists()


def noisy(count, seed):
    """Class 10 sorts before class 2 as text. A fifth of the labels are wrong."""
    generator, rows = random.Random(seed), reviews(count, seed)
    labels = [10 if (label == "pos") != (generator.random() < 0.2) else 2 for _, label in rows]
    return [text for text, _ in rows], labels


@pytest.mark.parametrize("multi_label", [False, True])
def test_every_part_gives_the_same_answers(multi_label, tmp_path):
    (texts, labels), (new, truth) = noisy(400, 0), noisy(200, 1)
    y = [[label] for label in labels] if multi_label else labels
    settings, run = TINY | {"data.folds": 1, "data.validation_share": 0.5}, tmp_path / "run"
    with pytest.raises(sana.SanaError, match='the nearest is "10"'):
        sana.Classifier(settings={"export.recall": {100: 0.9}}).fit(texts, y)
    plain = sana.Classifier(settings=settings).fit(texts, y)
    aimed = sana.Classifier(settings=settings | {"export.recall": {10: 0.9}}).fit(texts, y)
    np.testing.assert_array_equal(aimed.predict_proba(new), plain.predict_proba(new))
    # The accuracy that a target costs does not count as a worse model.
    assert [plain.save(run), aimed.save(run)] == [1, 2]

    record, folder = RunFolder(run).record(2), RunFolder(run).record_folder(2)
    (entry,) = (found := record["thresholds"])["targets"]
    assert (entry["status"], aimed.report_.thresholds) == ("met", found)
    assert record["validation"]["accuracy"] == found["accuracy"] < found["usual_accuracy"] - 0.05
    judged = VersionData.read(folder).judged
    assert np.mean([a.true == a.without_thresholds() for a in judged]) == found["usual_accuracy"]

    def sets(answers):
        return [set(map(str, np.atleast_1d(answer))) for answer in answers]

    answers, served = sets(aimed.predict(new)), sana.load(run).predict(new)
    assert answers != sets(plain.predict(new))
    assert answers == sets(p.labels if multi_label else p.label for p in served)
    assert answers == sets(sana.Classifier.load(run).predict(new))
    assert answers == sets(pickle.loads(pickle.dumps(aimed)).predict(new))
    assert ["10" in a for a in answers] == [
        p.probabilities["10"] >= entry["threshold"] for p in served
    ]
    for prediction in served:
        assert_additive(prediction)
    metrics = sana.evaluate(run, write_csv(tmp_path / "new.csv", zip(new, truth, strict=True)))
    hits = [("10" in answer) for answer, true in zip(answers, truth, strict=True) if true == 10]
    assert metrics["per_class"]["10"]["recall"] == np.mean(hits)
    assert metrics["thresholds"] == found["chosen"]
