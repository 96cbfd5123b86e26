"""The attention path. It is the twin of `TextClassifier._calibrated`."""

from typing import NamedTuple, Protocol

import numpy as np

from sana.models.classifier.attended import is_attended
from sana.serving.portable.runtime.parts import Parts
from sana.serving.portable.runtime.segments import places_within, reduced, weighted_sums
from sana.serving.portable.runtime.spellings import Words


class Encoder(Protocol):
    batch_characters: int

    def states(self, words: Words) -> tuple[np.ndarray, np.ndarray]: ...


class Attended(NamedTuple):
    places: np.ndarray | slice  # Of the words that attention reads.
    words: Words  # Those words.
    table: np.ndarray  # Their states are `table[ids]`.
    ids: np.ndarray
    attention: np.ndarray
    scales: np.ndarray  # (texts, 1): what brings the pooled state less the centre to length 1.
    logits: np.ndarray


class Attention:
    def __init__(self, parts: Parts, encoder: Encoder):
        self._facts, self._encoder = parts.facts, encoder
        self._kernel = parts.array("head")  # At its calibrated scale.
        self._centre = parts.array("centre") if parts.has("centre") else None
        names = (f"attention.{index}" for index in range(3))
        self._scorer = list(map(parts.array, filter(parts.has, names)))

    def attend(self, words: Words) -> Attended:
        limit, spreads = self._facts["attended_words"], self._facts["spreads"]
        places: np.ndarray | slice = slice(None)
        if words.lengths.max(initial=0) > limit:
            within, lengths = places_within(words.lengths), words.lengths[words.rows]
            places = np.flatnonzero(is_attended(within, lengths, limit, spreads))
            words = words.take(places)
        (table, ids), lengths = self._encoder.states(words), words.lengths
        # A static table's rows are the spellings, and may be fewer than the words.
        few_rows = len(table) <= 2 * len(ids)
        scores = self._scores(table)[ids] if few_rows else self._scores(table.take(ids, 0))
        powers = np.exp(scores - reduced(np.maximum, scores, lengths).repeat(lengths))
        attention = powers / reduced(np.add, powers, lengths).repeat(lengths)
        pooled = weighted_sums(table, ids, attention, lengths)
        scales = np.ones((len(lengths), 1), np.float32)
        if self._centre is not None:
            pooled[lengths > 0] -= self._centre
            scales /= np.sqrt(np.square(pooled).sum(1, keepdims=True) + 1e-12)
        logits = pooled @ self._kernel * scales
        return Attended(places, words, table, ids, attention, scales, logits)

    def add_evidence(self, attended: Attended, columns: np.ndarray, evidence: np.ndarray) -> None:
        """Adds each word's part in its `columns`."""
        states = attended.table.take(attended.ids, 0)
        if self._centre is not None:
            states -= self._centre
        chosen = np.take_along_axis(states @ self._kernel, columns[attended.places], 1)
        weights = attended.attention[:, None] * attended.scales[attended.words.rows]
        evidence[attended.places] += weights * chosen

    def _scores(self, states: np.ndarray) -> np.ndarray:
        if not self._scorer:
            return np.zeros(len(states), np.float32)
        kernel, *additive = self._scorer
        if not additive:
            return states @ kernel[:, 0]
        bias, context_vector = additive
        return np.tanh(states @ kernel + bias) @ context_vector[:, 0]
