"""Patterns, `always` and descriptions, in each form that a list can take."""

import json

import openpyxl
import pytest

from sana.analysis.audit.audit_list import audit_list
from sana.analysis.audit.entries import audit
from sana.core.errors import SanaError
from sana.corpus.lexicons.list_file import ListSource, read_word_list
from sana.corpus.lexicons.word_list import Entry, WordList, word_list_of
from sana.training.classification.entry_records import Record

EXPRESSION = r"/free|win{1,2}; # \d/"
SIDES = {EXPRESSION: "spam", "claim ... <phone>": "spam", "see you": "ham", "mum": "ham"}
RECORDS = [{"word": word, "category": side} for word, side in SIDES.items()]
FLAGGED = [RECORDS[0] | {"always": True}, RECORDS[1], RECORDS[2] | {"always": True}, RECORDS[3]]


def read(tmp_path, content, name="list.txt", classes=("spam", "ham")):
    (tmp_path / name).write_text(content.replace("EXPRESSION", EXPRESSION), "utf-8")
    return read_word_list(ListSource(str(tmp_path / name), classes=classes), print)


@pytest.mark.parametrize(
    "content",
    [
        "EXPRESSION,spam\nclaim ... <phone>,spam\nsee you,ham\nmum,ham",
        "word|class\nEXPRESSION | spam # A remark\nclaim ... <phone>|spam\nsee you|ham\nmum|ham",
        'category,keywords\nspam,"claim ... <phone>, EXPRESSION"\nham,see you,mum',
        "spam;ham\nEXPRESSION;see you\nclaim ... <phone>;mum",
        "[spam]\nEXPRESSION\nclaim ... <phone>\n[ham]\nsee you\nmum",
        "spam\n- `EXPRESSION`\n- claim ... <phone>\nham\n- see you\n- mum",
        "spam:\n  - 'EXPRESSION'\n  - claim ... <phone>\nham: [see you, mum]",
        json.dumps({"spam": f"{EXPRESSION}, claim ... <phone>", "ham": "see you, mum"}),
    ],
)
def test_an_expression_keeps_its_delimiters(tmp_path, content):
    found = read(tmp_path, content)
    assert {entry: side for entry, (side, _) in found.sides.items()} == SIDES


def test_a_plain_list_keeps_expressions_whole_and_slashes_plain(tmp_path):
    entries = ["/a|b/", "/c{1,2}/", "/s", "/r/news/", "and/or", "</3", "..."]
    assert list(read(tmp_path, "\n".join(entries)).weights) == entries
    found = read(tmp_path, 'category,words\nspam,"/:, /s, :/"\nham,always')
    assert (list(found.weights), found.binding) == (["/:", "/s", ":/", "always"], [])


@pytest.mark.parametrize(
    "content",
    [
        "word,category,Always\nEXPRESSION,spam,yes\nclaim ... <phone>,spam,\n"
        "see you,ham,x\nmum,ham,0",
        "always;term;label\nTRUE;EXPRESSION;spam\nFALSE;claim ... <phone>;spam\n"
        "1;see you;ham\n;mum;ham",
        "EXPRESSION,spam,always\nclaim ... <phone>,spam\nsee you,ham,always\nmum,ham",
        "EXPRESSION,spam,1,always\nclaim ... <phone>,spam,1\nsee you,ham,always\nmum,ham,1",
        "word,ham,spam,always\nEXPRESSION,,x,x\nclaim ... <phone>,,x,\nsee you,x,,x\nmum,x,,",
        json.dumps(FLAGGED),
        "\n".join(map(json.dumps, FLAGGED)),
        "spam:\n- {word: 'EXPRESSION', always: true}\n- claim ... <phone>\n"
        "ham:\n- mum\n- word: see you\n  always: yes",
    ],
)
def test_always_makes_an_entry_binding(tmp_path, content):
    found = read(tmp_path, content)
    assert found == word_list_of(FLAGGED)
    assert found.binding == [(EXPRESSION, "spam"), ("see you", "ham")]


def test_always_in_other_places(tmp_path):
    found = read(tmp_path, "word,category,always\nwin,spam,always\nmum,ham,always")
    assert found.binding == [("win", "spam"), ("mum", "ham")]
    found = read(
        tmp_path, json.dumps({"spam": {"words": ["a", "b"], "always": True}, "ham": ["c"]})
    )
    assert found.binding == [("a", "spam"), ("b", "spam")]
    assert not read(tmp_path, "word,always,never\na,x,\nb,,x", classes=["always", "never"]).binding
    lone = json.dumps({"word": "x", "category": "spam", "weight": 1.0, "always": True})
    assert read(tmp_path, lone).binding == [("x", "spam")]
    assert not read(tmp_path, "always,0.5\nnever,-1").binding
    assert not read(tmp_path, "spam,win,always\nham,mum,dad").binding


def test_the_python_forms_take_records():
    by_class = {"spam": [{"word": EXPRESSION, "always": True}, "claim ... <phone>"]}
    by_class["ham"] = [{"word": "see you", "always": 1}, {"word": "mum", "always": float("nan")}]
    assert word_list_of(by_class) == word_list_of(FLAGGED)
    for record in ({"word": "a", "always": "no"}, {"word": "a", "allways": True}, "a"):
        with pytest.raises(SanaError, match="give a record"):
            word_list_of([record])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# /(a,b/ is wrong\ngood\n/(a,b/", "list.txt line 3: .*missing \\)"),
        ('{"spam": [\n"good",\n"/\\\\d(/"]}', "list.txt line 3: .*missing \\)"),
        ("word,category,always\nwin,spam,maybe", 'line 2: "maybe" under "always"'),
        ("word,category,always\nwin,spam,yes\nwin,ignore,", "both always and ignore"),
    ],
)
def test_a_mistake_is_refused_with_its_place(tmp_path, content, message):
    with pytest.raises(SanaError, match=message):
        read(tmp_path, content)


def test_a_workbook_names_the_row_of_a_bad_expression(tmp_path):
    book = openpyxl.Workbook()
    for row in (["word", "category", "always"], ["/a|b/", "spam", True], ["/[a/", "ham", False]):
        book.active.append(row)
    book.save(tmp_path / "list.xlsx")
    with pytest.raises(SanaError, match="line 3"):
        read_word_list(tmp_path / "list.xlsx", print)


def test_a_description_column_describes_the_categories(tmp_path):
    found = read(tmp_path, "word,category,description\nwin,spam,Adverts\nfree,spam,\n,Ham,Friends")
    assert found.descriptions == {"spam": "Adverts", "ham": "Friends"}
    assert found.renamed(lambda _: "All").descriptions == {"all": "Friends; Adverts"}
    assert not read(tmp_path, "word,category,description\na,spam,One\nb,spam,Two").descriptions
    nested = json.dumps({"spam": {"description": "Adverts", "words": ["win"]}, "ham": ["mum"]})
    assert read(tmp_path, nested).descriptions == {"spam": "Adverts"}


def test_an_audit_gives_patterns_and_binding_entries_back(tmp_path):
    entries = [Entry("zoo", "ham", always=True), Entry('/a  "b" # c/', "spam", always=True)]
    entries += [Entry("zoo", "spam"), Entry("\\<url>", "ham"), Entry("/x[/,]y/", "ignore")]
    listed = WordList.of([*entries, Entry("claim ... <phone>", "spam")])
    records = dict.fromkeys(listed.weights, Record(3, 3, 3))
    assert read(tmp_path, audit_list(audit(listed, records, "signed", []))) == listed
