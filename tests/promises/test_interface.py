"""The names, arguments and flags of release 0.1.0 stay. Later releases may add more."""

import dataclasses
import inspect
import json
import re
import runpy
from pathlib import Path

import pytest
from promises.released import assert_has_keys, expected

import sana
from sana.cli.main import main

# Each signature as released. "=..." marks an optional argument, whatever its default is.
TRAINING = (
    "data, out, *, test=..., lexicon=..., vectors=..., preset=..., seed=..., config=..., "
    "settings=..., read=..., start_from=..."
)
FUNCTIONS = {
    "check": "data, *, test=..., lexicon=..., against=..., read=..., task=...",
    "train": f"{TRAINING}, force=..., task=...",
    "study": f"{TRAINING}, seeds=..., learning_curve=..., other_domain=..., faithfulness=..., "
    "robustness=..., estimate_only=...",
    "load": "run, *, version=...",
    "connect": "url, *, timeout=..., retries=..., batch_size=...",
    "evaluate": "run, data, *, version=..., read=...",
    "rollback": "run, *, to=...",
}
COMPONENTS = {
    "resolve_config": "preset=..., file=..., overrides=..., seed=..., task=...",
    "make_transform": "*, examples, schema, config=...",
    "LexiconAnnotator": "*, examples, transform_graph, lexicon, config=...",
    "make_trainer": "*, examples, transform_graph, config=..., run_dir=...",
    "CounterfactualAdapter": "*, examples, model, config=..., run_dir=...",
}
DATACLASSES = {
    "Evidence": "*, text, start, end, attention, contribution, contributions=...",
    "Prediction": "*, label, labels=..., abstained=..., probabilities, logits, bias, truncated, "
    "evidence",
    "Translation": "*, output, alignment, source_words, output_words, truncated",
    "TrainResult": "*, model, report, audit, version, is_new, validation, test, lexicon, rounds, "
    "kept_round, kept_because, steps",
    "ReadOptions": "*, text_column=..., label_column=..., id_column=..., rationale_column=..., "
    "encoding=..., format=..., delimiter=..., header=..., sheet=..., multi_label=...",
}

READING_FLAGS = (
    "--text-column --source-column --label-column --target-column --id-column --rationale-column "
    "--encoding --format --delimiter --header --no-header --sheet --multi-label --no-multi-label"
)
TRAINING_FLAGS = (
    "--out --task --test --lexicon --vectors --from --preset --seed --config --set --force "
    f"{READING_FLAGS}"
)
FLAGS = {
    "check": f"--task --test --lexicon --against --json {READING_FLAGS}",
    "train": TRAINING_FLAGS,
    "predict": f"--input --output --json --all-classes --greedy --server {READING_FLAGS}",
    "evaluate": f"--json {READING_FLAGS}",
    "study": "--seeds --learning-curve --other-domain --faithfulness --robustness --estimate-only "
    f"--json {TRAINING_FLAGS}",
    "serve": "--rest-port --grpc-port --host --embedded",
    "compile": "--image --pipeline-root --output --target --gpus --gpu-type --volume "
    f"{TRAINING_FLAGS}",
    "rollback": "--to",
}


def assert_accepts(function, signature):
    """Checks that every call that fitted `signature` still fits."""
    released = inspect.signature(eval(f"lambda {signature}: None")).parameters
    found = inspect.signature(function).parameters
    for position, (name, old) in enumerate(released.items()):
        assert name in found
        assert found[name].kind in (old.kind, old.POSITIONAL_OR_KEYWORD), name
        if old.kind == old.POSITIONAL_OR_KEYWORD:
            assert list(found).index(name) == position, name
        if old.default is not old.empty:
            assert found[name].default is not old.empty, name
    for name, new in found.items():
        if name not in released and new.kind not in (new.VAR_POSITIONAL, new.VAR_KEYWORD):
            assert new.default is not new.empty, name


def test_the_package_exports_the_released_names():
    assert {*FUNCTIONS, *DATACLASSES, "SanaError", "NotPublishedError"} <= set(sana.__all__)
    assert issubclass(sana.NotPublishedError, sana.SanaError)
    assert issubclass(sana.SanaError, Exception)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_keeps_its_arguments(name):
    assert_accepts(getattr(sana, name), FUNCTIONS[name])


@pytest.mark.parametrize("name", COMPONENTS)
def test_a_component_keeps_its_arguments(name):
    from sana import components

    assert_accepts(getattr(components, name), COMPONENTS[name])


@pytest.mark.parametrize("name", DATACLASSES)
def test_a_dataclass_keeps_its_fields(name):
    kind = getattr(sana, name)
    assert_accepts(kind, DATACLASSES[name])
    fields = {field.name for field in dataclasses.fields(kind)}
    assert set(re.findall(r"[ ](\w+)", DATACLASSES[name])) <= fields


@pytest.mark.parametrize("command", FLAGS)
def test_a_command_keeps_its_flags(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "500")  # Otherwise a line may break inside a flag.
    with pytest.raises(SystemExit) as stopped:
        main([command, "--help"])
    assert stopped.value.code == 0
    shown = set(re.findall(r"--[a-z-]+", capsys.readouterr().out))
    assert set(FLAGS[command].split()) - shown == set()


def test_a_mistake_in_the_input_exits_with_2(tmp_path, capfd):
    with pytest.raises(sana.SanaError):
        sana.load(tmp_path)
    assert main(["check", str(tmp_path / "missing.csv")]) == 2
    printed = capfd.readouterr()
    assert printed.out == ""
    assert "missing.csv" in printed.err


@pytest.mark.parametrize(
    ("preset", "encoder"),
    [("accurate", "bert"), ("paper-sst2", "gru"), ("paper-imdb", "gru"), ("paper-20ng", "gru")],
)
def test_a_preset_keeps_its_name_and_encoder(preset, encoder):
    from sana.components import resolve_config

    assert resolve_config(preset).model.encoder == encoder


def test_the_default_preset_takes_overrides_a_seed_and_a_task():
    from sana.components import resolve_config

    config = resolve_config("default", None, {"training.epochs": 5}, 3, "seq2seq")
    assert (config.training.epochs, config.seed, config.task) == (5, 3, "seq2seq")


@pytest.mark.usefixtures("stored")
def test_a_study_keeps_its_result_keys():
    released = expected("study")
    # Without a list, a study has only the arms `linear` and `none`.
    options = released["options"] | {"lexicon": "none"}
    found = sana.study(released["data"], "another-study", **options)
    assert released["result"].keys() <= found.keys()
    figures = released["result"]["tests"]["test"]
    assert figures.keys() <= found["tests"]["test"].keys()
    for part, name in [
        ("accuracy", "linear"),
        ("accuracy", "none"),
        ("differences", "none - linear"),
    ]:
        assert_has_keys(found["tests"]["test"][part][name], figures[part][name], name)
    assert json.loads(Path("another-study/study.json").read_text()) == found
    assert Path("another-study/report.html").is_file()


def first_features(artifact):
    import tensorflow as tf

    files = [str(path) for path in (artifact / "Split-train").iterdir()]
    record = next(iter(tf.data.TFRecordDataset(files, "GZIP")))
    return set(tf.train.Example.FromString(record.numpy()).features.feature)


@pytest.mark.usefixtures("stored")
def test_the_released_example_of_a_pipeline_runs(tmp_path):
    """own_pipeline.py is examples/own_pipeline.py as released."""
    Path("csv").mkdir()
    lines = Path("data/reviews-train.csv").read_text().splitlines()
    Path("csv/data.csv").write_text("\n".join(lines[:601]))
    example = runpy.run_path(str(Path(__file__).with_name("own_pipeline.py")))
    example["run"](tmp_path / "csv", tmp_path / "data/words.csv", tmp_path / "out")

    (model,) = Path("out/serving").iterdir()
    predictions = sana.load(model).predict(["the film was great", "so dull, so awful"])
    assert [prediction.label for prediction in predictions] == ["pos", "neg"]

    outputs = {path.parent.name: path for path in Path("out/artifacts").glob("*/*/[0-9]*")}
    assert {"transform_graph", "model", "adapted_model"} <= outputs.keys()
    assert {"words", "starts", "ends"} <= first_features(outputs["transformed_examples"])
    assert "annotation" in first_features(outputs["annotated_examples"])
    assert "adapted_annotation" in first_features(outputs["adapted_examples"])
    coverage = json.loads((outputs["coverage"] / "report.json").read_text())
    assert_has_keys(coverage, expected("one_label")["train"]["lexicon"])
    rounds = json.loads((outputs["rounds"] / "report.json").read_text())["rounds"]
    assert [entry["round"] for entry in rounds] == [0, 1]
    assert {"lambda", "pass_rate", "validation"} <= rounds[1].keys()
    entries = json.loads((outputs["rounds"] / "entries.json").read_text())
    held, tested, passed = entries["good"]
    assert held >= tested >= passed >= 0
    assert held > 0
