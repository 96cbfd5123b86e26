"""Formats other than delimited text, and round trips through all of them."""

import contextlib
import csv
import json
import pickle
import re
import sqlite3

import openpyxl
import pyarrow
import pyarrow.feather
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sana import ReadOptions, SanaError
from sana.corpus.reading.frames import text_list
from sana.corpus.reading.reader import Reader


def pairs(source, **options):
    return [(row.text, row.label) for row in Reader(source, ReadOptions(**options))]


def write_delimited(delimiter, encoding="utf-8"):
    def write(path, rows):
        with path.open("w", encoding=encoding, newline="") as stream:
            csv.writer(stream, delimiter=delimiter).writerows([("text", "label"), *rows])

    return write


def objects(rows):
    return [{"text": text, "label": label} for text, label in rows]


def write_xlsx(path, rows, header=("text", "label")):
    book = openpyxl.Workbook()
    for row in [header, *rows]:
        book.active.append(row)
    for cells in book.active.iter_rows():
        for cell in cells:
            if isinstance(cell.value, str):
                cell.data_type = "s"
    book.save(path)


def write_folders(path, rows):
    for index, (text, label) in enumerate(rows):
        (path / label).mkdir(parents=True, exist_ok=True)
        (path / label / f"{index:03}.txt").write_bytes(text.encode())


WRITERS = {
    "comma": write_delimited(","),
    "semicolon": write_delimited(";", "utf-8-sig"),
    "tab": write_delimited("\t", "utf-16"),
    "pipe": write_delimited("|"),
    "jsonl": lambda path, rows: path.write_text(
        "".join(json.dumps(o) + "\n" for o in objects(rows))
    ),
    "array": lambda path, rows: path.write_text(json.dumps(objects(rows), indent=1)),
    "wrapped": lambda path, rows: path.write_text(json.dumps({"data": objects(rows)})),
    "xlsx": write_xlsx,
    "parquet": lambda path, rows: pyarrow.parquet.write_table(
        pyarrow.Table.from_pylist(objects(rows)), path
    ),
    "folders": write_folders,
    "fasttext": lambda path, rows: path.write_text(
        "".join(f"__label__{label} {text}\n" for text, label in rows), "utf-8"
    ),
}
PIECES = [*"ab 0,;|\t\n\"'\\=#é中😀\u2028", "NA", "1.0", "word"]
TABLES = st.lists(
    st.tuples(
        st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join).filter(str.strip),
        st.sampled_from(["pos", "NA", "007", "正面"]),
    ),
    min_size=1,
    max_size=8,
)


@pytest.mark.parametrize("kind", WRITERS)
@given(rows=TABLES)
def test_generated_tables_round_trip(kind, rows, tmp_path_factory):
    if kind == "fasttext":
        rows = [(re.sub(r"\n", " ", text).strip(), label) for text, label in rows]
    if kind == "folders":
        rows = sorted(rows, key=lambda row: row[1])
    path = tmp_path_factory.mktemp("table") / "data"
    WRITERS[kind](path, rows)
    assert pairs(path) == rows


def test_json_values_stay_as_typed(tmp_path):
    path = tmp_path / "data.jsonl"
    path.write_text(
        '{"text": 1.50, "label": 1}\n\n{"label": true, "text": "\\ud83d x"}\n'
        '{"text": null, "label": 1}\n{"text": "a", "label": NaN}\n'
    )
    reader = Reader(path)
    assert [(row.text, row.label) for row in reader] == [("1.50", "1"), ("? x", "true")]
    assert [entry["line"] for entry in reader.skipped] == [4, 5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "a", "label": "x"}\n{"text": "b", "lab', "line 2 is not valid JSON"),
        ('[{"text": "a", "label": "x"}, {"text": ', "is not valid JSON"),
        ('{"text": ["a", "b"], "label": "x"}', "several values"),
        ("__label__x text\n" * 2000 + "__label__x __label__y some text\n", "--multi-label"),
        ('{"text": "a", "label": "x", "deep": ' + "[" * 60 + "]" * 60 + "}", "nested over 50"),
        ('{"text": ' + "[" * 100_000, "nested over 50"),
        ('[{"text": ' + "[" * 100_000, "nested over 50"),
        ('{"text": "a", "label": "x", "rationale": [[0, 9]]}', "line 1: the rationale"),
        ("PK\3\4 not a workbook", "not a readable xlsx"),
        ("PAR1 not a table", "not a readable Parquet"),
    ],
    ids=range(10),
)
def test_broken_files_name_the_cause(tmp_path, content, message):
    (tmp_path / "data").write_text(content)
    with pytest.raises(SanaError, match=message):
        pairs(tmp_path / "data")


def test_a_workbook_with_a_title_numbers_and_several_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in [["Survey"], [], ["Text", "Label"], [42, 1.0], ["fine", 7], ["#N/A", 1]]:
        sheet.append(row)
    sheet["B5"].number_format = "000"
    book.save(tmp_path / "data.xlsx")
    assert pairs(tmp_path / "data.xlsx") == [("42", "1"), ("fine", "007")]
    book.copy_worksheet(sheet)
    book.save(tmp_path / "data.xlsx")
    with pytest.raises(SanaError, match="--sheet"):
        pairs(tmp_path / "data.xlsx")
    assert len(pairs(tmp_path / "data.xlsx", sheet="Data")) == 2


def test_a_merged_cell_has_its_value_in_every_row(tmp_path):
    rows = [("one", "a"), ("two", "a"), ("three", "a"), ("four", None), ("five", "b"), ("six", "b")]
    book = openpyxl.Workbook()
    for row in [["Tickets"], ("text", "label"), *rows]:
        book.active.append(row)
    for cells in ("A1:B1", "B3:B5", "B7:B8"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "data.xlsx")
    assert pairs(tmp_path / "data.xlsx") == [row for row in rows if row[1]]


def test_files_of_other_programs_are_named(tmp_path):
    table = pyarrow.Table.from_pylist(objects([("fine", "pos")]))
    for part in ("train", "test"):
        (tmp_path / "saved" / part).mkdir(parents=True)
        with pyarrow.ipc.new_stream(tmp_path / f"saved/{part}/data-0.arrow", table.schema) as out:
            out.write(table)
    pyarrow.feather.write_feather(table, tmp_path / "feather")
    (tmp_path / "pickle").write_bytes(pickle.dumps(table.to_pylist()))
    with contextlib.closing(sqlite3.connect(tmp_path / "sqlite")) as database:
        database.execute("CREATE TABLE texts (text)")
    for name, cause in [
        ("saved", "save_to_disk"),
        ("feather", "Arrow"),
        ("pickle", "a Python"),
        ("sqlite", "SQLite"),
    ]:
        with pytest.raises(SanaError, match=cause):
            pairs(tmp_path / name)


def test_splits_and_tables_are_not_taken_for_classes_and_texts(tmp_path):
    write_folders(tmp_path / "splits", [("one", "train"), ("two", "test")])
    with pytest.raises(SanaError, match="no class folders"):
        pairs(tmp_path / "splits")
    write_folders(tmp_path / "tables", [("one", "a"), ("two", "b")])
    (tmp_path / "tables/a/more.csv").write_text("text\nthree\nfour\n")
    with pytest.raises(SanaError, match=r"more\.csv is a table"):
        pairs(tmp_path / "tables")


@pytest.mark.parametrize("indent", [None, 1])
def test_a_long_json_array_is_streamed_whatever_a_block_ends_in(tmp_path, indent):
    rows = [(f'{"é" * (n % 50)}\\ "{n}"', "ab"[n % 2]) for n in range(6000)]
    items = [item | {"score": float("nan"), "seen": [True, None, -1e-9]} for item in objects(rows)]
    (path := tmp_path / "data").write_text(text := json.dumps(items, indent=indent))
    assert pairs(path) == rows
    path.write_text(text[:-1])
    with pytest.raises(SanaError, match=rf"line {len(text.splitlines())} is not valid JSON"):
        pairs(path)


def test_arrow_columns_are_lists_of_texts():
    column = pyarrow.chunked_array([["one"], ["two"]])
    for texts in (column, column.combine_chunks(), pyarrow.table({"text": column})):
        assert text_list(texts) == ["one", "two"]


def test_the_aclimdb_and_newsgroups_shapes(tmp_path):
    write_folders(tmp_path / "train", [("bad", "neg"), ("good", "pos"), ("hmm", "unsup")])
    write_folders(tmp_path / "test", [("poor", "neg")])
    (tmp_path / "train/urls_pos.txt").write_text("not a review")
    (tmp_path / "train/pos/.DS_Store").write_bytes(b"\0\1")
    (tmp_path / "train/pos/51119").write_bytes(b"a fine caf\xe9 in the town")
    expected = [("bad", "neg"), ("good", "pos"), ("a fine café in the town", "pos")]
    assert pairs(tmp_path) == pairs(tmp_path / "train") == expected
    assert [(row.id, row.text) for row in Reader(tmp_path, split="test")] == [
        ("neg/000.txt", "poor")
    ]


def test_class_folders_share_one_code_page_beside_unicode_files(tmp_path):
    texts = ["Посылка не пришла", "Да", "Счёт выставлен дважды", "Верните деньги", "Всё хорошо"]
    encodings = ["cp1251", "cp1251", "cp1251", "utf-16", "utf-8"]
    for index, (text, encoding) in enumerate(zip(texts, encodings, strict=True)):
        (tmp_path / f"c{index}").mkdir()
        (tmp_path / f"c{index}/1.txt").write_bytes(text.encode(encoding))
    reader = Reader(tmp_path)
    assert [row.text for row in reader] == texts
    assert "Windows-1251" in reader.notices[0]
    with pytest.raises(SanaError, match=r"c0/1.txt line 1 is not valid utf-8"):
        pairs(tmp_path, encoding="utf-8")


def test_a_tfds_data_set_built_locally(tmp_path, monkeypatch):
    import tensorflow_datasets as tfds

    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path))
    monkeypatch.setattr(tfds.core.utils.gcs_utils, "_is_gcs_disabled", True)
    features = {
        "sentence": tfds.features.Text(),
        "label": tfds.features.ClassLabel(names=["no", "yes"]),
        "about": {"areas": tfds.features.Sequence(tfds.features.ClassLabel(names=["eat", "pay"]))},
    }
    rows = [("café", 1, [0, 1]), ("bad", 0, [1]), ("hidden", -1, [-1])]
    examples = [{"sentence": text, "label": y, "about": {"areas": ys}} for text, y, ys in rows]
    splits = {"train": list(enumerate(examples[:2])), "test": [(0, examples[2])]}
    tfds.dataset_builders.store_as_tfds_dataset(
        "tiny_reviews", "1.0.0", tfds.features.FeaturesDict(features), splits, data_dir=tmp_path
    )
    assert sorted(pairs("tfds:tiny_reviews")) == [("bad", "no"), ("café", "yes")]
    assert pairs("tfds:tiny_reviews@test") == []
    areas = {"label_column": "about.areas", "multi_label": True}
    assert sorted(pairs("tfds:tiny_reviews", **areas)) == [
        ("bad", ("pay",)),
        ("café", ("eat", "pay")),
    ]
    assert pairs("tfds:tiny_reviews@test", **areas) == []
    with pytest.raises(SanaError, match='no split "dev"'):
        pairs("tfds:tiny_reviews@dev")
    with pytest.raises(SanaError, match="could not be loaded"):
        pairs("tfds:no_such_set")
