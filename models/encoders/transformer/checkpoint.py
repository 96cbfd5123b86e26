"""Reads a BERT-architecture checkpoint from a folder or from Hugging Face. Nothing is unpickled."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import safetensors

from sana.core.errors import SanaError, printable, quote
from sana.core.files import digest, file_digest

_WEIGHTS = "model.safetensors"
_FILES = ("config.json", "vocab.txt", "tokenizer.json", "tokenizer_config.json", _WEIGHTS)
_DTYPES = {"F32": np.float32, "F16": np.float16, "BF16": ml_dtypes.bfloat16, "F64": np.float64}
_EXAMPLE = "such as sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class BertShape:
    """All that it takes to build the encoder and its tokenizer."""

    layers: int
    width: int
    heads: int
    inner_width: int
    positions: int
    activation: str
    epsilon: float
    lower_case: bool
    strip_accents: bool
    pieces: list[str]


@dataclass(frozen=True)
class Checkpoint:
    shape: BertShape
    weights: list[np.ndarray]  # In the order of BertEncoder's.
    tags: list[str]  # A token classifier's, with its kernel and bias in `tag_head`.
    tag_head: list[np.ndarray]


def fetch_checkpoint(name: str) -> Path:
    """Returns the folder of a supported checkpoint, downloading it on first use."""
    if Path(name).is_dir():
        folder = Path(name)
        _read_shape(folder, name)
    else:
        # The small files come first, so that an unsuitable model costs no long download.
        _read_shape(_download(name, _FILES[:-1]), name)
        folder = _download(name, _FILES[-1:])
    if not (folder / _WEIGHTS).is_file():
        raise SanaError(
            f"{quote(name, 300)} has no {_WEIGHTS}; save it again with transformers' "
            "save_pretrained. A pytorch_model.bin is a pickle, which is never opened."
        )
    return folder


def folder_digest(name: str) -> str:
    """Digests a checkpoint folder's content. A Hugging Face name stands for itself."""
    return digest(*(file_digest(path) for file in _FILES if (path := Path(name, file)).is_file()))


def load_checkpoint(name: str) -> Checkpoint:
    folder = fetch_checkpoint(name)
    shape = _read_shape(folder, name)
    try:
        tensors = {
            _plain_name(key): np.frombuffer(view["data"], _DTYPES[view["dtype"]])
            .reshape(view["shape"])
            .astype(np.float32, copy=False)
            for key, view in safetensors.deserialize((folder / _WEIGHTS).read_bytes())
            if view["dtype"] in _DTYPES
        }
        weights = _encoder_weights(tensors, shape)
    except (safetensors.SafetensorError, LookupError, ValueError) as error:
        raise SanaError(
            f"{folder / _WEIGHTS} is damaged or does not fit its config.json ({error}); "
            "download or save it again."
        ) from None
    if "classifier.weight" not in tensors:
        return Checkpoint(shape, weights, [], [])
    names = _json(folder / "config.json").get("id2label", {})
    tags = [names.get(str(index), "") for index in range(len(tensors["classifier.bias"]))]
    head = [tensors["classifier.weight"].T, tensors["classifier.bias"]]
    return Checkpoint(shape, weights, tags, head)


def _download(name: str, files: tuple[str, ...]) -> Path:
    import huggingface_hub
    from huggingface_hub import errors

    paths = []
    for file in files:
        try:
            # The cache comes first: it needs no network, and a resumed run gets the same revision.
            cached = huggingface_hub.try_to_load_from_cache(name, file)
            if cached is None or isinstance(cached, str):
                paths.append(cached or huggingface_hub.hf_hub_download(name, file))
        except errors.LocalEntryNotFoundError as error:
            if file in (_FILES[0], _WEIGHTS):
                raise _not_fetched(name, error) from None
        except errors.EntryNotFoundError:
            continue
        except Exception as error:  # The client's errors share no base class across its versions.
            raise _not_fetched(name, error) from None
    return Path(paths[0]).parent if paths else Path(name)


def _not_fetched(name: str, error: Exception) -> SanaError:
    cause = printable(str(error).strip().partition("\n")[0])[:150].rstrip(". ")
    return SanaError(
        f"The model {quote(name, 300)} is not a folder, and could not be fetched from Hugging "
        f"Face ({cause}); check the name and the network, or give a downloaded folder."
    )


def _read_shape(folder: Path, name: str) -> BertShape:
    try:
        config, tokenizer = _json(folder / "config.json"), {}
        if (folder / "tokenizer_config.json").is_file():
            tokenizer = _json(folder / "tokenizer_config.json")
        supported = {
            "model_type": ["bert"],
            "position_embedding_type": ["absolute"],
            "hidden_act": ["gelu", "gelu_new", "gelu_pytorch_tanh", "relu"],
        }
        for key, choices in supported.items():
            if config.get(key, choices[0]) not in choices:
                raise ValueError(f"its {key} is {quote(config[key])}")
        lower_case = tokenizer.get("do_lower_case", True)
        strip_accents = tokenizer.get("strip_accents")
        return BertShape(
            layers=config["num_hidden_layers"],
            width=config["hidden_size"],
            heads=config["num_attention_heads"],
            inner_width=config["intermediate_size"],
            positions=config["max_position_embeddings"],
            activation=config.get("hidden_act", "gelu"),
            epsilon=config.get("layer_norm_eps", 1e-12),
            lower_case=lower_case,
            strip_accents=lower_case if strip_accents is None else strip_accents,
            pieces=_read_pieces(folder),
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise SanaError(
            f"{quote(name, 300)} is not a BERT checkpoint with a WordPiece vocabulary ({error}); "
            f"give one {_EXAMPLE}."
        ) from None


def _read_pieces(folder: Path) -> list[str]:
    if (folder / "vocab.txt").is_file():
        lines = (folder / "vocab.txt").read_bytes().decode().removesuffix("\n").split("\n")
        pieces = [line.removesuffix("\r") for line in lines]
    else:
        model = _json(folder / "tokenizer.json")["model"]
        if model.get("type") != "WordPiece":
            raise ValueError(f"its tokenizer is {quote(model.get('type'))}")
        pieces = sorted(model["vocab"], key=model["vocab"].get)
    if not {"[CLS]", "[SEP]", "[UNK]"} <= set(pieces):
        raise ValueError("it lacks [CLS], [SEP] or [UNK]")
    return pieces


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _plain_name(key: str) -> str:
    key = re.sub(r"\.gamma$", ".weight", re.sub(r"\.beta$", ".bias", key))
    return key.removeprefix("bert.")


def _encoder_weights(tensors: dict[str, np.ndarray], shape: BertShape) -> list[np.ndarray]:
    def pair(*names: str) -> list[np.ndarray]:
        return [
            np.concatenate([tensors[f"{name}.weight"] for name in names]).T,
            np.concatenate([tensors[f"{name}.bias"] for name in names]),
        ]

    pieces = tensors["embeddings.word_embeddings.weight"][: len(shape.pieces)]
    # Every piece is of the first segment, so its embedding joins the positions'.
    positions = tensors["embeddings.position_embeddings.weight"]
    weights = [
        pieces.reshape(len(shape.pieces), shape.width),
        positions + tensors["embeddings.token_type_embeddings.weight"][0],
        *pair("embeddings.LayerNorm"),
    ]
    for index in range(shape.layers):
        layer = f"encoder.layer.{index}"
        weights += pair(*(f"{layer}.attention.self.{part}" for part in ("query", "key", "value")))
        for part in (
            "attention.output.dense",
            "attention.output.LayerNorm",
            "intermediate.dense",
            "output.dense",
            "output.LayerNorm",
        ):
            weights += pair(f"{layer}.{part}")
    return [np.ascontiguousarray(weight) for weight in weights]
