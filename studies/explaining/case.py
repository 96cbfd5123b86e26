"""One answer to explain, and what becomes of it when words are really deleted."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress

import numpy as np

from sana.serving.runtime.prediction import Prediction
from sana.serving.runtime.predictor import Predictor


@dataclass(frozen=True)
class Case:
    predictor: Predictor
    text: str
    prediction: Prediction

    @property
    def words(self) -> list[str]:
        """The words that the model read. Later ones never take the place of a deleted word."""
        return [word.text for word in self.prediction.evidence]

    def probabilities(self, kept: np.ndarray) -> np.ndarray:
        """Returns the predicted class's probability for each row of `kept`, (variants, words)."""
        words, column = self.words, self.predictor.classes.index(self.prediction.label)
        texts = [" ".join(compress(words, flags)) for flags in kept.tolist()]
        distinct = {text: index for index, text in enumerate(dict.fromkeys(texts))}
        return self.predictor.probabilities(list(distinct))[
            [distinct[text] for text in texts], column
        ]


def cases_of(predictor: Predictor, texts: Iterable[str]) -> list[Case]:
    """Leaves out texts with no word."""
    texts = list(texts)
    pairs = zip(texts, predictor.predict(texts), strict=True)
    return [Case(predictor, text, prediction) for text, prediction in pairs if prediction.evidence]
