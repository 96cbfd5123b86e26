"""Runs scripts/dask_cluster.py."""

import contextlib
import subprocess
import sys

from support import ROOT


@contextlib.contextmanager
def dask_cluster():
    """Yields the Beam options of a cluster of two worker processes on loopback."""
    command = [sys.executable, ROOT / "scripts/dask_cluster.py", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as cluster:
        try:
            options = cluster.stdout.readline().strip()
            assert "tcp://127.0.0.1:" in options
            yield options
        finally:
            cluster.terminate()
