"""A pretrained transformer as an encoder."""

import functools
from dataclasses import replace

import tensorflow as tf

from sana.core.config import ModelSettings
from sana.models.encoders import bfloat16
from sana.models.encoders.encoder import Blueprint, Compute, Encoder, Hints
from sana.models.encoders.transformer.checkpoint import BertShape, folder_digest, load_checkpoint
from sana.models.encoders.transformer.network import BertEncoder
from sana.models.encoders.transformer.word_pieces import Tokenizer, make_tokenizer
from sana.models.layers.equations import split_seed


class TransformerEncoder(Encoder):
    is_pretrained = is_costly = True

    def __init__(
        self, blueprint: Blueprint, compute: Compute, like: "TransformerEncoder | None" = None
    ):
        """An encoder `like` another shares that one's weights and tokenizer."""
        super().__init__(blueprint, compute)
        shape, window = BertShape(**blueprint.shape), blueprint.settings.window
        self.features = shape.features
        self.network: BertEncoder = (
            like.network
            if like
            else BertEncoder(shape, window, compute.mixed_precision, blueprint.centred)
        )
        self._tokenizer: Tokenizer = like._tokenizer if like else make_tokenizer(shape)

    @classmethod
    def start(cls, blueprint: Blueprint, hints: Hints) -> "TransformerEncoder":
        if blueprint.shape:  # An earlier run's, whose weights follow.
            return cls(blueprint, Compute())
        name, window = blueprint.settings.pretrained, blueprint.settings.window
        load = _loaded if blueprint.frozen else _loaded.__wrapped__
        loaded = load(name, folder_digest(name), window, blueprint.centred)
        return cls(replace(blueprint, shape=loaded.blueprint.shape), Compute(), loaded)

    @property
    def allows_bfloat16(self) -> bool:
        return self.blueprint.settings.bfloat16

    def for_this_cpu(self) -> Encoder:
        if not (self.allows_bfloat16 and bfloat16.suits_this_machine()):
            return self
        return TransformerEncoder(self.blueprint, Compute(bfloat16=True), like=self)

    def resources(self) -> list:
        return self._tokenizer.resources

    def inputs(self, folded: tf.Tensor, typed: tf.Tensor) -> tf.Tensor:
        return self._tokenizer.ids(typed)

    def call(self, ids: tf.Tensor, dropout_seed: tf.Tensor | None = None) -> tf.Tensor:
        return self.network(ids, dropout_seed=split_seed(dropout_seed, 3)[0])

    def word_states(self, ids: tf.Tensor, rows: tf.Tensor, batch: tf.Tensor) -> tf.Tensor:
        return self.network.word_states(ids, rows, batch, bfloat16=self.in_bfloat16)


@functools.lru_cache(maxsize=1)
def _loaded(name: str, content_digest: str, window: int, centred: bool) -> TransformerEncoder:
    """Frozen weights never change, so fit after fit can share one copy of them."""
    checkpoint = load_checkpoint(name)
    blueprint = Blueprint(ModelSettings(window=window), [], vars(checkpoint.shape), centred)
    encoder = TransformerEncoder(blueprint, Compute())
    encoder.network.set_weights(checkpoint.weights)
    return encoder
