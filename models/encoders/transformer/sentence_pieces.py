"""Unigram and byte-pair vocabularies, both run by the SentencePiece op that TF Serving links."""

import base64
import functools
import hashlib
import struct
from typing import NamedTuple

import tensorflow as tf
from tensorflow_text.python.ops.sentencepiece_tokenizer import gen_sentencepiece_tokenizer as ops

from sana.models.encoders.transformer.piece_rules import PART, UNKNOWN_CHARACTER, byte_symbols
from sana.models.encoders.transformer.shape import BertShape

_NORMAL, _UNKNOWN, _CONTROL = 1, 2, 3
_MODEL_TYPES = {"unigram": 1, "byte_pairs": 2}
_CUT = "\x01"
# The best cut only, with no start or end piece, in reading order.
_PLAINLY = (0, 1.0, False, False, False)


class Overlaps(NamedTuple):
    """Says which words each piece lies in, with one entry for each pair that meets."""

    pieces: tf.Tensor
    words: tf.Tensor
    shares: tf.Tensor  # The part of the piece that is in the word.


class SentencePieces:
    """Cuts words into the checkpoint's own ids. A leading space is part of a word."""

    def __init__(self, shape: BertShape):
        self._bytes = shape.tokenizer == "byte_pairs"
        self._unknown = shape.pieces.index(shape.unknown_piece)
        pieces, scores = tuple(shape.pieces), tuple(shape.scores)
        self.resource = _model(shape.tokenizer, pieces, scores, self._unknown, shape.character_map)

    def cut(self, words: tf.Tensor) -> tf.RaggedTensor:
        if not self._bytes:
            return self._tokenize(words)
        marked = tf.strings.regex_replace(words, PART, rf"\0{_CUT}")
        parts = tf.strings.split(marked, _CUT)
        characters = tf.strings.bytes_split(parts.values)
        values = tf.reshape(tf.io.decode_raw(characters.values, tf.uint8), [-1])
        symbols = characters.with_values(tf.gather(byte_symbols(), tf.cast(values, tf.int32)))
        ids = self._tokenize(tf.strings.unicode_encode(symbols, "UTF-8"))
        return parts.with_values(ids).merge_dims(1, 2)

    def cut_again(
        self, ids: tf.Tensor, words: tf.Tensor, rows: tf.Tensor, batch: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor, Overlaps]:
        """Joins each text's pieces and cuts it whole. Returns the new ids, rows and overlaps.

        In Chinese, Japanese and Thai our words are single characters, but the model was trained on
        longer pieces, and it reads such text badly one character at a time.
        """
        handle = self.resource.resource_handle
        typed = tf.strings.regex_replace(ops.sentencepiece_id_to_string_op(handle, ids), "▁", " ")
        typed = tf.where(ids == self._unknown, UNKNOWN_CHARACTER, typed)
        texts = tf.strings.unsorted_segment_join(typed, rows, batch)
        ids, splits, starts, _ = ops.sentencepiece_tokenize_with_offsets_op(
            handle, texts, *_PLAINLY, Tsplits=tf.int32
        )
        rows = tf.searchsorted(splits[1:], tf.range(tf.size(ids)), side="right")
        # Offsets count bytes through all the texts. An overlap runs from one cut to the next.
        text_starts = tf.cumsum(tf.strings.length(texts), exclusive=True)
        starts = tf.cast(starts, tf.int32) + tf.gather(text_starts, rows)
        bounds = tf.pad(tf.cumsum(tf.strings.length(typed)), [[1, 0]])
        cuts = tf.unique(tf.sort(tf.concat([starts, bounds], 0))).y
        pieces = tf.searchsorted(starts, cuts[:-1], side="right") - 1
        words = tf.gather(words, tf.searchsorted(bounds, cuts[:-1], side="right") - 1)
        sizes = cuts[1:] - cuts[:-1]
        shares = sizes / tf.gather(
            tf.math.unsorted_segment_sum(sizes, pieces, tf.size(ids)), pieces
        )
        return ids, rows, Overlaps(pieces, words, tf.cast(shares, tf.float32))

    def _tokenize(self, texts: tf.Tensor) -> tf.RaggedTensor:
        ids, splits = ops.sentencepiece_tokenize_op(self.resource.resource_handle, texts, *_PLAINLY)
        return tf.RaggedTensor.from_row_splits(ids, splits, validate=False)


class _Model(tf.saved_model.experimental.TrackableResource):
    """A named SentencePiece model. tensorflow-text's has no name, and so is lost whenever a new
    random seed clears TensorFlow's kernels."""

    def __init__(self, proto: bytes):
        super().__init__()
        self.proto = proto
        with tf.init_scope():
            _ = self.resource_handle

    def _create_resource(self) -> tf.Tensor:
        name = hashlib.sha256(self.proto).hexdigest()
        return ops.sentencepiece_op(model=self.proto, shared_name=name)


@functools.cache
def _model(
    tokenizer: str, pieces: tuple[str, ...], scores: tuple[float, ...], unknown: int, rules: str
) -> _Model:
    """Writes SentencePiece's ModelProto. A tokenizer and its encoder share the one resource."""
    fields = []
    for index, (piece, score) in enumerate(zip(pieces, scores, strict=True)):
        kind = _UNKNOWN if index == unknown else _NORMAL if score else _CONTROL
        # Field 2 is the score and field 3 the kind.
        numbers = struct.pack("<BfBB", 2 << 3 | 5, score, 3 << 3, kind)
        fields.append(_field(1, _field(1, piece.encode()) + numbers))
    trainer = bytes([3 << 3, _MODEL_TYPES[tokenizer]])
    # Fields 3 and 4 are off, so that a leading space is neither added nor removed.
    normalizer = _field(2, base64.b64decode(rules)) + bytes([3 << 3, 0, 4 << 3, 0])
    return _Model(b"".join([*fields, _field(2, trainer), _field(3, normalizer)]))


def _field(number: int, content: bytes) -> bytes:
    """Encodes a length-delimited field of a protocol buffer."""
    head, size = [number << 3 | 2], len(content)
    while size > 127:
        head.append(size & 127 | 128)
        size >>= 7
    return bytes([*head, size]) + content
