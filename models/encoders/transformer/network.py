"""BERT (Devlin et al. 2019) and its relatives over windows of pieces, giving a state a word."""

from collections.abc import Callable
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from sana.models.encoders.bfloat16 import PRODUCT_NAME
from sana.models.encoders.transformer.sentence_pieces import Overlaps, SentencePieces
from sana.models.encoders.transformer.shape import BertShape
from sana.models.encoders.transformer.windows import Windows, cut_windows
from sana.models.encoders.transformer.word_pieces import prompt_ids
from sana.models.layers.equations import dropout

_DROPOUT = 0.1
_FAR = 128  # MPNet treats all greater distances alike.
# The most tokens, padding included, that go through the layers together when not training.
_CPU_GROUP, _GPU_GROUP = 1024, 32_768
_ACTIVATIONS: dict[str, Callable[[tf.Tensor], tf.Tensor]] = {
    "gelu": tf.nn.gelu,
    "gelu_new": lambda values: tf.nn.gelu(values, approximate=True),
    "gelu_pytorch_tanh": lambda values: tf.nn.gelu(values, approximate=True),
    "relu": tf.nn.relu,
}


class _Grid(NamedTuple):
    """Windows side by side. Only self-attention needs them so, and pays for their padding."""

    tokens: tf.Tensor  # (windows, longest): the token in each cell.
    cells: tf.Tensor  # (tokens,): each token's place in the flattened grid.
    offsets: tf.Tensor  # Added to the scores, which are (windows, heads, longest, longest).


class BertEncoder(keras.layers.Layer):
    """Maps piece ids, (batch, words, pieces) with 0 for padding, to (batch, words, features).

    A text is cut into the fewest windows of equal size that fit `window`, each led by the model's
    prompt. A word's state is the mean of its pieces'. With `share_specials` it is their sum plus an
    equal share of the special and prompt tokens' states, scaled so that the mean of a text's words
    is the mean of all its tokens. For a checkpoint with CLS pooling, the words are then shifted
    alike so that their mean is the first token's state. Any linear layer that follows the pooling
    is applied to each word. With `half`, the large products are taken in float16.

    A unigram vocabulary's pieces may span several of our words, which then share the piece's state.
    """

    def __init__(
        self,
        shape: BertShape,
        window: int,
        half: bool = False,
        share_specials: bool = False,
        cut_again: bool = True,
        **kwargs: Any,
    ):
        super().__init__(**kwargs)
        self.width, self.heads, self.epsilon = shape.width, shape.heads, shape.epsilon
        self.window, self.half = min(window, shape.positions), half
        self.skipped = min(shape.skipped_positions, shape.positions - self.window)
        self.activation, self.share_specials = shape.activation, share_specials
        self.opening_ids = (shape.pieces.index(shape.start_piece), *prompt_ids(shape))
        self.end_id = shape.pieces.index(shape.end_piece)
        self._unigram = (
            SentencePieces(shape) if cut_again and shape.tokenizer == "unigram" else None
        )
        self._resource = self._unigram and self._unigram.resource  # Here an export finds it.
        width, inner = shape.width, shape.inner_width

        def pair(*kernel_shape: int) -> list[keras.Variable]:
            return [self.add_weight(size, "zeros") for size in (kernel_shape, kernel_shape[-1:])]

        self.piece_embeddings = self.add_weight((len(shape.pieces), width), "zeros")
        self.position_embeddings = self.add_weight((shape.positions, width), "zeros")
        self.first_norm = pair(width)
        sizes = [(width, 3 * width), (width, width), (width,), (width, inner), (inner, width)]
        self.blocks = [[pair(*size) for size in [*sizes, (width,)]] for _ in range(shape.layers)]
        self.distance_biases = None
        if shape.distance_buckets:
            self.distance_biases = self.add_weight((shape.distance_buckets, shape.heads), "zeros")
        self.pools_first_token = shape.pooling == "cls"
        self.projection = pair(width, shape.projected_width) if shape.projected_width else None
        self.built = True

    def call(self, piece_ids: tf.Tensor, dropout_seed: tf.Tensor | None = None) -> tf.Tensor:
        batch, words, _ = tf.unstack(tf.shape(piece_ids))
        cells = tf.cast(tf.where(piece_ids[..., 0] > 0), tf.int32)
        states = self.word_states(tf.gather_nd(piece_ids, cells), cells[:, 0], batch, dropout_seed)
        padded = tf.math.unsorted_segment_sum(
            states, cells[:, 0] * words + cells[:, 1], batch * words
        )
        return tf.reshape(padded, [batch, words, states.shape[1]])

    def word_states(
        self,
        piece_ids: tf.Tensor,
        word_rows: tf.Tensor,
        batch: tf.Tensor,
        dropout_seed: tf.Tensor | None = None,
        bfloat16: bool = False,
    ) -> tf.Tensor:
        """As `call`, unpadded: (words, pieces) and each word's text give (words, features)."""
        product_type = tf.bfloat16 if bfloat16 else tf.float16 if self.half else tf.float32
        flat = tf.reshape(piece_ids, [-1])
        places = tf.cast(tf.where(flat > 0)[:, 0], tf.int32)
        pieces, words = tf.gather(flat, places) - 1, places // tf.shape(piece_ids)[1]
        rows = tf.gather(word_rows, words)
        overlaps = Overlaps(tf.range(tf.size(pieces)), words, tf.ones(tf.shape(pieces)))
        if self._unigram:
            pieces, rows, overlaps = self._unigram.cut_again(pieces, overlaps.words, rows, batch)
        windows = cut_windows(
            pieces, rows, batch, self.window, self.opening_ids, self.end_id, self.skipped
        )
        states = tf.gather(self.piece_embeddings.value, windows.ids)  # (tokens, width)
        states += tf.gather(self.position_embeddings.value, windows.positions)
        if dropout_seed is None:
            states = self._encode_in_groups(states, windows.sizes, product_type)
        else:
            states = self._encode(states, windows.sizes, dropout_seed, product_type)
        states, present = self._by_word(states, windows, overlaps, word_rows, batch)
        if not self.projection:
            return states
        kernel, bias = (weight.value for weight in self.projection)
        return states @ kernel + present * bias

    def _by_word(
        self,
        states: tf.Tensor,
        windows: Windows,
        overlaps: Overlaps,
        word_rows: tf.Tensor,
        batch: tf.Tensor,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the words' states, and (words, 1) that is 1 on those that have a piece."""

        def by_word(values: tf.Tensor) -> tf.Tensor:
            return tf.math.unsorted_segment_sum(values, overlaps.words, tf.size(word_rows))

        def by_text(values: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
            return tf.math.unsorted_segment_sum(values, rows, batch)

        in_words, shares = (
            tf.gather(windows.piece_tokens, overlaps.pieces),
            overlaps.shares[:, None],
        )
        sums, pieces = by_word(tf.gather(states, in_words) * shares), by_word(shares)
        present = tf.sign(pieces)
        if not self.share_specials:
            return sums / tf.where(pieces > 0, pieces, 1.0), present
        # A segment sum leaves out the tokens whose row is -1.
        special_rows = tf.tensor_scatter_nd_update(
            windows.rows, in_words[:, None], tf.fill(tf.shape(in_words), -1)
        )
        tokens = tf.maximum(by_text(tf.ones(tf.shape(windows.rows)), windows.rows), 1.0)[:, None]
        counts = tf.maximum(by_text(present, word_rows), 1.0)
        specials = tf.gather(by_text(states, special_rows) / counts, word_rows)
        word_states = (sums + specials) * (present * tf.gather(counts / tokens, word_rows))
        if self.pools_first_token:
            first_rows = tf.where(windows.positions == 0, windows.rows, -1)
            pooled = tf.math.unsorted_segment_mean(states, first_rows, batch)  # Over its windows.
            shifts = pooled - by_text(word_states, word_rows) / counts
            word_states += present * tf.gather(shifts, word_rows)
        return word_states, present

    def _encode_in_groups(
        self, states: tf.Tensor, sizes: tf.Tensor, product_type: tf.DType
    ) -> tf.Tensor:
        """Encodes a few like-sized windows at a time, which pads little and stays in the cache."""
        budget = _GPU_GROUP if tf.config.get_visible_devices("GPU") else _CPU_GROUP
        bounds, count = tf.pad(tf.cumsum(sizes), [[1, 0]]), tf.size(sizes)

        def step(group: tf.Tensor, first: tf.Tensor, done: tf.TensorArray) -> tuple[Any, ...]:
            last = tf.minimum(first + tf.maximum(budget // sizes[first], 1), count)
            tokens = states[bounds[first] : bounds[last]]
            encoded = self._encode(tokens, sizes[first:last], None, product_type)
            return group + 1, last, done.write(group, encoded)

        done = tf.TensorArray(
            tf.float32, 1, dynamic_size=True, infer_shape=False, element_shape=[None, self.width]
        ).write(0, states[:0])  # With this there is something to join even if no text has a word.
        _, _, done = tf.while_loop(lambda _, first, __: first < count, step, (1, 0, done))
        return done.concat()

    def _encode(
        self, states: tf.Tensor, sizes: tf.Tensor, seed: tf.Tensor | None, product_type: tf.DType
    ) -> tf.Tensor:
        def dense(values: tf.Tensor, weights: list[keras.Variable]) -> tf.Tensor:
            kernel, bias = (weight.value for weight in weights)
            factors = tf.cast(values, product_type), tf.cast(kernel, product_type)
            product = tf.matmul(*factors, name=PRODUCT_NAME)
            return tf.nn.bias_add(tf.cast(product, tf.float32), bias)

        def drop(values: tf.Tensor, place: int) -> tf.Tensor:
            if seed is None:
                return values
            folded = tf.random.experimental.stateless_fold_in(seed, place, alg="philox")
            return dropout(values, _DROPOUT, folded)

        grid = self._grid(sizes)
        states = drop(self._normalise(states, self.first_norm), 0)
        for index, (project, merge, norm, widen, narrow, last_norm) in enumerate(self.blocks):
            attended = dense(self._attend(dense(states, project), grid), merge)
            states = self._normalise(states + drop(attended, 2 * index + 1), norm)
            inner = _ACTIVATIONS[self.activation](dense(states, widen))
            states += drop(dense(inner, narrow), 2 * index + 2)
            states = self._normalise(states, last_norm)
        return states

    def _grid(self, sizes: tf.Tensor) -> _Grid:
        columns = tf.range(tf.reduce_max(tf.pad(sizes, [[1, 0]])))
        mask = columns < sizes[:, None]
        tokens = tf.where(mask, tf.cumsum(sizes, exclusive=True)[:, None] + columns, 0)
        cells = tf.where(tf.reshape(mask, [-1]))[:, 0]
        # No window is empty, so a plain offset masks safely, and is cheaper than selecting.
        offsets = tf.where(mask, 0.0, -1e9)[:, None, None]
        if self.distance_biases is not None:
            distances = tf.clip_by_value(columns - columns[:, None], -_FAR, _FAR)
            buckets = tf.gather(distance_buckets(self.distance_biases.shape[0]), distances + _FAR)
            offsets += tf.transpose(tf.gather(self.distance_biases.value, buckets), [2, 0, 1])
        return _Grid(tokens, cells, offsets)

    def _attend(self, projected: tf.Tensor, grid: _Grid) -> tf.Tensor:
        count, longest = tf.unstack(tf.shape(grid.tokens))
        size = self.width // self.heads
        padded = tf.gather(projected, grid.tokens)
        padded = tf.reshape(padded, [count, longest, 3, self.heads, size])
        # Each is (windows, heads, longest, size).
        query, key, value = tf.unstack(tf.transpose(padded, [2, 0, 3, 1, 4]))
        scores = tf.matmul(query * size**-0.5, key, transpose_b=True) + grid.offsets
        mixed = tf.transpose(tf.nn.softmax(scores) @ value, [0, 2, 1, 3])
        return tf.gather(tf.reshape(mixed, [-1, self.width]), grid.cells)

    def _normalise(self, values: tf.Tensor, weights: list[keras.Variable]) -> tf.Tensor:
        scale, shift = (weight.value for weight in weights)
        centred = values - tf.reduce_mean(values, 1, keepdims=True)
        variance = tf.reduce_mean(tf.square(centred), 1, keepdims=True)
        return tf.nn.bias_add(centred * tf.math.rsqrt(variance + self.epsilon) * scale, shift)


def distance_buckets(buckets: int) -> np.ndarray:
    """Returns MPNet's bucket for each distance from -_FAR to _FAR, from a query to its key.

    Each direction has half of the buckets: one for each short distance, then a logarithmic scale.
    """
    distances, exact = np.arange(-_FAR, _FAR + 1), buckets // 4
    spans = np.abs(distances)
    far = exact + np.log2(np.maximum(spans, exact) / exact) / np.log2(_FAR / exact) * exact
    near = np.where(spans < exact, spans, np.minimum(far, 2 * exact - 1))
    return near.astype(np.int32) + 2 * exact * (distances > 0)
