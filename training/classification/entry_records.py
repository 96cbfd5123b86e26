"""How each entry of a word list fared in the counterfactual tests."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from sana.core.config import LATEST_SPLITTER
from sana.corpus.lexicons.matching import LexiconMatcher
from sana.corpus.lexicons.phrases import folded_phrases
from sana.corpus.lexicons.word_list import WordList
from sana.training.rows import Rows
from sana.training.rules import Outcome

_CHUNK_WORDS = 2_000_000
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
    train: Rows,
    outcomes: np.ndarray,
    chances: np.ndarray,
    margins: dict[str, float],
    splitter: int = LATEST_SPLITTER,
) -> dict[str, Record]:
    """Counts by text. In a text, an entry has the best outcome among its words and its repeats.

    An entry whose folded phrase has one of `margins` was tested as a whole, and that decides.
    """
    if not word_list.weights:
        return {}
    matcher = LexiconMatcher(word_list.weights, splitter)
    ids, starts = matcher.word_ids(tf.constant(train.tables["folded"], tf.string)), train.starts
    size = max(matcher.nodes.values()) + 1
    counts, luck, tests = np.zeros((len(Outcome), size), int), np.zeros(size), np.zeros(size)
    for run in train.runs(_CHUNK_WORDS):
        lengths = train.lengths[run]
        span = slice(starts[run[0]], starts[run[0]] + lengths.sum())
        texts, results = np.repeat(np.arange(len(run)), lengths), outcomes[span]
        for length, firsts, nodes in matcher.matches(ids[train.per_word["word"][span]], lengths):
            best = np.max([results[firsts + offset] for offset in range(length)], 0)
            for level in Outcome:
                pairs = np.unique((texts[firsts] * size + nodes)[best >= level])
                counts[level] += np.bincount(pairs % size, minlength=size)
            tested = results[firsts] != Outcome.UNTESTED
            luck += np.bincount(nodes, chances[span][firsts] * tested, size)
            tests += np.bincount(nodes, tested, size)
    phrases = dict(zip(matcher.nodes, folded_phrases(list(matcher.nodes), splitter), strict=True))

    def record(entry: str, node: int) -> Record:
        (seen, tested, passed), margin = counts[:, node].tolist(), margins.get(phrases[entry])
        if margin is None:
            return Record(seen, tested, passed, float(luck[node] / max(tests[node], 1)))
        return Record(seen, tested, tested if margin >= _PASSING_MARGIN else 0, 0.0, margin)

    return {entry: record(entry, node) for entry, node in matcher.nodes.items()}
