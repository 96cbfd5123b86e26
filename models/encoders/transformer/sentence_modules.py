"""Reads the steps that a sentence-transformers checkpoint puts after its transformer.

Evidence is exact only if a text's state is the mean of its words' states. Mean pooling, CLS
pooling and linear Dense modules can be written so. Anything else raises ValueError.
"""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors.numpy import load_file

from sana.core.errors import quote

FILE = "modules.json"
_CONFIG, _WEIGHTS = "config.json", "model.safetensors"
_POOLING_NAMES = {"mean_tokens": "mean", "cls_token": "cls", "max_tokens": "max"}


class _Module(NamedTuple):
    kind: str
    path: str


def config_files(folder: Path) -> list[str]:
    return [f"{module.path}/{_CONFIG}" for module in _modules(folder)]


def weight_files(folder: Path) -> list[str]:
    return [f"{module.path}/{_WEIGHTS}" for module in _modules(folder)[1:]]


def pooling_facts(folder: Path, prompt: str) -> dict[str, Any]:
    """Returns the fields of a BertShape that the modules give."""
    if not (configs := [_json(folder, file) for file in config_files(folder)]):
        return {}
    pooling, *dense_layers = configs
    modes = pooling.get("pooling_mode") or [
        key.removeprefix("pooling_mode_")
        for key, is_on in pooling.items()
        if key.startswith("pooling_mode_") and is_on
    ]
    modes = [modes] if isinstance(modes, str) else modes
    mode = " and ".join(_POOLING_NAMES.get(name, name) for name in modes)
    if mode not in ("mean", "cls"):
        raise ValueError(f"it pools by {quote(mode)}, which is no sum over a text's words")
    if prompt and mode == "mean" and not pooling.get("include_prompt", True):
        raise ValueError("it leaves its prompt out of the pooling")
    for dense in dense_layers:
        activation = dense.get("activation_function", "Tanh").rpartition(".")[2]
        if activation != "Identity":
            raise ValueError(
                f"its Dense module applies {quote(activation)} to the pooled state, which is then "
                "no sum over a text's words"
            )
        if dense.get("use_residual"):
            raise ValueError("its Dense module has a residual connection")
    projected = dense_layers[-1]["out_features"] if dense_layers else 0
    return {"pooling": mode, "projected_width": projected}


def projection(folder: Path, width: int, projected_width: int) -> list[np.ndarray]:
    """Returns the one kernel and bias that equal all the Dense modules in turn."""
    kernel, bias = np.eye(width, dtype=np.float32), np.zeros(width, np.float32)
    for file in weight_files(folder):
        tensors = load_file(_existing(folder, file))
        step = tensors["linear.weight"].astype(np.float32).T
        kernel, bias = kernel @ step, bias @ step + tensors.get("linear.bias", 0)
    if kernel.shape[1] != projected_width:
        raise ValueError(f"its Dense module gives {kernel.shape[1]} values, not {projected_width}")
    return [kernel, bias.astype(np.float32)]


def _modules(folder: Path) -> list[_Module]:
    """Returns the Pooling module and then any Dense ones. A plain checkpoint has none."""
    listed = _json(folder, FILE) if (folder / FILE).is_file() else []
    modules = [_Module(entry["type"].rpartition(".")[2], entry["path"]) for entry in listed]
    kinds = " ".join(module.kind for module in modules)
    # A last Normalize changes only the state's length, and the head reads its direction.
    if not re.fullmatch(r"(Transformer( Pooling( Dense)*( Normalize)?)?)?", kinds):
        raise ValueError(
            f"its modules are {quote(kinds, 200)}, and only Transformer, Pooling, Dense and "
            "Normalize, in that order, keep each word's evidence exact"
        )
    modules = [module for module in modules if module.kind in ("Pooling", "Dense")]
    for module in modules:
        if not re.fullmatch(r"\w[\w-]*", module.path):
            raise ValueError(f"its {FILE} names {quote(module.path)}, which is no folder in it")
    return modules


def _json(folder: Path, file: str) -> Any:
    return json.loads(_existing(folder, file).read_bytes())


def _existing(folder: Path, file: str) -> Path:
    if not (folder / file).is_file():
        raise ValueError(f"it lacks {file}, which its {FILE} calls for")
    return folder / file
