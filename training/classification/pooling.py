"""Attention pooling over cached states in NumPy, for the convex steps that start a fit."""

import numpy as np
from scipy import optimize, sparse

from sana.training.rows import Rows

_CHUNK_WORDS = 100_000
_SCORER_WORDS, _SCORER_STEPS = 200_000, 15


def pool(rows: Rows, scorer: np.ndarray) -> np.ndarray:
    """Returns each row's attended state. The rows hold `states`."""
    pooled = np.zeros((len(rows), len(scorer)), np.float32)
    for run in rows.runs(_CHUNK_WORDS):
        part = rows.take(run).limited()
        used, columns = np.unique(part.per_word["states"], return_inverse=True)
        states = rows.tables["states"][used].astype(np.float32)
        bounds = np.r_[0, part.lengths.cumsum()]
        attention = _softmax((states @ scorer)[columns], part.lengths)
        shape = len(run), len(used)
        pooled[run] = sparse.csr_matrix((attention, columns, bounds), shape) @ states
    return pooled


def solve_scorer(rows: Rows, marked: np.ndarray, contrast: float, penalty: float) -> np.ndarray:
    """Returns the linear scorer with the least attention loss (Eq. 2) plus `penalty` on its size.

    It needs no labels, so it learns from any `marked` rows, which hold an annotated word.
    """
    lengths = rows.lengths[marked].clip(0, rows.limit)
    rows = rows.take(marked[lengths.cumsum() - lengths < _SCORER_WORDS]).limited()
    states = rows.tables["states"][rows.per_word["states"]].astype(np.float32)
    target = _softmax(contrast * rows.per_word["annotation"], rows.lengths)

    def objective(scorer: np.ndarray) -> tuple[float, np.ndarray]:
        attention = _softmax(states @ scorer.astype(np.float32), rows.lengths)
        loss = -np.sum(target * np.log(attention + 1e-20), dtype=float) / len(rows)
        gradient = (attention - target) @ states / len(rows)
        return loss + penalty * scorer @ scorer / 2, gradient + penalty * scorer

    start, options = np.zeros(states.shape[1]), {"maxiter": _SCORER_STEPS, "ftol": 1e-5}
    found = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    return found.x.astype(np.float32)


def _softmax(scores: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    if not len(scores):
        return scores
    lengths = lengths[lengths > 0]
    starts = lengths.cumsum() - lengths
    powers = np.exp(scores - np.maximum.reduceat(scores, starts).repeat(lengths))
    return powers / np.add.reduceat(powers, starts).repeat(lengths)
