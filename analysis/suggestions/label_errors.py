"""Finds labels that look wrong. No text is judged by a model that learned its label."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse
from sklearn.linear_model import Ridge

from sana.analysis.suggestions.pool import Pool
from sana.core.errors import quote, quote_all
from sana.training.classification.calibration import Truth

_FOLDS, _FEW_FOLDS, _MANY_TEXTS = 20, 4, 10_000
_STATE_PENALTY, _NGRAM_PENALTY = 10.0, 4.0
# The prior mean and deviation of these judges' weights. With few rows, the priors decide.
_STORED, _MODEL = (0.5, 1.0), (1.0, 0.3)
# The prior deviations of the ridges' weights and the offsets, times rows / (rows + _HALF_ROWS).
_RIDGE_SPREAD, _OFFSET_SPREAD, _HALF_ROWS = 15.0, 2.0, 50
_MIN_ODDS = 1.5  # How much likelier another answer must be than the label.
_MIXTURE_WEIGHT, _NEIGHBOURS = 0.5, 5


class Labelled(NamedTuple):
    """One entry for each labelled row. The model's own classes come first in `classes`."""

    rows: np.ndarray
    texts: np.ndarray  # In the pool. Duplicates share one.
    labels: np.ndarray  # (rows, classes)
    is_learned: np.ndarray  # Whether the model trained on a label of this text.
    stored: np.ndarray  # (rows, classes): the answer, if any, from a fold that held the text out.
    classes: list[str]


class Doubt(NamedTuple):
    entry: int  # In `Labelled`.
    answer: np.ndarray  # (classes,)
    reason: str


def doubtful_labels(pool: Pool, given: Labelled, count: int) -> Iterator[Doubt]:
    """Yields the least likely labels first."""
    if not len(given.rows):
        return
    features, encoder = [(pool.ngrams, _NGRAM_PENALTY)], pool.model.encoder
    if encoder.is_pretrained and encoder.is_frozen:  # A trained encoder remembers the labels.
        features.append((pool.states, _STATE_PENALTY))
    ridges = [_cross_validated(inputs, given, penalty) for inputs, penalty in features]
    shares, labels = _held_out_probabilities(pool, given, ridges), given.labels
    # The ridges' own scores sort out the surest errors better than the fitted mixture alone.
    scores = sum(ridges) + _MIXTURE_WEIGHT * shares
    if pool.model.outline.multi_label:
        answers, support = shares > 0.5, np.where(labels, shares, 1 - shares).min(1)
        rival, half = 1 - support, (len(ridges) + _MIXTURE_WEIGHT) / 2
        ranks = np.where(labels, scores - half, half - scores).min(1)
    else:
        answers = shares.argmax(1)[:, None] == np.arange(shares.shape[1])
        support, rival, ranks = shares[labels], shares.max(1), scores[labels]
    order = np.lexsort([given.rows, ranks])
    for entry in order[(rival >= _MIN_ODDS * support)[order]][:count]:
        disputed = np.flatnonzero(answers[entry] != labels[entry])
        figures = " and ".join(
            f"{quote(given.classes[column])} {percent(shares[entry, column])}"
            for column in disputed[np.argsort(-shares[entry, disputed])]
        )
        reason = f"Models that did not learn this label give {figures}."
        yield Doubt(entry, answers[entry], reason + _precedent(pool, given, entry, answers[entry]))


def percent(share: float) -> str:
    return "over 99%" if share > 0.99 else "under 1%" if share < 0.01 else f"{share:.0%}"


def _held_out_probabilities(pool: Pool, given: Labelled, ridges: list[np.ndarray]) -> np.ndarray:
    """Weighs several judges by how well each predicts the labels."""
    own = pool.logits[given.texts]
    # The model has no opinion of a class that it lacks.
    own = np.pad(own, [(0, 0), (0, len(given.classes) - own.shape[1])])
    stored = given.stored - 0.5 * given.stored.any(1, keepdims=True)
    ridges = [ridge - ridge.mean(0) for ridge in ridges]
    shrinkage = len(own) / (len(own) + _HALF_ROWS)
    shares = np.zeros(given.labels.shape)
    for rows, last, prior in (given.is_learned, stored, _STORED), (~given.is_learned, own, _MODEL):
        if rows.any():
            ones = np.ones(len(given.classes))
            truth = Truth(given.labels[rows], ones, pool.model.outline.multi_label)
            scores = np.stack([judge[rows] for judge in (*ridges, last)])
            priors = [(0, shrinkage * _RIDGE_SPREAD)] * len(ridges) + [prior]
            priors += [(0, shrinkage * _OFFSET_SPREAD)] * len(ones)
            shares[rows] = _weighed(scores, np.array(priors), truth)
    return shares


def _cross_validated(
    features: np.ndarray | sparse.csr_matrix, given: Labelled, penalty: float
) -> np.ndarray:
    """Returns each row's scores from a ridge regression on the other folds' texts."""
    texts, owners, sizes = np.unique(given.texts, return_inverse=True, return_counts=True)
    targets = np.zeros((len(texts), len(given.classes)), np.float32)
    np.add.at(targets, owners, given.labels / sizes[owners, None])
    inputs, scores = features[texts], np.full(targets.shape, 0.5)
    # The pool is in the order of its texts' hashes, so no label decides a fold.
    folds = np.arange(len(texts)) % (_FEW_FOLDS if len(texts) > _MANY_TEXTS else _FOLDS)
    for held in (folds == fold for fold in np.unique(folds) if len(texts) > 1):
        ridge = Ridge(penalty, tol=0.01).fit(inputs[~held], targets[~held])
        scores[held] = ridge.predict(inputs[held])
    return scores[owners]


def _weighed(scores: np.ndarray, priors: np.ndarray, truth: Truth) -> np.ndarray:
    """Takes (judges, rows, classes) scores, and returns their likeliest mixture's probabilities.

    `priors` has a mean and a deviation for each judge's weight, and then for each class's offset.
    """
    (means, spreads), judges = priors.T, len(scores)

    def logits(standard: np.ndarray) -> np.ndarray:
        values = means + standard * spreads
        return np.tensordot(values[:judges], scores, 1) + values[judges:]

    def objective(standard: np.ndarray) -> tuple[float, np.ndarray]:
        losses, slopes = truth.loss(logits(standard))
        gradient = np.r_[np.tensordot(scores, slopes), slopes.sum(0)] * spreads + standard
        return losses.sum() + standard @ standard / 2, gradient

    lowest = np.where(np.arange(len(means)) < judges, -means / spreads, -np.inf)
    found = optimize.minimize(
        objective, np.zeros_like(means), jac=True, bounds=optimize.Bounds(lowest)
    )
    return truth.probabilities(logits(found.x))


def _precedent(pool: Pool, given: Labelled, entry: int, answer: np.ndarray) -> str:
    """Points to a similar row that has the suggested label, if there is one."""
    similarity = pool.similarity(given.texts[[entry]], given.texts)[0]
    nearest = np.argsort(-similarity, kind="stable")[: _NEIGHBOURS + 1]
    for other in nearest[(given.labels[nearest] == answer).all(1) & (similarity[nearest] > 0)]:
        kind = "the same" if given.texts[other] == given.texts[entry] else "a similar"
        names = quote_all(np.array(given.classes)[answer]) or "with no class"
        return f" Row {given.rows[other]}, {kind} text, is labelled {names}."
    return ""
