"""Judges rankings of words as ERASER does (DeYoung et al. 2020)."""

import time
from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.metrics import average_precision_score

from sana.core import events
from sana.corpus.reading.row import Spans
from sana.studies.explaining.case import Case
from sana.studies.explaining.explainers import Explainer

_PERCENTS = np.array([1, 5, 10, 20, 50])


def deletion_scores(case: Case, scores: np.ndarray) -> tuple[float, float]:
    """Returns comprehensiveness and sufficiency, as means over the top 1, 5, 10, 20 and 50%.

    They are the fall in the answer's probability without the top words, and with only those.
    Counts are rounded up, and ties are broken at random, so that early words gain nothing.
    """
    count = len(scores)
    order = np.lexsort([np.random.default_rng(count).random(count), -scores])
    top = np.argsort(order) < np.ceil(_PERCENTS[:, None] * count / 100)  # (percents, words)
    found = case.probabilities(np.vstack([np.ones(count, bool), ~top, top]))
    without, only = np.split(found[0] - found[1:], 2)
    return float(without.mean()), float(only.mean())


def agreement(case: Case, scores: np.ndarray, rationale: Spans) -> float | None:
    """The area under the precision-recall curve, as average precision, if any word is marked."""
    words = case.prediction.evidence
    marked = [any(w.start < end and w.end > start for start, end in rationale) for w in words]
    return float(average_precision_score(marked, scores)) if any(marked) else None


def judge(
    explainer: Explainer, cases: Sequence[Case], rationales: Mapping[str, Spans | None]
) -> dict[str, float | None]:
    """Returns means over the cases. `rationales` are people's highlights, by text."""
    deletions, agreements, seconds = [], [], []
    for done, case in enumerate(cases, 1):
        started = time.perf_counter()
        scores = explainer(case)
        seconds.append(time.perf_counter() - started)
        deletions.append(deletion_scores(case, scores))
        if (found := agreement(case, scores, rationales.get(case.text) or [])) is not None:
            agreements.append(found)
        events.progress("Deleting words", done, len(cases))
    comprehensiveness, sufficiency = np.mean(deletions, 0).tolist()
    return {
        "texts": len(cases),
        "comprehensiveness": comprehensiveness,
        "sufficiency": sufficiency,
        "auprc": float(np.mean(agreements)) if agreements else None,
        "seconds": float(np.median(seconds)),
    }
