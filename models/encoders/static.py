"""A table with one vector for each piece of a transformer's vocabulary, distilled from it."""

from dataclasses import replace

import tensorflow as tf

from sana.models.encoders.encoder import Blueprint, Compute, Encoder, Hints
from sana.models.encoders.static_table import MAX_WIDTH, static_table
from sana.models.encoders.transformer.checkpoint import BertShape, folder_digest
from sana.models.encoders.transformer.word_pieces import make_tokenizer


class StaticEncoder(Encoder):
    """A word's state is the sum of its pieces' vectors, whatever its context."""

    is_pretrained = True
    reads_context = False

    def __init__(self, blueprint: Blueprint, compute: Compute):
        super().__init__(blueprint, compute)
        shape = BertShape(**blueprint.shape)
        self.features, self._tokenizer = min(shape.features, MAX_WIDTH), make_tokenizer(shape)
        self.table = self.add_weight((len(shape.pieces), self.features), "zeros", trainable=False)

    @classmethod
    def start(cls, blueprint: Blueprint, hints: Hints) -> "StaticEncoder":
        if blueprint.shape:  # An earlier run's, whose weights follow.
            return cls(blueprint, Compute())
        name = blueprint.settings.pretrained
        shape, table = static_table(name, folder_digest(name))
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
