import csv
import json
import shutil
import tarfile

import pandas as pd
import pytest
from scipy import stats

import sana
from sana.cli.main import main
from sana.corpus.reading.reader import Reader
from support import ROOT, TINY, reviews, write_csv

QUICK = TINY | {"adaptation.rounds": 0}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Version 1 learned "superb" as negative, and version 2 has that put right."""
    folder, rows = tmp_path_factory.mktemp("versions") / "run", reviews(200)
    texts, labels = zip(*rows, strict=True)
    for given in ["neg" if "superb" in text else label for text, label in rows], labels:
        sana.Classifier(settings=QUICK).fit(texts, given).save(folder)
    return folder


@pytest.fixture(scope="module")
def format_1(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format_1")
    with tarfile.open(ROOT / "tests/promises/format_1.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
    return folder


def printed(capsys, *arguments):
    assert main(list(map(str, arguments))) == 0
    return capsys.readouterr().out


def test_diff_counts_what_was_fixed_and_names_the_word(run, tmp_path, capsys):
    rows = reviews(120, seed=4)
    data, fixed = write_csv(tmp_path / "test.csv", rows), sum("superb" in t for t, _ in rows)
    found = json.loads(printed(capsys, "diff", run, "--data", data, "--json"))
    assert [found[k] for k in ("rows", "changed", "fixed", "broken")] == [120, fixed, fixed, 0]
    assert found["p_value"] == pytest.approx(stats.binomtest(0, fixed).pvalue)
    assert found["beyond_noise"]
    counts = {"rows": 60, "fixed": fixed, "broken": 0, "before": 60 - fixed, "after": 60}
    assert found["classes"]["pos"] == counts
    assert [found["words"][0][key] for key in ("word", "class", "texts")] == [
        "superb",
        "pos",
        fixed,
    ]
    for example in found["examples"]:
        assert (example["text"], example["after"]) == rows[example["row"]]

    output = printed(capsys, "diff", run, run, "--versions", 2, 1, "--data", data)
    assert f"Fixed 0 and broke {fixed}" in output
    assert "worse beyond noise" in output
    assert "Toward neg: superb" in output


def test_diff_without_labels_shows_what_changed(run, tmp_path):
    copy = shutil.copytree(run / "serving/1", tmp_path / "model")
    found = sana.diff(copy, run, data=pd.DataFrame({"text": ["a superb film", "a dull film"]}))
    assert (found["changed"], found["fixed"], found["beyond_noise"]) == (1, None, None)
    ((kind, before, after),) = [(e["kind"], e["before"], e["after"]) for e in found["examples"]]
    assert (kind, before, after) == ("changed", "neg", "pos")


def test_one_text_repeated_is_noise_and_trained_rows_are_pointed_out(run, caplog):
    row = next(row for row in reviews(200) if "superb" in row[0])
    found = sana.diff(run, data=pd.DataFrame([row] * 20, columns=["text", "label"]))
    assert (found["fixed"], found["beyond_noise"]) == (20, False)
    assert "trained on 20 rows" in caplog.text


def test_a_pools_sheet_goes_back_with_the_runs_labels(run, tmp_path, capsys):
    texts = ["=SUM(A1) was \x1b[2Jgood", reviews(1)[0][0], *(t for t, _ in reviews(8, seed=7))]
    pool, sheet = write_csv(tmp_path / "pool.csv", zip(texts), ["text"]), tmp_path / "sheet.csv"
    output = printed(capsys, "suggest", run, pool, "--count", 50, "--output", sheet)
    assert output.count("  Row ") == 9
    assert "\x1b" not in output
    with sheet.open(newline="") as stream:
        table = list(csv.reader(stream))
    table[1][1] = "pos"
    write_csv(sheet, table[1:], table[0])
    found = {row.text: row.label for row in Reader(sheet, keep_unlabelled=True)}
    assert found == dict.fromkeys(texts, "") | dict(reviews(200)) | {
        texts[int(table[1][-1])]: "pos"
    }
    with pytest.raises(sana.SanaError, match="holds 1 row that the new sheet would not"):
        sana.suggest(run, pool, output=sheet)


def test_the_command_and_the_estimator_agree(run, tmp_path, capsys):
    rows = [*reviews(200), *((text, "") for text, _ in reviews(30, seed=8))]
    found = printed(capsys, "suggest", run, write_csv(tmp_path / "data.csv", rows), "--json")
    assert json.loads(found) == sana.Classifier.load(run).suggest([text for text, _ in rows])


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("one_label", "reviews-new.csv"),
        ("bert", "reviews-new.csv"),
        ("multi_label", "topics-new.jsonl"),
    ],
)
def test_format_1_runs_get_suggestions(format_1, name, data):
    rows = list(Reader(format_1 / "data" / data))
    frame = pd.DataFrame({"text": [f"{row.text} again" for row in rows]})
    found = sana.suggest(format_1 / "runs" / name, frame, count=4)["label_next"]
    predictions = sana.load(format_1 / "runs" / name).predict([entry["text"] for entry in found])
    assert len(found) == 4
    assert [e["label"] for e in found] == [
        p.label if p.labels is None else p.labels for p in predictions
    ]


def test_diff_takes_runs_with_other_classes(format_1):
    runs, data = format_1 / "runs", format_1 / "data/topics-test.jsonl"
    found = sana.diff(runs / "one_label", runs / "multi_label", data=data)
    accuracy = sana.evaluate(runs / "multi_label", data)["accuracy"]
    assert (found["broken"], found["accuracy"]) == (0, [0, pytest.approx(accuracy)])


def test_what_cannot_work_says_why(run, format_1):
    data, pairs = format_1 / "data/reviews-new.csv", format_1 / "runs/seq2seq"
    for call, cause in [
        (lambda: sana.suggest(pairs, data), "holds an encoder-decoder"),
        (lambda: sana.diff(run, pairs, data=data), "holds an encoder-decoder"),
        (lambda: sana.suggest(run / "serving/1", data), "give the run"),
        (lambda: sana.suggest(run, format_1 / "data/topics-new.jsonl"), "several labels"),
        (lambda: sana.diff(format_1 / "runs/bert", data=data), "has only one version"),
        (lambda: sana.diff(run, data=data, versions=(1, 5)), "no version 5; use one of 1, 2"),
    ]:
        with pytest.raises(sana.SanaError, match=cause):
            call()
