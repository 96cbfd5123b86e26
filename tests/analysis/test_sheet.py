import csv

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sana import SanaError
from sana.analysis.suggestions.sheet import require_nothing_lost, sheet_path, write_sheet
from sana.corpus.reading.reader import Reader, Row

KINDS = [".csv", ".tsv", ".xlsx", ".jsonl"]
ODD = ["=1+1", "'=1", "''+x", " @a", "-3", "\tx", "a\r\nb", "#N/A", "007", "a\x07_x0041_", "电影"]


def asking(row, label):
    return {"label_next": [{"row": row, "label": label, "reason": "=why"}], "label_errors": []}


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


def test_a_sheet_never_replaces_work(tmp_path):
    rows, path = [Row(0, "one"), Row(0, "two", "a")], tmp_path / "sheet.csv"
    write_sheet(path, rows, asking(0, "a"), False)
    require_nothing_lost(path, [Row(0, "one", "b"), rows[1]])
    for others in ([rows[0], Row(0, "two")], rows[1:]):
        with pytest.raises(SanaError, match="holds 1 row that the new sheet would not"):
            require_nothing_lost(path, others)
    for output, cause in (path, "is the input"), ("a.txt", "ends in"), (path / "a.csv", "folder"):
        with pytest.raises(SanaError, match=cause):
            sheet_path(output, path)


def test_a_text_too_long_for_a_workbook_is_refused(tmp_path):
    with pytest.raises(SanaError, match="too long for a workbook's cell"):
        write_sheet(tmp_path / "sheet.xlsx", [Row(0, "a" * 40_000)], asking(0, "a"), False)
    assert not list(tmp_path.iterdir())
