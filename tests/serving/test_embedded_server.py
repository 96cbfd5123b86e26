"""What the embedded server does beyond the protocol."""

import json
import shutil
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
import tensorflow as tf
from google.protobuf import text_format
from tensorflow_serving.apis import model_pb2
from tensorflow_serving.config import model_server_config_pb2

from sana.core.run_folder import RunFolder
from sana.serving.publishing import publish
from sana.serving.server.batcher import Batcher
from sana.serving.server.model_store import ModelStore
from support import sana, serving, wait_until


@pytest.fixture(scope="module")
def served(reference, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served") / "run"
    run = RunFolder(
        shutil.copytree(reference.run, folder, ignore=shutil.ignore_patterns("pipeline"))
    )
    with serving(run.path, "--embedded") as (rest, _):
        yield run, rest


def test_a_new_version_is_picked_up_without_dropping_a_request(served):
    run, rest = served
    done = threading.Event()

    def ask():
        statuses = []
        while not done.is_set() and len(statuses) < 20_000:
            reply = requests.post(f"{rest}/v1/models/sana:predict", json={"instances": ["good"]})
            statuses.append(reply.status_code)
        return statuses

    def states():
        listed = requests.get(f"{rest}/v1/models/sana").json()["model_version_status"]
        return {entry["version"]: entry["state"] for entry in listed}

    with ThreadPoolExecutor(2) as pool:
        clients = [pool.submit(ask) for _ in range(2)]
        try:
            publish(run, run.model(1), None, run.record_folder(1), run.record(1))
            wait_until(lambda: states() == {"2": "AVAILABLE", "1": "END"})
        finally:
            done.set()
    assert [set(client.result()) for client in clients] == [{200}, {200}]


def test_large_requests_and_busy_ports_are_refused(served):
    run, rest = served
    assert requests.post(f"{rest}/v1/models/sana:predict", b" " * (17 << 20)).status_code == 413
    busy = sana("serve", run.path, "--embedded", "--rest-port", rest.rpartition(":")[2], status=2)
    assert "choose a free --rest-port" in busy.stderr


def test_predict_with_a_server(served):
    lines = sana("predict", "--server", served[1], "--json", "great", "awful").stdout.splitlines()
    assert [json.loads(line)["label"] for line in lines] == ["pos", "neg"]


def is_held(table):
    try:
        tf.raw_ops.LookupTableSizeV2(table_handle=table)
    except tf.errors.NotFoundError:
        return False
    return True


def test_a_version_that_was_swapped_out_is_freed(reference, tmp_path):
    skipped = shutil.ignore_patterns("pipeline")
    run = RunFolder(shutil.copytree(reference.run, tmp_path / "run", ignore=skipped))
    store, stop, batcher = ModelStore(run), threading.Event(), Batcher()
    model = store.find(model_pb2.ModelSpec(name="sana"))
    batcher.submit("a", model, "explain", [b"good"]).result(60)
    graph, tables = weakref.ref(model._model.signatures["explain"].graph), model.tables
    assert tables
    assert all(map(is_held, tables))
    del model
    threading.Thread(target=store.watch, args=(stop,)).start()
    try:
        publish(run, run.model(1), None, run.record_folder(1), run.record(1))
        wait_until(lambda: graph() is None and not any(map(is_held, tables)))
    finally:
        stop.set()
        batcher.close()
    newer = store.find(model_pb2.ModelSpec(name="sana"))
    assert newer.version == 2
    assert newer.run("serving_default", [b"good"])["label"] == b"pos"


def test_the_model_configuration_parses(reference):
    text = (reference.run / "deploy/models.config").read_text()
    parsed = text_format.Parse(text, model_server_config_pb2.ModelServerConfig())
    assert parsed.model_config_list.config[0].base_path == "/models/sana"
