"""Finds the words and phrases that a list tells the model to ignore."""

import tensorflow as tf

from sana.core.config import LATEST_SPLITTER
from sana.corpus.lexicons.phrases import PhraseTable, folded_phrases
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.words import folded_words


class IgnoredWords(PhraseTable):
    def __init__(self, word_list: WordList, splitter: int = LATEST_SPLITTER):
        entries = word_list.ignored
        if entries and word_list.literal:
            phrases = [" ".join(words) for words in folded_words(entries, splitter)]
        else:
            phrases = folded_phrases(entries, splitter)
        super().__init__(phrases, word_list.literal)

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
