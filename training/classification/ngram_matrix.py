"""Chooses the n-gram features, and lays rows out as a sparse matrix of them."""

from collections.abc import Iterator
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
    find_features,
    slot_keys,
    word_hashes,
)
from sana.models.classifier.ngram_path import NgramPath
from sana.training.rows import Rows

_CHUNK_WORDS = 200_000
_KEYS = tf.TensorSpec([None], tf.int64)
_slot_keys = tf.function(slot_keys, [tf.TensorSpec([None, 3], tf.int64), _KEYS], autograph=False)
_find_features = tf.function(
    find_features,
    [tf.TensorSpec([None, len(SPANS)], tf.int64), _KEYS, _KEYS, tf.TensorSpec([None])],
    autograph=False,
)


class FeatureMatrix(NamedTuple):
    values: sparse.csr_matrix  # (rows, features)
    slot_ids: np.ndarray  # (words, slots): each slot's feature, or 0 with a share of 0.
    slot_shares: np.ndarray  # (words, slots): its part of that feature's value in its text.


def choose_features(rows: Rows, limit: int, required: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the sorted keys and their rarity: every word, and what else occurs in two texts."""
    chunks = [(keys.numpy(), texts) for _, keys, texts in _chunk_keys(rows)]
    found, texts_with = [], []
    for slot in range(len(SPANS)):
        in_texts = []
        for keys, texts in chunks:
            distinct, ids = (part.numpy() for part in tf.unique(keys[:, slot]))
            in_texts.append(distinct[np.unique(texts * len(distinct) + ids) % len(distinct)])
        distinct, counts = np.unique(np.concatenate(in_texts), return_counts=True)
        kept = (distinct != NO_KEY) & (counts >= (2 if slot else 1))
        found.append(distinct[kept])
        texts_with.append(counts[kept])
    seen, counts = np.concatenate(found), np.concatenate(texts_with)
    # Key 0 keeps the set from being empty.
    keys = np.unique(np.r_[0, required, seen[np.argsort(-counts, kind="stable")[:limit]]])
    frequency = np.zeros(len(keys))
    _, here, there = np.intersect1d(keys, seen, assume_unique=True, return_indices=True)
    frequency[here] = counts[there]
    rarity = 1 + np.log((1 + len(rows)) / (1 + frequency))
    return keys, (rarity * np.take(SLOT_WEIGHTS, keys % SLOT_BITS)).astype(np.float32)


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


def feature_matrix(rows: Rows, keys: np.ndarray, rarity: np.ndarray) -> FeatureMatrix:
    known = tf.constant(keys), tf.constant(rarity)
    shape = int(rows.lengths.sum()), len(SPANS)
    slot_ids, slot_shares = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
    blocks, first = [], 0
    for count, chunk, texts in _chunk_keys(rows):
        found = tf.nest.map_structure(np.asarray, _find_features(chunk, texts, *known))
        starts = np.searchsorted(found.rows, np.arange(count + 1))
        blocks.append(sparse.csr_matrix((found.values, found.ids, starts), (count, len(keys))))
        slot_ids.ravel()[first + found.places] = found.ids[found.entries]
        slot_shares.ravel()[first + found.places] = (found.values / found.counts)[found.entries]
        first += len(texts) * len(SPANS)
    return FeatureMatrix(sparse.vstack(blocks, "csr"), slot_ids, slot_shares)


def _chunk_keys(rows: Rows) -> Iterator[tuple[int, tf.Tensor, np.ndarray]]:
    """Yields a run's number of rows, its words' keys, and each word's row within the run."""
    hashes = word_hashes(tf.constant(rows.tables["folded"], tf.string)).numpy()
    starts = rows.starts
    for run in rows.runs(_CHUNK_WORDS):
        texts = np.repeat(np.arange(len(run)), rows.lengths[run])
        words = rows.per_word["word"][starts[run[0]] :][: len(texts)]
        yield len(run), _slot_keys(hashes[words], texts), texts


def path_logits(path: NgramPath, rows: Rows) -> np.ndarray:
    if not len(rows):
        return path.kernel[:0]
    return feature_matrix(rows, path.keys, path.rarity).values @ path.kernel + path.bias
