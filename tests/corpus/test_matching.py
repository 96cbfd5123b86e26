import json

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import sana
from sana.corpus.lexicons.entry_table import EntryTable
from sana.corpus.lexicons.ignoring import IgnoredWords
from sana.corpus.lexicons.matching import LexiconMatcher, spelled_out
from sana.corpus.lexicons.phrases import folded_phrases
from sana.corpus.lexicons.spans import Located
from sana.corpus.lexicons.word_list import WordList, word_list_of
from sana.corpus.words import split_texts


def marked(entry, text):
    """Returns what an entry covers, after checking that annotating and ignoring agree."""
    words = split_texts([text])
    found = LexiconMatcher({entry: 1}).annotate(Located.of(words)) > 0
    assert list(~IgnoredWords(WordList(ignored=[entry])).kept(words)) == list(found)
    starts, ends = words.starts.values.numpy()[found], words.ends.values.numpy()[found]
    return text[starts[0] : ends[-1]] if found.any() else None


@pytest.mark.parametrize(
    ("entry", "text", "covered"),
    [
        (":/", "see https://example.org/a and s3://b", None),
        ("=p", "www.example.org/?a=p", None),
        (":/", "https://example.org :/", ":/"),
        ("example.org", "at https://example.org/a", "example.org"),
        ("can't stop", "I can&#39;t stop", "can&#39;t stop"),
        ("salt & vinegar", "a salt &amp; vinegar bag", "salt &amp; vinegar"),
        ("so good", "<i>so</i>&nbsp;good!", "so</i>&nbsp;good"),
        ("ışık", "IŞIK", "IŞIK"),
        ("istanbul", "İSTANBUL", "İSTANBUL"),
        ("كتاب", "هذا كِتَابٌ", "كِتَابٌ"),
        ("שָׁלוֹם", "שלום", "שלום"),
        ("low cost", "a low-cost fare", "low-cost"),
        ("state-of-the-art", "state of the\u2011art", "state of the\u2011art"),
        ("low cost", "low--cost", None),
        (":-)", ":)", None),
        ("cancel", "to can\u200bcel it", "can\u200bcel"),
        ("🙏", "thanks 🙏🏾", "🙏🏾"),
        ("🤷\u200d♂\ufe0f", "🤷🏻\u200d♀\ufe0f", "🤷🏻\u200d♀\ufe0f"),
        ("❤", "❤\ufe0f\u200d🔥", None),
        ("cancel*", "a CANCELLATION", "CANCELLATION"),
        ("cancel*", "cancel", "cancel"),
        ("cancel*", "cance precancel", None),
        ("отмен*", "Отменить", "Отменить"),
        ("charg* fee*", "they charged-fees", "charged-fees"),
        ("电影*", "好电影院", "电影"),
        ("#fail", "fail #Fail", "#Fail"),
        ("#fail*", "#failed", "#failed"),
        ("f**k", "fork f**k", "f**k"),
        ("*sigh*", "sighed *sigh*", "*sigh*"),
        ("5*", "50 or 5*", "5*"),
    ],
)
def test_what_an_entry_covers(entry, text, covered):
    assert marked(entry, text) == covered


def slow_matches(phrase, words, at):
    """Returns where a phrase that starts at `at` ends, or None."""
    for index, part in enumerate(phrase):
        at += index > 0 and words[at : at + 1] == ["-"]
        word = "".join(words[at : at + 1])
        if not (word.startswith(part[:-1]) if part[-1] == "*" else word == part):
            return None
        at += 1
    return at


PHRASES = st.lists(st.sampled_from(["ab", "abc", "c", "ab*", "abc*"]), min_size=1, max_size=3)
TEXTS = st.lists(st.sampled_from(["ab", "abc", "abcd", "a", "c", "-"]), max_size=8)


@given(st.lists(PHRASES, max_size=4), st.lists(TEXTS, max_size=3))
def test_the_table_finds_what_a_plain_search_does(phrases, texts):
    wanted, offset = [], 0
    for words in texts:
        for number, phrase in enumerate(phrases):
            for at in range(len(words)):
                end = slow_matches(phrase, words, at) or at
                wanted += [(offset + place, number) for place in range(at, end)]
        offset += len(words)
    table = EntryTable(folded_phrases([" ".join(phrase) for phrase in phrases]))
    found = table.find(Located.of(split_texts([" ".join(words) for words in texts])))[:2]
    assert sorted(zip(*map(np.asarray, found), strict=True)) == sorted(wanted)


def test_entries_are_spelled_out_for_the_parts_that_know_only_whole_words():
    listed = word_list_of({"a": ["Pay*", "low-cost"], "b": ["pay*"]})
    found = spelled_out(listed, ["pa", "pay", "pays", "paz"], 2)
    assert [(text, side) for text, (side, _) in found] == [
        *[(text, "a") for text in ("pay", "pays", "low cost", "low - cost")],
        *[(text, "b") for text in ("pay", "pays")],
    ]


def test_a_format_1_models_ignored_words_stay_literal():
    words = split_texts(["sent-from spammer spam*", "sent from"], splitter=1)
    ignored = IgnoredWords(WordList(ignored=["sent from", "spam*"], literal=True), 1)
    assert tf.boolean_mask(words.folded.values, ignored.kept(words)).numpy().tolist() == (
        b"sent - from spammer".split()
    )


def test_check_reads_the_list_with_the_datas_flags_and_classes(tmp_path):
    rows = [("кошка мурлычет", "кот"), ("#гав", "пёс"), ("тишина", "пёс"), ("лай", "пёс")]
    (tmp_path / "data.csv").write_text(
        pd.DataFrame(rows, columns=["text", "label"]).to_csv(), "cp1251"
    )
    (tmp_path / "list.csv").write_text("кот,пёс\nмурлы*,#гав\nлай,лай\n", "cp1251")
    read = sana.ReadOptions(encoding="cp1251")
    found = sana.check(tmp_path / "data.csv", lexicon=tmp_path / "list.csv", read=read)["lexicon"]
    assert (found["entries"], found["matched_texts"]) == (3, 3)
    assert found["categories"] == {"кот": 2, "пёс": 2}


def test_check_names_a_misspelt_category(tmp_path):
    (tmp_path / "list.json").write_text(json.dumps({"sport": ["goal"], "wether": ["rain"]}))
    data = pd.DataFrame({"text": ["a goal", "more rain"], "label": ["sport", "weather"]})
    warnings = sana.check(data, lexicon=tmp_path / "list.json")["warnings"]
    assert any('"wether"' in warning and '"weather"' in warning for warning in warnings)
