"""Runs, SavedModels, studies and configurations from release 0.1.0 open whole."""

import json
import shutil
import socket
import subprocess
import sys
import time
from functools import reduce
from pathlib import Path

import numpy as np
import pytest
import requests
import tomli
from promises.released import (
    CLASSIFIERS,
    KINDS,
    TOLERANCE,
    assert_answers,
    assert_has_keys,
    assert_same,
    contents,
    expected,
)

import sana
from sana.cli.main import main

pytestmark = pytest.mark.usefixtures("stored")


@pytest.mark.parametrize("kind", KINDS)
def test_a_run_answers_as_it_did(kind):
    before = contents(f"runs/{kind}")
    model = sana.load(f"runs/{kind}")
    assert_answers(model, kind)
    released = expected(kind)
    (answer,) = model.predict(released["texts"][:1])
    assert isinstance(answer, sana.Translation if kind == "seq2seq" else sana.Prediction)
    if kind in CLASSIFIERS:
        answers = released["answers"][max(released["answers"])]["default"]
        assert model.classes == sorted(answers[0]["probabilities"])
        wanted = [[row["probabilities"][name] for name in model.classes] for row in answers]
        np.testing.assert_allclose(model.probabilities(released["texts"]), wanted, atol=TOLERANCE)
        assert isinstance(answer.evidence[0], sana.Evidence)
        if kind == "multi_label":
            assert len(model.thresholds) == len(model.classes)
        else:
            assert (model.thresholds, answer.labels, answer.abstained) == (None, None, None)
    assert contents(f"runs/{kind}") == before


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_run_loads_as_an_estimator_with_its_splitter_and_list(kind):
    classifier, released = sana.Classifier.load(f"runs/{kind}"), expected(kind)
    answers = released["answers"][max(released["answers"])]["default"]
    assert_same([answer.to_dict() for answer in classifier.explain(released["texts"])], answers)
    assert classifier.settings["words.splitter"] == 1
    assert (classifier.lexicon is not None) == ("lexicon" in released["options"])


def test_an_earlier_version_opens_in_its_run_and_alone():
    assert_answers(sana.load("runs/one_label", version=1), "one_label", version=1)
    shutil.copytree("runs/one_label/serving/1", "copied")
    shutil.rmtree("runs")
    assert_answers(sana.load("copied"), "one_label", version=1)


@pytest.mark.parametrize("kind", KINDS)
def test_a_run_scores_as_it_did(kind):
    released = expected(kind)
    # The signature names the installed version of sacreBLEU.
    signature = released["evaluate"].pop("bleu_signature", None)
    metrics = sana.evaluate(f"runs/{kind}", released["data"]["test"])
    assert_same(metrics, released["evaluate"])
    assert not signature or metrics["bleu_signature"]


@pytest.mark.parametrize("kind", KINDS)
def test_new_data_is_checked_against_a_run(kind, capfd):
    released = expected(kind)
    assert main(["check", released["data"]["new"], "--against", f"runs/{kind}", "--json"]) == 0
    report = json.loads(capfd.readouterr().out)
    assert_has_keys(report, released["check"])
    assert_same(report, {key: released["check"][key] for key in ("labels", "errors")})
    assert (report["rows"] or report["unlabelled"]) == released["check"]["rows"]
    drift = released["check"]["drift"]
    assert report["drift"]["version"] == drift.pop("version")
    for name, part in drift.items():
        figures = {key: part[key] for key in ("drifted", "published", "new")}
        assert_same(report["drift"][name], figures, name)


def test_drift_from_a_run_is_found():
    rows = [f"strange new tongue {'spoken ' * 20}{index},other" for index in range(100)]
    Path("drifted.csv").write_text("\n".join(["text,label", *rows]))
    drift = sana.check("drifted.csv", against="runs/one_label")["drift"]
    assert [drift[name]["drifted"] for name in ("length", "unknown_words", "labels")] == [True] * 3


def test_the_predict_command_prints_what_it_did(capfd):
    released = expected("one_label")
    assert main(["predict", "runs/one_label", "--json", *released["texts"][:3]]) == 0
    printed = [json.loads(line) for line in capfd.readouterr().out.splitlines()]
    assert_same(printed, released["answers"]["2"]["default"][:3])


def test_a_run_rolls_back():
    before = contents("runs/one_label/serving")
    assert sana.rollback("runs/one_label") == 3
    assert_answers(sana.load("runs/one_label"), "one_label", version=1)
    assert main(["rollback", "runs/one_label", "--to", "2"]) == 0
    assert contents("runs/one_label/serving/4") == contents("runs/one_label/serving/2")
    assert before.items() <= contents("runs/one_label/serving").items()
    assert sana.check("data/reviews-new.csv", against="runs/one_label")["drift"]["version"] == 4


def free_ports():
    with socket.socket() as first, socket.socket() as second:
        for unbound in (first, second):
            unbound.bind(("127.0.0.1", 0))
        return first.getsockname()[1], second.getsockname()[1]


def wait_for(port, process):
    deadline = time.monotonic() + 180
    while True:
        assert process.poll() is None
        assert time.monotonic() < deadline
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)


@pytest.fixture
def server(stored):
    """Serves the one-label run on loopback, and yields its REST and gRPC addresses."""
    rest, rpc = free_ports()
    command = [Path(sys.executable).with_name("sana"), "serve", "runs/one_label", "--embedded"]
    with subprocess.Popen([*command, "--rest-port", str(rest), "--grpc-port", str(rpc)]) as process:
        try:
            wait_for(rest, process)
            wait_for(rpc, process)
            yield f"http://127.0.0.1:{rest}", f"grpc://127.0.0.1:{rpc}"
        finally:
            process.terminate()


def test_a_run_is_served_on_the_released_routes(server):
    for url in server:
        with sana.connect(url) as client:
            assert_answers(client, "one_label")

    released, model = expected("one_label"), f"{server[0]}/v1/models/sana"
    rows = [
        {"label": answer["label"], "probabilities": list(answer["probabilities"].values())}
        for answer in released["answers"]["2"]["default"]
    ]
    for route in (f"{model}:predict", f"{model}/versions/2:predict"):
        reply = requests.post(route, json={"instances": released["texts"]}, timeout=60)
        assert_same(reply.json(), {"predictions": rows})
    status = requests.get(model, timeout=60).json()
    assert_same(status, {"model_version_status": [{"version": "2", "state": "AVAILABLE"}]})
    metadata = requests.get(f"{model}/metadata", timeout=60).json()["metadata"]
    signatures = {"serving_default", "explain", "explain_all", "serving_examples"}
    assert signatures <= set(metadata["signature_def"]["signature_def"])
    assert "text/html" in requests.get(server[0], timeout=60).headers["Content-Type"]


def test_a_study_opens_and_stays_whole():
    released, before = expected("study"), contents("study")
    found = sana.study(released["data"], "study", estimate_only=True, **released["options"])
    assert_has_keys(found, released["estimate"])
    after = contents("study")
    assert before.keys() <= after.keys()
    for name in ("study.json", "report.html"):
        assert after[name] == before[name]
    assert json.loads(after["study.json"]) == released["result"]


def named_settings(table, prefix=()):
    """Yields each setting's path and value. A table within a section is one value."""
    for key, value in table.items():
        if isinstance(value, dict) and not prefix:
            yield from named_settings(value, (key,))
        elif key != "format_version":
            yield (*prefix, key), value


@pytest.mark.parametrize("name", ["format_1", "no_version", "every_setting"])
def test_a_configuration_keeps_the_values_that_it_names(name):
    from sana.components import resolve_config

    file = Path(f"configurations/{name}.toml")
    config, named = resolve_config(file=file), dict(named_settings(tomli.loads(file.read_text())))
    assert len(named) >= 6
    assert {path: reduce(getattr, path, config) for path in named} == named


def test_a_format_1_configuration_still_means_the_gru_encoder():
    from sana.components import resolve_config

    assert "encoder" not in Path("configurations/format_1.toml").read_text()
    assert resolve_config(file="configurations/format_1.toml").model.encoder == "gru"
