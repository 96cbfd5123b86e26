"""Turns probabilities into answers. serving/export/signatures.py has the same rule as a graph."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Decision:
    """Which classes a model answers, given its probabilities.

    With several labels, each is given when it reaches its threshold. With one label, the answer
    is a class that reaches its threshold; else the likeliest class that has none; else any class.
    Among classes with thresholds, the highest ratio of probability to threshold wins.
    """

    classes: list[str]
    label_thresholds: list[float] | None = None  # Those best for F1. None unless multi-label.
    job_thresholds: Mapping[str, float] = field(default_factory=dict)  # From the settings.

    @classmethod
    def from_info(cls, info: Mapping[str, Any]) -> "Decision":
        usual = info.get("f1_thresholds", info["thresholds"])
        return cls(info["classes"], usual, info.get("job_thresholds", {}))

    def to_info(self) -> dict[str, Any]:
        """Returns the fields of an export's sana.json."""
        job, usual = dict(self.job_thresholds), self.label_thresholds
        if not (job and usual):
            return {"thresholds": usual} | ({"job_thresholds": job} if job else {})
        merged = list(map(job.get, self.classes, usual))
        return {"thresholds": merged, "f1_thresholds": usual, "job_thresholds": job}

    @property
    def thresholds(self) -> np.ndarray:
        """Each class's threshold, or NaN where it has none."""
        usual = self.label_thresholds or [np.nan] * len(self.classes)
        return np.array(list(map(self.job_thresholds.get, self.classes, usual)), np.float32)

    @property
    def scales(self) -> np.ndarray:
        """Multiplying by these rounds alike here and in the graph, where a division might not."""
        return np.nan_to_num(1 / self.thresholds, nan=1)

    def usual(self) -> "Decision":
        """Returns the rule without the job's thresholds."""
        return Decision(self.classes, self.label_thresholds)

    def given(self, probabilities: np.ndarray) -> np.ndarray:
        """Takes (texts, classes), and returns True for each answer."""
        scores, thresholds = probabilities.astype(np.float32), self.thresholds
        if self.label_thresholds:
            return scores >= thresholds
        if self.job_thresholds:
            ranks = np.where(np.isnan(thresholds), 1, 2 * (scores >= thresholds))
            scores = np.where(ranks == ranks.max(1, keepdims=True), scores * self.scales, -1)
        return scores.argmax(1)[:, None] == np.arange(len(self.classes))
