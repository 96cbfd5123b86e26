"""The process in which a local pipeline runs. See `supervisor` for the other end."""

import json
import logging
import os
import signal
import sys
import threading
import time
import traceback
from typing import Any, TextIO

from sana.core import events
from sana.core.errors import SanaError
from sana.core.start_up import collect_garbage_less_often
from sana.pipeline.job import Job

_PROGRESS_SECONDS = 0.1


class _Forward(logging.Handler):
    def __init__(self, channel: TextIO):
        super().__init__()
        self._channel = channel
        self._last_progress = 0.0

    def emit(self, record: Any) -> None:
        if record.event["kind"] == "progress":
            if time.monotonic() - self._last_progress < _PROGRESS_SECONDS:
                return
            self._last_progress = time.monotonic()
        self.send(record.event)

    def send(self, event: events.Event) -> None:
        print(json.dumps(event), file=self._channel, flush=True)


def run_job(job: Job) -> dict[str, Any]:
    """Runs a prepared job in this process, and returns the fields of a TrainResult."""
    from sana.training.devices import has_gpu, strategy_named

    if job.runner == "tfx":
        from sana.pipeline.local import run_local as run
    else:
        from sana.pipeline.direct import run_direct as run

    strategy_named(job.config.runtime.strategy)
    if job.config.export.cudnn and not has_gpu():
        raise SanaError("export.cudnn is set, but no GPU is visible; unset it, or train on a GPU.")
    return run(job) | {"runner": job.runner}


def main() -> None:
    collect_garbage_less_often()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The supervisor answers Ctrl-C.
    descriptor = int(sys.argv.pop())
    os.set_inheritable(descriptor, False)
    forward = _Forward(os.fdopen(descriptor, "w"))
    job = Job.from_json(sys.stdin.buffer.readline())
    threading.Thread(target=_exit_with_supervisor, daemon=True).start()
    log = logging.StreamHandler()
    log.setLevel(logging.INFO)
    log.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    events.logger.handlers = [forward, log]
    events.logger.setLevel(logging.DEBUG)
    events.logger.propagate = False
    try:
        forward.send({"kind": "result", "result": run_job(job)})
    except SanaError as error:
        forward.send({"kind": "error", "message": str(error), "exit_code": error.exit_code})
    except Exception as error:
        forward.send({"kind": "crash", "message": f"{type(error).__name__}: {error}"})
        traceback.print_exc()
    finally:
        os._exit(0)  # Tearing down TensorFlow and Beam takes seconds and saves nothing.


def _exit_with_supervisor() -> None:
    """Standard input closes when the supervisor dies, even by SIGKILL."""
    os.read(0, 1)
    os._exit(1)
