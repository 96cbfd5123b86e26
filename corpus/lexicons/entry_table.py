"""Finds a list's entries in the graph, whether they are phrases or patterns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from sana.corpus.lexicons.pattern_table import PatternTable
from sana.corpus.lexicons.patterns import is_pattern_key
from sana.corpus.lexicons.phrases import PhraseTable
from sana.corpus.lexicons.spans import Located, Spans
from sana.corpus.words import runs


class Found(NamedTuple):
    """Each word of each match."""

    places: tf.Tensor
    entries: tf.Tensor
    shares: tf.Tensor  # 1, but the words of a placeholder or an expression share 1 among them.

    def where(self, condition: tf.Tensor) -> "Found":
        chosen = tf.where(condition)[:, 0]
        return Found(*(tf.gather(part, chosen) for part in self))


class EntryTable:
    """Takes `folded_phrases`, the `limit` of `TextSearch.spans` and `PhraseTable`'s `literal`."""

    def __init__(self, phrases: Sequence[str], limit: int | None = 2**31, literal: bool = False):
        is_pattern = np.array(list(map(is_pattern_key, phrases)), bool)
        self._plain_numbers, self._pattern_numbers = (
            np.flatnonzero(chosen).astype(np.int32) for chosen in (~is_pattern, is_pattern)
        )
        plain, keys = (
            [phrases[n] for n in own] for own in (self._plain_numbers, self._pattern_numbers)
        )
        self._patterns = PatternTable(keys, limit) if keys else None
        # One walk finds the plain phrases and those within patterns.
        self._phrases = PhraseTable(
            [*plain, *(self._patterns.phrases if self._patterns else ())], literal
        )

    @property
    def has_patterns(self) -> bool:
        return self._patterns is not None

    def resources(self) -> list:
        """Returns what an export must keep."""
        return [self._phrases.table]

    def find(self, located: Located, kept: tf.Tensor | None = None) -> Found:
        """Returns places among the `kept` words. Phrases see only those, and patterns see all."""
        ids, plain = (
            located.looked_up(self._phrases.word_ids(located.spellings)),
            len(self._plain_numbers),
        )
        if self._patterns or kept is None:
            phrases = everywhere = Spans(*self._phrases.spans(ids, located.rows))
        if kept is not None:
            places = tf.where(kept)[:, 0]
            phrases = Spans(
                *self._phrases.spans(tf.gather(ids, places), tf.gather(located.rows, places))
            )
        phrases = phrases.where(phrases.numbers < plain) if self._patterns else phrases
        places, owners = runs(phrases.starts, phrases.ends)
        entries = tf.gather(self._plain_numbers, tf.gather(phrases.numbers, owners))
        found = Found(places, entries, tf.ones_like(places, tf.float32))
        if not self._patterns:
            return found

        pieces = everywhere._replace(numbers=everywhere.numbers - plain)
        places, patterns, shares = self._patterns.find(located, pieces.where(pieces.numbers >= 0))
        others = Found(places, tf.gather(self._pattern_numbers, patterns), shares)
        if kept is not None:
            others = others.where(tf.gather(kept, others.places))
            among_kept = tf.cumsum(tf.cast(kept, tf.int64), exclusive=True)
            others = others._replace(places=tf.gather(among_kept, others.places))
        return Found(*(tf.concat(list(pair), 0) for pair in zip(found, others, strict=True)))
