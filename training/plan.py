"""Puts the rows in a fixed order, and says which of them each fold trains and is judged on."""

import json
from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
import tensorflow as tf

from sana.core import events
from sana.core.config import Config
from sana.core.errors import count
from sana.corpus.dataset import Dataset, chunks
from sana.corpus.labels import UNLABELLED, Label
from sana.corpus.reading.row import Row
from sana.corpus.splits import MIN_RELIABLE_ROWS, assign_folds, hard_keys, keys_by_class, text_key
from sana.corpus.words import encode
from sana.training.rows import Rows

Entry = TypeVar("Entry", bound=dict[str, Any])  # An epoch or a round, with its `validation`.
# Rows that are in no fold. One that is left out is neither learned nor judged.
_UNJUDGED, _UNLABELLED, _LEFT_OUT = -1, -2, -3
_MIN_SAMPLE_ROWS = 30


class Fold(NamedTuple):
    """The rows that one model trains on, and those that it is judged on."""

    train: Rows
    judged: Rows


@dataclass(frozen=True)
class Plan:
    """One entry for each row: those of the data, then those of any validation set."""

    keys: np.ndarray  # Each text's `text_key`.
    folds: np.ndarray  # The fold that judges the row, or one of the codes above.
    order: np.ndarray  # The rows in training order, by fold and then by a hash of their content.
    # Some labelled texts were suggested as hard, so the judged ones are unlike the learned ones.
    has_hard_texts: np.ndarray | np.bool_ = np.False_

    @classmethod
    def unjudged(cls, rows: int) -> "Plan":
        """Keeps the rows in their own order, and judges none."""
        return cls(np.zeros(rows, np.uint64), np.full(rows, _UNJUDGED), np.arange(rows))

    @classmethod
    def learning_all(cls, keys: np.ndarray, is_labelled: np.ndarray) -> "Plan":
        """Judges none. The unlabelled rows come first, and each kind keeps its own order."""
        folds = np.where(is_labelled, _UNJUDGED, _UNLABELLED)
        return cls(keys, folds, np.argsort(is_labelled, kind="stable"))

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
        return self.order[self.is_judged[self.order]]

    @property
    def is_judged(self) -> np.ndarray:
        return self.folds >= 0

    @property
    def has_reliable_accuracy(self) -> bool:
        return bool(self.is_judged.sum() >= MIN_RELIABLE_ROWS)

    @property
    def has_small_sample(self) -> bool:
        """In the first rounds of suggestions, a good model could fail by the luck of the draw."""
        return bool(self.has_hard_texts and self.is_judged.sum() < _MIN_SAMPLE_ROWS)

    @property
    def trained(self) -> np.ndarray:
        """True for the rows that the published model trains on."""
        return (~self.is_judged | self.is_cross_validated) & (self.folds != _LEFT_OUT)

    def fold_rows(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Returns each fold's training and judged rows, by their places in training order.

        The last fold is the published model's.
        """
        folds, last = self.folds[self.order], max(self.folds.max(), 0) + self.is_cross_validated
        return [
            (np.flatnonzero((folds != n) & (folds >= _UNJUDGED)), np.flatnonzero(folds == n))
            for n in range(last + 1)
        ]

    def split(self, rows: Rows) -> list[Fold]:
        return [Fold(rows.take(train), rows.take(judged)) for train, judged in self.fold_rows()]

    def in_data_order(self, trained: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Takes something for each of the `trained` rows, which come first in training order."""
        return [trained[place] for place in np.argsort(self.order[self.trained[self.order]])]

    @property
    def criterion(self) -> str:
        """What `best` goes by. Few rows give a noisy accuracy, but their loss is steadier."""
        if self.has_reliable_accuracy:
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
    """Judges on `validation` if given, and else on rows of `data`.

    The `seen` texts are never judged, and nor are those that were suggested as hard.
    """
    marked = list[Row]()
    keys, labels, hashes, size = list[int](), list[Label](), [], 0
    for part in (data, validation or Dataset()):
        size = len(keys)
        for chunk in chunks(part):
            keys += [text_key(row.text) for row in chunk]
            marked += [row._replace(marks=None) for row in chunk if row.drawn or row.suggested]
            labels += [() if config.has_pairs else row.label for row in chunk]
            hashes.append(tf.strings.to_hash_bucket_fast(encode(map(_content, chunk)), 2**63 - 1))
    folds = np.where([label == UNLABELLED for label in labels], _UNLABELLED, _UNJUDGED)
    all_keys, is_data = np.array(keys, np.uint64), np.arange(len(keys)) < size
    hard = hard_keys(marked)
    is_hard = np.isin(all_keys, np.fromiter(hard, np.uint64))
    is_offered = ~is_data & (folds == _UNJUDGED) & ~is_hard
    learned = np.r_[all_keys[is_data & (folds == _UNJUDGED)], np.fromiter(seen, np.uint64)]
    is_judged = is_offered & ~np.isin(all_keys, learned)
    # The model must not meet a judged text, even without its label.
    folds[~is_data | np.isin(all_keys, all_keys[is_judged])] = _LEFT_OUT
    folds[is_judged] = 0
    _warn_of_overlap(int(is_offered.sum()), int(is_judged.sum()))
    if not is_judged.any():
        classes = keys_by_class(zip(keys[:size], labels[:size], strict=True))
        of_key = assign_folds(classes, config.data, seen, config.has_frozen_encoder, hard).of_key
        for row in np.flatnonzero(folds == _UNJUDGED):
            folds[row] = of_key.get(keys[row], _UNJUDGED)
    order = np.lexsort([np.concatenate(hashes), folds, folds == _LEFT_OUT])
    return Plan(all_keys, folds, order, is_hard[is_data].any())


def _warn_of_overlap(offered: int, judged: int) -> None:
    if judged < offered:
        instead = f"the other {judged:,} are" if judged else "rows of the training data are"
        events.warn(
            f"The model learns {offered - judged:,} of the {count(offered, 'validation row')}, "
            f"here or in the --from run, so only {instead} judged."
        )


def _content(row: Row) -> str:
    label = row.label if isinstance(row.label, str) else json.dumps(row.label)
    spans = json.dumps(row.rationale) if row.rationale else ""
    extras = row._replace(drawn=False, suggested=False).extras()
    return f"{row.text}\n{label}{spans}{json.dumps(extras, sort_keys=True) if extras else ''}"
