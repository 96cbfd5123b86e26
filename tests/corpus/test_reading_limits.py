"""Damaged and oversized input gives a message, and never a traceback or a hang."""

import contextlib
import json
import random
import re
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sana import ReadOptions, SanaError
from sana.corpus.label_coding import encode_labels
from sana.corpus.reading.names import is_number
from sana.corpus.reading.reader import Reader
from sana.corpus.survey import survey

KEYS = "text label cats data annotations result value choices answer accept train test split 0 1 "
KEYS += "columns Comments rationale id from_name sana_guesses a.b"
CELLS = st.sampled_from(
    ["accept", "reject", "train", "test", "a|b", "[0, 1]", "['a'", "\ud83d", ""]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | st.floats() | CELLS,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5)
    ),
    max_leaves=15,
)
TABLE = pd.DataFrame(
    {"text": ['So "good", é', "dull\nfilm"] * 3, "label": [["a", "b"], ["b"]] * 3, "split": "train"}
)
SEEDS = {
    "csv": lambda path: TABLE.to_csv(path, index=False),
    "tsv": lambda path: TABLE.to_csv(path, sep="\t", encoding="utf-16"),
    "csv.bz2": TABLE.to_csv,
    "json": TABLE.to_json,
    "array": lambda path: TABLE.to_json(path, orient="records"),
    "jsonl": lambda path: TABLE.to_json(path, orient="records", lines=True),
    "txt": lambda path: path.write_text("__label__a, __label__b good film\n__label__b dull\n"),
    "parquet": TABLE.to_parquet,
    "xlsx": TABLE.to_excel,
}
INSERTS = [*(bytes([byte]) for byte in b"\"'[]{},;|\t\n\r\\\0\xff0 "), b"", b"1e999999"]


def read_in_every_way(source):
    for mode in ({"keep_unlabelled": True}, {"labelled": False}, {"pairs": True}):
        with contextlib.suppress(SanaError):
            reader = Reader(source, **mode)
            found = survey(reader)
            assert all(0 < len(name.encode()) <= 4000 for name in found.labels)


def mutated(content, generator):
    for _ in range(generator.randint(1, 4)):
        at = generator.randrange(len(content) + 1)
        content = content[:at] + generator.choice(INSERTS) + content[at + generator.randint(0, 2) :]
    return content


@pytest.mark.parametrize("kind", SEEDS)
def test_damaged_files_are_read_or_refused(tmp_path, kind):
    SEEDS[kind](path := tmp_path / f"data.{kind}")
    assert list(Reader(path))
    content, generator = path.read_bytes(), random.Random(0)
    for _ in range(40):
        path.write_bytes(mutated(content, generator))
        read_in_every_way(path)


@settings(max_examples=100)
@given(values=st.lists(JSON, min_size=1, max_size=3))
def test_any_json_is_read_or_refused(values, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "fuzz.jsonl"
    for rows in (values, [{"text": "so", "label": value} for value in values]):
        path.write_text("\n".join(map(json.dumps, rows)))
        read_in_every_way(path)


@settings(max_examples=100)
@given(st.lists(st.text("[](){}'\"\\,;|# \n01.a:-u", max_size=9), min_size=1, max_size=4))
def test_any_label_cell_is_read_or_refused(cells):
    for wrapped in (cells, [f"[{cell}]" for cell in cells], [f"{{{cell}}}" for cell in cells]):
        read_in_every_way(pd.DataFrame({"text": "so", "label": wrapped}))


@given(st.text("0123456789+-.,eE x", max_size=6))
def test_is_number_agrees_with_float(cell):
    try:
        float(re.sub(r"(?<=\d),", ".", cell))
    except ValueError:
        assert not is_number(cell)
    else:
        assert is_number(cell)


def test_a_long_run_of_digits_is_no_number():
    assert not is_number("1" * 1_000_000 + "x")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"text,label\nso,{'x' * 1001}\n", "line 2: .* limit of 1,000 characters for a label"),
        (json.dumps({"text": "so", "label": ["a", "x" * 1001]}), "limit of 1,000 characters"),
        (f"text,label\nso,{'a|' * 500_001}\n", "limit of 1,000,000 characters"),
        ("text,label" + ",x" * 20_000, "limit of 20,000 columns"),
        ("text,label\n" + "so,a\n" * 1000 + 'a","b\n' * 100_000, "a quoted cell is not closed"),
    ],
    ids=range(5),
)
def test_input_past_a_limit_is_refused(tmp_path, content, message):
    (tmp_path / "data").write_text(content)
    with pytest.raises(SanaError, match=message):
        list(Reader(tmp_path / "data"))


def test_the_label_limit_holds_for_the_estimator_and_not_for_targets():
    with pytest.raises(SanaError, match="limit of 1,000 characters"):
        encode_labels(["a", "x" * 1001])
    (row,) = Reader(pd.DataFrame({"source": ["so"], "target": ["x" * 1001]}), pairs=True)
    assert len(row.label) == 1001


@pytest.mark.parametrize("limit", ["MAX_OBJECT_CHARACTERS", "MAX_OBJECT_VALUES"])
def test_a_json_object_has_a_size_limit(tmp_path, monkeypatch, limit):
    TABLE.to_json(tmp_path / "data")
    monkeypatch.setattr(f"sana.corpus.reading.limits.{limit}", 10)
    with pytest.raises(SanaError, match="JSON object over the limit"):
        list(Reader(tmp_path / "data"))


def test_a_workbook_counts_at_its_decoded_size(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    for row in [("text", "label"), *[{1: "so", 2: "a", 10_000: " "}] * 100]:
        book.active.append(row)
    book.save(path := tmp_path / "data.xlsx")
    assert sum(member.file_size for member in zipfile.ZipFile(path).infolist()) < 1 << 20
    monkeypatch.setattr("sana.corpus.reading.limits._ALWAYS_ALLOWED_BYTES", 1 << 20)
    with pytest.raises(SanaError, match="unpacks to over"):
        list(Reader(path, ReadOptions()))
