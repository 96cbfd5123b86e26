"""The rows that every side trains and is tested on."""

import csv
import functools
import gzip
import json
import random
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sklearn.metrics import accuracy_score, f1_score

POOL_ROWS, TEST_ROWS = 3000, 1500


class Problem(NamedTuple):
    texts: list[str]
    labels: list[str]
    test: list[str]
    truth: list[str]

    @classmethod
    def of(cls, train: list[dict], test: list[dict]) -> "Problem":
        return cls(*([r[key] for r in rows] for rows in (train, test) for key in ("text", "label")))

    def scored(self, found: dict) -> dict[str, float]:
        """Replaces a side's `answers` with their accuracy and macro F1, in percent."""
        if answers := found.pop("answers", None):
            found["accuracy"] = 100 * accuracy_score(self.truth, answers)
            found["f1"] = 100 * f1_score(self.truth, answers, average="macro")
        return found


@dataclass(frozen=True)
class Samples:
    folder: Path
    max_rows: int | None = None
    max_test_rows: int | None = None

    def rows(self, name: str, split: str) -> list[dict]:
        rows = _shuffled(self.folder / name / f"{split}.jsonl.gz")[: self.max_rows]
        return rows[: self.max_test_rows] if split == "test" else rows

    def whole(self, name: str) -> Problem:
        return Problem.of(self.rows(name, "train"), self.rows(name, "test"))

    def pool(self, name: str) -> Problem:
        return Problem.of(self.rows(name, "train")[:POOL_ROWS], self.rows(name, "test")[:TEST_ROWS])

    def few(self, name: str, per_class: int, seed: int, whole: bool = False) -> Problem:
        """Labels each class's first rows in a seeded order of the pool, or of the `whole` set."""
        pool, test = self.rows(name, "train"), self.rows(name, "test")
        if not whole:
            pool, test = pool[:POOL_ROWS], test[:TEST_ROWS]
        seen, chosen = Counter(), []
        for index in random.Random(seed).sample(range(len(pool)), len(pool)):
            seen[label := pool[index]["label"]] += 1
            if seen[label] <= per_class:
                chosen.append(pool[index])
        return Problem.of(chosen, test)

    def word_list(self, name: str) -> dict[str, list[str]]:
        """Returns the set's published words by class. Not every set has any."""
        words = defaultdict(list)
        if (path := self.folder / name / "words.tsv").exists():
            for row in csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t"):
                words[row["category"]].append(row["word"])
        return dict(words)


@functools.cache
def _shuffled(path: Path) -> list[dict]:
    with gzip.open(path) as stream:
        rows = list(map(json.loads, stream))
    random.Random(7).shuffle(rows)
    return rows
