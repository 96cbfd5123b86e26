"""Where training runs."""

import functools
import json
import os
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import tensorflow as tf

from sana.core.config import Config
from sana.core.errors import SanaError, count
from sana.models.encoders.encoder import Compute
from sana.models.text_model import Model
from sana.training.rows import Batch


@functools.cache
def strategy_named(name: str) -> tf.distribute.Strategy:
    """Call this before any other TensorFlow work, while devices can still be configured."""
    if name == "mirrored":
        devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
        return tf.distribute.MirroredStrategy(devices)
    if name == "multi-worker":
        try:
            json.loads(os.environ["TF_CONFIG"])["cluster"]
            return tf.distribute.MultiWorkerMirroredStrategy()
        except (KeyError, TypeError, ValueError) as error:
            raise SanaError(
                f"runtime.strategy is multi-worker, but TF_CONFIG is missing or wrong ({error}); "
                'set it to {"cluster": {"worker": [HOST:PORT, ...]}, "task": {"type": "worker", '
                '"index": N}}.'
            ) from None
    return tf.distribute.get_strategy()


def has_gpu() -> bool:
    return bool(tf.config.list_logical_devices("GPU"))


def require_gpus(wanted: int) -> None:
    """Fails if fewer GPUs are visible. TensorFlow itself would go on without a word, on the CPU."""
    seen = len(tf.config.list_physical_devices("GPU"))
    if seen < wanted:
        raise SanaError(
            f"This step asked for {count(wanted, 'GPU')}, and TensorFlow sees {seen or 'none'}. "
            "Check that the image was built without GPU=0, that the node has NVIDIA's driver, and "
            "that LD_LIBRARY_PATH names the folder with libcuda.so.1 (on GKE and Vertex, "
            "/usr/local/nvidia/lib64); or compile with --gpus 0 to train on the CPU."
        )


def on_devices(model: Model, config: Config) -> Model:
    """Returns a copy of the model to train, within the configured strategy."""
    with strategy_named(config.runtime.strategy).scope():
        return model.copy(Compute(has_gpu(), config.runtime.mixed_precision))


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seeds Keras's initializers, which draw from `random`, and restores the caller's state."""
    state = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(state)


def replica_share(batch: Batch) -> Batch:
    """Returns this replica's run of the rows. Every worker sees every batch."""
    context = tf.distribute.get_replica_context()
    if context.num_replicas_in_sync == 1:
        return batch
    size = tf.shape(batch["weight"])[0] // context.num_replicas_in_sync
    start = size * tf.cast(context.replica_id_in_sync_group, tf.int32)
    return {name: values[start : start + size] for name, values in batch.items()}


def compile_forward(
    strategy: tf.distribute.Strategy, function: Callable[[Batch], Batch], signature: dict
) -> Callable[[Batch], Batch]:
    """Traces `function` once, to run on all replicas and return its rows in order."""

    def on_replica(whole: Batch) -> Batch:
        outputs = function(replica_share(whole))
        if strategy.num_replicas_in_sync == 1:
            return outputs
        return tf.distribute.get_replica_context().all_gather(outputs, axis=0)

    def forward(batch: Batch) -> Batch:
        return strategy.experimental_local_results(strategy.run(on_replica, args=(batch,)))[0]

    return tf.function(forward, input_signature=[signature], autograph=False)


def workers_agree(strategy: tf.distribute.Strategy, value: int) -> bool:
    if not isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy):
        return True
    values = strategy.experimental_distribute_values_from_function(lambda _: tf.constant([value]))
    return len(set(strategy.gather(values, axis=0).numpy())) == 1
