"""What a round makes of the counterfactual tests. Arrays are laid out like the training words."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from sana.core.config import AdaptationSettings
from sana.training.classification.ngram_fitting import Steering
from sana.training.rows import Rows

_HISTOGRAM_BINS = 20
# A word's pass rate is drawn toward the list's, as if by this many more texts.
_PRIOR_TEXTS = 5
# Trust is 0 for a word that passes as often as chance, and 1 for one that passes this often.
_CHANCE_RATE, _GOOD_RATE = 0.5, 0.7
_MAX_TRUST = 2.0


class Outcome(IntEnum):
    UNTESTED = 0
    FAILED = 1
    PASSED = 2


class Verdict(NamedTuple):
    annotation: np.ndarray  # A, for the attention path.
    contrast: float  # lambda
    steering: Steering  # For the n-gram path.
    outcomes: np.ndarray  # Each word's best Outcome so far.
    summary: dict[str, Any]

    @classmethod
    def untested(cls, annotation: np.ndarray, contrast: float) -> "Verdict":
        outcomes = np.full(len(annotation), Outcome.UNTESTED, np.int8)
        return cls(annotation, contrast, Steering(annotation), outcomes, {})


def paper_rule(
    previous: Verdict, tvd: np.ndarray, settings: AdaptationSettings, first_contrast: float
) -> Verdict:
    """Algorithm 1: decays A where the prediction hardly moves, and raises lambda as much."""
    decayed = np.float32(settings.decay) * previous.annotation
    annotation = np.where(tvd < settings.threshold, decayed, previous.annotation)
    marked = np.flatnonzero(previous.annotation)
    contrast, tested = previous.contrast / settings.decay, tvd[marked]
    summary = _summary(tested >= settings.threshold) | {
        "tvd_histogram": np.histogram(tested.clip(0, 1), _HISTOGRAM_BINS, (0, 1))[0].tolist()
    }
    steering = Steering(annotation * np.float32(contrast / first_contrast))
    outcomes = _with_outcomes(previous, marked, tested >= settings.threshold)
    return Verdict(annotation, contrast, steering, outcomes, summary)


def signed_rule(
    previous: Verdict, pushes: np.ndarray, train: Rows, settings: AdaptationSettings
) -> Verdict:
    """A word passes where it pushes toward the true class, and is trusted by its record.

    One text says little about a word, so its tests are pooled over the texts. Each round starts
    from the first annotation. A word with a push of exactly 0 was not tested.
    """
    first = train.per_word["annotation"]
    marked = np.flatnonzero(first)
    words = np.unique(train.tables["folded"], return_inverse=True)[1][
        train.per_word["word"][marked]
    ]
    texts = train.rows_of(marked)
    size = len(train.tables["folded"])
    _, places, repeats = np.unique(texts * size + words, return_inverse=True, return_counts=True)
    tested, passed = pushes[marked] != 0, pushes[marked] > 0
    # A word that a text repeats counts once.
    tests, passes = (
        np.bincount(words, flags / repeats[places], size) for flags in (tested, passed)
    )
    overall = passes.sum() / tests.sum() if tested.any() else _GOOD_RATE
    trusted = np.zeros_like(first)
    trust = _trust((passes + _PRIOR_TEXTS * overall) / (tests + _PRIOR_TEXTS))
    trusted[marked] = first[marked] * trust[words]
    annotation = np.minimum(trusted, 1)
    annotation[marked[tested & ~passed]] *= settings.decay
    steering = Steering(trusted, float(_trust(overall)))
    outcomes = _with_outcomes(previous, marked[tested], passed[tested])
    return Verdict(annotation, previous.contrast, steering, outcomes, _summary(passed[tested]))


def changed_word_rule(
    previous: Verdict, changed: np.ndarray, train: Rows, settings: AdaptationSettings
) -> Verdict:
    """Decays a glossary pair in a row where its removal `changed` no piece of the target word."""
    marked = np.flatnonzero(previous.annotation)
    places = np.stack([train.rows_of(marked), train.per_word["word"][marked]], 1)
    words = np.unique(places, axis=0, return_inverse=True)[1].reshape(-1)
    passed = np.bincount(words, changed[marked]) > 0
    annotation = previous.annotation.copy()
    annotation[marked[~passed[words]]] *= settings.decay
    outcomes = _with_outcomes(previous, marked, passed[words])
    return previous._replace(annotation=annotation, outcomes=outcomes, summary=_summary(passed))


def _with_outcomes(previous: Verdict, tested: np.ndarray, passed: np.ndarray) -> np.ndarray:
    outcomes = previous.outcomes.copy()
    outcomes[tested] = np.maximum(outcomes[tested], Outcome.FAILED)
    outcomes[tested[passed]] = Outcome.PASSED
    return outcomes


def _trust(rate: Any) -> np.ndarray:
    return np.clip((rate - _CHANCE_RATE) / (_GOOD_RATE - _CHANCE_RATE), 0, _MAX_TRUST)


def _summary(passed: np.ndarray) -> dict[str, Any]:
    return {"tested_words": len(passed), "pass_rate": int(passed.sum()) / max(len(passed), 1)}
