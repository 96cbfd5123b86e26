"""Word ids: 0 is padding, 1 is any unknown word, and known words follow."""

from collections import Counter
from collections.abc import Iterable, Sequence

import tensorflow as tf

from sana.core.config import Config
from sana.corpus.dataset import chunks
from sana.corpus.reading.row import Row
from sana.corpus.words import row_words

PADDING_ID, UNKNOWN_ID, FIRST_WORD_ID = 0, 1, 2
_MAX_ENDING, _MIN_STEM = 4, 4
_are_anonymous = False


def count_vocabulary(rows: Iterable[Row], config: Config) -> list[str]:
    """Returns the words that are common enough to learn, commonest first."""
    counts: Counter[bytes] = Counter()
    for chunk in chunks(rows):
        words = row_words(chunk, config.read_words, config.splitter)
        distinct, _, times = tf.unique_with_counts(words.folded.values)
        counts.update(dict(zip(distinct.numpy(), times.numpy().tolist(), strict=True)))
    ranked = sorted(((n, word) for word, n in counts.items() if n >= config.words.min_count))[::-1]
    return [word.decode() for _, word in ranked[: config.words.max_vocabulary]]


def free_dropped_tables() -> None:
    """For a process that makes table after table, and exports none.

    TensorFlow keeps a named table until the process ends, and our exports hold only that kind.
    """
    global _are_anonymous
    _are_anonymous = True


def word_table(words: Sequence[str]) -> tf.lookup.StaticHashTable:
    # A table may not be empty, and no word is the empty string.
    keys = tf.constant(["", *words])
    ids = tf.range(UNKNOWN_ID, FIRST_WORD_ID + len(words))
    pairs = tf.lookup.KeyValueTensorInitializer(keys, ids)
    return tf.lookup.StaticHashTable(pairs, UNKNOWN_ID, experimental_is_anonymous=_are_anonymous)


def word_ids(table: tf.lookup.StaticHashTable, words: tf.Tensor) -> tf.Tensor:
    """Looks up a vector of words for the model.

    An unknown word reads as a known one that it extends by a few letters: "charmingly", "charming".
    """
    ids = table.lookup(words)
    places = tf.where(ids == UNKNOWN_ID)
    unknown = tf.gather(words, places)  # (unknown, 1)
    lengths = tf.strings.length(unknown, "UTF8_CHAR")
    kept = lengths - tf.range(1, _MAX_ENDING + 1)  # (unknown, endings), longest first
    kept = tf.reshape(tf.where(kept >= _MIN_STEM, kept, 0), [-1])
    repeated = tf.repeat(unknown[:, 0], _MAX_ENDING)
    stems = tf.strings.substr(repeated, tf.zeros_like(kept), kept, "UTF8_CHAR")
    found = tf.reshape(table.lookup(stems), [-1, _MAX_ENDING])
    first = tf.argmax(found != UNKNOWN_ID, 1)
    return tf.tensor_scatter_nd_update(ids, places, tf.gather(found, first, batch_dims=1))
