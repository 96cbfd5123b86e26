"""Publishing. The stock Pusher copies in place, and succeeds silently on a refused model."""

import shutil
import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from tfx import types
from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types.experimental.simple_artifacts import File
from tfx.types.standard_artifacts import (
    Examples,
    ExampleStatistics,
    Model,
    ModelBlessing,
    ModelEvaluation,
    ModelRun,
    PushedModel,
    Schema,
)
from tfx.utils import path_utils

from sana.analysis.comparison import compare
from sana.analysis.version_data import VersionData
from sana.components.artifacts import read_report, reading, write_report, writing
from sana.components.data_validator import (
    SCHEMA_FILE,
    STATISTICS_FILE,
    count_labels,
    statistics_uri,
)
from sana.components.evaluator import read_metrics
from sana.components.examples import files_in, read_labelled
from sana.components.model_artifact import GPU_EXPORT
from sana.core import events
from sana.core.errors import NotPublishedError, count
from sana.core.run_folder import REPORT_PAGE, TRAINABLE_FILE, RunFolder
from sana.serving.model_info import has_pairs, read_info
from sana.serving.publishing import publish
from sana.serving.runtime.predictor import Translator, load_predictor


@component
def Publisher(
    model: InputArtifact[Model],
    blessing: InputArtifact[ModelBlessing],
    evaluation: InputArtifact[ModelEvaluation],
    rounds: InputArtifact[ModelRun],
    examples: InputArtifact[Examples],
    schema: InputArtifact[Schema],
    statistics: InputArtifact[ExampleStatistics],
    report: InputArtifact[File],
    pushed_model: OutputArtifact[PushedModel],
    force: Parameter[int] = 0,
    run_dir: Parameter[str] = "",
) -> None:
    """Without `run_dir`, the output artifact is itself a run folder."""
    with reading(evaluation.uri) as folder:
        validation = read_metrics(str(folder))
    with (
        nullcontext(Path(run_dir)) if run_dir else writing(pushed_model.uri) as run_path,
        reading(model.uri) as model_folder,
        reading(report.uri) as report_folder,
        tempfile.TemporaryDirectory() as scratch,
    ):
        run = RunFolder(run_path)
        run.create()
        # First, since a refused model's report is the one most needed.
        audit = run.keep_report(report_folder)
        if not force and f"{blessing.uri}/BLESSED" not in files_in(blessing.uri):
            raise _no_better_than_chance(validation)
        export = Path(path_utils.serving_model_dir(str(model_folder)))
        gpu_export = model_folder / GPU_EXPORT if (model_folder / GPU_EXPORT).exists() else None
        is_new = not _is_published(run, export, gpu_export is not None)
        if is_new:
            trained = (text for text, _ in read_labelled(examples, "train"))
            data = VersionData.of(trained, read_labelled(examples, "eval"))
            if run.versions() and not force:
                _require_no_worse(run, export, data)
            _write_record_files(Path(scratch), data, schema, statistics)
            shutil.copyfile(model_folder / TRAINABLE_FILE, Path(scratch, TRAINABLE_FILE))
            shutil.copyfile(report_folder / REPORT_PAGE, Path(scratch, REPORT_PAGE))
            record = read_report(rounds.uri)
            labels = {} if has_pairs(read_info(export)) else count_labels(examples)
            record |= {"validation": validation, "labels": labels}
            publish(run, export, gpu_export, Path(scratch), record)
        outcome: dict[str, Any] = {"version": run.latest(), "is_new": is_new, "audit": audit}
    pushed_model.set_int_custom_property("pushed", 1)
    pushed_model.set_string_custom_property("pushed_version", str(outcome["version"]))
    write_report(pushed_model.uri, outcome | {"validation": validation})


def _no_better_than_chance(validation: dict[str, Any]) -> NotPublishedError:
    score, bar = validation.get("balanced_accuracy"), validation["chance_bar"]
    if score is None:
        name, figures = "mean chrF", (f"{validation['row_chrf']:.1f}", f"{bar:.1f}")
        remedy = "check the pairs with `sana check`, add rows or epochs"
    else:
        name, figures = "balanced accuracy", (f"{score:.1%}", f"{bar:.1%}")
        remedy = "check the labels with `sana check`, add rows"
    return NotPublishedError(
        f"The model was not published: it is no better than chance. Its {name} on "
        f"{count(validation['rows'], 'validation row')} is {figures[0]}, and must exceed "
        f"{figures[1]}. Read the run's {REPORT_PAGE}, {remedy}, or give --force to publish it "
        "anyway."
    )


def _is_published(run: RunFolder, export: Path, with_gpu: bool) -> bool:
    if not run.versions() or (with_gpu and not (run.serving_gpu / str(run.latest())).exists()):
        return False
    return read_info(run.model(run.latest()))["model_id"] == read_info(export)["model_id"]


def _require_no_worse(run: RunFolder, export: Path, data: VersionData) -> None:
    version = run.latest()
    published_data = VersionData.read(run.record_folder(version))
    model = load_predictor(export)
    result = compare(load_predictor(run.model(version)), published_data, model, data)
    if not result.rows:
        events.warn(f"No held-out row suits both this model and version {version}; not compared.")
        return
    unit = " chrF" if isinstance(model, Translator) else "%"
    new, old = (f"{100 * scores.mean():.1f}{unit}" for scores in (result.new, result.old))
    figures = (
        f"On {count(result.rows, 'row')} that neither trained on, the new model scores "
        f"{new} and version {version} scores {old}."
    )
    if result.clearly_worse:
        raise NotPublishedError(
            f"The model was not published: it is clearly worse than version {version}. {figures} "
            f"Read the run's {REPORT_PAGE}, or give --force to publish it anyway."
        )
    events.note(figures)


def _write_record_files(
    folder: Path, data: VersionData, schema: types.Artifact, statistics: types.Artifact
) -> None:
    data.write(folder)
    copies = {SCHEMA_FILE: files_in(schema.uri)[0], STATISTICS_FILE: statistics_uri(statistics)}
    for name, uri in copies.items():
        with reading(uri) as path:
            shutil.copyfile(path, folder / name)
    folder.chmod(0o755)
