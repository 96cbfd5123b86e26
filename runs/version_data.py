"""What a run remembers of each version's data, to judge later data and later models."""

import gzip
import heapq
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sana.analysis.evaluation.answers import Answer
from sana.core.config import DataSettings
from sana.core.errors import SanaError
from sana.core.migrations import upgrade_judged_row
from sana.core.run_folder import TRAINED_KEYS_FILE, RunFolder
from sana.corpus.labels import UNLABELLED, Label, label_from_json
from sana.corpus.reading.row import Row
from sana.corpus.splits import held_out_keys, keys_by_class, text_key

_HELD_OUT, _LABELS, _LABELLED = "held_out.jsonl.gz", "labels.json.gz", "labelled.jsonl.gz"
_UNLABELLED = "unlabelled_sample.json.gz"
SAMPLE_TEXTS, SAMPLE_CHARACTERS = 1000, 2000  # The second is of each text.
KeysByLabel = dict[Label, set[int]]


def keys_by_label(rows: Iterable[Row]) -> KeysByLabel:
    """Groups the hashes of a classifier's texts by their labels, blank ones included."""
    keys: KeysByLabel = {}
    for row in rows:
        keys.setdefault(row.label, set()).add(text_key(row.text))
    return keys


def unlabelled_sample(rows: Iterable[Row]) -> list[Row]:
    """A version keeps the starts of a few unlabelled texts, to check a package on."""
    texts = (row.text[:SAMPLE_CHARACTERS] for row in rows if row.label == UNLABELLED)
    return [Row(0, text, UNLABELLED) for text in heapq.nsmallest(SAMPLE_TEXTS, texts, text_key)]


def stored_sample(run: RunFolder, version: int) -> list[Row]:
    path = run.record_folder(version) / _UNLABELLED
    try:
        texts = json.loads(gzip.decompress(path.read_bytes())) if path.exists() else []
    except (OSError, ValueError, EOFError) as error:
        raise SanaError(f"{path} is damaged ({error}); restore it from a copy.") from None
    return [Row(0, text, UNLABELLED) for text in texts]


def learned_rows(folder: Path, rows: Iterable[Row]) -> int:
    """Counts the rows whose texts a version trained on."""
    learned = VersionData.read(folder).trained_keys
    return sum(text_key(row.text) in learned for row in rows)


@dataclass(frozen=True)
class VersionData:
    judged: list[Answer]  # Each from a model that did not train on its text.
    trained_keys: set[int]  # Hashes of the training texts.
    # The labels of its data, without `--validation`. Empty for pairs, and in formats 1 and 2.
    labels: KeysByLabel = field(default_factory=dict)

    @property
    def labelled_keys(self) -> set[int]:
        """Hashes of the texts whose labels the version was trained or judged on."""
        return self.trained_keys | {text_key(answer.text) for answer in self.judged}

    def write(self, folder: Path, rows: Iterable[Row] = ()) -> None:
        """`rows` are a classifier's data. Those with labels are kept, for later sheets."""
        np.save(folder / TRAINED_KEYS_FILE, np.array(sorted(self.trained_keys), np.uint64))
        with gzip.open(folder / _HELD_OUT, "wt", 1, encoding="utf-8") as stream:
            for text, label, answer, _, usual in self.judged:
                row = {"text": text, "label": label, "answer": answer}
                stream.write(json.dumps(row if usual is None else row | {"usual": usual}) + "\n")
        with gzip.open(folder / _LABELLED, "wt", 1, encoding="utf-8") as stream:
            for kept in rows:
                if kept.label != UNLABELLED:
                    cells = [kept.text, kept.label, kept.id, kept.rationale, kept.extras()]
                    stream.write(json.dumps(cells) + "\n")
        if sample := [row.text for row in unlabelled_sample(rows)]:
            (folder / _UNLABELLED).write_bytes(gzip.compress(json.dumps(sample).encode(), mtime=0))
        labels = self.labels or keys_by_label(rows)
        groups = [[label, sorted(keys)] for label, keys in labels.items()]
        (folder / _LABELS).write_bytes(gzip.compress(json.dumps(groups).encode(), 1, mtime=0))

    @classmethod
    def read(cls, folder: Path) -> "VersionData":
        try:
            with gzip.open(folder / _HELD_OUT, "rt", encoding="utf-8") as stream:
                judged = [
                    Answer.from_json(
                        row["text"], row["label"], row["answer"], usual=row.get("usual")
                    )
                    for row in map(upgrade_judged_row, map(json.loads, stream))
                ]
            path = folder / _LABELS
            groups = json.loads(gzip.decompress(path.read_bytes())) if path.exists() else []
            labels = {label_from_json(label): set(keys) for label, keys in groups}
            return cls(judged, set(np.load(folder / TRAINED_KEYS_FILE).tolist()), labels)
        except (OSError, ValueError, EOFError) as error:
            raise SanaError(
                f"{folder} is missing or damaged ({error}); restore it from a copy, or train "
                "with --force."
            ) from None


def labelled_rows(run: RunFolder, version: int) -> list[Row]:
    """Returns the labelled rows that a version stores, but none from its `--validation`."""
    path = run.record_folder(version) / _LABELLED
    try:
        lines = gzip.decompress(path.read_bytes()).splitlines() if path.exists() else []
        stored = list(map(json.loads, lines))
    except (OSError, ValueError, EOFError) as error:
        raise SanaError(f"{path} is damaged ({error}); restore it from a copy.") from None
    if stored:
        return [
            Row(0, text, label_from_json(label), row_id, rationale).with_extras(dict(*extras))
            for text, label, row_id, rationale, *extras in stored
        ]
    # Formats 1 and 2, and an unpickled estimator, have only the judged rows.
    data = VersionData.read(path.parent)
    judged = [(text_key(answer.text), answer.true) for answer in data.judged]
    keys = {key for key, _ in judged}
    settings = DataSettings(**run.record(version)["config"]["data"])
    # A text is held out by its hash, and few of a separate file's texts have such hashes.
    was_held_out = 2 * len(held_out_keys(keys_by_class(judged), settings)) > len(keys)
    is_own_data = was_held_out or keys <= data.trained_keys
    return [Row(0, answer.text, answer.true) for answer in data.judged if is_own_data]
