"""Labels are spelled one letter a text: "ab." labels texts 0 and 1, and leaves text 2 blank."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sana.analysis.evaluation.answers import Answer
from sana.analysis.suggestions.sheet import SheetRow
from sana.core.config import Config
from sana.core.files import write_json
from sana.core.run_folder import RunFolder
from sana.corpus.reading.row import Row
from sana.corpus.splits import held_out_keys, keys_by_class, text_key
from sana.runs.label_history import report_changes, with_learned_labels
from sana.runs.release import count_labels
from sana.runs.version_data import VersionData


def rows_of(labels):
    """A space stands for a text that the data lacks."""
    return [Row(0, f"text {n}", name.strip(".")) for n, name in enumerate(labels) if name != " "]


def keys_of(rows):
    return {text_key(row.text) for row in rows if row.label}


def publish(run, rows, data=None, **record):
    """With `data`, it writes what format 2 did."""
    version = len(run.versions()) + 1
    run.model(version).mkdir(parents=True)
    (folder := run.record_folder(version)).mkdir(parents=True)
    (data or VersionData([], keys_of(rows))).write(folder, () if data else rows)
    for name in ("labels.json.gz", "labelled.jsonl.gz") if data else ():
        (folder / name).unlink()
    record |= {"config": Config().model_dump(), "labels": count_labels(rows)}
    write_json(folder / "record.json", record | {"format_version": 2 if data else 3})


def run_with(folder, versions):
    run = RunFolder(folder)
    for labels in versions:
        publish(run, rows_of(labels))
    return run


def sheet_of(run, rows, multi_label=False):
    entries = list(map(SheetRow, rows))
    sheet = with_learned_labels(entries, run, run.versions()[-1], ["a", "b"], multi_label)
    report_changes(entries, sheet, run, run.versions()[-1])
    return sheet


def columns(sheet):
    """Returns the columns `label` and `other_label`, in the order of the texts."""
    sheet = sorted(sheet, key=lambda entry: entry.row.text)
    others = ("-" if entry.other_label is None else entry.other_label or "." for entry in sheet)
    return "".join(entry.row.label or "." for entry in sheet), "".join(others)


@pytest.mark.parametrize(
    ("versions", "data", "expected"),
    [
        pytest.param(["aab", "bab"], "aab", ("bab", "a--"), id="a correction stays"),
        pytest.param(["aab", "bab"], "AAB", ("bAB", "A--"), id="in any spelling"),
        pytest.param(["aab", "bab"], "bab", ("bab", "---"), id="the corrected file"),
        pytest.param(["aab", "bab", "bbb"], "bab", ("bbb", "-a-"), id="an older sheet"),
        pytest.param(["aab", ".ab"], "aab", (".ab", "a--"), id="an erased label"),
        pytest.param(["aab", ".ab"], ".ab", (".ab", "a--"), id="it is not filled in again"),
        pytest.param(["...", "ab."], "...", ("ab.", "---"), id="blanks are filled"),
        pytest.param(["aab"], "   .b", ("aab.b", "-----"), id="a pool with one label"),
        pytest.param(["aab", " ab"], "   .", ("ab.", "---"), id="a deleted row stays deleted"),
        pytest.param(["aab"], "bab", ("bab", "a--"), id="a label that no version had"),
        pytest.param(["aab", "bbb"], "abb", ("abb", "b--"), id="a correction taken back"),
        pytest.param(["aab", "bab", "aab"], "aab", ("aab", "b--"), id="the old file again"),
        pytest.param(["a..", "ab.", "a.."], "ab.", ("ab.", "-.-"), id="and its blanks"),
        pytest.param(["xyx", "ab"], "...", ("ab.", "---"), id="another task"),
    ],
)
def test_a_sheet_has_the_newest_label_and_shows_any_rival(tmp_path, versions, data, expected):
    assert columns(sheet_of(run_with(tmp_path, versions), rows_of(data))) == expected


def test_a_rollback_takes_back_no_label(tmp_path):
    run = run_with(tmp_path, ["aab", "baba"])
    publish(run, rows_of("aab"), restored_from=1)
    assert columns(sheet_of(run, rows_of("aab"))) == ("baba", "a---")


def test_rows_from_the_run_keep_their_ids_and_rationales_and_all_their_labels(tmp_path):
    rows = [Row(0, "one", ("a", "b"), "7", [[0, 2]]), Row(0, "two", ())]
    publish(run := RunFolder(tmp_path), rows)
    assert [entry.row for entry in sheet_of(run, [Row(0, "new")], True)[1:]] == rows


LABELS = st.text("ab. ", min_size=4, max_size=4)


@given(st.lists(LABELS.map(lambda labels: f"{labels}a"), min_size=1, max_size=3), LABELS)
def test_no_label_of_the_data_or_the_latest_version_is_lost(tmp_path_factory, versions, data):
    sheet = sheet_of(run_with(tmp_path_factory.mktemp("run"), versions), rows_of(data))
    shown = {(e.row.text, label) for e in sheet for label in (e.row.label, e.other_label)}
    assert {row[1:3] for row in rows_of(data) + rows_of(versions[-1]) if row.label} <= shown


def judged(rows):
    return [Answer(row.text, row.label, row.label) for row in rows]


def test_format_2_gives_its_cross_validated_labels(tmp_path):
    run = RunFolder(tmp_path)
    for rows in rows_of("aab"), rows_of("baba"):
        publish(run, rows, VersionData(judged(rows), keys_of(rows)))
    assert columns(sheet_of(run, rows_of("aab"))) == ("baba", "a---")


def test_format_2_gives_its_held_out_labels_and_counts_the_rest(tmp_path, caplog):
    run, rows = RunFolder(tmp_path), rows_of("ab" * 200)
    keyed = [(text_key(row.text), row.label) for row in rows]
    keys = held_out_keys(keys_by_class(keyed), Config().data)
    held = [row for row in rows if text_key(row.text) in keys]
    publish(run, rows, VersionData(judged(held), keys_of(rows) - keys))
    assert [entry.row for entry in sheet_of(run, [Row(0, "new")])[1:]] == held
    assert f"learned {400 - len(held)} labels that it does not store" in caplog.text
    sheet_of(run, rows)
    assert "other labels than these" not in caplog.text
    sheet_of(run, rows_of("a" * 400))
    assert "other labels than these" in caplog.text


def test_rows_given_to_validation_never_reach_a_sheet(tmp_path):
    run, rows = RunFolder(tmp_path), rows_of("ab")
    publish(run, rows, VersionData(judged(rows_of("  " + "ab" * 20)), keys_of(rows)))
    assert columns(sheet_of(run, rows_of("ab."))) == ("ab.", "---")
