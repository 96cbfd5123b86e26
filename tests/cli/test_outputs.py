import csv
import json
import os
import shutil
import subprocess

import pytest

import sana
from sana.cli import prediction_io
from sana.cli.main import main
from sana.corpus.reading.row import Row
from sana.serving.export import signatures
from sana.serving.runtime.live_predictor import LivePredictor
from sana.serving.runtime.predictor import load_saved_model
from support import SANA, tiny_config, untrained, wait_until, write_csv
from support import sana as command


@pytest.fixture
def source(tmp_path):
    (path := tmp_path / "in.jsonl").write_text('{"text": "good"}\n')
    return path


@pytest.mark.parametrize("flags", [["--input", "-"], []])
def test_standard_input_is_never_the_output(exported, source, flags):
    with source.open() as stdin:
        done = command("predict", exported, *flags, "--output", source, stdin=stdin, status=2)
    assert "is the input file" in done.stderr
    assert source.read_text() == '{"text": "good"}\n'


def test_answers_are_not_appended_to_the_input(exported, source):
    with source.open("a") as stdout:
        done = subprocess.run([SANA, "predict", exported, "--input", source], stdout=stdout)
    assert (done.returncode, source.read_text()) == (2, '{"text": "good"}\n')


def test_the_model_is_never_the_output(exported, tmp_path, capfd):
    model = shutil.copytree(exported, tmp_path / "model")
    assert main(["predict", str(model), "good", "--output", f"{model}/assets.extra/sana.json"]) == 2
    assert "this command reads" in capfd.readouterr().err


def test_a_table_holds_any_text_and_marks_blank_ones(exported, source, capfd):
    texts = ["go\0od", "\0=1+1", "\ud83d bad", " ", "\u200b"]
    source.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    table = source.with_suffix(".csv")
    assert main(["predict", str(exported), "--input", str(source), "--output", str(table)]) == 0
    rows = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
    assert [row["text"] for row in rows[:2]] == ["go od", "' =1+1"]
    assert rows[2]["text"].endswith(" bad")
    assert [row["blank"] for row in rows] == ["false"] * 3 + ["true"] * 2
    assert "No word was read in 2 texts" in capfd.readouterr().err
    assert main(["predict", str(exported), ""]) == 0
    assert "[blank: no word was read]" in capfd.readouterr().out


def test_a_blank_text_is_marked_in_python_and_by_every_signature(exported):
    texts = ["", " \n", "good", "?"]
    found = sana.load(exported).predict(texts)
    assert [prediction.blank for prediction in found] == [True, True, False, False]
    assert [p.to_dict().get("blank") for p in found] == [True, True, None, None]
    model = load_saved_model(exported)
    for name in ("serving_default", "explain", "explain_all"):
        assert getattr(model, name)(texts)["blank"].numpy().tolist() == [True, True, False, False]


@pytest.mark.parametrize("name", ["predict", "check"])
def test_a_closed_pipe_ends_a_command_quietly(exported, tmp_path, name, monkeypatch):
    monkeypatch.delenv("TF_CPP_MIN_LOG_LEVEL")  # As a user has it.
    data = write_csv(tmp_path / "data.csv", [(f"text {n}", "ab"[n % 2]) for n in range(200)])
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [exported, "good"] if name == "predict" else [data, "--json"]
    done = subprocess.run([SANA, name, *arguments], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_stopped_command_removes_its_copy_of_the_input(exported, tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    arguments = [SANA, "predict", exported, "--input", "-"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, env=environment) as process:
        wait_until(lambda: list(tmp_path.glob("*/stdin")))
        process.terminate()
        assert process.wait() == 143
    assert list(tmp_path.iterdir()) == []


def test_evidence_for_many_classes_comes_in_parts_and_has_a_limit(monkeypatch):
    monkeypatch.setattr(signatures, "MAX_CONTRIBUTIONS", 500 * 30)
    monkeypatch.setattr("sana.serving.runtime.prediction._BATCH_CONTRIBUTIONS", 500 * 30)
    monkeypatch.setattr(prediction_io, "_CHUNK_VALUES", 500 * 100)
    model = LivePredictor(untrained(tiny_config(), [f"c{n}" for n in range(500)]))
    texts = ["the film was good", "a " * 20, "bad"] * 10
    rows = iter([Row(n, text) for n, text in enumerate(texts)])
    answers = prediction_io.predicted(model, rows, {"all_classes": True}, 500)
    assert len(next(answers)[1].evidence[0].contributions) == 500
    assert len(list(rows)) > 20  # They were not read yet.
    lengths = [len(answer.evidence) for answer in model.predict(texts, all_classes=True)]
    assert lengths == [4, 20, 1] * 10
    with pytest.raises(sana.SanaError, match=r'"a a a .* is too long.*every class'):
        model.predict(["a " * 31], all_classes=True)
