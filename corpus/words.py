"""The one word splitter, shared by training, word-list matching and the exported model."""

import functools
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import tensorflow as tf
import tensorflow_text

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[^\P{{L}}{_UNSPACED}]"
# Apostrophes, joiners and soft hyphens stay inside a word.
_INNER = r"['’\x{AD}\x{200C}\x{200D}\x{2060}]"
_SPACED_WORD = rf"(?:{_LETTER}|\p{{N}})(?:{_LETTER}|[\p{{N}}\p{{M}}]|{_INNER}{_LETTER})*"
_FLAG = r"[\x{1F1E6}-\x{1F1FF}]{2}"
_MODIFIERS = r"[\p{M}\x{1F3FB}-\x{1F3FF}]*"
# Any other visible character is a word: punctuation, an emoji, or one of a script without spaces.
_SINGLE = rf"[^\p{{Z}}\p{{Cc}}\p{{Cf}}]{_MODIFIERS}(?:\x{{200D}}\p{{So}}{_MODIFIERS})*"
_LINE_BREAK = r"(?i:</?br *\/?>)"
_PIECE = f"{_LINE_BREAK}|{_SPACED_WORD}|{_FLAG}|{_SINGLE}"
_CUT = "\x01"


class Words(NamedTuple):
    """Ragged tensors of shape (texts, words). Offsets count code points in the text as given."""

    folded: tf.RaggedTensor
    raw: tf.RaggedTensor
    starts: tf.RaggedTensor
    ends: tf.RaggedTensor

    def first(self, limit: int) -> "Words":
        return Words(*(part[:, :limit] for part in self))

    def typed(self) -> tf.RaggedTensor:
        """Returns the words as typed, each after a space unless it touches the word before."""
        starts, raw = self.starts.values, self.raw
        touches = starts == tf.pad(self.ends.values, [[1, 0]])[:-1]
        firsts = tf.gather(raw.row_starts(), raw.value_rowids())
        touches &= tf.range(tf.size(starts, tf.int64)) > firsts
        return raw.with_values(tf.strings.join([tf.where(touches, "", " "), raw.values]))


def split_words(texts: tf.Tensor) -> Words:
    """Splits a vector of strings, then folds each word (NFKC and case).

    Folding comes second because it changes lengths, as with "İ".
    """
    texts = tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8", errors="replace")
    texts = tf.strings.regex_replace(texts, _CUT, " ")
    # Marking the cuts lets RE2 use its DFA. regex_split_with_offsets cannot, and is 8 times slower.
    marked = tf.strings.regex_replace(texts, _PIECE, rf"{_CUT}\0{_CUT}")
    pieces = tf.strings.split(marked, _CUT)  # gap, word, gap, ..., word, gap
    rows = pieces.value_rowids()
    row_starts = tf.gather(pieces.row_starts(), rows)
    lengths = tf.cast(tf.strings.length(pieces.values, unit="UTF8_CHAR"), tf.int64)
    starts = tf.cumsum(lengths, exclusive=True)
    starts -= tf.gather(starts, row_starts)

    words = tf.where((tf.range(tf.size(rows, tf.int64)) - row_starts) % 2 == 1)[:, 0]
    distinct, positions = tf.unique(tf.gather(pieces.values, words))
    folded = tf.gather(fold(distinct), positions)
    visible = tf.where(folded != "")[:, 0]
    words = tf.gather(words, visible)

    starts = tf.gather(starts, words)
    ragged = tf.RaggedTensor.from_value_rowids(
        tf.gather(folded, visible), tf.gather(rows, words), pieces.nrows(), validate=False
    )
    return Words(
        folded=ragged,
        raw=ragged.with_values(tf.gather(pieces.values, words)),
        starts=ragged.with_values(starts),
        ends=ragged.with_values(starts + tf.gather(lengths, words)),
    )


def fold(words: tf.Tensor) -> tf.Tensor:
    """Folds a vector of words as typed. A line break or an invisible word becomes empty."""
    folded = tensorflow_text.case_fold_utf8(words)
    folded = tf.strings.regex_replace(folded, f"^{_LINE_BREAK}$| ", "")
    return tf.strings.regex_replace(folded, "’", "'")


def encode(texts: Iterable[str]) -> tf.Tensor:
    """Half of a surrogate pair becomes "?", which keeps the offsets."""
    return tf.constant([text.encode("utf-8", "replace") for text in texts], tf.string)


def split_texts(texts: Sequence[str], limit: int = 2**31) -> Words:
    """Splits Python strings, and keeps the first `limit` words of each."""
    return _compiled_splitter()(encode(texts), tf.constant(limit, tf.int64))


def folded_words(texts: Sequence[str]) -> list[list[str]]:
    folded = split_texts(texts).folded
    flat = [word.decode() for word in folded.values.numpy()]
    splits = folded.row_splits.numpy().tolist()
    return [flat[start:end] for start, end in pairwise(splits)]


def by_row(values: np.ndarray, words: tf.RaggedTensor) -> list[np.ndarray]:
    """Cuts a value for each of `words.values` into one array for each text."""
    return [values[start:end] for start, end in pairwise(words.row_splits.numpy().tolist())]


@functools.cache
def _compiled_splitter() -> Callable[[tf.Tensor, tf.Tensor], Words]:
    signature = [tf.TensorSpec([None], tf.string), tf.TensorSpec([], tf.int64)]
    return tf.function(lambda texts, n: split_words(texts).first(n), signature, autograph=False)
