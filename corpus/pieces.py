"""Subwords that keep case and spacing, and that can spell any text.

A word is spelled in bytes, each as the Latin-1 character of that number, after a space unless it
touches the word before. Every byte is a piece, so nothing is unknown.
"""

import math
from collections import Counter
from collections.abc import Sequence

import tensorflow as tf
import tensorflow_text
from tensorflow_text.tools.wordpiece_vocab import wordpiece_tokenizer_learner_lib as learner

from sana.core.config import WordSettings
from sana.corpus.vocabulary import FIRST_WORD_ID, PADDING_ID
from sana.corpus.words import Words

END_ID = FIRST_WORD_ID - 1
_BYTES = [chr(number) for number in range(256)]
_LONGEST_PIECE, _LONGEST_WORD = 40, 1000
_LEARNING = learner.Params(*[None] * len(learner.Params._fields))._replace(
    num_iterations=4,
    max_token_length=_LONGEST_PIECE,
    include_joiner_token=False,
    reserved_tokens=[],
)


def spell(words: Words) -> tf.Tensor:
    """Returns the spelling of each of `words.raw.values`."""
    as_characters = tf.strings.unicode_transcode(words.typed().values, "ISO-8859-1", "UTF-8")
    return tf.strings.substr(as_characters, 0, _LONGEST_WORD, "UTF8_CHAR")


def learn_pieces(
    source: Counter[str], target: Counter[str], settings: WordSettings
) -> tuple[list[str], int]:
    """Returns pieces for both sides' spellings, and how many of the first the targets need.

    One set of pieces cuts a name alike on both sides, which helps the model to copy it.
    """
    counts = sorted(item for item in (source + target).items() if len(item[0]) <= _LONGEST_PIECE)
    ranked = sorted((count for _, count in counts), reverse=True)
    threshold = max([settings.min_count, *ranked[settings.max_vocabulary :][:1]])
    while True:
        learned = set(learner.learn_with_thresh(counts, threshold, _LEARNING)) - set(_BYTES)
        if len(learned) <= settings.max_vocabulary:
            break
        # The pieces grow fewer more slowly than the threshold rises.
        threshold = math.ceil(threshold * max((len(learned) / settings.max_vocabulary) ** 1.6, 1.1))
    pieces = [*_BYTES, *sorted(learned)]
    ids = PieceSplitter(pieces).ids(tf.constant(list(target), tf.string)).values.numpy()
    written = learned.intersection(pieces[index - FIRST_WORD_ID] for index in set(ids))
    return [*_BYTES, *sorted(written), *sorted(learned - written)], len(_BYTES) + len(written)


class PieceSplitter:
    """Id 0 is padding, 1 ends a text, and the pieces follow."""

    def __init__(self, pieces: Sequence[str]):
        ids = tf.range(FIRST_WORD_ID, FIRST_WORD_ID + len(pieces), dtype=tf.int64)
        self.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(pieces, ids), -1)
        self._tokenizer = tensorflow_text.WordpieceTokenizer(
            self.table,
            suffix_indicator="",
            max_bytes_per_word=2 * _LONGEST_WORD,
            max_chars_per_token=_LONGEST_PIECE,
            token_out_type=tf.string,
        )

    def ids(self, spellings: tf.Tensor) -> tf.RaggedTensor:
        """Maps a vector of spellings to (words, pieces)."""
        pieces = self._tokenizer.tokenize(spellings)
        return pieces.with_values(tf.cast(self.table.lookup(pieces.values), tf.int32))

    def split(self, words: Words) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        """Returns each text's piece ids, and for each piece the number of its word in the text."""
        by_word = self.ids(spell(words))
        ids = words.raw.with_values(by_word).merge_dims(1, 2)
        first_words = tf.gather(words.raw.row_starts(), ids.value_rowids())
        return ids, ids.with_values(tf.cast(by_word.value_rowids() - first_words, tf.int32))


def join_pieces(pieces: Sequence[str], ids: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Turns (texts, pieces) ids into texts, and each piece's start and end in code points."""
    raw = [b""] * FIRST_WORD_ID + [piece.encode("latin-1") for piece in pieces]
    widths = tf.constant([sum(byte >> 6 != 0b10 for byte in piece) for piece in raw], tf.int64)
    # A bare space is only for a word that starts with a rare byte. Any other would be a second one.
    opens_word = tf.constant([piece[:1] in (b"", b" ") for piece in raw])
    before_word = tf.gather(opens_word, tf.pad(ids[:, 1:], [[0, 0], [0, 1]]))
    ids = tf.where((ids == raw.index(b" ")) & before_word, PADDING_ID, ids)
    joined = tf.strings.reduce_join(tf.gather(raw, ids), 1)
    whole = tf.strings.unicode_transcode(joined, "UTF-8", "UTF-8", errors="ignore")
    texts = tf.strings.regex_replace(whole, "^ +", "")
    leading = tf.cast(tf.strings.length(whole) - tf.strings.length(texts), tf.int64)
    ends = tf.cumsum(tf.gather(widths, ids), 1) - leading[:, None]
    return texts, ends - tf.gather(widths, ids), ends
