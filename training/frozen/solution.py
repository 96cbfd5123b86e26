"""A fitted model as plain arrays, and the way between those and the Keras model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sana.models.classifier.calibration import Calibration
from sana.models.classifier.list_path import ListPath
from sana.models.classifier.ngram_path import NgramPath
from sana.models.classifier.rules import Rules
from sana.models.classifier.text_classifier import TextClassifier
from sana.training.classification.text_rows import Examples


class Head(NamedTuple):
    kernel: np.ndarray  # (features, classes)
    bias: np.ndarray

    def logits(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.kernel + self.bias


class HeadProblem(NamedTuple):
    """What a head was fitted to, for `refine` to go on with."""

    examples: Examples  # The labelled texts, and any unlabelled ones that self-training added.
    prior: np.ndarray  # The kernel that the penalty pulls toward.
    class_sizes: np.ndarray  # The summed weight of each class's examples.
    has_stand_ins: bool  # Some class had no text, and was taught by made-up states.


class Reusable(NamedTuple):
    """Lets a later `solve` keep the costly parts whose inputs have not changed."""

    list_scorer: np.ndarray  # The part of the scorer that Eq. 2 gave, before any refining.
    scorer_digest: str
    ngram_digest: str

    @classmethod
    def of(cls, arrays: Sequence[np.ndarray]) -> "Reusable":
        return cls(arrays[0], *map(str, arrays[1:]))


@dataclass(frozen=True, kw_only=True)
class Solution:
    scorer: np.ndarray  # (features,): a word's attention score is its state times this.
    centre: np.ndarray  # The head reads a pooled state's direction from here.
    head: Head
    ngrams: NgramPath | None
    listed: ListPath | None
    calibration: Calibration
    multi_label: bool
    rules: Rules = field(default_factory=Rules)
    problem: HeadProblem | None = None
    reusable: Reusable | None = None
    source_trust: np.ndarray | None = None  # From 0 to 1, for each source of weak labels.

    @classmethod
    def of(cls, model: TextClassifier) -> "Solution":
        weights = model.attention.get_weights()
        return cls(
            scorer=weights[0][:, 0] if weights else np.zeros(model.encoder.features, np.float32),
            centre=model.centre.numpy(),
            head=Head(*model.head.get_weights()),
            ngrams=model.ngrams,
            listed=model.listed,
            calibration=model.calibration,
            multi_label=model.outline.multi_label,
            rules=model.rules,
        )

    def as_model(self, like: TextClassifier) -> TextClassifier:
        """Returns a model with these weights, and with the encoder and classes of `like`."""
        model = TextClassifier(like.encoder, like.outline)
        model.attention.set_weights([self.scorer[:, None]] * len(model.attention.weights))
        model.centre.assign(self.centre)
        model.familiarity = like.familiarity
        model.head.set_weights(list(self.head))
        model.complete(self.ngrams, self.calibration, self.listed)
        return model
