import csv

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sana import SanaError
from sana.analysis.suggestions import sheet
from sana.analysis.suggestions.sheet import SheetRow, require_nothing_lost, sheet_path, sheet_rows
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.reader import Reader
from sana.corpus.reading.row import Row
from support import write_csv

KINDS = [".csv", ".tsv", ".xlsx", ".jsonl"]
ODD = ["=1+1", "'=1", "''+x", " @a", "-3", "\tx", "a\r\nb", "#N/A", "007", "a\x07_x0041_", "电影"]


def asking(row, label):
    return {"label_next": [{"row": row, "label": label, "reason": "=why"}], "label_errors": []}


def write_sheet(path, rows, found, multi_label):
    sheet.write_sheet(path, list(map(SheetRow, rows)), found, multi_label)


def copy_to_sheet(data, path, **flags):
    rows = list(sheet_rows(Reader(data, ReadOptions(**flags), keep_unlabelled=True)))
    sheet.write_sheet(path, rows, asking(0, "a"), False)
    return path


def read_back(path):
    return [row[1:5] for row in Reader(path, keep_unlabelled=True)]


@pytest.mark.parametrize("kind", KINDS)
def test_a_sheet_reads_back_as_its_rows_with_no_guess_for_a_label(tmp_path, kind):
    labels = ["", "=a", "-1", "b, c"]
    rows = [Row(n, text, labels[n % 4], f"+{n}x", [(0, 1)]) for n, text in enumerate(ODD)]
    write_sheet(path := tmp_path / f"sheet{kind}", rows, asking(4, "=a"), False)
    assert read_back(path) == [row[1:5] for row in (rows[4], *rows[:4], *rows[5:])]


@pytest.mark.parametrize("kind", KINDS)
def test_with_several_labels_a_blank_cell_stays_apart_from_no_label(tmp_path, kind):
    labels = ["", (), ("a",), ("a", "b"), ("a|b", "c, d"), ("c, d",)]
    rows = [Row(n, f"text {n}", label) for n, label in enumerate(labels)]
    write_sheet(path := tmp_path / f"sheet{kind}", rows, asking(0, ["a"]), True)
    assert read_back(path) == [row[1:5] for row in rows]


@pytest.mark.parametrize("kind", KINDS)
def test_a_sheet_that_nobody_filled_in_is_unlabelled(tmp_path, kind):
    rows = [Row(n, f"text {n}") for n in range(3)]
    write_sheet(path := tmp_path / f"sheet{kind}", rows, asking(0, "a"), False)
    assert read_back(path) == [row[1:5] for row in rows]


@given(st.lists(st.text("=+-@'\" \t\r\n,;a1é", min_size=1).filter(str.strip), min_size=1))
def test_no_cell_is_a_formula_and_every_text_comes_back(tmp_path_factory, texts):
    rows, folder = [Row(0, text, "x") for text in texts], tmp_path_factory.mktemp("sheets")
    for path in folder / "sheet.csv", folder / "sheet.xlsx":
        write_sheet(path, rows, asking(0, "=x"), False)
        assert [text for text, *_ in read_back(path)] == texts
    assert all(c.data_type != "f" for row in openpyxl.load_workbook(path).active for c in row)
    with (folder / "sheet.csv").open(encoding="utf-8-sig", newline="") as stream:
        for cell in (cell for cells in csv.reader(stream) for cell in cells):
            assert not cell.lstrip().startswith(tuple("=+-@")) or set(cell) <= set("+-1, \t\r\n")


def test_an_apostrophe_in_any_other_file_is_text(tmp_path):
    (path := tmp_path / "data.csv").write_text("text,label\n'=1+1,a\n")
    assert read_back(path)[0][0] == "'=1+1"


@pytest.mark.parametrize("kind", KINDS)
def test_the_users_columns_go_round_twice_whatever_their_names(tmp_path, kind):
    own = {"title": "Hi", "text": "there", "Label": "x", "why": "so", "=é;": "=1", "zip": "007"}
    own |= {"answer": "reject", "rationale": "In prose."}
    data = write_csv(tmp_path / "data.csv", [[*own.values(), "a"]] * 2, [*own, "gold"])
    flags = {"text_column": "title,text", "label_column": "gold"}
    first = copy_to_sheet(data, tmp_path / f"first{kind}", **flags)
    second = copy_to_sheet(first, tmp_path / f"second{kind}")
    renamed = {f"original {n}" if n in ("text", "Label", "why") else n: own[n] for n in own}
    for path in first, second:
        reader = Reader(path, keep_unlabelled=True)
        found = [(entry.row.text, entry.row.label, entry.cells) for entry in sheet_rows(reader)]
        assert (found, reader.notices) == ([("Hi\nthere", "a", renamed)] * 2, [])


@pytest.mark.parametrize("kind", KINDS)
def test_a_sheet_takes_its_files_place_under_the_same_flags(tmp_path, kind):
    (data := tmp_path / "data.txt").write_text("a~Café~noir\nb~Thé~vert\n", "cp1252")
    flags = {"header": False, "delimiter": "~", "encoding": "cp1252", "format": "csv"}
    flags |= {"text_column": "2,3", "label_column": "1"}
    path = copy_to_sheet(data, tmp_path / f"sheet{kind}", **flags)
    found = [row[1:3] for row in Reader(path, ReadOptions(**flags))]
    assert found == [("Café\nnoir", "a"), ("Thé\nvert", "b")]


def test_flags_for_a_sheets_own_columns_count_unless_its_text_is_joined_already(tmp_path):
    data = write_csv(
        tmp_path / "d.csv", [["Hi", "there", "a", "b"]], ["title", "text", "label", "b"]
    )
    for made_with in "text", "title,text":
        path = copy_to_sheet(data, tmp_path / "sheet.csv", text_column=made_with)
        (row,) = Reader(path, ReadOptions(text_column="title,text", label_column="b"))
        assert (row.text, row.label) == ("Hi\nthere", "b")


def test_a_sheet_never_replaces_work(tmp_path):
    one, two = SheetRow(Row(0, "one")), SheetRow(Row(0, "two", "a"), {"note": "mine"})
    sheet.write_sheet(path := tmp_path / "sheet.csv", [one, two], asking(0, "a"), False)
    require_nothing_lost(path, [SheetRow(Row(0, "one", "b")), two])
    for others in [one, two._replace(row=Row(0, "two"))], [two], [one, two._replace(cells={})]:
        with pytest.raises(SanaError, match="holds 1 row that the new sheet would not"):
            require_nothing_lost(path, others)
    data = write_csv(tmp_path / "data.csv", [("one", "a")])
    assert sheet_path(path, path) == path
    for output, cause in (data, "is the input"), ("a.txt", "ends in"), (path / "a.csv", "folder"):
        with pytest.raises(SanaError, match=cause):
            sheet_path(output, data)


def test_a_workbook_with_more_tabs_is_not_replaced(tmp_path):
    write_sheet(path := tmp_path / "sheet.xlsx", [Row(0, "one", "a")], asking(0, "a"), False)
    book = openpyxl.load_workbook(path)
    book.create_sheet("Notes")["A1"] = "mine"
    book.save(path)
    with pytest.raises(SanaError, match="that the new sheet would not"):
        require_nothing_lost(path, [SheetRow(Row(0, "one", "a"))])


def test_a_text_too_long_for_a_workbook_is_refused(tmp_path):
    with pytest.raises(SanaError, match="too long for a workbook's cell"):
        write_sheet(tmp_path / "sheet.xlsx", [Row(0, "a" * 40_000)], asking(0, "a"), False)
    assert not list(tmp_path.iterdir())
