"""A GRU for CPUs, with Keras's weight layout (`reset_after`) and stock ops only.

It saves work in three ways. The input product is taken once for each distinct word, outside the
time loop. The loop holds no mask, since padding comes last and is cleared by the caller. The
backward pass is written out, so that the weight gradients are single large products.
"""

from collections.abc import Callable

import tensorflow as tf


def gru_states(
    vectors: tf.Tensor,
    positions: tf.Tensor,
    weights: tuple[tf.Tensor, tf.Tensor, tf.Tensor],
    differentiable: bool,
) -> tf.Tensor:
    """Returns (steps, batch, units) for the inputs `vectors[positions]`.

    `vectors` is (distinct, features) and `positions` is (steps, batch).
    """
    kernel, recurrent_kernel, bias = weights
    projected = tf.nn.bias_add(vectors @ kernel, bias[0])  # (distinct, 3 * units)
    if not differentiable:
        return _forward(projected, positions, recurrent_kernel, bias[1], keep_gates=False)[
            0
        ].stack()

    @tf.custom_gradient
    def run(
        projected: tf.Tensor, recurrent_kernel: tf.Tensor, recurrent_bias: tf.Tensor
    ) -> tuple[tf.Tensor, Callable]:
        saved = _forward(projected, positions, recurrent_kernel, recurrent_bias, keep_gates=True)
        states = saved[0].stack()

        def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, ...]:
            inputs, recurrent = _backward(upstream, recurrent_kernel, saved)
            units = recurrent_kernel.shape[0]
            # The first step's previous state is zero, so it adds nothing to the kernel's gradient.
            previous = tf.reshape(states[:-1], [-1, units])
            return (
                tf.math.unsorted_segment_sum(inputs, positions, tf.shape(projected)[0]),
                tf.matmul(previous, tf.reshape(recurrent[1:], [-1, 3 * units]), transpose_a=True),
                tf.reduce_sum(tf.reshape(recurrent, [-1, 3 * units]), 0),
            )

        return states, gradient

    return run(projected, recurrent_kernel, bias[1])


def _forward(
    projected: tf.Tensor,
    positions: tf.Tensor,
    kernel: tf.Tensor,
    bias: tf.Tensor,
    keep_gates: bool,
) -> list[tf.TensorArray]:
    """Returns each step's state, and optionally what its gradient needs."""
    units = kernel.shape[0]
    steps, batch = tf.unstack(tf.shape(positions))
    inputs = _by_step(positions)

    def step(time: tf.Tensor, state: tf.Tensor, saved: list[tf.TensorArray]) -> tuple:
        x_update, x_reset, x_new = tf.split(tf.gather(projected, inputs.read(time)), 3, 1)
        h_update, h_reset, h_new = tf.split(tf.nn.bias_add(state @ kernel, bias), 3, 1)
        update = tf.sigmoid(x_update + h_update)
        reset = tf.sigmoid(x_reset + h_reset)
        new = tf.tanh(x_new + reset * h_new)
        difference = state - new
        state = new + update * difference
        values = (state, update, reset, new, h_new, difference)
        return time + 1, state, [a.write(time, v) for a, v in zip(saved, values, strict=False)]

    arrays = [_array(steps, units, projected.dtype) for _ in range(6 if keep_gates else 1)]
    start = (0, tf.zeros([batch, units], projected.dtype), arrays)
    return tf.while_loop(lambda time, *_: time < steps, step, start, parallel_iterations=1)[2]


def _backward(
    upstream: tf.Tensor, kernel: tf.Tensor, saved: list[tf.TensorArray]
) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the gradients of the input product and of the recurrent one, step by step."""
    units = kernel.shape[0]
    steps = tf.shape(upstream)[0]
    from_above = _by_step(upstream)
    transposed = tf.transpose(kernel)

    def step(
        time: tf.Tensor, carried: tf.Tensor, inputs: tf.TensorArray, recurrent: tf.TensorArray
    ) -> tuple:
        update, reset, new, h_new, difference = (array.read(time) for array in saved[1:])
        d_state = carried + from_above.read(time)
        d_kept = d_state * update
        d_update = tf.raw_ops.SigmoidGrad(y=update, dy=d_state * difference)
        d_new = tf.raw_ops.TanhGrad(y=new, dy=d_state - d_kept)
        d_reset = tf.raw_ops.SigmoidGrad(y=reset, dy=d_new * h_new)
        d_recurrent = tf.concat([d_update, d_reset, d_new * reset], 1)
        return (
            time - 1,
            d_kept + d_recurrent @ transposed,
            inputs.write(time, tf.concat([d_update, d_reset, d_new], 1)),
            recurrent.write(time, d_recurrent),
        )

    arrays = [_array(steps, 3 * units, upstream.dtype) for _ in range(2)]
    start = (steps - 1, tf.zeros_like(upstream[0]), *arrays)
    *_, inputs, recurrent = tf.while_loop(
        lambda time, *_: time >= 0, step, start, parallel_iterations=1
    )
    return inputs.stack(), recurrent.stack()


def _array(steps: tf.Tensor, width: int, dtype: tf.DType) -> tf.TensorArray:
    return tf.TensorArray(dtype, steps, element_shape=[None, width], clear_after_read=False)


def _by_step(values: tf.Tensor) -> tf.TensorArray:
    array = tf.TensorArray(values.dtype, tf.shape(values)[0], element_shape=values.shape[1:])
    return array.unstack(values)
