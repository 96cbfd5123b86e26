import runpy
import subprocess

import pytest

import sana
from support import REFERENCE, ROOT, TEXTS, reviews, run_here, write_csv, write_cues


def test_the_documented_example(tmp_path):
    (tmp_path / "csv").mkdir()
    rows = [(text, int(label == "pos")) for text, label in reviews(600)]
    write_csv(tmp_path / "csv/data.csv", rows)
    example = runpy.run_path(str(ROOT / "examples/own_pipeline.py"))
    example["run"](tmp_path / "csv", write_cues(tmp_path / "cues.txt"), tmp_path / "out")
    (model,) = (tmp_path / "out/serving").iterdir()
    assert [prediction.label for prediction in sana.load(model).predict(TEXTS[:2])] == ["1", "0"]


@pytest.mark.slow
def test_beam_worker_processes_give_the_same_model(reference, tmp_path, monkeypatch):
    commands, popen = [], subprocess.Popen.__init__

    def recording(self, command, *arguments, **options):
        commands.append(str(command))
        popen(self, command, *arguments, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", recording)
    beam_args = ["--direct_running_mode=multi_processing", "--direct_num_workers=2"]
    run_here(
        reference.data, tmp_path / "run", reference.cues, runtime__beam_args=beam_args, **REFERENCE
    )
    # Two workers each for StatisticsGen, Transform and Evaluator.
    assert sum("sdk_worker_main" in command for command in commands) >= 6
    assert sana.load(tmp_path / "run").predict(TEXTS) == sana.load(reference.run).predict(TEXTS)
