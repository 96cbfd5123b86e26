import numpy as np
import pytest

from sana.models.adaptation import adapt
from sana.training.rules import Verdict, signed_rule
from support import encoded, reviews, tiny_config, untrained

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
    )
    model = untrained(config)
    rows = encoded(model, [("good the", "pos"), ("good good a", "pos")], listed=["good", "the"])
    network = model.network()
    network.set_weights([np.zeros_like(weight) for weight in model.weights])
    network.embeddings.assign(
        20.0 * (np.arange(len(model.words) + 2) == model.words.index("good") + 2)[:, None]
    )
    network.encoder.stack[0][0].cell.kernel.assign([[1.0]])
    network.head.kernel.assign([[0.0, 6.0]])
    history = [{"round": 0, "step": 1, "validation": {}}]

    adapted = adapt(model.with_weights(network.get_weights()), history, rows, rows, config)
    assert adapted.annotation.tolist() == [1, 0.25, 0.25, 0.25, 0]
    assert [entry["lambda"] for entry in adapted.rounds] == [3, 6, 12]
    assert [entry["pass_rate"] for entry in adapted.rounds[1:]] == [0.25, 0.25]
    # The last fit's targets are softmax(12 A) against even attention.
    loss = adapted.rounds[-1]["epochs"][-1]["train"]["attention_loss"]
    assert loss == pytest.approx((np.log(2) + np.log(3)) / 2, abs=1e-4)


def test_fine_tuning_uses_the_adapted_targets(trained):
    """Passing words double their salience each round; failing ones keep it."""
    attention = {}
    for threshold in (0.0, 1.0):
        config = tiny_config(**PAPER, adaptation__threshold=threshold, adaptation__keep="last")
        adapted = adapt(trained.model, trained.history, trained.train, trained.validation, config)
        assert set(adapted.annotation.tolist()) == {0, 1 - 0.75 * threshold}
        attention[threshold] = np.mean(
            [max(share for _, share in text) for text in adapted.rounds[-1]["samples"]]
        )
    assert attention[1.0] < 0.85 < 0.95 < attention[0.0]


@pytest.mark.parametrize(("keep", "kept"), [("best", 0), ("last", 2)])
def test_which_round_is_kept(trained, keep, kept):
    spoiled = trained.train.take(np.arange(len(trained.train)))
    spoiled.per_row["label"] ^= 1
    config = tiny_config(**PAPER, adaptation__keep=keep)
    adapted = adapt(trained.model, trained.history, spoiled, trained.validation, config)
    assert adapted.kept_round == kept
    assert all(map(np.array_equal, adapted.model.weights, trained.model.weights)) == (kept == 0)


def test_the_signed_rule_on_a_worked_example():
    """ "good" passes in all 10 texts, and "film" in 5 of 10, so the list passes 75% of its tests.

    With 5 more texts at that rate, "good" is at 11/12, past the most trust, and "film" at 7/12.
    """
    config = tiny_config()
    rows = encoded(untrained(config), [("good film film a", "pos")] * 10, listed=["good", "film"])
    pushes = np.float32([[1, sign, sign, 9] for sign in [1, -1] * 5]).ravel()
    first = Verdict.untested(rows.per_word["annotation"], 3)
    verdict = signed_rule(first, pushes, rows, config.adaptation)
    assert verdict.steering.annotation[:4] == pytest.approx([2, 5 / 12, 5 / 12, 0])
    assert verdict.annotation[:8] == pytest.approx([1, 5 / 12, 5 / 12, 0, 1, 5 / 24, 5 / 24, 0])
    assert (verdict.contrast, verdict.steering.unseen_trust) == (3, pytest.approx(1.25))


@pytest.mark.parametrize("ngrams", [True, False])
def test_the_signed_rule_demotes_listed_words_that_say_nothing(trained, ngrams):
    config = tiny_config(ngrams__enabled=ngrams, adaptation__rounds=1, adaptation__epochs=1)
    rows = encoded(trained.model, reviews(400), listed=["good", "awful", "film", "the"])
    adapted = adapt(trained.model, trained.history, rows, trained.validation, config)
    words = rows.tables["folded"][rows.per_word["word"]]
    means = [adapted.annotation[words == w].mean() for w in (b"good", b"awful", b"film", b"the")]
    assert min(means[:2]) > 0.95 > 0.5 > max(means[2:])


def test_the_control_trains_on_without_a_list(trained):
    config = tiny_config(adaptation__rule="control", adaptation__rounds=1)
    rows = encoded(trained.model, reviews(60), listed=[])
    rounds = adapt(trained.model, trained.history, rows, rows, config).rounds
    assert [(len(entry["epochs"]), entry["lambda"]) for entry in rounds] == [(3, 3), (2, 3)]
