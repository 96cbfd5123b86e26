import runpy
import subprocess

import sana
from support import ROOT, TEXTS, reviews, run_job, write_csv, write_cues


def test_the_documented_example(tmp_path):
    (tmp_path / "csv").mkdir()
    rows = [(text, int(label == "pos")) for text, label in reviews(600)]
    write_csv(tmp_path / "csv/data.csv", rows)
    example = runpy.run_path(str(ROOT / "examples/own_pipeline.py"))
    example["run"](tmp_path / "csv", write_cues(tmp_path / "cues.txt"), tmp_path / "out")
    (model,) = (tmp_path / "out/serving").iterdir()
    assert [prediction.label for prediction in sana.load(model).predict(TEXTS[:2])] == ["1", "0"]


def test_beam_worker_processes_give_the_same_model(either_run, tmp_path, monkeypatch):
    commands, popen = [], subprocess.Popen.__init__

    def recording(self, command, *arguments, **options):
        commands.append(str(command))
        popen(self, command, *arguments, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", recording)
    beam_args = ["--direct_running_mode=multi_processing", "--direct_num_workers=2"]
    settings = either_run.settings | {"runtime.beam_args": beam_args}
    run_job(either_run.data, tmp_path / "run", lexicon=either_run.cues, settings=settings)
    # Two workers each for StatisticsGen, Transform and Evaluator.
    assert sum("sdk_worker_main" in command for command in commands) >= 6
    texts = either_run.texts
    assert sana.load(tmp_path / "run").predict(texts) == sana.load(either_run.run).predict(texts)
