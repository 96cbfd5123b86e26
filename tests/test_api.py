"""`sana.train`, `check` and `evaluate`, with DataFrames and with few rows."""

import pandas as pd
import pytest

import sana
from sana.cli.main import main
from sana.core.run_folder import RunFolder
from sana.corpus.reading.reader import Reader
from sana.corpus.splits import text_key
from sana.pipeline.job import make_job
from sana.runs.version_data import VersionData
from support import TOPICS, prepared_job, reviews, tickets, write_csv


def frame_of(rows):
    return pd.DataFrame(rows, range(len(rows), 0, -1), ["text", "label"])


def test_few_rows_are_all_judged_with_an_interval_and_all_learned(signed):
    found = signed.result["validation"]
    assert found["rows"] == len(signed.rows)
    assert 0.9 < found["accuracy_low"] < found["accuracy"] <= found["accuracy_high"] <= 1
    kept = VersionData.read(RunFolder(signed.run).record_folder(1))
    assert sorted((answer.text, answer.true) for answer in kept.judged) == sorted(signed.rows)
    assert kept.trained_keys == {text_key(text) for text, _ in signed.rows}
    assert "then learned every row" in (signed.run / "report.html").read_text()


def test_the_default_rule_stops_early_and_sorts_the_list(signed):
    assert [entry["round"] for entry in signed.result["rounds"]] == [0, 1]
    (audit,) = (signed.run / "audits").iterdir()
    passed = audit.read_text().partition("## Passed the")[2].partition("\n##")[0]
    entries = {line.split("\t")[0] for line in passed.splitlines()[1:] if line[:1].isalpha()}
    assert entries == {cue for _, cues in TOPICS.values() for cue in cues}


def test_evaluate_takes_a_dataframe(signed):
    found = sana.evaluate(signed.run, frame_of(tickets(50, seed=1)))
    assert found == sana.evaluate(signed.run, signed.test) == signed.result["test"]
    assert {part["recall"] for part in found["per_class"].values()} == {1}


def test_check_takes_dataframes(signed):
    frames = sana.check(frame_of(signed.rows), test=frame_of(tickets(50, 1)), lexicon=signed.cues)
    files = sana.check(signed.data, test=signed.test, lexicon=signed.cues)
    assert frames == files
    assert "5-fold cross-validation" in frames["validation"]


def test_missing_cells_of_a_dataframe_are_skipped_by_position():
    rows = [*reviews(4), (None, "pos"), (float("nan"), "neg"), ("fine", pd.NA), ("nan", "pos")]
    report = sana.check(frame_of(rows))
    assert report["labels"] == {"neg": 2, "pos": 3}
    assert [(entry["line"], entry["reason"]) for entry in report["skipped"]] == [
        (5, "blank text"),
        (6, "blank text"),
    ]
    assert report["unlabelled"] == 1


def test_a_loaded_model_takes_one_column_and_refuses_more(reference):
    model, frame = sana.load(reference.run), frame_of([("great", "x"), ("awful", "y")])
    assert [prediction.label for prediction in model.predict(frame[["text"]])] == ["pos", "neg"]
    for table in (frame, frame.to_dict("list")):
        with pytest.raises(sana.SanaError, match='"text", "label"'):
            model.predict(table)


@pytest.mark.parametrize(
    ("rows", "judging"),
    [
        ([("good", "pos"), ("bad", "neg")], "nothing can be measured"),
        ([("good", "pos"), ("bad", "neg")] * 9, "nothing can be measured"),
        (reviews(4), "4 texts judged by 2-fold"),
        ([*reviews(40), ("odd", "lone")], "40 texts judged by 5-fold"),
        (reviews(1500), "judged by 5-fold"),
        (reviews(3000), "held out for validation"),
    ],
)
def test_check_and_train_accept_the_same_rows_and_judge_them_alike(rows, judging, tmp_path, caplog):
    caplog.set_level("INFO", "sana")
    report = sana.check(frame_of(rows))
    assert report["errors"] == []
    assert judging in report["validation"]
    with prepared_job(frame_of(rows), tmp_path / "run"):
        assert report["validation"] in caplog.text


@pytest.mark.parametrize(
    ("rows", "test"),
    [
        ([("good", "pos"), ("great", "POS")], None),
        ([("good", "pos"), ("", "neg")], None),
        (reviews(10), [("good", "yes")]),
    ],
)
def test_check_and_train_refuse_the_same_rows(rows, test, tmp_path):
    test = test and frame_of(test)
    (error,) = sana.check(frame_of(rows), test=test)["errors"]
    with pytest.raises(sana.SanaError) as caught:
        sana.train(frame_of(rows), tmp_path / "run", test=test)
    assert str(caught.value) == error


def test_check_and_evaluate_read_their_source_once(reference, monkeypatch):
    passes, read = [], Reader.__iter__
    monkeypatch.setattr(Reader, "__iter__", lambda self: passes.append(self.source) or read(self))
    sana.check(reference.data, test=reference.test, lexicon=reference.cues, against=reference.run)
    assert passes == [str(reference.data), str(reference.test)]
    sana.evaluate(reference.run, reference.test)
    assert passes[2:] == [str(reference.test)]


def test_training_on_inherits_the_runs_settings_unless_others_are_given(reference, tmp_path):
    def config(**options):
        return make_job(reference.data, tmp_path, start_from=reference.run, **options).config

    assert config().model_dump() == RunFolder(reference.run).record(1)["config"]
    assert (config().model.hidden_size, config().adaptation.rule) == (6, "paper")
    changes = {"training.epochs": 9, "seed": 4}
    assert config(settings={"training.epochs": 9}, seed=4).flat() == config().flat() | changes


def test_training_on_with_the_same_rows_has_nothing_to_judge(signed, tmp_path, caplog):
    caplog.set_level("INFO", "sana")
    with prepared_job(signed.data, tmp_path / "run", start_from=signed.run):
        assert "nothing can be measured" in caplog.text


def test_a_validation_file_with_a_new_label_is_refused(tmp_path, capfd):
    data = write_csv(tmp_path / "data.csv", reviews(10))
    held = write_csv(tmp_path / "held.csv", [("odd", "other")])
    assert main(["train", str(data), "--validation", str(held), "--out", f"{tmp_path}/run"]) == 2
    assert 'lacks ("other")' in capfd.readouterr().err
    assert not (tmp_path / "run").exists()
