"""A table with one vector for each piece of a transformer's vocabulary, distilled from it."""

import functools
from dataclasses import replace

import numpy as np
import tensorflow as tf

from sana.core import events
from sana.models.encoders.encoder import Blueprint, Compute, Encoder, Hints
from sana.models.encoders.transformer.checkpoint import BertShape, folder_digest, load_checkpoint
from sana.models.encoders.transformer.network import BertEncoder
from sana.models.encoders.transformer.word_pieces import make_tokenizer

_MAX_WIDTH, _BATCH_PIECES = 128, 2048
_COMMON_SHARE = 1e-3  # A piece with this share of all text counts half (Arora et al. 2017).


class StaticEncoder(Encoder):
    """A word's state is the sum of its pieces' vectors, whatever its context."""

    is_pretrained = True
    reads_context = False

    def __init__(self, blueprint: Blueprint, compute: Compute):
        super().__init__(blueprint, compute)
        shape = BertShape(**blueprint.shape)
        self.features, self._tokenizer = min(shape.features, _MAX_WIDTH), make_tokenizer(shape)
        self.table = self.add_weight((len(shape.pieces), self.features), "zeros", trainable=False)

    @classmethod
    def start(cls, blueprint: Blueprint, hints: Hints) -> "StaticEncoder":
        if blueprint.shape:  # An earlier run's, whose weights follow.
            return cls(blueprint, Compute())
        name = blueprint.settings.pretrained
        shape, table = distil_table(name, folder_digest(name))
        encoder = cls(replace(blueprint, shape=vars(shape)), Compute())
        encoder.table.assign(table)
        return encoder

    def resources(self) -> list:
        return self._tokenizer.resources

    def inputs(self, folded: tf.Tensor, typed: tf.Tensor) -> tf.Tensor:
        return self._tokenizer.ids(typed)

    def call(self, ids: tf.Tensor, dropout_seed: tf.Tensor | None = None) -> tf.Tensor:
        batch, words, most = tf.unstack(tf.shape(ids))
        flat = tf.reshape(ids, [-1])
        places = tf.cast(tf.where(flat > 0)[:, 0], tf.int32)
        pieces = tf.gather(flat, places) - 1
        sums = tf.sparse.segment_sum(
            self.table.value, pieces, places // most, num_segments=batch * words
        )
        return tf.reshape(sums, [batch, words, self.features])


@functools.lru_cache(maxsize=2)
def distil_table(name: str, content_digest: str) -> tuple[BertShape, np.ndarray]:
    """Encodes each piece as a text of its own, and keeps the principal components."""
    checkpoint = load_checkpoint(name)
    shape = checkpoint.shape
    network = BertEncoder(shape, shape.positions, share_specials=True, cut_again=False)
    network.set_weights(checkpoint.weights)
    signature = [tf.TensorSpec([None, 1, 1], tf.int32)]
    encode, parts = tf.function(lambda ids: network(ids), signature, autograph=False), []
    ids = np.arange(1, len(shape.pieces) + 1, dtype=np.int32)[:, None, None]
    for start in range(0, len(ids), _BATCH_PIECES):
        parts.append(encode(ids[start : start + _BATCH_PIECES]).numpy()[:, 0])
        events.progress("Distilling a static table", start + len(parts[-1]), len(ids))
    table = np.concatenate(parts)
    is_word = np.array([len(piece) > 1 and piece[0] not in "[<" for piece in shape.pieces])
    table -= table[is_word].mean(0)
    axes = np.linalg.eigh(table[is_word].T @ table[is_word])[1][:, ::-1][:, :_MAX_WIDTH]
    # A vocabulary lists its longer pieces commonest first, so Zipf's law gives their shares.
    shares = 1 / (np.cumsum(is_word) + 2.0)
    weights = _COMMON_SHARE / (_COMMON_SHARE + shares / shares[is_word].sum())
    return shape, (table @ axes * weights[:, None]).astype(np.float32)
