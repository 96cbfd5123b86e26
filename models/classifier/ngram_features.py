"""A text's n-gram features, in the graph, for training and the exported model alike.

Each word has five slots: itself, the pair and the triple that it ends, and its first four and
first six letters. A feature's value is (1 + log count) times its rarity, scaled so that a text's
values have unit length.
"""

from typing import NamedTuple

import tensorflow as tf

from sana.models.classifier.ngram_keys import (
    BEFORE_PREVIOUS,
    HASHES,
    NO_KEY,
    PREFIXES,
    PREVIOUS,
    SLOT_BITS,
    SPANS,
)

SLOT_WEIGHTS = (1.0, 0.6, 0.4, 0.7, 0.7)


class Features(NamedTuple):
    """One entry for each distinct feature of each text, and where its occurrences are."""

    rows: tf.Tensor
    ids: tf.Tensor
    values: tf.Tensor
    places: tf.Tensor  # (occurrences,): indices into the flattened (words, slots).
    entries: tf.Tensor  # (occurrences,)
    counts: tf.Tensor


def word_hashes(words: tf.Tensor) -> tf.Tensor:
    """Maps a vector of folded words to (words, 3): hashes of each word and of its two prefixes."""
    lengths = tf.strings.length(words, "UTF8_CHAR")
    columns = [tf.strings.to_hash_bucket_fast(words, HASHES)]
    for size in PREFIXES:
        prefix = tf.strings.substr(words, 0, size, "UTF8_CHAR")
        hashed = tf.strings.to_hash_bucket_fast(prefix, HASHES)
        columns.append(tf.where(lengths >= size, hashed, NO_KEY))
    return tf.stack(columns, 1)


def slot_keys(hashes: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """Returns (words, slots). `rows` gives each word's text. A key modulo 8 is its slot."""
    word, *prefixes = tf.unstack(hashes, 3, 1)

    def back(values: tf.Tensor, steps: int) -> tf.Tensor:
        return tf.pad(values, [[steps, 0]], constant_values=-1)[:-steps]

    pair = tf.where(back(rows, 1) == rows, word + PREVIOUS * back(word, 1), NO_KEY)
    triple = tf.where(back(rows, 2) == rows, pair + BEFORE_PREVIOUS * back(word, 2), NO_KEY)
    keys = tf.stack([word, pair, triple, *prefixes], 1)
    return tf.where(keys == NO_KEY, keys, keys * SLOT_BITS + list(range(len(SPANS))))


def find_features(
    keys: tf.Tensor, rows: tf.Tensor, known_keys: tf.Tensor, rarity: tf.Tensor
) -> Features:
    """`known_keys` is sorted, and `rarity` holds a weight for each of them."""
    flat, size = tf.reshape(keys, [-1]), tf.size(known_keys, tf.int64)
    ids = tf.searchsorted(known_keys[None], flat[None], out_type=tf.int64)[0]
    ids = tf.minimum(ids, size - 1)
    places = tf.where(tf.gather(known_keys, ids) == flat)[:, 0]
    pairs = tf.gather(rows, places // len(SPANS)) * size + tf.gather(ids, places)
    distinct, entries, counts = tf.unique_with_counts(pairs)
    rows, ids, counts = distinct // size, distinct % size, tf.cast(counts, tf.float32)
    values = (1 + tf.math.log(counts)) * tf.gather(rarity, ids)
    values *= tf.gather(tf.math.rsqrt(tf.math.segment_sum(tf.square(values), rows)), rows)
    return Features(rows, ids, values, places, entries, counts)


def share_among_words(slot_scores: tf.Tensor) -> tf.Tensor:
    """Maps (words, slots, columns) to (words, columns): an n-gram's words get equal parts."""
    word, pair, triple, *prefixes = tf.unstack(slot_scores, len(SPANS), 1)

    def ahead(values: tf.Tensor) -> tf.Tensor:
        return tf.pad(values, [[0, 1], [0, 0]])[1:]

    pair, triple = pair / 2, triple / 3
    # Not `tf.add_n`, whose order of adding, and so its rounding, varies from call to call.
    own = tf.reduce_sum(tf.stack([word, *prefixes, pair, triple]), 0)
    return own + ahead(pair + triple + ahead(triple))
