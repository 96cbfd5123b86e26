"""A model's most confident mistakes, cut into pieces to highlight."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sana.analysis.evaluation.answers import Answer
from sana.core.wording import FULL_CONTRIBUTION, NOTABLE_STRENGTH
from sana.corpus.labels import Label, names_in
from sana.serving.runtime.prediction import Prediction
from sana.serving.runtime.predictor import Predictor

_SHOWN_MISTAKES, _SHOWN_WORDS = 10, 160
_FAINTEST = 0.1


class Piece(NamedTuple):
    text: str
    contribution: float = 0.0
    strength: float = 0.0  # From 0 to 1.

    @property
    def is_notable(self) -> bool:
        return self.strength >= NOTABLE_STRENGTH


class Mistake(NamedTuple):
    true: str
    answer: str
    confidence: float
    about: str | None  # With several labels, the wrong one that the pieces explain.
    pieces: list[Piece]

    @property
    def strongest(self) -> list[Piece]:
        return sorted((p for p in self.pieces if p.strength), key=lambda p: -p.strength)


def worst_mistakes(predictor: Predictor, answers: Sequence[Answer]) -> Iterator[Mistake]:
    wrong = [answer for answer in answers if not answer.is_right]
    for answer in sorted(wrong, key=lambda answer: -answer.confidence)[:_SHOWN_MISTAKES]:
        (prediction,) = predictor.predict([answer.text], all_classes=True)
        about, shown = None, prediction.label if predictor.thresholds else str(answer.predicted)
        disputed = (set(names_in(answer.true)) ^ set(names_in(answer.predicted))) & set(
            predictor.classes
        )
        if predictor.thresholds and disputed:
            about = shown = max(sorted(disputed), key=lambda name: abs(prediction.logits[name]))
        shares = [(word.contributions or {})[shown] for word in prediction.evidence]
        pieces = list(_pieces(answer.text, prediction, np.array(shares)))
        yield Mistake(_name(answer.true), _name(answer.predicted), answer.confidence, about, pieces)


def _pieces(text: str, prediction: Prediction, shares: np.ndarray) -> Iterator[Piece]:
    """A long text shows the stretch with the most evidence."""
    words, first = prediction.evidence, 0
    if len(words) > _SHOWN_WORDS:
        window = 1 + np.hanning(_SHOWN_WORDS) / 10  # The hump puts strong words in the middle.
        first = int(np.convolve(shares**2, window, "valid").argmax())
    largest, done = np.abs(shares).max(initial=0), words[first].start if words else 0
    full = max(largest, FULL_CONTRIBUTION)
    if first:
        yield Piece("… ")
    for word, share in list(zip(words, shares, strict=True))[first : first + _SHOWN_WORDS]:
        strength = abs(share) / full if abs(share) > _FAINTEST * largest else 0.0
        yield Piece(" " * (word.start > done))
        yield Piece(text[word.start : word.end], share, strength)
        done = word.end
    if prediction.truncated or first + _SHOWN_WORDS < len(words):
        yield Piece(" …")


def _name(label: Label) -> str:
    return ", ".join(names_in(label)) or "no label"
