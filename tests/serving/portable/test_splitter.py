"""A wheel's splitter and hashes against the graph's."""

import functools
import json
import random
import sys

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from sana.corpus.words import MAX_READ_BYTES, encode, is_cut, split_texts
from sana.serving.portable.runtime import splitter as splitting
from sana.serving.portable.runtime.fingerprints import fingerprints
from sana.serving.portable.runtime.splitter import Splitter
from sana.serving.portable.unicode_tables import splitter_facts

MARKUP = ["&amp;", "&amp;#39;", "&#", "&#x", "&eacute;", "&#1;", "&#xFFFE;", "&#55296;", "150", ";"]
MARKUP += ["<b>", "<a x=", "<", ">", "<BR />", "<!--", "-->", "http://a/b", "www.", "://", "K"]
# Joiners, marks out of order, letters that compose, and some that Unicode 13 to 16 added.
LETTERS = " \n\x01'’aİıΣßǅ\u200b\u200d\xad\u0301\u0323\u0345\u1100\u1161\u11a8\u064e\ud800電ก👍🏽♀🇫"
LETTERS += "\ua7c7\u1ac0\u0898\U00011935\U00011930\U0001e4ec\U00031350\U00010d50\U0001fae8"
PARTS = st.sampled_from(MARKUP) | st.sampled_from(LETTERS) | st.text(st.characters(), max_size=3)
TEXTS = st.lists(st.lists(PARTS, max_size=20).map("".join), max_size=6)


@functools.cache
def splitter(number):
    return Splitter(json.loads(json.dumps(splitter_facts(number))))


def assert_same_words(texts, number=2):
    ours, theirs = splitter(number).split(texts), split_texts(texts, splitter=number)
    for name, words in {"folded": theirs.folded, "typed": theirs.typed()}.items():
        spellings = getattr(ours.spellings, name)
        assert [spellings[n] for n in ours.numbers] == [w.decode() for w in words.values.numpy()]
    np.testing.assert_array_equal(ours.lengths, theirs.folded.row_lengths())
    np.testing.assert_array_equal(ours.starts, theirs.starts.values)
    np.testing.assert_array_equal(ours.ends, theirs.ends.values)


@settings(max_examples=300)
@given(TEXTS, st.sampled_from([1, 2]))
def test_any_text_splits_as_in_the_graph(texts, number):
    assert_same_words(texts, number)


@pytest.mark.parametrize("number", [1, 2])
def test_characters_from_all_of_unicode_split_as_in_the_graph(number):
    codes = [
        *range(0x3400),
        *range(0xA000, 0xAC00),
        *range(0xF900, 0x12000),
        *range(0x1D000, 0x20000),
    ]
    characters = list(map(chr, [*codes, *range(0, sys.maxunicode, 211)]))
    random.Random(number).shuffle(characters)
    texts = ["a".join(characters[start::100]) for start in range(50)]
    assert_same_words(texts + ["".join(characters[start::100]) for start in range(50, 100)], number)


@given(
    st.lists(st.sampled_from(LETTERS.replace("\ud800", "") + "AΑ.") | st.characters(codec="utf-8"))
)
def test_lower_case_is_the_graphs(letters):
    word = "".join(letters)
    assert splitter(2).characters.lower(word) == tf.strings.lower(word, "utf-8").numpy().decode()


def test_a_text_is_cut_at_the_same_byte():
    texts = [" " * (MAX_READ_BYTES - 3) + ending for ending in ("abc", "abcd", "aéé", "ab電")]
    assert list(map(splitter(2).is_cut, texts)) == is_cut(encode(texts)).numpy().tolist()
    assert_same_words(texts[-1:])


def test_the_remembered_words_are_bounded(monkeypatch):
    monkeypatch.setattr(splitting, "_MAX_SPELLINGS", 10)
    for batch in range(4):
        assert_same_words([f"the w{batch}x{n}" for n in range(8)])
    assert len(splitter(2).split([]).spellings.typed) < 20


def test_fingerprints_are_tensorflows():
    generator = random.Random(0)
    strings = [generator.randbytes(size) for size in [*range(200), *range(200), 1000]]
    expected = tf.fingerprint(tf.constant(strings)).numpy().view("<i8")[:, 0]
    np.testing.assert_array_equal(fingerprints(strings), expected)
