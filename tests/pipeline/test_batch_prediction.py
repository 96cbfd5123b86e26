"""`sana batch`, in this process and on a Dask cluster."""

import csv
import json

import pytest
from dask_cluster import dask_cluster

from sana.cli.commands import batch
from sana.cli.main import main
from sana.pipeline import batch_prediction
from sana.serving.runtime.predictor import load_predictor
from support import reviews, write_csv

TEXTS = [text for text, _ in reviews(23)] + ["", "=good"]


@pytest.fixture(scope="module")
def loaded(exported):
    return load_predictor(exported)


@pytest.fixture
def shards(tmp_path, monkeypatch, loaded):
    """Two files, one of them long, whose ids both start at 0."""
    monkeypatch.setattr(batch_prediction, "_SHARD_ROWS", 10)
    monkeypatch.setattr("sana.api.load", lambda _: loaded)
    (folder := tmp_path / "in").mkdir()
    for number, texts in enumerate([TEXTS[:21], TEXTS[21:]]):
        write_csv(folder / f"part-{number}.csv", enumerate(texts), ("id", "text"))
    return folder


def answers(folder):
    assert (folder / "_SUCCESS").exists()
    files = sorted(folder.glob("predictions-*"))
    assert len(list(folder.iterdir())) == len(files) + 1
    return [json.loads(line) for path in files for line in path.read_text().splitlines()]


def assert_as_predict(found, model, shards):
    plain = shards.with_name("plain.jsonl")
    assert main(["predict", str(model), "--input", str(shards), "--output", str(plain)]) == 0
    places = [answer.pop("place") for answer in found]
    assert len(set(places)) == len(TEXTS)
    assert places[21] == f"{shards}/part-1.csv line 2"
    for answer, line in zip(found, plain.read_text().splitlines(), strict=True):
        wanted = json.loads(line)
        assert answer.keys() == wanted.keys()
        assert (answer["id"], answer["label"]) == (wanted["id"], wanted["label"])
        assert answer["logits"] == pytest.approx(wanted["logits"], abs=1e-5)
        assert len(answer["evidence"]) == len(wanted["evidence"])


def test_a_stopped_job_goes_on_and_gives_each_row_once(exported, shards, monkeypatch, capfd):
    out, answer, calls = shards.with_name("out"), batch._Answering.__call__, []

    def failing_once(self, shard, path):
        calls.append(shard[0][1])
        if len(calls) == 2:
            raise MemoryError("out of memory")
        return answer(self, shard, path)

    monkeypatch.setattr(batch._Answering, "__call__", failing_once)
    command = ["batch", str(exported), str(shards), "--out", str(out)]
    assert main(command) == 2
    assert "The job stopped" in capfd.readouterr().err
    assert not list(out.glob("[!.]*"))
    assert main(command) == 0
    assert calls.count(calls[0]) == 1
    printed = capfd.readouterr()
    assert "25 predictions to 3 files" in printed.out
    assert "No word was read in 1 text" in printed.err
    assert_as_predict(answers(out), exported, shards)
    assert main(command) == 2
    assert "is not empty" in capfd.readouterr().err


def test_a_table_numbers_its_rows_across_files(exported, shards):
    data, out = write_csv(shards / "plain.csv", zip(TEXTS[:23]), ["text"]), shards / "out"
    assert main(["batch", str(exported), str(data), f"--out={out}", "--output-format=csv"]) == 0
    files = sorted(out.glob("predictions-*-of-00003.csv"))
    rows = [row for path in files for row in csv.DictReader(path.read_text().splitlines())]
    assert [(row["id"], row["text"], row["place"]) for row in rows] == [
        (str(n), text, f"{data} line {n + 1}") for n, text in enumerate(TEXTS[:23], 1)
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("{in} --out {in}/out", "inside the input"),
        ("{in}/absent.csv --out {in}/../out", "absent.csv"),
        ("{in} --out {in}/../out --workers 0", "--workers is 0"),
        ("{in} --out {in}/../out --greedy", "--greedy is for"),
    ],
)
def test_mistakes_are_named_before_anything_is_written(exported, shards, arguments, message, capfd):
    assert main(["batch", str(exported), *arguments.replace("{in}", str(shards)).split()]) == 2
    assert message in capfd.readouterr().err
    assert not list(shards.parent.rglob("out"))


def test_on_dask(exported, shards, monkeypatch):
    out = shards.with_name("out")
    with dask_cluster() as options, monkeypatch.context() as patch:
        patch.setattr(batch._Answering, "__call__", lambda *_: pytest.fail("It ran here."))
        command = ["batch", str(exported), str(shards), f"--out={out}", f"--beam-args={options}"]
        assert main(command) == 0
    assert_as_predict(answers(out), exported, shards)
