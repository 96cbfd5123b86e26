import os
import re
import subprocess
import sys

import pytest
import yaml
from google.protobuf import json_format
from kfp.pipeline_spec import pipeline_spec_pb2
from object_store import OURS
from replay import replay

import sana
from sana.cli.main import main
from sana.components.artifacts import reading, writing
from sana.core.config import Config
from sana.core.run_folder import RunFolder
from sana.models.encoders.choice import encoder_settings
from sana.models.encoders.transformer.checkpoint import MODELS_VARIABLE
from sana.runs.recipe import stored_word_list
from support import ROOT, TEXTS, run_job, tickets, write_csv


@pytest.fixture
def compiled(tmp_path):
    def compiled(*arguments, root=f"{OURS}/root"):
        output = tmp_path / "spec.yaml"
        fixed = ["--image", "sana:1", "--pipeline-root", root, "--output", output]
        assert main(["compile", *map(str, [*arguments, *fixed])]) == 0
        for local in (tmp_path, ROOT, sys.prefix):
            assert str(local) not in output.read_text()
        documents = list(yaml.safe_load_all(output.read_text()))
        json_format.ParseDict(documents[0], pipeline_spec_pb2.PipelineSpec())
        return documents

    return compiled


def accelerators(spec):
    containers = {
        label: e.get("container", {}) for label, e in spec["deploymentSpec"]["executors"].items()
    }
    return {
        label.removesuffix("_executor"): container["resources"]["accelerator"]
        for label, container in containers.items()
        if "accelerator" in container.get("resources", {})
    }


def test_replaying_the_spec_gives_the_local_runners_model(compiled, reference, store, tmp_path):
    paths = reference.data, reference.test, reference.cues
    uris = {path: store.upload(path, f"{OURS}/{path.name}") for path in paths}
    (spec,) = compiled(*(uris.get(option, option) for option in reference.options), "--gpus", 0)
    assert spec["schemaVersion"] == "2.1.0"
    assert all(re.fullmatch("[a-z-]+", name) for name in spec["root"]["dag"]["tasks"])

    produced = replay(spec, store, tmp_path / "pods")
    run = store.download(produced["publisher"]["pushed_model"]["uri"], tmp_path / "run")
    assert sana.load(run).predict(TEXTS) == sana.load(reference.run).predict(TEXTS)
    assert (store.download(produced["scorer"]["metrics"]["uri"], tmp_path) / "report.json").exists()


def test_from_inherits_the_list_and_the_settings_on_a_cluster(compiled, signed, store, tmp_path):
    rows = [(*row, "train") for row in tickets(150, seed=2)] + [("lawyer", "billing", "dev")]
    data = write_csv(tmp_path / "new.csv", rows, ("text", "label", "split"))
    earlier = store.upload(signed.run, f"{OURS}/earlier")
    source = store.upload(data, f"{OURS}/new.csv") + "@train"
    flags = ["--from", earlier, "--gpus", 0, "--set", "words.max_words=40"]
    produced = replay(compiled(source, *flags)[0], store, tmp_path / "pods")
    run = store.download(produced["publisher"]["pushed_model"]["uri"], tmp_path / "run")

    run_job(f"{data}@train", tmp_path / "local", start_from=signed.run)
    ours, local = RunFolder(run), RunFolder(tmp_path / "local")
    assert stored_word_list(ours, 1) == stored_word_list(RunFolder(signed.run), 1)
    assert ours.record(1)["config"] == local.record(1)["config"]
    assert sana.load(run).predict(signed.texts) == sana.load(local.path).predict(signed.texts)


def resources(spec, step):
    return spec["deploymentSpec"]["executors"][f"{step}_executor"]["container"]["resources"]


def test_every_step_asks_for_cpus_and_memory(compiled):
    (spec,) = compiled(f"{OURS}/train.csv", "--preset", "offline", "--gpus", 0, "--memory", 24)
    assert resources(spec, "trainer") == {"cpuRequest": 2, "memoryRequest": 24}
    for step in spec["root"]["dag"]["tasks"].keys() - {"import-data"}:
        assert resources(spec, step).keys() == {"cpuRequest", "memoryRequest"}


def test_a_step_that_asked_for_a_gpu_and_sees_none_fails(compiled):
    (spec,) = compiled(f"{OURS}/train.csv", "--preset", "offline")
    container = spec["deploymentSpec"]["executors"]["trainer_executor"]["container"]
    command = [sys.executable, *container["command"][1:], *container["args"]]
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(command, env=hidden, capture_output=True, text=True)
    assert done.returncode
    assert "asked for 1 GPU, and TensorFlow sees none" in done.stderr


def test_compiling_warns_of_what_would_stop_a_run(compiled, capfd):
    compiled("minio://data/train.csv")
    printed = capfd.readouterr()
    assert "credentials only for the pipeline root's bucket" in printed.err
    assert "give --models URI" in printed.err
    assert f"pipeline_root='{OURS}/root'" in printed.out
    compiled(f"{OURS}/train.csv", "--models", f"{OURS}/models")
    assert "warning" not in capfd.readouterr().err


def test_a_model_that_the_models_folder_lacks_is_not_replaced(monkeypatch, tmp_path):
    monkeypatch.setenv(MODELS_VARIABLE, str(tmp_path))
    with pytest.raises(sana.SanaError, match=r"lacks .*e5-small-v2"):
        encoder_settings(Config(), ["A few English words."], 1)


def test_a_volume_gpus_and_beam_options(compiled):
    beam = 'runtime.beam_args=["--direct_num_workers=2"]'
    flags = ["--volume", "data:/mnt/data", "--out", "/mnt/data/run", "--lexicon", "distill"]
    spec, platform = compiled(
        "/mnt/data/train.csv", *flags, "--vectors", "s3://b/v.vec", "--set", beam
    )
    gpu = {"type": "nvidia.com/gpu", "count": "1"}
    assert accelerators(spec) == dict.fromkeys(
        ["lexicon-annotator", "trainer", "counterfactual-adapter"], gpu
    )
    json_format.ParseDict(platform, pipeline_spec_pb2.PlatformSpec())
    mounts = platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"]
    assert mounts["ingest_executor"] == {
        "pvcMount": [{"constant": "data", "mountPath": "/mnt/data"}]
    }
    for step in ("ingest", "lexicon-annotator", "trainer", "counterfactual-adapter"):
        assert "--direct_num_workers=2" in str(spec["root"]["dag"]["tasks"][step]["inputs"])
    for step in ("statistics-gen", "transform", "evaluator"):
        assert (
            "--direct_num_workers=2"
            in spec["deploymentSpec"]["executors"][f"{step}_executor"]["container"]["args"]
        )


def test_an_earlier_run_is_imported_and_the_tagger_gets_a_gpu(compiled):
    flags = ["--from", "s3://b/run", "--lexicon", "ner", "--preset", "accurate"]
    (spec,) = compiled("s3://b/train.csv", *flags)
    assert spec["root"]["dag"]["tasks"]["run-loader"]["dependentTasks"] == ["import-earlier"]
    importer = spec["deploymentSpec"]["executors"]["import-earlier_executor"]["importer"]
    assert importer["artifactUri"]["constant"] == "s3://b/run/records"
    assert "lexicon-annotator" in accelerators(spec)


def test_vertex(compiled):
    flags = ["--target", "vertex", "--out", "gs://b/run", "--gpus", "2"]
    (spec,) = compiled("tfds:imdb_reviews", *flags, root="gs://b/root")
    assert accelerators(spec)["trainer"] == {"type": "NVIDIA_TESLA_T4", "count": "2"}
    assert resources(spec, "ingest") == {"cpuLimit": 4, "memoryLimit": 16}
    parameters = spec["root"]["dag"]["tasks"]["publisher"]["inputs"]["parameters"]
    assert parameters["run_dir"]["runtimeValue"]["constant"] == "/gcs/b/run"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train.csv", "DATA is"),
        ("s3://b/a.csv --memory 0", "--memory is 0"),
        ("s3://b/a.csv --lexicon words.txt", "--lexicon is"),
        ("/mnt/../home/a.csv --volume data:/mnt", "cannot reach"),
        ("s3://b/a.csv --out minio://b/run", "--out is"),
        ("s3://b/a.csv --preset accurate --set model.pretrained=/usr", "model.pretrained is"),
        ("s3://b/a.csv --target vertex", "--pipeline-root is"),
    ],
)
def test_what_the_cluster_cannot_reach_is_refused(arguments, message, tmp_path, capfd):
    fixed = f"--image sana:1 --pipeline-root minio://b/root --output {tmp_path}/spec.yaml"
    assert main(["compile", *arguments.split(), *fixed.split()]) == 2
    assert message in capfd.readouterr().err


def test_artifacts_round_trip_through_a_file_system_that_is_not_local():
    with writing("ram://bucket/model") as folder:
        (folder / "inner").mkdir()
        (folder / "inner/file").write_text("content")
    with reading("ram://bucket/model") as folder:
        assert (folder / "inner/file").read_text() == "content"
