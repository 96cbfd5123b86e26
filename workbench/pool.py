"""Some texts as the encoder reads them."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from sana.corpus.lexicons.word_list import Entry
from sana.models.classifier.familiarity import Familiarity
from sana.training.classification.entry_finder import EntryFinder, Hits
from sana.training.classification.text_rows import word_rows
from sana.training.frozen.score import unfamiliar
from sana.training.frozen.states import States, encode, unit
from sana.workbench.draft import Draft
from sana.workbench.models import Models


@dataclass(frozen=True, eq=False)
class Pool:
    ids: np.ndarray  # The id of each text of `states`.
    hiding: list[Entry]  # As in the draft that it was encoded for.
    states: States
    kept: np.ndarray  # For each word of the texts, whether it is not ignored.
    bounds: np.ndarray  # Where each text's words start in `kept`, and where the last one's end.
    spans: np.ndarray  # (words, 2): where each of those words starts and ends in its text.
    finder: EntryFinder | None  # Over all the words. None if `states` has them all.
    is_whole: bool = True  # Otherwise more texts are being encoded.
    _unfamiliar: dict[str, tuple[Familiarity, np.ndarray]] = field(default_factory=dict)

    @classmethod
    def of(
        cls, ids: np.ndarray, texts: list[str], draft: Draft, models: Models, cache: Path | None
    ) -> "Pool":
        words, model = models.split(texts), models.reader(draft)
        states = encode(word_rows(model, words), model, cache=cache)
        kept, bounds = model.ignored.kept(words).numpy(), words.folded.row_splits.numpy()
        spans = np.c_[words.starts.values, words.ends.values].astype(np.int32)
        finder = (
            None if kept.all() else EntryFinder.of(word_rows(models.plain, words), models.plain)
        )
        return cls(ids, draft.hiding, states, kept, bounds, spans, finder)

    def places(self, ids: Sequence[int] | np.ndarray) -> np.ndarray:
        return places_among(self.ids, ids)

    def take(self, places: np.ndarray) -> "Pool":
        """Returns some of the texts, to be scored. They share this pool's table of states."""
        lengths = np.diff(self.bounds)[places]
        bounds = np.r_[0, lengths.cumsum()]
        words = np.arange(bounds[-1]) + (self.bounds[places] - bounds[:-1]).repeat(lengths)
        parts = self.states.take(places), self.kept[words], bounds, self.spans[words]
        return Pool(self.ids[places], self.hiding, *parts, None)

    @cached_property
    def hits(self) -> Callable[[tuple[str, ...]], Hits]:
        """Finds folded phrases among all the words, ignored ones included."""
        return functools.lru_cache(4)(self.finder.hits) if self.finder else self.states.hits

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
        return self.states.means.mean(0)

    @cached_property
    def directions(self) -> np.ndarray:
        """Texts of like meaning have a high product."""
        return self.directions_of(self.states)

    def directions_of(self, states: States) -> np.ndarray:
        return unit(states.means - self.centre)


def places_among(ids: np.ndarray, wanted: Sequence[int] | np.ndarray) -> np.ndarray:
    """Returns each wanted id's place in `ids`, or -1."""
    wanted = np.asarray(wanted, int)
    table = np.full(max(ids.max(initial=0), wanted.max(initial=0)) + 1, -1)
    table[ids] = np.arange(len(ids))
    return table[wanted]
