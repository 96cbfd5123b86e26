"""The word splitter, shared by training, word-list matching and the exported model.

A model records the number of the splitter that it was trained with, and keeps it. So a released
splitter never changes: new rules take a new number.
"""

import functools
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import tensorflow as tf
import tensorflow_text

from sana.core.config import FIRST_SPLITTER, LATEST_SPLITTER
from sana.corpus.markup import CUT, PlainTexts, characters, cut_around, cut_at
from sana.corpus.reading.row import Row

# Splitting can take 200 times a text's size. This leaves 40 bytes for each word that a model reads.
MAX_READ_BYTES = 4 << 20
# What Transform adds to a row, and the prefix of the same features for a pair's target.
FEATURES = {"words": tf.string, "plain_words": tf.string, "starts": tf.int64, "ends": tf.int64}
SETTINGS, TARGET = ("max_words", "splitter"), "target_"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[^\P{{L}}{_UNSPACED}]"
_FLAG = r"[\x{1F1E6}-\x{1F1FF}]{2}"
_SKIN_TONES = r"\x{1F3FB}-\x{1F3FF}"
LINE_BREAK = r"(?i:</?br *\/?>)"
_INVISIBLE = r"[\x{AD}\x{61C}\x{180E}\x{200B}-\x{200F}\x{2060}-\x{2064}\x{FEFF}]"
# The optional marks of Hebrew, Arabic and Syriac, and the stroke that stretches Arabic words.
_VOWEL_MARKS = (
    r"\x{591}-\x{5BD}\x{5BF}\x{5C1}\x{5C2}\x{5C4}\x{5C5}\x{5C7}\x{610}-\x{61A}\x{640}"
    r"\x{64B}-\x{65F}\x{670}\x{6D6}-\x{6DC}\x{6DF}-\x{6E8}\x{6EA}-\x{6ED}\x{730}-\x{74A}"
)
_SURELY_VALID = r"[\x{2}-\x{D7FF}\x{1F000}-\x{1FAFF}]*"
_GENDER_OR_HAIR = r"[♀♂\x{1F9B0}-\x{1F9B3}]"


def _word_pattern(inner: str, joined: str) -> str:
    """`inner` continues a word, and `joined` continues an emoji after a joiner."""
    spaced = rf"(?:{_LETTER}|\p{{N}})(?:{_LETTER}|[\p{{N}}\p{{M}}]|{inner})*"
    # Any other visible character is a word: punctuation, an emoji, or one of an unspaced script.
    modifiers = rf"[\p{{M}}{_SKIN_TONES}]*"
    single = rf"[^\p{{Z}}\p{{Cc}}\p{{Cf}}]{modifiers}(?:\x{{200D}}{joined}{modifiers})*"
    return f"{spaced}|{_FLAG}|{single}"


FIRST_WORD = f"{LINE_BREAK}|" + _word_pattern(
    rf"['’\x{{AD}}\x{{200C}}\x{{200D}}\x{{2060}}]{_LETTER}", r"\p{So}"
)
WORD = _word_pattern(
    rf"['’]{_LETTER}|{_INVISIBLE}+(?:['’]?{_LETTER}|[\p{{N}}\p{{M}}])",
    r"[\p{So}↔\x{1F000}-\x{1FAFF}]",
)
# What is replaced after NFKC and case folding, which also drop invisible characters.
FOLDS = {
    FIRST_SPLITTER: [(f"^{LINE_BREAK}$| ", ""), ("’", "'")],
    LATEST_SPLITTER: [
        (f"[ {_VOWEL_MARKS}{_SKIN_TONES}]", ""),
        (rf"(.){_GENDER_OR_HAIR}$", r"\1"),
        # Whether I is the capital of i or of ı depends on the language, so all four are one letter.
        (r"i\x{307}|ı", "i"),
        ("[’ʼ]", "'"),
        (r"[\x{2010}\x{5BE}]", "-"),
    ],
}


class Words(NamedTuple):
    """Ragged tensors of shape (texts, words). Offsets count code points in the text as given."""

    folded: tf.RaggedTensor
    raw: tf.RaggedTensor
    starts: tf.RaggedTensor
    ends: tf.RaggedTensor
    plain: tf.RaggedTensor  # As `raw`, but with HTML entities decoded.
    texts: tf.Tensor  # (texts,), as given.

    def first(self, limit: int) -> "Words":
        rows = self.folded.value_rowids()
        places = tf.range(tf.size(rows, tf.int64)) - tf.gather(self.folded.row_starts(), rows)
        kept = tf.where(places < limit)[:, 0]
        parts = (tf.gather(part.values, kept) for part in self.by_word())
        return by_text(tf.gather(rows, kept), self.texts, *parts)

    def by_word(self) -> tuple[tf.RaggedTensor, ...]:
        return self[:-1]

    def typed(self) -> tf.RaggedTensor:
        """Returns the words as typed, each after a space unless it touches the word before."""
        starts, plain = self.starts.values, self.plain
        touches = starts == tf.pad(self.ends.values, [[1, 0]])[:-1]
        firsts = tf.gather(plain.row_starts(), plain.value_rowids())
        touches &= tf.range(tf.size(starts, tf.int64)) > firsts
        return plain.with_values(tf.strings.join([tf.where(touches, "", " "), plain.values]))


def split_words(texts: tf.Tensor, splitter: int = LATEST_SPLITTER) -> Words:
    """Splits a vector of strings, then folds each word.

    Folding comes second because it changes lengths, as with "ß".
    """
    given, texts = texts, readable(texts)
    if splitter == FIRST_SPLITTER:
        rows, folded, raw, starts, ends = _cut(texts, FIRST_WORD, splitter)
        return by_text(rows, given, folded, raw, starts, ends, raw)

    source = PlainTexts(texts)
    rows, folded, plain, starts, ends = _cut_by_chunk(source.texts, splitter)
    lengths = ends - starts
    starts, ends = source.given_offsets(starts, rows), source.given_offsets(ends, rows)
    with_entities = tf.where(ends - starts != lengths)
    spans = (tf.gather_nd(part, with_entities) for part in (rows, starts, ends))
    raw = tf.tensor_scatter_nd_update(plain, with_entities, source.given_spans(*spans))
    return by_text(rows, given, folded, raw, starts, ends, plain)


def readable(texts: tf.Tensor) -> tf.Tensor:
    """Returns the part of each text that is read, as valid UTF-8."""
    return _changed_unless(_SURELY_VALID, _repaired, tf.strings.substr(texts, 0, MAX_READ_BYTES))


def is_cut(texts: tf.Tensor) -> tf.Tensor:
    """Says of each text whether it goes on past what `split_words` reads."""
    return tf.strings.length(texts) > MAX_READ_BYTES


def fold(words: tf.Tensor, splitter: int = LATEST_SPLITTER) -> tf.Tensor:
    """Folds a vector of words as typed. A line break or an invisible word becomes empty."""
    return _fold(words if splitter == FIRST_SPLITTER else PlainTexts(words).texts, splitter)


def encode(texts: Iterable[str]) -> tf.Tensor:
    """Half of a surrogate pair becomes "?", which keeps the offsets."""
    return tf.constant([text.encode("utf-8", "replace") for text in texts], tf.string)


def split_texts(texts: Sequence[str], limit: int = 2**31, splitter: int = LATEST_SPLITTER) -> Words:
    """Splits Python strings, and keeps the first `limit` words of each."""
    return traced_splitter(splitter)(encode(texts), tf.constant(limit, tf.int64))


@functools.cache
def traced_splitter(splitter: int) -> Callable[[tf.Tensor, tf.Tensor], Words]:
    """Returns `split_words` with a limit on each text's words, traced once for every graph."""
    inputs = tf.TensorSpec([None], tf.string), tf.TensorSpec([], tf.int64)
    return tf.function(
        lambda texts, limit: split_words(texts, splitter).first(limit), autograph=False
    ).get_concrete_function(*inputs)


def row_words(rows: Sequence[Row], limit: int, splitter: int, side: str = "") -> Words:
    """Returns the words of the rows' texts, or of their targets. Here `raw` is `plain`.

    Rows that Transform has split with these settings are not split again.
    """
    texts = [str(row.label) if side else row.text for row in rows]
    if rows and all(row.record for row in rows):
        wanted = {side + name: tf.io.RaggedFeature(kind) for name, kind in FEATURES.items()}
        wanted |= dict.fromkeys(SETTINGS, tf.io.FixedLenFeature([], tf.int64, 0))
        found = tf.io.parse_example([row.record for row in rows], wanted)
        if np.all(found["max_words"] == limit) and np.all(found["splitter"] == splitter):
            parts = (found[side + name].with_row_splits_dtype(tf.int64) for name in FEATURES)
            folded, plain, starts, ends = parts
            return Words(folded, plain, starts, ends, plain, encode(texts))
    words = split_texts(texts, limit, splitter)
    return words._replace(raw=words.plain)


def folded_words(texts: Sequence[str], splitter: int = LATEST_SPLITTER) -> list[list[str]]:
    folded = split_texts(texts, splitter=splitter).folded
    flat = [word.decode() for word in folded.values.numpy()]
    splits = folded.row_splits.numpy().tolist()
    return [flat[start:end] for start, end in pairwise(splits)]


def by_text(rows: tf.Tensor, texts: tf.Tensor, first: tf.Tensor, *others: tf.Tensor) -> Words:
    """Groups the fields of `Words`, given flat, by each word's row among `texts`."""
    count = tf.size(texts, tf.int64)
    ragged = tf.RaggedTensor.from_value_rowids(first, rows, count, validate=False)
    raw, starts, ends, plain = map(ragged.with_values, others)
    return Words(ragged, raw, starts, ends, plain, texts)


def by_row(values: np.ndarray, words: tf.RaggedTensor) -> list[np.ndarray]:
    """Cuts a value for each of `words.values` into one array for each text."""
    return [values[start:end] for start, end in pairwise(words.row_splits.numpy().tolist())]


def runs(starts: tf.Tensor, ends: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Lays ranges end to end. Returns their values, and the range that each comes from."""
    splits, values = tf.raw_ops.RaggedRange(
        starts=starts, limits=ends, deltas=tf.ones([], starts.dtype)
    )
    # `value_rowids` would take memory for the longest range times their number.
    opened = tf.math.unsorted_segment_sum(tf.ones_like(splits), splits, splits[-1] + 1)
    return values, tf.cumsum(opened)[:-1] - 1


def _cut(texts: tf.Tensor, pattern: str, splitter: int) -> tuple[tf.Tensor, ...]:
    """Returns each word's row, its folded and typed spellings, and its start and end."""
    pieces = cut_around(texts, pattern)
    distinct, positions = tf.unique(tf.gather(pieces.values, pieces.matches))
    folded = tf.gather(_fold(distinct, splitter), positions)
    visible = tf.where(folded != "")[:, 0]
    words, lengths = tf.gather(pieces.matches, visible), characters(pieces.values)
    rows, starts = tf.gather(pieces.rows, words), tf.cumsum(lengths, exclusive=True)
    starts = tf.gather(starts, words) - tf.gather(tf.gather(starts, pieces.firsts), rows)
    ends = starts + tf.gather(lengths, words)
    return rows, tf.gather(folded, visible), tf.gather(pieces.values, words), starts, ends


def _cut_by_chunk(texts: tf.Tensor, splitter: int) -> tuple[tf.Tensor, ...]:
    """As `_cut`, but offsets count through all the texts.

    No word holds a space, so the pattern, which is slow, reads each distinct chunk only once.
    """
    chunks, rows, _ = cut_at(texts, " ")
    distinct, positions = tf.unique(chunks)
    owners, *parts = _cut(distinct, WORD, splitter)
    counts = tf.math.unsorted_segment_sum(tf.ones_like(owners), owners, tf.size(distinct))
    limits = tf.gather(tf.cumsum(counts), positions)
    words, chunk = runs(limits - tf.gather(counts, positions), limits)
    folded, plain, starts, ends = (tf.gather(part, words) for part in parts)
    # A space follows each chunk but a text's last.
    offsets = tf.cumsum(tf.gather(characters(distinct), positions) + 1, exclusive=True) - rows
    offsets = tf.gather(offsets, chunk)
    return tf.gather(rows, chunk), folded, plain, starts + offsets, ends + offsets


def _repaired(texts: tf.Tensor) -> tf.Tensor:
    texts = tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8", errors="replace")
    return tf.strings.regex_replace(texts, CUT, " ")


def _fold(words: tf.Tensor, splitter: int) -> tf.Tensor:
    def replaced(words: tf.Tensor) -> tf.Tensor:
        for pattern, replacement in FOLDS[splitter]:
            words = tf.strings.regex_replace(words, pattern, replacement)
        return words

    return _changed_unless("[a-z0-9]*", replaced, tensorflow_text.case_fold_utf8(words))


def _changed_unless(
    pattern: str, change: Callable[[tf.Tensor], tf.Tensor], values: tf.Tensor
) -> tf.Tensor:
    """Spares a slow `change` the values that match `pattern`, which it would leave as they are."""
    places = tf.where(~tf.strings.regex_full_match(values, pattern))
    return tf.tensor_scatter_nd_update(values, places, change(tf.gather_nd(values, places)))
