"""Some texts as the encoder reads them, and the untrained classifiers that read them so."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from sana.corpus.dataset import Dataset
from sana.corpus.labels import UNLABELLED
from sana.corpus.lexicons.phrases import folded_phrases
from sana.corpus.lexicons.word_list import IGNORE, Entry, WordList
from sana.corpus.reading.reader import Row
from sana.corpus.words import Words, split_texts
from sana.models.classifier.familiarity import Familiarity
from sana.models.classifier.text_classifier import TextClassifier
from sana.training.classification.entry_finder import EntryFinder, Hits
from sana.training.classification.starting_point import new_outline, starting_model
from sana.training.classification.text_rows import word_rows
from sana.training.frozen.score import unfamiliar
from sana.training.frozen.states import States, encode, unit
from sana.training.task import Start
from sana.workbench.background import listening
from sana.workbench.draft import Draft, Listed, Side
from sana.workbench.settings import Settings


class Models:
    """Builds untrained classifiers around one encoder."""

    def __init__(self, settings: Settings):
        self.settings, blank = settings, _reading_draft([])
        rows = Dataset.of([Row(0, "", UNLABELLED)])
        self.plain = starting_model(rows, WordList(), Start(), settings.config(blank))
        self._last: dict[str, tuple[Draft, TextClassifier]] = {}
        self._folded: dict[str, str] = {}

    def of(self, draft: Draft) -> TextClassifier:
        return self._built("model", replace(draft, labels={}))

    def reader(self, draft: Draft) -> TextClassifier:
        """Returns one that only reads as the draft's does. That needs no classes."""
        return self._built("reader", _reading_draft(draft.hiding))

    def split(self, texts: Sequence[str]) -> Words:
        return split_texts(texts, self.plain.outline.max_words, self.plain.outline.splitter)

    def finder(self, words: Words) -> EntryFinder:
        """It finds entries among all the words, ignored ones included."""
        return EntryFinder.of(word_rows(self.plain, words), self.plain)

    def folded(self, entries: Sequence[str]) -> tuple[str, ...]:
        """Returns `folded_phrases`. Those of a long list are remembered."""
        known = self._folded
        new = [entry for entry in entries if entry not in known]
        known = known | dict(
            zip(new, folded_phrases(new, self.plain.outline.splitter), strict=True)
        )
        if new and 2 * len(entries) > len(self._folded):
            self._folded = {entry: known[entry] for entry in entries}
        return tuple(known[entry] for entry in entries)

    def _built(self, role: str, draft: Draft) -> TextClassifier:
        """Most edits change nothing of it, so the last one often serves again."""
        last = self._last.get(role)
        if not last or last[0] != draft:
            config = self.settings.config(draft)
            with listening():  # The page has its own words for what this warns of.
                outline = new_outline({*draft.classes}, draft.word_list, config)
            last = self._last[role] = draft, TextClassifier(self.plain.encoder, outline)
        return last[1]


@dataclass(frozen=True, eq=False)
class Pool:
    ids: np.ndarray  # The id of each text of `states`.
    hiding: list[Entry]  # As in the draft that it was encoded for.
    states: States
    kept: np.ndarray  # For each word of the texts, whether it is not ignored.
    bounds: np.ndarray  # Where each text's words start in `kept`, and where the last one's end.
    finder: EntryFinder | None  # None in a part of a pool.
    is_whole: bool = True  # Otherwise more texts are being encoded.
    _unfamiliar: dict[str, tuple[Familiarity, np.ndarray]] = field(default_factory=dict)

    @classmethod
    def of(
        cls, ids: np.ndarray, texts: list[str], draft: Draft, models: Models, cache: Path | None
    ) -> "Pool":
        words, model = models.split(texts), models.reader(draft)
        states = encode(word_rows(model, words), model, cache=cache)
        kept, bounds = model.ignored.kept(words).numpy(), words.folded.row_splits.numpy()
        return cls(ids, draft.hiding, states, kept, bounds, models.finder(words))

    def places(self, ids: Sequence[int] | np.ndarray) -> np.ndarray:
        return places_among(self.ids, ids)

    def take(self, places: np.ndarray) -> "Pool":
        """Returns some of the texts. They share this pool's table of states."""
        kept = [self.kept[self.bounds[place] : self.bounds[place + 1]] for place in places]
        bounds = np.r_[0, np.cumsum([len(part) for part in kept])].astype(int)
        states = self.states.take(places)
        return Pool(self.ids[places], self.hiding, states, np.concatenate(kept), bounds, None)

    @cached_property
    def hits(self) -> "functools._lru_cache_wrapper[Hits]":
        """Finds folded phrases among all the words."""
        assert self.finder
        return functools.lru_cache(4)(self.finder.hits)

    def unfamiliar(self, familiarity: Familiarity | None) -> np.ndarray:
        """Many sets of answers share one familiarity, so the last result is kept."""
        if familiarity is None:
            return np.zeros(len(self.ids), bool)
        last = self._unfamiliar.get("last")
        if not last or last[0] is not familiarity:
            last = self._unfamiliar["last"] = familiarity, unfamiliar(familiarity, self.states)
        return last[1]

    def holders(self, phrase: str) -> np.ndarray:
        """Returns the ids of the texts that a folded phrase matches."""
        return self.ids[np.unique(self.hits((phrase,)).texts)]

    @cached_property
    def centre(self) -> np.ndarray:
        return self._means(self.states).mean(0)

    @cached_property
    def directions(self) -> np.ndarray:
        """Texts of like meaning have a high product."""
        return self.directions_of(self.states)

    def directions_of(self, states: States) -> np.ndarray:
        return unit(self._means(states) - self.centre)

    @staticmethod
    def _means(states: States) -> np.ndarray:
        return states.pooling(np.zeros(states.features, np.float32)).pooled


def places_among(ids: np.ndarray, wanted: Sequence[int] | np.ndarray) -> np.ndarray:
    """Returns each wanted id's place in `ids`, or -1."""
    wanted = np.asarray(wanted, int)
    table = np.full(max(ids.max(initial=0), wanted.max(initial=0)) + 1, -1)
    table[ids] = np.arange(len(ids))
    return table[wanted]


def _reading_draft(hiding: list[Entry]) -> Draft:
    sides = {line.text: Side("yes", 1, True) if line.always else Side(IGNORE) for line in hiding}
    return Draft({"no": "", "yes": ""}, {text: Listed((side,)) for text, side in sides.items()})
