import numpy as np
import pytest

from sana.models.adaptation import adapt
from support import encoded, tiny_config, untrained


def test_two_rounds_on_a_worked_example():
    """With even attention and u = (0, 6) for "good", else 0, the class gap is 6 * its share.

    "good the": without "good" p falls from 0.953 to 0.5 (passes); without "the" it rises to 0.998.
    "good good a": without one "good" p falls from 0.982 to 0.953 (fails). "a" is not listed.
    """
    config = tiny_config(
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
        20.0 * (np.arange(len(model.words) + 2) == rows.per_word["word_ids"][0])[:, None]
    )
    network.encoder.directions[0].cell.kernel.assign([[1.0]])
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
        config = tiny_config(adaptation__threshold=threshold, adaptation__keep="last")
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
    config = tiny_config(adaptation__keep=keep)
    adapted = adapt(trained.model, trained.history, spoiled, trained.validation, config)
    assert adapted.kept_round == kept
    assert all(map(np.array_equal, adapted.model.weights, trained.model.weights)) == (kept == 0)
