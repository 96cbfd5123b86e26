"""The labelled sets: those in the data folder, and four of NLTK's corpora."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sana.corpus.reading.reader import Reader
from sana.corpus.reading.row import Row
from sana.studies.trials import sample

Split = tuple[list[Row], list[Row]]


@dataclass(frozen=True)
class Sets:
    data: Path
    corpora: Path

    def split(self, name: str, train_rows: int | None = None, seed: int = 0) -> Split:
        """Returns the training rows, or a seeded sample of them, and the test rows."""
        if name in _NLTK:
            rows = list(_NLTK[name](self.corpora))
            train, test = (
                [Row(0, text, label) for is_test, text, label in rows if is_test == side]
                for side in (False, True)
            )
        else:
            train, test = self.rows(name, "train"), self.rows(name, "test")
        return sample(train, train_rows, seed), test

    def rows(self, name: str, split: str) -> list[Row]:
        return list(Reader(self.data / name / f"{split}.jsonl.gz"))


def write_rows(path: Path, rows: list[Row]) -> Path:
    path.write_text("".join(json.dumps({"text": r.text, "label": r.label}) + "\n" for r in rows))
    return path


def _is_test(document: str) -> bool:
    return zlib.crc32(document.encode()) % 10 < 3


def _reuters(corpora: Path) -> Iterator[tuple]:
    for line in (corpora / "reuters/cats.txt").read_text().splitlines():
        name, *labels = line.split()
        text = (corpora / "reuters" / name).read_text("latin-1")
        yield name.startswith("test"), text, tuple(sorted(labels))


def _questions(corpora: Path) -> Iterator[tuple]:
    for split in ("train", "test"):
        for line in (corpora / f"qc/{split}.txt").read_text("latin-1").splitlines():
            label, _, text = line.partition(" ")
            yield split == "test", text, label.partition(":")[0]


def _japanese_blogs(corpora: Path) -> Iterator[tuple]:
    """Sentences by topic, without the titles that name it. A post stays on one side."""
    for path in sorted((corpora / "knbc/corpus2").glob("*.tsv")):
        for line in path.read_text("euc-jp", "replace").splitlines():
            name, text, *_ = line.split("\t")
            if not text.startswith("［"):
                yield _is_test(name.partition("-")[0]), text, path.stem


def _portuguese_news(corpora: Path) -> Iterator[tuple]:
    """Runs of 60 words by newspaper section. A day's section stays on one side."""
    for path in sorted((corpora / "mac_morpho").glob("??9*.txt")):
        words = [line.partition("_")[0] for line in path.read_text("latin-1").splitlines()]
        for start in range(0, min(len(words), 2400), 60) if not path.name.startswith("fc") else ():
            yield _is_test(path.name), " ".join(words[start : start + 60]), path.name[:2]


_NLTK = {
    "reuters": _reuters,
    "trec": _questions,
    "knbc": _japanese_blogs,
    "mac-morpho": _portuguese_news,
}
