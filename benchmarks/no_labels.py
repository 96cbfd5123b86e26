"""Time, memory and macro F1 of `sana train` on AG News with a word list and no label column.

Usage: python benchmarks/no_labels.py DATA_FOLDER [ROWS...]
"""

import csv
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from machine import SANA, describe, measure
from peers.clock import timed
from peers.samples import Samples

import sana


def write_texts(texts: list[str], path: Path, count: int) -> None:
    """Past the last text it starts again, with a new last word so that every text differs."""
    numbered = enumerate(islice(cycle(texts), count))
    rows = ([text if index < len(texts) else f"{text} n{index}"] for index, text in numbered)
    with path.open("w", newline="") as stream:
        csv.writer(stream).writerows([["text"], *rows])


def main(data: str, *sizes: str) -> None:
    problem, words = Samples(Path(data)).pool("agnews"), Path(data, "agnews/words.tsv")
    print(f"{describe()}\n\n| Texts | Seconds | One pass, seconds | Peak GB | Macro F1 |")
    print("|---|---|---|---|---|", flush=True)
    for count in map(int, sizes or (3000, 100_000)):
        with tempfile.TemporaryDirectory() as scratch:
            path, run = Path(scratch, "texts.csv"), Path(scratch, "run")
            write_texts(problem.texts, path, count)
            seconds, peak = measure(SANA, "train", path, "--lexicon", words, "--out", run)
            model = sana.load(run)
            columns = model.probabilities(problem.test).argmax(1)
            f1 = problem.scored({"answers": [model.classes[column] for column in columns]})["f1"]
            texts = list(islice(cycle(problem.texts), count))
            _, one_pass = timed(lambda model=model, texts=texts: model.probabilities(texts))
        print(f"| {count:,} | {seconds:.0f} | {one_pass:.0f} | {peak:.2f} | {f1:.1f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
