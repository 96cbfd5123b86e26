"""Writes a tiny random checkpoint of each family, as transformers would, without a network."""

import json
import string
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from support import CUES, FILLER

# "multilingual-minilm" is BERT's network with XLM-R's tokenizer.
FAMILIES = ("bert", "distilbert", "mpnet", "xlm-roberta", "multilingual-minilm", "roberta")
WIDTH, INNER, HEADS, POSITIONS = 8, 12, 2, 24
_WORDS = list(dict.fromkeys([*FILLER, *CUES["pos"], *CUES["neg"], "film", "cafe", "query"]))
_NAMES = ["Ada", "Bo"]
_SPECIALS = ["<s>", "<pad>", "</s>", "<unk>"]
_FEED_FORWARD = "intermediate.dense output.dense output.LayerNorm"
_LAYERS = {
    "bert": "attention.self.query attention.self.key attention.self.value attention.output.dense "
    f"attention.output.LayerNorm {_FEED_FORWARD}",
    "distilbert": "attention.q_lin attention.k_lin attention.v_lin attention.out_lin sa_layer_norm "
    "ffn.lin1 ffn.lin2 output_layer_norm",
    "mpnet": "attention.attn.q attention.attn.k attention.attn.v attention.attn.o "
    f"attention.LayerNorm {_FEED_FORWARD}",
}


def layer_names(family: str) -> list[str]:
    """Returns the names of the one layer's parts, in the order in which they are applied."""
    layer = "transformer.layer.0" if family == "distilbert" else "encoder.layer.0"
    return [f"{layer}.{part}" for part in _LAYERS.get(family, _LAYERS["bert"]).split()]


def first_position(family: str) -> int:
    return 2 if family in ("mpnet", "xlm-roberta", "roberta") else 0


def write_checkpoint(
    folder: Path,
    family: str = "bert",
    *,
    lower_case: bool = True,
    prompt: str = "",
    prefix: str = "",
    tags: Sequence[str] = (),
) -> Path:
    """Writes one layer. With `tags`, its tagger favours tag 1 on capitalised pieces.

    Only the WordPiece families obey `lower_case`.
    """
    folder.mkdir(parents=True)
    files: dict[str, object] = {"tokenizer_config.json": {"do_lower_case": lower_case}}
    if family == "roberta":
        pieces, files["tokenizer.json"] = _byte_pairs()
    elif family in ("xlm-roberta", "multilingual-minilm"):
        pieces, files["tokenizer.json"] = _unigram()
    else:
        pieces = [*(_SPECIALS if family == "mpnet" else []), "[UNK]", "[CLS]", "[SEP]"]
        pieces += [*_WORDS, "##s", "##ly", "'", "t", ":", *([] if lower_case else _NAMES)]
        (folder / "vocab.txt").write_text("\n".join(pieces) + "\n")
    keys = ["num_hidden_layers", "hidden_size", "num_attention_heads", "intermediate_size"]
    if family == "distilbert":
        keys = ["n_layers", "dim", "n_heads", "hidden_dim"]
    files["config.json"] = dict(zip(keys, (1, WIDTH, HEADS, INNER), strict=True)) | {
        "model_type": "bert" if family == "multilingual-minilm" else family,
        "max_position_embeddings": POSITIONS + first_position(family),
        "id2label": dict(enumerate(tags)),
    }
    if prompt:
        prompts = {"prompts": {"ours": prompt}, "default_prompt_name": "ours"}
        files["config_sentence_transformers.json"] = prompts
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    tensors = {prefix + name: values for name, values in _tensors(family, pieces).items()}
    if tags:
        tensors["classifier.weight"] = np.outer([0, 1], np.eye(WIDTH)[0])
        tensors["classifier.bias"] = np.array([1.5, 0])
    save_file({k: v.astype(np.float32) for k, v in tensors.items()}, folder / "model.safetensors")
    return folder


def add_modules(
    folder: Path, pooling: str = "mean", widths: Sequence[int] = (), activation: str = "Identity"
) -> Path:
    """Adds sentence-transformers' files: the pooling, a Dense module a width, and Normalize."""
    flags = {"mean": "mean_tokens", "cls": "cls_token", "max": "max_tokens"}
    configs = {"1_Pooling": {f"pooling_mode_{flag}": key in pooling for key, flag in flags.items()}}
    normal = np.random.default_rng(1).normal
    (folder / "1_Pooling").mkdir()
    for index, (before, width) in enumerate(zip([WIDTH, *widths], widths, strict=False), 2):
        (folder / (path := f"{index}_Dense")).mkdir()
        configs[path] = {"out_features": width, "activation_function": f"torch.nn.{activation}"}
        tensors = {
            "linear.weight": normal(0, 0.5, (width, before)),
            "linear.bias": normal(0, 1, width),
        }
        tensors = {name: values.astype(np.float32) for name, values in tensors.items()}
        save_file(tensors, folder / path / "model.safetensors")
    for path, config in configs.items():
        (folder / path / "config.json").write_text(json.dumps(config))
    paths = ["", *configs, f"{len(configs) + 1}_Normalize"]
    modules = [
        {"path": path, "type": f"sentence_transformers.models.{path[2:] or 'Transformer'}"}
        for path in paths
    ]
    (folder / "modules.json").write_text(json.dumps(modules))
    return folder


def _tensors(family: str, pieces: list[str]) -> dict[str, np.ndarray]:
    normal = np.random.default_rng(0).normal
    tables = {"word": normal(0, 1, (len(pieces), WIDTH))}
    tables["word"][:, 0] = [9 * ((piece.lstrip("▁Ġ") in _NAMES) - 0.1) for piece in pieces]
    tables["position"] = normal(0, 0.05, (POSITIONS + first_position(family), WIDTH))
    if family not in ("distilbert", "mpnet"):
        tables["token_type"] = normal(0, 0.05, (2, WIDTH))
    tensors = {f"embeddings.{name}_embeddings.weight": table for name, table in tables.items()}
    sizes = [(WIDTH,), *[(WIDTH, WIDTH)] * 4, (WIDTH,), (INNER, WIDTH), (WIDTH, INNER), (WIDTH,)]
    for name, size in zip(["embeddings.LayerNorm", *layer_names(family)], sizes, strict=True):
        tensors[f"{name}.weight"] = normal(len(size) == 1, 0.1, size)
        tensors[f"{name}.bias"] = normal(0, 0.05, size[0])
    if family == "mpnet":
        tensors["encoder.relative_attention_bias.weight"] = normal(0, 1, (32, HEADS))
    return tensors


def _unigram() -> tuple[list[str], dict]:
    usable = [*(f"▁{word}" for word in _WORDS + _NAMES), "▁", *string.ascii_lowercase, "'", ":"]
    usable += ["电", "影", "好", "电影"]
    vocabulary = [[piece, 0.0] for piece in _SPECIALS] + [[piece, -5.0] for piece in usable]
    model = {"type": "Unigram", "unk_id": 3, "vocab": vocabulary}
    return _SPECIALS + usable, {"model": model, "pre_tokenizer": {"type": "Metaspace"}}


def _byte_pairs() -> tuple[list[str], dict]:
    symbols = [*range(33, 127), *range(161, 173), *range(174, 324)]
    starts = [f"Ġ{word[:size]}" for word in _WORDS + _NAMES for size in range(1, len(word) + 1)]
    merged = list(dict.fromkeys([*starts, "'t"]))
    pieces = [*_SPECIALS, *map(chr, symbols), *merged]
    model = {
        "type": "BPE",
        "vocab": {piece: index for index, piece in enumerate(pieces)},
        "merges": [f"{piece[:-1]} {piece[-1]}" for piece in merged],
    }
    return pieces, {"model": model, "pre_tokenizer": {"type": "ByteLevel"}}
