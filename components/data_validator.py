"""Warns when new data departs from the published version's schema and statistics."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import tensorflow_data_validation as tfdv
from tensorflow_metadata.proto.v0 import anomalies_pb2, schema_pb2
from tfx import types
from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types import artifact_utils
from tfx.types.experimental.simple_artifacts import File
from tfx.types.standard_artifacts import (
    ExampleAnomalies,
    Examples,
    ExampleStatistics,
)

from sana.analysis.drift import drift_report, drift_warnings
from sana.components.artifacts import reading, write_report
from sana.components.examples import SPLITS, read_labelled
from sana.core import events
from sana.core.errors import printable
from sana.core.run_folder import RunFolder
from sana.corpus.labels import names_in

SCHEMA_FILE = "schema.pbtxt"
STATISTICS_FILE = "statistics.pb"
_FREE_TEXT = ("text", "id", "rationale")


@component
def DataValidator(
    examples: InputArtifact[Examples],
    statistics: InputArtifact[ExampleStatistics],
    anomalies: InputArtifact[ExampleAnomalies],
    report: OutputArtifact[File],
    run_dir: Parameter[str] = "",
    pairs: Parameter[int] = 0,
) -> None:
    """Also passes on what ExampleValidator found between the two splits."""
    with reading(f"{artifact_utils.get_split_uri([anomalies], 'eval')}/SchemaDiff.pb") as path:
        found = anomalies_pb2.Anomalies.FromString(path.read_bytes())
    # Each set of several labels, or each target, would count as a new value.
    _, label = next(read_labelled(examples, "train"))
    skipped = _FREE_TEXT if isinstance(label, str) and not pairs else (*_FREE_TEXT, "label")
    warnings = list(_describe(found, "The validation rows differ from the training rows", skipped))
    run = RunFolder(run_dir)
    if run_dir and run.versions() and run.record_folder(run.latest()).is_dir():
        labels = {} if pairs else count_labels(examples)
        warnings += _against_published(run, examples, labels, statistics, skipped)
    for warning in warnings:
        events.warn(warning)
    write_report(report.uri, {"warnings": warnings})


def statistics_uri(statistics: types.Artifact) -> str:
    return f"{artifact_utils.get_split_uri([statistics], 'train')}/FeatureStats.pb"


def count_labels(examples: types.Artifact) -> dict[str, int]:
    labels = (label for split in SPLITS for _, label in read_labelled(examples, split))
    return dict(Counter(name for label in labels for name in names_in(label)))


def _against_published(
    run: RunFolder,
    examples: types.Artifact,
    labels: dict[str, int],
    statistics: types.Artifact,
    skipped: tuple,
) -> Iterator[str]:
    version = run.latest()
    record = run.record_folder(version)
    with reading(statistics_uri(statistics)) as path:
        if path.read_bytes() == (record / STATISTICS_FILE).read_bytes():
            return
        found = tfdv.validate_statistics(tfdv.load_stats_binary(str(path)), _schema(record))
    yield from _describe(found, f"The data departs from version {version}'s schema", skipped)
    # Like the published side, the new sample is held out, so that neither is in the vocabulary.
    texts = (text for text, _ in read_labelled(examples, "eval"))
    yield from drift_warnings(drift_report(run, texts, labels))


def _schema(record: Path) -> schema_pb2.Schema:
    return tfdv.load_schema_text(str(record / SCHEMA_FILE))


def _describe(anomalies: anomalies_pb2.Anomalies, lead: str, skipped: tuple) -> Iterator[str]:
    for feature, info in sorted(anomalies.anomaly_info.items()):
        # SchemaGen takes any column of a small data set for a fixed set of values.
        if feature not in skipped:
            yield f"{lead} in {feature}: {printable(info.description.strip())[:300]}"
