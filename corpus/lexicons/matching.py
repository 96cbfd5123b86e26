"""Marks the words of a text that a word list or a rationale covers."""

import bisect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, product

import numpy as np
import tensorflow as tf

from sana.core.config import LATEST_SPLITTER
from sana.corpus.lexicons.phrases import PhraseTable, folded_phrases, is_wildcard, takes_hyphen
from sana.corpus.lexicons.word_list import Side, WordList

_MAX_SPELLINGS = 1000


class LexiconMatcher:
    """Matches weighted entries, and remembers which of them it has found."""

    def __init__(self, entries: Mapping[str, float], splitter: int = LATEST_SPLITTER):
        self._phrases = PhraseTable(folded_phrases(list(entries), splitter))
        self.nodes = dict(zip(entries, self._phrases.nodes.tolist(), strict=True))
        self._weights = np.zeros(self._phrases.size, np.float32)
        np.maximum.at(self._weights, self._phrases.nodes, list(entries.values()))
        self._reached = np.zeros(self._phrases.size, bool)

    def word_ids(self, words: tf.Tensor) -> np.ndarray:
        return self._phrases.word_ids(words).numpy()

    def matches(
        self, ids: np.ndarray, row_lengths: np.ndarray
    ) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """Yields a length, where that many words are an entry, and those entries' `nodes`."""
        rows = np.repeat(np.arange(len(row_lengths)), row_lengths)
        starts, lengths, nodes = map(np.asarray, self._phrases.walk(tf.constant(ids), rows))
        is_entry = np.isin(nodes, self._phrases.nodes)
        for length in np.unique(lengths[is_entry]).tolist():
            chosen = is_entry & (lengths == length)
            yield length, starts[chosen], nodes[chosen]

    def annotate(self, words: tf.RaggedTensor) -> np.ndarray:
        """Returns a weight for each of `words.values`. Overlapping entries give the largest."""
        ids = self.word_ids(words.values)
        annotation = np.zeros(len(ids), np.float32)
        for length, starts, nodes in self.matches(ids, words.row_lengths().numpy()):
            self._reached[nodes] = True
            for offset in range(length):
                np.maximum.at(annotation, starts + offset, self._weights[nodes])
        return annotation

    def unmatched(self) -> list[str]:
        """Lists the entries that nothing annotated so far has held."""
        return [entry for entry, node in self.nodes.items() if not self._reached[node]]


def spelled_out(word_list: WordList, words: Iterable[str], splitter: int) -> list[tuple[str, Side]]:
    """Returns the list's entries as plain phrases, for the parts that know only whole words.

    A wildcard gives those of the folded `words` that fit it. A pair comes with a hyphen too.
    """
    members, known = word_list.members(), sorted(set(words))

    def fitting(word: str) -> list[str]:
        if not is_wildcard(word):
            return [word]
        last = bisect.bisect(known, word[:-1] + chr(0x10FFFF))
        return known[bisect.bisect_left(known, word[:-1]) : last]

    phrases = folded_phrases([entry for entry, _ in members], splitter)
    return [
        (joiner.join(spelling), side)
        for phrase, (_, side) in zip(phrases, members, strict=True)
        for spelling in islice(product(*map(fitting, phrase.split())), _MAX_SPELLINGS)
        for joiner in ((" ", " - ") if len(spelling) == 2 and takes_hyphen(*spelling) else (" ",))
    ]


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
