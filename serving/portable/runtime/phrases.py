"""Finds a list's words and phrases. It is the twin of `PhraseTable`, with the words hashed."""

import numpy as np

from sana.serving.portable.runtime.fingerprints import fingerprints
from sana.serving.portable.runtime.parts import Parts
from sana.serving.portable.runtime.segments import KeySet, runs
from sana.serving.portable.runtime.spellings import Words

TRIE_ARRAYS = ("edges", "targets", "by_node", "bounds")


class Phrases:
    def __init__(self, parts: Parts, name: str):
        self._base, self._stem_sizes = (parts.facts[name][key] for key in ("base", "stem_sizes"))
        self._hashes = KeySet(parts.array(f"{name}.hashes"))
        self._ids = np.append(parts.array(f"{name}.ids"), -1)
        edges, self._targets, self._by_node, self._bounds = (
            parts.array(f"{name}.{part}") for part in TRIE_ARRAYS
        )
        self._edges = KeySet(edges)

    def spans(self, words: Words) -> np.ndarray:
        """Returns (3, matches): each one's first word, its end and its phrase."""
        ids, rows = words.column(self._word_ids), np.append(words.rows, -1)
        starts = np.flatnonzero((ids >= 0).any(1))
        nodes, length = np.zeros_like(starts), 0
        spans = [np.zeros((3, 0), np.int64)]
        while len(starts):
            next_ids = ids[starts + length]
            walks, ways = np.nonzero(next_ids >= 0)
            found, edges = self._edges.find(nodes[walks] * self._base + next_ids[walks, ways])
            starts, nodes, length = starts[walks[found]], self._targets[edges], length + 1
            ending = self._bounds[nodes + 1] - self._bounds[nodes]  # Phrases, at each node.
            first, phrases = starts.repeat(ending), self._by_node[runs(self._bounds[nodes], ending)]
            spans.append(np.stack([first, first + length, phrases]))
            goes_on = rows[starts + length] == rows[starts]
            starts, nodes = starts[goes_on], nodes[goes_on]
        return np.concatenate(spans, 1)

    def _word_ids(self, typed: list[str], folded: list[str]) -> np.ndarray:
        """Returns (words, ways): a word's own id, then those of the wildcards that it fits."""
        ways = [words := list(map(str.encode, folded))]
        for size in self._stem_sizes:
            ways.append([word[:size] + b"*" if len(word) >= size else b"" for word in words])
        return np.stack([self._ids[self._hashes.ids(fingerprints(way))] for way in ways], 1)
