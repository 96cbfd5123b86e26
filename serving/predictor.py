"""Runs an exported model in this process."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from sana.core.errors import SanaError
from sana.corpus.words import encode
from sana.serving.model_info import read_info
from sana.serving.prediction import Prediction, predictions_from, text_list

_BATCH_ROWS = 128


class Predictor:
    """A loaded model. Get one from `sana.load`."""

    def __init__(self, folder: Path):
        self.classes: list[str] = read_info(folder)["classes"]
        self._model = load_saved_model(folder)

    def predict(self, texts: Iterable[str]) -> list[Prediction]:
        """Returns a prediction with evidence for each text, in order."""
        found: dict[int, Prediction] = {}
        for indices, outputs in self._run("explain", texts):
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
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        for start in range(0, len(order), _BATCH_ROWS):
            indices = order[start : start + _BATCH_ROWS]
            outputs = self._model.signatures[signature](text=encode([texts[i] for i in indices]))
            yield indices, {name: values.numpy() for name, values in outputs.items()}


def load_saved_model(folder: Path) -> Any:
    """The word splitter's module, imported above, registers the text ops that the graph needs."""
    try:
        return tf.saved_model.load(str(folder))
    except (OSError, ValueError, RuntimeError, IndexError, tf.errors.OpError) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise SanaError(
            f"{folder} could not be loaded ({cause}); copy it again, or use `sana rollback`."
        ) from None
