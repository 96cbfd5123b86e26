"""Compares a new model with the published one. No answer comes from a model that saw its text."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import bdtr

from sana.analysis.evaluation.answers import Answer, Model, answers
from sana.analysis.evaluation.text_metrics import row_scores
from sana.corpus.labels import Label, label_key, names_in
from sana.corpus.reading.row import Row
from sana.corpus.renaming import UNCHANGED, Renaming
from sana.corpus.splits import text_key
from sana.runs.version_data import VersionData
from sana.serving.runtime.predictor import Predictor, Translator

_MIN_DROP = 0.01
_SIGNIFICANCE = 0.025


@dataclass(frozen=True)
class Comparison:
    """Each row's score from 0 to 1: whether its label was right, or its output's chrF."""

    old: np.ndarray
    new: np.ndarray
    lost_classes: list[str] = field(default_factory=list)

    @property
    def rows(self) -> int:
        return len(self.old)

    @property
    def clearly_worse(self) -> bool:
        """At least a point lower, and beyond luck by a one-sided exact sign test (McNemar's)."""
        if not self.rows or self.old.mean() - self.new.mean() < _MIN_DROP:
            return False
        return _beyond_luck(sum(self.new > self.old), sum(self.new != self.old))


def compare(
    old: Model,
    old_data: VersionData,
    new: Model,
    new_data: VersionData,
    renaming: Renaming = UNCHANGED,
) -> Comparison:
    """Compares on the judged rows of both versions. Newer labels win.

    `renaming` gives the old model's classes the new one's names.
    """
    judged = [*old_data.judged, *new_data.judged]
    by_key = {text_key(a.text): renaming.row(Row(0, a.text, a.true)) for a in judged}
    rows = {key: row for key, row in by_key.items() if _suits_both(old, new, row, renaming)}
    before = {key: renaming.label(was) for key, was in _unbiased(old, old_data, rows).items()}
    after = _unbiased(new, new_data, rows)
    both = [
        (rows[key].label, before[key], after[key]) for key in rows if key in before and key in after
    ]
    if isinstance(old, Translator) or isinstance(new, Translator):
        pairs = ([(str(row[side]), str(row[0])) for row in both] for side in (1, 2))
        was, now = (row_scores(found) / 100 for found in pairs)
        return Comparison(was, now)
    keyed = [tuple(map(_keys, row)) for row in both]
    was, now = (np.array([row[0] == row[side] for row in keyed], float) for side in (1, 2))

    def is_lost(key: str) -> bool:
        """The new model lacks the class, or never finds it where the old one often did."""
        found_before, found_now = (sum(key in r[0] & r[side] for r in keyed) for side in (1, 2))
        is_known = key in map(label_key, new.classes)
        return not is_known or (not found_now and _beyond_luck(0, found_before))

    lost = [name for name in renaming.names(old.classes) if is_lost(label_key(name))]
    return Comparison(was, now, lost)


def _beyond_luck(wins: int, disagreements: int) -> bool:
    return bool(bdtr(wins, disagreements, 0.5) < _SIGNIFICANCE)


def _keys(label: Label) -> set[str]:
    return set(map(label_key, names_in(label)))


def _suits_both(old: Model, new: Model, row: Row, renaming: Renaming) -> bool:
    if not isinstance(old, Predictor) or not isinstance(new, Predictor):
        return type(old) is type(new)
    shared = _keys(renaming.label(tuple(old.classes))) & _keys(tuple(new.classes))
    is_known = _keys(row.label) <= shared
    return is_known and bool(old.thresholds) == bool(new.thresholds)


def _unbiased(model: Model, data: VersionData, rows: dict[int, Row]) -> dict[int, Label]:
    """Returns the stored answer to each row, or else the model's if it did not train on it."""
    found: list[Answer] = [answer for answer in data.judged if answer.predicted != ""]
    known = {text_key(answer.text) for answer in found} | data.trained_keys
    found += answers(model, (row for key, row in rows.items() if key not in known))
    return {text_key(answer.text): answer.without_thresholds() for answer in found}
