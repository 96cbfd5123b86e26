"""What a round makes of the counterfactual tests. Arrays are laid out like the training words."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from sana.core import events
from sana.core.config import AdaptationSettings, Config
from sana.training.rows import Rows

_HISTOGRAM_BINS = 20
# A word's record is drawn toward the list's, as if by this many more texts.
_PRIOR_TEXTS = 5
# Trust is 0 for a word that passes as often as chance. It is 1 for one that also passes this share
# of the tests that chance would fail.
_GOOD_SKILL, _MAX_TRUST = 0.4, 2.0


class Steering(NamedTuple):
    """How the list steers the n-gram path."""

    annotation: np.ndarray
    unseen_trust: float = 1.0  # For the entries that training lacks.


class Pushes(NamedTuple):
    """How far each word pushes toward its text's true classes. Exactly 0 means untested."""

    push: np.ndarray
    chance: np.ndarray  # How often that push would be positive with another text's label.


class Outcome(IntEnum):
    UNTESTED = 0
    FAILED = 1
    PASSED = 2


class Verdict(NamedTuple):
    annotation: np.ndarray  # A, for the attention path.
    contrast: float  # lambda
    steering: Steering  # For the n-gram path.
    outcomes: np.ndarray  # Each word's best Outcome so far.
    chances: np.ndarray  # Each word's chance of passing by luck.
    summary: dict[str, Any]

    @classmethod
    def untested(cls, annotation: np.ndarray, contrast: float) -> "Verdict":
        outcomes, chances = (np.zeros(len(annotation), kind) for kind in (np.int8, np.float16))
        return cls(annotation, contrast, Steering(annotation), outcomes, chances, {})

    @classmethod
    def from_arrays(cls, arrays: Sequence[np.ndarray], contrast: float) -> "Verdict":
        annotation, steering, unseen, outcomes, chances = arrays
        return cls(annotation, contrast, Steering(steering, float(unseen)), outcomes, chances, {})

    def arrays(self) -> list[np.ndarray]:
        return [self.annotation, *map(np.asarray, self.steering), self.outcomes, self.chances]

    def repeats(self, previous: "Verdict") -> bool:
        return self.contrast == previous.contrast and all(
            np.array_equal(*pair)
            for pair in zip(self.arrays()[:3], previous.arrays(), strict=False)
        )


def paper_rule(previous: Verdict, tvd: np.ndarray, read: np.ndarray, config: Config) -> Verdict:
    """Algorithm 1: decays A where the prediction hardly moves, and raises lambda as much.

    Words that attention did not `read` are not tested, and stay as they were.
    """
    settings, marked = config.adaptation, np.flatnonzero((previous.annotation > 0) & read)
    contrast, passed = previous.contrast / settings.decay, tvd[marked] >= settings.threshold
    annotation = previous.annotation.copy()
    annotation[marked[~passed]] *= np.float32(settings.decay)
    raised = annotation * np.float32(contrast / config.supervision.contrast)
    return previous._replace(
        annotation=annotation,
        contrast=contrast,
        steering=Steering(np.where(read, raised, annotation)),
        outcomes=with_outcomes(previous.outcomes, marked, passed),
        summary=describe_outcomes(passed, tvd[marked]),
    )


def signed_rule(
    previous: Verdict, pushes: Pushes, train: Rows, settings: AdaptationSettings
) -> Verdict:
    """Passes a word where it pushes toward the true class, and trusts it as far as it beats chance.

    One text says little about a word, so its tests are pooled over the texts. Each round starts
    from the first annotation.
    """
    first, size = train.per_word["annotation"], len(train.tables["folded"])
    marked = np.flatnonzero(first)
    spellings = np.unique(train.tables["folded"], return_inverse=True)[1]
    words, texts = spellings[train.per_word["word"][marked]], train.rows_of(marked)
    _, places, repeats = np.unique(texts * size + words, return_inverse=True, return_counts=True)
    push, chance = (values[marked] for values in pushes)
    tested, passed = push != 0, push > 0
    # A word that a text repeats counts once.
    tests, gains, room = (
        np.bincount(words, values * tested / repeats[places], size)
        for values in (1, passed - chance, 1 - chance)
    )
    overall, prior = _GOOD_SKILL, float(_PRIOR_TEXTS)
    if room.sum() > 0:
        overall, prior = gains.sum() / room.sum(), prior * room.sum() / tests.sum()
    trusted = np.zeros_like(first)
    trusted[marked] = first[marked] * _trust((gains + prior * overall) / (room + prior))[words]
    annotation = np.minimum(trusted, 1)
    annotation[marked[tested & ~passed]] *= settings.decay
    return previous._replace(
        annotation=annotation,
        steering=Steering(trusted, float(_trust(overall))),
        outcomes=with_outcomes(previous.outcomes, marked[tested], passed[tested]),
        chances=pushes.chance.astype(np.float16),
        summary=describe_outcomes(passed[tested]),
    )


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
    outcomes = with_outcomes(previous.outcomes, marked, passed[words])
    return previous._replace(
        annotation=annotation, outcomes=outcomes, summary=describe_outcomes(passed)
    )


def with_outcomes(outcomes: np.ndarray, tested: np.ndarray, passed: np.ndarray) -> np.ndarray:
    """Returns each word's best outcome, after one more test of the words at `tested`."""
    outcomes = outcomes.copy()
    outcomes[tested] = np.maximum(outcomes[tested], Outcome.FAILED)
    outcomes[tested[passed]] = Outcome.PASSED
    return outcomes


def _trust(skill: np.ndarray | float) -> np.ndarray:
    return np.clip(skill / _GOOD_SKILL, 0, _MAX_TRUST)


def describe_outcomes(passed: np.ndarray, tvd: np.ndarray | None = None) -> dict[str, Any]:
    found: dict[str, Any] = {"tested_words": len(passed)}
    found["pass_rate"] = int(passed.sum()) / max(len(passed), 1)
    if tvd is not None:
        found["tvd_histogram"] = np.histogram(tvd.clip(0, 1), _HISTOGRAM_BINS, (0, 1))[0].tolist()
    return found


def note_outcomes(found: dict[str, Any], contrast: float, round_number: int) -> None:
    if found.get("tested_words"):
        events.note(
            f"Round {round_number}, counterfactuals: {found['pass_rate']:.2%} of "
            f"{found['tested_words']:,} tested words passed; lambda is {contrast:g}"
        )
