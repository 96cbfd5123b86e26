"""Publishing. The stock Pusher copies in place, and succeeds silently on a refused model."""

from contextlib import ExitStack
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

from sana.analysis.reports.verdict import VERDICT_FILE
from sana.components.artifacts import read_report, reading, write_report, writing
from sana.components.data_validator import SCHEMA_FILE, STATISTICS_FILE, statistics_uri
from sana.components.evaluator import read_metrics
from sana.components.examples import files_in, read_split
from sana.components.judge import read_answers
from sana.components.model_artifact import GPU_EXPORT, export_in
from sana.core.run_folder import TRAINABLE_FILE, RunFolder
from sana.runs.release import Candidate, count_labels, release
from sana.runs.version_data import VersionData
from sana.training.fitted import History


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
    pairs: Parameter[int] = 0,
    force: Parameter[int] = 0,
    run_dir: Parameter[str] = "",
) -> None:
    """Checks and publishes a model. Without `run_dir`, the output is itself a run folder."""
    with ExitStack() as stack:

        def local(uri: str) -> Path:
            return stack.enter_context(reading(uri))

        folder, judged = local(model.uri), read_answers(answers.uri)
        validation = read_metrics(str(local(evaluation.uri))) if judged else {"rows": 0}
        labels = {} if pairs else count_labels(read_split(examples.uri, "train"))
        pages = local(report.uri)
        has_verdict = (pages / VERDICT_FILE).exists()  # An encoder-decoder's report has none.
        found = {
            "validation": validation,
            "verdict": read_report(str(pages), VERDICT_FILE) if has_verdict else None,
        }
        candidate = Candidate(
            export=export_in(folder),
            gpu_export=folder / GPU_EXPORT if (folder / GPU_EXPORT).exists() else None,
            report=pages,
            record=read_report(rounds.uri) | found | {"labels": labels},
            data=VersionData(judged, set(History.read(folder).trained_keys.tolist())),
            rows=() if pairs else read_split(examples.uri, "train"),
            files={
                TRAINABLE_FILE: folder / TRAINABLE_FILE,
                SCHEMA_FILE: local(files_in(schema.uri)[0]),
                STATISTICS_FILE: local(statistics_uri(statistics)),
            },
        )
        run = RunFolder(run_dir or stack.enter_context(writing(pushed_model.uri)))
        outcome = release(run, candidate, bool(force))
    pushed_model.set_int_custom_property("pushed", 1)
    pushed_model.set_string_custom_property("pushed_version", str(outcome["version"]))
    write_report(pushed_model.uri, outcome | found)
