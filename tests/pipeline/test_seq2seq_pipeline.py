"""An encoder-decoder, through the real pipeline to its commands and its server."""

import csv
import json
import shutil
from types import SimpleNamespace

import pytest
import tensorflow as tf
from browser import opened_page

import sana
from pairs import TINY_PAIRS, WORDS, reversals, write_pairs
from sana.cli.main import main
from sana.components.examples import files_in
from support import run_job, serving

TEXT, REVERSED = "one two five", "Fünf Zwei Eins."


@pytest.fixture(scope="module")
def trained_pairs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")
    pairs = reversals(1500)
    data = write_pairs(folder / "train.jsonl", pairs)
    test = write_pairs(folder / "test.jsonl", [p for p in reversals(60, seed=1) if p not in pairs])
    glossary = folder / "glossary.tsv"
    glossary.write_text("".join(f"{a}\t{b}\n" for a, b in [*WORDS.items(), ("five", ".")]))
    settings = TINY_PAIRS | {"training.epochs": 8}
    result = run_job(data, folder / "run", "tfx", test=test, lexicon=glossary, settings=settings)
    return SimpleNamespace(run=folder / "run", data=data, test=test, result=result)


def test_training_publishes_and_reports(trained_pairs):
    run, result = trained_pairs.run, trained_pairs.result
    assert min(result[split]["bleu"] for split in ("validation", "test")) > 90
    assert result["lexicon"]["matched_entries"] == 11
    assert 0.5 < result["rounds"][1]["pass_rate"] < 1
    assert sana.evaluate(run, trained_pairs.test) == result["test"]
    assert list((run / "tensorboard").glob("v1-*/validation/events*"))
    page = (run / "report.html").read_text()
    assert page.count('class="heat"') == 6
    assert "BLEU by source length" in page
    assert not sana.check(trained_pairs.test, against=run)["drift"]["length"]["drifted"]

    (split,) = run.glob("pipeline/CounterfactualAdapter/adapted_examples/*/Split-train")
    weights = {"stop": set(), "word": []}
    for record in tf.data.TFRecordDataset(files_in(str(split)), "GZIP").take(100):
        features = tf.train.Example.FromString(record.numpy()).features.feature
        *words, stop = features["adapted_annotation"].float_list.value
        assert (stop > 0) == (b"five" in features["words"].bytes_list.value)
        weights["stop"].add(stop)
        weights["word"] += words
    assert 0.5 in weights["stop"]
    assert sum(weights["word"]) > 0.9 * len(weights["word"])


def test_predict_and_evaluate_commands(trained_pairs, tmp_path, capfd):
    def printed(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        return capfd.readouterr()[bool(status)]

    run = trained_pairs.run
    assert printed("predict", run, TEXT, "--greedy") == f"{REVERSED}\n"
    found = json.loads(printed("predict", run, TEXT, "--json"))
    assert found["output"] == REVERSED
    assert [line.index(max(line)) for line in found["alignment"][:3]] == [2, 1, 0]
    (data := tmp_path / "new.csv").write_text(f"id,target,source\n7,x,{TEXT}\n8,y,=one\n")
    printed("predict", run, "--input", data, "--output", tmp_path / "out.csv")
    first, second = csv.DictReader((tmp_path / "out.csv").open(encoding="utf-8-sig"))
    assert first == {"id": "7", "source": TEXT, "output": REVERSED, "truncated": "false"}
    assert second["source"] == "'=one"
    assert "BLEU" in printed("evaluate", run, trained_pairs.test)
    assert "is for a classifier" in printed("predict", run, TEXT, "--all-classes", status=2)


def test_serving_and_its_page(trained_pairs):
    (expected,) = sana.load(trained_pairs.run).predict([TEXT])
    with serving(trained_pairs.run, "--embedded") as (rest, rpc):
        for url in (rest, f"grpc://{rpc}"):
            with sana.connect(url) as client:
                assert client.predict([TEXT]) == [expected]
                assert client.predict([TEXT], greedy=True)[0].output == REVERSED
        with opened_page() as page:
            page.goto(rest)
            page.fill("#text", TEXT)
            page.click("button")
            page.hover("#label mark")
            assert page.inner_text("#label") == REVERSED
            script = "marks => marks.map(mark => +mark.style.getPropertyValue('--strength'))"
            assert page.eval_on_selector_all("#words mark", script) == expected.alignment[0]


def test_a_worse_model_trained_on_from_the_run_is_refused(trained_pairs, tmp_path):
    """The new pairs lack their last word, and still beat chance."""
    run = shutil.copytree(trained_pairs.run, tmp_path / "run")
    pairs = [(source, target.rpartition(" ")[0]) for source, target in reversals(400, seed=2)]
    data, settings = write_pairs(tmp_path / "new.jsonl", pairs), TINY_PAIRS | {"training.epochs": 3}
    with pytest.raises(sana.NotPublishedError, match=r"clearly worse than version 1.*chrF"):
        run_job(data, run, start_from=trained_pairs.run, settings=settings)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lexicon": "vader"}, "--lexicon vader is for a classifier"),
        ({"preset": "accurate"}, "preset accurate is a classifier's"),
        ({"settings": {"model.encoder": "bert"}}, "is for a classifier"),
        ({"lexicon": "missing.tsv"}, "takes a glossary"),
    ],
)
def test_a_classifiers_options_are_refused(trained_pairs, tmp_path, options, message):
    with pytest.raises(sana.SanaError, match=message):
        sana.train(trained_pairs.data, tmp_path / "run", task="seq2seq", **options)


def test_the_two_tasks_do_not_mix(trained_pairs, reference, tmp_path):
    with pytest.raises(sana.SanaError, match="serves an encoder-decoder"):
        sana.train(reference.data, trained_pairs.run)
    with pytest.raises(sana.SanaError, match="--from run holds a classifier"):
        sana.train(trained_pairs.data, tmp_path / "run", task="seq2seq", start_from=reference.run)
