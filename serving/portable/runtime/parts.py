"""A packaged model's folder: one JSON file of facts, and arrays that are read only as needed."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from sana.core.errors import SanaError

FORMAT_VERSION = 1
MODEL_FOLDER, FACTS_FILE = "model", "facts.json"
NETWORK_FILE, PIECES_FILE = "encoder.onnx", "pieces.model"
Facts = dict[str, Any]


class Parts:
    def __init__(self, folder: Path):
        self.folder = folder
        self.facts: Facts = json.loads((folder / FACTS_FILE).read_bytes())
        if self.facts["format_version"] != FORMAT_VERSION:
            raise SanaError(
                f"{folder} has format version {self.facts['format_version']}, and the code beside "
                f"it reads {FORMAT_VERSION}; install the wheel again."
            )

    def has(self, name: str) -> bool:
        return (self.folder / f"{name}.npy").is_file()

    def array(self, name: str) -> np.ndarray:
        return np.asarray(np.load(self.folder / f"{name}.npy", mmap_mode="r"))


class PieceTable:
    """A vector for each piece of a vocabulary, in float32 or in int8 with a scale each."""

    def __init__(self, parts: Parts):
        self._vectors = parts.array("pieces.vectors")
        self._scales = parts.array("pieces.scales") if parts.has("pieces.scales") else None
        self.width: int = self._vectors.shape[1]

    def __getitem__(self, ids: np.ndarray) -> np.ndarray:
        vectors = self._vectors.take(ids, 0)
        return vectors if self._scales is None else vectors * self._scales[ids][..., None]
