"""Adds the unlabelled texts that the model is surest of, under the labels that it gives them."""

from typing import NamedTuple

import numpy as np
from scipy import special

from sana.training.classification.calibration import Truth
from sana.training.classification.head_fitting import solve_head

# Each pass takes this share of every class's texts afresh.
_SHARES, _PASS_STEPS = (0.5, 0.7, 0.9), 15
ROWS_A_CLASS = 30  # Together, a class's added texts weigh as much as this many labelled ones.
_MAX_POOL = 20_000


class Lesson(NamedTuple):
    """The rows that a head learns from, and the head that fits them."""

    rows: np.ndarray
    labels: np.ndarray  # (rows, classes)
    weights: np.ndarray
    head: list[np.ndarray]  # The kernel and the bias.


def self_train(
    given: Lesson,
    unlabelled: np.ndarray,
    pooled: np.ndarray,
    prior: np.ndarray,
    list_logits: np.ndarray,
    truth: Truth,
) -> Lesson:
    """Returns `given` with the surest of the `unlabelled` rows added.

    The list's logits help to choose them, but the head must learn them from the states alone.
    """
    lesson, unlabelled = given, unlabelled[:_MAX_POOL]
    inputs, listed = pooled[unlabelled], list_logits[unlabelled]
    for share in _SHARES if len(unlabelled) else ():
        logits = inputs @ lesson.head[0] + lesson.head[1] + listed
        chosen, weights = _surest(logits, share)
        labels = logits[chosen].argmax(1)[:, None] == np.arange(logits.shape[1])
        if truth.multi_label:
            labels |= listed[chosen] > listed.min(0)
        rows = np.r_[given.rows, unlabelled[chosen]]
        labels, weights = np.r_[given.labels, labels], np.r_[given.weights, weights]
        head = solve_head(pooled[rows], truth._replace(labels=labels), weights, prior, _PASS_STEPS)
        lesson = Lesson(rows, labels, weights, head)
    return lesson


def _surest(logits: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
    """Returns the surest rows of each class, and weights that make every class count alike."""
    margins = np.diff(np.sort(special.softmax(logits, 1), 1)[:, -2:])[:, 0]
    answers, order = logits.argmax(1), np.argsort(-margins, kind="stable")
    groups = [order[answers[order] == answer] for answer in np.unique(answers)]
    groups = [group[: int(np.ceil(share * len(group)))] for group in groups]
    weights = [np.full(len(group), ROWS_A_CLASS / len(group)) for group in groups]
    return np.concatenate(groups), np.concatenate(weights)
