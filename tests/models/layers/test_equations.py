import numpy as np
import pytest
import tensorflow as tf
from scipy.special import softmax

from sana.models.layers.equations import (
    attention_loss,
    counterfactual_logits,
    masked_softmax,
    total_variation,
)


def literal_algorithm_1(scores, states, kernel, bias):
    """Zeroes each word's attention in turn, renormalises and runs the head again, in float64."""
    attention = softmax(scores)
    original = softmax(attention @ states @ kernel + bias)
    for word in range(len(scores)):
        changed = attention.copy()
        changed[word] = 0
        changed /= changed.sum() or 1
        logits = changed @ states @ kernel + bias
        yield logits, np.abs(original - softmax(logits)).sum() / 2


@pytest.mark.parametrize("peak", [0, 8, 25, 200])
@pytest.mark.parametrize("length", [1, 2, 7])
def test_the_closed_form_equals_the_literal_loop(peak, length):
    random = np.random.default_rng([peak, length])
    scores, states = random.normal(size=9), random.normal(size=(9, 4))
    kernel, bias = random.normal(size=(4, 3)), random.normal(size=3)
    scores[length // 2] += peak
    logits, tvd = zip(
        *literal_algorithm_1(scores[:length], states[:length], kernel, bias), strict=True
    )

    mask = tf.constant([np.arange(9) < length])
    arguments = (tf.constant(x, tf.float32) for x in ([scores], [states @ kernel], bias))
    closed = tf.function(counterfactual_logits)(*arguments, mask)[0, :length]
    original = softmax(scores[:length]) @ states[:length] @ kernel + bias
    np.testing.assert_allclose(closed, logits, atol=2e-5)
    np.testing.assert_allclose(total_variation(np.float32(original), closed), tvd, atol=1e-5)


def test_equation_3_runs_over_real_words():
    salience = np.zeros((1, 30), np.float32)
    salience[0, 0] = 3
    target = masked_softmax(salience, [np.arange(30) < 20]).numpy()[0]
    assert target[0] == pytest.approx(np.exp(3) / (np.exp(3) + 19))
    assert not target[20:].any()


def test_the_attention_loss_is_finite_under_masks_and_large_contrast():
    scores = tf.Variable([[0.0, np.log(3), 50.0], [1.0, 2.0, 3.0]])
    mask = tf.constant([[True, True, False], [False] * 3])
    with tf.GradientTape() as tape:
        loss = attention_loss(scores, tf.constant([[0.0, 1e4, 0.0]] * 2), mask)
    np.testing.assert_allclose(loss, [-np.log(0.75), 0], atol=1e-6)
    np.testing.assert_allclose(
        tape.gradient(loss, scores), [[0.25, -0.25, 0], [0, 0, 0]], atol=1e-6
    )
