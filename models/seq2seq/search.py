"""Beam search in the graph. With a width of 1 it is greedy."""

import tensorflow as tf

from sana.corpus.pieces import END_ID
from sana.corpus.vocabulary import PADDING_ID
from sana.models.seq2seq.encoder_decoder import Carried, EncoderDecoder

_IMPOSSIBLE = -1e9


def beam_search(
    network: EncoderDecoder, source: tf.Tensor, limits: tf.Tensor, width: int | tf.Tensor
) -> tf.Tensor:
    """Returns (batch, steps) ids: at most `limits` pieces a row, then END_ID and padding.

    Of the finished beams, the one with the highest log-probability for each piece wins, since the
    total favours short answers. No row's answer depends on the other rows.
    """
    batch, choices = tf.shape(source)[0], network.written
    memory = tf.nest.map_structure(lambda part: tf.repeat(part, width, 0), network.encode(source))
    limits, first_beams = tf.repeat(limits, width), tf.range(batch)[:, None] * width

    def only(piece: int) -> tf.Tensor:
        return tf.one_hot(piece, choices, 0.0, _IMPOSSIBLE)

    def unfinished(ids: tf.Tensor, totals: tf.Tensor, _: Carried) -> tf.Tensor:
        # A row with fewer possible answers than beams fills the rest with impossible ones.
        writing = (ids[:, -1] > END_ID) & (totals > _IMPOSSIBLE / 2)
        return (tf.shape(ids)[1] == 1) | tf.reduce_any(writing)

    def step(ids: tf.Tensor, totals: tf.Tensor, carried: Carried) -> tuple:
        written, last = tf.shape(ids)[1] - 1, ids[:, -1]
        logits, carried = network.next_logits(memory, last, carried)
        # No answer is empty or holds padding.
        banned = tf.where(tf.range(choices) < END_ID + tf.cast(written == 0, tf.int32), 1.0, 0.0)
        gains = tf.nn.log_softmax(logits) + _IMPOSSIBLE * banned
        ended = (written > 0) & (last <= END_ID)
        forced = tf.where(ended[:, None], only(PADDING_ID), only(END_ID))
        gains = tf.where((ended | (written >= limits))[:, None], forced, gains)
        candidates = tf.reshape(totals[:, None] + gains, [batch, width * choices])
        totals, best = tf.math.top_k(candidates, width)  # (batch, width)
        parents = tf.reshape(first_beams + best // choices, [-1])
        ids = tf.concat([tf.gather(ids, parents), tf.reshape(best % choices, [-1, 1])], 1)
        carried = tf.nest.map_structure(lambda part: tf.gather(part, parents), carried)
        return ids, tf.reshape(totals, [-1]), carried

    # The beams start alike, so only the first is alive.
    totals = tf.tile(tf.one_hot(0, width, 0.0, _IMPOSSIBLE), [batch])
    start = tf.fill([batch * width, 1], END_ID), totals, network.start(memory)
    shapes = tf.nest.map_structure(lambda part: tf.TensorShape([None, *part.shape[1:]]), start)
    ids, totals, _ = tf.while_loop(
        unfinished, step, start, (tf.TensorShape([None, None]), *shapes[1:]), 1
    )
    lengths = tf.reduce_sum(tf.cast(ids[:, 1:] != PADDING_ID, tf.float32), 1)
    winners = tf.argmax(tf.reshape(totals / lengths, [batch, width]), 1, tf.int32)
    return tf.gather(ids[:, 1:], first_beams[:, 0] + winners)
