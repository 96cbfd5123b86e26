"""One protocol suite, for the embedded server and for TF Serving where it is installed."""

import base64
import json
import shutil
from types import SimpleNamespace

import grpc
import numpy as np
import pytest
import requests
import tensorflow as tf
from tensorflow_serving.apis import (
    get_model_metadata_pb2,
    get_model_status_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
)

import sana
from support import TEXTS, serving

ABSENT = pytest.mark.skipif(not shutil.which("tensorflow_model_server"), reason="not on PATH")
PAIR = ["great", "awful"]


@pytest.fixture(scope="module", params=["embedded", pytest.param("tf-serving", marks=ABSENT)])
def server(request, reference):
    flags = ["--embedded"] if request.param == "embedded" else ["--host", "0.0.0.0"]
    with serving(reference.run, *flags) as (rest, rpc), grpc.insecure_channel(rpc) as channel:
        yield SimpleNamespace(
            rest=rest,
            rpc=rpc,
            model=f"{rest}/v1/models/sana",
            predictions=prediction_service_pb2_grpc.PredictionServiceStub(channel),
            models=model_service_pb2_grpc.ModelServiceStub(channel),
        )


def post(server, body, path=":predict"):
    data = body if isinstance(body, str) else json.dumps(body)
    return requests.post(server.model + path, data, timeout=60)


def b64(content):
    return {"b64": base64.b64encode(content).decode()}


@pytest.mark.parametrize(
    "instances", [PAIR, [{"text": text} for text in PAIR], [b64(b"great \xff"), b64(b"awful")]]
)
def test_row_requests(server, instances):
    rows = post(server, {"instances": instances}).json()["predictions"]
    assert [row["label"] for row in rows] == ["pos", "neg"]
    assert set(rows[0]) == {"label", "probabilities", "blank", "rule", "unfamiliar"}


@pytest.mark.parametrize("inputs", [PAIR, {"text": PAIR}])
def test_columnar_requests_to_a_version(server, inputs):
    outputs = post(server, {"inputs": inputs}, "/versions/1:predict").json()["outputs"]
    assert outputs["label"] == ["pos", "neg"]
    assert np.shape(outputs["probabilities"]) == (2, 2)


def test_the_example_signature(server):
    example = tf.train.Example()
    example.features.feature["text"].bytes_list.value.append(b"great")
    body = {"signature_name": "serving_examples", "instances": [b64(example.SerializeToString())]}
    assert post(server, body).json()["predictions"][0]["label"] == "pos"


@pytest.mark.parametrize(
    ("body", "path", "status"),
    [
        ("{not json", ":predict", 400),
        ("", ":predict", 400),
        ([], ":predict", 400),
        ({}, ":predict", 400),
        ({"instances": []}, ":predict", 400),
        ({"instances": ["a"], "inputs": ["a"]}, ":predict", 400),
        ({"instances": [1]}, ":predict", 400),
        ({"instances": [{"words": "a"}]}, ":predict", 400),
        ({"instances": ["a", {"text": "a"}]}, ":predict", 400),
        ({"instances": [{"b64": "!"}]}, ":predict", 400),
        ({"inputs": {"words": ["a"]}}, ":predict", 400),
        ({"instances": ["a"] * 1025}, ":predict", 400),
        ({"instances": ["a"], "signature_name": "other"}, ":predict", 400),
        ({"instances": ["a"], "signature_name": "serving_examples"}, ":predict", 400),
        ({"instances": ["a"]}, ":guess", 400),
        ({"instances": ["a"]}, "/labels/stable:predict", 400),
        ({"instances": ["a"]}, "/versions/9:predict", 404),
        ({"instances": ["a"]}, "-other:predict", 404),
    ],
)
def test_errors_have_a_code_and_a_body(server, body, path, status):
    response = post(server, body, path)
    assert (response.status_code, list(response.json())) == (status, ["error"])


def test_status(server):
    available = {
        "version": "1",
        "state": "AVAILABLE",
        "status": {"error_code": "OK", "error_message": ""},
    }
    for path in ("", "/versions/1"):
        assert requests.get(server.model + path).json() == {"model_version_status": [available]}
    assert requests.get(f"{server.model}/versions/9").status_code == 404
    request = get_model_status_pb2.GetModelStatusRequest(model_spec={"name": "sana"})
    (status,) = server.models.GetModelStatus(request).model_version_status
    assert (status.version, status.state) == (1, status.AVAILABLE)


def test_metadata(server):
    reply = requests.get(f"{server.model}/metadata").json()
    assert reply["model_spec"] == {"name": "sana", "signature_name": "", "version": "1"}
    text = reply["metadata"]["signature_def"]["signature_def"]["explain"]["inputs"]["text"]
    assert (text["dtype"], text["tensor_shape"]["dim"][0]["size"]) == ("DT_STRING", "-1")
    request = get_model_metadata_pb2.GetModelMetadataRequest(
        model_spec={"name": "sana"}, metadata_field=["signature_def"]
    )
    signatures = get_model_metadata_pb2.SignatureDefMap()
    assert server.predictions.GetModelMetadata(request).metadata["signature_def"].Unpack(signatures)
    assert "evidence" in signatures.signature_def["explain"].outputs


def grpc_request(inputs=None, output_filter=(), **spec):
    tensors = {
        name: tf.make_tensor_proto(value) for name, value in (inputs or {"text": PAIR}).items()
    }
    return predict_pb2.PredictRequest(
        model_spec={"name": "sana"} | spec, inputs=tensors, output_filter=output_filter
    )


def test_grpc_predict_with_an_output_filter(server):
    response = server.predictions.Predict(grpc_request(output_filter=["probabilities"]))
    assert list(response.outputs) == ["probabilities"]
    assert len(response.outputs["probabilities"].float_val) == 4
    assert response.model_spec.version.value == 1


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"name": "other"}, "NOT_FOUND"),
        ({"version": {"value": 9}}, "NOT_FOUND"),
        ({"signature_name": "other"}, "FAILED_PRECONDITION"),
        ({"inputs": {"words": PAIR}}, "INVALID_ARGUMENT"),
        ({"inputs": {"text": [1.0]}}, "INVALID_ARGUMENT"),
        ({"output_filter": ["other"]}, "INVALID_ARGUMENT"),
    ],
)
def test_grpc_errors(server, changes, code):
    with pytest.raises(grpc.RpcError) as caught:
        server.predictions.Predict(grpc_request(**changes))
    assert caught.value.code().name == code


@pytest.mark.parametrize("transport", ["rest", "grpc"])
def test_the_client_splits_a_large_batch_and_equals_the_local_model(server, reference, transport):
    expected = sana.load(reference.run).predict(TEXTS) * 220
    with sana.connect(server.rest if transport == "rest" else f"grpc://{server.rpc}") as client:
        for remote, local in zip(client.predict(TEXTS * 220), expected, strict=True):
            assert remote.probabilities == pytest.approx(local.probabilities, abs=1e-5)
            assert [word.text for word in remote.evidence] == [word.text for word in local.evidence]
            assert remote.truncated == local.truncated
