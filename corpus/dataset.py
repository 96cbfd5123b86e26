"""Texts with their labels, ids, rationales and annotations, wherever they are kept."""

import json
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from sana.corpus.labels import Label, label_from_json, label_key, names_in
from sana.corpus.reading.reader import Reader
from sana.corpus.reading.row import Row
from sana.corpus.renaming import UNCHANGED, Renaming
from sana.corpus.survey import Survey, survey

Shard = Callable[[], Iterable[Row]]  # Each call starts from the first row.
_CHUNK_ROWS = 2000
_ROWS_FILE, _CLASSES_FILE = "rows.jsonl", "classes.json"


class Dataset:
    """Rows in shards that can be read apart from each other, any number of times."""

    def __init__(self, *shards: Shard):
        self.shards = shards

    @classmethod
    def of(cls, rows: Iterable[Row]) -> "Dataset":
        """Keeps the rows in memory."""
        return cls(list(rows).__iter__)

    @classmethod
    def saved_in(cls, folder: Path) -> "Dataset":
        """Opens what `save_rows` wrote. Each class has one spelling."""
        classes = json.loads((folder / _CLASSES_FILE).read_bytes())

        def respelled(stored: Any) -> Label:
            names = {classes.get(name, name) for name in names_in(label_from_json(stored))}
            return "".join(names) if isinstance(stored, str) else tuple(sorted(names))

        def rows() -> Iterator[Row]:
            with (folder / _ROWS_FILE).open("rb") as stream:
                for line, text, label, *rest in map(json.loads, stream):
                    row = Row(line, text, respelled(label), *rest)
                    if row.votes:
                        row = row._replace(votes={s: respelled(v) for s, v in row.votes.items()})
                    yield row

        return cls(rows)

    def __iter__(self) -> Iterator[Row]:
        return chain.from_iterable(shard() for shard in self.shards)

    def __bool__(self) -> bool:
        return bool(self.shards)

    def __add__(self, other: "Dataset") -> "Dataset":
        return Dataset(*self.shards, *other.shards)

    def texts(self) -> Iterator[str]:
        return (row.text for row in self)


def chunks(rows: Iterable[Row], size: int = _CHUNK_ROWS) -> Iterator[list[Row]]:
    """Yields the rows in lists, by default small enough to split into words at once."""
    remaining = iter(rows)
    while chunk := list(islice(remaining, size)):
        yield chunk


def save_rows(
    reader: Reader, folder: Path, classes: Iterable[str] = (), renaming: Renaming = UNCHANGED
) -> Survey:
    """Reads a source once, surveying its rows and saving them for `Dataset.saved_in`.

    A label that is another spelling of one of `classes` takes that one's.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / _ROWS_FILE).open("w", encoding="ascii") as stream:
        found = survey(reader, lambda row: stream.write(json.dumps(row) + "\n"), renaming)
    known = {label_key(name): name for name in classes}
    names = {typed: known.get(label_key(n), n) for typed, n in found.class_of_spelling.items()}
    (folder / _CLASSES_FILE).write_text(json.dumps(names), "ascii")
    return found


@contextmanager
def read_once(reader: Reader, renaming: Renaming = UNCHANGED) -> Iterator[tuple[Dataset, Survey]]:
    """Yields a source's rows, from a temporary copy, and their survey."""
    with tempfile.TemporaryDirectory() as scratch:
        found = save_rows(reader, Path(scratch), renaming=renaming)
        yield Dataset.saved_in(Path(scratch)), found
