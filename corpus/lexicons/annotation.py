"""Gives each word of a text the paper's annotation A, and keeps count of the coverage."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypedDict

import numpy as np

from sana.core.config import LATEST_SPLITTER
from sana.core.errors import SanaError, quote_all
from sana.corpus.checks import no_rationales
from sana.corpus.lexicons.matching import LexiconMatcher, span_annotation
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.reading.reader import Marks, Row
from sana.corpus.words import by_row, split_texts


class Coverage(TypedDict):
    source: str
    entries: int
    matched_entries: int
    unmatched: list[str]
    row_coverage: float
    word_coverage: float


class Marker(Protocol):
    """Marks the words of rows, by a word list or a glossary."""

    def mark(self, rows: Sequence[Row]) -> list[Marks]: ...

    def report(self) -> Coverage: ...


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
        self._splitter = splitter
        entries = word_list.weights | dict.fromkeys(word_list.ignored, 0.0)
        self._entries = len(entries)
        self._matcher = LexiconMatcher(entries, splitter) if entries else None
        self._rows = self._marked_rows = self._words = self._marked_words = 0

    def mark(self, rows: Sequence[Row]) -> list[Marks]:
        words = split_texts([row.text for row in rows], self._max_words, self._splitter)
        if self._matcher:
            flat = self._matcher.annotate(words.folded)
        else:
            flat = span_annotation(
                words.starts, words.ends, self._spans(rows) if self._spans else []
            )
        return self.counted(by_row(flat, words.folded))

    def counted(self, annotations: list[np.ndarray]) -> list[Marks]:
        """Adds some rows' annotations to the coverage, and returns them as marks."""
        marked = list(map(np.count_nonzero, annotations))
        self._rows += len(marked)
        self._marked_rows += np.count_nonzero(marked)
        self._words += sum(map(len, annotations))
        self._marked_words += sum(marked)
        return [{"annotation": annotation} for annotation in annotations]

    def report(self) -> Coverage:
        """Returns the coverage, or raises if a source that should mark words marked none."""
        unmatched = self._matcher.unmatched() if self._matcher else []
        if not self._marked_words and self._source == "rationales":
            raise no_rationales()
        if not self._marked_words and self._source == "ner":
            raise SanaError(
                "--lexicon ner found no named entity in the texts; check that they keep their "
                "capital letters, or name another model with supervision.entity_model."
            )
        if self._matcher and len(unmatched) == self._entries:
            raise SanaError(
                f"No entry of {self._source} ({quote_all(unmatched, 5)}) matches a word in the "
                "texts; check the list's language and spelling, or use --lexicon none."
            )
        return {
            "source": self._source,
            "entries": self._entries,
            "matched_entries": self._entries - len(unmatched),
            "unmatched": unmatched,
            "row_coverage": self._marked_rows / max(self._rows, 1),
            "word_coverage": self._marked_words / max(self._words, 1),
        }


def rationales(rows: Sequence[Row]) -> list:
    return [row.rationale or [] for row in rows]
