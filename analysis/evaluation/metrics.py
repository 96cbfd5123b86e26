"""Classification metrics, as fractions."""

import math
from collections import Counter
from collections.abc import Mapping
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from sana.analysis.evaluation.intervals import share_interval
from sana.corpus.labels import Label, names_in

Confusion = Mapping[tuple[Label, Label], int]  # (true, predicted) -> rows; tuples are sorted.
_CALIBRATION_BINS = 15


class _Tally(NamedTuple):
    rows: int
    true: Counter[str]
    predicted: Counter[str]
    hits: Counter[str]
    is_multi_label: bool


def classification_metrics(confusion: Confusion) -> dict[str, Any]:
    """Balanced accuracy covers the classes that occur; macro F1, also those only predicted.

    With several labels, a text is right when all of them are, and balanced accuracy is the mean
    over the labels of that for having the label or not.
    """
    rows, true, predicted, hits, is_multi_label = _tally(confusion)
    recalls = [hits[name] / count for name, count in true.items()]
    if is_multi_label:
        alarms = [(predicted[name] - hits[name]) / max(rows - n, 1) for name, n in true.items()]
        recalls = [(recall + 1 - alarm) / 2 for recall, alarm in zip(recalls, alarms, strict=True)]
    right = sum(n for (label, answer), n in confusion.items() if label == answer)
    low, high = share_interval(right, rows)
    metrics = {
        "rows": rows,
        "accuracy": right / rows,
        "accuracy_low": low,
        "accuracy_high": high,
        "balanced_accuracy": fmean(recalls or [0.5]),
        "macro_f1": fmean([part["f1"] for part in per_class(confusion).values()] or [0]),
    }
    if is_multi_label:
        metrics["micro_f1"] = 2 * hits.total() / max(true.total() + predicted.total(), 1)
    return metrics


def per_class(confusion: Confusion) -> dict[str, dict[str, float]]:
    """A precision or recall with nothing to divide by is 0."""
    _, true, predicted, hits, _ = _tally(confusion)
    return {
        name: {
            "rows": true[name],
            "precision": hits[name] / max(predicted[name], 1),
            "recall": hits[name] / max(true[name], 1),
            "f1": 2 * hits[name] / (true[name] + predicted[name]),
        }
        for name in sorted(true + predicted)
    }


def confusion_matrix(confusion: Confusion) -> dict[str, dict[str, int]]:
    """Maps each true class to the rows given each answer, leaving out zeros."""
    matrix: dict[str, dict[str, int]] = {}
    for (label, answer), rows in sorted(confusion.items()):
        matrix.setdefault(str(label), {})[str(answer)] = rows
    return matrix


def calibration_bins(confidence: np.ndarray, right: np.ndarray) -> list[tuple[float, float, int]]:
    """Returns the mean confidence, accuracy and rows of each filled bin, of 15 of equal width."""
    bins = np.minimum(confidence * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    insides = (bins == index for index in np.unique(bins))
    return [(confidence[i].mean(dtype=float), right[i].mean(), int(i.sum())) for i in insides]


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The expected calibration error (Guo et al. 2017)."""
    bins = calibration_bins(confidence, right)
    return float(sum(rows * abs(claimed - real) for claimed, real, rows in bins) / len(right))


def chance_bar(confusion: Confusion) -> float:
    """The balanced accuracy that a model must exceed to be better than chance.

    Guessing scores 1/K on K classes, or 1/2 with several labels, and beats that half the time.
    So the bar is two standard errors higher, for guesses in the model's own proportions.
    """
    rows, true, predicted, _, is_multi_label = _tally(confusion)
    variance = 0.0
    for name, count in true.items():
        share = predicted[name] / rows
        variance += share * (1 - share) * (1 / count + is_multi_label / max(rows - count, 1))
    if is_multi_label:
        return 0.5 + math.sqrt(variance) / max(len(true), 1)
    return (1 + 2 * math.sqrt(variance)) / len(true)


def _tally(confusion: Confusion) -> _Tally:
    is_multi_label = any(isinstance(answer, tuple) for _, answer in confusion)
    tally = _Tally(sum(confusion.values()), Counter(), Counter(), Counter(), is_multi_label)
    for (label, answer), rows in confusion.items():
        true, predicted = set(names_in(label)), set(names_in(answer))
        tally.true.update(dict.fromkeys(true, rows))
        tally.predicted.update(dict.fromkeys(predicted, rows))
        tally.hits.update(dict.fromkeys(true & predicted, rows))
    return tally
