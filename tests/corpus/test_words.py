import pytest
from hypothesis import given
from hypothesis import strategies as st

from sana.corpus.vocabulary import word_ids, word_table
from sana.corpus.words import encode, folded_words, split_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don’t STOP, it's 2nd!", ["don't", "stop", ",", "it's", "2nd", "!"]),
        ("cafe\u0301 CAFÉ Straße ＡＢ", ["café", "café", "strasse", "ab"]),
        ("one<br /><BR>two", ["one", "two"]),
        ("这部电影good", ["这", "部", "电", "影", "good"]),
        ("a\u200bb soft\xadware \u3164 \ufe0f", ["a", "b", "software"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("👍🏽🇫🇷😀😀", ["👍🏽", "🇫🇷", "😀", "😀"]),
        (" \n\x00\x01", []),
    ],
)
def test_words(text, words):
    assert folded_words([text]) == [words]


def test_an_unknown_word_reads_as_the_longest_known_word_that_it_extends():
    table = word_table(["charm", "charming", "fun", "café"])
    words = ["charming", "charmingly", "charms", "charmlessly", "funny", "cafés", "x"]
    assert word_ids(table, encode(words)).numpy().tolist() == [3, 3, 2, 1, 1, 5, 1]
    assert word_ids(table, encode([])).shape == [0]


def test_offsets_after_characters_that_change_length():
    words = split_words(encode(["", "İİ\u200bgood 😀 电影<br />bad"]))
    assert words.starts.to_list() == [[], [0, 3, 8, 10, 11, 18]]
    assert words.ends.to_list() == [[], [2, 7, 9, 11, 12, 21]]


@given(st.lists(st.text(max_size=30), max_size=4))
def test_offsets_always_point_at_the_word(texts):
    words = split_words(encode(texts))
    parts = zip(
        texts, words.raw.to_list(), words.starts.to_list(), words.ends.to_list(), strict=True
    )
    for text, raw, starts, ends in parts:
        assert [text[a:b] for a, b in zip(starts, ends, strict=True)] == [w.decode() for w in raw]
