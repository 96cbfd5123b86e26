"""Marks the words of a text that a word list or a rationale covers."""

import bisect
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress, islice, product

import numpy as np
import tensorflow as tf

from sana.core.config import LATEST_SPLITTER
from sana.corpus.lexicons.entry_table import EntryTable
from sana.corpus.lexicons.patterns import is_pattern_key
from sana.corpus.lexicons.phrases import folded_phrases, is_wildcard, takes_hyphen
from sana.corpus.lexicons.spans import Located
from sana.corpus.lexicons.word_list import Side, WordList

_MAX_SPELLINGS = 1000


class LexiconMatcher:
    """Matches weighted entries, and remembers which of them it has found."""

    def __init__(
        self, entries: Mapping[str, float], splitter: int = LATEST_SPLITTER, limit: int = 2**31
    ):
        self._entries, self._weights = list(entries), np.array([*entries.values()], np.float32)
        self._table = EntryTable(folded_phrases(self._entries, splitter), limit)
        self._reached = np.zeros(len(entries), bool)

    def annotate(self, words: Located) -> np.ndarray:
        """Returns a weight for each word. Overlapping entries give the largest."""
        places, entries, _ = map(np.asarray, self._table.find(words))
        annotation = np.zeros(len(words.rows), np.float32)
        np.maximum.at(annotation, places, self._weights[entries])
        self._reached[entries] = True
        return annotation

    def unmatched(self) -> list[str]:
        """Lists the entries that nothing annotated so far has held."""
        return list(compress(self._entries, ~self._reached))


def spelled_out(word_list: WordList, words: Iterable[str], splitter: int) -> list[tuple[str, Side]]:
    """Returns the list's entries as plain phrases, for the parts that know only whole words.

    A wildcard gives those of the folded `words` that fit it. A pair comes with a hyphen too.
    Patterns are left out.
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
        if not is_pattern_key(phrase)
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
