"""Finds the words and phrases that a list tells the model to ignore."""

from collections.abc import Sequence

import tensorflow as tf

from sana.corpus.vocabulary import UNKNOWN_ID, word_table
from sana.corpus.words import folded_words


class IgnoredWords:
    """Runs in the graph, so that training and the exported model drop the same words."""

    def __init__(self, entries: Sequence[str]):
        phrases = [words for words in folded_words(entries) if words] if entries else []
        self._lengths = sorted({len(words) for words in phrases})
        self.table = word_table(sorted({" ".join(words) for words in phrases}))

    def kept(self, words: tf.RaggedTensor) -> tf.Tensor:
        """Returns True for each of the folded `words.values` that no entry covers."""
        count, rows = tf.size(words.values), words.value_rowids()
        covered = tf.zeros([count], tf.bool)
        for length in self._lengths:
            padded = tf.concat([words.values, tf.fill([length], "")], 0)
            phrases = tf.strings.join([padded[i : i + count] for i in range(length)], " ")
            last_rows = tf.pad(rows, [[0, length]], constant_values=-1)[length - 1 : -1]
            starts = (self.table.lookup(phrases) != UNKNOWN_ID) & (rows == last_rows)
            for offset in range(length):
                covered |= tf.pad(starts, [[offset, 0]])[:count]
        return ~covered


def keep_words(words: tf.RaggedTensor, kept: tf.Tensor) -> tf.RaggedTensor:
    places = tf.where(kept)[:, 0]
    return tf.RaggedTensor.from_value_rowids(
        tf.gather(words.values, places),
        tf.gather(words.value_rowids(), places),
        words.nrows(),
        validate=False,
    )
