"""The fitted n-gram path, and its scores in the graph."""

from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from sana.models.classifier.ngram_features import (
    SPANS,
    Features,
    find_features,
    share_among_words,
    slot_keys,
    word_hashes,
)


@dataclass(frozen=True)
class NgramPath:
    keys: np.ndarray  # (features,), sorted
    rarity: np.ndarray  # (features,)
    kernel: np.ndarray  # (features, classes); under softmax, centred over the classes.
    bias: np.ndarray  # (classes,)


class NgramScorer(tf.Module):
    def __init__(self, keys: np.ndarray, rarity: np.ndarray, kernel: np.ndarray):
        super().__init__()
        self.keys, self.rarity, self.kernel = (
            tf.Variable(values, trainable=False) for values in (keys, rarity, kernel)
        )

    def features(self, words: tf.RaggedTensor) -> Features:
        rows = words.value_rowids()
        keys = slot_keys(word_hashes(words.values), rows)
        return find_features(keys, rows, self.keys.read_value(), self.rarity)

    def scores(self, features: Features, texts: tf.Tensor) -> tf.Tensor:
        """Returns (texts, classes), without the bias."""
        # After one sparse read of a variable, TensorFlow would copy it for every whole read.
        kernel = self.kernel.read_value()
        weighted = features.values[:, None] * tf.gather(kernel, features.ids)
        return tf.math.unsorted_segment_sum(weighted, features.rows, texts)

    def word_scores(self, features: Features, words: tf.Tensor, columns: tf.Tensor) -> tf.Tensor:
        """Splits `scores` by word, for each text's classes in `columns`, which is (texts, n)."""
        cells = features.ids[:, None] * self.kernel.shape[1] + tf.gather(columns, features.rows)
        each = tf.gather(tf.reshape(self.kernel, [-1]), cells)
        each *= (features.values / features.counts)[:, None]
        slots = tf.math.unsorted_segment_sum(
            tf.gather(each, features.entries), features.places, words * len(SPANS)
        )
        width = tf.shape(columns, tf.int64)[1]
        return share_among_words(tf.reshape(slots, [words, len(SPANS), width]))
