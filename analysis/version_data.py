"""What a run remembers of each version's data, to judge later data and later models."""

import gzip
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sana.core.errors import SanaError
from sana.corpus.labels import Label, label_from_json
from sana.corpus.splits import text_key

_HELD_OUT = "held_out.jsonl.gz"
_TRAINED = "trained_keys.npy"


@dataclass(frozen=True)
class VersionData:
    held_out: list[tuple[str, Label]]  # The validation texts and labels.
    trained_keys: set[int]  # Hashes of the training texts.

    @classmethod
    def of(cls, trained: Iterable[str], held_out: Iterable[tuple[str, Label]]) -> "VersionData":
        return cls(list(held_out), set(map(text_key, trained)))

    def write(self, folder: Path) -> None:
        np.save(folder / _TRAINED, np.array(sorted(self.trained_keys), np.uint64))
        with gzip.open(folder / _HELD_OUT, "wt", 1, encoding="utf-8") as stream:
            for text, label in self.held_out:
                stream.write(json.dumps({"text": text, "label": label}) + "\n")

    @classmethod
    def read(cls, folder: Path) -> "VersionData":
        try:
            with gzip.open(folder / _HELD_OUT, "rt", encoding="utf-8") as stream:
                rows = map(json.loads, stream)
                held_out = [(row["text"], label_from_json(row["label"])) for row in rows]
            return cls(held_out, set(np.load(folder / _TRAINED, allow_pickle=False).tolist()))
        except (OSError, ValueError, EOFError) as error:
            raise SanaError(
                f"{folder} is missing or damaged ({error}); restore it from a copy, or train "
                "with --force."
            ) from None
