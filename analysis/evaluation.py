"""Scores an exported model on labelled texts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, islice
from typing import Any, NamedTuple

import numpy as np

from sana.analysis.metrics import (
    calibration_error,
    classification_metrics,
    confusion_matrix,
    per_class,
)
from sana.analysis.text_metrics import by_source_length, text_metrics
from sana.corpus.checks import several_labels_error
from sana.corpus.labels import Label, label_key, names_in
from sana.corpus.reading.reader import Row
from sana.serving.runtime.predictor import Predictor, Translator
from sana.serving.runtime.translation import Translation

Labelled = tuple[str, Label]  # A text and its label, or a source and its target.
_CHUNK_ROWS = 4096


class Answer(NamedTuple):
    true: Label
    predicted: Label
    confidence: float

    @property
    def is_right(self) -> bool:
        return self.true == self.predicted


def answers(predictor: Predictor, rows: Iterable[Labelled]) -> Iterator[Answer]:
    """True labels take the model's spelling of their class."""
    classes, spellings = predictor.classes, {label_key(name): name for name in predictor.classes}
    remaining = iter(rows)
    while chunk := list(islice(remaining, _CHUNK_ROWS)):
        probabilities = predictor.probabilities(text for text, _ in chunk)
        for (_, label), row in zip(chunk, probabilities, strict=True):
            true = sorted({spellings.setdefault(label_key(n), n) for n in names_in(label)})
            if predictor.thresholds:
                given = compress(classes, row >= np.array(predictor.thresholds, np.float32))
                yield Answer(tuple(true), tuple(given), np.maximum(row, 1 - row).min())
            elif len(true) == 1:
                yield Answer(true[0], classes[row.argmax()], row.max())
            else:
                raise several_labels_error("The test data")


def right_answers(predictor: Predictor, rows: Iterable[Row]) -> np.ndarray:
    found = answers(predictor, ((row.text, row.label) for row in rows))
    return np.array([answer.is_right for answer in found], bool)


def score(model: Predictor | Translator, rows: Iterable[Labelled]) -> dict[str, Any]:
    if isinstance(model, Predictor):
        return summarise(model, list(answers(model, rows)))
    sources, targets = zip(*rows, strict=True)
    outputs, lengths = zip(
        *((one.output, len(one.source_words)) for one in translated(model, sources)), strict=True
    )
    pairs = list(zip(outputs, targets, strict=True))
    return text_metrics(pairs) | {"by_length": by_source_length(pairs, lengths)}


def translated(translator: Translator, sources: Iterable[str]) -> Iterator[Translation]:
    """In chunks, since alignments are large."""
    remaining = iter(sources)
    while chunk := list(islice(remaining, _CHUNK_ROWS)):
        yield from translator.predict(chunk)


def summarise(predictor: Predictor, found: Sequence[Answer]) -> dict[str, Any]:
    """Every figure counts the texts on which the model abstains, but for `abstaining`'s."""
    confusion = Counter((answer.true, answer.predicted) for answer in found)
    right = np.array([answer.is_right for answer in found])
    confidence = np.array([answer.confidence for answer in found], np.float32)
    metrics = classification_metrics(confusion) | {"per_class": per_class(confusion)}
    if not predictor.thresholds:
        metrics["confusion"] = confusion_matrix(confusion)
        metrics["calibration_error"] = calibration_error(confidence, right)
    if predictor.abstain_below:
        answered = confidence >= np.float32(predictor.abstain_below)
        metrics["abstaining"] = {
            "threshold": predictor.abstain_below,
            "answered": float(answered.mean()),
            "accuracy": float(right[answered].mean()) if answered.any() else None,
        }
    return metrics
