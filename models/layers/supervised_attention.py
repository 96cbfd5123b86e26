"""Additive attention that can be trained toward annotated words."""

from typing import Any

import keras
import tensorflow as tf

from sana.models.layers.equations import attention_loss, masked_softmax


@keras.saving.register_keras_serializable("sana")
class SupervisedAttention(keras.layers.Layer):
    """Scores each state as v . tanh(W h + U q + b), and pools the states by those scores.

    With 0 `units` every score is 0, and the pooling is a plain mean.

    Call arguments:
        states: (batch, words, features).
        padding_mask: (batch, words), True on real words.
        query: optional, (batch, query features).
        salience: optional, (batch, words): lambda * A in the paper's Eq. 3.
        keys: optional, from `keys(states)`, which a decoder works out once for all its steps.

    Returns a dictionary of `context` (batch, features), `attention` and `scores` (batch, words),
    and, given a salience, `loss` (batch,).
    """

    def __init__(self, units: int, **kwargs: Any):
        super().__init__(**kwargs)
        self.units = units

    def build(self, states_shape: tuple, query_shape: tuple | None = None) -> None:
        if not self.units:  # oneDNN aborts the process on a product with an empty matrix.
            return
        self.kernel = self.add_weight((states_shape[-1], self.units), name="kernel")
        self.bias = self.add_weight((self.units,), "zeros", name="bias")
        self.context_vector = self.add_weight((self.units, 1), name="context_vector")
        if query_shape is not None:
            self.query_kernel = self.add_weight((query_shape[-1], self.units), name="query_kernel")

    def call(
        self,
        states: tf.Tensor,
        padding_mask: tf.Tensor,
        query: tf.Tensor | None = None,
        salience: tf.Tensor | None = None,
        keys: tf.Tensor | None = None,
    ) -> dict[str, tf.Tensor]:
        scores = self._score(self.keys(states) if keys is None else keys, query)
        attention = masked_softmax(scores, padding_mask)
        context = tf.squeeze(tf.matmul(attention[:, None], states), 1)
        outputs = {"context": context, "attention": attention, "scores": scores}
        if salience is not None:
            outputs["loss"] = attention_loss(scores, salience, padding_mask)
        return outputs

    def unpadded(
        self, states: tf.Tensor, rows: tf.Tensor, batch: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        """As `call`, for (words, features) and each word's text. `attention` is (words,)."""
        scores = self._score(self.keys(states[None]), None)[0]
        highest = tf.math.unsorted_segment_max(scores, rows, batch)
        powers = tf.exp(scores - tf.gather(highest, rows))
        attention = powers / tf.gather(tf.math.unsorted_segment_sum(powers, rows, batch), rows)
        context = tf.math.unsorted_segment_sum(attention[:, None] * states, rows, batch)
        return {"context": context, "attention": attention}

    def keys(self, states: tf.Tensor) -> tf.Tensor:
        """Returns W h + b, (batch, words, units)."""
        if not self.units:
            return tf.zeros([tf.shape(states)[0], tf.shape(states)[1], 0])
        flat = tf.reshape(states, [-1, states.shape[-1]])  # (batch * words, features)
        keys = tf.nn.bias_add(flat @ self.kernel.value, self.bias.value)
        return tf.reshape(keys, [tf.shape(states)[0], tf.shape(states)[1], self.units])

    def _score(self, keys: tf.Tensor, query: tf.Tensor | None) -> tf.Tensor:
        batch, words = tf.shape(keys)[0], tf.shape(keys)[1]
        if not self.units:
            return tf.zeros([batch, words])
        if query is not None:
            keys += (query @ self.query_kernel.value)[:, None]
        flat = tf.reshape(keys, [batch * words, self.units])
        return tf.reshape(tf.tanh(flat) @ self.context_vector.value, [batch, words])

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"units": self.units}


@keras.saving.register_keras_serializable("sana")
class LinearAttention(SupervisedAttention):
    """Scores each state as u . h. With u at 0, where it starts, the pooling is a plain mean."""

    def build(self, states_shape: tuple, query_shape: tuple | None = None) -> None:
        if self.units:
            self.kernel = self.add_weight((states_shape[-1], 1), "zeros", name="kernel")

    def keys(self, states: tf.Tensor) -> tf.Tensor:
        return tf.tensordot(states, self.kernel.value, 1) if self.units else 0 * states[..., :1]

    def _score(self, keys: tf.Tensor, query: tf.Tensor | None) -> tf.Tensor:
        return keys[..., 0]
