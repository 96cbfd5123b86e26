"""Labels that arrive as 0, 1, 2, while the list and the classes have names."""

import pickle

import numpy as np
import pytest
from sklearn.ensemble import VotingClassifier
from sklearn.multiclass import OneVsRestClassifier

from sana import Classifier
from sana.corpus.lexicons.word_list import word_list_of
from sana.label_numbers import names_behind
from support import CUES, TEXTS, TINY, TOPIC_CUES, reviews, tickets

QUICK = TINY | {"training.epochs": 1, "adaptation.rounds": 0, "data.folds": 1}
X, Y = map(list, zip(*reviews(60), strict=True))


def behind(size, given=(), lexicon=None, rows=(("no listed word", "0"),)):
    return names_behind(size, list(given), word_list_of(lexicon or {}), list(rows))


@pytest.mark.parametrize("options", [{"lexicon": CUES}, {"classes": ["neg", "pos"]}])
def test_a_wrapper_gives_the_model_that_names_give(options):
    direct = Classifier(settings=QUICK, **options).fit(X, Y)
    voting = VotingClassifier([("sana", Classifier(settings=QUICK, **options))], voting="soft")
    np.testing.assert_array_equal(
        voting.fit(X, Y).predict_proba(TEXTS), direct.predict_proba(TEXTS)
    )
    assert voting.predict(X).tolist() == direct.predict(X).tolist()
    assert voting.estimators_[0].explain(["great"])[0].label == "pos"


def test_ones_own_numbers_come_back_after_saving_and_pickling(tmp_path):
    numbers = [int(label == "neg") for label in Y]  # Not the sorted order.
    fitted = Classifier(CUES, settings=QUICK).fit(X, numbers)
    fitted.save(tmp_path / "run", force=True)
    for model in (fitted, Classifier.load(tmp_path / "run"), pickle.loads(pickle.dumps(fitted))):
        assert model.classes_.tolist() == model.predict(["so great", "so dull"]).tolist() == [0, 1]
        assert model.predict_proba(["so great", "so dull"]).argmax(1).tolist() == [0, 1]
    assert fitted.suggest(X, y=numbers) == fitted.suggest(X)


def test_a_binarized_matrix_takes_the_names_of_its_columns():
    matrix = np.array([[label == "neg", label == "pos"] for label in Y], int)
    fitted = Classifier(CUES, settings=QUICK, classes=["neg", "pos"]).fit(X, matrix)
    named = Classifier(CUES, settings=QUICK).fit(X, [[label] for label in Y])
    np.testing.assert_array_equal(fitted.predict_proba(TEXTS), named.predict_proba(TEXTS))
    assert fitted.predict(["so great"]).tolist() == [[0, 1]]


def test_one_class_against_the_rest_is_refused():
    with pytest.raises(ValueError, match="numbers 0 to 1"):
        OneVsRestClassifier(Classifier(TOPIC_CUES, settings=QUICK)).fit(
            *map(np.array, zip(*tickets(50), strict=True))
        )


@pytest.mark.parametrize("seed", range(5))
def test_listed_words_show_any_order_and_shuffled_labels_show_none(seed):
    generator, rows = np.random.default_rng(seed), tickets(300, seed)
    order = generator.permutation(list(TOPIC_CUES)).tolist()
    texts, numbers = [text for text, _ in rows], [str(order.index(label)) for _, label in rows]
    assert behind(5, [], TOPIC_CUES, zip(texts, numbers, strict=True)) == order
    with pytest.raises(ValueError, match="nothing shows"):
        behind(5, [], TOPIC_CUES, zip(texts, generator.permutation(numbers), strict=True))


@pytest.mark.parametrize(
    ("size", "given", "lexicon"),
    [
        (2, [], CUES),
        (3, [], CUES),
        (2, ["pos", "neg"], None),
        (2, ["a", "b", "c"], None),
        (3, [1, 2, 3], None),
        (3, [], {1: ["a"], 2: ["b"], 3: ["c"]}),
    ],
)
def test_an_order_that_is_not_certain_is_refused(size, given, lexicon):
    with pytest.raises(ValueError, match=rf"classes=range\({size}\)"):
        behind(size, given, lexicon)


@pytest.mark.parametrize(
    ("given", "lexicon"),
    [
        ([], None),
        ([], {"good": 1, "bad": -1}),
        ([], {0: ["bad"], 1: ["good"]}),
        ([], {1: ["good"], "hedges": ["maybe"]}),
        (range(2), CUES),
        ([2], None),
    ],
)
def test_numbers_that_are_the_classes_stay(given, lexicon):
    assert behind(2, given, lexicon) is None
