"""Where the seconds of `sana train` on SST-2 go, against the time to import TFX.

Usage: python benchmarks/overhead.py DATA_FOLDER [PRESET] [RUNS]
"""

import logging
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

from machine import describe, measure

import sana
from sana.core import events

REPORT_STEPS = ("Scorer", "Reporter")


class Clock(logging.Handler):
    """Adds up the time from each pass's first batch to its last, and that of the report's steps."""

    training, reporting, _batch, _step = 0.0, 0.0, None, 0.0

    def emit(self, record: logging.LogRecord) -> None:
        now, event = time.perf_counter(), record.event
        if event["kind"] == "progress" and self._batch:
            self.training += now - self._batch
        self._batch = now if event["kind"] == "progress" else None
        if event["kind"] == "step":
            if event["name"] in REPORT_STEPS and event["state"] == "done":
                self.reporting += now - self._step
            self._step = now


def parts(data: Path, preset: str) -> dict[str, float]:
    events.logger.handlers = [clock := Clock()]
    events.logger.setLevel(logging.DEBUG)
    train, test = data / "train.jsonl.gz", data / "test.jsonl.gz"
    with tempfile.TemporaryDirectory() as run:
        started = time.perf_counter()
        sana.train(train, run, test=test, lexicon="vader", preset=preset)
        whole = time.perf_counter() - started
    rest = whole - clock.training - clock.reporting
    importing, _ = measure(sys.executable, "-W", "ignore", "-c", "import tfx.v1")
    return {
        "Encoding and training": clock.training,
        "Test rows and report": clock.reporting,
        "The rest": rest,
        "Importing TFX": importing,
        "The rest, in imports": rest / importing,
    }


def main(data: str, preset: str = "default", repeats: str = "3") -> None:
    runs = []
    for _ in range(int(repeats)):
        with ProcessPoolExecutor(1) as fresh:  # Each run pays for its own imports.
            runs.append(fresh.submit(parts, Path(data, "sst2"), preset).result())
    print(describe())
    for name in runs[0]:
        print(f"{name}: {median(run[name] for run in runs):.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
