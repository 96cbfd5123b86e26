"""Compares a new model with the published one, on rows that neither trained on."""

from dataclasses import dataclass

from scipy.special import bdtr

from sana.analysis.evaluation import answers
from sana.analysis.version_data import VersionData
from sana.corpus.labels import label_key, names_in
from sana.corpus.splits import text_key
from sana.serving.predictor import Predictor

_MIN_DROP = 0.01
_SIGNIFICANCE = 0.025


@dataclass(frozen=True)
class Comparison:
    rows: int
    both_right: int
    only_old_right: int
    only_new_right: int

    @property
    def old_accuracy(self) -> float:
        return (self.both_right + self.only_old_right) / self.rows

    @property
    def new_accuracy(self) -> float:
        return (self.both_right + self.only_new_right) / self.rows

    @property
    def clearly_worse(self) -> bool:
        """At least a point lower, and beyond luck by a one-sided exact McNemar test."""
        if not self.rows or self.old_accuracy - self.new_accuracy < _MIN_DROP:
            return False
        disagreements = self.only_old_right + self.only_new_right
        return bool(bdtr(self.only_new_right, disagreements, 0.5) < _SIGNIFICANCE)


def compare(
    old: Predictor, old_data: VersionData, new: Predictor, new_data: VersionData
) -> Comparison:
    """Uses both validation sets, in the classes that both models know. Newer labels win."""
    if bool(old.thresholds) != bool(new.thresholds):
        return Comparison(0, 0, 0, 0)
    classes = set(map(label_key, old.classes)) & set(map(label_key, new.classes))
    by_key = {text_key(row[0]): row for row in [*old_data.held_out, *new_data.held_out]}
    rows = [
        row
        for key, row in by_key.items()
        if key not in old_data.trained_keys
        and key not in new_data.trained_keys
        and classes.issuperset(map(label_key, names_in(row[1])))
    ]
    old_right, new_right = (
        {index for index, one in enumerate(answers(model, rows)) if one.is_right}
        for model in (old, new)
    )
    return Comparison(
        len(rows),
        len(old_right & new_right),
        len(old_right - new_right),
        len(new_right - old_right),
    )
