import pytest

from sana import ReadOptions
from sana.corpus.reading.reader import Reader
from sana.corpus.survey import survey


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
