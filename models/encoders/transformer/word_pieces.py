"""A checkpoint's tokenizer in the graph, one word of ours at a time."""

import re

import tensorflow as tf
import tensorflow_text

from sana.models.encoders.transformer.piece_rules import (
    ACCENT,
    MAX_PIECES,
    MAX_WORD_BYTES,
    PUNCTUATION,
    UNSEEN,
)
from sana.models.encoders.transformer.sentence_pieces import SentencePieces
from sana.models.encoders.transformer.shape import BertShape


class WordPieces:
    """Cuts words into the checkpoint's own ids, as BERT does. A leading space is ignored."""

    def __init__(self, shape: BertShape):
        self._strip_accents = shape.strip_accents
        ids = {piece: index for index, piece in enumerate(shape.pieces)}
        initializer = tf.lookup.KeyValueTensorInitializer(
            list(ids), tf.constant(list(ids.values()), tf.int64)
        )
        self.resource = tf.lookup.StaticHashTable(initializer, -1)
        self._tokenizer = tensorflow_text.WordpieceTokenizer(
            self.resource,
            max_bytes_per_word=MAX_WORD_BYTES,
            token_out_type=tf.string,
            unknown_token=shape.unknown_piece,
        )

    def cut(self, words: tf.Tensor) -> tf.RaggedTensor:
        if self._strip_accents:
            words = tensorflow_text.normalize_utf8(words, "NFD")
            words = tf.strings.regex_replace(words, ACCENT, "")
        words = tf.strings.regex_replace(words, UNSEEN, "")
        # BERT cuts at the apostrophes that our words hold.
        parts = tf.strings.split(tf.strings.regex_replace(words, PUNCTUATION, r" \0 "))
        pieces = self._tokenizer.tokenize(parts).merge_dims(1, 2)
        return pieces.with_values(tf.cast(self.resource.lookup(pieces.values), tf.int32))


class Tokenizer:
    """Piece ids count from 1, so that 0 is padding whatever the checkpoint's vocabulary."""

    def __init__(self, shape: BertShape):
        self._lower_case = shape.lower_case
        self._unknown = shape.pieces.index(shape.unknown_piece)
        self._cutter = (WordPieces if shape.tokenizer == "wordpiece" else SentencePieces)(shape)
        self.resources = [self._cutter.resource]  # An export must track these.

    def ids(self, words: tf.Tensor) -> tf.Tensor:
        """Maps a vector of words as typed to (words, MAX_PIECES). Each has at least one piece.

        A word begins with a space unless it touches the word before it.
        """
        words, positions = tf.unique(words)
        if self._lower_case:
            words = tf.strings.lower(words, "utf-8")
        ids = (self._cutter.cut(words) + 1).to_tensor(shape=[None, MAX_PIECES])
        first = tf.where(ids[:, :1] > 0, ids[:, :1], self._unknown + 1)
        ids = tf.gather(tf.concat([first, ids[:, 1:]], 1), positions)
        return tf.ensure_shape(ids, [None, MAX_PIECES])


def make_tokenizer(shape: BertShape) -> Tokenizer:
    """Returns the checkpoint's tokenizer, whose resources outlive any function being traced."""
    with tf.init_scope():
        return Tokenizer(shape)


def prompt_ids(shape: BertShape) -> list[int]:
    """Returns the checkpoint's own ids, counted from 0, for its prompt."""
    words = re.findall(r" ?(?:\w+|\S)", " " + shape.prompt)
    if not words:
        return []
    with tf.init_scope():
        ids = Tokenizer(shape).ids(tf.constant(words)).numpy()
    return (ids[ids > 0] - 1).tolist()
