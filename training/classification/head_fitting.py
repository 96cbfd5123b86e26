"""The head that training starts from: logistic regression on pooled states, near a prior."""

import re
from collections.abc import Sequence

import numpy as np
from scipy import optimize

from sana.training.classification.calibration import Truth

PRIOR_SCALE = 5.0  # Before any label, a class's logit is this times its cosine to the text.
_SURE_SCORE = 2.0  # Names count in full once the labels agree with them by this many deviations.
_CHUNK_ROWS = 20_000


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-6)


def head_cost(classes: int) -> float:
    """Returns logistic regression's C. More classes need larger logits."""
    return 2 * classes**0.5


def readable_names(classes: Sequence[str]) -> list[str] | None:
    """Returns class names as words, or None for codes such as `0` and `LABEL_1`."""
    spaced = [re.sub(r"[_./-]+|(?<=[a-z])(?=[A-Z])", " ", name).lower() for name in classes]
    stems = {" ".join(re.findall(r"[^\W\d]{2,}|[^\W\d\x00-\u052f]", name)) for name in spaced}
    return spaced if len(stems) > 1 else None


def agreement(logits: np.ndarray, labels: np.ndarray) -> float:
    """Returns how far to trust some logits, from 0 for a chance fit to the labels up to 1."""
    centred = logits - logits.mean(1, keepdims=True)
    spread = np.sqrt(labels.sum(1) @ np.square(centred).mean(1))
    return float(np.clip(centred[labels].sum() / max(spread, 1e-9) / _SURE_SCORE, 0, 1))


def solve_head(
    pooled: np.ndarray, truth: Truth, weights: np.ndarray, prior: np.ndarray, steps: int = 40
) -> list[np.ndarray]:
    """Returns the kernel and bias with the least log loss plus squared distance from `prior`."""

    def inputs(part: slice) -> np.ndarray:
        return np.c_[pooled[part], np.ones(len(pooled[part]))].astype(np.float32)

    parts = [slice(start, start + _CHUNK_ROWS) for start in range(0, len(pooled) + 1, _CHUNK_ROWS)]
    offsets, classes = pooled @ prior, prior.shape[1]
    cost = head_cost(classes)
    # In these axes the loss is about as steep every way, so few steps suffice.
    sizes, axes = np.linalg.eigh(sum((inputs(p).T * weights[p]) @ inputs(p) for p in parts))
    axes = axes / np.sqrt(sizes.clip(0) / classes + 1 / cost)
    penalties = np.square(axes).sum(0)[:, None] / cost
    turned = np.zeros((len(pooled), len(axes)), np.float32)
    for part in parts:
        turned[part] = inputs(part) @ axes.astype("f4")

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        values = flat.reshape(-1, classes)
        losses, slopes = truth.loss(turned @ values.astype("f4") + offsets)
        gradient = turned.T @ (weights[:, None] * slopes).astype("f4") + penalties * values
        return weights @ losses + np.sum(penalties * values**2) / 2, gradient.ravel()

    start, options = np.zeros(len(axes) * classes), {"maxiter": steps, "ftol": 1e-6}
    found = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    head = (axes @ found.x.reshape(-1, classes)).astype(np.float32)
    return [head[:-1] + prior, head[-1]]
