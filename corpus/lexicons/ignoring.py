"""Finds the words that a list tells the model to ignore."""

import tensorflow as tf

from sana.core.config import LATEST_SPLITTER
from sana.corpus.lexicons.entry_table import EntryTable
from sana.corpus.lexicons.patterns import plain_text
from sana.corpus.lexicons.phrases import binding_phrases, folded_phrases
from sana.corpus.lexicons.spans import Located
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.words import Words, folded_words


def ignored_phrases(word_list: WordList, splitter: int) -> list[str]:
    if word_list.ignored and word_list.literal:
        texts = list(map(plain_text, word_list.ignored))
        return [" ".join(words) for words in folded_words(texts, splitter)]
    return folded_phrases(word_list.ignored, splitter)


class IgnoredWords:
    """A word that a binding entry covers is never ignored, so nothing hides it from its rule."""

    def __init__(self, word_list: WordList, splitter: int = LATEST_SPLITTER, limit: int = 2**31):
        phrases = ignored_phrases(word_list, splitter)
        self._ignored = EntryTable(phrases, None, word_list.literal) if phrases else None
        self._binding = None
        if phrases and word_list.binding:
            self._binding = EntryTable(binding_phrases(word_list, splitter), limit)

    def resources(self) -> list:
        tables = filter(None, [self._ignored, self._binding])
        return [resource for table in tables for resource in table.resources()]

    def kept(self, words: Words) -> tf.Tensor:
        """Returns True for each of the words, end to end, that the model reads."""
        if not self._ignored:
            return tf.ones(tf.shape(words.folded.values), tf.bool)
        located = Located.of(words)
        kept = ~_covered(self._ignored, located)
        return kept | _covered(self._binding, located) if self._binding else kept


def _covered(table: EntryTable, located: Located) -> tf.Tensor:
    places = table.find(located).places
    return tf.math.unsorted_segment_sum(tf.ones_like(places), places, tf.size(located.rows)) > 0


def keep_words(words: tf.RaggedTensor, kept: tf.Tensor) -> tf.RaggedTensor:
    places = tf.where(kept)[:, 0]
    return tf.RaggedTensor.from_value_rowids(
        tf.gather(words.values, places),
        tf.gather(words.value_rowids(), places),
        words.nrows(),
        validate=False,
    )
