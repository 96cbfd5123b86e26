"""The paper's equations as pure functions. `mask` is True on real words."""

import tensorflow as tf

_FAR_BELOW = -1e30


def masked_softmax(scores: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """Softmax over the real words of the last axis. A row with none is all zeros.

    >>> masked_softmax(tf.zeros([1, 3]), [[True, True, False]]).numpy().tolist()
    [[0.5, 0.5, 0.0]]
    """
    return tf.where(mask, tf.nn.softmax(tf.where(mask, scores, _FAR_BELOW)), 0.0)


def direction_from(
    centre: tf.Tensor, attended: dict[str, tf.Tensor]
) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the pooled state less `centre` at length 1, and the factor that scaled it to that.

    `attended` comes from an attention layer. A text with no word gives zeros.
    """
    has_words = tf.reduce_sum(attended["attention"], 1, keepdims=True)
    offset = attended["context"] - centre * has_words
    scale = tf.math.rsqrt(tf.reduce_sum(tf.square(offset), 1, keepdims=True) + 1e-12)
    return offset * scale, scale


def task_loss(
    logits: tf.Tensor, labels: tf.Tensor, class_weights: tf.Tensor, multi_label: bool
) -> tuple[tf.Tensor, tf.Tensor]:
    """L_task in Eq. 2 for each row, and 1 where its answer is right. `labels` holds 0s and 1s."""
    if multi_label:
        losses = tf.nn.weighted_cross_entropy_with_logits(labels, logits, class_weights)
        right = tf.reduce_all((logits > 0) == (labels > 0), 1)
    else:
        losses = -labels * class_weights * tf.nn.log_softmax(logits)
        right = tf.argmax(logits, 1) == tf.argmax(labels, 1)
    return tf.reduce_sum(losses, 1), tf.cast(right, tf.float32)


def attention_loss(scores: tf.Tensor, salience: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """L_att in Eq. 2 for each row: the cross-entropy from Eq. 3's target to the attention.

    `salience` is lambda * A. All arguments are (batch, words).
    """
    target = masked_softmax(salience, mask)
    log_attention = tf.nn.log_softmax(tf.where(mask, scores, _FAR_BELOW))
    return -tf.reduce_sum(target * tf.where(mask, log_attention, 0.0), axis=-1)


def total_variation(logits: tf.Tensor, other_logits: tf.Tensor) -> tf.Tensor:
    """Eq. 4 between the two softmax distributions on the last axis."""
    return 0.5 * tf.reduce_sum(tf.abs(tf.nn.softmax(logits) - tf.nn.softmax(other_logits)), -1)


def counterfactual_logits(
    scores: tf.Tensor, word_logits: tf.Tensor, bias: tf.Tensor, mask: tf.Tensor
) -> tf.Tensor:
    """For each word t, the logits after zeroing its attention and renormalising (Algorithm 1).

    With u = `word_logits`, (batch, words, classes), these are b + (sum(a u) - a_t u_t) / (1 - a_t).
    Removing a text's only word leaves the bias.
    """
    attention = masked_softmax(scores, mask)[..., None]  # (batch, words, 1)
    shares = attention * word_logits
    rest = (tf.reduce_sum(shares, 1, keepdims=True) - shares) / tf.maximum(1 - attention, 0.25)
    # Only the top word can hold over half, where the subtraction would lose all precision.
    top = tf.one_hot(tf.argmax(attention[..., 0], 1), tf.shape(scores)[1], True, False)
    without_top = masked_softmax(scores, mask & ~top)[..., None]
    rest_of_top = tf.reduce_sum(without_top * word_logits, 1, keepdims=True)
    return bias + tf.where(top[..., None], rest_of_top, rest)


def dropout(values: tf.Tensor, rate: float, seed: tf.Tensor | None) -> tf.Tensor:
    """Drops values by `seed` alone, so that a resumed run repeats it. No seed means no dropout."""
    if seed is None:
        return values
    return tf.nn.experimental.stateless_dropout(values, rate, seed, rng_alg="philox")


def split_seed(seed: tf.Tensor | None, count: int) -> list[tf.Tensor | None]:
    if seed is None:
        return [None] * count
    return tf.unstack(tf.random.experimental.stateless_split(seed, count, alg="philox"))
