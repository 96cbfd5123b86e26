"""Weighs the two paths on validation rows, which also calibrates the probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from sana.corpus.splits import MIN_RELIABLE_ROWS

# Standard deviations of the priors, which decide when validation rows are few.
_LOG_SCALE_SPREAD, _OFFSET_SPREAD, _LABEL_OFFSET_SPREAD = 0.5, 0.1, 0.3
_THRESHOLDS = np.array(sorted(np.arange(2, 19) / 20, key=lambda value: abs(value - 0.5)))
_MIN_POSITIVES = 20


@dataclass(frozen=True)
class Calibration:
    """logits = attention * its path's logits + ngrams * theirs + offsets."""

    attention: float
    ngrams: float
    offsets: list[float]
    thresholds: list[float]  # With several labels, the probability at which each is given.

    @classmethod
    def fixed(cls, attention: float, ngrams: float, classes: int) -> "Calibration":
        return cls(attention, ngrams, [0.0] * classes, [0.5] * classes)

    def mix(self, attention_logits: np.ndarray, ngram_logits: np.ndarray) -> np.ndarray:
        return self.attention * attention_logits + self.ngrams * ngram_logits + self.offsets


def calibrate(
    prior: Calibration,
    paths: tuple[np.ndarray, np.ndarray],
    labels: np.ndarray,
    class_weights: np.ndarray,
    multi_label: bool,
) -> Calibration:
    """Maximises the posterior. `paths` and the true `labels` are (rows, classes)."""
    stacked, usual = np.stack(paths).astype(float), np.array([prior.attention, prior.ngrams])
    each_class = [_LABEL_OFFSET_SPREAD if multi_label else _OFFSET_SPREAD] * labels.shape[1]
    # The third parameter is an offset that all classes share.
    spreads = np.r_[[_LOG_SCALE_SPREAD] * 2, 1, each_class]

    def unpack(standard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values = standard * spreads
        return usual * np.exp(values[:2].clip(-10, 10)), values[2] + values[3:]

    def objective(standard: np.ndarray) -> tuple[float, np.ndarray]:
        scales, offsets = unpack(standard)
        logits = np.tensordot(scales, stacked, 1) + offsets
        losses, slopes = _log_loss(logits, labels, class_weights, multi_label)
        gradient = np.r_[scales * np.tensordot(stacked, slopes), slopes.sum(), slopes.sum(0)]
        return losses.sum() + standard @ standard / 2, gradient * spreads + standard

    found = optimize.minimize(objective, np.zeros(len(spreads)), jac=True, method="L-BFGS-B")
    scales, offsets = unpack(found.x)
    thresholds = prior.thresholds
    if multi_label and len(labels) >= MIN_RELIABLE_ROWS:
        logits = np.tensordot(scales, stacked, 1) + offsets
        thresholds = best_thresholds(special.expit(logits), labels).tolist()
    return Calibration(float(scales[0]), float(scales[1]), offsets.tolist(), thresholds)


def best_thresholds(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Maximises each label's F1. Labels too rare for that take the best threshold for micro F1."""
    given = [probabilities >= threshold for threshold in _THRESHOLDS]
    hits = np.array([(answers & labels).sum(0) for answers in given])
    sizes = np.array([answers.sum(0) + labels.sum(0) for answers in given]).clip(1)
    own, common = (hits / sizes).argmax(0), (hits.sum(1) / sizes.sum(1)).argmax()
    return _THRESHOLDS[np.where(labels.sum(0) >= _MIN_POSITIVES, own, common)]


def validation_metrics(
    calibration: Calibration,
    logits: np.ndarray,
    labels: np.ndarray,
    class_weights: np.ndarray,
    multi_label: bool,
) -> dict[str, float]:
    """The same figures as the loop's, for both paths together."""
    if multi_label:
        right = ((special.expit(logits) >= calibration.thresholds) == labels).all(1)
        weighted = right
    else:
        right = labels[np.arange(len(labels)), logits.argmax(1)]
        weighted = right * (labels @ class_weights)
    return {
        "accuracy": float(right.mean()),
        "weighted_accuracy": float(weighted.mean()),
        "task_loss": float(_log_loss(logits, labels, class_weights, multi_label)[0].mean()),
    }


def _log_loss(
    logits: np.ndarray, labels: np.ndarray, class_weights: np.ndarray, multi_label: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Returns each row's loss, and its gradient in the logits."""
    if multi_label:
        weights = np.where(labels, class_weights, 1)
        losses = weights * np.logaddexp(0, np.where(labels, -logits, logits))
        return losses.sum(1), weights * (special.expit(logits) - labels)
    weights, logs = labels @ class_weights, special.log_softmax(logits, 1)
    return -weights * logs[labels], weights[:, None] * (np.exp(logs) - labels)
