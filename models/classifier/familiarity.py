"""Says whether a text is unlike those that the model was trained on."""

from dataclasses import dataclass, field

import numpy as np
import tensorflow as tf

from sana.models.classifier.ngram_features import word_hashes

HAS_LETTER = r"(?s).*\pL.*"


@dataclass(frozen=True)
class Familiarity:
    """A text is unfamiliar if too many of its words are unknown, or if it is far from every group.

    Only words with a letter count, and the share is unknown / (words + 1).
    """

    words: np.ndarray  # The known words' hashes, sorted.
    most_unknown: np.ndarray  # ()
    groups: np.ndarray  # (groups, features): mean directions of similar texts. There may be none.
    least_cosine: np.ndarray  # ()
    # A text much shorter than the training texts lies far from them all, whatever it says.
    fewest_words: np.ndarray = field(default_factory=lambda: np.ones((), np.float32))

    def unfamiliar(self, words: tf.RaggedTensor, mean_states: tf.Tensor) -> tf.Tensor:
        """Takes folded words. A text with no word is never unfamiliar."""
        rows, texts = words.value_rowids(), words.nrows()
        known, hashes = tf.constant(np.r_[-1, self.words]), word_hashes(words.values)[:, 0]
        slots = tf.searchsorted(known, hashes, side="right") - 1
        others = tf.where(tf.gather(known, slots) != hashes)[:, 0]
        is_unknown = tf.strings.regex_full_match(tf.gather(words.values, others), HAS_LETTER)
        kinds = tf.one_hot(tf.cast(is_unknown, tf.int32), 2)
        marks, unknown = tf.unstack(
            tf.math.unsorted_segment_sum(kinds, tf.gather(rows, others), texts), 2, 1
        )
        lengths = tf.cast(words.row_lengths(), tf.float32)
        found = unknown > self.most_unknown * (lengths - marks + 1)
        if len(self.groups):
            cosines = tf.math.l2_normalize(mean_states, 1) @ self.groups.T
            found |= (tf.reduce_max(cosines, 1) < self.least_cosine) & (
                lengths >= self.fewest_words
            )
        return found
