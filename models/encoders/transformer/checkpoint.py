"""Reads an encoder's checkpoint from a folder or from Hugging Face. Nothing is unpickled."""

import contextlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  It teaches NumPy bfloat16.
import numpy as np
import safetensors

from sana.core.errors import SanaError, quote
from sana.core.files import digest, file_digest
from sana.models.encoders.transformer import families, sentence_modules, tokenizer_files
from sana.models.encoders.transformer.shape import BertShape

_CONFIG, _WEIGHTS = "config.json", "model.safetensors"
_FILES = (_CONFIG, *tokenizer_files.FILES, sentence_modules.FILE, _WEIGHTS)
_UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError)
# In a cluster's task, this names the folder of `sana compile --models`. It stands in for the Hub.
MODELS_VARIABLE = "SANA_PRETRAINED_MODELS"


@dataclass(frozen=True)
class Checkpoint:
    shape: BertShape
    weights: list[np.ndarray]  # In the order of BertEncoder's.
    tags: list[str]  # A token classifier's, with its kernel and bias in `tag_head`.
    tag_head: list[np.ndarray]


def fetch_checkpoint(name: str) -> Path:
    """Returns the folder of a supported checkpoint, downloading it on first use."""
    return _fetch(name)[0]


def checkpoint_shape(name: str) -> BertShape:
    """Returns a checkpoint's shape and vocabulary, downloading all of it on first use."""
    return _fetch(name)[2]


def folder_digest(name: str) -> str:
    """Digests a checkpoint folder's content. A Hugging Face name stands for itself."""
    folder = _local_folder(name)
    paths = [folder / file for file in _FILES]
    with contextlib.suppress(*_UNREADABLE):  # Loading it gives the reason.
        modules = sentence_modules.config_files(folder) + sentence_modules.weight_files(folder)
        paths += [folder / file for file in modules]
    return digest(*(file_digest(path) for path in paths if path.is_file()))


def load_checkpoint(name: str) -> Checkpoint:
    folder, config, shape = _fetch(name)
    projection = []
    if shape.projected_width:
        with _refusing(name):
            projection = sentence_modules.projection(folder, shape.width, shape.projected_width)
    try:
        with safetensors.safe_open(folder / _WEIGHTS, "numpy") as file:
            keys = {families.plain_name(key): key for key in file.keys()}  # noqa: SIM118

            def read(key: str) -> np.ndarray:
                return file.get_tensor(keys[key]).astype(np.float32, copy=False)

            weights = families.encoder_weights(read, config, shape) + projection
            if "classifier.weight" not in keys:
                return Checkpoint(shape, weights, [], [])
            head = [read("classifier.weight").T, read("classifier.bias")]
    except (safetensors.SafetensorError, OSError, LookupError, TypeError, ValueError) as error:
        raise SanaError(
            f"{folder / _WEIGHTS} is damaged or does not fit its config.json ({error}); "
            "download or save it again."
        ) from None
    tags = [config.get("id2label", {}).get(str(index), "") for index in range(len(head[1]))]
    return Checkpoint(shape, weights, tags, head)


def _local_folder(name: str) -> Path:
    return Path(name) if Path(name).is_dir() else Path(os.environ.get(MODELS_VARIABLE, ""), name)


def _is_whole(folder: Path) -> bool:
    has = {file for file in _FILES if (folder / file).is_file()}
    return {_CONFIG, _WEIGHTS} <= has and bool(has & {"vocab.txt", "tokenizer.json"})


def _fetch(name: str) -> tuple[Path, dict[str, Any], BertShape]:
    """The small files come first, so that an unsuitable model costs no long download."""
    folder = _local_folder(name)
    if os.environ.get(MODELS_VARIABLE) and not _is_whole(folder):
        raise SanaError(
            f"The --models folder lacks {quote(name, 300)}; upload that model's files to a folder "
            "of that name inside it."
        )
    revision = None
    if not folder.is_dir():
        from sana.models.encoders.transformer import download

        folder = download.download(name, _CONFIG)
        revision = folder.name

    def obtain(*files: str) -> None:
        if revision:
            download.download_beside(name, folder, files)

    with _refusing(name):
        config = json.loads((folder / _CONFIG).read_bytes())
        facts = families.network_facts(config)
        obtain(*tokenizer_files.FILES, sentence_modules.FILE)
        facts |= tokenizer_files.tokenizer_facts(folder, name)
        obtain(*sentence_modules.config_files(folder))
        facts |= sentence_modules.pooling_facts(folder, facts["prompt"])
        shape = BertShape(**facts, revision=revision)
        obtain(*sentence_modules.weight_files(folder), _WEIGHTS)
    if not (folder / _WEIGHTS).is_file():
        raise SanaError(
            f"{quote(name, 300)} has no {_WEIGHTS}; save it again with transformers' "
            "save_pretrained. A pytorch_model.bin is a pickle, which is never opened."
        )
    return folder, config, shape


@contextlib.contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except (*_UNREADABLE, safetensors.SafetensorError) as error:
        cause = f"it does not give {error}" if isinstance(error, KeyError) else error
        raise SanaError(
            f"{quote(name, 300)} is not a supported encoder ({cause}); "
            "give one such as sentence-transformers/all-MiniLM-L6-v2."
        ) from None
