"""Applies an annotation source to batches of words, and keeps count of its coverage."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from sana.core.errors import SanaError, quote_all
from sana.corpus.checks import no_rationales
from sana.corpus.lexicons.matching import LexiconMatcher, span_annotation
from sana.corpus.lexicons.word_list import WordList


class Annotator:
    def __init__(self, source: str, word_list: WordList):
        self._source = source
        entries = word_list.weights | dict.fromkeys(word_list.ignored, 0.0)
        self._entries = len(entries)
        self._matcher = LexiconMatcher(entries) if entries else None
        self._rows = self._marked_rows = self._words = self._marked_words = 0

    def annotate(
        self,
        words: tf.RaggedTensor,
        starts: tf.RaggedTensor,
        ends: tf.RaggedTensor,
        spans: Sequence[Sequence[Sequence[int]]],
    ) -> np.ndarray:
        """Returns the paper's A for each of `words.values`. `spans` are rationales or entities."""
        if self._matcher:
            return self._matcher.annotate(words)
        return span_annotation(starts, ends, spans if self._source in ("rationales", "ner") else [])

    def count(self, annotation: np.ndarray, words: tf.RaggedTensor) -> None:
        marked = annotation > 0
        self._rows += int(words.nrows())
        self._marked_rows += len(np.unique(words.value_rowids().numpy()[marked]))
        self._words += len(marked)
        self._marked_words += int(marked.sum())

    def report(self) -> dict[str, Any]:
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
