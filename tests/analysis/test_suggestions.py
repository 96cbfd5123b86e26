import random

import numpy as np
import pytest
from tiny_checkpoints import write_checkpoint

import sana
from news import LIST, TOPICS, news
from sana.analysis.suggestions import pool as pools
from sana.analysis.suggestions.advice import suggestions
from sana.corpus.splits import text_key
from sana.runs.version_data import VersionData
from sana.serving.runtime.live_predictor import LivePredictor
from sana.training.frozen import state_cache
from support import CUES, TEXTS, TINY, reviews, tickets

NOTHING = VersionData([], set())
QUICK = TINY | {"adaptation.rounds": 0, "data.folds": 1}


def rows_of(entries):
    return [entry["row"] for entry in entries]


def spoiled(count, seed):
    """Returns reviews of which every twentieth has the other label, and those rows."""
    texts, labels = map(list, zip(*reviews(count, seed), strict=True))
    wrong = set(random.Random(seed).sample(range(count), count // 20))
    flip = {"pos": "neg", "neg": "pos"}
    return texts, [flip[y] if row in wrong else y for row, y in enumerate(labels)], wrong


@pytest.fixture(scope="module")
def from_list():
    """Trained with no labels. Its list has "thunder" under the wrong class, and "today"."""
    lexicon = LIST | {"Sport": [*LIST["Sport"], "thunder", "today"], "ignore": ["garlic", "fog"]}
    texts, topics = news(240)
    return sana.Classifier(lexicon).fit(texts), texts, topics


def test_a_pool_gets_the_models_own_answers_and_evidence(whole, from_list, monkeypatch):
    monkeypatch.setattr(pools, "_BATCH_TEXTS", 3)
    for model in whole, from_list[0]._bundle.model:
        texts = [*TEXTS, "No fog today, only garlic", "the oven " * 80]
        pool, predictions = pools.read_pool(model, texts), LivePredictor(model).predict(texts)
        logits = [list(prediction.logits.values()) for prediction in predictions]
        np.testing.assert_allclose(pool.logits, logits, atol=5e-3)
        pushes = [word.contribution for prediction in predictions for word in prediction.evidence]
        np.testing.assert_allclose(pool.passages.pushes, pushes, atol=5e-3)


def test_a_static_table_is_read_and_judged_by(tmp_path):
    texts, labels, wrong = spoiled(200, 1)
    settings = {"model.pretrained": str(write_checkpoint(tmp_path / "bert")), "data.folds": 1}
    classifier = sana.Classifier(preset="fast", settings=settings).fit(texts, labels)
    found = classifier.suggest([*texts, "a superb story"], 20)
    # The table is random, so one of the ten may be missed, or one right label doubted.
    assert len(set(rows_of(found["label_errors"])) ^ wrong) <= 1
    assert [(e["row"], e["label"]) for e in found["label_next"]] == [(200, "pos")]


def test_the_training_texts_are_not_encoded_again(from_list):
    classifier, texts, _ = from_list
    before = set(state_cache._recent)
    classifier.suggest(texts)
    assert set(state_cache._recent) == before


def test_a_list_alone_gives_varied_texts_and_words_under_their_class(from_list):
    classifier, texts, topics = from_list
    found = classifier.suggest(texts, 12)
    assert len({entry["text"] for entry in found["label_next"]}) == 12
    assert {topics[row] for row in rows_of(found["label_next"])} == set(TOPICS)
    answers = classifier.predict([entry["text"] for entry in found["label_next"]])
    assert [entry["label"] for entry in found["label_next"]] == answers.tolist()
    assert not found["label_errors"]
    assert {entry["category"] for entry in found["add_words"][:3]} == set(TOPICS)
    for entry in found["add_words"]:
        assert entry["word"] in set(TOPICS[entry["category"]][3:]) - {"thunder", "fog"}
        assert entry["texts"] == sum(entry["word"] in text for text in set(texts))


def test_a_rare_class_gets_its_share_of_the_texts_to_label(from_list):
    classifier, texts, _ = from_list
    answers = dict(zip(texts, classifier.predict(texts), strict=True))
    rare = [text for text, answer in answers.items() if answer == "Sport"]
    rare = sorted(rare, key=text_key)[-4:]  # The random draw does not reach these.
    common = [text for text, answer in answers.items() if answer != "Sport"]
    found = classifier.suggest(common + rare, 24)["label_next"]
    asked = [entry["label"] for entry in found if entry["picked"] == "suggested"]
    assert all(set(asked[start : start + 3]) == set(TOPICS) for start in range(0, 12, 3))
    assert len(asked) == 18


def test_entries_that_mislead_are_dropped_or_moved(from_list):
    classifier, texts, topics = from_list
    found = {e["word"]: e["reason"] for e in classifier.suggest(texts, y=topics)["drop_words"]}
    assert found.keys() == {"thunder", "today"}
    holders = sum("thunder" in text for text in set(texts))
    assert found["thunder"].startswith(f'Move it to "Weather": of {holders} texts with it, 0 are')
    assert found["today"].startswith("Drop it")


def test_one_labelled_class_is_enough_and_its_texts_are_not_asked_again(from_list):
    classifier, texts, topics = from_list
    labels = [topic if topic == "Sport" else None for topic in topics]
    found = classifier.suggest(texts, 30, y=labels)
    assert len(found["label_next"]) == 30
    assert all(labels[row] is None for row in rows_of(found["label_next"]))
    assert not found["label_errors"]


def test_a_small_pool_gives_what_is_left(whole):
    texts = ["a good film", "A  GOOD film", "", "so dull", "so dull", "known", "a plot", "?"]
    labels = ["", "", "", "", "neg", "", "", ""]
    found = suggestions(whole, VersionData([], {text_key("Known")}), texts, labels, 20)
    assert sorted(rows_of(found["label_next"])) == [0, 6, 7]
    for pool in ([], [" "], ["\u200b"]):
        assert not any(suggestions(whole, NOTHING, pool, [""] * len(pool), 5).values())


def test_the_order_of_the_rows_changes_nothing(whole):
    texts, labels, _ = spoiled(200, 3)
    labels[100:] = [""] * 100
    one, other = (suggestions(whole, NOTHING, texts[::n], labels[::n], 5) for n in (1, -1))
    for kind in "label_next", "label_errors":
        assert [e["text"] for e in one[kind]] == [e["text"] for e in other[kind]] != []


def test_wrong_labels_are_found_among_the_rows_that_the_model_learned():
    texts, labels, wrong = spoiled(300, 5)
    # A word of its own and a copy would let any model that saw a row repeat its label.
    texts = [f"{text} tag{row} tag{row}" for row, text in enumerate(texts)] * 2
    classifier = sana.Classifier(settings=QUICK).fit(texts, [int(y == "pos") for y in labels] * 2)
    found = classifier.suggest(texts, 100)
    assert {row % 300 for row in rows_of(found["label_errors"])[:30]} == wrong
    assert len(found["label_errors"]) <= 34
    assert all({e["given"], e["label"]} == {"0", "1"} for e in found["label_errors"])
    assert not found["label_next"]
    assert {(e["word"], e["category"]) for e in found["add_words"][:6]} == {
        (word, str(int(name == "pos"))) for name, words in CUES.items() for word in words
    }


def test_the_model_itself_judges_a_few_new_rows_but_never_its_own(whole):
    texts, labels = ["a great film", "an awful plot", "so dull"], ["NEG", "neg", "neg"]
    (doubt,) = suggestions(whole, NOTHING, texts, labels, 5)["label_errors"]
    assert (doubt["row"], doubt["given"], doubt["label"]) == (0, "neg", "pos")
    learned = VersionData([], set(map(text_key, texts)))
    assert not suggestions(whole, learned, texts, labels, 5)["label_errors"]


def test_a_rare_class_is_not_taken_for_a_mistake(whole):
    texts, labels = zip(*tickets(400), strict=True)
    learned = VersionData([], set(map(text_key, texts)))
    assert len(suggestions(whole, learned, texts, labels, 50)["label_errors"]) <= 2


def test_a_misspelt_class_looks_wrong(whole):
    texts, labels = map(list, zip(*reviews(100, 2), strict=True))
    labels[4] = "psoitive"
    (doubt,) = suggestions(whole, NOTHING, texts, labels, 5)["label_errors"]
    assert (doubt["row"], doubt["given"], doubt["label"]) == (4, "psoitive", "pos")


def test_several_labels_a_text():
    pairs = zip(reviews(300), random.Random(0).choices([[], ["urgent"]], k=300), strict=True)
    texts, labels = zip(
        *((" ".join([t, *more]), [y, *more]) for (t, y), more in pairs), strict=True
    )
    given = [[*labels[0][:1], *({"urgent"} - set(labels[0]))], *labels[1:]]
    classifier = sana.Classifier(settings=QUICK).fit(texts, given)
    found = classifier.suggest([*texts, "a good urgent film"])
    doubt, *others = found["label_errors"]
    assert len(others) <= 2
    assert (doubt["row"], doubt["given"], doubt["label"]) == (0, given[0], labels[0])
    assert [(e["row"], e["label"]) for e in found["label_next"]] == [(300, ["pos", "urgent"])]
    assert ("urgent", "urgent") in {(e["word"], e["category"]) for e in found["add_words"]}


@pytest.mark.parametrize("count", [0, -1, 2.5, "3", None, True])
def test_a_count_must_be_a_whole_number(from_list, count):
    with pytest.raises(sana.SanaError, match="give a whole number from 1"):
        from_list[0].suggest(["a text"], count)
