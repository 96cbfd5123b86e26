"""Finds the words and phrases that a list tells the model to ignore."""

from collections.abc import Sequence

import tensorflow as tf

from sana.corpus.lexicons.phrases import PhraseTable, folded_phrases


class IgnoredWords(PhraseTable):
    def __init__(self, entries: Sequence[str]):
        super().__init__(sorted(set(filter(None, folded_phrases(entries)))))

    def kept(self, words: tf.RaggedTensor) -> tf.Tensor:
        """Returns True for each of the folded `words.values` that no entry covers."""
        places = self.find(words)[0]
        return (
            tf.math.unsorted_segment_sum(tf.ones_like(places), places, tf.size(words.values)) == 0
        )


def keep_words(words: tf.RaggedTensor, kept: tf.Tensor) -> tf.RaggedTensor:
    places = tf.where(kept)[:, 0]
    return tf.RaggedTensor.from_value_rowids(
        tf.gather(words.values, places),
        tf.gather(words.value_rowids(), places),
        words.nrows(),
        validate=False,
    )
