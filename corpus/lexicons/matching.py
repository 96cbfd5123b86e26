"""Marks the words of a text that a word list or a rationale covers."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import tensorflow as tf

from sana.corpus.vocabulary import FIRST_WORD_ID, word_table
from sana.corpus.words import folded_words


class LexiconMatcher:
    """Matches entries as sequences of words, by walking a trie from every position at once."""

    def __init__(self, entries: Mapping[str, float]):
        phrases = dict(zip(entries, folded_words(list(entries)), strict=True))
        words = sorted({word for phrase in phrases.values() for word in phrase})
        ids = {word: index for index, word in enumerate(words, FIRST_WORD_ID)}
        self._table = word_table(words)
        self._base = FIRST_WORD_ID + len(words)
        edges = {-1: 0}  # node * base + word id -> next node. Node 0 is the root.
        self.nodes = {}
        for entry, phrase in phrases.items():
            node = 0
            for word in phrase:
                node = edges.setdefault(node * self._base + ids[word], len(edges))
            self.nodes[entry] = node
        self._edges, self._targets = np.array(sorted(edges.items())).T
        self._weights = np.zeros(len(edges), np.float32)
        np.maximum.at(self._weights, list(self.nodes.values()), list(entries.values()))
        self._reached = np.zeros(len(edges), bool)

    def word_ids(self, words: tf.Tensor) -> np.ndarray:
        return self._table.lookup(words).numpy()

    def matches(
        self, ids: np.ndarray, row_lengths: np.ndarray
    ) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """Yields a length, where that many words begin an entry, and the nodes that they reach."""
        row_ends = np.repeat(np.cumsum(row_lengths), row_lengths)
        starts = np.flatnonzero(ids >= FIRST_WORD_ID)
        nodes = np.zeros(len(starts), np.int64)
        length = 0
        while len(starts):
            edges = nodes * self._base + ids[starts + length]
            slots = np.searchsorted(self._edges, edges, side="right") - 1
            found = self._edges[slots] == edges
            starts, nodes = starts[found], self._targets[slots[found]]
            length += 1
            yield length, starts, nodes
            inside = starts + length < row_ends[starts]
            starts, nodes = starts[inside], nodes[inside]

    def annotate(self, words: tf.RaggedTensor) -> np.ndarray:
        """Returns a weight for each of `words.values`. Overlapping entries give the largest."""
        ids = self.word_ids(words.values)
        annotation = np.zeros(len(ids), np.float32)
        for length, starts, nodes in self.matches(ids, words.row_lengths().numpy()):
            self._reached[nodes] = True
            for offset in range(length):
                at = starts + offset
                annotation[at] = np.maximum(annotation[at], self._weights[nodes])
        return annotation

    def unmatched(self) -> list[str]:
        """Lists the entries that nothing annotated so far has held."""
        return [entry for entry, node in self.nodes.items() if not self._reached[node]]


def span_annotation(
    starts: tf.RaggedTensor, ends: tf.RaggedTensor, spans: Sequence[Sequence[Sequence[int]]]
) -> np.ndarray:
    """Returns 1 for each word that overlaps one of its row's character spans."""
    first, last, splits = starts.values.numpy(), ends.values.numpy(), starts.row_splits.numpy()
    annotation = np.zeros(len(first), np.float32)
    for index, row_spans in enumerate(spans):
        row = slice(splits[index], splits[index + 1])
        for start, end in row_spans:
            annotation[row][(first[row] < end) & (last[row] > start) & (start < end)] = 1
    return annotation
