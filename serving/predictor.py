"""Runs an exported model in this process."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from sana.core.errors import SanaError
from sana.corpus.words import encode
from sana.serving.model_info import read_info
from sana.serving.prediction import Prediction, explain_signature, predictions_from, text_list

_BATCH_ROWS = 128
# Larger tensors are mapped afresh for each op, and the page faults then cost more than the work.
_BATCH_CHARACTERS, _BERT_BATCH_CHARACTERS = 150_000, 6_000


class Predictor:
    """A loaded model. Get one from `sana.load`."""

    def __init__(self, folder: Path):
        self._describe(read_info(folder))
        self._model = load_saved_model(folder)
        self._signatures = self._model.signatures

    def _describe(self, info: dict[str, Any]) -> None:
        self.classes: list[str] = info["classes"]
        self.thresholds: list[float] | None = info["thresholds"]  # None unless multi-label.
        self.abstain_below: float = info["abstain_below"]
        self._budget = _BERT_BATCH_CHARACTERS if info["encoder"] == "bert" else _BATCH_CHARACTERS

    def predict(self, texts: Iterable[str], *, all_classes: bool = False) -> list[Prediction]:
        """Returns a prediction with evidence for each text, in order."""
        found: dict[int, Prediction] = {}
        for indices, outputs in self._run(explain_signature(all_classes), texts):
            found.update(zip(indices, predictions_from(outputs), strict=True))
        return [found[index] for index in range(len(found))]

    def probabilities(self, texts: Iterable[str]) -> np.ndarray:
        """Returns (texts, classes), in the order of `classes`, without the cost of evidence."""
        texts = text_list(texts)
        probabilities = np.zeros((len(texts), len(self.classes)), np.float32)
        for indices, outputs in self._run("serving_default", texts):
            probabilities[indices] = outputs["probabilities"]
        return probabilities

    def _run(self, signature: str, texts: Iterable[str]) -> Iterator[tuple[list[int], dict]]:
        texts = text_list(texts)
        for indices in _batches(texts, self._budget):
            outputs = self._signatures[signature](text=encode([texts[i] for i in indices]))
            yield indices, {name: values.numpy() for name, values in outputs.items()}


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
