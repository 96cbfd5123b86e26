"""BERT (Devlin et al. 2019) over windows of pieces, giving one state for each word."""

from collections.abc import Callable
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from sana.models.encoders.transformer.checkpoint import BertShape
from sana.models.layers.equations import dropout

_DROPOUT = 0.1
_ACTIVATIONS: dict[str, Callable[[tf.Tensor], tf.Tensor]] = {
    "gelu": tf.nn.gelu,
    "gelu_new": lambda values: tf.nn.gelu(values, approximate=True),
    "gelu_pytorch_tanh": lambda values: tf.nn.gelu(values, approximate=True),
    "relu": tf.nn.relu,
}


class _Windows(NamedTuple):
    """Tokens lie end to end, so that only self-attention pays for padding."""

    ids: tf.Tensor  # (tokens,), with [CLS] and [SEP] around each window.
    positions: tf.Tensor  # (tokens,)
    piece_tokens: tf.Tensor  # (pieces,): each piece's token.
    grid: tf.Tensor  # (windows, longest): the token in each cell.
    mask: tf.Tensor  # (windows, longest)
    cells: tf.Tensor  # (tokens,): each token's place in the flattened grid.


class BertEncoder(keras.layers.Layer):
    """Maps piece ids, (batch, words, pieces) with 0 for padding, to (batch, words, width).

    A text is cut into the fewest windows of equal size that fit `window`. A word's state is the
    mean of its pieces'. With `half`, the large products are taken in float16.
    """

    def __init__(self, shape: BertShape, window: int, half: bool = False, **kwargs: Any):
        super().__init__(**kwargs)
        self.features, self.heads, self.epsilon = shape.width, shape.heads, shape.epsilon
        self.window, self.half = min(window, shape.positions), half
        self.activation = shape.activation
        self.start_id, self.end_id = shape.pieces.index("[CLS]"), shape.pieces.index("[SEP]")
        width, inner = shape.width, shape.inner_width

        def pair(*kernel_shape: int) -> list[keras.Variable]:
            return [self.add_weight(size, "zeros") for size in (kernel_shape, kernel_shape[-1:])]

        self.piece_embeddings = self.add_weight((len(shape.pieces), width), "zeros")
        self.position_embeddings = self.add_weight((shape.positions, width), "zeros")
        self.first_norm = pair(width)
        sizes = [(width, 3 * width), (width, width), (width,), (width, inner), (inner, width)]
        self.blocks = [[pair(*size) for size in [*sizes, (width,)]] for _ in range(shape.layers)]
        self.built = True

    def call(self, piece_ids: tf.Tensor, dropout_seed: tf.Tensor | None = None) -> tf.Tensor:
        batch, words, most = tf.unstack(tf.shape(piece_ids))
        flat = tf.reshape(piece_ids, [-1])
        places = tf.cast(tf.where(flat > 0)[:, 0], tf.int32)
        windows = self._windows(tf.gather(flat, places) - 1, places // (words * most), batch)
        states = tf.gather(self._encode(windows, dropout_seed), windows.piece_tokens)
        means = tf.math.unsorted_segment_mean(states, places // most, batch * words)
        return tf.reshape(means, [batch, words, self.features])

    def _windows(self, pieces: tf.Tensor, rows: tf.Tensor, batch: tf.Tensor) -> _Windows:
        lengths = tf.math.unsorted_segment_sum(tf.ones_like(rows), rows, batch)
        counts = tf.maximum(-(-lengths // (self.window - 2)), 1)
        order = tf.range(tf.size(pieces))
        offsets = order - tf.gather(tf.cumsum(lengths, exclusive=True), rows)
        window_of = tf.gather(tf.cumsum(counts, exclusive=True), rows)
        window_of += offsets // tf.gather(-(-lengths // counts), rows)
        sizes = 2 + tf.math.unsorted_segment_sum(
            tf.ones_like(rows), window_of, tf.reduce_sum(counts)
        )
        starts, longest = tf.cumsum(sizes, exclusive=True), tf.reduce_max(tf.pad(sizes, [[1, 0]]))
        mask = tf.sequence_mask(sizes, longest)
        cells = tf.cast(tf.where(tf.reshape(mask, [-1]))[:, 0], tf.int32)
        positions, piece_tokens = cells % longest, order + 2 * window_of + 1
        ids = tf.where(positions == 0, self.start_id, self.end_id)
        ids = tf.tensor_scatter_nd_update(ids, piece_tokens[:, None], pieces)
        grid = tf.where(mask, starts[:, None] + tf.range(longest), 0)
        return _Windows(ids, positions, piece_tokens, grid, mask, cells)

    def _encode(self, windows: _Windows, seed: tf.Tensor | None) -> tf.Tensor:
        def drop(values: tf.Tensor, place: int) -> tf.Tensor:
            if seed is None:
                return values
            folded = tf.random.experimental.stateless_fold_in(seed, place, alg="philox")
            return dropout(values, _DROPOUT, folded)

        states = tf.gather(self.piece_embeddings.value, windows.ids)  # (tokens, width)
        states += tf.gather(self.position_embeddings.value, windows.positions)
        states = drop(self._normalise(states, self.first_norm), 0)
        for index, (project, merge, norm, widen, narrow, last_norm) in enumerate(self.blocks):
            attended = self._dense(self._attend(self._dense(states, project), windows), merge)
            states = self._normalise(states + drop(attended, 2 * index + 1), norm)
            inner = _ACTIVATIONS[self.activation](self._dense(states, widen))
            states += drop(self._dense(inner, narrow), 2 * index + 2)
            states = self._normalise(states, last_norm)
        return states

    def _attend(self, projected: tf.Tensor, windows: _Windows) -> tf.Tensor:
        count, longest = tf.unstack(tf.shape(windows.grid))
        size = self.features // self.heads
        padded = tf.gather(projected, windows.grid)
        padded = tf.reshape(padded, [count, longest, 3, self.heads, size])
        # Each is (windows, heads, longest, size).
        query, key, value = tf.unstack(tf.transpose(padded, [2, 0, 3, 1, 4]))
        scores = tf.matmul(query * size**-0.5, key, transpose_b=True)
        # Every window holds [CLS], so a plain offset masks safely, and is cheaper than selecting.
        scores += tf.where(windows.mask, 0.0, -1e9)[:, None, None]
        mixed = tf.transpose(tf.nn.softmax(scores) @ value, [0, 2, 1, 3])
        return tf.gather(tf.reshape(mixed, [-1, self.features]), windows.cells)

    def _dense(self, values: tf.Tensor, weights: list[keras.Variable]) -> tf.Tensor:
        kernel, bias = (weight.value for weight in weights)
        dtype = tf.float16 if self.half else tf.float32
        product = tf.cast(values, dtype) @ tf.cast(kernel, dtype)
        return tf.nn.bias_add(tf.cast(product, tf.float32), bias)

    def _normalise(self, values: tf.Tensor, weights: list[keras.Variable]) -> tf.Tensor:
        scale, shift = (weight.value for weight in weights)
        centred = values - tf.reduce_mean(values, 1, keepdims=True)
        variance = tf.reduce_mean(tf.square(centred), 1, keepdims=True)
        return tf.nn.bias_add(centred * tf.math.rsqrt(variance + self.epsilon) * scale, shift)
