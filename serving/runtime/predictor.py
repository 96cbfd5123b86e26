"""Runs an exported model in this process."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from google.protobuf.message import DecodeError

from sana.core.errors import SanaError, quote
from sana.corpus.reading.frames import text_list
from sana.corpus.words import encode
from sana.models.classifier.decision import Decision
from sana.models.encoders import bfloat16
from sana.serving.model_info import TOO_MUCH_EVIDENCE, has_pairs, read_info
from sana.serving.runtime.batching import batch_characters, batches
from sana.serving.runtime.bfloat16_graph import load_in_bfloat16
from sana.serving.runtime.prediction import (
    Prediction,
    Predictions,
    explain_signature,
    predictions_from,
)
from sana.serving.runtime.tables import free_orphaned_tables, free_tables_after
from sana.serving.runtime.translation import Translation, translations_from

_BATCH_ROWS = 512


class _Loaded:
    def __init__(self, info: dict[str, Any], load: Callable[[], Any]):
        self._info, self._load = info, load

    def _run(self, signature: str, texts: Iterable[str]) -> Iterator[tuple[list[int], dict]]:
        texts = text_list(texts)
        for indices in batches(texts, batch_characters(self._info, signature), _BATCH_ROWS):
            batch = encode([texts[i] for i in indices])
            try:
                outputs = self._load().signatures[signature](text=batch)
            except tf.errors.InvalidArgumentError as error:
                if TOO_MUCH_EVIDENCE not in error.message:
                    raise
                longest = quote(texts[indices[-1]], 30)
                raise SanaError(f"The text {longest} is too long. {TOO_MUCH_EVIDENCE}") from None
            yield indices, {name: values.numpy() for name, values in outputs.items()}

    def _unpacked(self, signature: str, texts: Iterable[str], unpack: Callable) -> list:
        found: dict[int, Any] = {}
        for indices, outputs in self._run(signature, texts):
            found.update(zip(indices, unpack(outputs), strict=True))
        return [found[index] for index in range(len(found))]


class Predictor(_Loaded):
    """A loaded classifier. Get one from `sana.load`."""

    def __init__(self, info: dict[str, Any], load: Callable[[], Any]):
        super().__init__(info, load)
        self.is_costly: bool = info["costly"]
        self.classes: list[str] = info["classes"]
        self.thresholds: list[float] | None = info["thresholds"]  # None unless multi-label.
        self.abstain_below: float = info["abstain_below"]
        self.decision = Decision.from_info(info)

    def predict(self, texts: Iterable[str], *, all_classes: bool = False) -> list[Prediction]:
        """Returns a prediction with evidence for each text, in order."""
        return Predictions(self._unpacked(explain_signature(all_classes), texts, predictions_from))

    def probabilities(self, texts: Iterable[str]) -> np.ndarray:
        """Returns (texts, classes), in the order of `classes`, without the cost of evidence."""
        return self._by_class("serving_default", "probabilities", texts)

    def _by_class(self, signature: str, output: str, texts: Iterable[str]) -> np.ndarray:
        rows = self._unpacked(signature, texts, lambda outputs: outputs[output])
        return np.array(rows, np.float32).reshape(-1, len(self.classes))


class Translator(_Loaded):
    """A loaded encoder-decoder. Get one from `sana.load`."""

    def predict(self, texts: Iterable[str], *, greedy: bool = False) -> list[Translation]:
        """Returns an output with its alignment for each text, in order."""
        return self._unpacked("greedy" if greedy else "explain", texts, translations_from)


class _Loader:
    """Loads a model when first called. The model's tables live as long as this does."""

    def __init__(self, folder: Path, in_float32: bool):
        self._in_float32 = in_float32
        self._folder, self._model, self.tables = folder, None, list[tf.Tensor]()

    def __call__(self) -> Any:
        if self._model is None:
            free_orphaned_tables()
            self._model = load_saved_model(self._folder, self._in_float32)
            self.tables = free_tables_after(self, self._model)
        return self._model


def load_predictor(
    folder: Path, lazily: bool = False, in_float32: bool = False
) -> Predictor | Translator:
    """Loads an exported model. With `lazily`, its graph waits until it is first asked."""
    info, load = read_info(folder), _Loader(folder, in_float32)
    if not lazily:
        load()
    return (Translator if has_pairs(info) else Predictor)(info, load)


def load_saved_model(folder: Path, in_float32: bool = False) -> Any:
    """The word splitter's module, imported above, registers the text ops that the graph needs."""
    try:
        if not in_float32 and read_info(folder)["bfloat16"] and bfloat16.suits_this_machine():
            model = load_in_bfloat16(folder)
        else:
            model = tf.saved_model.load(str(folder))
    except (OSError, ValueError, RuntimeError, IndexError, DecodeError, tf.errors.OpError) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise SanaError(
            f"{folder} could not be loaded ({cause}); copy it again, or use `sana rollback`."
        ) from None
    # Our own callers size their batches by the texts, and need no evidence cut.
    for switch in getattr(model, "whole_evidence", ()):
        switch.assign(True)
    return model
