"""Gives a frozen encoder's weights a file of their own among a SavedModel's variables.

That file then has the same bytes in every version, and the same as the file beside the trainable
model, so a run can keep one copy. TensorFlow writes such shards itself for several devices.
"""

import shutil
from pathlib import Path

import numpy as np
import tensorflow as tf


def set_apart(frozen: list[np.ndarray], export: Path) -> None:
    if not frozen:
        return
    variables, scratch = export / "variables", export / "unmerged"
    reader = tf.train.load_checkpoint(str(variables / "variables"))
    types = reader.get_variable_to_dtype_map()
    rest, apart = {key: reader.get_tensor(key) for key in sorted(types)}, {}
    for weight in frozen:
        # Keras names no weight in a way that a checkpoint keeps, so each is found by its values.
        alike = (key for key, values in rest.items() if np.shape(values) == weight.shape)
        if key := next((key for key in alike if _has_bytes(rest[key], weight)), None):
            apart[key] = rest.pop(key)
    prefixes = [str(scratch / name) for name in ("rest", "frozen")]
    with tf.device("CPU:0"):
        for prefix, shard in zip(prefixes, (rest, apart), strict=True):
            tensors = [tf.constant(values, types[key]) for key, values in shard.items()]
            whole = [""] * len(shard)
            tf.raw_ops.SaveV2(
                prefix=prefix, tensor_names=list(shard), shape_and_slices=whole, tensors=tensors
            )
        shutil.rmtree(variables)
        tf.raw_ops.MergeV2Checkpoints(
            checkpoint_prefixes=prefixes, destination_prefix=str(variables / "variables")
        )


def _has_bytes(values: np.ndarray | bytes, weight: np.ndarray) -> bool:
    return isinstance(values, np.ndarray) and values.tobytes() == weight.tobytes()
