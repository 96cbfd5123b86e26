"""Builds untrained classifiers around one encoder, and finds a draft's entries among words."""

import functools
import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sana.corpus.dataset import Dataset
from sana.corpus.labels import UNLABELLED
from sana.corpus.lexicons.entry_table import EntryTable
from sana.corpus.lexicons.phrases import folded_phrases
from sana.corpus.lexicons.spans import Located
from sana.corpus.lexicons.word_list import IGNORE, Entry, WordList
from sana.corpus.reading.row import Row
from sana.corpus.words import Words, split_texts
from sana.models.classifier.text_classifier import TextClassifier
from sana.training.classification.starting_point import new_outline, starting_model
from sana.training.frozen.meanings import Meanings, class_meanings
from sana.training.task import Start
from sana.workbench.background import listening
from sana.workbench.draft import Draft, Listed, Side
from sana.workbench.settings import Settings

_table = functools.lru_cache(2)(EntryTable)


class FoldedList(NamedTuple):
    """In the order that training has them, so that one search of the texts serves both."""

    phrases: tuple[str, ...]
    entries: list[str]  # For each, the entry as typed.
    weights: np.ndarray  # For each, its annotation.


class Models:
    def __init__(self, settings: Settings):
        self.settings, self._config = settings, settings.config(_reading_draft([]))
        self._plain: TextClassifier | None = None
        self._last: dict[str, tuple[Draft, TextClassifier]] = {}
        self._folded: dict[str, str] = {}
        self._list: tuple[dict, FoldedList] | None = None
        self._meanings: tuple[tuple, Meanings] | None = None
        self._loading = threading.Lock()
        self.split([""])  # Two threads must not trace the splitter at once.

    @property
    def plain(self) -> TextClassifier:
        """A model that ignores no word. The first call loads the encoder."""
        with self._loading:
            if self._plain is None:
                rows = Dataset.of([Row(0, "", UNLABELLED)])
                self._plain = starting_model(rows, WordList(), Start(), self._config)
            return self._plain

    def of(self, draft: Draft) -> TextClassifier:
        return self._built("model", replace(draft, labels={}))

    def reader(self, draft: Draft) -> TextClassifier:
        """Returns one that only reads as the draft's does. That needs no classes."""
        return self._built("reader", _reading_draft(draft.hiding))

    def meanings(self, draft: Draft) -> Meanings:
        """Encodes the classes' names and descriptions, unless they are as they last were."""
        inputs, last = (
            (draft.classes, self.settings.other_class(draft), draft.hiding),
            self._meanings,
        )
        if not last or last[0] != inputs:
            last = self._meanings = inputs, class_meanings(self.of(draft))
        return last[1]

    def split(self, texts: Sequence[str]) -> Words:
        return split_texts(texts, self._config.read_words, self._config.splitter)

    def find(self, phrases: tuple[str, ...], words: Words) -> tuple[np.ndarray, np.ndarray]:
        """Returns each matched word's place among all the words, and its folded phrase's number."""
        found = _table(phrases, self._config.read_words).find(Located.of(words))
        return np.asarray(found[0]), np.asarray(found[1])

    def folded(self, entries: Sequence[str]) -> tuple[str, ...]:
        known = self._folded
        if new := [entry for entry in entries if entry not in known]:
            known = known | dict(zip(new, folded_phrases(new, self._config.splitter), strict=True))
        return tuple(known[entry] for entry in entries)

    def folded_list(self, draft: Draft) -> FoldedList:
        if (last := self._list) and last[0] is draft.entries:
            return last[1]
        entries, weights = draft.entries, draft.word_list.weights
        typed = sorted(entries, key=lambda e: (entries[e].always, entries[e].ignored))
        self._folded = folded = dict(zip(typed, self.folded(typed), strict=True))
        strongest = {phrase: entry for entry, phrase in folded.items() if phrase}
        phrases = sorted(strongest)
        named = [strongest[phrase] for phrase in phrases]
        found = FoldedList(
            tuple(phrases), named, np.array([weights.get(e, 0) for e in named], "f4")
        )
        self._list = entries, found
        return found

    def _built(self, role: str, draft: Draft) -> TextClassifier:
        """Most edits change nothing of it, so the last one often serves again."""
        last = self._last.get(role)
        if not last or last[0] != draft:
            config = self.settings.config(draft)
            with listening():  # The page has its own words for what this warns of.
                outline = new_outline({*draft.classes}, draft.word_list, config)
            last = self._last[role] = draft, TextClassifier(self.plain.encoder, outline)
        return last[1]


def _reading_draft(hiding: list[Entry]) -> Draft:
    sides = {line.text: Side("yes", 1, True) if line.always else Side(IGNORE) for line in hiding}
    return Draft({"no": "", "yes": ""}, {text: Listed((side,)) for text, side in sides.items()})
