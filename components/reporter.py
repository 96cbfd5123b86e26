"""Writes the training's HTML report, and a classifier's verdict and audit."""

from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types.experimental.simple_artifacts import File
from tfx.types.standard_artifacts import Examples, Model, ModelRun

from sana.components.artifacts import read_report, reading, writing
from sana.components.judge import read_answers
from sana.components.model_artifact import read_annotated
from sana.steps.judging import Exported, write_training_report


@component
def Reporter(
    examples: InputArtifact[Examples],
    answers: InputArtifact[Examples],
    model: InputArtifact[Model],
    rounds: InputArtifact[ModelRun],
    report: OutputArtifact[File],
    code_digest: Parameter[str],
    test_metrics: InputArtifact[File] = None,
) -> None:
    adaptation, annotated = read_report(rounds.uri), read_annotated(examples.uri)
    judged, test = read_answers(answers.uri), test_metrics and read_report(test_metrics.uri)
    with reading(model.uri) as fitted, writing(report.uri) as folder:
        write_training_report(Exported(fitted), annotated, judged, adaptation, test, folder)
