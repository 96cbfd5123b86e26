"""What the benchmarks share: the machine's description, and runs of the real command."""

import os
import platform
import re
import subprocess
import sys
import time
from pathlib import Path

import psutil

SANA = str(Path(sys.executable).with_name("sana"))


def describe() -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    name = processor[1] if processor else platform.machine()
    return f"{name}, {os.cpu_count()} cores, Python {platform.python_version()}"


def measure(*command: object) -> tuple[float, float]:
    """Returns a command's seconds, and the peak GB resident in it and its children together."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([str(part) for part in command], stdout=sys.stderr)
    while process.poll() is None:
        try:
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        except psutil.NoSuchProcess:
            pass
        time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - started, peak / 1e9
