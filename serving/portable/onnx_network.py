"""Writes a transformer's layers as an ONNX graph of ONNX Runtime's fused ops."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from sana.models.encoders.transformer.shape import BertShape
from sana.serving.portable.quantising import quantised_kernel

_OPSET, _IR_VERSION, _FUSED = 17, 8, "com.microsoft"
_ACTIVATIONS = {
    "gelu": ("Gelu", _FUSED),
    "gelu_new": ("FastGelu", _FUSED),
    "gelu_pytorch_tanh": ("FastGelu", _FUSED),
    "relu": ("Relu", ""),
}


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []

    def add(self, op: str, *inputs: str | np.ndarray, outputs: int = 1, **attributes: Any) -> Any:
        """Adds a node whose inputs are names or weights. Returns its output's name, or theirs."""
        names = [f"{op}_{len(self.nodes)}_{index}" for index in range(outputs)]
        self.nodes.append(helper.make_node(op, list(map(self._named, inputs)), names, **attributes))
        return names if outputs > 1 else names[0]

    def _named(self, value: str | np.ndarray) -> str:
        if isinstance(value, str):
            return value
        self.weights.append(numpy_helper.from_array(value, f"weight_{len(self.weights)}"))
        return self.weights[-1].name


def write_network(shape: BertShape, weights: list[np.ndarray], path: Path, int8: bool) -> None:
    """The graph maps one window's embeddings, (1, tokens, width), to its states.

    `weights` are in the order of `BertEncoder`'s. They go in a file beside the graph, which
    ONNX Runtime maps and does not parse.
    """
    graph, has_offsets = _Graph(), bool(shape.distance_buckets)
    pairs = zip(weights[2::2], weights[3::2], strict=False)  # Past the two tables.

    def dense(values: str) -> str:
        kernel, bias = next(pairs)
        if not int8:
            return graph.add("Add", graph.add("MatMul", values, kernel), bias)
        rounded = quantised_kernel(kernel)
        return graph.add("DynamicQuantizeMatMul", values, *rounded, "", bias, domain=_FUSED)

    def normalised(values: str) -> str:
        return graph.add("LayerNormalization", values, *next(pairs), epsilon=shape.epsilon)

    def attended(projected: str) -> str:
        inputs = graph.add("Split", projected, outputs=3, axis=-1)
        inputs += ["", "", "offsets"] if has_offsets else []
        return graph.add("MultiHeadAttention", *inputs, num_heads=shape.heads, domain=_FUSED)

    activation, domain = _ACTIVATIONS[shape.activation]
    states = normalised("embedded")
    for _ in range(shape.layers):
        merged = dense(attended(dense(states)))
        states = normalised(graph.add("Add", states, merged))
        inner = graph.add(activation, dense(states), domain=domain)
        states = normalised(graph.add("Add", states, dense(inner)))

    window = [1, "tokens", shape.width]
    inputs = [_floats("embedded", window)]
    inputs += [_floats("offsets", [1, shape.heads, "tokens", "tokens"])] if has_offsets else []
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, [_floats(states, window)]),
        opset_imports=[helper.make_opsetid("", _OPSET), helper.make_opsetid(_FUSED, 1)],
        ir_version=_IR_VERSION,
    )
    model.graph.initializer.extend(graph.weights)
    onnx.save_model(model, path, save_as_external_data=True, location=f"{path.name}.data")


def _floats(name: str, shape: list[int | str]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
