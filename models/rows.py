"""Encoded texts in memory, and length-bucketed batches of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import tensorflow as tf

from sana.core.files import digest

Batch = dict[str, tf.Tensor]
# Rows are sorted by length within pools of this many batches: little padding, yet fresh batches.
_POOL_BATCHES = 50


@dataclass(frozen=True)
class Rows:
    """`per_word` arrays hold every row's words end to end; `per_row` arrays, one value a row."""

    lengths: np.ndarray
    per_word: dict[str, np.ndarray]
    per_row: dict[str, np.ndarray]

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.lengths) - self.lengths

    def with_words(self, **arrays: np.ndarray) -> "Rows":
        return replace(self, per_word=self.per_word | arrays)

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        """Cuts a per-word array into one view for each row."""
        return np.split(values, self.starts[1:])

    def take(self, indices: np.ndarray) -> "Rows":
        def words(values: np.ndarray) -> np.ndarray:
            pieces = self.split(values)
            return np.concatenate([values[:0], *(pieces[index] for index in indices)])

        return Rows(
            self.lengths[indices],
            {name: words(values) for name, values in self.per_word.items()},
            {name: values[indices] for name, values in self.per_row.items()},
        )

    def digest(self) -> str:
        arrays = self.per_word | self.per_row
        return digest(self.lengths, *(arrays[name] for name in sorted(arrays)))

    def signature(self) -> dict[str, tf.TensorSpec]:
        return (
            {name: tf.TensorSpec([None, None], v.dtype) for name, v in self.per_word.items()}
            | {name: tf.TensorSpec([None], v.dtype) for name, v in self.per_row.items()}
            | {"weight": tf.TensorSpec([None], tf.float32)}
        )

    def shuffled_batches(self, size: int, seed: Sequence[int]) -> list[np.ndarray]:
        random = np.random.default_rng(seed)
        order = random.permutation(len(self))
        batches = [
            batch
            for pool in _chunks(order, size * _POOL_BATCHES)
            for batch in _chunks(pool[np.argsort(self.lengths[pool], kind="stable")], size)
        ]
        return [batches[index] for index in random.permutation(len(batches))]

    def sorted_batches(self, size: int) -> list[np.ndarray]:
        return _chunks(np.argsort(self.lengths, kind="stable"), size)

    def dataset(self, batches: Sequence[np.ndarray], multiple: int = 1) -> tf.data.Dataset:
        """Pads each batch with zeros, and to a `multiple` of rows with rows of `weight` 0."""
        starts = self.starts

        def padded() -> Iterator[dict[str, np.ndarray]]:
            for indices in batches:
                rows = np.resize(indices, len(indices) + -len(indices) % multiple)
                lengths = self.lengths[rows, None]
                offsets = np.arange(max(lengths.max(), 1))
                mask = offsets < lengths
                source = (starts[rows, None] + offsets)[mask]
                batch = {name: values[rows] for name, values in self.per_row.items()}
                batch["weight"] = (np.arange(len(rows)) < len(indices)).astype(np.float32)
                for name, values in self.per_word.items():
                    batch[name] = np.zeros(mask.shape, values.dtype)
                    batch[name][mask] = values[source]
                yield batch

        options = tf.data.Options()
        options.autotune.enabled = False  # Its sleeping thread holds up each pass's end by seconds.
        dataset = tf.data.Dataset.from_generator(padded, output_signature=self.signature())
        return dataset.prefetch(2).with_options(options)


def _chunks(values: np.ndarray, size: int) -> list[np.ndarray]:
    return [values[start : start + size] for start in range(0, len(values), size)]
