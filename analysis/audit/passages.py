"""Texts as numbered words, with each word's push toward its text's class."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import tensorflow as tf

from sana.core.config import LATEST_SPLITTER
from sana.corpus.lexicons.matching import LexiconMatcher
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

    @classmethod
    def of(cls, predictions: Sequence[Prediction]) -> "Passages":
        """Takes the pushes toward each prediction's own label."""
        evidence = [word for prediction in predictions for word in prediction.evidence]
        folded = fold(encode([word.text for word in evidence])).numpy()
        spellings, words = np.unique(folded, return_inverse=True)
        return cls(
            [spelling.decode() for spelling in spellings],
            words,
            np.array([word.contribution for word in evidence], float),
            np.array([len(prediction.evidence) for prediction in predictions], int),
        )

    @cached_property
    def texts(self) -> np.ndarray:
        """The text of each place."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def take(self, texts: np.ndarray) -> "Passages":
        lengths, starts = self.lengths[texts], (self.lengths.cumsum() - self.lengths)[texts]
        places = np.repeat(starts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())
        return replace(self, words=self.words[places], pushes=self.pushes[places], lengths=lengths)

    def ragged(self) -> tf.RaggedTensor:
        words = tf.gather(encode(self.spellings), self.words)
        return tf.RaggedTensor.from_row_lengths(words, self.lengths)

    def covered_by(self, entries: Iterable[str]) -> np.ndarray:
        """Returns True for each place that is part of an entry."""
        if weights := dict.fromkeys(entries, 1.0):
            return LexiconMatcher(weights, self.splitter).annotate(self.ragged()) > 0
        return np.zeros(len(self.words), bool)

    def holders(self, entries: Iterable[str]) -> Iterator[tuple[str, np.ndarray]]:
        """Yields each entry that occurs, with the texts that hold it."""
        if not (weights := dict.fromkeys(entries, 1.0)):
            return
        matcher = LexiconMatcher(weights, self.splitter)
        ids, names = matcher.word_ids(encode(self.spellings)), matcher.nodes.items()
        entry_of = {node: entry for entry, node in reversed(names)}
        for _, starts, nodes in matcher.matches(ids[self.words], self.lengths):
            for node in entry_of.keys() & set(nodes.tolist()):
                yield entry_of[node], np.unique(self.texts[starts[nodes == node]])
