"""What labelling tools and pandas export, and texts in several or nested columns."""

import json

import pandas as pd
import pytest

from sana import ReadOptions, SanaError
from sana.corpus.reading.reader import Reader
from support import write_csv

ROWS = [("The lamp came late", "delivery"), ("I paid twice", "billing"), ("No code came", "login")]


@pytest.fixture
def read(tmp_path):
    def read(records, form="lines", mode=None, **options):
        path = tmp_path / "data"
        if form == "csv":
            pd.DataFrame(records).to_csv(path, index=False)
        elif form == "lines":
            path.write_text("".join(json.dumps(record) + "\n" for record in records))
        else:
            path.write_text(records if form == "raw" else json.dumps(records, indent=1))
        read.reader = Reader(path, ReadOptions(**options), **(mode or {"keep_unlabelled": True}))
        return [(row.text, row.label) for row in read.reader]

    return read


def task(text, *annotations):
    return {"id": 1, "data": {"text": text}, "annotations": list(annotations)}


def chose(*choices, field="queue", **more):
    return {"result": [{"from_name": field, "value": {"choices": choices}}], **more}


@pytest.mark.parametrize("form", ["lines", "whole", "csv"])
def test_prodigy_rows_that_were_not_accepted_are_only_predicted(read, form):
    answers = ["accept", "reject", "ignore"]
    records = [
        {"text": text, "label": label, "answer": answer}
        for (text, label), answer in zip(ROWS, answers, strict=True)
    ]
    assert read(records, form) == read(records, form, {"split": "test"}) == ROWS[:1]
    assert len(read.reader.skipped) == 2
    assert len(read(records, form, {"labelled": False, "keep_unlabelled": True})) == 1
    assert len(read(records, form, {"labelled": False, "split": "test"})) == 3
    assert [label for _, label in read(records, form, label_column="answer")] == answers


def test_an_odd_answer_does_not_hide_prodigy(read):
    answers = ["Accept", "reject", "maybe"]
    assert len(read([{"text": "so", "label": "a", "answer": answer} for answer in answers])) == 1


@pytest.mark.parametrize("above", ["// March", "# March", "```json"])
def test_json_under_a_comment_is_not_taken_for_lines(read, above):
    with pytest.raises(SanaError, match="line 1 is not valid JSON"):
        read(f"{above}\n{json.dumps([task('so', chose('a'))])}", "raw")


@pytest.mark.parametrize("form", ["lines", "csv"])
def test_prodigy_choices(read, form):
    choices = [(["b", "a"], "accept"), ([], "accept"), (["a"], "ignore")]
    records = [{"text": "so", "accept": names, "answer": answer} for names, answer in choices]
    assert read(records, form) == [("so", ("a", "b")), ("so", ())]


@pytest.mark.parametrize("form", ["lines", "whole"])
def test_label_studio_tasks(read, form):
    tasks = [
        task("agreed", chose("a"), chose("a"), chose("b", was_cancelled=True)),
        task("settled", chose("a"), chose("b", ground_truth=True)),
        task("disputed", chose("a"), chose("b")),
        task("cancelled", {"was_cancelled": True, "result": []}),
        task("unseen") | {"predictions": [chose("a")]},
    ]
    assert read(tasks, form) == [("agreed", "a"), ("settled", "b"), ("unseen", "")]
    assert [entry["line"] for entry in read.reader.skipped] == [3, 4]
    assert len(read(tasks, form, {"labelled": False}, text_column="data.text")) == 5
    several = [task("two", chose("b", "a")), task("unseen")]
    assert read(several, form) == [("two", ("a", "b")), ("unseen", "")]


def test_label_studio_with_two_questions(read):
    tasks = [task("first", chose("a")), task("second", chose("glad", field="mood"))]
    with pytest.raises(SanaError, match=r'"queue", "mood"; give --label-column'):
        read(tasks)
    assert read(tasks, label_column="mood") == [("first", ""), ("second", "glad")]


@pytest.mark.parametrize("name", ["text", "data"])
def test_doccano(read, name):
    record = {"id": 1, name: "The lamp came late", "label": ["b", "a"], "Comments": []}
    expected = [("The lamp came late", ("a", "b"))] * 2
    assert read([record] * 2) == read([record | {"label": "a#b"}] * 2, "csv") == expected


@pytest.mark.parametrize(("form", "some", "none"), [("lines", ["a", "b"], []), ("csv", "a#b", "")])
def test_doccano_texts_that_nobody_annotated_are_unlabelled(read, form, some, none):
    records = [{"text": "so", "label": label, "Comments": []} for label in (some, none)]
    assert read(records, form) == [("so", ("a", "b")), ("so", "")]


def test_taxonomy_leaves_of_one_name_keep_their_branches(read):
    paths = [["Pay", "Card"]] * 1000 + [["Pay", "Other"], ["Post", "other"]]
    results = ({"result": [{"from_name": "q", "value": {"taxonomy": [path]}}]} for path in paths)
    labels = [label for _, label in read([task("so", result) for result in results])]
    assert labels[-3:] == ["Card", "Pay > Other", "Post > other"]


def test_prodigy_options_that_are_numbered_give_their_texts(read):
    options = [{"id": 0, "text": "Pay"}, {"id": "post", "text": "📦 Post"}]
    records = [
        {"text": "so", "options": options, "accept": [n], "answer": "accept"} for n in (0, "post")
    ]
    assert read(records) == [("so", "Pay"), ("so", "post")]


@pytest.mark.parametrize("form", ["columns", "csv", "objects"])
def test_only_submitted_argilla_responses_count(read, form):
    done, dropped = "submitted", "discarded"
    responses = [
        [("a", done), ("b", dropped)],
        [("b", dropped)],
        [("b", "draft")],
        [],
        [("a", done), ("b", done)],
    ]

    def cells(own):
        if form == "objects":
            return {"q.responses": [{"user_id": 1, "value": v, "status": s} for v, s in own]}
        return {"q.responses": [v for v, _ in own], "q.responses.status": [s for _, s in own]}

    records = [{"text": "so"} | cells(own) for own in responses]
    found = read(records, "csv" if form == "csv" else "lines", label_column="q.responses")
    assert found == [("so", "a"), ("so", "")]
    assert [entry["reason"].split()[0] for entry in read.reader.skipped] == [
        "discarded",
        "discarded",
        "conflict",
    ]


def test_label_sleuth_verdicts_are_not_pooled(read):
    verdicts = [("pay", True), ("post", True), ("post", False)]
    records = [
        {"workspace_id": "w", "category_name": c, "text": "so", "label": y} for c, y in verdicts
    ]
    assert read(records, "csv") == [("so", "pay"), ("so", "post")]
    assert len(read.reader.skipped) == 1
    assert read(records[1:], "csv") == [("so", "True"), ("so", "False")]


@pytest.mark.parametrize(
    "cells", [{"label": 1, "label_text": "pay"}, {"label": "pay", "is_correct": 0}]
)
def test_a_column_that_bears_on_the_label_is_named(read, cells):
    read([{"text": "so"} | cells])
    assert f'"{list(cells)[1]}" is left out' in read.reader.notices[0]


def test_labels_that_are_objects_go_by_their_names(read):
    tags = [{"id": 7, "name": "bug", "default": False}, {"id": 8, "name": "ui"}]
    records = [{"body": "one", "labels": tags}, {"body": "two", "labels": []}]
    expected = [("one", ("bug", "ui")), ("two", ())]
    assert read(records) == read(records, label_column="labels.name") == expected
    assert "1 row with a blank cell or an empty list" in read.reader.notices[-1]
    answers = ['{"label": "bug", "why": "It fails"}', '```json\n{"label": "ui"}\n```', "ui"]
    assert [y for _, y in read([{"text": "so", "label": a} for a in answers])] == [
        "bug",
        "ui",
        "ui",
    ]
    ranked = [{"text": "so", "label": [{"label": name, "score": 0.5} for name in "ab"]}]
    with pytest.raises(SanaError, match=r"scores or spans .* \.0\.label"):
        read(ranked)
    assert read(ranked, label_column="label.0.label") == [("so", "a")]


CHATS = {
    "messages": lambda role, text: {"role": role, "content": [{"type": "text", "text": text}]},
    "conversations": lambda role, text: {
        "from": {"user": "human", "assistant": "gpt"}.get(role, role),
        "value": text,
    },
    "contents": lambda role, text: {
        "role": role.replace("assistant", "model"),
        "parts": [{"text": text}],
    },
}


@pytest.mark.parametrize("key", CHATS)
def test_chats(read, key):
    def chat(*turns):
        return {key: [CHATS[key](*turn) for turn in turns]}

    asked, answered = ("user", "so late"), ("assistant", "post")
    chats = [chat(("system", "Sort it"), asked, answered), chat(asked, answered), chat(asked)]
    assert read(chats) == [("so late", "post")] * 2 + [("so late", "")]
    assert read(chats, mode={"pairs": True}) == [("so late", "post")] * 2
    assert read([chats[0] | {"intent": "moan"}] * 2) == [("so late", "moan")] * 2
    shots = [chat(("user", "an example"), ("assistant", "pay"), asked, answered)] * 2
    with pytest.raises(SanaError, match="2 turns of the user; give --text-column last_turn"):
        read(shots)
    assert read(shots, text_column="last_turn") == [("so late", "post")] * 2
    assert read(shots, text_column="all_turns") == [("an example\nso late", "post")] * 2


def test_spacy_cats(read):
    cats = [{name: float(name == label) for _, name in ROWS} for _, label in ROWS]
    pairs = [[text, {"cats": scores}] for (text, _), scores in zip(ROWS, cats, strict=True)]
    assert read(pairs) == read(pairs, "whole") == ROWS
    assert read([{"text": text} | more for text, more in pairs]) == ROWS
    assert read([{"text": "so", "cats": {"a": True, "b": True}}]) == [("so", ("a", "b"))]


@pytest.mark.parametrize("indent", [0, 2])
@pytest.mark.parametrize("index", [None, [7, 3, 5], ["x", "y", "z"]])
@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "records"])
def test_each_layout_that_pandas_writes(read, orient, index, indent):
    frame = pd.DataFrame(ROWS, index, ["text", "label"])
    assert read(frame.to_json(orient=orient, indent=indent), "raw") == ROWS


def test_other_json_layouts(read):
    frame = pd.DataFrame(ROWS, columns=["text", "label"])
    assert read(frame.to_dict("list"), "whole") == ROWS
    gap = {"text": {"0": "one", "1": "two"}, "label": {"1": "a"}}
    assert read(gap, "whole") == [("one", ""), ("two", "a")]
    rows = [(f"{text}, {times} times", label) for text, label in ROWS for times in (2, 3)]
    assert read(rows, "whole") == read(rows) == rows
    assert read({"description": "A set", "data": frame.to_dict("records")}, "whole") == ROWS
    assert read({"text": "so", "label": "a", "spans": [{"start": 0}]}, "whole") == [("so", "a")]
    with pytest.raises(SanaError, match='rows under "march", "april"'):
        read(dict.fromkeys(["march", "april"], frame.to_dict("records")), "whole")
    with pytest.raises(SanaError, match='"pos", "neg" are not columns'):
        read({"pos": ["a fine film"], "neg": ["a dull film"]}, "whole")


def test_nested_fields(read):
    records = [{"turns": [{"said": t}], "ticket": {"body": t}, "by": {"desk": y}} for t, y in ROWS]
    assert read(records, text_column="ticket.body", label_column="by.desk") == ROWS
    assert read(records[:1], text_column="turns.0.said", label_column="BY.DESK") == ROWS[:1]
    with pytest.raises(SanaError, match=r'no column "by.queue".*"by.desk"'):
        read(records, label_column="by.queue")
    with pytest.raises(SanaError, match=r"--label-column"):
        read(records * 2)
    assert read([{"ticket": {"body": text, "label": label}} for text, label in ROWS]) == ROWS


def test_a_column_with_a_dot_or_a_comma_in_its_name_wins(read):
    record = {"a.b": "real", "a": {"b": "nested"}, "c,d": "real", "c": "x", "d": "y"}
    assert read([record], text_column="a.b", label_column="c,d") == [("real", "real")]


@pytest.mark.parametrize(
    ("column", "titles"),
    [("title", ["Lamp", "", "Code"]), ("标题", ["台灯来得太晚了", "", "没有收到验证码"])],
)
@pytest.mark.parametrize("form", ["lines", "csv"])
def test_a_second_text_column_is_named_or_joined(read, form, column, titles):
    records = [
        {column: title, "text": text, "label": label, "sent": "2024-01-01 10:00 +01"}
        for title, (text, label) in zip(titles, ROWS, strict=True)
    ]
    assert read(records, form) == ROWS
    (notice,) = read.reader.notices
    assert f'--text-column "{column},text"' in notice
    texts = [text for text, _ in read(records, form, text_column=f"{column},text")]
    assert texts[:2] == [f"{titles[0]}\n{ROWS[0][0]}", ROWS[1][0]]
    assert read.reader.notices == []


def test_a_filled_in_sheet_of_suggestions(tmp_path):
    rows = [("'=1+1", "a|b", "a", "The model is unsure"), ("'tis so", "", "b", "It is far off")]
    path = write_csv(tmp_path / "sheet.csv", rows, ["text", "label", "sana_guesses", "why"])
    reader = Reader(path, keep_unlabelled=True)
    assert [row[1:3] for row in reader] == [("=1+1", ("a", "b")), ("'tis so", "")]
    assert reader.notices == []
