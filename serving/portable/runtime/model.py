"""What a wheel's `load` returns."""

import os
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from sana.corpus.reading.frames import text_list
from sana.serving.portable.runtime.answers import Answers
from sana.serving.portable.runtime.classifier import Classifier, Reading
from sana.serving.portable.runtime.parts import Parts
from sana.serving.portable.runtime.segments import sizes
from sana.serving.runtime.prediction import Prediction, Predictions, all_classes_characters


class Model:
    """A packaged classifier. Threads may share it, and it can be pickled for other processes."""

    def __init__(self, folder: Path, threads: int | None = None):
        parts, self._arguments = Parts(folder), (folder, threads)
        self._classifier = Classifier(parts, threads or _cores())
        self._answers, self._lock = Answers(parts.facts, self._classifier), threading.Lock()
        self.classes: list[str] = parts.facts["classes"]
        self.thresholds: list[float] | None = parts.facts["thresholds"]  # None unless multi-label.
        self.abstain_below: float = parts.facts["abstain_below"]
        self.decision = self._answers.decision

    def predict(self, texts: Iterable[str], *, all_classes: bool = False) -> list[Prediction]:
        """Returns a prediction with evidence for each text, in order."""
        predictions = Predictions()
        for batch in self._batches(texts):
            predictions += self._answers.predictions(batch, self._read(batch, True), all_classes)
        return predictions

    def probabilities(self, texts: Iterable[str]) -> np.ndarray:
        """Returns (texts, classes), in the order of `classes`, without the cost of evidence."""
        none = np.zeros((0, len(self.classes)), np.float32)
        logits = [self._read(batch, False).logits for batch in self._batches(texts)]
        return self._answers.probabilities(np.concatenate([none, *logits]))

    def __reduce__(self) -> tuple:
        return Model, self._arguments

    def _read(self, texts: list[str], with_unfamiliar: bool) -> Reading:
        with self._lock:
            try:
                return self._classifier.read(texts, with_unfamiliar)
            except BaseException:  # An interruption may leave a word half remembered.
                self._classifier.splitter.forget()
                raise

    def _batches(self, texts: Iterable[str]) -> Iterator[list[str]]:
        """A text over the limit is a batch of its own."""
        texts, start, encoder = text_list(texts), 0, self._classifier.encoder
        limit = min(encoder.batch_characters, all_classes_characters(len(self.classes)))
        bounds = np.append(0, (sizes(texts) + 1).cumsum())
        while start < len(texts):
            end = max(int(bounds.searchsorted(bounds[start] + limit, "right")) - 1, start + 1)
            yield texts[start:end]
            start = end


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
