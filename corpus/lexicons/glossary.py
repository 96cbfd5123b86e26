"""Links the words of a source and its target that a glossary pairs."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from sana.core.config import FIRST_SPLITTER
from sana.core.errors import SanaError, quote_all
from sana.corpus.lexicons.annotation import Coverage, Tally
from sana.corpus.lexicons.glossary_file import Glossary
from sana.corpus.lexicons.phrases import PhraseTable, plain_phrases
from sana.corpus.reading.row import Marks, Row
from sana.corpus.words import TARGET, by_row, fold, row_words

LINK_MARKS = ("links", "target_links", "annotation")
Found = dict[int, list[slice]]  # Where each phrase of one text stands among the batch's words.


class Links(NamedTuple):
    """One value for each word. Words of one row with the same link above 0 belong together."""

    source: np.ndarray
    target: np.ndarray
    weights: np.ndarray  # The paper's A, for the target's words.


class Linker:
    """A pair counts in a row that holds both of its sides. Longer and heavier pairs come first."""

    def __init__(self, name: str, glossary: Glossary, max_words: int = 2**31):
        self._name, self._glossary, self._max_words = name, glossary, max_words
        self._sides = [_Side([pair[side] for pair in glossary]) for side in (0, 1) if glossary]
        self._weights: dict[int, dict[int, float]] = defaultdict(dict)
        for pair, weight in glossary.items():
            source, target = self._nodes(pair)
            self._weights[source][target] = max(weight, self._weights[source].get(target, 0))
        self._matched: set[tuple[int, ...]] = set()
        self._counts = np.zeros(4, int)

    def __reduce__(self) -> tuple:
        return Linker, (self._name, self._glossary, self._max_words)

    def mark(self, rows: Sequence[Row]) -> list[Marks]:
        """Returns each source's `links`, and each target's `target_links` and `annotation`."""
        sources, targets = self._words_of(rows, ""), self._words_of(rows, TARGET)
        parts = map(by_row, self.link(sources, targets), (sources, targets, targets))
        return [dict(zip(LINK_MARKS, row, strict=True)) for row in zip(*parts, strict=True)]

    def link(self, sources: tf.RaggedTensor, targets: tf.RaggedTensor) -> Links:
        """Takes folded words."""
        sizes = len(sources.values), len(targets.values)
        source, target = (np.zeros(size, np.int32) for size in sizes)
        links = Links(source, target, np.zeros(sizes[1], np.float32))
        found = zip(*map(_Side.find, self._sides, (sources, targets)), strict=True)
        linked = sum(self._link_row(in_source, in_target, links) for in_source, in_target in found)
        self._counts += int(targets.nrows()), linked, sizes[1], np.count_nonzero(links.target)
        return links

    def tally(self) -> Tally:
        unmatched = [" = ".join(p) for p in self._glossary if self._nodes(p) not in self._matched]
        return Tally(unmatched, self._counts)

    def report(self, tally: Tally | None = None) -> Coverage:
        """Returns the coverage of the targets, or raises if no pair was found."""
        coverage = (tally or self.tally()).coverage(self._name, len(self._glossary))
        if self._glossary and not coverage["matched_entries"]:
            raise SanaError(
                f"No pair of {self._name} ({quote_all(coverage['unmatched'], 5)}) occurs in a "
                "source and its target; put the source language in the first column, or use "
                "--lexicon none."
            )
        return coverage

    def _words_of(self, rows: Sequence[Row], side: str) -> tf.RaggedTensor:
        """Cuts texts as an encoder-decoder does, and folds their words as the entries are."""
        words = row_words(rows, self._max_words, FIRST_SPLITTER, side).raw
        return words.with_values(fold(words.values))

    def _nodes(self, pair: tuple[str, str]) -> tuple[int, ...]:
        return tuple(side.nodes[text] for side, text in zip(self._sides, pair, strict=True))

    def _link_row(self, in_source: Found, in_target: Found, links: Links) -> bool:
        candidates = [
            (_length(in_source[source]) + _length(in_target[target]), weight, source, target)
            for source in in_source
            for target, weight in self._weights.get(source, {}).items()
            if target in in_target
        ]
        for _, weight, source, target in sorted(candidates, reverse=True):
            self._matched.add((source, target))
            ours = [s for s in in_source[source] if set(links.source[s]) <= {0, source}]
            free = [s for s in in_target[target] if not links.target[s].any()]
            for span in ours if free else ():
                links.source[span] = source
            for span in free if ours else ():
                links.target[span], links.weights[span] = source, weight
        return bool(candidates)


class _Side:
    """A glossary's phrases in one language. They are plain text, and never patterns."""

    def __init__(self, texts: list[str]):
        texts = list(dict.fromkeys(texts))
        self._table = PhraseTable(plain_phrases(texts))
        self.nodes = dict(zip(texts, self._table.nodes.tolist(), strict=True))

    def find(self, words: tf.RaggedTensor) -> list[Found]:
        rows, ends = words.value_rowids().numpy(), set(self.nodes.values())
        walk = self._table.walk(self._table.word_ids(words.values), rows)
        found: list[Found] = [defaultdict(list) for _ in range(words.nrows())]
        for start, length, node in zip(*(part.numpy().tolist() for part in walk), strict=True):
            if node in ends:
                found[rows[start]][node].append(slice(start, start + length))
        return found


def _length(spans: list[slice]) -> int:
    return spans[0].stop - spans[0].start
