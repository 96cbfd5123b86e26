"""What patterns match, in the graph and in its twin without TensorFlow."""

import functools
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sana.core.errors import SanaError
from sana.corpus.lexicons.entry_table import EntryTable
from sana.corpus.lexicons.ignoring import IgnoredWords
from sana.corpus.lexicons.patterns import MAX_MATCHES, as_plain, parse_pattern, plain_text
from sana.corpus.lexicons.phrases import PhraseTable, folded_phrases, plain_phrases
from sana.corpus.lexicons.plain_matching import PlainPatterns
from sana.corpus.lexicons.sources import load_word_list
from sana.corpus.lexicons.spans import Located
from sana.corpus.lexicons.word_list import Entry, WordList
from sana.corpus.words import split_texts


@functools.cache
def table(*entries, limit=2**31):
    return EntryTable(folded_phrases(entries), limit)


def covered(entry, text, limit=2**31):
    """Returns the matched words, with a bar wherever others are left out."""
    words = split_texts(["call 555", text, "out $5"], limit)
    places = np.unique(table(entry, limit=limit).find(Located.of(words)).places)
    places = places[words.raw.value_rowids().numpy()[places] == 1]
    starts, ends = words.starts.values.numpy(), words.ends.values.numpy()
    runs = np.split(places, np.flatnonzero(np.diff(places) > 1) + 1) if len(places) else []
    return "|".join(text[starts[run[0]] : ends[run[-1]]] for run in runs)


@pytest.mark.parametrize(
    ("entry", "text", "wanted"),
    [
        ("check ... out", "Check out", "Check out"),
        ("check ... out", "check my new channel OUT", "check|OUT"),
        ("check … out", "check my very new channel out", ""),
        ("check ... out", "out, check", ""),
        ("call ... out", "it", ""),
        ("a ... b ... c", "a b x b x x x c", "a|b|c"),
        ("refund* ... late fee", "Refunded the late-fee", "Refunded|late-fee"),
        ("claim ... <phone>", "To claim call 09061701461 now", "claim|09061701461"),
        ("call <phone>", "call me 09061701461", ""),
        ("<number>%", "up 5.5 or 20% more", "20%"),
        (r"/ORD-\d+/", "é ORD-12, ord-13 😀 ORD-4x", "ORD-12|ORD-4x"),
        (r"/\brefund(ed)?\b/", "REFUNDED refunds", "REFUNDED"),
        (r"/\p{Lu}{4,}/", "STOP this", "STOP"),
        (r"/ORD\d/i", "ord1", "ord1"),
        (r"/(?-i)ord\d/", "ORD1 x ord2", "ord2"),
        ("/^a /", "a a a", "a"),
        (r"/\ba/", "aa ba", "aa"),
        (r"/https:\/\/bit\.ly/", "see https://bit.ly now", "https://bit.ly"),
        ("/<iframe/", "see <iframe src=x> this", "this"),
        ("/<img/", "see this <img src=x>", "this"),
        ("<number>", "won&#39;t <font size=3>mp3 v1.2 1,000.5", "1,000.5"),
        ("<url>", "bob.co@example.com end.It <a href=http://x.com>is", ""),
        ("<url>", "a <url> b", "<url>"),
        ("<phone>", "on 01.02.2020 10:30, 0.123456789012 or 500-1000 in 2004", ""),
        ("<money>", "1080p for 20 people", ""),
    ],
)
def test_what_a_pattern_covers(entry, text, wanted):
    assert covered(entry, text) == wanted


SPELLINGS = {
    "<phone>": "+44 20 7946 0958;(555) 123-4567;09061701461;0800 123 4567;555.123.4567;"
    "1-800-555-0199;+1 (555) 123-4567;+447801259231;01 23 45 67 89;555-1234",
    "<money>": "£1,000;$5.99;20 EUR;EUR 20;20€;€ 3,50;US$5m;$1.5 billion;50 dollars;&pound;5;150p",
    "<url>": "www.x.co.uk;https://a.example/b?c=1&amp;d=é;HTTP://X.ORG;bit.ly/x;example.com",
    "<email>": "bob.o'neil+x@mail.example.co.uk;A_B@X.ORG",
    "<number>": "7;3.14;1,000,000;٣٤",
}


@pytest.mark.parametrize("entry", SPELLINGS)
def test_placeholders_find_real_spellings_whole(entry):
    spellings = (
        SPELLINGS[entry].replace("&amp;", "&amp\0").replace("&pound;", "&pound\0").split(";")
    )
    spellings = [spelling.replace("\0", ";") for spelling in spellings]
    assert covered(entry, f"It is {', or '.join(spellings)}.").split("|") == spellings


def test_a_match_after_the_last_word_read_marks_nothing():
    assert covered("/z/", "a b c z", limit=3) == ""


def test_an_expression_is_searched_for_a_limited_number_of_times():
    """Each search for this one reads to the end of the text."""
    for words in (500, 2000):
        assert covered("/a.*z|a/", "a " * words).count("a") == MAX_MATCHES


@pytest.mark.parametrize(
    "entry",
    ["</3", "and/or", "...", "/s", "/r/news/", "wait ...", "a...b", "/\\/", "\\o/", "<user>"],
)
def test_plain_text_stays_plain(entry):
    assert parse_pattern(entry) is None
    assert folded_phrases([entry]) == plain_phrases([entry])


def test_vader_has_no_pattern():
    entries = list(load_word_list("vader", print).weights)
    assert list(map(as_plain, entries)) == entries


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ("/(a/", "missing \\)"),
        ("/a(?=b)/", "look-around"),
        (r"/(a)\1/", "backreference"),
        ("/a)(b/", "no valid"),
        ("/a*/", "empty"),
        (r"/x|\b/", "empty"),
        (r"/a\C/", "in two"),
        (r"call ... /\d+/", "whole entry"),
        ("a ... ... b", "two gaps"),
        ("a ... " * 8 + "a", "parts"),
    ],
)
def test_a_pattern_that_cannot_work_is_refused(entry, reason):
    with pytest.raises(SanaError, match=reason):
        WordList.of([Entry(entry)])


@given(st.lists(st.sampled_from(["/", "\\", "a", "(", " ... ", "<url>", " "])).map("".join))
def test_any_text_can_be_listed_as_plain(text):
    assert parse_pattern(as_plain(text)) is None
    assert plain_text(as_plain(text)) == text


def test_a_list_of_an_earlier_format_has_no_patterns():
    entries = ["/a(/", "<url>", "wait ... what", "\\<url>", "good"]
    stored = {"weights": dict.fromkeys(entries, 1.0), "ignored": ["/b/"], "literal": False}
    stored |= {"sides": dict.fromkeys(entries, ("+", 1.0)), "side_names": {}}
    pickled = object.__new__(WordList)
    vars(pickled).update(stored)
    for found in (WordList.from_json(stored), pickle.loads(pickle.dumps(pickled))):
        assert folded_phrases([*found.sides, *found.ignored]) == plain_phrases([*entries, "/b/"])
        assert WordList.from_json(vars(found)) == found


def test_patterns_can_be_ignored_but_hide_nothing_from_a_binding_entry():
    entries = [Entry("<url>", "ignore"), Entry("/<hr>/", "ignore"), Entry("evil", "spam", 1, True)]
    words = split_texts(["see www.x.org <hr> or http://evil.com/a"])
    kept = IgnoredWords(WordList.of(entries)).kept(words).numpy()
    assert words.folded.values.numpy()[kept].tolist() == [b"see", b"or", b"evil"]


ENTRIES = ("a ... b", "a a ... b* ... a", "<number> ... b", "a <money>", "<url>", "<phone>")
ENTRIES += ("<email>", "/a+ ?/", r"/\bb\b|^é/", "/<b>|b$/", r"/\d.*a|\d/", "/B/")
PARTS = ["a", "a ", " b ", "B", "é", "😀", " ", "<b>", "12", "$", "x.com", "@", "020 7946 0958"]
PARTS += [" " * 2000]  # A long text is searched in another way.


@given(st.lists(st.lists(st.sampled_from(PARTS), max_size=16).map("".join), max_size=5))
def test_the_twin_without_tensorflow_finds_what_the_graph_does(texts):
    words, twin = split_texts(texts, 9), PlainPatterns(folded_phrases(ENTRIES), 9)
    phrases, wanted = PhraseTable(twin.phrases), []
    spans = phrases.spans(phrases.word_ids(words.folded.values), words.folded.value_rowids())
    spans, offset = np.stack(spans, 1), 0
    for text, starts, ends in zip(texts, words.starts.to_list(), words.ends.to_list(), strict=True):
        own = [(a - offset, b - offset, n) for a, b, n in spans if 0 <= a - offset < len(starts)]
        wanted += [(offset + place, *rest) for place, *rest in twin.find(text, starts, ends, own)]
        offset += len(starts)
    found = zip(*map(np.asarray, table(*ENTRIES, limit=9).find(Located.of(words))), strict=True)
    np.testing.assert_allclose(sorted(found), sorted(wanted), atol=1e-6)
