"""Reading weak labels and weights, from files and from the estimator's arguments."""

import json

import numpy as np
import pandas as pd
import pytest

import sana
from sana import SanaError
from sana.corpus.label_coding import encode_labels
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.reader import Reader
from sana.corpus.side_values import SideValues
from sana.corpus.sources import save_training
from sana.runs.reading import fitted_reading

FLAGS = ReadOptions(weak_label_column="rule,LLM Label", weight_column="w")
TABLE = pd.DataFrame(
    {
        "text": ["win a prize", "see you soon", "cheap pills", "lunch today"],
        "rule": ["spam", None, "spam", None],
        "llm label": ["Spam", "ham", None, "ham"],
        "w": [2, 0.5, 0, 1],
    }
)
WRITERS = {
    "a.csv": lambda path: TABLE.to_csv(path, index=False),
    "b.csv": lambda path: path.write_text(
        f"Export\n\n{TABLE.to_csv(sep=';', decimal=',', index=False)}"
    ),
    "a.txt": lambda path: TABLE.to_csv(path, sep="\t", index=False),
    "a.jsonl": lambda path: TABLE.to_json(path, orient="records", lines=True),
    "a.json": TABLE.to_json,
    "a.xlsx": lambda path: TABLE.to_excel(path, index=False),
    "a.parquet": TABLE.to_parquet,
}


def read(source, options=FLAGS):
    return list(Reader(source, options, keep_unlabelled=True))


def checked(classes=None, **columns):
    table = pd.DataFrame({"text": TABLE["text"], **columns})
    return sana.check(table, read=ReadOptions(weak_label_column="rule"), classes=classes)


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_votes_and_weights_and_no_label(name, tmp_path):
    WRITERS[name](tmp_path / name)
    assert [(r.text, r.label, r.weight, *r.votes.values()) for r in read(tmp_path / name)] == [
        ("win a prize", "", 2, "spam", "Spam"),
        ("see you soon", "", 0.5, "", "ham"),
        ("lunch today", "", 1, "", "ham"),
    ]


def test_scored_rows_need_no_such_columns_and_never_take_one_for_the_label():
    gold = TABLE.assign(gold=["spam", "ham"] * 2)
    for table in gold, gold[["text", "gold"]]:
        rows = list(Reader(table, FLAGS, split="test"))
        assert [(r.label, r.weight, r.votes) for r in rows] == [
            ("spam", 1, None),
            ("ham", 1, None),
        ] * 2
    with pytest.raises(SanaError, match="never scored"):
        list(Reader(TABLE, FLAGS, split="test"))
    with pytest.raises(SanaError, match="--label-column and --weak-label-column both"):
        read(TABLE, ReadOptions(label_column="rule", weak_label_column="rule"))


def test_a_column_must_be_in_the_data_or_among_the_unlabelled_texts(tmp_path):
    labelled = pd.DataFrame({"text": ["one two", "three four"], "label": ["spam", "ham"]})
    with pytest.raises(SanaError, match='no column "rule"'):
        read(labelled)
    found, _ = save_training(labelled, None, TABLE, FLAGS, False, tmp_path)
    assert found.votes.answered == {"rule": 1, "llm label": 3}
    with pytest.raises(SanaError, match='no column "w"'):
        save_training(labelled, None, TABLE.drop(columns="w"), FLAGS, False, tmp_path)


def test_stored_flags_keep_the_columns_that_a_new_file_has():
    fitted = fitted_reading(FLAGS, TABLE.drop(columns="rule"), ReadOptions(), keep_unlabelled=True)
    assert fitted == ReadOptions(weak_label_column="LLM Label", weight_column="w")


@pytest.mark.parametrize("cell", ["-1", "heavy", "inf", "1e9", "", "1,000"])
def test_a_bad_weight_is_refused_at_its_line(cell):
    table = pd.DataFrame({"text": ["a b", "c d"], "label": ["x", "y"], "w": ["1", cell]})
    with pytest.raises(SanaError, match=r'line 2: the weight.* "w"'):
        read(table, ReadOptions(weight_column="w"))


def test_beside_weak_labels_a_blank_is_not_an_empty_set(tmp_path):
    rows = [(["a", "b"], "a"), (None, ["b", "a"]), ([], []), ("", None)]
    lines = (json.dumps({"text": "some words", "label": x, "rule": vote}) for x, vote in rows)
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    found = read(tmp_path / "a.jsonl", ReadOptions(weak_label_column="rule"))
    assert [(row.label, row.votes["rule"]) for row in found] == [
        (("a", "b"), ("a",)),
        ("", ("a", "b")),
        ((), ()),
        ("", ""),
    ]


def test_votes_name_the_classes_only_if_nothing_else_does():
    report = checked(rule=["spam", " SPAM", "ham", "ham"])
    assert (report["errors"], report["rows"], report["weak_labels"]) == ([], 0, {"rule": 4})
    (error,) = checked("spam,ham", rule=["spam", "ham", "spma", None])["errors"]
    assert 'line 3: "rule" votes for "spma"' in error
    (error,) = checked(rule=[0, 1, -1, 1])["errors"]
    assert "may be a class or no answer" in error
    assert checked("-1,0,1", rule=[0, 1, -1, 1])["errors"] == []


def votes_of(weak_labels, y=(None,) * 3):
    rows = SideValues(y, None, weak_labels, False).rows(encode_labels(y)[1])
    return [list(row.votes.values()) for row in rows]


@pytest.mark.parametrize(
    "weak_labels",
    [
        [1, None, 0],
        [[1], [""], [0]],
        [["1"], None, [" 0"]],
        np.array([1, np.nan, 0]),
        pd.Series([1, pd.NA, 0], index=[7, 3, 5], dtype="Int64"),
        pd.DataFrame({"rule": [1, None, 0]}),
        {"rule": iter([1, None, 0])},
        [{"rule": 1}, {}, {"rule": 0}],
    ],
)
def test_each_form_of_one_source(weak_labels):
    assert votes_of(weak_labels) == [["1"], [""], ["0"]]


def test_votes_of_several_labels():
    lists, matrix = [["a"], ["b"], None], np.array([[1, 0], [1, 1], [0, 0]])
    assert votes_of([["b", "a"], None, []], lists) == [[("a", "b")], [""], [()]]
    assert votes_of([[["a", "b"], "a"], [None, []], None]) == [
        [("a", "b"), ("a",)],
        ["", ()],
        ["", ""],
    ]
    assert votes_of(matrix[:, None], matrix) == [[("0",)], [("0", "1")], [()]]
    with pytest.raises(SanaError, match="read as sources"):
        votes_of(matrix, matrix)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"weak_labels": ["a", "b"]}, "3 texts, and weak_labels has 2 rows"),
        ({"weak_labels": "abc"}, "is a str"),
        ({"weak_labels": [["a", "b"], ["a"], ["a", "b"]]}, "row 1 is"),
        ({"weak_labels": ["a", 0.7, "b"]}, 'row 1: "source 0" holds "0.7"'),
        ({"weak_labels": ["a", "A", "c"]}, 'row 2: "source 0" votes for "c"'),
        ({"weak_labels": [[["a", "b"]], ["a"], ["b"]]}, "y has one a text"),
        ({"sample_weight": [1, -1, 1]}, r"sample_weight\[1\]"),
        ({"sample_weight": [1, np.nan, 1]}, r"sample_weight\[1\]"),
        ({"sample_weight": [1, "2", 1]}, r"sample_weight\[1\]"),
        ({"sample_weight": np.ones((3, 2))}, r"sample_weight\[0\]"),
        ({"sample_weight": [0, 0, 0]}, "zero"),
    ],
)
def test_the_estimator_refuses_before_it_trains(arguments, message):
    with pytest.raises(ValueError, match=message):
        sana.Classifier().fit(["one", "two", "three"], ["a", "b", None], **arguments)
