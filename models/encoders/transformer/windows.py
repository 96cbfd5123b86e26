"""Lays a batch's pieces out as windows of tokens, end to end and without padding."""

from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf


class Windows(NamedTuple):
    """The longest window comes first, so that neighbours are of much the same size."""

    sizes: tf.Tensor  # (windows,)
    ids: tf.Tensor  # (tokens,)
    positions: tf.Tensor  # (tokens,)
    rows: tf.Tensor  # (tokens,): each token's text.
    piece_tokens: tf.Tensor  # (pieces,): each piece's token.


def cut_windows(
    pieces: tf.Tensor,
    rows: tf.Tensor,
    batch: tf.Tensor,
    limit: int,
    opening: Sequence[int],
    end: int,
    skipped: int,
) -> Windows:
    """Cuts each text into the fewest windows of equal size that have at most `limit` tokens.

    `rows` gives each piece's text, in rising order. A window is `opening`, its pieces and `end`.
    In a text of several windows, the positions jump by `skipped` after each opening.
    """
    extra = len(opening) + 1
    lengths = tf.math.unsorted_segment_sum(tf.ones_like(rows), rows, batch)
    counts = -(-lengths // max(limit - extra, 1))  # An empty text has no window.
    steps = tf.gather(-(-lengths // tf.maximum(counts, 1)), rows)
    offsets = tf.range(tf.size(pieces)) - tf.gather(tf.cumsum(lengths, exclusive=True), rows)
    window_of = tf.gather(tf.cumsum(counts, exclusive=True), rows) + offsets // steps
    total = tf.reduce_sum(counts)
    sizes = extra + tf.math.unsorted_segment_sum(tf.ones_like(rows), window_of, total)
    sizes, order = tf.math.top_k(sizes, total)
    window_of = tf.gather(tf.math.invert_permutation(order), window_of)

    starts = tf.cumsum(sizes, exclusive=True)
    token_windows = _repeat_range(sizes)
    positions = tf.range(tf.size(token_windows)) - tf.gather(starts, token_windows)
    piece_tokens = tf.gather(starts, window_of) + len(opening) + offsets % steps
    ids = tf.gather([*opening, end], tf.minimum(positions, len(opening)))
    ids = tf.tensor_scatter_nd_update(ids, piece_tokens[:, None], pieces)
    token_rows = tf.gather(tf.gather(_repeat_range(counts), order), token_windows)
    jumps = (tf.gather(counts, token_rows) > 1) & (positions >= len(opening))
    positions += skipped * tf.cast(jumps, tf.int32)
    return Windows(sizes, ids, positions, token_rows, piece_tokens)


def _repeat_range(counts: tf.Tensor) -> tf.Tensor:
    """As tf.repeat(tf.range(len(counts)), counts), in far fewer ops."""
    return tf.searchsorted(tf.cumsum(counts), tf.range(tf.reduce_sum(counts)), side="right")
