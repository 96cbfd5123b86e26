"""Starts workbenches on a tiny encoder: as a session in this process, or as the real command."""

import contextlib
import subprocess
from urllib.parse import urlsplit

import requests

from support import SANA, reviews, set_flags, wait_until, write_csv

QUICK = {"training.epochs": 2, "adaptation.epochs": 1, "data.folds": 2}


def tiny_settings(folder, **changes):
    """Writes a checkpoint that knows the words of `reviews` into `folder`, unless it has one."""
    from tiny_checkpoints import write_checkpoint

    if not (folder / "bert").exists():
        write_checkpoint(folder / "bert", "bert")
    changes = {key.replace("__", "."): value for key, value in changes.items()}
    return QUICK | {"model.pretrained": str(folder / "bert")} | changes


def write_texts(path, count=200):
    """Writes reviews without labels, and returns each one's true class, by id."""
    rows = reviews(count)
    write_csv(path, [(text,) for text, _ in rows], ["text"])
    return [label for _, label in rows]


def wait_for(state, *statuses):
    """Waits until the answers are for the latest edit. `state` gives the session's state."""

    def has_come():
        now = state()
        assert now["model"]["status"] != "failed", now["model"]["message"]
        is_encoded = now["sample"] >= now["encoding"]["done"] == now["encoding"]["total"]
        is_encoded &= "saved" not in (now["model"]["message"] or "")
        return is_encoded and now["model"]["status"] in (statuses or ("settling", "ready"))

    wait_until(has_come, 300)
    return state()


def published(state):
    wait_until(lambda: state()["publishing"]["status"] != "running", 600)
    return state()["publishing"]


class Bench:
    """A running `sana workbench`."""

    def __init__(self, process, address):
        parts = urlsplit(address)
        self.process, self.address, self.port = process, address, parts.port
        self.root = f"http://{parts.netloc}"
        self.headers = {"Authorization": f"Bearer {parts.fragment.removeprefix('token=')}"}
        self.http = requests.Session()
        self.http.trust_env = False  # No proxy.

    def get(self, path, status=200, **query):
        return self._json(
            self.http.get(f"{self.root}/api/{path}", params=query, headers=self.headers), status
        )

    def post(self, path, body, status=200):
        return self._json(
            self.http.post(f"{self.root}/api/{path}", json=body, headers=self.headers), status
        )

    def state(self):
        return self.get("state")

    @staticmethod
    def _json(reply, status):
        assert reply.status_code == status, reply.text
        return reply.json()


@contextlib.contextmanager
def workbench(data, run, *flags, settings=None):
    """Runs the command, and yields a Bench once it has printed its address."""
    command = [SANA, "workbench", data, "--out", run, *flags, *set_flags(settings or {})]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            yield Bench(process, address)
        finally:
            process.terminate()
