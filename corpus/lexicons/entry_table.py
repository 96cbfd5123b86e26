"""Finds a list's entries in the graph, whether they are phrases or patterns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from sana.corpus.lexicons.patterns import GAP_WORDS, is_pattern_key, pieces_of
from sana.corpus.lexicons.phrases import Groups, PhraseTable
from sana.corpus.lexicons.spans import Expressions, Located, Spans, placeholder_spans
from sana.corpus.words import runs

_SLOT_STRIDE = 2**40  # Above any word's position.


class Found(NamedTuple):
    """Each word of each match."""

    places: tf.Tensor
    entries: tf.Tensor
    shares: tf.Tensor  # 1, but the words of a placeholder or an expression share 1 among them.

    def where(self, condition: tf.Tensor) -> "Found":
        chosen = tf.where(condition)[:, 0]
        return Found(*(tf.gather(part, chosen) for part in self))


class EntryTable:
    """Takes `folded_phrases`, the `limit` of `Expressions.spans` and `PhraseTable`'s `literal`."""

    def __init__(self, phrases: Sequence[str], limit: int | None = 2**31, literal: bool = False):
        is_pattern = np.array(list(map(is_pattern_key, phrases)), bool)
        self._plain_numbers, self._pattern_numbers = (
            np.flatnonzero(chosen).astype(np.int32) for chosen in (~is_pattern, is_pattern)
        )
        self._plain = PhraseTable([phrases[n] for n in self._plain_numbers], literal)
        keys = [phrases[n] for n in self._pattern_numbers]
        self._patterns = _PatternTable(keys, limit) if keys else None

    @property
    def has_patterns(self) -> bool:
        return self._patterns is not None

    def resources(self) -> list:
        """Returns what an export must keep."""
        return [self._plain.table, *([self._patterns.phrases.table] if self._patterns else [])]

    def find(self, located: Located, kept: tf.Tensor | None = None) -> Found:
        """Returns places among the `kept` words. Phrases see only those, and patterns see all."""
        parts = []
        if len(self._plain_numbers) or not self._patterns:
            ids, rows = located.looked_up(self._plain.word_ids(located.spellings)), located.rows
            if kept is not None:
                ids, rows = (tf.gather(part, tf.where(kept)[:, 0]) for part in (ids, rows))
            starts, ends, numbers = self._plain.spans(ids, rows)
            places, owners = runs(starts, ends)
            entries = tf.gather(self._plain_numbers, tf.gather(numbers, owners))
            parts.append(Found(places, entries, tf.ones_like(places, tf.float32)))
        if self._patterns:
            found = self._patterns.find(located)
            if kept is not None:
                found = found.where(tf.gather(kept, found.places))
                among_kept = tf.cumsum(tf.cast(kept, tf.int64), exclusive=True)
                found = found._replace(places=tf.gather(among_kept, found.places))
            parts.append(found._replace(entries=tf.gather(self._pattern_numbers, found.entries)))
        return Found(*(tf.concat(list(part), 0) for part in zip(*parts, strict=True)))


class _PatternTable:
    """Finds each distinct piece once, and keeps the pieces that chain into a whole pattern.

    A slot is one piece of one pattern. The slots of a pattern are numbered in a row.
    """

    def __init__(self, keys: Sequence[str], limit: int | None):
        patterns = list(map(pieces_of, keys))
        slots = [piece for pieces in patterns for piece in pieces]
        expressions, self._placeholders, phrases = (
            sorted({piece.value for piece in slots if piece.kind == kind})
            for kind in ("expression", "placeholder", "words")
        )
        numbers = {piece: n for n, piece in enumerate(sorted({piece[:2] for piece in slots}))}
        self._expressions, self._limit = Expressions(expressions) if expressions else None, limit
        self.phrases, self._has_phrases = PhraseTable(phrases), bool(phrases)
        self._first_placeholder, self._first_phrase = len(expressions), len(numbers) - len(phrases)
        self._slots = Groups(np.array([numbers[piece[:2]] for piece in slots]), len(numbers))
        sizes = list(map(len, patterns))
        self._longest, self._pattern_of = max(sizes), np.arange(len(sizes)).repeat(sizes)
        self._is_last = np.r_[np.diff(self._pattern_of) > 0, True]
        self._is_first = np.roll(self._is_last, 1)
        self._is_phrase = np.array([piece.kind == "words" for piece in slots])
        gaps = np.where(self._is_first, -1, [piece.gap for piece in slots])
        self._allows = np.arange(GAP_WORDS + 1) <= gaps[:, None]  # (slots, words between)

    def find(self, located: Located) -> Found:
        pieces = self._pieces(located)
        slots, owners = self._slots.members(pieces.numbers)
        spans = Spans(tf.gather(pieces.starts, owners), tf.gather(pieces.ends, owners), slots)
        if self._longest > 1:
            spans = spans.where(self._in_a_chain(spans, located.rows))
        places, owners = runs(spans.starts, spans.ends)
        sizes = tf.cast(spans.ends - spans.starts, tf.float32)
        shares = tf.where(tf.gather(self._is_phrase, spans.numbers), 1.0, 1 / sizes)
        patterns = tf.gather(self._pattern_of, spans.numbers)
        return Found(places, tf.gather(patterns, owners), tf.gather(shares, owners))

    def _pieces(self, located: Located) -> Spans:
        parts = [
            placeholder_spans(name, number, located)
            for number, name in enumerate(self._placeholders, self._first_placeholder)
        ]
        if self._expressions:
            parts.append(self._expressions.spans(located, self._limit))
        if self._has_phrases:
            ids = located.looked_up(self.phrases.word_ids(located.spellings))
            starts, ends, numbers = self.phrases.spans(ids, located.rows)
            parts.append(Spans(starts, ends, numbers + self._first_phrase))
        return Spans(*(tf.concat(list(part), 0) for part in zip(*parts, strict=True)))

    def _in_a_chain(self, spans: Spans, rows: tf.Tensor) -> tf.Tensor:
        """Passes forward and then back, since listing the chains could take exponential time."""
        starts, ends, slots = spans
        # Texts are set further apart than any gap.
        bases = slots * _SLOT_STRIDE + (GAP_WORDS + 1) * tf.gather(rows, starts)
        wanted = (bases - _SLOT_STRIDE + starts)[:, None] - list(range(GAP_WORDS + 1))
        # A joint is where a slot ends. Each span has its own, and some that it could follow.
        joints, numbers = tf.unique(tf.concat([bases + ends, tf.reshape(wanted, [-1])], 0))
        own, before = numbers[: tf.size(starts)], numbers[tf.size(starts) :]
        before = tf.reshape(before, [-1, GAP_WORDS + 1])
        before = tf.where(tf.gather(self._allows, slots), before, tf.size(joints))

        def marked(places: tf.Tensor, condition: tf.Tensor) -> tf.Tensor:
            places = tf.gather(places, tf.where(condition)[:, 0])
            return (
                tf.math.unsorted_segment_sum(tf.ones_like(places), places, tf.size(joints) + 1) > 0
            )

        reached = tf.gather(self._is_first, slots)
        for _ in range(self._longest - 1):
            reached |= tf.reduce_any(tf.gather(marked(own, reached), before), 1)
        chained = reached & tf.gather(self._is_last, slots)
        for _ in range(self._longest - 1):
            chained |= reached & tf.gather(marked(before, chained), own)
        return chained
