"""Unigram and byte-pair vocabularies, both run by the SentencePiece op that TF Serving links."""

import base64
import struct

import tensorflow as tf
import tensorflow_text

from sana.models.encoders.transformer.shape import BertShape

_NORMAL, _UNKNOWN, _CONTROL = 1, 2, 3
_MODEL_TYPES = {"unigram": 1, "byte_pairs": 2}
# RoBERTa merges bytes only within these parts of a word.
_PART = r"'(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^ \p{L}\p{N}]+"
_CUT = "\x01"


class SentencePieces:
    """Cuts words into the checkpoint's own ids. A leading space is part of a word."""

    def __init__(self, shape: BertShape):
        self._bytes = shape.tokenizer == "byte_pairs"
        self.resource = tensorflow_text.SentencepieceTokenizer(_model_proto(shape))

    def cut(self, words: tf.Tensor) -> tf.RaggedTensor:
        if not self._bytes:
            return self.resource.tokenize(words)
        marked = tf.strings.regex_replace(words, _PART, rf"\0{_CUT}")
        parts = tf.strings.split(marked, _CUT)
        characters = tf.strings.bytes_split(parts.values)
        values = tf.reshape(tf.io.decode_raw(characters.values, tf.uint8), [-1])
        symbols = characters.with_values(tf.gather(byte_symbols(), tf.cast(values, tf.int32)))
        ids = self.resource.tokenize(tf.strings.unicode_encode(symbols, "UTF-8"))
        return parts.with_values(ids).merge_dims(1, 2)


def byte_symbols() -> list[int]:
    """Returns the code point that stands for each byte: itself if visible, else one from 256 up."""
    hidden = [*range(33), *range(127, 161), 173]
    return [256 + hidden.index(byte) if byte in hidden else byte for byte in range(256)]


def _model_proto(shape: BertShape) -> bytes:
    """Writes SentencePiece's ModelProto, with the pieces in the checkpoint's order."""
    fields = []
    for piece, score in zip(shape.pieces, shape.scores, strict=True):
        kind = _UNKNOWN if piece == shape.unknown_piece else _NORMAL if score else _CONTROL
        # Field 2 is the score and field 3 the kind.
        numbers = struct.pack("<BfBB", 2 << 3 | 5, score, 3 << 3, kind)
        fields.append(_field(1, _field(1, piece.encode()) + numbers))
    trainer = bytes([3 << 3, _MODEL_TYPES[shape.tokenizer]])
    # Fields 3 and 4 are off, so that a leading space is neither added nor removed.
    normalizer = _field(2, base64.b64decode(shape.character_map)) + bytes([3 << 3, 0, 4 << 3, 0])
    return b"".join([*fields, _field(2, trainer), _field(3, normalizer)])


def _field(number: int, content: bytes) -> bytes:
    """Encodes a length-delimited field of a protocol buffer."""
    head, size = [number << 3 | 2], len(content)
    while size > 127:
        head.append(size & 127 | 128)
        size >>= 7
    return bytes([*head, size]) + content
