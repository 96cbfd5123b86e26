"""Step 1, `encode`: what the encoder makes of some texts. No label or list entry changes it."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import tensorflow as tf
from scipy import sparse

from sana.core.files import digest
from sana.models.classifier.text_classifier import TextClassifier, is_attended
from sana.training.classification.entry_finder import EntryFinder, Hits
from sana.training.classification.ngram_matrix import NgramCounter
from sana.training.frozen.state_cache import packed, unpacked, word_states
from sana.training.rows import Rows
from sana.training.workers import Workers

Found = TypeVar("Found")
_POOLED_WORDS = 8000  # At a time.
_REMEMBERED = 8  # Poolings and lists: one for each fold, and a few more.


class Pooling(NamedTuple):
    attention: np.ndarray  # For each attended word.
    pooled: np.ndarray  # (texts, features)


class States:
    """The words of some texts, their n-gram counts, and a state for each word that attention reads.

    Arrays by word hold every text's words end to end. So do arrays by attended word.
    """

    def __init__(
        self,
        words: Rows,
        places: np.ndarray,
        table: np.ndarray,
        slots: np.ndarray,
        finder: EntryFinder,
    ):
        self.words, self.ngrams = words, NgramCounter(words)
        self.places = places  # Each attended word's place among all the words.
        self.bounds = np.searchsorted(places, np.r_[0, words.lengths.cumsum()])
        self.lengths = np.diff(self.bounds)  # Each text's attended words.
        self.features: int = table["steps"].shape[1]
        self._table, self._slots, self._finder = table, slots, finder
        self._poolings: dict[bytes, Pooling] = {}
        self._hits: dict[tuple[str, ...], Hits] = {}

    def __len__(self) -> int:
        return len(self.lengths)

    @functools.cached_property
    def digest(self) -> str:
        spellings = b"\n".join(self.words.tables["typed"])
        words = self.words.lengths, self.words.per_word["word"], spellings, self.places
        return digest(*words, np.array(self._table["scale"]))

    def take(self, texts: np.ndarray) -> "States":
        """Returns some texts' states. They share this table, and what has been pooled and found.

        No text may be named twice.
        """
        words, attended = self.words.take(texts), self.attended(texts)
        shifts, numbers = words.starts - self.words.starts[texts], np.full(len(self), -1)
        places = self.places[attended] + shifts.repeat(self.lengths[texts])
        part = States(words, places, self._table, self._slots[attended], self._finder.over(words))
        numbers[texts] = np.arange(len(texts))
        for phrases, hits in list(self._hits.items()):
            own = Hits(*(values[numbers[hits.texts] >= 0] for values in hits))
            owners = numbers[own.texts]
            part._hits[phrases] = own._replace(words=own.words + shifts[owners], texts=owners)
        for key, (attention, pooled) in list(self._poolings.items()):
            part._poolings[key] = Pooling(attention[attended], pooled[texts])
        return part

    def with_rows(self, rows: Rows) -> "States":
        """Takes the same words with other labels or annotations."""
        states = States(rows, self.places, self._table, self._slots, self._finder)
        states._poolings, states._hits = self._poolings, self._hits
        return states

    def attended(self, texts: np.ndarray) -> np.ndarray:
        """Returns the numbers of these texts' attended words."""
        lengths = self.lengths[texts]
        firsts = self.bounds[texts] - (lengths.cumsum() - lengths)
        return np.arange(lengths.sum()) + firsts.repeat(lengths)

    def vectors(self, attended: np.ndarray) -> np.ndarray:
        return unpacked(self._table[self._slots[attended]])

    def pooling(self, scorer: np.ndarray) -> Pooling:
        """Eq. 1: weighs each text's states by the softmax of their products with `scorer`."""
        key = scorer.tobytes()
        return self._poolings.get(key) or _remember(self._poolings, key, self._pool(scorer))

    @property
    def means(self) -> np.ndarray:
        """Each text's mean state, which is its sentence embedding."""
        return self.pooling(np.zeros(self.features, np.float32)).pooled

    def hits(self, phrases: Sequence[str]) -> Hits:
        key = tuple(phrases)
        return self._hits.get(key) or _remember(self._hits, key, self._finder.hits(key))

    def _pool(self, scorer: np.ndarray) -> Pooling:
        attention = np.zeros(len(self.places), np.float32)
        pooled = np.zeros((len(self), self.features), np.float32)
        read = np.flatnonzero(self.lengths)
        for run in Rows(self.lengths[read], {}, {}).runs(_POOLED_WORDS) if len(read) else ():
            texts = read[run]
            span = slice(self.bounds[texts[0]], self.bounds[texts[-1] + 1])
            used, columns = np.unique(self._slots[span], return_inverse=True)
            vectors, lengths = unpacked(self._table[used]), self.lengths[texts]
            attention[span] = softmax_by_text((vectors @ scorer)[columns], lengths)
            weights = attention[span], columns, np.r_[0, lengths.cumsum()]
            pooled[texts] = sparse.csr_matrix(weights) @ vectors
        return Pooling(attention, pooled)


def encode(
    words: Rows,
    model: TextClassifier,
    wanted: np.ndarray | None = None,
    cache: Path | None = None,
    workers: Workers = Workers(),
) -> States:
    """Runs the model's encoder over the texts, or finds their states in memory or in `cache`.

    A text that is not `wanted` keeps its words and n-grams, and has no attended word.
    """
    encoder, limit = model.encoder, model.settings.attended_words
    texts = np.arange(len(words)) if wanted is None else np.flatnonzero(wanted)
    lengths = words.lengths[texts]
    positions = np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths)
    is_read = is_attended(positions, lengths.repeat(lengths), limit, model.outline.spreads)
    places = (positions + words.starts[texts].repeat(lengths))[is_read]
    spellings = (tf.constant(words.tables[name], tf.string) for name in ("folded", "typed"))
    ids, spelled = encoder.inputs(*spellings).numpy(), words.per_word["word"][places]
    finder = EntryFinder.of(words, model)
    if not encoder.reads_context:  # One state for each spelling is enough.
        return States(words, places, packed(encoder(ids[None]).numpy()[0]), spelled, finder)
    counts = np.bincount(words.rows_of(places), minlength=len(words))[texts]
    read = Rows(counts, {"word_ids": spelled}, {}, {"word_ids": ids})
    table = word_states(encoder, read, cache, workers)
    return States(words, places, table, np.arange(len(places)), finder)


def softmax_by_text(scores: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Takes the scores of texts that each have a word."""
    starts = lengths.cumsum() - lengths
    powers = np.exp(scores - np.maximum.reduceat(scores, starts).repeat(lengths))
    return powers / np.add.reduceat(powers, starts).repeat(lengths)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-6)


def _remember(memory: dict, key: object, value: Found) -> Found:
    """Several threads may call it at once."""
    memory[key] = value
    for oldest in list(memory)[:-_REMEMBERED]:
        memory.pop(oldest, None)
    return value
