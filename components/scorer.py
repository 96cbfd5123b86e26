"""Scores the test rows. No other step reads them, and only the report shows the result."""

from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types.experimental.simple_artifacts import File
from tfx.types.standard_artifacts import Examples, Model

from sana.components.artifacts import reading, write_report
from sana.components.examples import read_split
from sana.steps.judging import Exported, score_test_rows


@component
def Scorer(
    examples: InputArtifact[Examples],
    model: InputArtifact[Model],
    metrics: OutputArtifact[File],
    code_digest: Parameter[str],
) -> None:
    with reading(model.uri) as folder:
        found = score_test_rows(Exported(folder), read_split(examples.uri, "test"))
    write_report(metrics.uri, found)
