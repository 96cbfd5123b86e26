"""Encoded texts in memory, and length-bucketed batches of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import tensorflow as tf

from sana.core.files import digest

Batch = dict[str, tf.Tensor]
# Rows are sorted by length within pools of this many batches: little padding, yet fresh batches.
_POOL_BATCHES = 50


@dataclass(frozen=True)
class Rows:
    """`per_word` arrays hold every row's words end to end; `per_row` arrays, one entry a row.

    In a batch, a per-word array that has an entry in `tables` is looked up there, and only the
    first `limit` words of a row appear. Both spare a copy of the words.
    """

    lengths: np.ndarray
    per_word: dict[str, np.ndarray]
    per_row: dict[str, np.ndarray]
    tables: dict[str, np.ndarray] = field(default_factory=dict)
    limit: int | None = None
    sorted_by: str | None = None  # A per-row array that groups batches in place of the length.

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.lengths) - self.lengths

    def rows_of(self, words: np.ndarray) -> np.ndarray:
        """Maps places in the per-word arrays to their rows."""
        return np.searchsorted(np.cumsum(self.lengths), words, "right")

    def words_of(self, indices: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Returns some rows' part of a per-word array. A run of neighbours shares its memory."""
        starts, lengths = self.starts[indices], self.lengths[indices]
        if len(indices) and (np.diff(indices) == 1).all():
            return values[starts[0] : starts[-1] + lengths[-1]]
        pieces = (values[start : start + n] for start, n in zip(starts, lengths, strict=True))
        return np.concatenate([values[:0], *pieces])

    def within_limit(self, limit: int) -> np.ndarray:
        """Returns True for each of a row's first `limit` words."""
        shown = self.lengths.clip(0, limit)
        counts = np.stack([shown, self.lengths - shown], 1).ravel()
        return np.repeat(np.tile([True, False], len(self)), counts)

    def runs(self, words: int) -> list[np.ndarray]:
        """Cuts the rows into runs of about equal size, with about `words` words or fewer each."""
        total = max(int(self.lengths.sum()), 1)
        run_of = np.minimum(self.starts, total - 1) * -(-total // words) // total
        return np.split(np.arange(len(self)), np.flatnonzero(np.diff(run_of)) + 1)

    def with_words(self, **arrays: np.ndarray) -> "Rows":
        return replace(self, per_word=self.per_word | arrays)

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        """Cuts a per-word array into one view for each row."""
        return np.split(values, self.starts[1:])

    def take(self, indices: np.ndarray) -> "Rows":
        return replace(
            self,
            lengths=self.lengths[indices],
            per_word={name: self.words_of(indices, v) for name, v in self.per_word.items()},
            per_row={name: values[indices] for name, values in self.per_row.items()},
        )

    def detached(self) -> "Rows":
        """Cuts the looked-up tables down to what these rows use, for sending them elsewhere."""
        per_word, tables = dict(self.per_word), {}
        for name in self.tables.keys() & per_word.keys():
            used, per_word[name] = np.unique(per_word[name], return_inverse=True)
            tables[name] = np.asarray(self.tables[name][used])
        per_row = {name: values for name, values in self.per_row.items() if name != "text"}
        return replace(self, per_word=per_word, per_row=per_row, tables=tables)

    def digest(self) -> str:
        arrays = self.per_word | self.per_row
        tables = [_digestible(self.tables[name]) for name in sorted(self.tables)]
        return digest(
            self.lengths, *(_digestible(arrays[name]) for name in sorted(arrays)), *tables
        )

    def signature(self) -> dict[str, tf.TensorSpec]:
        per_word = self.per_word | {k: v for k, v in self.tables.items() if k in self.per_word}
        return (
            {k: tf.TensorSpec([None, None, *v.shape[1:]], v.dtype) for k, v in per_word.items()}
            | {k: tf.TensorSpec([None, *v.shape[1:]], v.dtype) for k, v in self.per_row.items()}
            | {"weight": tf.TensorSpec([None], tf.float32)}
        )

    def shuffled_batches(self, size: int, seed: Sequence[int]) -> list[np.ndarray]:
        random = np.random.default_rng(seed)
        order, lengths = random.permutation(len(self)), self.lengths.clip(0, self.limit)
        if self.sorted_by:
            lengths = self.per_row[self.sorted_by]
        batches = [
            batch
            for pool in _chunks(order, size * _POOL_BATCHES)
            for batch in _chunks(pool[np.argsort(lengths[pool], kind="stable")], size)
        ]
        return [batches[index] for index in random.permutation(len(batches))]

    def sorted_batches(self, size: int) -> list[np.ndarray]:
        return _chunks(np.argsort(self.lengths, kind="stable"), size)

    def padded(self, batches: Sequence[np.ndarray], multiple: int = 1) -> Iterator[Batch]:
        """Pads each batch with zeros, and to a `multiple` of rows with rows of `weight` 0."""
        starts = self.starts
        for indices in batches:
            rows = np.resize(indices, len(indices) + -len(indices) % multiple)
            lengths = self.lengths[rows, None].clip(0, self.limit)
            offsets = np.arange(max(lengths.max(), 1))
            mask = offsets < lengths
            source = (starts[rows, None] + offsets)[mask]
            batch = {name: values[rows] for name, values in self.per_row.items()}
            batch["weight"] = (np.arange(len(rows)) < len(indices)).astype(np.float32)
            for name, values in self.per_word.items():
                found = values[source]
                found = self.tables[name][found] if name in self.tables else found
                batch[name] = np.zeros(mask.shape + found.shape[1:], found.dtype)
                batch[name][mask] = found
            yield {name: tf.constant(values) for name, values in batch.items()}


def _digestible(table: np.ndarray) -> np.ndarray | bytes:
    return b"\n".join(table) if table.dtype == object else table


def _chunks(values: np.ndarray, size: int) -> list[np.ndarray]:
    return [values[start : start + size] for start in range(0, len(values), size)]
