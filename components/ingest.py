"""Ingestion. CsvExampleGen reads only clean UTF-8, and turns labels such as 007 into numbers."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types.experimental.simple_artifacts import File
from tfx.types.standard_artifacts import Examples

from sana.components.artifacts import location, reading, uri_and_split
from sana.components.beam_workers import BeamWorkers
from sana.components.examples import label_features, name_splits, serialize, write_shard
from sana.corpus.dataset import chunks
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.row import Row
from sana.corpus.renaming import Renaming
from sana.corpus.sources import save_test, save_training, saved_splits

_SHARD_ROWS = 5000


@component
def Ingest(
    examples: OutputArtifact[Examples],
    source: Parameter[str],
    role: Parameter[str],
    read_options: Parameter[str],
    pairs: Parameter[int],
    code_digest: Parameter[str],
    beam_args: Parameter[str] = "[]",
    saved: Parameter[str] = "",
    renamed: Parameter[str] = "{}",
    validation: Parameter[str] = "",
    unlabelled: Parameter[str] = "",
    file: InputArtifact[File] = None,
    unlabelled_file: InputArtifact[File] = None,
    validation_file: InputArtifact[File] = None,
) -> None:
    """Writes the split named by `role`, "train" or "test", and `eval` for a validation source.

    A local run has read its sources already, into the folder `saved`.
    """
    with tempfile.TemporaryDirectory() as scratch:
        folder, options = Path(saved or scratch), ReadOptions(**json.loads(read_options))
        if not saved:
            reading_as = options, bool(pairs), folder, Renaming(json.loads(renamed))
            with (
                _local(source, file) as path,
                _local(validation, validation_file) as held,
                _local(unlabelled, unlabelled_file) as more,
            ):
                if role == "test":
                    save_test(path, *reading_as)
                else:
                    save_training(path, held or None, more or None, *reading_as)
        splits = saved_splits(folder)
        shards = (
            (uri, number, rows)
            for name, uri in name_splits(examples, splits).items()
            for number, rows in enumerate(chunks(splits[name], _SHARD_ROWS))
        )
        BeamWorkers(json.loads(beam_args), examples.uri).map("Ingest", _write, shards)


def _write(shard: tuple[str, int, list[Row]]) -> None:
    uri, number, rows = shard
    write_shard(uri, number, map(_record, rows))


@contextmanager
def _local(source: str, file: File | None) -> Iterator[str]:
    if source.startswith("tfds:") or not source:
        yield source
        return
    uri, split = uri_and_split(source)
    with reading(location(uri, file)) as path:
        yield f"{path}{split}"


def _record(row: Row) -> bytes:
    features = {"id": str(row.line) if row.id is None else row.id, "text": row.text}
    features |= {} if row.id is None else {"has_id": "true"}
    features["row_extras"] = json.dumps(row.extras())
    return serialize(
        features | label_features(row.label) | {"rationale": json.dumps(row.rationale or [])}
    )
