"""A pretrained transformer as an encoder."""

from dataclasses import replace

import tensorflow as tf

from sana.models.encoders.encoder import Blueprint, Compute, Encoder, Hints
from sana.models.encoders.transformer.checkpoint import BertShape, load_checkpoint
from sana.models.encoders.transformer.network import BertEncoder
from sana.models.encoders.transformer.word_pieces import make_tokenizer
from sana.models.layers.equations import split_seed


class TransformerEncoder(Encoder):
    is_pretrained = is_costly = True

    def __init__(self, blueprint: Blueprint, compute: Compute):
        super().__init__(blueprint, compute)
        shape = BertShape(**blueprint.shape)
        self.network = BertEncoder(
            shape, blueprint.settings.window, compute.mixed_precision, blueprint.centred
        )
        self.features, self._tokenizer = shape.features, make_tokenizer(shape)

    @classmethod
    def start(cls, blueprint: Blueprint, hints: Hints) -> "TransformerEncoder":
        if blueprint.shape:  # An earlier run's, whose weights follow.
            return cls(blueprint, Compute())
        checkpoint = load_checkpoint(blueprint.settings.pretrained)
        encoder = cls(replace(blueprint, shape=vars(checkpoint.shape)), Compute())
        encoder.network.set_weights(checkpoint.weights)
        return encoder

    def resources(self) -> list:
        return self._tokenizer.resources

    def inputs(self, folded: tf.Tensor, typed: tf.Tensor) -> tf.Tensor:
        return self._tokenizer.ids(typed)

    def call(self, ids: tf.Tensor, dropout_seed: tf.Tensor | None = None) -> tf.Tensor:
        return self.network(ids, dropout_seed=split_seed(dropout_seed, 3)[0])
