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
from sana.training.checkpoints import Checkpoints
from sana.training.classification.objective import ClassifierObjective
from sana.training.classification.text_rows import class_weights, label_shares, label_table
from sana.training.devices import on_devices, strategy_named
from sana.training.loop import TrainingLoop
from sana.training.rows import Rows


def setup(problem: Problem) -> dict:
    config = resolve_config(overrides=problem.settings)
    strategy_named(config.runtime.strategy)
    model = on_devices(read_model(problem.folder / "model.npz"), config)
    per_word = {"word_ids": problem.word_ids, "annotation": problem.annotation}
    contrast = np.full(len(problem.labels), config.supervision.contrast, np.float32)
    rows = Rows(problem.lengths, per_word, {"label": problem.labels, "contrast": contrast})
    objective = ClassifierObjective(
        model,
        class_weights(rows, problem.classes, config),
        label_shares(label_table(rows, len(problem.classes))),
        config.supervision.weight,
        config.supervision.skip_unlisted_texts,
    )
    loop = TrainingLoop(objective, config, rows.signature(), Checkpoints())
    effects, epochs = loop.compile(objective.word_effects), count()
    forward = loop.compile(objective.logits)
    parts = loop.compile(
        lambda batch: {k: v for k, v in model(batch["word_ids"]).items() if k != "bias"}
    )

    @tf.function(input_signature=[tf.TensorSpec(None), tf.TensorSpec(None), tf.TensorSpec(None)])
    def test_one(attention: tf.Tensor, word_logits: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
        changed = tf.tensordot(attention / tf.reduce_sum(attention), word_logits, 1)
        return total_variation(logits, changed + model.head.bias.value)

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
