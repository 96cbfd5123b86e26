"""Classification metrics, as fractions."""

import math
from collections import Counter
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from sana.corpus.splits import MIN_RELIABLE_ROWS

Confusion = Mapping[tuple[str, str], int]  # (true, predicted) -> rows


def classification_metrics(confusion: Confusion) -> dict[str, Any]:
    """Balanced accuracy covers the classes that occur; macro F1, also those only predicted."""
    true, predicted = _margins(confusion)
    hits = {name: confusion.get((name, name), 0) for name in true + predicted}
    return {
        "rows": true.total(),
        "accuracy": sum(hits.values()) / true.total(),
        "balanced_accuracy": fmean(hits[name] / rows for name, rows in true.items()),
        "macro_f1": fmean(2 * hits[name] / (true[name] + predicted[name]) for name in hits),
    }


def chance_bar(confusion: Confusion) -> float:
    """The balanced accuracy that a model must exceed to be better than chance.

    Guessing scores 1/K on K classes, and beats that half the time. With enough rows to tell, the
    bar is two standard errors higher, for guesses in the model's own proportions.
    """
    true, predicted = _margins(confusion)
    rows = true.total()
    if rows < MIN_RELIABLE_ROWS:
        return 1 / len(true)
    shares = {name: predicted[name] / rows for name in true}
    variance = sum(share * (1 - share) / true[name] for name, share in shares.items())
    return (1 + 2 * math.sqrt(variance)) / len(true)


def _margins(confusion: Confusion) -> tuple[Counter[str], Counter[str]]:
    true: Counter[str] = Counter()
    predicted: Counter[str] = Counter()
    for (label, answer), rows in confusion.items():
        true[label] += rows
        predicted[answer] += rows
    return true, predicted
