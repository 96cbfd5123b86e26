import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sana import ReadOptions, SanaError
from sana.corpus.reading.reader import Reader
from sana.corpus.survey import survey
from support import write_csv


@pytest.mark.parametrize(
    ("content", "flag"),
    [
        (
            '{"text":"a","label":["y","x"]}\n{"text":"b","label":["x"]}\n{"text":"c","label":[]}',
            None,
        ),
        ("__label__y __label__x a\n__label__x b\nc\n", None),
        ("text,label\na,y | x\nb,x|x\nc,\n", True),
        ('text,label\na,"y, x"\nb,x\nc,\n', True),
        ("text\tlabel\na\t['y', 'x']\nb\t[\"x\"]\nc\t[]\n", True),
    ],
)
def test_ways_to_write_several_labels(tmp_path, content, flag):
    (tmp_path / "data").write_text(content)
    reader = Reader(tmp_path / "data", ReadOptions(multi_label=flag))
    assert [row.label for row in reader] == [("x", "y"), ("x",), ()]
    found = survey(reader)
    assert (found.rows, found.labels, found.multi_label) == (3, {"x": 2, "y": 1}, True)


def test_one_separator_serves_a_file_and_none_is_assumed(tmp_path):
    (tmp_path / "data").write_text("text\tlabel\na\tArts, crafts\nb\tArts, crafts|Food\n")
    several = Reader(tmp_path / "data", ReadOptions(multi_label=True))
    assert [row.label for row in several] == [("Arts, crafts",), ("Arts, crafts", "Food")]
    assert [row.label for row in Reader(tmp_path / "data")][1] == "Arts, crafts|Food"


SETS = [("a", "c"), ("b",), ("a",), ("c",), ("a", "b", "c")]
JOINED = {
    "pipe": "|".join,
    "semicolon": "; ".join,
    "comma": ", ".join,
    "chinese comma": "、".join,
    "lines": "\r\n".join,
    "hash": "#".join,
    "json": json.dumps,
    "python": lambda names: str(list(names)),
    "tuple": str,
    "set": lambda names: "{" + ", ".join(map(repr, names)) + "}",
    "postgres": lambda names: "{" + ",".join(names) + "}",
    "numpy": lambda names: str(np.array(names)),
    "numpy's repr": lambda names: repr(np.array(names)),
    "numpy 2": lambda names: "[" + ", ".join(f"np.str_({name!r})" for name in names) + "]",
    "brackets": lambda names: f"[{', '.join(names)}]",
    "fasttext": lambda names: " ".join(f"__label__{name}" for name in names),
    "scores": lambda names: str({name: float(name in names) for name in "abc"}),
    "label studio": lambda names: json.dumps({"choices": names}) if names[1:] else names[0],
}
VECTORS = {
    "json": json.dumps,
    "floats": lambda bits: str([float(bit) for bit in bits]),
    "booleans": lambda bits: str([bool(bit) for bit in bits]),
    "numpy": lambda bits: str(np.array(bits)),
    "numpy floats": lambda bits: str(np.array(bits, float)),
    "tuple": lambda bits: str(tuple(bits)),
    "spaces": lambda bits: " ".join(map(str, bits)),
    "commas": lambda bits: ",".join(map(str, bits)),
}


@pytest.fixture
def labels(tmp_path):
    def labels(cells, header=("label",), **options):
        rows = [("some text", *(c if isinstance(c, tuple) else [c])) for c in cells]
        path = write_csv(tmp_path / "data.csv", rows, ["text", *header])
        labels.reader = Reader(path, ReadOptions(**options), keep_unlabelled=True)
        return [row.label for row in labels.reader]

    return labels


@pytest.mark.parametrize("flag", [None, True])
@pytest.mark.parametrize("form", JOINED)
def test_joined_labels_are_parted_with_or_without_the_flag(labels, form, flag):
    assert labels(map(JOINED[form], SETS), multi_label=flag) == SETS
    assert bool(labels.reader.notices) == (flag is None)


@pytest.mark.parametrize("form", ["json", "python", "tuple", "set", "numpy", "numpy's repr"])
@given(rows=st.lists(st.sets(st.text("ab ,|'\"[]\\é中#", min_size=1), min_size=1), min_size=1))
def test_quoted_names_may_hold_anything(form, rows):
    rows = [tuple(sorted({f"<{name}>" for name in names})) for names in rows]
    frame = pd.DataFrame({"text": "some text", "label": list(map(JOINED[form], rows))})
    assert [row.label for row in Reader(frame, ReadOptions(multi_label=True))] == rows


@pytest.mark.parametrize("form", VECTORS)
@given(rows=st.lists(st.lists(st.integers(0, 1), min_size=3, max_size=3), min_size=1))
def test_vectors_give_the_positions_of_their_ones(form, rows):
    expected = [tuple(str(index) for index in np.flatnonzero(bits)) for bits in rows]
    if all(len(names) == 1 for names in expected):
        expected = [name for (name,) in expected]
    for cells in (list(map(VECTORS[form], rows)), rows, list(np.array(rows, float))):
        frame = pd.DataFrame({"text": "some text", "label": cells})
        assert [row.label for row in Reader(frame)] == expected


def test_a_blank_among_vectors_is_unlabelled_and_among_lists_is_announced(labels):
    assert labels(["[1, 1]", "", "[0, 0]"]) == [("0", "1"), "", ()]
    assert labels(["a|b", "", "a", "b"])[1] == ()
    assert "1 row with a blank cell" in labels.reader.notices[-1]


def test_lists_of_class_numbers_are_not_vectors(labels):
    assert labels(["[0 1]", "[1]", "[2 7]"]) == [("0", "1"), ("1",), ("2", "7")]


@pytest.mark.parametrize(
    "names",
    [
        ["C#", "F#", "C"],
        ["[POS]", "[NEG]"],
        ["(none)", "[deleted]", "spam"],
        ["1,0", "0,0"],
        ["1,5", "1", "2,5"],
        ["0.5", "1.5"],
        ["011", "100"],
        ["Arts, crafts", "Food"],
        ["credit card", "credit", "card"],
        ["(0, 5]", "(5, 9]"],
    ],
)
def test_single_labels_that_look_like_lists_stay_whole(labels, names):
    assert labels(names) == names
    assert labels.reader.notices == []


def test_doubtful_joined_labels_are_named_and_the_flag_settles_them(labels):
    cells = ["a|b", "b|c", "d"]
    assert labels(cells) == cells
    assert '"a|b", "b|c"' in labels.reader.notices[0]
    assert labels(["a|b", "a", "b"], multi_label=False) == ["a|b", "a", "b"]
    assert labels.reader.notices == []
    assert labels(["a b", "a", "b"], multi_label=True)[0] == ("a", "b")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["[0, 1, 1]", "[1, 0]"], "line 2: .* 0/1 vectors of one length"),
        (["[0, 1]"] * 1000 + ["[1, 0, 0]"], "line 1002: .* 0/1 vectors of one length"),
        (["[0, 1]"] * 1000 + ["[1, 1]"], "line 1002: .*--multi-label"),
        (["[0.1, 0.9]"], "holds scores"),
        (["{'a': 0.3, 'b': 0.7}"], 'gives "a" the value "0.3"'),
    ],
)
def test_scores_and_uneven_vectors_are_refused(labels, cells, message):
    with pytest.raises(SanaError, match=message):
        labels(cells)


@pytest.mark.parametrize(
    ("yes", "no"), [("1", "0"), ("1.0", "0.0"), ("TRUE", "FALSE"), ("x", ""), ("ja", "nein")]
)
@pytest.mark.parametrize("columns", ["a,b,c", "A, B, C", "2,3,4"])
def test_a_column_for_each_label(labels, yes, no, columns):
    rows = [tuple(yes if name in names else no for name in "abc") for names in [*SETS, ()]]
    assert labels(rows, "abc", label_column=columns) == [*SETS, ()]
    with pytest.raises(SanaError, match=r"--label-column .* several joined by commas"):
        labels(rows, "abc") if no else labels([(yes, yes, yes)] * 3, "abc")


def test_label_columns_that_are_one_hot_withheld_or_scores(labels):
    rows = [(1, 0), (0, 1), (-1, -1), ("", "")]
    assert labels(rows, "ab", label_column="a,b") == ["a", "b", "", ""]
    for odd in [(0.3, 0.7), (1, -1), (1, "maybe"), (2, 0)]:
        with pytest.raises(SanaError, match="line 42: "):
            labels(rows * 10 + [odd], "ab", label_column="a,b")


def test_label_names_in_several_columns(labels):
    rows, header = [("a", "c"), ("b", ""), ("", "a")], ("label", "label2")
    assert labels(rows, header, label_column="label,label2") == [("a", "c"), ("b",), ("a",)]
    assert labels([(3, 1), (0, 2)], header, label_column="2,3") == [("1", "3"), ("0", "2")]
    labels(rows, header)
    assert '"label2" is left out' in labels.reader.notices[0]


@pytest.mark.parametrize("between", [" ", ", ", ","])
def test_fasttext_labels_with_commas_between_them(tmp_path, between):
    lines = (between.join(f"__label__{name}" for name in names) + " so, a text\n" for names in SETS)
    (tmp_path / "data").write_text("".join(lines))
    assert [row[1:3] for row in Reader(tmp_path / "data")] == [("so, a text", y) for y in SETS]
