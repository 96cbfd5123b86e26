"""Weighs the paths on the judged rows, which also calibrates the probabilities."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from sana.core.config import Config
from sana.corpus.splits import MIN_RELIABLE_ROWS
from sana.models.classifier.calibration import Calibration
from sana.models.classifier.text_classifier import TextClassifier

# Standard deviations of the priors, which decide when validation rows are few.
_LOG_SCALE_SPREAD, _OFFSET_SPREAD, _LABEL_OFFSET_SPREAD = 0.5, 0.1, 0.3
_THRESHOLDS = np.array(sorted(np.arange(2, 19) / 20, key=lambda value: abs(value - 0.5)))
_MIN_POSITIVES = 20
_HALF_NGRAM_ROWS = 30  # With this many rows a class, the n-grams have half their usual say.


class Truth(NamedTuple):
    """The judged rows' labels, and how a model's logits for them are scored."""

    labels: np.ndarray  # (rows, classes)
    class_weights: np.ndarray
    multi_label: bool

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return special.expit(logits) if self.multi_label else special.softmax(logits, 1)

    def loss(self, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns each row's log loss, and its gradient in the logits."""
        labels = self.labels
        if self.multi_label:
            weights = np.where(labels, self.class_weights, 1)
            losses = weights * np.logaddexp(0, np.where(labels, -logits, logits))
            return losses.sum(1), weights * (special.expit(logits) - labels)
        weights, log_probabilities = labels @ self.class_weights, special.log_softmax(logits, 1)
        errors = np.exp(log_probabilities) - labels
        return -weights * log_probabilities[labels], weights[:, None] * errors

    def metrics(self, logits: np.ndarray, thresholds: Sequence[float]) -> dict[str, float]:
        """Returns the same figures as the training loop does."""
        if self.multi_label:
            weighted = right = ((special.expit(logits) >= thresholds) == self.labels).all(1)
        else:
            right = self.labels[np.arange(len(logits)), logits.argmax(1)]
            weighted = right * (self.labels @ self.class_weights)
        return {
            "accuracy": float(right.mean()),
            "weighted_accuracy": float(weighted.mean()),
            "task_loss": float(self.loss(logits)[0].mean()),
        }


def usual_calibration(model: TextClassifier, rows: int, config: Config) -> Calibration:
    """Returns what plenty of judged rows typically choose, for a model trained on `rows`."""
    classes = len(model.outline.classes)
    if model.is_centred:
        return centred_calibration(rows, rows, classes)
    scales = (0.5, 2.0) if model.encoder.is_pretrained else (0.15, 4.0)
    return Calibration.fixed(*(scales if config.ngrams.enabled else (1.0, 0.0)), classes)


def centred_calibration(ngram_rows: float, head_rows: float, classes: int) -> Calibration:
    """Beside pretrained states, the n-grams get more say the more rows they learned from."""
    share = ngram_rows / (head_rows + _HALF_NGRAM_ROWS * classes)
    return Calibration.fixed(1.0, float(2.5 * share), classes)


def weigh_paths(
    prior: Calibration, paths: Sequence[np.ndarray], truth: Truth, weights: np.ndarray | None = None
) -> tuple[Calibration, float]:
    """Returns the likeliest calibration given `prior`, and a factor on the list path.

    `paths` holds the attention, n-gram and list paths' logits, each (rows, classes).
    """
    labels, _, multi_label = truth
    # Heavy rows outweigh light ones, but are no more evidence against the prior.
    counts = np.ones(len(labels)) if weights is None else weights / max(weights.mean(), 1)
    stacked, usual = np.stack(paths).astype(float), np.array([prior.attention, prior.ngrams, 1])
    each_class = [_LABEL_OFFSET_SPREAD if multi_label else _OFFSET_SPREAD] * labels.shape[1]
    # The fourth parameter is an offset that all classes share.
    spreads = np.r_[[_LOG_SCALE_SPREAD] * 3, 1, each_class]

    def unpack(standard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values = standard * spreads
        return usual * np.exp(values[:3].clip(-10, 10)), prior.offsets + values[3] + values[4:]

    def objective(standard: np.ndarray) -> tuple[float, np.ndarray]:
        scales, offsets = unpack(standard)
        logits = np.tensordot(scales, stacked, 1) + offsets
        losses, slopes = truth.loss(logits)
        losses, slopes = counts * losses, counts[:, None] * slopes
        gradient = np.r_[scales * np.tensordot(stacked, slopes), slopes.sum(), slopes.sum(0)]
        return losses.sum() + standard @ standard / 2, gradient * spreads + standard

    found = optimize.minimize(objective, np.zeros(len(spreads)), jac=True, method="L-BFGS-B")
    scales, offsets = unpack(found.x)
    thresholds = prior.thresholds
    if multi_label and len(labels) >= MIN_RELIABLE_ROWS:
        logits = np.tensordot(scales, stacked, 1) + offsets
        thresholds = best_thresholds(special.expit(logits), labels, counts[:, None]).tolist()
    return Calibration(float(scales[0]), float(scales[1]), offsets.tolist(), thresholds), float(
        scales[2]
    )


def best_thresholds(
    probabilities: np.ndarray, labels: np.ndarray, weights: np.ndarray | float = 1.0
) -> np.ndarray:
    """Maximises each label's F1. Labels too rare for that take the best threshold for micro F1."""
    given = [probabilities >= threshold for threshold in _THRESHOLDS]
    hits = np.array([(weights * (answers & labels)).sum(0) for answers in given])
    sizes = np.array([(weights * answers + weights * labels).sum(0) for answers in given]).clip(1)
    own, common = (hits / sizes).argmax(0), (hits.sum(1) / sizes.sum(1)).argmax()
    return _THRESHOLDS[np.where(labels.sum(0) >= _MIN_POSITIVES, own, common)]
