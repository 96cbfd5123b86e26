"""Builds the rows that an encoder-decoder trains on.

A row holds the source's pieces, the target's, and END_ID, which `target_length` counts.
Each piece has its `id`, the number of its `word` in its text, and that word's `link` and
`annotation` from the glossary.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from sana.corpus.lexicons.glossary import Links
from sana.corpus.pieces import END_ID, PieceSplitter
from sana.corpus.words import split_words
from sana.models.seq2seq.pair_model import PairModel
from sana.training.rows import Batch, Rows

_NO_WORD = -1


class PairRowsBuilder:
    def __init__(self, model: PairModel):
        self._model = model
        self._splitters = PieceSplitter(model.pieces), PieceSplitter(model.pieces[: model.written])
        self._parts: list[dict[str, np.ndarray]] = []

    def add(self, sources: tf.Tensor, targets: tf.Tensor, links: Links | None = None) -> None:
        """`links` covers the first `max_words` of each text."""
        source, source_cut = self._side(0, sources, links and links.source, None)
        target, target_cut = self._side(1, targets, links and links.target, links and links.weights)
        joined = {}
        for name, last in {"id": END_ID, "word": _NO_WORD, "link": 0, "annotation": 0.0}.items():
            joined[name] = tf.concat(
                [source[name], target[name], tf.fill([len(sources), 1], last)], 1
            )
        arrays = {name: values.values for name, values in joined.items()} | {
            "lengths": joined["id"].row_lengths(),
            "source_length": tf.cast(source["id"].row_lengths(), tf.int32),
            "target_length": tf.cast(target["id"].row_lengths(), tf.int32) + 1,
            "cut": source_cut | target_cut,
        }
        self._parts.append({name: values.numpy() for name, values in arrays.items()})

    def build(self, order: np.ndarray | None = None) -> Rows:
        joined = {k: np.concatenate([part[k] for part in self._parts]) for k in self._parts[0]}
        per_row = {name: joined.pop(name) for name in ("source_length", "target_length", "cut")}
        rows = Rows(joined.pop("lengths"), joined, per_row, sorted_by="target_length")
        return rows if order is None else rows.take(order)

    def _side(
        self, side: int, texts: tf.Tensor, links: np.ndarray | None, weights: np.ndarray | None
    ) -> tuple[dict[str, tf.RaggedTensor], tf.Tensor]:
        """Returns the arrays by piece, and which texts were too long."""
        model, whole = self._model, split_words(texts)
        words = whole.first(model.max_words)
        ids, numbers = self._splitters[side].split(words)
        places = numbers.values.numpy() + words.raw.row_starts().numpy()[ids.value_rowids().numpy()]

        def by_piece(values: np.ndarray | None, dtype: type) -> tf.RaggedTensor:
            found = np.zeros(len(places)) if values is None else values[places]
            return ids.with_values(found.astype(dtype))

        arrays = {"id": ids, "word": numbers}
        arrays |= {"link": by_piece(links, np.int32), "annotation": by_piece(weights, np.float32)}
        cut = (whole.raw.row_lengths() > model.max_words) | (ids.row_lengths() > model.max_pieces)
        return {name: values[:, : model.max_pieces] for name, values in arrays.items()}, cut


class Sides(NamedTuple):
    """Parts a batch's (batch, pieces) arrays into sources and targets, each right-padded."""

    source_mask: tf.Tensor
    target_mask: tf.Tensor
    target_places: tf.Tensor

    @classmethod
    def of(cls, batch: Batch) -> "Sides":
        sources, targets = batch["source_length"], batch["target_length"]
        target_mask = tf.sequence_mask(targets)
        places = tf.where(target_mask, sources[:, None] + tf.range(tf.reduce_max(targets)), 0)
        return cls(tf.sequence_mask(sources, tf.reduce_max(sources) + 1), target_mask, places)

    def source(self, values: tf.Tensor) -> tf.Tensor:
        leading = values[:, : tf.shape(self.source_mask)[1]]
        return leading * tf.cast(self.source_mask, values.dtype)

    def target(self, values: tf.Tensor) -> tf.Tensor:
        found = tf.gather(values, self.target_places, batch_dims=1)
        return found * tf.cast(self.target_mask, values.dtype)

    def from_target(self, values: tf.Tensor, shape: tf.Tensor) -> tf.Tensor:
        """Undoes `target`, leaving zeros under the source."""
        cells = tf.where(self.target_mask)
        places = tf.cast(tf.gather_nd(self.target_places, cells), tf.int64)
        indices = tf.stack([cells[:, 0], places], 1)
        return tf.scatter_nd(indices, tf.gather_nd(values, cells), tf.cast(shape, tf.int64))
