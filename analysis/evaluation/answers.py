"""A model's answers to labelled texts, and their metrics."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from sana.analysis.evaluation.metrics import (
    calibration_error,
    classification_metrics,
    confusion_matrix,
    per_class,
)
from sana.analysis.evaluation.text_metrics import by_source_length, text_metrics
from sana.corpus.checks import several_labels_error
from sana.corpus.dataset import chunks
from sana.corpus.labels import Label, label_from_json, label_key, names_in
from sana.corpus.reading.row import Row
from sana.corpus.words import folded_words
from sana.serving.runtime.predictor import Predictor, Translator
from sana.training.fitted import History

Model = Predictor | Translator


class Answer(NamedTuple):
    """For an encoder-decoder, `true` is the target and `predicted` is the output."""

    text: str
    true: Label
    predicted: Label
    confidence: float = 0.0
    usual: Label | None = None  # The answer without the job's thresholds, if that is another.

    @classmethod
    def from_json(
        cls, text: str, true: Any, predicted: Any, confidence: float = 0.0, usual: Any = None
    ) -> "Answer":
        other = None if usual is None else label_from_json(usual)
        return cls(text, label_from_json(true), label_from_json(predicted), confidence, other)

    @property
    def is_right(self) -> bool:
        return self.true == self.predicted

    def without_thresholds(self) -> Label:
        """A job's thresholds give up accuracy on purpose, so models are compared without them."""
        return self.predicted if self.usual is None else self.usual


def answers(model: Model, rows: Iterable[Row]) -> Iterator[Answer]:
    """Asks the model about each row."""
    for chunk in chunks(rows):
        texts = [row.text for row in chunk]
        if isinstance(model, Predictor):
            yield from _classified(model, chunk, model.probabilities(texts))
        else:
            for row, found in zip(chunk, model.predict(texts), strict=True):
                yield Answer(row.text, row.label, found.output)


def judged_answers(model: Model, rows: Iterable[Row], history: History) -> list[Answer]:
    """Returns an answer for each judged row, from a model that did not train on it."""
    judged = history.plan.judged
    found = dict(compress(enumerate(rows), history.plan.folds >= 0))
    chosen = [found[place] for place in judged]
    if isinstance(model, Translator):
        return list(answers(model, chosen))
    return list(_classified(model, chosen, history.arrays["probabilities"][0]))


def right_answers(predictor: Predictor, rows: Iterable[Row]) -> np.ndarray:
    return np.array([answer.is_right for answer in answers(predictor, rows)], bool)


def score(model: Model, rows: Iterable[Row]) -> dict[str, Any]:
    return summarise(model, list(answers(model, rows)))


def summarise(model: Model, found: Sequence[Answer]) -> dict[str, Any]:
    """Returns the metrics of some answers. Only `abstaining` leaves out those that abstain."""
    if isinstance(model, Translator):
        pairs = [(str(answer.predicted), str(answer.true)) for answer in found]
        lengths = list(map(len, folded_words([answer.text for answer in found])))
        return text_metrics(pairs) | {"by_length": by_source_length(pairs, lengths)}
    confusion = Counter((answer.true, answer.predicted) for answer in found)
    right = np.array([answer.is_right for answer in found])
    confidence = np.array([answer.confidence for answer in found], np.float32)
    metrics = classification_metrics(confusion) | {"per_class": per_class(confusion)}
    if not model.thresholds:
        metrics["confusion"] = confusion_matrix(confusion)
        metrics["calibration_error"] = calibration_error(confidence, right)
    if model.decision.job_thresholds:
        metrics["thresholds"] = dict(model.decision.job_thresholds)
    if model.abstain_below:
        answered = confidence >= np.float32(model.abstain_below)
        if model.thresholds:  # A rule settles one label, and the text is answered despite the rest.
            doubtful = model.predict(answer.text for answer in compress(found, ~answered))
            answered[~answered] = [prediction.rule is not None for prediction in doubtful]
        metrics["abstaining"] = {
            "threshold": model.abstain_below,
            "answered": float(answered.mean()),
            "accuracy": float(right[answered].mean()) if answered.any() else None,
        }
    return metrics


def _classified(model: Predictor, rows: list[Row], probabilities: np.ndarray) -> Iterator[Answer]:
    """Turns probabilities into answers. True labels take the model's spelling of their class."""
    classes, known = model.classes, set(model.classes)
    spellings = {label_key(name): name for name in classes}
    chosen, usual = (rule.given(probabilities) for rule in (model.decision, model.decision.usual()))
    for row, shares, given, plain in zip(rows, probabilities, chosen, usual, strict=True):
        names = names_in(row.label)
        true = sorted({n if n in known else spellings.setdefault(label_key(n), n) for n in names})
        if not model.thresholds and len(true) != 1:
            raise several_labels_error("The test data")
        label, answer, other = (
            tuple(found) if model.thresholds else found[0]
            for found in (true, *([classes[n] for n in np.flatnonzero(f)] for f in (given, plain)))
        )
        sure = np.maximum(shares, 1 - shares).min() if model.thresholds else shares[given][0]
        yield Answer(row.text, label, answer, float(sure), None if other == answer else other)
