"""Frees a loaded model's lookup tables, which TensorFlow keeps after the model has gone."""

import weakref
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

import tensorflow as tf

from sana.core.memory import return_memory

# A finalizer may run in the middle of a trace, where nothing can be destroyed. So they wait here.
_orphaned: SimpleQueue[list[tf.Tensor]] = SimpleQueue()


def free_tables_after(owner: object, model: Any) -> list[tf.Tensor]:
    """Returns the model's tables, which `free_orphaned_tables` frees once `owner` has gone."""
    tables = [
        part.resource_handle
        for part in tf.train.TrackableView(model).descendants()
        if isinstance(part, tf.saved_model.experimental.TrackableResource)
    ]
    weakref.finalize(owner, _orphaned.put, tables)
    return tables


def free_orphaned_tables() -> None:
    with suppress(Empty):
        while True:
            for table in _orphaned.get_nowait():
                tf.raw_ops.DestroyResourceOp(resource=table)
            return_memory()
