"""How the attention path and the n-gram path are weighed into one answer."""

from dataclasses import dataclass, field

import numpy as np

from sana.models.classifier.decision import Decision


@dataclass(frozen=True)
class Calibration:
    """logits = attention * its path's logits + ngrams * theirs + offsets."""

    attention: float
    ngrams: float
    offsets: list[float]
    thresholds: list[float]  # With several labels, the probability at which each is given.
    job_thresholds: dict[str, float] = field(default_factory=dict)  # By class; these come first.

    @classmethod
    def fixed(cls, attention: float, ngrams: float, classes: int) -> "Calibration":
        return cls(attention, ngrams, [0.0] * classes, [0.5] * classes)

    def decision(self, classes: list[str], multi_label: bool) -> Decision:
        return Decision(classes, self.thresholds if multi_label else None, self.job_thresholds)

    def mix(self, attention_logits: np.ndarray, ngram_logits: np.ndarray) -> np.ndarray:
        return self.attention * attention_logits + self.ngrams * ngram_logits + self.offsets
