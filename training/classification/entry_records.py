"""How each entry of a word list fared in the counterfactual tests."""

from typing import NamedTuple

import numpy as np

from sana.corpus.lexicons.phrases import folded_phrases
from sana.corpus.lexicons.word_list import WordList
from sana.training.classification.entry_finder import EntryFinder
from sana.training.rules import Outcome

_PASSING_MARGIN = -0.05  # An entry has half its trust here.


class Record(NamedTuple):
    """The training texts that hold an entry, that tested it, and in which it passed."""

    seen: int
    tested: int
    passed: int
    chance: float = 0.0  # The share of its tests that luck alone would pass.
    margin: float | None = None  # How much nearer it lies to its class than to any other.


def entry_records(
    word_list: WordList,
    finder: EntryFinder,
    outcomes: np.ndarray,
    chances: np.ndarray,
    margins: dict[str, float],
) -> dict[str, Record]:
    """Counts by text. In a text, an entry has the best outcome among its words and its repeats.

    An entry whose folded phrase has one of `margins` was tested as a whole, and that decides.
    """
    phrases = folded_phrases(list(word_list.weights), finder.outline.splitter)
    hits, size = finder.hits(phrases), len(phrases)
    results, pairs = outcomes[hits.words], hits.texts * size + hits.phrases
    counts = [
        np.bincount(np.unique(pairs[results >= level]) % size, None, size) for level in Outcome
    ]
    is_tested = results != Outcome.UNTESTED
    luck = np.bincount(hits.phrases, chances[hits.words] * is_tested, size)
    luck = luck / np.bincount(hits.phrases, is_tested, size).clip(1)

    def record(number: int) -> Record:
        seen, tested, passed = (int(level[number]) for level in counts)
        if (margin := margins.get(phrases[number])) is None:
            return Record(seen, tested, passed, float(luck[number]))
        return Record(seen, tested, tested if margin >= _PASSING_MARGIN else 0, 0.0, margin)

    return {entry: record(number) for number, entry in enumerate(word_list.weights)}
