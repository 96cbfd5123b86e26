"""Loads a float32 export with its marked products in bfloat16. Its files are not changed."""

import tempfile
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.core.framework import function_pb2
from tensorflow.core.protobuf import saved_model_pb2

from sana.models.encoders.bfloat16 import PRODUCT_NAME

_GRAPH_FILE = "saved_model.pb"


def load_in_bfloat16(folder: Path) -> Any:
    """Grappler could do this too, but only for every product of every model in the process."""
    saved = saved_model_pb2.SavedModel.FromString((folder / _GRAPH_FILE).read_bytes())
    for function in saved.meta_graphs[0].graph_def.library.function:
        _narrow_products(function)
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, _GRAPH_FILE).write_bytes(saved.SerializeToString())
        for name in ("variables", "assets"):
            Path(scratch, name).symlink_to(folder.resolve() / name)
        return tf.saved_model.load(scratch)


def _narrow_products(function: function_pb2.FunctionDef) -> None:
    """Casts each marked product's factors to bfloat16, and its result back."""

    def cast(name: str, value: str, source: tf.DType, target: tf.DType) -> str:
        node = function.node_def.add(name=name, op="Cast", input=[value])
        node.attr["SrcT"].type = source.as_datatype_enum
        node.attr["DstT"].type = target.as_datatype_enum
        return f"{name}:y:0"

    nodes, results = list(function.node_def), {}
    for node in nodes:
        if node.op == "MatMul" and PRODUCT_NAME in node.name:
            node.attr["T"].type = tf.bfloat16.as_datatype_enum
            for n in range(2):
                node.input[n] = cast(f"{node.name}/in_{n}", node.input[n], tf.float32, tf.bfloat16)
            product = f"{node.name}:product:0"
            results[product] = cast(f"{node.name}/out", product, tf.bfloat16, tf.float32)
    for node in nodes if results else ():
        node.input[:] = [results.get(value, value) for value in node.input]
