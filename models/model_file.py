"""A model in its trainable form, which passes between steps and which a run keeps for `--from`."""

import zlib
from pathlib import Path
from typing import Any

import numpy as np

from sana.core.config import FORMAT_VERSION
from sana.core.errors import SanaError
from sana.core.files import atomic_file
from sana.core.run_folder import FROZEN_SUFFIX
from sana.core.state import State, read_state, write_state
from sana.models.classifier.text_classifier import TextClassifier
from sana.models.seq2seq.pair_model import PairModel
from sana.models.text_model import TextModel


def write_model(model: TextModel, path: Path) -> None:
    """A frozen encoder's weights go end to end in a second file, which versions can share."""
    facts, arrays = model.to_state()
    stored = {"format_version": FORMAT_VERSION, "model": facts}
    if isinstance(model, TextClassifier) and (frozen := model.frozen_weights()):
        place = {id(weight): n for n, weight in enumerate(model.weights)}
        places = [place[id(weight)] for weight in model.encoder.weights]
        stored["frozen"] = _write_frozen(frozen, places, path.with_suffix(FROZEN_SUFFIX))
        rest = [weight for n, weight in enumerate(arrays["weights"]) if n not in places]
        arrays = {**arrays, "weights": rest}
    write_state(path, State(stored, arrays))


def read_model(path: Path) -> TextModel:
    """Returns the kind of model that was written."""
    facts, arrays = read_state(path)
    if facts["format_version"] > FORMAT_VERSION:
        raise SanaError(
            f"{path} has format version {facts['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}; upgrade sana-text."
        )
    if "frozen" in facts:
        weights = list(arrays["weights"])
        frozen = _read_frozen(facts["frozen"], path.with_suffix(FROZEN_SUFFIX))
        for place in sorted(frozen):
            weights.insert(place, frozen[place])
        arrays = {**arrays, "weights": weights}
    model = facts["model"]
    return (PairModel if "pieces" in model else TextClassifier).from_state(State(model, arrays))


def _write_frozen(weights: list[np.ndarray], places: list[int], path: Path) -> dict[str, Any]:
    """Returns what it takes to read them. `places` are theirs among all the model's weights."""
    checksum = 0
    with atomic_file(path) as stream:
        for weight in weights:
            stream.write(content := weight.tobytes())
            checksum = zlib.crc32(content, checksum)
    layout = [[n, w.dtype.str, w.shape] for n, w in zip(places, weights, strict=True)]
    return {"layout": layout, "checksum": checksum}


def _read_frozen(facts: dict[str, Any], path: Path) -> dict[int, np.ndarray]:
    if not path.is_file() or zlib.crc32(content := path.read_bytes()) != facts["checksum"]:
        raise SanaError(f"{path} is missing or damaged; restore it from a copy.")
    weights, offset = dict[int, np.ndarray](), 0
    for place, kind, shape in facts["layout"]:
        weights[place] = np.ndarray(shape, kind, content, offset)
        offset += weights[place].nbytes
    return weights
