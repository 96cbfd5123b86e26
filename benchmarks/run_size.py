"""The size of a run on disk, as the demo's training is repeated with an edited word list.

Usage: python benchmarks/run_size.py DATA_FOLDER [--versions 10] [--texts 2000] [--runner tfx]
Each row of the table is printed as soon as it is measured.
"""

import argparse
import csv
import random
import tempfile
from itertools import pairwise
from pathlib import Path

from machine import SANA, measure

from sana.core.disk import disk_bytes
from sana.core.run_folder import RunFolder
from sana.corpus.lexicons.sources import load_word_list
from sana.corpus.reading.reader import Reader

PARTS = ("serving", "records", "states", "pipeline")


def write_table(path: Path, rows: list[tuple]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows(rows)
    return path


def print_sizes(title: str, run: RunFolder) -> None:
    """A file that several parts share counts for the first."""
    folders = [run.path / part for part in PARTS]
    sums = [disk_bytes(*folders[:number]) for number in range(len(folders) + 1)]
    sizes = [
        *(after - before for before, after in pairwise(sums)),
        disk_bytes(run.path),
    ]
    print(f"| {title} | {' | '.join(f'{size / 1e6:,.0f}' for size in sizes)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--versions", type=int, default=10)
    parser.add_argument("--texts", type=int, default=2000)
    parser.add_argument("--runner", default="tfx")
    arguments = parser.parse_args()
    reviews = [(row.text,) for row in Reader(arguments.data / "imdb/train.jsonl.gz")]
    sides = load_word_list("vader", print).sides
    entries = [
        (word, "positive" if side == "+" else "negative") for word, (side, _) in sides.items()
    ]
    entries = [entry for entry in entries if entry[0].isalpha()]
    print(f"| MB after | {' | '.join(PARTS)} | Whole run |\n{'|---' * 6}|", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        texts = [("text",), *random.Random(0).sample(reviews, arguments.texts)]
        data, run = write_table(Path(scratch, "train.csv"), texts), RunFolder(Path(scratch, "run"))
        for version in range(1, arguments.versions + 1):
            words = write_table(Path(scratch, "words.csv"), [("word", "class"), *entries[version:]])
            flags = ["--lexicon", words, "--runner", arguments.runner, "--force"]
            measure(SANA, "train", data, "--out", run.path, *flags)
            print_sizes(f"Version {run.latest()}", run)
        measure(SANA, "prune", run.path, "--caches")
        print_sizes("`sana prune --caches`", run)


if __name__ == "__main__":
    main()
