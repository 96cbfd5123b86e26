"""Compares a new model with the published one, on rows that neither trained on."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from sana.analysis.evaluation import Labelled, answers, translated
from sana.analysis.text_metrics import row_scores
from sana.analysis.version_data import VersionData
from sana.corpus.labels import label_key, names_in
from sana.corpus.splits import text_key
from sana.serving.runtime.predictor import Predictor, Translator

_MIN_DROP = 0.01
_SIGNIFICANCE = 0.025
Model = Predictor | Translator


@dataclass(frozen=True)
class Comparison:
    """Each row's score from 0 to 1: whether its label was right, or its output's chrF."""

    old: np.ndarray
    new: np.ndarray

    @property
    def rows(self) -> int:
        return len(self.old)

    @property
    def clearly_worse(self) -> bool:
        """At least a point lower, and beyond luck by a one-sided exact sign test (McNemar's)."""
        if not self.rows or self.old.mean() - self.new.mean() < _MIN_DROP:
            return False
        wins, disagreements = np.sum(self.new > self.old), np.sum(self.new != self.old)
        return bool(bdtr(wins, disagreements, 0.5) < _SIGNIFICANCE)


def compare(old: Model, old_data: VersionData, new: Model, new_data: VersionData) -> Comparison:
    """Uses both validation sets. Newer labels win."""
    by_key = {text_key(row[0]): row for row in [*old_data.held_out, *new_data.held_out]}
    trained = old_data.trained_keys | new_data.trained_keys
    rows = _suiting_both(old, new, [row for key, row in by_key.items() if key not in trained])
    return Comparison(_scores(old, rows), _scores(new, rows))


def _suiting_both(old: Model, new: Model, rows: list[Labelled]) -> list[Labelled]:
    if isinstance(old, Translator) or isinstance(new, Translator):
        return rows if type(old) is type(new) else []
    if bool(old.thresholds) != bool(new.thresholds):
        return []
    classes = set(map(label_key, old.classes)) & set(map(label_key, new.classes))
    return [row for row in rows if classes.issuperset(map(label_key, names_in(row[1])))]


def _scores(model: Model, rows: list[Labelled]) -> np.ndarray:
    if isinstance(model, Predictor):
        return np.array([answer.is_right for answer in answers(model, rows)], float)
    found = zip(translated(model, (source for source, _ in rows)), rows, strict=True)
    return row_scores([(one.output, str(target)) for one, (_, target) in found]) / 100
