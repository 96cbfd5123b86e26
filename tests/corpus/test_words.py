import html

import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from sana.corpus.vocabulary import word_ids, word_table
from sana.corpus.words import encode, fold, folded_words, split_texts, split_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don’t STOP, it's 2nd!", ["don't", "stop", ",", "it's", "2nd", "!"]),
        ("cafe\u0301 CAFÉ Straße ＡＢ", ["café", "café", "strasse", "ab"]),
        ("one<br /><BR>two", ["one", "two"]),
        ("这部电影good", ["这", "部", "电", "影", "good"]),
        ("a\u200bb soft\xadware \u3164 \ufe0f", ["ab", "software"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("👍🏽🇫🇷😀😀", ["👍", "🇫🇷", "😀", "😀"]),
        (" \n\x00\x01", []),
        ("İyi İYİ KIRIK kırık", ["iyi", "iyi", "kirik", "kirik"]),
        ("بَطِيء جـميل שָׁלוֹם בֵּית־סֵפֶר", ["بطيء", "جميل", "שלום", "בית", "-", "ספר"]),
        ("re\u200b\u200bfund in\ufeffvoice a\u200b b", ["refund", "invoice", "a", "b"]),
        ("🤦🏽\u200d♀\ufe0f ❤\ufe0f ♀ 👩🏿\u200d💻", ["🤦", "❤", "♀", "👩💻"]),
        ("won&#39;t won&#x27;t won&rsquo;t won&#146;t won&amp;#39;t", ["won't"] * 5),
        ("caf&Eacute;&nbsp;&amp; &#1087;&#X440;&#128077;", ["café", "&", "пр", "👍"]),
        ("a&#0;b&#1;c&#9999999;&#xD800;", ["a", "\ufffd", "b", "c", "\ufffd", "\ufffd"]),
        ('<P>a</p><a href="x y">b</a><!-- c --><hr/>', ["a", "b"]),
        ("AT&T; <user> &lt;b&gt;", ["at", "&", "t", ";", "<", "user", ">", "<", "b", ">"]),
        ("x<b and y>2", ["x", "<", "b", "and", "y", ">", "2"]),
        ("http://a.org/b?c=p&amp;d :/", ["http", "a", ".", "org", "b", "c", "p", "d", ":", "/"]),
        ("www.a.org/x:D/y:)好", ["www", ".", "a", ".", "org", "x", "d", "y", ":", ")", "好"]),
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
    words = split_words(encode(["", "ßß good 😀 电影<br />bad"]))
    assert words.starts.to_list() == [[], [0, 3, 8, 10, 11, 18]]
    assert words.ends.to_list() == [[], [2, 7, 9, 11, 12, 21]]


def test_the_first_splitter_never_changes():
    text = "İyi kırık a\u200bb 👍🏽 بَط <b>&amp;<br /> http://a"
    assert " ".join(folded_words([text], splitter=1)[0]) == (
        "i\u0307yi kırık a b 👍🏽 بَط < b > & amp ; http : / / a"
    )


def test_encoders_read_entities_decoded():
    typed = split_texts(["Won&#39;t <b>go</b>&amp;"]).typed()
    assert typed.to_list() == [[b" Won't", b" go", b" &"]]


@pytest.mark.parametrize("bad", [b"\xff", b"\xed\xa0\x80", b"\xe0\x80\x80", b"\xc3"])
def test_bytes_that_are_not_utf8_are_replaced(bad):
    words = split_words(tf.constant([b"a " + bad + b" b"])).raw.values.numpy()
    assert {word.decode() for word in words} == {"a", "\ufffd", "b"}


@given(st.text("xé п'&<>\"👍🏽.", max_size=12))
def test_escaping_a_text_keeps_its_words(text):
    numbered = "".join(f"&#{ord(character)};" for character in text)
    plain, *escaped = folded_words([text, html.escape(text), numbered])
    assert escaped == [plain, plain]


MARKUP = ["&amp;", "&#39;", "&eacute;", "&#32;", "<b>", "<a x=1>", "http://a/b", "\u200b", " ", "a"]
TEXTS = st.lists(st.sampled_from(MARKUP) | st.text(max_size=4), max_size=10).map("".join)


@given(st.lists(TEXTS, max_size=4), st.sampled_from([1, 2]))
def test_offsets_always_point_at_the_word(texts, splitter):
    words = split_texts(texts, splitter=splitter)
    for spelling in (words.raw, words.typed()):
        assert list(fold(spelling.values, splitter).numpy()) == list(words.folded.values.numpy())
    parts = zip(
        texts, words.raw.to_list(), words.starts.to_list(), words.ends.to_list(), strict=True
    )
    for text, raw, starts, ends in parts:
        assert [text[a:b] for a, b in zip(starts, ends, strict=True)] == [w.decode() for w in raw]
