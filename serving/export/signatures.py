"""The exported graph: raw strings in, and outputs whose width never depends on the batch."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from sana.corpus.words import split_words
from sana.models.classifier.text_classifier import TextClassifier
from sana.serving.export.evidence_json import evidence_json, joined, number, quoted

Outputs = dict[str, tf.Tensor]
Endpoints = dict[str, Callable[[tf.Tensor], Outputs]]  # Each takes `text`.


class Signatures:
    def __init__(self, model: TextClassifier, abstain_below: float = 0.0):
        self._model, self._abstain_below = model, abstain_below
        self._outline = outline = model.outline
        self.resources, self.words = model.resources(), model.encoder.blueprint.words
        # What a caller of the signatures needs to know.
        self.facts: dict[str, Any] = {
            "task": "classification",
            "classes": outline.classes,
            "max_words": outline.max_words,
            "thresholds": model.calibration.thresholds if outline.multi_label else None,
            "abstain_below": abstain_below,
            "encoder": model.settings.encoder,
            "costly": model.encoder.is_costly,
        }
        names = ("serving_default", "explain", "explain_all")
        self.endpoints: Endpoints = {name: getattr(self, name) for name in names}

    def serving_default(self, text: tf.Tensor) -> Outputs:
        return self._answer(self.logits(text)["logits"])

    def logits(self, text: tf.Tensor) -> Outputs:
        return {"logits": self._model.read(split_words(text).first(self._outline.max_words)).logits}

    def explain(self, text: tf.Tensor) -> Outputs:
        return self._explain(text, every_class=False)

    def explain_all(self, text: tf.Tensor) -> Outputs:
        return self._explain(text, every_class=True)

    def _explain(self, text: tf.Tensor, every_class: bool) -> Outputs:
        whole = split_words(text)
        words = whole.first(self._outline.max_words)
        reading = self._model.read(words)
        logits, columns, wanted = reading.logits, tf.argmax(reading.logits, 1)[:, None], None
        if every_class or self._outline.multi_label:
            wanted = tf.ones_like(logits, tf.bool) if every_class else self._given(logits)
            others, wanted = _true_columns(wanted)
            columns = tf.concat([columns, others], 1)
        attention, contributions = self._model.evidence(reading, columns)
        fields = {"attention": number(attention), "contribution": number(contributions[:, 0])}
        if wanted is not None:
            rows = words.raw.value_rowids()
            cells = tf.where(tf.gather(wanted, rows))
            names = tf.gather(quoted(self._outline.classes), tf.gather(others, rows))
            values = number(tf.gather_nd(contributions[:, 1:], cells))
            items = tf.strings.join([tf.gather_nd(names, cells), values], ":")
            fields["contributions"] = joined(items, cells[:, 0], tf.size(rows), "{}")
        return self._answer(logits) | {
            "evidence": evidence_json(words, fields),
            "classes": tf.tile([self._outline.classes], [tf.shape(logits)[0], 1]),
            "logits": logits,
            "bias": tf.tile(self._model.bias[None], [tf.shape(logits)[0], 1]),
            "truncated": whole.folded.row_lengths() > self._outline.max_words,
        }

    def _answer(self, logits: tf.Tensor) -> Outputs:
        outputs = {"label": tf.gather(self._outline.classes, tf.argmax(logits, 1))}
        if self._outline.multi_label:
            probabilities, cells = tf.sigmoid(logits), tf.where(self._given(logits))
            names = tf.gather(quoted(self._outline.classes), cells[:, 1])
            outputs["labels"] = joined(names, cells[:, 0], tf.shape(logits)[0], "[]")
            confidence = tf.reduce_min(tf.maximum(probabilities, 1 - probabilities), 1)
        else:
            probabilities = tf.nn.softmax(logits)
            confidence = tf.reduce_max(probabilities, 1)
        if self._abstain_below:
            outputs["abstained"] = confidence < self._abstain_below
        return outputs | {"probabilities": probabilities}

    def _given(self, logits: tf.Tensor) -> tf.Tensor:
        return tf.sigmoid(logits) >= self._model.calibration.thresholds


def _true_columns(flags: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns each row's True columns in order, padded with others, and which are the True ones."""
    ones = tf.cast(flags, tf.int32)
    most = tf.reduce_max(tf.pad(tf.reduce_sum(ones, 1), [[1, 0]], constant_values=1))
    found, columns = tf.math.top_k(ones, most)
    return tf.cast(columns, tf.int64), found > 0
