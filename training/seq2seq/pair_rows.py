"""Builds the rows that an encoder-decoder trains on.

A row holds the source's pieces, the target's, and END_ID, which `target_length` counts.
Each piece has its `id`, the number of its `word` in its text, and that word's `link` and
`annotation` from the glossary.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from sana.core.config import FIRST_SPLITTER
from sana.corpus.dataset import Dataset, chunks
from sana.corpus.pieces import END_ID, PieceSplitter
from sana.corpus.reading.row import Row
from sana.corpus.words import TARGET, row_words
from sana.models.seq2seq.pair_model import PairModel, PairOutline
from sana.training.rows import Batch, Rows
from sana.training.task import marks_of

_LAST = {"id": END_ID, "word": -1, "link": 0, "annotation": 0.0}  # The values of a row's END_ID.


def pair_rows(model: PairModel, data: Dataset, order: np.ndarray) -> Rows:
    """Encodes pairs that a `Linker` has marked, and puts them in `order`."""
    outline, parts = model.outline, []
    splitters = PieceSplitter(outline.pieces), PieceSplitter(outline.pieces[: outline.written])
    for chunk in chunks(data):
        source, source_cut = _side(outline, splitters[0], chunk, is_target=False)
        target, target_cut = _side(outline, splitters[1], chunk, is_target=True)
        joined = {
            name: tf.concat([source[name], target[name], tf.fill([len(chunk), 1], last)], 1)
            for name, last in _LAST.items()
        }
        arrays = {name: values.values for name, values in joined.items()} | {
            "lengths": joined["id"].row_lengths(),
            "source_length": tf.cast(source["id"].row_lengths(), tf.int32),
            "target_length": tf.cast(target["id"].row_lengths(), tf.int32) + 1,
            "cut": source_cut | target_cut,
        }
        parts.append({name: values.numpy() for name, values in arrays.items()})
    whole = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    per_row = {name: whole.pop(name) for name in ("source_length", "target_length", "cut")}
    return Rows(whole.pop("lengths"), whole, per_row, sorted_by="target_length").take(order)


def _side(
    outline: PairOutline, splitter: PieceSplitter, rows: list[Row], is_target: bool
) -> tuple[dict[str, tf.RaggedTensor], tf.Tensor]:
    """Returns the arrays by piece, and which texts were too long."""
    words = row_words(rows, outline.max_words, FIRST_SPLITTER, TARGET if is_target else "")
    ids, numbers = splitter.split(words)
    places = numbers.values.numpy() + words.raw.row_starts().numpy()[ids.value_rowids().numpy()]
    lengths = words.raw.row_lengths().numpy()
    links = marks_of(rows, "target_links" if is_target else "links", lengths)
    weights = marks_of(rows, "annotation", lengths) if is_target else np.zeros(len(links))
    arrays = {
        "id": ids,
        "word": numbers,
        "link": ids.with_values(links[places].astype(np.int32)),
        "annotation": ids.with_values(weights[places].astype(np.float32)),
    }
    texts = (str(row.label) if is_target else row.text for row in rows)
    ends = tf.reduce_max(words.ends, 1).numpy().clip(0)
    goes_on = np.array([bool(text[end:].strip()) for text, end in zip(texts, ends, strict=True)])
    cut = (ids.row_lengths() > outline.max_pieces) | (goes_on & (lengths == outline.max_words))
    return {name: values[:, : outline.max_pieces] for name, values in arrays.items()}, cut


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
