"""Finds placeholders and expressions in the texts as typed, in the graph, and the words there."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from sana.core.errors import SanaError, quote
from sana.corpus.lexicons.patterns import MAX_MATCHES, after_a_character
from sana.corpus.lexicons.placeholders import PLACEHOLDERS
from sana.corpus.lexicons.spans import STRIDE, Located, Spans
from sana.corpus.markup import CUT, characters, cut_at

_MARKED = rf"{CUT}\0{CUT}"
# One pass says whether a text holds any of a few expressions. With many, RE2's DFA grows too large.
_GROUP_SIZE, _GROUP_CHARACTERS = 5, 400
_SHORT_BYTES = 2000
_SIDES = ("left", "right")


class TextSearch:
    """Finds expressions, and then placeholders, which are numbered in that order.

    An expression such as `a.*z|a` reads the rest of a text for each match, which is quadratic even
    in RE2. So only its first `MAX_MATCHES` count, and a long text is searched for one at a time.
    """

    def __init__(self, expressions: Sequence[str], placeholders: Sequence[str]):
        self._expressions, self._placeholders = expressions, [PLACEHOLDERS[n] for n in placeholders]
        groups: list[list[str]] = []
        for source in expressions:
            last = groups[-1] if groups else []
            if not 0 < len(last) < _GROUP_SIZE or len("".join(last) + source) > _GROUP_CHARACTERS:
                groups.append(last := [])
            last.append(source)
        self._group_of = [number for number, group in enumerate(groups) for _ in group]
        # Numbers are common, and would cost the other placeholders a search of most texts.
        kinds = sorted({name == "number" for name in placeholders})
        self._group_of += [len(groups) + kinds.index(name == "number") for name in placeholders]
        for kind in kinds:
            groups.append([PLACEHOLDERS[n].search for n in placeholders if (n == "number") == kind])
        self._unions = [rf"(?s:.*)(?:{'|'.join(group)})\C*" for group in groups]
        try:
            self._holds(tf.constant([""]))
        except tf.errors.InvalidArgumentError as error:
            cause = quote(error.message.partition("Invalid pattern: ")[2], 300)
            raise SanaError(
                f"TensorFlow's RE2 refuses an expression, {cause}; simplify it."
            ) from None

    def spans(self, located: Located, limit: int | None) -> Spans:
        """Returns the words that each match touches. A placeholder must hold its words whole.

        With a `limit`, the most words that are read, an expression that touches none takes the next
        word, or else its text's last. So one that finds an HTML tag still counts.
        """
        found = self._matches(located.texts)
        firsts = tf.searchsorted(located.ends, found.starts, "right", tf.int64)
        ends = tf.searchsorted(located.starts, found.ends, "left", tf.int64)
        counts = found.numbers < len(self._expressions)
        if self._expressions and limit is not None:
            rows = found.starts // STRIDE
            start, end = (tf.searchsorted(located.rows, rows, side, tf.int64) for side in _SIDES)
            has_word = (firsts < end) | ((start < end) & (end - start < limit))
            is_moved = counts & has_word & (firsts == ends)
            firsts = tf.where(is_moved, tf.minimum(firsts, end - 1), firsts)
            ends = tf.where(is_moved, firsts + 1, ends)
        if self._placeholders:
            starts_whole = tf.searchsorted(located.starts, found.starts, "left", tf.int64) == firsts
            ends_whole = tf.searchsorted(located.ends, found.ends, "right", tf.int64) == ends
            counts |= starts_whole & ends_whole
        return Spans(firsts, ends, found.numbers).where(counts & (firsts < ends))

    def _holds(self, texts: tf.Tensor) -> tf.Tensor:
        """Returns (groups, texts), True where a text holds one of a group. At \\C*, RE2 stops."""
        return tf.stack([tf.strings.regex_full_match(texts, union) for union in self._unions])

    def _matches(self, texts: tf.Tensor) -> Spans:
        """Returns ranges of characters."""
        wanted, known = tf.gather(self._holds(texts), self._group_of), len(self._expressions)
        is_expression = np.arange(len(self._group_of)) < known
        is_slow = is_expression[:, None] & (tf.strings.length(texts) > _SHORT_BYTES)
        numbers, rows = tf.unstack(tf.where(wanted & ~is_slow), 2, 1)
        searches = [*self._expressions, *(search for search, _ in self._placeholders)]
        found, matched, _, ranks = _search(
            searches, tf.gather(texts, rows), rows * STRIDE, numbers, True
        )
        counts = (ranks < MAX_MATCHES) | (found.numbers >= known)
        for number, (_, look_alike) in enumerate(self._placeholders, known):
            if look_alike:
                is_alike = tf.strings.regex_full_match(matched, look_alike)
                counts &= (found.numbers != number) | ~is_alike
        if not known:
            return found.where(counts)
        numbers, rows = tf.unstack(tf.where(wanted & is_slow), 2, 1)
        slow = self._one_at_a_time(tf.gather(texts, rows), rows * STRIDE, numbers)
        return Spans.joined([found.where(counts), slow])

    def _one_at_a_time(self, texts: tf.Tensor, offsets: tf.Tensor, numbers: tf.Tensor) -> Spans:
        """Each later search starts at the last character of the match before it."""
        known = len(self._expressions)
        searches = [*self._expressions, *map(after_a_character, self._expressions)]

        def step(
            texts: tf.Tensor, offsets: tf.Tensor, numbers: tf.Tensor, done: tf.Tensor
        ) -> tuple:
            (starts, ends, numbers), match, after, _ = _search(
                searches, texts, offsets, numbers, False
            )
            rests = tf.strings.join([tf.strings.substr(match, -1, 1, "UTF8_CHAR"), after])
            found = tf.stack([starts + numbers // known, ends, numbers % known])
            return rests, ends - 1, numbers % known + known, tf.concat([done, found], 1)

        *_, done = tf.while_loop(
            lambda texts, *_: tf.size(texts) > 0,
            step,
            (texts, offsets, numbers, tf.zeros([3, 0], tf.int64)),
            shape_invariants=tuple(map(tf.TensorShape, ([None], [None], [None], [3, None]))),
            maximum_iterations=MAX_MATCHES,
        )
        return Spans(*tf.unstack(done, 3))


class _Matches(NamedTuple):
    spans: Spans
    texts: tf.Tensor
    following: tf.Tensor  # Up to the next match.
    ranks: tf.Tensor  # From 0 in each text.


def _search(
    searches: Sequence[str], texts: tf.Tensor, offsets: tf.Tensor, numbers: tf.Tensor, every: bool
) -> _Matches:
    """Searches each text for `every` match, or the first, of the search with its number.

    The numbers are in order.
    """
    parts = tf.dynamic_partition(texts, tf.cast(numbers, tf.int32), len(searches))
    marked = [
        tf.strings.regex_replace(part, search, _MARKED, every)
        for part, search in zip(parts, searches, strict=True)
    ]
    marked = tf.concat(marked, 0)
    holders = tf.where(tf.strings.length(marked) > tf.strings.length(texts))[:, 0]
    pieces, owners, places = cut_at(tf.gather(marked, holders), CUT)
    matches, lengths = tf.where(places % 2 == 1)[:, 0], characters(pieces)
    owners, places = tf.gather(holders, tf.gather(owners, matches)), tf.gather(places, matches)
    before = tf.cumsum(lengths, exclusive=True)
    starts = (
        tf.gather(offsets, owners)
        + tf.gather(before, matches)
        - tf.gather(before, matches - places)
    )
    found = Spans(starts, starts + tf.gather(lengths, matches), tf.gather(numbers, owners))
    return _Matches(found, tf.gather(pieces, matches), tf.gather(pieces, matches + 1), places // 2)
