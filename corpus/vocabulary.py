"""Word ids: 0 is padding, 1 is any unknown word, and known words follow."""

from collections.abc import Sequence

import tensorflow as tf

PADDING_ID, UNKNOWN_ID, FIRST_WORD_ID = 0, 1, 2


def word_table(words: Sequence[str]) -> tf.lookup.StaticHashTable:
    # A table may not be empty, and no word is the empty string.
    keys = tf.constant(["", *words])
    ids = tf.range(UNKNOWN_ID, FIRST_WORD_ID + len(words))
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, ids), UNKNOWN_ID)
