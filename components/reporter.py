"""Writes the training's HTML report, and a classifier's audit as a word list."""

from typing import Any

from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types.experimental.simple_artifacts import File
from tfx.types.standard_artifacts import Examples, Model, ModelRun
from tfx.utils import path_utils

from sana.analysis.audit import Record
from sana.analysis.reports.pair_report import write_pair_report
from sana.analysis.reports.training_report import write_training_report
from sana.components.artifacts import ENTRIES_FILE, read_report, reading, writing
from sana.components.examples import read_labelled
from sana.components.model_artifact import read_word_list
from sana.serving.runtime.predictor import Translator, load_predictor


@component
def Reporter(
    examples: InputArtifact[Examples],
    annotated_examples: InputArtifact[Examples],
    model: InputArtifact[Model],
    rounds: InputArtifact[ModelRun],
    report: OutputArtifact[File],
    code_digest: Parameter[str],
    test_metrics: InputArtifact[File] = None,
) -> None:
    shared: dict[str, Any] = {
        "validation": sorted(read_labelled(examples, "eval")),
        "test_metrics": read_report(test_metrics.uri) if test_metrics else None,
        "adaptation": read_report(rounds.uri),
    }
    with reading(path_utils.serving_model_dir(model.uri)) as export, writing(report.uri) as folder:
        predictor = load_predictor(export)
        if isinstance(predictor, Translator):
            write_pair_report(folder, predictor, **shared)
            return
        records = read_report(rounds.uri, ENTRIES_FILE)
        write_training_report(
            folder,
            predictor,
            train_texts=(text for text, _ in read_labelled(examples, "train")),
            word_list=read_word_list(annotated_examples.uri),
            records={entry: Record(*counts) for entry, counts in records.items()},
            **shared,
        )
