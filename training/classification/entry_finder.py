"""Finds a list's entries among the rows that a classifier trains on."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from sana.corpus.lexicons.entry_table import EntryTable
from sana.corpus.lexicons.ignoring import IgnoredWords
from sana.corpus.lexicons.spans import Located
from sana.corpus.words import Words, traced_splitter
from sana.models.classifier.outline import Outline
from sana.models.classifier.text_classifier import TextClassifier
from sana.training.rows import Rows

_MATCHED_WORDS, _SPLIT_TEXTS = 1_000_000, 2000  # At a time.
_Part = tuple[int, Located, tf.Tensor | None]  # Its first word's place, and which words are kept.
_table = lru_cache(8)(EntryTable)


class Hits(NamedTuple):
    """Each word of each occurrence of some phrases."""

    words: np.ndarray  # Places among all the words.
    texts: np.ndarray
    phrases: np.ndarray
    shares: np.ndarray  # As in `Found`.


class EntryFinder:
    def __init__(self, rows: Rows, outline: Outline, ignored: IgnoredWords):
        self._rows, self.outline, self._ignored = rows, outline, ignored

    @classmethod
    def of(cls, rows: Rows, model: TextClassifier) -> "EntryFinder":
        return cls(rows, model.outline, model.ignored)

    def over(self, rows: Rows) -> "EntryFinder":
        return EntryFinder(rows, self.outline, self._ignored)

    def hits(self, phrases: Sequence[str]) -> Hits:
        """Takes `folded_phrases`."""
        parts = [(np.zeros(0, int), np.zeros(0, int), np.zeros(0, np.float32))]
        if len(phrases) and len(self._rows):
            table = _table(tuple(phrases), self.outline.max_words)
            for first, located, kept in self._in_texts if table.has_patterns else self._in_rows():
                places, numbers, shares = map(np.asarray, table.find(located, kept))
                parts.append((places + first, numbers, shares))
        places, numbers, shares = map(np.concatenate, zip(*parts, strict=True))
        return Hits(places, self._rows.rows_of(places), numbers, shares)

    def _in_rows(self) -> Iterator[_Part]:
        rows, spellings = self._rows, tf.constant(self._rows.tables["folded"], tf.string)
        for run in rows.runs(_MATCHED_WORDS):
            numbers, texts = (
                rows.words_of(run, rows.per_word["word"]),
                run.repeat(rows.lengths[run]),
            )
            yield rows.starts[run[0]], Located(spellings, numbers, tf.constant(texts)), None

    @cached_property
    def _in_texts(self) -> list[_Part]:
        """Patterns need the ignored words and the offsets, so the texts are split again."""
        rows, outline, parts = self._rows, self.outline, list[_Part]()
        split, limit = traced_splitter(outline.splitter), tf.constant(outline.max_words, tf.int64)
        for run in rows.runs(_MATCHED_WORDS):
            chunks = np.array_split(rows.per_row["text"][run], -(-len(run) // _SPLIT_TEXTS))
            found = [split(tf.constant(chunk, tf.string), limit) for chunk in chunks]
            words = Words(*(tf.concat(list(part), 0) for part in zip(*found, strict=True)))
            spellings, numbers = tf.unique(words.folded.values)
            located = Located.of(words)._replace(spellings=spellings, numbers=numbers)
            kept = self._ignored.kept(words) if outline.word_list.ignored else None
            parts.append((rows.starts[run[0]], located, kept))
        return parts
