"""Time and memory of `sana check` and `sana train` as the number of reviews grows.

Usage: python benchmarks/scale.py DATA_FOLDER [ROWS...]
"""

import json
import statistics
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from machine import SANA, describe, measure

from sana.corpus.reading.reader import Reader


def write_reviews(source: Path, path: Path, count: int) -> None:
    """Repeats the reviews, each time with a new last word, so that every text differs."""
    with path.open("w") as stream:
        for index, row in enumerate(islice(cycle(Reader(source)), count)):
            print(json.dumps({"text": f"{row.text} n{index}", "label": row.label}), file=stream)


def main(data: str, *sizes: str) -> None:
    reviews = Path(data, "imdb/train.jsonl.gz")
    check = statistics.median(measure(SANA, "check", reviews)[0] for _ in range(5))
    print(f"{describe()}\n\n`sana check` on IMDB's 25,000 reviews, gzipped: {check:.1f} s\n")
    print("| Reviews | Seconds | Seconds per 1,000 | Peak GB |\n|---|---|---|---|", flush=True)
    for count in map(int, sizes or (25_000, 250_000)):
        with tempfile.TemporaryDirectory() as scratch:
            write_reviews(reviews, path := Path(scratch, "reviews.jsonl"), count)
            options = ["--lexicon", "vader", "--out", Path(scratch, "run")]
            seconds, peak = measure(SANA, "train", path, *options)
        print(
            f"| {count:,} | {seconds:.0f} | {1000 * seconds / count:.2f} | {peak:.2f} |", flush=True
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
