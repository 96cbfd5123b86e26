"""Writes the training's HTML report, and a classifier's verdict and audit."""

from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types.experimental.simple_artifacts import File
from tfx.types.standard_artifacts import Examples, Model, ModelRun

from sana.analysis.reports.pair_report import write_pair_report
from sana.analysis.reports.training_report import training_report
from sana.components.artifacts import read_report, reading, writing
from sana.components.judge import read_answers
from sana.components.model_artifact import export_in, read_annotated
from sana.core.files import write_files
from sana.serving.runtime.predictor import Translator, load_predictor
from sana.training.fitted import History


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
        predictor = load_predictor(export_in(fitted))
        if isinstance(predictor, Translator):
            write_pair_report(
                folder, predictor, validation=judged, test_metrics=test, adaptation=adaptation
            )
            return
        files = training_report(
            predictor,
            train_texts=annotated.data.texts(),
            validation=judged,
            test_metrics=test,
            history=History.read(fitted),
            config=adaptation["config"],
            word_list=annotated.word_list,
        )
        write_files(folder, files)
