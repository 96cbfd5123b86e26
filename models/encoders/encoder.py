"""What every encoder provides."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from sana.core.config import ModelSettings
from sana.core.encoders import find_encoder

_PIECES_A_WORD = 1.5


@dataclass(frozen=True)
class Compute:
    """How a model runs. It changes no weight."""

    cudnn: bool = False
    mixed_precision: bool = False
    bfloat16: bool = False


@dataclass(frozen=True)
class Blueprint:
    """All that it takes to build an encoder again."""

    settings: ModelSettings
    words: list[str]  # The training vocabulary.
    shape: Any = None  # Whatever else the encoder needs, as JSON values.
    # Attention starts as mean pooling, and the head reads the pooled state's direction from the
    # texts' centre.
    centred: bool = False
    frozen: bool = False


@dataclass(frozen=True)
class Hints:
    """What is known of words before training. An encoder takes what it can use."""

    seed: int = 0
    vectors: Mapping[str, np.ndarray] = field(default_factory=dict)
    sides: Mapping[str, tuple[str, float]] = field(default_factory=dict)


class Encoder(keras.layers.Layer):
    """Turns words into one state a word, with a tokenizer that runs in the graph.

    A subclass sets `features`, creates its weights in `__init__`, and gives `inputs` and `call`.
    """

    features: int
    is_pretrained = False  # Its weights take `training.pretrained_learning_rate`.
    reads_context = True  # A word's state depends on its neighbours.
    is_costly = False  # It is slow enough to call for small batches and samples.

    def __init__(self, blueprint: Blueprint, compute: Compute):
        super().__init__()
        self.blueprint, self.built = blueprint, True
        self.in_bfloat16 = compute.bfloat16

    @classmethod
    def start(cls, blueprint: Blueprint, hints: Hints) -> "Encoder":
        """Returns the encoder that a new model's training starts from."""
        return cls(blueprint, Compute())

    @property
    def is_frozen(self) -> bool:
        """Whether training leaves its states as they are, so that they can be cached."""
        return self.blueprint.frozen or not self.trainable_weights

    @property
    def revision(self) -> str | None:
        """The Hugging Face commit that its weights came from, if they did."""
        shape = self.blueprint.shape
        return shape.get("revision") if isinstance(shape, dict) else None

    @property
    def allows_bfloat16(self) -> bool:
        return False

    def for_this_cpu(self) -> "Encoder":
        """Returns an encoder with the same weights that is quickest here. It is not for export."""
        return self

    def operations(self, words: int) -> int:
        """Estimates the floating-point operations for a text. The largest weight is a table."""
        sizes = sorted(int(np.prod(weight.shape)) for weight in self.weights)
        pieces = words * _PIECES_A_WORD if self.is_pretrained else words
        return int(2 * sum(sizes[:-1]) * pieces)

    def resources(self) -> list:
        """Returns the lookup tables that an export must keep."""
        return []

    def inputs(self, folded: tf.Tensor, typed: tf.Tensor) -> tf.Tensor:
        """Maps a vector of words, in both spellings, to int32 ids: (words,) or (words, pieces).

        0 is padding, so each word's first id is above 0.
        """
        raise NotImplementedError

    def call(self, ids: tf.Tensor, dropout_seed: tf.Tensor | None = None) -> tf.Tensor:
        """Maps a right-padded batch of `inputs` to (batch, words, features)."""
        raise NotImplementedError

    def word_states(self, ids: tf.Tensor, rows: tf.Tensor, batch: tf.Tensor) -> tf.Tensor:
        """Maps the `inputs` of `batch` texts, end to end, to (words, features).

        `rows` gives each word's text, in rising order.
        """
        if not self.reads_context:
            return self(ids[None])[0]
        padded = tf.RaggedTensor.from_value_rowids(ids, rows, batch, validate=False).to_tensor()
        # `call` needs one step even when no text has a word.
        missing = tf.maximum(1 - tf.shape(padded)[1], 0)
        padded = tf.pad(padded, [[0, 0], [0, missing], [0, 0]][: padded.shape.rank])
        return tf.gather_nd(self(padded), tf.where(word_mask(padded)))

    def carry_over(self, earlier: "Encoder") -> None:
        """Takes an earlier encoder's weights. Rows for new words keep their fresh values."""
        for old, new in zip(earlier.get_weights(), self.weights, strict=True):
            new.assign(np.concatenate([old, new.numpy()[len(old) :]]))


def encoder_class(name: str) -> type[Encoder]:
    return find_encoder(name).load()


def word_mask(ids: tf.Tensor) -> tf.Tensor:
    """Returns (batch, words), True on real words."""
    return (ids[..., 0] if ids.shape.rank == 3 else ids) > 0
