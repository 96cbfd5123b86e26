"""Texts as numbered words, with each word's push toward its text's class."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import tensorflow as tf

from sana.core.config import LATEST_SPLITTER
from sana.corpus.lexicons.entry_table import EntryTable
from sana.corpus.lexicons.phrases import folded_phrases
from sana.corpus.lexicons.spans import Located
from sana.corpus.words import encode, fold
from sana.serving.runtime.prediction import Prediction


@dataclass(frozen=True)
class Passages:
    """`words` and `pushes` hold every text's values end to end. A place is an index into them."""

    spellings: list[str]  # Folded, and sorted.
    words: np.ndarray  # Indices into `spellings`.
    pushes: np.ndarray
    lengths: np.ndarray  # (texts,)
    splitter: int = LATEST_SPLITTER  # The one that folded the spellings.
    # Patterns need the texts as typed, and each word's start and end there.
    sources: np.ndarray | None = None
    spans: np.ndarray | None = None

    @classmethod
    def of(cls, predictions: Sequence[Prediction], texts: list[str] | None = None) -> "Passages":
        """Takes the pushes toward each prediction's own label."""
        evidence = [word for prediction in predictions for word in prediction.evidence]
        folded = fold(encode([word.text for word in evidence])).numpy()
        spellings, words = np.unique(folded, return_inverse=True)
        return cls(
            [spelling.decode() for spelling in spellings],
            words,
            np.array([word.contribution for word in evidence], float),
            np.array([len(prediction.evidence) for prediction in predictions], int),
            sources=None if texts is None else np.array(texts, object),
            spans=np.array([(word.start, word.end) for word in evidence], int).reshape(-1, 2),
        )

    @cached_property
    def texts(self) -> np.ndarray:
        """The text of each place."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def take(self, texts: np.ndarray) -> "Passages":
        lengths, starts = self.lengths[texts], (self.lengths.cumsum() - self.lengths)[texts]
        places = np.repeat(starts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())
        taken = replace(self, words=self.words[places], pushes=self.pushes[places], lengths=lengths)
        if self.sources is None or self.spans is None:
            return taken
        return replace(taken, sources=self.sources[texts], spans=self.spans[places])

    def covered_by(self, entries: Iterable[str]) -> np.ndarray:
        """Returns True for each place that is part of an entry."""
        return np.bincount(self._find(list(entries))[0], minlength=len(self.words)) > 0

    def holders(self, entries: Iterable[str]) -> Iterator[tuple[str, np.ndarray]]:
        """Yields each entry that occurs, with the texts that hold it. Of two alike, the first."""
        entries = list(entries)
        phrases = folded_phrases(entries, self.splitter)
        entries = list(dict(zip(phrases[::-1], entries[::-1], strict=True)).values())
        places, numbers = self._find(entries)
        numbers, texts = np.unique(np.stack([numbers, self.texts[places]]), axis=1)
        found, firsts = np.unique(numbers, return_index=True)
        return zip((entries[number] for number in found), np.split(texts, firsts[1:]), strict=False)

    def _find(self, entries: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Returns each word of each match, as its place and its entry."""
        table = EntryTable(folded_phrases(entries, self.splitter), self.lengths.max(initial=0))
        located = Located(encode(self.spellings), self.words, tf.constant(self.texts))
        if table.has_patterns and self.sources is not None and self.spans is not None:
            located = located.within(encode(self.sources), *self.spans.astype(np.int64).T)
        places, numbers, _ = table.find(located)
        return places.numpy(), numbers.numpy()
