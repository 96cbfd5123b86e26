"""An RNN, LSTM or GRU over word vectors, in one or both directions."""

from typing import Any

import keras
import tensorflow as tf

from sana.core.config import ModelSettings
from sana.models.layers.fast_gru import gru_states

_CELLS = {"gru": keras.layers.GRU, "lstm": keras.layers.LSTM, "rnn": keras.layers.SimpleRNN}


@keras.saving.register_keras_serializable("sana")
class RecurrentStack(keras.layers.Layer):
    """Encodes `vectors[positions]`, right-padded, into (batch, words, features).

    States at padding are unspecified but finite. With `cudnn`, Keras's layers do the work and use
    cuDNN where they see a GPU. Without it, the graph runs anywhere. The weights are the same.
    With `residual`, each layer after the first adds its input to its output.
    """

    def __init__(
        self,
        cell: str,
        units: int,
        bidirectional: bool,
        cudnn: bool = False,
        depth: int = 1,
        residual: bool = True,
        **kwargs: Any,
    ):
        super().__init__(**kwargs)
        self.cell, self.units, self.bidirectional, self.cudnn = cell, units, bidirectional, cudnn
        self.depth, self.residual = depth, residual
        self.features = units * (2 if bidirectional else 1)
        options = {} if cell == "rnn" else {"use_cudnn": "auto" if cudnn else False}
        self.stack = [
            [
                _CELLS[cell](units, return_sequences=True, dtype=self.dtype_policy, **options)
                for _ in range(2 if bidirectional else 1)
            ]
            for _ in range(depth)
        ]

    @classmethod
    def of(cls, settings: ModelSettings, cudnn: bool, mixed_precision: bool) -> "RecurrentStack":
        """Returns a built encoder."""
        encoder = cls(
            settings.encoder,
            settings.hidden_size,
            settings.bidirectional,
            cudnn,
            settings.layers,
            settings.residual,
            dtype="mixed_float16" if mixed_precision else "float32",
        )
        encoder.build((None, settings.embedding_size))
        return encoder

    def build(self, vectors_shape: tuple) -> None:
        for level, directions in enumerate(self.stack):
            for direction in directions:
                direction.build((None, None, self.features if level else vectors_shape[-1]))

    def call(
        self,
        vectors: tf.Tensor,
        positions: tf.Tensor,
        lengths: tf.Tensor,
        training: bool = False,
    ) -> tf.Tensor:
        states = self._layer(self.stack[0], vectors, positions, lengths, training)
        for directions in self.stack[1:]:
            flat = tf.reshape(states, [-1, self.features])
            own_places = tf.reshape(tf.range(tf.size(positions)), tf.shape(positions))
            above = self._layer(directions, flat, own_places, lengths, training)
            states = states + above if self.residual else above
        return states

    def _layer(
        self,
        directions: list[keras.layers.RNN],
        vectors: tf.Tensor,
        positions: tf.Tensor,
        lengths: tf.Tensor,
        training: bool,
    ) -> tf.Tensor:
        batch, words = tf.unstack(tf.shape(positions))
        times = tf.range(words)[None]
        # Each text backwards, with its padding still last.
        mirrored = tf.where(times < lengths[:, None], lengths[:, None] - 1 - times, times)
        orders = [tf.broadcast_to(times, [batch, words]), mirrored]
        outputs = []
        for direction, order in zip(directions, orders, strict=False):
            ordered = tf.gather(positions, order, batch_dims=1)
            rows = tf.range(batch)[:, None]
            if self.cell == "gru" and not self.cudnn:
                weights = tuple(tf.cast(w.value, vectors.dtype) for w in direction.cell.weights)
                states = gru_states(vectors, tf.transpose(ordered), weights, training)
                source = order * batch + rows  # The states are time-major.
            else:
                # cuDNN refuses a row with no word.
                mask = times < tf.maximum(lengths, 1)[:, None]
                states = direction(tf.gather(vectors, ordered), mask=mask)
                source = rows * words + order
            outputs.append(_permute(tf.reshape(states, [-1, self.units]), source, training))
        return tf.concat(outputs, -1)

    def get_config(self) -> dict[str, Any]:
        names = ("cell", "units", "bidirectional", "cudnn", "depth", "residual")
        return super().get_config() | {name: getattr(self, name) for name in names}


def _permute(values: tf.Tensor, source: tf.Tensor, differentiable: bool) -> tf.Tensor:
    """`tf.gather` for a permutation, whose gradient is another gather and not a scatter."""

    def gather(values: tf.Tensor) -> tuple:
        def gradient(upstream: tf.Tensor) -> tf.Tensor:
            inverse = tf.math.invert_permutation(tf.reshape(source, [-1]))
            return tf.gather(tf.reshape(upstream, [-1, values.shape[-1]]), inverse)

        return tf.gather(values, source), gradient

    return tf.custom_gradient(gather)(values) if differentiable else tf.gather(values, source)
