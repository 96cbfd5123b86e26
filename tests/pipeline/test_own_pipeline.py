import runpy

import sana
from support import ROOT, TEXTS, reviews, run_here, write_csv, write_cues


def test_the_documented_example(tmp_path):
    (tmp_path / "csv").mkdir()
    rows = [(text, int(label == "pos")) for text, label in reviews(600)]
    write_csv(tmp_path / "csv/data.csv", rows)
    example = runpy.run_path(str(ROOT / "examples/own_pipeline.py"))
    example["run"](tmp_path / "csv", write_cues(tmp_path / "cues.txt"), tmp_path / "out")
    (model,) = (tmp_path / "out/serving").iterdir()
    assert [prediction.label for prediction in sana.load(model).predict(TEXTS[:2])] == ["1", "0"]


def test_beam_worker_processes_give_the_same_model(reference, tmp_path):
    beam_args = ["--direct_running_mode=multi_processing", "--direct_num_workers=2"]
    longer = {"training__epochs": 6, "adaptation__epochs": 4, "adaptation__keep": "last"}
    run_here(
        reference.data, tmp_path / "run", reference.cues, runtime__beam_args=beam_args, **longer
    )
    assert (
        len(list(tmp_path.glob("run/pipeline/Transform/transformed_examples/*/Split-train/*"))) > 1
    )
    assert sana.load(tmp_path / "run").predict(TEXTS) == sana.load(reference.run).predict(TEXTS)
