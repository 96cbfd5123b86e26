"""The exported graph: raw strings in, and outputs whose width never depends on the batch."""

import tensorflow as tf

from sana.corpus.vocabulary import word_ids, word_table
from sana.corpus.words import Words, split_words
from sana.models.text_model import TextModel

Outputs = dict[str, tf.Tensor]


class Signatures:
    def __init__(self, model: TextModel, cudnn: bool = False):
        self.network = model.network(cudnn)
        self.table = word_table(model.words)
        self._classes = model.classes
        self._max_words = model.max_words

    def serving_default(self, text: tf.Tensor) -> Outputs:
        return self._answer(self._run(split_words(text))["logits"])

    def serving_examples(self, examples: tf.Tensor) -> Outputs:
        features = tf.io.parse_example(examples, {"text": tf.io.FixedLenFeature([], tf.string)})
        return self.serving_default(features["text"])

    def explain(self, text: tf.Tensor) -> Outputs:
        words = split_words(text)
        outputs = self._run(words)
        logits = outputs["logits"]
        contributions = tf.gather(
            _centred(outputs["contributions"]), tf.argmax(logits, 1), axis=2, batch_dims=1
        )
        evidence = _evidence_json(
            words.first(self._max_words),
            tf.boolean_mask(outputs["attention"], outputs["mask"]),
            tf.boolean_mask(contributions, outputs["mask"]),
        )
        return self._answer(logits) | {
            "evidence": evidence,
            "classes": tf.tile([self._classes], [tf.shape(logits)[0], 1]),
            "logits": _centred(logits),
            "bias": tf.broadcast_to(_centred(outputs["bias"]), tf.shape(logits)),
            "truncated": words.folded.row_lengths() > self._max_words,
        }

    def _run(self, words: Words) -> Outputs:
        folded = words.folded[:, : self._max_words]
        ids = folded.with_values(word_ids(self.table, folded.values)).to_tensor()
        # The encoder needs one step even when no text has a word.
        return self.network(tf.pad(ids, [[0, 0], [0, tf.maximum(1 - tf.shape(ids)[1], 0)]]))

    def _answer(self, logits: tf.Tensor) -> Outputs:
        label = tf.gather(self._classes, tf.argmax(logits, 1))
        return {"label": label, "probabilities": tf.nn.softmax(logits)}


def _centred(values: tf.Tensor) -> tf.Tensor:
    """Softmax ignores a shift common to all classes, so that shift is no evidence."""
    return values - tf.reduce_mean(values, -1, keepdims=True)


def _evidence_json(words: Words, attention: tf.Tensor, contributions: tf.Tensor) -> tf.Tensor:
    """Returns one JSON array a row. A word holds no control character, so two escapes suffice."""
    raw = words.raw.values
    text = tf.strings.regex_replace(raw, r'["\\]', r"\\\0")
    fields = {
        '{"text":"': text,
        '","start":': tf.strings.as_string(words.starts.values),
        ',"end":': tf.strings.as_string(words.ends.values),
        ',"attention":': tf.strings.as_string(attention, precision=7, shortest=True),
        ',"contribution":': tf.strings.as_string(contributions, precision=7, shortest=True),
    }
    objects = tf.strings.join([*(part for field in fields.items() for part in field), "}"])
    rows = tf.strings.unsorted_segment_join(
        objects, words.raw.value_rowids(), words.raw.nrows(), separator=","
    )
    return tf.strings.join(["[", rows, "]"])
