"""Finds placeholders and expressions in the texts as typed, in the graph, and the words there."""

from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from sana.core.errors import SanaError, quote
from sana.corpus.lexicons.patterns import MAX_MATCHES, after_a_character
from sana.corpus.lexicons.placeholders import PLACEHOLDERS
from sana.corpus.markup import CUT, characters, cut_at
from sana.corpus.words import MAX_READ_BYTES, Words, readable

_STRIDE = 2 * MAX_READ_BYTES  # An offset plus its text's number times this grows through a batch.
_MARKED = rf"{CUT}\0{CUT}"
# One pass says whether a text holds any of a few expressions. With many, RE2's DFA grows too large.
_GROUP_SIZE, _GROUP_CHARACTERS = 10, 400


class Located(NamedTuple):
    """Some texts, and their words end to end. Only patterns need the last three fields."""

    spellings: tf.Tensor  # Folded.
    numbers: tf.Tensor | None  # Each word's spelling. None if each word has its own.
    rows: tf.Tensor
    texts: tf.Tensor | None = None
    starts: tf.Tensor | None = None  # With `_STRIDE`.
    ends: tf.Tensor | None = None

    @classmethod
    def of(cls, words: Words) -> "Located":
        located = cls(words.folded.values, None, words.folded.value_rowids())
        return located.within(words.texts, words.starts.values, words.ends.values)

    def within(self, texts: tf.Tensor, starts: tf.Tensor, ends: tf.Tensor) -> "Located":
        bases = self.rows * _STRIDE
        return self._replace(texts=readable(texts), starts=bases + starts, ends=bases + ends)

    def looked_up(self, ids: tf.Tensor) -> tf.Tensor:
        """Turns something for each spelling into the same for each word."""
        return ids if self.numbers is None else tf.gather(ids, self.numbers)


class Spans(NamedTuple):
    """Matches, as ranges of characters or of words, with the number of what each one matches."""

    starts: tf.Tensor
    ends: tf.Tensor
    numbers: tf.Tensor

    def where(self, condition: tf.Tensor) -> "Spans":
        places = tf.where(condition)[:, 0]
        return Spans(*(tf.gather(part, places) for part in self))


def placeholder_spans(name: str, number: int, located: Located) -> Spans:
    """Returns the words of each match. One that starts or ends inside a word does not count."""
    search, look_alike = PLACEHOLDERS[name]
    marked = tf.strings.regex_replace(located.texts, search, _MARKED)
    holders = tf.where(tf.strings.length(marked) > tf.strings.length(located.texts))[:, 0]
    pieces, rows, places = cut_at(tf.gather(marked, holders), CUT)
    lengths = characters(pieces)
    starts = tf.cumsum(lengths, exclusive=True)
    starts += tf.gather(holders * _STRIDE - tf.gather(starts, tf.where(places == 0)[:, 0]), rows)
    spans = Spans(starts, starts + lengths, 0 * starts + number)
    spans = spans.where((places % 2 == 1) & ~tf.strings.regex_full_match(pieces, look_alike))
    touched = _touched(spans, located)
    inside = (
        tf.searchsorted(located.starts, spans.starts, out_type=tf.int64),
        tf.searchsorted(located.ends, spans.ends, side="right", out_type=tf.int64),
    )
    is_whole = (touched.starts == inside[0]) & (touched.ends == inside[1])
    return touched.where(is_whole & (touched.starts < touched.ends))


class Expressions:
    """Finds the first `MAX_MATCHES` matches of each expression in each text.

    Replacing them all at once would be simpler, but takes quadratic time for such as `a.*z|a`.
    """

    def __init__(self, sources: Sequence[str]):
        self._sources, self._groups = sources, list[list[str]]()
        for source in sources:
            last = self._groups[-1] if self._groups else []
            if not 0 < len(last) < _GROUP_SIZE or len("".join(last) + source) > _GROUP_CHARACTERS:
                self._groups.append(last := [])
            last.append(source)
        self._group_of = [n for n, group in enumerate(self._groups) for _ in group]
        try:
            self._holds(tf.constant([""]))
        except tf.errors.InvalidArgumentError as error:
            cause = quote(error.message.partition("Invalid pattern: ")[2], 300)
            raise SanaError(
                f"TensorFlow's RE2 refuses an expression, {cause}; simplify it."
            ) from None

    def spans(self, located: Located, limit: int | None) -> Spans:
        """Returns the words that each match touches.

        With a `limit`, the most words that are read, a match that touches none takes the next word,
        or else its text's last. So an expression that finds an HTML tag still counts.
        """
        found = self._matches(located.texts)
        firsts, ends, numbers = _touched(found, located)
        if limit is not None:
            rows = found.starts // _STRIDE
            start, end = (
                tf.searchsorted(located.rows, rows, side, tf.int64) for side in ("left", "right")
            )
            has_word = (firsts < end) | ((start < end) & (end - start < limit))
            is_moved = has_word & (firsts == ends)
            firsts = tf.where(is_moved, tf.minimum(firsts, end - 1), firsts)
            ends = tf.where(is_moved, firsts + 1, ends)
        return Spans(firsts, ends, numbers).where(firsts < ends)

    def _holds(self, texts: tf.Tensor) -> tf.Tensor:
        """Returns (groups, texts). At \\C*, RE2 stops reading."""
        unions = (rf"(?s:.*)(?:{'|'.join(group)})\C*" for group in self._groups)
        return tf.stack([tf.strings.regex_full_match(texts, union) for union in unions])

    def _matches(self, texts: tf.Tensor) -> Spans:
        numbers, rows = tf.unstack(tf.where(tf.gather(self._holds(texts), self._group_of)), 2, 1)
        first, rests = _next_match(self._sources, tf.gather(texts, rows), rows * _STRIDE, numbers)
        continued = list(map(after_a_character, self._sources))

        def step(last: Spans, rests: tf.Tensor, found: tf.Tensor) -> tuple:
            last, rests = _next_match(continued, rests, last.ends - 1, last.numbers)
            return last, rests, tf.concat([found, tf.stack([last.starts + 1, *last[1:]])], 1)

        vector = tf.TensorShape([None])
        *_, found = tf.while_loop(
            lambda _, rests, __: tf.size(rests) > 0,
            step,
            (first, rests, tf.stack(first)),
            shape_invariants=(Spans(vector, vector, vector), vector, tf.TensorShape([3, None])),
            maximum_iterations=MAX_MATCHES - 1,
        )
        return Spans(*tf.unstack(found, 3))


def _next_match(
    sources: Sequence[str], texts: tf.Tensor, offsets: tf.Tensor, numbers: tf.Tensor
) -> tuple[Spans, tf.Tensor]:
    """Searches each text for the expression with its number. The numbers are in order.

    It returns each first match, and the text from that match's last character on.
    """
    parts = tf.dynamic_partition(texts, tf.cast(numbers, tf.int32), len(sources))
    marked = tf.concat(
        [
            tf.strings.regex_replace(part, source, _MARKED, replace_global=False)
            for part, source in zip(parts, sources, strict=True)
        ],
        0,
    )
    found = tf.where(tf.strings.length(marked) > tf.strings.length(texts))[:, 0]
    pieces = tf.reshape(cut_at(tf.gather(marked, found), CUT)[0], [-1, 3])
    before, match, after = tf.unstack(pieces, 3, 1)
    starts = tf.gather(offsets, found) + characters(before)
    rests = tf.strings.join([tf.strings.substr(match, -1, 1, "UTF8_CHAR"), after])
    return Spans(starts, starts + characters(match), tf.gather(numbers, found)), rests


def _touched(spans: Spans, located: Located) -> Spans:
    firsts = tf.searchsorted(located.ends, spans.starts, side="right", out_type=tf.int64)
    ends = tf.searchsorted(located.starts, spans.ends, out_type=tf.int64)
    return Spans(firsts, ends, spans.numbers)
