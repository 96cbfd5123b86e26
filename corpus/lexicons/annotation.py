"""Gives each word of a text the paper's annotation A, and keeps count of the coverage."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, TypedDict

import numpy as np

from sana.core.config import LATEST_SPLITTER
from sana.core.errors import SanaError, quote_all
from sana.corpus.checks import no_rationales
from sana.corpus.lexicons.matching import LexiconMatcher, span_annotation
from sana.corpus.lexicons.spans import Located
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.reading.row import Marks, Row
from sana.corpus.words import by_row, row_words


class Coverage(TypedDict):
    source: str
    entries: int
    matched_entries: int
    unmatched: list[str]
    row_coverage: float
    word_coverage: float


class Tally(NamedTuple):
    """What a marker has found so far. The tallies of shards add up."""

    unmatched: list[str]
    counts: np.ndarray  # Rows, marked rows, words and marked words.

    @classmethod
    def total(cls, tallies: Sequence["Tally"]) -> "Tally":
        nowhere = set.intersection(*(set(tally.unmatched) for tally in tallies))
        unmatched = [entry for entry in tallies[0].unmatched if entry in nowhere]
        return cls(unmatched, np.sum([tally.counts for tally in tallies], 0))

    @property
    def marked_words(self) -> int:
        return int(self.counts[3])

    def coverage(self, source: str, entries: int) -> Coverage:
        rows, marked_rows, words, marked_words = self.counts.tolist()
        return {
            "source": source,
            "entries": entries,
            "matched_entries": entries - len(self.unmatched),
            "unmatched": self.unmatched,
            "row_coverage": marked_rows / max(rows, 1),
            "word_coverage": marked_words / max(words, 1),
        }


class Marker(Protocol):
    """Marks the words of rows, by a word list or a glossary. A copy starts a tally of its own."""

    def mark(self, rows: Sequence[Row]) -> list[Marks]: ...

    def tally(self) -> Tally: ...

    def report(self, tally: Tally | None = None) -> Coverage: ...


class Annotator:
    """Marks the words that a list holds, or those within the `spans` found for each row."""

    def __init__(
        self,
        source: str,
        word_list: WordList,
        max_words: int,
        spans: Callable[[Sequence[Row]], list] | None = None,
        splitter: int = LATEST_SPLITTER,
    ):
        self._source, self._max_words, self._spans = source, max_words, spans
        self._word_list, self._splitter = word_list, splitter
        entries = word_list.weights | dict.fromkeys(word_list.ignored, 0.0)
        self._entries = len(entries)
        self._matcher = LexiconMatcher(entries, splitter, max_words) if entries else None
        self._counts = np.zeros(4, int)

    def __reduce__(self) -> tuple:
        given = self._source, self._word_list, self._max_words, self._spans, self._splitter
        return Annotator, given

    def mark(self, rows: Sequence[Row]) -> list[Marks]:
        words = row_words(rows, self._max_words, self._splitter)
        if self._matcher:
            flat = self._matcher.annotate(Located.of(words))
        else:
            flat = span_annotation(
                words.starts, words.ends, self._spans(rows) if self._spans else []
            )
        return self.counted(by_row(flat, words.folded))

    def counted(self, annotations: list[np.ndarray]) -> list[Marks]:
        """Adds some rows' annotations to the coverage, and returns them as marks."""
        marked = list(map(np.count_nonzero, annotations))
        words = sum(map(len, annotations))
        self._counts += len(marked), np.count_nonzero(marked), words, sum(marked)
        return [{"annotation": annotation} for annotation in annotations]

    def tally(self) -> Tally:
        return Tally(self._matcher.unmatched() if self._matcher else [], self._counts)

    def report(self, tally: Tally | None = None) -> Coverage:
        """Returns the coverage, or raises if a source that should mark words marked none."""
        coverage = (tally or self.tally()).coverage(self._source, self._entries)
        unmatched, is_marked = coverage["unmatched"], coverage["word_coverage"] > 0
        if not is_marked and self._source == "rationales":
            raise no_rationales()
        if not is_marked and self._source == "ner":
            raise SanaError(
                "--lexicon ner found no named entity in the texts; check that they keep their "
                "capital letters, or name another model with supervision.entity_model."
            )
        if self._matcher and len(unmatched) == self._entries:
            raise SanaError(
                f"No entry of {self._source} ({quote_all(unmatched, 5)}) matches a word in the "
                "texts; check the list's language and spelling, or use --lexicon none."
            )
        return coverage


def rationales(rows: Sequence[Row]) -> list:
    return [row.rationale or [] for row in rows]
