"""Each contestant is a process that times named pieces of work when asked."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

# Work too brief to time in one call is averaged over several.
_CALLS = {"explain_one": 20, "serving_default": 2, "explain": 2}
_channel: Any = None


class Problem:
    """One data set as `prepare` wrote it, so that every contestant has the same input."""

    def __init__(self, folder: str):
        self.folder = Path(folder)
        vars(self).update(json.loads((self.folder / "problem.json").read_text()))
        vars(self).update(np.load(self.folder / "rows.npz"))

    def padded(self, values: np.ndarray) -> np.ndarray:
        table = np.zeros((len(self.lengths), self.lengths.max()), values.dtype)
        table[np.arange(table.shape[1]) < self.lengths[:, None]] = values
        return table


def serve(setup: Callable[[Problem], dict[str, Callable[[], Any]]]) -> None:
    global _channel
    _channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    work = setup(Problem(sys.argv[1]))
    _send({"ready": True})
    for line in sys.stdin:
        started = time.perf_counter()
        calls = _CALLS.get(name := line.strip(), 1)
        for _ in range(calls):
            work[name]()
        seconds = (time.perf_counter() - started) / calls
        peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
        _send({"seconds": seconds, "peak": peak * 1024 / 1e9})


def ask_model(texts: list[str]) -> np.ndarray:
    """Lets an explainer in the peers' environment call our model."""
    _send({"texts": [str(text) for text in texts]})
    return np.array(json.loads(sys.stdin.readline()))


def _send(message: dict) -> None:
    print(json.dumps(message), file=_channel, flush=True)


class Contestant:
    def __init__(self, python: str, script: str, folder: Path, model: Callable | None = None):
        command = [python, Path(__file__).with_name(script), folder]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, bufsize=1)
        self._model, self.peak = model, 0.0
        self._process.stdout.readline()

    def time(self, work: str) -> float:
        print(work, file=self._process.stdin)
        while "texts" in (reply := json.loads(self._process.stdout.readline())):
            print(json.dumps(self._model(reply["texts"]).tolist()), file=self._process.stdin)
        self.peak = reply["peak"]
        return reply["seconds"]

    def close(self) -> None:
        self._process.communicate()
