"""Scores an exported model on labelled texts."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from sana.analysis.metrics import classification_metrics
from sana.corpus.labels import label_key
from sana.serving.predictor import Predictor

Labelled = tuple[str, str]  # text, label


def answers(predictor: Predictor, rows: Iterable[Labelled]) -> Iterator[tuple[str, str]]:
    """Yields each row's true and predicted class, as label keys."""
    keys = [label_key(name) for name in predictor.classes]
    remaining = iter(rows)
    while chunk := list(islice(remaining, 4096)):
        chosen = predictor.probabilities(text for text, _ in chunk).argmax(1)
        for (_, label), index in zip(chunk, chosen, strict=True):
            yield label_key(label), keys[index]


def score(predictor: Predictor, rows: Iterable[Labelled]) -> dict[str, Any]:
    return classification_metrics(Counter(answers(predictor, rows)))
