"""Ingestion. CsvExampleGen reads only clean UTF-8, and turns labels such as 007 into numbers."""

import json
import tempfile
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types.experimental.simple_artifacts import File
from tfx.types.standard_artifacts import Examples

from sana.components.artifacts import location, reading
from sana.components.examples import label_features, serialize, write_splits
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.reader import Row
from sana.corpus.sources import save_test, save_training, saved_splits


@component
def Ingest(
    examples: OutputArtifact[Examples],
    source: Parameter[str],
    role: Parameter[str],
    read_options: Parameter[str],
    pairs: Parameter[int],
    code_digest: Parameter[str],
    saved: Parameter[str] = "",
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
            with (
                _local(source, file) as path,
                _local(validation, validation_file) as held,
                _local(unlabelled, unlabelled_file) as more,
            ):
                if role == "test":
                    save_test(path, options, bool(pairs), folder)
                else:
                    save_training(path, held or None, more or None, options, bool(pairs), folder)
        splits = saved_splits(folder)
        write_splits(examples, {name: map(_record, rows) for name, rows in splits.items()})


def _local(source: str, file: File | None) -> AbstractContextManager:
    source = location(source, file)
    return nullcontext(source) if source.startswith("tfds:") or not source else reading(source)


def _record(row: Row) -> bytes:
    features = {"id": str(row.line) if row.id is None else row.id, "text": row.text}
    return serialize(
        features | label_features(row.label) | {"rationale": json.dumps(row.rationale or [])}
    )
