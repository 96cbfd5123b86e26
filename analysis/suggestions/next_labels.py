"""Chooses the texts to label next: unsure ones that stand for many others, and not for the same."""

from collections.abc import Iterator

import numpy as np

from sana.analysis.suggestions.label_errors import percent
from sana.analysis.suggestions.pool import Pool
from sana.core.errors import count, quote

_CANDIDATES, _ANCHORS = 1000, 2000
# A text weighs exp(-rank / _DOUBT_WIDTH). In a class, ranks run from 0, the least sure, to 1.
_DOUBT_WIDTH = 0.4
_TORN = 0.3  # The model is torn if its two best probabilities are closer than this.


def texts_to_label(pool: Pool, is_open: np.ndarray, most: int) -> Iterator[tuple[int, str]]:
    """Yields texts of the pool, each with its reason. `is_open` is True for those without a label.

    The classes take turns, so that a rare one gets its share of the labels. Each choice is the one
    that brings the unsure texts nearest to a text that is labelled or chosen.
    """
    texts = np.flatnonzero(is_open & (pool.passages.lengths > 0))
    if not len(texts):
        return
    texts, classes, weights = _by_doubt(pool, texts)
    similarity = pool.similarity(texts[:_CANDIDATES], texts)
    nearest = pool.similarity(texts, np.flatnonzero(~is_open)[:_ANCHORS]).max(1, initial=0)
    gains = np.maximum(similarity - nearest, 0) @ weights
    chosen, owners = list[int](), np.full(len(texts), -1)
    for _ in range(min(most, len(similarity))):
        turns = np.bincount(classes[chosen], minlength=classes.max() + 1)[classes[: len(gains)]]
        is_due = turns == turns[gains > -np.inf].min()
        chosen.append(best := int(np.where(is_due, gains, -np.inf).argmax()))
        nearer = np.flatnonzero(similarity[best] > nearest)
        before, after = nearest[nearer], similarity[best, nearer]
        gains -= (similarity[:, nearer].clip(before, after) - before) @ weights[nearer]
        gains[best], nearest[nearer], owners[nearer] = -np.inf, after, best
    owners[chosen] = -1
    sizes = np.bincount(owners[owners >= 0], minlength=len(texts))
    for index in [*chosen, *range(len(similarity), min(most, len(texts)))]:
        like = f" It stands for {count(sizes[index], 'other unlabelled text')}."
        yield int(texts[index]), _doubt(pool, texts[index]) + (like if sizes[index] else "")


def _by_doubt(pool: Pool, texts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the texts, each class's least sure first, with their classes and weights.

    A text's class is its answer, or with several labels the one that is most in doubt. Every class
    weighs about the same in all.
    """
    if pool.model.outline.multi_label:
        distances = np.abs(pool.probabilities[texts] - pool.model.calibration.thresholds)
        classes, margins = distances.argmin(1), distances.min(1)
    else:
        logits = pool.logits[texts]
        classes, margins = logits.argmax(1), np.diff(np.sort(logits, 1)[:, -2:])[:, 0]
    sizes, ranks = np.bincount(classes), np.zeros(len(texts))
    ranks[np.lexsort([margins, classes])] = np.arange(len(texts))
    ranks = (ranks - (sizes.cumsum() - sizes)[classes]) / sizes[classes]
    order = np.lexsort([margins, ranks])
    weights = np.exp(-ranks / _DOUBT_WIDTH) / sizes[classes]
    return texts[order], classes[order], weights[order].astype(np.float32)


def _doubt(pool: Pool, text: int) -> str:
    model, shares = pool.model, pool.probabilities[text]

    def shown(column: int) -> str:
        return f"{quote(model.outline.classes[column])} ({percent(shares[column])})"

    if model.outline.multi_label:
        column = np.abs(shares - model.calibration.thresholds).argmin()
        return f"The model is least sure of {shown(column)}."
    first, second = np.argsort(-shares, kind="stable")[:2]
    if shares[first] - shares[second] < _TORN:
        return f"The model is torn between {shown(first)} and {shown(second)}."
    return f"The model prefers {shown(first)} to {shown(second)}."
