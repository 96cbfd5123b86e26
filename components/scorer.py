"""Scores the test rows. No other step reads them, and only the report shows the result."""

from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types.experimental.simple_artifacts import File
from tfx.types.standard_artifacts import Examples, Model
from tfx.utils import path_utils

from sana.analysis.evaluation.answers import score
from sana.components.artifacts import reading, write_report
from sana.components.examples import read_split
from sana.serving.runtime.predictor import load_predictor


@component
def Scorer(
    examples: InputArtifact[Examples],
    model: InputArtifact[Model],
    metrics: OutputArtifact[File],
    code_digest: Parameter[str],
) -> None:
    with reading(path_utils.serving_model_dir(model.uri)) as folder:
        write_report(metrics.uri, score(load_predictor(folder), read_split(examples.uri, "test")))
