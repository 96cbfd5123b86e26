"""Puts the rows in a fixed order, and says which of them each fold trains and is judged on."""

import json
from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
import tensorflow as tf

from sana.core.config import Config
from sana.corpus.dataset import Dataset, chunks
from sana.corpus.labels import UNLABELLED, Label
from sana.corpus.reading.reader import Row
from sana.corpus.splits import MIN_RELIABLE_ROWS, assign_folds, keys_by_class, text_key
from sana.corpus.words import encode
from sana.training.rows import Rows

Entry = TypeVar("Entry", bound=dict[str, Any])  # An epoch or a round, with its `validation`.
_UNJUDGED, _UNLABELLED = -1, -2


class Fold(NamedTuple):
    """The rows that one model trains on, and those that it is judged on."""

    train: Rows
    judged: Rows


@dataclass(frozen=True)
class Plan:
    """One entry for each row: those of the data, then those of any validation set."""

    keys: np.ndarray  # Each text's `text_key`.
    folds: np.ndarray  # The fold that judges the row; or -1, or -2 for an unlabelled row.
    order: np.ndarray  # The rows in training order, by fold and then by a hash of their content.

    @classmethod
    def unjudged(cls, rows: int) -> "Plan":
        """Keeps the rows in their own order, and judges none."""
        return cls(np.zeros(rows, np.uint64), np.full(rows, _UNJUDGED), np.arange(rows))

    @property
    def is_cross_validated(self) -> bool:
        return bool(self.folds.max() > 0)

    @property
    def unlabelled(self) -> int:
        """How many rows have no label. They come first in training order, and are in no fold."""
        return int(np.sum(self.folds == _UNLABELLED))

    @property
    def learned_keys(self) -> np.ndarray:
        """The keys of the texts whose labels the published model learns."""
        return self.keys[self.trained & (self.folds != _UNLABELLED)]

    @property
    def judged(self) -> np.ndarray:
        """The judged rows, fold after fold."""
        return self.order[self.folds[self.order] >= 0]

    @property
    def trained(self) -> np.ndarray:
        """True for the rows that the published model trains on."""
        return (self.folds < 0) | self.is_cross_validated

    def split(self, rows: Rows) -> list[Fold]:
        """Cuts rows that are in training order into folds. The last is the published model's."""
        folds, last = self.folds[self.order], self.folds.max() + self.is_cross_validated

        def part(mask: np.ndarray) -> Rows:
            return rows.take(np.flatnonzero(mask & (folds != _UNLABELLED)))

        return [Fold(part(folds != n), part(folds == n)) for n in range(max(last, 0) + 1)]

    @property
    def criterion(self) -> str:
        """What `best` goes by. Few rows give a noisy accuracy, but their loss is steadier."""
        if len(self.judged) >= MIN_RELIABLE_ROWS:
            return "best on validation"
        return "lowest in validation loss" if self.is_cross_validated else "last"

    def best(self, entries: Sequence[Entry]) -> Entry:
        """Chooses among epochs or rounds."""
        if (criterion := self.criterion) == "last":
            return entries[-1]
        skipped = criterion != "best on validation"
        return max(entries, key=lambda entry: rank(entry["validation"])[skipped:])


def rank(metrics: dict[str, float]) -> tuple[float, float]:
    return metrics.get("weighted_accuracy", metrics["accuracy"]), -metrics["task_loss"]


def make_plan(
    data: Dataset, validation: Dataset | None, config: Config, seen: Set[int] = frozenset()
) -> Plan:
    """Judges on `validation` if given, and else on rows of `data` that are not among `seen`."""
    keys, labels, hashes, size = list[int](), list[Label](), [], 0
    for part in (data, validation or Dataset()):
        size = len(keys)
        for chunk in chunks(part):
            keys += [text_key(row.text) for row in chunk]
            labels += [() if config.has_pairs else row.label for row in chunk]
            hashes.append(tf.strings.to_hash_bucket_fast(encode(map(_content, chunk)), 2**63 - 1))
    if validation:
        folds = np.where(np.arange(len(keys)) < size, _UNJUDGED, 0)
    else:
        classes = keys_by_class(zip(keys, labels, strict=True))
        of_key = assign_folds(classes, config.data, seen).of_key
        folds = np.array([of_key.get(key, _UNJUDGED) for key in keys])
    folds[[label == UNLABELLED for label in labels]] = _UNLABELLED
    return Plan(np.array(keys, np.uint64), folds, np.lexsort([np.concatenate(hashes), folds]))


def _content(row: Row) -> str:
    label = row.label if isinstance(row.label, str) else json.dumps(row.label)
    return f"{row.text}\n{label}{json.dumps(row.rationale) if row.rationale else ''}"
