"""SANA's own code paths, with no setting of their own."""

from itertools import count

import numpy as np
import tensorflow as tf
from protocol import Problem, serve

import sana
from sana.core.settings import resolve_config
from sana.corpus.words import encode
from sana.models.layers.equations import total_variation
from sana.models.model_file import read_model
from sana.models.training import make_loop
from sana.training.devices import strategy_named
from sana.training.rows import Rows


def setup(problem: Problem) -> dict:
    config = resolve_config(overrides=problem.settings)
    strategy_named(config.runtime.strategy)
    salience = config.supervision.contrast * problem.annotation
    per_word = {"word_ids": problem.word_ids, "salience": salience}
    rows = Rows(problem.lengths, per_word, {"label": problem.labels})
    loop, task = make_loop(read_model(problem.folder / "model.npz"), rows, config)
    effects, epochs = loop.compile(task.word_effects), count()
    forward = loop.compile(task.logits)
    parts = loop.compile(
        lambda batch: {k: v for k, v in task.model(batch["word_ids"]).items() if k != "bias"}
    )

    @tf.function(input_signature=[tf.TensorSpec(None), tf.TensorSpec(None), tf.TensorSpec(None)])
    def test_one(attention: tf.Tensor, word_logits: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
        changed = tf.tensordot(attention / tf.reduce_sum(attention), word_logits, 1)
        return total_variation(logits, changed + task.model.head.bias.value)

    def literal() -> None:
        """Algorithm 1 as printed: one run of the head for each annotated word."""
        marks = rows.split(problem.annotation)
        for indices, outputs in loop.apply(parts, rows):
            for row, index in enumerate(indices):
                for word in np.flatnonzero(marks[index]):
                    attention = outputs["attention"][row].copy()
                    attention[word] = 0
                    test_one(attention, outputs["word_logits"][row], outputs["logits"][row])

    predictor = sana.load(problem.folder / "model")
    signatures = tf.saved_model.load(str(problem.folder / "model"))
    texts = sorted(problem.texts[:512], key=len)
    batches = [encode(texts[start : start + 32]) for start in range(0, len(texts), 32)]
    return {
        "epoch": lambda: loop.train_epoch(rows, (0, 0, next(epochs)), ""),
        "forward": lambda: list(loop.apply(forward, rows)),
        "sweep": lambda: loop.apply_to_words(effects, rows, ""),
        "literal": literal,
        "serving_default": lambda: [
            signatures.signatures["serving_default"](text=b) for b in batches
        ],
        "explain": lambda: [signatures.signatures["explain"](text=b) for b in batches],
        "batch": lambda: predictor.probabilities(problem.texts),
        "single": lambda: [predictor.probabilities([text]) for text in problem.texts[:100]],
        "explain_one": lambda: predictor.predict([problem.review]),
    }


if __name__ == "__main__":
    serve(setup)
