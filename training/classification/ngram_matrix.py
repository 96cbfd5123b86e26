"""Counts the n-grams of some rows, chooses features among them, and makes a matrix of those."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from scipy import sparse

from sana.core.config import LATEST_SPLITTER
from sana.corpus.words import split_texts
from sana.models.classifier.ngram_features import (
    NO_KEY,
    SLOT_BITS,
    SLOT_WEIGHTS,
    SPANS,
    slot_keys,
    word_hashes,
)
from sana.models.classifier.ngram_path import NgramPath
from sana.training.rows import Rows

# More words than this are counted and fitted in parts, so that memory stays flat.
PART_WORDS = 7_000_000
_CHUNK_WORDS = 200_000
_slot_keys = tf.function(
    slot_keys,
    [tf.TensorSpec([None, 3], tf.int64), tf.TensorSpec([None], tf.int64)],
    autograph=False,
)


class NgramCounts(NamedTuple):
    keys: np.ndarray  # Sorted.
    counts: sparse.csr_matrix  # (rows, keys)
    slots: np.ndarray  # (words, slots): each slot's place in `keys`.


class NgramCounter:
    """Counts any subset of some rows. Unless they are very many, it reads their words only once."""

    def __init__(self, rows: Rows):
        self.rows = rows

    def count(self, chosen: np.ndarray) -> NgramCounts:
        if self.rows.lengths.sum() > PART_WORDS:
            return _count(self.rows.take(chosen))
        keys, counts, slots = self._whole
        return NgramCounts(keys, counts[chosen], self.rows.words_of(chosen, slots))

    @cached_property
    def _whole(self) -> NgramCounts:
        return _count(self.rows)


class FeatureMatrix(NamedTuple):
    values: sparse.csr_matrix  # (rows, features)
    counts: np.ndarray  # The occurrences behind each of `values.data`.
    slot_ids: np.ndarray  # (words, slots): each slot's feature. Feature 0 stands for none.

    def slot_shares(self, words: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Returns each slot's part of its feature's value, for some words and their rows."""
        if not len(words):
            return np.zeros((0, len(SPANS)), np.float32)
        shares = self.values.copy()
        shares.data /= self.counts
        found = shares[rows.repeat(len(SPANS)), self.slot_ids[words].ravel()]
        return np.asarray(found).reshape(-1, len(SPANS))


def choose_features(
    found: NgramCounts, limit: int, required: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the sorted keys and their rarity: every word, and what else occurs in two texts."""
    texts_with, is_word = found.counts.getnnz(0), found.keys % SLOT_BITS == 0
    kept = np.flatnonzero((found.keys != NO_KEY) & (texts_with >= np.where(is_word, 1, 2)))
    commonest = kept[np.argsort(-texts_with[kept], kind="stable")[:limit]]
    keys = np.unique(np.r_[0, required, found.keys[commonest]])
    frequency = np.zeros(len(keys))
    _, here, there = np.intersect1d(keys, found.keys[kept], True, return_indices=True)
    frequency[here] = texts_with[kept[there]]
    rarity = 1 + np.log((1 + found.counts.shape[0]) / (1 + frequency))
    return keys, (rarity * np.take(SLOT_WEIGHTS, keys % SLOT_BITS)).astype(np.float32)


def feature_matrix(found: NgramCounts, keys: np.ndarray, rarity: np.ndarray) -> FeatureMatrix:
    """Gives the values that `find_features` gives in the graph."""
    ids = np.searchsorted(keys, found.keys).clip(0, len(keys) - 1).astype(np.int32)
    ids[keys[ids] != found.keys] = 0
    features = ids[found.counts.indices]
    is_known = features > 0
    starts = np.r_[0, is_known.cumsum()][found.counts.indptr]
    features, counts = features[is_known], found.counts.data[is_known]
    values = (1 + np.log(counts)) * rarity[features]
    matrix = sparse.csr_matrix((values, features, starts), (len(starts) - 1, len(keys)))
    sizes = np.sqrt(matrix.power(2) @ np.ones(len(keys), np.float32))
    matrix.data /= sizes.repeat(np.diff(starts))
    return FeatureMatrix(matrix, counts, ids[found.slots])


def path_logits(path: NgramPath, found: NgramCounts) -> np.ndarray:
    return feature_matrix(found, path.keys, path.rarity).values @ path.kernel + path.bias


def phrase_keys(entries: list[str], splitter: int = LATEST_SPLITTER) -> np.ndarray:
    """Returns each entry's key, or NO_KEY for one that is longer than any n-gram."""
    if not entries:
        return np.zeros(0, np.int64)
    words = split_texts(entries, splitter=splitter).folded
    keys = _slot_keys(word_hashes(words.values), words.value_rowids()).numpy()
    lengths, ends = words.row_lengths().numpy(), words.row_limits().numpy()
    fits = (lengths > 0) & (lengths <= max(SPANS))
    found = np.full(len(entries), NO_KEY, np.int64)
    found[fits] = keys[ends[fits] - 1, lengths[fits] - 1]
    return found


def _count(rows: Rows) -> NgramCounts:
    hashes = word_hashes(tf.constant(rows.tables["folded"], tf.string)).numpy()
    chunks = []  # Each one's distinct keys, and its slots' places among them.
    for run in rows.runs(_CHUNK_WORDS):
        words = rows.words_of(run, rows.per_word["word"])
        found = _slot_keys(hashes[words], run.repeat(rows.lengths[run]))
        chunks.append([part.numpy() for part in tf.unique(tf.reshape(found, [-1]))])
    keys = np.unique(np.concatenate([[NO_KEY], *(distinct for distinct, _ in chunks)]))
    slots = np.concatenate(
        [np.searchsorted(keys, distinct).astype(np.int32)[places] for distinct, places in chunks]
    )
    cells = (
        np.ones(len(slots), np.float32),
        slots.copy(),
        np.r_[0, rows.lengths.cumsum()] * len(SPANS),
    )
    counts = sparse.csr_matrix(cells, (len(rows), len(keys)))
    counts.sum_duplicates()
    return NgramCounts(keys, counts, slots.reshape(-1, len(SPANS)))
