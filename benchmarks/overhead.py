"""Everything in `sana train` on SST-2 that is not encoding or training, against importing TFX.

Usage: python benchmarks/overhead.py DATA_FOLDER [PRESET] [RUNS]
"""

import logging
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from machine import describe, measure

import sana
from sana.core import events


class TrainingClock(logging.Handler):
    """Adds up the time from each pass's first batch to its last. All else counts as overhead."""

    seconds, _previous = 0.0, None

    def emit(self, record: logging.LogRecord) -> None:
        now, is_batch = time.perf_counter(), record.event["kind"] == "progress"
        if is_batch and self._previous:
            self.seconds += now - self._previous
        self._previous = now if is_batch else None


def overhead(data: Path, preset: str) -> float:
    events.logger.handlers = [clock := TrainingClock()]
    events.logger.setLevel(logging.DEBUG)
    train, test = data / "train.jsonl.gz", data / "test.jsonl.gz"
    with tempfile.TemporaryDirectory() as run:
        started = time.perf_counter()
        sana.train(train, run, test=test, lexicon="vader", preset=preset)
        return time.perf_counter() - started - clock.seconds


def main(data: str, preset: str = "default", repeats: str = "3") -> None:
    importing = (sys.executable, "-W", "ignore", "-c", "import tfx.v1")
    sst2 = Path(data, "sst2")
    runs = [(overhead(sst2, preset), measure(*importing)[0]) for _ in range(int(repeats))]
    ours, tfx = map(median, zip(*runs, strict=True))
    ratio = median(seconds / baseline for seconds, baseline in runs)
    print(
        f"{describe()}\nNot training: {ours:.1f} s; importing TFX: {tfx:.1f} s; ratio {ratio:.2f}"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
