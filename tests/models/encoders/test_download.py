"""Fetching an encoder, from a mock of the Hub on loopback."""

import contextlib
import hashlib
import http.server
import os
import shutil
import ssl
import subprocess
import sys
import threading

import pytest
from tiny_checkpoints import add_modules, write_checkpoint

from support import reviews, write_csv

REVISION = "a" * 40
# The client's waits between its tries are skipped.
SCRIPT = """
import sys, time
time.sleep = lambda seconds: None
import sana
from sana.cli.main import main
from sana.models.encoders.transformer.checkpoint import load_checkpoint
try:
    {}
except sana.SanaError as error:
    print(error)
"""
LOAD = """shape = load_checkpoint("some/model").shape
    print(shape.lower_case, shape.pooling, shape.features, shape.revision)
    assert "tensorflow" not in sys.modules"""
LOADED = f"False cls 5 {REVISION}"


@contextlib.contextmanager
def hub(folder, status=lambda file, tries: None, certificate=None):
    """Serves `folder` as a mirror of the Hub does. Yields its address and the files asked for.

    `status` may give an error to answer with.
    """
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            file = self.path.partition("/resolve/")[2].partition("/")[2]
            asked.extend([file] if file else [])
            content = (folder / file).read_bytes() if (folder / file).is_file() else b""
            self.send_response(status(file, asked.count(file)) or (200 if content else 404))
            self.send_header("X-Repo-Commit", REVISION)
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http{'s' * bool(certificate)}://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def run(address, folder, code=LOAD, **variables):
    """Returns what a new process prints, since the client reads its settings on import."""
    settings = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
    settings |= {"HF_ENDPOINT": address, "HF_HOME": str(folder / "home"), "NO_PROXY": "127.0.0.1"}
    settings |= {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "PYTHONWARNINGS": "ignore", **variables}
    command = [sys.executable, "-c", SCRIPT.format(code)]
    return subprocess.check_output(
        command, env=settings, cwd=folder, stderr=subprocess.STDOUT, text=True, timeout=300
    )


@pytest.fixture
def model(tmp_path):
    return add_modules(write_checkpoint(tmp_path / "model", lower_case=False), "cls", [5])


def test_a_busy_hub_is_asked_again_and_then_no_network_is_needed(model, tmp_path):
    with hub(model, lambda file, tries: 429 if tries == 1 else None) as (address, asked):
        assert LOADED in run(address, tmp_path)
        asked.clear()
        assert run(address, tmp_path) == f"{LOADED}\n"
        assert not asked


def test_a_file_that_cannot_be_fetched_is_never_taken_for_absent(model, tmp_path):
    def failing(file, tries):
        return 503 if file == "modules.json" else None

    with hub(model, failing) as (address, asked):
        assert "503 Service Unavailable" in run(address, tmp_path).splitlines()[-1]
        assert "model.safetensors" not in asked
    with hub(model) as (address, _):
        assert LOADED in run(address, tmp_path)
    # Another program may have cached the weights without this file.
    next(tmp_path.glob("home/**/snapshots/*/modules.json")).unlink()
    with hub(model, failing) as (address, asked):
        assert "503 Service Unavailable" in run(address, tmp_path).splitlines()[-1]
        asked.clear()
        printed = run(address, tmp_path, HF_HUB_OFFLINE="1")
        assert "is read without modules.json" in printed
        assert f"False mean 8 {REVISION}" in printed
        assert not asked


@pytest.mark.parametrize(
    "code",
    [
        'print("status", main(["train", "rows.csv", "--out", "out"]))',
        'print("status", main(["study", "rows.csv", "--out", "out", "--lexicon", "vader"]))',
        'sana.Classifier().fit(["good", "dull"] * 4, ["pos", "neg"] * 4); print("status 0")',
    ],
    ids=["train", "study", "estimator"],
)
def test_without_the_encoder_nothing_is_trained(model, tmp_path, code):
    write_csv(tmp_path / "rows.csv", reviews(200))
    with hub(model, lambda file, tries: 429) as (address, _):
        printed = run(address, tmp_path, code)
    assert [line for line in printed.splitlines() if "429" in line and "--preset offline" in line]
    assert "status 0" not in printed
    assert not list(tmp_path.glob("out/*/*"))


def test_a_run_records_the_revision(model, tmp_path):
    code = """rows = ["good film", "dull film"] * 4, ["pos", "neg"] * 4
    settings = {"model.pretrained": "some/model"}
    sana.Classifier(preset="fast", settings=settings).fit(*rows).save("out", force=True)"""
    with hub(model) as (address, _):
        run(address, tmp_path, code)
    for file in ("records/1/record.json", "serving/1/assets.extra/sana.json"):
        assert f'"revision": "{REVISION}"' in (tmp_path / "out" / file).read_text()


def test_a_static_table_is_distilled_once_unless_its_file_is_damaged(model, tmp_path):
    code = """from sana.core import events
    from sana.models.encoders.static_table import static_table
    events.progress = lambda *_: print("distilling")
    def table():
        return static_table.__wrapped__("some/model", "")[1]
    first = table()
    print("kept", (table() == first).all())
    import pathlib, huggingface_hub
    [path] = pathlib.Path(huggingface_hub.constants.HF_ASSETS_CACHE).glob("sana/*.npy")
    path.write_bytes(path.read_bytes()[:200])
    print("mended", (table() == first).all())"""
    with hub(model) as (address, _):
        printed = run(address, tmp_path, code).splitlines()
    assert printed[-4:] == ["distilling", "kept True", "distilling", "mended True"]


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_a_self_signed_certificate_gives_its_remedy(tmp_path):
    pem = tmp_path / "server.pem"
    options = ["-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
    subprocess.run(["openssl", "req", *options, "-keyout", pem, "-out", pem], check=True)
    with hub(tmp_path, certificate=pem) as (address, _):
        message = run(address, tmp_path).splitlines()[-1]
    assert "certificate verify failed" in message
    assert "SSL_CERT_FILE" in message
