"""Runs the embedded server on a copy of a run, for the benchmarks of serving."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil
import requests
from machine import SANA

from sana.core.run_folder import RunFolder
from sana.serving.publishing import publish


class Served(NamedTuple):
    run: RunFolder
    process: psutil.Process
    urls: list[str]  # REST, and gRPC.

    def publish_again(self) -> int:
        run, old = self.run, self.run.latest()
        return publish(run, run.model(old), None, run.record_folder(old), run.record(old))

    def version(self) -> int:
        described = requests.get(f"{self.urls[0]}/v1/models/sana/metadata").json()
        return int(described["model_spec"]["version"])

    def resident_mb(self) -> float:
        return self.process.memory_info().rss / 1e6

    def allocated_mb(self) -> float:
        """Leaves out the libraries' pages, which the kernel may drop, and so hide a leak."""
        memory = self.process.memory_info()
        return (memory.rss - memory.shared) / 1e6


@contextmanager
def served(source: str) -> Iterator[Served]:
    with tempfile.TemporaryDirectory() as scratch:
        skipped = shutil.ignore_patterns("pipeline", "states")
        run = RunFolder(shutil.copytree(source, Path(scratch, "run"), ignore=skipped))
        command = [SANA, "serve", run.path, "--embedded", "--rest-port", "0", "--grpc-port", "0"]
        with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                urls = re.findall(r"\w+://127\.0\.0\.1:\d+", server.stdout.readline())
                yield Served(run, server, urls)
            finally:
                server.terminate()
