"""The client against servers that misbehave."""

import http.server
import json
import threading
import time

import pytest

import sana
from support import free_ports

ANSWER = {
    "label": ["a"],
    "classes": [["a", "b"]],
    "probabilities": [[1, 0]],
    "logits": [[1, -1]],
    "bias": [[1, -1]],
    "truncated": [False],
    "evidence": ["[]"],
}
ERRORS = {413: "Task size 2 is larger than maximum input batch size 1"}


@pytest.fixture
def scripted():
    """A server that answers with each status in `script` in turn; 0 means to stall."""
    script = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            if not (status := script.pop(0)):
                time.sleep(1)
                return
            self.send_response(status)
            self.end_headers()
            reply = {"outputs": ANSWER} if status == 200 else {"error": ERRORS.get(status, "why")}
            self.wfile.write(json.dumps(reply).encode())

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield script, f"http://127.0.0.1:{server.server_port}"
    server.shutdown()


def test_temporary_failures_are_retried(scripted):
    script, url = scripted
    script += [503, 0, 200]
    assert sana.connect(url, timeout=0.5).predict(["x"])[0].label == "a"


@pytest.mark.parametrize(
    ("statuses", "message"),
    [([503, 429], "HTTP 429, why"), ([400], "HTTP 400"), ([201], "did not answer as")],
)
def test_retries_are_bounded_and_mistakes_are_not_retried(scripted, statuses, message):
    script, url = scripted
    script += [*statuses, 200]
    with pytest.raises(sana.SanaError, match=message):
        sana.connect(url, retries=1).predict(["x"])
    assert script == [200]


def test_batches_shrink_to_what_tf_serving_takes(scripted):
    script, url = scripted
    script += [413, 200, 200, 200, 200]
    assert len(sana.connect(url, retries=0, batch_size=2).predict(list("wxyz"))) == 4
    assert not script


@pytest.mark.parametrize("scheme", ["http", "grpc"])
def test_a_server_that_is_down(scheme):
    with pytest.raises(sana.SanaError, match="check the address"):
        sana.connect(f"{scheme}://127.0.0.1:{free_ports(1)[0]}", retries=1).predict(["x"])


def test_an_address_without_a_scheme():
    with pytest.raises(sana.SanaError, match="write http://"):
        sana.connect("localhost:8501")
