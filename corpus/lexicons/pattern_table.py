"""Joins the pieces of patterns into whole matches, in the graph."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from sana.corpus.lexicons.patterns import GAP_WORDS, pieces_of
from sana.corpus.lexicons.phrases import Groups
from sana.corpus.lexicons.spans import Located, Spans
from sana.corpus.lexicons.text_search import TextSearch
from sana.corpus.words import runs


class PatternTable:
    """Finds each distinct piece once, and keeps the pieces that chain into a whole pattern.

    A slot is one piece of one pattern, and a pattern's slots are numbered in a row. A cell is a
    match of a piece in one of its slots, numbered as match * slots + slot.
    """

    def __init__(self, keys: Sequence[str], limit: int | None):
        patterns = list(map(pieces_of, keys))
        slots = [piece for pieces in patterns for piece in pieces]
        distinct = sorted({(piece.kind, piece.value) for piece in slots})
        expressions, placeholders, self.phrases = (
            [value for own, value in distinct if own == kind]
            for kind in ("expression", "placeholder", "words")
        )
        self._first_phrase, self._pieces = len(distinct) - len(self.phrases), len(distinct)
        self._search, self._limit = None, limit
        if self._first_phrase:
            self._search = TextSearch(expressions, placeholders)

        numbers = {piece: number for number, piece in enumerate(distinct)}
        piece_of = np.array([numbers[piece.kind, piece.value] for piece in slots])
        sizes = list(map(len, patterns))
        self._longest, self._pattern_of = max(sizes), np.arange(len(sizes)).repeat(sizes)
        self._is_last = np.r_[np.diff(self._pattern_of) > 0, True]
        self._is_first, self._is_phrase = np.roll(self._is_last, 1), piece_of >= self._first_phrase
        is_whole = self._is_first & self._is_last
        self._whole = Groups(np.where(is_whole, piece_of, self._pieces), self._pieces + 1)
        # A link is a slot's piece after the one before it, at one of the distances that it allows.
        links = sorted(
            (self._link(piece_of[slot - 1], piece_of[slot], gap), slot)
            for slot in np.flatnonzero(~self._is_first)
            for gap in range(slots[slot].gap + 1)
        )
        self._links, self._link_slots = np.array(links, np.int64).reshape(-1, 2).T

    def find(self, located: Located, phrases: Spans) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Takes the matches of `self.phrases`. Returns each word's place, pattern and share."""
        pieces = phrases._replace(numbers=phrases.numbers + self._first_phrase)
        if self._search:
            pieces = Spans.joined([pieces, self._search.spans(located, self._limit)])
        slots, matches = self._whole.members(pieces.numbers)
        if self._longest > 1:
            cells, count = self._chained(pieces, located.rows), len(self._pattern_of)
            slots, matches = (
                tf.concat([slots, cells % count], 0),
                tf.concat([matches, cells // count], 0),
            )
        starts, ends = tf.gather(pieces.starts, matches), tf.gather(pieces.ends, matches)
        places, owners = runs(starts, ends)
        sizes = tf.cast(ends - starts, tf.float32)
        shares = tf.where(tf.gather(self._is_phrase, slots), 1.0, 1 / sizes)
        return (
            places,
            tf.gather(self._pattern_of, tf.gather(slots, owners)),
            tf.gather(shares, owners),
        )

    def _link(self, before: tf.Tensor, after: tf.Tensor, gap: tf.Tensor) -> tf.Tensor:
        return (before * self._pieces + after) * (GAP_WORDS + 1) + gap

    def _chained(self, pieces: Spans, rows: tf.Tensor) -> tf.Tensor:
        """Returns the cells of the whole matches that have several pieces."""
        apart = (GAP_WORDS + 1) * tf.gather(rows, pieces.starts)  # No gap spans two texts.
        starts, ends = pieces.starts + apart, pieces.ends + apart
        negated, order = tf.math.top_k(-starts, tf.size(starts))
        reach = (
            tf.searchsorted(-negated, ends + gap, out_type=tf.int64) for gap in (0, GAP_WORDS + 1)
        )
        after, before = runs(*reach)
        after = tf.gather(tf.cast(order, tf.int64), after)
        gaps = tf.gather(starts, after) - tf.gather(ends, before)
        keys = self._link(tf.gather(pieces.numbers, before), tf.gather(pieces.numbers, after), gaps)
        known = tf.constant(self._links)
        links, pairs = runs(
            *(tf.searchsorted(known, keys, side, tf.int64) for side in ("left", "right"))
        )
        slots, count = tf.gather(self._link_slots, links), len(self._pattern_of)
        linked = [
            tf.gather(before, pairs) * count + slots - 1,
            tf.gather(after, pairs) * count + slots,
        ]
        cells, numbers = tf.unique(tf.concat(linked, 0))
        if self._longest == 2:
            return cells

        # Listing the chains could take exponential time, so this passes forward and then back.
        def spread(flags: tf.Tensor, sources: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
            for _ in range(self._longest - 1):
                passed = tf.math.unsorted_segment_max(
                    tf.gather(flags, sources), targets, tf.size(cells)
                )
                flags = tf.maximum(flags, passed)
            return flags

        lefts, rights = tf.split(numbers, 2)
        reached = spread(tf.gather(self._is_first.astype(np.int32), cells % count), lefts, rights)
        finishes = spread(tf.gather(self._is_last.astype(np.int32), cells % count), rights, lefts)
        return tf.gather(cells, tf.where(reached * finishes > 0)[:, 0])
