from dataclasses import replace

import numpy as np
import pytest

from sana.serving.runtime.live_predictor import LivePredictor
from sana.training.path import adapt, fit
from support import annotated, assert_same_weights, reviews, tiny_config

PAPER = {"adaptation__rule": "paper", "ngrams__enabled": False, "training__calibrate": False}


def test_two_rounds_on_a_worked_example():
    """With even attention and u = (0, 6) for "good", else 0, the class gap is 6 * its share.

    "good the": without "good" p falls from 0.953 to 0.5 (passes); without "the" it rises to 0.998.
    "good good a": without one "good" p falls from 0.982 to 0.953 (fails). "a" is not listed.
    """
    config = tiny_config(
        **PAPER,
        model__encoder="rnn",
        model__bidirectional=False,
        model__embedding_size=1,
        model__hidden_size=1,
        training__learning_rate=1e-12,
        training__epochs=1,
        words__min_count=1,
    )
    pairs = [("good the", "pos"), ("good good a", "pos")]
    rows = annotated(pairs, config, ["good", "the"], validation=[("the a", "pos")])
    fitted = fit(rows, config.updated({"data.classes": ["neg"]}))
    model, words = fitted.model, fitted.model.encoder.blueprint.words
    for weight in model.trainable_weights:
        weight.assign(np.zeros(weight.shape))
    is_good = np.arange(len(words) + 2) == words.index("good") + 2
    model.encoder.embeddings.assign(20.0 * is_good[:, None])
    model.encoder.stack.stack[0][0].cell.kernel.assign([[1.0]])
    model.head.kernel.assign([[0.0, 6.0]])
    history = replace(fitted.history, fold_weights=[[w.numpy() for w in model.trainable_weights]])

    adapted = adapt(rows, replace(fitted, history=history), config)
    assert [row.tolist() for row in adapted.annotations] == [[1, 0.25], [0.25, 0.25, 0]]
    assert [entry["lambda"] for entry in adapted.history.rounds] == [3, 6, 12]
    assert [entry["pass_rate"] for entry in adapted.history.rounds[1:]] == [0.25, 0.25]
    # The last fit's targets are softmax(12 A) against even attention.
    loss = adapted.history.rounds[-1]["epochs"][-1]["train"]["attention_loss"]
    assert loss == pytest.approx((np.log(2) + np.log(3)) / 2, abs=1e-4)


def test_fine_tuning_uses_the_adapted_targets(trained):
    """Passing words double their salience each round; failing ones keep it."""
    attention = {}
    for threshold in (0.0, 1.0):
        config = tiny_config(**PAPER, adaptation__threshold=threshold, adaptation__keep="last")
        adapted = adapt(trained.rows, trained.fitted, config)
        assert set(np.concatenate(adapted.annotations).tolist()) == {0, 1 - 0.75 * threshold}
        found = LivePredictor(adapted.model).predict(trained.rows.validation.texts())
        attention[threshold] = np.mean([max(w.attention for w in p.evidence) for p in found])
    assert attention[1.0] < 0.85 < 0.95 < attention[0.0]


@pytest.mark.parametrize(("keep", "kept"), [("best", 0), ("last", 2)])
def test_which_round_is_kept(trained, keep, kept):
    config = tiny_config(**PAPER, adaptation__keep=keep)
    flipped = [(text, "pos" if label == "neg" else "neg") for text, label in reviews(300)]
    spoiled = annotated(flipped, config, validation=reviews(100, seed=1))
    adapted = adapt(spoiled, trained.fitted, config)
    assert adapted.history.kept_round == kept
    same = map(np.array_equal, adapted.model.get_weights(), trained.model.get_weights())
    assert all(same) == (kept == 0)


def mean_annotations(pairs, adapted, words):
    typed = np.array([word.lower() for text, _ in pairs for word in text.split()])
    return [np.concatenate(adapted.annotations)[typed == word].mean() for word in words]


@pytest.mark.parametrize("ngrams", [True, False])
def test_the_signed_rule_demotes_listed_words_that_say_nothing(ngrams):
    config = tiny_config(ngrams__enabled=ngrams, adaptation__rounds=1, adaptation__epochs=1)
    listed = ["good", "awful", "film", "the"]
    rows = annotated(reviews(400), config, listed, reviews(100, seed=1))
    means = mean_annotations(reviews(400), adapt(rows, fit(rows, config), config), listed)
    assert min(means[:2]) > 0.95 > 0.5 > max(means[2:])


@pytest.mark.parametrize("ngrams", [True, False])
def test_a_word_that_only_sides_with_the_largest_class_earns_no_trust(ngrams):
    """It is in every text, and pushes toward the class that four texts in five have."""
    config = tiny_config(ngrams__enabled=ngrams, adaptation__rounds=1, adaptation__epochs=1)
    labels = ["big"] * 8 + ["small", "tiny"]
    pairs = [(f"always {text}", labels[n // 2 % 10]) for n, (text, _) in enumerate(reviews(400))]
    rows = annotated(pairs, config, ["always"], pairs[:20])
    assert mean_annotations(pairs, adapt(rows, fit(rows, config), config), ["always"])[0] < 0.1


def test_words_that_beat_chance_among_many_classes_are_trusted():
    """Each cue names the right one of twelve classes only half the time, yet far beats luck."""
    config = tiny_config(adaptation__rounds=1, adaptation__epochs=1, training__epochs=1)
    generator = np.random.default_rng(0)
    pairs = []
    for n in range(900):
        cue = generator.integers(12)
        label = cue if generator.random() < 0.45 else generator.integers(12)
        pairs.append((f"c{cue} n{n}", f"class {label}"))
    listed = [f"c{cue}" for cue in range(12)]
    rows = annotated(pairs, config, listed, pairs[:20])
    adapted = adapt(rows, fit(rows, config), config)
    assert adapted.history.rounds[1]["pass_rate"] < 0.7
    assert all(record.chance < 0.4 for record in adapted.history.entries.values())
    assert np.mean([row[0] for row in adapted.annotations]) > 0.6


@pytest.mark.parametrize("rule", ["paper", "signed"])
def test_words_that_attention_never_reads_do_not_fail(rule):
    config = tiny_config(
        adaptation__rule=rule,
        adaptation__rounds=1,
        adaptation__epochs=1,
        ngrams__enabled=True,
        model__attended_words=14,
    )
    pairs = [(f"{text}{' a' * 14} late{label}", label) for text, label in reviews(200)]
    rows = annotated(pairs, config, ["good", "bad", "latepos", "lateneg"], pairs[:10])
    adapted = adapt(rows, fit(rows, config), config)
    assert {row[-1] for row in adapted.annotations} == {1}
    # Only the signed rule, which asks the n-gram path, can test them.
    late = adapted.history.entries["latepos"]
    assert late[:3] == ((100, 100, 100) if rule == "signed" else (100, 0, 0))
    assert adapted.history.entries["good"].tested > 0


def test_the_control_trains_on_without_a_list():
    config = tiny_config(adaptation__rule="control", adaptation__rounds=2)
    rows = annotated(reviews(60), config, [], reviews(60))
    rounds = adapt(rows, fit(rows, config), config).history.rounds
    assert [(len(entry["epochs"]), entry["lambda"]) for entry in rounds] == [(3, 3), (2, 3), (2, 3)]


def test_rounds_stop_when_a_test_repeats_its_verdict(trained, caplog):
    caplog.set_level("INFO", "sana")
    configs = (tiny_config(adaptation__rounds=n, adaptation__keep="last") for n in (1, 5))
    one, five = (adapt(trained.rows, trained.fitted, config) for config in configs)
    assert [entry["round"] for entry in five.history.rounds] == [0, 1]
    assert "Round 2 would repeat round 1" in caplog.text
    assert_same_weights(one.model, five.model)
