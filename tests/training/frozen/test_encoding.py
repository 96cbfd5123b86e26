"""Attention over frozen states: the cache, every encoder family, and fine-tuning from there."""

import pickle

import numpy as np
import pytest
from tiny_checkpoints import FAMILIES, write_checkpoint

import sana
from news import write_list
from sana.core.settings import resolve_config
from sana.corpus.labels import readable_names
from sana.models.classifier.text_classifier import TextClassifier
from sana.serving.export.saved_model import export_model
from sana.training.classification.ngram_matrix import phrase_keys
from sana.training.frozen import state_cache
from sana.training.frozen.head import agreement
from sana.training.path import fit
from sana.training.workspace import Workspace
from support import CUES, TEXTS, annotated, assert_additive, reviews, write_csv

QUICK = {"training.epochs": 2, "adaptation.epochs": 1, "data.folds": 2}
RARE = [(f"w{number}", ["neg", "pos"][number % 2]) for number in range(10)]


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return str(write_checkpoint(tmp_path_factory.mktemp("frozen") / "bert", "bert"))


@pytest.fixture
def encodings(monkeypatch):
    """Counts the texts that go through the encoder, from an empty cache. Class names do not."""
    counts, encode = [], state_cache._Encoding.__call__

    def counting(self, shard):
        counts.append(len(shard[0]))
        return encode(self, shard)

    monkeypatch.setattr(state_cache._Encoding, "__call__", counting)
    monkeypatch.setattr("sana.training.frozen.meanings.readable_names", lambda classes: {})
    state_cache._recent.clear()
    return counts


def config_for(checkpoint, **changes):
    return resolve_config(overrides=QUICK | {"model.pretrained": checkpoint} | changes)


@pytest.mark.parametrize(
    ("family", "preset"), [*((family, "default") for family in FAMILIES), ("xlm-roberta", "fast")]
)
def test_every_family_trains_and_is_served_without_its_checkpoint(family, preset, tmp_path):
    folder = write_checkpoint(tmp_path / "checkpoint", family)
    settings = QUICK | {"model.pretrained": str(folder), "data.folds": 1}
    classifier = sana.Classifier(preset=preset, settings=settings).fit(
        *zip(*reviews(80), strict=True)
    )
    folder.rename(tmp_path / "gone")
    export_model(classifier._bundle.model, tmp_path / "export")
    served = sana.load(tmp_path / "export")
    assert [answer.label for answer in served.predict(TEXTS[:2])] == ["pos", "neg"]
    for prediction in served.predict(TEXTS, all_classes=True):
        assert_additive(prediction)
    np.testing.assert_allclose(
        served.probabilities(TEXTS), classifier.predict_proba(TEXTS), atol=1e-5
    )


def test_new_labels_and_a_new_list_cost_no_encoding(checkpoint, encodings):
    rows, config = reviews(40), config_for(checkpoint)
    fit(annotated(rows + rows[:5], config), config)
    assert sum(encodings) == 40
    relabelled = [(text, "ab"[index % 3 == 0]) for index, (text, _) in enumerate(rows)]
    fit(annotated([*relabelled, ("a new story", "a")], config, listed=["plot"]), config)
    assert sum(encodings) == 41


def test_texts_that_a_fit_encoded_are_predicted_without_encoding(
    checkpoint, encodings, monkeypatch
):
    texts, labels = zip(*reviews(40), strict=True)
    classifier = sana.Classifier(settings=QUICK | {"model.pretrained": checkpoint}).fit(
        texts, labels
    )
    encodings.clear()
    monkeypatch.setattr(TextClassifier, "read", None)  # The graph would encode them unseen.
    assert classifier.score(texts, labels) > 0.9
    assert sum(encodings) == 0
    classifier.predict_proba([*texts, "a new story"])
    assert sum(encodings) == 1


def test_large_data_is_encoded_in_part_and_the_ngrams_learn_it_all(checkpoint, encodings):
    rows = [*reviews(300), *((f"film {word} {n}", label) for word, label in RARE for n in range(3))]
    config = config_for(checkpoint, **{"training.encoded_words": 500, "data.folds": 1})
    fitted = fit(annotated(rows, config, ()), config)
    assert 40 < sum(encodings) - len(fitted.history.plan.judged) < 80
    path = fitted.model.ngrams
    places = np.searchsorted(path.keys, phrase_keys([word for word, _ in RARE]))
    assert (path.kernel[places, 1] > 0).tolist() == [label == "pos" for _, label in RARE]


def test_a_run_keeps_states_on_disk_and_mends_a_damaged_file(checkpoint, encodings, tmp_path):
    config, workspace = config_for(checkpoint), Workspace(str(tmp_path / "run"))
    rows = annotated(reviews(40), config)
    first = fit(rows, config, workspace=workspace).model.digest()
    state_cache._recent.clear()
    assert fit(rows, config, workspace=workspace).model.digest() == first
    assert sum(encodings) == 40
    state_cache._recent.clear()
    (stored,) = (tmp_path / "run/states").glob("*/*.npz")
    stored.write_bytes(stored.read_bytes()[:100])
    assert fit(rows, config, workspace=workspace).model.digest() == first
    assert sum(encodings) == 80


def test_memory_is_bounded_and_another_encoder_shares_nothing(
    checkpoint, encodings, monkeypatch, tmp_path
):
    config, other = config_for(checkpoint), str(write_checkpoint(tmp_path / "other", "mpnet"))
    rows = annotated(reviews(40), config)
    roomy = fit(rows, config).model
    fit(rows, config_for(other))
    assert sum(encodings) == 80
    monkeypatch.setattr(state_cache, "_MAX_BYTES", 2000)
    assert fit(rows, config).model.digest() == roomy.digest()  # Its states went to a file.
    fit(annotated(reviews(6), config), config)
    assert 0 < sum(states.nbytes for states in state_cache._recent.values()) <= 2000


def test_attention_starts_as_mean_pooling(checkpoint):
    settings = QUICK | {"model.pretrained": checkpoint, "training.learning_rate": 1e-9}
    classifier = sana.Classifier(settings=settings).fit(*zip(*reviews(40), strict=True))
    (prediction,) = pickle.loads(pickle.dumps(classifier)).explain(["the film was great"])
    assert [word.attention for word in prediction.evidence] == pytest.approx([0.25] * 4)


def test_fine_tuning_is_kept_only_where_it_does_better(checkpoint):
    def fitted(rate):
        changes = {"model.encoder": "bert", "training.pretrained_learning_rate": rate}
        config = config_for(
            checkpoint, **changes, **{"ngrams.enabled": False, "training.epochs": 6}
        )
        return fit(annotated(reviews(200), config, (), reviews(100, seed=1)), config)

    harmful, helpful = fitted(50.0), fitted(0.02)
    assert harmful.model.encoder.is_frozen
    assert harmful.history.settings["training.pretrained_learning_rate"] == 0
    assert not helpful.model.encoder.is_frozen
    frozen, tuned = (found.history.rounds[0]["validation"] for found in (harmful, helpful))
    assert tuned["task_loss"] < frozen["task_loss"]


def test_codes_are_not_read_as_names():
    assert [*readable_names(["card_arrival", "lostCard"]).values()] == ["card arrival", "lost card"]
    assert [*readable_names(["好", "坏"])] == ["好", "坏"]
    for codes in (["0", "1"], ["LABEL_0", "LABEL_1", "LABEL_10"], ["a", "b"], ["-1", "1.0"]):
        assert not readable_names(codes)


def test_names_count_as_far_as_the_labels_agree():
    labels = np.arange(20)[:, None] % 2 == np.arange(2)
    assert agreement(labels * 1.0, labels) == 1
    assert agreement(~labels * 1.0, labels) == 0
    assert agreement(np.zeros((20, 2)), labels) == 0


def test_a_study_draws_the_curve_from_no_labels(checkpoint, tmp_path, monkeypatch):
    monkeypatch.setattr("sana.studies.label_curve._LABELS_A_CLASS", (0,))
    settings = {"training.epochs": 1, "adaptation.epochs": 1, "data.folds": 1}
    study = sana.study(
        write_csv(tmp_path / "reviews.csv", reviews(60)),
        tmp_path / "study",
        lexicon=write_list(tmp_path / "words.tsv", CUES),
        settings=settings | {"model.pretrained": checkpoint},
        seeds=2,
        learning_curve=True,
    )
    assert [point["labels"] for point in study["label_curve"]] == [0, study["rows"]]
    none, every = (point["accuracy"]["adapted"] for point in study["label_curve"])
    assert none < every == study["tests"]["test"]["accuracy"]["adapted"]["mean"]
    assert study["label_curve"][0]["differences"].keys() == {"unsupervised", "control"}
    assert 'id="label-curve"' in (tmp_path / "study/report.html").read_text()
    assert not list((tmp_path / "study").rglob("*.npz"))
