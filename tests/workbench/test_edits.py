"""Edits, the log and opening. No model is fitted."""

import itertools
import sqlite3
from contextlib import closing

import pytest
from benches import tiny_settings
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from sana.core.errors import SanaError
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.row import Row
from sana.workbench import requests
from sana.workbench.draft import Draft, Mark, Side
from sana.workbench.errors import ConflictError, NotKeptError
from sana.workbench.export import export
from sana.workbench.journal import START, Change, Journal
from sana.workbench.log import Log
from sana.workbench.opening import Options, opened
from sana.workbench.texts import Texts
from support import write_csv

NAMES = ["a", "A", "b", "c, d", "1", '<i>"é"</i>']
PHRASES = ["good", "Good", "no", "007", "/a+ b/", "<url>", "x ... y", "=1+1", "a,b"]
ROWS = [("one", "a"), ("two", "B"), ("three", ""), ("Three", ""), ("four", "b"), ("five", "b")]
_numbers = itertools.count()


def make(journal, texts, **given):
    edit = requests.parsed(requests.AnyEdit, given)
    if hasattr(edit, "change"):
        journal.keep(edit.change(journal))
    else:
        draft, summary = edit.apply(journal.head.draft, texts)
        journal.keep(Change(edit.kind, summary, draft))
    return journal.head.draft


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("edits")


@pytest.fixture
def start(folder, tmp_path):
    def open_with(rows=ROWS, settings=None, **options):
        data = write_csv(tmp_path / "data.csv", rows)
        settings = tiny_settings(folder) | (settings or {})
        return opened(data, tmp_path / "run", Options(settings=settings, **options))

    return open_with


def edits(multi_label):
    name, phrase, revision = st.sampled_from(NAMES), st.sampled_from(PHRASES), st.integers(0, 12)
    labels = st.none() | st.lists(name, min_size=1 - multi_label, max_size=1 + multi_label)
    shapes = {
        "label": {"ids": st.lists(st.integers(0, 5), min_size=1, max_size=3), "labels": labels},
        "add_class": {"name": name, "description": st.sampled_from(["", "about\nit"])},
        "rename_class": {"name": name, "to": name, "merge": st.booleans()},
        "remove_class": {"name": name},
        "set_entry": {"phrase": phrase, "class": st.none() | name, "always": st.booleans()}
        | {"ignored": st.sampled_from([False, False, True]), "weight": st.sampled_from([1, 0.25])},
        "remove_entry": {"phrase": phrase},
        "undo": {"revision": st.none() | revision},
        "redo": {},
        "return": {"revision": revision},
    }
    one = st.one_of(
        st.fixed_dictionaries(shape | {"kind": st.just(k)}) for k, shape in shapes.items()
    )
    return st.tuples(st.just(multi_label), st.lists(one, min_size=10, max_size=40))


@settings(phases=[Phase.generate])  # Shrinking would open thousands of runs.
@given(edits(False) | edits(True))
def test_after_any_edits_every_state_comes_back_and_the_export_reads_as_it_stands(folder, case):
    multi_label, sequence = case
    data, run = write_csv(folder / "data.csv", ROWS), folder / f"run-{next(_numbers)}"
    settings = tiny_settings(folder) | {"export.thresholds": {"b": 0.3}}
    options = Options(settings=settings, read=ReadOptions(multi_label=multi_label))
    with opened(data, run, options) as (home, _, texts, fixed, journal):
        drafts, stack, undone = [journal.head.draft], [journal.head.draft], []
        for edit in sequence:
            try:
                draft = make(journal, texts, **edit)
            except SanaError:
                assert journal.head == (len(drafts) - 1, drafts[-1])
                continue
            if edit == {"kind": "undo", "revision": None}:
                undone.append(stack.pop())
            elif edit["kind"] == "redo":
                stack.append(undone.pop())
            else:
                stack, undone = [*stack, draft], []
            assert draft == stack[-1]
            assert not draft.unknown_classes()
            assert {n for e in draft.entries.values() for n in e.categories} <= draft.classes.keys()
            if edit["kind"] == "return":
                assert draft == drafts[edit["revision"]]
            if edit["kind"] == "rename_class":
                assert (draft.labels.keys(), draft.entries.keys()) == (
                    drafts[-1].labels.keys(),
                    drafts[-1].entries.keys(),
                )
            drafts.append(draft)
        assert export(journal.head, texts, fixed, home, {}).data.is_file()  # It reads them back.
    with opened(data, run, Options()) as again:
        assert again.journal.head == (len(drafts) - 1, drafts[-1])
        assert [again.journal.draft_at(n) for n in range(len(drafts))] == drafts
        assert (again.journal.can_undo, again.journal.can_redo) == (len(stack) > 1, bool(undone))


def test_a_merge_keeps_every_label_entry_description_and_threshold(start):
    settings = {"export.thresholds": {"a": 0.2, "b": 0.4}}
    with start(classes={"a": "First", "b": "Second", "c": None}, settings=settings) as parts:
        _, _, texts, _, journal = parts
        make(journal, texts, kind="set_entry", phrase="one", always=True, **{"class": "a"})
        with pytest.raises(ConflictError, match="merge"):
            make(journal, texts, kind="rename_class", name="a", to="B")
        with pytest.raises(ConflictError, match="1 label and 1 in the list"):
            make(journal, texts, kind="remove_class", name="a")
        draft = make(journal, texts, kind="rename_class", name="a", to="B", merge=True)
    assert draft.classes == {"b": "First; Second", "c": ""}
    assert {mark.names for mark in draft.labels.values()} == {("b",)}
    assert len(draft.labels) == 4
    assert draft.entries["one"].sides == (Side("b", 1.0, True),)
    assert draft.settings["export.thresholds"] == {"b": 0.2}


def test_one_edit_is_taken_back_only_if_no_later_one_needs_it(start):
    with start() as (_, _, texts, _, journal):
        make(journal, texts, kind="add_class", name="c")
        make(journal, texts, kind="set_entry", phrase="three")
        assert make(journal, texts, kind="label", ids=[2], labels=["c"]).labels[3].names == ("c",)
        with pytest.raises(ConflictError, match='no class "c"'):
            make(journal, texts, kind="undo", revision=1)
        draft = make(journal, texts, kind="undo", revision=2)
        assert not draft.entries
        assert 2 in draft.labels
        assert 2 not in journal.standing()


def test_only_the_next_texts_of_the_draw_count_as_drawn(start):
    with start([(f"text {n}", "ab"[n] if n < 2 else "") for n in range(400)]) as parts:
        _, _, texts, _, journal = parts
        first, *_, last = texts.next_draws(journal.head.draft, 400)
        with pytest.raises(ConflictError, match="not drawn at random"):
            make(journal, texts, kind="label", ids=[last], labels=["a"], drawn=True)
        make(journal, texts, kind="label", ids=[first], labels=["a"], drawn=True)
        draft = make(journal, texts, kind="label", ids=[first, last], labels=["b"])
    assert draft.labels[first] == Mark(("b",), drawn=True)
    assert draft.labels[last] == Mark(("b",), suggested=True)


def test_reopening_takes_what_is_new_in_the_files_and_undoes_no_edit(start, tmp_path):
    (words := tmp_path / "words.csv").write_text("word,category\none,A\ntwo,b\n")
    with start(lexicon=words) as (_, _, texts, _, journal):
        make(journal, texts, kind="label", ids=[0, 2], labels=["b"])
        make(journal, texts, kind="remove_entry", phrase="two")
        edited = make(journal, texts, kind="rename_class", name="a", to="z")
    with start(lexicon=words) as again:
        assert again.journal.head == (3, edited)

    words.write_text("word,category\none,A\ntwo,b\nsix,a\n")
    rows = [("six", "a"), ("five", "a"), *ROWS[:2], ROWS[4]]  # "three" has gone.
    with start(rows, lexicon=words) as (_, _, texts, _, journal):
        draft = journal.head.draft
        labels = {texts.rows[text].text: mark.names[0] for text, mark in draft.labels.items()}
        assert labels == dict.fromkeys(["one", "two", "three", "Three", "four"], "b") | {
            "five": "z",
            "six": "z",
        }
        assert {phrase: e.categories for phrase, e in draft.entries.items()} == {
            "one": ["z"],
            "six": ["z"],
        }
        assert make(journal, texts, kind="undo") == edited


def test_a_lists_categories_or_signs_name_the_classes(start):
    with start([("so good", ""), ("so bad", "")], lexicon="vader") as (
        home,
        _,
        texts,
        fixed,
        journal,
    ):
        draft = journal.head.draft
        assert sorted(draft.classes) == ["negative", "positive"]
        assert draft.entries["good"].categories == ["positive"]
        assert export(journal.head, texts, fixed, home, {}).data.name == "unlabelled.jsonl"


def test_an_export_that_has_been_edited_is_not_replaced(start):
    with start() as (home, _, texts, fixed, journal):
        first, same = (export(journal.head, texts, fixed, home, {}) for _ in range(2))
        first.data.write_text("mine")
        second = export(journal.head, texts, fixed, home, {})
    assert first.folder == same.folder != second.folder
    assert first.data.read_text() == "mine"


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"preset": "offline"}, 'trains the encoder "gru"'),
        ({"preset": "accurate"}, "fine-tunes"),
        ({"settings": {"task": "seq2seq"}}, "encoder-decoder"),
        ({"lexicon": "ner"}, "no entries to edit"),
        ({"settings": {"export.thresholds": {"q": 0.5}}}, 'settings name "q"'),
    ],
)
def test_what_cannot_be_steered_is_refused_before_a_folder_is_made(
    start, tmp_path, options, reason
):
    with pytest.raises(SanaError, match=reason), start(**options):
        pass
    assert not (tmp_path / "run").exists()


def test_the_log_is_append_only_and_a_newer_or_damaged_one_is_refused(tmp_path):
    with closing(Log(path := tmp_path / "log.sqlite")) as log:
        Journal(log).keep(Change(START, "Started", Draft({"a": ""})))
    with closing(sqlite3.connect(path)) as database:
        for statement in ("DELETE FROM edits", "UPDATE edits SET summary = ''"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                database.execute(statement)
        database.rollback()
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(SanaError, match="format version 2"):
        Log(path)
    path.write_bytes(b"something else" * 100)
    with pytest.raises(SanaError, match="restore it"):
        Log(path)


def test_an_edit_that_does_not_fit_on_the_disk_changes_nothing(start):
    with start() as (_, _, texts, _, journal):
        journal.log._db.execute("PRAGMA max_page_count = 1")  # SQLite then says "disk is full".
        with pytest.raises(NotKeptError, match="disk is full"):  # noqa: PT012
            for number in range(100):
                before = journal.head
                make(journal, texts, kind="add_class", name=f"c{number}", description="x" * 2000)
        assert journal.head == before == Journal(journal.log).head


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("cat", [0, 3]),
        ("CAT*", [0, 1, 3]),
        ('"the cat"', [0]),
        ("sat cat", [0]),
        ("电影", [2]),
        ("c++ (", [3]),
        ("strasse", [1]),
        ('" "', [0, 1, 2, 3]),
    ],
)
def test_a_search_finds_whole_words_in_any_case(query, ids):
    found = ["The\ncat sat", "category Straße", "好电影啊 bobcat", "a cat's C++ (really)"]
    texts = Texts({n: Row(n, text) for n, text in enumerate(found)}, False)
    assert texts.containing(query).tolist() == ids
