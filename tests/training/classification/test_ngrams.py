import random

import numpy as np
import pytest
import tensorflow as tf

from sana.corpus.lexicons.word_list import WordList, sign_side
from sana.models.classifier.ngram_features import share_among_words
from sana.training.classification import ngram_matrix
from sana.training.classification.calibration import Truth
from sana.training.classification.ngram_fitting import NgramFitter, list_sides
from sana.training.classification.ngram_matrix import (
    NgramCounter,
    choose_features,
    feature_matrix,
    path_logits,
    phrase_keys,
)
from sana.training.classification.text_rows import Examples, class_weights, label_table
from sana.training.rules import Steering
from support import CUES, encoded, reviews, tiny_config, untrained


def counts(rows):
    return NgramCounter(rows).count(np.arange(len(rows)))


def fitter_for(outline, earlier, rows, config):
    examples = Examples.of(np.arange(len(rows)), label_table(rows, len(outline.classes)))
    truth = Truth(examples.labels, class_weights(rows, outline.classes, config), False)
    sides = list_sides(outline, rows)
    return NgramFitter(NgramCounter(rows), examples, truth, sides, earlier, config.ngrams)


def margins(pairs, texts, listed=(), config=None, **options):
    """Returns how far the fitted path leans to "pos" on each text."""
    config = config or tiny_config()
    model = untrained(config, **options)
    rows = encoded(model, pairs, listed)
    path = fitter_for(model.outline, None, rows, config).fit(Steering(rows.per_word["annotation"]))
    return path_logits(path, counts(encoded(model, [(text, "pos") for text in texts])))[:, 1]


def test_features_on_a_worked_example():
    rows = encoded(untrained(tiny_config()), [("a b a", "pos"), ("", "pos"), ("a b c", "neg")])
    keys, rarity = choose_features(counts(rows), 99, np.zeros(0, np.int64))
    # No pair crosses texts, and only "a b" is in two.
    wanted = phrase_keys(["a", "b", "c", "a b"])
    assert set(keys) == {0, *wanted}
    values = feature_matrix(counts(rows), keys, rarity).values
    values = values[:, np.searchsorted(keys, wanted)].toarray()
    first = np.array([1 + np.log(2), 1, 0, 0.6])
    np.testing.assert_allclose(values[:2], [first / np.linalg.norm(first), [0] * 4], atol=1e-6)


def test_an_ngrams_score_is_shared_evenly():
    slots = tf.constant([[1.0, 0, 0, 2, 4], [0, 10, 0, 0, 0], [0, 0, 300, 0, 0]])
    assert share_among_words(slots[..., None]).numpy().ravel().tolist() == [112, 105, 100]


def test_word_order_and_word_beginnings_count():
    pairs = [("cat dog", "pos"), ("dog cat", "neg"), ("charming", "pos"), ("tedious", "neg")] * 5
    found = margins(pairs, ["cat dog", "dog cat", "charmer", "tedium"])
    assert np.sign(found).tolist() == [1, -1, 1, -1]


def test_a_side_reaches_entries_that_training_never_saw():
    signs = dict.fromkeys([*CUES["pos"], "top notch"], 1) | dict.fromkeys(
        [*CUES["neg"], "vile"], -1
    )
    word_list = WordList(sides={entry: sign_side(sign) for entry, sign in signs.items()})
    texts = ["the film was top notch", "the film was vile"]
    steered, plain = (margins(reviews(100), texts, word_list=w) for w in (word_list, None))
    assert steered[0] > 0.2 > -0.2 > steered[1]
    assert plain[0] == pytest.approx(plain[1])


def test_of_two_equal_cues_the_listed_one_gets_the_weight():
    pairs = [("xa ya", "pos"), ("xb yb", "neg")] * 10
    listed, other = margins(pairs, ["xa", "ya"], listed=["xa", "xb"])
    assert listed > 2 * other > 0


def test_class_weights_move_the_boundary():
    pairs = [("same", "pos")] * 10 + [("same", "neg")] * 30
    configs = [tiny_config(training__class_weights=w) for w in ("none", "balanced", {"POS": 9.0})]
    plain, balanced, heavy = (margins(pairs, ["same"], config=config)[0] for config in configs)
    assert plain < -0.1 < balanced < 0.1 < heavy


def test_large_data_is_fitted_in_parts(monkeypatch):
    texts = [text for text, _ in reviews(40, seed=1)]
    whole = margins(reviews(400), texts)
    monkeypatch.setattr(ngram_matrix, "PART_WORDS", 1000)
    in_parts = margins(reviews(400), texts)
    assert not np.allclose(whole, in_parts)
    assert np.sign(in_parts).tolist() == np.sign(whole).tolist() == [1, -1] * 20


def test_a_text_is_not_judged_by_a_fit_that_saw_it():
    generator, config = random.Random(0), tiny_config()
    pairs = [(f"w{n % 100} film {n}", generator.choice(list(CUES))) for n in range(500)]
    model = untrained(config)
    rows = encoded(model, pairs, listed=[f"w{n}" for n in range(100)])
    order = np.random.default_rng(0).permutation(len(rows))
    rows = rows.take(order)
    pushes = fitter_for(model.outline, None, rows, config).held_out_pushes().push
    # A fit that had seen these random labels would agree with 69% of them.
    assert 0.4 < (pushes[::3] > 0).mean() < 0.58


def test_a_text_is_not_judged_by_a_fit_that_saw_its_duplicate():
    """Each listed word is in one text, which occurs four times in a row, in two spellings."""
    generator, config = random.Random(0), tiny_config()
    labels = [generator.choice(list(CUES)) for _ in range(60)]
    pairs = [(f"{w}{n} film", label) for n, label in enumerate(labels) for w in "wWwW"]
    model = untrained(config)
    rows = encoded(model, pairs, listed=[f"w{n}" for n in range(60)])
    fitter = fitter_for(model.outline, None, rows, config)
    assert not fitter.held_out_pushes().push.any()
    whole = fitter.fit(Steering(rows.per_word["annotation"]))
    assert path_logits(whole, counts(rows)).argmax(1).tolist() == rows.per_row["label"].tolist()


def test_a_text_is_not_judged_by_an_earlier_path_that_saw_it():
    generator, config = random.Random(0), tiny_config()
    pairs = [(f"w{n} film", generator.choice(list(CUES))) for n in range(60)]
    model = untrained(config)
    rows = encoded(model, pairs, listed=[f"w{n}" for n in range(60)])
    earlier = fitter_for(model.outline, None, rows, config).fit(
        Steering(rows.per_word["annotation"])
    )
    assert path_logits(earlier, counts(rows)).argmax(1).tolist() == rows.per_row["label"].tolist()
    assert not fitter_for(model.outline, earlier, rows, config).held_out_pushes().push.any()
