"""Reads each family's configuration and tensor names into one shape and one order of weights."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sana.core.errors import quote, quote_all
from sana.models.encoders.transformer.shape import BertShape


class _Family(NamedTuple):
    layer: str
    parts: str  # Query, key, value, their merge, a norm, the two dense layers and a norm.
    first_position: int = 0


_FEED_FORWARD = "intermediate.dense output.dense output.LayerNorm"
_BERT = _Family(
    "encoder.layer",
    "attention.self.query attention.self.key attention.self.value attention.output.dense "
    f"attention.output.LayerNorm {_FEED_FORWARD}",
)
_FAMILIES = {
    "bert": _BERT,
    "distilbert": _Family(
        "transformer.layer",
        "attention.q_lin attention.k_lin attention.v_lin attention.out_lin sa_layer_norm "
        "ffn.lin1 ffn.lin2 output_layer_norm",
    ),
    "mpnet": _Family(
        "encoder.layer",
        "attention.attn.q attention.attn.k attention.attn.v attention.attn.o "
        f"attention.LayerNorm {_FEED_FORWARD}",
        first_position=2,
    ),
    "roberta": _BERT._replace(first_position=2),
    "xlm-roberta": _BERT._replace(first_position=2),
}
_SUPPORTED = {
    "model_type": list(_FAMILIES),
    "position_embedding_type": ["absolute"],
    "hidden_act": ["gelu", "gelu_new", "gelu_pytorch_tanh", "relu"],
}
_DISTILBERT_KEYS = {
    "n_layers": "num_hidden_layers",
    "dim": "hidden_size",
    "n_heads": "num_attention_heads",
    "hidden_dim": "intermediate_size",
    "activation": "hidden_act",
}


def network_facts(config: dict[str, Any]) -> dict[str, Any]:
    """Returns the fields of a BertShape that config.json gives, or raises ValueError."""
    kind = config.get("model_type", "bert")
    if kind == "distilbert":
        config = {_DISTILBERT_KEYS.get(key, key): value for key, value in config.items()}
    for key, choices in _SUPPORTED.items():
        if config.get(key, choices[0]) not in choices:
            raise ValueError(f"its {key} is {quote(config[key])}, not {quote_all(choices)}")
    if config.get("is_decoder"):
        raise ValueError("it is a decoder")
    return {
        "layers": config["num_hidden_layers"],
        "width": config["hidden_size"],
        "heads": config["num_attention_heads"],
        "inner_width": config["intermediate_size"],
        "positions": config["max_position_embeddings"] - _FAMILIES[kind].first_position,
        "activation": config.get("hidden_act", "gelu"),
        "epsilon": config.get("layer_norm_eps", 1e-12),
        "distance_buckets": 32 if kind == "mpnet" else 0,
    }


def plain_name(key: str) -> str:
    """Returns a tensor's name without its family's prefix or the old names for a norm's weights."""
    key = re.sub(r"\.gamma$", ".weight", re.sub(r"\.beta$", ".bias", key))
    return re.sub(r"^(bert|distilbert|mpnet|roberta)\.", "", key)


def encoder_weights(
    read: Callable[[str], np.ndarray], config: dict[str, Any], shape: BertShape
) -> list[np.ndarray]:
    """Returns the weights in BertEncoder's order. `read` gives a tensor by its plain name."""

    def sized(name: str, *size: int) -> np.ndarray:
        if (tensor := read(name)).shape != size:
            raise ValueError(f"{name} has the shape {tensor.shape}, not {size}")
        return tensor

    def pair(name: str, *size: int) -> list[np.ndarray]:
        return [sized(f"{name}.weight", *size).T, sized(f"{name}.bias", size[0])]

    kind, width, inner = config.get("model_type", "bert"), shape.width, shape.inner_width
    family = _FAMILIES[kind]
    pieces = read("embeddings.word_embeddings.weight")[: len(shape.pieces)]
    positions = sized(
        "embeddings.position_embeddings.weight", family.first_position + shape.positions, width
    )[family.first_position :]
    if kind not in ("distilbert", "mpnet"):
        # Every piece is of the first segment, so its embedding joins the positions'.
        positions = positions + read("embeddings.token_type_embeddings.weight")[0]
    weights = [pieces.reshape(len(shape.pieces), width), positions]
    weights += pair("embeddings.LayerNorm", width)
    sizes = [*[(width, width)] * 4, (width,), (inner, width), (width, inner), (width,)]
    for index in range(shape.layers):
        pairs = [
            pair(f"{family.layer}.{index}.{part}", *size)
            for part, size in zip(family.parts.split(), sizes, strict=True)
        ]
        weights += [np.concatenate(fused, -1) for fused in zip(*pairs[:3], strict=True)]
        weights += [weight for rest in pairs[3:] for weight in rest]
    if shape.distance_buckets:
        name = "encoder.relative_attention_bias.weight"
        weights.append(sized(name, shape.distance_buckets, shape.heads))
    return [np.ascontiguousarray(weight) for weight in weights]
