"""The exported graph: raw strings in, and outputs whose width never depends on the batch."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from sana.corpus.words import Words, by_text, encode, is_cut, split_words
from sana.models.classifier.text_classifier import Reading, TextClassifier
from sana.serving.export.evidence_json import evidence_json, joined, number, quoted
from sana.serving.export.leading_evidence import leading_evidence
from sana.serving.model_info import MAX_CONTRIBUTIONS, SERVED_EVIDENCE_NUMBERS, TOO_MUCH_EVIDENCE

Outputs = dict[str, tf.Tensor]
Endpoints = dict[str, Callable[[tf.Tensor], Outputs]]  # Each takes `text`.
_NUMBERS_A_WORD = 4  # `start`, `end`, `attention` and `contribution`.


class Signatures:
    def __init__(self, model: TextClassifier, abstain_below: float = 0.0):
        self._model, self._abstain_below = model, abstain_below
        self._outline = outline = model.outline
        self._decision = model.calibration.decision(outline.classes, outline.multi_label)
        self.resources, self.words = model.resources(), model.encoder.blueprint.words
        # A variable, so that our own loaders can turn it on and a server's callers cannot.
        self.whole_evidence = tf.Variable(False, trainable=False)
        # What a caller of the signatures needs to know.
        self.facts: dict[str, Any] = {
            "task": "classification",
            "classes": outline.classes,
            "renamed": outline.renamed,
            "max_words": outline.max_words,
            **self._decision.to_info(),
            "abstain_below": abstain_below,
            "encoder": model.settings.encoder,
            "revision": model.encoder.revision,
            "costly": model.encoder.is_costly,
            "bfloat16": model.encoder.allows_bfloat16,
            "attended_words": model.settings.attended_words,
            "operations": model.encoder.operations(model.settings.attended_words),
        }
        # One trace serves every signature, and each drops the parts that it does not use.
        texts = [tf.TensorSpec([None], tf.string)]
        self._traced = tf.function(self._read_flat, texts, autograph=False)
        names = ("serving_default", "explain", "explain_all")
        self.endpoints: Endpoints = {name: getattr(self, name) for name in names}

    def serving_default(self, text: tf.Tensor) -> Outputs:
        words, reading, _ = self._read(text)
        return self._answer(reading, words)[0]

    def logits(self, text: tf.Tensor) -> Outputs:
        return {"logits": self._read(text)[1].logits}

    def explain(self, text: tf.Tensor) -> Outputs:
        return self._explain(text, every_class=False)

    def explain_all(self, text: tf.Tensor) -> Outputs:
        return self._explain(text, every_class=True)

    def _read(self, text: tf.Tensor) -> tuple[Words, Reading, tf.Tensor]:
        """Returns the words that are read, their reading, and which texts had more."""
        words, reading, truncated = self._traced(text)
        count, (rows, kept) = tf.size(text, tf.int64), reading.words
        kept = tf.RaggedTensor.from_value_rowids(kept, rows, count, validate=False)
        return by_text(words[0], text, *words[1:]), reading._replace(words=kept), truncated

    def _read_flat(self, text: tf.Tensor) -> tuple[list[tf.Tensor], Reading, tf.Tensor]:
        """A ragged result would lose its row numbers, which take much memory to find again."""
        whole, limit = split_words(text, self._outline.splitter), self._outline.max_words
        words, truncated = whole.first(limit), is_cut(text) | (whole.folded.row_lengths() > limit)
        reading = self._model.read(words)
        reading = reading._replace(words=(reading.words.value_rowids(), reading.words.values))
        return (
            [words.raw.value_rowids(), *(part.values for part in words.by_word())],
            reading,
            truncated,
        )

    def _explain(self, text: tf.Tensor, every_class: bool) -> Outputs:
        words, reading, truncated = self._read(text)
        (answer, column), logits = self._answer(reading, words), reading.logits
        columns, wanted = column[:, None], None
        by_class = every_class or self._outline.multi_label
        limit = self._explained_words(len(self._outline.classes) if by_class else 0)
        shown = words.first(limit)
        if by_class:
            given = self._reached(answer["probabilities"])
            others, wanted = _true_columns(tf.ones_like(given) if every_class else given)
            sizes = shown.raw.row_lengths() * tf.shape(others, tf.int64)[1]
            fits = tf.Assert(tf.reduce_all(sizes <= MAX_CONTRIBUTIONS), [TOO_MUCH_EVIDENCE])
            with tf.control_dependencies([fits]):  # No large tensor is made before the check.
                others, wanted = tf.identity(others), tf.identity(wanted)
            columns = tf.concat([columns, others], 1)
        attention, contributions = leading_evidence(self._model, words, reading, columns, limit)
        fields = {"attention": number(attention), "contribution": number(contributions[:, 0])}
        if wanted is not None:
            rows = shown.raw.value_rowids()
            cells = tf.where(tf.gather(wanted, rows))
            names = tf.gather(quoted(self._outline.classes), tf.gather(others, rows))
            values = number(tf.gather_nd(contributions[:, 1:], cells))
            items = tf.strings.join([tf.gather_nd(names, cells), values], ":")
            fields["contributions"] = joined(items, cells[:, 0], tf.size(rows), "{}")
        return answer | {
            "evidence": evidence_json(shown, fields),
            "evidence_cut": words.raw.row_lengths() > limit,
            "classes": tf.tile([self._outline.classes], [tf.shape(logits)[0], 1]),
            "logits": logits,
            "bias": tf.tile(self._model.bias[None], [tf.shape(logits)[0], 1]),
            "truncated": truncated,
        }

    def _explained_words(self, classes: int) -> tf.Tensor:
        """Returns how many of a text's words get evidence, if each may hold `classes` values."""
        served = SERVED_EVIDENCE_NUMBERS // (_NUMBERS_A_WORD + classes)
        return tf.cast(tf.where(self.whole_evidence, self._outline.max_words, served), tf.int64)

    def _answer(self, reading: Reading, words: Words) -> tuple[Outputs, tf.Tensor]:
        """Returns the outputs of every signature, and the column of each text's `label`."""
        logits, is_multi_label, rules = reading.logits, self._outline.multi_label, self._model.rules
        probabilities = tf.sigmoid(logits) if is_multi_label else tf.nn.softmax(logits)
        # With several labels, another class may be as sure as the rule's.
        ruled = tf.gather(np.array([-1, *rules.classes], np.int64), reading.rules + 1)
        column = tf.where(ruled < 0, self._column(logits, probabilities), ruled)
        outputs = {
            "label": tf.gather(self._outline.classes, column),
            "probabilities": probabilities,
            "blank": words.folded.row_lengths() == 0,
            "rule": tf.gather(encode(["", *rules.entries]), reading.rules + 1),
        }
        if known := self._model.familiarity:  # Models of formats 1 and 2 have none.
            outputs["unfamiliar"] = known.unfamiliar(reading.words, reading.attended["mean_state"])
        if is_multi_label:
            cells = tf.where(self._reached(probabilities))
            names = tf.gather(quoted(self._outline.classes), cells[:, 1])
            outputs["labels"] = joined(names, cells[:, 0], tf.shape(logits)[0], "[]")
            confidence = tf.reduce_min(tf.maximum(probabilities, 1 - probabilities), 1)
        else:
            confidence = tf.gather(probabilities, column, batch_dims=1)
        if self._abstain_below:
            outputs["abstained"] = (confidence < self._abstain_below) & (ruled < 0)
        return outputs, column

    def _column(self, logits: tf.Tensor, probabilities: tf.Tensor) -> tf.Tensor:
        """Follows `Decision.given`. With several labels, it takes the likeliest that is given."""
        if not self._decision.job_thresholds:
            return tf.argmax(logits, 1)
        ranks, scores = 2 * tf.cast(self._reached(probabilities), tf.int32), logits
        if not self._outline.multi_label:
            ranks = tf.where(np.isnan(self._decision.thresholds), 1, ranks)
            scores = probabilities * self._decision.scales
        is_first = ranks == tf.reduce_max(ranks, 1, keepdims=True)
        return tf.argmax(tf.where(is_first, scores, scores.dtype.min), 1)

    def _reached(self, probabilities: tf.Tensor) -> tf.Tensor:
        return probabilities >= np.nan_to_num(self._decision.thresholds, nan=2)


def _true_columns(flags: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns each row's True columns in order, padded with others, and which are the True ones."""
    ones = tf.cast(flags, tf.int32)
    most = tf.reduce_max(tf.pad(tf.reduce_sum(ones, 1), [[1, 0]], constant_values=1))
    found, columns = tf.math.top_k(ones, most)
    return tf.cast(columns, tf.int64), found > 0
