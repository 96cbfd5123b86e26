"""Sources that hold training, validation and test rows together."""

import gzip
import json
import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sana import ReadOptions, SanaError
from sana.corpus.reading.reader import Reader
from sana.corpus.sources import save_test, save_training, saved_splits
from support import write_csv

PARTS = {
    "dev": [("a dev text", "x")],
    "train": [("one train text", "x"), ("another train text", "y")],
    "test": [("a test text", "y")],
}


def frame(rows):
    return pd.DataFrame(rows, columns=["text", "label"])


def in_column(path, name="split", spelled=str):
    rows = [(*row, spelled(part)) for part, rows in PARTS.items() for row in rows]
    write_csv(path, rows, ["text", "label", name])


def under_keys(path, orient="records"):
    path.write_text(json.dumps({part: frame(rows).to_dict(orient) for part, rows in PARTS.items()}))


def in_files(path, pattern):
    for part, rows in PARTS.items():
        for number, row in enumerate(rows):
            file = path / pattern.format(part=part, number=number)
            file.parent.mkdir(parents=True, exist_ok=True)
            if file.suffix == ".parquet":
                frame([row]).to_parquet(file)
            elif file.suffix == ".gz":
                file.write_bytes(gzip.compress(frame([row]).to_csv(index=False).encode()))
            else:
                file.write_text(f"__label__{row[1]} {row[0]}\n")
    (path / "README.md").write_text("About")
    (path / "dataset_infos.json").write_text("{}")


def in_class_folders(path):
    for part, rows in PARTS.items():
        for text, label in rows:
            (path / part / label).mkdir(parents=True)
            (path / part / label / "1.txt").write_text(text)


WRITERS = {
    "column": in_column,
    "column of another name": lambda path: in_column(path, "Teil", str.upper),
    "keys": under_keys,
    "keys of columns": lambda path: under_keys(path, "list"),
    "shards": lambda path: in_files(path, "{part}-0000{number}-of-00002.parquet"),
    "a repository": lambda path: in_files(path, "data/{part}-0000{number}.parquet"),
    "partitions": lambda path: in_files(path, "split={part}/part-{number}.csv.gz"),
    "fasttext": lambda path: in_files(path, "{part}{number}.txt"),
    "class folders": in_class_folders,
}


def pairs(source, **mode):
    return [(row.text, row.label) for row in Reader(source, **mode)]


@pytest.mark.parametrize("form", WRITERS)
def test_each_role_reads_its_own_split_of_one_source(tmp_path, form):
    WRITERS[form](path := tmp_path / "data[1]'s")
    found, _ = save_training(path, path, path, ReadOptions(), False, tmp_path / "saved")
    save_test(path, ReadOptions(), False, tmp_path / "saved")
    saved = {k: [r[1:3] for r in rows] for k, rows in saved_splits(tmp_path / "saved").items()}
    unlabelled = [(text, "") for text, _ in PARTS["train"]]
    assert saved == {
        "train": PARTS["train"] + unlabelled,
        "eval": PARTS["dev"],
        "test": PARTS["test"],
    }
    assert "train" in found.notices[0].replace(str(path), "").lower()
    predicted = pairs(path, labelled=False, split="test")
    assert len(predicted) == (1 if path.is_dir() else 4)


@given(st.lists(st.sampled_from(["train", "Training", "val", "TEST", "prueba", "", "extra"])))
def test_no_other_row_is_ever_trained_on(parts):
    parts = ["test"] * 1001 + [*parts, "train"]
    table = pd.DataFrame({"text": parts, "label": "x", "split": parts})
    assert [text for text, _ in pairs(table)] == [p for p in parts if p in ("train", "Training")]


@pytest.mark.parametrize(
    ("name", "cells", "kept"),
    [
        ("is_test", [0, 0, 1], "ab"),
        ("is_train", [True, False, True], "ac"),
        ("is_valid", [False, True, False], "ac"),
        ("is_valid", [True, True, False], "abc"),
        ("split", ["", "test", ""], "ac"),
        ("集合", ["训练集", "测试集", "训练集"], "ac"),
        ("split", ["train", "ｔｅｓｔ", "ｔｒａｉｎ."], "ac"),
        ("transport", ["train", "bus", "test"], "abc"),
        ("environment", ["dev", "test", "dev"], "abc"),
    ],
)
def test_columns_that_are_and_are_not_splits(name, cells, kept):
    table = pd.DataFrame({"text": list("abc"), "label": "x", name: cells})
    assert "".join(text for text, _ in pairs(table)) == kept


def test_a_slip_does_not_hide_a_split_column():
    parts = ["train"] * 20 + ["test", "tset"]
    assert len(pairs(pd.DataFrame({"text": "so", "label": "x", "Teil": parts}))) == 20


def test_labels_named_like_splits_are_labels():
    rows = [("by rail", "train"), ("an exam", "test")]
    assert pairs(frame(rows)) == rows


def test_a_split_column_that_divides_nothing_is_announced():
    reader = Reader(frame(PARTS["train"]).assign(split=[1, 2]))
    assert len(list(reader)) == 2
    assert "not train, validation or test" in reader.notices[0]


@pytest.mark.parametrize("form", sorted(WRITERS.keys() - {"column of another name"}))
@pytest.mark.parametrize(
    ("present", "wanted"),
    [
        (["train", "dev"], "test"),
        (["train", "test"], "validation"),
        (["dev", "test"], "train"),
        (["test"], "validation"),
        (["test"], "train"),
        (["train"], "test"),
    ],
)
def test_rows_go_by_another_name_only_when_asked(tmp_path, monkeypatch, form, present, wanted):
    monkeypatch.setitem(globals(), "PARTS", {part: PARTS[part] for part in present})
    WRITERS[form](path := tmp_path / "me@home")
    with pytest.raises(SanaError, match=f"has no {wanted} split") as refusal:
        pairs(path, split=wanted)
    suffix = re.search(r"write (@\w+)", str(refusal.value))[1]
    offered = {"@validation": "dev"}.get(suffix, suffix[1:])
    assert pairs(f"{path}{suffix}", split=wanted) == PARTS[offered]
    assert pairs(path, labelled=False, split="test")


def test_two_folders_of_one_split_are_not_cut_to_the_first(tmp_path):
    for part in ("train1", "train2"):
        (tmp_path / part / "x").mkdir(parents=True)
        (tmp_path / part / "x/1.txt").write_text(part)
    with pytest.raises(SanaError, match='"train1", "train2"'):
        pairs(tmp_path)


def test_files_in_a_folder_must_be_shards_of_one_table(tmp_path):
    write_csv(tmp_path / "part-0.csv", PARTS["train"])
    write_csv(tmp_path / "part-1.csv", [("", "x")], ["body", "label"])
    reader = Reader(tmp_path)
    assert [row[1:3] for row in reader] == PARTS["train"]
    assert reader.skipped[0]["file"] == f"{tmp_path}/part-1.csv line 2"
    assert "other columns" in reader.notices[0]
    write_csv(tmp_path / "notes.csv", PARTS["test"])
    with pytest.raises(SanaError, match="not numbered shards"):
        pairs(tmp_path)
