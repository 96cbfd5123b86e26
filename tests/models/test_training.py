import numpy as np
import pytest

from sana import SanaError
from sana.models.training import distil, loop_rows, make_loop, train_model
from support import encoded, reviews, tiny_config, untrained


def attention_on(model, rows, config):
    loop, task = make_loop(model, loop_rows(model, rows), config)
    flat = loop.apply_to_words(loop.compile(task.word_effects), loop_rows(model, rows), "")
    return flat["attention"][rows.per_word["annotation"] > 0].mean()


def test_supervision_moves_attention_onto_listed_words():
    shares = []
    for weight in (0.0, 1.0):
        config = tiny_config(supervision__weight=weight, training__epochs=6)
        model = untrained(config)
        # The word says nothing about the label, so only supervision can favour it.
        rows = encoded(model, [row for row in reviews(600) if "actor" in row[0]], listed=["actor"])
        shares.append(
            attention_on(train_model(model, rows, rows.take(np.arange(9)), config)[0], rows, config)
        )
    assert shares[0] < 0.2 < 0.4 < shares[1]


def test_the_loop_traces_once_stops_early_and_keeps_the_best(trained):
    config = tiny_config(training__patience=2)
    model = untrained(config)
    flipped = [(text, "pos" if label == "neg" else "neg") for text, label in reviews(120)]
    validation = loop_rows(model, encoded(model, flipped), 3)
    train = loop_rows(model, trained.train, 3)
    loop, _ = make_loop(model, train, config)
    history = loop.fit(train, validation, epochs=30)
    assert len(history) == 3
    assert loop.train_step.experimental_get_tracing_count() == 1
    assert loop.evaluate(validation) == history[0]["validation"] != history[-1]["validation"]
    # Too few validation rows to choose by: the full length.
    assert len(loop.fit(train, validation.take(np.arange(20)), 5)) == 5


def test_a_resumed_fit_equals_an_uninterrupted_one(trained, tmp_path, caplog):
    def stop_after_first(epoch):
        raise KeyboardInterrupt

    caplog.set_level("INFO", "sana")
    arguments = untrained(tiny_config()), trained.train, trained.validation, tiny_config(), tmp_path
    with pytest.raises(KeyboardInterrupt):
        train_model(*arguments, stop_after_first)
    model, history = train_model(*arguments)
    assert "after epoch 1" in caplog.text
    assert history == trained.history
    for resumed, whole in zip(model.weights, trained.model.weights, strict=True):
        np.testing.assert_array_equal(resumed, whole)


def test_a_loss_that_is_not_finite_stops_with_a_message(trained):
    config = tiny_config(training__learning_rate=1e38)
    with pytest.raises(SanaError, match="loss is not finite"):
        train_model(untrained(config), trained.train, trained.validation, config)


@pytest.mark.parametrize("tune", [False, True])
def test_pretrained_vectors_add_words_and_stay_fixed_unless_tuned(trained, tune):
    config = tiny_config(model__tune_vectors=tune, training__epochs=1)
    vectors = {"the": np.float32([1, 2, 3]), "extra": np.float32([4, 5, 6])}
    model = untrained(config, vectors=vectors)
    assert model.words == [*trained.model.words, "extra"]
    after = train_model(model, trained.train, trained.validation, config)[0]
    moved = (model.network().embeddings.numpy() != after.network().embeddings.numpy()).any(1)
    assert (moved[2], moved[3], moved[-1]) == (tune, True, False)


def test_distilling_marks_the_most_attended_word_fully(trained):
    (annotation,) = distil(trained.model, [trained.train], tiny_config())
    assert all(row.max() == 1 and row.min() == 0 for row in trained.train.split(annotation))
    assert annotation[trained.train.per_word["annotation"] > 0].mean() > 0.9


def test_batches_cover_each_row_once_with_little_padding(trained):
    rows = trained.train
    batches = rows.shuffled_batches(16, [0])
    assert sorted(np.concatenate(batches)) == list(range(len(rows)))
    assert (
        sum(batch["word"].numpy().size for batch in rows.dataset(batches))
        < 1.1 * rows.lengths.sum()
    )
