"""Descriptions, the `other` class and unfamiliar texts, with the real default encoder."""

import pickle

import numpy as np
import pytest

import sana
from news import news
from sana.corpus.words import split_texts
from sana.training.classification.text_rows import word_rows
from sana.training.frozen.score import unfamiliar
from sana.training.frozen.states import encode
from support import TINY, assert_additive, reviews, write_csv

TEXTS, TRUTH = map(np.array, news(160))
TEST, TEST_TRUTH = map(np.array, news(60, seed=1))
QUICK = {"training.epochs": 2, "adaptation.rounds": 0, "data.folds": 2}
LINES = {
    "Sport": "Matches, teams and athletes",
    "Cooking": "Food, and how to make it in a kitchen",
    "Weather": "Clouds, temperatures and what the sky will do",
}
STRANGE = [
    "Wo ist meine neue Bankkarte geblieben?",
    "xkq zzpt wrrbn qwpo",
    "我的卡在哪里",
    "asdfghjkl",
]


def fitted(classes, texts=TEXTS, y=None, **settings):
    return sana.Classifier(settings=QUICK | settings, classes=classes).fit(texts, y)


def recalls(classifier, names):
    answers = classifier.predict(TEST)
    return [np.mean(answers[topic == TEST_TRUTH] == name) for topic, name in names.items()]


@pytest.fixture(scope="module")
def with_other():
    return fitted(["Sport", "Cooking", "other"])


@pytest.mark.parametrize("order", [(1, 2, 3), (3, 1, 2)])
def test_descriptions_alone_give_codes_their_meaning(order):
    codes = {topic: f"c{number}" for topic, number in zip(LINES, order, strict=True)}
    classifier = fitted({codes[topic]: line for topic, line in LINES.items()})
    assert min(recalls(classifier, codes)) > 0.85


def test_other_takes_the_topic_that_has_no_class(with_other):
    names = {"Sport": "Sport", "Cooking": "Cooking", "Weather": "other"}
    assert min(recalls(with_other, names)) > 0.85


def test_other_takes_little_when_every_topic_has_a_class():
    classifier = fitted([*LINES, "other"])
    assert classifier.score(TEST, TEST_TRUTH) > 0.9


@pytest.mark.parametrize("common", ["Sport", "Cooking"])
def test_other_leaves_a_dominant_class_whole(common):
    texts, topics = map(np.array, news(900))
    pool = [texts[topics == topic][: 220 if topic == common else 20] for topic in LINES]
    classifier = fitted(["Sport", "Cooking", "other"], np.concatenate(pool))
    names = {"Sport": "Sport", "Cooking": "Cooking", "Weather": "other"}
    assert min(recalls(classifier, names)) > 0.8


def test_one_class_and_a_renamed_other_are_enough():
    classifier = fitted(["Cooking", "rest"], **{"data.other_class": "Rest"})
    assert (
        min(recalls(classifier, {"Sport": "rest", "Cooking": "Cooking", "Weather": "rest"})) > 0.8
    )


def test_other_needs_no_unlabelled_texts():
    named = TRUTH != "Weather"
    classifier = fitted(["Sport", "Cooking", "other"], TEXTS[named], TRUTH[named])
    names = {"Sport": "Sport", "Cooking": "Cooking", "Weather": "other"}
    assert min(recalls(classifier, names)) > 0.75


def test_other_is_one_of_several_labels():
    classifier = fitted(["Sport", "Cooking", "other"], **{"data.multi_label": True})
    is_other = np.array([found.labels == ["other"] for found in classifier.explain(TEST)])
    assert is_other[TEST_TRUTH == "Weather"].mean() > 0.7
    assert is_other[TEST_TRUTH != "Weather"].mean() < 0.1


def test_the_served_model_says_which_texts_are_unfamiliar(with_other, tmp_path):
    off_topic = "The court ruled that the company must pay its former directors three million."
    texts = [*STRANGE, off_topic, "", "Great match", *TEST]
    expected = [True] * (len(STRANGE) + 1) + [False] * (len(TEST) + 2)
    with_other.save(tmp_path / "run")
    served = sana.load(tmp_path / "run").predict(texts)
    assert [found.unfamiliar for found in served] == expected
    assert_additive(served[0])
    restored = pickle.loads(pickle.dumps(with_other))
    assert [found.unfamiliar for found in restored.explain(texts)] == expected
    model = with_other._bundle.model
    states = encode(word_rows(model, split_texts(texts)), model)
    assert unfamiliar(model.familiarity, states).tolist() == expected


def test_a_recurrent_model_knows_its_words_and_keeps_them_when_it_trains_on(tmp_path):
    old, new = reviews(80), list(zip(*news(80), strict=True))
    settings = TINY | {"training.epochs": 1, "adaptation.rounds": 0}
    first = sana.Classifier(settings=settings).fit(*zip(*old, strict=True))
    texts = [old[0][0], new[0][0], STRANGE[0]]
    assert [found.unfamiliar for found in first.explain(texts)] == [False, True, True]
    first.save(tmp_path / "first")
    data = write_csv(tmp_path / "new.csv", new)
    sana.train(
        data, tmp_path / "second", settings=settings, start_from=tmp_path / "first", runner="direct"
    )
    found = sana.load(tmp_path / "second").predict(texts)
    assert [prediction.unfamiliar for prediction in found] == [False, False, True]
