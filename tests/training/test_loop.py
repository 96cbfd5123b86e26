from dataclasses import replace

import numpy as np
import pytest

from sana import SanaError
from sana.serving.runtime.live_predictor import LivePredictor
from sana.training.checkpoints import Checkpoints
from sana.training.classification.task import distil
from sana.training.path import fit, task_for
from sana.training.plan import Plan, make_plan
from sana.training.rounds import untested
from sana.training.task import Start
from support import annotated, encoded, reviews, tiny_config


def learner_for(rows, config):
    task, plan = task_for(config), make_plan(rows.data, rows.validation, config)
    model = task.start(rows.data, rows.word_list, Start(), config)
    return task.learner(
        model, task.rows(model, rows.rows, plan.order), plan, config, Checkpoints(), None
    )


def test_supervision_moves_attention_onto_listed_words():
    # The word says nothing about the label, so only supervision can favour it.
    pairs, shares = [row for row in reviews(600) if "actor" in row[0]], []
    for weight in (0.0, 1.0):
        config = tiny_config(supervision__weight=weight, training__epochs=6)
        model = fit(annotated(pairs[9:], config, ["actor"], pairs[:9]), config).model
        found = LivePredictor(model).predict(text for text, _ in pairs)
        shares.append(
            np.mean([w.attention for p in found for w in p.evidence if w.text == "actor"])
        )
    assert shares[0] < 0.2 < 0.4 < shares[1]


def test_the_loop_traces_once_stops_early_and_keeps_the_best():
    config = tiny_config(training__patience=2, training__epochs=6)
    flipped = [(text, "pos" if label == "neg" else "neg") for text, label in reviews(120, 1)]
    learner = learner_for(annotated(reviews(300), config, validation=flipped), config)
    loop, (fold,) = learner.loop, learner.inputs(untested(learner))
    history, (best,) = loop.fit([fold], [loop.weights()], learner.plan)
    assert len(history) == 3
    assert loop.train_step.experimental_get_tracing_count() == 1
    loop.load(best)
    losses = loop.apply_to_rows(loop.compile(loop.objective.measure), fold.judged)["task_loss"]
    first, *_, last = (epoch["validation"]["task_loss"] for epoch in history)
    assert first == losses.mean(dtype=float) != last
    # Too few validation rows to choose by: the full length.
    few = fold._replace(judged=fold.judged.take(np.arange(20)))
    plan = replace(Plan.unjudged(320), folds=np.repeat([-1, 0], [300, 20]))
    assert len(loop.fit([few], [best], plan)[0]) == 6


def test_a_loss_that_is_not_finite_stops_with_a_message(trained):
    with pytest.raises(SanaError, match="loss is not finite"):
        fit(trained.rows, tiny_config(training__learning_rate=1e38))


@pytest.mark.parametrize("tune", [False, True])
def test_pretrained_vectors_add_words_and_stay_fixed_unless_tuned(trained, tune):
    config, rows = tiny_config(model__tune_vectors=tune, training__epochs=1), trained.rows
    start = Start(vectors={"the": np.float32([1, 2, 3]), "extra": np.float32([4, 5, 6])})
    before = task_for(config).start(rows.data, rows.word_list, start, config).encoder
    words = before.blueprint.words
    assert words == [*trained.model.encoder.blueprint.words, "extra"]
    after = fit(rows, config, start).model.encoder
    moved = (before.embeddings.numpy() != after.embeddings.numpy()).any(1)[2:]
    assert [moved[words.index(word)] for word in ("the", "film", "extra")] == [tune, True, False]


def test_distilling_marks_the_most_attended_word_fully(trained):
    annotations = distil(trained.model, trained.rows.data, tiny_config())
    assert all(row.max() == 1 and row.min() == 0 for row in annotations)
    listed = np.concatenate([row.marks["annotation"] for row in trained.rows.data]) > 0
    assert np.concatenate(annotations)[listed].mean() > 0.9


def test_batches_cover_each_row_once_with_little_padding(trained):
    rows = encoded(trained.model, reviews(300))
    batches = rows.shuffled_batches(16, [0])
    assert sorted(np.concatenate(batches)) == list(range(len(rows)))
    padded = sum(batch["word"].numpy().size for batch in rows.padded(batches))
    assert padded < 1.1 * rows.lengths.sum()
