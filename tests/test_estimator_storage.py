"""What a pickled, copied, saved or loaded estimator holds."""

import copy
import gzip
import pickle

import numpy as np
import pytest
from sklearn.base import clone
from tiny_checkpoints import write_checkpoint

import sana
from sana import Classifier
from sana.core.run_folder import RunFolder
from sana.corpus.lexicons.word_list import word_list_of
from support import CUES, TEXTS, TINY, reviews

QUICK = TINY | {"training.epochs": 1, "adaptation.rounds": 0, "data.folds": 2}
LIST = CUES | {"ignore": ["footer"]}
X, Y = map(list, zip(*reviews(60), strict=True))


@pytest.fixture(scope="module")
def fitted():
    return Classifier(LIST, settings=QUICK).fit(X, Y)


@pytest.fixture(scope="module")
def run(fitted, tmp_path_factory):
    fitted.save(path := tmp_path_factory.mktemp("saved") / "run", force=True)
    return path


def held_texts(content):
    """A text counts as held if any three of its words in a row are."""
    triples = {" ".join(text.split()[at : at + 3]) for text in X for at in range(4)}
    return [triple for triple in triples if triple.encode() in content]


def test_a_pickle_holds_no_text(tmp_path):
    settings = {"model.pretrained": str(write_checkpoint(tmp_path / "bert")), "data.folds": 2}
    classifier = Classifier(LIST, settings=settings).fit(X, [*Y[:40], *[None] * 20])
    assert held_texts(pickle.dumps(classifier)) == []
    assert classifier.report_.verdict
    assert held_texts(pickle.dumps(classifier)) == []


def test_nor_does_that_of_a_saved_or_loaded_one_and_nor_does_a_saved_model(fitted, run):
    for classifier in (fitted, Classifier.load(run)):
        assert held_texts(pickle.dumps(classifier)) == []
    assert held_texts(gzip.decompress((run / "records/1/held_out.jsonl.gz").read_bytes()))
    # The warm-up requests hold the vocabulary in a row, which may happen to match.
    files = [path for path in (run / "serving").rglob("*.*") if path.is_file()]
    assert held_texts(b"".join(path.read_bytes() for path in files)) == []


def test_an_unpickled_estimator_still_answers_suggests_and_saves(fitted, tmp_path):
    opened = pickle.loads(pickle.dumps(fitted))
    np.testing.assert_array_equal(opened.predict_proba(TEXTS), fitted.predict_proba(TEXTS))
    assert opened.suggest(X) == fitted.suggest(X)
    assert opened.report_.validation == fitted.report_.validation
    assert "leaves out the report" in opened.report_.html
    assert opened.save(tmp_path / "run") == 1
    assert Classifier.load(tmp_path / "run").lexicon == word_list_of(LIST)
    assert sana.load(tmp_path / "run").predict(["so great"])[0].label == "pos"


def test_a_deep_copy_keeps_the_report(fitted):
    assert copy.deepcopy(fitted).report_.html == fitted.report_.html


def test_a_loaded_estimator_has_the_list_and_trains_the_same_model(fitted, run):
    loaded = Classifier.load(run)
    assert loaded.lexicon == word_list_of(LIST)
    again = clone(loaded).fit(X, Y)
    np.testing.assert_array_equal(again.predict_proba(TEXTS), fitted.predict_proba(TEXTS))


def test_saving_a_loaded_estimator_elsewhere_loses_no_labelled_text(run, tmp_path):
    Classifier.load(run).save(tmp_path / "other", force=True)
    kept = [folder / "records/1/labelled.jsonl.gz" for folder in (run, tmp_path / "other")]
    first, second = (gzip.decompress(path.read_bytes()) for path in kept)
    assert first == second
    assert first.count(b"\n") == len(X)


def test_load_takes_one_version_while_others_are_published(fitted, tmp_path, monkeypatch):
    fitted.save(run := tmp_path / "run", force=True)
    other = Classifier(settings=QUICK, random_state=5).fit(X, [label.upper() for label in Y])
    other.save(run, force=True)
    latest = RunFolder.latest

    def then_roll_back(folder):
        version = latest(folder)
        with monkeypatch.context() as patch:
            patch.setattr(RunFolder, "latest", latest)
            sana.rollback(run, to=version - 1)
        return version

    monkeypatch.setattr(RunFolder, "latest", then_roll_back)
    loaded = Classifier.load(run)
    assert (loaded.classes_.tolist(), loaded.settings["seed"]) == (["NEG", "POS"], 5)
    np.testing.assert_array_equal(loaded.predict_proba(TEXTS), other.predict_proba(TEXTS))
