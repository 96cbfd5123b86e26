"""Publishing. The stock Pusher copies in place, and succeeds silently on a refused model."""

import json
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types.experimental.simple_artifacts import File
from tfx.types.standard_artifacts import (
    Examples,
    ExampleStatistics,
    Model,
    ModelEvaluation,
    ModelRun,
    PushedModel,
    Schema,
)

from sana.components.artifacts import read_report, reading, write_report, writing
from sana.components.data_validator import SCHEMA_FILE, STATISTICS_FILE, statistics_uri
from sana.components.evaluator import read_metrics
from sana.components.examples import files_in, read_split
from sana.components.judge import read_answers
from sana.components.model_artifact import read_recipe
from sana.core.run_folder import RunFolder
from sana.corpus.reading.options import ReadOptions
from sana.steps.publishing import Trained, publish_model


@component
def Publisher(
    model: InputArtifact[Model],
    answers: InputArtifact[Examples],
    evaluation: InputArtifact[ModelEvaluation],
    rounds: InputArtifact[ModelRun],
    examples: InputArtifact[Examples],
    schema: InputArtifact[Schema],
    statistics: InputArtifact[ExampleStatistics],
    report: InputArtifact[File],
    pushed_model: OutputArtifact[PushedModel],
    read_options: Parameter[str],
    options: Parameter[str],
    force: Parameter[int] = 0,
    run_dir: Parameter[str] = "",
) -> None:
    """Checks and publishes a model. Without `run_dir`, the output is itself a run folder."""
    with ExitStack() as stack:

        def local(uri: str) -> Path:
            return stack.enter_context(reading(uri))

        judged, read = read_answers(answers.uri), ReadOptions(**json.loads(read_options))
        trained = Trained(
            data=read_split(examples.uri, "train"),
            recipe=replace(read_recipe(examples.uri), reading=read, options=json.loads(options)),
            model=local(model.uri),
            rounds=read_report(rounds.uri),
            judged=judged,
            validation=read_metrics(str(local(evaluation.uri))) if judged else {"rows": 0},
            report=local(report.uri),
            files={
                SCHEMA_FILE: local(files_in(schema.uri)[0]),
                STATISTICS_FILE: local(statistics_uri(statistics)),
            },
        )
        run = RunFolder(run_dir or stack.enter_context(writing(pushed_model.uri)))
        outcome = publish_model(run, trained, bool(force))
    pushed_model.set_int_custom_property("pushed", 1)
    pushed_model.set_string_custom_property("pushed_version", str(outcome["version"]))
    write_report(pushed_model.uri, outcome)
