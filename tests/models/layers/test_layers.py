import keras
import numpy as np
import pytest
import tensorflow as tf

from sana.models.layers.recurrent_stack import RecurrentStack
from sana.models.layers.supervised_attention import SupervisedAttention
from sana.training.lazy_adam import LazyAdam
from support import tiny_config, untrained

WORD_IDS = np.array([[2, 3, 4, 2, 5], [6, 7, 0, 0, 0], [0, 0, 0, 0, 0], [9, 0, 0, 0, 0]], np.int32)


@pytest.mark.parametrize(("bidirectional", "layers"), [(True, 2), (False, 1)])
@pytest.mark.parametrize("encoder", ["gru", "lstm", "rnn"])
def test_the_classifier_is_additive_and_ignores_padding(encoder, bidirectional, layers):
    network = untrained(
        tiny_config(
            model__encoder=encoder, model__bidirectional=bidirectional, model__layers=layers
        )
    )
    network.head.bias.assign([0.3, -0.1])
    together = network(WORD_IDS)
    total = together["bias"] + tf.einsum(
        "tw,twc->tc", together["attention"], together["word_logits"]
    )
    np.testing.assert_allclose(total, together["logits"], atol=1e-6)
    alone = network(WORD_IDS[1:2, :2])
    np.testing.assert_allclose(alone["logits"][0], together["logits"][1], atol=1e-6)
    np.testing.assert_allclose(alone["attention"][0], together["attention"][1, :2], atol=1e-6)

    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(network(WORD_IDS, dropout_seed=tf.constant([1, 2]))["logits"] ** 2)
    for gradient in tape.gradient(loss, [weight.value for weight in network.trainable_weights]):
        assert 0 < float(tf.norm(tf.convert_to_tensor(gradient))) < np.inf


@pytest.mark.parametrize("cudnn", [False, True])
@pytest.mark.parametrize("compiled", [False, True])
def test_the_gru_equals_keras_in_outputs_and_gradients(compiled, cudnn):
    random = np.random.default_rng(0)
    stock = keras.layers.Bidirectional(keras.layers.GRU(5, return_sequences=True))
    ours = RecurrentStack("gru", 5, bidirectional=True, cudnn=cudnn)
    stock.build((None, None, 3))
    ours.build((None, 3))
    weights = [random.normal(size=weight.shape) for weight in stock.weights]
    stock.set_weights(weights)
    ours.set_weights(weights)
    vectors = tf.Variable(random.normal(size=(10, 3)), dtype=tf.float32)
    mask = WORD_IDS != 0
    probe = np.float32(random.normal(size=(4, 5, 10)) * mask[..., None])

    def measure(layer, call):
        with tf.GradientTape() as tape:
            probed = call() * probe
        gradients = tape.gradient(probed, [vectors, *(weight.value for weight in layer.weights)])
        return [probed, *map(tf.convert_to_tensor, gradients)]

    def encode(training=True):
        return ours(vectors * 1, WORD_IDS, mask.sum(1, dtype=np.int32), training=training)

    expected = measure(stock, lambda: stock(tf.gather(vectors, WORD_IDS), mask=tf.constant(mask)))
    actual = (tf.function(measure) if compiled else measure)(ours, encode)
    for mine, theirs in zip(
        [*actual, encode(False) * probe], [*expected, expected[0]], strict=True
    ):
        np.testing.assert_allclose(mine, theirs, atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize("residual", [False, True])
def test_a_second_layer_reads_the_first_and_may_add_to_it(residual):
    both = RecurrentStack("gru", 2, True, depth=2, residual=residual)
    first, second = RecurrentStack("gru", 2, True), RecurrentStack("gru", 2, True)
    for layer, width in ((both, 3), (first, 3), (second, 4)):
        layer.build((None, width))
    both.set_weights(first.get_weights() + second.get_weights())
    vectors = np.float32(np.random.default_rng(0).normal(size=(10, 3)))
    below = first(vectors, WORD_IDS[:1], np.int32([5]))
    above = second(below[0], np.arange(5, dtype=np.int32)[None], np.int32([5]))
    found = both(vectors, WORD_IDS[:1], np.int32([5]))
    np.testing.assert_allclose(found, above + below * residual, atol=1e-6)


def test_without_attention_the_states_are_averaged():
    outputs = untrained(tiny_config(model__attention=False))(WORD_IDS[:2])
    np.testing.assert_allclose(outputs["attention"], [[0.2] * 5, [0.5, 0.5, 0, 0, 0]])


def test_attention_with_set_weights_a_query_and_a_round_trip():
    layer = SupervisedAttention.from_config(SupervisedAttention(1).get_config())
    layer.build((None, None, 1), (None, 1))
    layer.set_weights([np.ones((1, 1)), np.zeros(1), np.full((1, 1), 2), np.ones((1, 1))])
    states, mask = tf.constant([[[0.0], [1.0], [9.0]]]), tf.constant([[True, True, False]])
    outputs = layer(states, mask, query=tf.constant([[-1.0]]), salience=tf.zeros([1, 3]))
    second = 1 / (1 + np.exp(2 * np.tanh(-1)))
    np.testing.assert_allclose(outputs["attention"], [[1 - second, second, 0]], atol=1e-6)
    np.testing.assert_allclose(outputs["context"], [[second]], atol=1e-6)
    np.testing.assert_allclose(outputs["loss"], [-np.log(second * (1 - second)) / 2], atol=1e-6)


def test_lazy_adam_equals_adam_on_the_rows_in_the_batch():
    dense, sparse, stock = (keras.Variable(np.ones((3, 2), np.float32)) for _ in range(3))
    lazy, adam = LazyAdam(0.1), keras.optimizers.Adam(0.1)
    for step in (1.0, -3.0, 2.0):
        slices = tf.IndexedSlices(
            tf.fill([3, 2], step), tf.constant([0, 2, 0]), tf.constant([3, 2])
        )
        lazy.apply([tf.convert_to_tensor(slices), slices], [dense, sparse])
        adam.apply([tf.convert_to_tensor(slices)], [stock])
    np.testing.assert_allclose(dense.numpy(), stock.numpy(), atol=1e-5)
    np.testing.assert_allclose(sparse.numpy(), stock.numpy(), atol=1e-5)
