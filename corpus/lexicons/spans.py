"""The words that entries are searched in, and the ranges where they are found."""

from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from sana.corpus.words import MAX_READ_BYTES, Words, readable

STRIDE = 2 * MAX_READ_BYTES  # An offset plus its text's number times this grows through a batch.


class Located(NamedTuple):
    """Some texts, and their words end to end. Only patterns need the last three fields."""

    spellings: tf.Tensor  # Folded.
    numbers: tf.Tensor | None  # Each word's spelling. None if each word has its own.
    rows: tf.Tensor
    texts: tf.Tensor | None = None
    starts: tf.Tensor | None = None  # With `STRIDE`.
    ends: tf.Tensor | None = None

    @classmethod
    def of(cls, words: Words) -> "Located":
        located = cls(words.folded.values, None, words.folded.value_rowids())
        return located.within(words.texts, words.starts.values, words.ends.values)

    def within(self, texts: tf.Tensor, starts: tf.Tensor, ends: tf.Tensor) -> "Located":
        bases = self.rows * STRIDE
        return self._replace(texts=readable(texts), starts=bases + starts, ends=bases + ends)

    def looked_up(self, ids: tf.Tensor) -> tf.Tensor:
        """Turns something for each spelling into the same for each word."""
        return ids if self.numbers is None else tf.gather(ids, self.numbers)


class Spans(NamedTuple):
    """Matches, as ranges of characters or of words, with the number of what each one matches."""

    starts: tf.Tensor
    ends: tf.Tensor
    numbers: tf.Tensor

    @classmethod
    def joined(cls, parts: Sequence["Spans"]) -> "Spans":
        return cls(*(tf.concat(list(part), 0) for part in zip(*parts, strict=True)))

    def where(self, condition: tf.Tensor) -> "Spans":
        places = tf.where(condition)[:, 0]
        return Spans(*(tf.gather(part, places) for part in self))
