"""Writes a transformer's layers as an ONNX graph of ONNX Runtime's fused ops."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from sana.models.encoders.transformer.shape import BertShape
from sana.serving.portable.quantising import Seen, quantised_layer
from sana.serving.portable.runtime.parts import NETWORK_FILE
from sana.serving.portable.runtime.transformer import Inputs, open_session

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


def write_network(
    shape: BertShape, weights: list[np.ndarray], path: Path, samples: Sequence[Inputs] = ()
) -> None:
    """The graph maps one window's embeddings, (1, tokens, width), to its states.

    `weights` are in the order of `BertEncoder`'s. Given `samples` of its inputs, it is in int8.
    """
    seen = _measured(shape, weights, samples) if samples else None
    graph, states, _ = _layers(shape, weights, seen)
    _save(graph, [states], shape, path)


def _layers(
    shape: BertShape, weights: list[np.ndarray], seen: list[Seen] | None
) -> tuple[_Graph, str, list[str]]:
    """Returns the graph, its output, and the input of each dense layer. `seen` describes those."""
    graph, dense_inputs = _Graph(), list[str]()
    pairs = zip(weights[2::2], weights[3::2], strict=False)  # Past the two tables.

    def dense(values: str, has_outliers: bool = True) -> str:
        kernel, bias = next(pairs)
        dense_inputs.append(values)
        if not seen:
            return graph.add("Add", graph.add("MatMul", values, kernel), bias)
        factors, *rounded, bias = quantised_layer(
            kernel, bias, seen[len(dense_inputs) - 1], has_outliers
        )
        values = graph.add("Mul", values, factors) if has_outliers else values
        return graph.add("DynamicQuantizeMatMul", values, *rounded, "", bias, domain=_FUSED)

    def normalised(values: str) -> str:
        return graph.add("LayerNormalization", values, *next(pairs), epsilon=shape.epsilon)

    def attended(projected: str) -> str:
        inputs = graph.add("Split", projected, outputs=3, axis=-1)
        inputs += ["", "", "offsets"] if shape.distance_buckets else []
        return graph.add("MultiHeadAttention", *inputs, num_heads=shape.heads, domain=_FUSED)

    activation, domain = _ACTIVATIONS[shape.activation]
    states = normalised("embedded")
    for _ in range(shape.layers):
        merged = dense(attended(dense(states)), has_outliers=False)
        states = normalised(graph.add("Add", states, merged))
        inner = graph.add(activation, dense(states), domain=domain)
        states = normalised(graph.add("Add", states, dense(inner)))
    return graph, states, dense_inputs


def _measured(shape: BertShape, weights: list[np.ndarray], samples: Sequence[Inputs]) -> list[Seen]:
    """Runs the float32 graph, and describes what each dense layer is given."""
    graph, _, names = _layers(shape, weights, None)
    with tempfile.TemporaryDirectory() as scratch:
        _save(graph, names, shape, path := Path(scratch, NETWORK_FILE))
        session = open_session(path)
        by_sample = [
            [(values[0].mean(0), np.abs(values[0]).max(0)) for values in session.run(names, inputs)]
            for inputs in samples
        ]
    by_layer = map(np.array, zip(*by_sample, strict=True))
    return [Seen(found[:, 0].mean(0), found[:, 1].max(0)) for found in by_layer]


def _save(graph: _Graph, outputs: list[str], shape: BertShape, path: Path) -> None:
    """The weights go in a file beside the graph, which ONNX Runtime maps and does not parse."""
    inputs = [_floats("embedded", [1, "tokens", shape.width])]
    if shape.distance_buckets:
        inputs.append(_floats("offsets", [1, shape.heads, "tokens", "tokens"]))
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, list(map(_floats, outputs))),
        opset_imports=[helper.make_opsetid("", _OPSET), helper.make_opsetid(_FUSED, 1)],
        ir_version=_IR_VERSION,
    )
    model.graph.initializer.extend(graph.weights)
    onnx.save_model(model, path, save_as_external_data=True, location=f"{path.name}.data")


def _floats(name: str, shape: list[int | str] | None = None) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
