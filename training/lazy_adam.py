"""Adam that touches only the embedding rows in the batch, with one fused op for the rest."""

from collections.abc import Sequence

import keras
import tensorflow as tf


class LazyAdam(keras.optimizers.Adam):
    def __init__(self, learning_rate: float, rate_scales: Sequence[float] = ()):
        """`rate_scales` holds a factor on the learning rate for each variable, in order."""
        super().__init__(learning_rate)
        self._rate_scales = tuple(rate_scales)

    def update_step(
        self,
        gradient: tf.Tensor | tf.IndexedSlices,
        variable: tf.Variable,
        learning_rate: tf.Tensor,
    ) -> None:
        index = self._get_variable_index(variable)
        momentum, velocity = self._momentums[index].value, self._velocities[index].value
        step = tf.cast(self.iterations.value, tf.float32) + 1
        power_1, power_2 = self.beta_1**step, self.beta_2**step
        rate = tf.cast(learning_rate, tf.float32)
        if self._rate_scales:
            rate *= self._rate_scales[index]
        if not isinstance(gradient, tf.IndexedSlices):
            tf.raw_ops.ResourceApplyAdam(
                var=variable.handle,
                m=momentum.handle,
                v=velocity.handle,
                beta1_power=power_1,
                beta2_power=power_2,
                lr=rate,
                beta1=self.beta_1,
                beta2=self.beta_2,
                epsilon=self.epsilon,
                grad=gradient,
            )
            return
        rows, positions = tf.unique(gradient.indices)
        values = tf.math.unsorted_segment_sum(gradient.values, positions, tf.size(rows))
        first = self.beta_1 * tf.gather(momentum, rows) + (1 - self.beta_1) * values
        second = self.beta_2 * tf.gather(velocity, rows) + (1 - self.beta_2) * tf.square(values)
        rate *= tf.sqrt(1 - power_2) / (1 - power_1)
        momentum.scatter_update(tf.IndexedSlices(first, rows))
        velocity.scatter_update(tf.IndexedSlices(second, rows))
        variable.scatter_sub(
            tf.IndexedSlices(rate * first / (tf.sqrt(second) + self.epsilon), rows)
        )
