"""Runs an exported model in this process."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from sana.core.errors import SanaError
from sana.corpus.words import encode
from sana.serving.model_info import has_pairs, read_info
from sana.serving.runtime.prediction import (
    Prediction,
    explain_signature,
    predictions_from,
    text_list,
)
from sana.serving.runtime.translation import Translation, translations_from

_BATCH_ROWS = 128
# Larger tensors are mapped afresh for each op, and the page faults then cost more than the work.
_LARGE_BATCH, _SMALL_BATCH = 150_000, 6_000  # Characters.


class _Loaded:
    def __init__(self, model: Any, batch_characters: int):
        self._model, self._budget = model, batch_characters

    def _run(self, signature: str, texts: Iterable[str]) -> Iterator[tuple[list[int], dict]]:
        texts = text_list(texts)
        for indices in _batches(texts, self._budget):
            outputs = self._model.signatures[signature](text=encode([texts[i] for i in indices]))
            yield indices, {name: values.numpy() for name, values in outputs.items()}

    def _unpacked(self, signature: str, texts: Iterable[str], unpack: Callable) -> list:
        found: dict[int, Any] = {}
        for indices, outputs in self._run(signature, texts):
            found.update(zip(indices, unpack(outputs), strict=True))
        return [found[index] for index in range(len(found))]


class Predictor(_Loaded):
    """A loaded classifier. Get one from `sana.load`."""

    def __init__(self, info: dict[str, Any], model: Any):
        super().__init__(model, _SMALL_BATCH if info["encoder"] == "bert" else _LARGE_BATCH)
        self.classes: list[str] = info["classes"]
        self.thresholds: list[float] | None = info["thresholds"]  # None unless multi-label.
        self.abstain_below: float = info["abstain_below"]

    def predict(self, texts: Iterable[str], *, all_classes: bool = False) -> list[Prediction]:
        """Returns a prediction with evidence for each text, in order."""
        return self._unpacked(explain_signature(all_classes), texts, predictions_from)

    def probabilities(self, texts: Iterable[str]) -> np.ndarray:
        """Returns (texts, classes), in the order of `classes`, without the cost of evidence."""
        texts = text_list(texts)
        probabilities = np.zeros((len(texts), len(self.classes)), np.float32)
        for indices, outputs in self._run("serving_default", texts):
            probabilities[indices] = outputs["probabilities"]
        return probabilities


class Translator(_Loaded):
    """A loaded encoder-decoder. Get one from `sana.load`."""

    def __init__(self, model: Any):
        super().__init__(model, _SMALL_BATCH)

    def predict(self, texts: Iterable[str], *, greedy: bool = False) -> list[Translation]:
        """Returns an output with its alignment for each text, in order."""
        return self._unpacked("greedy" if greedy else "explain", texts, translations_from)


def load_predictor(folder: Path) -> Predictor | Translator:
    info, model = read_info(folder), load_saved_model(folder)
    return Translator(model) if has_pairs(info) else Predictor(info, model)


def _batches(texts: list[str], characters: int) -> Iterator[list[int]]:
    batch: list[int] = []
    for index in sorted(range(len(texts)), key=lambda index: len(texts[index])):
        if len(batch) == _BATCH_ROWS or len(batch) * len(texts[index]) > characters:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def load_saved_model(folder: Path) -> Any:
    """The word splitter's module, imported above, registers the text ops that the graph needs."""
    try:
        return tf.saved_model.load(str(folder))
    except (OSError, ValueError, RuntimeError, IndexError, tf.errors.OpError) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise SanaError(
            f"{folder} could not be loaded ({cause}); copy it again, or use `sana rollback`."
        ) from None
