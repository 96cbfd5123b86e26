"""Takes HTML and the punctuation of URLs out of texts, in the graph, and maps offsets back."""

from typing import NamedTuple

import tensorflow as tf

from sana.corpus.markup_rules import LOW_CODES, MARKUP, NAMED

CUT = "\x01"  # Marks where to cut a text, so the text itself may not hold it.
_DIGITS = 7
_DIGIT_VALUES = [max("0123456789abcdef".find(chr(byte).lower()), 0) for byte in range(128)]


class Pieces(NamedTuple):
    """A batch of texts, cut up and laid end to end."""

    values: tf.Tensor
    rows: tf.Tensor
    firsts: tf.Tensor  # (texts,): each text's first piece.
    matches: tf.Tensor  # The pieces that the pattern matched.


def cut_around(texts: tf.Tensor, pattern: str) -> Pieces:
    """Cuts each text into a gap, a match, a gap, and so on. Gaps may be empty."""
    # Marking the cuts lets RE2 use its DFA. regex_split_with_offsets cannot, and is 8 times slower.
    values, rows, places = cut_at(tf.strings.regex_replace(texts, pattern, rf"{CUT}\0{CUT}"), CUT)
    return Pieces(values, rows, tf.where(places == 0)[:, 0], tf.where(places % 2 == 1)[:, 0])


def cut_at(texts: tf.Tensor, separator: str) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Returns the pieces, each one's text, and its place there. An empty text is one piece."""
    cells, values, _ = tf.raw_ops.StringSplitV2(input=texts, sep=separator)
    rows, places = tf.unstack(cells, 2, 1)
    return values, rows, places


def characters(texts: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.strings.length(texts, unit="UTF8_CHAR"), tf.int64)


class PlainTexts:
    """In `texts`, an entity is its character, and tags and a URL's punctuation are spaces."""

    def __init__(self, given: tf.Tensor):
        pieces = cut_around(given, MARKUP)
        markup, positions = tf.unique(tf.gather(pieces.values, pieces.matches))
        plain = tf.tensor_scatter_nd_update(
            pieces.values, pieces.matches[:, None], tf.gather(_plain(markup), positions)
        )
        self._given = given
        self.texts = tf.strings.unsorted_segment_join(plain, pieces.rows, tf.size(given))
        given_starts = tf.cumsum(characters(pieces.values), exclusive=True)
        self._starts = tf.cumsum(characters(plain), exclusive=True)
        self._shifts = given_starts - self._starts
        self._text_starts = tf.gather(given_starts, pieces.firsts)

    def given_offsets(self, offsets: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
        """Maps offsets through all the plain texts to offsets in their `rows` as given."""
        pieces = tf.searchsorted(self._starts, offsets, side="right") - 1
        return offsets + tf.gather(self._shifts, pieces) - tf.gather(self._text_starts, rows)

    def given_spans(self, rows: tf.Tensor, starts: tf.Tensor, ends: tf.Tensor) -> tf.Tensor:
        """Cuts spans out of the texts as given. `substr` would copy a text for each span."""
        needed, rows = tf.unique(rows)
        splits, codes = tf.raw_ops.UnicodeDecode(
            input=tf.gather(self._given, needed), input_encoding="UTF-8"
        )
        firsts = tf.gather(splits, rows)
        spans = tf.ragged.range(firsts + starts, firsts + ends)
        return _encoded(tf.gather(codes, spans.values), spans.row_splits)


def _plain(markup: tf.Tensor) -> tf.Tensor:
    first = tf.strings.substr(markup, 0, 1)
    # A URL keeps its words and dots, so that an entry such as "bit.ly" still finds it.
    urls = tf.strings.regex_replace(markup, "&amp;", " " * len("&amp;"))
    urls = tf.strings.regex_replace(urls, "[^[:alnum:].]", " ")
    entities = _decoded(tf.where(first == "&", markup, "&#32;"))
    return tf.where((first == "&") | (first == "<"), entities, urls)


def _decoded(entities: tf.Tensor) -> tf.Tensor:
    names = tf.strings.regex_replace(entities, "^&(?:amp;)?(.+);$", r"\1")
    # Numbering them after the known names looks them up, with no table for an export to keep.
    places = tf.unique(tf.concat([list(NAMED), names], 0)).idx[len(NAMED) :]
    digits = tf.strings.regex_replace(names, "^#?[xX]?", "0" * _DIGITS)
    digits = tf.io.decode_raw(tf.strings.substr(digits, -_DIGITS, _DIGITS), tf.uint8)
    values = tf.gather(_DIGIT_VALUES, tf.cast(tf.reshape(digits, [-1, _DIGITS]), tf.int32))
    bases = tf.where(tf.strings.regex_full_match(names, "#[xX].*"), 16, 10)
    codes = tf.reduce_sum(values * bases[:, None] ** list(range(_DIGITS))[::-1], 1)
    codes = _mapped(codes, LOW_CODES, codes)
    codes = _mapped(places, list(NAMED.values()), codes)
    return _encoded(codes, tf.range(tf.size(codes, tf.int64) + 1))


def _mapped(places: tf.Tensor, table: list[int], beyond: tf.Tensor) -> tf.Tensor:
    inside = tf.gather(table, tf.minimum(places, len(table) - 1))
    return tf.where(places < len(table), inside, beyond)


def _encoded(codes: tf.Tensor, splits: tf.Tensor) -> tf.Tensor:
    return tf.raw_ops.UnicodeEncode(
        input_values=codes, input_splits=splits, output_encoding="UTF-8"
    )
