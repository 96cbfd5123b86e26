"""Warns when new data departs from the published version's schema and statistics."""

import json
from collections.abc import Iterator

import tensorflow_data_validation as tfdv
from tensorflow_metadata.proto.v0 import anomalies_pb2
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

from sana.components.artifacts import reading, write_report
from sana.components.examples import read_split
from sana.core import events
from sana.core.errors import printable
from sana.core.run_folder import RunFolder
from sana.corpus.renaming import Renaming
from sana.steps.validating import drift_from_published, has_published_data

SCHEMA_FILE = "schema.pbtxt"
STATISTICS_FILE = "statistics.pb"
_FREE_TEXT = ("text", "id", "has_id", "rationale", "multi_label", "row_extras")


@component
def DataValidator(
    examples: InputArtifact[Examples],
    statistics: InputArtifact[ExampleStatistics],
    anomalies: InputArtifact[ExampleAnomalies],
    report: OutputArtifact[File],
    run_dir: Parameter[str] = "",
    pairs: Parameter[int] = 0,
    renamed: Parameter[str] = "{}",
) -> None:
    """Also passes on what ExampleValidator found in a given validation set."""
    data, run = read_split(examples.uri, "train"), RunFolder(run_dir)
    # A blank label, each set of several, or each target would count as a new value.
    is_plain = not pairs and all(isinstance(row.label, str) and row.label for row in data)
    skipped, warnings = _FREE_TEXT if is_plain else (*_FREE_TEXT, "label"), list[str]()
    if read_split(examples.uri, "eval"):
        with reading(f"{artifact_utils.get_split_uri([anomalies], 'eval')}/SchemaDiff.pb") as path:
            found = anomalies_pb2.Anomalies.FromString(path.read_bytes())
        warnings += _describe(found, "The validation rows differ from the training rows", skipped)
    if run_dir and has_published_data(run):
        renaming = Renaming(json.loads(renamed))  # The published schema may have the old names.
        warnings += _against_schema(run, statistics, (*skipped, "label") if renaming else skipped)
        warnings += drift_from_published(run, data, bool(pairs), renaming)
    for warning in warnings:
        events.warn(warning)
    write_report(report.uri, {"warnings": warnings})


def statistics_uri(statistics: types.Artifact) -> str:
    return f"{artifact_utils.get_split_uri([statistics], 'train')}/FeatureStats.pb"


def _against_schema(run: RunFolder, statistics: types.Artifact, skipped: tuple) -> Iterator[str]:
    version = run.latest()
    schema_file = run.record_folder(version) / SCHEMA_FILE
    if schema_file.exists():  # Only TFX saves one.
        with reading(statistics_uri(statistics)) as path:
            schema = tfdv.load_schema_text(str(schema_file))
            found = tfdv.validate_statistics(tfdv.load_stats_binary(str(path)), schema)
        yield from _describe(found, f"The data departs from version {version}'s schema", skipped)


def _describe(anomalies: anomalies_pb2.Anomalies, lead: str, skipped: tuple) -> Iterator[str]:
    for feature, info in sorted(anomalies.anomaly_info.items()):
        # SchemaGen takes any column of a small data set for a fixed set of values.
        if feature not in skipped:
            yield f"{lead} in {feature}: {printable(info.description.strip())[:300]}"
