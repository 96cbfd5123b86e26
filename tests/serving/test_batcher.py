"""How the embedded server shares a model among its clients."""

import asyncio
import contextlib
import json
import socket
import threading
from types import SimpleNamespace

import grpc
import numpy as np
import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st

import sana
from sana.components.examples import serialize
from sana.serving.server import batcher as batching
from sana.serving.server import embedded, request, rest, rpc
from sana.serving.server.errors import RequestError
from sana.serving.server.model_store import ServedModel
from support import free_ports, listens, wait_until

HOLD, SLICE = b"hold", 200  # A text that starts with HOLD stops its lane until it is released.


class Recording(ServedModel):
    def __init__(self, folder):
        self.batches, self.release = [], threading.Event()
        super().__init__(folder, 1)

    def run(self, signature, values):
        self.batches.append(list(values))
        if values and values[0].startswith(HOLD):
            assert self.release.wait(60)
        return super().run(signature, values)


@pytest.fixture(scope="module")
def loaded(exported):
    return Recording(exported)


@pytest.fixture
def model(loaded, monkeypatch):
    monkeypatch.setattr(request, "_MAX_SLICE_BYTES", SLICE)
    loaded.batches.clear()
    loaded.release.clear()
    yield loaded
    loaded.release.set()


@pytest.fixture
def submit(model):
    batcher = batching.Batcher()
    yield lambda texts, client="a", to="serving_default": batcher.submit(client, model, to, texts)
    model.release.set()
    batcher.close()


def held(submit, model, text=HOLD):
    future = submit([text], "holder")
    wait_until(lambda: model.batches)
    return future


def full(letter, count):
    """Returns texts that each fill a slice."""
    return [letter * SLICE] * count


def test_slices_come_back_in_order(submit, model):
    @given(st.lists(st.integers(0, 60), max_size=80))
    def check(lengths):
        texts = [b"good bad so"[: 3 + length % 9] * length for length in lengths]
        found, whole = submit(texts, to="explain").result(60), model.run("explain", texts)
        np.testing.assert_allclose(found["probabilities"], whole["probabilities"], atol=1e-5)
        words = ([len(json.loads(row)) for row in one["evidence"]] for one in (found, whole))
        assert next(words) == next(words)

    check()


def test_waiting_requests_share_a_batch_and_a_bad_one_fails_alone(submit, model):
    held(submit, model)
    texts = [submit([text]) for text in (b"good", b"bad", b"great")]
    examples = serialize({"text": "good"}), b"junk"
    good, bad = (submit([value], to="serving_examples") for value in examples)
    model.release.set()
    assert [future.result(60)["label"].item() for future in texts] == [b"pos", b"neg", b"pos"]
    assert len(good.result(60)["label"]) == 1
    assert isinstance(bad.exception(60), RequestError)
    assert list(map(len, model.batches)) == [1, 3, 2, 1, 1]


def test_clients_take_turns_however_much_they_send(submit, model):
    held(submit, model)
    futures = [submit(full(b"a", 2)), submit(full(b"A", 2)), submit(full(b"b", 2), "b")]
    model.release.set()
    assert all(future.result(60) for future in futures)
    assert b"".join(batch[0][:1] for batch in model.batches[1:]) == b"abAbaA"


def test_a_long_text_does_not_hold_up_a_sentence(submit, model):
    long = held(submit, model, HOLD * SLICE)
    assert submit([b"great"]).result(60)["label"] == [b"pos"]
    assert not long.done()


def test_a_full_queue_refuses_large_requests_first(submit, model, monkeypatch):
    monkeypatch.setattr(batching, "_MAX_WAITING_BYTES", 5 * SLICE)
    monkeypatch.setattr(batching, "MAX_WAITING", 3)
    held(submit, model)
    first = submit(full(b"a", 4))
    with pytest.raises(RequestError, match="queue is full"):
        submit(full(b"b", 2))
    submit(full(b"b", 1))
    with pytest.raises(RequestError, match="queue is full"):
        submit([b"one more"])
    first.cancel()
    submit(full(b"b", 2))


def test_a_reply_is_bounded_across_slices(submit, model, monkeypatch):
    monkeypatch.setattr(request, "_MAX_REPLY_BYTES", 500)
    assert "send fewer texts" in str(submit(full(b"a", 50), to="explain").exception(60))
    assert len(model.batches) < 5


@pytest.fixture
def server(model, monkeypatch):
    """Runs the real server in a thread, around the recording model."""
    futures, submit, ports = [], batching.Batcher.submit, free_ports(2)
    monkeypatch.setattr(
        batching.Batcher, "submit", lambda *given: futures.append(submit(*given)) or futures[-1]
    )
    store, loop = SimpleNamespace(find=lambda _: model, watch=id), asyncio.new_event_loop()
    stop = asyncio.Event()
    serving = embedded.serve_until(stop, store, "127.0.0.1", *ports)
    (thread := threading.Thread(target=loop.run_until_complete, args=(serving,))).start()
    wait_until(lambda: all(map(listens, ports)))
    urls = {"http": f"http://127.0.0.1:{ports[0]}", "grpc": f"grpc://127.0.0.1:{ports[1]}"}
    yield SimpleNamespace(urls=urls, ports=ports, futures=futures)
    model.release.set()
    loop.call_soon_threadsafe(stop.set)
    thread.join()


@pytest.mark.parametrize("scheme", ["http", "grpc"])
@pytest.mark.parametrize("giving_up", ["client", "server"])
def test_work_stops_when_nobody_waits_for_it(server, model, scheme, giving_up, monkeypatch):
    for module in (rest, rpc) if giving_up == "server" else ():
        monkeypatch.setattr(module, "DEADLINE_SECONDS", 1)
    timeout = 2 if giving_up == "client" else 60
    with sana.connect(server.urls[scheme], timeout=timeout, retries=0) as client:
        with pytest.raises(sana.SanaError):
            client.predict([HOLD.decode(), *["a" * SLICE] * 20])
        wait_until(server.futures[0].cancelled)
    model.release.set()
    assert sana.connect(server.urls[scheme]).predict(["great"])[0].label == "pos"
    assert model.batches == [[HOLD], [b"great"]]


def test_a_stalled_upload_times_out(server, monkeypatch):
    for module in (rest, rpc):
        monkeypatch.setattr(module, "DEADLINE_SECONDS", 0.5)
    with socket.create_connection(("127.0.0.1", server.ports[0]), 60) as stalled:
        head = "POST /v1/models/sana:predict HTTP/1.1\r\nHost: x\r\nContent-Length: 99\r\n\r\n{"
        stalled.sendall(head.encode())
        assert stalled.recv(12) == b"HTTP/1.1 408"

    ended = threading.Event()
    with (
        grpc.insecure_channel(f"127.0.0.1:{server.ports[1]}") as channel,
        contextlib.ExitStack() as stack,
    ):
        stack.callback(ended.set)
        call = channel.stream_unary("/tensorflow.serving.PredictionService/Predict")
        failure = call.future(iter(ended.wait, True), timeout=60).exception()
    assert failure.code() == grpc.StatusCode.CANCELLED


@pytest.mark.parametrize("form", ["instances", "inputs"])
def test_a_streamed_reply_is_the_same_reply(server, form, monkeypatch):
    url = f"{server.urls['http']}/v1/models/sana:predict"
    body = {"signature_name": "explain", form: ["great", 'so "dull" 😀']}
    whole = requests.post(url, json=body)
    monkeypatch.setattr(rest, "_STREAMED_BYTES", 0)
    streamed = requests.post(url, json=body)
    assert streamed.headers["Transfer-Encoding"] == "chunked"
    assert streamed.json() == whole.json()
