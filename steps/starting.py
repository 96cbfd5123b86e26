"""Fills and reads the base folder: pretrained vectors, or what `--from` takes of an earlier run."""

import shutil
from pathlib import Path

import numpy as np

from sana.core.config import Config
from sana.core.run_folder import TRAINABLE_FILE, TRAINED_KEYS_FILE, RunFolder, trainable_files
from sana.core.state import State, read_state, write_state
from sana.corpus.dataset import Dataset
from sana.corpus.vectors import load_vectors
from sana.corpus.vocabulary import count_vocabulary
from sana.models.model_file import read_model
from sana.runs.recipe import Recipe
from sana.training.task import Start

_VECTORS_FILE = "vectors.npz"


def keep_vectors(source: Path, data: Dataset, config: Config, base: Path) -> None:
    """Cuts a file of vectors down to what the model needs."""
    found = load_vectors(source, count_vocabulary(data, config), config.model.extra_words)
    write_state(base / _VECTORS_FILE, State(list(found), {"table": [np.stack([*found.values()])]}))


def keep_earlier(run: RunFolder, base: Path) -> None:
    """Copies the latest version's trainable model, the keys of its texts and its recipe."""
    records = run.trainable_model().parent
    for name in (*trainable_files(records), TRAINED_KEYS_FILE):
        shutil.copyfile(records / name, base / name)
    Recipe.read(records).write(base)


def read_start(base: Path | None) -> Start:
    if not base:
        return Start()
    if (base / _VECTORS_FILE).exists():
        words, arrays = read_state(base / _VECTORS_FILE)
        return Start(vectors=dict(zip(words, arrays["table"][0], strict=True)))
    seen = set(np.load(base / TRAINED_KEYS_FILE).tolist())
    return Start(earlier=read_model(base / TRAINABLE_FILE), seen=seen)
