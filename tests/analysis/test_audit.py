import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sana import Evidence, Prediction, SanaError
from sana.analysis.audit.audit_list import audit_list
from sana.analysis.audit.entries import Audit, audit
from sana.corpus.lexicons.ignoring import IgnoredWords
from sana.corpus.lexicons.list_file import read_word_list
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.words import encode, folded_words, split_words
from sana.models.classifier.outline import Outline
from sana.training.classification.entry_finder import EntryFinder
from sana.training.classification.entry_records import Record, entry_records
from support import encoded, tiny_config, untrained

SIGNED = WordList({"good": 1.0, "bad": 0.5}, {"good": ("+", 1.0), "bad": ("-", 0.5)}, ["acme inc"])


def answer(text, label, pushes):
    words = split_words(encode([text]))
    spans = zip(words.starts.values.numpy(), words.ends.values.numpy(), strict=True)
    evidence = [
        Evidence(text=text[a:b], start=a, end=b, attention=0, contribution=pushes.get(text[a:b], 0))
        for a, b in spans
    ]
    nothing = {"probabilities": {}, "logits": {}, "bias": {}, "truncated": False}
    return text, Prediction(label=label, evidence=evidence, **nothing)


def mails():
    pushes = {"the": 2, "good": 1, "bad": 1, "Superb": 2, "dire": 1.5, "bo": 1.2, "once": 9}
    texts = [("From: bo\nthe good, Superb", "pos"), ("From: cy\nthe bad, dire", "neg")] * 10
    return [answer(text, label, pushes) for text, label in [*texts, ("once", "pos")]]


def read_back(text, folder):
    (folder / "audit.txt").write_text(text, "utf-8")
    return read_word_list(folder / "audit.txt", lambda _: None)


def test_entries_are_counted_by_text_and_phrases_by_their_words():
    texts = ["good good film", "very good", "very", "good"]
    rows = encoded(untrained(tiny_config()), [(text, "pos") for text in texts])
    outcomes = np.int8([1, 2, 0, 1, 1, 0, 0])
    listed = WordList(dict.fromkeys(["Good", "very good", "very good film", "film very"], 1.0))
    outline = Outline(classes=["a", "b"], multi_label=False, max_words=100, word_list=listed)
    finder = EntryFinder(rows, outline, IgnoredWords(listed))
    records = entry_records(listed, finder, outcomes, 0 * outcomes, {})
    assert {entry: record[:3] for entry, record in records.items()} == {
        "Good": (3, 2, 1),
        "very good": (1, 1, 0),
        "very good film": (0, 0, 0),
        "film very": (0, 0, 0),
    }


@pytest.mark.parametrize(("rule", "half"), [("signed", "chance"), ("paper", "passed")])
def test_each_entry_falls_in_one_group(rule, half):
    counts = {"a": (9, 9, 8), "b": (10, 10, 5), "c": (3, 3, 0), "d": (2, 0, 0), "e": (0, 0, 0)}
    found = audit(WordList(), {k: Record(*v, chance=0.5) for k, v in counts.items()}, rule, mails())
    groups = {entry: name for name, entries in found.groups.items() for entry in entries}
    assert groups == {"a": "passed", "b": half, "c": "failed", "d": "untested", "e": "unseen"}


@pytest.mark.parametrize(("chance", "group"), [(0.1, "passed"), (0.5, "chance"), (0.8, "chance")])
def test_an_entry_is_judged_against_its_own_chance(chance, group):
    assert (
        "a" in audit(WordList(), {"a": Record(20, 20, 11, chance)}, "signed", mails()).groups[group]
    )


def test_leanings_skip_listed_neutral_and_lone_words_and_find_header_lines():
    found = audit(SIGNED, {}, "signed", mails())
    assert [(w.word, w.label, w.texts, w.share) for w in found.unlisted] == [
        ("superb", "pos", 10, 1),
        ("dire", "neg", 10, 1),
        ("bo", "pos", 10, 1),
    ]
    assert found.unlisted[0].push == pytest.approx(10 * 2 / 21)
    assert found.unlisted[0].context == ("From: bo\nthe good, ", "Superb", "")
    ((name, texts, share, words),) = found.fields
    assert (name, texts, [word.word for word in words]) == ("From", 20, ["bo"])
    assert share == pytest.approx(12 / 116)


def test_suggestions_take_the_lists_own_form_once_uncommented(tmp_path):
    records = dict.fromkeys(SIGNED.weights, Record(5, 5, 5))
    text = audit_list(audit(SIGNED, records, "signed", mails()))
    assert read_back(text, tmp_path) == SIGNED
    edited = read_back(text.replace("# dire", "dire").replace("# bo\tig", "bo\tig"), tmp_path)
    assert (edited.sides["dire"], edited.ignored) == (("-", 1), ["bo", "acme inc"])

    text = audit_list(audit(WordList(), {}, "signed", mails()))
    assert read_back(text.replace("# dire", "dire"), tmp_path).sides == {"dire": ("neg", 1)}
    with pytest.raises(SanaError, match="has no entries"):
        read_back(text, tmp_path)


@given(st.lists(st.text('ab #;/,|="\t+-1.é', min_size=1, max_size=6), min_size=1, max_size=4))
def test_any_entry_comes_back_as_the_same_words_and_never_as_a_formula(tmp_path_factory, entries):
    entries = [entry for entry in entries if entry.strip()] + ["plain"]
    listed = WordList(dict.fromkeys(entries, 1.0), dict.fromkeys(entries, ("kind, 1", 1.0)))
    groups = {name: {} for name in ("passed", "chance", "failed", "untested")}
    groups["unseen"] = dict.fromkeys(entries, Record(0, 0, 0))
    text = audit_list(Audit(listed, groups, [], [], {}, 0, {}))
    again = read_back(text, tmp_path_factory.mktemp("list"))
    assert set(map(tuple, folded_words(list(again.weights)))) == set(
        map(tuple, folded_words(entries))
    )
    assert set(again.sides.values()) == {("kind, 1", 1.0)}
    assert not any(line.lstrip('"').startswith(tuple("=+-@")) for line in text.splitlines())
