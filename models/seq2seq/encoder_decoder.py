"""An encoder, and a decoder that is fed a fresh context by attention at each step."""

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from sana.core.config import ModelSettings
from sana.corpus.pieces import END_ID
from sana.corpus.vocabulary import PADDING_ID
from sana.models.layers.equations import dropout, masked_softmax, split_seed
from sana.models.layers.recurrent_stack import RecurrentStack
from sana.models.layers.supervised_attention import SupervisedAttention

_CELLS = {
    "gru": keras.layers.GRUCell,
    "lstm": keras.layers.LSTMCell,
    "rnn": keras.layers.SimpleRNNCell,
}


class Memory(NamedTuple):
    """The encoded sources. Each part is (batch, source pieces, ...)."""

    vectors: tf.Tensor
    states: tf.Tensor
    keys: tf.Tensor
    mask: tf.Tensor


class Carried(NamedTuple):
    """What one step of the decoder hands to the next. Each tensor is (batch, ...)."""

    cell: list[tf.Tensor]
    context: tf.Tensor


class EncoderDecoder(keras.Model):
    """Both sides and the output layer share one table of vectors, whose first `written` rows can
    be written. Without attention, every step gets the same context: the mean of the states.
    """

    def __init__(
        self,
        settings: ModelSettings,
        vocabulary_size: int,
        written: int,
        cudnn: bool = False,
        mixed_precision: bool = False,
        **kwargs: Any,
    ):
        super().__init__(**kwargs)
        self.settings, self.written, size = settings, written, settings.embedding_size
        initializer = keras.initializers.RandomNormal(stddev=size**-0.5)
        self.embeddings = self.add_weight((vocabulary_size, size), initializer, name="embeddings")
        self.output_bias = self.add_weight((written,), "zeros", name="output_bias")
        self.encoder = RecurrentStack.of(settings, cudnn, mixed_precision)
        width = self.encoder.features
        self.bridge = keras.layers.Dense(width, "tanh")
        self.cell = _CELLS[settings.encoder](width)
        self.attention = SupervisedAttention(settings.attention_size if settings.attention else 0)
        self.readout = keras.layers.Dense(size, "tanh")
        self.bridge.build((None, width))
        self.cell.build((None, size + width))
        self.attention.build((None, None, width), (None, width))
        self.readout.build((None, 2 * width + size))
        self.built = True

    def call(
        self, source: tf.Tensor, target: tf.Tensor, dropout_seed: tf.Tensor | None = None
    ) -> dict[str, Any]:
        """Teacher forcing: step t reads the target's pieces before t. Both are right-padded ids.

        Returns the `memory`, and for each step the `hidden` state, the attention's `scores`, the
        `attention`, and the `features` that `logits` takes.
        """
        seeds = split_seed(dropout_seed, 4)
        memory = self.encode(source, seeds[0])
        previous = tf.pad(target[:, :-1], [[0, 0], [1, 0]], constant_values=END_ID)
        hidden, scores = self._unroll(memory, self._embed(tf.transpose(previous), seeds[1]))
        attention = masked_softmax(scores, memory.mask[:, None])
        features = self._drop(self.features(memory, hidden, attention, seeds[2]), seeds[3])
        outputs = {"memory": memory, "hidden": hidden, "scores": scores}
        return outputs | {"attention": attention, "features": features}

    def encode(self, source: tf.Tensor, seed: tf.Tensor | None = None) -> Memory:
        mask, vectors = source != PADDING_ID, self._embed(source, seed)
        states = self.encoder(
            tf.reshape(vectors, [-1, vectors.shape[-1]]),
            tf.reshape(tf.range(tf.size(source)), tf.shape(source)),
            tf.reduce_sum(tf.cast(mask, tf.int32), 1),
            training=seed is not None,
        )
        states = tf.cast(states, tf.float32)
        return Memory(vectors, states, self.attention.keys(states), mask)

    def start(self, memory: Memory) -> Carried:
        even = masked_softmax(tf.zeros_like(memory.mask, tf.float32), memory.mask)
        mean = tf.matmul(even[:, None], memory.states)[:, 0]
        return Carried([self.bridge(mean)] * len(tf.nest.flatten(self.cell.state_size)), mean)

    def next_logits(
        self, memory: Memory, previous: tf.Tensor, carried: Carried
    ) -> tuple[tf.Tensor, Carried]:
        """One step of a search. `previous` holds each row's last piece, or END_ID at the start."""
        scores, carried = self._step(memory, self._embed(previous), carried)
        attention = masked_softmax(scores, memory.mask)[:, None]
        features = self.features(memory, carried.cell[0][:, None], attention)
        return self.logits(features[:, 0]), carried

    def features(
        self, memory: Memory, hidden: tf.Tensor, attention: tf.Tensor, seed: tf.Tensor | None = None
    ) -> tf.Tensor:
        """Reads out any `attention`, (batch, steps, source pieces), without decoding again.

        The attended pieces' own vectors go in too, which ties a step's answer to its alignment.
        """
        parts = tf.concat([hidden, attention @ memory.states, attention @ memory.vectors], -1)
        flat = self.readout(self._drop(tf.reshape(parts, [-1, parts.shape[-1]]), seed))
        return tf.reshape(flat, [tf.shape(hidden)[0], tf.shape(hidden)[1], flat.shape[-1]])

    def logits(self, features: tf.Tensor) -> tf.Tensor:
        """Maps (steps, features) to (steps, written)."""
        product = tf.matmul(features, self.embeddings.value[: self.written], transpose_b=True)
        return tf.nn.bias_add(product, self.output_bias.value)

    def logit_over_mean(self, features: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
        """Returns each step's logit for `ids` less its mean logit, without forming the logits."""
        table, bias = self.embeddings.value[: self.written], self.output_bias.value
        directions = tf.gather(self.embeddings.value, ids) - tf.reduce_mean(table, 0)
        return tf.reduce_sum(features * directions, 1) + tf.gather(bias, ids) - tf.reduce_mean(bias)

    def _unroll(self, memory: Memory, vectors: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """`vectors` is (steps, batch, size). Returns batch-major hidden states and scores."""
        steps = tf.shape(vectors)[0]
        inputs = tf.TensorArray(tf.float32, steps).unstack(vectors)

        def step(time: tf.Tensor, carried: Carried, arrays: list[tf.TensorArray]) -> tuple:
            scores, carried = self._step(memory, inputs.read(time), carried)
            values = carried.cell[0], scores
            return (
                time + 1,
                carried,
                [a.write(time, v) for a, v in zip(arrays, values, strict=True)],
            )

        start = (0, self.start(memory), [tf.TensorArray(tf.float32, steps) for _ in range(2)])
        arrays = tf.while_loop(lambda time, *_: time < steps, step, start, parallel_iterations=1)[2]
        hidden, scores = (tf.transpose(array.stack(), [1, 0, 2]) for array in arrays)
        return hidden, scores

    def _step(
        self, memory: Memory, vectors: tf.Tensor, carried: Carried
    ) -> tuple[tf.Tensor, Carried]:
        hidden, cell = self.cell(tf.concat([vectors, carried.context], 1), list(carried.cell))
        attended = self.attention(memory.states, memory.mask, query=hidden, keys=memory.keys)
        return attended["scores"], Carried(list(cell), attended["context"])

    def _embed(self, ids: tf.Tensor, seed: tf.Tensor | None = None) -> tf.Tensor:
        settings = self.settings
        vectors = tf.gather(self.embeddings.value, ids) * settings.embedding_size**0.5
        if seed is None:
            return vectors
        draws = tf.random.stateless_uniform(tf.shape(ids), seed + 1, alg="philox")
        vectors *= tf.cast(draws >= settings.word_dropout, tf.float32)[..., None]
        return dropout(vectors, settings.embedding_dropout, seed)

    def _drop(self, values: tf.Tensor, seed: tf.Tensor | None) -> tf.Tensor:
        return dropout(values, self.settings.dropout, seed)
