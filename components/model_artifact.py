"""Models and annotated rows, as they pass between steps."""

from pathlib import Path

import numpy as np
from tfx.utils import path_utils

from sana.components.artifacts import read_report, reading, write_report, writing
from sana.components.examples import read_split
from sana.core.config import ExportSettings
from sana.core.run_folder import TRAINABLE_FILE, TRAINED_KEYS_FILE
from sana.core.state import read_state
from sana.corpus.lexicons.word_list import WordList
from sana.models.model_file import read_model
from sana.serving.export.saved_model import export_model
from sana.training.fitted import Fitted
from sana.training.path import Annotated
from sana.training.task import Start

VECTORS_FILE = "vectors.npz"
GPU_EXPORT = "Format-Serving-GPU"
_WORD_LIST_FILE = "word_list.json"


def read_start(base_uri: str | None) -> Start:
    """Reads a base model's folder, which holds pretrained vectors or an earlier run's model."""
    if not base_uri:
        return Start()
    with reading(base_uri) as folder:
        if (folder / VECTORS_FILE).exists():
            words, arrays = read_state(folder / VECTORS_FILE)
            return Start(vectors=dict(zip(words, arrays["table"][0], strict=True)))
        seen = set(np.load(folder / TRAINED_KEYS_FILE).tolist())
        return Start(earlier=read_model(folder / TRAINABLE_FILE), seen=seen)


def write_word_list(examples_uri: str, word_list: WordList) -> None:
    """Puts the list beside the annotated splits, since the stock Trainer has no input for it."""
    write_report(examples_uri, vars(word_list), _WORD_LIST_FILE)


def read_annotated(uri: str) -> Annotated:
    word_list = WordList.from_json(read_report(uri, _WORD_LIST_FILE))
    return Annotated(read_split(uri, "train"), read_split(uri, "eval") or None, word_list)


def write_fitted(uri: str, fitted: Fitted, settings: ExportSettings) -> None:
    """Writes a Model artifact: the SavedModel, and beside it what later steps go on from."""
    with writing(uri) as folder:
        export_model(fitted.model, export_in(folder), settings)
        if settings.cudnn:
            export_model(fitted.model, folder / GPU_EXPORT, settings, cudnn=True)
        fitted.write(folder)


def export_in(folder: Path) -> Path:
    return Path(path_utils.serving_model_dir(str(folder)))
