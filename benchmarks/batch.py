"""Time and memory of `sana batch` with `fast`, as one input file grows.

Usage: python benchmarks/batch.py DATA_FOLDER [--texts 100000 1000000] [--workers 2]
Each row of the table is printed as soon as it is measured.
"""

import argparse
import json
import tempfile
from itertools import cycle, islice
from pathlib import Path

from machine import SANA, describe, measure

from sana.corpus.reading.reader import Reader


def write_texts(rows: list, path: Path, count: int, labelled: bool) -> Path:
    """Repeats the rows, each time with a new last word, so that every text differs."""
    with path.open("w") as stream:
        for index, row in enumerate(islice(cycle(rows), count)):
            label = {"label": row.label} if labelled else {}
            print(json.dumps({"id": index, "text": f"{row.text} n{index}", **label}), file=stream)
    return path


def check_rows(out: Path, count: int) -> None:
    written = 0
    for path in sorted(out.glob("predictions-*")):
        with path.open() as lines:
            for line in lines:
                if not line.startswith(f'{{"id": "{written}",'):
                    raise SystemExit(f"{path} does not have row {written} in its place.")
                written += 1
    if written != count:
        raise SystemExit(f"{written} rows were written, of {count}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--texts", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--training-rows", type=int, default=3000)
    arguments = parser.parse_args()
    rows = list(Reader(next((arguments.data / "agnews").glob("train*"))))
    with tempfile.TemporaryDirectory() as scratch:
        run, step = Path(scratch, "run"), max(len(rows) // arguments.training_rows, 1)
        train = write_texts(rows[::step], Path(scratch, "a.jsonl"), arguments.training_rows, True)
        measure(SANA, "train", train, "--preset", "fast", "--runner", "direct", "--out", run)
        print(f"{describe()}, {arguments.workers} workers\n")
        print("| Texts | Seconds | Texts a second | Peak GB |\n|---|---|---|---|", flush=True)
        for count in arguments.texts:
            with tempfile.TemporaryDirectory() as folder:
                data, out = (
                    write_texts(rows, Path(folder, "a.jsonl"), count, False),
                    Path(folder, "out"),
                )
                flags = ["--out", out, "--workers", arguments.workers]
                seconds, peak = measure(SANA, "batch", run, data, *flags)
                check_rows(out, count)
            print(
                f"| {count:,} | {seconds:.0f} | {count / seconds:,.0f} | {peak:.2f} |", flush=True
            )


if __name__ == "__main__":
    main()
