"""WordPiece in the graph, one word of ours at a time."""

import tensorflow as tf
import tensorflow_text

from sana.models.encoders.transformer.checkpoint import BertShape

MAX_PIECES = 12


class WordPieces:
    """Piece ids count from 1, so that 0 is padding whatever the checkpoint's vocabulary."""

    def __init__(self, shape: BertShape):
        self._shape = shape
        ids = {piece: index for index, piece in enumerate(shape.pieces)}
        self._unknown = ids["[UNK]"]
        initializer = tf.lookup.KeyValueTensorInitializer(
            list(ids), tf.constant(list(ids.values()), tf.int64)
        )
        self.table = tf.lookup.StaticHashTable(initializer, -1)
        self._tokenizer = tensorflow_text.WordpieceTokenizer(
            self.table, max_bytes_per_word=200, token_out_type=tf.string
        )

    def ids(self, words: tf.Tensor) -> tf.Tensor:
        """Maps a vector of words as typed to (words, MAX_PIECES). Each has at least one piece."""
        if self._shape.lower_case:
            words = tf.strings.lower(words, "utf-8")
        if self._shape.strip_accents:
            words = tensorflow_text.normalize_utf8(words, "NFD")
            words = tf.strings.regex_replace(words, r"\p{Mn}", "")
        words = tf.strings.regex_replace(words, r"\p{Cf}", "")
        # BERT cuts at the apostrophes that our words hold.
        parts = tf.strings.split(tf.strings.regex_replace(words, r"\p{P}", r" \0 "))
        pieces = self._tokenizer.tokenize(parts).merge_dims(1, 2)
        ids = pieces.with_values(tf.cast(self.table.lookup(pieces.values), tf.int32) + 1)
        ids = ids.to_tensor(shape=[None, MAX_PIECES])
        first = tf.where(ids[:, :1] > 0, ids[:, :1], self._unknown + 1)
        return tf.ensure_shape(tf.concat([first, ids[:, 1:]], 1), [None, MAX_PIECES])
