import runpy

import sana
from support import ROOT, TEXTS, reviews, write_csv, write_cues


def test_the_documented_example(tmp_path):
    (tmp_path / "csv").mkdir()
    rows = [(text, int(label == "pos")) for text, label in reviews(600)]
    write_csv(tmp_path / "csv/data.csv", rows)
    example = runpy.run_path(str(ROOT / "examples/own_pipeline.py"))
    example["run"](tmp_path / "csv", write_cues(tmp_path / "cues.txt"), tmp_path / "out")
    (model,) = (tmp_path / "out/serving").iterdir()
    assert [prediction.label for prediction in sana.load(model).predict(TEXTS[:2])] == ["1", "0"]
