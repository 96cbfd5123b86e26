import csv
import json
import os
import pickle
import shutil
import subprocess
import sys

import pytest

import sana as package
from sana.cli.main import main
from support import reviews, sana, write_csv


@pytest.fixture
def run(capfd):
    """Runs a command in this process."""

    def run(*arguments, status=0):
        assert main([str(argument) for argument in arguments]) == status
        return capfd.readouterr()

    return run


def imported_by(*arguments):
    script = (
        "import sys\nfrom sana.cli.main import main\n"
        "try: main(sys.argv[1:])\nfinally: print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    assert "sana.cli.main" in done.stdout
    return set(done.stdout.split())


def test_train_shows_steps_and_ends_with_what_to_do_next(reference):
    for expected in (
        "Kept round 2: the last",
        "Test: ",
        "95% interval",
        "serving/1",
        "sana predict '",
        '"unheard"',
    ):
        assert expected in reference.stdout
    assert "Trainer: done" in reference.stderr
    assert "tensorflow" not in reference.stderr.lower()
    assert "Trainer: done" in (reference.run / "train.log").read_text()


def test_light_commands_import_no_framework(reference, tmp_path):
    assert "tensorflow" not in imported_by("train", "--help")
    assert "tensorflow" not in imported_by("train", "x", "--out", tmp_path, "--set", "seeed=1")
    assert "tensorflow" not in imported_by("check", reference.data)
    assert not {"tfx", "apache_beam"} & imported_by("predict", reference.run, "good")


def test_predict_under_the_c_locale_is_quiet_and_right(reference):
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    del environment["TF_CPP_MIN_LOG_LEVEL"]  # As a user has it.
    done = sana(
        "predict",
        reference.run,
        "é great",
        env=environment | {"FORCE_COLOR": "1", "TERM": "xterm-256color"},
    )
    assert "é " in done.stdout
    assert "48;5;75mgreat" in done.stdout
    assert done.stderr == ""


def test_predict_json_keeps_ids_and_blank_rows(run, reference, tmp_path):
    rows = [("007", "great"), ("b", ""), ("c", "😀"), ("d", "awful " * 99)]
    table = write_csv(tmp_path / "in.csv", rows, ("id", "text"))
    lines = [
        json.loads(line)
        for line in run("predict", reference.run, "--input", table, "--json").out.splitlines()
    ]
    assert [(line["id"], line["truncated"]) for line in lines] == [(i, i == "d") for i, _ in rows]
    assert set(lines[0]) == {
        "id",
        "label",
        "probabilities",
        "logits",
        "bias",
        "truncated",
        "unfamiliar",
        "evidence",
    }
    assert json.loads(run("predict", reference.run, "--json", "great").out)["label"] == "pos"


def test_users_text_stays_text(run, reference, tmp_path):
    texts = ["=1+1 good", "@SUM(A1)", " +x", "-5", "é\nbad"]
    run("predict", reference.run, "--output", tmp_path / "out.csv", "--", *texts)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert [row["text"] for row in rows] == ["'=1+1 good", "'@SUM(A1)", "' +x", "-5", "é\nbad"]
    shown = run("predict", reference.run, "[bold]good\x1b[2J").out
    assert "[bold]good [2J" in shown


def test_evaluate_a_moved_run_without_unpickling(run, reference, tmp_path, monkeypatch):
    moved = shutil.copytree(
        reference.run, tmp_path / "moved", ignore=shutil.ignore_patterns("pipeline")
    )
    package.load(reference.run)  # Imports may unpickle their own files.
    for name in ("load", "loads", "Unpickler"):
        monkeypatch.setattr(pickle, name, None)
    rows = [(text, label.upper()) for text, label in reviews(9, seed=3)] + [("good", "other")]
    output = run("evaluate", moved, write_csv(tmp_path / "rows.csv", rows), "--json")
    assert (json.loads(output.out)["rows"], json.loads(output.out)["accuracy"]) == (10, 0.9)
    assert '"other" (line 11)' in output.err
    confusion = {"neg": {"neg": 4}, "other": {"pos": 1}, "pos": {"pos": 5}}
    assert json.loads(output.out)["confusion"] == confusion
    assert "5      83.3%  100.0%   90.9%  pos" in run("evaluate", moved, tmp_path / "rows.csv").out


def test_check_against_a_run_reports_drift(run, reference, tmp_path):
    def drifted(path):
        report = json.loads(run("check", path, "--against", reference.run, "--json").out)["drift"]
        return {name for name, part in report.items() if name != "version" and part["drifted"]}

    assert drifted(write_csv(tmp_path / "same.csv", reviews(300, seed=5))) == set()
    longer = [(text * 3 + " zut alors", "pos") for text, _ in reviews(300)]
    assert drifted(write_csv(tmp_path / "new.csv", longer)) == {"length", "unknown_words", "labels"}
    (tmp_path / "live.txt").write_text("\n".join(text for text, _ in longer))
    assert drifted(tmp_path / "live.txt") == {"length", "unknown_words"}
    live = json.loads(run("check", tmp_path / "live.txt", "--against", reference.run, "--json").out)
    assert (live["rows"], live["unlabelled"]) == (0, 300)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("check {tmp}/absent.csv", "No such file"),
        ("train {data} --out {tmp}/run --preset paper", "paper-sst2"),
        ("train {data} --out {tmp}/run --lexicon vadr", '"vader"'),
        ("train {data} --out {tmp}/run --lexicon rationales", "--rationale-column"),
        ("train {data} --out {tmp}/run --vectors {data}", "holds no word vectors"),
        ("train {data} --out {tmp}/run --from {tmp}", "not a SANA run"),
        ("train {data} --out {tmp}/run --preset accurate --vectors {data}", "drop --vectors"),
        (
            "train {data} --out {tmp}/run --preset accurate --set model.pretrained={tmp}",
            "not a supported encoder",
        ),
        ("train {data} --out {tmp}/run --set training.class_weights={{spam=2}}", '"spam"'),
        ("train {data} --out {tmp}/run --set training.class_weights={{pos=0}}", "above 0"),
        ("train {data} --out {data}", "not a SANA run"),
        ("study {data} --out {tmp}", "not a SANA study"),
        ("study {data} --out {tmp}/study --seeds 1", "--seeds is 1"),
        ("study {data} --out {tmp}/study --lexicon vadr", '"vader"'),
        ("predict {tmp} good", "not a SANA run"),
        ("predict {tmp} --input {data} --output {data}", "is the input file"),
        ("rollback {tmp}/absent", "not a SANA run"),
    ],
)
def test_a_mistake_exits_2_with_one_message(run, tmp_path, arguments, message):
    data = write_csv(tmp_path / "data.csv", reviews(40))
    output = run(*arguments.format(tmp=tmp_path, data=data).split(), status=2)
    assert message in output.err
    assert (output.out, output.err.count("\n")) == ("", 1)
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]
