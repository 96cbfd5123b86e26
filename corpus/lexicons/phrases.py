"""Finds words and phrases in the graph, so that training and the exported model find the same."""

from collections.abc import Sequence

import tensorflow as tf

from sana.corpus.vocabulary import FIRST_WORD_ID, word_table
from sana.corpus.words import folded_words


def folded_phrases(entries: Sequence[str]) -> list[str]:
    """Returns each entry as its folded words, joined by spaces."""
    return [" ".join(words) for words in folded_words(entries)] if entries else []


class PhraseTable:
    """Takes distinct `folded_phrases`, none of them empty."""

    def __init__(self, phrases: Sequence[str]):
        self._lengths = sorted({phrase.count(" ") + 1 for phrase in phrases})
        self.table = word_table(phrases)

    def find(self, words: tf.RaggedTensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns each word of each match, as its place in `words.values` and its phrase."""
        count, rows = tf.size(words.values), words.value_rowids()
        places, phrases = [tf.zeros([0], tf.int64)], [tf.zeros([0], tf.int32)]
        for length in self._lengths:
            padded = tf.concat([words.values, tf.fill([length], "")], 0)
            joined = tf.strings.join([padded[i : i + count] for i in range(length)], " ")
            last_rows = tf.pad(rows, [[0, length]], constant_values=-1)[length - 1 : -1]
            found = self.table.lookup(joined) - FIRST_WORD_ID
            starts = tf.where((found >= 0) & (rows == last_rows))[:, 0]
            places += [starts + offset for offset in range(length)]
            phrases += [tf.gather(found, starts)] * length
        return tf.concat(places, 0), tf.concat(phrases, 0)
