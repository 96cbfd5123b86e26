"""Measures the peak memory of `sana predict --all-classes` with 500 classes.

python benchmarks/all_classes.py FOLDER [--texts 300] [--words 150]
"""

import argparse
import os
import random
import subprocess
import time
from pathlib import Path

import sana

CLASSES = 500
SETTINGS = {"training.epochs": 1, "data.folds": 1}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the model between calls")
    parser.add_argument("--texts", type=int, default=300)
    parser.add_argument("--words", type=int, default=150)
    arguments, generator = parser.parse_args(), random.Random(0)
    run, source = arguments.folder / "run", arguments.folder / "texts.txt"

    def text(words: int) -> str:
        return " ".join(f"w{generator.randrange(300)}" for _ in range(words))

    if not run.exists():
        labels = list(range(CLASSES)) * 4
        model = sana.Classifier(preset="offline", settings=SETTINGS)
        model.fit([f"{text(8)} cue{label}" for label in labels], labels).save(run, force=True)
    source.write_text("\n".join(text(arguments.words) for _ in range(arguments.texts)))
    command, start = ["sana", "predict", run, "--input", source, "--all-classes"], time.monotonic()
    process = subprocess.Popen([*command, "--json"], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    print(
        f"Status {os.waitstatus_to_exitcode(status)}, {usage.ru_maxrss / 2**20:.2f} GiB, "
        f"{time.monotonic() - start:.0f} s ({usage.ru_utime + usage.ru_stime:.0f} s of CPU)"
    )


if __name__ == "__main__":
    main()
