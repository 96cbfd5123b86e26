"""A run's reading flags apply to the files that they fit, and harm no other."""

import pandas as pd
import pytest

from sana import SanaError
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.reader import Reader
from sana.runs.model_rows import model_reader
from sana.runs.reading import fitted_reading

JOINED = {"text_column": "title,text"}
BARE = {"header": False, "delimiter": ",", "text_column": "2", "label_column": "1"}
ODD = {"delimiter": "~", "text_column": "words", "label_column": "gold"}
LATIN = {"encoding": "cp1250"}
PLAIN = "text,label\nžádný film,a\n"


def read(folder, trained, content, name="data.csv", given=None, **kind):
    (path := folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    options = fitted_reading(ReadOptions(**trained), path, ReadOptions(**given or {}), **kind)
    return [(row.text, row.label) for row in Reader(path, options, **kind)]


@pytest.mark.parametrize(
    ("trained", "content", "text"),
    [
        (JOINED, "label,Text,Title\na,film,Good\n", "Good\nfilm"),
        (JOINED | {"delimiter": ";"}, "title,text,label\nGood,film,a\n", "Good\nfilm"),
        (
            JOINED | {"format": "csv"},
            '{"title": "Good", "text": "film", "label": "a"}',
            "Good\nfilm",
        ),
        ({"text_column": "x.y"}, '{"x": {"y": "film"}, "text": "no", "label": "a"}', "film"),
        (BARE, "a,Good film\n", "Good film"),
        (ODD, "gold~words\na~Good, film\n", "Good, film"),
        (LATIN, PLAIN.encode("cp1250"), "žádný film"),
        (LATIN, PLAIN.encode("utf-16"), "žádný film"),
        ({"label_column": "gold"}, "text,label,gold\nfilm,b,a\n", "film"),
        ({"text_column": "3"}, "id,label,text\n1,a,film\n", "film"),
    ],
)
def test_flags_that_fit_are_used(tmp_path, trained, content, text):
    assert read(tmp_path, trained, content) == [(text, "a")]


EVERY = [JOINED, BARE, ODD, LATIN, {"format": "lines"}, {"header": True}, {"header": False}]
EVERY += [{"sheet": "Data"}, {"id_column": "key"}, {"header_rows": 2}, {"text_column": "2"}]


@pytest.mark.parametrize("trained", EVERY)
def test_no_flag_harms_a_plain_table_a_sheet_or_lines(tmp_path, trained):
    expected = [("žádný film", "a")]
    assert read(tmp_path, trained, PLAIN) == expected
    sheet = "text,label,sana_guess,title,gold\nžádný film,a,,žádný,b\n"
    assert read(tmp_path, trained, sheet) == expected
    assert read(tmp_path, trained, "text\nžádný film\n", labelled=False) == [("žádný film", "")]
    for lines in ["Good, really"], ["Good, really", "Bad, žádný"], ["one", "two words", "x, y, z"]:
        found = read(tmp_path, trained, "\n".join(lines), "stdin", labelled=False)
        assert found == [(line, "") for line in lines]


def test_a_table_without_a_header_is_split_for_predicting(tmp_path):
    assert read(tmp_path, BARE, "a,Good\nb,Bad\n", "stdin", labelled=False) == [
        ("Good", ""),
        ("Bad", ""),
    ]


def test_a_header_is_not_taken_for_one_column_with_a_comma_in_its_name(tmp_path):
    found = read(tmp_path, JOINED | {"delimiter": ";"}, "title,text\nGood,film\n", labelled=False)
    assert found == [("Good\nfilm", "")]


def test_the_users_flag_wins_and_a_missing_column_is_named(tmp_path, caplog):
    content = "title,text,label\nGood,film,a\n"
    assert read(tmp_path, JOINED, content, given={"text_column": "title"}) == [("Good", "a")]
    found = read(tmp_path, ODD, "gold~other\na~Good, film\n", given={"text_column": "other"})
    assert found == [("Good, film", "a")]
    assert "does not fit" not in caplog.text
    read(tmp_path, JOINED, PLAIN)
    assert '--text-column "title,text", which does not fit' in caplog.text


def test_a_position_that_contradicts_the_header_is_refused(tmp_path):
    with pytest.raises(SanaError, match='is "notes" and not "text"; give --text-column'):
        read(tmp_path, {"text_column": "2"}, "text,notes,label\nfilm,mine,a\n")


@pytest.mark.parametrize(
    ("columns", "label"),
    [({"category": ["web", "web", "shop"]}, ""), ({"sentiment": ["A", "b", "b"]}, "A")],
)
def test_a_pools_other_column_is_a_label_only_if_it_holds_the_classes(columns, label):
    pool = pd.DataFrame({"text": ["one", "two", "three"]} | columns)
    assert next(iter(model_reader(pool, ReadOptions(), ["a", "b"]))).label == label
