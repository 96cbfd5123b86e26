"""Builds the rows that training starts from.

They hold `word` and `annotation` for each word, and `label` for each row. `word` indexes the
tables `folded` and `typed`. A label is a class's index, or a 0 or 1 for every class.
"""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from sana.core.config import Config
from sana.corpus.labels import Label, named_weights
from sana.corpus.lexicons.ignoring import IgnoredWords, keep_words
from sana.corpus.words import fold
from sana.models.text_model import TextModel
from sana.training.rows import Rows


class RowsBuilder:
    def __init__(self, model: TextModel):
        self._ignored = IgnoredWords(model.word_list.ignored)
        self._classes = {name: index for index, name in enumerate(model.classes)}
        self._multi_label = model.multi_label
        self._spellings: dict[bytes, int] = {}
        self._parts: dict[str, list[np.ndarray]] = {}

    def add(
        self,
        folded: tf.RaggedTensor,
        typed: tf.RaggedTensor | None,
        annotation: np.ndarray,
        labels: Sequence[Label],
    ) -> None:
        """Only a pretrained encoder needs the words as `typed`. Ignored words are dropped."""
        kept = self._ignored.kept(folded)
        words = keep_words(folded if typed is None else typed, kept)
        distinct, positions = tf.unique(words.values)
        known = self._spellings
        ids = np.array([known.setdefault(word, len(known)) for word in distinct.numpy()], np.int32)
        arrays = {
            "lengths": words.row_lengths().numpy(),
            "word": ids[positions.numpy()],
            "annotation": annotation[kept.numpy()],
            "label": self._encode(labels),
        }
        for name, values in arrays.items():
            self._parts.setdefault(name, []).append(values)

    def build(self, order: np.ndarray | None = None) -> Rows:
        joined = {name: np.concatenate(self._parts.pop(name)) for name in list(self._parts)}
        # Sorted, the tables do not depend on the order in which the rows came.
        typed = np.array(sorted(self._spellings), object)
        renumbered = np.argsort([self._spellings[word] for word in typed]).astype(np.int32)
        joined["word"] = renumbered[joined["word"]]
        tables = {"typed": typed, "folded": fold(tf.constant(typed, tf.string)).numpy()}
        rows = Rows(joined.pop("lengths"), joined, {"label": joined.pop("label")}, tables)
        return rows if order is None else rows.take(order)

    def _encode(self, labels: Sequence[Label]) -> np.ndarray:
        if not self._multi_label:
            return np.array([self._classes[str(label)] for label in labels], np.int32)
        table = np.zeros((len(labels), len(self._classes)), np.int8)
        for row, names in enumerate(labels):
            table[row, [self._classes[name] for name in names]] = 1
        return table


def label_table(rows: Rows, class_count: int) -> np.ndarray:
    """Returns (rows, classes), True where a row has the class."""
    labels = rows.per_row["label"]
    return labels > 0 if labels.ndim == 2 else labels[:, None] == np.arange(class_count)


def class_weights(train: Rows, classes: list[str], config: Config) -> np.ndarray:
    """Under softmax they average 1 over the rows. With several labels, they weigh the positives."""
    setting, counts = config.training.class_weights, label_table(train, len(classes)).sum(0).clip(1)
    is_multi_label = train.per_row["label"].ndim == 2
    if setting == "none":
        return np.ones(len(classes), np.float32)
    if isinstance(setting, dict):
        weights = np.array(named_weights(setting, classes))
    else:
        weights = (len(train) - counts).clip(1) / counts if is_multi_label else 1 / counts
    return (weights / (1 if is_multi_label else np.average(weights, weights=counts))).astype("f4")
