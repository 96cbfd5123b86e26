"""Runs a local pipeline in a process of its own.

The frameworks' noise then goes to a log file, and their global state stays out of the caller's.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from typing import Any

from sana.core import events
from sana.core.errors import NotPublishedError, SanaError, printable
from sana.core.run_folder import RunFolder
from sana.pipeline.job import Job

# `python -m` would put the working directory first on the import path.
_START = "import sys; del sys.path[0]; from sana.pipeline.worker import main; main()"
_DISK_FULL = re.compile("No space left|disk is full|quota exceeded|File too large", re.IGNORECASE)
_RESUME = "the same command resumes from the last finished epoch"


class PipelineError(SanaError):
    """The pipeline stopped for a reason that is not a mistake in the input."""

    exit_code = 1


def supervise(job: Job, run: RunFolder) -> dict[str, Any]:
    read_end, write_end = os.pipe()
    last: events.Event = {"kind": "crash", "message": ""}
    step = "start-up"
    with run.log.open("ab") as log, os.fdopen(read_end) as channel:
        worker = subprocess.Popen(
            [sys.executable, "-u", "-X", "utf8", "-c", _START, str(write_end)],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=[write_end],
        )
        os.close(write_end)
        with worker:
            try:
                assert worker.stdin
                worker.stdin.write(job.to_json() + b"\n")
                worker.stdin.flush()
                for event in (json.loads(line) for line in channel if line.endswith("\n")):
                    if event["kind"] in ("result", "error", "crash"):
                        last = event
                    else:
                        step = event.get("name", step)
                        events.emit(event)
                worker.wait()
            finally:
                worker.kill()
    if last["kind"] == "result":
        return last["result"]
    if last["kind"] == "error":
        refused = last["exit_code"] == NotPublishedError.exit_code
        raise (NotPublishedError if refused else SanaError)(last["message"])
    raise _crash(last["message"] or f"its process ended with status {worker.returncode}", step, run)


def disk_full(run: RunFolder) -> PipelineError:
    return PipelineError(f"The disk that holds {run.path} is full; free some space, and {_RESUME}.")


def _crash(message: str, step: str, run: RunFolder) -> PipelineError:
    if _DISK_FULL.search(message) or shutil.disk_usage(run.path).free < 1 << 20:
        return disk_full(run)
    return PipelineError(
        f"The pipeline stopped in {step}: {printable(message)[:300]}. "
        f"The details are in {run.log}; {_RESUME}."
    )
